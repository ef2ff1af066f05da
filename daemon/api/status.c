#include "daemon/api/status.h"
#include "daemon/api/files.h"
#include "daemon/net/http.h"
#include "daemon/output/destinations.h"
#include "daemon/output/feeds.h"
#include "daemon/pipeline/ensemble.h"
#include "proto/number.h"
#include "proto/text.h"
#include <stdlib.h>

constexpr int ITEMS_A_TURN = 1000; /* about half a millisecond */

const md_figure md_figures[] = {
    {"rate", "rate_hertz", "Samples a second", 1},
    {"samples", "samples_total", "Distinct samples received", 1},
    {"loss", "loss_ratio", "Share of the recent samples that were lost", 1},
    {"lost", "lost_total", "Samples that never came", 1},
    {"duplicates", "duplicates_total", "Second copies that were dropped", 1},
    {"late", "late_total", "Samples that came after a newer one", 1},
    {"jitter", "jitter_seconds", "Deviation of the travel time", 1000},
    {"longestGap", "longest_gap_seconds", "Longest time between two samples", 1000},
    {"lastGap", "last_gap_seconds", "Latest silence of several periods", 1000},
    {"silent", "silent_seconds", "Time since it was last heard", 1},
    {"battery", "battery_ratio", "Charge of its battery", 1},
};

void md_measure_device(const md_device *device, double now_s, double values[MD_FIGURE_COUNT]) {
    md_clock_figures clock = md_clock_measure(&device->state->clock);
    const md_frame *latest = &device->state->latest.frame;
    double measured[MD_FIGURE_COUNT] = {device->ensemble ? device->ensemble->settings->rate_hz : clock.rate_hz,
                                        (double)device->samples,
                                        clock.loss,
                                        (double)clock.lost,
                                        (double)device->duplicates,
                                        (double)device->late,
                                        clock.jitter_s,
                                        clock.longest_gap_s,
                                        clock.last_gap_s,
                                        now_s - device->heard_s,
                                        md_frame_has(latest, MD_BATTERY) ? latest->readings[MD_BATTERY].values[0]
                                                                         : NAN};
    memcpy(values, measured, sizeof measured);
}

double md_magnetometer_trust(const md_device *device) {
    const md_motion_estimate *estimate = &device->state->filters.motion.estimate;
    return estimate->has_absolute ? (double)estimate->magnetometer_trusted : NAN;
}

static void add_number(cJSON *object, const char *key, double value) {
    char digits[MD_NUMBER_BYTES];
    *md_print_rounded(digits, value) = '\0';
    cJSON_AddItemToObjectCS(object, key, cJSON_CreateRaw(digits));
}

static void add_text(cJSON *object, const char *key, const char *text) {
    cJSON_AddItemToObjectCS(object, key, text ? cJSON_CreateString(text) : cJSON_CreateNull());
}

/* Frees the text. */
static void add_made_text(cJSON *object, const char *key, char *text) {
    add_text(object, key, text);
    free(text);
}

static cJSON *add_entry(cJSON *array) {
    cJSON *entry = cJSON_CreateObject();
    cJSON_AddItemToArray(array, entry);
    return entry;
}

static void add_stream_names(cJSON *object, md_streams streams) {
    cJSON *names = cJSON_AddArrayToObject(object, "streams");
    MD_EACH_STREAM(stream, streams) {
        cJSON_AddItemToArray(names, cJSON_CreateStringReference(md_stream_table[stream].name));
    }
}

