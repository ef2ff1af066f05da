/* The thread that talks to Avahi, whose calls wait for D-Bus. */
#pragma once
#include "daemon/net/listeners.h"

typedef struct {
    int port;      /* 0 for none */
    int interface; /* its index; 0 for all */
    int family;    /* AF_INET, AF_INET6, or AF_UNSPEC for both */
} md_announced_port;

typedef struct {
    md_announced_port ports[MD_PORT_OSCQUERY + 1]; /* by md_port_kind */
} md_announcement;

static inline bool md_announcement_is_empty(const md_announcement *announcement) {
    return !memcmp(announcement, &(md_announcement){}, sizeof *announcement);
}

/* Keeps announcing the last md_announcement that was written to the pipe, until its other end is closed. */
void md_avahi_serve(int pipe);
