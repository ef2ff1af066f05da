/* WebSocket messages. Outgoing ones are framed here rather than by libwebsockets, so that one buffer of many messages
 * can go to many clients in one write each. That needs extensions to be off. */
#pragma once
#include "daemon/net/server.h"

constexpr size_t MD_WRITE_BYTES = 64 << 10;

/* Gathers a message's pieces, and gives it to the connection's role. */
void md_websocket_receive(md_connection *connection, const char *bytes, size_t size);

/* What is appended between these two becomes one message. */
size_t md_websocket_begin(md_buffer *out);
void md_websocket_end(md_buffer *out, size_t start, bool is_binary);
void md_websocket_add(md_buffer *out, const void *bytes, size_t size, bool is_binary);
/* The size of the first messages that together reach `least` bytes, which there must be. */
size_t md_websocket_whole(const char *messages, size_t least);

/* Writes as many whole messages as the client takes now, and returns their size. If that is not all, the role's
 * `writable` is called when it takes more. */
size_t md_websocket_write(md_connection *connection, const char *messages, size_t size);
