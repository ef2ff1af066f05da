/* A simulated hand that holds an imperfect sensor, feeding the motion filter. */
#pragma once
#include "filters/motion.h"
#include "filters/random.h"

constexpr md_vec3 EARTH_FIELD = {0, 20, -42}; /* µT */

typedef struct {
    md_quat pose; /* the truth: device to east, north, up */
    double time_s, period_s;

    double noise; /* 1 for a phone's sensors, 0 for perfect ones */
    md_vec3 gyroscope_bias;
    double gyroscope_scale;                      /* true over reported */
    double gyroscope_range, accelerometer_range; /* on each axis */
    double magnetometer_delay_s;
    md_vec3 magnet; /* µT, added to the world's field */
    md_random random;

    md_motion_params params;
    md_motion_sample sample;
    md_clock clock;
    md_motion motion;
} hand;

static inline void hold(hand *it, md_quat pose, double noise) {
    *it = (hand){
        .pose = pose,
        .period_s = 0.01,
        .noise = noise,
        .gyroscope_scale = 1,
        .gyroscope_range = 35,
        .accelerometer_range = 16 * MD_G,
        .params = {MD_GRAVITY_FUSION, NAN},
        .sample = {.has_gyroscope = true, .wants_orientation = true, .gyroscope_scale = 1, .frequency_hz = NAN},
    };
    md_motion_init(&it->motion, nullptr);
}

static inline md_vec3 read_sensor(hand *it, md_vec3 truth, double deviation, double range) {
    md_vec3 noise = {md_gaussian(&it->random), md_gaussian(&it->random), md_gaussian(&it->random)};
    md_vec3 v = md_add(truth, md_scale(noise, deviation * it->noise));
    return (md_vec3){md_clamp(v.x, -range, range), md_clamp(v.y, -range, range), md_clamp(v.z, -range, range)};
}

/* Moves for one period, and leaves the readings in `sample`. `rate` is in the device frame, the other in the world's.
 */
static inline void sense(hand *it, md_vec3 rate, md_vec3 acceleration) {
    md_quat half = md_quat_exp(md_scale(rate, it->period_s / 2)), midway = md_multiply(it->pose, half);
    it->pose = md_quat_unit(md_multiply(midway, half));
    it->time_s += it->period_s;
    md_quat delayed = md_multiply(it->pose, md_quat_exp(md_scale(rate, -it->magnetometer_delay_s)));
    md_vec3 force = md_unrotate(midway, md_add(acceleration, (md_vec3){0, 0, MD_G}));
    md_vec3 reported = md_add(md_scale(rate, 1 / it->gyroscope_scale), it->gyroscope_bias);
    it->sample.accelerometer = read_sensor(it, force, 0.03, it->accelerometer_range);
    it->sample.gyroscope = read_sensor(it, reported, 0.002, it->gyroscope_range);
    it->sample.magnetometer = read_sensor(it, md_unrotate(delayed, md_add(EARTH_FIELD, it->magnet)), 0.5, 4900);
}

static inline void send_sample(hand *it) {
    md_tick tick = md_clock_tick(&it->clock, 1000 * it->time_s, NAN, it->time_s);
    md_motion_update(&it->motion, &it->params, &it->sample, tick);
}

static inline void move(hand *it, md_vec3 rate, md_vec3 acceleration, double duration_s) {
    for (long left = lround(duration_s / it->period_s); left > 0; left--) {
        sense(it, rate, acceleration);
        send_sample(it);
    }
}

static inline void keep_still(hand *it, double duration_s) { move(it, (md_vec3){}, (md_vec3){}, duration_s); }

/* One period of a dance that never pauses, with turns of up to 5 rad/s and accelerations of up to 1 g. */
static inline void sense_dance(hand *it) {
    double t = it->time_s;
    sense(it, (md_vec3){3 * sin(2.1 * t), 2.5 * sin(3.3 * t + 1), 3 * sin(1.3 * t + 2)},
          (md_vec3){6 * cos(7.1 * t), 6 * cos(5.3 * t), 4 * cos(8.9 * t)});
}

static inline void dance(hand *it, double duration_s) {
    for (long left = lround(duration_s / it->period_s); left > 0; left--) {
        sense_dance(it);
        send_sample(it);
    }
}

static inline double tilt_error_deg(const hand *it) {
    return md_angle_between(it->motion.estimate.gravity, md_up(it->pose)) / MD_DEGREE;
}

static inline double degrees_between(md_quat a, md_quat b) {
    return md_length(md_quat_log(md_multiply(a, md_conjugate(b)))) / MD_DEGREE;
}

static inline double total_error_deg(const hand *it) { return degrees_between(it->motion.estimate.absolute, it->pose); }

/* Carries on for three minutes, and returns the last time at which the error was above the bound. */
static inline double recovery_s(hand *it, void (*carry_on)(hand *, double), double (*error_deg)(const hand *),
                                double bound_deg) {
    double start_s = it->time_s, last_s = 0;
    while (it->time_s < start_s + 180) {
        carry_on(it, it->period_s);
        if (!(error_deg(it) <= bound_deg)) last_s = it->time_s - start_s;
    }
    return last_s;
}

/* Yaw to the right, pitch up and roll to the right, in degrees. */
static inline md_quat posed(double yaw, double pitch, double roll) {
    md_quat raised = md_multiply(md_about_vertical(-yaw * MD_DEGREE), md_quat_exp((md_vec3){pitch * MD_DEGREE, 0, 0}));
    return md_multiply(raised, md_quat_exp((md_vec3){0, roll * MD_DEGREE, 0}));
}
