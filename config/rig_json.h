/* Reads the values of one JSON object of a rig. The first mistake is kept, with its place; after it, reads return
 * their fallbacks, so that a caller only has to check once. */
#pragma once
#include <cJSON.h>

#include "filters/vec.h"
#include "proto/error.h"

typedef struct {
    const char *file;
    md_error *error;
    bool failed;
    const cJSON *object;
    char element[128]; /* names the object in a message */
    int asked_count;
    const char *asked[24]; /* the keys that it may have */
} md_rig_json;

/* Returns nullptr, and fails with the line, unless `text` is JSON. */
cJSON *md_rig_json_parse(md_rig_json *in, const char *text);
[[gnu::format(printf, 3, 4)]] void md_rig_json_enter(md_rig_json *in, const cJSON *object, const char *element, ...);
/* Fails on a key that was not asked for, or that comes twice. */
void md_rig_json_leave(md_rig_json *in);
[[gnu::format(printf, 2, 3)]] void md_rig_json_fail(md_rig_json *in, const char *format, ...);

/* The value under `key`, or nullptr. `type` is a mask of cJSON types, and `expected` puts it into words. */
const cJSON *md_rig_json_get(md_rig_json *in, const char *key, int type, const char *expected);
void md_rig_json_require(md_rig_json *in, const char *key);
bool md_rig_json_flag(md_rig_json *in, const char *key);
const char *md_rig_json_text(md_rig_json *in, const char *key, const char *fallback);
double md_rig_json_number(md_rig_json *in, const char *key, double fallback, double low, double high);
/* False if there is none. */
bool md_rig_json_vector(md_rig_json *in, const char *key, md_vec3 *vector);
/* The index of the text under `key` among `count` names, of which some may be nullptr; -1 if there is none. */
int md_rig_json_choice(md_rig_json *in, const char *key, const char *const names[], int count);
/* An array of at most `most` elements, or nullptr. */
const cJSON *md_rig_json_list(md_rig_json *in, const char *key, int most);
