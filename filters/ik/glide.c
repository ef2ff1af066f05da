#include "filters/ik/glide.h"

#include "filters/ik/posture.h"

/* A joint that is behind catches up at this rate times its distance, between the two speeds. */
constexpr double CATCH_UP_HZ = 10;
constexpr double SLOWEST = 0.3;
constexpr double FASTEST = 4; /* rad/s */
constexpr double LIMIT_SLACK = 1 * MD_DEGREE;

/* A rotation as (swing about x, twist about y, swing about z), in rad. */
static md_vec3 swing_and_twist(md_quat turn) {
    md_quat twist = md_twist_of(turn);
    return md_add(md_quat_log(md_multiply(turn, md_conjugate(twist))), md_quat_log(twist));
}

/* Goes along `way` from `start`, by at most `stride` of swing and as much of twist. */
static md_quat advance(md_quat centre, md_vec3 start, md_vec3 way, double stride) {
    double swing = hypot(way.x, way.z), share = swing > stride ? stride / swing : 1;
    md_quat swung = md_quat_exp((md_vec3){start.x + way.x * share, 0, start.z + way.z * share});
    md_quat twisted = md_quat_exp((md_vec3){0, start.y + md_clamp(way.y, -stride, stride), 0});
    return md_quat_unit(md_multiply(centre, md_multiply(swung, twisted)));
}

/* Turns by about `allowed`. A joint whose twist is limited goes by way of its middle, since the shortest way may be
 * barred. */
static md_quat approach(const md_rig_bone *bone, md_quat from, md_quat to, double allowed) {
    md_quat centre = bone->twist_limited ? bone->centre : from;
    md_vec3 start = swing_and_twist(md_multiply(md_conjugate(centre), from));
    md_vec3 way = md_sub(swing_and_twist(md_multiply(md_conjugate(centre), to)), start);
    md_quat next = advance(centre, start, way, allowed);
    /* Far from the middle, a swing and a twist can undo much of each other. */
    double made = md_rough_angle(from, next);
    return made < allowed ? advance(centre, start, way, allowed / md_max(made / allowed, 0.25)) : next;
}

/* Whether the angular joints between a bone and its parent allow these orientations. */
static bool joints_allow(const md_rig *rig, int bone, const md_bone_pose poses[]) {
    int parent = rig->bones[bone].parent;
    for (const md_ik_joint *joint = rig->joints; joint < rig->joints + rig->joint_count; joint++) {
        if (!(joint->a == parent && joint->b == bone) && !(joint->a == bone && joint->b == parent)) continue;
        md_ik_pose a = {.orientation = poses[joint->a].orientation}, b = {.orientation = poses[joint->b].orientation};
        md_ik_row rows[3];
        for (int i = 0, count = md_ik_linearise(joint, &a, &b, rows); i < count; i++)
            if (md_length(rows[i].along) == 0 && md_ik_violation(joint, &rows[i]) > LIMIT_SLACK) return false;
    }
    return true;
}

bool md_glide_follow(const md_rig *rig, md_glide glides[], const md_glide_step *step, md_bone_pose poses[]) {
    md_quat solved_world[MD_RIG_MAX_BONES];
    double turned[MD_RIG_MAX_BONES];
    md_bone_set behind = 0;
    for (int bone = 0; bone < rig->bone_count; bone++) {
        md_glide *glide = &glides[bone];
        int parent = rig->bones[bone].parent;
        md_quat *world = &poses[bone].orientation, local = solved_world[bone] = *world;
        if (parent >= 0) local = md_multiply(md_conjugate(solved_world[parent]), local);
        double explained = md_bone_in(step->redirected, bone) ? 0 : step->explained;
        double gap = md_rough_angle(glide->local, local);
        double catch_up = md_clamp(CATCH_UP_HZ * gap, SLOWEST, FASTEST) * step->elapsed_s;
        double allowed = md_min(md_rough_angle(glide->solved, local), explained) + catch_up;
        /* The turns along a limb add up, so each joint only has what those before it have left. */
        double left = explained + FASTEST * step->elapsed_s - (parent < 0 ? 0 : turned[parent]);
        allowed = md_min(allowed, md_max(left, catch_up / 4));
        glide->solved = local;
        if (gap > allowed || md_bone_in(behind, parent)) {
            md_quat above = parent < 0 ? MD_IDENTITY : poses[parent].orientation;
            bool keeps_goal = parent >= 0 && md_bone_in(step->turned, bone) &&
                              md_rough_angle(glide->world, *world) <= explained + catch_up &&
                              joints_allow(rig, bone, poses);
            if (keeps_goal) {
                local = md_multiply(md_conjugate(above), *world);
            } else {
                if (gap > allowed) local = approach(&rig->bones[bone], glide->local, local, allowed);
                *world = md_multiply(above, local);
                behind |= md_bone_bit(bone);
            }
        }
        turned[bone] = md_rough_angle(glide->world, *world);
        glide->local = local;
        glide->world = *world = md_quat_toward(*world, glide->world);
    }
    return behind;
}
