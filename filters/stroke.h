/* The stroke model: a pen tip that a damped spring drags after the input.
 * It behaves as Google's ink-stroke-modeler does in its Rust port, ink-stroke-modeler-rs. */
#pragma once
#include "filters/wobble.h"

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

typedef enum : int {
    MD_STROKE_ORDER = -1,     /* down inside a stroke; move or up outside one */
    MD_STROKE_BACKWARDS = -2, /* earlier than the last input */
    MD_STROKE_DUPLICATE = -3, /* the same move again */
    MD_STROKE_GAP = -4,       /* would take more than max_outputs points */
} md_stroke_error;

/* All zeros is outside a stroke. */
typedef struct {
    bool open, moved;
    md_stroke_point tip;
    double time_s;         /* of the last input */
    md_vec2 raw, smoothed; /* its position */
    md_wobble wobble;
} md_stroke;

/* Each takes finite input and returns how many points it wrote, or an md_stroke_error, which changes nothing. */

/* One point. */
int md_stroke_down(md_stroke *stroke, double time_s, md_vec2 position, md_stroke_point *points);
/* At most max_outputs points. */
int md_stroke_move(md_stroke *stroke, const md_stroke_params *params, double time_s, md_vec2 position,
                   md_stroke_point *points);
/* At least one point, and at most max_outputs + max_iterations. */
int md_stroke_up(md_stroke *stroke, const md_stroke_params *params, double time_s, md_vec2 position,
                 md_stroke_point *points);
/* How the tip would catch up with the last input if the stroke ended now: at most max_iterations points. */
int md_stroke_predict(const md_stroke *stroke, const md_stroke_params *params, md_stroke_point *points);
