/* Seeded random numbers for simulations: the same seed gives the same run on every machine. */
#pragma once
#include <math.h>
#include <stdint.h>

typedef struct {
    uint64_t state; /* start it at the seed */
} md_random;

/* Uniform in [0, 1), by SplitMix64. */
static inline double md_uniform(md_random *random) {
    uint64_t z = random->state += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return (double)((z ^ (z >> 31)) >> 11) * 0x1p-53;
}
static inline double md_between(md_random *random, double low, double high) {
    return low + (high - low) * md_uniform(random);
}
/* Mean 0, deviation 1. */
static inline double md_gaussian(md_random *random) {
    double radius = sqrt(-2 * log(1 - md_uniform(random)));
    return radius * cos(2 * M_PI * md_uniform(random));
}
