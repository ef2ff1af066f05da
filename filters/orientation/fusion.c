#include "filters/orientation/fusion.h"

constexpr double LEVELLING_S = 1;
constexpr double STRETCH_S = 0.08; /* correcting more often gains nothing */
constexpr double GAP_MEMORY_S = 0.8;
constexpr double REST_S = 1.5;

/* Deviations at the start. */
constexpr double START_TILT = 0.1;                /* rad */
constexpr double START_VELOCITY = 0.3;            /* m/s */
constexpr double START_GYROSCOPE_BIAS = 0.02;     /* rad/s */
constexpr double START_ACCELEROMETER_BIAS = 0.03; /* m/s² */
constexpr double START_GAIN = 0.003;              /* of each entry */
constexpr double START_SCALE = 0.11;              /* shared by the diagonal */

/* Random walks, per √s. */
constexpr double TILT_WALK = 1e-4;
constexpr double GYROSCOPE_BIAS_WALK = 2e-5;
constexpr double ACCELEROMETER_BIAS_WALK = 1e-4;
constexpr double GAIN_WALK = 1e-5;

/* Variances that motion adds. */
constexpr double TILT_PER_ROUGHNESS = 4.2e-5;   /* s */
constexpr double VELOCITY_PER_AGITATION = 2e-4; /* s */
constexpr double GAP_CAUTION = 8;               /* times the variance that the autoregression admits to */

/* Noise densities of the two things taken for measurements: no velocity, and at rest no rate. */
constexpr double VELOCITY_NOISE = 0.13;           /* m²/s */
constexpr double VELOCITY_NOISE_AGITATED = 0.012; /* m s */
constexpr double AGITATION_MEMORY_S = 0.25;
constexpr double REST_NOISE = 1e-6; /* rad²/s */

/* Most gyroscopes have nearly the expected scale, and a few are far off. */
constexpr double EXPECTED_SCALE_ODDS = 4;
constexpr double EXPECTED_SCALE_DEVIATION = 0.004;
constexpr double EXPECTED_SCALE_SHARPNESS = 1.5;

constexpr double ASTRAY_SPEED = 4; /* m/s */
constexpr double ASTRAY_S = 1;

static double square(double x) { return x * x; }
static md_vec3 vector_at(const double *values) { return (md_vec3){values[0], values[1], values[2]}; }
static void accumulate(md_vec3 *sum, md_vec3 v, double factor) { *sum = md_add(*sum, md_scale(v, factor)); }

static double scale_of(const md_fusion *fusion) {
    return (fusion->gain.row[0].x + fusion->gain.row[1].y + fusion->gain.row[2].z) / 3;
}

static double covariance_with_scale(const md_fusion *fusion, int index) {
    const double *gain = &fusion->covariance.of[index][MD_ERROR_GAIN];
    return (gain[0] + gain[4] + gain[8]) / 3;
}

static double scale_variance(const md_fusion *fusion) {
    double sum = 0;
    for (int i = 0; i < 3; i++) sum += covariance_with_scale(fusion, MD_ERROR_GAIN + 4 * i);
    return sum / 3;
}

static void forget_sensors(md_fusion *fusion) {
    double scale = fusion->expected_scale;
    fusion->gyroscope_bias = fusion->rested_bias;
    fusion->accelerometer_bias = (md_vec3){};
    fusion->gain = (md_mat3){{{scale, 0, 0}, {0, scale, 0}, {0, 0, scale}}};
    md_covariance *covariance = &fusion->covariance;
    for (int i = 0; i < 3; i++) {
        md_kalman_forget(covariance, MD_ERROR_GYROSCOPE_BIAS + i, START_GYROSCOPE_BIAS);
        md_kalman_forget(covariance, MD_ERROR_ACCELEROMETER_BIAS + i, START_ACCELEROMETER_BIAS);
    }
    for (int i = 0; i < 9; i++) md_kalman_forget(covariance, MD_ERROR_GAIN + i, START_GAIN);
    for (int i = 0; i < 9; i += 4)
        for (int j = 0; j < 9; j += 4) covariance->of[MD_ERROR_GAIN + i][MD_ERROR_GAIN + j] += square(START_SCALE);
}

void md_fusion_init(md_fusion *fusion, md_vec3 gyroscope_bias, double expected_scale) {
    *fusion = (md_fusion){.rested_bias = gyroscope_bias, .expected_scale = expected_scale};
    forget_sensors(fusion);
    md_fusion_restart(fusion, MD_IDENTITY, 0);
}

