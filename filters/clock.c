#include "filters/clock.h"
#include "filters/vec.h"

constexpr double STAMPED_PERIOD_S = 0.01;    /* until better is known: CoMote's */
constexpr double UNSTAMPED_PERIOD_S = 0.005; /* and that of the old R-IoTs */
constexpr double SHORTEST_PERIOD_S = 1e-4;
constexpr double SHORTEST_STEP_S = 1e-6;
constexpr double BRIDGED_S = 0.25; /* the motion in a gap up to this long, or this many periods, can be guessed */
constexpr double BRIDGED_PERIODS = 8;
constexpr double STALL_S = 1;     /* the longest that a network holds a packet back */
constexpr int LATE_RUN = 16;      /* this many late samples in a row are a clock set back */
constexpr double JUMP_S = 864000; /* a longer leap is a clock that was set, and no time that passed */
constexpr double WRAP_MS = 0x1p32;
constexpr double PULL = 0.02;             /* share of the time owed that a step makes up */
constexpr double LONGEST_LEAD_S = 0.3;    /* of a rebuilt clock over the arrivals */
constexpr double CREEP = 0.002;           /* periods a sample */
constexpr double MISPLACED_MEMORY = 1000; /* samples */
constexpr double MISPLACED_CAUTION = 3;   /* such rows come in runs, and others go unseen */
constexpr double TRAVEL_MEMORY_S = 5;

static bool is_silence(double interval_s, double least_s, double period_s) {
    return interval_s > md_max(least_s, BRIDGED_PERIODS * period_s);
}

static md_tick restart(md_clock *clock, double elapsed_s, double period_s) {
    clock->device_ms = md_max(clock->device_ms, 1000 * clock->last.time_s) + 1000 * elapsed_s;
    clock->owed_s = 0;
    clock->travel.count = 0;
    clock->backlog.count = clock->late_run = clock->equal_run = 0;
    return (md_tick){MD_TICK_RESTART, 1, clock->device_ms / 1000, period_s, 0, 0};
}

/* Returns the lateness of this sample. */
static double add_travel(md_travel *travel, double time_s, double arrival_s, double period_s) {
    double travel_s = arrival_s - time_s;
    if (travel->count == 0 || time_s - travel->since_s > TRAVEL_MEMORY_S) {
        travel->quickest_s[1] = travel->count > 0 ? travel->quickest_s[0] : travel_s;
        travel->quickest_s[0] = travel_s;
        travel->since_s = time_s;
    }
    travel->quickest_s[0] = md_min(travel->quickest_s[0], travel_s);
    travel->count = md_min(travel->count + 1, md_max(16, TRAVEL_MEMORY_S / period_s));
    double share = 1 / travel->count, deviation_s = travel_s - travel->mean_s;
    travel->mean_s += share * deviation_s;
    travel->variance_s2 = (1 - share) * (travel->variance_s2 + share * deviation_s * deviation_s);
    return travel_s - md_min(travel->quickest_s[0], travel->quickest_s[1]);
}

static double stamped_period(const md_clock *clock, double stated_s) {
    if (clock->cadence.period_s > 0) return md_max(clock->cadence.period_s, SHORTEST_PERIOD_S);
    return stated_s > 0 ? stated_s : STAMPED_PERIOD_S;
}

/* Steps are whole periods, pulled gently towards the timestamps, and at once by whatever jitter cannot explain. */
static md_tick step_evenly(md_clock *clock, double elapsed_s, double period_s) {
    double jitter_s = md_min(3 * clock->cadence.agreed.spread_s, 2 * period_s), owed_s = clock->owed_s + elapsed_s;
    bool gap = md_min(owed_s, elapsed_s) > period_s + md_max(period_s / 2, jitter_s);
    double rows = gap ? floor(owed_s / period_s + 0.5) : 1;
    double left_s = owed_s - rows * period_s, slack_s = md_max(jitter_s, md_min(MD_ROUNDING_S, 0.45 * period_s));
    double step_s = md_max(owed_s - (1 - PULL) * md_clamp(left_s, -slack_s, slack_s), SHORTEST_STEP_S);
    clock->owed_s = owed_s - step_s;

    clock->device_ms += 1000 * elapsed_s;
    double time_s = clock->device_ms / 1000, last_s = clock->last.time_s;
    if (time_s <= last_s) time_s = last_s + md_min(1e-3, period_s / 2);
    return (md_tick){MD_TICK_NEXT, (int)rows, time_s, step_s / rows, 0, 0};
}

