#include "proto/decode.h"
#include "proto/json_reader.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

const char *const md_refusal_names[] = {"malformed", "unknown",  "non_finite", "size",        "nesting",
                                        "name",      "controls", "devices",    "connections", "access"};

constexpr double LARGEST_TIMESTAMP_MS = 0x1p53;

void md_decoder_reset(md_decoder *decoder) {
    md_arena_reset(&decoder->arena);
    decoder->frames = decoder->last_frame = nullptr;
    decoder->commands = nullptr;
    decoder->skipped = false;
}

bool md_decoder_begin(md_decoder *decoder, size_t size) {
    md_decoder_reset(decoder);
    return size <= (size_t)decoder->limits.message_bytes ||
           md_refuse(decoder, MD_REFUSED_SIZE, "the message is larger than %d bytes (limits.message)",
                     decoder->limits.message_bytes);
}

void md_decoder_free(md_decoder *decoder) {
    md_arena_free(&decoder->arena);
    free(decoder->approved);
    md_json_shapes_free(decoder->shapes);
    *decoder = (md_decoder){.limits = decoder->limits};
}

bool md_refuse(md_decoder *decoder, md_refusal refusal, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(decoder->error.text, sizeof decoder->error.text, format, arguments);
    va_end(arguments);
    decoder->refusal = refusal;
    return false;
}

md_frame *md_decoder_add_frame(md_decoder *decoder, const char *source, const char *id, md_dialect dialect) {
    md_frame *frame = md_arena_alloc(&decoder->arena, sizeof *frame);
    md_frame_init(frame, source, id, dialect);
    *(decoder->last_frame ? &decoder->last_frame->next : &decoder->frames) = frame;
    return decoder->last_frame = frame;
}

void *md_decoder_extend(md_decoder *decoder, const void *items, int count, size_t item_size) {
    constexpr int FIRST_ROOM = 4;
    char *grown = (char *)items;
    bool full = !count || (count >= FIRST_ROOM && !(count & (count - 1)));
    if (full) grown = md_arena_alloc(&decoder->arena, (count ? 2 * count : FIRST_ROOM) * item_size);
    if (full && count) memcpy(grown, items, count * item_size);
    memset(grown + count * item_size, 0, item_size);
    return grown;
}

static bool check_name(md_decoder *decoder, const char *what, const char *name) {
    return strlen(name) <= (size_t)decoder->limits.name_bytes ||
           md_refuse(decoder, MD_REFUSED_NAME, "%s is longer than %d bytes (limits.name)", what,
                     decoder->limits.name_bytes);
}

bool md_decoder_add_control(md_decoder *decoder, md_frame *frame, const char *name, const md_atom *atoms, int count,
                            bool is_array) {
    if (!check_name(decoder, "a control's name", name)) return false;
    for (int i = 0; i < count; i++)
        if (!isfinite(atoms[i].number))
            return md_refuse(decoder, MD_REFUSED_NON_FINITE, "the control \"%s\" is not finite", name);
    if (!strcmp(name, "timestamp")) name = "timestamp_"; /* JSON keeps that key for the time */

    md_control *control = (md_control *)md_frame_control(frame, name);
    if (!control) {
        if (frame->control_count >= decoder->limits.controls)
            return md_refuse(decoder, MD_REFUSED_CONTROLS, "more than %d controls (limits.controls)",
                             decoder->limits.controls);
        frame->controls = md_decoder_extend(decoder, frame->controls, frame->control_count, sizeof *control);
        control = &frame->controls[frame->control_count++];
    }
    *control = (md_control){.name = name, .atoms = atoms, .atom_count = count, .is_array = is_array};
    frame->present |= MD_BIT(MD_CONTROL);
    return true;
}

bool md_decoder_add_numbers(md_decoder *decoder, md_frame *frame, const char *name, const double *numbers, int count) {
    md_atom *atoms = md_arena_alloc(&decoder->arena, count * sizeof *atoms);
    for (int i = 0; i < count; i++) atoms[i] = (md_atom){.number = numbers[i]};
    return md_decoder_add_control(decoder, frame, name, atoms, count, count != 1);
}

bool md_decoder_check(md_decoder *decoder, const char *what, const double *values, int count) {
    for (int i = 0; i < count; i++)
        if (!(fabs(values[i]) <= MD_LARGEST_VALUE))
            return md_refuse(decoder, MD_REFUSED_NON_FINITE, "%s holds %g, which is not a finite reading", what,
                             values[i]);
    return true;
}

