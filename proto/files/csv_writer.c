#include "proto/files/csv.h"
#include "proto/files/spreadsheet.h"
#include "proto/json_writer.h"
#include "proto/number.h"
#include "proto/shapes.h"

static int bone_count(const md_csv_writer *writer) { return (int)(writer->bones.size / MD_RIG_NAME_SIZE); }
static const char *bone_name(const md_csv_writer *writer, int index) {
    return writer->bones.data + index * MD_RIG_NAME_SIZE;
}

void md_csv_add_rig(md_csv_writer *writer, const md_rig *rig) {
    for (int bone = 0; bone < rig->bone_count; bone++) {
        int column = 0;
        while (column < bone_count(writer) && strcmp(bone_name(writer, column), rig->bones[bone].name)) column++;
        if (column == bone_count(writer)) md_buffer_add(&writer->bones, rig->bones[bone].name, MD_RIG_NAME_SIZE);
    }
}

void md_csv_writer_free(md_csv_writer *writer) {
    md_buffer_free(&writer->bones);
    md_buffer_free(&writer->scratch);
}

void md_csv_add_column_name(md_buffer *out, md_stream stream, int field) {
    const md_stream_info *info = &md_stream_table[stream];
    md_buffer_printf(out, "%s%s%s.%s", info->key, info->part ? "." : "", info->part ? info->part : "",
                     info->fields[field].name);
}

void md_csv_add_header(md_csv_writer *writer, md_buffer *out) {
    md_buffer_add_text(out, "timestamp,source,id,frequency,gyroscopeScale");
    MD_EACH_STREAM(stream, writer->streams & (MD_READINGS | MD_BIT(MD_STATUS))) {
        for (int field = 0; field < md_stream_table[stream].field_count; field++) {
            md_buffer_add_text(out, ",");
            md_csv_add_column_name(out, stream, field);
        }
    }
    md_buffer_add_text(out, ",control");
    if (writer->streams & MD_STROKE)
        md_buffer_add_text(out, ",stroke.event,stroke.x,stroke.y,stroke.vx,stroke.vy,stroke.points,stroke.prediction");
    for (int bone = 0; bone < bone_count(writer); bone++)
        for (int field = 0; field < md_stream_table[MD_IK].field_count; field++)
            md_buffer_printf(out, ",ik.%s.%s", bone_name(writer, bone), md_stream_table[MD_IK].fields[field].name);
    md_buffer_add_text(out, "\n");
}

/* Appends `count` cells, which are empty if `values` is nullptr. */
static void add_cells(md_buffer *out, const double *values, int count, char *(*print)(char *, double)) {
    char *end = md_buffer_reserve(out, (size_t)count * (MD_NUMBER_BYTES + 1));
    for (int i = 0; i < count; i++) {
        *end++ = ',';
        if (values && isfinite(values[i])) end = print(end, values[i]);
    }
    out->size = (size_t)(end - out->data);
}

/* A file's controls are not known when its header is written, so they share one cell, as a JSON object. */
static void add_controls(md_csv_writer *writer, md_buffer *out, const md_frame *frame) {
    md_buffer_add_text(out, ",");
    if (!md_frame_has(frame, MD_CONTROL) || !frame->control_count) return;
    md_buffer *json = &writer->scratch;
    json->size = 0;
    for (int i = 0; i < frame->control_count; i++) {
        md_buffer_add_text(json, i ? "," : "{");
        md_json_add_text(json, frame->controls[i].name);
        md_buffer_add_text(json, ":");
        md_json_add_control(json, &frame->controls[i]);
    }
    md_buffer_add_text(json, "}");
    md_cell_add_quoted(out, (md_span){json->data, json->size});
}

static void point_values(const md_stroke_point *point, double values[4]) {
    memcpy(values, (double[]){point->position.x, point->position.y, point->velocity.x, point->velocity.y},
           4 * sizeof *values);
}

/* One cell of [[t, x, y, vx, vy], …]. */
static void add_points(md_buffer *out, const md_stroke_point *points, int count, double origin_ms) {
    md_buffer_add_text(out, ",");
    for (int i = 0; i < count; i++) {
        double values[4];
        point_values(&points[i], values);
        md_buffer_add_text(out, i ? "],[" : "\"[[");
        out->size =
            (size_t)(md_print_rounded(md_buffer_reserve(out, MD_NUMBER_BYTES), origin_ms + 1000 * points[i].time_s) -
                     out->data);
        add_cells(out, values, 4, md_print_rounded);
    }
    if (count) md_buffer_add_text(out, "]]\"");
}

static void add_stroke(md_buffer *out, const md_frame *frame) {
    md_frame_stroke stroke = frame->present & MD_STROKE ? frame->stroke : (md_frame_stroke){};
    double tip[4];
    if (stroke.point_count) point_values(&stroke.points[stroke.point_count - 1], tip);
    md_buffer_add_text(out, ",");
    if (stroke.event != MD_PEN_IDLE) md_buffer_add_text(out, md_pen_event_names[stroke.event]);
    add_cells(out, stroke.point_count ? tip : nullptr, 4, md_print_rounded);
    add_points(out, stroke.points, stroke.point_count, stroke.origin_ms);
    add_points(out, stroke.prediction, stroke.prediction_count, stroke.origin_ms);
}

static void add_bones(md_csv_writer *writer, md_buffer *out, const md_frame *frame) {
    int count = md_frame_has(frame, MD_IK) ? frame->bone_count : 0, written = 0;
    for (int column = 0, bone = 0; column < bone_count(writer); column++) {
        /* The bones mostly come in the order of the columns, so the search starts after the last one found. */
        int tried = 0;
        for (; tried < count && strcmp(frame->bones[bone % count].name, bone_name(writer, column)); tried++) bone++;
        double values[MD_MAX_FIELDS];
        if (tried < count) md_stream_values(frame, MD_IK, bone++ % count, values);
        add_cells(out, tried < count ? values : nullptr, md_stream_table[MD_IK].field_count, md_print_rounded);
        written += tried < count;
    }
    if (written < count) writer->left_out |= MD_BIT(MD_IK);
}

void md_csv_add_row(md_csv_writer *writer, md_buffer *out, const md_frame *frame) {
    writer->left_out |= frame->present & ~(writer->streams | MD_BIT(MD_CONTROL));
    md_json_add_number(out, frame->timestamp_ms);
    md_buffer_add_text(out, ",");
    md_cell_add_text(out, frame->source);
    md_buffer_add_text(out, ",");
    md_cell_add_text(out, frame->id);
    md_streams readings = frame->present & MD_READINGS;
    add_cells(out, readings ? &frame->readings[__builtin_ctz(readings)].frequency_hz : nullptr, 1, md_print_rounded);
    add_cells(out, md_frame_has(frame, MD_GYROSCOPE) ? &frame->gyroscope_scale : nullptr, 1, md_print_rounded);
    MD_EACH_STREAM(stream, writer->streams & MD_READINGS) {
        add_cells(out, md_frame_has(frame, stream) ? frame->readings[stream].values : nullptr,
                  md_stream_table[stream].field_count, md_print_rounded);
    }
    if (writer->streams & MD_BIT(MD_STATUS))
        md_buffer_add_text(out, !md_frame_has(frame, MD_STATUS) ? "," : frame->online ? ",1" : ",0");
    add_controls(writer, out, frame);
    if (writer->streams & MD_STROKE) add_stroke(out, frame);
    add_bones(writer, out, frame);
    md_buffer_add_text(out, "\n");
}
