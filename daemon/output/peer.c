#include "daemon/output/peer.h"
#include "daemon/net/listeners.h"
#include "daemon/system/platform.h"
#include <stdlib.h>

const char *const md_peer_state_names[] = {"unresolved", "ok", "refused", "failing"};

constexpr double LOOK_UP_AGAIN_S = 2;
constexpr double LOOK_UP_ANEW_S = 30;
constexpr double REFUSAL_LASTS_S = 1.5;
constexpr size_t FULL_BATCH_BYTES = 60000;
constexpr int SEND_BUFFER_BYTES = 1 << 20;

static const struct sockaddr *address_of(const md_peer *peer) { return (const struct sockaddr *)&peer->address; }

static void set_state(md_peer *peer, md_peer_state state, const char *why) {
    md_bridge *bridge = peer->bridge;
    bool was_trouble = peer->state > MD_PEER_OK;
    if (state != peer->state && (state != MD_PEER_OK || was_trouble))
        md_log_limited(&bridge->presence_log, bridge->now_s, state == MD_PEER_FAILING ? MD_WARNING : MD_INFO,
                       "OSC to %s:%d: %s", peer->host, peer->port, why);
    peer->state = state;
}

static void let_go(md_peer *peer) {
    if (--peer->pending) return;
    md_osc_writer_free(&peer->batch);
    free(peer->host);
    free(peer);
}

static void handle_closed(uv_handle_t *handle) { let_go(handle->data); }

static void probe_room(uv_handle_t *, size_t, uv_buf_t *buffer) {
    static char ignored[64];
    *buffer = uv_buf_init(ignored, sizeof ignored);
}

static void probe_heard(uv_udp_t *probe, ssize_t result, const uv_buf_t *, const struct sockaddr *, unsigned) {
    md_peer *peer = probe->data;
    if (result >= 0) return;
    peer->refused_s = peer->bridge->now_s;
    set_state(peer, MD_PEER_REFUSED, "nothing listens there yet; sending anyway");
}

static void aim_at(md_peer *peer, const struct sockaddr *address) {
    bool is_ipv4 = address->sa_family == AF_INET;
    memcpy(&peer->address, address, is_ipv4 ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6));
    ((struct sockaddr_in *)&peer->address)->sin_port = htons(peer->port); /* in the same place for IPv6 */
    peer->bundle_bytes = md_host_is_loopback(md_host_of(address)) ? MD_OSC_LOOPBACK_BYTES : MD_OSC_NETWORK_BYTES;
    uv_udp_connect(&peer->probe, nullptr);
    if (peer->state == MD_PEER_UNRESOLVED) peer->state = MD_PEER_OK;
}

/* It can fail for want of descriptors, and is then tried again with each heartbeat. */
static void open_socket(md_peer *peer) {
    struct sockaddr_storage own = {.ss_family = peer->address.ss_family};
    if (peer->own_port || !own.ss_family || (peer->error = uv_udp_bind(&peer->socket, (struct sockaddr *)&own, 0)))
        return;
    uv_udp_set_broadcast(&peer->socket, true);
    uv_send_buffer_size((uv_handle_t *)&peer->socket, &(int){SEND_BUFFER_BYTES});
    uv_udp_getsockname(&peer->socket, (struct sockaddr *)&own, &(int){sizeof own});
    peer->own_port = ntohs(((struct sockaddr_in *)&own)->sin_port);
    /* That saves finding the route for each datagram, where neither the address nor the route can change. */
    peer->is_connected = isinf(peer->looked_up_s) && md_host_is_loopback(md_host_of(address_of(peer))) &&
                         !uv_udp_connect(&peer->socket, address_of(peer));
}

static void looked_up(uv_getaddrinfo_t *request, int status, struct addrinfo *found) {
    md_peer *peer = request->data;
    const struct addrinfo *chosen = found;
    /* Max, Pd and TouchDesigner listen on IPv4. */
    for (const struct addrinfo *next = found; next && chosen->ai_family != AF_INET; next = next->ai_next)
        if (next->ai_family == AF_INET) chosen = next;
    if (chosen && !peer->closed) {
        md_host host = md_host_of(chosen->ai_addr);
        if (peer->state == MD_PEER_UNRESOLVED)
            md_log(MD_INFO, "OSC to %s:%d: the name resolves to %s", peer->host, peer->port, md_host_print(host).text);
        aim_at(peer, chosen->ai_addr);
        open_socket(peer);
    } else if (!peer->closed && peer->looked_up_s < 0) {
        md_log(MD_WARNING, "OSC to %s:%d: %s; trying again until it resolves", peer->host, peer->port,
               uv_strerror(status));
    }
    peer->looked_up_s = peer->bridge->now_s;
    peer->looking_up = false;
    uv_freeaddrinfo(found);
    let_go(peer);
}