bool md_decoder_check_time(md_decoder *decoder, double timestamp_ms) {
    return fabs(timestamp_ms) < LARGEST_TIMESTAMP_MS ||
           md_refuse(decoder, MD_REFUSED_NON_FINITE, "the timestamp %g is not a finite time", timestamp_ms);
}

bool md_decoder_add_bone(md_decoder *decoder, md_frame *frame, const char *name, const double values[7]) {
    if (!check_name(decoder, "a bone's name", name) || !md_decoder_check(decoder, "a bone", values, 7)) return false;
    if (frame->bone_count == MD_RIG_MAX_BONES)
        return md_refuse(decoder, MD_REFUSED_SIZE, "more than %d bones", MD_RIG_MAX_BONES);
    frame->bones = md_decoder_extend(decoder, frame->bones, frame->bone_count, sizeof *frame->bones);
    frame->bones[frame->bone_count++] =
        (md_bone_pose){name, {values[0], values[1], values[2]}, {values[3], values[4], values[5], values[6]}};
    frame->present |= MD_BIT(MD_IK);
    return true;
}

bool md_decoder_add_point(md_decoder *decoder, md_frame *frame, md_stream stream, double timestamp_ms,
                          const double values[4]) {
    if (!md_decoder_check_time(decoder, timestamp_ms) || !md_decoder_check(decoder, "a stroke", values, 4))
        return false;
    md_frame_stroke *stroke = &frame->stroke;
    if (!stroke->point_count && !stroke->prediction_count) stroke->origin_ms = timestamp_ms;
    const md_stroke_point **list = stream == MD_STROKE_POINT ? &stroke->points : &stroke->prediction;
    int *count = stream == MD_STROKE_POINT ? &stroke->point_count : &stroke->prediction_count;
    md_stroke_point *points = md_decoder_extend(decoder, *list, *count, sizeof *points);
    points[(*count)++] =
        (md_stroke_point){(timestamp_ms - stroke->origin_ms) / 1000, {values[0], values[1]}, {values[2], values[3]}};
    *list = points;
    if (stroke->event == MD_PEN_IDLE) stroke->event = MD_PEN_MOVE;
    frame->present |= MD_BIT(stream);
    return true;
}

/* Senders write "unknown" as an infinity, or as the largest number of their type. */
static double known(double positive) { return positive >= 0 && positive < INT32_MAX ? positive : NAN; }

static double known_frequency(double hz) { return hz >= 1e-6 ? known(hz) : NAN; }

static bool finish_reading(md_decoder *decoder, md_stream stream, md_reading *reading) {
    int checked = md_stream_table[stream].field_count;
    if (stream == MD_BATTERY) {
        checked = 2;
        reading->values[2] = known(reading->values[2]);
        reading->values[3] = known(reading->values[3]);
    }
    if (!md_decoder_check(decoder, md_stream_table[stream].name, reading->values, checked)) return false;
    if (stream == MD_BATTERY) reading->values[1] = reading->values[1] != 0;
    reading->frequency_hz = known_frequency(reading->frequency_hz);
    return isnan(reading->timestamp_ms) || md_decoder_check_time(decoder, reading->timestamp_ms);
}

bool md_decoder_finish(md_decoder *decoder, md_frame *frame) {
    if (!check_name(decoder, "the source", frame->source) || !check_name(decoder, "the id", frame->id)) return false;
    MD_EACH_STREAM(stream, frame->present & MD_READINGS) {
        if (!finish_reading(decoder, stream, &frame->readings[stream])) return false;
    }
    if (frame->present & MD_READINGS) {
        const md_reading *first = &frame->readings[__builtin_ctz(frame->present)];
        frame->timestamp_ms = first->timestamp_ms;
        frame->frequency_hz = first->frequency_hz;
    } else if (!isnan(frame->control_timestamp_ms)) {
        frame->timestamp_ms = frame->control_timestamp_ms;
    }
    frame->frequency_hz = known_frequency(frame->frequency_hz);
    return (isnan(frame->timestamp_ms) || md_decoder_check_time(decoder, frame->timestamp_ms)) &&
           (isnan(frame->control_timestamp_ms) || md_decoder_check_time(decoder, frame->control_timestamp_ms));
}
