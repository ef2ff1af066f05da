/* The whole dancer drives a body through the clock and motion filters, and the body is compared with the truth. */
#pragma once
#include <stdlib.h>

#include "daemon/tools/whole_dancer.h"
#include "filters/motion.h"
#include "tests/unit/rigs.h"

constexpr double REHEARSAL_STEP_S = 0.01;

typedef struct {
    int bone;
    double period_s, next_s, clock_offset_ms;
    bool silent;
    md_clock clock;
    md_motion motion;
} rehearsal_sensor;

typedef struct {
    md_whole_dancer *dancer;
    const md_rig *rig;
    md_body *body;
    md_random random;
    double time_s, loss;
    int sensor_count;
    rehearsal_sensor sensors[MD_WHOLE_DANCER_SENSORS];
    md_bone_pose shown[MD_RIG_MAX_BONES];
} rehearsal;

typedef struct {
    double degrees[MD_RIG_MAX_BONES], metres[MD_RIG_MAX_BONES]; /* RMS errors */
    double farthest_m[MD_RIG_MAX_BONES];
    double sensed_degrees; /* of the worst sensed bone */
    double stretched_m, broken_degrees, jump_degrees;
} rehearsal_score;

/* Each sensor has a rate and a clock of its own, and loses 3% of its samples. */
static inline rehearsal *rehearsal_new(uint64_t seed, int sensor_count) {
    static const double rates_hz[] = {100, 200, 95.2, 100, 125};
    rehearsal *r = md_alloc(sizeof *r);
    r->dancer = md_whole_dancer_new(seed);
    r->rig = md_whole_dancer_rig(r->dancer);
    r->body = md_must(md_body_new(r->rig));
    r->random.state = seed + 1000;
    r->loss = 0.03;
    r->sensor_count = sensor_count;
    for (int i = 0; i < sensor_count; i++) {
        rehearsal_sensor *sensor = &r->sensors[i];
        sensor->bone = md_rig_find_bone(r->rig, md_whole_dancer_bones[i]);
        sensor->period_s = 1 / rates_hz[i % MD_COUNT(rates_hz)];
        sensor->next_s = md_between(&r->random, 0, 0.1);
        sensor->clock_offset_ms = md_between(&r->random, 0, 1e6);
        md_motion_init(&sensor->motion, nullptr);
        md_body_wear(r->body, sensor->bone);
    }
    md_body_step(r->body, 0, r->shown);
    return r;
}

static inline void rehearsal_free(rehearsal *r) {
    md_body_free(r->body);
    md_whole_dancer_free(r->dancer);
    free(r);
}

static inline void rehearsal_sample(rehearsal *r, int index) {
    rehearsal_sensor *sensor = &r->sensors[index];
    md_worn_reading reading = md_whole_dancer_read(r->dancer, index, sensor->next_s, sensor->period_s);
    if (md_uniform(&r->random) < r->loss || sensor->silent) return;
    md_tick tick = md_clock_tick(&sensor->clock, round(sensor->clock_offset_ms + 1000 * sensor->next_s),
                                 1 / sensor->period_s, sensor->next_s);
    md_motion_sample sample = {.accelerometer = reading.accelerometer,
                               .gyroscope = reading.gyroscope,
                               .has_gyroscope = true,
                               .wants_orientation = true,
                               .gyroscope_scale = 1,
                               .frequency_hz = 1 / sensor->period_s};
    md_motion_update(&sensor->motion, &(md_motion_params){.weight = NAN}, &sample, tick);
    const md_motion_estimate *estimate = &sensor->motion.estimate;
    md_body_sense(r->body, sensor->bone, estimate->steady, estimate->rate, sensor->next_s - tick.lateness_s);
    md_body_feel(r->body, sensor->bone, reading.accelerometer);
}

static inline rehearsal_score rehearse_until(rehearsal *r, double end_s) {
    rehearsal_score score = {};
    int steps = (int)lround((end_s - r->time_s) / REHEARSAL_STEP_S);
    for (int step = 0; step < steps; step++) {
        r->time_s += REHEARSAL_STEP_S;
        for (int i = 0; i < r->sensor_count; i++)
            for (; r->sensors[i].next_s <= r->time_s; r->sensors[i].next_s += r->sensors[i].period_s)
                rehearsal_sample(r, i);
        md_bone_pose poses[MD_RIG_MAX_BONES], truth[MD_RIG_MAX_BONES];
        int count = md_body_step(r->body, r->time_s, poses);
        md_whole_dancer_pose(r->dancer, r->time_s, truth);
        for (int bone = 0; bone < count; bone++) {
            double off_m = distance(poses[bone].position_m, truth[bone].position_m);
            score.degrees[bone] += pow(degrees_between(poses[bone].orientation, truth[bone].orientation), 2) / steps;
            score.metres[bone] += off_m * off_m / steps;
            score.farthest_m[bone] = md_max(score.farthest_m[bone], off_m);
        }
        score.stretched_m = md_max(score.stretched_m, stretched_m(r->rig, poses));
        score.broken_degrees = md_max(score.broken_degrees, broken_degrees(r->rig, poses));
        score.jump_degrees = md_max(score.jump_degrees, jump_degrees(r->rig, r->shown, poses));
        memcpy(r->shown, poses, count * sizeof *poses);
    }
    for (int bone = 0; bone < r->rig->bone_count; bone++) {
        score.degrees[bone] = sqrt(score.degrees[bone]);
        score.metres[bone] = sqrt(score.metres[bone]);
    }
    for (int i = 0; i < r->sensor_count; i++)
        score.sensed_degrees = md_max(score.sensed_degrees, score.degrees[r->sensors[i].bone]);
    return score;
}

/* Runs on to `time_s` and takes a pose there. Returns the refusal, or nullptr. */
static inline const char *rehearse_pose(rehearsal *r, md_pose pose, double time_s) {
    int bone;
    rehearse_until(r, time_s);
    return md_body_calibrate(r->body, pose, r->time_s, &bone);
}

/* Takes both poses, and stops where the dance begins. */
static inline bool rehearse_calibration(rehearsal *r) {
    if (rehearse_pose(r, MD_POSE_DOWN, MD_WHOLE_DANCER_DOWN_S)) return false;
    if (rehearse_pose(r, MD_POSE_T, MD_WHOLE_DANCER_T_S)) return false;
    rehearse_until(r, MD_WHOLE_DANCER_DANCES_S);
    return true;
}
