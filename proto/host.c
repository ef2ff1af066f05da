#include "proto/host.h"
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>

constexpr int IPV4_AT = 12;

static md_host from_ipv4(const struct in_addr *address) {
    md_host host = MD_LOCALHOST;
    memcpy(host.bytes + IPV4_AT, address, sizeof *address);
    return host;
}

static md_host from_ipv6(const struct in6_addr *address) {
    md_host host = MD_LOCALHOST;
    if (!IN6_IS_ADDR_LOOPBACK(address)) memcpy(host.bytes, address, sizeof host.bytes);
    return host;
}

md_host md_host_of(const struct sockaddr *address) {
    return address->sa_family == AF_INET ? from_ipv4(&((const struct sockaddr_in *)address)->sin_addr)
                                         : from_ipv6(&((const struct sockaddr_in6 *)address)->sin6_addr);
}

bool md_host_parse(const char *text, md_host *host) {
    struct in_addr ipv4;
    struct in6_addr ipv6;
    if (inet_pton(AF_INET, text, &ipv4) == 1)
        *host = from_ipv4(&ipv4);
    else if (inet_pton(AF_INET6, text, &ipv6) == 1)
        *host = from_ipv6(&ipv6);
    else
        return false;
    return true;
}

md_host_text md_host_print(md_host host) {
    md_host_text out;
    bool ipv4 = md_host_is_ipv4(host);
    inet_ntop(ipv4 ? AF_INET : AF_INET6, host.bytes + (ipv4 ? IPV4_AT : 0), out.text, sizeof out.text);
    return out;
}

bool md_host_is_ipv4(md_host host) { return md_subnet_holds((md_subnet){MD_LOCALHOST, 8 * IPV4_AT}, host); }

bool md_host_is_loopback(md_host host) { return md_subnet_holds((md_subnet){MD_LOCALHOST, 8 * IPV4_AT + 8}, host); }

bool md_subnet_parse(const char *text, md_subnet *subnet) {
    md_host_text address;
    size_t length = strcspn(text, "/");
    if (length >= sizeof address.text) return false;
    snprintf(address.text, sizeof address.text, "%.*s", (int)length, text);
    if (!md_host_parse(address.text, &subnet->host)) return false;
    subnet->bits = 128;
    if (!text[length]) return true;
    const char *digits = text + length + 1;
    size_t count = strspn(digits, "0123456789");
    if (count < 1 || count > 3 || digits[count]) return false;
    subnet->bits = (int)strtol(digits, nullptr, 10) + (strchr(address.text, ':') ? 0 : 8 * IPV4_AT);
    return subnet->bits <= 128;
}

bool md_subnet_holds(md_subnet subnet, md_host host) {
    int whole = subnet.bits / 8, rest = subnet.bits % 8;
    return !memcmp(subnet.host.bytes, host.bytes, whole) &&
           (!rest || (subnet.host.bytes[whole] ^ host.bytes[whole]) >> (8 - rest) == 0);
}
