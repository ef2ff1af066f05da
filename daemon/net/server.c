#include "daemon/net/server.h"
#include "daemon/api/router.h"
#include "daemon/net/certificate.h"
#include "daemon/net/http.h"
#include "daemon/net/websocket.h"
#include <fcntl.h>
#include <libwebsockets.h>
#include <netinet/tcp.h>
#include <stdlib.h>

/* Without this a stalled subscriber collects megabytes of stale frames in the kernel. */
constexpr int MOST_UNSENT_BYTES = 16 << 10;
constexpr int WATCH_US = 500'000;
constexpr int PING_S = 60;
constexpr int HANG_UP_S = 90;

struct md_server {
    md_bridge *bridge;
    struct lws_context *context;
    struct lws_vhost *vhost;
    void *loop;
    int socket_count;
    bool has_tls;
};

const char *md_query(const md_connection *connection, const char *name) {
    size_t length = strlen(name);
    for (int i = 0; i < connection->query.count; i++) {
        const char *argument = connection->query.items[i];
        if (!strncmp(argument, name, length) && (!argument[length] || argument[length] == '='))
            return argument + length + (argument[length] == '=');
    }
    return nullptr;
}

md_connection *md_connection_hold(md_connection *connection) {
    connection->holds++;
    return connection;
}

void md_connection_release(md_connection *connection) {
    if (--connection->holds) return;
    if (connection->free_state) connection->free_state(connection->state);
    md_arena_free(&connection->arena);
    md_buffer_free(&connection->incoming);
    md_buffer_free(&connection->outgoing);
    free(connection);
}

void md_connection_resume(md_connection *connection) {
    if (connection->wsi) lws_callback_on_writable(connection->wsi);
}

void md_connection_close(md_connection *connection) {
    if (connection->wsi && !connection->is_closing)
        lws_set_timeout(connection->wsi, PENDING_TIMEOUT_USER_OK, LWS_TO_KILL_ASYNC);
    connection->is_closing = true;
}

void md_connection_watch(md_connection *connection) { lws_set_timer_usecs(connection->wsi, WATCH_US); }

/* While output waits, libwebsockets spins on an end of input, and on any bytes that follow an HTTP request. A client
 * that does either, and does not read, is let go. */
static void check_waiting(md_connection *connection) {
    ssize_t unread = recv(lws_get_socket_fd(connection->wsi), &(char){}, 1, MSG_PEEK | MSG_DONTWAIT);
    if (!unread || (unread > 0 && !connection->role))
        md_connection_close(connection);
    else if (!connection->role || lws_partial_buffered(connection->wsi))
        md_connection_watch(connection);
}

void md_connection_refuse(md_connection *connection, md_refusal refusal, const char *why) {
    md_bridge *bridge = connection->bridge;
    if (!connection->is_closing)
        md_refusals_add(&bridge->refusals, refusal, connection->credentials.peer, why, bridge->now_s);
    md_connection_close(connection);
}

static md_connection *open_connection(struct lws *wsi) {
    const md_listener *listener = lws_get_opaque_user_data(wsi);
    md_connection *connection = md_alloc(sizeof *connection);
    *connection = (md_connection){.bridge = listener->bridge, .wsi = wsi, .port = listener->kind, .holds = 1};
    md_bridge_clock(listener->bridge);
    md_http_read_request(connection);
    return connection;
}

static void end_connection(md_connection **place) {
    md_connection *connection = place ? *place : nullptr;
    if (!connection) return;
    *place = nullptr;
    connection->wsi = nullptr;
    if (connection->role) connection->bridge->server->socket_count--;
    if (connection->role && connection->role->closed) connection->role->closed(connection);
    md_connection_release(connection);
}

/* libwebsockets has no place for our state before the upgrade, so the request is read once to be judged, and again. */
static int confirm_upgrade(struct lws *wsi, const char *protocol) {
    md_connection *connection = open_connection(wsi);
    md_bridge *bridge = connection->bridge;
    bool accepted = false;
    if (strcasecmp(protocol, "websocket")) {
        md_http_fail(connection, 400, "only HTTP/1.1 and WebSocket are spoken here");
    } else if (bridge->server->socket_count >= bridge->settings->limits.connections) {
        md_http_refuse(connection, 503, MD_REFUSED_CONNECTIONS, "too many WebSocket connections (limits.connections)");
    } else {
        accepted = md_route_socket(connection);
    }
    md_connection_release(connection);
    return accepted ? 0 : -1;
}

static int establish(struct lws *wsi, md_connection **place) {
    md_connection *connection = *place = open_connection(wsi);
    if (!(connection->role = md_route_socket(connection))) return -1;
    connection->bridge->server->socket_count++;
    if (connection->role->opened) connection->role->opened(connection);
    return 0;
}

