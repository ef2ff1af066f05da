/* Runs a file through a pipeline of its own, and reports the file's faults and the progress on standard error. */
#pragma once
#include "config/config.h"
#include "daemon/pipeline/pipeline.h"

typedef struct {
    const char *path; /* - for standard input */
    const md_settings *settings;
    md_config *config;   /* to follow a recording's settings and commands; nullptr takes only its frames */
    bool shows_progress; /* if standard error is a terminal */
    bool is_repeat;      /* the faults have been reported before */

    void *context;
    /* Each returns false to stop. */
    bool (*emit)(void *context, const md_frame *frame, double time_s);
    /* These may be nullptr. `configure` is told the settings before the first frame, and at each change. */
    bool (*before_read)(void *context);
    void (*configure)(void *context, const md_settings *settings);
} md_playback;

typedef enum { MD_PLAYED_WHOLE, MD_PLAYED_IN_PART, MD_PLAYED_NOT } md_playback_result;

/* MD_PLAYED_IN_PART if something was left out; MD_PLAYED_NOT if the file could not be read to its end. */
md_playback_result md_play(const md_playback *playback);
