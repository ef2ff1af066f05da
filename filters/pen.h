/* Strokes on a live stream: decides when the pen is down, and shields the stroke model from what networks do. */
#pragma once
#include "filters/aim_path.h"
#include "filters/gesture.h"
#include "filters/stroke.h"
#include <stdint.h>

typedef enum : int { MD_GATE_AUTO, MD_GATE_MOTION, MD_GATE_ALWAYS, MD_GATE_CONTROL } md_gate;
typedef enum : uint8_t { MD_PEN_IDLE, MD_PEN_DOWN, MD_PEN_MOVE, MD_PEN_UP } md_pen_event;

typedef struct {
    md_stroke_params model;
    md_gate gate;
    double scale;
} md_pen_params;

/* One frame: a sample, controls, or both. */
typedef struct {
    double time_s;   /* the device's clock; a frame of controls may be stamped a little before or after the samples */
    bool has_sample; /* `relative` and `rate` are new; otherwise they are the latest known */
    md_quat relative;
    md_vec3 rate; /* rad/s */
    bool follows_control;
    bool has_position; /* false until the control has been heard */
    md_vec2 position;  /* the control's latest value, not yet scaled */
    bool pressed;      /* the gate's control, or for `auto` the device's first button */
} md_pen_input;

/* Large: one serves every pen. Times are on the clock of the input. */
typedef struct {
    md_pen_event event;
    int point_count, prediction_count;
    md_stroke_point points[MD_STROKE_MAX_OUTPUTS + MD_STROKE_MAX_ITERATIONS];
    md_stroke_point prediction[MD_STROKE_MAX_ITERATIONS];
} md_pen_output;

/* All zeros is a lifted pen. */
typedef struct {
    bool has_aim;                  /* a sample has come since the device was last away */
    bool button_used;              /* the `auto` gate has gone over to the button */
    bool follows_control;          /* what the open stroke is drawn from */
    double position_s, interval_s; /* when the latest position came, and how long after the one before */
    md_gesture gesture;
    md_aim_path path;
    md_stroke stroke; /* open while the pen is down */
} md_pen;

/* `params` may differ from one step to the next. */
void md_pen_step(md_pen *pen, const md_pen_params *params, const md_pen_input *input, md_pen_output *output);
/* Ends an open stroke where it is. The event is MD_PEN_IDLE if there was none. */
void md_pen_lift(md_pen *pen, const md_pen_params *params, md_pen_output *output);
