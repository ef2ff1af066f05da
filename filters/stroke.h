/* The stroke model: a pen tip that a damped spring drags after the input. */
#pragma once
#include "filters/vec.h"

constexpr int MD_STROKE_MAX_ITERATIONS = 999;
constexpr int MD_STROKE_MAX_OUTPUTS = 1000;

typedef struct {
    double wobble_timeout;                           /* s */
    double wobble_speed_floor, wobble_speed_ceiling; /* units/s */
    double spring_mass;                              /* s², mass over stiffness */
    double drag;                                     /* 1/s */
    double min_output_rate;                          /* Hz */
    double stop_distance;                            /* units */
    int max_iterations;                              /* of the stroke end */
    int max_outputs;                                 /* points for one input */
} md_stroke_params;

typedef struct {
    double time_s;
    md_vec2 position, velocity; /* units, units/s */
} md_stroke_point;

/* Why these parameters cannot be used, or nullptr. */
[[nodiscard]] const char *md_stroke_refusal(const md_stroke_params *params);
