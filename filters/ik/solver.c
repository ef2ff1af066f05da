#include "filters/ik/solver.h"

#include <stddef.h>

#include "filters/ik/graph.h"
#include "filters/ik/impulse.h"

constexpr double INERTIA_SCALE = 2.5; /* bones that turn reluctantly keep the iteration stable */
constexpr double STALLED = 0.1;       /* of the tolerance: a smaller step is no progress */
constexpr double TWIST_GAIN = 3;      /* a joint that is swung by 140° twists this much faster than its bones turn */
constexpr double RUNAWAY = 1000;      /* m or rad in one step */
constexpr int MOST_TIES = 2 * MD_IK_MAX_CONTROLS + MD_IK_MAX_JOINTS;

/* A joint, or a part of a control, during a solve. */
typedef struct {
    const md_ik_joint *joint;
    double slack;  /* rad that an angular limit has left before it needs another look */
    int row_count; /* 0 while it has nothing to do */
    md_ik_row rows[3];
    md_ik_constraint constraint;
    md_ik_mover still; /* stands in for the world or a pinned bone; sharing one would make ties wait for each other */
} tie;

typedef struct {
    const md_ik_scene *scene;
    const md_ik_settings *settings;
    md_ik_pose *poses;
    md_bone_set active;
    double masses[MD_IK_MAX_BONES];
    double turned; /* rad: the most that a bone did in the last iteration */
    size_t control_count, count;
    md_ik_mover movers[MD_IK_MAX_BONES];
    md_ik_joint control_joints[2 * MD_IK_MAX_CONTROLS];
    tie ties[MOST_TIES]; /* the controls first */
    tie *order[MOST_TIES];
} solver;

md_ik_settings md_ik_defaults(void) {
    return (md_ik_settings){.control_iterations = 50,
                            .fixer_iterations = 70,
                            .sweeps = 2,
                            .time_step = 1,
                            .stiffness = 0.25,
                            .rigidity = 1,
                            .warm_start = 1,
                            .limit_margin = INFINITY,
                            .automass_falloff = 0.9,
                            .automass_heaviest = 1};
}

md_ik_settings md_ik_live(void) {
    md_ik_settings settings = md_ik_defaults();
    settings.control_iterations = settings.fixer_iterations = 30;
    settings.sweeps = 10;
    settings.stiffness = 8;
    settings.rigidity = 2;
    settings.warm_start = 0.92;
    settings.limit_margin = 0.1;
    settings.tolerance = 5e-5;
    settings.control_tolerance = 4e-4;
    return settings;
}

int md_ik_control_joints(const md_ik_control *control, md_ik_joint joints[2]) {
    static const md_ik_joint_kind kinds[] = {[MD_IK_DRAG] = MD_IK_BALL_SOCKET,
                                             [MD_IK_ORIENTATION] = MD_IK_ANGULAR,
                                             [MD_IK_STATE] = MD_IK_BALL_SOCKET,
                                             [MD_IK_AIM] = MD_IK_REVOLUTE,
                                             [MD_IK_LEVEL] = MD_IK_ANGULAR_PLANE};
    joints[0] = (md_ik_joint){.kind = kinds[control->kind],
                              .a = MD_IK_WORLD,
                              .b = control->bone,
                              .anchor_a = control->target,
                              .anchor_b = control->local,
                              .axis_a = control->target,
                              .axis_b = control->local,
                              .untwisted = md_conjugate(control->target_orientation),
                              .rigidity = control->rigidity,
                              .max_force = control->max_force};
    if (control->kind != MD_IK_STATE) return 1;
    joints[1] = joints[0];
    joints[1].kind = MD_IK_ANGULAR;
    return 2;
}

static const md_ik_pose *pose_of(const solver *s, int bone) {
    return bone == MD_IK_WORLD ? &MD_IK_ORIGIN : &s->poses[bone];
}

