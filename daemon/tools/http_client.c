/* libwebsockets' client loses a body that has no stated length and comes in one piece with its headers. */
#include "daemon/tools/http_client.h"
#include "daemon/net/listeners.h"
#include <stdlib.h>
#include <unistd.h>

constexpr struct timeval PATIENCE = {.tv_sec = 5};
constexpr size_t PIECE_BYTES = 64 << 10;
constexpr size_t LARGEST_REPLY_BYTES = 256 << 20;

static void exchange(int descriptor, md_http_get request, md_buffer *reply) {
    bool is_ipv6 = strchr(request.address, ':');
    md_buffer head = {};
    md_buffer_printf(&head, is_ipv6 ? "GET %s HTTP/1.0\r\nHost: [%s]:%d\r\n" : "GET %s HTTP/1.0\r\nHost: %s:%d\r\n",
                     request.path, request.address, request.port);
    if (request.origin) md_buffer_printf(&head, "Origin: %s\r\n", request.origin);
    md_buffer_add_text(&head, "\r\n");
    ssize_t size = send(descriptor, head.data, head.size, MSG_NOSIGNAL);
    while (size > 0 && reply->size < LARGEST_REPLY_BYTES &&
           (size = recv(descriptor, md_buffer_reserve(reply, PIECE_BYTES), PIECE_BYTES, 0)) > 0)
        reply->size += size;
    md_buffer_free(&head);
}

int md_http_fetch(md_http_get request, md_buffer *body) {
    struct sockaddr_storage to;
    int descriptor = md_address_parse(request.address, request.port, &to) ? socket(to.ss_family, SOCK_STREAM, 0) : -1;
    if (descriptor < 0) return 0;
    setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &PATIENCE, sizeof PATIENCE);
    setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &PATIENCE, sizeof PATIENCE);
    socklen_t size = to.ss_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
    if (!connect(descriptor, (struct sockaddr *)&to, size)) exchange(descriptor, request, body);
    close(descriptor);

    const char *reply = md_buffer_text(body), *gap = strstr(reply, "\r\n\r\n");
    if (!gap || strncmp(reply, "HTTP/", 5)) return 0;
    int status = (int)strtol(reply + strcspn(reply, " "), nullptr, 10);
    md_buffer_drop_front(body, gap + 4 - reply);
    return status;
}
