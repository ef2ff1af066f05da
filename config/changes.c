#include "config/changes.h"
#include "config/files.h"
#include <errno.h>
#include <stdio.h>

constexpr int FORMAT_VERSION = 1;
constexpr int MOST_CHANGES = 16384;
constexpr size_t LARGEST_FILE_BYTES = 4 << 20;

static const char *text_of(const cJSON *change, const char *name) {
    return cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(change, name));
}

static bool same(const char *first, const char *second) {
    return first && second ? !strcmp(first, second) : first == second;
}

static const char *value_in_file(const md_settings_file *file, const char *key) {
    md_sheet scratch = {};
    md_section *section;
    md_error unused;
    const md_entry *entry = md_sheet_put(&scratch, key, nullptr, (md_source){.place = ""}, &section, &unused);
    if (entry) entry = md_section_find(md_sheet_find(&file->sheet, section->title), entry->name);
    md_sheet_free(&scratch);
    return entry ? entry->value : nullptr;
}

bool md_changes_put(cJSON *changes, const char *key, const char *value, const md_settings_file *file, md_error *error) {
    cJSON_DeleteItemFromObjectCaseSensitive(changes, key);
    if (!value) return true;
    if (cJSON_GetArraySize(changes) >= MOST_CHANGES)
        return md_fail(error, "set holds at most %d keys; put some in the settings file", MOST_CHANGES);
    cJSON *change = md_must(cJSON_AddObjectToObject(changes, key));
    const char *file_value = value_in_file(file, key);
    cJSON_AddStringToObject(change, "value", value);
    cJSON_AddStringToObject(change, "file", file->path);
    if (file_value) cJSON_AddStringToObject(change, "file_value", file_value);
    return true;
}

void md_changes_drop_section(cJSON *changes, const char *title) {
    size_t length = strlen(title);
    for (cJSON *change = changes->child, *next; change; change = next) {
        next = change->next;
        if (!strncmp(change->string, title, length) && strrchr(change->string, '.') == change->string + length)
            cJSON_Delete(cJSON_DetachItemViaPointer(changes, change));
    }
}

const char *md_change_value(const cJSON *change) { return text_of(change, "value"); }

void md_change_ignore(cJSON *change, bool ignored) {
    cJSON_DeleteItemFromObjectCaseSensitive(change, "ignored");
    if (ignored) cJSON_AddTrueToObject(change, "ignored");
}

bool md_change_is_ignored(const cJSON *change) { return cJSON_GetObjectItemCaseSensitive(change, "ignored"); }

static bool is_about(const cJSON *change, const md_settings_file *file) {
    return same(text_of(change, "file"), file->path);
}

/* Removing a key is an edit too. Another file only overrules what it names. */
bool md_change_is_overruled(const cJSON *change, const md_settings_file *file) {
    const char *now = value_in_file(file, change->string);
    return !same(now, text_of(change, "file_value")) && (now || is_about(change, file));
}

bool md_changes_drop_edited(cJSON *changes, const md_settings_file *file) {
    bool any = false;
    for (cJSON *change = changes->child, *next; change; change = next) {
        next = change->next;
        if (!is_about(change, file) || !md_change_is_overruled(change, file)) continue;
        cJSON_Delete(cJSON_DetachItemViaPointer(changes, change));
        any = true;
    }
    return any;
}

cJSON *md_changes_load(const char *path, md_error *error) {
    char *text = md_read_text_file(path, LARGEST_FILE_BYTES, error);
    if (!text) return errno == ENOENT || errno == ENOTDIR ? md_must(cJSON_CreateObject()) : nullptr;
    cJSON *saved = cJSON_Parse(text), *changes = nullptr;
    double version = cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(saved, "version"));
    if (version > FORMAT_VERSION)
        md_fail(error, "%s was written by a later motiond", path);
    else if (version != FORMAT_VERSION || !cJSON_IsObject(cJSON_GetObjectItemCaseSensitive(saved, "settings")))
        md_fail(error, "%s is damaged", path);
    else
        changes = cJSON_DetachItemFromObjectCaseSensitive(saved, "settings");
    cJSON_Delete(saved);
    free(text);
    return changes;
}

static void set_aside_if_unusable(const char *path) {
    md_error unused;
    cJSON *old = md_changes_load(path, &unused);
    char *aside = md_format("%s.unusable", path);
    if (!old) rename(path, aside);
    free(aside);
    cJSON_Delete(old);
}

bool md_changes_save(const char *path, const cJSON *changes, md_error *error) {
    cJSON *saved = md_must(cJSON_CreateObject());
    cJSON_AddNumberToObject(saved, "version", FORMAT_VERSION);
    cJSON_AddItemToObject(saved, "settings", cJSON_CreateObjectReference(changes->child));
    char *text = md_must(cJSON_Print(saved));
    set_aside_if_unusable(path);
    bool ok =
        strlen(text) <= LARGEST_FILE_BYTES
            ? md_replace_file(path, text, error)
            : md_fail(error, "set saves at most %zu KB; put some keys in the settings file", LARGEST_FILE_BYTES / 1024);
    cJSON_free(text);
    cJSON_Delete(saved);
    return ok;
}
