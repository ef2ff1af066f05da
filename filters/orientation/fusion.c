#include "filters/orientation/fusion.h"
#include "filters/lowpass.h"
#include "filters/orientation/scale.h"

constexpr double LEVELLING_S = 0.7;
constexpr double STRETCH_S = 0.1; /* correcting more often gains nothing */
constexpr double GAP_MEMORY_S = 0.8;
constexpr double REST_S = 1.5;

/* Deviations at the start. */
constexpr double START_TILT = 0.1;                /* rad */
constexpr double START_VELOCITY = 0.6;            /* m/s */
constexpr double START_GYROSCOPE_BIAS = 0.02;     /* rad/s */
constexpr double START_ACCELEROMETER_BIAS = 0.05; /* m/s² */
constexpr double START_GAIN = 0.003;              /* of each entry */

/* Random walks, per √s. */
constexpr double TILT_WALK = 1e-4;
constexpr double REST_TILT_WALK = 1e-3; /* lets a resting device settle on its accelerometer */
constexpr double GYROSCOPE_BIAS_WALK = 5e-5;
constexpr double ACCELEROMETER_BIAS_WALK = 5e-4;
constexpr double UNRESTED_HEADING_WALK = 0.04; /* motion alone tells little of the bias about the vertical */
constexpr double GAIN_WALK = 3e-5;

/* Variances that motion adds. */
constexpr double TILT_PER_ROUGHNESS = 1.5e-4;   /* s */
constexpr double VELOCITY_PER_AGITATION = 1e-3; /* s */
constexpr double GAP_CAUTION = 12;              /* times the variance that the autoregression admits to */
constexpr double CLIPPED_RATE = 4;              /* rad/s: the narrowest range of a gyroscope is just above */

/* Noise densities of the two things taken for measurements: no velocity, and at rest no rate. */
constexpr double VELOCITY_NOISE = 0.12;           /* m²/s */
constexpr double VELOCITY_NOISE_AGITATED = 0.015; /* m s, times the RMS acceleration */
constexpr double VELOCITY_NOISE_ROAMING = 5;      /* s, times the mean square of the slow velocity */
constexpr double REST_VELOCITY_NOISE = 3e-3;      /* m²/s */
constexpr double REST_NOISE = 1e-6;               /* rad²/s */

/* Velocity that outlasts a gesture is a performer who travels, up to a walking pace. */
constexpr double GESTURE_S = 0.8;
constexpr double ROAMING_MEMORY_S = 3;
constexpr double WALKING_SPEED = 0.8; /* m/s */

/* Beyond a brisk walk it is the filter that is wrong, and its variances grow until it has learned better. */
constexpr double BRISK_SPEED = 1.5;       /* m/s */
constexpr double TILT_PER_EXCESS = 5e-4;  /* rad² s/m² */
constexpr double BIAS_PER_EXCESS = 1e-5;  /* rad²/(m² s) */
constexpr double SCALE_PER_EXCESS = 5e-5; /* s/m² */

/* Signs that the filter has lost the vertical. */
constexpr double ASTRAY_SPEED = 4; /* m/s */
constexpr double ASTRAY_S = 1;
constexpr double ASTRAY_GYROSCOPE_BIAS = 0.15; /* rad/s: the deviation to try then, if it has never been measured */
constexpr double PAUSE_S = 0.25;
constexpr double PAUSE_TILT = 20 * MD_DEGREE;
constexpr double REST_TILT = 3 * MD_DEGREE;

static double square(double x) { return x * x; }
static md_vec3 vector_at(const double *values) { return (md_vec3){values[0], values[1], values[2]}; }
static void accumulate(md_vec3 *sum, md_vec3 v, double factor) { *sum = md_add(*sum, md_scale(v, factor)); }

static void forget_sensors(md_fusion *fusion, double bias_deviation) {
    double scale = fusion->expected_scale;
    fusion->gyroscope_bias = fusion->rested_bias;
    fusion->accelerometer_bias = (md_vec3){};
    fusion->gain = (md_mat3){{{scale, 0, 0}, {0, scale, 0}, {0, 0, scale}}};
    md_covariance *covariance = &fusion->covariance;
    for (int i = 0; i < 3; i++) {
        md_kalman_forget(covariance, MD_ERROR_GYROSCOPE_BIAS + i, bias_deviation);
        md_kalman_forget(covariance, MD_ERROR_ACCELEROMETER_BIAS + i, START_ACCELEROMETER_BIAS);
    }
    for (int i = 0; i < 9; i++) md_kalman_forget(covariance, MD_ERROR_GAIN + i, START_GAIN);
    md_scale_add_noise(covariance, square(MD_SCALE_DEVIATION));
}

