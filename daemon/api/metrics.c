/* /metrics, in Prometheus's text format. */
#include "daemon/api/status.h"
#include "daemon/net/http.h"
#include "daemon/output/destinations.h"
#include "daemon/output/feeds.h"
#include "proto/json_writer.h"
#include <stdlib.h>

constexpr int LINES_A_TURN = 600;

/* After the figures come these. */
enum { ONLINE = MD_FIGURE_COUNT, MAGNETOMETER, INFO, FAMILY_COUNT };
static const md_figure more_figures[] = {
    {.metric = "online", .help = "1 while it is heard"},
    {.metric = "magnetometer_trusted", .help = "0 while the magnetic field is disturbed"},
    {.metric = "info", .help = "Its dialect and address"},
};

static void add_family(md_buffer *out, const char *group, const char *name, const char *help) {
    md_buffer_printf(out, "# HELP motiond_%s%s %s\n# TYPE motiond_%s%s %s\n", group, name, help, group, name,
                     strstr(name, "_total") ? "counter" : "gauge");
}

static void add_label(md_buffer *out, const char *name, const char *value) {
    md_buffer_add_text(out, name);
    md_buffer_add_text(out, "=\"");
    for (; *value; value++) {
        if (*value == '"' || *value == '\\' || *value == '\n') md_buffer_add_text(out, "\\");
        /* The format has no escape for the other control characters, and parsers differ on a bare return. */
        if ((unsigned char)*value < ' ' && *value != '\n')
            md_buffer_printf(out, "\\\\x%02x", *value);
        else
            md_buffer_add(out, *value == '\n' ? "n" : value, 1);
    }
    md_buffer_add_text(out, "\"");
}

static void add_value(md_buffer *out, const char *before, double value) {
    md_buffer_add_text(out, before);
    md_json_add_number(out, value);
    md_buffer_add_text(out, "\n");
}

static void add_single(md_buffer *out, const char *name, const char *help, double value) {
    add_family(out, "", name, help);
    md_buffer_printf(out, "motiond_%s", name);
    add_value(out, " ", value);
}

static void add_destinations(md_buffer *out, const md_bridge *bridge) {
    static const char *const families[][2] = {{"up", "0 if it does not resolve, nothing listens or sending fails"},
                                              {"messages_total", "OSC messages sent"},
                                              {"dropped_total", "Datagrams that could not be sent"}};
    for (size_t i = 0; i < MD_COUNT(families); i++) {
        add_family(out, "destination_", families[i][0], families[i][1]);
        for (const md_destination *destination = bridge->destinations->first; destination;
             destination = destination->next) {
            const md_peer *peer = destination->peer;
            md_buffer_printf(out, "motiond_destination_%s", families[i][0]);
            add_label(out, "{name", destination->settings->name);
            add_value(out, "} ", (double[]){peer->state == MD_PEER_OK, (double)peer->sent, (double)peer->dropped}[i]);
        }
    }
}

static void add_daemon(md_buffer *out, const md_bridge *bridge) {
    add_single(out, "uptime_seconds", "Time since the start", bridge->now_s);
    add_single(out, "devices_online", "Devices that are heard", md_pipeline_online_count(bridge->pipeline));
    add_single(out, "subscribers", "Subscribers of /stream", md_feeds_subscribers(bridge->feeds));
    add_single(out, "delay_mean_seconds", "From reading a packet to sending its results, over the last second",
               bridge->delay.mean_s);
    add_single(out, "delay_max_seconds", "The longest such delay of the last second", bridge->delay.max_s);
    add_single(out, "kernel_drops_total", "Datagrams that the kernel dropped before they were read",
               (double)md_listeners_kernel_drops(bridge));
    add_family(out, "", "rejected_total", "Packets and requests refused");
    for (int cause = 0; cause < MD_REFUSAL_COUNT; cause++) {
        add_label(out, "motiond_rejected_total{cause", md_refusal_names[cause]);
        add_value(out, "} ", (double)bridge->refusals.causes[cause].count);
    }
    add_destinations(out, bridge);
}

static void add_device(md_buffer *out, const md_device *device, int family, const char *metric, double now_s) {
    double values[FAMILY_COUNT] = {[ONLINE] = device->online, md_magnetometer_trust(device), 1};
    if (family < MD_FIGURE_COUNT) md_measure_device(device, now_s, values);
    if (!isfinite(values[family])) return;
    md_buffer_add_text(out, "motiond_device_");
    md_buffer_add_text(out, metric);
    add_label(out, "{source", device->source);
    add_label(out, ",id", device->id);
    if (family == INFO) {
        add_label(out, ",dialect", md_dialect_names[device->dialect]);
        add_label(out, ",address", md_host_print(device->host).text);
    }
    add_value(out, "} ", values[family]);
}

typedef struct {
    int family, slot;
} progress;

static md_body_progress add_metrics(md_connection *connection, md_buffer *out) {
    md_bridge *bridge = connection->bridge;
    progress *at = connection->state;
    md_bridge_clock(bridge);
    for (int lines = 0; at->family < FAMILY_COUNT; at->family++, at->slot = 0) {
        const md_figure *figure = at->family < ONLINE ? &md_figures[at->family] : &more_figures[at->family - ONLINE];
        if (!at->slot) add_family(out, "device_", figure->metric, figure->help);
        while (at->slot < md_pipeline_slots(bridge->pipeline)) {
            const md_device *device = md_pipeline_device(bridge->pipeline, at->slot++);
            if (device) add_device(out, device, at->family, figure->metric, bridge->now_s);
            if (++lines == LINES_A_TURN) return MD_BODY_MORE;
        }
    }
    add_daemon(out, bridge);
    return MD_BODY_DONE;
}

void md_send_metrics(md_connection *connection) {
    connection->state = md_alloc(sizeof(progress));
    connection->free_state = free;
    md_http_stream(connection, (md_response){.type = "text/plain; version=0.0.4; charset=utf-8"}, add_metrics);
}
