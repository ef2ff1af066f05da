#include "filters/orientation/compass.h"
#include "filters/lowpass.h"
#include "filters/orientation/axes.h"

constexpr double BLOCK_S = 0.08;
constexpr double HEADING_WALK = 1e-3;       /* rad/√s */
constexpr double HEADING_PER_SPIN = 6.3e-6; /* s */
constexpr double FIELD_NOISE = 0.09;        /* rad² s */
constexpr double STRANGE_NOISE = 15;        /* rad² s, for a field that differs by its whole strength */
constexpr double UNKNOWN_HEADING = 1e4;     /* rad² */

constexpr double ALIKE = 0.15; /* fields that differ by less than this share are the same */
constexpr double FIELD_MEMORY_S = 75;
constexpr double ADOPTION_S = 10;
constexpr double TURNING = 0.3; /* rad/s */

constexpr double DELAY_MEMORY_S = 120;
constexpr double DELAY_PRIOR = 100; /* (µT/s)²: what little turns must add up to before they count */
constexpr double DELAY_OUTLIER = 2; /* µT: a change much further from the fit is a disturbance */
constexpr double LONGEST_DELAY_S = 0.1;

/* A late magnetometer sees the world's field swing with each turn, by the delay times the sweep. Regressing their
 * changes on one another finds that delay, whatever the field is. */
static double learn_delay(md_compass *compass, md_vec3 field, md_vec3 sweep) {
    md_vec3 field_change = md_sub(field, compass->last_field), sweep_change = md_sub(sweep, compass->last_sweep);
    compass->last_field = field;
    compass->last_sweep = sweep;
    md_vec3 surprise = md_sub(field_change, md_scale(sweep_change, compass->delay_s));
    double weight = 1 / (1 + md_dot(surprise, surprise) / (DELAY_OUTLIER * DELAY_OUTLIER));
    double keep = 1 - md_lowpass_share(compass->duration_s, DELAY_MEMORY_S);
    compass->delay_weight = keep * compass->delay_weight + weight * md_dot(sweep_change, sweep_change);
    compass->delay_s += weight * md_dot(surprise, sweep_change) / (compass->delay_weight + DELAY_PRIOR);
    return compass->delay_s = md_clamp(compass->delay_s, -LONGEST_DELAY_S, LONGEST_DELAY_S);
}

/* The squared difference, as a share of the known field's strength. */
static double strangeness(md_vec2 shape, md_vec2 known) {
    double x = shape.x - known.x, y = shape.y - known.y;
    return (x * x + y * y) / (known.x * known.x + known.y * known.y + 1e-9);
}

static void blend_in(md_known_field *field, md_vec2 shape, double duration_s) {
    double share = md_lowpass_share(duration_s, field->seen_s);
    field->shape.x += share * (shape.x - field->shape.x);
    field->shape.y += share * (shape.y - field->shape.y);
    field->seen_s = md_min(field->seen_s + duration_s, FIELD_MEMORY_S);
}

/* A strange field that stays the same while the device turns is no magnet, but the field of a new place. */
static double recognise(md_compass *compass, md_vec2 shape) {
    if (!compass->found) compass->familiar.shape = shape;
    double strange = strangeness(shape, compass->familiar.shape);
    compass->trusted = strange < ALIKE * ALIKE;
    if (compass->trusted) blend_in(&compass->familiar, shape, compass->duration_s);
    if (compass->trusted || strangeness(shape, compass->newcomer.shape) > ALIKE * ALIKE)
        compass->newcomer = (md_known_field){shape, 0};
    else if (compass->spin > TURNING * TURNING * compass->duration_s || compass->familiar.seen_s < 1)
        blend_in(&compass->newcomer, shape, compass->duration_s);
    if (compass->newcomer.seen_s > md_min(ADOPTION_S, compass->familiar.seen_s)) {
        compass->familiar = compass->newcomer;
        compass->variance += 1;
    }
    return strange;
}

static void correct(md_compass *compass) {
    double duration_s = compass->duration_s;
    md_vec3 field = md_scale(compass->field_sum, 1 / duration_s), sweep = md_scale(compass->sweep_sum, 1 / duration_s);
    field = md_sub(field, md_scale(sweep, learn_delay(compass, field, sweep)));
    double strange = recognise(compass, (md_vec2){sqrt(field.x * field.x + field.y * field.y), field.z});

    if (!compass->found) compass->variance = UNKNOWN_HEADING;
    compass->variance += HEADING_WALK * HEADING_WALK * duration_s + HEADING_PER_SPIN * compass->spin + compass->doubt;
    double noise = (FIELD_NOISE + STRANGE_NOISE * strange) / duration_s;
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
