#include "config/rig_json.h"

#include <stdarg.h>
#include <stdio.h>

#include "proto/memory.h"

constexpr double LARGEST = 1000; /* in a vector: metres or degrees */

void md_rig_json_fail(md_rig_json *in, const char *format, ...) {
    if (in->failed) return;
    char cause[sizeof in->error->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    md_fail(in->error, "%s: %s%s%s", in->file, in->element, *in->element ? ": " : "", cause);
    for (char *c = in->error->text; *c; c++)
        if ((unsigned char)*c < ' ') *c = '?';
    in->failed = true;
}

cJSON *md_rig_json_parse(md_rig_json *in, const char *text) {
    const char *end = text;
    cJSON *json = cJSON_ParseWithOpts(text, &end, true);
    if (json) return json;
    int line = 1;
    for (const char *c = text; c < end; c++) line += *c == '\n';
    if ((unsigned char)*text >= 0xfe)
        md_rig_json_fail(in, "it is saved as UTF-16: save it as UTF-8");
    else if (!*end)
        md_rig_json_fail(in, "line %d: the JSON ends too soon", line);
    else
        md_rig_json_fail(in,
                         "line %d: not JSON at `%.*s`: look for a missing or extra comma, a comment or curly quotes",
                         line, (int)md_min(strcspn(end, "\r\n"), 24), end);
    return nullptr;
}

void md_rig_json_enter(md_rig_json *in, const cJSON *object, const char *element, ...) {
    va_list arguments;
    va_start(arguments, element);
    vsnprintf(in->element, sizeof in->element, element, arguments);
    va_end(arguments);
    in->asked_count = 0;
    in->object = cJSON_IsObject(object) ? object : nullptr;
    if (!in->object) md_rig_json_fail(in, "it must be an object, in { }");
}

static bool was_asked(const md_rig_json *in, const char *key) {
    for (int i = 0; i < in->asked_count; i++)
        if (!strcmp(in->asked[i], key)) return true;
    return false;
}

static void fail_with_choices(md_rig_json *in, const char *what, const char *wrong, const char *const names[],
                              int count) {
    md_buffer list = {};
    for (int i = 0; i < count; i++)
        if (names[i]) md_buffer_printf(&list, "%s%s", list.size ? ", " : "", names[i]);
    md_rig_json_fail(in, "unknown %s \"%.48s\": use %s", what, wrong, md_buffer_text(&list));
    md_buffer_free(&list);
}

void md_rig_json_leave(md_rig_json *in) {
    md_rig_json_text(in, "note", nullptr);
    for (const cJSON *item = in->object ? in->object->child : nullptr; item && !in->failed; item = item->next) {
        if (!was_asked(in, item->string)) fail_with_choices(in, "key", item->string, in->asked, in->asked_count);
        if (cJSON_GetObjectItemCaseSensitive(in->object, item->string) != item)
            md_rig_json_fail(in, "\"%s\" is given twice", item->string);
    }
}

const cJSON *md_rig_json_get(md_rig_json *in, const char *key, int type, const char *expected) {
    if (!was_asked(in, key) && in->asked_count < (int)MD_COUNT(in->asked)) in->asked[in->asked_count++] = key;
    const cJSON *item = cJSON_GetObjectItemCaseSensitive(in->object, key);
    if (item && !(item->type & type)) md_rig_json_fail(in, "\"%s\" must be %s", key, expected);
    return in->failed ? nullptr : item;
}

void md_rig_json_require(md_rig_json *in, const char *key) {
    if (!cJSON_GetObjectItemCaseSensitive(in->object, key)) md_rig_json_fail(in, "\"%s\" is missing", key);
}

bool md_rig_json_flag(md_rig_json *in, const char *key) {
    return cJSON_IsTrue(md_rig_json_get(in, key, cJSON_True | cJSON_False, "true or false"));
}

const char *md_rig_json_text(md_rig_json *in, const char *key, const char *fallback) {
    const cJSON *item = md_rig_json_get(in, key, cJSON_String, "text, in quotes");
    return item ? item->valuestring : fallback;
}

double md_rig_json_number(md_rig_json *in, const char *key, double fallback, double low, double high) {
    const cJSON *item = md_rig_json_get(in, key, cJSON_Number, "a number, without quotes");
    if (!item) return fallback;
    if (item->valuedouble >= low && item->valuedouble <= high) return item->valuedouble;
    md_rig_json_fail(in, "\"%s\" is %g, and must be from %g to %g", key, item->valuedouble, low, high);
    return fallback;
}

bool md_rig_json_vector(md_rig_json *in, const char *key, md_vec3 *vector) {
    const cJSON *item = md_rig_json_get(in, key, cJSON_Array, "three numbers, as [x, y, z]");
    if (!item) return false;
    double values[3];
    for (int i = 0; i < 3; i++) {
        values[i] = cJSON_GetNumberValue(cJSON_GetArrayItem(item, i));
        if (cJSON_GetArraySize(item) == 3 && fabs(values[i]) <= LARGEST) continue;
        md_rig_json_fail(in, "\"%s\" must be three numbers within ±%g, as [x, y, z]", key, LARGEST);
        return false;
    }
    *vector = (md_vec3){values[0], values[1], values[2]};
    return true;
}

int md_rig_json_choice(md_rig_json *in, const char *key, const char *const names[], int count) {
    const char *text = md_rig_json_text(in, key, nullptr);
    if (!text) return -1;
    for (int i = 0; i < count; i++)
        if (names[i] && !strcmp(names[i], text)) return i;
    fail_with_choices(in, key, text, names, count);
    return -1;
}

const cJSON *md_rig_json_list(md_rig_json *in, const char *key, int most) {
    const cJSON *list = md_rig_json_get(in, key, cJSON_Array, "a list, in [ ]");
    if (cJSON_GetArraySize(list) <= most) return list;
    md_rig_json_fail(in, "it has %d %s, and a rig may have %d", cJSON_GetArraySize(list), key, most);
    return nullptr;
}
