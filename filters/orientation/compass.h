/* Finds north with the magnetometer. It only ever turns an orientation about the vertical. */
#pragma once
#include "filters/vec.h"

/* All zeros has seen nothing. */
typedef struct {
    md_quat turn; /* from the steady world to east, north, up; only if `found` */
    bool found, trusted;

    double duration_s, spin, doubt; /* since the last correction: s, rad²/s, rad² */
    md_vec3 field_sum, sweep_sum;   /* the integrals of the field, and of its change per second of delay */

    double angle, variance; /* rad, rad² */
    md_vec2 familiar;       /* µT: the usual horizontal strength and vertical part */
    double known_s;
    md_vec3 last_field, last_sweep;
    double delay_product, delay_square; /* sums of the regression that finds the magnetometer's delay */
} md_compass;

/* `doubt` is the variance in rad² that the steady heading has gained, beyond a good gyroscope's drift. */
void md_compass_update(md_compass *compass, md_quat steady, md_vec3 rate, md_vec3 magnetometer, double step_s,
                       double doubt);
