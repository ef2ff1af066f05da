#include "daemon/bridge.h"
#include "daemon/api/commands.h"
#include "daemon/api/files.h"
#include "daemon/api/oscquery.h"
#include "daemon/net/announce.h"
#include "daemon/net/listeners.h"
#include "daemon/net/server.h"
#include "daemon/output/destinations.h"
#include "daemon/output/feeds.h"
#include "daemon/saver.h"
#include <stdlib.h>
#include <unistd.h>

double md_bridge_clock(md_bridge *bridge) {
    uint64_t microseconds = (uv_hrtime() - bridge->started_ns) / 1000; /* whole, to keep recordings short */
    return bridge->now_s = (double)microseconds / 1e6;
}

void md_bridge_receive(md_bridge *bridge, const void *bytes, size_t size, bool is_osc, md_origin origin) {
    md_decoder *decoder = &bridge->decoder;
    bool decoded = is_osc ? md_decode_osc(decoder, bytes, size) : md_decode_json(decoder, bytes, size);
    if (!decoded || decoder->skipped)
        md_refusals_add(&bridge->refusals, decoder->refusal, origin.host, decoder->error.text, bridge->now_s);
    if (!decoded || bridge->stopping) return;
    if (isnan(bridge->delay.read_s)) bridge->delay.read_s = bridge->now_s;

    if (decoder->frames && !md_may_publish(&bridge->access, origin.host)) {
        md_refusals_add(&bridge->refusals, MD_REFUSED_ACCESS, origin.host, MD_MAY_NOT_PUBLISH, bridge->now_s);
        decoder->frames = nullptr;
    }
    for (md_frame *frame = decoder->frames; frame; frame = frame->next) {
        if (bridge->recording.recorder) md_recorder_frame(bridge->recording.recorder, frame, origin, bridge->now_s);
        md_pipeline_push(bridge->pipeline, frame, origin, bridge->now_s);
    }
    for (const md_osc_command *command = decoder->commands; command; command = command->next)
        md_command_from_osc(bridge, command, origin);
}

void md_bridge_flush(md_bridge *bridge) { md_destinations_flush(bridge->destinations); }

static void emit(void *context, md_device *device, const md_frame *frame) {
    md_bridge *bridge = context;
    md_destinations_offer(bridge->destinations, device, frame);
    md_feeds_offer(bridge->feeds, device, frame);
    md_oscquery_offer(bridge->oscquery, device, frame);
    if (!md_frame_has(frame, MD_STATUS) || bridge->stopping || device->ensemble) return;
    md_log_limited(&bridge->presence_log, bridge->now_s, MD_INFO, "%s/%s is %s (%s from %s)", device->source,
                   device->id, frame->online ? "online" : "offline", md_dialect_names[device->dialect],
                   md_host_print(device->host).text);
}

static void refuse(void *context, md_refusal refusal, md_host host, const char *why) {
    md_bridge *bridge = context;
    md_refusals_add(&bridge->refusals, refusal, host, why, bridge->now_s);
}

static void warn(void *context, const char *message) {
    md_bridge *bridge = context;
    md_log_limited(&bridge->refusals.warning_log, bridge->now_s, MD_WARNING, "%s", message);
    md_saver_hurry(bridge->saver); /* a name has been given out */
}

static void forget(void *context, md_device *device) {
    md_bridge *bridge = context;
    md_destinations_forget(bridge->destinations, device);
    md_feeds_forget(bridge->feeds, device);
    md_oscquery_forget(bridge->oscquery, device);
}

void md_bridge_start_recording(md_bridge *bridge, int descriptor, const char *file) {
    md_pipeline_advance(bridge->pipeline, bridge->now_s);
    bridge->recording = (typeof(bridge->recording)){
        .recorder = md_recorder_start(descriptor, bridge->settings, bridge->pipeline, bridge->now_s),
        .file = md_strdup(file),
        .since_s = bridge->now_s};
    md_log(MD_INFO, "recording into %s", file);
}

void md_bridge_stop_recording(md_bridge *bridge) {
    if (!bridge->recording.recorder) return;
    const char *failure = md_recorder_failure(bridge->recording.recorder);
    if (failure) {
        md_fail(&bridge->recording.failure, "the recording %s has stopped: %s", bridge->recording.file, failure);
        md_log(MD_ERROR, "%s", bridge->recording.failure.text);
    } else {
        md_log(MD_INFO, "finished the recording %s", bridge->recording.file);
    }
    md_recorder_stop(bridge->recording.recorder, bridge->now_s, bridge->stopping);
    free(bridge->recording.file);
    bridge->recording.recorder = nullptr;
    bridge->recording.file = nullptr;
}

static void apply_settings(md_bridge *bridge) {
    const md_settings *settings = bridge->settings;
    bridge->decoder.limits = settings->limits;
    bridge->access.settings = settings;
    md_destinations_configure(bridge->destinations, settings);
}

void md_bridge_configure(md_bridge *bridge, const md_settings *settings) {
    const md_settings *old = bridge->settings;
    bridge->settings = settings;
    if (bridge->recording.recorder) md_recorder_settings(bridge->recording.recorder, settings, bridge->now_s);
    md_pipeline_configure(bridge->pipeline, settings, bridge->now_s);
    apply_settings(bridge);
    md_settings_release(old);
}