static void forget_velocity(md_fusion *fusion, double deviation) {
    fusion->velocity = fusion->drift = (md_vec2){};
    fusion->roaming = 0;
    for (int i = 0; i < 2; i++) md_kalman_forget(&fusion->covariance, MD_ERROR_VELOCITY + i, deviation);
}

void md_fusion_init(md_fusion *fusion, md_vec3 gyroscope_bias, double expected_scale) {
    *fusion = (md_fusion){.rested_bias = gyroscope_bias, .expected_scale = expected_scale};
    forget_sensors(fusion, START_GYROSCOPE_BIAS);
    md_fusion_restart(fusion, MD_IDENTITY, 0);
}

void md_fusion_restart(md_fusion *fusion, md_quat orientation, double still_s) {
    fusion->orientation = fusion->integrated = orientation;
    fusion->output_turn = MD_IDENTITY;
    fusion->levelling_s = LEVELLING_S - md_min(still_s, 0.99 * LEVELLING_S);
    fusion->force_sum = md_scale(MD_UP, MD_G * md_min(still_s, 10 * LEVELLING_S));
    fusion->last_turn = (md_vec3){};
    fusion->stretch = (md_stretch){};
    fusion->rest = (md_rest){};
    fusion->gyroscope_model = fusion->accelerometer_model = (md_gap_model){};
    fusion->lift = MD_G;
    fusion->heading_offset = fusion->astray_s = 0;
    forget_velocity(fusion, START_VELOCITY);
    for (int i = 0; i < 3; i++) md_kalman_forget(&fusion->covariance, MD_ERROR_TURN + i, i < 2 ? START_TILT : 0);
}

/* At first the vertical is the plain mean of the specific force. */
static void level(md_fusion *fusion, md_vec3 force, double step_s) {
    accumulate(&fusion->force_sum, force, step_s);
    if (md_length(fusion->force_sum) > 0.2 * MD_G * (LEVELLING_S - fusion->levelling_s + step_s)) {
        fusion->output_turn = md_level(MD_IDENTITY, fusion->force_sum);
        fusion->levelling_s -= step_s;
    } else if (md_length(fusion->force_sum) > 0) {
        fusion->levelling_s = md_min(LEVELLING_S, fusion->levelling_s + step_s); /* falling: wait */
    }
    if (fusion->levelling_s > 0) return;
    fusion->integrated = md_multiply(fusion->output_turn, fusion->integrated);
    fusion->output_turn = MD_IDENTITY;
    fusion->stretch = (md_stretch){};
}

static void integrate(md_fusion *fusion, md_vec3 gyroscope, md_vec3 accelerometer, double step_s) {
    md_vec3 measured = md_scale(md_sub(gyroscope, fusion->gyroscope_bias), step_s);
    md_vec3 turn = md_apply(&fusion->gain, measured), change = md_sub(turn, fusion->last_turn);
    md_vec3 coning = md_scale(md_cross(fusion->last_turn, turn), 1. / 12);
    md_quat half = md_quat_exp(md_scale(md_add(turn, coning), 0.5));
    md_quat midway = md_multiply(fusion->integrated, half);
    fusion->integrated = md_multiply(midway, half);
    fusion->last_turn = turn;

    /* A reading is the mean over its step, so it belongs to the middle. */
    md_mat3 attitude = md_matrix(midway);
    md_vec3 force = md_apply(&attitude, md_sub(accelerometer, fusion->accelerometer_bias));
    if (fusion->levelling_s > 0) {
        level(fusion, force, step_s);
        return;
    }
    fusion->velocity.x += force.x * step_s;
    fusion->velocity.y += force.y * step_s;

    md_stretch *stretch = &fusion->stretch;
    md_vec3 acceleration = {force.x, force.y, force.z - MD_G};
    stretch->duration_s += step_s;
    stretch->agitation += md_dot(acceleration, acceleration) * step_s;
    stretch->roughness += md_dot(change, change) / step_s;
    accumulate(&stretch->gyroscope, gyroscope, step_s);
    stretch->coupling.lift += force.z * step_s;
    for (int i = 0; i < 3; i++) {
        md_vec3 row = attitude.row[i], *swept = stretch->coupling.swept[i].row;
        accumulate(&stretch->coupling.attitude.row[i], row, step_s);
        accumulate(&swept[0], measured, row.x);
        accumulate(&swept[1], measured, row.y);
        accumulate(&swept[2], measured, row.z);
    }
}

