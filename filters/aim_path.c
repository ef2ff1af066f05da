#include "filters/aim_path.h"
#include "filters/aim.h"

constexpr double POLAR_DEGREES = 70; /* of elevation; here aim.x already runs three times as fast as the hand */
constexpr double REJOIN_SHARE = 0.2; /* of each step, spent on returning to the aim */

static double wrapped(double degrees) { return degrees - 360 * rint(degrees / 360); }

static void take_step(md_aim_path *path, md_vec2 step) {
    if (path->twist != 0) {
        double sine = sin(path->twist), cosine = cos(path->twist);
        step = (md_vec2){cosine * step.x - sine * step.y, sine * step.x + cosine * step.y};
    }
    path->position = md_add2(path->position, step);
}

/* Draws on a flat map centred on the pole, where a straight pass is straight and a circle closes. */
static void cross_pole(md_aim_path *path, md_vec2 aim) {
    double side = copysign(1, aim.y + path->aim.y);
    double from_pole = 90 - side * path->aim.y, to_pole = 90 - side * aim.y;
    double around = (aim.x - path->aim.x) * MD_DEGREE;
    take_step(path, (md_vec2){to_pole * sin(around), side * (from_pole - to_pole * cos(around))});
    path->twist = remainder(path->twist + side * around, 2 * M_PI);
}

/* A pole leaves the path turned and shifted. Both are undone in proportion to the motion, so a still pen stays put. */
static void rejoin_aim(md_aim_path *path, md_vec2 aim, double travel, bool face_down) {
    /* A device that went over the top and is still on its back carries on the same way. */
    bool inverted = face_down && fabs(path->twist) > M_PI / 2;
    double excess = path->twist - (inverted ? copysign(M_PI, path->twist) : 0);
    path->twist -= md_clamp(excess, -travel * MD_DEGREE, travel * MD_DEGREE);
    if (inverted) return;
    md_vec2 offset = {wrapped(aim.x - path->position.x), aim.y - path->position.y};
    double distance = md_length2(offset), allowed = REJOIN_SHARE * travel;
    path->position = md_add2(path->position, distance > allowed ? md_scale2(offset, allowed / distance) : offset);
}

md_aim_path md_aim_path_start(md_quat relative) {
    md_vec2 aim = md_aim(relative);
    return (md_aim_path){.position = aim, .aim = aim};
}

void md_aim_path_follow(md_aim_path *path, md_quat relative) {
    md_vec2 aim = md_aim(relative);
    if (md_max(fabs(aim.y), fabs(path->aim.y)) > POLAR_DEGREES) {
        cross_pole(path, aim);
    } else {
        md_vec2 step = {wrapped(aim.x - path->aim.x), aim.y - path->aim.y};
        take_step(path, step);
        rejoin_aim(path, aim, md_length2(step), md_rotate(relative, (md_vec3){0, 0, 1}).z < 0);
    }
    path->aim = aim;
}
