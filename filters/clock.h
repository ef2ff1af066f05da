/* A device's clock, repaired: turns its timestamps, or its arrival times if it sends none, into even steps. */
#pragma once
#include "filters/cadence.h"
#include <stdint.h>

typedef enum : uint8_t {
    MD_TICK_NEXT,    /* follows the last sample, `rows` periods later */
    MD_TICK_LATE,    /* older than a sample already taken: filters skip it */
    MD_TICK_RESTART, /* the first sample, a reboot or a long silence: nothing is known of the motion in between */
} md_tick_kind;

/* `time_s` is what the device said; `rows * period_s` is the even step, whose sum follows it without its jitter. */
typedef struct {
    md_tick_kind kind;
    int rows;          /* periods since the last sample: 1, plus the samples lost */
    double time_s;     /* 0 at the first sample; grows with every tick that is not late, through restarts too */
    double period_s;   /* > 0 */
    double lateness_s; /* >= 0: how much longer than the quickest recent samples this one took to arrive */
    double doubt_s;    /* >= 0: deviation of the step from the truth, where samples may be lost unseen */
} md_tick;

typedef struct {
    double rate_hz;
    double loss;          /* 0 to 1, over the last seconds */
    uint64_t lost;        /* samples, in all */
    double jitter_s;      /* deviation of the travel time */
    double longest_gap_s; /* between two arrivals */
    double last_gap_s;    /* the latest silence of several periods */
} md_clock_figures;

/* How long samples travel, but for a constant that cannot be known. */
typedef struct {
    double mean_s, variance_s2, count;
    double quickest_s[2], since_s; /* in this span of time and the one before */
} md_travel;

/* Samples that come late, and may yet catch up. */
typedef struct {
    double least_s, since_s; /* the least lateness among them, and when it last fell */
    int count;
} md_backlog;

/* All zeros is a clock that has seen nothing. */
typedef struct {
    md_tick last; /* the latest that was not late */
    bool started, stamped;
    int late_run, equal_run;
    double stamp_ms;  /* the newest timestamp */
    double device_ms; /* the same, counted from the first and through restarts */
    double owed_s;    /* time that has passed and is not yet in the steps */
    double arrival_s, longest_gap_s, last_gap_s;
    md_travel travel;
    double due_s;     /* without timestamps: when the latest sample would have come at the quickest */
    double misplaced; /* the recent share of rows that were found lost only some samples later */
    md_backlog backlog;
    md_cadence cadence;
} md_clock;

/* Takes each distinct sample once. timestamp_ms and frequency_hz are NAN when the device sends none. */
md_tick md_clock_tick(md_clock *clock, double timestamp_ms, double frequency_hz, double arrival_s);
md_clock_figures md_clock_measure(const md_clock *clock);
