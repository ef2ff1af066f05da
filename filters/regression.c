#include "filters/regression.h"

enum { INPUTS = MD_REGRESSION_INPUTS }; /* without optimisation the pragma takes no constexpr object */

void md_regression_init(md_regression *regression, double variance) {
    *regression = (md_regression){.trace_limit = INPUTS * variance};
    for (int i = 0; i < INPUTS; i++) regression->covariance[i][i] = variance;
}

md_vec2 md_regression_predict(const md_regression *regression, const double inputs[static INPUTS]) {
    md_vec2 outputs = {};
    for (int i = 0; i < INPUTS; i++) outputs = md_add2(outputs, md_scale2(regression->weights[i], inputs[i]));
    return outputs;
}

void md_regression_learn(md_regression *regression, const double inputs[static INPUTS], md_vec2 outputs,
                         double variance, double keep) {
    double gain[INPUTS] = {};
    for (int i = 0; i < INPUTS; i++)
#pragma GCC unroll INPUTS
        for (int j = 0; j < INPUTS; j++) gain[j] += regression->covariance[i][j] * inputs[i];
    double trace = 0;
    for (int i = 0; i < INPUTS; i++) {
        variance += gain[i] * inputs[i];
        trace += regression->covariance[i][i];
    }
    if (!(variance > 0)) return;

    /* The gain is split evenly between the two factors of the update, which keeps the covariance exactly symmetric. */
    double per_deviation = 1 / sqrt(variance);
    md_vec2 error = md_scale2(md_sub2(outputs, md_regression_predict(regression, inputs)), per_deviation);
    for (int i = 0; i < INPUTS; i++) {
        gain[i] *= per_deviation;
        regression->weights[i] = md_add2(regression->weights[i], md_scale2(error, gain[i]));
    }
    /* Forgetting stops at the first uncertainty, or inputs that never vary would make it grow without end. */
    double growth = trace < regression->trace_limit ? 1 / keep : 1;
    for (int i = 0; i < INPUTS; i++)
#pragma GCC unroll INPUTS
        for (int j = 0; j < INPUTS; j++)
            regression->covariance[i][j] = (regression->covariance[i][j] - gain[i] * gain[j]) * growth;
}
