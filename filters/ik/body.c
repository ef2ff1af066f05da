#include "filters/ik/body.h"

#include <stdlib.h>

#include "filters/ik/glide.h"
#include "filters/ik/headings.h"
#include "filters/ik/posture.h"

constexpr double LEVERAGE = 3;      /* a joint can turn this much faster than the input that drives it */
constexpr double RAD_PER_M = 10;    /* the stir of a target that moves */
constexpr double LEAP = 1.5;        /* rad of stir: a target that goes further at once is a new one, to be glided to */
constexpr double SHIFT_SPEED = 3;   /* m/s at which a standing body rises, sinks or is carried */
constexpr double FARTHEST_M = 1000; /* for a target */
/* Stiff controls pull joints apart unless they are capped. Beside a target, a sensor only has a say in what is left. */
constexpr double PULL_FORCE = 0.1;
constexpr double TURN_FORCE = 0.02;
constexpr double YIELDING_FORCE = 0.0002;

typedef struct {
    md_sensor *sensor; /* or nullptr */
    md_vec3 target_m;
    md_quat target_orientation;
} bone_inputs;

struct md_body {
    const md_rig *rig;
    double time_s;
    bool held;
    md_quat device, stepped_device;
    md_bone_set worn, targeted, oriented; /* oriented: by its target */
    double target_stir;                   /* rad, since the last step */
    md_bone_set had_goal;
    md_vec3 shift_m; /* of a standing body from where its rig stands */
    bone_inputs *inputs;
    md_glide glides[];
};

/* What one step asks of the rig. */
typedef struct {
    md_goals goals;
    md_bone_set yielding; /* bones that a target has taken over from their sensors */
    double stir;          /* rad: the farthest that an input has turned since the last step */
    int control_count;
    md_ik_control controls[MD_IK_MAX_CONTROLS];
} demands;

md_body *md_body_new(const md_rig *rig) {
    md_body *body = calloc(1, sizeof *body + rig->bone_count * (sizeof(md_glide) + sizeof(bone_inputs)));
    if (!body) return nullptr;
    *body = (md_body){.rig = rig, .time_s = -INFINITY, .inputs = (bone_inputs *)(body->glides + rig->bone_count)};
    for (int bone = 0; bone < rig->bone_count; bone++) body->glides[bone].world = MD_IDENTITY;
    return body;
}

void md_body_free(md_body *body) {
    for (int bone = 0; body && bone < body->rig->bone_count; bone++) free(body->inputs[bone].sensor);
    free(body);
}

void md_body_hold(md_body *body, md_quat relative) {
    body->device = md_quat_unit(relative);
    body->held = true;
}

static md_sensor *sensor_on(md_body *body, int bone) {
    md_sensor **sensor = &body->inputs[bone].sensor;
    if (*sensor) return *sensor;
    if (!(*sensor = calloc(1, sizeof **sensor))) abort();
    md_sensor_init(*sensor, body->rig, bone);
    return *sensor;
}

void md_body_wear(md_body *body, int bone) {
    md_sensor_restart(sensor_on(body, bone));
    body->worn |= md_bone_bit(bone);
}

void md_body_sense(md_body *body, int bone, md_quat steady, md_vec3 rate, double time_s) {
    md_sensor_update(sensor_on(body, bone), md_quat_unit(steady), rate, time_s);
    body->worn |= md_bone_bit(bone);
}

void md_body_feel(md_body *body, int bone, md_vec3 accelerometer) {
    md_sensor *sensor = sensor_on(body, bone);
    if (isfinite(sensor->time_s)) md_sway_update(&sensor->sway, sensor->steady, accelerometer, sensor->time_s);
}

static void note_move(md_body *body, int bone, md_vec3 position_m, const md_quat *orientation) {
    const bone_inputs *last = &body->inputs[bone];
    double stir = RAD_PER_M * md_length(md_sub(position_m, last->target_m));
    if (orientation && md_bone_in(body->oriented, bone))
        stir += md_rough_angle(md_quat_unit(*orientation), last->target_orientation);
    if (stir < LEAP) body->target_stir += stir;
}

