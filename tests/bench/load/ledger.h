/* Every sample that the load has sent, against which each receiver's frames are checked and timed. */
#pragma once
#include "daemon/tools/troupe.h"

typedef struct {
    float accelerometer[3], up[3]; /* m/s²; the true direction, in the sensor's axes */
    double sent_s;
    bool is_measured; /* it was sent after the warm-up */
} ledger_entry;

typedef struct {
    const char *source; /* frames of any other are not the load's */
    int devices, room;  /* samples a device */
    int *counts;
    ledger_entry *entries;
} ledger;

/* What one kind of receiver has had. */
typedef struct {
    md_buffer latencies_s;   /* floats, one for each measured frame */
    long wrong;              /* frames that match no sample sent, come out of order, or lack gravity */
    long drawing, posed;     /* measured frames with a stroke; with bones */
    double gravity_error_sq; /* rad², summed */
} tally;

typedef struct {
    const ledger *sent;
    tally *had;
    int *next; /* by device: the first sample that has not come yet */
} receiver;

ledger ledger_new(const char *source, int devices, int room);
void ledger_add(ledger *sent, int device, const md_worn_reading *reading, double sent_s, bool is_measured);

receiver receiver_new(const ledger *sent, tally *had);
void receive_osc(receiver *self, const char *packet, size_t size, double now_s);
void receive_json(receiver *self, const char *text, size_t size, double now_s);

/* As a JSON object. */
void tally_print(tally *had, long expected);
