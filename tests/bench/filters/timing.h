/* CPU time, and the chain of dependent steps by which it is scaled to a reference core. */
#pragma once
#include <time.h>

#include "filters/vec.h"

constexpr double REFERENCE_CHAIN_NS = 1.33; /* a step, on the core where the reference implementations were timed */
constexpr int CHAIN_STEPS = 2'000'000;
constexpr int TIMED_ROUNDS = 25;

static volatile double sink;

static inline double cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static inline double best_ns(void (*run)(void)) {
    double best = INFINITY;
    for (int round = 0; round < TIMED_ROUNDS; round++) {
        double start = cpu_ns();
        run();
        best = md_min(best, cpu_ns() - start);
    }
    return best;
}

static inline void run_chain(void) {
    double value = sink;
    for (int i = 0; i < CHAIN_STEPS; i++) value = value * 0.999999 + 1e-7;
    sink = value;
}

static inline double chain_step_ns(void) { return best_ns(run_chain) / CHAIN_STEPS; }
