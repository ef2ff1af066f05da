/* A made-up performer whose true pose is known, wearing sensors that are strapped on at any angle. */
#pragma once
#include <stdint.h>

#include "filters/ik/rig.h"

/* The dancer is this built-in rig, at this height. */
constexpr char MD_WHOLE_DANCER_MODEL[] = "upperbody";
constexpr double MD_WHOLE_DANCER_HEIGHT_M = 1.75;

/* The bone that wears each sensor. The first five are the usual set. */
constexpr int MD_WHOLE_DANCER_SENSORS = 9;
extern const char *const md_whole_dancer_bones[MD_WHOLE_DANCER_SENSORS];

/* It stands with its arms down until 8 s, holds a T from 10 s to 14 s, and then dances. When to calibrate: */
constexpr double MD_WHOLE_DANCER_DOWN_S = 6;
constexpr double MD_WHOLE_DANCER_T_S = 12.5;
constexpr double MD_WHOLE_DANCER_DANCES_S = 14;

typedef struct md_whole_dancer md_whole_dancer;

md_whole_dancer *md_whole_dancer_new(uint64_t seed);
void md_whole_dancer_free(md_whole_dancer *dancer);
const md_rig *md_whole_dancer_rig(const md_whole_dancer *dancer);

/* The truth, as a rig would send it: the dancer's steps about the room are left out. Returns how many bones. */
int md_whole_dancer_pose(const md_whole_dancer *dancer, double time_s, md_bone_pose poses[MD_RIG_MAX_BONES]);

typedef struct {
    md_vec3 accelerometer; /* m/s² */
    md_vec3 gyroscope;     /* rad/s, at the true scale */
    md_vec3 magnetometer;  /* µT */
    md_quat orientation;   /* the truth: sensor to east, north, up */
} md_worn_reading;

/* What a sensor reports, with noise and bias, for the period that ends at `time_s`. Call it once for each sample. */
md_worn_reading md_whole_dancer_read(md_whole_dancer *dancer, int sensor, double time_s, double period_s);
