#include "daemon/tools/whole_dancer.h"

#include <stdlib.h>

#include "config/rig_file.h"
#include "filters/random.h"
#include "proto/memory.h"

/* Deviations on each axis, like those of the sensor of the BROAD recordings at 100 Hz. */
constexpr double GYROSCOPE_NOISE = 0.001;    /* rad/s */
constexpr double GYROSCOPE_BIAS = 0.004;     /* rad/s */
constexpr double GYROSCOPE_WANDER = 1e-5;    /* rad/s of bias in √s */
constexpr double ACCELEROMETER_NOISE = 0.03; /* m/s² */
constexpr double ACCELEROMETER_BIAS = 0.04;  /* m/s² */
constexpr double MAGNETOMETER_NOISE = 0.6;   /* µT */
constexpr md_vec3 EARTH_FIELD = {0, 15, -40};

constexpr double RAISES_ARMS_S = 8;
constexpr double CHANGE_S = 2;   /* from one pose to the next */
constexpr double STRAP_M = 0.05; /* from a bone's axis to its sensor */
constexpr md_vec3 STEPS_M = {0.2, 0.2, 0.02};
constexpr double STEPS_HZ = 0.3;

const char *const md_whole_dancer_bones[MD_WHOLE_DANCER_SENSORS] = {"chest",          "left_upperarm", "left_forearm",
                                                                    "right_upperarm", "right_forearm", "head",
                                                                    "left_hand",      "right_hand",    "hips"};

/* How a joint dances: degrees from the T about x, then y, then z. Those of the left side are mirrored. */
static const struct {
    const char *bone;
    md_vec3 middle, range;
    double hz;
} MOVES[] = {
    {"hips", {}, {2, 2, 40}, 0.12},
    {"spine", {-3, 0, 0}, {9, 7, 12}, 0.3},
    {"chest", {-3, 0, 0}, {9, 7, 12}, 0.35},
    {"neck", {}, {10, 6, 15}, 0.3},
    {"head", {}, {10, 6, 15}, 0.4},
    {"upperarm", {30, 15, 40}, {45, 65, 50}, 0.45},
    {"forearm", {0, 0, 65}, {55, 0, 58}, 0.5},
    {"hand", {}, {0, 8, 5}, 0.5},
};

/* Two sines to an axis, so that the dance never repeats. */
typedef struct {
    double hz[3][2], phase[3][2];
} rhythm;

typedef struct {
    int move; /* in MOVES, or -1 */
    double side;
    md_quat rest;
    rhythm rhythm;
} dancing_bone;

typedef struct {
    int bone;
    md_quat mounting; /* sensor to bone */
    md_vec3 place_m;  /* from the bone's far end, in its frame */
    md_vec3 gyroscope_bias, accelerometer_bias;
    md_random noise;
} worn_sensor;

struct md_whole_dancer {
    md_rig *rig;
    md_quat facing; /* in the room */
    rhythm steps;
    dancing_bone bones[MD_RIG_MAX_BONES];
    worn_sensor sensors[MD_WHOLE_DANCER_SENSORS];
};

static md_vec3 scatter(md_random *random, double deviation) {
    md_vec3 v;
    v.x = md_gaussian(random);
    v.y = md_gaussian(random);
    v.z = md_gaussian(random);
    return md_scale(v, deviation);
}

static rhythm new_rhythm(md_random *random, double hz) {
    rhythm made;
    for (int axis = 0; axis < 3; axis++) {
        for (int sine = 0; sine < 2; sine++) {
            made.hz[axis][sine] = hz * (sine ? md_between(random, 1.1, 1.7) : md_between(random, 0.4, 0.9));
            made.phase[axis][sine] = md_between(random, 0, 2 * M_PI);
        }
    }
    return made;
}

