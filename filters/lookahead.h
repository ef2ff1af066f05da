/* Predicts the aim. Each device learns, as it is played, how its latest rates and accelerations foretell its turn. */
#pragma once
#include "filters/clock.h"
#include "filters/regression.h"

/* A signal with its spikes cut down to a few times its usual change. */
typedef struct {
    md_vec3 value;
    double change_squared; /* recent mean, for one sample */
} md_despiked;

/* A prediction waiting for its horizon to pass, to be learned from. */
typedef struct {
    bool open;
    double age_s;
    double history[MD_REGRESSION_INPUTS];
    md_vec2 guess; /* rad/s */
    md_vec3 turn;  /* rad, since it was made */
} md_lookahead_lesson;

/* All zeros is a fresh predictor. */
typedef struct {
    double horizon_s, period_s; /* what has been learned holds for these */
    md_vec3 accelerometer;      /* m/s², the latest */
    md_despiked rate, acceleration;
    md_vec3 trend;   /* rad/s, the rate smoothed */
    double activity; /* the trend over the rate of rest, squared, and held through reversals */
    double history[MD_REGRESSION_INPUTS];
    md_lookahead_lesson lesson;
    md_regression regression;
} md_lookahead;

/* Takes a sample's accelerometer (m/s²), before md_lookahead_update. Without it the error is a tenth larger. */
void md_lookahead_feel(md_lookahead *lookahead, md_vec3 accelerometer);
/* Takes a sample's orientation and corrected rate (rad/s, device frame); returns the aim horizon_s later. */
md_vec2 md_lookahead_update(md_lookahead *lookahead, md_quat relative, md_vec3 rate, md_tick tick, double horizon_s);
