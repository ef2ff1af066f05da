/* Gives a receiver the devices and streams that it wants, no faster than it wants them. Under a rate cap the newest
 * value wins, the last one is always delivered, and events go at once. */
#pragma once
#include "daemon/bridge.h"

/* Fill in the first three fields, and leave the rest zero. */
typedef struct md_route {
    md_bridge *bridge;
    md_narrowing narrowing;
    /* Only `streams` of the frame are to be sent. */
    void (*deliver)(struct md_route *route, md_device *device, const md_frame *frame, md_streams streams);
    md_buffer held; /* by slot: what waits for the cap */
} md_route;

void md_route_offer(md_route *route, md_device *device, const md_frame *frame);
/* Delivers what is held of a device, and lets go of it. */
void md_route_forget(md_route *route, md_device *device);
/* Lets go of every device, after delivering what is held if `deliver` is set. */
void md_route_clear(md_route *route, bool deliver);

/* The streams that hold a frame's events. */
md_streams md_event_streams(const md_frame *frame);
/* The item for a slot in an array that grows with zeros. */
void *md_by_slot(md_buffer *items, int slot, size_t item_size);
