#include "filters/motion.h"

/* No sensor reads more: 40 g, 4600 deg/s and 5 mT. */
constexpr double LARGEST_ACCELERATION = 400;
constexpr double LARGEST_RATE = 80;
constexpr double LARGEST_FIELD = 5000;
constexpr double LARGEST_BIAS = 0.35; /* rad/s */
constexpr double SMALLEST_SCALE = 0.8;
constexpr double LARGEST_SCALE = 1.3;
constexpr double SLOWEST_FUSED_S = 0.3;   /* readings further apart say nothing of the turn between them */
constexpr double GYROSCOPE_HOLD_S = 0.25; /* a reading stands in for missing ones this long */
constexpr double UNMEASURED_TURN = 4;     /* rad²/s that the heading may wander with no gyroscope */

static bool is_within(md_vec3 v, double limit) {
    return fabs(v.x) <= limit && fabs(v.y) <= limit && fabs(v.z) <= limit;
}
static bool is_scale(double scale) { return scale >= SMALLEST_SCALE && scale <= LARGEST_SCALE; }

void md_motion_init(md_motion *motion, const md_motion_learned *learned) {
    *motion = (md_motion){
        .estimate = {.gravity = {0, 0, MD_G}, .steady = MD_IDENTITY, .relative = MD_IDENTITY, .absolute = MD_IDENTITY},
        .gyroscope_s = -INFINITY,
    };
    if (learned && is_within(learned->gyroscope_bias, LARGEST_BIAS) && is_scale(learned->gyroscope_scale))
        motion->guess = *learned;
}

/* A reading that is missing or impossible leaves the last one standing. */
static void take_readings(md_motion *motion, const md_motion_sample *sample, double time_s) {
    if (is_within(sample->accelerometer, LARGEST_ACCELERATION)) motion->accelerometer = sample->accelerometer;
    if (!sample->has_gyroscope || !is_within(sample->gyroscope, LARGEST_RATE)) return;
    if (isinf(motion->gyroscope_s) && is_within(sample->gyroscope, 0)) return;
    motion->gyroscope = sample->gyroscope;
    motion->gyroscope_s = time_s;
}

static void start(md_motion *motion, const md_motion_sample *sample) {
    double scale = is_scale(sample->gyroscope_scale) ? sample->gyroscope_scale : 1;
    if (is_scale(motion->guess.gyroscope_scale)) scale = motion->guess.gyroscope_scale;
    md_fusion_init(&motion->fusion, motion->guess.gyroscope_bias, scale);
    md_quat level = md_level(MD_IDENTITY, motion->accelerometer);
    motion->estimate.steady = md_multiply(md_about_vertical(md_heading(level)), level);
    motion->started = true;
}

/* Returns the variance that the heading has gained, in rad². */
static double orient(md_motion *motion, md_tick tick, double step_s) {
    md_motion_estimate *estimate = &motion->estimate;
    bool restarts = tick.kind == MD_TICK_RESTART, fused = motion->fusing;
    motion->fusing = tick.time_s - motion->gyroscope_s <= GYROSCOPE_HOLD_S && tick.period_s <= SLOWEST_FUSED_S;
    if (restarts) {
        if (md_length(motion->accelerometer) > 0.2 * MD_G)
            estimate->steady = md_level(estimate->steady, md_rotate(estimate->steady, motion->accelerometer));
        estimate->rate = motion->fusing ? motion->gyroscope : (md_vec3){};
        md_fusion_restart(&motion->fusion, estimate->steady, 0);
        md_tilt_start(&motion->tilt, estimate->steady);
        return UNMEASURED_TURN;
    }
    if (motion->fusing) {
        if (!fused) md_fusion_restart(&motion->fusion, estimate->steady, motion->tilt.still_s);
        md_fusion_update(&motion->fusion, motion->gyroscope, motion->accelerometer, tick);
        estimate->steady = motion->fusion.orientation;
        estimate->rate = motion->fusion.rate;
        return motion->fusion.doubt;
    }
    if (fused) md_tilt_start(&motion->tilt, estimate->steady);
    md_tilt_update(&motion->tilt, motion->accelerometer, step_s);
    estimate->steady = motion->tilt.orientation;
    estimate->rate = motion->tilt.rate;
    return UNMEASURED_TURN * step_s;
}

