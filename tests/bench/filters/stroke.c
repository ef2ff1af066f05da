/* Times the stroke model, the pen and the look-ahead, and scales each to a reference core. */
#include "filters/aim.h"
#include "filters/pen.h"
#include "tests/bench/filters/timing.h"
#include "tests/unit/stroke_defaults.h"
#include <stdio.h>

constexpr int SAMPLES = 20000;
constexpr int CIRCLE = 100; /* samples in a turn, which takes a second */
constexpr double PERIOD_S = 0.01;
constexpr double MODEL_TARGET_NS = 250;

static md_pen_input circle[CIRCLE];
static md_pen_output output;

static void run_model(void) {
    md_stroke stroke = {};
    md_stroke_down(&stroke, 0, circle[0].position, output.points);
    int predicted = 0;
    for (int i = 1; i <= SAMPLES; i++) {
        md_stroke_move(&stroke, &PUBLISHED_MODEL, i * PERIOD_S, circle[i % CIRCLE].position, output.points);
        predicted += md_stroke_predict(&stroke, &PUBLISHED_MODEL, output.prediction);
        sink = output.prediction[0].position.x;
    }
    output.prediction_count = predicted;
}

static void run_pen(void) {
    md_pen pen = {};
    md_pen_params params = {PUBLISHED_MODEL, MD_GATE_AUTO, 1};
    for (int i = 0; i < SAMPLES; i++) {
        circle[i % CIRCLE].time_s = i * PERIOD_S;
        md_pen_step(&pen, &params, &circle[i % CIRCLE], &output);
        sink = output.prediction[0].position.x;
    }
}

static void run_lookahead(void) {
    md_lookahead lookahead = {};
    md_tick tick = {.kind = MD_TICK_NEXT, .rows = 1, .period_s = PERIOD_S};
    for (int i = 0; i < SAMPLES; i++) {
        const md_pen_input *input = &circle[i % CIRCLE];
        md_lookahead_feel(&lookahead, input->rate);
        md_vec2 ahead = md_lookahead_update(&lookahead, input->relative, input->rate, tick, 0.03);
        sink = ahead.x + ahead.y;
    }
}

static void report(const char *name, void (*run)(void), double chain_ns) {
    double ns = best_ns(run) / SAMPLES;
    printf("%-34s %4.0f ns a sample, %4.0f ns in proportion\n", name, ns, ns * REFERENCE_CHAIN_NS / chain_ns);
}

int main(void) {
    for (int i = 0; i < CIRCLE; i++) {
        double across = cos(2 * M_PI * i / CIRCLE), up = sin(2 * M_PI * i / CIRCLE);
        circle[i] = (md_pen_input){.has_sample = true,
                                   .relative = md_quat_exp((md_vec3){0.3 * up, 0, -0.3 * across}),
                                   .rate = md_scale((md_vec3){across, 0, up}, 0.3 * 2 * M_PI),
                                   .position = {5 * across, 5 * up}};
    }
    double chain_ns = chain_step_ns();
    printf("calibration chain: %.2f ns a step here, %.2f on the reference core\n", chain_ns, REFERENCE_CHAIN_NS);
    report("stroke update and prediction", run_model, chain_ns);
    printf("  with %.1f predicted points; the target is %.0f ns\n", (double)output.prediction_count / SAMPLES,
           MODEL_TARGET_NS);
    report("the same from aim, with the gate", run_pen, chain_ns);
    report("aimahead", run_lookahead, chain_ns);
}
