#include "filters/gesture.h"
#include "filters/limit.h"

constexpr double START_RATE = 0.3;     /* rad/s */
constexpr double STOP_RATE = 0.15;     /* rad/s */
constexpr double STOP_AFTER_S = 0.18;  /* longer than the pause at a corner of a letter */
constexpr double SMOOTHING_S = 0.07;   /* leaves a quarter of an 8 Hz tremor */
constexpr double LOUDEST_RATE = 1.5;   /* rad/s: a knock, however hard, is too brief to start a gesture */
constexpr double LOUDEST_TREND = 0.45; /* rad/s: a fast gesture ends as promptly as a slow one */

void md_gesture_update(md_gesture *gesture, md_vec3 rate, double time_s) {
    /* A sample after lost ones says nothing of the time in between, so it weighs little more than its predecessor. */
    double interval_s = md_max(time_s - gesture->time_s, 0);
    double weight_s = md_min(interval_s, md_max(1.5 * gesture->interval_s, 0.01));
    gesture->time_s = time_s;
    gesture->interval_s = interval_s;

    md_vec3 trend = md_lerp(gesture->trend, md_at_most(rate, LOUDEST_RATE), weight_s / (weight_s + SMOOTHING_S));
    gesture->trend = md_at_most(trend, LOUDEST_TREND);
    double speed = md_length(trend);
    bool unseen = interval_s - weight_s > SMOOTHING_S;
    gesture->quiet_s = speed < STOP_RATE && !unseen ? gesture->quiet_s + weight_s : 0;
    gesture->moving = gesture->moving ? gesture->quiet_s < STOP_AFTER_S : speed > START_RATE;
}
