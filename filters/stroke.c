#include "filters/stroke.h"

/* One semi-implicit Euler step of: acceleration = (anchor - position) / spring_mass - drag * velocity. */
typedef struct {
    double duration_s;
    double pull; /* velocity gained for each unit of distance to the anchor */
    double keep; /* share of the velocity that drag leaves */
} spring_step;

static spring_step step_of(const md_stroke_params *params, double duration_s) {
    return (spring_step){duration_s, duration_s / params->spring_mass, 1 - duration_s * params->drag};
}

static md_stroke_point pulled(md_stroke_point tip, md_vec2 anchor, spring_step step) {
    md_vec2 velocity = md_add2(md_scale2(tip.velocity, step.keep), md_scale2(md_sub2(anchor, tip.position), step.pull));
    return (md_stroke_point){tip.time_s + step.duration_s, md_add2(tip.position, md_scale2(velocity, step.duration_s)),
                             velocity};
}

/* Whether a disturbance dies away under a repeating pattern of `run` steps of one length and one of another. */
static bool settles(spring_step usual, int run, spring_step odd) {
    /* x starts displaced and y starts moving, so the tip ends up holding the pattern's 2 by 2 matrix. */
    md_stroke_point tip = pulled((md_stroke_point){.position = {1, 0}, .velocity = {0, 1}}, (md_vec2){}, odd);
    for (int i = 0; i < run; i++) tip = pulled(tip, (md_vec2){}, usual);
    double trace = tip.position.x + tip.velocity.y;
    double determinant = tip.position.x * tip.velocity.y - tip.position.y * tip.velocity.x;
    return fabs(determinant) <= 1 && fabs(trace) <= 1 + determinant + 1e-12;
}

/* Uneven input makes uneven steps, and those can pump up a spring that is stable at each length alone. */
static bool is_stable(const md_stroke_params *params) {
    constexpr int LENGTHS = 16;
    constexpr int LONGEST_RUN = 4;
    double unit_s = 1 / (params->min_output_rate * LENGTHS);
    for (int usual = 1; usual <= LENGTHS; usual++)
        for (int odd = 1; odd <= LENGTHS; odd++)
            for (int run = 1; run <= LONGEST_RUN; run++)
                if (!settles(step_of(params, usual * unit_s), run, step_of(params, odd * unit_s))) return false;
    return true;
}

static bool positive(double value) { return isfinite(value) && value > 0; }

const char *md_stroke_refusal(const md_stroke_params *params) {
    if (!positive(params->wobble_timeout)) return "stroke.wobble_timeout must be above 0";
    if (!positive(params->wobble_speed_floor)) return "stroke.wobble_speed_floor must be above 0";
    if (!positive(params->wobble_speed_ceiling - params->wobble_speed_floor))
        return "stroke.wobble_speed_ceiling must be above stroke.wobble_speed_floor";
    if (!positive(params->spring_mass)) return "stroke.spring_mass must be above 0";
    if (!positive(params->drag)) return "stroke.drag must be above 0";
    if (!positive(params->min_output_rate)) return "stroke.min_output_rate must be above 0";
    if (!positive(params->stop_distance)) return "stroke.stop_distance must be above 0";
    if (params->max_iterations < 1 || params->max_iterations > MD_STROKE_MAX_ITERATIONS)
        return "stroke.max_iterations must be from 1 to 999";
    if (params->max_outputs < 1 || params->max_outputs > MD_STROKE_MAX_OUTPUTS)
        return "stroke.max_outputs must be from 1 to 1000";
    if (!is_stable(params))
        return "the stroke's spring would be unstable: raise stroke.min_output_rate or stroke.spring_mass, or change "
               "stroke.drag; 1 / (spring_mass * min_output_rate^2) + 2 * drag / min_output_rate must be below 4, and "
               "well below it when drag is light";
    return nullptr;
}

