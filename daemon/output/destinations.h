/* The OSC destinations: each narrows the frames, lays them out in its shape, paces them and sends them. */
#pragma once
#include "daemon/output/pacer.h"
#include "daemon/output/peer.h"
#include "daemon/output/route.h"

typedef struct md_destination {
    struct md_destination *next;
    const md_output_settings *settings;
    md_route route;
    md_pacer pacer;
    md_peer *peer;
    double messages_hz;
    uint64_t sent_at_beat;
} md_destination;

typedef struct md_destinations {
    md_bridge *bridge;
    md_destination *first;
    double beat_s;
    /* The frame being offered, as the last destination wanted it: the next often wants the same. */
    md_osc_writer encoded;
    const md_frame *offered;
    md_osc_format format;
    bool is_encoded;
} md_destinations;

md_destinations *md_destinations_new(md_bridge *bridge);
/* A destination that keeps its name keeps whatever is on its way there. */
void md_destinations_configure(md_destinations *all, const md_settings *settings);
void md_destinations_close(md_destinations *all);
void md_destinations_free(md_destinations *all);

void md_destinations_offer(md_destinations *all, md_device *device, const md_frame *frame);
void md_destinations_forget(md_destinations *all, md_device *device);
/* One message of the daemon's own, to all of them. */
void md_destinations_tell(md_destinations *all, const char *address, const md_atom *atoms, int count);
void md_destinations_flush(md_destinations *all);
void md_destinations_beat(md_destinations *all);
/* Whether a datagram from this address is one of our own, coming back. */
bool md_destinations_sent(md_destinations *all, md_host host, int port);
