/* Keeps each control's value, and tells its changes from its repeats and its copies. */
#include "daemon/pipeline/stages.h"
#include "proto/text.h"
#include <stdlib.h>

constexpr double LATEST_CHANGE_MS = 5000; /* further back than this, the device has restarted */

static md_control_history *history_of(const md_device_state *state, int slot) {
    return (md_control_history *)state->control_histories.data + slot;
}

static bool same_value(const md_control *a, const md_control *b) {
    if (a->atom_count != b->atom_count) return false;
    for (int i = 0; i < a->atom_count; i++) {
        const char *text = a->atoms[i].text, *other = b->atoms[i].text;
        if (text && other ? strcmp(text, other) != 0 : text != other || a->atoms[i].number != b->atoms[i].number)
            return false;
    }
    return true;
}

static char *free_osc_name(const md_frame *latest, const char *name) {
    char *plain = md_address_part(name), *chosen = md_strdup(plain);
    for (int i = 0, suffix = latest->control_count; i < latest->control_count; i++) {
        if (strcmp(latest->controls[i].osc_name, chosen)) continue;
        free(chosen);
        chosen = md_format("%s-%d", plain, ++suffix);
        i = -1;
    }
    free(plain);
    return chosen;
}

static bool introduce(md_device *device, md_control *control) {
    md_device_state *state = device->state;
    int limit = device->pipeline->settings->limits.controls;
    if (state->latest.frame.control_count >= limit) {
        md_error why;
        md_fail(&why, "%s/%s has %d controls already (limits.controls)", device->source, device->id, limit);
        md_pipeline_refuse(device->pipeline, MD_REFUSED_CONTROLS, device->host, &why);
        return false;
    }
    control->slot = state->latest.frame.control_count;
    control->osc_name = free_osc_name(&state->latest.frame, control->name);
    control->is_integer =
        md_is_button(control->name) || (control->atom_count && control->atoms[0].kind == MD_ATOM_BOOLEAN);
    md_buffer_add(&state->control_histories, &(md_control_history){.timestamp_ms = NAN}, sizeof(md_control_history));
    return true;
}

/* Whether changes of this control are events. Its OSC type stays fixed unless a value does not fit it. */
static bool classify(md_control *control, md_control_history *history) {
    bool has_text = false;
    for (const md_atom *atom = control->atoms; atom < control->atoms + control->atom_count; atom++) {
        has_text |= atom->kind == MD_ATOM_TEXT;
        history->is_graded |= atom->kind == MD_ATOM_JSON || (atom->number != 0 && atom->number != 1);
        control->is_integer &= atom->number == rint(atom->number);
    }
    return has_text || !history->is_graded || md_is_button(control->name);
}

/* Returns whether the control stays in the frame. */
static bool take_control(md_device *device, md_control *control, double timestamp_ms, bool in_sample,
                         md_transport transport, double arrival_s) {
    md_device_state *state = device->state;
    const md_control *old = md_frame_control(&state->latest.frame, control->name);
    if (!old && !introduce(device, control)) return false;
    if (old) {
        control->slot = old->slot;
        control->osc_name = old->osc_name;
        control->is_integer = old->is_integer;
    }
    md_control_history *history = history_of(state, control->slot);
    bool changed = !old || !same_value(old, control);
    /* A button can be pressed, released and pressed again within one millisecond of its clock. */
    bool may_recur = changed && timestamp_ms == history->timestamp_ms;
    if (!in_sample &&
        md_is_copy(&state->copies, md_control_fingerprint(control), timestamp_ms, may_recur, transport, arrival_s) &&
        old) {
        device->duplicates++;
        return false;
    }
    control->is_event = classify(control, history) && changed;

    double behind_ms = history->timestamp_ms - timestamp_ms;
    if (!in_sample && behind_ms > 0 && behind_ms < LATEST_CHANGE_MS) {
        history->is_rewound |= control->is_event;
        state->has_rewound |= control->is_event;
        return control->is_event;
    }
    control->is_repeat = in_sample && !changed && device->announced && arrival_s - history->sent_s < MD_REPEAT_S;
    history->timestamp_ms = timestamp_ms;
    if (!control->is_repeat) history->sent_s = arrival_s;
    if (changed) md_store_put_control(&state->latest, control->slot, control);
    return true;
}

void md_controls_take(md_device *device, md_frame *frame, bool in_sample, md_transport transport, double arrival_s) {
    double timestamp_ms = isnan(frame->control_timestamp_ms) ? frame->timestamp_ms : frame->control_timestamp_ms;
    int kept = 0;
    for (int i = 0; i < frame->control_count; i++) {
        md_control control = frame->controls[i];
        if (!take_control(device, &control, timestamp_ms, in_sample, transport, arrival_s)) continue;
        frame->has_event |= control.is_event;
        frame->controls[kept++] = control;
    }
    frame->control_count = kept;
    if (!kept) frame->present &= ~MD_BIT(MD_CONTROL);
}

static void add_event(md_pipeline *pipeline, md_frame *frame, md_control control) {
    if (!frame->control_count) pipeline->controls.size = 0;
    control.is_event = frame->has_event = true;
    control.is_repeat = false;
    md_buffer_add(&pipeline->controls, &control, sizeof control);
    frame->controls = (md_control *)pipeline->controls.data;
    frame->control_count++;
    frame->present |= MD_BIT(MD_CONTROL);
}

void md_controls_restore(md_device *device, double now_s) {
    md_device_state *state = device->state;
    if (!state->has_rewound) return;
    state->has_rewound = false;
    md_frame frame;
    md_device_frame(device, &frame, now_s);
    for (int slot = 0; slot < state->latest.frame.control_count; slot++) {
        md_control_history *history = history_of(state, slot);
        if (!history->is_rewound) continue;
        history->is_rewound = false;
        frame.timestamp_ms = frame.control_timestamp_ms = history->timestamp_ms;
        add_event(device->pipeline, &frame, state->latest.frame.controls[slot]);
    }
    md_device_emit(device, &frame);
}

void md_controls_release(md_device *device, md_frame *frame) {
    md_device_state *state = device->state;
    for (int slot = 0; slot < state->latest.frame.control_count; slot++) {
        const md_control *control = &state->latest.frame.controls[slot];
        history_of(state, slot)->timestamp_ms = NAN; /* it may come back with another clock */
        if (!md_is_button(control->name)) continue;
        bool was_held = false;
        for (md_atom *atom = (md_atom *)control->atoms; atom < control->atoms + control->atom_count; atom++) {
            was_held |= md_atom_number(atom) != 0;
            if (md_atom_number(atom) != 0 && atom->text) atom->text = "0";
            atom->number = 0;
        }
        if (was_held) add_event(device->pipeline, frame, *control);
    }
}

const md_control *md_first_button(const md_device *device) {
    const md_frame *latest = &device->state->latest.frame;
    const md_control *first = nullptr;
    for (int slot = 0; slot < latest->control_count; slot++) {
        const char *name = latest->controls[slot].name;
        /* A phone's buttons are heard of only once pressed, so its second may be the only one known. */
        if (!md_is_button(name) || !strcmp(name, "buttonB") || !strcmp(name, "button2")) continue;
        if (!first || strcmp(name, first->name) < 0) first = &latest->controls[slot];
    }
    return first;
}

void md_controls_free(md_device_state *state) {
    for (int slot = 0; slot < state->latest.frame.control_count; slot++)
        free((char *)state->latest.frame.controls[slot].osc_name);
    md_buffer_free(&state->control_histories);
    md_store_free(&state->latest);
}
