#include "filters/cadence.h"
#include "filters/vec.h"

constexpr double GRID_TOLERANCE = 0.22; /* periods RMS; intervals with no grid at all miss it by 0.29 */
constexpr double PERIOD_MEMORY = 1000;  /* rows */
constexpr double LOSS_MEMORY_S = 10;
constexpr double LONGEST_OUTAGE_S = 2; /* a longer silence is a pause, in which nothing was sent */

static void sort(float *values, int count) {
    for (int i = 1; i < count; i++) {
        float value = values[i];
        int place = i;
        for (; place > 0 && values[place - 1] > value; place--) values[place] = values[place - 1];
        values[place] = value;
    }
}

/* Loss only lengthens intervals, so one period is the mean of those near the lower third. */
static double usual_interval(const float *sorted, int count, double stated_s) {
    double low = sorted[count / 3];
    /* Intervals of 1 and 2 ms may be loss or rounding: only the device can tell. */
    if (low < 1.5 * MD_ROUNDING_S && stated_s > low && stated_s < 2 * low) return stated_s;
    double reach = md_max(0.45 * low, low > 1.5 * MD_ROUNDING_S ? 1.01 * MD_ROUNDING_S : 0);
    double sum = 0, near = 0;
    for (int i = 0; i < count; i++) {
        if (fabs(sorted[i] - low) > reach) continue;
        sum += sorted[i];
        near++;
    }
    return sum / near;
}

/* Loss can be counted only if the intervals lie on a grid. If they do not, every one is taken for a period. */
static md_cadence_run judge(md_cadence *cadence, double stated_s) {
    int count = cadence->count < MD_CADENCE_BLOCK ? cadence->count : MD_CADENCE_BLOCK;
    float *intervals = cadence->intervals_s;
    sort(intervals, count);
    double grid_s = usual_interval(intervals, count, stated_s), mean_s = cadence->span_s / cadence->count;
    if (cadence->mature && fabs(grid_s - cadence->period_s) < 0.45 * cadence->period_s) grid_s = cadence->period_s;

    double sum_s = 0, rows = 0, bunched = 0, singles = 0, off_grid = 0, off_mean = 0;
    bool rounded = true;
    for (int i = 0; i < count; i++) {
        double periods = grid_s > 0 ? floor(intervals[i] / grid_s + 0.5) : 0;
        double miss_s = intervals[i] - periods * grid_s, deviation_s = md_min(fabs(intervals[i] - mean_s), 4 * mean_s);
        sum_s += intervals[i];
        rows += periods;
        bunched += periods == 0;
        singles += periods == 1;
        off_grid += miss_s * miss_s;
        off_mean += deviation_s * deviation_s;
        rounded = rounded && fabs(intervals[i] / MD_ROUNDING_S - floor(intervals[i] / MD_ROUNDING_S + 0.5)) < 1e-3;
    }
    double spread_s = sqrt(off_grid / count);
    bool tight = spread_s < GRID_TOLERANCE * grid_s || (rounded && spread_s < 0.55 * MD_ROUNDING_S);
    bool plausible = 3 * singles >= count && 16 * bunched <= count && mean_s < 3 * grid_s;
    if (!tight || !plausible) return (md_cadence_run){cadence->span_s, cadence->count, sqrt(off_mean / count)};
    return (md_cadence_run){cadence->span_s, round(cadence->span_s * rows / sum_s), spread_s};
}

static void adopt(md_cadence *cadence, md_cadence_run run) {
    cadence->agreed = run;
    cadence->period_s = run.span_s / run.rows;
}

static bool agrees(md_cadence_run block, md_cadence_run before) {
    double allowed_s = 3 * before.spread_s * sqrt(block.rows) + 0.005 * block.span_s + MD_ROUNDING_S;
    return before.rows > 0 && fabs(block.span_s - block.rows * before.span_s / before.rows) <= allowed_s;
}

static md_cadence_run extend(md_cadence_run before, md_cadence_run block) {
    double keep = PERIOD_MEMORY / (PERIOD_MEMORY + block.rows), rows = keep * before.rows + block.rows;
    double spread_s = before.spread_s + (block.spread_s - before.spread_s) * md_max(block.rows / rows, 0.1);
    return (md_cadence_run){keep * before.span_s + block.span_s, rows, spread_s};
}

void md_cadence_lose(md_cadence *cadence, int64_t samples) {
    cadence->lost += samples;
    cadence->recent_lost += (double)samples;
}

int64_t md_cadence_missing(const md_cadence *cadence) {
    if (cadence->period_s == 0) return 0;
    double unexplained_s = cadence->span_s - 2 * cadence->agreed.spread_s;
    return (int64_t)md_max(0, ceil(unexplained_s / cadence->period_s - 0.5) - cadence->count);
}

/* One block that disagrees may be an accident. Two alike are a change of rate, and what looked like loss was none. */
static void close_block(md_cadence *cadence, md_cadence_run block) {
    int64_t lost = (int64_t)block.rows - cadence->count;
    md_cadence_run dissent = cadence->dissent;
    cadence->dissent = (md_cadence_run){};
    if (!cadence->mature) {
        adopt(cadence, block);
    } else if (agrees(block, cadence->agreed)) {
        adopt(cadence, extend(cadence->agreed, block));
    } else if (agrees(block, dissent)) {
        adopt(cadence, extend(dissent, block));
        md_cadence_lose(cadence, -cadence->doubtful);
    } else {
        lost = md_cadence_missing(cadence);
        cadence->dissent = block;
    }
    cadence->doubtful = cadence->dissent.rows > 0 ? cadence->doubtful + lost : lost;
    double keep = LOSS_MEMORY_S / (LOSS_MEMORY_S + block.span_s);
    cadence->recent_lost *= keep;
    cadence->recent_received = cadence->recent_received * keep + cadence->count;
    md_cadence_lose(cadence, lost);
    cadence->mature = true;
    cadence->count = 0;
    cadence->span_s = 0;
}

void md_cadence_add(md_cadence *cadence, double interval_s, double stated_s, bool settled) {
    cadence->intervals_s[cadence->count++ % MD_CADENCE_BLOCK] = (float)interval_s;
    cadence->span_s += interval_s;
    cadence->silence_s = 0;
    if (cadence->count >= MD_CADENCE_BLOCK && (settled || cadence->count >= 64 * MD_CADENCE_BLOCK))
        close_block(cadence, judge(cadence, stated_s));
    else if (!cadence->mature && settled)
        adopt(cadence, judge(cadence, stated_s));
}

void md_cadence_add_silence(md_cadence *cadence, double interval_s) {
    double before_s = cadence->silence_s;
    cadence->silence_s = interval_s;
    if (fabs(interval_s - before_s) < 0.25 * interval_s) {
        *cadence = (md_cadence){.lost = cadence->lost - cadence->doubtful};
        md_cadence_add(cadence, interval_s, 0, true);
    } else if (interval_s < LONGEST_OUTAGE_S && cadence->period_s > 0) {
        int64_t lost = (int64_t)round(interval_s / cadence->period_s) - 1;
        cadence->doubtful += lost;
        md_cadence_lose(cadence, lost);
    }
}
