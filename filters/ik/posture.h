/* The pose that a rig would like to take, before its joints have their say. It depends on nothing but the goals, so
 * no past movement can leave a limb trapped, and it is usually so near the solution that the solver only checks it. */
#pragma once
#include "filters/ik/rig.h"

typedef struct {
    md_bone_set turned, pulled;
    md_quat orientation[MD_RIG_MAX_BONES]; /* of the turned bones */
    md_vec3 point_m[MD_RIG_MAX_BONES];     /* for the far ends of the pulled ones */
} md_goals;

/* A turned bone takes its orientation. The bones that lead up to a turned or pulled one share its swing, and the
 * rest relax. */
void md_posture(const md_rig *rig, const md_goals *goals, md_bone_pose poses[]);

/* A rotation as a twist about a bone's own axis, then a swing. Returns the twist. */
static inline md_quat md_twist_of(md_quat turn) { return md_quat_unit((md_quat){0, turn.y, 0, turn.w}); }
