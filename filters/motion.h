/* Gravity and orientation of one device, from its samples. */
#pragma once
#include "filters/clock.h"
#include "filters/orientation/compass.h"
#include "filters/orientation/front.h"
#include "filters/orientation/fusion.h"
#include "filters/orientation/pipo.h"
#include "filters/orientation/tilt.h"
#include "filters/vec.h"

typedef enum : int { MD_GRAVITY_FUSION, MD_GRAVITY_DEVICE, MD_GRAVITY_SC_MOTION, MD_GRAVITY_PIPO } md_gravity_method;

typedef struct {
    md_gravity_method method;
    double weight; /* of the gyroscope in sc-motion and pipo, 0 to 1; NAN for the method's own */
} md_motion_params;

typedef struct {
    md_vec3 accelerometer; /* m/s² */
    md_vec3 gyroscope;     /* rad/s, as reported */
    md_vec3 magnetometer;  /* µT */
    md_vec3 gravity;       /* m/s², the device's own estimate */
    bool has_gyroscope, has_magnetometer, has_gravity;
    bool wants_orientation; /* false when only gravity will be read */
    double gyroscope_scale; /* true rate over reported rate, as far as the dialect knows */
    double frequency_hz;    /* as the device states it, or NAN */
} md_motion_sample;

typedef struct {
    md_vec3 gravity;             /* m/s², device frame */
    md_vec3 linear_acceleration; /* m/s², device frame */
    md_vec3 rate;                /* rad/s, device frame, with bias and scale corrected */
    md_quat steady;              /* device to world, z up; recentring does not turn it */
    md_quat relative;            /* `steady` turned so that y is the front; its sign never jumps */
    md_quat absolute;            /* device to east, north, up; only if has_absolute */
    bool has_absolute, magnetometer_trusted;
} md_motion_estimate;

/* What is worth keeping of a sensor for the next start. */
typedef struct {
    md_vec3 gyroscope_bias; /* rad/s */
    double gyroscope_scale;
} md_motion_learned;

typedef struct {
    md_motion_estimate estimate; /* after the latest update */
    bool started, fusing;
    md_vec3 accelerometer, gyroscope; /* the latest that were believable */
    double gyroscope_s;               /* when the gyroscope was last heard; -INFINITY while it has only read zero */
    md_front front;
    md_compass compass;
    md_fusion fusion;
    md_tilt tilt;
    md_pipo pipo;
    md_motion_learned guess; /* to start from; a scale of 0 means none */
} md_motion;

/* `learned` is nullptr, or a starting guess that may be stale or absurd. */
void md_motion_init(md_motion *motion, const md_motion_learned *learned);
/* Values are finite, but may be as large as 1e9. A late tick changes nothing. */
void md_motion_update(md_motion *motion, const md_motion_params *params, const md_motion_sample *sample, md_tick tick);
/* Makes the present heading the front, gliding there over the next samples. */
void md_motion_recenter(md_motion *motion);
/* False while nothing has been learned. */
[[nodiscard]] bool md_motion_recall(const md_motion *motion, md_motion_learned *learned);
/* Yaw, pitch and roll of `relative` in signed degrees, all 0 when flat and facing front. Yaw is positive to the right,
 * pitch with the top raised and roll with the right edge lowered; they apply in that order. */
md_vec3 md_yaw_pitch_roll(md_quat relative);