const char *md_body_target(md_body *body, int bone, const md_vec3 *position_m, const md_quat *orientation) {
    if (position_m && body->rig->solids[bone].pinned) return "that bone is pinned";
    if (position_m && !(md_length(*position_m) <= FARTHEST_M)) return "the position must be within 1000 m";
    if (position_m && orientation && !isnormal(md_quat_dot(*orientation, *orientation)))
        return "the quaternion must be finite and not zero";
    if (position_m && md_bone_in(body->targeted, bone)) note_move(body, bone, *position_m, orientation);
    body->targeted &= ~md_bone_bit(bone);
    body->oriented &= ~md_bone_bit(bone);
    if (!position_m) return nullptr;
    body->targeted |= md_bone_bit(bone);
    body->inputs[bone].target_m = *position_m;
    if (!orientation) return nullptr;
    body->oriented |= md_bone_bit(bone);
    body->inputs[bone].target_orientation = md_quat_unit(*orientation);
    return nullptr;
}

static bool is_carried(const md_body *body) { return body->rig->standing && md_bone_in(body->targeted, 0); }

static void demand(demands *all, md_ik_control control, double length_m) {
    int bone = control.bone;
    if (control.kind == MD_IK_ORIENTATION || control.kind == MD_IK_STATE) {
        all->goals.turned |= md_bone_bit(bone);
        all->goals.orientation[bone] = control.target_orientation;
    }
    if ((control.kind == MD_IK_DRAG || control.kind == MD_IK_STATE) && control.local.y > 0.49 * length_m) {
        all->goals.pulled |= md_bone_bit(bone);
        all->goals.point_m[bone] = control.target;
    }
    all->controls[all->control_count++] = control;
}

static md_ik_control turning(int bone, md_quat orientation) {
    return (md_ik_control){.kind = MD_IK_ORIENTATION,
                           .bone = bone,
                           .target_orientation = orientation,
                           .rigidity = MD_IK_CONTROL_RIGIDITY,
                           .max_force = TURN_FORCE};
}

static void demand_targets(const md_body *body, demands *all) {
    const md_rig_bone *bones = body->rig->bones;
    for (md_bone_set left = body->targeted; left; left &= left - 1) {
        int bone = md_first_bone(left);
        const bone_inputs *inputs = &body->inputs[bone];
        if (md_bone_in(body->oriented, bone)) demand(all, turning(bone, inputs->target_orientation), 0);
        if (bone == 0 && is_carried(body)) continue;
        md_ik_control pull = {.kind = MD_IK_DRAG,
                              .bone = bone,
                              .local = {0, bones[bone].length_m / 2, 0},
                              .target = md_sub(inputs->target_m, body->shift_m),
                              .rigidity = MD_IK_CONTROL_RIGIDITY,
                              .max_force = PULL_FORCE * body->rig->solids[bone].mass};
        demand(all, pull, bones[bone].length_m);
        all->yielding |= md_rig_limb_before(body->rig, bone);
    }
}

/* Adds what a sensor or the rig asks, as far as the targets leave room for it. */
static void demand_after_targets(const md_body *body, demands *all, md_ik_control control) {
    double length_m = body->rig->bones[control.bone].length_m;
    if (md_bone_in(all->yielding | body->oriented, control.bone)) return;
    if (md_bone_in(body->targeted, control.bone)) {
        if (control.kind == MD_IK_DRAG) return;
        if (control.kind == MD_IK_STATE) control.kind = MD_IK_ORIENTATION;
        control.max_force = YIELDING_FORCE;
    }
    demand(all, control, length_m);
}

