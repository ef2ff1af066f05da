/* Recursive least squares: learns two outputs as weighted sums of the same inputs, and slowly forgets. */
#pragma once
#include "filters/plane.h"

constexpr int MD_REGRESSION_INPUTS = 16;

typedef struct {
    md_vec2 weights[MD_REGRESSION_INPUTS];
    double covariance[MD_REGRESSION_INPUTS][MD_REGRESSION_INPUTS]; /* of either output's weights */
    double trace_limit;
} md_regression;

/* Starts with weights of 0, each uncertain by this variance. */
void md_regression_init(md_regression *regression, double variance);
md_vec2 md_regression_predict(const md_regression *regression, const double inputs[static MD_REGRESSION_INPUTS]);
/* Takes one example, whose outputs are uncertain by `variance` (> 0). What was known before counts `keep` times. */
void md_regression_learn(md_regression *regression, const double inputs[static MD_REGRESSION_INPUTS], md_vec2 outputs,
                         double variance, double keep);
