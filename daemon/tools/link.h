/* The way from a tool to a daemon, over UDP or WebSocket, and the clock that paces it. Its calls block. */
#pragma once
#include "proto/error.h"
#include "proto/osc_writer.h"

typedef struct {
    const char *text;
    bool is_websocket;
    char host[256]; /* without brackets */
    int port;
    const char *path; /* points into `text`; empty if there is none */
} md_url;

typedef struct md_link md_link;

/* Reads the value of --to, which may be missing. */
[[nodiscard]] bool md_url_parse(const char *text, md_url *url, md_error *error);

/* Every failure is logged, after which the calls do nothing. Returns nullptr if it cannot connect. */
md_link *md_link_open(const md_url *url);
/* Returns once `time_s` has passed since the first of these calls, or false as soon as it has failed. */
[[nodiscard]] bool md_link_wait(md_link *link, double time_s);
/* Each datagram goes as one, or as a binary message. */
void md_link_send_osc(md_link *link, const md_osc_writer *osc);
/* Over WebSocket only. */
void md_link_send_json(md_link *link, const md_buffer *json);
/* Sends what still waits. Returns false if it has failed, now or before. */
bool md_link_flush(md_link *link);
/* The same, and frees it. */
[[nodiscard]] bool md_link_close(md_link *link);
