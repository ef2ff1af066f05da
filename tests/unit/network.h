/* A seeded device and Wi-Fi link, feeding a clock. */
#pragma once
#include "filters/clock.h"
#include "filters/random.h"
#include "filters/vec.h"

typedef struct {
    double rate_hz;
    double loss;
    double jitter_s;       /* deviation of the travel time, which is exponential */
    double stall_every_s;  /* how often the link holds everything back for 300 ms; 0 for never */
    double stamp_jitter_s; /* a timestamp is up to this much later than its sample */
    double origin_ms;      /* the first timestamp */
    double stated_hz;      /* 0 for none */
    bool unstamped, exact; /* exact timestamps are not rounded to whole ms */
    md_random random;

    md_clock clock;
    md_tick tick;
    double sent_s, arrival_s, stamp_ms; /* of the latest sample */
    double first_s, stepped_s;          /* when the first was sent, and the sum of the steps since */
    long periods;                       /* between the latest two samples that came */
    long received, lost;
} network;

/* Sends samples until one comes through. */
static inline md_tick deliver(network *link) {
    for (link->periods = 1; link->received > 0 && md_uniform(&link->random) < link->loss; link->periods++) link->lost++;
    link->sent_s += (double)link->periods / link->rate_hz;
    double stamp_ms = link->origin_ms + 1000 * (link->sent_s + link->stamp_jitter_s * md_uniform(&link->random));
    if (link->stamp_jitter_s > 0) stamp_ms = md_max(stamp_ms, link->stamp_ms);
    link->stamp_ms = link->exact ? stamp_ms : floor(stamp_ms + 0.5);

    double arrival_s = link->sent_s + 0.002 - link->jitter_s * log(1 - md_uniform(&link->random));
    if (link->stall_every_s > 0) {
        double until_s = link->stall_every_s - fmod(arrival_s, link->stall_every_s);
        if (until_s < 0.3) arrival_s += until_s;
    }
    link->arrival_s = md_max(arrival_s, link->arrival_s + 50e-6);

    link->tick = md_clock_tick(&link->clock, link->unstamped ? NAN : link->stamp_ms,
                               link->stated_hz > 0 ? link->stated_hz : NAN, 5000 + link->arrival_s);
    if (link->received++ == 0)
        link->first_s = link->sent_s;
    else
        link->stepped_s += link->tick.rows * link->tick.period_s;
    return link->tick;
}
