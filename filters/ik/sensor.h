/* A sensor strapped to a bone: the two poses that tell how, and what its neighbours add to that later.
 * bone to world = heading · (the sensor's steady orientation) · mounting⁻¹ */
#pragma once
#include "filters/ik/pivot.h"
#include "filters/ik/rig.h"

typedef struct {
    md_quat heading;  /* a turn about the vertical */
    md_quat mounting; /* from the sensor's frame to the bone's */
} md_alignment;

typedef struct {
    int bone;
    md_quat down; /* the bone's orientation in the first calibration pose */

    md_quat steady;  /* the latest sample */
    md_vec3 rate;    /* rad/s, in the sensor's frame */
    double time_s;   /* of that sample; -INFINITY before the first */
    double period_s; /* the usual time between samples */
    md_quat recent;  /* `steady`, smoothed */
    double moved_s;  /* when the two last differed */

    md_quat first_pose; /* `steady` in the first calibration pose */
    bool has_first_pose, has_mounting;
    md_alignment known, used;            /* the second follows the first smoothly */
    double covariance[MD_RIG_MAX_BONES]; /* rad², of its heading with that of the sensor on each bone */
    /* A bone that stays upright in both poses leaves open which side of it is the front. So this much of the variance
     * of its heading is about its mounting too. */
    double front_variance;

    md_sway sway;
    md_pivot pivot; /* with the sensor on the bone before */
} md_sensor;

void md_sensor_init(md_sensor *sensor, const md_rig *rig, int bone);
/* Forgets the samples and the heading, and keeps the mounting. */
void md_sensor_restart(md_sensor *sensor);
void md_sensor_update(md_sensor *sensor, md_quat steady, md_vec3 rate, double time_s);

static inline bool md_sensor_calibrated(const md_sensor *sensor) {
    return sensor->has_first_pose && sensor->has_mounting;
}
bool md_sensor_live(const md_sensor *sensor, double time_s);
/* The orientation of a calibrated sensor's bone, carried on from the latest sample to `time_s`. */
md_quat md_sensor_bone(const md_sensor *sensor, double time_s);

/* Why the sensor cannot take a calibration pose now, or nullptr. */
const char *md_sensor_refusal(const md_sensor *sensor, const md_rig *rig, md_pose pose, double time_s);
void md_sensor_take_pose(md_sensor *sensor, const md_rig *rig, md_pose pose);

/* Turns the heading, and the front with it as far as that was in doubt.
 * `resolved` is by how much the caller is about to lower the heading's variance. */
void md_sensor_correct(md_sensor *sensor, double turn, double resolved);
