/* HTTP requests and responses. Each connection carries one, and a long body is made piece by piece. */
#pragma once
#include "daemon/net/server.h"

#define MD_JSON_TYPE "application/json"
#define MD_TEXT_TYPE "text/plain; charset=utf-8"

typedef struct {
    int status; /* 0 for 200 */
    const char *type;
    const char *header, *value; /* one more, or nullptr; the name in lower case, with its colon */
} md_response;

/* Each of these answers the request. */
void md_http_send(md_connection *connection, md_response response, const void *body, size_t size);
/* Frees the tree. */
void md_http_send_json(md_connection *connection, int status, cJSON *tree);
/* `connection->state` is the source's to use. */
void md_http_stream(md_connection *connection, md_response response, md_body_source *source);
/* As {"ok": false, "error": why}. */
void md_http_fail(md_connection *connection, int status, const char *why);
/* The same, counted and logged. */
void md_http_refuse(md_connection *connection, int status, md_refusal refusal, const char *why);
/* Whether the request has this right; if not, it has been refused. */
[[nodiscard]] bool md_http_allow(md_connection *connection, md_right right);

/* For the server. */
void md_http_read_request(md_connection *connection);
/* Dispatches the request, unless its body is still to come. */
void md_http_begin(md_connection *connection);
void md_http_dispatch(md_connection *connection);
/* Returns false when the response is over. */
[[nodiscard]] bool md_http_write(md_connection *connection);
