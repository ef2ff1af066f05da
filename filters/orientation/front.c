#include "filters/orientation/front.h"

constexpr double GLIDE_S = 0.25;
constexpr double NEARLY_VERTICAL = 0.985; /* cos 10° */

double md_heading(md_quat orientation) {
    md_vec3 ahead = md_rotate(orientation, (md_vec3){0, 1, 0});
    if (fabs(ahead.z) > NEARLY_VERTICAL) ahead = md_rotate(orientation, (md_vec3){0, 0, -ahead.z});
    return atan2(ahead.x, ahead.y);
}

/* The glide starts and ends at rest. */
static double present_angle(const md_front *front) {
    double left = front->left_s / GLIDE_S;
    return front->angle - front->swing * left * left * (3 - 2 * left);
}

void md_front_recenter(md_front *front, md_quat steady) {
    double from = present_angle(front);
    front->angle = md_heading(steady);
    front->swing = remainder(front->angle - from, 2 * M_PI);
    front->left_s = GLIDE_S;
}

md_quat md_front_apply(md_front *front, md_quat steady, double step_s) {
    if (front->left_s > 0) {
        front->left_s = md_max(0, front->left_s - step_s);
        front->sine = sin(present_angle(front) / 2);
        front->cosine = cos(present_angle(front) / 2);
    }
    if (front->sine == 0) return steady;
    return md_multiply((md_quat){0, 0, front->sine, front->cosine}, steady);
}
