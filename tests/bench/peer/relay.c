/* The floor: passes each datagram on unread. Usage: relay IN_PORT OUT_PORT (loopback only) */
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>

static struct sockaddr_in loopback(const char *port) {
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(strtol(port, nullptr, 10)), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

int main(int, char **argv) {
    static char packet[1 << 16];
    struct sockaddr_in from = loopback(argv[1]), to = loopback(argv[2]);
    int in = socket(AF_INET, SOCK_DGRAM, 0), out = socket(AF_INET, SOCK_DGRAM, 0);
    if (in >= 0 && out >= 0 && !setsockopt(in, SOL_SOCKET, SO_RCVBUF, &(int){4 << 20}, sizeof(int)) &&
        !bind(in, (struct sockaddr *)&from, sizeof from) && !connect(out, (struct sockaddr *)&to, sizeof to))
        for (ssize_t size; (size = recv(in, packet, sizeof packet, 0)) >= 0;) send(out, packet, size, 0);
    perror("relay");
    return 1;
}
