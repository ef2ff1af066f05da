/* motiond's own recordings, written and read: JSON lines of everything that the pipeline was given. */
#pragma once
#include "proto/files/reader.h"
#include <time.h>

constexpr int MD_RECORDING_VERSION = 1;
/* Far above the limit on messages, since a packet grows as JSON and settings hold whole rigs. */
constexpr size_t MD_RECORDING_LINE_BYTES = 8 << 20;

/* Each appends one line. The header comes first, then the lines of md_pipeline_remember. */
void md_recording_add_header(md_buffer *out, const char *settings, time_t date, double now_s);
void md_recording_add_frame(md_buffer *out, const md_frame *frame, const char *host, md_transport transport,
                            double arrival_s);
void md_recording_add_command(md_buffer *out, const cJSON *request, double now_s);
void md_recording_add_settings(md_buffer *out, const char *settings, double now_s);
void md_recording_add_end(md_buffer *out, bool exiting, double now_s);

bool md_is_recording(md_span first_line);
/* Reads the header `line`, which has just been taken from the file, and the rest. */
void md_read_recording(md_reader *reader, md_span line);
