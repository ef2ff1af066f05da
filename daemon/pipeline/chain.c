/* Runs the filters on a frame, and adds their results to it. */
#include "daemon/pipeline/ensemble.h"
#include "daemon/pipeline/stages.h"
#include <stdlib.h>

constexpr double GYROSCOPE_KEEPS_S = 0.1; /* it stands in for a lost one no longer than this */
constexpr double CLOCK_JUMP_S = 0.25;

void md_rigged_body_fit(md_rigged_body *rigged, const md_settings *settings, const md_rig *rig, const char *rig_text) {
    if (rigged->rig) {
        md_body_free(rigged->body);
        md_settings_release(rigged->held);
    }
    *rigged = (md_rigged_body){};
    if (rig) *rigged = (md_rigged_body){md_must(md_body_new(rig)), rig, rig_text, md_settings_hold(settings)};
}

static void take_readings(md_filters *filters, const md_frame *frame, double arrival_s) {
    md_motion_sample *sample = &filters->sample;
    if (md_frame_has(frame, MD_GYROSCOPE)) {
        sample->gyroscope = md_frame_vec3(frame, MD_GYROSCOPE);
        sample->gyroscope_scale = frame->gyroscope_scale;
        sample->has_gyroscope = true;
        filters->gyroscope_s = arrival_s;
    }
    if (md_frame_has(frame, MD_MAGNETOMETER)) {
        sample->magnetometer = md_frame_vec3(frame, MD_MAGNETOMETER);
        sample->has_magnetometer = true;
    }
    if (md_frame_has(frame, MD_GRAVITY)) {
        sample->gravity = md_frame_vec3(frame, MD_GRAVITY);
        sample->has_gravity = true;
    }
}

static void run_motion(md_device *device, const md_frame *frame, md_tick tick, double arrival_s) {
    md_device_state *state = device->state;
    md_filters *filters = &state->filters;
    md_motion_sample *sample = &filters->sample;
    sample->accelerometer = md_frame_vec3(frame, MD_ACCELEROMETER);
    sample->frequency_hz = frame->frequency_hz;
    sample->has_gyroscope &= arrival_s - filters->gyroscope_s < GYROSCOPE_KEEPS_S;
    if (!sample->has_gyroscope) sample->gyroscope_scale = frame->gyroscope_scale;
    sample->wants_orientation =
        device->settings->filters & (MD_FILTER_ORIENTATION | MD_FILTER_STROKE | MD_FILTER_IK) || device->straps.size;
    md_motion_update(&filters->motion, &device->settings->gravity, sample, tick);
    sample->has_magnetometer = false;
    if (device->straps.size)
        md_ensembles_sense(device, state->has_rebooted || !filters->has_sample, arrival_s - tick.lateness_s, arrival_s);
    state->has_rebooted = false;
    filters->has_sample = true;
}

static void add_orientation(const md_device *device, md_frame *frame) {
    const md_motion_estimate *estimate = &device->state->filters.motion.estimate;
    md_quat relative = estimate->relative;
    md_frame_set_vec3(frame, MD_LINEAR_ACCELERATION, md_sub(md_frame_vec3(frame, MD_ACCELEROMETER), estimate->gravity));
    md_frame_set(frame, MD_RELATIVE_QUATERNION, relative.x, relative.y, relative.z, relative.w);
    md_frame_set_vec3(frame, MD_RELATIVE_EULER, md_yaw_pitch_roll(relative));
    if (estimate->has_absolute && !(device->state->sent_streams & MD_ABSOLUTE))
        md_frame_set_absolute(frame, estimate->absolute);
}

static void add_intensity(md_device *device, md_frame *frame, md_tick tick) {
    md_intensity *intensity = &device->state->filters.intensity;
    if (tick.kind != MD_TICK_LATE)
        md_intensity_update(intensity, &device->settings->intensity, md_frame_vec3(frame, MD_ACCELEROMETER), tick);
    md_vec3 axes = intensity->axes;
    md_frame_set(frame, MD_INTENSITY, axes.x + axes.y + axes.z, axes.x, axes.y, axes.z);
}

static void add_aim(md_device *device, md_frame *frame, md_tick tick) {
    md_filters *filters = &device->state->filters;
    const md_motion_estimate *estimate = &filters->motion.estimate;
    md_lookahead_feel(&filters->lookahead, md_frame_vec3(frame, MD_ACCELEROMETER));
    md_vec2 aim = md_aim(estimate->relative);
    md_vec2 ahead = md_lookahead_update(&filters->lookahead, estimate->relative, estimate->rate, tick,
                                        device->settings->lookahead_ms / 1000);
    md_frame_set(frame, MD_AIM, aim.x, aim.y, 0, 0);
    md_frame_set(frame, MD_AIM_AHEAD, ahead.x, ahead.y, 0, 0);
}

