#include "filters/cadence.h"
#include "filters/vec.h"

constexpr double ROUNDING_S = 1e-3;     /* most timestamps are whole milliseconds */
constexpr double GRID_TOLERANCE = 0.22; /* periods RMS; intervals with no grid at all miss it by 0.29 */
constexpr double PERIOD_MEMORY = 1000;  /* rows */
constexpr double LOSS_MEMORY_S = 10;
constexpr double LONGEST_OUTAGE_S = 2; /* a longer silence is a pause, in which nothing was sent */

/* What one block says. */
typedef struct {
    double rows, spread_s;
} verdict;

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
    if (low < 1.5 * ROUNDING_S && stated_s > low && stated_s < 2 * low) return stated_s;
    double reach = md_max(0.45 * low, low > 1.5 * ROUNDING_S ? 1.01 * ROUNDING_S : 0);
    double sum = 0, near = 0;
    for (int i = 0; i < count; i++) {
        if (fabs(sorted[i] - low) > reach) continue;
        sum += sorted[i];
        near++;
    }
    return sum / near;
}

/* Loss can be counted only if the intervals lie on a grid. If they do not, every one is taken for a period. */
static verdict judge(md_cadence *cadence, double stated_s) {
    int count = cadence->count < MD_CADENCE_BLOCK ? cadence->count : MD_CADENCE_BLOCK;
    float *intervals = cadence->intervals_s;
    sort(intervals, count);
    double usual = usual_interval(intervals, count, stated_s), mean = cadence->span_s / cadence->count;
    double sum = 0, rows = 0, gaps = 0, off_grid = 0, off_mean = 0;
    for (int i = 0; i < count; i++) {
        double periods = usual > 0 ? floor(intervals[i] / usual + 0.5) : 0;
        double miss = intervals[i] - periods * usual, deviation = md_min(fabs(intervals[i] - mean), 2 * mean);
        sum += intervals[i];
        rows += periods;
        gaps += periods > 3;
        off_grid += miss * miss;
        off_mean += deviation * deviation;
    }
    double spread = sqrt(off_grid / count);
    bool bunched = rows == 0 || 4 * gaps > count || usual < 0.02 * mean;
    bool rounded = usual >= 0.99 * ROUNDING_S && usual < 3 * ROUNDING_S && spread < 0.51 * ROUNDING_S;
    if (bunched || (spread > GRID_TOLERANCE * usual && !rounded))
        return (verdict){cadence->count, sqrt(off_mean / count)};
    return (verdict){md_max(cadence->count, round(cadence->span_s * rows / sum)), spread};
}

static void adopt(md_cadence *cadence, double span_s, verdict block) {
    cadence->total_s = span_s;
    cadence->total_rows = block.rows;
    cadence->period_s = span_s / block.rows;
    cadence->spread_s = block.spread_s;
}

void md_cadence_lose(md_cadence *cadence, int64_t samples) {
    cadence->lost += samples;
    cadence->recent_lost += (double)samples;
}

int64_t md_cadence_missing(const md_cadence *cadence) {
    if (cadence->period_s == 0) return 0;
    double unexplained_s = cadence->span_s - 2 * cadence->spread_s;
    return (int64_t)md_max(0, ceil(unexplained_s / cadence->period_s - 0.5) - cadence->count);
}

/* One block that disagrees may be an accident. A second is a change of rate, and what looked like loss was none. */
static void close_block(md_cadence *cadence, verdict block) {
    double span_s = cadence->span_s;
    double allowed_s = 3 * cadence->spread_s * sqrt(cadence->count) + 0.005 * span_s;
    bool agrees = fabs(span_s - block.rows * cadence->period_s) <= allowed_s;
    int64_t lost = (int64_t)block.rows - cadence->count;
    if (cadence->mature && agrees) {
        double keep = PERIOD_MEMORY / (PERIOD_MEMORY + block.rows);
        double spread_s = cadence->spread_s + (block.spread_s - cadence->spread_s) / 4;
        adopt(cadence, cadence->total_s * keep + span_s, (verdict){cadence->total_rows * keep + block.rows, spread_s});
        cadence->disputed = false;
    } else if (cadence->mature && !cadence->disputed) {
        lost = cadence->disputed_lost = md_cadence_missing(cadence);
        cadence->disputed = true;
    } else {
        if (cadence->disputed) md_cadence_lose(cadence, -cadence->disputed_lost);
        adopt(cadence, span_s, block);
        cadence->disputed = false;
    }
    double keep = LOSS_MEMORY_S / (LOSS_MEMORY_S + span_s);
    cadence->recent_lost *= keep;
    cadence->recent_rows = cadence->recent_rows * keep + cadence->count;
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
        adopt(cadence, cadence->span_s, judge(cadence, stated_s));
}

void md_cadence_add_silence(md_cadence *cadence, double interval_s) {
    double before_s = cadence->silence_s;
    cadence->silence_s = interval_s;
    if (fabs(interval_s - before_s) < 0.25 * interval_s) {
        if (before_s < LONGEST_OUTAGE_S) md_cadence_lose(cadence, -cadence->disputed_lost);
        *cadence = (md_cadence){.lost = cadence->lost};
        md_cadence_add(cadence, interval_s, 0, true);
    } else if (interval_s < LONGEST_OUTAGE_S && cadence->period_s > 0) {
        cadence->disputed = false;
        cadence->disputed_lost = (int64_t)round(interval_s / cadence->period_s) - 1;
        md_cadence_lose(cadence, cadence->disputed_lost);
    }
}
