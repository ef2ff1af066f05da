/* Loads built-in rigs, and measures the poses that they send. */
#pragma once
#include "config/rig_file.h"
#include "filters/ik/body.h"
#include "filters/random.h"
#include "proto/memory.h"

static const char *const RIG_NAMES[] = {"arm", "upperbody", "humanoid", "chain"};

static inline md_rig *load_rig(const char *name, bool left_handed) {
    md_error error;
    return md_must(md_rig_parse(md_rig_builtin(name), name, (md_rig_fit){1.75, left_handed}, &error));
}

static inline double degrees_between(md_quat a, md_quat b) {
    return md_length(md_quat_log(md_multiply(md_conjugate(a), b))) / MD_DEGREE;
}

static inline double distance(md_vec3 a, md_vec3 b) { return md_length(md_sub(a, b)); }

static inline md_vec3 any_vector(md_random *random) {
    return (md_vec3){md_gaussian(random), md_gaussian(random), md_gaussian(random)};
}

/* The most that any joint or limit of the rig is broken by. */
static inline double broken_degrees(const md_rig *rig, const md_bone_pose poses[]) {
    double worst = 0;
    for (const md_ik_joint *joint = rig->joints; joint < rig->joints + rig->joint_count; joint++) {
        if (joint->kind == MD_IK_BALL_SOCKET) continue;
        md_ik_pose a = {.orientation = joint->a < 0 ? MD_IDENTITY : poses[joint->a].orientation};
        md_ik_pose b = {.orientation = poses[joint->b].orientation};
        md_ik_row rows[3];
        for (int i = md_ik_linearise(joint, &a, &b, rows) - 1; i >= 0; i--)
            worst = md_max(worst, md_ik_violation(joint, &rows[i]));
    }
    return worst / MD_DEGREE;
}

/* The most that the distance from a parent's far end to its child's differs from the child's length. */
static inline double stretched_m(const md_rig *rig, const md_bone_pose poses[]) {
    double worst = 0;
    for (int bone = 1; bone < rig->bone_count; bone++) {
        const md_rig_bone *own = &rig->bones[bone];
        worst = md_max(fabs(distance(poses[bone].position_m, poses[own->parent].position_m) - own->length_m), worst);
    }
    return worst;
}

/* The most that any bone has turned. */
static inline double jump_degrees(const md_rig *rig, const md_bone_pose before[], const md_bone_pose after[]) {
    double worst = 0;
    for (int bone = 0; bone < rig->bone_count; bone++)
        worst = md_max(degrees_between(before[bone].orientation, after[bone].orientation), worst);
    return worst;
}

/* A device that turns every way, at up to about 300°/s. */
typedef struct {
    md_random random;
    md_quat orientation;
    md_vec3 rate;
} tumbler;

static inline md_quat tumble(tumbler *device, double period_s) {
    device->rate =
        md_add(md_scale(device->rate, 1 - period_s), md_scale(any_vector(&device->random), 2.5 * sqrt(period_s)));
    device->rate = md_scale(device->rate, md_min(1, 300 * MD_DEGREE / md_length(device->rate)));
    return device->orientation =
               md_quat_unit(md_multiply(device->orientation, md_quat_exp(md_scale(device->rate, period_s))));
}
