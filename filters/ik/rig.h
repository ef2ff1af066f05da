/* A rig: bones, joints, and what drives each control. It never changes, so many bodies can share one. */
#pragma once
#include "filters/vec.h"

constexpr int MD_RIG_MAX_BONES = 64;

typedef struct md_rig md_rig;

/* A bone as it is sent. x is right, y front, z up. */
typedef struct {
    const char *name;   /* only A-Z a-z 0-9 _ - in a rig */
    md_vec3 position_m; /* of its far end */
    md_quat orientation;
} md_bone_pose;

/* The index of the bone that is sent under this name, or -1. */
int md_rig_find_bone(const md_rig *rig, const char *name);