static void look_up(md_peer *peer) {
    struct addrinfo hints = {.ai_family = peer->address.ss_family, .ai_socktype = SOCK_DGRAM};
    peer->looking_up = !uv_getaddrinfo(&peer->bridge->loop, &peer->lookup, looked_up, peer->host, nullptr, &hints);
    peer->pending += peer->looking_up;
}

md_peer *md_peer_open(md_bridge *bridge, md_endpoint to) {
    md_peer *peer = md_alloc(sizeof *peer);
    *peer = (md_peer){.bridge = bridge,
                      .host = md_strdup(to.host),
                      .port = to.port,
                      .bundle_bytes = MD_OSC_NETWORK_BYTES,
                      .looked_up_s = -1,
                      .refused_s = -INFINITY,
                      .pending = 2};
    uv_udp_init(&bridge->loop, &peer->socket);
    uv_udp_init(&bridge->loop, &peer->probe);
    peer->socket.data = peer->probe.data = peer->lookup.data = peer;
    struct sockaddr_storage address;
    if (md_address_parse(to.host, to.port, &address)) {
        peer->looked_up_s = INFINITY;
        aim_at(peer, (struct sockaddr *)&address);
        open_socket(peer);
    } else {
        look_up(peer);
    }
    return peer;
}

void md_peer_close(md_peer *peer) {
    md_peer_flush(peer);
    peer->closed = true;
    if (peer->looking_up) uv_cancel((uv_req_t *)&peer->lookup);
    uv_close((uv_handle_t *)&peer->socket, handle_closed);
    uv_close((uv_handle_t *)&peer->probe, handle_closed);
}

void md_peer_add(md_peer *peer, const char *bytes, const md_datagram *datagrams, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        size += datagrams[i].size;
        peer->sent += datagrams[i].messages;
    }
    if (peer->batch.bytes.size + size > FULL_BATCH_BYTES) md_peer_flush(peer);
    md_buffer_add(&peer->batch.bytes, bytes, size);
    md_buffer_add(&peer->batch.datagrams, datagrams, count * sizeof *datagrams);
}

void md_peer_flush(md_peer *peer) {
    size_t count = md_osc_count(&peer->batch);
    if (!count) return;
    const struct sockaddr *to = peer->is_connected ? nullptr : address_of(peer);
    peer->dropped += peer->own_port ? md_send_datagrams(&peer->socket, to, peer->batch.bytes.data,
                                                        md_osc_datagrams(&peer->batch), count, &peer->error)
                                    : count;
    md_osc_start(&peer->batch, 0);
}

static int send_heartbeat(md_peer *peer, const md_buffer *heartbeat) {
    struct sockaddr_storage own = {.ss_family = peer->address.ss_family};
    if (uv_udp_getpeername(&peer->probe, (struct sockaddr *)&own, &(int){sizeof own})) {
        uv_udp_bind(&peer->probe, (struct sockaddr *)&own, 0);
        uv_udp_set_broadcast(&peer->probe, true);
        int error = uv_udp_connect(&peer->probe, address_of(peer));
        if (error) return error;
        uv_udp_recv_start(&peer->probe, probe_room, probe_heard);
    }
    int result =
        uv_udp_try_send(&peer->probe, &(uv_buf_t){.base = heartbeat->data, .len = heartbeat->size}, 1, nullptr);
    if (result < 0) uv_udp_connect(&peer->probe, nullptr); /* this machine's own address may have changed */
    return result < 0 && result != UV_ECONNREFUSED ? result : 0;
}

void md_peer_beat(md_peer *peer, const md_buffer *heartbeat) {
    double now_s = peer->bridge->now_s;
    if (!peer->looking_up &&
        now_s - peer->looked_up_s >= (peer->state == MD_PEER_OK ? LOOK_UP_ANEW_S : LOOK_UP_AGAIN_S))
        look_up(peer);
    if (peer->state == MD_PEER_UNRESOLVED) return;
    open_socket(peer);
    int error = send_heartbeat(peer, heartbeat);
    if (error || peer->error)
        set_state(peer, MD_PEER_FAILING, uv_strerror(error ? error : peer->error));
    else if (now_s - peer->refused_s > REFUSAL_LASTS_S)
        set_state(peer, MD_PEER_OK, "it is getting through");
    peer->error = 0;
}
