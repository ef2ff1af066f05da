/* Finds north with the magnetometer. It only ever turns an orientation about the vertical. */
#pragma once
#include "filters/vec.h"

/* What a field looks like from any heading. */
typedef struct {
    md_vec2 shape; /* µT: the mean horizontal strength and vertical part */
    double seen_s;
} md_known_field;

/* All zeros has seen nothing. */
typedef struct {
    md_quat turn; /* from the steady world to east, north, up; only if `found` */
    bool found, trusted;

    double duration_s, spin, doubt; /* since the last correction: s, rad²/s, rad² */
    md_vec3 field_sum, sweep_sum;   /* the integrals of the field, and of its change per second of delay */

    double angle, variance; /* rad, rad² */
    md_known_field familiar, newcomer;
    md_vec3 last_field, last_sweep;
    double delay_s, delay_weight; /* of the magnetometer behind the gyroscope, and the evidence for it */
} md_compass;

/* `doubt` is the variance in rad² that the steady heading has gained, beyond a good gyroscope's drift. */
void md_compass_update(md_compass *compass, md_quat steady, md_vec3 rate, md_vec3 magnetometer, double step_s,
                       double doubt);
