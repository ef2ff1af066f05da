/* The far end of an OSC destination: its name, looked up without waiting, and its sockets. Whatever state it is in,
 * sending to it costs the other destinations nothing. */
#pragma once
#include "daemon/bridge.h"

typedef enum : int { MD_PEER_UNRESOLVED, MD_PEER_OK, MD_PEER_REFUSED, MD_PEER_FAILING } md_peer_state;
extern const char *const md_peer_state_names[MD_PEER_FAILING + 1];

typedef struct md_peer {
    md_bridge *bridge;
    char *host;
    int port;
    md_peer_state state;
    uint64_t sent, dropped; /* messages; datagrams */
    int own_port;           /* that its datagrams come from, or 0 */
    size_t bundle_bytes;

    struct sockaddr_storage address;
    uv_udp_t socket; /* unconnected but on loopback, so that it follows changes of the network */
    uv_udp_t probe;  /* connected, so that the heartbeat learns whether anything listens */
    uv_getaddrinfo_t lookup;
    double looked_up_s, refused_s;
    int error, pending; /* of the last second's sends; handles and requests that libuv still has */
    bool is_connected, looking_up, closed;
    md_osc_writer batch;
} md_peer;

md_peer *md_peer_open(md_bridge *bridge, md_endpoint to);
/* Flushes it, and frees it once libuv has let go. */
void md_peer_close(md_peer *peer);

void md_peer_add(md_peer *peer, const char *bytes, const md_datagram *datagrams, size_t count);
void md_peer_flush(md_peer *peer);
/* Once a second: sends the heartbeat, and brings the state up to date. */
void md_peer_beat(md_peer *peer, const md_buffer *heartbeat);
