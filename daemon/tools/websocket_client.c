#include "daemon/tools/websocket_client.h"
#include "proto/memory.h"
#include <libwebsockets.h>
#include <stdlib.h>

constexpr int PATIENCE_S = 10;
constexpr size_t QUEUE_BYTES = 16 * 1024;

/* In the queue, the LWS_PRE bytes of headroom and then the message follow it. */
typedef struct {
    size_t size;
    enum lws_write_protocol kind;
} message_head;

struct md_websocket_client {
    struct lws_context *context;
    struct lws *connection;
    bool is_open, is_closing, has_ended, is_drained;
    md_error why; /* it has ended */
    md_buffer queue;
    size_t sent;
};

static void end(md_websocket_client *client, const char *why) {
    if (!client->why.text[0]) md_fail(&client->why, "%s", why);
    client->has_ended = true;
}

/* libwebsockets calls only once what it kept of an earlier write has left. Returns false to close. */
static bool write_some(md_websocket_client *client, struct lws *connection) {
    client->is_drained = client->sent == client->queue.size;
    while (client->sent < client->queue.size && !lws_partial_buffered(connection)) {
        message_head head;
        memcpy(&head, client->queue.data + client->sent, sizeof head);
        unsigned char *bytes = (unsigned char *)client->queue.data + client->sent + sizeof head + LWS_PRE;
        if (lws_write(connection, bytes, head.size, head.kind) < 0) return false;
        client->sent += sizeof head + LWS_PRE + head.size;
        client->is_drained = client->sent == client->queue.size && !lws_partial_buffered(connection);
    }
    lws_set_timeout(connection, client->is_drained ? NO_PENDING_TIMEOUT : PENDING_TIMEOUT_USER_OK, PATIENCE_S);
    if (!client->is_drained) lws_callback_on_writable(connection);
    if (client->is_closing) lws_close_reason(connection, LWS_CLOSE_STATUS_NORMAL, nullptr, 0);
    return !client->is_closing;
}

static int on_event(struct lws *connection, enum lws_callback_reasons reason, void *, void *in, size_t size) {
    md_websocket_client *client = lws_context_user(lws_get_context(connection));
    switch (reason) {
    case LWS_CALLBACK_CLIENT_ESTABLISHED: client->is_open = true; return 0;
    case LWS_CALLBACK_CLIENT_WRITEABLE: return write_some(client, connection) ? 0 : -1;
    case LWS_CALLBACK_CLIENT_CONNECTION_ERROR: {
        unsigned status = lws_http_client_http_response(connection);
        if (status) md_fail(&client->why, "the server answered with HTTP status %u", status);
        end(client, "no WebSocket server answers there; is motiond running, and is that its --http port?");
        return 0;
    }
    case LWS_CALLBACK_WS_PEER_INITIATED_CLOSE: {
        const unsigned char *bytes = in;
        if (size >= 2)
            md_fail(&client->why, "the server closed the connection with code %d %.*s", bytes[0] << 8 | bytes[1],
                    (int)size - 2, bytes + 2);
        return 0;
    }
    case LWS_CALLBACK_CLIENT_CLOSED: end(client, "the server closed the connection, or stopped reading"); return 0;
    default: return 0;
    }
}

static void serve_until(md_websocket_client *client, const bool *done) {
    while (!*done && !client->has_ended)
        if (lws_service(client->context, 0) < 0) end(client, "libwebsockets failed");
}

static void request_write(md_websocket_client *client) {
    client->is_drained = false;
    lws_set_timeout(client->connection, PENDING_TIMEOUT_USER_OK, PATIENCE_S);
    lws_callback_on_writable(client->connection);
}

md_websocket_client *md_websocket_client_open(const char *address, const char *host, int port, const char *path,
                                              md_error *error) {
    static const struct lws_protocols protocols[] = {{"sender", on_event, .tx_packet_size = 1 << 16}, {}};
    md_websocket_client *client = md_alloc(sizeof *client);
    lws_set_log_level(0, nullptr);
    client->context = lws_create_context(
        &(struct lws_context_creation_info){.port = CONTEXT_PORT_NO_LISTEN,
                                            .protocols = protocols,
                                            .user = client,
                                            .timeout_secs = PATIENCE_S,
                                            .fd_limit_per_thread = 8,
                                            .options = strchr(address, ':') ? 0 : LWS_SERVER_OPTION_DISABLE_IPV6});
    char *host_header = md_format(strchr(host, ':') ? "[%s]:%d" : "%s:%d", host, port);
    char *target = md_format("%s%s", *path == '/' ? "" : "/", path);
    if (client->context)
        client->connection = lws_client_connect_via_info(&(struct lws_client_connect_info){
            .context = client->context, .address = address, .port = port, .path = target, .host = host_header});
    if (!client->connection) end(client, "libwebsockets could not start a connection");
    serve_until(client, &client->is_open);
    free(host_header);
    free(target);
    if (!client->has_ended) return client;
    *error = client->why;
    md_websocket_client_close(client);
    return nullptr;
}

bool md_websocket_client_add(md_websocket_client *client, const char *bytes, size_t size, bool is_text) {
    md_buffer_add(&client->queue, &(message_head){size, is_text ? LWS_WRITE_TEXT : LWS_WRITE_BINARY},
                  sizeof(message_head));
    md_buffer_add(&client->queue, (char[LWS_PRE]){}, LWS_PRE);
    md_buffer_add(&client->queue, bytes, size);
    return client->queue.size >= QUEUE_BYTES;
}

bool md_websocket_client_flush(md_websocket_client *client, md_error *error) {
    if (!client->has_ended) request_write(client);
    serve_until(client, &client->is_drained);
    client->sent = client->queue.size = 0;
    if (client->has_ended) *error = client->why;
    return !client->has_ended;
}

void md_websocket_client_close(md_websocket_client *client) {
    client->is_closing = true;
    if (!client->has_ended) request_write(client);
    serve_until(client, &client->has_ended);
    if (client->context) lws_context_destroy(client->context);
    md_buffer_free(&client->queue);
    free(client);
}
