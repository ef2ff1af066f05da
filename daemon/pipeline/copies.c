#include "daemon/pipeline/copies.h"
#include <float.h>

constexpr double LATEST_COPY_S = 3; /* of a value with no timestamp */

static uint32_t mix(uint32_t hash, uint32_t word) {
    hash = (hash ^ word) * 0x9e3779b1;
    return hash ^ hash >> 15;
}

static uint32_t mix_number(uint32_t hash, double number) {
    union {
        float real;
        uint32_t bits;
    } rounded = {(float)md_clamp(number, -FLT_MAX, FLT_MAX) + 0.0f}; /* adding zero makes -0 into 0 */
    return mix(hash, rounded.bits);
}

static uint32_t mix_text(uint32_t hash, const char *text) {
    for (; *text; text++) hash = mix(hash, (unsigned char)*text);
    return hash;
}

uint32_t md_sample_fingerprint(const md_frame *frame) {
    /* CoMote 2's gyroscope is converted after its rounding, so its two copies differ. */
    md_streams first = frame->present & -frame->present;
    md_streams telling = first | (isnan(frame->timestamp_ms) ? 0 : frame->present & MD_BIT(MD_GYROSCOPE));
    uint32_t hash = telling;
    MD_EACH_STREAM(stream, telling) {
        for (int i = 0; i < md_stream_table[stream].field_count; i++)
            hash = mix_number(hash, frame->readings[stream].values[i]);
    }
    return hash;
}

uint32_t md_control_fingerprint(const md_control *control) {
    uint32_t hash = mix_text(0, control->name);
    for (const md_atom *atom = control->atoms; atom < control->atoms + control->atom_count; atom++)
        hash = atom->text ? mix_text(mix(hash, 1), atom->text) : mix_number(hash, atom->number);
    return hash;
}

bool md_is_copy(md_copies *copies, uint32_t fingerprint, double timestamp_ms, bool may_recur, md_transport transport,
                double arrival_s) {
    bool stamped = !isnan(timestamp_ms);
    uint8_t way = 1 << transport;
    copies->transports |= way;
    if (stamped ? timestamp_ms < copies->newest_ms + 1 : copies->transports != way) {
        uint64_t oldest = copies->count > MD_REMEMBERED_COPIES ? copies->count - MD_REMEMBERED_COPIES : 0;
        double newest_ms = -INFINITY;
        for (uint64_t index = copies->count; index-- > oldest;) {
            typeof(*copies->seen) *seen = &copies->seen[index % MD_REMEMBERED_COPIES];
            newest_ms = md_max(newest_ms, seen->time);
            if (seen->fingerprint != fingerprint) continue;
            /* OSC may have cut a fraction of a millisecond off the timestamp. */
            bool copy = seen->transports & way
                            ? seen->time == timestamp_ms && !may_recur && index >= copies->count_at_silence
                        : stamped ? fabs(seen->time - timestamp_ms) < 1
                                  : arrival_s - seen->time < LATEST_COPY_S;
            if (!copy) continue;
            seen->transports |= way;
            return true;
        }
        copies->newest_ms = newest_ms;
    }
    if (stamped) copies->newest_ms = md_max(copies->newest_ms, timestamp_ms);
    copies->seen[copies->count++ % MD_REMEMBERED_COPIES] =
        (typeof(*copies->seen)){stamped ? timestamp_ms : arrival_s, fingerprint, way};
    return false;
}

bool md_copies_forgot(const md_copies *copies, double timestamp_ms) {
    return copies->count > MD_REMEMBERED_COPIES &&
           timestamp_ms <= copies->seen[copies->count % MD_REMEMBERED_COPIES].time;
}
