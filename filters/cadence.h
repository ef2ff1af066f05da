/* Learns a device's period, and how many samples are lost, from the intervals between those that come. */
#pragma once
#include <stdint.h>

constexpr int MD_CADENCE_BLOCK = 32;   /* intervals judged together */
constexpr double MD_ROUNDING_S = 1e-3; /* most timestamps are whole milliseconds */

/* A run of intervals, and the periods that it holds. */
typedef struct {
    double span_s, rows;
    double spread_s; /* deviation of an interval from a whole number of periods */
} md_cadence_run;

/* All zeros has seen nothing. */
typedef struct {
    double period_s;        /* 0 until an interval has been longer than that */
    bool mature;            /* a whole block has been judged */
    int count;              /* intervals in the open block */
    double span_s;          /* their sum */
    double silence_s;       /* the last interval, if it was a silence */
    md_cadence_run agreed;  /* the blocks that the period comes from, fading */
    md_cadence_run dissent; /* the last block, if it spoke for another period */
    int64_t lost, doubtful; /* samples; the second are those of the last block that agreed, and since */
    double recent_received, recent_lost;
    float intervals_s[MD_CADENCE_BLOCK];
} md_cadence;

/* A block stays open until it is `settled`, so that a stall and the burst after it fall in the same one.
 * `stated_s` is the period that the device claims, or 0. */
void md_cadence_add(md_cadence *cadence, double interval_s, double stated_s, bool settled);
/* Takes an interval of many periods instead. Two alike in a row are a new, slow rate. */
void md_cadence_add_silence(md_cadence *cadence, double interval_s);
/* Counts samples as lost, or with a negative number as found after all. */
void md_cadence_lose(md_cadence *cadence, int64_t samples);
/* Samples missing from the block that is still open. */
int64_t md_cadence_missing(const md_cadence *cadence);
