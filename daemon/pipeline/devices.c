/* Which device a frame belongs to: hosts that share an id, devices that change address, and making room. */
#include "daemon/pipeline/ensemble.h"
#include "daemon/pipeline/stages.h"
#include <stdlib.h>
#include <utlist.h>

constexpr double CLOCK_CARRIES_ON_MS = 1000;
constexpr uint64_t STEADY_SAMPLES = 10;

static md_device **slot_at(const md_pipeline *pipeline, int slot) { return (md_device **)pipeline->slots.data + slot; }

int md_pipeline_slots(const md_pipeline *pipeline) { return (int)(pipeline->slots.size / sizeof(md_device *)); }

md_device *md_pipeline_device(const md_pipeline *pipeline, int slot) {
    md_device *device = *slot_at(pipeline, slot);
    return device && device->state ? device : nullptr;
}

md_device *md_devices_at(const md_pipeline *pipeline, int slot) { return *slot_at(pipeline, slot); }

int md_pipeline_online_count(const md_pipeline *pipeline) { return pipeline->online_count; }

static int compare_sections(const void *a, const void *b) {
    return strcmp((*(const md_device_settings *const *)a)->device, (*(const md_device_settings *const *)b)->device);
}

static const md_device_settings *section_of(const md_device *device) {
    md_pipeline *pipeline = device->pipeline;
    if (!pipeline->settings->device_count) return &pipeline->settings->defaults;
    md_buffer *key = &pipeline->key;
    key->size = 0;
    md_buffer_add_text(key, device->source);
    md_buffer_add_text(key, "/");
    md_buffer_add_text(key, device->label);
    const md_device_settings *wanted = &(md_device_settings){.device = md_buffer_text(key)};
    const md_device_settings *const *found =
        bsearch(&wanted, pipeline->sections, pipeline->settings->device_count, sizeof(void *), compare_sections);
    return found ? *found : &pipeline->settings->defaults;
}

static void find_settings(md_device *device) {
    device->settings = section_of(device);
    device->replaced = md_streams_of_filters(device->settings->filters);
}

void md_devices_set_online(md_device *device, bool online) {
    md_pipeline *pipeline = device->pipeline;
    if (online == device->online) return;
    if (online) DL_DELETE2(pipeline->offline, device, prev_offline, next_offline);
    if (!online) DL_APPEND2(pipeline->offline, device, prev_offline, next_offline);
    if (!device->ensemble) pipeline->online_count += online ? 1 : -1;
    device->online = online;
}

md_device *md_devices_add(md_pipeline *pipeline, const char *source, const char *id, md_host host, int suffix,
                          double heard_s) {
    md_device *device = md_alloc(sizeof *device);
    *device = (md_device){.pipeline = pipeline,
                          .slot = md_pipeline_slots(pipeline),
                          .source = md_strdup(source),
                          .sent_id = md_strdup(id),
                          .host = host,
                          .heard_s = heard_s,
                          .timestamp_ms = NAN};
    if (pipeline->free_slots.size)
        memcpy(&device->slot, pipeline->free_slots.data + (pipeline->free_slots.size -= sizeof(int)), sizeof(int));
    else
        md_buffer_add(&pipeline->slots, (const void *)&device, sizeof(md_device *));
    *slot_at(pipeline, device->slot) = device;
    pipeline->device_count++;
    DL_APPEND2(pipeline->offline, device, prev_offline, next_offline);

    md_device *first = md_names_find(pipeline, MD_BY_CLAIM, source, id, nullptr);
    device->next_rival = first ? first->next_rival : device;
    if (first) first->next_rival = device;
    if (!first) md_names_add(device, MD_BY_CLAIM, source, id);
    md_names_add(device, MD_BY_HOST, source, id);
    md_names_label(device, suffix);
    find_settings(device);
    md_names_show(device);
    return device;
}

