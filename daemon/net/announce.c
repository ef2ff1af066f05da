/* Decides what to announce, and passes it down a pipe to a thread that is started only once there is something. */
#include "daemon/net/announce.h"
#include "daemon/net/announce_avahi.h"
#include <net/if.h>
#include <stdlib.h>
#include <unistd.h>

struct md_announcer {
    md_bridge *bridge;
    md_announcement told;
    bool has_thread;
    uv_thread_t thread;
    uv_file pipe[2];
    uv_async_t thread_ended;
};

md_announcer *md_announcer_new(md_bridge *bridge) {
    md_announcer *announcer = md_alloc(sizeof *announcer);
    announcer->bridge = bridge;
    return announcer;
}

/* Only where it can be reached: on the interface that has its address, and never for loopback. */
static md_announced_port reach_of(const md_listener *listener) {
    const struct sockaddr *address = (const struct sockaddr *)&listener->address;
    md_host host = md_host_of(address);
    if (md_host_is_loopback(host)) return (md_announced_port){};
    md_announced_port reach = {listener->endpoint.port, .family = md_host_is_ipv4(host) ? AF_INET : AF_INET6};
    md_host_text text = md_host_print(host);
    if (!strcmp(text.text, "::")) reach.family = AF_UNSPEC;
    if (!strcmp(text.text, "::") || !strcmp(text.text, "0.0.0.0")) return reach;

    md_access *access = &listener->bridge->access;
    md_access_refresh(access);
    for (int i = 0; i < access->interface_count; i++) {
        const uv_interface_address_t *interface = &access->interfaces[i];
        if (!interface->is_internal && md_host_equal(host, md_host_of((const struct sockaddr *)&interface->address)))
            reach.interface = (int)if_nametoindex(interface->name);
    }
    return reach.interface ? reach : (md_announced_port){};
}

static void run_thread(void *context) {
    md_announcer *announcer = context;
    md_avahi_serve(announcer->pipe[0]);
    uv_async_send(&announcer->thread_ended);
}

static void free_announcer(uv_handle_t *handle) { free(handle->data); }

static void join_thread(uv_async_t *handle) {
    md_announcer *announcer = handle->data;
    uv_thread_join(&announcer->thread);
    close(announcer->pipe[0]);
    uv_close((uv_handle_t *)handle, free_announcer);
}

static bool start_thread(md_announcer *announcer) {
    if (uv_pipe(announcer->pipe, 0, UV_NONBLOCK_PIPE)) return false;
    /* The thread ends only once the pipe is closed, so it cannot use the handle before this has made it. */
    announcer->has_thread = !uv_thread_create(&announcer->thread, run_thread, announcer);
    if (announcer->has_thread) uv_async_init(&announcer->bridge->loop, &announcer->thread_ended, join_thread);
    for (int end = 0; end < 2 && !announcer->has_thread; end++) close(announcer->pipe[end]);
    announcer->thread_ended.data = announcer;
    return announcer->has_thread;
}

/* What fails here is tried again at the next update. */
void md_announcer_update(md_announcer *announcer) {
    md_announcement wanted = {};
    const md_bridge *bridge = announcer->bridge;
    for (const md_listener *listener = bridge->listeners; listener; listener = listener->next)
        if (bridge->settings->announce && listener->handle && listener->kind != MD_PORT_HTTPS &&
            !wanted.ports[listener->kind].port)
            wanted.ports[listener->kind] = reach_of(listener);
    if (!memcmp(&wanted, &announcer->told, sizeof wanted) || !(announcer->has_thread || start_thread(announcer)))
        return;
    if (write(announcer->pipe[1], &wanted, sizeof wanted) == sizeof wanted) announcer->told = wanted;
}

void md_announcer_close(md_announcer *announcer) {
    announcer->has_thread ? (void)close(announcer->pipe[1]) : free(announcer);
}
