/* Keeps the headings of a body's sensors together: a Kalman filter over all of them, which measures at each joint
 * that has a sensor on either side. How the body as a whole faces is beyond it, and drifts as their mean does. */
#pragma once
#include "filters/ik/sensor.h"

/* Call it at every step. `sensors` has one for each bone of `calibrated`. */
void md_headings_update(const md_rig *rig, md_sensor *const sensors[], md_bone_set calibrated, double time_s);