static void add_contents(cJSON *entry, const md_device *device) {
    const md_frame *latest = &device->state->latest.frame;
    add_stream_names(entry, md_device_streams(device));
    cJSON *controls = cJSON_AddArrayToObject(entry, "controls"), *bones = cJSON_AddArrayToObject(entry, "bones");
    for (int i = 0; i < latest->control_count; i++) {
        cJSON *control = add_entry(controls);
        add_text(control, "name", latest->controls[i].name);
        add_text(control, "osc", latest->controls[i].osc_name);
    }
    for (int i = 0; md_frame_has(latest, MD_IK) && i < latest->bone_count; i++) {
        cJSON *bone = add_entry(bones);
        int parent = latest->rig ? latest->rig->bones[i].parent : -1;
        add_text(bone, "name", latest->bones[i].name);
        add_text(bone, "parent", parent >= 0 ? latest->bones[parent].name : nullptr);
        add_number(bone, "length", latest->rig ? latest->rig->bones[i].length_m : NAN);
    }
}

static cJSON *describe_device(const md_device *device, double now_s) {
    cJSON *entry = cJSON_CreateObject();
    add_text(entry, "source", device->source);
    add_text(entry, "id", device->id);
    add_text(entry, "label", device->label);
    add_text(entry, "sentId", device->sent_id);
    add_made_text(entry, "osc", md_format("/%s/v3/%s", device->osc.source, device->osc.id));
    cJSON_AddBoolToObject(entry, "online", device->online);
    add_text(entry, "dialect", md_dialect_names[device->dialect]);
    add_text(entry, "address", device->ensemble ? nullptr : md_host_print(device->host).text);
    cJSON_AddBoolToObject(entry, "shared", md_device_is_shared(device));
    double values[MD_FIGURE_COUNT], trust = md_magnetometer_trust(device);
    md_measure_device(device, now_s, values);
    for (int i = 0; i < MD_FIGURE_COUNT; i++)
        add_number(entry, md_figures[i].key, values[i] * md_figures[i].json_scale);
    add_text(entry, "magnetometer", isnan(trust) ? nullptr : trust > 0 ? "trusted" : "disturbed");
    add_contents(entry, device);
    return entry;
}

static void add_rejections(cJSON *status, const md_bridge *bridge) {
    add_number(status, "rejected", (double)bridge->refusals.total);
    cJSON *list = cJSON_AddArrayToObject(status, "rejections");
    md_arena arena = {};
    for (int cause = 0; cause < MD_REFUSAL_COUNT; cause++) {
        const md_refusal_record *record = &bridge->refusals.causes[cause];
        if (!record->count) continue;
        cJSON *entry = add_entry(list);
        add_text(entry, "cause", md_refusal_names[cause]);
        add_number(entry, "count", (double)record->count);
        add_text(entry, "host", md_host_print(record->host).text);
        add_text(entry, "why", md_utf8(&arena, record->why));
        add_number(entry, "age", bridge->now_s - record->time_s);
    }
    md_arena_free(&arena);
}

static void add_listeners(cJSON *status, const md_bridge *bridge) {
    cJSON *listeners = cJSON_AddObjectToObject(status, "listeners"), *osc = cJSON_AddArrayToObject(listeners, "osc");
    for (const md_listener *listener = bridge->listeners; listener; listener = listener->next) {
        cJSON *entry = listener->kind == MD_PORT_OSC
                           ? add_entry(osc)
                           : cJSON_AddObjectToObject(listeners, md_port_names[listener->kind]);
        add_text(entry, "host", listener->endpoint.host);
        add_number(entry, "port", listener->endpoint.port);
        cJSON_AddBoolToObject(entry, "open", listener->handle != nullptr);
    }
    for (md_port_kind kind = MD_PORT_HTTP; kind <= MD_PORT_HTTPS; kind++)
        if (!cJSON_HasObjectItem(listeners, md_port_names[kind])) cJSON_AddNullToObject(listeners, md_port_names[kind]);
}

