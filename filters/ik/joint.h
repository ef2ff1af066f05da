/* Joints and limits between two bones: what each kind measures, and how that changes as the bones move. */
#pragma once
#include "filters/vec.h"

typedef struct {
    md_vec3 position; /* m, of the bone's centre */
    md_quat orientation;
} md_ik_pose;

typedef enum : int {
    MD_IK_BALL_SOCKET,       /* the anchors coincide */
    MD_IK_ANGULAR,           /* the bones turn together */
    MD_IK_DISTANCE,          /* the anchors stay as far apart as at rest */
    MD_IK_POINT_ON_LINE,     /* anchor b stays on the line through anchor a along axis a */
    MD_IK_POINT_ON_PLANE,    /* anchor b stays on the plane through anchor a across axis a */
    MD_IK_REVOLUTE,          /* the axes stay parallel */
    MD_IK_SWIVEL_HINGE,      /* the axes stay at a right angle */
    MD_IK_ANGULAR_PLANE,     /* the same, measured as a cosine: the form that a control takes */
    MD_IK_TWIST,             /* no twist about the axes */
    MD_IK_DISTANCE_LIMIT,    /* the anchors stay from min to max apart */
    MD_IK_LINEAR_AXIS_LIMIT, /* the same, measured along axis a */
    MD_IK_SWING_LIMIT,       /* the axes stay within max of each other */
    MD_IK_TWIST_LIMIT,       /* the twist stays within ±max */
} md_ik_joint_kind;

static inline bool md_ik_is_limit(md_ik_joint_kind kind) { return kind >= MD_IK_DISTANCE_LIMIT; }

constexpr int MD_IK_WORLD = -1; /* in place of a bone: fixed at the origin */
constexpr md_ik_pose MD_IK_ORIGIN = {.orientation = {0, 0, 0, 1}};
constexpr double MD_IK_JOINT_RIGIDITY = 16;

typedef struct {
    md_ik_joint_kind kind;
    int a, b;                   /* bones */
    md_vec3 anchor_a, anchor_b; /* m, each in its bone's frame */
    md_vec3 axis_a, axis_b;     /* unit, each in its bone's frame */
    md_quat untwisted;          /* from a's frame to b's, while the joint is not twisted */
    double min, max;            /* m or rad */
    double rigidity;            /* > 0 */
    double max_force;           /* >= 0; INFINITY for no bound */
} md_ik_joint;

/* Takes a joint whose anchors and axes are given in the world, with its bones at rest, and fixes it to them. */
md_ik_joint md_ik_attach(md_ik_joint joint, md_ik_pose a, md_ik_pose b);

/* One row of a Jacobian. When a moves by v and turns by ω, and b likewise, the error falls by
 * along·(v_a − v_b) + about_a·ω_a − about_b·ω_b. */
typedef struct {
    md_vec3 along, about_a, about_b;
    double error; /* m or rad; a limit is broken above zero */
} md_ik_row;

/* Writes the joint's rows and returns how many: none in a pose that gives it no direction to push in. */
int md_ik_linearise(const md_ik_joint *joint, const md_ik_pose *a, const md_ik_pose *b, md_ik_row rows[3]);

/* How far a row is from being satisfied: zero or less for a limit that holds. */
static inline double md_ik_violation(const md_ik_joint *joint, const md_ik_row *row) {
    return md_ik_is_limit(joint->kind) ? row->error : fabs(row->error);
}
