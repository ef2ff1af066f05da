#include "daemon/net/listeners.h"
#include "daemon/net/server.h"
#include "daemon/output/destinations.h"
#include "daemon/system/platform.h"
#include <stdlib.h>
#include <strings.h>

const char *const md_port_names[] = {"osc", "http", "oscquery", "https"};
static const char *const options[] = {"--osc-in", "--http", "--oscquery", "--https"};

constexpr int RECEIVE_BUFFER_BYTES = 8 << 20;
constexpr size_t DATAGRAM_BYTES = 64 << 10;
constexpr int BATCH_DATAGRAMS = 20; /* the most that libuv reads at once */
constexpr double PAUSE_S = 20e-6;

bool md_address_parse(const char *host, int port, struct sockaddr_storage *address) {
    return !uv_ip4_addr(strcasecmp(host, "localhost") ? host : "127.0.0.1", port, (struct sockaddr_in *)address) ||
           !uv_ip6_addr(host, port, (struct sockaddr_in6 *)address);
}

static int port_of(const struct sockaddr *address) {
    return ntohs(((const struct sockaddr_in *)address)->sin_port); /* in the same place for IPv6 */
}

/* Looking for a datagram that is not there costs a tenth of a frame's time. After a pause there is seldom a second, so
 * only one is asked for; and after a batch that was not full libuv gets no room, or it would read on until a read
 * failed. Whatever is left wakes the loop again. */
static void give_room(uv_handle_t *handle, size_t, uv_buf_t *buffer) {
    static char room[BATCH_DATAGRAMS * DATAGRAM_BYTES];
    md_listener *listener = handle->data;
    md_bridge *bridge = listener->bridge;
    *buffer = uv_buf_init(room, 0);
    if (!listener->is_drained) {
        double active_s = bridge->now_s;
        buffer->len = md_bridge_clock(bridge) - active_s > PAUSE_S ? DATAGRAM_BYTES : sizeof room;
    }
    listener->is_drained = false;
    listener->batch_size = 0;
}

static void receive(uv_udp_t *socket, ssize_t size, const uv_buf_t *buffer, const struct sockaddr *from,
                    unsigned flags) {
    md_listener *listener = socket->data;
    md_bridge *bridge = listener->bridge;
    if (flags & UV_UDP_MMSG_FREE) {
        listener->is_drained = listener->batch_size < BATCH_DATAGRAMS;
        md_bridge_flush(bridge);
    }
    if (size < 0 || !from) return;
    listener->batch_size++;
    md_origin origin = {md_host_of(from), MD_OVER_UDP};
    if (!md_destinations_sent(bridge->destinations, origin.host, port_of(from)))
        md_bridge_receive(bridge, buffer->base, size, true, origin);
}

static void free_handle(uv_handle_t *handle) { free(handle); }

static void accept_connection(uv_stream_t *socket, int status) {
    md_listener *listener = socket->data;
    if (status < 0) {
        md_log_limited(&listener->bridge->refusals.warning_log, md_bridge_clock(listener->bridge), MD_WARNING,
                       "cannot accept a connection: %s", uv_strerror(status));
        return;
    }
    uv_tcp_t *client = md_alloc(sizeof *client);
    uv_tcp_init(socket->loop, client);
    if (!uv_accept(socket, (uv_stream_t *)client)) md_server_adopt(listener->bridge->server, listener, client);
    uv_close((uv_handle_t *)client, free_handle);
}

static int bind_udp(uv_loop_t *loop, uv_udp_t *socket, struct sockaddr *address) {
    uv_udp_init_ex(loop, socket, AF_UNSPEC | UV_UDP_RECVMMSG);
    int error = uv_udp_bind(socket, address, 0);
    if (error) return error;
    uv_recv_buffer_size((uv_handle_t *)socket, &(int){RECEIVE_BUFFER_BYTES});
    uv_udp_getsockname(socket, address, &(int){sizeof(struct sockaddr_storage)});
    return uv_udp_recv_start(socket, give_room, receive);
}

static int bind_tcp(uv_loop_t *loop, uv_tcp_t *socket, struct sockaddr *address) {
    uv_tcp_init(loop, socket);
    int error = uv_tcp_bind(socket, address, 0);
    if (!error) error = uv_listen((uv_stream_t *)socket, SOMAXCONN, accept_connection);
    return error ? error : uv_tcp_getsockname(socket, address, &(int){sizeof(struct sockaddr_storage)});
}

static void log_open(const md_listener *listener) {
    const char *host = listener->endpoint.host;
    int port = listener->endpoint.port;
    bool is_ipv6 = strchr(host, ':'), is_everywhere = !strcmp(host, "0.0.0.0") || !strcmp(host, "::");
    md_log(MD_INFO, "listening for %s on %s%s%s:%d", md_port_names[listener->kind], is_ipv6 ? "[" : "", host,
           is_ipv6 ? "]" : "", port);
    if (listener->kind == MD_PORT_HTTP)
        md_log(MD_INFO,
               is_ipv6 && !is_everywhere ? "the dashboard is at http://[%s]:%d/" : "the dashboard is at http://%s:%d/",
               is_everywhere ? "localhost" : host, port);
}

