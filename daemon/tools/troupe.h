/* Simulated devices behind a simulated network: whose sample arrives next, and when. */
#pragma once
#include "daemon/tools/dancer.h"
#include "daemon/tools/imitation.h"

constexpr int MD_MIXED_DIALECTS = MD_DIALECT_COUNT; /* each device takes the next */

typedef struct {
    int devices;
    int dialect; /* an md_dialect, or MD_MIXED_DIALECTS */
    double rate_hz;
    double seconds;  /* may be INFINITY */
    double loss;     /* 0 to 1 */
    double jitter_s; /* a sample is late by up to this, and never overtakes another of its device */
    int seed;
    md_whole_dancer *body; /* wears all the devices; nullptr for a hand each */
} md_troupe_params;

typedef struct {
    md_imitation *device;
    md_worn_reading reading;
    double device_s;  /* when it was taken, on the device's clock */
    double arrival_s; /* since the start; never goes back */
} md_troupe_sample;

typedef struct md_troupe md_troupe;

md_troupe *md_troupe_new(md_troupe_params params);
void md_troupe_free(md_troupe *troupe);
/* False once every device has sent for `seconds`. A lost sample has no device, so that time passes all the same. */
[[nodiscard]] bool md_troupe_next(md_troupe *troupe, md_troupe_sample *sample);
md_dialect md_troupe_dialect(const md_troupe_params *params, int device);
