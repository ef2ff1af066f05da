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

/* How far a heading may be off, as variances in rad². */
constexpr double SQUARE_DEGREE = MD_DEGREE * MD_DEGREE;
constexpr double POSED_VARIANCE = 4 * SQUARE_DEGREE;
constexpr double DRIFT_VARIANCE = 0.05 * SQUARE_DEGREE; /* more in each second */
constexpr double UNKNOWN_VARIANCE = M_PI * M_PI / 3;
constexpr double UNSEEN_RATE = 0.5; /* rad/s that a limb may reach in a silence, beyond its rates at either end */
constexpr double EASING_S = 0.3;    /* of a correction */

constexpr md_vec3 UP = {0, 0, 1};
constexpr md_vec3 FRONT = {0, 1, 0};

void md_sensor_init(md_sensor *sensor, const md_rig *rig, int bone) {
    *sensor = (md_sensor){.bone = bone, .down = md_rig_orientation(rig, bone, MD_POSE_DOWN), .time_s = -INFINITY};
}

void md_sensor_restart(md_sensor *sensor) {
    sensor->time_s = -INFINITY;
    sensor->has_first_pose = false;
    sensor->sway = (md_sway){};
}

bool md_sensor_live(const md_sensor *sensor, double time_s) {
    return time_s - sensor->time_s <= md_max(SILENCE_S, SILENT_PERIODS * sensor->period_s);
}

static md_quat ease(md_quat from, md_quat to, double elapsed_s, double lag_s) {
    return md_quat_unit(md_slerp(from, to, elapsed_s / (lag_s + elapsed_s)));
}

static void age_alignment(md_sensor *sensor, md_vec3 rate, double elapsed_s) {
    double unseen_s = md_max(elapsed_s - md_max(FORESIGHT_S, 2 * sensor->period_s), 0);
    double unseen_turn = unseen_s * (UNSEEN_RATE + (md_length(rate) + md_length(sensor->rate)) / 2);
    sensor->covariance[sensor->bone] +=
        md_min(DRIFT_VARIANCE * elapsed_s + unseen_turn * unseen_turn, UNKNOWN_VARIANCE);
    sensor->used.heading = ease(sensor->used.heading, sensor->known.heading, elapsed_s, EASING_S);
    sensor->used.mounting = ease(sensor->used.mounting, sensor->known.mounting, elapsed_s, EASING_S);
}

void md_sensor_update(md_sensor *sensor, md_quat steady, md_vec3 rate, double time_s) {
    double elapsed_s = md_max(time_s - sensor->time_s, 0);
    if (md_sensor_calibrated(sensor)) age_alignment(sensor, rate, elapsed_s);
    if (isfinite(elapsed_s)) sensor->period_s += 0.1 * (md_min(elapsed_s, 1) - sensor->period_s);
    if (md_sensor_live(sensor, time_s)) {
        md_quat lead = md_multiply(md_conjugate(sensor->recent), steady);
        if (fabs(lead.w) < cos(HELD_WITHIN / 2)) sensor->moved_s = time_s;
        sensor->recent = ease(sensor->recent, steady, elapsed_s, RECENT_S);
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
    return md_multiply(md_multiply(sensor->used.heading, now), md_conjugate(sensor->used.mounting));
}

/* Where a turn from one orientation to another takes the vertical. */
static md_vec3 lean(md_quat from, md_quat to) { return md_rotate(to, md_unrotate(from, UP)); }

static md_vec3 asked_lean(const md_sensor *sensor, const md_rig *rig, md_pose pose) {
    return lean(sensor->down, md_rig_orientation(rig, sensor->bone, pose));
}

const char *md_sensor_refusal(const md_sensor *sensor, const md_rig *rig, md_pose pose, double time_s) {
    if (!md_sensor_live(sensor, time_s)) return "its sensor is not sending";
    if (pose != MD_POSE_DOWN && !sensor->has_first_pose) return "the pose `down` has to be taken first";
    if (sensor->time_s - sensor->moved_s < HELD_S) return "the pose was not held still: hold it for two seconds first";
    if (pose == MD_POSE_DOWN) return nullptr;
    double asked = md_angle_between(asked_lean(sensor, rig, pose), UP);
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
static void align(md_sensor *sensor, md_quat heading) {
    md_quat mounting = md_multiply(md_conjugate(sensor->down), md_multiply(heading, sensor->first_pose));
    sensor->known = sensor->used = (md_alignment){heading, mounting};
}

static void take_first_pose(md_sensor *sensor) {
    sensor->first_pose = sensor->steady;
    sensor->has_first_pose = true;
    if (!sensor->has_mounting) return;
    md_quat turn = md_multiply(md_multiply(sensor->down, sensor->known.mounting), md_conjugate(sensor->steady));
    sensor->has_mounting = md_angle_between(md_rotate(turn, UP), UP) < RESTRAPPED;
    align(sensor, md_quat_unit((md_quat){0, 0, turn.z, turn.w}));
}

/* Only the bearing of the lean is used, so neither the height of an arm nor the turn of its palm matters. */
static void take_second_pose(md_sensor *sensor, md_vec3 asked) {
    md_vec3 made = lean(sensor->first_pose, sensor->steady);
    if (md_angle_between(made, UP) >= CLEAR_TILT) {
        /* If no lean was asked for, this is a bow or a lifted leg: the far end has gone to the front. */
        md_vec3 forward = md_scale(FRONT, md_rotate(sensor->down, MD_ALONG_BONE).z > 0 ? 1 : -1);
        bool was_asked = md_angle_between(asked, UP) >= CLEAR_TILT;
        align(sensor, turn_bearing(made, was_asked ? asked : forward));
        sensor->front_variance = was_asked ? 0 : POSED_VARIANCE;
    } else if (!sensor->has_mounting) {
        /* Until movement tells, a sensor is taken to face the front, or to point there if it lies level. */
        md_vec3 face = md_rotate(sensor->first_pose, UP), top = md_rotate(sensor->first_pose, FRONT);
        align(sensor, turn_bearing(fabs(face.z) < M_SQRT1_2 ? face : top, FRONT));
        sensor->front_variance = UNKNOWN_VARIANCE;
    }
    sensor->has_mounting = true;
}

void md_sensor_take_pose(md_sensor *sensor, const md_rig *rig, md_pose pose) {
    if (pose == MD_POSE_DOWN) {
        take_first_pose(sensor);
        /* What was known of an upright bone's front may have been a guess, or its strap may have slid round. */
        bool stays_upright = md_angle_between(asked_lean(sensor, rig, MD_POSE_T), UP) < CLEAR_TILT;
        sensor->front_variance = stays_upright ? UNKNOWN_VARIANCE : 0;
    } else {
        take_second_pose(sensor, asked_lean(sensor, rig, pose));
    }
    for (int bone = 0; bone < MD_RIG_MAX_BONES; bone++)
        sensor->covariance[bone] = bone == sensor->bone ? POSED_VARIANCE + sensor->front_variance : 0;
}

void md_sensor_correct(md_sensor *sensor, double turn, double resolved) {
    double front_share = sensor->front_variance / sensor->covariance[sensor->bone];
    md_vec3 front_turn = md_scale(md_unrotate(sensor->down, UP), turn * front_share);
    sensor->known.heading = md_quat_unit(md_multiply(md_quat_exp(md_scale(UP, turn)), sensor->known.heading));
    sensor->known.mounting = md_quat_unit(md_multiply(md_quat_exp(front_turn), sensor->known.mounting));
    sensor->front_variance -= front_share * resolved;
}