static int open_port(md_listener *listener) {
    uv_loop_t *loop = &listener->bridge->loop;
    union uv_any_handle *handle = md_alloc(sizeof *handle);
    struct sockaddr *address = (struct sockaddr *)&listener->address;
    int error =
        listener->kind == MD_PORT_OSC ? bind_udp(loop, &handle->udp, address) : bind_tcp(loop, &handle->tcp, address);
    handle->handle.data = listener;
    if (error) {
        uv_close(&handle->handle, free_handle);
        return error;
    }
    listener->handle = handle;
    listener->endpoint.port = port_of(address);
    log_open(listener);
    return 0;
}

/* Before the loop runs, a name may be looked up on the spot. */
static int resolve(md_listener *listener) {
    if (md_address_parse(listener->endpoint.host, listener->endpoint.port, &listener->address)) return 0;
    uv_getaddrinfo_t lookup;
    int error = uv_getaddrinfo(&listener->bridge->loop, &lookup, nullptr, listener->endpoint.host, nullptr,
                               &(struct addrinfo){.ai_family = AF_INET});
    if (error) return error;
    memcpy(&listener->address, lookup.addrinfo->ai_addr, sizeof(struct sockaddr_in));
    ((struct sockaddr_in *)&listener->address)->sin_port = htons(listener->endpoint.port);
    uv_freeaddrinfo(lookup.addrinfo);
    return 0;
}

static bool open_at_start(md_listener *listener) {
    int error = resolve(listener);
    if (!error) error = open_port(listener);
    if (!error) return true;
    md_endpoint wanted = listener->endpoint;
    /* An address that this machine does not have yet may come with the network. */
    listener->awaits_network = error == UV_EADDRNOTAVAIL;
    bool can_wait = wanted.is_default || listener->awaits_network;
    md_log(can_wait ? MD_WARNING : MD_ERROR, "cannot listen on %s port %d of %s: %s. %s with %s%s",
           listener->kind == MD_PORT_OSC ? "UDP" : "TCP", wanted.port, wanted.host, uv_strerror(error),
           error == UV_EADDRINUSE ? "Close the program that holds it (Max, Pd or another motiond), or choose another"
                                  : "Choose another",
           options[listener->kind], can_wait ? "; meanwhile it is tried again every second" : "");
    return can_wait;
}

bool md_listeners_open(md_bridge *bridge) {
    const md_settings *settings = bridge->started;
    md_endpoints kinds[] = {settings->osc_in, settings->http, settings->oscquery,
                            md_server_has_tls(bridge->server) ? settings->https : (md_endpoints){}};
    md_listener **link = &bridge->listeners;
    for (md_port_kind kind = 0; kind <= MD_PORT_HTTPS; kind++) {
        for (int i = 0; i < kinds[kind].count; i++) {
            md_listener *listener = *link = md_alloc(sizeof *listener);
            *listener = (md_listener){.bridge = bridge, .kind = kind, .endpoint = kinds[kind].items[i]};
            link = &listener->next;
            if (!open_at_start(listener)) return false;
        }
    }
    for (const md_listener *listener = bridge->listeners; listener; listener = listener->next)
        if (listener->kind <= MD_PORT_HTTP && (listener->handle || listener->awaits_network)) return true;
    md_log(MD_ERROR, "no input is open, so no sensor could be heard: give --osc-in or --http a free port");
    return false;
}

void md_listeners_retry(md_bridge *bridge) {
    for (md_listener *listener = bridge->listeners; listener; listener = listener->next)
        if (!listener->handle && listener->address.ss_family) open_port(listener);
}

void md_listeners_close(md_bridge *bridge) {
    for (md_listener *listener = bridge->listeners; listener; listener = listener->next) {
        if (listener->handle) uv_close(&listener->handle->handle, free_handle);
        listener->handle = nullptr;
    }
}

void md_listeners_free(md_bridge *bridge) {
    for (md_listener *listener = bridge->listeners, *next; listener; listener = next) {
        next = listener->next;
        free(listener);
    }
}

const md_listener *md_listener_of(const md_bridge *bridge, md_port_kind kind) {
    const md_listener *listener = bridge->listeners;
    while (listener && (listener->kind != kind || !listener->handle)) listener = listener->next;
    return listener;
}

uint64_t md_listeners_kernel_drops(const md_bridge *bridge) {
    uint64_t drops = 0;
    for (const md_listener *listener = bridge->listeners; listener; listener = listener->next)
        if (listener->handle && listener->kind == MD_PORT_OSC) drops += md_kernel_drops(&listener->handle->udp);
    return drops;
}