static md_tick follow_timestamp(md_clock *clock, double timestamp_ms, double stated_s) {
    double elapsed_ms = timestamp_ms - clock->stamp_ms, period_s = stamped_period(clock, stated_s);
    if (fabs(fabs(elapsed_ms) - WRAP_MS) < WRAP_MS / 1000) elapsed_ms -= copysign(WRAP_MS, elapsed_ms);
    double elapsed_s = elapsed_ms / 1000;
    if (elapsed_s < 0 && elapsed_s > -STALL_S - 2 * period_s && ++clock->late_run < LATE_RUN) {
        md_cadence_lose(&clock->cadence, -1);
        return (md_tick){MD_TICK_LATE, 1, clock->last.time_s, clock->last.period_s, 0, 0};
    }
    clock->late_run = 0;
    clock->stamp_ms = timestamp_ms;
    if (elapsed_s < 0 || elapsed_s > JUMP_S) return restart(clock, period_s, period_s);

    /* A timestamp that never moves is no clock. */
    clock->equal_run = elapsed_s > 0 ? 0 : clock->equal_run + (clock->equal_run < MD_CADENCE_BLOCK);
    if (clock->equal_run == MD_CADENCE_BLOCK) {
        clock->owed_s = 0;
        return step_evenly(clock, period_s, period_s);
    }
    if (is_silence(elapsed_s, BRIDGED_S, period_s)) {
        md_cadence_add_silence(&clock->cadence, elapsed_s);
        return restart(clock, elapsed_s, stamped_period(clock, stated_s));
    }
    md_cadence_add(&clock->cadence, elapsed_s, stated_s, true);
    return step_evenly(clock, elapsed_s, stamped_period(clock, stated_s));
}

/* Arrivals much quicker than any such sensor samples are a burst or a hurried replay, and say nothing of its period. */
static bool arrivals_tell_period(const md_clock *clock, double stated_s) {
    const md_cadence *cadence = &clock->cadence;
    if (stated_s == 0) return cadence->period_s > 0.7e-3;
    return cadence->period_s > (cadence->mature ? 0.4 : 4) * stated_s;
}

static double unstamped_period(const md_clock *clock, double stated_s) {
    if (arrivals_tell_period(clock, stated_s)) return clock->cadence.period_s;
    return stated_s > 0 ? stated_s : UNSTAMPED_PERIOD_S;
}

/* A stall and a loss begin alike, but after a stall the lateness drains away. Returns the periods of it that stay. */
static double confirm_loss(md_backlog *backlog, double lateness_s, double arrival_s, double period_s, double spread_s) {
    if (lateness_s < 0.75 * period_s + spread_s) {
        backlog->count = 0;
        return 0;
    }
    /* On a punctual link, a stall would hardly end just when a sample is due. */
    double periods = floor(lateness_s / period_s + 0.5);
    if (backlog->count == 0 && lateness_s < md_min(0.1, 5.5 * period_s) && spread_s < period_s / 10 &&
        fabs(lateness_s - periods * period_s) < 2 * spread_s + period_s / 50)
        return periods;
    if (backlog->count == 0 || lateness_s < backlog->least_s - period_s / 2)
        *backlog = (md_backlog){lateness_s, arrival_s, 0};
    backlog->least_s = md_min(backlog->least_s, lateness_s);
    double patience_s = 1.5 * period_s + 8 * spread_s + backlog->least_s / 4;
    if (++backlog->count < 3 || arrival_s - backlog->since_s < patience_s) return 0;
    backlog->count = 0;
    return floor(backlog->least_s / period_s + 0.25);
}

