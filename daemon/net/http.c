#include "daemon/net/http.h"
#include "daemon/api/router.h"
#include "daemon/net/websocket.h"
#include "proto/text.h"
#include <libwebsockets.h>
#include <stdlib.h>
#include <strings.h>

constexpr int STALL_S = 30;
constexpr size_t SMALL_BYTES = 8192; /* a fresh socket always takes this much */

static const char *header(md_connection *connection, enum lws_token_indexes token) {
    int length = lws_hdr_total_length(connection->wsi, token);
    if (length <= 0) return nullptr;
    char *text = md_arena_alloc(&connection->arena, length + 2);
    return lws_hdr_copy(connection->wsi, text, length + 2, token) < 0 ? "" : text;
}

static bool is_forwarded(struct lws *wsi) {
    static const char *const names[] = {
        "forwarded:",          "x-forwarded-host:", "x-forwarded-proto:", "x-forwarded-port:",
        "x-forwarded-server:", "cf-connecting-ip:", "true-client-ip:",    "x-client-ip:"};
    for (size_t i = 0; i < MD_COUNT(names); i++)
        if (lws_hdr_custom_length(wsi, names[i], (int)strlen(names[i])) >= 0) return true;
    return lws_hdr_total_length(wsi, WSI_TOKEN_X_FORWARDED_FOR) ||
           lws_hdr_total_length(wsi, WSI_TOKEN_HTTP_X_REAL_IP) || lws_hdr_total_length(wsi, WSI_TOKEN_HTTP_VIA);
}

static void read_query(md_connection *connection) {
    int room = lws_hdr_total_length(connection->wsi, WSI_TOKEN_HTTP_URI_ARGS) + 2;
    md_names *query = &connection->query;
    char *text = md_arena_alloc(&connection->arena, room);
    query->items = md_arena_alloc(&connection->arena, room * sizeof(char *));
    for (int length; room > 0 && (length = lws_hdr_copy_fragment(connection->wsi, text, room, WSI_TOKEN_HTTP_URI_ARGS,
                                                                 query->count)) >= 0;
         text += length + 1, room -= length + 1)
        query->items[query->count++] = text;
}

void md_http_read_request(md_connection *connection) {
    static const struct {
        enum lws_token_indexes token;
        const char *name;
    } methods[] = {{WSI_TOKEN_GET_URI, "GET"},
                   {WSI_TOKEN_POST_URI, "POST"},
                   {WSI_TOKEN_HEAD_URI, "HEAD"},
                   {WSI_TOKEN_OPTIONS_URI, "OPTIONS"}};
    connection->method = connection->path = "";
    for (size_t i = 0; i < MD_COUNT(methods); i++) {
        const char *path = header(connection, methods[i].token);
        if (path) connection->method = methods[i].name;
        if (path) connection->path = path;
    }
    read_query(connection);

    md_credentials *who = &connection->credentials;
    struct sockaddr_storage peer = {};
    getpeername(lws_get_socket_fd(connection->wsi), (struct sockaddr *)&peer, &(socklen_t){sizeof peer});
    const char *authorization = header(connection, WSI_TOKEN_HTTP_AUTHORIZATION);
    bool is_bearer = authorization && !strncasecmp(authorization, "Bearer ", 7);
    *who = (md_credentials){.peer = md_host_of((struct sockaddr *)&peer),
                            .host = header(connection, WSI_TOKEN_HOST),
                            .origin = header(connection, WSI_TOKEN_ORIGIN),
                            .token = is_bearer ? authorization + 7 : md_query(connection, "token"),
                            .is_forwarded = is_forwarded(connection->wsi),
                            .is_over_tls = lws_is_ssl(connection->wsi)};
}

static void await_progress(md_connection *connection) {
    lws_set_timeout(connection->wsi, PENDING_TIMEOUT_HTTP_CONTENT, STALL_S);
    md_connection_watch(connection);
}

void md_http_dispatch(md_connection *connection) {
    if (connection->is_dispatched || connection->is_answered) return;
    connection->is_dispatched = true;
    await_progress(connection);
    md_route_request(connection);
}

void md_http_begin(md_connection *connection) {
    const char *length = header(connection, WSI_TOKEN_HTTP_CONTENT_LENGTH);
    double size = length ? strtod(length, nullptr) : 0;
    if (header(connection, WSI_TOKEN_HTTP_TRANSFER_ENCODING))
        md_http_fail(connection, 411, "send the body with a Content-Length");
    else if (!(size >= 0 && size <= connection->bridge->settings->limits.message_bytes))
        md_http_refuse(connection, 413, MD_REFUSED_SIZE, "the request is too large (limits.message)");
    else if (size == 0)
        md_http_dispatch(connection);
}

