#include "proto/frame_store.h"

/* The room must be reserved, so that earlier copies stay where they are. */
static const char *copy_text(md_buffer *into, const char *text) {
    const char *copy = into->data + into->size;
    md_buffer_add(into, text, strlen(text) + 1);
    return copy;
}

md_control *md_store_put_control(md_frame_store *store, int index, const md_control *control) {
    if (index * sizeof(md_control) == store->controls.size) {
        md_buffer_add(&store->controls, control, sizeof *control);
        md_buffer_add(&store->control_values, &(md_buffer){}, sizeof(md_buffer));
    }
    store->frame.controls = (md_control *)store->controls.data;
    if (index == store->frame.control_count) store->frame.control_count++;
    store->frame.present |= MD_BIT(MD_CONTROL);

    size_t size = control->atom_count * sizeof(md_atom) + strlen(control->name) + 1;
    for (int i = 0; i < control->atom_count; i++)
        if (control->atoms[i].text) size += strlen(control->atoms[i].text) + 1;
    md_buffer *values = (md_buffer *)store->control_values.data + index;
    values->size = 0;
    md_atom *atoms = (md_atom *)md_buffer_reserve(values, size);
    md_buffer_add(values, control->atoms, control->atom_count * sizeof(md_atom));
    for (int i = 0; i < control->atom_count; i++)
        if (atoms[i].text) atoms[i].text = copy_text(values, atoms[i].text);

    md_control *kept = &store->frame.controls[index];
    *kept = *control;
    kept->atoms = atoms;
    kept->name = copy_text(values, control->name);
    return kept;
}

static void merge_controls(md_frame_store *store, const md_frame *frame) {
    for (const md_control *control = frame->controls; control < frame->controls + frame->control_count; control++) {
        const md_control *old = md_frame_control(&store->frame, control->name);
        bool was_new = old && !old->is_repeat;
        int index = old ? (int)(old - store->frame.controls) : store->frame.control_count;
        md_store_put_control(store, index, control)->is_repeat &= !was_new;
    }
    store->frame.control_timestamp_ms = frame->control_timestamp_ms;
}

static void merge_stroke(md_frame_store *store, const md_frame_stroke *stroke) {
    store->points.size = 0;
    md_buffer_add(&store->points, stroke->points, stroke->point_count * sizeof(md_stroke_point));
    md_buffer_add(&store->points, stroke->prediction, stroke->prediction_count * sizeof(md_stroke_point));
    store->frame.stroke = *stroke;
    store->frame.stroke.points = (md_stroke_point *)store->points.data;
    store->frame.stroke.prediction = store->frame.stroke.points + stroke->point_count;
    store->frame.present &= ~MD_STROKE;
}

static void merge_bones(md_frame_store *store, const md_frame *frame) {
    size_t size = frame->bone_count * sizeof(md_bone_pose), names = 0;
    for (int i = 0; !frame->rig && i < frame->bone_count; i++) names += strlen(frame->bones[i].name) + 1;
    store->bones.size = 0;
    md_bone_pose *bones = (md_bone_pose *)md_buffer_reserve(&store->bones, size + names);
    md_buffer_add(&store->bones, frame->bones, size);
    for (int i = 0; !frame->rig && i < frame->bone_count; i++) bones[i].name = copy_text(&store->bones, bones[i].name);
    store->frame.bones = bones;
    store->frame.bone_count = frame->bone_count;
    store->frame.rig = frame->rig;
}

void md_store_merge(md_frame_store *store, const md_frame *frame, md_streams streams) {
    md_frame *kept = &store->frame;
    streams &= frame->present;
    if (!streams) return;
    kept->source = frame->source;
    kept->id = frame->id;
    kept->dialect = frame->dialect;
    if (!kept->present) kept->control_timestamp_ms = NAN;
    /* What has changed since the store was last emptied is no repeat, whatever came after. */
    kept->repeats = (kept->repeats & ~streams) | (frame->repeats & streams & (kept->repeats | ~kept->present));
    kept->gyroscope_scale = frame->gyroscope_scale;
    kept->timestamp_ms = frame->timestamp_ms;
    kept->frequency_hz = frame->frequency_hz;
    MD_EACH_STREAM(stream, streams & MD_READINGS) { kept->readings[stream] = frame->readings[stream]; }
    if (streams & MD_BIT(MD_CONTROL)) merge_controls(store, frame);
    if (streams & MD_STROKE) merge_stroke(store, &frame->stroke);
    if (streams & MD_BIT(MD_IK)) merge_bones(store, frame);
    if (streams & MD_BIT(MD_STATUS)) kept->online = frame->online;
    kept->present |= streams;
}

void md_store_clear(md_frame_store *store) {
    store->frame.present = store->frame.repeats = 0;
    store->frame.control_count = 0;
}

void md_store_free(md_frame_store *store) {
    for (size_t i = 0; i < store->control_values.size / sizeof(md_buffer); i++)
        md_buffer_free((md_buffer *)store->control_values.data + i);
    md_buffer_free(&store->controls);
    md_buffer_free(&store->control_values);
    md_buffer_free(&store->points);
    md_buffer_free(&store->bones);
    md_store_clear(store);
}