static md_ik_control drive(const md_rig_control *driven, md_quat device) {
    if (driven->share < 1) {
        md_vec3 aim = md_lerp(MD_ALONG_BONE, md_rotate(device, MD_ALONG_BONE), driven->share);
        device = md_arc(MD_ALONG_BONE, md_unit(aim));
    }
    md_ik_control control = driven->control;
    control.target_orientation = md_multiply(device, control.target_orientation);
    if (control.kind != MD_IK_ORIENTATION)
        control.target = md_add(driven->pivot_m, md_rotate(device, md_sub(control.target, driven->pivot_m)));
    return control;
}

static void gather_demands(const md_body *body, double time_s, double elapsed_s, demands *all) {
    const md_rig *rig = body->rig;
    all->goals.turned = all->goals.pulled = all->yielding = 0;
    all->control_count = 0;
    all->stir = body->held ? md_rough_angle(body->device, body->stepped_device) : 0;
    demand_targets(body, all);
    for (const md_rig_control *own = rig->controls; own < rig->controls + rig->control_count; own++) {
        if (own->driven && !body->held) continue;
        md_ik_control control = own->driven ? drive(own, body->device) : own->control;
        if (control.kind == MD_IK_DRAG || control.kind == MD_IK_STATE)
            control.target = md_sub(control.target, body->shift_m);
        demand_after_targets(body, all, control);
    }
    for (md_bone_set left = body->worn; left; left &= left - 1) {
        int bone = md_first_bone(left);
        const md_sensor *sensor = body->inputs[bone].sensor;
        if (!md_sensor_calibrated(sensor) || !md_sensor_live(sensor, time_s) || rig->solids[bone].pinned) continue;
        demand_after_targets(body, all, turning(bone, md_sensor_bone(sensor, time_s)));
        all->stir = md_max(all->stir, md_length(sensor->rate) * elapsed_s);
    }
}

/* Lets the joints have their say. Returns false if they leave the poses as they are; else only the orientations are
 * right, and `offsets_m` says where each bone starts. */
static bool solve(const md_rig *rig, const demands *all, md_bone_pose poses[], md_vec3 offsets_m[]) {
    md_ik_pose solved[MD_RIG_MAX_BONES];
    for (int bone = 0; bone < rig->bone_count; bone++) {
        solved[bone] = (md_ik_pose){md_bone_point(&rig->bones[bone], &poses[bone], 0.5), poses[bone].orientation};
        offsets_m[bone] = rig->bones[bone].offset_m;
    }
    md_ik_scene scene = {rig->solids,     rig->joints,      all->controls,
                         rig->bone_count, rig->joint_count, all->control_count};
    if (!md_ik_solve(&scene, &rig->settings, solved)) return false;
    for (int bone = 0; bone < rig->bone_count; bone++) {
        const md_rig_bone *own = &rig->bones[bone];
        md_bone_pose centre = {own->name, solved[bone].position, solved[bone].orientation};
        poses[bone] = (md_bone_pose){own->name, md_bone_point(own, &centre, -0.5), centre.orientation};
        if (own->loose) offsets_m[bone] = md_rig_offset(rig, bone, poses);
    }
    return true;
}

/* The bones whose goal has come or gone, and those on either side of them along their limbs. */
static md_bone_set find_redirected(const md_rig *rig, md_bone_set changed) {
    md_bone_set redirected = changed;
    for (; changed; changed &= changed - 1) {
        int bone = md_first_bone(changed);
        redirected |= md_bone_bit(rig->bones[bone].next) | md_rig_limb_before(rig, bone);
    }
    return redirected;
}

/* A standing body keeps to the floor, unless a target carries it or holds one of its legs. */
static void stand(md_body *body, double elapsed_s, md_bone_pose poses[]) {
    const md_rig *rig = body->rig;
    md_vec3 wanted = {.z = rig->floor_m - md_rig_lowest(rig, poses)};
    if (body->targeted & rig->legs) wanted = (md_vec3){.z = body->shift_m.z};
    if (is_carried(body)) wanted = md_sub(body->inputs[0].target_m, poses[0].position_m);
    double distance = md_length(md_sub(wanted, body->shift_m)), allowed = SHIFT_SPEED * elapsed_s;
    body->shift_m = distance > allowed ? md_lerp(body->shift_m, wanted, allowed / distance) : wanted;
    for (int bone = 0; bone < rig->bone_count; bone++)
        poses[bone].position_m = md_add(poses[bone].position_m, body->shift_m);
}

