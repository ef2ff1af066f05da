#include "filters/orientation/kalman.h"

constexpr int MOVING = MD_ERROR_GYROSCOPE_BIAS; /* the errors before this one change with time, and the rest do not */

typedef struct {
    double turn_by_bias[3][3], turn_by_gain[3][9], velocity_by_bias[2][3], lift;
} transition;

static void unpack(double *values, md_vec3 v) { values[0] = v.x, values[1] = v.y, values[2] = v.z; }

static inline void add_scaled(double *restrict sum, const double *restrict row, double factor, int width) {
    for (int i = 0; i < width; i++) sum[i] += factor * row[i];
}

/* Multiplies the first `width` columns by the transition, which changes only the moving rows. */
[[gnu::always_inline]] static inline void advance(double rows[][MD_ERRORS], const transition *step, int width) {
    double *velocity_x = rows[MD_ERROR_VELOCITY], *velocity_y = rows[MD_ERROR_VELOCITY + 1];
    for (int half = 0; half < 2; half++) {
        /* A tilt leaks gravity into velocity: half with the old tilt and half with the new. */
        add_scaled(velocity_x, rows[MD_ERROR_TURN + 1], step->lift / 2, width);
        add_scaled(velocity_y, rows[MD_ERROR_TURN], -step->lift / 2, width);
        for (int i = 0; half == 0 && i < 3; i++) {
            for (int j = 0; j < 3; j++)
                add_scaled(rows[MD_ERROR_TURN + i], rows[MD_ERROR_GYROSCOPE_BIAS + j], step->turn_by_bias[i][j], width);
            for (int j = 0; j < 9; j++)
                add_scaled(rows[MD_ERROR_TURN + i], rows[MD_ERROR_GAIN + j], step->turn_by_gain[i][j], width);
        }
    }
    for (int j = 0; j < 3; j++) {
        add_scaled(velocity_x, rows[MD_ERROR_ACCELEROMETER_BIAS + j], step->velocity_by_bias[0][j], width);
        add_scaled(velocity_y, rows[MD_ERROR_ACCELEROMETER_BIAS + j], step->velocity_by_bias[1][j], width);
    }
}

void md_kalman_propagate(md_covariance *covariance, const md_coupling *coupling, const md_mat3 *gain) {
    transition step = {.lift = coupling->lift};
    for (int i = 0; i < 3; i++) {
        md_vec3 attitude = md_scale(coupling->attitude.row[i], -1);
        unpack(step.turn_by_bias[i],
               md_add(md_add(md_scale(gain->row[0], attitude.x), md_scale(gain->row[1], attitude.y)),
                      md_scale(gain->row[2], attitude.z)));
        for (int j = 0; j < 3; j++) unpack(&step.turn_by_gain[i][3 * j], coupling->swept[i].row[j]);
        if (i < 2) unpack(step.velocity_by_bias[i], attitude);
    }
    /* F P Fᵀ is F (F P)ᵀ, and after the transposition only the corner of the moving errors is left to do. */
    double (*of)[MD_ERRORS] = covariance->of;
    advance(of, &step, MD_ERRORS);
    for (int i = 0; i < MOVING; i++) {
        for (int j = 0; j < i; j++) {
            double lower = of[i][j];
            of[i][j] = of[j][i];
            of[j][i] = lower;
        }
        for (int j = MOVING; j < MD_ERRORS; j++) of[j][i] = of[i][j];
    }
    advance(of, &step, MOVING);
    for (int i = 0; i < MOVING; i++)
        for (int j = 0; j < i; j++) of[i][j] = of[j][i];
}

void md_kalman_measure(md_covariance *covariance, double errors[MD_ERRORS], int index, double value, double variance) {
    /* Splitting the divisor between both factors keeps the matrix exactly symmetric. */
    double scale = 1 / sqrt(covariance->of[index][index] + variance), link[MD_ERRORS];
    for (int i = 0; i < MD_ERRORS; i++) link[i] = covariance->of[index][i] * scale;
    add_scaled(errors, link, (value - errors[index]) * scale, MD_ERRORS);
    for (int i = 0; i < MD_ERRORS; i++) add_scaled(covariance->of[i], link, -link[i], MD_ERRORS);
}

void md_kalman_add_noise(md_covariance *covariance, int first, int count, double variance) {
    for (int i = first; i < first + count; i++) covariance->of[i][i] += variance;
}

void md_kalman_forget(md_covariance *covariance, int index, double deviation) {
    for (int i = 0; i < MD_ERRORS; i++) covariance->of[index][i] = covariance->of[i][index] = 0;
    covariance->of[index][index] = deviation * deviation;
}