static md_vec3 sway(const rhythm *beat, md_vec3 range, double time_s) {
    double sum[3] = {};
    for (int axis = 0; axis < 3; axis++)
        for (int sine = 0; sine < 2; sine++)
            sum[axis] += sin(2 * M_PI * beat->hz[axis][sine] * time_s + beat->phase[axis][sine]) / 2;
    return (md_vec3){sum[0] * range.x, sum[1] * range.y, sum[2] * range.z};
}

static worn_sensor strap_on(const md_rig *rig, const char *name, md_random *random) {
    worn_sensor sensor = {.bone = md_rig_find_bone(rig, name)};
    md_vec3 axis = scatter(random, 1);
    sensor.mounting = md_quat_unit((md_quat){axis.x, axis.y, axis.z, md_gaussian(random)});
    double around = md_between(random, 0, 2 * M_PI), back = md_between(random, 0.2, 0.6);
    sensor.place_m = (md_vec3){STRAP_M * cos(around), -back * rig->bones[sensor.bone].length_m, STRAP_M * sin(around)};
    sensor.gyroscope_bias = scatter(random, GYROSCOPE_BIAS);
    sensor.accelerometer_bias = scatter(random, ACCELEROMETER_BIAS);
    sensor.noise.state = (uint64_t)(md_uniform(random) * 0x1p53);
    return sensor;
}

md_whole_dancer *md_whole_dancer_new(uint64_t seed) {
    md_whole_dancer *dancer = md_alloc(sizeof *dancer);
    md_error error;
    md_rig_fit fit = {.height_m = MD_WHOLE_DANCER_HEIGHT_M};
    md_rig *rig = dancer->rig =
        md_must(md_rig_parse(md_rig_builtin(MD_WHOLE_DANCER_MODEL), MD_WHOLE_DANCER_MODEL, fit, &error));
    md_random random = {seed};
    dancer->facing = md_quat_exp((md_vec3){.z = md_between(&random, -M_PI, M_PI)});
    dancer->steps = new_rhythm(&random, STEPS_HZ);
    for (int index = 0; index < rig->bone_count; index++) {
        const char *name = rig->bones[index].name, *part = strchr(name, '_');
        dancing_bone *bone = &dancer->bones[index];
        *bone = (dancing_bone){.move = -1,
                               .side = strncmp(name, "left", 4) ? 1 : -1,
                               .rest = md_rig_orientation(rig, index, MD_POSE_REST)};
        for (int move = 0; move < (int)MD_COUNT(MOVES); move++)
            if (!strcmp(MOVES[move].bone, part ? part + 1 : name)) bone->move = move;
        if (bone->move >= 0) bone->rhythm = new_rhythm(&random, MOVES[bone->move].hz);
    }
    for (int i = 0; i < MD_WHOLE_DANCER_SENSORS; i++)
        dancer->sensors[i] = strap_on(rig, md_whole_dancer_bones[i], &random);
    return dancer;
}

void md_whole_dancer_free(md_whole_dancer *dancer) {
    if (dancer) md_rig_free(dancer->rig);
    free(dancer);
}

const md_rig *md_whole_dancer_rig(const md_whole_dancer *dancer) { return dancer->rig; }

/* From 0 to 1 over a change of pose, with no jump in speed or acceleration. */
static double progress(double time_s, double start_s) {
    double f = md_clamp((time_s - start_s) / CHANGE_S, 0, 1);
    return f * f * f * (10 + f * (6 * f - 15));
}

/* A bone's orientation in its parent's frame. */
static md_quat joint_at(const md_whole_dancer *dancer, int index, double time_s) {
    const md_rig_bone *own = &dancer->rig->bones[index];
    const dancing_bone *bone = &dancer->bones[index];
    if (bone->move < 0 || time_s < MD_WHOLE_DANCER_DANCES_S)
        return md_slerp(own->local[MD_POSE_DOWN], own->local[MD_POSE_T], progress(time_s, RAISES_ARMS_S));
    md_vec3 degrees = md_add(MOVES[bone->move].middle, sway(&bone->rhythm, MOVES[bone->move].range, time_s));
    md_vec3 angles = md_scale(degrees, MD_DEGREE * progress(time_s, MD_WHOLE_DANCER_DANCES_S));
    md_quat turn = md_quat_from_xyz((md_vec3){angles.x, angles.y * bone->side, angles.z * bone->side});
    md_quat turned = md_multiply(turn, bone->rest);
    return own->parent < 0 ? turned : md_multiply(md_conjugate(dancer->bones[own->parent].rest), turned);
}

