#include "filters/intensity.h"
#include "filters/lowpass.h"
#include <string.h>

constexpr double SC_MOTION_G = 9.81; /* m/s², rounded as sc-motion rounds it */

/* The least-squares slope of acceleration against time, in g/s. */
static md_vec3 jerk(const md_intensity *intensity) {
    double newest_s = intensity->recent[0].time_s, mean_s = 0, squares = 0;
    for (int i = 0; i < intensity->count; i++) mean_s += intensity->recent[i].time_s - newest_s;
    mean_s /= intensity->count;
    md_vec3 products = {};
    for (int i = 0; i < intensity->count; i++) {
        double offset_s = intensity->recent[i].time_s - newest_s - mean_s;
        md_vec3 change = md_sub(intensity->recent[i].accelerometer, intensity->recent[0].accelerometer);
        products = md_add(products, md_scale(change, offset_s));
        squares += offset_s * offset_s;
    }
    return squares > 0 ? md_scale(products, 1 / (squares * SC_MOTION_G)) : (md_vec3){};
}

void md_intensity_update(md_intensity *intensity, const md_intensity_params *params, md_vec3 accelerometer,
                         md_tick tick) {
    if (tick.kind == MD_TICK_LATE) return;
    if (tick.kind == MD_TICK_RESTART) {
        intensity->axes = intensity->memory = (md_vec3){};
        intensity->count = 0;
    }
    intensity->count = intensity->count < params->window ? intensity->count + 1 : params->window;
    memmove(intensity->recent + 1, intensity->recent, (intensity->count - 1) * sizeof *intensity->recent);
    intensity->recent[0].time_s = tick.time_s;
    intensity->recent[0].accelerometer = accelerometer;
    if (intensity->count < params->window) return;

    md_vec3 slope = jerk(intensity);
    md_vec3 size = {fabs(slope.x), fabs(slope.y), fabs(slope.z)};
    intensity->memory = md_flush(md_add(size, md_scale(intensity->memory, params->feedback)));
    md_vec3 level = md_scale(intensity->memory, params->gain);
    intensity->axes = (md_vec3){level.x * level.x, level.y * level.y, level.z * level.z};
}
