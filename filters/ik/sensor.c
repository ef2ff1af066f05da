#include "filters/ik/sensor.h"

constexpr double SILENCE_S = 0.3;
constexpr double SILENT_PERIODS = 3; /* after the longer of these, a sensor has dropped out */
constexpr double FORESIGHT_S = 0.06; /* the longest that a sample is carried on at its rate */

/* A pose is held once the sensor has stayed near its own recent mean for a while: slower than about 10°/s. */
constexpr double RECENT_S = 0.3;
constexpr double HELD_S = 0.5;
constexpr double HELD_WITHIN = 3 * MD_DEGREE;

constexpr double CLEAR_TILT = 15 * MD_DEGREE; /* more than a performer leans without meaning to */
constexpr double LEAST_SHARE = 0.5;           /* of the tilt that the second pose asks of a bone */
constexpr double RESTRAPPED = 25 * MD_DEGREE; /* a first pose that is this far off does not fit the mounting */

constexpr md_vec3 UP = {0, 0, 1};
constexpr md_vec3 FRONT = {0, 1, 0};

void md_sensor_restart(md_sensor *sensor) {
    *sensor = (md_sensor){.time_s = -INFINITY, .mounting = sensor->mounting, .mounted = sensor->mounted};
}

bool md_sensor_live(const md_sensor *sensor, double time_s) {
    return time_s - sensor->time_s <= md_max(SILENCE_S, SILENT_PERIODS * sensor->period_s);
}

void md_sensor_update(md_sensor *sensor, md_quat steady, md_vec3 rate, double time_s) {
    double elapsed_s = md_max(time_s - sensor->time_s, 0);
    if (isfinite(elapsed_s)) sensor->period_s += 0.1 * (md_min(elapsed_s, 1) - sensor->period_s);
    if (md_sensor_live(sensor, time_s)) {
        md_quat lead = md_multiply(md_conjugate(sensor->recent), steady);
        if (fabs(lead.w) < cos(HELD_WITHIN / 2)) sensor->moved_s = time_s;
        sensor->recent = md_quat_unit(md_slerp(sensor->recent, steady, elapsed_s / (RECENT_S + elapsed_s)));
    } else {
        sensor->recent = steady;
        sensor->moved_s = time_s;
    }
    sensor->steady = steady;
    sensor->rate = rate;
    sensor->time_s = time_s;
}

md_quat md_sensor_bone(const md_sensor *sensor, double time_s) {
    double ahead_s = md_clamp(time_s - sensor->time_s, -FORESIGHT_S, FORESIGHT_S);
    md_quat now = md_multiply(sensor->steady, md_quat_exp(md_scale(sensor->rate, ahead_s)));
    return md_multiply(md_multiply(sensor->heading, now), md_conjugate(sensor->mounting));
}

/* Where a turn from one orientation to another takes the vertical. */
static md_vec3 lean(md_quat from, md_quat to) { return md_rotate(to, md_unrotate(from, UP)); }

static md_vec3 asked_lean(const md_rig *rig, int bone, md_pose pose) {
    return lean(md_rig_orientation(rig, bone, MD_POSE_DOWN), md_rig_orientation(rig, bone, pose));
}

const char *md_sensor_refusal(const md_sensor *sensor, const md_rig *rig, int bone, md_pose pose, double time_s) {
    if (!md_sensor_live(sensor, time_s)) return "its sensor is not sending";
    if (pose != MD_POSE_DOWN && !sensor->has_first_pose) return "the pose `down` has to be taken first";
    if (sensor->time_s - sensor->moved_s < HELD_S) return "the pose was not held still: hold it for two seconds first";
    if (pose == MD_POSE_DOWN) return nullptr;
    double asked = md_angle_between(asked_lean(rig, bone, pose), UP);
    double made = md_angle_between(lean(sensor->first_pose, sensor->steady), UP);
    if (asked < CLEAR_TILT) return nullptr;
    if (made < LEAST_SHARE * asked) return "the two poses are too alike: raise the arms to the level of the shoulders";
    if (made > M_PI - LEAST_SHARE * (M_PI - asked)) return "it is raised too far: hold the arms level";
    return nullptr;
}

/* The turn about the vertical that takes one direction's bearing to another's. */
static md_quat turn_bearing(md_vec3 from, md_vec3 to) {
    return md_quat_exp((md_vec3){.z = atan2(from.x * to.y - from.y * to.x, from.x * to.x + from.y * to.y)});
}

/* The heading and the first pose settle the mounting. */
static void set_heading(md_sensor *sensor, md_quat down, md_quat heading, md_mounting_state mounted) {
    sensor->heading = heading;
    sensor->mounting = md_multiply(md_conjugate(down), md_multiply(heading, sensor->first_pose));
    sensor->mounted = mounted;
}

void md_sensor_take_pose(md_sensor *sensor, const md_rig *rig, int bone, md_pose pose) {
    md_quat down = md_rig_orientation(rig, bone, MD_POSE_DOWN);
    if (pose == MD_POSE_DOWN) {
        sensor->first_pose = sensor->steady;
        sensor->has_first_pose = true;
        if (sensor->mounted == MD_MOUNTING_UNKNOWN) return;
        md_quat turn = md_multiply(md_multiply(down, sensor->mounting), md_conjugate(sensor->steady));
        bool fits = md_angle_between(md_rotate(turn, UP), UP) < RESTRAPPED;
        set_heading(sensor, down, md_quat_unit((md_quat){0, 0, turn.z, turn.w}),
                    fits ? sensor->mounted : MD_MOUNTING_UNKNOWN);
        return;
    }
    /* Only the bearing of the lean is used, so neither the height of an arm nor the turn of its palm matters. */
    md_vec3 asked = asked_lean(rig, bone, pose), made = lean(sensor->first_pose, sensor->steady);
    if (md_angle_between(asked, UP) >= CLEAR_TILT) {
        set_heading(sensor, down, turn_bearing(made, asked), MD_MOUNTING_KNOWN);
    } else if (md_angle_between(made, UP) >= CLEAR_TILT) {
        /* A bow, or a leg lifted: the far end has gone to the front. */
        md_vec3 forward = md_scale(FRONT, md_rotate(down, MD_ALONG_BONE).z > 0 ? 1 : -1);
        set_heading(sensor, down, turn_bearing(made, forward), MD_MOUNTING_KNOWN);
    } else if (sensor->mounted == MD_MOUNTING_UNKNOWN) {
        md_vec3 face = md_rotate(sensor->first_pose, UP), top = md_rotate(sensor->first_pose, FRONT);
        set_heading(sensor, down, turn_bearing(fabs(face.z) < M_SQRT1_2 ? face : top, FRONT), MD_MOUNTING_GUESSED);
    }
}
