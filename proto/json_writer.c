/* cJSON writes every string. Its numbers are four times slower than Node's and most of a frame is numbers, so those
 * and the brackets between them are written here. */
#include "proto/json_writer.h"
#include "proto/number.h"
#include <cJSON.h>

constexpr size_t ESCAPED_BYTES = 6; /* the most that one byte of text can become */
constexpr size_t READING_BYTES = 1024;

typedef char *number_printer(char *out, double value);

void md_json_add_text(md_buffer *out, const char *text) {
    size_t room = ESCAPED_BYTES * strlen(text) + 8;
    char *end = md_buffer_reserve(out, room);
    cJSON node = {.type = cJSON_String, .valuestring = (char *)text};
    if (cJSON_PrintPreallocated(&node, end, (int)room, false)) out->size += strlen(end);
}

void md_json_add_number(md_buffer *out, double value) {
    out->size = md_print_exact(md_buffer_reserve(out, MD_NUMBER_BYTES), value) - out->data;
}

void md_json_add_control(md_buffer *out, const md_control *control) {
    if (control->is_array) md_buffer_add_text(out, "[");
    for (const md_atom *atom = control->atoms; atom < control->atoms + control->atom_count; atom++) {
        if (atom > control->atoms) md_buffer_add_text(out, ",");
        switch (atom->kind) {
        case MD_ATOM_NUMBER: md_json_add_number(out, atom->number); break;
        case MD_ATOM_BOOLEAN: md_buffer_add_text(out, atom->number != 0 ? "true" : "false"); break;
        case MD_ATOM_TEXT: md_json_add_text(out, atom->text); break;
        case MD_ATOM_JSON: md_buffer_add_text(out, atom->text); break;
        }
    }
    if (control->is_array) md_buffer_add_text(out, "]");
}

/* Below, every value is followed by a comma, and the closing bracket takes the place of the last one. */

static inline char *put(char *at, const char *text) { return (char *)memcpy(at, text, strlen(text)) + strlen(text); }

static char *put_key(char *at, const char *key) {
    for (*at++ = '"'; *key;) *at++ = *key++;
    return put(at, "\":");
}

static char *close_with(char *at, char bracket) {
    at -= at[-1] == ',';
    *at++ = bracket;
    return put(at, ",");
}

static char *put_list(char *at, const double *values, int count, number_printer *print) {
    for (int i = 0; i < count; i++) at = put(print(at, values[i]), ",");
    return close_with(at, ']');
}

static char *put_fields(char *at, const md_frame *frame, md_stream stream, number_printer *print) {
    const md_stream_info *info = &md_stream_table[stream];
    const double *values = frame->readings[stream].values;
    if (info->part) at = put_key(at, info->part);
    if (info->is_array) return put_list(put(at, "["), values, info->field_count, print);
    if (info->part) at = put(at, "{");
    for (int i = 0; i < info->field_count; i++) {
        at = put_key(at, info->fields[i].name);
        bool is_boolean = info->types[i] == 'i';
        at = put(is_boolean ? put(at, values[i] != 0 ? "true" : "false") : print(at, values[i]), ",");
    }
    return info->part ? close_with(at, '}') : at;
}

/* The streams of a frame mostly share their times, which are then printed once. */
typedef struct {
    double timestamp_ms, frequency_hz;
    char text[32 + 2 * MD_NUMBER_BYTES];
    size_t size;
} printed_times;

static char *put_times(char *at, const md_reading *reading, printed_times *times, number_printer *print) {
    if (times->timestamp_ms != reading->timestamp_ms || times->frequency_hz != reading->frequency_hz) {
        char *end = times->text;
        times->timestamp_ms = reading->timestamp_ms;
        times->frequency_hz = reading->frequency_hz;
        if (!isnan(times->timestamp_ms))
            end = put(md_print_exact(put(end, "\"timestamp\":"), times->timestamp_ms), ",");
        if (!isnan(times->frequency_hz)) end = put(print(put(end, "\"frequency\":"), times->frequency_hz), ",");
        times->size = end - times->text;
    }
    return (char *)memcpy(at, times->text, sizeof times->text) + times->size;
}

static void add_controls(md_buffer *out, const md_frame *frame) {
    for (int i = 0; i < frame->control_count; i++) {
        md_json_add_text(out, frame->controls[i].name);
        md_buffer_add_text(out, ":");
        md_json_add_control(out, &frame->controls[i]);
        md_buffer_add_text(out, ",");
    }
    if (isnan(frame->control_timestamp_ms)) return;
    md_buffer_add_text(out, "\"timestamp\":");
    md_json_add_number(out, frame->control_timestamp_ms);
}

