/* A made-up hand that holds a sensor at arm's length, and draws loops in the air with rests between them. */
#pragma once
#include "daemon/tools/whole_dancer.h"
#include "filters/random.h"

typedef struct {
    double cycle_s, first_rest_s; /* a cycle is one gesture and the rest after it */
    double sweep_rad;             /* how far round its figure one gesture goes; the sign is the direction */
    double start_rad;
    double width_rad, height_rad; /* of the figure */
    double loops, loop_rad;       /* small loops for each turn of the figure, and their radius */
    double heading_rad;
    md_vec3 gyroscope_bias; /* rad/s */
    md_random noise;
} md_dancer;

/* Each seed and index gives another dancer. */
md_dancer md_dancer_new(uint64_t seed, int index);
/* The sample, with noise, for the period that ends at `time_s`. */
md_worn_reading md_dancer_sense(md_dancer *dancer, double time_s, double period_s);
