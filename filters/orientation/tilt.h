/* Orientation from the accelerometer alone: for a device with no gyroscope, or one too slow to integrate. */
#pragma once
#include "filters/vec.h"

typedef struct {
    md_quat orientation; /* its heading sinks back to 0, since nothing measures it */
    md_vec3 rate;        /* rad/s, device frame, of the tilt */
    md_vec3 smoothed[2]; /* m/s², two low-passes in a row */
    double still_s;      /* for how long the accelerometer has agreed with them */
} md_tilt;

void md_tilt_start(md_tilt *tilt, md_quat orientation);
void md_tilt_update(md_tilt *tilt, md_vec3 accelerometer, double step_s);
