/* OSCQuery's HTTP side. No tree is kept: the methods are visited in order, a few at each turn of the loop, and the
 * containers between them are opened and closed as their paths require. */
#include "daemon/api/oscquery.h"
#include "daemon/api/oscquery_nodes.h"
#include "daemon/net/http.h"
#include "proto/json_reader.h"
#include <stdlib.h>

/* Each is about a tenth of a millisecond. */
constexpr size_t BYTES_A_TURN = 24 << 10;
constexpr int STEPS_A_TURN = 256;

static const char *const attributes[] = {"FULL_PATH", "CONTENTS", "TYPE",        "ACCESS",   "VALUE",
                                         "RANGE",     "UNIT",     "DESCRIPTION", "OVERLOADS"};
constexpr int FIRST_OPTIONAL_ATTRIBUTE = 3;

/* A source, or an id under one. Only names are noted, since a device may be gone when its turn comes. */
typedef struct name {
    const char *text;
    struct name *ids;
    UT_hash_handle hh;
} name;

typedef struct {
    md_connection *connection;
    const char *root; /* the path asked for; "" for the top */
    bool has_commands, wants_contents_only;
    md_buffer path, open; /* of the method in hand, and of the innermost container not yet closed */
    bool has_begun, has_sibling;

    name *sources;
    int slot; /* the next to note */
    name *source, *id;
    md_method method;
} walk;

static name *note(walk *at, name **table, const char *text) {
    name *found;
    HASH_FIND_STR(*table, text, found);
    if (found) return found;
    md_arena *arena = &at->connection->arena;
    found = md_arena_alloc(arena, sizeof *found);
    *found = (name){.text = md_arena_text(arena, text, strlen(text))};
    HASH_ADD_KEYPTR(hh, *table, found->text, strlen(text), found);
    return found;
}

static void note_device(walk *at, const md_device *device) {
    note(at, &note(at, &at->sources, device->osc.source)->ids, device->osc.id);
}

static void free_walk(void *state) {
    walk *at = state;
    for (name *source = at->sources; source; source = source->hh.next) HASH_CLEAR(hh, source->ids);
    HASH_CLEAR(hh, at->sources);
    md_buffer_free(&at->path);
    md_buffer_free(&at->open);
    free(at);
}

/* Paths hold only characters that JSON leaves alone. */
static void begin_node(md_buffer *out, const char *path, size_t length) {
    md_buffer_printf(out, "{\"FULL_PATH\":\"%.*s\"", length ? (int)length : 1, length ? path : "/");
}

/* Opens the node whose path is the first `length` bytes of the one in hand. */
static void begin_member(walk *at, md_buffer *out, size_t length) {
    const char *key = at->path.data + at->open.size + 1;
    md_buffer_printf(out, "%s\"%.*s\":", at->has_sibling ? "," : "", (int)(at->path.data + length - key), key);
    begin_node(out, at->path.data, length);
}

static void close_containers(walk *at, md_buffer *out, const char *path) {
    while (!md_path_is_within(path, md_buffer_text(&at->open))) {
        at->open.size = strrchr(at->open.data, '/') - at->open.data;
        md_buffer_add_text(out, "}}");
    }
}

/* Begins the method in hand, inside its containers; false if it was not asked for. */
static bool begin_method(walk *at, md_buffer *out) {
    const char *path = md_buffer_text(&at->path);
    if (!md_path_is_within(path, at->root)) return false;
    close_containers(at, out, path);
    for (const char *slash; (slash = strchr(path + at->open.size + 1, '/')); at->has_sibling = false) {
        begin_member(at, out, slash - path);
        md_buffer_add_text(out, ",\"ACCESS\":0,\"CONTENTS\":{");
        md_buffer_add(&at->open, path + at->open.size, slash - path - at->open.size);
    }
    begin_member(at, out, at->path.size);
    return at->has_sibling = true;
}

static void add_commands(walk *at, md_buffer *out) {
    for (int command = 0; at->has_commands && md_command_path(command); command++) {
        at->path.size = 0;
        md_buffer_add_text(&at->path, md_command_path(command));
        if (!begin_method(at, out)) continue;
        md_command_describe(out, command);
        md_buffer_add_text(out, "}");
    }
}

