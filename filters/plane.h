/* Vectors in the plane, by value. */
#pragma once
#include "filters/vec.h"

static inline md_vec2 md_add2(md_vec2 a, md_vec2 b) { return (md_vec2){a.x + b.x, a.y + b.y}; }
static inline md_vec2 md_sub2(md_vec2 a, md_vec2 b) { return (md_vec2){a.x - b.x, a.y - b.y}; }
static inline md_vec2 md_scale2(md_vec2 a, double k) { return (md_vec2){a.x * k, a.y * k}; }
static inline md_vec2 md_lerp2(md_vec2 a, md_vec2 b, double f) { return md_add2(a, md_scale2(md_sub2(b, a), f)); }
static inline double md_dot2(md_vec2 a, md_vec2 b) { return a.x * b.x + a.y * b.y; }
static inline double md_length2(md_vec2 a) { return sqrt(md_dot2(a, a)); }
