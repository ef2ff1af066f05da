/* The subscribers of /stream. Those that want the same share a feed: one log of WebSocket messages, encoded once, in
 * which each has its place. One that falls behind skips the oldest samples, and keeps their events. */
#pragma once
#include "daemon/bridge.h"
#include "daemon/net/server.h"

typedef struct md_feeds md_feeds;

md_feeds *md_feeds_new(md_bridge *bridge);
void md_feeds_free(md_feeds *feeds);

/* Whether the query of a request to /stream makes sense. */
[[nodiscard]] bool md_feeds_accept(md_connection *connection, md_error *error);
void md_feeds_join(md_connection *connection);
void md_feeds_leave(md_connection *connection);
void md_feeds_writable(md_connection *connection);
/* A text message for this subscriber alone, which is never dropped. */
void md_feeds_tell(md_connection *connection, const char *text);

void md_feeds_offer(md_feeds *feeds, md_device *device, const md_frame *frame);
void md_feeds_forget(md_feeds *feeds, md_device *device);
void md_feeds_flush(md_feeds *feeds);
/* Once a second. */
void md_feeds_age(md_feeds *feeds);
int md_feeds_subscribers(const md_feeds *feeds);
