/* Inverse kinematics by sequential impulses on soft constraints, with the behaviour of BEPUik. There is no hierarchy,
 * so loops and several targets need nothing special. */
#pragma once
#include "filters/ik/scene.h"

typedef struct {
    int control_iterations; /* with the controls pulling */
    int fixer_iterations;   /* then without, to close the joints that they pulled open */
    int sweeps;             /* over all constraints, in each iteration */
    double time_step;       /* > 0; a tuning value, unrelated to the frame period */
    double stiffness;       /* > 0, over damping. An iteration corrects 1/(time_step + 1/stiffness) of an error */
    double rigidity;        /* multiplies that of every joint and control */
    double warm_start;      /* 0 to 1: how much of an iteration's impulses the next one starts from */
    /* m or rad: a pass ends once no joint and no control is off by as much, or nothing moves any more. */
    double tolerance, control_tolerance;
    double limit_margin; /* rad: an angular limit that is farther off sits an iteration out */
    bool automass;
    double automass_falloff, automass_heaviest;
    double autoscale_max_force; /* above 0, each control's max_force is this times its bone's mass */
} md_ik_settings;

/* BEPUik's. */
md_ik_settings md_ik_defaults(void);
/* Stiff, and with early exits: for poses that start near their solution. */
md_ik_settings md_ik_live(void);

/* Moves `poses`, one for each bone, which are all that carries over from one solve to the next.
 * Returns the iterations that it took: 0 if the poses were left as they were. */
int md_ik_solve(const md_ik_scene *scene, const md_ik_settings *settings, md_ik_pose poses[]);

/* A control as joints between the world and its bone. Returns how many. */
int md_ik_control_joints(const md_ik_control *control, md_ik_joint joints[2]);
