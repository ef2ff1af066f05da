/* What is shown of a solution. It follows at once whatever the performer's own movement accounts for, and glides
 * over the rest: a sensor that drops out or rejoins, a new target, a joint that has to go round the other way. */
#pragma once
#include "filters/ik/rig.h"

typedef struct {
    md_quat world, local; /* as last shown: in the world, and in the parent's frame */
    md_quat solved;       /* as last solved, in the parent's frame */
} md_glide;

typedef struct {
    double elapsed_s;       /* INFINITY on the first step */
    double explained;       /* rad: how far the movement of the inputs can have turned a joint */
    md_bone_set redirected; /* bones whose goal has just come or gone */
    md_bone_set turned;     /* bones that have an orientation to keep */
} md_glide_step;

/* Replaces the orientations of `poses` with those to show. Returns false if they are the same. */
bool md_glide_follow(const md_rig *rig, md_glide glides[], const md_glide_step *step, md_bone_pose poses[]);

/* The angle between two orientations, without trigonometry: up to a tenth too small at half a turn. */
static inline double md_rough_angle(md_quat a, md_quat b) { return sqrt(8 * md_max(1 - fabs(md_quat_dot(a, b)), 0)); }
