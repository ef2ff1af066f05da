#include "filters/orientation/compass.h"
#include "filters/orientation/axes.h"

constexpr double BLOCK_S = 0.08;
constexpr double HEADING_WALK = 1e-3;       /* rad/√s */
constexpr double HEADING_PER_SPIN = 6.3e-6; /* s */
constexpr double FIELD_NOISE = 0.09;        /* rad² s */
constexpr double STRANGE_NOISE = 4;         /* rad² s, for a field that differs by its whole strength */
constexpr double FAMILIAR_S = 75;
constexpr double TRUSTED_DIFFERENCE = 0.15;
constexpr double DELAY_MEMORY_S = 120;
constexpr double DELAY_PRIOR = 100;

static double learn_delay(md_compass *compass, md_vec3 field, md_vec3 sweep, double weight) {
    md_vec3 field_change = md_sub(field, compass->last_field), sweep_change = md_sub(sweep, compass->last_sweep);
    double keep = DELAY_MEMORY_S / (DELAY_MEMORY_S + compass->duration_s);
    compass->delay_product = keep * compass->delay_product + weight * md_dot(field_change, sweep_change);
    compass->delay_square = keep * compass->delay_square + weight * md_dot(sweep_change, sweep_change);
    compass->last_field = field;
    compass->last_sweep = sweep;
    return md_clamp(compass->delay_product / (compass->delay_square + DELAY_PRIOR), -0.05, 0.1);
}

static void correct(md_compass *compass) {
    double duration_s = compass->duration_s;
    md_vec3 field = md_scale(compass->field_sum, 1 / duration_s), sweep = md_scale(compass->sweep_sum, 1 / duration_s);
    field = md_sub(field, md_scale(sweep, learn_delay(compass, field, sweep, compass->trusted)));

    md_vec2 shape = {hypot(field.x, field.y), field.z}, *familiar = &compass->familiar;
    compass->known_s = md_min(compass->known_s + duration_s, md_max(FAMILIAR_S, duration_s));
    familiar->x += (shape.x - familiar->x) * duration_s / compass->known_s;
    familiar->y += (shape.y - familiar->y) * duration_s / compass->known_s;
    double difference = hypot(shape.x - familiar->x, shape.y - familiar->y) / (hypot(familiar->x, familiar->y) + 1e-9);
    compass->trusted = difference < TRUSTED_DIFFERENCE;

    if (!compass->found) compass->variance = 1e4;
    compass->variance += HEADING_WALK * HEADING_WALK * duration_s + HEADING_PER_SPIN * compass->spin + compass->doubt;
    double noise = (FIELD_NOISE + STRANGE_NOISE * difference * difference) / duration_s;
    double share = compass->variance / (compass->variance + noise);
    compass->angle += share * remainder(atan2(field.x, field.y) - compass->angle, 2 * M_PI);
    compass->variance *= 1 - share;
    compass->turn = md_about_vertical(compass->angle);
    compass->found = true;
    compass->duration_s = compass->spin = compass->doubt = 0;
    compass->field_sum = compass->sweep_sum = (md_vec3){};
}

void md_compass_update(md_compass *compass, md_quat steady, md_vec3 rate, md_vec3 magnetometer, double step_s,
                       double doubt) {
    md_mat3 attitude = md_matrix(steady);
    md_vec3 field = md_scale(md_apply(&attitude, magnetometer), step_s);
    compass->field_sum = md_add(compass->field_sum, field);
    compass->sweep_sum = md_add(compass->sweep_sum, md_cross(md_apply(&attitude, rate), field));
    compass->duration_s += step_s;
    compass->spin += md_dot(rate, rate) * step_s;
    compass->doubt += doubt;
    if (compass->duration_s >= BLOCK_S || !compass->found) correct(compass);
}
