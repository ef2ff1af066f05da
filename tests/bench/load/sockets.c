#include "tests/bench/load/sockets.h"
#include <arpa/inet.h>
#include <netinet/tcp.h>

constexpr int READ_BYTES = 1 << 18;

void need(bool condition, const char *what) {
    if (condition) return;
    perror(what);
    exit(1);
}

static int open_socket(int type, int port, bool listens) {
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int descriptor = socket(AF_INET, type, 0);
    need(descriptor >= 0, "socket");
    need(!(listens ? bind : connect)(descriptor, (struct sockaddr *)&address, sizeof address), "bind or connect");
    return descriptor;
}

int udp_to(int port) { return open_socket(SOCK_DGRAM, port, false); }

int udp_at(int port) {
    int descriptor = open_socket(SOCK_DGRAM | SOCK_NONBLOCK, port, true);
    setsockopt(descriptor, SOL_SOCKET, SO_RCVBUF, &(int){8 << 20}, sizeof(int));
    setsockopt(descriptor, SOL_SOCKET, SO_TIMESTAMPNS, &(int){1}, sizeof(int));
    return descriptor;
}

websocket websocket_open(int port, const char *path, bool is_secure) {
    websocket self = {.descriptor = open_socket(SOCK_STREAM, port, false)};
    setsockopt(self.descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    self.bio = BIO_new_socket(self.descriptor, BIO_CLOSE);
    if (is_secure) self.bio = BIO_push(BIO_new_ssl(SSL_CTX_new(TLS_client_method()), true), self.bio);
    BIO_printf(self.bio,
               "GET %s HTTP/1.1\r\nHost: 127.0.0.1:%d\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
               "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n",
               path, port);
    char reply[1024] = "";
    for (size_t size = 0; !strstr(reply, "\r\n\r\n"); size++)
        need(size < sizeof reply - 1 && BIO_read(self.bio, reply + size, 1) == 1, "the WebSocket's handshake");
    need(!strncmp(reply, "HTTP/1.1 101", 12), reply);
    return self;
}

void websocket_send(websocket *self, const md_buffer *text) {
    unsigned char frame[4096], *mask = frame + 4, *payload = mask + 4;
    need(text->size >= 126 && text->size <= sizeof frame - 8, "a message of an unusual size");
    memcpy(frame, (unsigned char[]){0x81, 0x80 | 126, text->size >> 8, text->size & 255, 0x5a, 0x17, 0xc3, 0x8e}, 8);
    for (size_t i = 0; i < text->size; i++) payload[i] = text->data[i] ^ mask[i % 4];
    need(BIO_write(self->bio, frame, (int)text->size + 8) > 0, "writing to a WebSocket");
}

void websocket_read(websocket *self, websocket_reader *read, void *context) {
    md_buffer *unread = &self->unread;
    int got = BIO_read(self->bio, md_buffer_reserve(unread, READ_BYTES), READ_BYTES);
    need(got > 0, "reading from a WebSocket");
    unread->size += got;
    size_t at = 0;
    while (unread->size - at >= 4) {
        const unsigned char *header = (unsigned char *)unread->data + at;
        size_t start = at + (header[1] < 126 ? 2 : 4), size = header[1] < 126 ? header[1] : header[2] << 8 | header[3];
        if (start + size > unread->size) break;
        at = start + size;
        char next = unread->data[at];
        unread->data[at] = '\0';
        read(context, unread->data + start, size);
        unread->data[at] = next;
    }
    md_buffer_drop_front(unread, at);
}
