/* One Euro smoothing (Casiez, Roussel and Vogel, 2012): steady at rest, with little lag in fast motion. */
#pragma once
#include "filters/vec.h"

typedef struct {
    double cutoff_hz; /* at rest; lower is steadier */
    double beta;      /* Hz added for each unit per second of speed; higher lags less */
} md_smooth_params;

typedef enum : int {
    MD_SMOOTH_VECTOR,
    MD_SMOOTH_DEGREES,  /* angles that wrap; each result lies within half a turn of its input */
    MD_SMOOTH_ROTATION, /* a quaternion x y z w */
} md_smooth_kind;

/* All zeros is a fresh filter. */
typedef struct {
    double last[4];     /* the latest output */
    double velocity[4]; /* units per second, smoothed */
    double time_s;
    bool primed;
} md_smooth;

/* Smooths `count` values, at most 4, in place. */
void md_smooth_update(md_smooth *smooth, const md_smooth_params *params, md_smooth_kind kind, double *values, int count,
                      double time_s);
