#include "filters/pen.h"

constexpr double DISORDER_S = 0.25; /* a frame stamped earlier than the last by more than this is on a new clock */
constexpr double SLOWEST_INTERVAL_S = 0.6; /* between inputs that are still joined by a modelled line */

static bool gate_is_open(md_pen *pen, md_gate gate, const md_pen_input *input) {
    if (input->has_sample) md_gesture_update(&pen->gesture, input->rate, input->time_s);
    switch (gate) {
    case MD_GATE_AUTO:
        /* A first press during a gesture takes its stroke over: ending it would put an up where the user pressed. */
        pen->button_used |= input->pressed;
        return pen->button_used ? input->pressed : pen->gesture.moving;
    case MD_GATE_MOTION: return pen->gesture.moving;
    case MD_GATE_CONTROL: return input->pressed;
    case MD_GATE_ALWAYS: break;
    }
    return true;
}

/* Whether this frame brings a position in step with the input's own rhythm, however slow that is. */
static bool keeps_rhythm(md_pen *pen, const md_pen_input *input) {
    double interval_s = input->time_s - pen->position_s;
    if (!(input->has_sample || input->follows_control) || interval_s == 0) return false;
    bool usual = interval_s < md_min(2.5 * pen->interval_s, SLOWEST_INTERVAL_S);
    pen->position_s = input->time_s;
    pen->interval_s = interval_s < SLOWEST_INTERVAL_S ? interval_s : 0;
    return usual;
}

static md_vec2 locate(md_pen *pen, const md_pen_params *params, const md_pen_input *input) {
    if (input->follows_control) return md_scale2(input->position, params->scale);
    if (!pen->stroke.open)
        pen->path = md_aim_path_start(input->relative);
    else if (input->has_sample)
        md_aim_path_follow(&pen->path, input->relative);
    return md_scale2(pen->path.position, params->scale);
}

/* Moves or ends the open stroke. What the model refuses as a gap or a step back in time restarts it in silence. */
static int draw(md_stroke *stroke, const md_stroke_params *model, bool ends, double time_s, md_vec2 position,
                md_stroke_point *points) {
    if (time_s > stroke->time_s - DISORDER_S) time_s = md_max(time_s, stroke->time_s);
    int count = (ends ? md_stroke_up : md_stroke_move)(stroke, model, time_s, position, points);
    if (count == MD_STROKE_DUPLICATE) return 0;
    if (count >= 0) return count;
    stroke->open = false;
    count = md_stroke_down(stroke, time_s, position, points);
    return ends ? md_stroke_up(stroke, model, time_s, position, points) : count;
}

static void end_in_place(md_stroke *stroke, const md_stroke_params *model, md_pen_output *output) {
    output->event = stroke->open ? MD_PEN_UP : MD_PEN_IDLE;
    output->point_count = stroke->open ? md_stroke_up(stroke, model, stroke->time_s, stroke->raw, output->points) : 0;
    output->prediction_count = 0;
}

void md_pen_step(md_pen *pen, const md_pen_params *params, const md_pen_input *input, md_pen_output *output) {
    md_stroke *stroke = &pen->stroke;
    pen->has_aim |= input->has_sample;
    bool down = gate_is_open(pen, params->gate, input), in_rhythm = keeps_rhythm(pen, input);
    bool located = input->follows_control ? input->has_position : pen->has_aim;
    if (!located || (stroke->open ? input->follows_control != pen->follows_control : !down)) {
        end_in_place(stroke, &params->model, output);
        return;
    }

    md_vec2 position = locate(pen, params, input);
    if (stroke->open) {
        md_stroke_params model = params->model;
        if (in_rhythm) model.max_outputs = MD_STROKE_MAX_OUTPUTS;
        /* Controls say nothing new of the aim: holding it until their time would make the line stutter. */
        bool stale = down && !input->follows_control && !input->has_sample;
        output->event = down ? MD_PEN_MOVE : MD_PEN_UP;
        output->point_count = stale ? 0 : draw(stroke, &model, !down, input->time_s, position, output->points);
    } else {
        pen->follows_control = input->follows_control;
        output->event = MD_PEN_DOWN;
        output->point_count = md_stroke_down(stroke, input->time_s, position, output->points);
    }
    output->prediction_count = down ? md_stroke_predict(stroke, &params->model, output->prediction) : 0;
}

void md_pen_lift(md_pen *pen, const md_pen_params *params, md_pen_output *output) {
    end_in_place(&pen->stroke, &params->model, output);
    pen->has_aim = false;
    pen->gesture = (md_gesture){};
}
