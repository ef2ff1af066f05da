#include "daemon/output/destinations.h"
#include <stdlib.h>

#define EACH_DESTINATION(all)                                                                                          \
    for (md_destination *destination = (all)->first; destination; destination = destination->next)

static bool same_format(md_osc_format a, md_osc_format b) {
    return a.shape == b.shape && a.streams == b.streams && a.rebase == b.rebase && a.bundle_bytes == b.bundle_bytes;
}

static void deliver(md_route *route, md_device *device, const md_frame *frame, md_streams streams) {
    md_destination *destination = MD_OWNER(route, md_destination, route);
    md_destinations *all = route->bridge->destinations;
    md_osc_format format = {.shape = destination->settings->shape,
                            .streams = streams,
                            .rebase = destination->settings->rebase,
                            .skip_repeats = true,
                            .bundle_bytes = destination->peer->bundle_bytes};
    if (!all->is_encoded || frame != all->offered || !same_format(format, all->format))
        md_osc_encode(&all->encoded, &device->osc, frame, format);
    all->is_encoded = frame == all->offered;
    all->format = format;
    if (md_osc_count(&all->encoded))
        md_pacer_take(&destination->pacer, device, frame, streams, &all->encoded, route->narrowing.rate_hz);
}

static void send_paced(md_pacer *pacer, const char *bytes, const md_datagram *datagrams, size_t count) {
    md_peer_add(MD_OWNER(pacer, md_destination, pacer)->peer, bytes, datagrams, count);
}

md_destinations *md_destinations_new(md_bridge *bridge) {
    md_destinations *all = md_alloc(sizeof *all);
    all->bridge = bridge;
    return all;
}

static void close_list(md_destination *destination) {
    for (md_destination *next; destination; destination = next) {
        next = destination->next;
        md_route_clear(&destination->route, true);
        md_pacer_finish(&destination->pacer);
        md_peer_close(destination->peer);
        free(destination);
    }
}

static bool goes_to(const md_destination *destination, const md_output_settings *output) {
    return !strcmp(destination->settings->name, output->name) && !strcmp(destination->peer->host, output->to.host) &&
           destination->peer->port == output->to.port;
}

/* Takes the output's destination out of the old list, or makes one. */
static md_destination *take(md_bridge *bridge, md_destination **old, const md_output_settings *output) {
    while (*old && !goes_to(*old, output)) old = &(*old)->next;
    md_destination *destination = *old;
    if (destination) {
        *old = destination->next;
        if (destination->route.narrowing.rate_hz != output->narrowing.rate_hz)
            md_route_clear(&destination->route, true);
        return destination;
    }
    destination = md_alloc(sizeof *destination);
    *destination = (md_destination){.route = {.bridge = bridge, .deliver = deliver},
                                    .pacer = {.bridge = bridge, .send = send_paced},
                                    .peer = md_peer_open(bridge, output->to)};
    md_log(MD_INFO, "sending OSC to %s:%d", output->to.host, output->to.port);
    return destination;
}

void md_destinations_configure(md_destinations *all, const md_settings *settings) {
    md_destination *old = all->first, **link = &all->first;
    for (const md_output_settings *output = settings->outputs; output < settings->outputs + settings->output_count;
         output++) {
        md_destination *destination = *link = take(all->bridge, &old, output);
        destination->settings = output;
        destination->route.narrowing = output->narrowing;
        destination->pacer.delay_s = output->delay_ms / 1000;
        link = &destination->next;
    }
    *link = nullptr;
    close_list(old);
}

void md_destinations_close(md_destinations *all) {
    close_list(all->first);
    all->first = nullptr;
}

void md_destinations_free(md_destinations *all) {
    md_osc_writer_free(&all->encoded);
    free(all);
}

void md_destinations_offer(md_destinations *all, md_device *device, const md_frame *frame) {
    all->offered = frame;
    all->is_encoded = false;
    EACH_DESTINATION(all) md_route_offer(&destination->route, device, frame);
    all->offered = nullptr;
}

void md_destinations_forget(md_destinations *all, md_device *device) {
    EACH_DESTINATION(all) {
        md_route_forget(&destination->route, device);
        md_pacer_forget(&destination->pacer, device);
    }
}

void md_destinations_tell(md_destinations *all, const char *address, const md_atom *atoms, int count) {
    md_osc_start(&all->encoded, MD_OSC_BARE);
    md_osc_put_atoms(&all->encoded, address, atoms, count);
    EACH_DESTINATION(all) md_peer_add(destination->peer, all->encoded.bytes.data, md_osc_datagrams(&all->encoded), 1);
}

void md_destinations_flush(md_destinations *all) { EACH_DESTINATION(all) md_peer_flush(destination->peer); }

void md_destinations_beat(md_destinations *all) {
    double now_s = all->bridge->now_s, values[] = {floor(now_s), md_pipeline_online_count(all->bridge->pipeline)};
    md_osc_start(&all->encoded, MD_OSC_BARE);
    md_osc_put(&all->encoded, nullptr, 0, "ii", values, "/motiond/heartbeat");
    EACH_DESTINATION(all) {
        md_peer_beat(destination->peer, &all->encoded.bytes);
        destination->messages_hz =
            (double)(destination->peer->sent - destination->sent_at_beat) / md_max(now_s - all->beat_s, 0.5);
        destination->sent_at_beat = destination->peer->sent;
    }
    all->beat_s = now_s;
}

bool md_destinations_sent(md_destinations *all, md_host host, int port) {
    EACH_DESTINATION(all) {
        if (destination->peer->own_port == port) return md_is_this_machine(&all->bridge->access, host);
    }
    return false;
}
