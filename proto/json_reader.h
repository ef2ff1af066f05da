/* JSON text to a cJSON tree; md_json_read itself is declared with the decoder. */
#pragma once
#include <cJSON.h>

struct md_json_shapes;
void md_json_shapes_free(struct md_json_shapes *shapes);

/* A member by its exact name; `object` may be nullptr or of another type. */
static inline const cJSON *md_member(const cJSON *object, const char *name) {
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, name) : nullptr;
}
/* These give nullptr and NAN when the member is absent or of another type. */
static inline const char *md_member_text(const cJSON *object, const char *name) {
    return cJSON_GetStringValue(md_member(object, name));
}
static inline double md_member_number(const cJSON *object, const char *name) {
    return cJSON_GetNumberValue(md_member(object, name));
}
/* Whether `array` is exactly `count` numbers. */
[[nodiscard]] bool md_json_numbers(const cJSON *array, double *numbers, int count);
