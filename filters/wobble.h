/* Wobble smoothing: the mean of the latest inputs, which hides the noise of a slow hand, and their speed. */
#pragma once
#include "filters/plane.h"

/* Times this close are one time, so that rounding does not decide on which side of a boundary an input falls. */
constexpr double MD_TIME_TOLERANCE_S = 1e-6;
constexpr int MD_WOBBLE_SPANS = 32;

/* The way from one input to the next, or over several once the window is crowded. */
typedef struct {
    double end_s, duration_s;
    double length;
    md_vec2 moment; /* position times duration */
} md_wobble_span;

typedef struct {
    int count;
    md_wobble_span spans[MD_WOBBLE_SPANS]; /* oldest first */
} md_wobble;

/* Adds a span, forgets those that ended more than window_s before it, and returns the sum of what is left. */
md_wobble_span md_wobble_add(md_wobble *wobble, md_wobble_span span, double window_s);
