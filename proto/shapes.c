#include "proto/shapes.h"
#include "proto/old_shapes.h"
#include "proto/text.h"
#include "proto/vmc.h"
#include <stdlib.h>

const char *const md_shape_names[] = {"v3", "split", "comote-v2", "riot-v2", "vmc"};

constexpr int MOST_CACHED_ATOMS = 16;

typedef struct {
    md_osc_writer *writer;
    md_osc_sender *sender;
    md_osc_layouts *layouts;
    const md_frame *frame;
    md_osc_format format;
} encoding;

void md_osc_sender_clear(md_osc_sender *sender) {
    for (int shape = 0; shape < MD_SHAPE_COUNT; shape++) md_buffer_free(&sender->layouts[shape].bytes);
}

static uint32_t key_of(md_stream stream, int index, int field) { return (uint32_t)index << 10 | field << 5 | stream; }

/* A timestamp as an int32, which wraps as an R-IoT's does; or, rebased, as what a float32 holds exactly. */
static double wire_time(const encoding *e, double timestamp_ms) {
    if (!e->format.rebase && timestamp_ms >= INT32_MIN && timestamp_ms <= INT32_MAX) return timestamp_ms;
    md_osc_sender *sender = e->sender;
    constexpr double RESTART_MS = 1000; /* less far back than this is only a control or a sample out of order */
    if (!sender->has_origin || timestamp_ms < sender->origin_ms - RESTART_MS) sender->origin_ms = floor(timestamp_ms);
    sender->has_origin = true;
    double elapsed_ms = md_max(timestamp_ms - sender->origin_ms, 0);
    return e->format.rebase ? fmod(elapsed_ms, 0x1p24) : fmod(elapsed_ms + 0x1p31, 0x1p32) - 0x1p31;
}

static void spread_prediction(const md_frame_stroke *stroke, double *pairs) {
    bool from_tip = stroke->point_count && !stroke->is_spread;
    int last = stroke->prediction_count + from_tip - 1;
    for (int i = 0; i < MD_PREDICTION_PAIRS; i++) {
        double place = (double)last * i / (MD_PREDICTION_PAIRS - 1), part = place - (int)place;
        int before = (int)place - from_tip;
        md_vec2 from = (before < 0 ? stroke->points[stroke->point_count - 1] : stroke->prediction[before]).position;
        md_vec2 to = part > 0 ? stroke->prediction[before + 1].position : from;
        *pairs++ = from.x + part * (to.x - from.x);
        *pairs++ = from.y + part * (to.y - from.y);
    }
}

void md_stream_values(const md_frame *frame, md_stream stream, int index, double values[MD_MAX_FIELDS]) {
    if (stream < MD_READING_COUNT) {
        memcpy(values, frame->readings[stream].values, sizeof frame->readings[stream].values);
    } else if (stream == MD_IK) {
        memcpy(values, &frame->bones[index].position_m, sizeof(md_vec3));
        memcpy(values + 3, &frame->bones[index].orientation, sizeof(md_quat));
    } else if (stream == MD_STROKE_POINT) {
        memcpy(values, &frame->stroke.points[index].position, sizeof(md_vec2));
        memcpy(values + 2, &frame->stroke.points[index].velocity, sizeof(md_vec2));
    } else if (stream == MD_STROKE_PREDICTION) {
        spread_prediction(&frame->stroke, values);
    } else {
        values[0] = stream == MD_STATUS ? frame->online : frame->stroke.event != MD_PEN_UP;
    }
}

static void put_stream(const encoding *e, md_stream stream, int index) {
    const md_stream_info *info = &md_stream_table[stream];
    const md_frame *frame = e->frame;
    double values[MD_MAX_FIELDS + 2], *times = values + info->field_count;
    md_stream_values(frame, stream, index, values);

    /* Bones that are passed through come with any name, in any order. */
    char *foreign = stream == MD_IK && !frame->rig ? md_address_part(frame->bones[index].name) : nullptr;
    md_osc_layouts *layouts = foreign ? nullptr : e->layouts;
    const char *slash = stream == MD_IK ? "/" : "", *bone = foreign ? foreign : *slash ? frame->bones[index].name : "";
    int slot = stream == MD_IK ? index : 0;
    if (e->format.shape == MD_SHAPE_SPLIT && info->field_count > 1) {
        for (int i = 0; i < info->field_count; i++)
            md_osc_put(e->writer, layouts, key_of(stream, slot, i), (char[2]){info->types[i]}, &values[i],
                       "/%s/v3/%s/%s%s%s/%s", e->sender->source, e->sender->id, info->name, slash, bone,
                       info->fields[i].name);
    } else {
        bool is_reading = stream < MD_READING_COUNT;
        times[0] = wire_time(e, is_reading ? frame->readings[stream].timestamp_ms
                                : stream == MD_STROKE_POINT
                                    ? frame->stroke.origin_ms + 1000 * frame->stroke.points[index].time_s
                                    : frame->timestamp_ms);
        times[1] = is_reading ? frame->readings[stream].frequency_hz : frame->frequency_hz;
        const char *types = e->format.shape == MD_SHAPE_SPLIT ? (char[2]){info->types[0]} : info->types;
        md_osc_put(e->writer, layouts, key_of(stream, slot, 0), types, values, "/%s/v3/%s/%s%s%s", e->sender->source,
                   e->sender->id, info->name, slash, bone);
    }
    if (foreign) free(foreign);
}