/* Lower is likelier to be where the sensors are: where one is already, then private networks that are not virtual. */
static int rank_of(const md_bridge *bridge, const uv_interface_address_t *interface) {
    static const char *const virtual[] = {"docker", "br-", "veth", "virbr", "vmnet",
                                          "vbox",   "tun", "utun", "wg",    "tailscale"};
    md_host host = md_host_of((const struct sockaddr *)&interface->address);
    if (md_host_is_loopback(host)) return 4;
    md_subnet subnet = {host, 96 + __builtin_popcount(interface->netmask.netmask4.sin_addr.s_addr)};
    for (int slot = 0; slot < md_pipeline_slots(bridge->pipeline) && slot < 64; slot++) {
        const md_device *device = md_pipeline_device(bridge->pipeline, slot);
        if (device && device->online && md_subnet_holds(subnet, device->host)) return 0;
    }
    for (size_t i = 0; i < MD_COUNT(virtual); i++)
        if (!strncmp(interface->name, virtual[i], strlen(virtual[i]))) return 3;
    return md_is_private(host) ? 1 : 2;
}

static void add_addresses(cJSON *status, md_bridge *bridge) {
    md_access_refresh(&bridge->access);
    cJSON *list = cJSON_AddArrayToObject(status, "addresses");
    for (int rank = 0; rank <= 4; rank++) {
        for (int i = 0; i < bridge->access.interface_count; i++) {
            const uv_interface_address_t *interface = &bridge->access.interfaces[i];
            if (interface->address.address4.sin_family != AF_INET || rank_of(bridge, interface) != rank) continue;
            cJSON *entry = add_entry(list);
            add_text(entry, "interface", interface->name);
            add_text(entry, "address", md_host_print(md_host_of((const struct sockaddr *)&interface->address)).text);
        }
    }
}

static void add_destinations(cJSON *status, const md_bridge *bridge) {
    cJSON *list = cJSON_AddArrayToObject(status, "destinations");
    for (const md_destination *destination = bridge->destinations->first; destination;
         destination = destination->next) {
        const md_output_settings *output = destination->settings;
        md_narrowing narrowing = output->narrowing;
        cJSON *entry = add_entry(list);
        add_text(entry, "name", output->name);
        add_made_text(entry, "to",
                      md_format(strchr(output->to.host, ':') ? "[%s]:%d" : "%s:%d", output->to.host, output->to.port));
        add_text(entry, "shape", md_shape_names[output->shape]);
        add_text(entry, "state", md_peer_state_names[destination->peer->state]);
        add_number(entry, "messagesPerSecond", round(destination->messages_hz));
        add_number(entry, "sent", (double)destination->peer->sent);
        add_number(entry, "dropped", (double)destination->peer->dropped);
        cJSON *devices = cJSON_AddArrayToObject(entry, "devices");
        for (int i = 0; i < narrowing.devices.count; i++)
            cJSON_AddItemToArray(devices, cJSON_CreateString(narrowing.devices.items[i]));
        add_stream_names(entry, narrowing.streams == MD_ALL_STREAMS ? 0 : narrowing.streams);
        add_number(entry, "rate", narrowing.rate_hz);
        add_number(entry, "delay", output->delay_ms);
        cJSON_AddBoolToObject(entry, "rebase", output->rebase);
    }
}

static void add_rigs(cJSON *status, const md_bridge *bridge) {
    static const char *const stages[] = {"first pose", "second pose", "calibrated"};
    cJSON *list = cJSON_AddArrayToObject(status, "rigs");
    for (const md_ensemble *ensemble = md_pipeline_ensembles(bridge->pipeline); ensemble; ensemble = ensemble->next) {
        cJSON *entry = add_entry(list);
        add_text(entry, "name", ensemble->settings->name);
        add_text(entry, "calibration", stages[md_body_calibration(ensemble->rigged.body)]);
        cJSON *sensors = cJSON_AddArrayToObject(entry, "sensors");
        for (int i = 0; i < ensemble->settings->binding_count; i++) {
            cJSON *sensor = add_entry(sensors);
            add_text(sensor, "bone", ensemble->settings->bindings[i].bone_name);
            add_text(sensor, "device", ensemble->settings->bindings[i].device);
        }
    }
}

