/* Vectors and quaternions, by value. Angles are radians. */
#pragma once
#include <math.h>

constexpr double MD_G = 9.80665;         /* m/s² */
constexpr double MD_DEGREE = M_PI / 180; /* rad */

typedef struct {
    double x, y;
} md_vec2;
typedef struct {
    double x, y, z;
} md_vec3;
typedef struct {
    double x, y, z, w;
} md_quat;

constexpr md_quat MD_IDENTITY = {0, 0, 0, 1};

/* Unlike fmin and fmax these are one instruction, and make no promise about NaN. */
static inline double md_min(double a, double b) { return a < b ? a : b; }
static inline double md_max(double a, double b) { return a > b ? a : b; }
static inline double md_clamp(double x, double low, double high) { return md_min(md_max(x, low), high); }

static inline md_vec3 md_add(md_vec3 a, md_vec3 b) { return (md_vec3){a.x + b.x, a.y + b.y, a.z + b.z}; }
static inline md_vec3 md_sub(md_vec3 a, md_vec3 b) { return (md_vec3){a.x - b.x, a.y - b.y, a.z - b.z}; }
static inline md_vec3 md_scale(md_vec3 a, double k) { return (md_vec3){a.x * k, a.y * k, a.z * k}; }
static inline md_vec3 md_lerp(md_vec3 a, md_vec3 b, double f) { return md_add(a, md_scale(md_sub(b, a), f)); }
static inline double md_dot(md_vec3 a, md_vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static inline double md_length(md_vec3 a) { return sqrt(md_dot(a, a)); }
static inline md_vec3 md_cross(md_vec3 a, md_vec3 b) {
    return (md_vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
/* Zero stays zero. */
static inline md_vec3 md_unit(md_vec3 a) {
    double length = md_length(a);
    return length > 0 ? md_scale(a, 1 / length) : a;
}
static inline double md_angle_between(md_vec3 a, md_vec3 b) { return atan2(md_length(md_cross(a, b)), md_dot(a, b)); }
/* Some unit vector at a right angle to a. */
static inline md_vec3 md_perpendicular(md_vec3 a) {
    return md_unit(fabs(a.x) > fabs(a.z) ? (md_vec3){-a.y, a.x, 0} : (md_vec3){0, -a.z, a.y});
}

static inline md_quat md_conjugate(md_quat q) { return (md_quat){-q.x, -q.y, -q.z, q.w}; }
static inline double md_quat_dot(md_quat a, md_quat b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }
static inline md_quat md_quat_scale(md_quat q, double k) { return (md_quat){q.x * k, q.y * k, q.z * k, q.w * k}; }
/* Zero becomes the identity. */
static inline md_quat md_quat_unit(md_quat q) {
    double square = md_quat_dot(q, q);
    return square > 0 ? md_quat_scale(q, 1 / sqrt(square)) : MD_IDENTITY;
}
/* q or -q, whichever is nearer to `near`. */
static inline md_quat md_quat_toward(md_quat q, md_quat near) {
    return md_quat_dot(q, near) < 0 ? md_quat_scale(q, -1) : q;
}
/* The rotation b, then a. */
static inline md_quat md_multiply(md_quat a, md_quat b) {
    return (md_quat){a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y, a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x,
                     a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w, a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z};
}
static inline md_vec3 md_rotate(md_quat q, md_vec3 v) {
    md_vec3 axis = {q.x, q.y, q.z};
    md_vec3 twice = md_scale(md_cross(axis, v), 2);
    return md_add(md_add(v, md_scale(twice, q.w)), md_cross(axis, twice));
}
static inline md_vec3 md_unrotate(md_quat q, md_vec3 v) { return md_rotate(md_conjugate(q), v); }

/* From a rotation vector, axis times angle. One sample's turn is small, and there the series is as exact as sin. */
static inline md_quat md_quat_exp(md_vec3 turn) {
    double s = md_dot(turn, turn) / 4; /* the half angle, squared */
    bool small = s < 0.004;
    double k = small ? 0.5 + s * (-1. / 12 + s * (1. / 240 + s * (-1. / 10080 + s * (1. / 725760))))
                     : sin(sqrt(s)) / (2 * sqrt(s));
    double w = small ? 1 + s * (-0.5 + s * (1. / 24 + s * (-1. / 720 + s * (1. / 40320)))) : cos(sqrt(s));
    return (md_quat){turn.x * k, turn.y * k, turn.z * k, w};
}
/* To a rotation vector of at most π. */
static inline md_vec3 md_quat_log(md_quat q) {
    md_vec3 axis = {q.x, q.y, q.z};
    double sine = md_length(axis);
    return sine > 0 ? md_scale(axis, copysign(2 * atan2(sine, fabs(q.w)) / sine, q.w)) : axis;
}
static inline md_quat md_slerp(md_quat a, md_quat b, double f) {
    return md_multiply(a, md_quat_exp(md_scale(md_quat_log(md_multiply(md_conjugate(a), b)), f)));
}
/* The shortest rotation that takes one unit vector to another. */
static inline md_quat md_arc(md_vec3 from, md_vec3 to) {
    double w = 1 + md_dot(from, to);
    md_vec3 axis = w > 1e-12 ? md_cross(from, to) : md_perpendicular(from);
    return md_quat_unit((md_quat){axis.x, axis.y, axis.z, w});
}
