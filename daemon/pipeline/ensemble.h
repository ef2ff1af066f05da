/* A rig that several devices share: solved at a steady rate, and sent as the source `rig`. */
#pragma once
#include "daemon/pipeline/device.h"

struct md_ensemble {
    md_ensemble *next;
    md_pipeline *pipeline;
    const md_rig_settings *settings;
    md_rigged_body rigged;
    md_device *device; /* under which it is sent */
    md_alarm beat;
    double started_s, awake_until_s;
    uint64_t targeted; /* a bit for each bone that is pulled */
};

md_ensemble *md_pipeline_ensembles(const md_pipeline *pipeline);
md_ensemble *md_ensemble_named(const md_pipeline *pipeline, const char *name);
/* Brings the ensembles in line with the pipeline's settings; each device must then be strapped again. */
void md_ensembles_configure(md_pipeline *pipeline, double now_s);
void md_ensembles_free(md_pipeline *pipeline, double now_s);
void md_ensembles_strap(md_device *device);
/* Passes on a device's latest orientation. After a restart its heading is no longer the one that was calibrated. */
void md_ensembles_sense(md_device *device, bool restarted, double sampled_s, double now_s);
/* Keeps it solved for a while from now. */
void md_ensemble_wake(md_ensemble *ensemble, double now_s);
