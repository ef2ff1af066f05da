/* OSCQuery's WebSocket side: the values that clients LISTEN to, and news of the tree. */
#include "daemon/api/oscquery.h"
#include "daemon/api/commands.h"
#include "daemon/api/oscquery_nodes.h"
#include "daemon/api/oscquery_queue.h"
#include "daemon/output/route.h"
#include "proto/json_reader.h"
#include <stdlib.h>

constexpr int MOST_CLIENTS = 64; /* the bits of a client_set */
constexpr unsigned MOST_ADDRESSES = 16384;
constexpr size_t LONGEST_ADDRESS = 1024;
constexpr double GATHER_CHANGES_S = 0.1; /* at each PATH_CHANGED a client may load the whole tree */

typedef uint64_t client_set;
#define EACH_CLIENT(index, set)                                                                                        \
    for (client_set rest_ = (set), index; rest_ && ((index) = __builtin_ctzll(rest_), true); rest_ &= rest_ - 1)

typedef struct {
    md_connection *connection;
    md_client_queue queue;
} client;

/* A path that is in a table for as long as something uses it. */
typedef struct {
    int uses;
    client_set listeners; /* these two for an address */
    md_streams streams;
    UT_hash_handle hh;
    char path[];
} entry;

struct md_oscquery {
    md_bridge *bridge;
    client clients[MOST_CLIENTS];
    client_set connected, has_news;
    entry *addresses, *watched; /* what is listened to, and the devices of that; both outlast a device's absence */
    /* These two are kept only while there is a client. */
    entry *sources;
    md_buffer fingerprints; /* by slot */

    md_buffer changed; /* the path that holds all changes not yet told */
    md_alarm tell_changes;
    md_buffer path, text;
    md_osc_writer osc;
};

static entry *find(entry *table, const char *path, size_t length) {
    entry *found;
    HASH_FIND(hh, table, path, length, found);
    return found;
}

static entry *use(entry **table, const char *path, size_t length) {
    entry *found = find(*table, path, length);
    if (!found) {
        found = md_alloc(sizeof *found + length + 1);
        memcpy(found->path, path, length);
        HASH_ADD_KEYPTR(hh, *table, found->path, length, found);
    }
    found->uses++;
    return found;
}

/* Returns whether that was its last use. */
static bool release(entry **table, entry *used) {
    if (--used->uses) return false;
    HASH_DELETE(hh, *table, used);
    free(used);
    return true;
}

/* The length of a path's first parts: 1 for a source, 3 for a device. */
static size_t parts_length(const char *path, int count) {
    const char *end = path;
    while (count-- && *end) end = strchrnul(end + 1, '/');
    return end - path;
}

static void offer_to(md_oscquery *oscquery, client_set clients, md_queued_kind kind, const void *bytes, size_t size) {
    EACH_CLIENT(index, clients) {
        md_client_queue_add(&oscquery->clients[index].queue, kind, bytes, size, oscquery->bridge->now_s);
    }
    oscquery->has_news |= clients;
}

static void tell(md_oscquery *oscquery, const char *command, const char *path, size_t length) {
    oscquery->text.size = 0;
    md_buffer_printf(&oscquery->text, "{\"COMMAND\":\"%s\",\"DATA\":\"%.*s\"}", command, length ? (int)length : 1,
                     length ? path : "/");
    offer_to(oscquery, oscquery->connected, MD_QUEUED_TEXT, oscquery->text.data, oscquery->text.size);
}

static void tell_changes(md_alarm *alarm) {
    md_oscquery *oscquery = MD_OWNER(alarm, md_oscquery, tell_changes);
    tell(oscquery, "PATH_CHANGED", oscquery->changed.data, oscquery->changed.size);
}

static void note_change(md_oscquery *oscquery, const char *path, size_t length) {
    md_buffer *changed = &oscquery->changed;
    if (!md_alarm_is_set(&oscquery->tell_changes)) {
        changed->size = 0;
        md_buffer_add(changed, path, length);
        md_alarm_set(&oscquery->bridge->agenda, &oscquery->tell_changes, oscquery->bridge->now_s + GATHER_CHANGES_S);
    }
    while (!md_path_is_within(path, md_buffer_text(changed)) || changed->size > length)
        changed->size = strrchr(changed->data, '/') - changed->data;
}

static const char *path_of(md_oscquery *oscquery, const md_device *device) {
    oscquery->path.size = 0;
    md_add_device_path(&oscquery->path, device);
    return md_buffer_text(&oscquery->path);
}

