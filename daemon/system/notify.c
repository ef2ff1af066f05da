#include "daemon/system/notify.h"
#include "proto/memory.h"
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#include <uv.h>

/* Kept open, or the watchdog would end a daemon that has only run out of descriptors. */
static int notify_socket = -1;

static void open_socket(void) {
    notify_socket = socket(AF_UNIX, SOCK_DGRAM, 0);
    if (notify_socket >= 0) fcntl(notify_socket, F_SETFD, FD_CLOEXEC);
}

void md_notify(const char *state) {
    const char *path = getenv("NOTIFY_SOCKET");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!path || (path[0] != '/' && path[0] != '@') || strlen(path) > sizeof address.sun_path) return;
    size_t length = strlen(path);
    memcpy(address.sun_path, path, length);
    if (path[0] == '@') address.sun_path[0] = '\0'; /* an abstract name */

    static uv_once_t opened = UV_ONCE_INIT;
    uv_once(&opened, open_socket);
    md_buffer message = {};
    md_buffer_add_text(&message, state);
    if (!strcmp(state, "RELOADING=1")) md_buffer_printf(&message, "\nMONOTONIC_USEC=%" PRIu64, uv_hrtime() / 1000);
    sendto(notify_socket, message.data, message.size, MSG_DONTWAIT | MSG_NOSIGNAL, (struct sockaddr *)&address,
           offsetof(struct sockaddr_un, sun_path) + length);
    md_buffer_free(&message);
}

double md_watchdog_period_s(void) {
    const char *period_us = getenv("WATCHDOG_USEC"), *watched = getenv("WATCHDOG_PID");
    if (!period_us || (watched && strtol(watched, nullptr, 10) != getpid())) return 0;
    long long microseconds = strtoll(period_us, nullptr, 10);
    return microseconds > 0 ? (double)microseconds / 1e6 : 0;
}