/* Writes one method, or moves on to the next device or source. */
static void step(walk *at, md_buffer *out) {
    if (!at->id) {
        at->source = at->source->hh.next;
        at->id = at->source ? at->source->ids : nullptr;
        return;
    }
    const md_device *device = md_pipeline_addressed(at->connection->bridge->pipeline, at->source->text, at->id->text);
    if (!md_is_listed(device) || !md_method_find(device, &at->method, &at->path)) {
        at->id = at->id->hh.next;
        at->method = (md_method){};
        return;
    }
    if (begin_method(at, out)) {
        md_method_describe(out, device, at->method);
        md_buffer_add_text(out, "}");
    }
    at->method.index++;
}

static bool is_asked_for(walk *at, const md_device *device) {
    if (!md_is_listed(device)) return false;
    at->path.size = 0;
    md_add_device_path(&at->path, device);
    return md_path_is_within(md_buffer_text(&at->path), at->root);
}

/* Slots are in no order, so the devices are first sorted into their sources. Returns whether that is done. */
static bool note_some_devices(walk *at) {
    const md_pipeline *pipeline = at->connection->bridge->pipeline;
    for (int steps = 0; at->slot < md_pipeline_slots(pipeline); at->slot++) {
        if (steps++ == STEPS_A_TURN) return false;
        const md_device *device = md_pipeline_device(pipeline, at->slot);
        if (is_asked_for(at, device)) note_device(at, device);
    }
    return true;
}

static md_body_progress add_container(md_connection *connection, md_buffer *out) {
    walk *at = connection->state;
    if (!at->has_begun) {
        if (!note_some_devices(at)) return MD_BODY_MORE;
        if (!at->wants_contents_only) begin_node(out, at->root, strlen(at->root));
        md_buffer_add_text(out, at->wants_contents_only ? "{\"CONTENTS\":{" : ",\"ACCESS\":0,\"CONTENTS\":{");
        md_buffer_add_text(&at->open, at->root);
        add_commands(at, out);
        at->source = at->sources;
        at->id = at->source->ids;
        at->has_begun = true;
    }
    for (size_t steps = 0, full = out->size + BYTES_A_TURN; at->source; step(at, out))
        if (steps++ == STEPS_A_TURN || out->size >= full) return MD_BODY_MORE;
    close_containers(at, out, at->root);
    md_buffer_add_text(out, "}}\n");
    return MD_BODY_DONE;
}

/* The device that the path names or lies under, if any. */
static const md_device *device_at(walk *at) {
    char *rest = md_arena_text(&at->connection->arena, at->root, strlen(at->root)), *parts[4];
    for (size_t i = 0; i < MD_COUNT(parts); i++) parts[i] = strsep(&rest, "/");
    return parts[3] ? md_pipeline_addressed(at->connection->bridge->pipeline, parts[1], parts[3]) : nullptr;
}

typedef enum { NOTHING, CONTAINER, METHOD } node_kind;

/* Says what the root is. A method's attributes are appended; a container's walk is made ready. */
static node_kind look_up(walk *at, md_buffer *out) {
    note(at, &at->sources, "motiond"); /* a source of this name shares the commands' container, so it comes first */
    for (int command = 0; at->has_commands && md_command_path(command); command++) {
        if (!md_path_is_within(md_command_path(command), at->root)) continue;
        if (strcmp(md_command_path(command), at->root)) return CONTAINER;
        md_command_describe(out, command);
        return METHOD;
    }
    const md_device *device = device_at(at);
    for (md_method method = {}; md_is_listed(device) && md_method_find(device, &method, &at->path); method.index++) {
        if (!md_path_is_within(md_buffer_text(&at->path), at->root)) continue;
        if (!strcmp(at->path.data, at->root)) return md_method_describe(out, device, method), METHOD;
        note_device(at, device);
        at->slot = INT_MAX;
        return CONTAINER;
    }
    const md_pipeline *pipeline = at->connection->bridge->pipeline;
    for (; at->slot < md_pipeline_slots(pipeline); at->slot++)
        if (is_asked_for(at, md_pipeline_device(pipeline, at->slot))) return CONTAINER;
    return *at->root ? NOTHING : CONTAINER;
}

static void send_attribute(md_connection *connection, const char *node_text, const char *attribute) {
    cJSON *node = cJSON_Parse(node_text);
    if (!strcmp(attribute, "VALUE") && md_member_number(node, "ACCESS") != 1) {
        md_http_send(connection, (md_response){.status = 204}, "", 0);
    } else {
        cJSON *reply = cJSON_CreateObject();
        cJSON_AddItemToObject(reply, attribute, cJSON_DetachItemFromObjectCaseSensitive(node, attribute));
        md_http_send_json(connection, 200, reply);
    }
    cJSON_Delete(node);
}

