#include "filters/orientation/rest.h"

constexpr double MEMORY_S = 0.5;
constexpr double RATE_NOISE = 0.03;        /* rad/s */
constexpr double ACCELERATION_NOISE = 0.5; /* m/s² */
constexpr double CREEP = 0.1;              /* m/s²: a mean that moves further is a slow tilt */
constexpr double RATE_CREEP = 0.01;        /* rad/s */
constexpr double USUAL_BIAS = 0.035;       /* rad/s: a steady rate above this may be a slow turn */
constexpr double LARGEST_BIAS = 0.35;      /* rad/s */

static bool within(md_vec3 a, md_vec3 b, double distance) {
    md_vec3 difference = md_sub(a, b);
    return md_dot(difference, difference) < distance * distance;
}

void md_rest_update(md_rest *rest, md_vec3 gyroscope, md_vec3 accelerometer, double step_s) {
    if (!within(gyroscope, rest->gyroscope, RATE_NOISE) ||
        !within(accelerometer, rest->accelerometer, ACCELERATION_NOISE) ||
        !within(rest->first_gyroscope, rest->gyroscope, RATE_CREEP) ||
        !within(rest->first_accelerometer, rest->accelerometer, CREEP)) {
        *rest = (md_rest){gyroscope, accelerometer, gyroscope, accelerometer, 0};
        return;
    }
    rest->steady_s += step_s;
    double share = step_s / (step_s + md_min(rest->steady_s, MEMORY_S));
    rest->gyroscope = md_lerp(rest->gyroscope, gyroscope, share);
    rest->accelerometer = md_lerp(rest->accelerometer, accelerometer, share);
    if (rest->steady_s < MEMORY_S) {
        rest->first_gyroscope = rest->gyroscope;
        rest->first_accelerometer = rest->accelerometer;
    }
}

double md_rest_duration(const md_rest *rest, md_vec3 bias, bool is_measured) {
    if (rest->steady_s == 0 || !within(rest->gyroscope, (md_vec3){}, LARGEST_BIAS)) return 0;
    /* A measured bias gives way only to a smaller one, in case it was itself a slow turn. */
    double usual = is_measured ? md_length(bias) : USUAL_BIAS;
    if (within(rest->gyroscope, (md_vec3){}, md_min(usual, USUAL_BIAS)) ||
        within(rest->gyroscope, bias, USUAL_BIAS / 2))
        return rest->steady_s;
    /* Only a turn about the vertical leaves the accelerometer steady, so any other steady rate is a large bias. */
    md_vec3 tipping = md_cross(rest->gyroscope, md_unit(rest->accelerometer));
    return rest->steady_s > 2 * MEMORY_S && !within(tipping, (md_vec3){}, USUAL_BIAS / 2) ? rest->steady_s : 0;
}
