/* Frames as v3 JSON. */
#pragma once
#include "proto/frame.h"
#include "proto/memory.h"

typedef enum : uint8_t {
    MD_JSON_ROUNDED, /* readings to six decimals; timestamps and controls are always exact */
    MD_JSON_EXACT,   /* decodes to the same frame, missing times included */
} md_json_precision;

/* Appends one object with those of `streams` that the frame has. */
void md_json_add_frame(md_buffer *out, const md_frame *frame, md_streams streams, md_json_precision precision);
/* Append a quoted string, a number that reads back exactly, and a control's value. */
void md_json_add_text(md_buffer *out, const char *text);
void md_json_add_number(md_buffer *out, double value);
void md_json_add_control(md_buffer *out, const md_control *control);