/* The recent mean when the input is slow, the input itself when it is fast, and a blend in between. */
static md_vec2 smooth(md_stroke *stroke, const md_stroke_params *params, double time_s, md_vec2 position) {
    double duration_s = time_s - stroke->time_s;
    md_wobble_span span = {time_s, duration_s, md_length2(md_sub2(position, stroke->raw)),
                           md_scale2(position, duration_s)};
    md_wobble_span recent = md_wobble_add(&stroke->wobble, span, params->wobble_timeout);
    if (recent.duration_s < 1e-12 || recent.length >= params->wobble_speed_ceiling * recent.duration_s) return position;
    double haste = (recent.length / recent.duration_s - params->wobble_speed_floor) /
                   (params->wobble_speed_ceiling - params->wobble_speed_floor);
    return md_lerp2(md_scale2(recent.moment, 1 / recent.duration_s), position, md_max(haste, 0));
}

/* Moves the anchor evenly to a new input, and the tip after it. */
static int advance(md_stroke *stroke, const md_stroke_params *params, double time_s, md_vec2 position,
                   md_stroke_point *points) {
    if (!stroke->open) return MD_STROKE_ORDER;
    double duration_s = time_s - stroke->time_s;
    if (duration_s < 0) return MD_STROKE_BACKWARDS;
    double steps = md_max(ceil((duration_s - MD_TIME_TOLERANCE_S) * params->min_output_rate), 0);
    if (steps > params->max_outputs) return MD_STROKE_GAP;

    md_vec2 smoothed = smooth(stroke, params, time_s, position);
    int count = (int)steps;
    double share = 1 / md_max(steps, 1);
    spring_step step = step_of(params, duration_s * share);
    md_stroke_point tip = stroke->tip;
    tip.time_s = stroke->time_s;
    for (int i = 0; i < count; i++)
        points[i] = tip = pulled(tip, md_lerp2(stroke->smoothed, smoothed, (i + 1) * share), step);
    stroke->tip = tip;
    stroke->time_s = time_s;
    stroke->raw = position;
    stroke->smoothed = smoothed;
    return count;
}

int md_stroke_down(md_stroke *stroke, double time_s, md_vec2 position, md_stroke_point *points) {
    if (stroke->open) return MD_STROKE_ORDER;
    stroke->open = true;
    stroke->moved = false;
    stroke->time_s = time_s;
    stroke->raw = stroke->smoothed = position;
    stroke->wobble.count = 0;
    points[0] = stroke->tip = (md_stroke_point){.time_s = time_s, .position = position};
    return 1;
}

int md_stroke_move(md_stroke *stroke, const md_stroke_params *params, double time_s, md_vec2 position,
                   md_stroke_point *points) {
    bool same = time_s == stroke->time_s && position.x == stroke->raw.x && position.y == stroke->raw.y;
    if (stroke->open && stroke->moved && same) return MD_STROKE_DUPLICATE;
    int count = advance(stroke, params, time_s, position, points);
    if (count >= 0) stroke->moved = true;
    return count;
}

int md_stroke_up(md_stroke *stroke, const md_stroke_params *params, double time_s, md_vec2 position,
                 md_stroke_point *points) {
    int count = advance(stroke, params, time_s, position, points);
    if (count < 0) return count;
    count += md_stroke_predict(stroke, params, points + count);
    if (count == 0) {
        points[count++] = stroke->tip;
        points[0].time_s += 1 / params->min_output_rate;
    }
    stroke->open = false;
    return count;
}

int md_stroke_predict(const md_stroke *stroke, const md_stroke_params *params, md_stroke_point *points) {
    if (!stroke->open) return MD_STROKE_ORDER;
    md_stroke_point tip = stroke->tip;
    md_vec2 anchor = stroke->raw;
    spring_step step = step_of(params, 1 / params->min_output_rate);
    double stop_squared = params->stop_distance * params->stop_distance;
    int count = 0;
    for (int tries = params->max_iterations; tries > 0; tries--) {
        md_stroke_point next = pulled(tip, anchor, step);
        md_vec2 progress = md_sub2(next.position, tip.position);
        double progress_squared = md_dot2(progress, progress);
        if (progress_squared < stop_squared) break;
        bool overshoots = md_dot2(md_sub2(anchor, tip.position), progress) < progress_squared;
        if (overshoots) {
            step = step_of(params, step.duration_s / 2);
            continue;
        }
        points[count++] = tip = next;
        md_vec2 left = md_sub2(anchor, tip.position);
        if (md_dot2(left, left) < stop_squared) break;
    }
    return count;
}