static void predict(md_fusion *fusion) {
    const md_stretch *stretch = &fusion->stretch;
    md_covariance *covariance = &fusion->covariance;
    double duration_s = stretch->duration_s;
    md_kalman_propagate(covariance, &stretch->coupling, &fusion->gain);
    md_kalman_add_noise(covariance, MD_ERROR_TURN, 2,
                        square(TILT_WALK) * duration_s + TILT_PER_ROUGHNESS * stretch->roughness + stretch->guessed);
    md_kalman_add_noise(covariance, MD_ERROR_VELOCITY, 2, VELOCITY_PER_AGITATION * stretch->agitation);
    md_kalman_add_noise(covariance, MD_ERROR_GYROSCOPE_BIAS, 3, square(GYROSCOPE_BIAS_WALK) * duration_s);
    md_kalman_add_noise(covariance, MD_ERROR_ACCELEROMETER_BIAS, 3, square(ACCELEROMETER_BIAS_WALK) * duration_s);
    md_kalman_add_noise(covariance, MD_ERROR_GAIN, 9, square(GAIN_WALK) * duration_s);
}

static void measure_no_velocity(md_fusion *fusion, double errors[MD_ERRORS], double noise) {
    double variance = noise / fusion->stretch.duration_s;
    md_kalman_measure(&fusion->covariance, errors, MD_ERROR_VELOCITY, -fusion->velocity.x, variance);
    md_kalman_measure(&fusion->covariance, errors, MD_ERROR_VELOCITY + 1, -fusion->velocity.y, variance);
}

/* `excess` is the integral of the squared slow velocity that no performer explains, in m²/s. */
static void doubt_model(md_covariance *covariance, double excess) {
    md_kalman_add_noise(covariance, MD_ERROR_TURN, 2, TILT_PER_EXCESS * excess);
    md_kalman_add_noise(covariance, MD_ERROR_GYROSCOPE_BIAS, 3, BIAS_PER_EXCESS * excess);
    md_scale_add_noise(covariance, SCALE_PER_EXCESS * excess);
}

static void measure_in_motion(md_fusion *fusion, double errors[MD_ERRORS]) {
    double duration_s = fusion->stretch.duration_s;
    md_vec2 *drift = &fusion->drift;
    drift->x += (fusion->velocity.x - drift->x) * md_lowpass_share(duration_s, GESTURE_S);
    drift->y += (fusion->velocity.y - drift->y) * md_lowpass_share(duration_s, GESTURE_S);
    double speed_squared = square(drift->x) + square(drift->y), roaming = md_min(speed_squared, square(WALKING_SPEED));
    fusion->roaming += (roaming - fusion->roaming) * md_lowpass_share(duration_s, ROAMING_MEMORY_S);
    doubt_model(&fusion->covariance,
                md_clamp(speed_squared - square(BRISK_SPEED), 0, square(2 * BRISK_SPEED)) * duration_s);
    double agitation = sqrt(fusion->stretch.agitation / duration_s);
    measure_no_velocity(fusion, errors,
                        VELOCITY_NOISE + VELOCITY_NOISE_AGITATED * agitation +
                            VELOCITY_NOISE_ROAMING * fusion->roaming);
}

