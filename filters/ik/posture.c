#include "filters/ik/posture.h"

/* rad that an elbow or knee folds for a point. The least still tells the solver which way it bends. */
constexpr double LEAST_FOLD = 0.05;
constexpr double MOST_FOLD = 2.5;
constexpr int FOLD_HALVINGS = 12;

/* The nearest bone that has a goal, from `bone` on along its limb, or -1. */
static int find_leader(const md_rig *rig, const md_goals *goals, int bone) {
    while (bone >= 0 && !md_bone_in(goals->turned | goals->pulled, bone)) bone = rig->bones[bone].next;
    return bone;
}

/* The leader's orientation in the frame of `bone`. */
static md_quat leader_from(const md_rig *rig, const md_quat local[], int bone, int leader) {
    md_quat turn = local[leader];
    for (int above = rig->bones[leader].parent; above > bone; above = rig->bones[above].parent)
        turn = md_multiply(local[above], turn);
    return turn;
}

/* From the near end of `bone` to the leader's far end, in the frame of `bone`. */
static md_vec3 reach_from(const md_rig *rig, const md_quat local[], int bone, int leader) {
    md_vec3 reach = {0, rig->bones[leader].length_m, 0};
    for (; leader > bone; leader = rig->bones[leader].parent) {
        reach = md_add(md_rotate(local[leader], reach), rig->bones[leader].offset_m);
        reach.y += rig->bones[rig->bones[leader].parent].length_m;
    }
    return reach;
}

static md_quat part_of(md_quat turn, double share) {
    return share == 1 ? turn : md_quat_exp(md_scale(md_quat_log(turn), share));
}

static md_quat blend(md_quat from, md_quat to, double share) {
    to = md_quat_toward(to, from);
    return md_quat_unit((md_quat){from.x + (to.x - from.x) * share, from.y + (to.y - from.y) * share,
                                  from.z + (to.z - from.z) * share, from.w + (to.w - from.w) * share});
}

/* Turns `bone` toward bringing its leader to `goal`. */
static md_quat follow_turn(const md_rig *rig, md_quat local[], int bone, int leader, md_quat orientation, md_quat goal,
                           bool leads_limb) {
    const md_rig_bone *own = &rig->bones[bone];
    md_quat ahead = leader_from(rig, local, bone, leader);
    if (own->swing_share > 0) {
        md_vec3 aim = md_unrotate(orientation, md_rotate(goal, MD_ALONG_BONE));
        if (leads_limb) {
            /* A limb straightens as it points away from where it is most at ease. Pointing the opposite way, it has to
             * twist over, and being straight by then it does so without moving. */
            double ease = (1 + md_dot(aim, md_rotate(ahead, MD_ALONG_BONE))) / 2, straight = 1 - ease * ease;
            for (int below = leader; below > bone; below = rig->bones[below].parent)
                local[below] = blend(local[below], rig->bones[below].local[MD_POSE_REST], straight);
            ahead = leader_from(rig, local, bone, leader);
        }
        orientation = md_multiply(orientation, part_of(md_arc(md_rotate(ahead, MD_ALONG_BONE), aim), own->swing_share));
    }
    if (own->twist_share > 0) {
        md_quat left = md_multiply(md_multiply(md_conjugate(orientation), goal), md_conjugate(ahead));
        /* A part of a twist follows its sine, and so comes back smoothly when the leader goes right round. */
        if (own->twist_share < 1) left = (md_quat){.y = own->twist_share * left.y * left.w, .w = 1};
        orientation = md_multiply(orientation, md_twist_of(left));
    }
    return orientation;
}

/* Bends the joint after `bone` the way that it bends when ready, until the limb reaches just `distance_m`. */
static void fold(const md_rig *rig, md_quat local[], int bone, int leader, double distance_m) {
    int joint = rig->bones[bone].next;
    const md_quat *poses = rig->bones[joint].local;
    md_vec3 bend = md_quat_log(md_multiply(poses[MD_POSE_READY], md_conjugate(poses[MD_POSE_REST])));
    if (md_length(bend) < LEAST_FOLD) return;
    double angle = (LEAST_FOLD + MOST_FOLD) / 2, step = (MOST_FOLD - LEAST_FOLD) / 4;
    for (int i = 0; i < FOLD_HALVINGS; i++, step /= 2) {
        local[joint] = md_multiply(md_quat_exp(md_scale(md_unit(bend), angle)), poses[MD_POSE_REST]);
        angle += md_length(reach_from(rig, local, bone, leader)) > distance_m ? step : -step;
    }
}

/* Turns `bone`, which is already placed, toward bringing its leader's far end to `point_m`. */
static md_quat follow_point(const md_rig *rig, md_quat local[], int bone, int leader, const md_bone_pose *pose,
                            md_vec3 point_m) {
    const md_rig_bone *own = &rig->bones[bone];
    md_vec3 aim = md_unrotate(pose->orientation, md_sub(point_m, md_bone_point(own, pose, 1)));
    if (leader != bone) fold(rig, local, bone, leader, md_length(aim));
    if (md_length(aim) == 0) return pose->orientation;
    md_quat swing = md_arc(md_unit(reach_from(rig, local, bone, leader)), md_unit(aim));
    return md_multiply(pose->orientation, part_of(swing, own->swing_share));
}

/* Takes out the tilt that a bone has from its parent. */
static md_quat hang(const md_rig *rig, int bone, md_quat orientation) {
    constexpr md_vec3 UP = {0, 0, 1};
    md_vec3 tilted = md_rotate(orientation, md_unrotate(md_rig_orientation(rig, bone, MD_POSE_RELAXED), UP));
    return md_multiply(md_arc(tilted, UP), orientation);
}

void md_posture(const md_rig *rig, const md_goals *goals, md_bone_pose poses[]) {
    md_quat local[MD_RIG_MAX_BONES];
    md_bone_set led = 0; /* bones whose `local` has been set by one nearer the root */
    for (int bone = 0; bone < rig->bone_count; bone++) {
        const md_rig_bone *own = &rig->bones[bone];
        md_quat *orientation = &poses[bone].orientation;
        if (md_bone_in(goals->turned, bone)) {
            *orientation = goals->orientation[bone];
        } else {
            int leader = own->swing_share + own->twist_share > 0 ? find_leader(rig, goals, bone) : -1;
            bool leads_limb = !md_bone_in(led, bone);
            if (leads_limb) local[bone] = own->local[leader < 0 ? MD_POSE_RELAXED : MD_POSE_READY];
            for (int below = leader; leads_limb && below > bone; below = rig->bones[below].parent) {
                local[below] = rig->bones[below].local[MD_POSE_READY];
                led |= md_bone_bit(below);
            }
            *orientation = own->parent < 0 ? local[bone] : md_multiply(poses[own->parent].orientation, local[bone]);
            if (md_bone_in(goals->pulled, leader)) {
                md_rig_place(rig, bone, own->offset_m, poses);
                *orientation = follow_point(rig, local, bone, leader, &poses[bone], goals->point_m[leader]);
            } else if (leader >= 0) {
                *orientation =
                    follow_turn(rig, local, bone, leader, *orientation, goals->orientation[leader], leads_limb);
            } else if (own->hangs) {
                *orientation = hang(rig, bone, *orientation);
            }
        }
        md_rig_place(rig, bone, own->offset_m, poses);
    }
}
