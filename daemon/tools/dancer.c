#include "daemon/tools/dancer.h"

constexpr double REACH_M = 0.55;
constexpr double MOVING_SHARE = 0.52;         /* of each cycle */
constexpr md_vec3 EARTH_FIELD = {0, 21, -43}; /* µT, east, north, up */
constexpr double ACCELEROMETER_NOISE = 0.02;  /* m/s² */
constexpr double GYROSCOPE_NOISE = 0.002;     /* rad/s */
constexpr double GYROSCOPE_BIAS = 0.002;      /* rad/s */
constexpr double MAGNETOMETER_NOISE = 0.3;    /* µT */

/* Uniform, which costs less than a Gaussian and does as well here. */
static md_vec3 noise(md_random *random, double deviation) {
    double most = deviation * sqrt(3);
    double x = md_between(random, -most, most), y = md_between(random, -most, most);
    return (md_vec3){x, y, md_between(random, -most, most)};
}

md_dancer md_dancer_new(uint64_t seed, int index) {
    md_dancer dancer = {.noise = {seed << 32 ^ (uint64_t)index}};
    md_random *random = &dancer.noise;
    dancer.cycle_s = md_between(random, 4.2, 5.8);
    dancer.first_rest_s = md_between(random, 0.3, 2.2);
    dancer.sweep_rad = md_between(random, 3.4, 5.2);
    if (md_uniform(random) < 0.5) dancer.sweep_rad *= -1;
    dancer.start_rad = md_between(random, 0, 2 * M_PI);
    dancer.width_rad = md_between(random, 25, 45) * MD_DEGREE;
    dancer.height_rad = md_between(random, 14, 24) * MD_DEGREE;
    dancer.loops = md_between(random, 3.6, 4.6);
    dancer.loop_rad = md_between(random, 11, 14) * MD_DEGREE;
    dancer.heading_rad = md_between(random, -M_PI, M_PI);
    dancer.gyroscope_bias = noise(random, GYROSCOPE_BIAS);
    return dancer;
}

/* How far round its figure the hand is. Speed and acceleration start and end at zero. */
static double progress_rad(const md_dancer *dancer, double time_s) {
    double cycles = md_max(time_s - dancer->first_rest_s, 0) / dancer->cycle_s;
    double done = md_min((cycles - floor(cycles)) / MOVING_SHARE, 1);
    /* The speed is 1 - cos⁴(π done), which holds longer near its peak than a sine would. */
    double sine = sin(2 * M_PI * done), cosine = cos(2 * M_PI * done);
    double eased = done - sine * (4 + cosine) / (10 * M_PI);
    return dancer->start_rad + dancer->sweep_rad * (floor(cycles) + eased);
}

/* The top of the sensor traces an ellipse with loops on it, while the wrist rolls. */
static md_quat orientation_at(const md_dancer *dancer, double time_s) {
    double along = progress_rad(dancer, time_s), loop = dancer->loops * along;
    double yaw = dancer->heading_rad + dancer->width_rad * cos(along) + dancer->loop_rad * cos(loop);
    double pitch = 10 * MD_DEGREE + dancer->height_rad * sin(along) + dancer->loop_rad * sin(loop);
    double roll = 30 * MD_DEGREE * sin(0.7 * along);
    return md_multiply(
        md_multiply((md_quat){0, 0, sin(yaw / 2), cos(yaw / 2)}, (md_quat){sin(pitch / 2), 0, 0, cos(pitch / 2)}),
        (md_quat){0, sin(roll / 2), 0, cos(roll / 2)});
}

/* Like a real sensor's, the readings are means over the period. */
md_worn_reading md_dancer_sense(md_dancer *dancer, double time_s, double period_s) {
    md_quat before = orientation_at(dancer, time_s - period_s), middle = orientation_at(dancer, time_s - period_s / 2);
    md_quat now = orientation_at(dancer, time_s);
    constexpr md_vec3 hand = {0, REACH_M, 0};
    md_vec3 bend = md_sub(md_add(md_rotate(before, hand), md_rotate(now, hand)), md_scale(md_rotate(middle, hand), 2));
    md_vec3 felt = md_add(md_scale(bend, 4 / (period_s * period_s)), (md_vec3){0, 0, MD_G});
    md_vec3 rate = md_scale(md_quat_log(md_multiply(md_conjugate(before), now)), 1 / period_s);

    md_worn_reading sensed = {.orientation = now};
    sensed.accelerometer = md_add(md_unrotate(middle, felt), noise(&dancer->noise, ACCELEROMETER_NOISE));
    sensed.gyroscope = md_add(md_add(rate, dancer->gyroscope_bias), noise(&dancer->noise, GYROSCOPE_NOISE));
    sensed.magnetometer = md_add(md_unrotate(middle, EARTH_FIELD), noise(&dancer->noise, MAGNETOMETER_NOISE));
    return sensed;
}
