#include "filters/orientation/pipo.h"

constexpr double PIPO_WEIGHT = 0.9677;
constexpr double SC_MOTION_WEIGHT = 0.9;
constexpr double ON_EDGE = 0.1; /* below this share of gravity on z, the two tilt angles mean nothing */

static double component(double angle, double other_angle) {
    double slant = cos(angle) * tan(other_angle);
    return sin(angle) / sqrt(1 + slant * slant);
}

/* `turn` is what the step adds to the tilts towards the R-IoT's x and y. */
static md_vec3 blend(md_pipo *pipo, md_vec3 accelerometer, md_vec2 turn, double weight) {
    md_vec3 measured = md_unit((md_vec3){-accelerometer.y / MD_G, accelerometer.x / MD_G, accelerometer.z / MD_G});
    double tilt_x = atan2(pipo->up.x, pipo->up.z) + turn.x, tilt_y = atan2(pipo->up.y, pipo->up.z) + turn.y;
    md_vec3 turned = {component(tilt_x, tilt_y), component(tilt_y, tilt_x), 0};
    turned.z = copysign(sqrt(md_max(0, 1 - md_dot(turned, turned))), cos(tilt_x));
    md_vec3 blended = md_unit(md_lerp(measured, turned, weight));
    pipo->up = pipo->primed && fabs(blended.z) >= ON_EDGE ? blended : measured;
    pipo->primed = true;
    return md_scale((md_vec3){pipo->up.y, -pipo->up.x, pipo->up.z}, MD_G);
}

md_vec3 md_pipo_update(md_pipo *pipo, md_vec3 accelerometer, md_vec3 gyroscope, double step_s, double weight) {
    md_vec2 turn = {-gyroscope.x * step_s, -gyroscope.y * step_s};
    return blend(pipo, accelerometer, turn, isnan(weight) ? PIPO_WEIGHT : weight);
}

md_vec3 md_sc_motion_update(md_pipo *pipo, md_vec3 accelerometer, md_vec3 gyroscope, double step_s, double weight) {
    md_vec2 turn = {-gyroscope.y * MD_DEGREE * step_s, -gyroscope.z * MD_DEGREE * step_s};
    return blend(pipo, accelerometer, turn, isnan(weight) ? SC_MOTION_WEIGHT : weight);
}