/* A source comes and goes with its devices, except that /motiond also holds the commands. */
static void tell_presence(md_oscquery *oscquery, const char *path, bool online) {
    size_t source = parts_length(path, 1);
    bool is_alone = online ? use(&oscquery->sources, path, source)->uses == 1
                           : release(&oscquery->sources, find(oscquery->sources, path, source));
    size_t top = md_path_is_within(path, "/motiond") ? parts_length(path, 2) : source;
    if (online && is_alone) tell(oscquery, "PATH_ADDED", path, top);
    tell(oscquery, online ? "PATH_ADDED" : "PATH_REMOVED", path, strlen(path));
    if (!online && is_alone) tell(oscquery, "PATH_REMOVED", path, top);
    note_change(oscquery, path, is_alone ? 0 : parts_length(path, 2));
}

static uint64_t *fingerprint_of(md_oscquery *oscquery, const md_device *device) {
    return md_by_slot(&oscquery->fingerprints, device->slot, sizeof(uint64_t));
}

static void send_values(md_oscquery *oscquery, md_device *device, const md_frame *frame) {
    md_osc_encode(&oscquery->osc, &device->osc, frame,
                  (md_osc_format){.streams = MD_ALL_STREAMS, .skip_repeats = true, .bundle_bytes = MD_OSC_BARE});
    md_streams events = md_event_streams(frame);
    const char *message = oscquery->osc.bytes.data;
    for (size_t i = 0; i < md_osc_count(&oscquery->osc); i++) {
        size_t size = md_osc_datagrams(&oscquery->osc)[i].size;
        const entry *address = find(oscquery->addresses, message, strlen(message));
        if (address)
            offer_to(oscquery, address->listeners, address->streams & events ? MD_QUEUED_EVENT : MD_QUEUED_SAMPLE,
                     message, size);
        message += size;
    }
}

void md_oscquery_offer(md_oscquery *oscquery, md_device *device, const md_frame *frame) {
    if (!oscquery->connected) return;
    const char *path = path_of(oscquery, device);
    bool has_status = md_frame_has(frame, MD_STATUS);
    uint64_t *known = fingerprint_of(oscquery, device), fingerprint = md_methods_fingerprint(device, frame);
    if (has_status && frame->online) tell_presence(oscquery, path, true);
    if (*known != fingerprint) note_change(oscquery, path, oscquery->path.size);
    *known = fingerprint;
    if (find(oscquery->watched, path, oscquery->path.size)) send_values(oscquery, device, frame);
    if (has_status && !frame->online) tell_presence(oscquery, path, false);
}

void md_oscquery_forget(md_oscquery *oscquery, md_device *device) {
    if (!oscquery->connected || !md_is_listed(device)) return;
    const char *path = path_of(oscquery, device);
    note_change(oscquery, path, oscquery->path.size);
}

static void write_to(md_connection *connection) {
    client *reader = connection->state;
    if (reader) md_client_queue_write(&reader->queue, connection);
}

void md_oscquery_flush(md_oscquery *oscquery) {
    EACH_CLIENT(index, oscquery->has_news & oscquery->connected) { write_to(oscquery->clients[index].connection); }
    oscquery->has_news = 0;
}

static client_set bit_of(const md_connection *connection) {
    return (client_set)1 << ((client *)connection->state - connection->bridge->oscquery->clients);
}

static void refuse(const md_connection *connection, md_refusal refusal, const char *why) {
    md_bridge *bridge = connection->bridge;
    md_refusals_add(&bridge->refusals, refusal, connection->credentials.peer, why, bridge->now_s);
}

/* The address need not exist yet. Clients also ask for containers and commands, which never have a value. */
static void start_listening(md_connection *connection, const char *path) {
    md_oscquery *oscquery = connection->bridge->oscquery;
    size_t length = strlen(path), device = parts_length(path, 3);
    if (*path != '/' || length == device || length > LONGEST_ADDRESS) return;
    entry *address = find(oscquery->addresses, path, length);
    if (address && address->listeners & bit_of(connection)) return;
    if (!address && HASH_COUNT(oscquery->addresses) == MOST_ADDRESSES) {
        refuse(connection, MD_REFUSED_CONNECTIONS,
               "OSCQuery clients listen to 16384 addresses already: use /stream for more");
        return;
    }
    use(&oscquery->watched, path, device);
    address = use(&oscquery->addresses, path, length);
    address->listeners |= bit_of(connection);
    char *key = md_format("%.*s", (int)strcspn(path + device + 1, "/"), path + device + 1);
    address->streams = md_streams_with_key(key);
    free(key);
}