/* Whether the page that asks may see the answer. A preflight request carries no token, and is told nothing. */
static bool shares_with_origin(md_connection *connection) {
    return connection->credentials.origin &&
           (!strcmp(connection->method, "OPTIONS") || connection->is_public ||
            !md_access_refusal(&connection->bridge->access, &connection->credentials, MD_TO_READ));
}

static void add_head(md_connection *connection, md_response response, const char *length) {
    bool shares = shares_with_origin(connection);
    const char *headers[][2] = {{"content-type:", response.type},
                                {"content-length:", length},
                                {"connection:", "close"},
                                {"cache-control:", "no-store"},
                                {"x-content-type-options:", "nosniff"},
                                {"referrer-policy:", "no-referrer"},
                                {"access-control-allow-origin:", shares ? "*" : nullptr},
                                {"access-control-allow-headers:", shares ? "authorization, content-type" : nullptr},
                                {response.header, response.value}};
    size_t room = 1024 + (response.value ? strlen(response.value) : 0);
    unsigned char *start = (unsigned char *)md_buffer_reserve(&connection->outgoing, room), *at = start;
    int failed =
        lws_add_http_header_status(connection->wsi, response.status ? response.status : 200, &at, start + room);
    for (size_t i = 0; i < MD_COUNT(headers); i++)
        if (headers[i][1])
            failed |= lws_add_http_header_by_name(connection->wsi, (const unsigned char *)headers[i][0],
                                                  (const unsigned char *)headers[i][1], (int)strlen(headers[i][1]), &at,
                                                  start + room);
    if (failed || lws_finalize_http_header(connection->wsi, &at, start + room)) md_connection_close(connection);
    connection->outgoing.size += at - start;
    connection->is_answered = true;
}

static bool wants_body(const md_connection *connection) { return strcmp(connection->method, "HEAD"); }

void md_http_send(md_connection *connection, md_response response, const void *body, size_t size) {
    if (!connection->wsi) return;
    char length[24];
    snprintf(length, sizeof length, "%zu", size);
    add_head(connection, response, length);
    if (wants_body(connection)) md_buffer_add(&connection->outgoing, body, size);
    /* libwebsockets offers no turn to write during an upgrade, or while it waits for a body. */
    if (connection->outgoing.size > SMALL_BYTES)
        md_connection_resume(connection);
    else if (!md_http_write(connection))
        md_connection_close(connection);
}

void md_http_send_json(md_connection *connection, int status, cJSON *tree) {
    char *text = cJSON_PrintUnformatted(tree);
    md_response response = {.status = status, .type = MD_JSON_TYPE, .header = "www-authenticate:"};
    if (status == 401) response.value = "Bearer";
    md_http_send(connection, response, text, strlen(text));
    cJSON_free(text);
    cJSON_Delete(tree);
}

void md_http_stream(md_connection *connection, md_response response, md_body_source *source) {
    if (!connection->wsi) return;
    add_head(connection, response, nullptr);
    connection->source = wants_body(connection) ? source : nullptr;
    md_connection_resume(connection);
}

void md_http_fail(md_connection *connection, int status, const char *why) {
    cJSON *reply = cJSON_CreateObject();
    cJSON_AddFalseToObject(reply, "ok");
    cJSON_AddStringToObject(reply, "error", md_utf8(&connection->arena, why));
    md_http_send_json(connection, status, reply);
}

void md_http_refuse(md_connection *connection, int status, md_refusal refusal, const char *why) {
    md_bridge *bridge = connection->bridge;
    md_refusals_add(&bridge->refusals, refusal, connection->credentials.peer, why, bridge->now_s);
    md_http_fail(connection, status, why);
}

bool md_http_allow(md_connection *connection, md_right right) {
    const char *refusal = md_access_refusal(&connection->bridge->access, &connection->credentials, right);
    if (!refusal) return true;
    connection->is_public = true; /* so that the page can show what to do */
    md_http_refuse(connection, strcmp(refusal, MD_MAY_NOT_PUBLISH) ? 401 : 403, MD_REFUSED_ACCESS, refusal);
    return false;
}

bool md_http_write(md_connection *connection) {
    md_buffer *out = &connection->outgoing;
    if (!connection->is_answered) return true;
    md_body_progress progress = connection->source ? MD_BODY_MORE : MD_BODY_DONE;
    if (connection->source && out->size < MD_WRITE_BYTES) progress = connection->source(connection, out);
    if (progress == MD_BODY_DONE) connection->source = nullptr;

    size_t piece = out->size < MD_WRITE_BYTES ? out->size : MD_WRITE_BYTES;
    if (piece && lws_write(connection->wsi, (unsigned char *)out->data, piece, LWS_WRITE_HTTP) < 0) return false;
    md_buffer_drop_front(out, piece);
    bool is_over = progress == MD_BODY_DONE && !out->size && !lws_partial_buffered(connection->wsi);
    if (is_over || connection->is_closing) return false;
    await_progress(connection);
    if (progress != MD_BODY_WAITS || out->size) md_connection_resume(connection);
    return true;
}