static char *put_points(char *at, const md_stroke_point *points, int count, double origin_ms, number_printer *print) {
    for (const md_stroke_point *p = points; count--; p++) {
        double values[] = {origin_ms + 1000 * p->time_s, p->position.x, p->position.y, p->velocity.x, p->velocity.y};
        at = put_list(put(at, "["), values, MD_COUNT(values), print);
    }
    return close_with(at, ']');
}

static void add_stroke(md_buffer *out, const md_frame_stroke *stroke, md_streams streams, number_printer *print) {
    int points = streams & MD_BIT(MD_STROKE_POINT) ? stroke->point_count : 0;
    int predicted = streams & MD_BIT(MD_STROKE_PREDICTION) ? stroke->prediction_count : 0;
    char *at = md_buffer_reserve(out, (size_t)(points + predicted + 1) * 6 * MD_NUMBER_BYTES);
    at = put(put(at, "\"event\":\""), md_pen_event_names[stroke->event]);
    at = put_points(put(at, "\",\"points\":["), stroke->points, points, stroke->origin_ms, print);
    at = put_points(put(at, "\"prediction\":["), stroke->prediction, predicted, stroke->origin_ms, print);
    out->size = at - out->data;
}

static void add_bones(md_buffer *out, const md_frame *frame, number_printer *print) {
    for (const md_bone_pose *bone = frame->bones; bone < frame->bones + frame->bone_count; bone++) {
        md_vec3 p = bone->position_m;
        md_quat q = bone->orientation;
        md_json_add_text(out, bone->name);
        char *at = put(md_buffer_reserve(out, READING_BYTES), ":{\"position\":[");
        at = put(put_list(at, (double[]){p.x, p.y, p.z}, 3, print), "\"quaternion\":[");
        out->size = close_with(put_list(at, (double[]){q.x, q.y, q.z, q.w}, 4, print), '}') - out->data;
    }
}

/* One top-level key, from those of its streams that are in `parts`. */
static void add_member(md_buffer *out, const md_frame *frame, md_streams parts, printed_times *times,
                       number_printer *print) {
    md_stream first = __builtin_ctz(parts);
    char *at = put(put_key(md_buffer_reserve(out, READING_BYTES), md_stream_table[first].key), "{");
    if (first < MD_READING_COUNT) {
        MD_EACH_STREAM(stream, parts) { at = put_fields(at, frame, stream, print); }
        at = put_times(at, &frame->readings[first], times, print);
    } else if (first == MD_STATUS) {
        at = put(at, frame->online ? "\"online\":true" : "\"online\":false");
    } else {
        out->size = at - out->data;
        if (first == MD_CONTROL) add_controls(out, frame);
        if (first == MD_IK) add_bones(out, frame, print);
        if (parts & MD_STROKE) add_stroke(out, &frame->stroke, parts, print);
        at = md_buffer_reserve(out, 2);
    }
    out->size = close_with(at, '}') - out->data;
}

void md_json_add_frame(md_buffer *out, const md_frame *frame, md_streams streams, md_json_precision precision) {
    number_printer *print = precision == MD_JSON_EXACT ? md_print_exact : md_print_rounded;
    md_streams left = frame->present & streams;
    md_buffer_add_text(out, "{\"source\":");
    md_json_add_text(out, frame->source);
    md_buffer_add_text(out, ",\"api\":\"v3\",\"id\":");
    md_json_add_text(out, frame->id);

    /* Readings carry the frequency, and a recording needs it for strokes and bones that come without any. */
    bool needs_frequency = precision == MD_JSON_EXACT && !(left & MD_READINGS);
    md_reading whole = {.timestamp_ms = frame->timestamp_ms,
                        .frequency_hz = needs_frequency ? frame->frequency_hz : NAN};
    printed_times times = {.timestamp_ms = NAN};
    out->size = put_times(put(md_buffer_reserve(out, READING_BYTES), ","), &whole, &times, print) - out->data;
    while (left) {
        const md_stream_info *info = &md_stream_table[__builtin_ctz(left)];
        md_streams parts = left & (info->part ? md_streams_with_key(info->key) : -left);
        add_member(out, frame, parts, &times, print);
        left &= ~parts;
    }
    out->data[out->size - 1] = '}';
}
