#include "filters/ik/solver.h"

#include "filters/ik/graph.h"

constexpr double INERTIA_SCALE = 2.5; /* bones that turn reluctantly keep the iteration stable */
constexpr double STALLED = 0.1;       /* of the tolerance: a smaller step is no progress */

/* A bone during a solve. */
typedef struct {
    md_vec3 move, turn; /* in this iteration */
    md_vec3 axis;
    double inverse_mass;
    double inverse_inertia, extra_along_axis; /* a cylinder's is the same about every axis but its own */
} mover;

/* A joint or control during a solve. */
typedef struct {
    const md_ik_joint *joint;
    const md_ik_pose *pose_a, *pose_b;
    mover *a, *b;
    int count;
    md_ik_row rows[3];
    md_vec3 turn_a[3], turn_b[3]; /* what a unit impulse on each row does */
    double bias[3], impulse[3];
    double inverse[3][3]; /* of J·M⁻¹·Jᵀ + softness */
    double softness, max_impulse;
} constraint;

typedef struct {
    const md_ik_settings *settings;
    md_ik_pose *poses;
    md_bone_set active;
    int control_count, count;
    mover world, movers[MD_IK_MAX_BONES];
    md_ik_joint control_joints[2 * MD_IK_MAX_CONTROLS];
    constraint constraints[2 * MD_IK_MAX_CONTROLS + MD_IK_MAX_JOINTS]; /* the controls first */
} solver;

md_ik_settings md_ik_defaults(void) {
    return (md_ik_settings){.control_iterations = 50,
                            .fixer_iterations = 70,
                            .sweeps = 2,
                            .time_step = 1,
                            .stiffness = 0.25,
                            .rigidity = 1,
                            .warm_start = 1,
                            .automass_falloff = 0.9,
                            .automass_heaviest = 1};
}

