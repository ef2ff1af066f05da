/* The vertical, and 3x3 matrices. */
#pragma once
#include "filters/vec.h"

constexpr md_vec3 MD_UP = {0, 0, 1};

typedef struct {
    md_vec3 row[3];
} md_mat3;

static inline md_vec3 md_apply(const md_mat3 *matrix, md_vec3 v) {
    return (md_vec3){md_dot(matrix->row[0], v), md_dot(matrix->row[1], v), md_dot(matrix->row[2], v)};
}

/* The world's vertical in the device frame. */
static inline md_vec3 md_up(md_quat q) {
    return (md_vec3){2 * (q.x * q.z - q.w * q.y), 2 * (q.y * q.z + q.w * q.x), 1 - 2 * (q.x * q.x + q.y * q.y)};
}

static inline md_mat3 md_matrix(md_quat q) {
    return (md_mat3){{{1 - 2 * (q.y * q.y + q.z * q.z), 2 * (q.x * q.y - q.w * q.z), 2 * (q.x * q.z + q.w * q.y)},
                      {2 * (q.x * q.y + q.w * q.z), 1 - 2 * (q.x * q.x + q.z * q.z), 2 * (q.y * q.z - q.w * q.x)},
                      md_up(q)}};
}

/* Counter-clockwise, seen from above. */
static inline md_quat md_about_vertical(double angle) { return md_quat_exp((md_vec3){0, 0, angle}); }

/* `orientation`, tilted so that `up`, a vector of its world, becomes the vertical. Zero changes nothing. */
static inline md_quat md_level(md_quat orientation, md_vec3 up) {
    return md_quat_unit(md_multiply(md_arc(md_unit(up), MD_UP), orientation));
}
