/* CoMote 1 and 2, and 3 with its v2 switch on: the browser's devicemotion, with an interval in place of times. */
#include "proto/dialects/dialects.h"
#include "proto/json_reader.h"

static const char *const buttons[] = {"buttonA", "buttonB"};

static void set_reading(md_frame *frame, md_stream stream, md_vec3 v, double interval_ms) {
    md_frame_set(frame, stream, v.x, v.y, v.z, 0)->frequency_hz = interval_ms > 0 ? 1000 / interval_ms : NAN;
}

/* Alpha, beta and gamma are deg/s about z, x and y. */
static md_vec3 to_gyroscope(double alpha, double beta, double gamma) {
    return md_scale((md_vec3){beta, gamma, alpha}, MD_DEGREE);
}

bool md_take_comote_v2(md_osc_input *input) {
    const char *control = md_key_after(input, "control/");
    if (md_key_is(input, buttons[0]) || md_key_is(input, buttons[1])) control = input->key;
    if (control) return md_osc_control(input, control, false, MD_DIALECT_COMOTE_V2);

    md_stream stream = md_key_is(input, "devicemotion") ? MD_ACCELEROMETER
                       : md_key_is(input, "heading")    ? MD_HEADING
                                                        : MD_MAGNETOMETER;
    if (stream == MD_MAGNETOMETER && !md_key_is(input, "magnetometer")) return md_osc_skip(input);
    double wire[7];
    int count = stream == MD_ACCELEROMETER ? 7 : 4;
    if (!md_osc_numbers(input, wire, count, count)) return false;
    md_frame *frame = md_osc_frame(input, MD_BIT(stream), MD_DIALECT_COMOTE_V2);
    bool accuracy_first = stream == MD_HEADING;
    set_reading(frame, stream,
                accuracy_first ? (md_vec3){wire[2], wire[3], wire[1]} : (md_vec3){wire[1], wire[2], wire[3]}, wire[0]);
    if (stream == MD_ACCELEROMETER) set_reading(frame, MD_GYROSCOPE, to_gyroscope(wire[4], wire[5], wire[6]), wire[0]);
    return true;
}

static md_vec3 members(const cJSON *object, const char *first, const char *second, const char *third) {
    return (md_vec3){md_member_number(object, first), md_member_number(object, second),
                     md_member_number(object, third)};
}

bool md_take_comote_v2_json(md_decoder *decoder, md_frame *frame, const cJSON *object) {
    const cJSON *motion = md_member(object, "devicemotion");
    if (motion && !md_frame_has(frame, MD_ACCELEROMETER)) {
        double interval_ms = md_member_number(motion, "interval");
        set_reading(frame, MD_ACCELEROMETER, members(md_member(motion, "accelerationIncludingGravity"), "x", "y", "z"),
                    interval_ms);
        md_vec3 rate = members(md_member(motion, "rotationRate"), "alpha", "beta", "gamma");
        if (!isnan(rate.x) || !isnan(rate.y) || !isnan(rate.z))
            set_reading(frame, MD_GYROSCOPE, to_gyroscope(rate.x, rate.y, rate.z), interval_ms);
    }
    for (size_t i = 0; i < MD_COUNT(buttons); i++) {
        const cJSON *button = md_member(object, buttons[i]);
        if (button && !md_take_json_control(decoder, frame, button)) return false;
    }
    return true;
}
