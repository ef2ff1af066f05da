#include "daemon/output/route.h"
#include <stdlib.h>

typedef struct {
    md_alarm alarm;
    md_route *route;
    md_device *device;
    double allowed_s; /* when the cap next lets a frame through */
    md_frame_store newest;
} held_frame;

void *md_by_slot(md_buffer *items, int slot, size_t item_size) {
    size_t size = (slot + 1) * item_size;
    if (size > items->size) {
        size_t extra = size - items->size;
        memset(md_buffer_reserve(items, extra), 0, extra);
        items->size = size;
    }
    return items->data + slot * item_size;
}

md_streams md_event_streams(const md_frame *frame) {
    if (!frame->has_event) return 0;
    md_streams streams = MD_BIT(MD_STATUS) | (md_frame_has(frame, MD_STROKE_STATE) ? MD_STROKE : 0);
    for (int i = 0; md_frame_has(frame, MD_CONTROL) && i < frame->control_count; i++)
        if (frame->controls[i].is_event) streams |= MD_BIT(MD_CONTROL);
    return streams & frame->present;
}

static void release(held_frame *held, md_streams streams, bool has_event) {
    md_frame *frame = &held->newest.frame;
    streams &= frame->present;
    frame->has_event = has_event;
    if (streams) held->route->deliver(held->route, held->device, frame, streams);
    frame->present &= ~streams;
    if (streams & MD_BIT(MD_CONTROL)) frame->control_count = 0;
    if (!frame->present) md_alarm_cancel(&held->route->bridge->agenda, &held->alarm);
}

static void cap_opens(md_alarm *alarm) {
    held_frame *held = MD_OWNER(alarm, held_frame, alarm);
    double period_s = 1 / held->route->narrowing.rate_hz;
    /* Counted from when it was due, so that a timer's lateness does not lower the rate. */
    held->allowed_s = md_max(alarm->due_s, held->route->bridge->now_s - period_s / 2) + period_s;
    release(held, MD_ALL_STREAMS, false);
}

static void offer_under_cap(md_route *route, md_device *device, const md_frame *frame, md_streams streams) {
    md_bridge *bridge = route->bridge;
    held_frame **place = md_by_slot(&route->held, device->slot, sizeof(held_frame *));
    if (!*place) {
        *place = md_alloc(sizeof **place);
        **place = (held_frame){.alarm.ring = cap_opens, .route = route, .device = device};
    }
    held_frame *held = *place;
    md_streams events = md_event_streams(frame) & streams;
    if (!held->newest.frame.present && bridge->now_s >= held->allowed_s) {
        if (streams != events) held->allowed_s = bridge->now_s + 1 / route->narrowing.rate_hz;
        route->deliver(route, device, frame, streams);
        return;
    }
    md_store_merge(&held->newest, frame, streams);
    if (!md_alarm_is_set(&held->alarm)) md_alarm_set(&bridge->agenda, &held->alarm, held->allowed_s);
    bool goes_offline = md_frame_has(frame, MD_STATUS) && !frame->online;
    if (events || goes_offline) release(held, goes_offline ? MD_ALL_STREAMS : events, events);
}

void md_route_offer(md_route *route, md_device *device, const md_frame *frame) {
    md_streams streams = frame->present & route->narrowing.streams;
    md_names devices = route->narrowing.devices;
    bool wanted = streams && !devices.count;
    for (int i = 0; streams && !wanted && i < devices.count; i++) wanted = md_device_matches(device, devices.items[i]);
    if (wanted && route->narrowing.rate_hz > 0) offer_under_cap(route, device, frame, streams);
    if (wanted && route->narrowing.rate_hz <= 0) route->deliver(route, device, frame, streams);
}

static void let_go(md_route *route, size_t slot, bool deliver) {
    held_frame **place = (held_frame **)route->held.data + slot, *held = *place;
    if (!held) return;
    if (deliver) release(held, MD_ALL_STREAMS, false);
    md_alarm_cancel(&route->bridge->agenda, &held->alarm);
    md_store_free(&held->newest);
    free(held);
    *place = nullptr;
}

void md_route_forget(md_route *route, md_device *device) {
    if (device->slot * sizeof(held_frame *) < route->held.size) let_go(route, device->slot, true);
}

void md_route_clear(md_route *route, bool deliver) {
    for (size_t slot = 0; slot < route->held.size / sizeof(held_frame *); slot++) let_go(route, slot, deliver);
    md_buffer_free(&route->held);
}
