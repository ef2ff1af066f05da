/* The commands that act on devices and rigs. */
#include "daemon/pipeline/ensemble.h"
#include "daemon/pipeline/stages.h"
#include "proto/json_reader.h"
#include "proto/number.h"
#include <strings.h>

typedef struct {
    md_pipeline *pipeline;
    const cJSON *request;
    double now_s;
    md_error *message;
    char number[MD_NUMBER_BYTES];
} action;

#define ANSWER(outcome, ...) (md_fail(act->message, __VA_ARGS__), outcome)

/* Ids are often numbers, and Pd can send them as nothing else. Returns nullptr if the argument is absent. */
static const char *name_argument(action *act, const char *key) {
    const cJSON *argument = md_member(act->request, key);
    if (!argument || cJSON_IsNull(argument)) return nullptr;
    if (cJSON_IsString(argument)) return argument->valuestring;
    *md_print_exact(act->number, cJSON_GetNumberValue(argument)) = '\0';
    return act->number;
}

static void recenter(md_device *device, double) { md_motion_recenter(&device->state->filters.motion); }

static md_outcome for_devices(action *act, void (*change)(md_device *, double now_s)) {
    const char *name = name_argument(act, "device");
    int count = 0;
    for (int slot = 0; slot < md_pipeline_slots(act->pipeline); slot++) {
        md_device *device = md_pipeline_device(act->pipeline, slot);
        if (!device || device->ensemble || (name && !md_device_matches(device, name))) continue;
        change(device, act->now_s);
        count++;
    }
    if (name && !count) return ANSWER(MD_NOT_FOUND, "no device is called \"%s\"", name);
    return ANSWER(MD_DONE, "%d device%s", count, count == 1 ? "" : "s");
}

/* The one that is named, or the only one. */
static md_ensemble *find_ensemble(const md_pipeline *pipeline, const char *name) {
    md_ensemble *ensemble = pipeline->ensembles;
    if (!name) return ensemble && !ensemble->next ? ensemble : nullptr;
    while (ensemble && !md_device_matches(ensemble->device, name)) ensemble = ensemble->next;
    return ensemble;
}

static md_outcome calibrate(action *act) {
    static const char *const poses[] = {[MD_POSE_DOWN] = "down", [MD_POSE_T] = "t", [MD_POSE_FORWARD] = "forward"};
    const char *name = name_argument(act, "rig");
    md_ensemble *ensemble = find_ensemble(act->pipeline, name);
    if (!ensemble && !name) return ANSWER(MD_BAD_REQUEST, "say which rig to calibrate");
    if (!ensemble) return ANSWER(MD_NOT_FOUND, "the settings have no [rig %s] section", name);

    const char *given = md_member_text(act->request, "pose");
    size_t pose = 0;
    while (given && pose < MD_COUNT(poses) && strcasecmp(given, poses[pose])) pose++;
    if (!given || pose == MD_COUNT(poses)) return ANSWER(MD_BAD_REQUEST, "the pose must be down, t or forward");

    int bone = -1;
    const char *refusal = md_body_calibrate(ensemble->rigged.body, (md_pose)pose, act->now_s, &bone);
    const md_rig_settings *rig = ensemble->settings;
    for (const md_binding *binding = rig->bindings; refusal && binding < rig->bindings + rig->binding_count; binding++)
        if (binding->bone == bone)
            return ANSWER(MD_CONFLICT, "%s (%s): %s", binding->bone_name, binding->device, refusal);
    if (refusal) return ANSWER(MD_CONFLICT, "%s", refusal);
    md_mountings_keep(ensemble);
    return ANSWER(MD_DONE, md_body_calibration(ensemble->rigged.body) == MD_CALIBRATED
                               ? "calibrated"
                               : "now hold the second pose, t or forward");
}

static md_rigged_body *find_arm(const md_pipeline *pipeline, const char *name) {
    for (int slot = 0; name && slot < md_pipeline_slots(pipeline); slot++) {
        md_device *device = md_pipeline_device(pipeline, slot);
        if (device && device->state->filters.arm.body && md_device_matches(device, name))
            return &device->state->filters.arm;
    }
    return nullptr;
}

/* Whether an argument that may be absent is `count` finite numbers. */
static bool read_numbers(const cJSON *argument, double *numbers, int count) {
    bool good = !argument || md_json_numbers(argument, numbers, count);
    for (int i = 0; good && argument && i < count; i++) good = fabs(numbers[i]) <= MD_LARGEST_VALUE;
    return good;
}

static const cJSON *optional(const cJSON *request, const char *key) {
    return cJSON_IsNull(md_member(request, key)) ? nullptr : md_member(request, key);
}

static md_outcome target(action *act) {
    const char *name = name_argument(act, "rig");
    md_ensemble *ensemble = find_ensemble(act->pipeline, name);
    md_rigged_body *rigged = ensemble ? &ensemble->rigged : find_arm(act->pipeline, name);
    if (!rigged && !name) return ANSWER(MD_BAD_REQUEST, "say which rig, or which device's arm");
    if (!rigged) return ANSWER(MD_NOT_FOUND, "no rig, and no device with an arm, is called \"%s\"", name);
    const char *bone_name = name_argument(act, "bone");
    if (!bone_name) return ANSWER(MD_BAD_REQUEST, "say which bone");
    int bone = md_rig_find_bone(rigged->rig, bone_name);
    if (bone < 0) return ANSWER(MD_NOT_FOUND, "the rig has no bone \"%s\"", bone_name);

    const cJSON *position = optional(act->request, "position"), *quaternion = optional(act->request, "quaternion");
    double p[3] = {}, q[4] = {0, 0, 0, 1};
    if (!read_numbers(position, p, 3)) return ANSWER(MD_BAD_REQUEST, "the position must be x, y and z in metres");
    bool is_rotation = read_numbers(quaternion, q, 4);
    md_quat orientation = {q[0], q[1], q[2], q[3]};
    if (!is_rotation || md_quat_dot(orientation, orientation) < 1e-12)
        return ANSWER(MD_BAD_REQUEST, "the quaternion must be x, y, z and w, and not all 0");
    orientation = md_quat_unit(orientation);
    const char *refusal = md_body_target(rigged->body, bone, position ? &(md_vec3){p[0], p[1], p[2]} : nullptr,
                                         position && quaternion ? &orientation : nullptr);
    if (refusal) return ANSWER(MD_CONFLICT, "%s: %s", bone_name, refusal);
    if (ensemble) {
        ensemble->targeted = (ensemble->targeted & ~(1ULL << bone)) | (uint64_t)(position != nullptr) << bone;
        md_ensemble_wake(ensemble, act->now_s);
    }
    return ANSWER(MD_DONE, position ? "pulling" : "let go");
}

md_outcome md_pipeline_command(md_pipeline *pipeline, const cJSON *request, double now_s, md_error *message) {
    md_pipeline_advance(pipeline, now_s);
    action *act = &(action){.pipeline = pipeline, .request = request, .now_s = now_s, .message = message};
    const char *command = md_member_text(request, "command");
    if (!command) return ANSWER(MD_BAD_REQUEST, "the request names no command");
    if (!strcmp(command, "recenter")) return for_devices(act, recenter);
    if (!strcmp(command, "reset")) return for_devices(act, md_chain_reset);
    if (!strcmp(command, "calibrate")) return calibrate(act);
    if (!strcmp(command, "target")) return target(act);
    return ANSWER(MD_NOT_FOUND, "there is no command \"%s\"", command);
}
