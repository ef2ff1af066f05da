/* Frames are searched rather than parsed: that shares no decoder with the daemon, and keeps up with it. */
#include "tests/bench/load/ledger.h"
#include "proto/number.h"
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>

constexpr double MATCH_M_S2 = 0.002; /* an R-IoT 1 rounds by up to 0.0012 */

ledger ledger_new(const char *source, int devices, int room) {
    size_t size = (size_t)devices * room * sizeof(ledger_entry);
    ledger_entry *entries = md_alloc(size);
    explicit_bzero(entries, size); /* so that no page fault falls within the run */
    return (ledger){source, devices, room, md_alloc(devices * sizeof(int)), entries};
}

void ledger_add(ledger *sent, int device, const md_worn_reading *reading, double sent_s, bool is_measured) {
    md_vec3 felt = reading->accelerometer, up = md_unrotate(reading->orientation, (md_vec3){0, 0, 1});
    sent->entries[device * sent->room + sent->counts[device]++] = (ledger_entry){
        {(float)felt.x, (float)felt.y, (float)felt.z}, {(float)up.x, (float)up.y, (float)up.z}, sent_s, is_measured};
}

receiver receiver_new(const ledger *sent, tally *had) {
    return (receiver){sent, had, md_alloc(sent->devices * sizeof(int))};
}

typedef struct {
    long device;
    md_vec3 accelerometer, gravity; /* NAN if missing */
    bool is_drawing, is_posed;
} arrival;

static md_vec3 vec3_of(const float *v) { return (md_vec3){v[0], v[1], v[2]}; }

static const ledger_entry *match(receiver *self, const arrival *frame) {
    const ledger *sent = self->sent;
    if (frame->device < 0 || frame->device >= sent->devices) return nullptr;
    for (int index = self->next[frame->device]; index < sent->counts[frame->device]; index++) {
        const ledger_entry *entry = &sent->entries[frame->device * sent->room + index];
        md_vec3 miss = md_sub(vec3_of(entry->accelerometer), frame->accelerometer);
        if (!(fabs(miss.x) < MATCH_M_S2 && fabs(miss.y) < MATCH_M_S2 && fabs(miss.z) < MATCH_M_S2)) continue;
        self->next[frame->device] = index + 1;
        return entry;
    }
    return nullptr;
}

static void take(receiver *self, const arrival *frame, double now_s) {
    const ledger_entry *entry = match(self, frame);
    double size = sqrt(md_dot(frame->gravity, frame->gravity));
    tally *had = self->had;
    if (!entry || !(fabs(size - MD_G) < 0.5)) {
        had->wrong++;
    } else if (entry->is_measured) {
        md_buffer_add(&had->latencies_s, &(float){(float)(now_s - entry->sent_s)}, sizeof(float));
        had->gravity_error_sq += md_max(2 - 2 * md_dot(frame->gravity, vec3_of(entry->up)) / size, 0);
        had->drawing += frame->is_drawing;
        had->posed += frame->is_posed;
    }
}

static uint32_t word_at(const char *at) {
    uint32_t word;
    memcpy(&word, at, sizeof word);
    return ntohl(word);
}

static const char *past_string(const char *text) { return text + (strlen(text) & ~3U) + 4; }

static md_vec3 osc_vector(const char *message) {
    const char *types = past_string(message), *at = past_string(types);
    double values[3];
    for (int i = 0; i < 3; i++, at += 4) {
        union {
            uint32_t bits;
            int32_t integer;
            float real;
        } word = {word_at(at)};
        values[i] = types[1 + i] == 'f' ? (double)word.real : word.integer;
    }
    return (md_vec3){values[0], values[1], values[2]};
}

void receive_osc(receiver *self, const char *packet, size_t size, double now_s) {
    arrival frame = {.device = -1, .gravity = {NAN}};
    size_t source_length = strlen(self->sent->source);
    if (*packet != '#' || strncmp(packet + 21, self->sent->source, source_length)) return;
    for (const char *at = packet + 16; at < packet + size; at += 4 + word_at(at)) {
        char *stream;
        long device = strtol(at + 4 + strlen("//v3/") + source_length, &stream, 10);
        if (!strcmp(stream, "/accelerometer")) frame.device = device, frame.accelerometer = osc_vector(at + 4);
        if (!strcmp(stream, "/gravity")) frame.gravity = osc_vector(at + 4);
        frame.is_drawing |= !strcmp(stream, "/stroke/prediction");
        frame.is_posed |= !strcmp(stream, "/ik/hand");
    }
    if (frame.device >= 0) take(self, &frame, now_s);
}

static const char *past(const char *text, const char *part) {
    const char *found = text ? strstr(text, part) : nullptr;
    return found ? found + strlen(part) : nullptr;
}

static md_vec3 json_vector(const char *object, const char *end) {
    double values[] = {NAN, NAN, NAN};
    for (int i = 0; i < 3 && (object = past(object, (const char *[]){"\"x\":", "\"y\":", "\"z\":"}[i])); i++)
        if (!md_scan_number(object, end, &values[i])) values[i] = strtod(object, nullptr);
    return (md_vec3){values[0], values[1], values[2]};
}

void receive_json(receiver *self, const char *text, size_t size, double now_s) {
    const char *source = past(text, "\"source\":\""), *id = past(text, "\"id\":\"");
    const char *accelerometer = past(text, "\"accelerometer\":"), *gravity = past(text, "\"gravity\":");
    if (!source || strncmp(source, self->sent->source, strlen(self->sent->source)) || !accelerometer) return;
    take(self,
         &(arrival){id ? strtol(id, nullptr, 10) : -1, json_vector(accelerometer, text + size),
                    json_vector(gravity, text + size), past(gravity, "\"prediction\":[["), past(gravity, "\"hand\":")},
         now_s);
}

static int compare_floats(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

void tally_print(tally *had, long expected) {
    float *latencies_s = (float *)had->latencies_s.data;
    size_t count = had->latencies_s.size / sizeof(float);
    if (count) qsort(latencies_s, count, sizeof(float), compare_floats);
    printf("{\"lost\":%ld,\"wrong\":%ld", expected - (long)count, had->wrong);
    if (count)
        printf(",\"medianUs\":%g,\"p99Us\":%g,\"longestUs\":%g,\"gravityDegrees\":%g,\"drawing\":%g,\"posed\":%g",
               1e6 * latencies_s[count / 2], 1e6 * latencies_s[count * 99 / 100], 1e6 * latencies_s[count - 1],
               sqrt(had->gravity_error_sq / (double)count) / MD_DEGREE, (double)had->drawing / (double)count,
               (double)had->posed / (double)count);
    printf("}");
}