void md_devices_remove(md_device *device, double now_s) {
    md_pipeline *pipeline = device->pipeline;
    md_device_go_offline(device, now_s);
    md_names_hide(device);
    md_device *before = device;
    while (before->next_rival != device) before = before->next_rival;
    before->next_rival = device->next_rival;
    bool held_claim = device->entries[MD_BY_CLAIM].key;
    for (md_lookup lookup = 0; lookup < MD_LOOKUP_COUNT; lookup++) md_names_remove(device, lookup);
    if (held_claim && before != device) md_names_add(before, MD_BY_CLAIM, device->source, device->sent_id);

    DL_DELETE2(pipeline->offline, device, prev_offline, next_offline);
    *slot_at(pipeline, device->slot) = nullptr;
    md_buffer_add(&pipeline->free_slots, &device->slot, sizeof(int));
    pipeline->device_count--;
    if (device->state) {
        md_chain_free(&device->state->filters);
        md_controls_free(device->state);
        md_store_free(&device->state->gathering.parts);
        free(device->state);
    }
    md_buffer_free(&device->straps);
    free((char *)device->source);
    free((char *)device->sent_id);
    free(device);
}

/* How far a timestamp is from what the device's clock would say by now; NAN if either is unknown. */
static double clock_miss_ms(const md_device *device, double timestamp_ms, double arrival_s) {
    double expected_ms = device->timestamp_ms + 1000 * (arrival_s - device->timestamp_s);
    return device->is_stamped ? fabs(timestamp_ms - expected_ms) : NAN;
}

static void move_to(md_device *device, md_host host) {
    device->host = host;
    md_names_add(device, MD_BY_HOST, device->source, device->sent_id);
}

static bool has_lapsed(const md_device *device, double now_s) {
    return !device->online && !device->ensemble && now_s - device->heard_s > MD_NAME_KEPT_S &&
           (md_device_is_shared(device) || device->suffix > 1);
}

/* The first device that claims the frame's id, once those that have lost their claim are gone. */
static md_device *claimant(md_pipeline *pipeline, const md_frame *frame, double now_s) {
    md_device *first = md_names_find(pipeline, MD_BY_CLAIM, frame->source, frame->id, nullptr);
    if (!first) return nullptr;
    for (md_device *rival = first->next_rival, *next; rival != first; rival = next) {
        next = rival->next_rival;
        if (has_lapsed(rival, now_s)) md_devices_remove(rival, now_s);
    }
    if (has_lapsed(first, now_s)) md_devices_remove(first, now_s);
    return md_names_find(pipeline, MD_BY_CLAIM, frame->source, frame->id, nullptr);
}

/* The silent device that a frame from a new address continues, if any. */
static md_device *predecessor(md_device *first, const md_frame *frame, double now_s) {
    if (!md_device_is_shared(first) && first->suffix == 1) return first->online || first->ensemble ? nullptr : first;
    /* Sensors that were switched on together have nearly the same clock. */
    md_device *rival = first, *nearest = nullptr;
    double least_ms = CLOCK_CARRIES_ON_MS;
    do {
        double miss_ms = clock_miss_ms(rival, frame->timestamp_ms, now_s);
        if (rival->online || !(miss_ms <= least_ms)) continue;
        nearest = rival;
        least_ms = miss_ms;
    } while ((rival = rival->next_rival) != first);
    return nearest;
}

bool md_devices_make_room(md_pipeline *pipeline, double now_s) {
    int limit = pipeline->settings->limits.devices + pipeline->settings->rig_count;
    for (md_device *oldest = pipeline->offline, *next; oldest && pipeline->device_count >= limit; oldest = next) {
        next = oldest->next_offline;
        if (!oldest->ensemble) md_devices_remove(oldest, now_s);
    }
    return pipeline->device_count < limit;
}

static md_device *admit(md_pipeline *pipeline, const md_frame *frame, md_host host, double now_s) {
    md_device *first = claimant(pipeline, frame, now_s), *device = first ? predecessor(first, frame, now_s) : nullptr;
    if (device) {
        move_to(device, host);
        return device;
    }
    md_error message;
    md_host other = first ? first->host : host;
    if (!md_devices_make_room(pipeline, now_s)) {
        md_fail(&message, "%d devices are online already (limits.devices)", pipeline->settings->limits.devices);
        md_pipeline_refuse(pipeline, MD_REFUSED_DEVICES, host, &message);
        return nullptr;
    }
    device = md_devices_add(pipeline, frame->source, frame->id, host, 1, now_s);
    if (md_device_is_shared(device) && pipeline->hooks.warn) {
        md_fail(&message, "%s and %s both send as %s/%s, so the second goes out as %s/%s: give each an id of its own",
                md_host_print(other).text, md_host_print(host).text, frame->source, frame->id, frame->source,
                device->id);
        pipeline->hooks.warn(pipeline->hooks.context, message.text);
    }
    return device;
}