/* Each sample is due a period after the last, and none can come before it is due. */
static md_tick follow_arrival(md_clock *clock, double arrival_s, double stated_s) {
    double interval_s = md_max(0, arrival_s - clock->arrival_s), period_s = unstamped_period(clock, stated_s);
    if (is_silence(interval_s, STALL_S, period_s)) {
        md_cadence_add_silence(&clock->cadence, interval_s);
        double elapsed_s = md_max(arrival_s - clock->due_s + clock->owed_s, period_s);
        clock->due_s = arrival_s;
        return restart(clock, elapsed_s, unstamped_period(clock, stated_s));
    }
    double spread_s = md_min(clock->cadence.agreed.spread_s, 2 * period_s);
    double lateness_s = arrival_s - clock->due_s - period_s;
    bool was_behind = clock->backlog.count > 0;
    double rows = 1 + confirm_loss(&clock->backlog, lateness_s, arrival_s, period_s, spread_s);
    double step_s = rows * period_s;
    /* Creeping later keeps the due time on the quickest arrivals if the period is a little short. */
    double due_s = md_min(arrival_s, clock->due_s + step_s + CREEP * period_s);
    lateness_s = arrival_s - due_s;
    clock->owed_s += due_s - clock->due_s - step_s;
    clock->due_s = due_s;

    double advance_s = md_max(step_s + md_min(PULL * clock->owed_s, clock->owed_s + LONGEST_LEAD_S), SHORTEST_STEP_S);
    clock->owed_s -= advance_s - step_s;
    if (clock->cadence.mature && arrivals_tell_period(clock, stated_s)) step_s = advance_s;
    clock->misplaced += ((was_behind ? md_min(rows - 1, 4) : 0) - clock->misplaced) / MISPLACED_MEMORY;
    double doubt_s = MISPLACED_CAUTION * sqrt(clock->misplaced) * period_s;
    bool caught_up = lateness_s < 2 * period_s + 2 * spread_s || rows > 1;
    bool settled = caught_up && (interval_s > period_s / 2 || clock->cadence.count >= 4 * MD_CADENCE_BLOCK);
    md_cadence_add(&clock->cadence, interval_s, stated_s, settled);

    md_tick tick = {MD_TICK_NEXT, (int)rows, clock->last.time_s + advance_s, step_s / rows, lateness_s, doubt_s};
    if (is_silence(step_s, BRIDGED_S, period_s)) tick.kind = MD_TICK_RESTART, tick.rows = 1;
    return tick;
}

md_tick md_clock_tick(md_clock *clock, double timestamp_ms, double frequency_hz, double arrival_s) {
    double stated_s = frequency_hz > 0.01 && frequency_hz < 1 / SHORTEST_PERIOD_S ? 1 / frequency_hz : 0;
    bool stamped = isfinite(timestamp_ms);
    md_tick tick;
    if (!clock->started || stamped != clock->stamped) {
        double period_s = stamped ? stamped_period(clock, stated_s) : unstamped_period(clock, stated_s);
        tick = restart(clock, clock->started ? period_s : 0, period_s);
        clock->stamp_ms = timestamp_ms;
        clock->due_s = arrival_s;
    } else {
        tick = stamped ? follow_timestamp(clock, timestamp_ms, stated_s) : follow_arrival(clock, arrival_s, stated_s);
    }

    double gap_s = clock->started ? arrival_s - clock->arrival_s : 0;
    clock->longest_gap_s = md_max(clock->longest_gap_s, gap_s);
    if (gap_s > 3.5 * tick.period_s && gap_s > 3.5 * clock->cadence.period_s) clock->last_gap_s = gap_s;
    clock->arrival_s = arrival_s;
    clock->started = true;
    clock->stamped = stamped;
    if (tick.kind == MD_TICK_LATE) return tick;
    if (stamped) tick.lateness_s = add_travel(&clock->travel, tick.time_s, arrival_s, tick.period_s);
    return clock->last = tick;
}

md_clock_figures md_clock_measure(const md_clock *clock) {
    if (!clock->started) return (md_clock_figures){};
    const md_cadence *cadence = &clock->cadence;
    int64_t missing = clock->stamped ? md_cadence_missing(cadence) : 0, lost = cadence->lost + missing;
    double recent_lost = md_max(0, cadence->recent_lost + (double)missing);
    return (md_clock_figures){
        .rate_hz = 1 / (cadence->period_s > SHORTEST_PERIOD_S ? cadence->period_s : clock->last.period_s),
        .loss = recent_lost / md_max(1, recent_lost + cadence->recent_received + cadence->count),
        .lost = lost > 0 ? (uint64_t)lost : 0,
        /* An interval holds the jitter of two arrivals. */
        .jitter_s = clock->stamped ? sqrt(clock->travel.variance_s2) : cadence->agreed.spread_s / M_SQRT2,
        .longest_gap_s = clock->longest_gap_s,
        .last_gap_s = clock->last_gap_s,
    };
}