static void compare_headings(const md_body *body, double time_s) {
    md_sensor *sensors[MD_RIG_MAX_BONES];
    md_bone_set calibrated = 0;
    for (md_bone_set left = body->worn; left; left &= left - 1) {
        int bone = md_first_bone(left);
        sensors[bone] = body->inputs[bone].sensor;
        if (md_sensor_calibrated(sensors[bone])) calibrated |= md_bone_bit(bone);
    }
    if (calibrated) md_headings_update(body->rig, sensors, calibrated, time_s);
}

int md_body_step(md_body *body, double time_s, md_bone_pose poses[MD_RIG_MAX_BONES]) {
    const md_rig *rig = body->rig;
    double elapsed_s = md_clamp(time_s - body->time_s, 0, 1000);
    compare_headings(body, time_s);
    demands all;
    gather_demands(body, time_s, elapsed_s, &all);
    md_posture(rig, &all.goals, poses);
    md_vec3 offsets_m[MD_RIG_MAX_BONES];
    bool moved = solve(rig, &all, poses, offsets_m);

    md_bone_set has_goal = all.goals.turned | all.goals.pulled;
    md_glide_step step = {.elapsed_s = elapsed_s,
                          .explained = LEVERAGE * (all.stir + body->target_stir),
                          .redirected = find_redirected(rig, has_goal ^ body->had_goal),
                          .turned = all.goals.turned};
    moved |= md_glide_follow(rig, body->glides, &step, poses);
    /* From the orientations alone, so that lengths hold exactly however hard the bones were pulled. */
    for (int bone = 0; moved && bone < rig->bone_count; bone++) md_rig_place(rig, bone, offsets_m[bone], poses);
    if (rig->standing) stand(body, elapsed_s, poses);

    body->time_s = time_s;
    body->stepped_device = body->device;
    body->had_goal = has_goal;
    body->target_stir = 0;
    return rig->bone_count;
}

const char *md_body_calibrate(md_body *body, md_pose pose, double time_s, int *bone) {
    *bone = -1;
    if (!body->worn) return "the rig wears no sensors";
    for (md_bone_set left = body->worn; left; left &= left - 1) {
        *bone = md_first_bone(left);
        const char *refusal = md_sensor_refusal(body->inputs[*bone].sensor, body->rig, pose, time_s);
        if (refusal) return refusal;
    }
    for (md_bone_set left = body->worn; left; left &= left - 1)
        md_sensor_take_pose(body->inputs[md_first_bone(left)].sensor, body->rig, pose);
    *bone = -1;
    return nullptr;
}

md_calibration_state md_body_calibration(const md_body *body) {
    md_calibration_state state = body->worn ? MD_CALIBRATED : MD_NEEDS_FIRST_POSE;
    for (md_bone_set left = body->worn; left; left &= left - 1) {
        const md_sensor *sensor = body->inputs[md_first_bone(left)].sensor;
        if (!sensor->has_first_pose) return MD_NEEDS_FIRST_POSE;
        if (!md_sensor_calibrated(sensor)) state = MD_NEEDS_SECOND_POSE;
    }
    return state;
}

bool md_body_mounting(const md_body *body, int bone, md_quat *mounting) {
    const md_sensor *sensor = body->inputs[bone].sensor;
    if (!sensor || !sensor->has_mounting) return false;
    *mounting = sensor->known.mounting;
    return true;
}

void md_body_mount(md_body *body, int bone, md_quat mounting) {
    if (!isnormal(md_quat_dot(mounting, mounting))) return;
    md_sensor *sensor = sensor_on(body, bone);
    sensor->known.mounting = md_quat_unit(mounting);
    sensor->has_mounting = true;
    sensor->has_first_pose = false;
}
