/* How the headings of two sensors relate, from the joint between their bones. That point belongs to both bones, so
 * both sensors must find the same acceleration there: only one turn about the vertical makes them agree. Where each
 * sensor sits is found along the way. It needs no magnetometer, but the joint has to move sideways. */
#pragma once
#include "filters/vec.h"

constexpr int MD_SWAY_STAGES = 4;

/* What one sensor feels, smoothed, in its own steady frame. All zeros is empty. */
typedef struct {
    md_vec3 stages[MD_SWAY_STAGES][4]; /* its x, y and z axes, then its acceleration */
    double time_s;
    double unbroken_s; /* since the last gap */
} md_sway;

/* `accelerometer` is m/s² in the sensor's frame. */
void md_sway_update(md_sway *sway, md_quat steady, md_vec3 accelerometer, double time_s);

/* Sums of products of what the two sensors have felt. All zeros is empty. */
typedef struct {
    double own[2][4][4];
    double level[4][4], crossed[4][4], upright[4][4]; /* between the two: dot and cross of x y, and product of z */
    double weight_s, time_s, estimated_s;
} md_pivot;

typedef struct {
    double turn;     /* rad about the vertical, from the second sensor's steady frame to the first's */
    double variance; /* rad² */
} md_pivot_estimate;

/* Call it at every step. Now and then it returns true with an estimate, sooner if that is better than
 * `wanted_variance`, and starts afresh, so that each estimate is independent of the last. */
bool md_pivot_update(md_pivot *pivot, const md_sway *first, const md_sway *second, double time_s,
                     double wanted_variance, md_pivot_estimate *estimate);
