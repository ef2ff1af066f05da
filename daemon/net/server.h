/* HTTP and WebSocket, spoken by libwebsockets on sockets that the listeners accept. */
#pragma once
#include "daemon/net/listeners.h"

typedef struct md_server md_server;
typedef struct md_connection md_connection;

/* What a WebSocket is for. Any may be nullptr. */
typedef struct {
    void (*opened)(md_connection *connection);
    void (*message)(md_connection *connection, const char *bytes, size_t size, bool is_binary);
    void (*writable)(md_connection *connection);
    void (*closed)(md_connection *connection);
} md_socket_role;

typedef enum : int { MD_BODY_DONE, MD_BODY_MORE, MD_BODY_WAITS } md_body_progress;
/* Appends the next piece of a response, which should take well under a millisecond to make. After MD_BODY_WAITS it is
 * called again only once md_connection_resume has been. */
typedef md_body_progress md_body_source(md_connection *connection, md_buffer *out);

/* One request with its response, or one WebSocket. */
struct md_connection {
    md_bridge *bridge;
    struct lws *wsi; /* nullptr once it has closed */
    md_port_kind port;
    const char *method, *path;
    md_names query; /* NAME=VALUE, decoded */
    md_credentials credentials;
    md_arena arena;     /* lasts as long as the connection */
    md_buffer incoming; /* the request's body, or a message that is arriving in pieces */

    const md_socket_role *role;
    md_body_source *source;
    void *state; /* the role's or the source's */
    void (*free_state)(void *state);

    md_buffer outgoing;
    size_t skipped; /* of a message that is past the limit */
    double alive_s;
    int holds;
    bool is_public; /* pages of any origin may see the response */
    bool is_complete, is_dispatched, is_answered, is_blocked, is_closing;
};

md_server *md_server_new(md_bridge *bridge);
/* Logs why it fails. */
[[nodiscard]] bool md_server_start(md_server *server);
bool md_server_has_tls(const md_server *server);
/* Takes a copy of the client's socket. */
void md_server_adopt(md_server *server, md_listener *listener, uv_tcp_t *client);
/* Stop it from outside the loop, run the loop dry, then free it. */
void md_server_stop(md_server *server);
void md_server_free(md_server *server);

/* The value of an argument in the query; "" if it has none, nullptr if it is absent. */
const char *md_query(const md_connection *connection, const char *name);
/* Keeps the struct for work that may outlast the connection. */
md_connection *md_connection_hold(md_connection *connection);
void md_connection_release(md_connection *connection);
void md_connection_resume(md_connection *connection);
/* Call it when output may have to wait for the client. */
void md_connection_watch(md_connection *connection);
/* Counts and logs a refusal, and closes the connection. */
void md_connection_refuse(md_connection *connection, md_refusal refusal, const char *why);
void md_connection_close(md_connection *connection);