md_ik_settings md_ik_live(void) {
    md_ik_settings settings = md_ik_defaults();
    settings.control_iterations = 12;
    settings.fixer_iterations = 12;
    settings.stiffness = 1;
    settings.rigidity = 16;
    settings.warm_start = 0.7;
    settings.tolerance = 1e-4;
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

static inline md_vec3 add_scaled(md_vec3 sum, md_vec3 v, double k) { return md_add(sum, md_scale(v, k)); }

static inline md_vec3 turn_under(const mover *bone, md_vec3 torque) {
    return add_scaled(md_scale(torque, bone->inverse_inertia), bone->axis,
                      bone->extra_along_axis * md_dot(bone->axis, torque));
}

/* The functions that take `count` are inlined for each number of rows, so that their loops unroll. */
[[gnu::always_inline]] static inline void apply(const constraint *c, int count, const double impulse[3]) {
    md_vec3 push = {}, turn_a = c->a->turn, turn_b = c->b->turn;
#pragma GCC unroll 3
    for (int i = 0; i < count; i++) {
        push = add_scaled(push, c->rows[i].along, impulse[i]);
        turn_a = add_scaled(turn_a, c->turn_a[i], impulse[i]);
        turn_b = add_scaled(turn_b, c->turn_b[i], -impulse[i]);
    }
    c->a->turn = turn_a;
    c->b->turn = turn_b;
    c->a->move = add_scaled(c->a->move, push, c->a->inverse_mass);
    c->b->move = add_scaled(c->b->move, push, -c->b->inverse_mass);
}

/* `k` is symmetric and positive definite, and only its lower triangle is read. */
[[gnu::always_inline]] static inline void invert(double k[3][3], int count, double inverse[3][3]) {
    if (count == 1) {
        inverse[0][0] = 1 / k[0][0];
        return;
    }
    double xx = k[1][1] * k[2][2] - k[2][1] * k[2][1], xy = k[2][0] * k[2][1] - k[1][0] * k[2][2];
    double xz = k[1][0] * k[2][1] - k[2][0] * k[1][1];
    double scale = 1 / (k[0][0] * xx + k[1][0] * xy + k[2][0] * xz);
    inverse[0][0] = xx * scale;
    inverse[0][1] = inverse[1][0] = xy * scale;
    inverse[0][2] = inverse[2][0] = xz * scale;
    inverse[1][1] = (k[0][0] * k[2][2] - k[2][0] * k[2][0]) * scale;
    inverse[1][2] = inverse[2][1] = (k[1][0] * k[2][0] - k[0][0] * k[2][1]) * scale;
    inverse[2][2] = (k[0][0] * k[1][1] - k[1][0] * k[1][0]) * scale;
}

[[gnu::always_inline]] static inline void prepare(constraint *c, int count, double correction, double warm_start) {
    double k[3][3] = {[2][2] = 1}, inverse_mass = c->a->inverse_mass + c->b->inverse_mass;
#pragma GCC unroll 3
    for (int i = 0; i < count; i++) {
        const md_ik_row *row = &c->rows[i];
        c->turn_a[i] = turn_under(c->a, row->about_a);
        c->turn_b[i] = turn_under(c->b, row->about_b);
#pragma GCC unroll 3
        for (int j = 0; j <= i; j++) k[i][j] = md_dot(row->about_a, c->turn_a[j]) + md_dot(row->about_b, c->turn_b[j]);
        k[i][i] += inverse_mass * md_dot(row->along, row->along) + c->softness; /* rows push at right angles */
        /* A limit that is not reached may use up all of its slack. */
        c->bias[i] = md_ik_is_limit(c->joint->kind) && row->error < 0 ? row->error : correction * row->error;
        c->impulse[i] *= warm_start;
    }
    invert(k, count, c->inverse);
    if (count > 1 || c->impulse[0] != 0) apply(c, count, c->impulse);
}

[[gnu::always_inline]] static inline void relax(constraint *c, int count) {
    md_vec3 move = md_sub(c->a->move, c->b->move);
    double shortfall[3], impulse[3], square = 0;
#pragma GCC unroll 3
    for (int i = 0; i < count; i++) {
        const md_ik_row *row = &c->rows[i];
        shortfall[i] = (c->bias[i] - c->softness * c->impulse[i] - md_dot(row->along, move)) -
                       (md_dot(row->about_a, c->a->turn) - md_dot(row->about_b, c->b->turn));
    }
#pragma GCC unroll 3
    for (int i = 0; i < count; i++) {
        impulse[i] = c->impulse[i];
#pragma GCC unroll 3
        for (int j = 0; j < count; j++) impulse[i] += c->inverse[i][j] * shortfall[j];
        square += impulse[i] * impulse[i];
    }
    if (count == 1 && impulse[0] < 0 && md_ik_is_limit(c->joint->kind)) {
        if (c->impulse[0] == 0) return;
        impulse[0] = square = 0;
    }
    if (square > c->max_impulse * c->max_impulse) {
        double scale = c->max_impulse / sqrt(square);
        for (int i = 0; i < count; i++) impulse[i] *= scale;
    }
    double change[3];
#pragma GCC unroll 3
    for (int i = 0; i < count; i++) {
        change[i] = impulse[i] - c->impulse[i];
        c->impulse[i] = impulse[i];
    }
    apply(c, count, change);
}

static void prepare_any(constraint *c, double correction, double warm_start) {
    switch (c->count) {
    case 1: prepare(c, 1, correction, warm_start); break;
    case 2: prepare(c, 2, correction, warm_start); break;
    case 3: prepare(c, 3, correction, warm_start); break;
    default: c->impulse[0] = 0;
    }
}

static void relax_any(constraint *c) {
    if (c->count == 3) relax(c, 3);
    if (c->count == 1) relax(c, 1);
    if (c->count == 2) relax(c, 2);
}

/* Returns the largest error. */
static double linearise(solver *s, int first) {
    double worst = 0;
    for (constraint *c = s->constraints + first; c < s->constraints + s->count; c++) {
        c->count = md_ik_linearise(c->joint, c->pose_a, c->pose_b, c->rows);
        for (int i = 0; i < c->count; i++) worst = md_max(worst, md_ik_violation(c->joint, &c->rows[i]));
    }
    return worst;
}

/* Returns the square of the largest step. */
static double integrate(solver *s) {
    double largest = 0;
    for (md_bone_set left = s->active; left; left &= left - 1) {
        int index = __builtin_ctzll(left);
        mover *bone = &s->movers[index];
        md_ik_pose *pose = &s->poses[index];
        md_quat step = {bone->turn.x / 2, bone->turn.y / 2, bone->turn.z / 2, 1};
        pose->position = md_add(pose->position, bone->move);
        pose->orientation = md_quat_unit(md_multiply(step, pose->orientation));
        largest = md_max(largest, md_max(md_dot(bone->move, bone->move), md_dot(bone->turn, bone->turn)));
        bone->move = bone->turn = (md_vec3){};
        bone->axis = md_rotate(pose->orientation, (md_vec3){0, 1, 0});
    }
    return largest;
}

/* Iterates on the constraints from `first` on. Returns the iterations taken. */
static int run_pass(solver *s, int first, int iterations) {
    const md_ik_settings *settings = s->settings;
    double correction = 1 / (settings->time_step + 1 / settings->stiffness), stalled = STALLED * settings->tolerance;
    for (int i = first; i < s->count; i++)
        for (int row = 0; row < 3; row++) s->constraints[i].impulse[row] = 0;
    bool backwards = false;
    for (int iteration = 0; iteration < iterations; iteration++) {
        if (linearise(s, first) < settings->tolerance) return iteration;
        for (int i = first; i < s->count; i++) prepare_any(&s->constraints[i], correction, settings->warm_start);
        /* To and fro, so that a pull travels the length of a limb in either direction and no joint is favoured. */
        for (int sweep = 0; sweep < settings->sweeps; sweep++) {
            backwards = !backwards;
            for (int i = first; i < s->control_count; i++) relax_any(&s->constraints[i]);
            for (int i = s->control_count; i < s->count; i++)
                relax_any(&s->constraints[backwards ? s->count - 1 - (i - s->control_count) : i]);
        }
        if (integrate(s) < stalled * stalled) return iteration + 1;
    }
    return iterations;
}

static void add_constraint(solver *s, const md_ik_joint *joint) {
    const md_ik_settings *settings = s->settings;
    constraint *c = &s->constraints[s->count++];
    c->joint = joint;
    c->pose_a = joint->a == MD_IK_WORLD ? &MD_IK_ORIGIN : &s->poses[joint->a];
    c->pose_b = joint->b == MD_IK_WORLD ? &MD_IK_ORIGIN : &s->poses[joint->b];
    c->a = md_bone_in(s->active, joint->a) ? &s->movers[joint->a] : &s->world;
    c->b = md_bone_in(s->active, joint->b) ? &s->movers[joint->b] : &s->world;
    double damping = joint->rigidity * settings->rigidity;
    c->softness = 1 / (settings->time_step * damping * (settings->time_step * settings->stiffness + 1));
    c->max_impulse = joint->max_force * settings->time_step;
}

static mover new_mover(const md_ik_bone *bone, double mass, md_quat orientation) {
    double radius2 = bone->radius * bone->radius;
    double across = 1 / (INERTIA_SCALE * mass * (bone->height * bone->height / 12 + radius2 / 4));
    return (mover){.axis = md_rotate(orientation, (md_vec3){0, 1, 0}),
                   .inverse_mass = 1 / mass,
                   .inverse_inertia = across,
                   .extra_along_axis = 2 / (INERTIA_SCALE * mass * radius2) - across};
}

int md_ik_solve(const md_ik_scene *scene, const md_ik_settings *settings, md_ik_pose poses[]) {
    md_ik_graph graph;
    md_ik_connect(scene, &graph);
    double masses[MD_IK_MAX_BONES];
    for (int bone = 0; bone < scene->bone_count; bone++) masses[bone] = scene->bones[bone].mass;
    if (settings->automass)
        md_ik_automass(scene, &graph, settings->automass_falloff, settings->automass_heaviest, masses);

    solver s; /* large, so only what is used gets written */
    s.settings = settings;
    s.poses = poses;
    s.active = graph.active;
    s.world = (mover){};
    s.count = 0;
    for (int i = 0; i < scene->control_count; i++) {
        md_ik_joint *joints = &s.control_joints[s.count];
        for (int part = 0, parts = md_ik_control_joints(&scene->controls[i], joints); part < parts; part++) {
            if (settings->autoscale_max_force > 0)
                joints[part].max_force = settings->autoscale_max_force * masses[joints[part].b];
            add_constraint(&s, &joints[part]);
        }
    }
    s.control_count = s.count;
    for (const md_ik_joint *joint = scene->joints; joint < scene->joints + scene->joint_count; joint++)
        if (md_bone_in(s.active, joint->a) || md_bone_in(s.active, joint->b)) add_constraint(&s, joint);
    for (int bone = 0; bone < scene->bone_count; bone++)
        s.movers[bone] = new_mover(&scene->bones[bone], masses[bone], poses[bone].orientation);

    int pulls = s.control_count ? settings->control_iterations : 0, taken = run_pass(&s, 0, pulls);
    if (pulls > 0 && taken == 0) return 0;
    return taken + run_pass(&s, s.control_count, settings->fixer_iterations);
}
