#include "daemon/tools/link.h"
#include "daemon/system/log.h"
#include "daemon/tools/websocket_client.h"
#include "proto/host.h"
#include <errno.h>
#include <netdb.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <uv.h>

constexpr double SHORTEST_SLEEP_S = 1e-4; /* a packet leaves this much early rather than cost a sleep */
constexpr double LONGEST_SLEEP_S = 0.5;   /* so that pings get their answer */

struct md_link {
    md_url url;
    int socket;
    md_websocket_client *websocket;
    uint64_t started_ns;
    bool failed, warned;
};

bool md_url_parse(const char *text, md_url *url, md_error *error) {
    if (!text) return md_fail(error, "say where to send: --to udp://127.0.0.1:8000 or --to ws://127.0.0.1:8901");
    *url = (md_url){text, .is_websocket = !strncmp(text, "ws://", 5)};
    bool good = url->is_websocket || !strncmp(text, "udp://", 6);
    if (good) {
        const char *host = strstr(text, "//") + 2;
        bool bracketed = *host == '[';
        host += bracketed;
        size_t length = strcspn(host, bracketed ? "]" : ":/?");
        const char *colon = host + length + (bracketed && host[length]);
        size_t digits = *colon == ':' ? strspn(colon + 1, "0123456789") : 0;
        snprintf(url->host, sizeof url->host, "%.*s", (int)length, host);
        url->port = digits && digits <= 5 ? (int)strtol(colon + 1, nullptr, 10) : 0;
        url->path = digits ? colon + 1 + digits : "";
        good = length && length < sizeof url->host && url->port > 0 && url->port <= UINT16_MAX &&
               (url->is_websocket ? strchr("/?", *url->path) != nullptr : !*url->path || !strcmp(url->path, "/"));
    }
    return good || md_fail(error, "--to takes udp://HOST:PORT or ws://HOST:PORT, not \"%s\"", text);
}

static bool fail(md_link *link, const char *doing, const char *why) {
    if (!link->failed) md_log(MD_ERROR, "cannot %s to %s: %s", doing, link->url.text, why);
    link->failed = true;
    return false;
}

static bool connect_udp(md_link *link, const struct addrinfo *address) {
    link->socket = socket(address->ai_family, SOCK_DGRAM, 0);
    return (link->socket >= 0 && !setsockopt(link->socket, SOL_SOCKET, SO_BROADCAST, &(int){1}, sizeof(int)) &&
            !connect(link->socket, address->ai_addr, address->ai_addrlen)) ||
           fail(link, "send", strerror(errno));
}

static bool connect_websocket(md_link *link, const struct addrinfo *address) {
    md_host_text numeric;
    md_error error;
    getnameinfo(address->ai_addr, address->ai_addrlen, numeric.text, sizeof numeric.text, nullptr, 0, NI_NUMERICHOST);
    link->websocket = md_websocket_client_open(numeric.text, link->url.host, link->url.port, link->url.path, &error);
    return link->websocket || fail(link, "connect", error.text);
}

static bool connect_link(md_link *link) {
    char port[8];
    snprintf(port, sizeof port, "%d", link->url.port);
    struct addrinfo *found;
    int failure = getaddrinfo(link->url.host, port, &(struct addrinfo){.ai_socktype = SOCK_DGRAM}, &found);
    if (failure) return fail(link, "connect", gai_strerror(failure));
    /* IPv4 if the name has it, since that is what sensors use and every receiver listens to. */
    const struct addrinfo *address = found;
    for (const struct addrinfo *other = found->ai_next; other && address->ai_family != AF_INET; other = other->ai_next)
        if (other->ai_family == AF_INET) address = other;
    bool good = (link->url.is_websocket ? connect_websocket : connect_udp)(link, address);
    freeaddrinfo(found);
    return good;
}

md_link *md_link_open(const md_url *url) {
    signal(SIGPIPE, SIG_IGN);
    md_link *link = md_alloc(sizeof *link);
    *link = (md_link){*url, .socket = -1};
    if (!connect_link(link)) {
        (void)md_link_close(link);
        return nullptr;
    }
    return link;
}

bool md_link_flush(md_link *link) {
    md_error error;
    return !link->failed &&
           (!link->websocket || md_websocket_client_flush(link->websocket, &error) || fail(link, "send", error.text));
}

bool md_link_wait(md_link *link, double time_s) {
    if (!link->started_ns) link->started_ns = uv_hrtime();
    for (bool flushed = false; !link->failed; flushed = !flushed) {
        double ahead_s = time_s - (double)(uv_hrtime() - link->started_ns) / 1e9;
        if (ahead_s < SHORTEST_SLEEP_S) return true;
        if (flushed)
            nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * md_min(ahead_s, LONGEST_SLEEP_S))}, nullptr);
        else
            md_link_flush(link);
    }
    return false;
}

/* A refusal is about an earlier datagram. A sensor would carry on, and so does the tool. */
static void send_datagram(md_link *link, const char *bytes, size_t size) {
    while (!link->failed && send(link->socket, bytes, size, 0) < 0) {
        if (errno == ECONNREFUSED && !link->warned) {
            md_log(MD_WARNING, "nothing listens at %s yet; sending anyway", link->url.text);
            link->warned = true;
        } else if (errno != ECONNREFUSED && errno != EINTR) {
            fail(link, "send", strerror(errno));
        }
    }
}

static void send_message(md_link *link, const char *bytes, size_t size, bool is_text) {
    if (!link->failed && md_websocket_client_add(link->websocket, bytes, size, is_text)) md_link_flush(link);
}

void md_link_send_osc(md_link *link, const md_osc_writer *osc) {
    const char *bytes = osc->bytes.data;
    for (size_t i = 0; i < md_osc_count(osc); bytes += md_osc_datagrams(osc)[i++].size) {
        if (link->websocket)
            send_message(link, bytes, md_osc_datagrams(osc)[i].size, false);
        else
            send_datagram(link, bytes, md_osc_datagrams(osc)[i].size);
    }
}

void md_link_send_json(md_link *link, const md_buffer *json) { send_message(link, json->data, json->size, true); }

bool md_link_close(md_link *link) {
    bool good = md_link_flush(link);
    if (link->websocket) md_websocket_client_close(link->websocket);
    if (link->socket >= 0) close(link->socket);
    free(link);
    return good;
}