static void measure_at_rest(md_fusion *fusion, double errors[MD_ERRORS], bool begins) {
    double duration_s = fusion->stretch.duration_s;
    /* Rest may be a steady ride: the velocity no longer changes, whatever it is. */
    if (begins) forget_velocity(fusion, 0);
    md_kalman_add_noise(&fusion->covariance, MD_ERROR_TURN, 2, square(REST_TILT_WALK) * duration_s);
    measure_no_velocity(fusion, errors, REST_VELOCITY_NOISE);
    md_vec3 miss = md_sub(md_scale(fusion->stretch.gyroscope, 1 / duration_s), fusion->gyroscope_bias);
    double misses[] = {miss.x, miss.y, miss.z};
    for (int i = 0; i < 3; i++)
        md_kalman_measure(&fusion->covariance, errors, MD_ERROR_GYROSCOPE_BIAS + i, misses[i], REST_NOISE / duration_s);
    fusion->rested_bias = fusion->gyroscope_bias;
    fusion->has_rested = true;
}

static void remove_errors(md_fusion *fusion, const double errors[MD_ERRORS]) {
    md_quat tilt = md_quat_exp((md_vec3){errors[MD_ERROR_TURN], errors[MD_ERROR_TURN + 1], 0});
    fusion->integrated = md_quat_unit(md_multiply(tilt, fusion->integrated));
    fusion->heading_offset += errors[MD_ERROR_TURN + 2];
    fusion->velocity.x += errors[MD_ERROR_VELOCITY];
    fusion->velocity.y += errors[MD_ERROR_VELOCITY + 1];
    accumulate(&fusion->gyroscope_bias, vector_at(errors + MD_ERROR_GYROSCOPE_BIAS), 1);
    accumulate(&fusion->accelerometer_bias, vector_at(errors + MD_ERROR_ACCELEROMETER_BIAS), 1);
    for (int i = 0; i < 3; i++) accumulate(&fusion->gain.row[i], vector_at(errors + MD_ERROR_GAIN + 3 * i), 1);
}

/* Upside down is a balance too: no velocity builds up there, but the force points to the floor. */
static bool is_astray(md_fusion *fusion) {
    const md_stretch *stretch = &fusion->stretch;
    fusion->lift += (stretch->coupling.lift / stretch->duration_s - fusion->lift) *
                    md_lowpass_share(stretch->duration_s, ASTRAY_S / 2);
    bool fast = square(fusion->velocity.x) + square(fusion->velocity.y) > square(ASTRAY_SPEED);
    fusion->astray_s = fast || fusion->lift < -MD_G / 4 ? fusion->astray_s + stretch->duration_s : 0;
    return fusion->astray_s > ASTRAY_S;
}

/* A still device shows the vertical and the bias directly. The longer it is still, the less it may disagree. */
static bool is_contradicted(const md_fusion *fusion, double still_s) {
    const md_rest *rest = &fusion->rest;
    if (still_s < PAUSE_S || fabs(md_length(rest->accelerometer) - MD_G) > (still_s < REST_S ? 0.05 : 0.2) * MD_G)
        return false;
    double agreement = md_dot(md_unit(rest->accelerometer), md_up(fusion->integrated));
    if (still_s < REST_S) return agreement < cos(PAUSE_TILT);
    return agreement < cos(REST_TILT) ||
           md_length(md_sub(rest->gyroscope, fusion->gyroscope_bias)) > START_GYROSCOPE_BIAS;
}

static void correct(md_fusion *fusion) {
    double still_s = md_rest_duration(&fusion->rest, fusion->gyroscope_bias, fusion->has_rested);
    if (is_astray(fusion) || is_contradicted(fusion, still_s)) {
        /* Whatever misled the filter has also taught it wrong things about the sensors. */
        bool rests = still_s > REST_S, measured = rests || fusion->has_rested;
        if (rests) fusion->rested_bias = fusion->rest.gyroscope;
        if (!measured) fusion->rested_bias = (md_vec3){};
        forget_sensors(fusion, measured ? START_GYROSCOPE_BIAS : ASTRAY_GYROSCOPE_BIAS);
        md_fusion_restart(fusion, md_multiply(fusion->output_turn, fusion->integrated), 0);
        return;
    }
    double errors[MD_ERRORS] = {};
    predict(fusion);
    if (still_s > REST_S)
        measure_at_rest(fusion, errors, still_s - fusion->stretch.duration_s <= REST_S);
    else
        measure_in_motion(fusion, errors);
    remove_errors(fusion, errors);
    md_vec3 lean = md_scale_lean(&fusion->covariance, md_scale_of(&fusion->gain), fusion->expected_scale);
    fusion->output_turn = md_multiply(md_about_vertical(fusion->heading_offset), md_quat_exp(lean));
    fusion->stretch = (md_stretch){};
}

