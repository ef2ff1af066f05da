#include "filters/ik/headings.h"

constexpr double PIVOT_VARIANCE = 9 * MD_DEGREE * MD_DEGREE; /* no joint is a perfect pivot, and no strap is rigid */
constexpr double WORTHWHILE = 0.05; /* of the present variance: an estimate this good is taken at once */
constexpr double OUTLIER = 4;       /* deviations */

static void compare(md_sensor *const sensors[], md_bone_set calibrated, int bone, int before, double time_s) {
    md_sensor *own = sensors[bone], *other = sensors[before];
    double variance = own->covariance[bone] + other->covariance[before] - 2 * own->covariance[before];
    md_pivot_estimate found;
    if (!md_pivot_update(&own->pivot, &other->sway, &own->sway, time_s, WORTHWHILE * variance, &found)) return;

    variance += found.variance + PIVOT_VARIANCE;
    double turn = md_quat_log(md_multiply(md_conjugate(other->known.heading), own->known.heading)).z;
    double bound = OUTLIER * sqrt(variance), surprise = md_clamp(remainder(found.turn - turn, 2 * M_PI), -bound, bound);
    double shared[MD_RIG_MAX_BONES]; /* the covariance of each heading with what was measured */
    for (int i = 0; i < MD_RIG_MAX_BONES; i++) shared[i] = own->covariance[i] - other->covariance[i];
    for (md_bone_set left = calibrated; left; left &= left - 1) {
        int i = md_first_bone(left);
        double gain = shared[i] / variance;
        md_sensor_correct(sensors[i], gain * surprise, gain * shared[i]);
        for (int j = 0; j < MD_RIG_MAX_BONES; j++) sensors[i]->covariance[j] -= gain * shared[j];
    }
}

void md_headings_update(const md_rig *rig, md_sensor *const sensors[], md_bone_set calibrated, double time_s) {
    for (md_bone_set left = calibrated; left; left &= left - 1) {
        int bone = md_first_bone(left), before = rig->bones[bone].parent;
        while (before >= 0 && !md_bone_in(calibrated, before) && rig->bones[before].rigid)
            before = rig->bones[before].parent;
        if (md_bone_in(calibrated, before) && !rig->bones[bone].loose)
            compare(sensors, calibrated, bone, before, time_s);
    }
}
