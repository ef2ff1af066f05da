/* The settings in force, written out for people, the dashboard and recordings. */
#include "config/ini.h"
#include "config/resolve.h"
#include "config/value.h"

constexpr size_t COMMENT_COLUMN = 44;

typedef void entry_writer(md_buffer *out, const md_entry *entry);

/* Sections come in the order of the table. */
static void add_sections(md_buffer *out, const md_settings *settings, bool only_recorded, entry_writer *add_entry) {
    MD_EACH_KIND(kind) {
        if (only_recorded && !kind->recorded) continue;
        MD_EACH_SECTION(section, md_settings_sheet(settings)) {
            if (section->kind != kind) continue;
            if (!only_recorded) md_buffer_add_text(out, "\n");
            md_ini_add_header(out, section);
            MD_EACH_KEY(key) {
                MD_EACH_ENTRY(entry, section) {
                    if (entry->key == key) add_entry(out, entry);
                }
            }
        }
    }
}

static void add_self_contained(md_buffer *out, const md_entry *entry) {
    char *json = entry->rig_json ? md_strdup(entry->rig_json) : nullptr;
    if (json) cJSON_Minify(json);
    for (char *at = json; at && *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\x7f') *at = ' ';
    md_ini_add_value(out, entry->name, json ? json : entry->value);
    md_buffer_add_text(out, "\n");
    free(json);
}

void md_settings_add_pipeline(md_buffer *out, const md_settings *settings) {
    add_sections(out, settings, true, add_self_contained);
}

static void add_with_place(md_buffer *out, const md_entry *entry) {
    size_t start = out->size;
    md_ini_add_value(out, entry->name, entry->value);
    size_t width = out->size - start;
    md_buffer_printf(out, "%*s # %s\n", (int)(width < COMMENT_COLUMN ? COMMENT_COLUMN - width : 0), "", entry->place);
}

void md_settings_add_listing(md_buffer *out, const md_settings *settings) {
    md_buffer_printf(out, "# The settings in force, and where each comes from. The state folder is %s\n",
                     settings->state_dir);
    add_sections(out, settings, false, add_with_place);
}

static cJSON *add_object(cJSON *array) {
    cJSON *object = md_must(cJSON_CreateObject());
    cJSON_AddItemToArray(array, object);
    return object;
}

static const char *type_name(md_type type) {
    static const char *const plain[] = {"boolean", "integer", "number", "choice"};
    if (type <= MD_TYPE_CHOICE) return plain[type];
    if (type == MD_TYPE_PATH) return "path";
    return type >= MD_TYPE_LISTENERS ? "list" : "text";
}

static void describe_key(cJSON *row, const md_key *key) {
    md_arena arena = {};
    md_buffer allowed = {};
    md_error unused;
    md_value_add_allowed(&allowed, key);
    cJSON_AddStringToObject(row, "section", key->section->name);
    cJSON_AddStringToObject(row, "key", key->name);
    cJSON_AddStringToObject(row, "type", type_name(key->type));
    cJSON_AddStringToObject(row, "default",
                            key->fallback ? md_value_read(key, key->fallback, nullptr, &arena, &unused) : "");
    cJSON_AddStringToObject(row, "unit", key->unit ? key->unit : "");
    cJSON_AddStringToObject(row, "help", key->help);
    cJSON_AddStringToObject(row, "allowed", md_buffer_text(&allowed));
    cJSON_AddBoolToObject(row, "restart", key->restart);
    if (key->type == MD_TYPE_INTEGER || key->type == MD_TYPE_NUMBER) {
        cJSON_AddNumberToObject(row, "min", key->low);
        cJSON_AddNumberToObject(row, "max", key->high);
    }
    if (key->choices) cJSON_AddItemToObject(row, "choices", cJSON_CreateStringArray(key->choices, key->choice_count));
    md_buffer_free(&allowed);
    md_arena_free(&arena);
}

cJSON *md_settings_describe(const md_settings *settings) {
    cJSON *description = md_must(cJSON_CreateObject());
    cJSON *in_force = cJSON_AddArrayToObject(description, "settings");
    MD_EACH_SECTION(section, md_settings_sheet(settings)) {
        if (!md_section_in_force(section)) continue;
        MD_EACH_ENTRY(entry, section) {
            cJSON *row = add_object(in_force);
            char *path = md_format("%s.%s", section->title, entry->name);
            cJSON_AddStringToObject(row, "key", path);
            cJSON_AddStringToObject(row, "value", entry->value);
            cJSON_AddStringToObject(row, "origin", entry->place);
            free(path);
        }
    }
    cJSON *table = cJSON_AddArrayToObject(description, "table");
    MD_EACH_KEY(key) describe_key(add_object(table), key);
    return description;
}

static const char *value_in(const md_settings *settings, const md_key *key) {
    return md_section_find(md_sheet_find(md_settings_sheet(settings), key->section->name), key->name)->value;
}

bool md_settings_need_restart(const md_settings *started, const md_settings *fresh, md_error *message) {
    md_buffer changed = {};
    MD_EACH_KEY(key) {
        if (key->restart && strcmp(value_in(started, key), value_in(fresh, key)))
            md_buffer_printf(&changed, "%s%s.%s", changed.size ? ", " : "", key->section->name, key->name);
    }
    bool any = changed.size;
    if (any) md_fail(message, "restart motiond to apply %s", md_buffer_text(&changed));
    md_buffer_free(&changed);
    return any;
}