static void stop_listening(md_connection *connection, entry *address) {
    md_oscquery *oscquery = connection->bridge->oscquery;
    if (!address || !(address->listeners & bit_of(connection))) return;
    address->listeners &= ~bit_of(connection);
    release(&oscquery->watched, find(oscquery->watched, address->path, parts_length(address->path, 3)));
    release(&oscquery->addresses, address);
}

/* The client's Host and Origin have been checked, so its commands are as good as those of a datagram from its host. */
static void take_commands(md_connection *connection, const char *bytes, size_t size) {
    md_decoder *decoder = &connection->bridge->decoder;
    if (!md_decode_osc(decoder, bytes, size)) {
        refuse(connection, decoder->refusal, decoder->error.text);
        return;
    }
    if (decoder->frames) refuse(connection, MD_REFUSED_ACCESS, "streams cannot be written through OSCQuery");
    for (const md_osc_command *command = decoder->commands; command; command = command->next)
        md_command_from_osc(connection->bridge, command, (md_origin){connection->credentials.peer, MD_OVER_UDP});
}

/* Some clients send commands of their own invention, which are ignored. */
static void take_request(md_connection *connection, const char *bytes, size_t size) {
    md_bridge *bridge = connection->bridge;
    const cJSON *request = md_json_read(&bridge->decoder, bytes, size);
    const char *command = md_member_text(request, "COMMAND"), *path = md_member_text(request, "DATA");
    if (!command)
        refuse(connection, MD_REFUSED_MALFORMED,
               "an OSCQuery request is JSON, such as {\"COMMAND\": \"LISTEN\", \"DATA\": \"/comote/v3/0/aim\"}");
    else if (path && !strcmp(command, "LISTEN"))
        start_listening(connection, path);
    else if (path && !strcmp(command, "IGNORE"))
        stop_listening(connection, find(bridge->oscquery->addresses, path, strlen(path)));
}

static void take_message(md_connection *connection, const char *bytes, size_t size, bool is_binary) {
    if (connection->state) (is_binary ? take_commands : take_request)(connection, bytes, size);
}

static void take_stock(md_oscquery *oscquery) {
    for (int slot = 0; slot < md_pipeline_slots(oscquery->bridge->pipeline); slot++) {
        const md_device *device = md_pipeline_device(oscquery->bridge->pipeline, slot);
        if (!md_is_listed(device)) continue;
        const char *path = path_of(oscquery, device);
        use(&oscquery->sources, path, parts_length(path, 1));
        *fingerprint_of(oscquery, device) = md_methods_fingerprint(device, &device->state->latest.frame);
    }
}

static void join(md_connection *connection) {
    md_oscquery *oscquery = connection->bridge->oscquery;
    if (!~oscquery->connected) {
        md_connection_refuse(connection, MD_REFUSED_CONNECTIONS,
                             "OSCQuery has 64 clients already: use /stream for more");
        return;
    }
    if (!oscquery->connected) take_stock(oscquery);
    client *reader = connection->state = &oscquery->clients[__builtin_ctzll(~oscquery->connected)];
    *reader = (client){.connection = connection};
    oscquery->connected |= bit_of(connection);
}

static void leave(md_connection *connection) {
    md_oscquery *oscquery = connection->bridge->oscquery;
    client *reader = connection->state;
    if (!reader) return;
    entry *each, *next;
    HASH_ITER(hh, oscquery->addresses, each, next) { stop_listening(connection, each); }
    md_client_queue_free(&reader->queue);
    oscquery->connected &= ~bit_of(connection);
    if (oscquery->connected) return;
    md_alarm_cancel(&oscquery->bridge->agenda, &oscquery->tell_changes);
    each = oscquery->sources;
    HASH_CLEAR(hh, oscquery->sources);
    for (; each; each = next) {
        next = each->hh.next;
        free(each);
    }
}

const md_socket_role md_oscquery_role = {join, take_message, write_to, leave};

md_oscquery *md_oscquery_new(md_bridge *bridge) {
    md_oscquery *oscquery = md_alloc(sizeof *oscquery);
    oscquery->bridge = bridge;
    oscquery->tell_changes.ring = tell_changes;
    return oscquery;
}

void md_oscquery_free(md_oscquery *oscquery) {
    md_buffer *buffers[] = {&oscquery->fingerprints, &oscquery->changed, &oscquery->path, &oscquery->text};
    for (size_t i = 0; i < MD_COUNT(buffers); i++) md_buffer_free(buffers[i]);
    md_osc_writer_free(&oscquery->osc);
    free(oscquery);
}
