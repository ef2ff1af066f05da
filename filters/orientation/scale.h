/* The gyroscope's scale: the part of its matrix that all three axes share. */
#pragma once
#include "filters/orientation/kalman.h"

constexpr double MD_SCALE_DEVIATION = 0.11; /* before anything is learned */

double md_scale_of(const md_mat3 *gain);
double md_scale_variance(const md_covariance *covariance);
void md_scale_add_noise(md_covariance *covariance, double variance);
/* The Kalman filter keeps an open mind on the scale, but most gyroscopes have nearly the expected one. Returns the
 * turn, in the world frame, that takes its orientation to the one that this makes likeliest. */
md_vec3 md_scale_lean(const md_covariance *covariance, double scale, double expected);
