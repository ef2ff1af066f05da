/* Orientation from a gyroscope and an accelerometer. The gyroscope is integrated; a hand cannot keep gaining speed, so
 * the velocity that builds up tells a Kalman filter the tilt and both sensors' faults. See docs/accuracy.md. */
#pragma once
#include "filters/clock.h"
#include "filters/orientation/gaps.h"
#include "filters/orientation/kalman.h"
#include "filters/orientation/rest.h"

/* The rows since the last correction. */
typedef struct {
    double duration_s;
    double agitation;  /* m²/s³: the integral of the squared acceleration, gravity aside */
    double roughness;  /* rad²/s: the sum of each turn's squared change, over its step */
    double guessed;    /* rad²: variance of the turns that were lost or clipped */
    md_vec3 gyroscope; /* rad: the integral of its readings */
    md_coupling coupling;
} md_stretch;

typedef struct {
    md_quat orientation; /* the result: device to world, z up */
    md_vec3 rate;        /* rad/s, device frame, corrected */
    double doubt;        /* rad²: what the last update added to the heading's variance, drift aside */

    md_quat integrated, output_turn; /* the result is the first, turned by the second */
    md_vec2 velocity;                /* m/s */
    md_vec3 gyroscope_bias, accelerometer_bias;
    md_mat3 gain; /* true rate over reported rate */
    md_vec3 last_turn, last_gyroscope;
    double clipped_s;   /* for how long the gyroscope has been at the end of its range */
    double levelling_s; /* left before the Kalman filter takes over */
    md_vec3 force_sum;  /* m/s, while levelling */
    md_stretch stretch;
    md_rest rest;
    md_gap_model gyroscope_model, accelerometer_model;

    double heading_offset; /* rad: the corrections about the vertical */
    md_vec2 drift;         /* m/s: the velocity, low-passed */
    double roaming;        /* m²/s²: the mean square of that */
    double lift;           /* m/s²: the upward specific force, low-passed */
    double astray_s;       /* for how long the velocity has been beyond belief */
    double expected_scale;
    md_vec3 rested_bias; /* the gyroscope's, at the last rest or the start */
    bool has_rested;
    md_covariance covariance;
} md_fusion;

void md_fusion_init(md_fusion *fusion, md_vec3 gyroscope_bias, double expected_scale);
/* Finds the vertical anew, and keeps the heading of `orientation` and what is known of the sensors.
 * `still_s` is for how long the accelerometer has already agreed with that orientation. */
void md_fusion_restart(md_fusion *fusion, md_quat orientation, double still_s);
/* Takes a sample that follows the last. */
void md_fusion_update(md_fusion *fusion, md_vec3 gyroscope, md_vec3 accelerometer, md_tick tick);
/* The gyroscope's bias and scale; false while neither has been measured. */
[[nodiscard]] bool md_fusion_recall(const md_fusion *fusion, md_vec3 *gyroscope_bias, double *scale);
