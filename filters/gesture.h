/* Tells a gesture from stillness, tremor and knocks, by the rate of rotation. */
#pragma once
#include "filters/vec.h"

/* All zeros is stillness. */
typedef struct {
    bool moving;
    md_vec3 trend;             /* rad/s: the rate, smoothed as a vector so that tremor cancels */
    double quiet_s;            /* how long the trend has been low */
    double time_s, interval_s; /* of the last sample, and since the one before */
} md_gesture;

/* `rate` is in rad/s. */
void md_gesture_update(md_gesture *gesture, md_vec3 rate, double time_s);