static void each_second(md_alarm *alarm) {
    md_bridge *bridge = MD_OWNER(alarm, md_bridge, each_second);
    md_alarm_set(&bridge->agenda, alarm, floor(bridge->now_s) + 1);
    md_listeners_retry(bridge);
    md_announcer_update(bridge->announcer);
    md_destinations_beat(bridge->destinations);
    md_feeds_age(bridge->feeds);
    if (bridge->recording.recorder && md_recorder_failure(bridge->recording.recorder)) md_bridge_stop_recording(bridge);
    bridge->delay = (typeof(bridge->delay)){.read_s = bridge->delay.read_s,
                                            .mean_s = bridge->delay.sum_s / md_max(bridge->delay.count, 1),
                                            .max_s = bridge->delay.longest_s};
}

static void wake(uv_timer_t *timer) {
    md_bridge *bridge = timer->data;
    bridge->wake_s = INFINITY;
    md_pipeline_advance(bridge->pipeline, md_bridge_clock(bridge));
    md_agenda_run(&bridge->agenda, bridge->now_s);
}

/* Everything that this turn of the loop produced leaves now, in one batch for each receiver. */
static void before_sleep(uv_prepare_t *handle) {
    md_bridge *bridge = handle->data;
    md_bridge_flush(bridge);
    md_feeds_flush(bridge->feeds);
    md_oscquery_flush(bridge->oscquery);
    if (!isnan(bridge->delay.read_s)) {
        double delay_s = md_bridge_clock(bridge) - bridge->delay.read_s;
        bridge->delay.read_s = NAN;
        bridge->delay.sum_s += delay_s;
        bridge->delay.count++;
        bridge->delay.longest_s = md_max(bridge->delay.longest_s, delay_s);
    }
    double due_s = md_min(md_pipeline_deadline(bridge->pipeline), md_agenda_next(&bridge->agenda));
    if (due_s >= bridge->wake_s) return;
    bridge->wake_s = due_s;
    uv_update_time(&bridge->loop);
    uv_timer_start(&bridge->wake, wake, (uint64_t)ceil(1000 * md_max(due_s - md_bridge_clock(bridge), 0)), 0);
}

/* A service starts again and again with the same settings file, so a recording named there takes the next free
 * number, and is no reason to stay down. */
static bool record_from_start(md_bridge *bridge) {
    const char *named = bridge->settings->record_file;
    if (!named) return true;
    bool is_option = bridge->settings->record_file_is_option;
    const char *dot = strrchr(md_file_name(named), '.'), *ending = dot ? dot : "";
    char *file = md_strdup(named);
    for (int number = 2; !is_option && !access(file, F_OK); number++) {
        free(file);
        file = md_format("%.*s-%d%s", (int)(strlen(named) - strlen(ending)), named, number, ending);
    }
    int descriptor = md_recording_create(file, &bridge->recording.failure);
    if (descriptor < 0) md_log(MD_ERROR, "%s", bridge->recording.failure.text);
    if (descriptor >= 0) md_bridge_start_recording(bridge, descriptor, file);
    free(file);
    return descriptor >= 0 || !is_option;
}

bool md_bridge_start(md_bridge *bridge) {
    bridge->started = md_settings_hold(bridge->settings);
    bridge->started_ns = uv_hrtime();
    bridge->wake_s = INFINITY;
    bridge->delay.read_s = NAN;
    uv_timer_init(&bridge->loop, &bridge->wake);
    uv_prepare_init(&bridge->loop, &bridge->before_sleep);
    bridge->wake.data = bridge->before_sleep.data = bridge;
    uv_prepare_start(&bridge->before_sleep, before_sleep);

    md_access_start(&bridge->access, bridge->settings);
    bridge->pipeline = md_pipeline_new(bridge->settings, (md_pipeline_hooks){bridge, emit, refuse, warn, forget});
    bridge->destinations = md_destinations_new(bridge);
    bridge->feeds = md_feeds_new(bridge);
    bridge->commands = md_commands_new();
    bridge->oscquery = md_oscquery_new(bridge);
    bridge->announcer = md_announcer_new(bridge);
    bridge->saver = md_saver_new(bridge);
    bridge->server = md_server_new(bridge);
    if (!md_server_start(bridge->server) || !md_listeners_open(bridge) || !record_from_start(bridge)) return false;
    apply_settings(bridge);
    bridge->each_second.ring = each_second;
    md_alarm_set(&bridge->agenda, &bridge->each_second, 0);
    return true;
}

void md_bridge_stop(md_bridge *bridge) {
    bridge->stopping = true;
    md_bridge_clock(bridge);
    md_listeners_close(bridge);
    md_bridge_stop_recording(bridge);
    md_pipeline_stop(bridge->pipeline, bridge->now_s);
    md_saver_stop(bridge->saver);
    md_destinations_close(bridge->destinations);
    md_feeds_flush(bridge->feeds);
    md_oscquery_flush(bridge->oscquery);
    md_announcer_close(bridge->announcer);
    uv_close((uv_handle_t *)&bridge->wake, nullptr);
    uv_close((uv_handle_t *)&bridge->before_sleep, nullptr);
}

void md_bridge_drain(md_bridge *bridge) {
    md_server_stop(bridge->server);
    uv_run(&bridge->loop, UV_RUN_DEFAULT);
}

void md_bridge_free(md_bridge *bridge) {
    md_server_free(bridge->server);
    md_listeners_free(bridge);
    md_oscquery_free(bridge->oscquery);
    md_feeds_free(bridge->feeds);
    md_destinations_free(bridge->destinations);
    md_saver_free(bridge->saver);
    free(bridge->commands);
    md_pipeline_free(bridge->pipeline);
    md_decoder_free(&bridge->decoder);
    md_access_free(&bridge->access);
    md_buffer_free(&bridge->agenda.heap);
    md_settings_release(bridge->started);
    md_settings_release(bridge->settings);
}