static cJSON *describe_daemon(md_bridge *bridge) {
    cJSON *status = cJSON_CreateObject();
    add_text(status, "version", MD_VERSION);
    add_number(status, "uptime", bridge->now_s);
    add_number(status, "online", md_pipeline_online_count(bridge->pipeline));
    add_number(status, "subscribers", md_feeds_subscribers(bridge->feeds));
    add_rejections(status, bridge);
    add_number(status, "kernelDrops", (double)md_listeners_kernel_drops(bridge));
    cJSON *delay = cJSON_AddObjectToObject(status, "delay");
    add_number(delay, "mean", 1000 * bridge->delay.mean_s);
    add_number(delay, "max", 1000 * bridge->delay.max_s);
    add_listeners(status, bridge);
    add_addresses(status, bridge);
    if (bridge->recording.file) {
        cJSON *recording = cJSON_AddObjectToObject(status, "recording");
        add_text(recording, "file", md_file_name(bridge->recording.file));
        add_number(recording, "seconds", bridge->now_s - bridge->recording.since_s);
    } else {
        cJSON_AddNullToObject(status, "recording");
    }
    add_text(status, "recordingError", *bridge->recording.failure.text ? bridge->recording.failure.text : nullptr);
    add_destinations(status, bridge);
    add_rigs(status, bridge);
    return status;
}

/* Frees the tree. */
static void add_printed(md_buffer *out, cJSON *tree) {
    char *text = cJSON_PrintBuffered(tree, 2048, false);
    md_buffer_add_text(out, text);
    cJSON_free(text);
    cJSON_Delete(tree);
}

typedef struct {
    int slot, listed;
    bool has_begun;
} progress;

/* The devices come last, a few at each turn of the loop. */
static md_body_progress add_status(md_connection *connection, md_buffer *out) {
    md_bridge *bridge = connection->bridge;
    progress *at = connection->state;
    md_bridge_clock(bridge);
    if (!at->has_begun) {
        add_printed(out, describe_daemon(bridge));
        out->size--;
        md_buffer_add_text(out, ",\"devices\":[");
        at->has_begun = true;
    }
    for (int items = 0; at->slot < md_pipeline_slots(bridge->pipeline); at->slot++) {
        if (items >= ITEMS_A_TURN) return MD_BODY_MORE;
        const md_device *device = md_pipeline_device(bridge->pipeline, at->slot);
        if (!device) continue;
        if (at->listed++) md_buffer_add_text(out, ",");
        add_printed(out, describe_device(device, bridge->now_s));
        items += 50 + 3 * device->state->latest.frame.control_count;
    }
    md_buffer_add_text(out, "]}\n");
    return MD_BODY_DONE;
}

void md_send_status(md_connection *connection) {
    connection->state = md_alloc(sizeof(progress));
    connection->free_state = free;
    md_http_stream(connection, (md_response){.type = MD_JSON_TYPE}, add_status);
}

void md_send_streams(md_connection *connection) {
    cJSON *list = cJSON_CreateArray();
    for (const md_stream_info *info = md_stream_table; info < md_stream_table + MD_STREAM_COUNT; info++) {
        cJSON *entry = add_entry(list);
        add_text(entry, "name", info->name);
        add_text(entry, "key", info->key);
        add_text(entry, "part", info->part);
        add_text(entry, "types", info->types);
        add_text(entry, "filter", info->filter ? md_filter_names[__builtin_ctz(info->filter)] : nullptr);
        add_text(entry, "help", info->help);
        cJSON *fields = cJSON_AddArrayToObject(entry, "fields");
        for (const md_field *field = info->fields; field < info->fields + info->field_count; field++) {
            cJSON *described = add_entry(fields);
            add_text(described, "name", field->name);
            add_text(described, "unit", field->unit);
            add_number(described, "low", field->low);
            add_number(described, "high", field->high);
        }
    }
    md_http_send_json(connection, 200, list);
}
