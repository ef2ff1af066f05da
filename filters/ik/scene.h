/* What the solver works on: free rigid bones, the joints between them, and the controls that pull on them. */
#pragma once
#include <stdint.h>

#include "filters/ik/joint.h"

constexpr int MD_IK_MAX_BONES = 64;
constexpr int MD_IK_MAX_JOINTS = 320;
constexpr int MD_IK_MAX_CONTROLS = 160;
constexpr double MD_IK_CONTROL_RIGIDITY = 1;

typedef struct {
    double mass;           /* > 0 */
    double radius, height; /* m, > 0: a cylinder along the bone's y, which only sets its inertia */
    bool pinned;
} md_ik_bone;

typedef enum : int {
    MD_IK_DRAG,        /* pulls a point of the bone to the target */
    MD_IK_ORIENTATION, /* turns the bone to target_orientation */
    MD_IK_STATE,       /* both */
    MD_IK_AIM,         /* turns an axis of the bone along the target: BEPUik's revolute control */
    MD_IK_LEVEL,       /* turns that axis across the target: its angular plane control */
} md_ik_control_kind;

typedef struct {
    md_ik_control_kind kind;
    int bone;       /* not a pinned one */
    md_vec3 local;  /* the point or unit axis, in the bone's frame */
    md_vec3 target; /* the point or unit axis, in the world */
    md_quat target_orientation;
    double rigidity, max_force; /* as a joint's */
} md_ik_control;

typedef struct {
    const md_ik_bone *bones;
    const md_ik_joint *joints;
    const md_ik_control *controls;
    int bone_count, joint_count, control_count;
} md_ik_scene;

/* A bit for each bone. */
typedef uint64_t md_bone_set;

static inline md_bone_set md_bone_bit(int bone) { return bone < 0 ? 0 : (md_bone_set)1 << bone; }
static inline bool md_bone_in(md_bone_set set, int bone) { return set & md_bone_bit(bone); }
static inline int md_first_bone(md_bone_set set) { return __builtin_ctzll(set) & (MD_IK_MAX_BONES - 1); }
