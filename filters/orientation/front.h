/* Which way is the front, and the glide to a new one. */
#pragma once
#include "filters/vec.h"

/* All zeros leaves the front along the world's y. */
typedef struct {
    double angle;        /* rad counter-clockwise, at the end of the glide */
    double swing;        /* rad that the glide covers */
    double left_s;       /* of the glide */
    double sine, cosine; /* of half the present angle; both 0 before the first recentring */
} md_front;

/* Radians to the right of the world's y that the device's top points. Within 10° of the vertical, where the top
 * points nowhere, it is the way that the device would point if it were tipped flat and face up. */
double md_heading(md_quat orientation);
void md_front_recenter(md_front *front, md_quat steady);
/* `steady` as seen from the front, `step_s` after the last call. */
md_quat md_front_apply(md_front *front, md_quat steady, double step_s);
