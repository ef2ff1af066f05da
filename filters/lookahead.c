#include "filters/lookahead.h"
#include "filters/aim.h"
#include "filters/limit.h"
#include <string.h>

/* The history holds, each newest first: the rates about x and about z, which are the two that move the top, then the
 * changes of acceleration along x, y and z. These help because a wrist or an elbow starts to push before it turns. */
constexpr int RATE_TAPS = 5;
constexpr int JERK_TAPS = 2;
constexpr int FIRST_JERK = 2 * RATE_TAPS;
static_assert(FIRST_JERK + 3 * JERK_TAPS == MD_REGRESSION_INPUTS);

constexpr double TAP_S = 0.01;            /* between taps, or one period if that is longer */
constexpr double JERK_SCALE = 0.1;        /* rad/s for 1 m/s², to bring both kinds of tap to one size */
constexpr double LONGEST_BRIDGE_S = 0.08; /* of lost samples that are filled in */

constexpr double SLOPE_LIFE_S = 0.04; /* how long an angular acceleration lasts, until the device has shown otherwise */
constexpr double SHORTEST_LESSON_S = 0.025; /* bounds the cost of learning */
constexpr double MEMORY_LESSONS = 300;
constexpr double FIRST_VARIANCE = 0.2; /* of each weight; more learns sooner, but swerves in the first gesture */
constexpr double USUAL_MISS = 0.05;    /* rad/s; a lesson that missed by more counts for less */
constexpr double ABSURD_RATE = 70; /* rad/s, past any gyroscope's range: such a lesson would take minutes to forget */

constexpr double SPIKE_RATIO = 4;        /* a change this many times the usual one is cut off */
constexpr double SPIKE_MEMORY_S = 0.15;  /* of what is usual */
constexpr double RATE_SLEW = 10;         /* rad/s², never a spike */
constexpr double ACCELERATION_SLEW = 50; /* m/s³, never a spike */
constexpr double REACH_RATIO = 3;        /* usual changes that the predicted rate may lie from the present one */
constexpr double TREND_S = 0.05;         /* smooths the rate that tells motion from rest */
constexpr double REST_RATE = 0.04;       /* rad/s; below it the lead fades out, and with it the gyroscope's noise */
constexpr double FULL_ACTIVITY = 50;     /* no more is held, so rest comes as soon after a fast gesture */

static void despike(md_despiked *signal, md_vec3 value, double slew, double period_s) {
    double allowed = slew * period_s + SPIKE_RATIO * sqrt(signal->change_squared);
    md_vec3 change = md_at_most(md_sub(value, signal->value), allowed);
    signal->value = md_add(signal->value, change);
    signal->change_squared +=
        (md_dot(change, change) - signal->change_squared) * (period_s / (period_s + SPIKE_MEMORY_S));
}

/* The share of a tap that one sample fills. Below 1 the taps are a chain of low-pass filters rather than delays, so the
 * history spans the same time at any rate. */
static double tap_share(double period_s) { return md_min(period_s * (1 / TAP_S), 1); }

static void shift(double *taps, int count, double newest, double share) {
    for (int i = count - 1; i > 0; i--) taps[i] += (taps[i - 1] - taps[i]) * share;
    taps[0] = newest;
}

static void remember(md_lookahead *lookahead, md_vec3 rate, md_vec3 accelerometer, double period_s) {
    md_vec3 before = lookahead->acceleration.value;
    despike(&lookahead->rate, rate, RATE_SLEW, period_s);
    despike(&lookahead->acceleration, accelerometer, ACCELERATION_SLEW, period_s);
    rate = lookahead->rate.value;
    lookahead->trend = md_lerp(lookahead->trend, rate, period_s / (period_s + TREND_S));

    double share = tap_share(period_s);
    shift(lookahead->history, RATE_TAPS, rate.x, share);
    shift(lookahead->history + RATE_TAPS, RATE_TAPS, rate.z, share);
    md_vec3 jerk = md_scale(md_sub(lookahead->acceleration.value, before), JERK_SCALE);
    const double jerks[] = {jerk.x, jerk.y, jerk.z};
    for (int axis = 0; axis < 3; axis++) {
        double *taps = lookahead->history + FIRST_JERK + axis * JERK_TAPS;
        shift(taps, JERK_TAPS, taps[0] * (1 - share) + jerks[axis], share);
    }
}

/* With nothing known of the past, takes the present rate as steady. */
static void restart_history(md_lookahead *lookahead, md_vec3 rate) {
    lookahead->lesson.open = false;
    lookahead->rate.value = lookahead->trend = rate;
    lookahead->acceleration.value = lookahead->accelerometer;
    for (int i = 0; i < MD_REGRESSION_INPUTS; i++)
        lookahead->history[i] = i < RATE_TAPS ? rate.x : i < FIRST_JERK ? rate.z : 0;
}

