/* What outlasts a restart, as JSON lines: each shared id's hosts, learned sensor errors, and how sensors are worn. */
#include "daemon/pipeline/ensemble.h"
#include "daemon/pipeline/stages.h"
#include "proto/json_reader.h"
#include "proto/json_writer.h"
#include <stdlib.h>

static void add_text(md_buffer *out, const char *key, const char *text) {
    md_buffer_add_text(out, key);
    md_json_add_text(out, text);
}

static void add_numbers(md_buffer *out, const char *key, const double *numbers, int count) {
    md_buffer_add_text(out, key);
    for (int i = 0; i < count; i++) {
        if (count > 1) md_buffer_add_text(out, i ? "," : "[");
        md_json_add_number(out, numbers[i]);
    }
    if (count > 1) md_buffer_add_text(out, "]");
}

static void remember_device(md_device *device, md_buffer *out, double now_s) {
    md_motion_learned learned = device->learned;
    bool has_learned =
        (device->state && md_motion_recall(&device->state->filters.motion, &learned)) || device->has_learned;
    if (!has_learned && !md_device_is_shared(device) && device->suffix == 1) return;
    add_text(out, "{\"remember\":\"device\",\"source\":", device->source);
    add_text(out, ",\"id\":", device->sent_id);
    add_text(out, ",\"host\":", md_host_print(device->host).text);
    add_numbers(out, ",\"suffix\":", &(double){device->suffix}, 1);
    add_numbers(out, ",\"silent\":", &(double){now_s - device->heard_s}, 1);
    if (device->is_stamped)
        add_numbers(out, ",\"clock\":", &(double){device->timestamp_ms + 1000 * (now_s - device->timestamp_s)}, 1);
    if (has_learned) {
        md_vec3 bias = learned.gyroscope_bias;
        add_numbers(out, ",\"gyroscopeBias\":", (double[]){bias.x, bias.y, bias.z}, 3);
        add_numbers(out, ",\"gyroscopeScale\":", &learned.gyroscope_scale, 1);
    }
    md_buffer_add_text(out, "}\n");
}

/* Kept apart from the rigs, so that a run without some rig's section, or with another height, does not lose them. */
struct md_mounting {
    struct md_mounting *next;
    char *rig, *bone, *device;
    md_quat rotation;
};

static struct md_mounting **find_mounting(md_pipeline *pipeline, const char *rig, const char *bone,
                                          const char *device) {
    struct md_mounting **link = &pipeline->mountings;
    while (*link && (strcmp((*link)->rig, rig) || strcmp((*link)->bone, bone) || strcmp((*link)->device, device)))
        link = &(*link)->next;
    return link;
}

static void keep_mounting(md_pipeline *pipeline, const char *rig, const char *bone, const char *device,
                          md_quat rotation) {
    struct md_mounting **link = find_mounting(pipeline, rig, bone, device);
    if (!*link) {
        *link = md_alloc(sizeof **link);
        **link = (struct md_mounting){.rig = md_strdup(rig), .bone = md_strdup(bone), .device = md_strdup(device)};
    }
    (*link)->rotation = rotation;
}

void md_mountings_keep(const md_ensemble *ensemble) {
    const md_rig_settings *rig = ensemble->settings;
    md_quat rotation;
    for (const md_binding *binding = rig->bindings; binding < rig->bindings + rig->binding_count; binding++)
        if (md_body_mounting(ensemble->rigged.body, binding->bone, &rotation))
            keep_mounting(ensemble->pipeline, rig->name, binding->bone_name, binding->device, rotation);
}

void md_mountings_apply(md_ensemble *ensemble) {
    const md_rig_settings *rig = ensemble->settings;
    for (const md_binding *binding = rig->bindings; binding < rig->bindings + rig->binding_count; binding++) {
        const struct md_mounting *kept =
            *find_mounting(ensemble->pipeline, rig->name, binding->bone_name, binding->device);
        if (kept) md_body_mount(ensemble->rigged.body, binding->bone, kept->rotation);
    }
}