static void add_stroke(const md_device *device, md_frame *frame) {
    const md_pen_output *pen = &device->pipeline->pen;
    frame->present |= md_stroke_streams(pen->event);
    frame->stroke = (md_frame_stroke){.event = pen->event,
                                      .points = pen->points,
                                      .point_count = pen->point_count,
                                      .prediction = pen->prediction,
                                      .prediction_count = pen->prediction_count,
                                      .origin_ms = device->state->pen_origin_ms};
}

/* The pen runs on the device's own timestamps, so that its points are on them too, from an origin that keeps them
 * small and moves when the device's clock starts again. */
static double pen_time_s(md_device_state *state, double timestamp_ms, double arrival_s) {
    if (!state->pen_has_time) state->pen_origin_ms = fabs(timestamp_ms) < 1e9 ? 0 : floor(timestamp_ms);
    double time_s = (timestamp_ms - state->pen_origin_ms) / 1000;
    if (state->pen_has_time && time_s < state->pen_time_s - CLOCK_JUMP_S) {
        time_s = state->pen_time_s + md_max(arrival_s - state->pen_arrival_s, 0.001);
        state->pen_origin_ms = timestamp_ms - 1000 * time_s;
    }
    state->pen_has_time = true;
    state->pen_arrival_s = arrival_s;
    return state->pen_time_s = time_s;
}

/* One control with two values, or two with one each. */
static bool read_position(const md_frame *latest, md_names controls, md_vec2 *position) {
    double values[2];
    for (int axis = 0; axis < 2; axis++) {
        const md_control *control = md_frame_control(latest, controls.items[controls.count == 2 ? axis : 0]);
        int atom = controls.count == 2 ? 0 : axis;
        if (!control || atom >= control->atom_count) return false;
        values[axis] = md_clamp(md_atom_number(&control->atoms[atom]), -MD_LARGEST_VALUE, MD_LARGEST_VALUE);
    }
    *position = (md_vec2){values[0], values[1]};
    return true;
}

static void step_pen(md_device *device, md_frame *frame, bool has_sample, double arrival_s) {
    md_device_state *state = device->state;
    const md_device_settings *settings = device->settings;
    const md_motion_estimate *estimate = &state->filters.motion.estimate;
    bool follows_control = settings->stroke_input.count;
    if (!follows_control && !state->filters.has_sample) return;
    const md_control *gate = settings->stroke.gate == MD_GATE_CONTROL
                                 ? md_frame_control(&state->latest.frame, settings->stroke_gate)
                                 : md_first_button(device);
    /* A control from a slower transport may be far behind the samples, and is no restart of the clock. */
    bool is_behind = !has_sample && device->samples && frame->timestamp_ms < state->sample_ms;
    md_pen_input input = {.time_s = pen_time_s(state, is_behind ? state->sample_ms : frame->timestamp_ms, arrival_s),
                          .has_sample = has_sample,
                          .relative = state->filters.has_sample ? estimate->relative : MD_IDENTITY,
                          .rate = estimate->rate,
                          .follows_control = follows_control,
                          .pressed = gate && gate->atom_count && md_atom_number(gate->atoms) != 0};
    input.has_position =
        follows_control && read_position(&state->latest.frame, settings->stroke_input, &input.position);
    md_pen_step(&state->filters.pen, &settings->stroke, &input, &device->pipeline->pen);
    state->filters.is_drawing = true;
    add_stroke(device, frame);
}

void md_chain_lift_pen(md_device *device, md_frame *frame) {
    if (!device->state->stroke_is_open) return;
    md_pen_output *pen = &device->pipeline->pen;
    md_pen_lift(&device->state->filters.pen, &device->settings->stroke, pen);
    if (pen->event == MD_PEN_IDLE) pen->point_count = pen->prediction_count = 0; /* the stroke was another daemon's */
    pen->event = MD_PEN_UP;
    device->state->filters.is_drawing = false;
    add_stroke(device, frame);
}

static void add_arm(md_device *device, md_frame *frame, double time_s) {
    md_filters *filters = &device->state->filters;
    md_body_hold(filters->arm.body, filters->motion.estimate.relative);
    frame->bones = device->pipeline->bones;
    frame->bone_count = md_body_step(filters->arm.body, time_s, frame->bones);
    frame->rig = filters->arm.rig;
    frame->present |= MD_BIT(MD_IK);
}

