/* sc-motion's array layouts, written and read: a v3 frame whose accelerometer, gyroscope and gravity are bare arrays
 * in the axes and units of an old R-IoT. */
#pragma once
#include "proto/decode.h"

typedef enum : int { MD_API_V3, MD_API_RIOT_V2_ARRAY, MD_API_RIOT_V1_ARRAY } md_api;
constexpr int MD_API_COUNT = MD_API_RIOT_V1_ARRAY + 1;
extern const char *const md_api_names[MD_API_COUNT];

/* The v3 value of an accelerometer, gyroscope or gravity array. `api` is not MD_API_V3, here or below. */
md_vec3 md_from_array(md_api api, md_stream stream, md_vec3 array);
/* Appends one JSON object. */
void md_array_layout_add_frame(md_buffer *out, const md_frame *frame, md_api api);
/* The object itself unless its "api" names an array layout; then a v3 copy in the decoder's arena, or nullptr. */
const cJSON *md_array_layout_to_v3(md_decoder *decoder, const cJSON *object);
