/* Reads the scenes of tests/data/ik-cases.json, and measures how well a pose satisfies one. */
#pragma once
#include <cJSON.h>
#include <stdio.h>
#include <stdlib.h>

#include "config/rig_file.h"
#include "proto/memory.h"

typedef struct {
    md_ik_scene scene;
    md_ik_settings settings;
    md_ik_bone bones[MD_IK_MAX_BONES];
    md_ik_pose poses[MD_IK_MAX_BONES];
    md_ik_joint joints[MD_IK_MAX_JOINTS];
    md_ik_control controls[MD_IK_MAX_CONTROLS];
} ik_case;

enum { ANCHOR_GAP, JOINT_ANGLE, LIMIT_DISTANCE, LIMIT_ANGLE, CONTROL_DISTANCE, CONTROL_ANGLE, RESIDUAL_COUNT };
static const char *const RESIDUAL_NAMES[] = {"anchor_gap",  "joint_angle",      "limit_distance",
                                             "limit_angle", "control_distance", "control_angle"};

static inline cJSON *read_ik_cases(void) {
    static const char text[] = {
#embed "../data/ik-cases.json" suffix(, 0)
    };
    return md_must(cJSON_Parse(text));
}

static inline const cJSON *field(const cJSON *object, const char *key) { return cJSON_GetObjectItem(object, key); }
static inline double number_or(const cJSON *item, double fallback) { return item ? item->valuedouble : fallback; }
static inline double number_at(const cJSON *array, int index) { return number_or(cJSON_GetArrayItem(array, index), 0); }
static inline md_vec3 vector_at(const cJSON *array) {
    return (md_vec3){number_at(array, 0), number_at(array, 1), number_at(array, 2)};
}
static inline md_quat quaternion_at(const cJSON *array, int at) {
    return md_quat_unit(
        (md_quat){number_at(array, at), number_at(array, at + 1), number_at(array, at + 2), number_at(array, at + 3)});
}
static inline md_vec3 either_vector(const cJSON *object, const char *key, const char *other) {
    return vector_at(field(object, field(object, key) ? key : other));
}

static inline int kind_named(const cJSON *object, const char *const names[]) {
    int kind = 0;
    while (!names[kind] || strcmp(names[kind], field(object, "type")->valuestring)) kind++;
    return kind;
}

static inline int bone_named(const cJSON *json, const cJSON *name) {
    int index = 0;
    while (!cJSON_Compare(field(cJSON_GetArrayItem(field(json, "bones"), index), "name"), name, true)) index++;
    return index;
}

static inline md_ik_settings read_settings(const cJSON *solver) {
    md_ik_settings settings = md_ik_defaults();
    settings.control_iterations = field(solver, "control_iterations")->valueint;
    settings.fixer_iterations = field(solver, "fixer_iterations")->valueint;
    settings.sweeps = field(solver, "velocity_subiterations")->valueint;
    settings.time_step = field(solver, "time_step")->valuedouble;
    settings.automass = cJSON_IsTrue(field(solver, "automass"));
    settings.autoscale_max_force = number_or(field(solver, "autoscale_max_force"), 0);
    return settings;
}

