/* A sample that comes as several datagrams is put together again. It is complete as soon as it has the streams that
 * the device's last samples had, so only a first sample, or one that lost a part, ever waits. */
#include "daemon/pipeline/stages.h"

constexpr double LONGEST_WAIT_S = 0.02;
constexpr double SHORTEST_WAIT_S = 0.002;
constexpr md_streams MOTION = MD_BIT(MD_ACCELEROMETER) | MD_BIT(MD_GYROSCOPE);

/* The streams that at least three of the last four samples had. */
static md_streams expected(const md_gathering *gathering) {
    const md_streams *had = gathering->history;
    if (!had[0]) return MD_SENSORS;
    return (had[0] & had[1] & (had[2] | had[3])) | (had[2] & had[3] & (had[0] | had[1]));
}

void md_gather_flush(md_device *device) {
    md_gathering *gathering = &device->state->gathering;
    if (!gathering->parts.frame.present) return;
    md_alarm_cancel(&device->pipeline->agenda, &gathering->patience);
    md_frame sample = gathering->parts.frame;
    md_store_clear(&gathering->parts);

    const md_reading *first = &sample.readings[__builtin_ctz(sample.present)];
    sample.timestamp_ms = gathering->last_timestamp_ms = first->timestamp_ms;
    sample.frequency_hz = first->frequency_hz;
    md_streams *had = gathering->history, streams = sample.present & MD_SENSORS;
    for (int age = MD_COUNT(gathering->history) - 1; age > 0; age--) had[age] = had[0] ? had[age - 1] : streams;
    had[0] = streams;
    md_take_frame(device, &sample, gathering->transport, gathering->arrival_s);
}

static void lose_patience(md_alarm *alarm) { md_gather_flush(MD_OWNER(alarm, md_gathering, patience)->device); }

static double half_period_s(const md_device *device) {
    return device->samples ? device->state->tick.period_s / 2 : SHORTEST_WAIT_S;
}

/* Whether a part was taken with the sample stamped `timestamp_ms`. Without stamps, the accelerometer comes first. */
static bool belongs_with(const md_device *device, const md_frame *part, double timestamp_ms) {
    if (isnan(part->timestamp_ms)) return !md_frame_has(part, MD_ACCELEROMETER);
    return fabs(part->timestamp_ms - timestamp_ms) < 1000 * half_period_s(device);
}

/* Whether `kept` has exactly this part already, as when Wi-Fi repeats a datagram. */
static bool repeats(const md_frame *part, const md_frame *kept) {
    md_stream stream = __builtin_ctz(part->present);
    if (!md_frame_has(kept, stream) || kept->readings[stream].timestamp_ms != part->timestamp_ms) return false;
    for (int i = 0; i < md_stream_table[stream].required_count; i++)
        if (kept->readings[stream].values[i] != part->readings[stream].values[i]) return false;
    return part->present == MD_BIT(stream);
}

static void add_part(md_device *device, md_frame *part, md_transport transport, double arrival_s) {
    md_gathering *gathering = &device->state->gathering;
    const md_frame *so_far = &gathering->parts.frame;
    bool waiting = so_far->present;
    if (repeats(part, waiting ? so_far : &device->state->latest.frame) && (waiting || device->announced)) {
        device->duplicates++;
        return;
    }
    if (waiting && (so_far->present & part->present & MD_SENSORS || gathering->transport != transport ||
                    !belongs_with(device, part, so_far->timestamp_ms))) {
        md_gather_flush(device);
    } else if (!waiting && gathering->history[0] && !(gathering->history[0] & part->present) &&
               belongs_with(device, part, gathering->last_timestamp_ms)) {
        gathering->history[0] |= part->present & MD_SENSORS; /* too late for its sample, so it goes on alone */
        md_take_frame(device, part, transport, arrival_s);
        return;
    }

    if (!so_far->present) gathering->arrival_s = arrival_s;
    gathering->transport = transport;
    md_store_merge(&gathering->parts, part, MD_ALL_STREAMS);
    md_streams missing = expected(gathering) & ~so_far->present;
    if (!missing) {
        md_gather_flush(device);
        return;
    }
    double wait_s = missing & MOTION || !device->samples
                        ? LONGEST_WAIT_S
                        : md_clamp(half_period_s(device), SHORTEST_WAIT_S, LONGEST_WAIT_S);
    gathering->device = device;
    gathering->patience.ring = lose_patience;
    md_alarm_set(&device->pipeline->agenda, &gathering->patience, arrival_s + wait_s);
}

void md_gather(md_device *device, md_frame *frame, md_transport transport, double arrival_s) {
    md_gathering *gathering = &device->state->gathering;
    md_streams sensors = frame->present & MD_SENSORS;
    if (md_frame_has(frame, MD_ACCELEROMETER))
        gathering->is_needless = sensors != MD_BIT(MD_ACCELEROMETER) && !frame->in_parts;
    if (sensors && !gathering->is_needless && !(frame->present & ~(MD_SENSORS | MD_BIT(MD_CONTROL)))) {
        add_part(device, frame, transport, arrival_s);
        return;
    }
    if (sensors) md_gather_flush(device);
    md_take_frame(device, frame, transport, arrival_s);
}
