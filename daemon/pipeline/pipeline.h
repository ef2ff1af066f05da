/* The one pipeline: frames and their arrival times in, results out. It reads no clock and no socket, so the same calls
 * give the same frames, live or from a recording. Times are seconds on any clock, and never go back. */
#pragma once
#include "config/settings.h"

typedef struct md_pipeline md_pipeline;
typedef struct md_device md_device;

typedef struct {
    void *context;
    void (*emit)(void *context, md_device *device, const md_frame *frame);
    /* The rest may be nullptr. */
    void (*refuse)(void *context, md_refusal refusal, md_host host, const char *why);
    void (*warn)(void *context, const char *message);
    /* The device is about to change its name or be removed. */
    void (*forget)(void *context, md_device *device);
} md_pipeline_hooks;

/* The pipeline holds the settings that it is given. */
md_pipeline *md_pipeline_new(const md_settings *settings, md_pipeline_hooks hooks);
void md_pipeline_free(md_pipeline *pipeline);

/* Each call with a time first does whatever fell due before it, such as a device going offline. */

/* Changes the frame, and keeps no pointer into it. */
void md_pipeline_push(md_pipeline *pipeline, md_frame *frame, md_origin origin, double arrival_s);
void md_pipeline_advance(md_pipeline *pipeline, double now_s);
/* When md_pipeline_advance may next have something to do; INFINITY for never. */
double md_pipeline_deadline(const md_pipeline *pipeline);
void md_pipeline_configure(md_pipeline *pipeline, const md_settings *settings, double now_s);
/* Takes every device offline, which ends its stroke and releases its buttons. */
void md_pipeline_stop(md_pipeline *pipeline, double now_s);

typedef enum : int { MD_DONE = 200, MD_BAD_REQUEST = 400, MD_NOT_FOUND = 404, MD_CONFLICT = 409 } md_outcome;

/* Runs `recenter`, `reset`, `calibrate` or `target`: {"command": "recenter", "device": "comote/0"}. */
md_outcome md_pipeline_command(md_pipeline *pipeline, const cJSON *request, double now_s, md_error *message);

/* What outlasts a restart (names, learned sensor errors, mountings): appends one JSON object a line, each with the key
 * "remember". md_pipeline_recall takes one of them back, `elapsed_s` later, and returns false if it is damaged. */
void md_pipeline_remember(md_pipeline *pipeline, md_buffer *out, double now_s);
bool md_pipeline_recall(md_pipeline *pipeline, const cJSON *record, double elapsed_s, double now_s);
/* md_pipeline_remember for one device at a time, from slot 0 until it returns false. */
bool md_pipeline_remember_slot(md_pipeline *pipeline, int slot, md_buffer *out, double now_s);