void md_fusion_restart(md_fusion *fusion, md_quat orientation, double still_s) {
    fusion->orientation = fusion->integrated = orientation;
    fusion->output_turn = MD_IDENTITY;
    fusion->levelling_s = LEVELLING_S - md_min(still_s, 0.99 * LEVELLING_S);
    fusion->force_sum = md_scale(MD_UP, MD_G * md_min(still_s, 10 * LEVELLING_S));
    fusion->velocity = (md_vec2){};
    fusion->last_turn = (md_vec3){};
    fusion->stretch = (md_stretch){};
    fusion->rest = (md_rest){};
    fusion->gyroscope_model = fusion->accelerometer_model = (md_gap_model){};
    fusion->heading_offset = fusion->agitation = fusion->astray_s = 0;
    for (int i = 0; i < 2; i++) {
        md_kalman_forget(&fusion->covariance, MD_ERROR_TURN + i, START_TILT);
        md_kalman_forget(&fusion->covariance, MD_ERROR_VELOCITY + i, START_VELOCITY);
    }
    md_kalman_forget(&fusion->covariance, MD_ERROR_TURN + 2, 0);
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

static void add_noise(md_covariance *covariance, int first, int count, double variance) {
    for (int i = first; i < first + count; i++) covariance->of[i][i] += variance;
}

static void predict(md_fusion *fusion) {
    const md_stretch *stretch = &fusion->stretch;
    md_covariance *covariance = &fusion->covariance;
    double duration_s = stretch->duration_s;
    md_kalman_propagate(covariance, &stretch->coupling, &fusion->gain);
    add_noise(covariance, MD_ERROR_TURN, 2,
              square(TILT_WALK) * duration_s + TILT_PER_ROUGHNESS * stretch->roughness + stretch->guessed);
    add_noise(covariance, MD_ERROR_VELOCITY, 2, VELOCITY_PER_AGITATION * stretch->agitation);
    add_noise(covariance, MD_ERROR_GYROSCOPE_BIAS, 3, square(GYROSCOPE_BIAS_WALK) * duration_s);
    add_noise(covariance, MD_ERROR_ACCELEROMETER_BIAS, 3, square(ACCELEROMETER_BIAS_WALK) * duration_s);
    add_noise(covariance, MD_ERROR_GAIN, 9, square(GAIN_WALK) * duration_s);
}

static void measure_velocity(md_fusion *fusion, double errors[MD_ERRORS]) {
    double duration_s = fusion->stretch.duration_s;
    fusion->agitation =
        md_max(fusion->stretch.agitation / duration_s, fusion->agitation * exp(-duration_s / AGITATION_MEMORY_S));
    double variance = (VELOCITY_NOISE + VELOCITY_NOISE_AGITATED * sqrt(fusion->agitation)) / duration_s;
    md_kalman_measure(&fusion->covariance, errors, MD_ERROR_VELOCITY, -fusion->velocity.x, variance);
    md_kalman_measure(&fusion->covariance, errors, MD_ERROR_VELOCITY + 1, -fusion->velocity.y, variance);
}

static void measure_bias(md_fusion *fusion, double errors[MD_ERRORS]) {
    double duration_s = fusion->stretch.duration_s;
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

/* The filter itself keeps an open mind on the scale. The output leans to the expected one while that is likely. */
static void choose_output(md_fusion *fusion) {
    double variance = scale_variance(fusion) + square(EXPECTED_SCALE_DEVIATION);
    double miss = fusion->expected_scale - scale_of(fusion);
    double odds =
        EXPECTED_SCALE_ODDS * START_SCALE / sqrt(variance) * exp(-EXPECTED_SCALE_SHARPNESS * square(miss) / variance);
    double lean = miss / variance * odds / (1 + odds);
    md_vec3 turn = {covariance_with_scale(fusion, MD_ERROR_TURN), covariance_with_scale(fusion, MD_ERROR_TURN + 1),
                    covariance_with_scale(fusion, MD_ERROR_TURN + 2)};
    fusion->output_turn = md_multiply(md_about_vertical(fusion->heading_offset), md_quat_exp(md_scale(turn, lean)));
}

static bool is_astray(md_fusion *fusion) {
    bool speeding = square(fusion->velocity.x) + square(fusion->velocity.y) > square(ASTRAY_SPEED);
    fusion->astray_s = speeding ? fusion->astray_s + fusion->stretch.duration_s : 0;
    return fusion->astray_s > ASTRAY_S;
}

static void correct(md_fusion *fusion) {
    if (is_astray(fusion)) {
        forget_sensors(fusion);
        md_fusion_restart(fusion, md_multiply(fusion->output_turn, fusion->integrated), 0);
        return;
    }
    double errors[MD_ERRORS] = {};
    predict(fusion);
    measure_velocity(fusion, errors);
    if (md_rest_duration(&fusion->rest, fusion->gyroscope_bias) > REST_S) measure_bias(fusion, errors);
    remove_errors(fusion, errors);
    choose_output(fusion);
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

void md_fusion_update(md_fusion *fusion, md_vec3 gyroscope, md_vec3 accelerometer, int rows, double period_s) {
    double keep = md_max(0.9, 1 - period_s / GAP_MEMORY_S);
    fusion->doubt = 0;
    if (rows == 1)
        take_row(fusion, gyroscope, accelerometer, period_s, keep);
    else
        bridge(fusion, gyroscope, accelerometer, rows, period_s, keep);
    fusion->stretch.guessed += fusion->doubt;
    md_rest_update(&fusion->rest, gyroscope, accelerometer, rows * period_s);
    if (fusion->stretch.duration_s >= STRETCH_S) correct(fusion);
    fusion->orientation = md_multiply(fusion->output_turn, fusion->integrated);
    fusion->rate = md_apply(&fusion->gain, md_sub(gyroscope, fusion->gyroscope_bias));
}

bool md_fusion_recall(const md_fusion *fusion, md_vec3 *gyroscope_bias, double *scale) {
    bool knows_scale = scale_variance(fusion) < square(0.01);
    *gyroscope_bias = fusion->gyroscope_bias;
    *scale = knows_scale ? scale_of(fusion) : fusion->expected_scale;
    return knows_scale || fusion->has_rested;
}