/* The first weights carry on the present rate and some of its slope. */
static void restart_learning(md_lookahead *lookahead, double horizon_s, double period_s) {
    lookahead->horizon_s = horizon_s;
    lookahead->period_s = period_s;
    lookahead->lesson.open = false;
    md_regression_init(&lookahead->regression, FIRST_VARIANCE);
    double midway_s = (horizon_s + period_s) / 2;
    double slope = midway_s * SLOPE_LIFE_S / (midway_s + SLOPE_LIFE_S) / md_max(period_s, TAP_S);
    md_vec2 *weights = lookahead->regression.weights;
    weights[0].x = weights[RATE_TAPS].y = 1 + slope;
    weights[1].x = weights[RATE_TAPS + 1].y = -slope;
}

/* Follows the turn that the open lesson predicted, and learns from it once it is complete. */
static void study(md_lookahead *lookahead, md_vec3 rate, double period_s) {
    md_lookahead_lesson *lesson = &lookahead->lesson;
    double step_s = md_clamp(lookahead->horizon_s - lesson->age_s, 0, period_s);
    md_vec3 coning = md_scale(md_cross(lesson->turn, rate), 0.5); /* turns about a moving axis do not simply add */
    lesson->turn = md_add(lesson->turn, md_scale(md_add(rate, coning), step_s));
    lesson->age_s += period_s;
    if (lesson->age_s < md_max(lookahead->horizon_s - period_s / 100, SHORTEST_LESSON_S)) return;

    lesson->open = false;
    md_vec2 mean_rate = {lesson->turn.x / lookahead->horizon_s, lesson->turn.z / lookahead->horizon_s};
    double miss = md_length2(md_sub2(mean_rate, lesson->guess)), largest = miss;
    for (int i = 0; i < MD_REGRESSION_INPUTS; i++) largest = md_max(largest, fabs(lesson->history[i]));
    if (largest > ABSURD_RATE) return;
    md_regression_learn(&lookahead->regression, lesson->history, mean_rate, USUAL_MISS * (USUAL_MISS + miss),
                        1 - 1 / MEMORY_LESSONS);
}

static void take_sample(md_lookahead *lookahead, md_vec3 rate, md_tick tick) {
    if (tick.kind == MD_TICK_RESTART || (tick.rows - 1) * tick.period_s > LONGEST_BRIDGE_S) {
        restart_history(lookahead, rate);
        return;
    }
    for (int left = tick.rows; left > 0; left--) {
        double share = 1. / left; /* lost samples lie on a line to this one */
        md_vec3 row_rate = md_lerp(lookahead->rate.value, rate, share);
        remember(lookahead, row_rate, md_lerp(lookahead->acceleration.value, lookahead->accelerometer, share),
                 tick.period_s);
        if (lookahead->lesson.open) study(lookahead, row_rate, tick.period_s);
    }
}

/* Whatever was learned, the predicted rate stays within what the device has lately been doing. */
static md_vec3 within_reach(const md_lookahead *lookahead, md_vec2 guess, md_vec3 measured) {
    double usual_change = sqrt(lookahead->rate.change_squared) / tap_share(lookahead->period_s);
    double reach = REACH_RATIO * usual_change * md_max(1, lookahead->horizon_s * (1 / (3 * TAP_S)));
    md_vec3 now = lookahead->rate.value;
    md_vec3 rate = md_add(now, md_at_most((md_vec3){guess.x - now.x, 0, guess.y - now.z}, reach));
    return md_at_most(rate, md_length(measured) + reach);
}

void md_lookahead_feel(md_lookahead *lookahead, md_vec3 accelerometer) { lookahead->accelerometer = accelerometer; }

md_vec2 md_lookahead_update(md_lookahead *lookahead, md_quat relative, md_vec3 rate, md_tick tick, double horizon_s) {
    if (horizon_s <= 0) return md_aim(relative);
    if (horizon_s != lookahead->horizon_s || fabs(tick.period_s - lookahead->period_s) > 0.2 * tick.period_s)
        restart_learning(lookahead, horizon_s, tick.period_s);
    if (tick.kind != MD_TICK_LATE) take_sample(lookahead, rate, tick);

    md_vec2 guess = md_regression_predict(&lookahead->regression, lookahead->history);
    double activity = md_dot(lookahead->trend, lookahead->trend) * (1 / (REST_RATE * REST_RATE));
    double held = md_min(lookahead->activity, FULL_ACTIVITY) * (TREND_S / (tick.period_s + TREND_S));
    lookahead->activity = activity = md_max(activity, held);
    if (!lookahead->lesson.open && activity > 1) {
        lookahead->lesson = (md_lookahead_lesson){.open = true, .guess = guess};
        memcpy(lookahead->lesson.history, lookahead->history, sizeof lookahead->history);
    }
    double awake = activity * activity / (1 + activity * activity);
    md_vec3 turn = md_scale(within_reach(lookahead, guess, rate), horizon_s * awake);
    return md_aim(md_multiply(relative, md_quat_exp(turn)));
}
