/* Times the clock and the motion filter on a simulated dance: for one device, and for so many that no cache holds them.
 */
#include "proto/memory.h"
#include "tests/unit/hand.h"
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

constexpr int SAMPLES = 1 << 20;
constexpr int RUNS = 5;

typedef struct {
    md_clock clock;
    md_motion motion;
} device;

static double nanoseconds_a_sample(const md_motion_sample *samples, int device_count, bool wants_orientation) {
    device *devices = md_alloc(device_count * sizeof *devices);
    for (int i = 0; i < device_count; i++) md_motion_init(&devices[i].motion, nullptr);
    md_motion_params params = {MD_GRAVITY_FUSION, NAN};
    int steps = SAMPLES / device_count;
    double quickest = INFINITY;
    for (int run = 0; run < RUNS; run++) {
        clock_t start = clock();
        for (int step = 0; step < steps; step++) {
            int row = run * steps + step;
            md_motion_sample sample = samples[row % SAMPLES];
            sample.wants_orientation = wants_orientation;
            for (device *it = devices; it < devices + device_count; it++)
                md_motion_update(&it->motion, &params, &sample, md_clock_tick(&it->clock, 10. * row, NAN, 0.01 * row));
        }
        quickest = md_min(quickest, (double)(clock() - start) / CLOCKS_PER_SEC);
    }
    free(devices);
    return 1e9 * quickest / SAMPLES;
}

int main(void) {
    static hand dancer;
    md_motion_sample *samples = md_alloc(SAMPLES * sizeof *samples);
    hold(&dancer, MD_IDENTITY, 1);
    dancer.sample.has_magnetometer = true;
    for (int i = 0; i < SAMPLES; i++) {
        sense_dance(&dancer);
        samples[i] = dancer.sample;
    }
    for (int devices = 1; devices <= 4096; devices *= 4096)
        printf("%4d x %zu bytes: %.0f ns a sample for gravity, %.0f ns with orientation and north\n", devices,
               sizeof(device), nanoseconds_a_sample(samples, devices, false),
               nanoseconds_a_sample(samples, devices, true));
    free(samples);
}
