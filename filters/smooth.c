#include "filters/smooth.h"
#include "filters/lowpass.h"
#include <string.h>

constexpr double VELOCITY_CUTOFF_HZ = 1;

static double share_at(double cutoff_hz, double step_s) { return md_lowpass_share(step_s, 1 / (2 * M_PI * cutoff_hz)); }

/* The share of the way to the input that the output moves. All axes take the same, so that a line stays straight. */
static double adapt(md_smooth *smooth, const md_smooth_params *params, const double *change, int count, double step_s) {
    double share = share_at(VELOCITY_CUTOFF_HZ, step_s), square = 0;
    for (int i = 0; i < count; i++) {
        smooth->velocity[i] += share * (change[i] / step_s - smooth->velocity[i]);
        square += smooth->velocity[i] * smooth->velocity[i];
    }
    return share_at(params->cutoff_hz + params->beta * sqrt(square), step_s);
}

static void smooth_values(md_smooth *smooth, const md_smooth_params *params, bool wraps, const double *values,
                          int count, double step_s) {
    double change[4] = {};
    for (int i = 0; i < count; i++) {
        change[i] = values[i] - smooth->last[i];
        if (wraps) change[i] = remainder(change[i], 360);
    }
    double share = adapt(smooth, params, change, count, step_s);
    for (int i = 0; i < count; i++) smooth->last[i] = values[i] - (1 - share) * change[i];
}

/* Speed is in rad/s. The output keeps the sign of the input. */
static void smooth_rotation(md_smooth *smooth, const md_smooth_params *params, const double *values, double step_s) {
    md_quat input = md_quat_unit((md_quat){values[0], values[1], values[2], values[3]});
    md_quat last = md_quat_unit((md_quat){smooth->last[0], smooth->last[1], smooth->last[2], smooth->last[3]});
    md_vec3 turn = md_quat_log(md_multiply(input, md_conjugate(last)));
    double share = adapt(smooth, params, (double[]){turn.x, turn.y, turn.z}, 3, step_s);
    md_quat output = md_multiply(md_quat_exp(md_scale(turn, share - 1)), input);
    memcpy(smooth->last, (double[]){output.x, output.y, output.z, output.w}, sizeof smooth->last);
}

void md_smooth_update(md_smooth *smooth, const md_smooth_params *params, md_smooth_kind kind, double *values, int count,
                      double time_s) {
    double step_s = time_s - smooth->time_s;
    if (!smooth->primed || step_s < 0) {
        *smooth = (md_smooth){.primed = true};
        memcpy(smooth->last, values, count * sizeof *values);
    } else if (step_s > 0 && kind == MD_SMOOTH_ROTATION) {
        smooth_rotation(smooth, params, values, step_s);
    } else if (step_s > 0) {
        smooth_values(smooth, params, kind == MD_SMOOTH_DEGREES, values, count, step_s);
    }
    smooth->time_s = time_s;
    memcpy(values, smooth->last, count * sizeof *values);
}