static void find_north(md_motion *motion, const md_motion_sample *sample, double step_s, double doubt) {
    md_motion_estimate *estimate = &motion->estimate;
    md_compass *compass = &motion->compass;
    md_vec3 field = sample->magnetometer;
    bool usable = sample->has_magnetometer && is_within(field, LARGEST_FIELD) && !is_within(field, 0);
    if (usable)
        md_compass_update(compass, estimate->steady, estimate->rate, field, step_s, doubt);
    else
        compass->doubt += doubt;
    estimate->has_absolute = compass->found;
    if (sample->has_magnetometer) estimate->magnetometer_trusted = usable && compass->trusted;
    if (compass->found)
        estimate->absolute = md_quat_toward(md_multiply(compass->turn, estimate->steady), estimate->absolute);
}

void md_motion_update(md_motion *motion, const md_motion_params *params, const md_motion_sample *sample, md_tick tick) {
    if (tick.kind == MD_TICK_LATE) return;
    md_motion_estimate *estimate = &motion->estimate;
    double step_s = tick.rows * tick.period_s;
    take_readings(motion, sample, tick.time_s);
    if (!motion->started) {
        start(motion, sample);
        tick.kind = MD_TICK_RESTART;
    }
    double doubt = orient(motion, tick, step_s);

    md_vec3 gyroscope = sample->has_gyroscope ? sample->gyroscope : (md_vec3){};
    if (params->method == MD_GRAVITY_SC_MOTION) {
        bool stated = sample->frequency_hz > 1e-3 && isfinite(sample->frequency_hz);
        double nominal_s = stated ? 1 / sample->frequency_hz : tick.period_s;
        estimate->gravity =
            md_sc_motion_update(&motion->pipo, sample->accelerometer, gyroscope, nominal_s, params->weight);
    } else if (params->method == MD_GRAVITY_PIPO) {
        if (tick.kind == MD_TICK_RESTART) motion->pipo = (md_pipo){};
        estimate->gravity = md_pipo_update(&motion->pipo, sample->accelerometer, gyroscope, step_s, params->weight);
    } else if (params->method == MD_GRAVITY_DEVICE && sample->has_gravity) {
        estimate->gravity = sample->gravity;
    } else {
        estimate->gravity = md_scale(md_up(estimate->steady), MD_G);
    }
    estimate->linear_acceleration = md_sub(sample->accelerometer, estimate->gravity);

    if (!sample->wants_orientation) return;
    estimate->relative = md_quat_toward(md_front_apply(&motion->front, estimate->steady, step_s), estimate->relative);
    find_north(motion, sample, step_s, doubt);
}

void md_motion_recenter(md_motion *motion) { md_front_recenter(&motion->front, motion->estimate.steady); }

bool md_motion_recall(const md_motion *motion, md_motion_learned *learned) {
    return motion->started && md_fusion_recall(&motion->fusion, &learned->gyroscope_bias, &learned->gyroscope_scale);
}

md_vec3 md_yaw_pitch_roll(md_quat relative) {
    md_mat3 matrix = md_matrix(relative);
    md_vec3 east = matrix.row[0], north = matrix.row[1], up = matrix.row[2];
    double flatness = sqrt(up.x * up.x + up.z * up.z);
    /* Pointing straight up or down, yaw and roll are the same turn: it is given as yaw. */
    bool vertical = flatness < 1e-6;
    md_vec3 angles = {vertical ? atan2(-north.x, east.x) : atan2(east.y, north.y), atan2(up.y, flatness),
                      vertical ? 0 : atan2(-up.x, up.z)};
    return md_scale(angles, 1 / MD_DEGREE);
}
