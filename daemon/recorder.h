/* Records everything that the pipeline is given, so that `process` can run it again. It never waits for the disk. */
#pragma once
#include "daemon/pipeline/pipeline.h"

typedef struct md_recorder md_recorder;

/* Creates the file, which must not exist. It may block, so the running daemon calls it on a worker thread.
 * Returns the descriptor, or -1. */
int md_recording_create(const char *path, md_error *error);
/* Takes over the descriptor, and writes the settings and what the pipeline remembers. */
md_recorder *md_recorder_start(int descriptor, const md_settings *settings, md_pipeline *pipeline, double now_s);

/* Call each before the pipeline's own function. */
void md_recorder_frame(md_recorder *recorder, const md_frame *frame, md_origin origin, double arrival_s);
void md_recorder_command(md_recorder *recorder, const cJSON *request, double now_s);
void md_recorder_settings(md_recorder *recorder, const md_settings *settings, double now_s);

/* Why nothing more can be written, or nullptr. The caller then stops the recorder. */
const char *md_recorder_failure(md_recorder *recorder);
/* Frees it. With `exiting`, notes the md_pipeline_stop that follows, and waits a moment for the disk. */
void md_recorder_stop(md_recorder *recorder, double now_s, bool exiting);