static bool is_bound_to_loopback(const md_listener *listener) {
    return md_host_is_loopback(md_host_of((const struct sockaddr *)&listener->address));
}

/* The first OSC input that this client can reach. */
static const md_listener *osc_input_for(const md_connection *connection) {
    md_bridge *bridge = connection->bridge;
    bool is_local = md_is_this_machine(&bridge->access, connection->credentials.peer);
    const md_listener *listener = bridge->listeners;
    while (listener &&
           (listener->kind != MD_PORT_OSC || !listener->handle || (!is_local && is_bound_to_loopback(listener))))
        listener = listener->next;
    return listener;
}

static void send_host_info(md_connection *connection) {
    static const char *const messages[] = {"LISTEN", "PATH_CHANGED", "PATH_ADDED", "PATH_REMOVED"};
    cJSON *info = cJSON_CreateObject();
    cJSON_AddStringToObject(info, "NAME", "motiond");
    cJSON *extensions = cJSON_AddObjectToObject(info, "EXTENSIONS");
    for (size_t i = FIRST_OPTIONAL_ATTRIBUTE; i < MD_COUNT(attributes); i++)
        cJSON_AddTrueToObject(extensions, attributes[i]);
    for (size_t i = 0; i < MD_COUNT(messages); i++) cJSON_AddTrueToObject(extensions, messages[i]);
    const md_listener *input = osc_input_for(connection);
    if (input) {
        char address[INET6_ADDRSTRLEN] = "";
        uv_ip_name((const struct sockaddr *)&input->address, address, sizeof address);
        if (strcmp(address, "0.0.0.0") && strcmp(address, "::")) cJSON_AddStringToObject(info, "OSC_IP", address);
        cJSON_AddNumberToObject(info, "OSC_PORT", input->endpoint.port);
        cJSON_AddStringToObject(info, "OSC_TRANSPORT", "UDP");
    }
    md_http_send_json(connection, 200, info);
}

/* The query may hold the token and one attribute. */
static bool read_attribute(const md_connection *connection, const char **attribute) {
    int understood = md_query(connection, "token") != nullptr;
    for (size_t i = 0; i < MD_COUNT(attributes) && !*attribute; i++)
        if (md_query(connection, attributes[i])) *attribute = attributes[i];
    for (int i = 0; i < connection->query.count; i++) understood += !*connection->query.items[i];
    return understood + (*attribute != nullptr) == connection->query.count;
}

static void send_node(md_connection *connection, const char *attribute) {
    md_bridge *bridge = connection->bridge;
    size_t length = strlen(connection->path);
    walk *at = connection->state = md_alloc(sizeof *at);
    connection->free_state = free_walk;
    *at = (walk){
        connection,
        md_arena_text(&connection->arena, connection->path, length - (length && connection->path[length - 1] == '/')),
        .has_commands = md_may_command_by_osc(&bridge->access, connection->credentials.peer),
        .wants_contents_only = attribute && !strcmp(attribute, "CONTENTS")};
    md_buffer node = {};
    begin_node(&node, at->root, strlen(at->root));
    node_kind kind = look_up(at, &node);
    md_buffer_add_text(&node, kind == CONTAINER ? ",\"ACCESS\":0}" : "}");
    if (kind == NOTHING)
        md_http_fail(connection, 404, "no live stream or command has this address: / lists them");
    else if (kind == CONTAINER && (!attribute || at->wants_contents_only))
        md_http_stream(connection, (md_response){.type = MD_JSON_TYPE}, add_container);
    else if (attribute)
        send_attribute(connection, md_buffer_text(&node), attribute);
    else
        md_http_send(connection, (md_response){.type = MD_JSON_TYPE}, node.data, node.size);
    md_buffer_free(&node);
}

void md_oscquery_answer(md_connection *connection) {
    const char *attribute = nullptr;
    if (md_query(connection, "HOST_INFO"))
        send_host_info(connection);
    else if (read_attribute(connection, &attribute))
        send_node(connection, attribute);
    else
        md_http_fail(connection, 400, "ask for one attribute, such as ?VALUE; ?HOST_INFO lists the optional ones");
}
