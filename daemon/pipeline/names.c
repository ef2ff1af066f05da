/* The tables that find a device, and the rules that keep two devices from sharing a name. */
#include "daemon/pipeline/stages.h"
#include "proto/text.h"
#include <stdlib.h>

static const md_buffer *make_key(md_pipeline *pipeline, const char *source, const char *id, const md_host *host) {
    md_buffer *key = &pipeline->key;
    key->size = 0;
    md_buffer_add(key, source, strlen(source) + 1);
    md_buffer_add(key, id, strlen(id) + 1);
    if (host) md_buffer_add(key, host, sizeof *host);
    return key;
}

md_device *md_names_find(md_pipeline *pipeline, md_lookup lookup, const char *source, const char *id,
                         const md_host *host) {
    const md_buffer *key = make_key(pipeline, source, id, host);
    md_entry *entry;
    HASH_FIND(hh, pipeline->tables[lookup], key->data, key->size, entry);
    return entry ? entry->device : nullptr;
}

void md_names_add(md_device *device, md_lookup lookup, const char *source, const char *id) {
    const md_buffer *key = make_key(device->pipeline, source, id, lookup == MD_BY_HOST ? &device->host : nullptr);
    md_names_remove(device, lookup);
    md_entry *entry = &device->entries[lookup];
    *entry = (md_entry){.key = memcpy(md_alloc(key->size), key->data, key->size), .device = device};
    HASH_ADD_KEYPTR(hh, device->pipeline->tables[lookup], entry->key, key->size, entry);
}

void md_names_remove(md_device *device, md_lookup lookup) {
    md_entry *entry = &device->entries[lookup];
    if (!entry->key) return;
    HASH_DELETE(hh, device->pipeline->tables[lookup], entry);
    free(entry->key);
    entry->key = nullptr;
}

static const char *id_in(const md_device *device, md_lookup lookup) {
    const char *source = device->entries[lookup].key;
    return source + strlen(source) + 1;
}

/* Takes `id`, or the first free one of id-2, id-3 and so on from `suffix`. Returns the suffix taken. */
static int take_free(md_device *device, md_lookup lookup, const char *source, const char *id, int suffix) {
    constexpr int MOST_TRIES = 10;
    for (;; suffix++) {
        /* Past a few, only labels need the lowest number; a flood of look-alike ids is spread by slot. */
        if (suffix == MOST_TRIES && lookup != MD_BY_LABEL) suffix += device->slot;
        char *name = suffix == 1 ? md_strdup(id) : md_format("%s-%d", id, suffix);
        bool is_free = !md_names_find(device->pipeline, lookup, source, name, nullptr);
        if (is_free) md_names_add(device, lookup, source, name);
        free(name);
        if (is_free) return suffix;
    }
}

void md_names_label(md_device *device, int suffix) {
    device->suffix = take_free(device, MD_BY_LABEL, device->source, device->sent_id, suffix);
    device->label = id_in(device, MD_BY_LABEL);
}

void md_names_show(md_device *device) {
    take_free(device, MD_BY_NAME, device->source, device->settings->name ? device->settings->name : device->label, 1);
    device->id = id_in(device, MD_BY_NAME);

    char *source = md_address_part(device->source), *id = md_address_part(device->id);
    take_free(device, MD_BY_ADDRESS, source, id, 1);
    take_free(device, MD_BY_LONE_ID, "", id_in(device, MD_BY_ADDRESS), 1);
    free(source);
    free(id);
    device->osc.source = device->entries[MD_BY_ADDRESS].key;
    device->osc.id = id_in(device, MD_BY_ADDRESS);
    device->osc.lone_id = id_in(device, MD_BY_LONE_ID);
    if (device->state) device->state->latest.frame.id = device->id;
}

void md_names_hide(md_device *device) {
    md_pipeline_hooks hooks = device->pipeline->hooks;
    if (hooks.forget && device->state) hooks.forget(hooks.context, device);
    md_osc_sender_clear(&device->osc);
    for (md_lookup lookup = MD_BY_NAME; lookup <= MD_BY_LONE_ID; lookup++) md_names_remove(device, lookup);
    device->id = nullptr;
}

static bool is_called(const md_device *device, const char *id) {
    return !strcmp(id, device->id) || !strcmp(id, device->label) || !strcmp(id, device->osc.id);
}

bool md_device_matches(const md_device *device, const char *name) {
    size_t length = strlen(device->source);
    return is_called(device, name) ||
           (!strncmp(name, device->source, length) && name[length] == '/' && is_called(device, name + length + 1));
}

md_device *md_pipeline_addressed(md_pipeline *pipeline, const char *source, const char *id) {
    md_device *device = md_names_find(pipeline, MD_BY_ADDRESS, source, id, nullptr);
    return device && device->state ? device : nullptr;
}
