/* A bound on a vector's length. */
#pragma once
#include "filters/vec.h"

/* The vector, shortened to `length` if it is longer. */
static inline md_vec3 md_at_most(md_vec3 vector, double length) {
    double squared = md_dot(vector, vector);
    return squared > length * length ? md_scale(vector, length / sqrt(squared)) : vector;
}
