/* The covariance of an error-state Kalman filter for orientation: how errors spread, and what a measurement tells. */
#pragma once
#include "filters/orientation/axes.h"

/* Where each error lies in a vector of them. */
enum {
    MD_ERROR_TURN = 0,               /* 3: a small turn in the world frame, rad */
    MD_ERROR_VELOCITY = 3,           /* 2: horizontal, m/s */
    MD_ERROR_GYROSCOPE_BIAS = 5,     /* 3: rad/s */
    MD_ERROR_ACCELEROMETER_BIAS = 8, /* 3: m/s² */
    MD_ERROR_GAIN = 11,              /* 9: the gyroscope's matrix, row by row */
    MD_ERRORS = 20,
};

typedef struct {
    double of[MD_ERRORS][MD_ERRORS];
} md_covariance;

/* What links the errors over a stretch of rows. */
typedef struct {
    md_mat3 attitude; /* s: the integral of the rotation matrix */
    md_mat3 swept[3]; /* rad: [i].row[j] sums the matrix's entry i, j times the measured turn */
    double lift;      /* m/s: the integral of the upward specific force */
} md_coupling;

void md_kalman_propagate(md_covariance *covariance, const md_coupling *coupling, const md_mat3 *gain);
/* Takes a measurement of one error, and adds what it tells of all of them to `errors`. */
void md_kalman_measure(md_covariance *covariance, double errors[MD_ERRORS], int index, double value, double variance);
/* Adds a variance to each of `count` errors. */
void md_kalman_add_noise(md_covariance *covariance, int first, int count, double variance);
/* Makes one error independent of the others, with this deviation. */
void md_kalman_forget(md_covariance *covariance, int index, double deviation);