void md_mountings_free(md_pipeline *pipeline) {
    for (struct md_mounting *kept = pipeline->mountings, *next; kept; kept = next) {
        next = kept->next;
        free(kept->rig);
        free(kept->bone);
        free(kept->device);
        free(kept);
    }
}

static void remember_mountings(const md_pipeline *pipeline, md_buffer *out) {
    for (const struct md_mounting *kept = pipeline->mountings; kept; kept = kept->next) {
        md_quat q = kept->rotation;
        add_text(out, "{\"remember\":\"mounting\",\"rig\":", kept->rig);
        add_text(out, ",\"bone\":", kept->bone);
        add_text(out, ",\"device\":", kept->device);
        add_numbers(out, ",\"quaternion\":", (double[]){q.x, q.y, q.z, q.w}, 4);
        md_buffer_add_text(out, "}\n");
    }
}

bool md_pipeline_remember_slot(md_pipeline *pipeline, int slot, md_buffer *out, double now_s) {
    if (!slot) remember_mountings(pipeline, out);
    if (slot >= md_pipeline_slots(pipeline)) return false;
    md_device *device = md_devices_at(pipeline, slot);
    if (device && !device->ensemble) remember_device(device, out, now_s);
    return true;
}

void md_pipeline_remember(md_pipeline *pipeline, md_buffer *out, double now_s) {
    for (int slot = 0; md_pipeline_remember_slot(pipeline, slot, out, now_s);) slot++;
}

static bool all_finite(const double *numbers, int count) {
    while (count && fabs(numbers[count - 1]) <= MD_LARGEST_VALUE) count--;
    return !count;
}

static bool recall_device(md_pipeline *pipeline, const cJSON *record, double elapsed_s, double now_s) {
    const char *source = md_member_text(record, "source"), *id = md_member_text(record, "id");
    const char *address = md_member_text(record, "host");
    double suffix = md_member_number(record, "suffix"), silent_s = md_member_number(record, "silent");
    md_host host;
    if (!source || !id || !address || !md_host_parse(address, &host) || !(suffix >= 1 && suffix <= 1e6) ||
        !(silent_s >= 0 && silent_s < 1e12))
        return false;
    if (md_names_find(pipeline, MD_BY_HOST, source, id, &host) || !md_devices_make_room(pipeline, now_s)) return true;

    md_device *device = md_devices_add(pipeline, source, id, host, (int)suffix, now_s - elapsed_s - silent_s);
    device->timestamp_ms = md_member_number(record, "clock");
    device->timestamp_s = now_s - elapsed_s;
    device->is_stamped = isfinite(device->timestamp_ms);
    double errors[4] = {[3] = md_member_number(record, "gyroscopeScale")};
    device->has_learned = md_json_numbers(md_member(record, "gyroscopeBias"), errors, 3) && all_finite(errors, 4);
    device->learned =
        (md_motion_learned){.gyroscope_bias = {errors[0], errors[1], errors[2]}, .gyroscope_scale = errors[3]};
    return true;
}

static bool recall_mounting(md_pipeline *pipeline, const cJSON *record) {
    const char *name = md_member_text(record, "rig"), *bone = md_member_text(record, "bone");
    const char *device = md_member_text(record, "device");
    double q[4];
    if (!name || !bone || !device || !md_json_numbers(md_member(record, "quaternion"), q, 4)) return false;
    md_quat mounting = {q[0], q[1], q[2], q[3]};
    if (!(fabs(md_quat_dot(mounting, mounting) - 1) < 1e-3)) return false;
    keep_mounting(pipeline, name, bone, device, mounting);
    md_ensemble *ensemble = md_ensemble_named(pipeline, name);
    if (ensemble) md_mountings_apply(ensemble);
    return true;
}

bool md_pipeline_recall(md_pipeline *pipeline, const cJSON *record, double elapsed_s, double now_s) {
    const char *kind = md_member_text(record, "remember");
    if (kind && !strcmp(kind, "device")) return recall_device(pipeline, record, elapsed_s, now_s);
    return kind && !strcmp(kind, "mounting") && recall_mounting(pipeline, record);
}
