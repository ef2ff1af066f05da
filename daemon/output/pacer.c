#include "daemon/output/pacer.h"
#include "daemon/output/route.h"
#include <stdlib.h>

/* Max queues 2048 messages, and may take 20 ms to empty the queue: 1640 at this rate, and 250 of burst. */
constexpr double SAFE_HZ = 82'000;
constexpr double BURST_S = 0.003;
/* Above that rate the receiver is not Max, and a backlog must still shrink. */
constexpr double CATCH_UP = 1.15;
/* Pacing is a courtesy: past either of these a frame is sent anyway. */
constexpr double LONGEST_WAIT_S = 1;
constexpr size_t MOST_WAITING_BYTES = 32 << 20;
constexpr double SETTLE_S = 0.05;
/* A device with more than this of its own time waiting is not catching up but flooding. For as long as it does, it is
 * left to itself, so that the others never queue behind it. */
constexpr double LONGEST_BACKLOG_S = 10;

constexpr double MOST_A_PERIOD = 1000; /* messages; more is a burst, and no part of the steady load */

constexpr md_streams SAMPLED = MD_READINGS | MD_BIT(MD_IK);
constexpr md_streams ORDERED = MD_BIT(MD_CONTROL) | MD_BIT(MD_STATUS) | MD_STROKE;

/* One device's frames. */
typedef struct {
    double steady_hz;
    double messages;      /* since its last sample */
    double sample_s;      /* when its last sample came */
    double due_s;         /* of its last frame */
    double paced_until_s; /* so that the end of a backlog and the next steady frames do not add up */
    double floods_until_s;
    int waiting, waiting_ordered;
} flow;

typedef struct {
    md_alarm place;
    int slot;
    bool is_ordered;
    double period_s;
    size_t count, size;
    md_datagram datagrams[]; /* and then their bytes */
} waiting_frame;

static flow *flow_of(md_pacer *pacer, int slot) { return md_by_slot(&pacer->flows, slot, sizeof(flow)); }

static size_t count_messages(const md_datagram *datagrams, size_t count) {
    size_t messages = 0;
    while (count--) messages += datagrams[count].messages;
    return messages;
}

static bool has_room(const md_pacer *pacer) { return pacer->busy_s < pacer->bridge->now_s + BURST_S; }

static void send_now(md_pacer *pacer, const char *bytes, const md_datagram *datagrams, size_t count) {
    double now_s = pacer->bridge->now_s;
    double cost_s = (double)count_messages(datagrams, count) / md_max(SAFE_HZ, CATCH_UP * pacer->steady_hz);
    pacer->busy_s = md_min(md_max(pacer->busy_s, now_s) + cost_s, now_s + SETTLE_S);
    pacer->send(pacer, bytes, datagrams, count);
}

static void send_first(md_pacer *pacer) {
    waiting_frame *frame = (waiting_frame *)md_agenda_first(&pacer->waiting);
    md_alarm_cancel(&pacer->waiting, &frame->place);
    flow *from = flow_of(pacer, frame->slot);
    double now_s = pacer->bridge->now_s;
    from->waiting--;
    from->waiting_ordered -= frame->is_ordered;
    if (now_s - frame->place.due_s > frame->period_s) from->paced_until_s = now_s + SETTLE_S;
    pacer->waiting_bytes -= frame->size;
    send_now(pacer, (char *)(frame->datagrams + frame->count), frame->datagrams, frame->count);
    free(frame);
}

static void drain(md_alarm *alarm) {
    md_pacer *pacer = MD_OWNER(alarm, md_pacer, alarm);
    double now_s = pacer->bridge->now_s, due_s;
    while (isfinite(due_s = md_agenda_next(&pacer->waiting))) {
        bool must = due_s < now_s - LONGEST_WAIT_S || pacer->waiting_bytes > MOST_WAITING_BYTES;
        if (!must && (due_s > now_s || !has_room(pacer))) {
            /* Soon enough that no room goes unused, for the timer counts whole milliseconds. */
            md_alarm_set(&pacer->bridge->agenda, alarm, md_max(due_s, now_s + 1e-4));
            return;
        }
        send_first(pacer);
    }
}

