/* Network addresses as plain values. */
#pragma once
#include <stdint.h>
#include <string.h>

/* IPv6, with IPv4 mapped into it. */
typedef struct {
    uint8_t bytes[16];
} md_host;

typedef struct {
    md_host host;
    int bits; /* of the IPv6 form, 0 to 128 */
} md_subnet;

typedef struct {
    char text[46];
} md_host_text;

typedef enum : uint8_t { MD_OVER_UDP, MD_OVER_WEBSOCKET } md_transport;

/* Where a frame came from. */
typedef struct {
    md_host host;
    md_transport transport;
} md_origin;

constexpr md_host MD_LOCALHOST = {{[10] = 0xff, 0xff, 127, 0, 0, 1}};

struct sockaddr;
/* ::1 counts as 127.0.0.1, so that this machine is one host. */
md_host md_host_of(const struct sockaddr *address);
[[nodiscard]] bool md_host_parse(const char *text, md_host *host);
md_host_text md_host_print(md_host host);
static inline bool md_host_equal(md_host a, md_host b) { return !memcmp(&a, &b, sizeof a); }
bool md_host_is_ipv4(md_host host);
bool md_host_is_loopback(md_host host);

/* An address, or ADDRESS/BITS. */
[[nodiscard]] bool md_subnet_parse(const char *text, md_subnet *subnet);
bool md_subnet_holds(md_subnet subnet, md_host host);
