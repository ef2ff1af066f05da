#include "filters/orientation/gaps.h"

constexpr int ORDER = MD_GAP_ORDER;
constexpr double RIDGE = 1e-5;       /* of the mean square */
constexpr double WIDEST_CURVE = 0.5; /* of the largest recent step, for each row of a gap */

static md_vec3 past(const md_gap_model *model, int age) {
    const float *row = model->rows[(model->newest - age) % MD_GAP_RING];
    return (md_vec3){row[0], row[1], row[2]};
}

void md_gap_learn(md_gap_model *model, md_vec3 row, double keep) {
    /* The first row stands for those before it too, so that the fit sees no step. */
    for (int copies = model->weight > 0 ? 1 : ORDER + 1; copies > 0; copies--) {
        float *slot = model->rows[++model->newest % MD_GAP_RING];
        slot[0] = (float)row.x, slot[1] = (float)row.y, slot[2] = (float)row.z;
    }
    row = past(model, 0);
    for (int lag = 0; lag <= ORDER; lag++)
        model->products[lag] = keep * model->products[lag] + md_dot(row, past(model, lag));
    model->weight = keep * model->weight + 1;
}

/* Least squares; returns the variance of the residual on each axis, or NAN if there is no fit. */
static double fit(const md_gap_model *model, double keep, double coefficients[ORDER]) {
    /* The sum for ages i and j is that for i - 1 and j - 1 as it stood a row ago, so one row of sums gives them all. */
    double sums[ORDER + 1][ORDER + 1], undo = 1 / keep;
    md_vec3 rows[ORDER + 1];
    for (int i = 0; i <= ORDER; i++) sums[0][i] = model->products[i], rows[i] = past(model, i);
    for (int i = 1; i <= ORDER; i++)
        for (int j = i; j <= ORDER; j++) sums[i][j] = (sums[i - 1][j - 1] - md_dot(rows[i - 1], rows[j - 1])) * undo;
    for (int i = 1; i <= ORDER; i++) sums[i][i] += RIDGE * sums[0][0];

    /* Eliminating the oldest row first leaves the residual in the corner. */
    for (int pivot = ORDER; pivot > 0; pivot--) {
        if (!(sums[pivot][pivot] > 0)) return NAN;
        double inverse = 1 / sums[pivot][pivot];
        for (int i = 0; i < pivot; i++)
            for (int j = i; j < pivot; j++) sums[i][j] -= sums[i][pivot] * sums[j][pivot] * inverse;
    }
    for (int i = 1; i <= ORDER; i++) {
        double rest = sums[0][i];
        for (int j = 1; j < i; j++) rest -= sums[j][i] * coefficients[j - 1];
        coefficients[i - 1] = rest / sums[i][i];
    }
    return md_max(0, sums[0][0]) / (3 * model->weight);
}

double md_gap_fill_straight(const md_gap_model *model, md_vec3 arrived, int count, md_vec3 *rows) {
    md_vec3 last = model->weight > 0 ? past(model, 0) : arrived;
    for (int i = 0; i < count; i++) rows[i] = md_lerp(last, arrived, (i + 1.0) / count);
    md_vec3 change = md_sub(arrived, last);
    return md_dot(change, change) * count * count / 100;
}

/* Just after a sudden blow the fit is wild, and its rows stray further from a straight line than the signal moves. */
static bool is_plausible(const md_gap_model *model, const md_vec3 *rows, int count, md_vec3 arrived) {
    double step = 0;
    for (int age = 0; age < ORDER; age++)
        step = md_max(step, md_length(md_sub(past(model, age), past(model, age + 1))));
    double reach = WIDEST_CURVE * (count * step + md_length(md_sub(arrived, past(model, 0))));
    for (int i = 0; i < count; i++)
        if (!(md_length(md_sub(rows[i], md_lerp(past(model, 0), arrived, (i + 1.0) / count))) <= reach)) return false;
    return true;
}

double md_gap_fill(const md_gap_model *model, double keep, md_vec3 arrived, int count, md_vec3 *rows) {
    double coefficients[ORDER] = {};
    double residual = model->weight > 2 * ORDER ? fit(model, keep, coefficients) : NAN;
    if (isnan(residual)) return md_gap_fill_straight(model, arrived, count, rows);

    double response[MD_GAP_MAX_ROWS]; /* of each row to a surprise in the first */
    double energy = 0, running = 0, running_energy = 0, shared = 0;
    for (int i = 0; i < count; i++) {
        rows[i] = (md_vec3){};
        response[i] = i == 0;
        for (int lag = 1; lag <= ORDER; lag++) {
            md_vec3 before = lag <= i ? rows[i - lag] : past(model, lag - i - 1);
            rows[i] = md_add(rows[i], md_scale(before, coefficients[lag - 1]));
            if (lag <= i) response[i] += coefficients[lag - 1] * response[i - lag];
        }
        running += response[i];
        energy += response[i] * response[i];
        running_energy += running * running;
        shared += running * response[i];
    }

    /* The forecast's miss is spread over the likeliest surprises that explain it. */
    md_vec3 miss = md_sub(arrived, rows[count - 1]);
    for (int j = 0; j < count; j++) {
        double share = 0;
        for (int i = 0; i <= j; i++) share += response[j - i] * response[count - 1 - i];
        rows[j] = md_add(rows[j], md_scale(miss, share / energy));
    }
    if (!is_plausible(model, rows, count, arrived)) return md_gap_fill_straight(model, arrived, count, rows);
    return residual * md_max(0, running_energy - shared * shared / energy);
}