/* Returns whether the ties from `first` on are all within their tolerance. */
static bool linearise(solver *s, size_t first) {
    bool met = true;
    for (tie *t = s->ties + first; t < s->ties + s->count; t++) {
        const md_ik_joint *joint = t->joint;
        t->slack -= 2 * TWIST_GAIN * s->turned;
        if (t->slack > 0) continue;
        t->row_count = md_ik_linearise(joint, pose_of(s, joint->a), pose_of(s, joint->b), t->rows);
        if (t->row_count && (joint->kind == MD_IK_SWING_LIMIT || joint->kind == MD_IK_TWIST_LIMIT))
            t->slack = -t->rows[0].error - s->settings->limit_margin;
        if (t->slack > 0) t->row_count = 0;
        double tolerance = t < s->ties + s->control_count ? s->settings->control_tolerance : s->settings->tolerance;
        for (int row = 0; row < t->row_count; row++) met &= md_ik_violation(joint, &t->rows[row]) < tolerance;
    }
    s->turned = 0;
    return met;
}

/* A cylinder's inertia is the same about every axis but its own. */
static md_ik_mover new_mover(const md_ik_bone *bone, double mass, md_quat orientation) {
    double radius2 = bone->radius * bone->radius;
    float across = (float)(1 / (INERTIA_SCALE * mass * (bone->height * bone->height / 12 + radius2 / 4)));
    float along = (float)(2 / (INERTIA_SCALE * mass * radius2));
    md_lanes axis = md_to_lanes(md_rotate(orientation, (md_vec3){0, 1, 0})), extra = axis * (along - across);
    return (md_ik_mover){.inverse_mass = (float)(1 / mass),
                         .inverse_inertia = {extra * axis[0] + (md_lanes){across, 0, 0},
                                             extra * axis[1] + (md_lanes){0, across, 0},
                                             extra * axis[2] + (md_lanes){0, 0, across}}};
}

static void start_constraint(solver *s, tie *t) {
    const md_ik_settings *settings = s->settings;
    md_ik_constraint *c = &t->constraint;
    double damping = t->joint->rigidity * settings->rigidity;
    t->still = (md_ik_mover){};
    c->a = md_bone_in(s->active, t->joint->a) ? &s->movers[t->joint->a] : &t->still;
    c->b = md_bone_in(s->active, t->joint->b) ? &s->movers[t->joint->b] : &t->still;
    c->softness = (float)(1 / (settings->time_step * damping * (settings->time_step * settings->stiffness + 1)));
    c->max_impulse = (float)(t->joint->max_force * settings->time_step);
    c->is_limit = md_ik_is_limit(t->joint->kind);
    c->impulse = (md_lanes){};
}

/* Orders the ties so that those of different limbs alternate, which lets the processor work on several at once.
 * Ties that share a bone keep their order, so the result is the same. */
static void interleave(tie ties[], size_t count, tie *order[]) {
    int bone_ranks[1 + MD_IK_MAX_BONES] = {}, ranks[MOST_TIES];
    for (size_t i = 0; i < count; i++) {
        int *a = &bone_ranks[1 + ties[i].joint->a], *b = &bone_ranks[1 + ties[i].joint->b];
        int rank = *a = *b = (*a > *b ? *a : *b) + (ties[i].row_count > 0);
        size_t place = i;
        bone_ranks[1 + MD_IK_WORLD] = 0;
        for (; place > 0 && ranks[place - 1] > rank; place--) {
            ranks[place] = ranks[place - 1];
            order[place] = order[place - 1];
        }
        ranks[place] = rank;
        order[place] = &ties[i];
    }
}

static void start_pass(solver *s, size_t first) {
    for (size_t i = first; i < s->count; i++) start_constraint(s, &s->ties[i]);
    interleave(s->ties + first, s->control_count - first, s->order + first);
    interleave(s->ties + s->control_count, s->count - s->control_count, s->order + s->control_count);
}

