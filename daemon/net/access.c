#include "daemon/net/access.h"
#include "config/files.h"
#include "daemon/system/log.h"
#include <openssl/crypto.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

constexpr int TOKEN_BYTES = 16;
constexpr uint64_t INTERFACES_KEEP_NS = 2'000'000'000;

#define WITH_TOKEN "add ?token= or a bearer header, with the token from the link that `motiond status` prints"

char *md_token_read(const char *state_dir) {
    char *path = md_format("%s/token", state_dir), *token = md_read_text_file(path, 1024, &(md_error){});
    free(path);
    if (token) token[strcspn(token, " \t\r\n")] = '\0';
    if (token && *token) return token;
    free(token);
    return nullptr;
}

static char *make_token(const char *state_dir) {
    unsigned char random[TOKEN_BYTES];
    if (uv_random(nullptr, nullptr, random, sizeof random, 0, nullptr)) abort();
    md_buffer token = {};
    for (int i = 0; i < TOKEN_BYTES; i++) md_buffer_printf(&token, "%02x", random[i]);
    char *path = md_format("%s/token", state_dir), *line = md_format("%s\n", md_buffer_text(&token));
    md_error error;
    if (!md_replace_file(path, line, &error))
        md_log(MD_WARNING, "%s; until --state-dir names a folder to write in, only this machine can read", error.text);
    free(line);
    free(path);
    return token.data;
}

void md_access_start(md_access *access, const md_settings *settings) {
    *access = (md_access){.settings = settings, .token = md_token_read(settings->state_dir)};
    if (!access->token) access->token = make_token(settings->state_dir);
}

void md_access_free(md_access *access) {
    uv_free_interface_addresses(access->interfaces, access->interface_count);
    free(access->token);
}

/* Networks come and go while the daemon runs. */
void md_access_refresh(md_access *access) {
    if (access->listed_ns && uv_hrtime() - access->listed_ns < INTERFACES_KEEP_NS) return;
    access->listed_ns = uv_hrtime();
    uv_os_gethostname(access->hostname, &(size_t){sizeof access->hostname});
    uv_interface_address_t *interfaces;
    int count;
    if (uv_interface_addresses(&interfaces, &count)) return;
    uv_free_interface_addresses(access->interfaces, access->interface_count);
    access->interfaces = interfaces;
    access->interface_count = count;
}

static bool on_interface(md_access *access, md_host host, bool whole_subnet) {
    md_access_refresh(access);
    for (int i = 0; i < access->interface_count; i++) {
        const uv_interface_address_t *interface = &access->interfaces[i];
        md_subnet subnet = {md_host_of((const struct sockaddr *)&interface->address), 128};
        const uint8_t *mask = md_host_is_ipv4(subnet.host) ? (const uint8_t *)&interface->netmask.netmask4.sin_addr
                                                           : interface->netmask.netmask6.sin6_addr.s6_addr;
        for (int byte = 0; whole_subnet && byte < (md_host_is_ipv4(subnet.host) ? 4 : 16); byte++)
            subnet.bits -= 8 - __builtin_popcount(mask[byte]);
        if (!interface->is_internal && md_subnet_holds(subnet, host)) return true;
    }
    return false;
}

bool md_is_this_machine(md_access *access, md_host host) {
    return md_host_is_loopback(host) || on_interface(access, host, false);
}

static bool is_listed(md_subnets subnets, md_host host) {
    for (int i = 0; i < subnets.count; i++)
        if (md_subnet_holds(subnets.items[i], host)) return true;
    return false;
}

bool md_is_private(md_host host) {
#define IPV4(a, b, bits)                                                                                               \
    {                                                                                                                  \
        {{[10] = 0xff, 0xff, a, b}}, 96 + (bits)                                                                       \
    }
    static md_subnet ranges[] = {IPV4(192, 168, 16), IPV4(10, 0, 8), IPV4(172, 16, 12),
                                 IPV4(169, 254, 16), {{{0xfc}}, 7},  {{{0xfe, 0x80}}, 10}};
    return is_listed((md_subnets){ranges, MD_COUNT(ranges)}, host);
}

bool md_may_publish(md_access *access, md_host host) {
    if (access->settings->access.allow.count) return is_listed(access->settings->access.allow, host);
    return md_host_is_loopback(host) || md_is_private(host) || on_interface(access, host, true);
}

bool md_may_command_by_osc(md_access *access, md_host host) {
    return md_is_this_machine(access, host) || is_listed(access->settings->access.control, host);
}