/* The caller frees it. */
static inline ik_case *read_case(const cJSON *json) {
    ik_case *c = md_alloc(sizeof *c);
    c->scene = (md_ik_scene){.bones = c->bones, .joints = c->joints, .controls = c->controls};
    c->settings = read_settings(field(json, "solver"));
    for (const cJSON *bone = field(json, "bones")->child; bone; bone = bone->next) {
        c->poses[c->scene.bone_count] =
            (md_ik_pose){vector_at(field(bone, "position")), quaternion_at(field(bone, "orientation"), 0)};
        c->bones[c->scene.bone_count++] =
            (md_ik_bone){field(bone, "mass")->valuedouble, field(bone, "radius")->valuedouble,
                         field(bone, "height")->valuedouble, cJSON_IsTrue(field(bone, "pinned"))};
    }
    for (const cJSON *item = field(json, "joints")->child; item; item = item->next) {
        md_ik_joint joint = {.kind = kind_named(item, MD_JOINT_NAMES),
                             .a = bone_named(json, field(item, "a")),
                             .b = bone_named(json, field(item, "b")),
                             .anchor_a = either_vector(item, "anchor_a", "anchor"),
                             .anchor_b = either_vector(item, "anchor_b", "anchor"),
                             .axis_a = md_unit(either_vector(item, "axis_a", "axis")),
                             .axis_b = md_unit(either_vector(item, "axis_b", "axis")),
                             .min = number_or(field(item, "min"), 0),
                             .max = number_or(field(item, "max"), number_or(field(item, "max_angle"), 0)),
                             .rigidity = number_or(field(item, "rigidity"), MD_IK_JOINT_RIGIDITY),
                             .max_force = INFINITY};
        c->joints[c->scene.joint_count++] = md_ik_attach(joint, c->poses[joint.a], c->poses[joint.b]);
    }
    for (const cJSON *item = field(json, "controls")->child; item; item = item->next) {
        bool has_axes = field(item, "local_axis");
        c->controls[c->scene.control_count++] = (md_ik_control){
            .kind = kind_named(item, MD_CONTROL_NAMES),
            .bone = bone_named(json, field(item, "bone")),
            .local = has_axes ? md_unit(vector_at(field(item, "local_axis"))) : vector_at(field(item, "local_offset")),
            .target = has_axes ? md_unit(vector_at(field(item, "target_axis"))) : vector_at(field(item, "target")),
            .target_orientation = quaternion_at(field(item, "target_orientation"), 0),
            .rigidity = number_or(field(item, "rigidity"), MD_IK_CONTROL_RIGIDITY),
            .max_force = number_or(field(item, "max_force"), INFINITY)};
    }
    int index = 0;
    for (const cJSON *pose = field(json, "start") ? field(json, "start")->child : nullptr; pose; pose = pose->next)
        c->poses[index++] = (md_ik_pose){vector_at(pose), quaternion_at(pose, 3)};
    return c;
}

/* Takes one frame of a sequence's `targets`. */
static inline void set_targets(md_ik_control controls[], const cJSON *targets) {
    for (const cJSON *target = targets->child; target; target = target->next, controls++) {
        controls->target = vector_at(target);
        controls->target_orientation = quaternion_at(target, 3);
    }
}

/* Raises residuals[0] for an error in metres, and residuals[1] for one in radians. */
static inline void measure_joint(const md_ik_joint *joint, const md_ik_pose poses[], double residuals[2]) {
    md_ik_row rows[3] = {};
    md_ik_linearise(joint, joint->a < 0 ? &MD_IK_ORIGIN : &poses[joint->a], &poses[joint->b], rows);
    double error =
        md_ik_is_limit(joint->kind) ? rows[0].error : md_length((md_vec3){rows[0].error, rows[1].error, rows[2].error});
    if (joint->kind == MD_IK_REVOLUTE || joint->kind == MD_IK_ANGULAR_PLANE) error = asin(md_min(error, 1));
    double *residual = &residuals[md_length(rows[0].along) == 0];
    if (!(error <= *residual)) *residual = isnan(error) ? INFINITY : error;
}

static inline void measure(const ik_case *c, double residuals[RESIDUAL_COUNT]) {
    for (int i = 0; i < RESIDUAL_COUNT; i++) residuals[i] = 0;
    for (const md_ik_joint *joint = c->joints; joint < c->joints + c->scene.joint_count; joint++)
        measure_joint(joint, c->poses, &residuals[md_ik_is_limit(joint->kind) ? LIMIT_DISTANCE : ANCHOR_GAP]);
    for (int i = 0; i < c->scene.control_count; i++) {
        md_ik_joint joints[2];
        for (int part = md_ik_control_joints(&c->controls[i], joints) - 1; part >= 0; part--)
            measure_joint(&joints[part], c->poses, &residuals[CONTROL_DISTANCE]);
    }
}

typedef struct {
    double mean[RESIDUAL_COUNT], max[RESIDUAL_COUNT];
} ik_summary;

/* Solves once for each frame of a sequence. */
static inline ik_summary track(const cJSON *sequence, md_ik_settings settings) {
    ik_case *c = read_case(sequence);
    ik_summary summary = {};
    for (const cJSON *frame = field(sequence, "targets")->child; frame; frame = frame->next) {
        set_targets(c->controls, frame);
        md_ik_solve(&c->scene, &settings, c->poses);
        double residuals[RESIDUAL_COUNT];
        measure(c, residuals);
        for (int i = 0; i < RESIDUAL_COUNT; i++) {
            summary.mean[i] += residuals[i] / cJSON_GetArraySize(field(sequence, "targets"));
            summary.max[i] = md_max(summary.max[i], residuals[i]);
        }
    }
    free(c);
    return summary;
}
