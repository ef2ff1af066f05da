/* A rig in motion: sensors and targets pull on its bones, and the solver moves the rest. */
#pragma once
#include "filters/ik/rig.h"

typedef struct md_body md_body;

/* In the rest pose. The rig must outlive the body. Returns nullptr when memory runs out. */
md_body *md_body_new(const md_rig *rig);
void md_body_free(md_body *body);

/* For a body that one hand-held device drives: its orientation, with y as the front. */
void md_body_hold(md_body *body, md_quat relative);

/* For a body that wears sensors: the latest sample of the one on `bone`, whose heading is arbitrary but steady.
 * `rate` is rad/s in the sensor's frame. time_s is when it was sampled, on the clock of md_body_step. */
void md_body_sense(md_body *body, int bone, md_quat steady, md_vec3 rate, double time_s);
/* Adds that sample's accelerometer, in m/s². With it, neighbouring sensors correct each other's headings. */
void md_body_feel(md_body *body, int bone, md_vec3 accelerometer);
/* Says that `bone` wears a sensor whose heading is unknown: it is new, or has restarted. */
void md_body_wear(md_body *body, int bone);

/* Pulls the far end of `bone` to a point, and turns it too unless `orientation` is nullptr. No position lets go. */
[[nodiscard]] const char *md_body_target(md_body *body, int bone, const md_vec3 *position_m,
                                         const md_quat *orientation);

/* Solves, and writes the bones that are sent. Returns how many. */
int md_body_step(md_body *body, double time_s, md_bone_pose poses[MD_RIG_MAX_BONES]);

typedef enum : int { MD_NEEDS_FIRST_POSE, MD_NEEDS_SECOND_POSE, MD_CALIBRATED } md_calibration_state;

/* Takes the pose that has just been held: MD_POSE_DOWN first, then MD_POSE_T or MD_POSE_FORWARD.
 * Returns why it is refused, or nullptr; *bone is the one at fault, or -1. */
[[nodiscard]] const char *md_body_calibrate(md_body *body, md_pose pose, double time_s, int *bone);
md_calibration_state md_body_calibration(const md_body *body);
/* How a sensor is strapped on: what is saved of a calibration. False until it is known. */
[[nodiscard]] bool md_body_mounting(const md_body *body, int bone, md_quat *mounting);
void md_body_mount(md_body *body, int bone, md_quat mounting);
