#include "daemon/pipeline/ensemble.h"
#include "daemon/pipeline/stages.h"
#include <stdlib.h>

constexpr int KEEP_MOUNTINGS_EVERY = 500; /* steps, since movement goes on refining them */

md_ensemble *md_pipeline_ensembles(const md_pipeline *pipeline) { return pipeline->ensembles; }

md_ensemble *md_ensemble_named(const md_pipeline *pipeline, const char *name) {
    md_ensemble *ensemble = pipeline->ensembles;
    while (ensemble && strcmp(ensemble->device->sent_id, name)) ensemble = ensemble->next;
    return ensemble;
}

static void beat(md_alarm *alarm) {
    md_ensemble *ensemble = MD_OWNER(alarm, md_ensemble, beat);
    md_pipeline *pipeline = ensemble->pipeline;
    md_device *device = ensemble->device;
    double now_s = alarm->due_s;
    if (now_s > ensemble->awake_until_s && !ensemble->targeted) {
        md_device_go_offline(device, now_s);
        return;
    }
    device->heard_s = device->timestamp_s = now_s;
    device->timestamp_ms = round(1e6 * (now_s - ensemble->started_s)) / 1e3;
    if (device->samples++ % KEEP_MOUNTINGS_EVERY == 0) md_mountings_keep(ensemble);

    md_frame frame;
    md_device_frame(device, &frame, now_s);
    frame.frequency_hz = ensemble->settings->rate_hz;
    frame.present = MD_BIT(MD_IK);
    frame.rig = ensemble->rigged.rig;
    frame.bones = pipeline->bones;
    frame.bone_count = md_body_step(ensemble->rigged.body, now_s, pipeline->bones);
    md_device_emit(device, &frame);
    md_alarm_set(&pipeline->agenda, alarm, now_s + 1 / ensemble->settings->rate_hz);
}

void md_ensemble_wake(md_ensemble *ensemble, double now_s) {
    md_pipeline *pipeline = ensemble->pipeline;
    if (isnan(ensemble->started_s)) ensemble->started_s = now_s;
    ensemble->awake_until_s = now_s + pipeline->settings->timeout_s;
    if (!md_alarm_is_set(&ensemble->beat)) md_alarm_set(&pipeline->agenda, &ensemble->beat, now_s);
}

static bool same_bindings(const md_rig_settings *a, const md_rig_settings *b) {
    if (a->binding_count != b->binding_count) return false;
    for (int i = 0; i < a->binding_count; i++)
        if (a->bindings[i].bone != b->bindings[i].bone || strcmp(a->bindings[i].device, b->bindings[i].device))
            return false;
    return true;
}

static void add(md_pipeline *pipeline, const md_rig_settings *settings, double now_s) {
    md_device *device = md_devices_add(pipeline, "rig", settings->name, (md_host){}, 1, now_s);
    md_ensemble *ensemble = device->ensemble = md_alloc(sizeof *ensemble);
    *ensemble = (md_ensemble){.next = pipeline->ensembles,
                              .pipeline = pipeline,
                              .settings = settings,
                              .device = device,
                              .beat.ring = beat,
                              .started_s = NAN};
    pipeline->ensembles = ensemble;
    device->state = md_alloc(sizeof *device->state);
    md_rigged_body_fit(&ensemble->rigged, pipeline->settings, settings->rig, settings->rig_text);
    for (int i = 0; i < settings->binding_count; i++) md_body_wear(ensemble->rigged.body, settings->bindings[i].bone);
    md_mountings_apply(ensemble);
}

static void remove_at(md_ensemble **link, double now_s) {
    md_ensemble *ensemble = *link;
    *link = ensemble->next;
    md_alarm_cancel(&ensemble->pipeline->agenda, &ensemble->beat);
    md_devices_remove(ensemble->device, now_s);
    md_rigged_body_fit(&ensemble->rigged, nullptr, nullptr, nullptr);
    free(ensemble);
}

/* The new settings of an ensemble, if they leave its calibration good. */
static const md_rig_settings *successor(const md_ensemble *ensemble, const md_settings *settings) {
    const md_rig_settings *old = ensemble->settings;
    for (const md_rig_settings *rig = settings->rigs; rig < settings->rigs + settings->rig_count; rig++)
        if (!strcmp(rig->name, old->name) && !strcmp(rig->rig_text, old->rig_text) && same_bindings(rig, old))
            return rig;
    return nullptr;
}

void md_ensembles_configure(md_pipeline *pipeline, double now_s) {
    const md_settings *settings = pipeline->settings;
    for (md_ensemble **link = &pipeline->ensembles; *link;) {
        const md_rig_settings *next = successor(*link, settings);
        if (next) {
            (*link)->settings = next;
            link = &(*link)->next;
        } else {
            remove_at(link, now_s);
        }
    }
    for (int i = 0; i < settings->rig_count; i++)
        if (!md_ensemble_named(pipeline, settings->rigs[i].name)) add(pipeline, &settings->rigs[i], now_s);
}

void md_ensembles_free(md_pipeline *pipeline, double now_s) {
    while (pipeline->ensembles) remove_at(&pipeline->ensembles, now_s);
}

void md_ensembles_strap(md_device *device) {
    device->straps.size = 0;
    for (md_ensemble *ensemble = device->pipeline->ensembles; ensemble; ensemble = ensemble->next) {
        const md_rig_settings *rig = ensemble->settings;
        for (const md_binding *binding = rig->bindings; binding < rig->bindings + rig->binding_count; binding++)
            if (!device->ensemble && md_device_matches(device, binding->device))
                md_buffer_add(&device->straps, &(md_strap){ensemble, binding->bone}, sizeof(md_strap));
    }
}

void md_ensembles_sense(md_device *device, bool restarted, double sampled_s, double now_s) {
    const md_motion_estimate *estimate = &device->state->filters.motion.estimate;
    for (size_t i = 0; i < device->straps.size / sizeof(md_strap); i++) {
        md_strap strap = ((md_strap *)device->straps.data)[i];
        if (restarted) md_body_wear(strap.ensemble->rigged.body, strap.bone);
        md_body_sense(strap.ensemble->rigged.body, strap.bone, estimate->steady, estimate->rate, sampled_s);
        md_body_feel(strap.ensemble->rigged.body, strap.bone, md_add(estimate->gravity, estimate->linear_acceleration));
        md_ensemble_wake(strap.ensemble, now_s);
    }
}
