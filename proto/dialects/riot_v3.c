/* R-IoT 3 firmware. It uses v3's addresses but sends no frequency, which is how it is told from a sender of true v3:
 * only its values are converted, so that nothing is converted twice. */
#include "proto/dialects/dialects.h"

/* Notes the firmware that a message gives away. The dialects count backwards from 3.20. */
static void is_at_most(md_frame *frame, md_dialect dialect) {
    if (frame->dialect < dialect) md_frame_set_dialect(frame, dialect);
}

/* Takes the first `kept` arguments as a reading, and the last of `least` to `most` as its timestamp. */
static bool take_reading(md_osc_input *input, md_stream stream, int kept, int least, int most) {
    double numbers[5];
    if (!md_osc_numbers(input, numbers, least, most)) return false;
    double timestamp_ms = numbers[input->message->count - 1];
    md_frame *frame = md_osc_frame(input, MD_BIT(stream), MD_DIALECT_RIOT_V3);
    md_reading *reading = md_frame_set(frame, stream, NAN, NAN, NAN, NAN);
    for (int i = 0; i < kept; i++) reading->values[i] = numbers[i];
    reading->timestamp_ms = timestamp_ms;
    is_at_most(frame, MD_DIALECT_RIOT_V3);
    return md_decoder_check_time(input->decoder, timestamp_ms);
}

static bool take_control(md_osc_input *input, const char *name, md_dialect dialect) {
    if (!md_osc_control(input, name, true, dialect)) return false;
    is_at_most(input->frame, dialect);
    return true;
}

/* The add-on's orientation replaces the board's own, whichever comes first. */
static bool take_quaternion(md_osc_input *input, bool is_add_on) {
    if (input->frame && is_add_on && !input->has_add_on) input->frame->present &= ~MD_BIT(MD_ABSOLUTE_QUATERNION);
    if (input->frame && !is_add_on && input->has_add_on) return true;
    bool taken = take_reading(input, MD_ABSOLUTE_QUATERNION, 4, 5, 5);
    input->has_add_on = is_add_on;
    return taken;
}

bool md_take_riot_v3(md_osc_input *input) {
    int count = input->message->count;
    double unused[4];
    if (md_key_is(input, "temperature")) return take_reading(input, MD_THERMOMETER, 1, 3, 4);
    if (md_key_is(input, "analog")) return take_control(input, "analog", MD_DIALECT_RIOT_V3);
    if (md_key_is(input, "message")) return md_osc_control(input, "message", false, MD_DIALECT_RIOT_V3);
    if (md_key_is(input, "bno055")) return take_control(input, "bno055", MD_DIALECT_RIOT_V3_18);
    if (md_key_is(input, "bno055/quaternion")) return take_quaternion(input, true);
    if (md_key_is(input, "bno055/euler")) return md_osc_numbers(input, unused, 4, 4);
    if (md_key_is(input, "control/s") && input->frame && input->frame->dialect >= MD_DIALECT_RIOT_V3)
        return take_control(input, "key", MD_DIALECT_RIOT_V3_19);
    if (md_key_is(input, "battery"))
        return strcmp(input->message->types, "fii") ? md_take_v3(input) : take_reading(input, MD_BATTERY, 2, 3, 3);

    int stream = md_stream_find(input->key, input->key_length);
    if (stream < 0 || !(MD_BIT(stream) & MD_SENSORS) || count != md_stream_table[stream].field_count + 1)
        return md_take_v3(input);
    if (stream == MD_ABSOLUTE_QUATERNION) return take_quaternion(input, false);
    /* Its angles follow no one convention: they are worked out again from the quaternion. */
    if (stream == MD_ABSOLUTE_EULER) return md_osc_numbers(input, unused, 4, 4);
    return take_reading(input, stream, count - 1, count, count);
}

static void replace(md_reading *reading, md_vec3 v) {
    reading->values[0] = v.x;
    reading->values[1] = v.y;
    reading->values[2] = v.z;
}

static void convert_before_3_20(md_frame *frame) {
    md_reading *readings = frame->readings;
    if (md_frame_has(frame, MD_GYROSCOPE)) {
        md_vec3 rate = md_scale(md_frame_vec3(frame, MD_GYROSCOPE), MD_DEGREE);
        bool z_first = frame->dialect == MD_DIALECT_RIOT_V3_18;
        replace(&readings[MD_GYROSCOPE], z_first ? (md_vec3){rate.y, rate.z, rate.x} : rate);
    }
    if (md_frame_has(frame, MD_GRAVITY)) {
        md_vec3 gravity = md_scale(md_frame_vec3(frame, MD_GRAVITY), MD_G);
        replace(&readings[MD_GRAVITY], (md_vec3){-gravity.y, gravity.x, gravity.z});
    }
    if (md_frame_has(frame, MD_HEADING))
        readings[MD_HEADING].values[0] = md_compass_degrees(readings[MD_HEADING].values[0]);
    /* Where the barometer's timestamp belongs, these versions put the bits of a temperature. */
    readings[MD_BAROMETER].timestamp_ms =
        md_frame_has(frame, MD_ACCELEROMETER) ? readings[MD_ACCELEROMETER].timestamp_ms : NAN;
}

void md_finish_riot_v3(md_frame *frame) {
    if (frame->dialect != MD_DIALECT_RIOT_V3) convert_before_3_20(frame);
    const md_reading *quaternion = &frame->readings[MD_ABSOLUTE_QUATERNION];
    if (md_frame_has(frame, MD_ABSOLUTE_QUATERNION) && isnan(quaternion->frequency_hz)) {
        frame->timestamp_ms = quaternion->timestamp_ms;
        md_frame_set_absolute(frame, md_from_north_west_up(md_frame_quat(frame, MD_ABSOLUTE_QUATERNION)));
    }
}