/* Finds how each bone should move to satisfy the ties from `first` on. */
static void relax(solver *s, size_t first) {
    const md_ik_settings *settings = s->settings;
    for (md_bone_set left = s->active; left; left &= left - 1) {
        int bone = md_first_bone(left);
        s->movers[bone] = new_mover(&s->scene->bones[bone], s->masses[bone], s->poses[bone].orientation);
    }
    float correction = (float)(1 / (settings->time_step + 1 / settings->stiffness));
    md_ik_constraint *engaged[MOST_TIES];
    int count = 0, controls = 0;
    for (size_t i = first; i < s->count; i++) {
        tie *t = s->order[i];
        if (!t->row_count) {
            t->constraint.impulse = (md_lanes){};
            continue;
        }
        md_ik_prepare(&t->constraint, t->rows, t->row_count, correction, (float)settings->warm_start);
        engaged[count++] = &t->constraint;
        controls += i < s->control_count;
    }
    /* The joints go to and fro, so that a pull travels the length of a limb in either direction. */
    for (int sweep = 0; sweep < settings->sweeps; sweep++)
        for (int i = 0; i < count; i++)
            md_ik_relax(engaged[i < controls || sweep % 2 ? i : count - 1 - (i - controls)]);
}

/* Joints that contradict each other, between bones of wildly different weights, can make the sweeps diverge. */
static bool has_run_away(const solver *s) {
    md_lanes sum = {};
    for (md_bone_set left = s->active; left; left &= left - 1) {
        const md_ik_mover *bone = &s->movers[md_first_bone(left)];
        sum += bone->move * bone->move + bone->turn * bone->turn;
    }
    return !(sum[0] + sum[1] + sum[2] < RUNAWAY * RUNAWAY);
}

/* Returns the largest step, in m or rad. */
static double integrate(solver *s) {
    double moved2 = 0, turned2 = 0;
    for (md_bone_set left = s->active; left; left &= left - 1) {
        int bone = md_first_bone(left);
        md_vec3 move = md_from_lanes(s->movers[bone].move), turn = md_from_lanes(s->movers[bone].turn);
        md_ik_pose *pose = &s->poses[bone];
        md_quat step = {turn.x / 2, turn.y / 2, turn.z / 2, 1};
        *pose = (md_ik_pose){md_add(pose->position, move), md_quat_unit(md_multiply(step, pose->orientation))};
        moved2 = md_max(moved2, md_dot(move, move));
        turned2 = md_max(turned2, md_dot(turn, turn));
    }
    s->turned = sqrt(turned2);
    return md_max(s->turned, sqrt(moved2));
}

/* Iterates on the ties from `first` on. Returns the iterations taken. */
static int run_pass(solver *s, size_t first, int iterations) {
    for (int iteration = 0; iteration < iterations; iteration++) {
        if (linearise(s, first)) return iteration;
        if (iteration == 0) start_pass(s, first);
        relax(s, first);
        if (has_run_away(s)) return iteration;
        if (integrate(s) < STALLED * s->settings->tolerance) return iteration + 1;
    }
    return iterations;
}

static void add_tie(solver *s, const md_ik_joint *joint) {
    s->ties[s->count].joint = joint;
    s->ties[s->count++].slack = 0;
}

int md_ik_solve(const md_ik_scene *scene, const md_ik_settings *settings, md_ik_pose poses[]) {
    md_ik_graph graph;
    md_ik_connect(scene, &graph);
    solver s; /* large, so only what is used gets written */
    s.scene = scene;
    s.settings = settings;
    s.poses = poses;
    s.active = graph.active;
    s.turned = 0;
    s.count = 0;
    for (int bone = 0; bone < scene->bone_count; bone++) s.masses[bone] = scene->bones[bone].mass;
    if (settings->automass)
        md_ik_automass(scene, &graph, settings->automass_falloff, settings->automass_heaviest, s.masses);

    for (int i = 0; i < scene->control_count; i++) {
        md_ik_joint *joints = &s.control_joints[s.count];
        for (int part = 0, parts = md_ik_control_joints(&scene->controls[i], joints); part < parts; part++) {
            if (settings->autoscale_max_force > 0)
                joints[part].max_force = settings->autoscale_max_force * s.masses[joints[part].b];
            add_tie(&s, &joints[part]);
        }
    }
    s.control_count = s.count;
    for (const md_ik_joint *joint = scene->joints; joint < scene->joints + scene->joint_count; joint++)
        if (md_bone_in(s.active, joint->a) || md_bone_in(s.active, joint->b)) add_tie(&s, joint);

    int pulls = s.control_count ? settings->control_iterations : 0, taken = run_pass(&s, 0, pulls);
    if (pulls > 0 && taken == 0) return 0;
    return taken + run_pass(&s, s.control_count, settings->fixer_iterations);
}
