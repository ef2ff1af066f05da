#include "filters/orientation/scale.h"

constexpr double KNOWN_ODDS = 8; /* that a gyroscope has a known scale, and not just any */
constexpr double KNOWN_DEVIATION = 0.004;
constexpr double RIOT_SCALE = 1.147; /* known too: another program may pass on an R-IoT's samples with no hint */

double md_scale_of(const md_mat3 *gain) { return (gain->row[0].x + gain->row[1].y + gain->row[2].z) / 3; }

static double covariance_with_scale(const md_covariance *covariance, int index) {
    const double *gain = &covariance->of[index][MD_ERROR_GAIN];
    return (gain[0] + gain[4] + gain[8]) / 3;
}

double md_scale_variance(const md_covariance *covariance) {
    double sum = 0;
    for (int i = 0; i < 9; i += 4) sum += covariance_with_scale(covariance, MD_ERROR_GAIN + i);
    return sum / 3;
}

void md_scale_add_noise(md_covariance *covariance, double variance) {
    for (int i = 0; i < 9; i += 4)
        for (int j = 0; j < 9; j += 4) covariance->of[MD_ERROR_GAIN + i][MD_ERROR_GAIN + j] += variance;
}

/* Twice as sharp as a Gaussian, since the filter's variance is cautious. */
static double likelihood(double miss, double variance) { return exp(-miss * miss / variance); }

md_vec3 md_scale_lean(const md_covariance *covariance, double scale, double expected) {
    double variance = md_scale_variance(covariance) + KNOWN_DEVIATION * KNOWN_DEVIATION;
    double peak = KNOWN_ODDS * MD_SCALE_DEVIATION / sqrt(variance);
    double expected_odds = peak * likelihood(expected - scale, variance);
    /* The R-IoT's counts only by what it has gained since the start, so that a turn that shows nothing is exact. */
    double at_start = 1.1 * likelihood(RIOT_SCALE - expected, MD_SCALE_DEVIATION * MD_SCALE_DEVIATION);
    double riot_odds = md_max(0, peak * likelihood(RIOT_SCALE - scale, variance) - at_start * expected_odds);
    double shift =
        (expected_odds * (expected - scale) + riot_odds * (RIOT_SCALE - scale)) / (1 + expected_odds + riot_odds);
    md_vec3 link = {covariance_with_scale(covariance, MD_ERROR_TURN),
                    covariance_with_scale(covariance, MD_ERROR_TURN + 1),
                    covariance_with_scale(covariance, MD_ERROR_TURN + 2)};
    return md_scale(link, shift / variance);
}
