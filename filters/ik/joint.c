#include "filters/ik/joint.h"

constexpr double DEGENERATE = 1e-7; /* a length, or a squared sine, below which there is no direction */

md_ik_joint md_ik_attach(md_ik_joint joint, md_ik_pose a, md_ik_pose b) {
    bool twists = joint.kind == MD_IK_TWIST || joint.kind == MD_IK_TWIST_LIMIT;
    md_quat swing = twists ? md_arc(joint.axis_a, joint.axis_b) : MD_IDENTITY;
    joint.untwisted = md_multiply(md_conjugate(b.orientation), md_multiply(swing, a.orientation));
    if (joint.kind == MD_IK_DISTANCE) joint.min = joint.max = md_length(md_sub(joint.anchor_b, joint.anchor_a));
    joint.anchor_a = md_unrotate(a.orientation, md_sub(joint.anchor_a, a.position));
    joint.anchor_b = md_unrotate(b.orientation, md_sub(joint.anchor_b, b.position));
    joint.axis_a = md_unrotate(a.orientation, joint.axis_a);
    joint.axis_b = md_unrotate(b.orientation, joint.axis_b);
    return joint;
}

static inline md_ik_row push(md_vec3 along, md_vec3 lever_a, md_vec3 lever_b, double error) {
    return (md_ik_row){along, md_cross(lever_a, along), md_cross(lever_b, along), error};
}

static inline md_ik_row turn(md_vec3 about, double error) { return (md_ik_row){{}, about, about, error}; }

/* Pushes back from whichever end of the joint's range `value` is nearer to. */
static md_ik_row push_into_range(const md_ik_joint *joint, double value, md_vec3 along, md_vec3 lever_a,
                                 md_vec3 lever_b) {
    return value > (joint->min + joint->max) / 2 ? push(along, lever_a, lever_b, value - joint->max)
                                                 : push(md_scale(along, -1), lever_a, lever_b, joint->min - value);
}

static int linearise_anchors(const md_ik_joint *joint, const md_ik_pose *a, const md_ik_pose *b, md_ik_row rows[3]) {
    md_vec3 lever_a = md_rotate(a->orientation, joint->anchor_a), lever_b = md_rotate(b->orientation, joint->anchor_b);
    md_vec3 gap = md_sub(md_add(b->position, lever_b), md_add(a->position, lever_a));
    if (joint->kind == MD_IK_BALL_SOCKET) {
        rows[0] = (md_ik_row){{1, 0, 0}, {0, lever_a.z, -lever_a.y}, {0, lever_b.z, -lever_b.y}, gap.x};
        rows[1] = (md_ik_row){{0, 1, 0}, {-lever_a.z, 0, lever_a.x}, {-lever_b.z, 0, lever_b.x}, gap.y};
        rows[2] = (md_ik_row){{0, 0, 1}, {lever_a.y, -lever_a.x, 0}, {lever_b.y, -lever_b.x, 0}, gap.z};
        return 3;
    }
    if (joint->kind == MD_IK_DISTANCE || joint->kind == MD_IK_DISTANCE_LIMIT) {
        double distance = md_length(gap);
        if (distance <= DEGENERATE) return 0;
        md_vec3 along = md_scale(gap, 1 / distance);
        rows[0] = joint->kind == MD_IK_DISTANCE ? push(along, lever_a, lever_b, distance - joint->max)
                                                : push_into_range(joint, distance, along, lever_a, lever_b);
        return 1;
    }
    md_vec3 axis = md_rotate(a->orientation, joint->axis_a);
    double travel = md_dot(gap, axis);
    if (joint->kind == MD_IK_POINT_ON_LINE) {
        md_vec3 to_line = md_add(lever_a, md_scale(axis, travel));
        md_vec3 first = md_rotate(a->orientation, md_perpendicular(joint->axis_a)), second = md_cross(axis, first);
        rows[0] = push(first, to_line, lever_b, md_dot(gap, first));
        rows[1] = push(second, to_line, lever_b, md_dot(gap, second));
        return 2;
    }
    md_vec3 to_point = md_add(lever_a, gap);
    rows[0] = joint->kind == MD_IK_POINT_ON_PLANE ? push(axis, to_point, lever_b, travel)
                                                  : push_into_range(joint, travel, axis, to_point, lever_b);
    return 1;
}

/* The rotation, in the world, that b has made away from a. */
static md_quat departure(const md_ik_joint *joint, const md_ik_pose *a, const md_ik_pose *b) {
    return md_multiply(md_multiply(b->orientation, joint->untwisted), md_conjugate(a->orientation));
}

static int linearise_axes(const md_ik_joint *joint, const md_ik_pose *a, const md_ik_pose *b, md_ik_row rows[3]) {
    md_vec3 axis_a = md_rotate(a->orientation, joint->axis_a), axis_b = md_rotate(b->orientation, joint->axis_b);
    if (joint->kind == MD_IK_TWIST || joint->kind == MD_IK_TWIST_LIMIT) {
        md_vec3 between = md_add(axis_a, axis_b);
        if (md_dot(between, between) <= DEGENERATE) return 0;
        md_quat away = md_quat_toward(departure(joint, a, b), MD_IDENTITY);
        double twist = 2 * atan2(md_dot((md_vec3){away.x, away.y, away.z}, axis_a), away.w);
        rows[0] = joint->kind == MD_IK_TWIST
                      ? turn(md_unit(between), twist)
                      : turn(md_scale(md_unit(between), twist < 0 ? -1 : 1), fabs(twist) - joint->max);
        return 1;
    }
    md_vec3 normal = md_cross(axis_a, axis_b);
    double cosine = md_dot(axis_a, axis_b);
    if (joint->kind == MD_IK_REVOLUTE) {
        md_vec3 first = md_rotate(a->orientation, md_perpendicular(joint->axis_a)), second = md_cross(axis_a, first);
        rows[0] = turn(first, md_dot(normal, first));
        rows[1] = turn(second, md_dot(normal, second));
        return 2;
    }
    if (joint->kind == MD_IK_ANGULAR_PLANE) {
        rows[0] = turn(normal, -cosine);
        return 1;
    }
    double sine = md_length(normal);
    if (sine * sine <= DEGENERATE) return 0;
    /* BEPUik leaves a swing limit's row at the length of the sine, which makes narrow and wide cones weak. */
    double bound = joint->kind == MD_IK_SWING_LIMIT ? joint->max : M_PI / 2;
    rows[0] = turn(md_scale(normal, 1 / sine), atan2(sine, cosine) - bound);
    return 1;
}

int md_ik_linearise(const md_ik_joint *joint, const md_ik_pose *a, const md_ik_pose *b, md_ik_row rows[3]) {
    switch (joint->kind) {
    case MD_IK_BALL_SOCKET:
    case MD_IK_DISTANCE:
    case MD_IK_POINT_ON_LINE:
    case MD_IK_POINT_ON_PLANE:
    case MD_IK_DISTANCE_LIMIT:
    case MD_IK_LINEAR_AXIS_LIMIT: return linearise_anchors(joint, a, b, rows);
    case MD_IK_ANGULAR: {
        md_vec3 error = md_quat_log(departure(joint, a, b));
        rows[0] = turn((md_vec3){1, 0, 0}, error.x);
        rows[1] = turn((md_vec3){0, 1, 0}, error.y);
        rows[2] = turn((md_vec3){0, 0, 1}, error.z);
        return 3;
    }
    default: return linearise_axes(joint, a, b, rows);
    }
}
