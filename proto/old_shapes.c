#include "proto/old_shapes.h"

void md_put_comote_v2(md_osc_writer *writer, md_osc_sender *sender, const md_frame *frame, md_streams streams) {
    constexpr md_streams SENT = MD_BIT(MD_ACCELEROMETER) | MD_BIT(MD_MAGNETOMETER) | MD_BIT(MD_HEADING);
    MD_EACH_STREAM(stream, streams & SENT) {
        md_vec3 v = md_frame_vec3(frame, stream), rate = {};
        if (stream == MD_HEADING) v = (md_vec3){v.z, v.x, v.y};
        if (streams & MD_BIT(MD_GYROSCOPE)) rate = md_scale(md_frame_vec3(frame, MD_GYROSCOPE), 1 / MD_DEGREE);
        double values[] = {1000 / frame->readings[stream].frequency_hz, v.x, v.y, v.z, rate.z, rate.x, rate.y};
        bool is_motion = stream == MD_ACCELEROMETER;
        md_osc_put(writer, &sender->layouts[MD_SHAPE_COMOTE_V2], stream, is_motion ? "fffffff" : "ffff", values,
                   "/comote/%s/%s", sender->lone_id, is_motion ? "devicemotion" : md_stream_table[stream].name);
    }
}

/* Places among the 22 values. */
enum { TEMPERATURE = 9, SWITCHES = 10, ANALOG = 12, QUATERNION = 14, ANGLES = 18, HEADING = 21 };

static void set_axes(double *wire, md_vec3 v, double scale, double z_sign) {
    wire[0] = -v.y * scale;
    wire[1] = v.x * scale;
    wire[2] = v.z * scale * z_sign;
}

/* The wire's quaternion is w x y z into north, west, up, and its angles are Z-Y-X. */
static void set_orientation(double *wire, md_quat v3) {
    md_quat q = {v3.x, v3.y, -v3.w, v3.z};
    md_vec3 first_axis = md_rotate(md_quat_unit(q), (md_vec3){1, 0, 0});
    md_vec3 up = md_unrotate(md_quat_unit(q), (md_vec3){0, 0, 1});
    memcpy(wire + QUATERNION, (double[]){q.w, q.x, q.y, q.z}, 4 * sizeof *wire);
    wire[HEADING] = wire[ANGLES] = atan2(first_axis.y, first_axis.x) / MD_DEGREE;
    wire[ANGLES + 1] = -asin(md_clamp(up.x, -1, 1)) / MD_DEGREE;
    wire[ANGLES + 2] = atan2(up.y, up.z) / MD_DEGREE;
}

/* Returns whether a switch changed. */
static bool set_controls(double *wire, const md_frame *frame) {
    static const struct {
        const char *name;
        int atom, place;
    } sources[] = {{"button1", 0, SWITCHES},     {"button2", 0, SWITCHES + 1}, {"buttonA", 0, SWITCHES},
                   {"buttonB", 0, SWITCHES + 1}, {"key", 0, SWITCHES},         {"key", 1, SWITCHES + 1},
                   {"analog1", 0, ANALOG},       {"analog2", 0, ANALOG + 1}};
    bool changed = false;
    for (size_t i = 0; i < MD_COUNT(sources); i++) {
        const md_control *control = md_frame_control(frame, sources[i].name);
        if (!control || sources[i].atom >= control->atom_count) continue;
        bool is_switch = sources[i].place < ANALOG;
        wire[sources[i].place] = control->atoms[sources[i].atom].number * (is_switch ? 1 : 4095);
        changed |= is_switch && control->is_event;
    }
    return changed;
}

void md_put_riot_v2(md_osc_writer *writer, md_osc_sender *sender, const md_frame *frame, md_streams streams) {
    double *wire = sender->riot_v2_values;
    if (streams & MD_BIT(MD_ACCELEROMETER)) set_axes(wire, md_frame_vec3(frame, MD_ACCELEROMETER), 1 / MD_G, 1);
    if (streams & MD_BIT(MD_GYROSCOPE)) set_axes(wire + 3, md_frame_vec3(frame, MD_GYROSCOPE), 1e-3 / MD_DEGREE, 1);
    if (streams & MD_BIT(MD_MAGNETOMETER)) set_axes(wire + 6, md_frame_vec3(frame, MD_MAGNETOMETER), 0.01, -1);
    if (streams & MD_BIT(MD_THERMOMETER)) wire[TEMPERATURE] = frame->readings[MD_THERMOMETER].values[0];
    if (streams & MD_BIT(MD_ABSOLUTE_QUATERNION))
        set_orientation(wire, md_frame_quat(frame, MD_ABSOLUTE_QUATERNION));
    else if (streams & MD_BIT(MD_RELATIVE_QUATERNION))
        set_orientation(wire, md_frame_quat(frame, MD_RELATIVE_QUATERNION));
    else if (!sender->layouts[MD_SHAPE_RIOT_V2].bytes.size)
        set_orientation(wire, MD_IDENTITY);
    if (streams & MD_BIT(MD_HEADING)) wire[HEADING] = 180 - frame->readings[MD_HEADING].values[0];
    /* A press goes out at once, with the last sample, since it may be over before the next. */
    bool switched = streams & MD_BIT(MD_CONTROL) && set_controls(wire, frame);
    if (streams & MD_BIT(MD_ACCELEROMETER) || switched)
        md_osc_put(writer, &sender->layouts[MD_SHAPE_RIOT_V2], 0, "ffffffffffffffffffffff", wire, "/%s/raw",
                   sender->lone_id);
}
