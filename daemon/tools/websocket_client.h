/* A WebSocket client that only sends, as a phone does. Its calls block, but never for long without progress. */
#pragma once
#include "proto/error.h"

typedef struct md_websocket_client md_websocket_client;

/* Connects to a numeric `address`, which `host` names. Returns nullptr if it cannot. */
md_websocket_client *md_websocket_client_open(const char *address, const char *host, int port, const char *path,
                                              md_error *error);
/* Queues a message. Returns true when so many wait that it is time to flush. */
bool md_websocket_client_add(md_websocket_client *client, const char *bytes, size_t size, bool is_text);
/* Sends the queue, and answers the server's pings. */
[[nodiscard]] bool md_websocket_client_flush(md_websocket_client *client, md_error *error);
/* Waits for the server to agree, which shows that it has read everything. */
void md_websocket_client_close(md_websocket_client *client);
