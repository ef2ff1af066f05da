/* One soft constraint in one iteration of the solver: finds the impulse that satisfies it, given what the others have
 * done to its two bones so far. This is where a solve spends its time, so it is inline, and works on the three rows at
 * once in single precision, which is plenty for the small steps that it finds. */
#pragma once
#include "filters/ik/joint.h"

/* x, y and z, or one value for each row. The fourth lane is always zero. */
typedef float md_lanes [[gnu::vector_size(16)]];

static inline md_lanes md_to_lanes(md_vec3 v) { return (md_lanes){(float)v.x, (float)v.y, (float)v.z, 0}; }
static inline md_vec3 md_from_lanes(md_lanes v) { return (md_vec3){v[0], v[1], v[2]}; }

/* A matrix of three columns, times a vector. */
static inline md_lanes md_combine(const md_lanes columns[3], md_lanes weights) {
    return columns[0] * weights[0] + columns[1] * weights[1] + columns[2] * weights[2];
}

static inline void md_transpose(const md_lanes rows[3], md_lanes columns[3]) {
    md_lanes low = __builtin_shufflevector(rows[0], rows[1], 0, 4, 1, 5);
    md_lanes high = __builtin_shufflevector(rows[0], rows[1], 2, 6, 3, 7);
    columns[0] = __builtin_shufflevector(low, rows[2], 0, 1, 4, 7);
    columns[1] = __builtin_shufflevector(low, rows[2], 2, 3, 5, 7);
    columns[2] = __builtin_shufflevector(high, rows[2], 0, 1, 6, 7);
}

/* A bone. All zeros cannot be moved. */
typedef struct {
    md_lanes move, turn; /* in this iteration */
    md_lanes inverse_inertia[3];
    float inverse_mass;
} md_ik_mover;

typedef struct {
    md_ik_mover *a, *b;
    float softness, max_impulse;
    bool is_limit;
    bool pushes;                               /* besides turning */
    md_lanes impulse;                          /* so far */
    md_lanes bias;                             /* how much of the error to correct */
    md_lanes along[3], about_a[3], about_b[3]; /* the columns of the Jacobian J */
    md_lanes inverse[3];                       /* of J·M⁻¹·Jᵀ + softness */
    md_lanes push[3], turn_a[3], turn_b[3];    /* what a unit impulse on each row does */
} md_ik_constraint;

static inline void md_ik_apply(const md_ik_constraint *c, md_lanes impulse) {
    c->a->turn += md_combine(c->turn_a, impulse);
    c->b->turn -= md_combine(c->turn_b, impulse);
    if (!c->pushes) return;
    md_lanes push = md_combine(c->push, impulse);
    c->a->move += push * c->a->inverse_mass;
    c->b->move -= push * c->b->inverse_mass;
}

/* Of a symmetric, positive definite matrix. In double precision, since a long thin bone makes it nearly singular. */
static inline void md_invert(const md_lanes matrix[3], md_lanes inverse[3]) {
    md_vec3 x = md_from_lanes(matrix[0]), y = md_from_lanes(matrix[1]), z = md_from_lanes(matrix[2]);
    md_vec3 first = md_cross(y, z);
    double scale = 1 / md_dot(x, first);
    inverse[0] = md_to_lanes(md_scale(first, scale));
    inverse[1] = md_to_lanes(md_scale(md_cross(z, x), scale));
    inverse[2] = md_to_lanes(md_scale(md_cross(x, y), scale));
}

/* Takes the rows of a new iteration, and starts it with `warm_start` of the last one's impulse. */
static inline void md_ik_prepare(md_ik_constraint *c, const md_ik_row rows[], int count, float correction,
                                 float warm_start) {
    md_lanes about_a[3], about_b[3], error = {}, stiffness[3];
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        c->push[i] = about_a[i] = about_b[i] = c->turn_a[i] = c->turn_b[i] = (md_lanes){};
        if (i >= count) continue;
        c->push[i] = md_to_lanes(rows[i].along);
        about_a[i] = md_to_lanes(rows[i].about_a);
        about_b[i] = md_to_lanes(rows[i].about_b);
        c->turn_a[i] = md_combine(c->a->inverse_inertia, about_a[i]);
        c->turn_b[i] = md_combine(c->b->inverse_inertia, about_b[i]);
        error[i] = (float)rows[i].error;
    }
    c->pushes = md_dot(rows[0].along, rows[0].along) > 0;
    md_transpose(c->push, c->along);
    md_transpose(about_a, c->about_a);
    md_transpose(about_b, c->about_b);
    float inverse_mass = c->pushes ? c->a->inverse_mass + c->b->inverse_mass : 0;
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        stiffness[i] = md_combine(c->about_a, c->turn_a[i]) + md_combine(c->about_b, c->turn_b[i]);
        /* The rows push along unit vectors at right angles. The extra softness outweighs any rounding. */
        stiffness[i][i] = stiffness[i][i] * (1 + 1e-5f) + inverse_mass + c->softness;
    }
    md_invert(stiffness, c->inverse);
    /* A limit that is not reached may use up all of its slack. */
    c->bias = c->is_limit && error[0] < 0 ? error : error * correction;
    c->impulse *= warm_start;
    md_ik_apply(c, c->impulse);
}

static inline void md_ik_relax(md_ik_constraint *c) {
    md_lanes shortfall = c->bias - c->impulse * c->softness;
    if (c->pushes) {
        shortfall -= md_combine(c->along, c->a->move - c->b->move);
        shortfall -= md_combine(c->about_a, c->a->turn) - md_combine(c->about_b, c->b->turn);
    } else {
        shortfall -= md_combine(c->about_a, c->a->turn - c->b->turn);
    }
    md_lanes change = md_combine(c->inverse, shortfall), impulse = c->impulse + change;
    if (c->is_limit && impulse[0] < 0) {
        if (c->impulse[0] == 0) return;
        change = -c->impulse;
    } else if (c->max_impulse < INFINITY) {
        md_lanes squares = impulse * impulse;
        float square = squares[0] + squares[1] + squares[2];
        if (square > c->max_impulse * c->max_impulse) change = impulse * (c->max_impulse / sqrtf(square)) - c->impulse;
    }
    c->impulse += change;
    md_ik_apply(c, change);
}
