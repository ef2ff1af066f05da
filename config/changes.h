/* What `set` has changed: a JSON object that maps each SECTION.KEY to its `value`, and to what the settings `file` said
 * of that key at the time (`file_value`), by which a later edit is known. */
#pragma once
#include "config/sheet.h"

/* The settings file as last read. */
typedef struct {
    const char *path; /* absolute; "" if there is none */
    md_sheet sheet;
} md_settings_file;

/* A value of nullptr removes the change. */
[[nodiscard]] bool md_changes_put(cJSON *changes, const char *key, const char *value, const md_settings_file *file,
                                  md_error *error);
void md_changes_drop_section(cJSON *changes, const char *title);
const char *md_change_value(const cJSON *change);
/* A change that does not fit the other settings is kept but ignored, until it is made again or the file is read. */
void md_change_ignore(cJSON *change, bool ignored);
bool md_change_is_ignored(const cJSON *change);
/* Whether the file has had the last word on this key. */
bool md_change_is_overruled(const cJSON *change, const md_settings_file *file);
/* Removes the changes whose key was edited in the very file that they were made against. False if there were none. */
bool md_changes_drop_edited(cJSON *changes, const md_settings_file *file);

/* Empty if there is no such file; nullptr if it cannot be used. */
cJSON *md_changes_load(const char *path, md_error *error);
/* A file that could not be used is kept beside the new one. */
[[nodiscard]] bool md_changes_save(const char *path, const cJSON *changes, md_error *error);