static int serve(struct lws *wsi, enum lws_callback_reasons reason, void *user, void *in, size_t size) {
    md_connection **place = user;
    switch (reason) {
    case LWS_CALLBACK_RECEIVE: md_websocket_receive(*place, in, size); return 0;
    case LWS_CALLBACK_SERVER_WRITEABLE:
        (*place)->is_blocked = false;
        if ((*place)->role->writable) (*place)->role->writable(*place);
        return 0;
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE: return confirm_upgrade(wsi, in);
    case LWS_CALLBACK_ESTABLISHED: return establish(wsi, place);
    case LWS_CALLBACK_HTTP:
        end_connection(place);
        md_http_begin(*place = open_connection(wsi));
        return 0;
    case LWS_CALLBACK_HTTP_BODY:
        if (place && *place)
            md_buffer_add(&(*place)->incoming, in, (*place)->is_answered || (*place)->is_dispatched ? 0 : size);
        return 0;
    case LWS_CALLBACK_HTTP_BODY_COMPLETION:
        /* It comes again, without end, for bytes that follow the body. */
        if (!place || !*place || (*place)->is_complete) return -1;
        (*place)->is_complete = true;
        md_http_dispatch(*place);
        return 0;
    case LWS_CALLBACK_TIMER:
        if (place && *place) check_waiting(*place);
        return 0;
    case LWS_CALLBACK_HTTP_WRITEABLE: return place && *place && !md_http_write(*place) ? -1 : 0;
    case LWS_CALLBACK_CLOSED:
    case LWS_CALLBACK_CLOSED_HTTP:
    case LWS_CALLBACK_HTTP_DROP_PROTOCOL:
    case LWS_CALLBACK_WSI_DESTROY: end_connection(place); return 0;
    default: return 0;
    }
}

static struct lws_vhost *create_vhost(const md_server *server, const char *certificate, const char *key) {
    static const struct lws_protocols protocols[] = {{.name = "motiond",
                                                      .callback = serve,
                                                      .per_session_data_size = sizeof(md_connection *),
                                                      .rx_buffer_size = 2048,
                                                      .tx_packet_size = MD_WRITE_BYTES},
                                                     {}};
    static const lws_retry_bo_t idle = {.secs_since_valid_ping = PING_S, .secs_since_valid_hangup = HANG_UP_S};
    return lws_create_vhost(server->context, &(struct lws_context_creation_info){
                                                 .port = CONTEXT_PORT_NO_LISTEN_SERVER,
                                                 .protocols = protocols,
                                                 .options = certificate ? LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT : 0,
                                                 .ssl_cert_filepath = certificate,
                                                 .ssl_private_key_filepath = key,
                                                 .alpn = "http/1.1",
                                                 .retry_and_idle_policy = &idle});
}

/* Without a certificate everything but HTTPS still works, so that is fatal only if the user asked for it. */
static bool start_vhost(md_server *server) {
    md_bridge *bridge = server->bridge;
    const md_settings *settings = bridge->started;
    if (settings->https.count) {
        md_error error;
        char *made = settings->certificate ? nullptr : md_certificate_ensure(&bridge->access, &error);
        const char *certificate = made ? made : settings->certificate,
                   *key = settings->key ? settings->key : certificate;
        if (certificate && md_certificate_check(certificate, key, &error)) {
            server->vhost = create_vhost(server, certificate, key);
            server->has_tls = server->vhost;
            md_fail(&error, "libwebsockets cannot use the certificate %s", certificate);
        }
        free(made);
        bool was_asked_for = settings->certificate || !settings->https.items->is_default;
        if (!server->has_tls) md_log(was_asked_for ? MD_ERROR : MD_WARNING, "no HTTPS: %s", error.text);
        if (!server->has_tls && was_asked_for) return false;
    }
    if (!server->vhost) server->vhost = create_vhost(server, nullptr, nullptr);
    return server->vhost;
}

bool md_server_start(md_server *server) {
    lws_set_log_level(0, nullptr);
    server->context = lws_create_context(&(struct lws_context_creation_info){
        .options = LWS_SERVER_OPTION_LIBUV | LWS_SERVER_OPTION_EXPLICIT_VHOSTS | LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT |
                   LWS_SERVER_OPTION_UV_NO_SIGSEGV_SIGFPE_SPIN,
        .port = CONTEXT_PORT_NO_LISTEN,
        .gid = -1,
        .uid = -1,
        .foreign_loops = &server->loop,
        .max_http_header_data = 8192,
        .pcontext = &server->context});
    if (!server->context)
        md_log(MD_ERROR, "libwebsockets cannot start: install its libuv plug-in (libwebsockets-evlib-uv)");
    return server->context && start_vhost(server);
}

md_server *md_server_new(md_bridge *bridge) {
    md_server *server = md_alloc(sizeof *server);
    *server = (md_server){.bridge = bridge, .loop = &bridge->loop};
    return server;
}

bool md_server_has_tls(const md_server *server) { return server->has_tls; }

void md_server_adopt(md_server *server, md_listener *listener, uv_tcp_t *client) {
    uv_os_fd_t descriptor;
    uv_tcp_nodelay(client, true);
    if (uv_fileno((uv_handle_t *)client, &descriptor)) return;
    if ((descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, 0)) < 0) {
        md_log_limited(&server->bridge->refusals.warning_log, md_bridge_clock(server->bridge), MD_WARNING,
                       "cannot accept a connection: no file descriptor is left (ulimit -n)");
        return;
    }
    setsockopt(descriptor, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){MOST_UNSENT_BYTES}, sizeof(int));
    lws_adopt_descriptor_vhost_via_info(&(lws_adopt_desc_t){
        .vh = server->vhost,
        .type = LWS_ADOPT_SOCKET | LWS_ADOPT_HTTP | (listener->kind == MD_PORT_HTTPS ? LWS_ADOPT_ALLOW_SSL : 0),
        .fd.sockfd = descriptor,
        .opaque = listener});
}

/* libwebsockets closes its event pipe twice, and the second time would hit a file that a worker had opened in between.
 * So the workers finish first. */
void md_server_stop(md_server *server) {
    uv_loop_t *loop = server->loop;
    while (loop->active_reqs.count) uv_run(loop, UV_RUN_ONCE);
    if (server->context) lws_context_destroy(server->context);
}

/* On a loop that is not its own, libwebsockets frees its memory only at a second call. */
void md_server_free(md_server *server) {
    if (server->context) lws_context_destroy(server->context);
    free(server);
}
