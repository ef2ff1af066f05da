#include "filters/orientation/tilt.h"
#include "filters/lowpass.h"
#include "filters/orientation/axes.h"

constexpr double SMOOTHING_S = 0.06; /* of each low-pass */
constexpr double HEADING_RETURN_S = 2;
constexpr double STILL_ACCELERATION = 0.5; /* m/s² */
constexpr double FALLING = 0.2 * MD_G;     /* a weaker reading has no direction worth following */

void md_tilt_start(md_tilt *tilt, md_quat orientation) {
    md_vec3 gravity = md_scale(md_up(orientation), MD_G);
    *tilt = (md_tilt){.orientation = orientation, .smoothed = {gravity, gravity}};
}

void md_tilt_update(md_tilt *tilt, md_vec3 accelerometer, double step_s) {
    if (md_length(accelerometer) < FALLING) accelerometer = tilt->smoothed[0];
    double share = 1 - exp(-step_s / SMOOTHING_S);
    tilt->smoothed[0] = md_lerp(tilt->smoothed[0], accelerometer, share);
    tilt->smoothed[1] = md_lerp(tilt->smoothed[1], tilt->smoothed[0], share);
    bool still = md_length(md_sub(accelerometer, tilt->smoothed[1])) < STILL_ACCELERATION;
    tilt->still_s = still ? tilt->still_s + step_s : 0;

    md_quat level = md_level(tilt->orientation, md_rotate(tilt->orientation, tilt->smoothed[1]));
    tilt->rate = md_scale(md_quat_log(md_multiply(md_conjugate(tilt->orientation), level)), 1 / step_s);
    md_vec3 top = md_rotate(level, (md_vec3){0, 1, 0});
    double back = atan2(top.x, top.y) * (1 - top.z * top.z) * md_lowpass_share(step_s, HEADING_RETURN_S);
    tilt->orientation = md_multiply(md_about_vertical(back), level);
}
