/* The load's loopback sockets. A failure ends the process. */
#pragma once
#include "proto/memory.h"
#include <openssl/ssl.h>

void need(bool condition, const char *what);

int udp_to(int port);
/* Its datagrams carry the time at which the kernel took them. */
int udp_at(int port);

typedef struct {
    int descriptor;
    BIO *bio;
    md_buffer unread;
} websocket;

typedef void websocket_reader(void *context, const char *text, size_t size);

websocket websocket_open(int port, const char *path, bool is_secure);
void websocket_send(websocket *self, const md_buffer *text);
/* Hands on each whole message that has come, with a terminator. */
void websocket_read(websocket *self, websocket_reader *read, void *context);
