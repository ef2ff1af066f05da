#include "daemon/api/router.h"
#include "daemon/api/commands.h"
#include "daemon/api/files.h"
#include "daemon/api/oscquery.h"
#include "daemon/api/qr.h"
#include "daemon/api/status.h"
#include "daemon/net/http.h"
#include "daemon/output/feeds.h"
#include "daemon/web/pages.h"

static void publish(md_connection *connection, const char *bytes, size_t size, bool is_binary) {
    md_bridge_receive(connection->bridge, bytes, size, is_binary,
                      (md_origin){connection->credentials.peer, MD_OVER_WEBSOCKET});
}

const md_socket_role *md_route_socket(md_connection *connection) {
    static const md_socket_role sensor = {.message = publish};
    static const md_socket_role subscriber = {md_feeds_join, md_command_from_stream, md_feeds_writable, md_feeds_leave};
    md_error error;
    if (connection->port == MD_PORT_OSCQUERY)
        return md_http_allow(connection, MD_TO_READ) ? &md_oscquery_role : nullptr;
    if (!strcmp(connection->path, "/")) return md_http_allow(connection, MD_TO_PUBLISH) ? &sensor : nullptr;
    if (strcmp(connection->path, "/stream") && strcmp(connection->path, "/stream/")) {
        md_http_refuse(connection, 404, MD_REFUSED_UNKNOWN, "sensors connect to / and subscribers to /stream");
        return nullptr;
    }
    if (!md_http_allow(connection, MD_TO_READ)) return nullptr;
    if (md_feeds_accept(connection, &error)) return &subscriber;
    md_http_refuse(connection, 400, MD_REFUSED_MALFORMED, error.text);
    return nullptr;
}

static void send_nothing(md_connection *connection) { md_http_send(connection, (md_response){.status = 204}, "", 0); }

/* For a phone whose browser refuses wss:// with a self-signed certificate. */
static void publish_body(md_connection *connection) {
    md_bridge *bridge = connection->bridge;
    uint64_t refused = bridge->refusals.total;
    md_bridge_clock(bridge);
    publish(connection, md_buffer_text(&connection->incoming), connection->incoming.size, false);
    if (bridge->refusals.total != refused)
        md_http_fail(connection, 400, bridge->refusals.latest->why);
    else
        send_nothing(connection);
}

static void send_settings(md_connection *connection) {
    md_http_send_json(connection, 200, md_settings_describe(connection->bridge->settings));
}

static void send_connect(md_connection *connection) {
    const md_listener *https = md_listener_of(connection->bridge, MD_PORT_HTTPS);
    cJSON *reply = cJSON_CreateObject();
    cJSON_AddItemToObject(reply, "https", https ? cJSON_CreateNumber(https->endpoint.port) : cJSON_CreateNull());
    md_http_send_json(connection, 200, reply);
}

static void send_page(md_connection *connection) {
    const md_page *page = md_page_find(connection->path);
    connection->is_public = true; /* a sketch from anywhere may import the client module */
    if (!page) {
        md_http_fail(connection, 404, "there is nothing at this path");
        return;
    }
    md_response response = {.type = page->type,
                            .header = "content-security-policy:",
                            .value = "default-src 'self'; connect-src 'self' ws: wss:; img-src 'self' data: blob:; "
                                     "style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"};
    md_http_send(connection, response, page->bytes, page->size);
}

void md_route_request(md_connection *connection) {
    static const struct {
        const char *method, *path; /* a path that ends in * stands for all that start so */
        md_right right;
        void (*answer)(md_connection *);
    } routes[] = {
        {"POST", "/", MD_TO_PUBLISH, publish_body},
        {"POST", "/api/*", MD_TO_COMMAND, md_command_from_http},
        {"GET", "/api/status", MD_TO_READ, md_send_status},
        {"GET", "/metrics", MD_TO_READ, md_send_metrics},
        {"GET", "/api/streams", MD_TO_READ, md_send_streams},
        {"GET", "/api/settings", MD_TO_READ, send_settings},
        {"GET", "/api/qr", MD_TO_READ, md_send_qr},
        {"GET", "/api/recordings", MD_TO_READ, md_send_recordings},
        {"GET", "/api/recordings/*", MD_TO_READ, md_send_recording},
        {"GET", "/api/connect", MD_TO_SEE_PAGES, send_connect},
        {"GET", "/www", MD_TO_SEE_PAGES, md_send_sketch},
        {"GET", "/www/*", MD_TO_SEE_PAGES, md_send_sketch},
        {"GET", "/*", MD_TO_SEE_PAGES, send_page},
        {"OPTIONS", "/*", MD_TO_SEE_PAGES, send_nothing},
    };
    const char *method = strcmp(connection->method, "HEAD") ? connection->method : "GET", *path = connection->path;
    if (connection->port == MD_PORT_OSCQUERY && !strcmp(method, "GET")) {
        if (md_http_allow(connection, MD_TO_READ)) md_oscquery_answer(connection);
        return;
    }
    bool is_unposted = !strcmp(method, "GET") && !strncmp(path, "/api/", 5) && md_is_command(path + 5);
    for (size_t i = 0; i < MD_COUNT(routes) && !is_unposted && connection->port != MD_PORT_OSCQUERY; i++) {
        size_t fixed = strcspn(routes[i].path, "*");
        if (strcmp(method, routes[i].method) || strncmp(path, routes[i].path, fixed + !routes[i].path[fixed])) continue;
        if (md_http_allow(connection, routes[i].right)) routes[i].answer(connection);
        return;
    }
    md_http_fail(connection, 405, "commands are sent with POST to /api/<command>, and all else is read with GET");
}
