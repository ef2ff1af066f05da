/* How vigorously a device is shaken, as sc-motion's Intensity measures it. */
#pragma once
#include "filters/clock.h"
#include "filters/vec.h"

constexpr int MD_INTENSITY_MAX_WINDOW = 16;

typedef struct {
    int window;      /* samples, 2 to MD_INTENSITY_MAX_WINDOW */
    double feedback; /* 0 to below 1; higher decays more slowly */
    double gain;
} md_intensity_params;

/* All zeros is a fresh filter. */
typedef struct {
    md_vec3 axes; /* the latest output; its norm is the sum of the three */
    md_vec3 memory;
    int count;
    struct {
        double time_s;
        md_vec3 accelerometer;
    } recent[MD_INTENSITY_MAX_WINDOW]; /* the newest first */
} md_intensity;

void md_intensity_update(md_intensity *intensity, const md_intensity_params *params, md_vec3 accelerometer,
                         md_tick tick);