char md_control_type(const md_control *control, int index) {
    const md_atom *atom = &control->atoms[index];
    if (atom->text) return 's';
    return control->is_integer || (!control->osc_name && atom->kind == MD_ATOM_BOOLEAN) ? 'i' : 'f';
}

/* One message with `count` of a control's values from `first` on; the split shape numbers them from 1. */
static void put_control(const encoding *e, const md_control *control, const char *name, int first, int count) {
    md_shape shape = e->format.shape;
    const md_osc_sender *sender = e->sender;
    bool old = shape == MD_SHAPE_COMOTE_V2, stamped = shape == MD_SHAPE_V3;
    int number = shape == MD_SHAPE_SPLIT && control->is_array ? first + 1 : 0;
    double timestamp_ms = stamped ? wire_time(e, e->frame->control_timestamp_ms) : 0;
#define ADDRESS                                                                                                        \
    "/%s/%s%s/control/%s%s%.0d", old ? "comote" : sender->source, old ? "" : "v3/",                                    \
        old ? sender->lone_id : sender->id, name, number ? "/" : "", number

    char types[MOST_CACHED_ATOMS + 2] = "";
    double values[MOST_CACHED_ATOMS + 1];
    bool plain = first + count <= MOST_CACHED_ATOMS;
    for (int i = 0; plain && i < count; i++) {
        values[i] = control->atoms[first + i].number;
        plain = (types[i] = md_control_type(control, first + i)) != 's';
    }
    if (plain) {
        types[count] = stamped ? 'i' : '\0';
        values[count] = timestamp_ms;
        md_osc_put(e->writer, control->osc_name ? e->layouts : nullptr, key_of(MD_CONTROL, control->slot, number),
                   types, values, ADDRESS);
        return;
    }
    md_atom *atoms = md_alloc((count + 1) * sizeof *atoms);
    for (int i = 0; i < count; i++) {
        atoms[i] = control->atoms[first + i];
        atoms[i].kind = md_control_type(control, first + i) == 'i' ? MD_ATOM_BOOLEAN : MD_ATOM_NUMBER;
    }
    atoms[count] = (md_atom){.kind = MD_ATOM_BOOLEAN, .number = timestamp_ms};
    char *address = md_format(ADDRESS);
    md_osc_put_atoms(e->writer, address, atoms, count + stamped);
    free(address);
    free(atoms);
#undef ADDRESS
}

static void put_controls(const encoding *e) {
    for (int i = 0; i < e->frame->control_count; i++) {
        const md_control *control = &e->frame->controls[i];
        if (!control->atom_count || (control->is_repeat && e->format.skip_repeats)) continue;
        char *made = control->osc_name ? nullptr : md_address_part(control->name);
        int each = e->format.shape == MD_SHAPE_SPLIT ? 1 : control->atom_count;
        for (int first = 0; first < control->atom_count; first += each)
            put_control(e, control, made ? made : control->osc_name, first, each);
        if (made) free(made);
    }
}

/* In the order in which things happen: a device appears before its values, and the pen lifts after its points. */
static void put_v3(const encoding *e, md_streams streams) {
    const md_frame *frame = e->frame;
    const md_frame_stroke *stroke = &frame->stroke;
    bool status = streams & MD_BIT(MD_STATUS), state = streams & MD_BIT(MD_STROKE_STATE);
    if (status && frame->online) put_stream(e, MD_STATUS, 0);
    MD_EACH_STREAM(stream, streams & MD_READINGS) { put_stream(e, stream, 0); }
    if (streams & MD_BIT(MD_CONTROL)) put_controls(e);
    if (state && stroke->event == MD_PEN_DOWN) put_stream(e, MD_STROKE_STATE, 0);
    for (int i = 0; streams & MD_BIT(MD_STROKE_POINT) && i < stroke->point_count; i++)
        put_stream(e, MD_STROKE_POINT, i);
    if (streams & MD_BIT(MD_STROKE_PREDICTION) && stroke->point_count + stroke->prediction_count)
        put_stream(e, MD_STROKE_PREDICTION, 0);
    if (state && stroke->event == MD_PEN_UP) put_stream(e, MD_STROKE_STATE, 0);
    for (int i = 0; streams & MD_BIT(MD_IK) && i < frame->bone_count; i++) put_stream(e, MD_IK, i);
    if (status && !frame->online) put_stream(e, MD_STATUS, 0);
}

void md_osc_encode(md_osc_writer *writer, md_osc_sender *sender, const md_frame *frame, md_osc_format format) {
    encoding e = {writer, sender, &sender->layouts[format.shape], frame, format};
    md_streams streams = frame->present & format.streams;
    md_osc_start(writer, format.shape == MD_SHAPE_RIOT_V2 ? MD_OSC_BARE : format.bundle_bytes);
    switch (format.shape) {
    case MD_SHAPE_V3:
    case MD_SHAPE_SPLIT: put_v3(&e, streams & ~(format.skip_repeats ? frame->repeats : 0)); break;
    case MD_SHAPE_COMOTE_V2:
        md_put_comote_v2(writer, sender, frame, streams);
        if (streams & MD_BIT(MD_CONTROL)) put_controls(&e);
        break;
    case MD_SHAPE_RIOT_V2: md_put_riot_v2(writer, sender, frame, streams); break;
    case MD_SHAPE_VMC:
        if (streams & MD_BIT(MD_IK) && frame->rig) md_vmc_encode(writer, e.layouts, frame);
    }
}