static void place(const md_whole_dancer *dancer, int bone, double time_s, md_bone_pose poses[]) {
    const md_rig_bone *own = &dancer->rig->bones[bone];
    md_quat local = joint_at(dancer, bone, time_s);
    poses[bone].orientation = own->parent < 0 ? local : md_multiply(poses[own->parent].orientation, local);
    md_rig_place(dancer->rig, bone, own->offset_m, poses);
}

int md_whole_dancer_pose(const md_whole_dancer *dancer, double time_s, md_bone_pose poses[MD_RIG_MAX_BONES]) {
    for (int bone = 0; bone < dancer->rig->bone_count; bone++) place(dancer, bone, time_s, poses);
    return dancer->rig->bone_count;
}

static void place_with_ancestors(const md_whole_dancer *dancer, int bone, double time_s, md_bone_pose poses[]) {
    int parent = dancer->rig->bones[bone].parent;
    if (parent >= 0) place_with_ancestors(dancer, parent, time_s, poses);
    place(dancer, bone, time_s, poses);
}

/* Where a sensor is in the room. */
static md_ik_pose locate(const md_whole_dancer *dancer, const worn_sensor *sensor, double time_s) {
    md_bone_pose poses[MD_RIG_MAX_BONES];
    place_with_ancestors(dancer, sensor->bone, time_s, poses);
    md_bone_pose bone = poses[sensor->bone];
    md_vec3 steps = md_scale(sway(&dancer->steps, STEPS_M, time_s), progress(time_s, MD_WHOLE_DANCER_DANCES_S));
    md_vec3 position = md_add(md_add(bone.position_m, md_rotate(bone.orientation, sensor->place_m)), steps);
    return (md_ik_pose){md_rotate(dancer->facing, position),
                        md_multiply(dancer->facing, md_multiply(bone.orientation, sensor->mounting))};
}

md_worn_reading md_whole_dancer_read(md_whole_dancer *dancer, int sensor, double time_s, double period_s) {
    worn_sensor *worn = &dancer->sensors[sensor];
    double half_s = period_s / 2;
    md_ik_pose start = locate(dancer, worn, time_s - period_s), middle = locate(dancer, worn, time_s - half_s);
    md_ik_pose end = locate(dancer, worn, time_s);
    md_vec3 curve = md_sub(md_add(start.position, end.position), md_scale(middle.position, 2));
    md_vec3 force = md_add(md_scale(curve, 1 / (half_s * half_s)), (md_vec3){.z = MD_G});
    md_vec3 turn = md_quat_log(md_multiply(md_conjugate(start.orientation), end.orientation));

    worn->gyroscope_bias = md_add(worn->gyroscope_bias, scatter(&worn->noise, GYROSCOPE_WANDER * sqrt(period_s)));
    md_worn_reading reading = {.orientation = end.orientation};
    reading.accelerometer = md_add(md_add(md_unrotate(middle.orientation, force), worn->accelerometer_bias),
                                   scatter(&worn->noise, ACCELEROMETER_NOISE));
    reading.gyroscope =
        md_add(md_add(md_scale(turn, 1 / period_s), worn->gyroscope_bias), scatter(&worn->noise, GYROSCOPE_NOISE));
    reading.magnetometer =
        md_add(md_unrotate(middle.orientation, EARTH_FIELD), scatter(&worn->noise, MAGNETOMETER_NOISE));
    return reading;
}
