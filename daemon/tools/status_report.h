/* /api/status in words and tables, for a terminal. */
#pragma once
#include "proto/json_reader.h"
#include "proto/memory.h"

void md_add_status_report(md_buffer *out, const cJSON *status);

#define MD_EACH_ITEM(item, object, key)                                                                                \
    for (const cJSON *(item) = cJSON_GetArrayItem(md_member(object, key), 0); (item); (item) = (item)->next)

/* A member's text; "" if it has none. */
static inline const char *md_text_of(const cJSON *object, const char *key) {
    return md_member_text(object, key) ? md_member_text(object, key) : "";
}
static inline bool md_is_true(const cJSON *object, const char *key) { return cJSON_IsTrue(md_member(object, key)); }
