#include "filters/ik/pivot.h"

constexpr double SMOOTHING_HZ = 15; /* 1/s, of each stage: limbs swing more slowly than this, and straps shake faster */
constexpr double GAP_S = 0.15;      /* after a longer silence, the smoothing and the sensor's tilt have to settle */
constexpr double SETTLING_S = 1.5;

constexpr double SUM_EVERY_S = 0.04;
constexpr double ESTIMATE_EVERY_S = 0.5;
constexpr double LEAST_S = 2;     /* of movement behind an estimate */
constexpr double AMPLE_S = 6;     /* after which any estimate will do that is not too rough */
constexpr double ROUGHEST = 0.05; /* rad² */
constexpr double MEMORY_S = 10;   /* older movement fades */
constexpr double NOISE = 0.1;     /* m/s²: mostly gravity, let through by an error of tilt */
constexpr double NEARNESS = 0.2;  /* m²/s³ for each m² from sensor to joint, which keeps that distance sensible */
constexpr int TURNS = 36;         /* that are tried */

void md_sway_update(md_sway *sway, md_quat steady, md_vec3 accelerometer, double time_s) {
    double elapsed_s = md_max(time_s - sway->time_s, 0);
    bool carries_on = sway->unbroken_s > 0 && elapsed_s <= GAP_S;
    double share = carries_on ? SMOOTHING_HZ * elapsed_s / (1 + SMOOTHING_HZ * elapsed_s) : 1;
    const md_vec3 felt[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, accelerometer};
    for (int i = 0; i < 4; i++) {
        md_vec3 value = md_rotate(steady, felt[i]);
        if (i == 3) value.z -= MD_G;
        for (int stage = 0; stage < MD_SWAY_STAGES; stage++)
            value = sway->stages[stage][i] = md_lerp(sway->stages[stage][i], value, share);
    }
    sway->unbroken_s = carries_on ? sway->unbroken_s + elapsed_s : 1e-9;
    sway->time_s = time_s;
}

/* The acceleration of the point r of the sensor's frame is terms[0]·r.x + terms[1]·r.y + terms[2]·r.z + terms[3].
 * The difference between two stages is the rate of change of the later one, which gives the axes' accelerations, and
 * carries everything on to `time_s`. */
static void acceleration_terms(const md_sway *sway, double time_s, md_vec3 terms[4]) {
    for (int i = 0; i < 4; i++) {
        md_vec3 now[MD_SWAY_STAGES - 1];
        for (int stage = 1; stage < MD_SWAY_STAGES; stage++)
            now[stage - 1] =
                md_lerp(sway->stages[stage][i], sway->stages[stage - 1][i], SMOOTHING_HZ * (time_s - sway->time_s));
        terms[i] = i == 3 ? now[2]
                          : md_scale(md_sub(md_add(now[0], now[2]), md_scale(now[1], 2)), SMOOTHING_HZ * SMOOTHING_HZ);
    }
}

static void add_products(md_pivot *pivot, const md_vec3 a[4], const md_vec3 b[4], double weight_s) {
    double kept = 1 - weight_s / MEMORY_S;
    for (int i = 0; i < 4; i++) {
        for (int j = 0; j < 4; j++) {
            pivot->own[0][i][j] = kept * pivot->own[0][i][j] + weight_s * md_dot(a[i], a[j]);
            pivot->own[1][i][j] = kept * pivot->own[1][i][j] + weight_s * md_dot(b[i], b[j]);
            pivot->level[i][j] = kept * pivot->level[i][j] + weight_s * (a[i].x * b[j].x + a[i].y * b[j].y);
            pivot->crossed[i][j] = kept * pivot->crossed[i][j] + weight_s * (a[i].y * b[j].x - a[i].x * b[j].y);
            pivot->upright[i][j] = kept * pivot->upright[i][j] + weight_s * a[i].z * b[j].z;
        }
    }
    pivot->weight_s = kept * pivot->weight_s + weight_s;
}

/* The sum of squares by which the sensors disagree under `turn`, wherever it suits them best to put the joint. */
static double disagreement(const md_pivot *pivot, double turn) {
    static const int slots[2][4] = {{0, 1, 2, 6}, {3, 4, 5, 6}}; /* the joint as each sensor sees it, then 1 */
    double form[7][7] = {}, cosine = cos(turn), sine = sin(turn);
    for (int i = 0; i < 4; i++) {
        for (int j = 0; j < 4; j++) {
            double shared = cosine * pivot->level[i][j] + sine * pivot->crossed[i][j] + pivot->upright[i][j];
            form[slots[0][i]][slots[0][j]] += pivot->own[0][i][j];
            form[slots[1][i]][slots[1][j]] += pivot->own[1][i][j];
            form[slots[0][i]][slots[1][j]] -= shared;
            form[slots[1][j]][slots[0][i]] -= shared;
        }
    }
    for (int known = 0; known < 6; known++)
        for (int i = known + 1; i < 7; i++)
            for (int j = i; j < 7; j++) form[i][j] -= form[known][i] * form[known][j] / (form[known][known] + NEARNESS);
    return form[6][6] + NOISE * NOISE * pivot->weight_s;
}

static md_pivot_estimate best_turn(const md_pivot *pivot) {
    constexpr double STEP = 2 * M_PI / TURNS;
    double costs[TURNS];
    int best = 0;
    for (int i = 0; i < TURNS; i++) {
        costs[i] = disagreement(pivot, i * STEP);
        if (costs[i] < costs[best]) best = i;
    }
    double before = costs[(best + TURNS - 1) % TURNS], after = costs[(best + 1) % TURNS];
    double curve = before - 2 * costs[best] + after;
    /* A movement that is too simple, such as a turn on the spot, lets quite another turn fit as well. */
    for (int away = TURNS / 6; away <= TURNS - TURNS / 6; away++)
        if (!(costs[(best + away) % TURNS] > 3 * costs[best] && curve > 0)) return (md_pivot_estimate){0, INFINITY};
    double turn = (best + (before - after) / (2 * curve)) * STEP;
    /* Errors are taken to be independent from one half second to the next. */
    return (md_pivot_estimate){turn, disagreement(pivot, turn) / pivot->weight_s * STEP * STEP / curve};
}

bool md_pivot_update(md_pivot *pivot, const md_sway *first, const md_sway *second, double time_s,
                     double wanted_variance, md_pivot_estimate *estimate) {
    if (md_min(first->unbroken_s, second->unbroken_s) < SETTLING_S) {
        if (pivot->weight_s > 0) *pivot = (md_pivot){};
        return false;
    }
    double staleness_s = md_max(fabs(time_s - first->time_s), fabs(time_s - second->time_s));
    if (fabs(time_s - pivot->time_s) < SUM_EVERY_S || staleness_s > 1 / SMOOTHING_HZ) return false;
    md_vec3 a[4], b[4];
    acceleration_terms(first, time_s, a);
    acceleration_terms(second, time_s, b);
    add_products(pivot, a, b, md_min(fabs(time_s - pivot->time_s), GAP_S));
    pivot->time_s = time_s;
    if (pivot->weight_s < LEAST_S || fabs(time_s - pivot->estimated_s) < ESTIMATE_EVERY_S) return false;
    pivot->estimated_s = time_s;
    *estimate = best_turn(pivot);
    if (!(estimate->variance < (pivot->weight_s < AMPLE_S ? wanted_variance : ROUGHEST))) return false;
    *pivot = (md_pivot){};
    return true;
}
