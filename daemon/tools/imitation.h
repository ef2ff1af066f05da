/* A sample as each kind of device would send it: the dialects, written rather than read. */
#pragma once
#include "daemon/tools/whole_dancer.h"
#include "proto/shapes.h"

/* One pretended device. */
typedef struct {
    md_dialect dialect;
    char id[12];
    double rate_hz;
    md_osc_sender osc;
} md_imitation;

/* In place, since it points into itself. */
void md_imitation_init(md_imitation *device, md_dialect dialect, int id, double rate_hz);
void md_imitation_free(md_imitation *device);
/* The source under which motiond knows a device of this dialect. */
const char *md_imitation_source(md_dialect dialect);
bool md_dialect_has_json(md_dialect dialect);

/* Each replaces the contents of `out` with the sample taken `time_s` after the device started. */
void md_imitate_osc(md_osc_writer *out, md_imitation *device, const md_worn_reading *sample, double time_s);
void md_imitate_json(md_buffer *out, const md_imitation *device, const md_worn_reading *sample, double time_s);