static void take_row(md_fusion *fusion, md_vec3 gyroscope, md_vec3 accelerometer, double step_s, double keep) {
    md_gap_learn(&fusion->gyroscope_model, gyroscope, keep);
    md_gap_learn(&fusion->accelerometer_model, accelerometer, keep);
    integrate(fusion, gyroscope, accelerometer, step_s);
}

static void bridge(md_fusion *fusion, md_vec3 gyroscope, md_vec3 accelerometer, int rows, double step_s, double keep) {
    md_vec3 rates[MD_GAP_MAX_ROWS], forces[MD_GAP_MAX_ROWS];
    double variance;
    if (rows <= MD_GAP_MAX_ROWS) {
        variance = md_gap_fill(&fusion->gyroscope_model, keep, gyroscope, rows, rates);
        md_gap_fill(&fusion->accelerometer_model, keep, accelerometer, rows, forces);
    } else {
        step_s *= (double)rows / MD_GAP_MAX_ROWS;
        rows = MD_GAP_MAX_ROWS;
        variance = md_gap_fill_straight(&fusion->gyroscope_model, gyroscope, rows, rates);
        md_gap_fill_straight(&fusion->accelerometer_model, accelerometer, rows, forces);
    }
    for (int i = 0; i < rows; i++) take_row(fusion, rates[i], forces[i], step_s, keep);
    fusion->doubt += GAP_CAUTION * square(step_s) * variance;
}

/* A gyroscope at the end of its range repeats one value. The longer it does, the more it is likely to miss. */
static double clipping_variance(md_fusion *fusion, md_vec3 gyroscope, double period_s) {
    md_vec3 last = fusion->last_gyroscope;
    fusion->last_gyroscope = gyroscope;
    bool clipped = (gyroscope.x == last.x && fabs(last.x) > CLIPPED_RATE) ||
                   (gyroscope.y == last.y && fabs(last.y) > CLIPPED_RATE) ||
                   (gyroscope.z == last.z && fabs(last.z) > CLIPPED_RATE);
    bool repeated = gyroscope.x == last.x && gyroscope.y == last.y && gyroscope.z == last.z;
    fusion->clipped_s = clipped && !repeated ? fusion->clipped_s + period_s : 0;
    return fusion->clipped_s > period_s ? md_dot(gyroscope, gyroscope) * md_min(fusion->clipped_s, 0.1) * period_s : 0;
}

void md_fusion_update(md_fusion *fusion, md_vec3 gyroscope, md_vec3 accelerometer, md_tick tick) {
    int rows = tick.rows;
    double period_s = tick.period_s;
    double keep = md_max(0.9, 1 - period_s / GAP_MEMORY_S);
    fusion->doubt =
        clipping_variance(fusion, gyroscope, period_s) + md_dot(gyroscope, gyroscope) * square(tick.doubt_s);
    if (rows == 1)
        take_row(fusion, gyroscope, accelerometer, period_s, keep);
    else
        bridge(fusion, gyroscope, accelerometer, rows, period_s, keep);
    fusion->stretch.guessed += fusion->doubt;
    md_rest_update(&fusion->rest, gyroscope, accelerometer, rows * period_s);
    if (fusion->levelling_s > 0) fusion->doubt += period_s; /* north cannot be told before the vertical is */
    if (!fusion->has_rested) fusion->doubt += square(UNRESTED_HEADING_WALK) * rows * period_s;
    if (fusion->stretch.duration_s >= STRETCH_S) correct(fusion);
    fusion->orientation = md_multiply(fusion->output_turn, fusion->integrated);
    fusion->rate = md_apply(&fusion->gain, md_sub(gyroscope, fusion->gyroscope_bias));
}

bool md_fusion_recall(const md_fusion *fusion, md_vec3 *gyroscope_bias, double *scale) {
    bool knows_scale = md_scale_variance(&fusion->covariance) < square(0.01);
    *gyroscope_bias = fusion->gyroscope_bias;
    *scale = knows_scale ? md_scale_of(&fusion->gain) : fusion->expected_scale;
    return knows_scale || fusion->has_rested;
}
