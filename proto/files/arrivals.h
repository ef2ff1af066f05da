/* Arrival times for a file that has none, made from the clocks of its devices. */
#pragma once
#include "proto/files/device_table.h"
#include "proto/frame.h"

/* All zeros is the start of a file. */
typedef struct {
    double now_s;
    bool rate_assumed;    /* some samples had neither a timestamp nor a frequency */
    bool seems_seconds;   /* some device's timestamps grow too slowly to be milliseconds */
    bool has_other;       /* a device other than `latest` has been heard, */
    double other_heard_s; /* most recently then */
    const void *latest;
    md_device_table clocks;
} md_arrivals;

constexpr double MD_ASSUMED_RATE_HZ = 100;

/* When the next frame of the file arrives; never before the last. No device's clock may push another into a silence of
 * timeout_s. The clocks of max_devices are kept. */
double md_arrivals_next(md_arrivals *arrivals, const md_frame *frame, double timeout_s, int max_devices);
void md_arrivals_free(md_arrivals *arrivals);
