/* A sensor strapped to a bone, and the two poses that tell how.
 * bone to world = (a turn by `heading` about the vertical) · (the sensor's steady orientation) · mounting⁻¹ */
#pragma once
#include "filters/ik/rig.h"

typedef enum : int {
    MD_MOUNTING_UNKNOWN,
    MD_MOUNTING_GUESSED, /* the bone stayed upright in both poses, which leaves its front open */
    MD_MOUNTING_KNOWN,
} md_mounting_state;

typedef struct {
    md_quat steady;  /* the latest sample */
    md_vec3 rate;    /* rad/s, in the sensor's frame */
    double time_s;   /* of that sample; -INFINITY before the first */
    double period_s; /* the usual time between samples */

    md_quat recent; /* `steady`, smoothed */
    double moved_s; /* when the two last differed */

    md_quat first_pose; /* `steady` in the first calibration pose */
    bool has_first_pose;
    md_quat heading;  /* valid with both a first pose and a mounting */
    md_quat mounting; /* from the sensor's frame to the bone's */
    md_mounting_state mounted;
} md_sensor;

/* Forgets the samples and the heading, and keeps the mounting. */
void md_sensor_restart(md_sensor *sensor);
void md_sensor_update(md_sensor *sensor, md_quat steady, md_vec3 rate, double time_s);

static inline bool md_sensor_calibrated(const md_sensor *sensor) {
    return sensor->has_first_pose && sensor->mounted != MD_MOUNTING_UNKNOWN;
}
bool md_sensor_live(const md_sensor *sensor, double time_s);
/* The orientation of a calibrated sensor's bone, carried on from the latest sample to `time_s`. */
md_quat md_sensor_bone(const md_sensor *sensor, double time_s);

/* Why the sensor on `bone` cannot take a calibration pose now, or nullptr. */
const char *md_sensor_refusal(const md_sensor *sensor, const md_rig *rig, int bone, md_pose pose, double time_s);
void md_sensor_take_pose(md_sensor *sensor, const md_rig *rig, int bone, md_pose pose);
