/* Rebuilds the lost rows of one sensor from an autoregression that its three axes share. */
#pragma once
#include "filters/vec.h"

constexpr int MD_GAP_ORDER = 6;
constexpr unsigned MD_GAP_RING = 8; /* rows kept */
constexpr int MD_GAP_MAX_ROWS = 24;

/* All zeros has seen nothing. */
typedef struct {
    double products[MD_GAP_ORDER + 1]; /* fading sums of each row times the one so many before it */
    double weight;                     /* of the rows in those sums */
    unsigned newest;
    float rows[MD_GAP_RING][3];
} md_gap_model;

/* Takes each row, rebuilt ones too. `keep` is the share of the sums that outlasts a row. */
void md_gap_learn(md_gap_model *model, md_vec3 row, double keep);
/* Writes `count` rows, up to MD_GAP_MAX_ROWS, that follow those learned and end with `arrived`.
 * Returns the variance of their sum on each axis. */
double md_gap_fill(const md_gap_model *model, double keep, md_vec3 arrived, int count, md_vec3 *rows);
/* The same with a straight line, for rows that each stand for several. */
double md_gap_fill_straight(const md_gap_model *model, md_vec3 arrived, int count, md_vec3 *rows);