static void smooth(md_device *device, md_frame *frame, md_streams streams) {
    md_filters *filters = &device->state->filters;
    if (!filters->smooth) filters->smooth = md_alloc(MD_READING_COUNT * sizeof *filters->smooth);
    MD_EACH_STREAM(stream, streams) {
        const md_stream_info *info = &md_stream_table[stream];
        double *values = frame->readings[stream].values;
        md_smooth_kind kind = info->is_array                       ? MD_SMOOTH_ROTATION
                              : !strcmp(info->fields[0].unit, "°") ? MD_SMOOTH_DEGREES
                                                                   : MD_SMOOTH_VECTOR;
        /* The other values of these two are flags, or may stand for "unknown". */
        int count = stream == MD_HEADING || stream == MD_BATTERY ? 1 : info->field_count;
        md_smooth_update(&filters->smooth[stream], &device->settings->smooth, kind, values, count,
                         device->state->tick.time_s);
        for (int i = 0; kind == MD_SMOOTH_DEGREES && i < count; i++) {
            md_field field = info->fields[i];
            values[i] = field.high - field.low < 360 ? md_clamp(values[i], field.low, field.high)
                                                     : values[i] - 360 * floor((values[i] - field.low) / 360);
        }
    }
}

void md_chain_run(md_device *device, md_frame *frame, const md_tick *tick, md_streams replaced, double arrival_s) {
    md_filters *filters = &device->state->filters;
    unsigned on = device->settings->filters;
    bool has_sample = tick && md_frame_has(frame, MD_ACCELEROMETER), is_late = tick && tick->kind == MD_TICK_LATE;
    if (!is_late) take_readings(filters, frame, arrival_s);
    frame->present &= ~replaced;

    if (has_sample && !is_late && (on & ~MD_FILTER_INTENSITY || device->straps.size))
        run_motion(device, frame, *tick, arrival_s);
    /* A late sample gets the results as they stand, but moves neither the pen nor the arm. */
    if (has_sample && filters->has_sample) {
        if (on & MD_FILTER_GRAVITY) md_frame_set_vec3(frame, MD_GRAVITY, filters->motion.estimate.gravity);
        if (on & MD_FILTER_ORIENTATION) add_orientation(device, frame);
    }
    if (has_sample && on & MD_FILTER_INTENSITY) add_intensity(device, frame, *tick);
    if (is_late) return;
    if (has_sample && on & MD_FILTER_STROKE) add_aim(device, frame, *tick);
    if (on & MD_FILTER_STROKE && (has_sample || md_frame_has(frame, MD_CONTROL)))
        step_pen(device, frame, has_sample, arrival_s);
    if (has_sample && filters->arm.body) add_arm(device, frame, tick->time_s);
    if (frame->present & device->settings->smoothed) smooth(device, frame, frame->present & device->settings->smoothed);
}

static void end_stroke(md_device *device, double now_s) {
    md_frame frame;
    md_device_frame(device, &frame, now_s);
    md_chain_lift_pen(device, &frame);
    if (frame.present) md_device_emit(device, &frame);
}

/* Nothing may keep a bone's name past its rig. */
static void forget_bones(md_device *device) {
    md_pipeline_hooks hooks = device->pipeline->hooks;
    if (hooks.forget) hooks.forget(hooks.context, device);
    md_osc_sender_clear(&device->osc);
    device->state->latest.frame.present &= ~MD_BIT(MD_IK);
}

void md_chain_configure(md_device *device, double now_s) {
    const md_device_settings *settings = device->settings;
    md_filters *filters = &device->state->filters;
    if (!(settings->filters & MD_FILTER_STROKE) && filters->is_drawing) end_stroke(device, now_s);
    const md_rig *rig = settings->filters & MD_FILTER_IK && !device->straps.size ? settings->rig : nullptr;
    if (rig == filters->arm.rig || (rig && filters->arm.rig && !strcmp(settings->rig_text, filters->arm.rig_text)))
        return;
    if (filters->arm.rig) forget_bones(device);
    md_rigged_body_fit(&filters->arm, device->pipeline->settings, rig, settings->rig_text);
}

void md_chain_free(md_filters *filters) {
    md_rigged_body_fit(&filters->arm, nullptr, nullptr, nullptr);
    free(filters->smooth);
}

void md_chain_reset(md_device *device, double now_s) {
    md_filters *filters = &device->state->filters;
    end_stroke(device, now_s);
    forget_bones(device);
    md_chain_free(filters);
    *filters = (md_filters){};
    device->has_learned = false;
    md_motion_init(&filters->motion, nullptr);
    md_chain_configure(device, now_s);
}
