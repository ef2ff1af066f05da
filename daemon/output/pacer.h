/* Decides when a destination's datagrams leave. A steady stream leaves at once. The backlog that Wi-Fi releases after
 * a stall is spread out, so that it overflows neither Pd's socket nor Max's queue. With a delay, every frame leaves
 * that long after it was sampled, which evens the bursts out. */
#pragma once
#include "daemon/bridge.h"

/* Fill in the first three fields, and leave the rest zero. */
typedef struct md_pacer {
    md_bridge *bridge;
    void (*send)(struct md_pacer *pacer, const char *bytes, const md_datagram *datagrams, size_t count);
    double delay_s;

    md_buffer flows;   /* by slot */
    double steady_hz;  /* messages a second from the devices that are online */
    double busy_s;     /* until when what has been sent uses up the receiver */
    md_agenda waiting; /* frames, by when they may leave */
    size_t waiting_bytes;
    md_alarm alarm;
} md_pacer;

/* `encoded` holds the frame's `streams`; no device sends it more than most_hz times a second, if that is not 0. */
void md_pacer_take(md_pacer *pacer, const md_device *device, const md_frame *frame, md_streams streams,
                   const md_osc_writer *encoded, double most_hz);
void md_pacer_forget(md_pacer *pacer, const md_device *device);
/* Sends all that waits, and frees the rest. */
void md_pacer_finish(md_pacer *pacer);
