/* The ports that the daemon holds, each exclusively. */
#pragma once
#include "daemon/bridge.h"

typedef enum : int { MD_PORT_OSC, MD_PORT_HTTP, MD_PORT_OSCQUERY, MD_PORT_HTTPS } md_port_kind;
extern const char *const md_port_names[MD_PORT_HTTPS + 1];

typedef struct md_listener {
    struct md_listener *next;
    md_bridge *bridge;
    md_port_kind kind;
    md_endpoint endpoint; /* with the real port, once it is open */
    struct sockaddr_storage address;
    union uv_any_handle *handle; /* nullptr while the port is busy */
    int batch_size;              /* datagrams of the read in progress */
    bool is_drained;             /* the last read left nothing behind */
    bool awaits_network;         /* this machine did not have its address at the start */
} md_listener;

/* Returns false, and logs why, if a port that the user named is busy or no input opens at all. */
[[nodiscard]] bool md_listeners_open(md_bridge *bridge);
/* Tries the busy default ports again. */
void md_listeners_retry(md_bridge *bridge);
void md_listeners_close(md_bridge *bridge);
void md_listeners_free(md_bridge *bridge);

/* The first open one of a kind, or nullptr. */
const md_listener *md_listener_of(const md_bridge *bridge, md_port_kind kind);
uint64_t md_listeners_kernel_drops(const md_bridge *bridge);

/* Reads an address that needs no look-up: a numeric one, or `localhost`. */
[[nodiscard]] bool md_address_parse(const char *host, int port, struct sockaddr_storage *address);
