/* A rig: bones, joints, and what drives each control. It never changes, so many bodies can share one.
 * x is right, y front, z up. A bone's own y runs along it, from its near end to its far end. */
#pragma once
#include "filters/ik/solver.h"

constexpr int MD_RIG_MAX_BONES = MD_IK_MAX_BONES;
constexpr int MD_RIG_MAX_JOINTS = MD_IK_MAX_JOINTS - MD_RIG_MAX_BONES;         /* besides each bone's socket */
constexpr int MD_RIG_MAX_CONTROLS = MD_IK_MAX_CONTROLS - 2 * MD_RIG_MAX_BONES; /* besides sensors and targets */
constexpr int MD_RIG_NAME_SIZE = 48;
constexpr md_vec3 MD_ALONG_BONE = {0, 1, 0};

typedef enum : int {
    MD_POSE_DOWN, /* the three that a performer holds to calibrate */
    MD_POSE_T,
    MD_POSE_FORWARD,
    MD_POSE_RELAXED, /* of a limb that nothing drives */
    MD_POSE_READY,   /* of a limb that is led by its end, in the middle of its range */
    MD_POSE_REST,    /* in which the rig is written */
    MD_POSE_COUNT,
} md_pose;

typedef struct {
    char name[MD_RIG_NAME_SIZE];
    char avatar[MD_RIG_NAME_SIZE]; /* its name in a VMC avatar, or empty */
    int parent;                    /* an earlier bone, or -1 */
    int next;                      /* its first child, which carries the limb on, or -1 */
    double length_m;
    md_vec3 offset_m;                /* of its near end from its parent's far end, in the parent's frame */
    md_quat local[MD_POSE_COUNT];    /* its orientation in its parent's frame */
    double swing_share, twist_share; /* 0 to 1: what it takes of the turn of a driven bone further along the limb */
    bool hangs;                      /* it keeps its angle to the vertical while it is relaxed */
    bool loose;                      /* no socket holds its near end */
    bool twist_limited;              /* by a joint with its parent */
    md_quat centre;                  /* if so, its orientation in its parent's frame in the middle of that joint */
    bool rigid;                      /* it turns only with its parent */
} md_rig_bone;

typedef struct {
    md_ik_control control; /* with the target that it has while the device lies flat and faces front */
    bool driven;           /* by the hand-held device, which turns the target about the pivot */
    double share;          /* of the device's aim; 1 for its whole orientation */
    md_vec3 pivot_m;
} md_rig_control;

typedef struct md_rig {
    int bone_count, joint_count, control_count;
    bool standing; /* the first bone rises and sinks to keep the lowest point of the rig where it is at rest */
    double floor_m;
    md_bone_set legs; /* the bones that end below the first one at rest */
    md_ik_settings settings;
    md_rig_bone bones[MD_RIG_MAX_BONES];
    md_ik_bone solids[MD_RIG_MAX_BONES];
    md_ik_joint joints[MD_IK_MAX_JOINTS];
    md_rig_control controls[MD_RIG_MAX_CONTROLS];
} md_rig;

/* A bone as it is sent. */
typedef struct {
    const char *name;   /* only A-Z a-z 0-9 _ - in a rig */
    md_vec3 position_m; /* of its far end */
    md_quat orientation;
} md_bone_pose;

/* The index of the bone that is sent under this name, or -1. Bones are sent in the order of `bones`. */
int md_rig_find_bone(const md_rig *rig, const char *name);
/* The bones that lead up to this one along its limb. */
md_bone_set md_rig_limb_before(const md_rig *rig, int bone);
/* A bone's orientation in the world, in one of the rig's poses. */
md_quat md_rig_orientation(const md_rig *rig, int bone, md_pose pose);

/* Gives poses[bone] the place that follows from its orientation and its parent's pose. */
void md_rig_place(const md_rig *rig, int bone, md_vec3 offset_m, md_bone_pose poses[]);
/* The reverse: where a placed bone starts, as md_rig_bone.offset_m. */
md_vec3 md_rig_offset(const md_rig *rig, int bone, const md_bone_pose poses[]);
/* The z of the lowest end of any bone. */
double md_rig_lowest(const md_rig *rig, const md_bone_pose poses[]);

/* The point that lies `back` of a bone's length from its far end: 1 for its near end. */
static inline md_vec3 md_bone_point(const md_rig_bone *bone, const md_bone_pose *pose, double back) {
    return md_sub(pose->position_m, md_scale(md_rotate(pose->orientation, MD_ALONG_BONE), back * bone->length_m));
}

/* The turn by angles.x about x, then angles.y about y, then angles.z about z: how a rig's poses are written. */
static inline md_quat md_quat_from_xyz(md_vec3 angles) {
    md_quat turn = md_multiply(md_quat_exp((md_vec3){.y = angles.y}), md_quat_exp((md_vec3){.x = angles.x}));
    return md_multiply(md_quat_exp((md_vec3){.z = angles.z}), turn);
}
