#include "proto/files/arrivals.h"

constexpr double RESTART_S = 1;         /* a clock that falls this far behind has restarted */
constexpr double LONGEST_GAP_S = 86400; /* a longer one is another clock, and would cost arrivals their precision */
constexpr int SAMPLES_TO_JUDGE = 20;
constexpr double LONGEST_PERIOD_S = 10;
constexpr double SHORTEST_PERIOD_S = 1e-4;

typedef struct {
    double origin_s; /* a frame arrives at origin_s plus its time on this clock */
    double time_s;   /* of the latest frame, on this clock */
    double step_s;   /* the latest step that could be its period */
    double first_s;  /* of the first sample */
    int64_t sample_count;
    bool started, has_timestamps;
} file_clock;

static file_clock *find_clock(md_arrivals *arrivals, const md_frame *frame, int max_devices) {
    arrivals->clocks.value_size = sizeof(file_clock);
    file_clock *clock = md_device_table_get(&arrivals->clocks, frame->source, frame->id, max_devices);
    if (arrivals->latest && clock != arrivals->latest) {
        arrivals->has_other = true;
        arrivals->other_heard_s = arrivals->now_s;
    }
    arrivals->latest = clock;
    return clock;
}

/* The frame's time on its device's clock, or NAN if it takes no time. */
static double device_time_s(md_arrivals *arrivals, file_clock *clock, const md_frame *frame) {
    bool is_sample = md_frame_has(frame, MD_ACCELEROMETER);
    double time_s = (isnan(frame->timestamp_ms) ? frame->control_timestamp_ms : frame->timestamp_ms) / 1000;
    if (!is_sample) {
        /* Beside samples, controls and the like may be stamped by another clock. */
        double arrival_s = clock->origin_s + time_s;
        return clock->sample_count && (!clock->has_timestamps || arrival_s < arrivals->now_s) ? NAN : time_s;
    }
    clock->has_timestamps = !isnan(time_s);
    if (!clock->has_timestamps) {
        bool has_rate = frame->frequency_hz > 0;
        arrivals->rate_assumed |= !has_rate;
        time_s = clock->time_s + 1 / (has_rate ? frame->frequency_hz : MD_ASSUMED_RATE_HZ);
    }
    if (!clock->sample_count) clock->first_s = time_s;
    if (++clock->sample_count == SAMPLES_TO_JUDGE)
        arrivals->seems_seconds |=
            time_s > clock->first_s && time_s - clock->first_s < SAMPLES_TO_JUDGE * SHORTEST_PERIOD_S;
    return time_s;
}

double md_arrivals_next(md_arrivals *arrivals, const md_frame *frame, double timeout_s, int max_devices) {
    file_clock *clock = find_clock(arrivals, frame, max_devices);
    double time_s = device_time_s(arrivals, clock, frame), now_s = arrivals->now_s;
    if (isnan(time_s)) return now_s;

    /* While others are sending, a leap of this clock says nothing of theirs. */
    bool in_company = arrivals->has_other && now_s - arrivals->other_heard_s < timeout_s;
    double longest_s = in_company ? md_max(timeout_s / 2, 2 * clock->step_s) : LONGEST_GAP_S;
    double ahead_s = clock->origin_s + time_s - now_s;
    if (!clock->started || ahead_s < -RESTART_S || ahead_s > longest_s)
        clock->origin_s = now_s + (in_company ? 0 : md_min(clock->step_s, timeout_s / 2)) - time_s;
    double step_s = time_s - clock->time_s;
    if (clock->started && step_s > 0 && step_s <= LONGEST_PERIOD_S) clock->step_s = step_s;
    clock->started = true;
    clock->time_s = time_s;
    return arrivals->now_s = md_max(now_s, clock->origin_s + time_s);
}

void md_arrivals_free(md_arrivals *arrivals) { md_device_table_free(&arrivals->clocks); }
