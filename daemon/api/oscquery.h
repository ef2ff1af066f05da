/* OSCQuery: lists every live stream with its type, range and unit, and lets clients LISTEN to them. */
#pragma once
#include "daemon/net/server.h"

typedef struct md_oscquery md_oscquery;

md_oscquery *md_oscquery_new(md_bridge *bridge);
void md_oscquery_free(md_oscquery *oscquery);

/* A GET request and a WebSocket on the OSCQuery port, from a client that may read. */
void md_oscquery_answer(md_connection *connection);
extern const md_socket_role md_oscquery_role;

/* Every frame, just before it is merged into the device's `latest`. */
void md_oscquery_offer(md_oscquery *oscquery, md_device *device, const md_frame *frame);
/* The device is about to change its name or its rig, or to be removed. */
void md_oscquery_forget(md_oscquery *oscquery, md_device *device);
/* At the end of each turn of the loop. */
void md_oscquery_flush(md_oscquery *oscquery);