static void hold(md_pacer *pacer, waiting_frame frame, double due_s, const md_osc_writer *encoded) {
    waiting_frame *copy = md_must(malloc(sizeof frame + encoded->datagrams.size + encoded->bytes.size));
    *copy = frame;
    memcpy(copy->datagrams, encoded->datagrams.data, encoded->datagrams.size);
    memcpy(copy->datagrams + frame.count, encoded->bytes.data, encoded->bytes.size);
    pacer->waiting_bytes += frame.size;
    md_alarm_set(&pacer->waiting, &copy->place, due_s);
    pacer->alarm.ring = drain;
    drain(&pacer->alarm);
}

static void set_steady(md_pacer *pacer, flow *from, double steady_hz) {
    pacer->steady_hz += steady_hz - from->steady_hz;
    from->steady_hz = steady_hz;
}

void md_pacer_take(md_pacer *pacer, const md_device *device, const md_frame *frame, md_streams streams,
                   const md_osc_writer *encoded, double most_hz) {
    flow *from = flow_of(pacer, device->slot);
    double now_s = pacer->bridge->now_s;
    size_t count = md_osc_count(encoded);
    /* The measured rate counts before a stated one, and neither may switch pacing off for the others. */
    double period_s = device->state->tick.period_s;
    double rate_hz = md_min(period_s > 0 ? 1 / period_s : frame->frequency_hz, most_hz > 0 ? most_hz : 1000);
    /* A lone control steps the pen too, which makes it a sample only for a device that has no others. */
    bool is_sample =
        streams & (SAMPLED | MD_BIT(MD_STROKE_PREDICTION)) && (frame->present & SAMPLED || !device->samples);
    bool is_bunched = is_sample && from->steady_hz > 0 && now_s - from->sample_s < 0.5 / rate_hz;
    from->messages = md_min(from->messages + (double)count_messages(md_osc_datagrams(encoded), count), MOST_A_PERIOD);
    if (is_sample) {
        double steady_hz = from->messages * rate_hz;
        from->sample_s = now_s;
        from->messages = 0;
        set_steady(pacer, from, from->steady_hz > 0 ? from->steady_hz + (steady_hz - from->steady_hz) / 16 : steady_hz);
    }
    if (md_frame_has(frame, MD_STATUS) && !frame->online) set_steady(pacer, from, 0);

    if (from->waiting > (LONGEST_BACKLOG_S + pacer->delay_s) * md_max(rate_hz, 10) || now_s < from->floods_until_s) {
        if (is_bunched) from->floods_until_s = now_s + SETTLE_S;
        while (from->waiting) send_first(pacer);
        pacer->send(pacer, encoded->bytes.data, md_osc_datagrams(encoded), count);
        return;
    }

    double due_s = now_s;
    if (pacer->delay_s > 0) due_s += pacer->delay_s - (is_sample ? device->state->tick.lateness_s : 0);
    due_s = md_max(due_s, from->due_s);
    /* A button may overtake samples, but nothing whose order matters. */
    bool in_line = streams & ~MD_BIT(MD_CONTROL) ? from->waiting : from->waiting_ordered;
    bool is_paced = is_bunched || (is_sample && now_s < from->paced_until_s);
    if (due_s <= now_s && !in_line && (!is_paced || (has_room(pacer) && md_agenda_next(&pacer->waiting) > now_s))) {
        send_now(pacer, encoded->bytes.data, md_osc_datagrams(encoded), count);
        return;
    }
    from->due_s = md_max(due_s, now_s);
    from->waiting++;
    from->waiting_ordered += (streams & ORDERED) != 0;
    hold(pacer,
         (waiting_frame){.slot = device->slot,
                         .is_ordered = streams & ORDERED,
                         .period_s = 1 / rate_hz,
                         .count = count,
                         .size = encoded->bytes.size},
         from->due_s, encoded);
}

void md_pacer_forget(md_pacer *pacer, const md_device *device) { set_steady(pacer, flow_of(pacer, device->slot), 0); }

void md_pacer_finish(md_pacer *pacer) {
    while (md_agenda_first(&pacer->waiting)) send_first(pacer);
    md_alarm_cancel(&pacer->bridge->agenda, &pacer->alarm);
    md_buffer_free(&pacer->waiting.heap);
    md_buffer_free(&pacer->flows);
}