md_device *md_devices_claim(md_pipeline *pipeline, const md_frame *frame, md_host host, double now_s) {
    md_device *device = md_names_find(pipeline, MD_BY_HOST, frame->source, frame->id, &host);
    if (device && device->ensemble) return nullptr;
    if (!device || has_lapsed(device, now_s)) device = admit(pipeline, frame, host, now_s);
    if (!device || device->state) return device;

    device->state = md_alloc(sizeof *device->state);
    device->dialect = frame->dialect;
    device->first_heard_s = now_s;
    device->first_timestamp_ms = frame->timestamp_ms;
    device->timestamp_ms = NAN;
    md_motion_init(&device->state->filters.motion, device->has_learned ? &device->learned : nullptr);
    md_ensembles_strap(device);
    md_chain_configure(device, now_s);
    return device;
}

void md_devices_follow(md_device *device, double now_s) {
    if (device->samples < STEADY_SAMPLES) return;
    for (md_device *rival = device->next_rival; rival != device; rival = rival->next_rival) {
        if (!rival->online || rival->first_heard_s < device->heard_s ||
            !(rival->first_timestamp_ms > device->timestamp_ms) ||
            !(clock_miss_ms(device, rival->first_timestamp_ms, rival->first_heard_s) <= CLOCK_CARRIES_ON_MS))
            continue;
        md_host host = rival->host;
        md_devices_remove(rival, now_s);
        move_to(device, host);
        return;
    }
}

/* A pass over thousands of devices holds frames up, and nearly all of it is waiting for memory. */
static md_device *next_of_all(const md_pipeline *pipeline, int slot) {
    constexpr int AHEAD = 8;
    if (slot + 2 * AHEAD < md_pipeline_slots(pipeline)) {
        const md_device *far = *slot_at(pipeline, slot + 2 * AHEAD), *near = *slot_at(pipeline, slot + AHEAD);
        if (far) __builtin_prefetch(far), __builtin_prefetch(&far->straps);
        if (near) __builtin_prefetch(near->label), __builtin_prefetch(near->source);
        if (near && near->state) __builtin_prefetch(&near->state->filters.arm);
    }
    return *slot_at(pipeline, slot);
}

void md_devices_configure(md_pipeline *pipeline, double now_s) {
    const md_settings *settings = pipeline->settings;
    free(pipeline->sections);
    pipeline->sections = md_alloc(settings->device_count * sizeof(void *));
    for (int i = 0; i < settings->device_count; i++) pipeline->sections[i] = &settings->devices[i];
    qsort(pipeline->sections, settings->device_count, sizeof(void *), compare_sections);

    /* Every old name is given up before a new one is taken, so that two devices can swap. */
    for (int slot = 0; slot < md_pipeline_slots(pipeline); slot++) {
        md_device *device = next_of_all(pipeline, slot);
        if (!device) continue;
        const char *old_name = device->settings->name;
        find_settings(device);
        const char *name = device->settings->name;
        if (old_name && name ? !strcmp(old_name, name) : old_name == name) continue;
        md_device_go_offline(device, now_s);
        md_names_hide(device);
    }
    for (int slot = 0; slot < md_pipeline_slots(pipeline); slot++)
        if (*slot_at(pipeline, slot) && !(*slot_at(pipeline, slot))->id) md_names_show(*slot_at(pipeline, slot));

    md_ensembles_configure(pipeline, now_s);
    for (int slot = 0; slot < md_pipeline_slots(pipeline); slot++) {
        md_device *device = next_of_all(pipeline, slot);
        if (!device || !device->state || device->ensemble) continue;
        md_ensembles_strap(device);
        md_chain_configure(device, now_s);
    }
}

md_streams md_device_streams(const md_device *device) {
    const md_device_state *state = device->state;
    bool has_pen = device->settings->filters & MD_FILTER_STROKE && state->pen_has_time;
    return state->latest.frame.present | (has_pen || state->sent_streams & MD_STROKE ? MD_STROKE : 0);
}
