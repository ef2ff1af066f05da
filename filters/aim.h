/* Where the top of a device points, now and a moment from now. */
#pragma once
#include "filters/clock.h"
#include "filters/vec.h"

/* Degrees right of (±180) and above (±90) the front. */
md_vec2 md_aim(md_quat relative);

/* All zeros is a fresh predictor. */
typedef struct {
    md_vec3 rate;
} md_lookahead;

/* Takes a sample's orientation and corrected rate (rad/s, device frame); returns the aim horizon_s later. */
md_vec2 md_lookahead_update(md_lookahead *lookahead, md_quat relative, md_vec3 rate, md_tick tick, double horizon_s);
