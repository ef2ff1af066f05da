/* Where the top of a device points, now and a moment from now. */
#pragma once
#include "filters/lookahead.h"

/* Degrees right of (±180) and above (±90) the front. */
md_vec2 md_aim(md_quat relative);
