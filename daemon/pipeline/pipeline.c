#include "daemon/pipeline/ensemble.h"
#include "daemon/pipeline/stages.h"
#include <stdlib.h>

constexpr int SILENT_PERIODS = 3;

md_pipeline *md_pipeline_new(const md_settings *settings, md_pipeline_hooks hooks) {
    md_pipeline *pipeline = md_alloc(sizeof *pipeline);
    pipeline->hooks = hooks;
    pipeline->settings = md_settings_hold(settings);
    md_devices_configure(pipeline, 0);
    return pipeline;
}

void md_pipeline_refuse(md_pipeline *pipeline, md_refusal refusal, md_host host, const md_error *why) {
    if (pipeline->hooks.refuse) pipeline->hooks.refuse(pipeline->hooks.context, refusal, host, why->text);
}

static void discard(void *, md_device *, const md_frame *) {}

void md_pipeline_free(md_pipeline *pipeline) {
    pipeline->hooks = (md_pipeline_hooks){.emit = discard};
    md_pipeline_stop(pipeline, 0);
    md_ensembles_free(pipeline, 0);
    while (pipeline->offline) md_devices_remove(pipeline->offline, 0);
    md_mountings_free(pipeline);
    md_settings_release(pipeline->settings);
    md_buffer *buffers[] = {&pipeline->agenda.heap, &pipeline->slots, &pipeline->free_slots, &pipeline->key,
                            &pipeline->controls};
    for (size_t i = 0; i < MD_COUNT(buffers); i++) md_buffer_free(buffers[i]);
    free(pipeline->sections);
    free(pipeline);
}

static double silent_at_s(const md_device *device) {
    return device->heard_s +
           md_max(device->pipeline->settings->timeout_s, SILENT_PERIODS * device->state->tick.period_s);
}

/* The alarm is not moved with every packet: when it rings early, it is set again. */
static void check_silence(md_alarm *alarm) {
    md_device *device = MD_OWNER(alarm, md_device, silence);
    double now_s = alarm->due_s;
    if (silent_at_s(device) > now_s) {
        md_alarm_set(&device->pipeline->agenda, alarm, silent_at_s(device));
        return;
    }
    md_device_go_offline(device, now_s);
    md_devices_follow(device, now_s);
}

void md_pipeline_push(md_pipeline *pipeline, md_frame *frame, md_origin origin, double arrival_s) {
    md_pipeline_advance(pipeline, arrival_s);
    /* The status of an upstream daemon is acted on, and this one sends its own. */
    bool says_offline = md_frame_has(frame, MD_STATUS) && !frame->online;
    if (!frame->present) return;
    frame->present &= ~MD_BIT(MD_STATUS);

    md_device *device = says_offline ? md_names_find(pipeline, MD_BY_HOST, frame->source, frame->id, &origin.host)
                                     : md_devices_claim(pipeline, frame, origin.host, arrival_s);
    if (!device || (says_offline && (!device->online || device->ensemble))) return;
    device->heard_s = arrival_s;
    md_devices_set_online(device, true);
    md_gather(device, frame, origin.transport, arrival_s);
    device->silence.ring = check_silence;
    if (says_offline)
        md_device_go_offline(device, arrival_s);
    else if (!md_alarm_is_set(&device->silence) || silent_at_s(device) < device->silence.due_s)
        md_alarm_set(&pipeline->agenda, &device->silence, silent_at_s(device));
}

void md_pipeline_advance(md_pipeline *pipeline, double now_s) { md_agenda_run(&pipeline->agenda, now_s); }

double md_pipeline_deadline(const md_pipeline *pipeline) { return md_agenda_next(&pipeline->agenda); }

void md_pipeline_configure(md_pipeline *pipeline, const md_settings *settings, double now_s) {
    md_pipeline_advance(pipeline, now_s);
    const md_settings *old = pipeline->settings;
    pipeline->settings = md_settings_hold(settings);
    md_devices_configure(pipeline, now_s);
    md_settings_release(old);
}

void md_pipeline_stop(md_pipeline *pipeline, double now_s) {
    md_pipeline_advance(pipeline, now_s);
    for (int slot = 0; slot < md_pipeline_slots(pipeline); slot++) {
        md_device *device = md_pipeline_device(pipeline, slot);
        if (device) md_device_go_offline(device, now_s);
    }
    for (md_ensemble *ensemble = pipeline->ensembles; ensemble; ensemble = ensemble->next)
        md_alarm_cancel(&pipeline->agenda, &ensemble->beat);
}
