/* The gravity estimate of PiPo and sc-motion, for pieces that were made with it. */
#pragma once
#include "filters/vec.h"

/* All zeros is a fresh filter. */
typedef struct {
    md_vec3 up; /* on the R-IoT's axes */
    bool primed;
} md_pipo;

/* Both take and give v3 units and axes. `weight` is the gyroscope's, or NAN for the usual one. */
md_vec3 md_pipo_update(md_pipo *pipo, md_vec3 accelerometer, md_vec3 gyroscope, double step_s, double weight);
/* With sc-motion's faults: it reads rad/s as deg/s, and from the wrong axes. */
md_vec3 md_sc_motion_update(md_pipo *pipo, md_vec3 accelerometer, md_vec3 gyroscope, double step_s, double weight);
