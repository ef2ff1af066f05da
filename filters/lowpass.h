/* First-order low-passes. */
#pragma once
#include "filters/vec.h"

/* How far a low-pass moves towards its input in one step. */
static inline double md_lowpass_share(double step_s, double time_constant_s) {
    return step_s / (step_s + time_constant_s);
}

/* What fades for ever would end among the subnormal numbers, where arithmetic is many times slower. */
static inline md_vec3 md_flush(md_vec3 fading) { return md_dot(fading, fading) < 1e-60 ? (md_vec3){} : fading; }