typedef struct {
    char text[UV_MAXHOSTNAMESIZE];
} host_name;

/* The name in NAME, NAME:PORT or [ADDRESS]:PORT; empty for anything else. */
static host_name name_in(const char *authority) {
    host_name name = {};
    bool bracketed = *authority == '[';
    size_t length = strcspn(authority + bracketed, bracketed ? "]" : ":");
    const char *rest = authority + bracketed + length;
    rest += bracketed && *rest;
    if (*rest == ':') rest += 1 + strspn(rest + 1, "0123456789");
    if (!*rest && length < sizeof name.text) memcpy(name.text, authority + bracketed, length);
    return name;
}

static bool ends_with(const char *name, const char *ending) {
    return strlen(name) > strlen(ending) && !strcasecmp(name + strlen(name) - strlen(ending), ending);
}

static bool is_own_name(md_access *access, const char *authority) {
    host_name name = name_in(authority);
    md_host host;
    if (md_host_parse(name.text, &host)) return md_is_this_machine(access, host) || !strcmp(name.text, "0.0.0.0");
    if (!strcasecmp(name.text, "localhost") || ends_with(name.text, ".localhost")) return true;
    md_access_refresh(access);
    size_t first_label = strcspn(access->hostname, ".");
    return *name.text && (!strcasecmp(name.text, access->hostname) ||
                          (!strncasecmp(name.text, access->hostname, first_label) &&
                           (!name.text[first_label] || !strcasecmp(name.text + first_label, ".local"))));
}

/* Whether no site on the internet can have this name, and so point it at us. */
static bool is_local_name(const char *authority) {
    host_name name = name_in(authority);
    return *name.text &&
           (md_host_parse(name.text, &(md_host){}) || !strchr(name.text, '.') || ends_with(name.text, ".local") ||
            ends_with(name.text, ".lan") || ends_with(name.text, ".internal") || ends_with(name.text, ".home.arpa"));
}

static const char *authority_of(const char *origin) {
    const char *scheme_end = strstr(origin, "://");
    return scheme_end ? scheme_end + 3 : "";
}

static bool origin_is_trusted(md_access *access, const char *origin) {
    if (!origin) return true;
    if (!strcmp(origin, "null")) return false;
    md_names listed = access->settings->access.origins;
    for (int i = 0; i < listed.count; i++) {
        size_t length = strlen(origin);
        if (!strncasecmp(listed.items[i], origin, length) &&
            !listed.items[i][length + (listed.items[i][length] == '/')])
            return true;
    }
    return is_own_name(access, authority_of(origin));
}

static bool has_token(const md_access *access, const char *token) {
    return token && strlen(token) == strlen(access->token) && !CRYPTO_memcmp(token, access->token, strlen(token));
}

static const char *publishing_refusal(md_access *access, const md_credentials *who) {
    if (!md_may_publish(access, who->peer)) return MD_MAY_NOT_PUBLISH;
    if (has_token(access, who->token) || origin_is_trusted(access, who->origin)) return nullptr;
    /* A site that points its own name at us has no certificate of ours to show for it. */
    bool is_servers_own = who->host && !strcasecmp(authority_of(who->origin), who->host) &&
                          (who->is_over_tls || is_local_name(who->host));
    return is_servers_own ? nullptr : "a page from another site may not publish: " WITH_TOKEN;
}

const char *md_access_refusal(md_access *access, const md_credentials *who, md_right right) {
    if (right == MD_TO_PUBLISH) return publishing_refusal(access, who);
    if (has_token(access, who->token)) return nullptr;
    bool is_reader = right != MD_TO_COMMAND && is_listed(access->settings->access.read, who->peer);
    bool is_trusted = is_reader || md_is_this_machine(access, who->peer);
    if (right == MD_TO_SEE_PAGES) return is_trusted || md_may_publish(access, who->peer) ? nullptr : MD_MAY_NOT_PUBLISH;

    if (!is_trusted)
        return who->token ? "the token is wrong: " WITH_TOKEN : "another machine needs the token: " WITH_TOKEN;
    if (who->is_forwarded) return "a request through a proxy needs the token: " WITH_TOKEN;
    if (!who->host || !is_own_name(access, who->host))
        return "the Host header does not name this machine: use its address, or " WITH_TOKEN;
    if (!origin_is_trusted(access, who->origin))
        return "the page comes from another site or a file: list its origin in access.origins, or " WITH_TOKEN;
    return nullptr;
}
