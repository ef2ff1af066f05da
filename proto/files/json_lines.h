/* JSON lines: on each, a frame in any JSON dialect or array layout, or an array of frames as como records them. */
#pragma once
#include "proto/files/reader.h"

/* Reads `line`, which has just been taken from the file, and the rest. */
void md_read_json_lines(md_reader *reader, md_span line);
/* Appends one object that decodes to the same frame, with the scale of its gyroscope. */
void md_json_add_input(md_buffer *out, const md_frame *frame);
