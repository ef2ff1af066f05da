/* R-IoT 1 and 2: /<id>/raw, whose number of arguments names the firmware, and a few messages beside it. */
#include "proto/dialects/dialects.h"

constexpr int MOST_ARGUMENTS = 64;
constexpr double ANALOG_FULL_SCALE = 4095;

static double celsius(double counts) { return counts / 8 + 21; }

/* `wire` is the accelerometer in g, the gyroscope in deg/ms and the magnetometer in gauss. IRCAM's board has its top
 * half a turn from BITalino's, which `top` (1 or -1) says. */
static void set_sensors(md_frame *frame, const double *wire, double top) {
    const double *a = wire, *r = wire + 3, *m = wire + 6;
    md_frame_set_vec3(frame, MD_ACCELEROMETER, md_scale((md_vec3){-top * a[1], top * a[0], a[2]}, MD_G));
    md_frame_set_vec3(frame, MD_GYROSCOPE, md_scale((md_vec3){-top * r[1], top * r[0], r[2]}, 1000 * MD_DEGREE));
    md_frame_set_vec3(frame, MD_MAGNETOMETER, md_scale((md_vec3){-top * m[1], top * m[0], -m[2]}, 100));
}

static void set_heading(md_frame *frame, double degrees) {
    md_frame_set(frame, MD_HEADING, md_compass_degrees(degrees), -1, -1, 0);
}

static void set_ircam_orientation(md_frame *frame, const double *wxyz) {
    md_frame_set_absolute(frame, md_from_north_west_up((md_quat){wxyz[1], wxyz[2], wxyz[3], wxyz[0]}));
}

static bool add_number(md_osc_input *input, const char *name, double value) {
    return md_decoder_add_numbers(input->decoder, input->frame, name, &value, 1);
}

static bool add_analog(md_osc_input *input, const double *counts) {
    return add_number(input, "analog1", counts[0] / ANALOG_FULL_SCALE) &&
           add_number(input, "analog2", counts[1] / ANALOG_FULL_SCALE);
}

/* The firmware of 2017 has one switch only, and its temperature in counts. */
static bool take_bitalino(md_osc_input *input, const double *wire, bool from_2017) {
    md_frame *frame = md_osc_frame(input, MD_ALL_STREAMS, MD_DIALECT_RIOT_V2_BITALINO);
    const double *analog = wire + (from_2017 ? 11 : 12), *wxyz = analog + 2, *angles = wxyz + 4;
    set_sensors(frame, wire, -1);
    md_frame_set(frame, MD_THERMOMETER, from_2017 ? celsius(wire[9]) : wire[9], 0, 0, 0);
    md_frame_set_absolute(frame, (md_quat){wxyz[1], wxyz[2], wxyz[0], -wxyz[3]});
    set_heading(frame, 180 - angles[3]);
    return add_number(input, "button1", wire[10]) && (from_2017 || add_number(input, "button2", wire[11])) &&
           add_analog(input, analog);
}

/* The twelve values that versions 1 and 2 of IRCAM's firmware share, in the units of version 2. */
static bool take_ircam_start(md_osc_input *input, const double *wire, md_dialect dialect) {
    md_frame *frame = md_osc_frame(input, MD_ALL_STREAMS, dialect);
    double volts = wire[0] / 877;
    md_frame_set(frame, MD_BATTERY, md_clamp((volts - 3.5) / 0.4, 0, 1), 0, NAN, NAN);
    set_sensors(frame, wire + 2, 1);
    md_frame_set(frame, MD_THERMOMETER, celsius(wire[11]), 0, 0, 0);
    return add_number(input, "button1", wire[1]);
}

static bool take_ircam(md_osc_input *input, const double *wire) {
    if (!take_ircam_start(input, wire, MD_DIALECT_RIOT_V2_IRCAM)) return false;
    set_ircam_orientation(input->frame, wire + 12);
    set_heading(input->frame, -wire[19]);
    return true;
}

static bool take_v1(md_osc_input *input, double *counts) {
    counts[1] = 1 - counts[1]; /* its switch reads 0 when pressed */
    for (int i = 2; i < 11; i++) counts[i] *= i < 5 ? 1. / 4096 : 2. / 32768;
    return take_ircam_start(input, counts, MD_DIALECT_RIOT_V1);
}

static bool is_rotation(const double *q) {
    return fabs(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3] - 1) < 0.05;
}

static bool take_raw(md_osc_input *input) {
    double wire[MOST_ARGUMENTS];
    int count = input->message->count;
    if (!md_osc_numbers(input, wire, 12, MOST_ARGUMENTS) || !md_decoder_check(input->decoder, "raw", wire, count))
        return false;
    /* A modified firmware adds values at the end. Its first is a battery's counts or an acceleration in g. */
    bool has_battery = wire[0] > 100;
    bool like_ircam = count >= 20 && has_battery && is_rotation(wire + 12);
    bool like_bitalino = count >= 22 && !has_battery && is_rotation(wire + 14);
    int used = count == 20 || like_ircam ? 20 : like_bitalino ? 22 : count;
    if (used != 12 && (used < 20 || used > 22))
        return md_refuse(input->decoder, MD_REFUSED_UNKNOWN, "%.200s has %d arguments; R-IoTs send 12, 20, 21 or 22",
                         input->message->address, count);
    bool taken = used == 12   ? take_v1(input, wire)
                 : used == 20 ? take_ircam(input, wire)
                              : take_bitalino(input, wire, used == 21);
    return taken &&
           (used == count || md_decoder_add_numbers(input->decoder, input->frame, "extra", wire + used, count - used));
}

bool md_take_riot_v1_v2(md_osc_input *input) {
    static const char *const controls[] = {"message", "bitalino", "acc-intensity", "gyr-intensity", "freefall",
                                           "kick",    "shake",    "spin",          "still"};
    double wire[4];
    if (md_key_is(input, "raw")) return take_raw(input);
    if (md_key_is(input, "analog")) {
        if (!md_osc_numbers(input, wire, 2, 2)) return false;
        md_osc_frame(input, MD_BIT(MD_CONTROL), MD_DIALECT_RIOT_V1);
        return add_analog(input, wire);
    }
    if (md_key_is(input, "quat")) {
        if (!md_osc_numbers(input, wire, 4, 4)) return false;
        set_ircam_orientation(md_osc_frame(input, MD_ABSOLUTE, MD_DIALECT_RIOT_V1), wire);
        return true;
    }
    if (md_key_is(input, "euler")) {
        if (!md_osc_numbers(input, wire, 4, 4)) return false;
        set_heading(md_osc_frame(input, MD_BIT(MD_HEADING), MD_DIALECT_RIOT_V1), -wire[3]);
        return md_decoder_check(input->decoder, "euler", wire, 4);
    }
    md_dialect dialect = md_key_is(input, "bitalino") ? MD_DIALECT_RIOT_V2_BITALINO : MD_DIALECT_RIOT_V1;
    for (size_t i = 0; i < MD_COUNT(controls); i++)
        if (md_key_is(input, controls[i])) return md_osc_control(input, controls[i], false, dialect);
    return md_osc_skip(input);
}
