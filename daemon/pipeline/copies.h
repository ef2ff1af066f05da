/* Tells a second copy from a new value. Wi-Fi repeats datagrams, and a phone with OSC and WebSocket both on sends
 * everything twice, once rounded to float32. */
#pragma once
#include "proto/frame.h"
#include "proto/host.h"

constexpr uint32_t MD_REMEMBERED_COPIES = 512;

/* All zeros has seen nothing. */
typedef struct {
    uint64_t count;
    uint64_t count_at_silence; /* a device that comes back may send the same again, and mean it */
    double newest_ms;          /* no remembered timestamp is later */
    uint8_t transports;        /* a bit for each one heard */
    struct {
        double time; /* the timestamp in ms; without one, the arrival in s */
        uint32_t fingerprint;
        uint8_t transports;
    } seen[MD_REMEMBERED_COPIES];
} md_copies;

uint32_t md_sample_fingerprint(const md_frame *frame);
uint32_t md_control_fingerprint(const md_control *control);
/* Remembers the value if it is new. With no timestamp, or with `may_recur`, only another transport can bring a copy. */
bool md_is_copy(md_copies *copies, uint32_t fingerprint, double timestamp_ms, bool may_recur, md_transport transport,
                double arrival_s);
/* Whether a value of this time would have been forgotten by now. */
bool md_copies_forgot(const md_copies *copies, double timestamp_ms);
