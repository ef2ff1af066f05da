/* `motiond status`: finds the running daemon, and says how it is doing and how to reach it. */
#include "daemon/api/qr.h"
#include "daemon/run.h"
#include "daemon/tools/http_client.h"
#include "daemon/tools/options.h"
#include "daemon/tools/printer.h"
#include "daemon/tools/status_report.h"
#include "proto/text.h"
#include <libwebsockets.h>
#include <netdb.h>
#include <stdlib.h>

typedef struct {
    char address[INET6_ADDRSTRLEN];
    int port;
    bool is_here; /* on this machine */
    cJSON *status;
} daemon_view;

static bool is_everywhere(const char *host) { return !strcmp(host, "0.0.0.0") || !strcmp(host, "::"); }

static bool is_loopback(const char *host) {
    struct sockaddr_storage address;
    return md_address_parse(host, 0, &address) && md_host_is_loopback(md_host_of((struct sockaddr *)&address));
}

static bool locate(daemon_view *view, md_endpoints http, md_error *error) {
    if (!http.count || !http.items->port)
        return md_fail(error, "the settings name no HTTP port: give --http the one in the daemon's log");
    const char *host = http.items->host;
    if (is_everywhere(host)) host = strchr(host, ':') ? "::1" : "127.0.0.1";
    struct addrinfo *found;
    int failure =
        getaddrinfo(host, nullptr, &(struct addrinfo){.ai_family = strchr(host, ':') ? AF_INET6 : AF_INET}, &found);
    if (failure) return md_fail(error, "cannot find %s: %s", host, gai_strerror(failure));
    uv_ip_name(found->ai_addr, view->address, sizeof view->address);
    view->port = http.items->port;
    md_access access = {};
    view->is_here = md_is_this_machine(&access, md_host_of(found->ai_addr));
    md_access_free(&access);
    freeaddrinfo(found);
    return true;
}

/* This machine needs no token, and its token is not for another to see. */
static bool fetch_status(daemon_view *view, md_error *error) {
    md_buffer body = {};
    int code = md_http_fetch((md_http_get){view->address, view->port, .path = "/api/status"}, &body);
    view->status = cJSON_Parse(md_buffer_text(&body));
    md_buffer_free(&body);
    if (code == 200 && cJSON_IsArray(md_member(view->status, "devices"))) return true;
    if (!code)
        return md_fail(error,
                       "no daemon answers on port %d of %s. Start it with `motiond` or `sudo systemctl start motiond`; "
                       "if it runs, give this command the same --http or -c",
                       view->port, view->address);
    if (md_member_text(view->status, "error") && (code == 401 || code == 403))
        return md_fail(error,
                       "the daemon at %s refuses this host: run the command there, or add this host to its access.read",
                       view->address);
    return md_fail(
        error, "port %d of %s does not answer as motiond's HTTP port does: give this command the daemon's --http or -c",
        view->port, view->address);
}

static bool hears(const cJSON *listener, const char *address) {
    const char *host = md_text_of(listener, "host");
    return md_is_true(listener, "open") &&
           (is_everywhere(host) || !strcmp(host, address) || (is_loopback(host) && is_loopback(address)));
}

static const cJSON *osc_input_at(const cJSON *status, const char *address) {
    MD_EACH_ITEM(input, md_member(status, "listeners"), "osc") {
        if (hears(input, address)) return input;
    }
    return nullptr;
}

/* The daemon lists its addresses with the likeliest to be on the sensors' network first, and loopback last. */
static const char *http_address(const daemon_view *view) {
    MD_EACH_ITEM(entry, view->status, "addresses") {
        const char *address = md_text_of(entry, "address");
        if (!is_loopback(address) && hears(md_member(md_member(view->status, "listeners"), "http"), address))
            return address;
    }
    return view->address;
}

static const char *osc_address(const daemon_view *view) {
    MD_EACH_ITEM(entry, view->status, "addresses") {
        if (osc_input_at(view->status, md_text_of(entry, "address"))) return md_text_of(entry, "address");
    }
    return nullptr;
}

static void add_url(md_buffer *out, const char *scheme, const char *address, double port) {
    bool is_ipv6 = strchr(address, ':');
    md_buffer_printf(out, "%s://%s", scheme, is_ipv6 ? "[" : "");
    md_add_printable(out, address);
    md_buffer_printf(out, "%s:%.0f", is_ipv6 ? "]" : "", port);
}

/* As ?token=…, or nullptr. The state folder may be another daemon's, so the token is tried as a foreign page would. */
static char *token_query(const daemon_view *view, const char *state_dir) {
    char *token = view->is_here ? md_token_read(state_dir) : nullptr;
    if (!token) return nullptr;
    int room = 3 * (int)strlen(token) + 8;
    char *escaped = md_alloc(room), *query = md_format("?token=%s", lws_urlencode(escaped, token, room));
    char *path = md_format("/api/streams%s", query);
    md_buffer body = {};
    bool is_right =
        md_http_fetch((md_http_get){view->address, view->port, path, "http://status.invalid"}, &body) == 200;
    md_buffer_free(&body);
    free(path);
    free(escaped);
    free(token);
    if (!is_right) free(query);
    return is_right ? query : nullptr;
}

static void add_ways_in(md_buffer *out, const daemon_view *view, const char *state_dir) {
    md_buffer_add_text(out, "\n");
    const char *sensors = osc_address(view), *address = http_address(view), *separator = ", port ";
    if (sensors) {
        md_buffer_add_text(out, "Sensors send OSC to ");
        md_add_printable(out, sensors);
        MD_EACH_ITEM(input, md_member(view->status, "listeners"), "osc") {
            if (!hears(input, sensors)) continue;
            md_buffer_printf(out, "%s%.0f", separator, md_member_number(input, "port"));
            separator = " or ";
        }
        md_buffer_add_text(out, "\n");
    }
    char *query = token_query(view, state_dir);
    md_buffer_add_text(out, "Dashboard: ");
    add_url(out, "http", address, view->port);
    md_buffer_printf(out, "/%s\n", query ? query : "");
    if (is_loopback(address))
        md_buffer_add_text(out, "Only this machine can open it: the daemon listens on no network.\n");
    else if (!query)
        md_buffer_add_text(out, view->is_here
                                    ? "Another machine needs the token in this link: use sudo for the service, "
                                      "or give the daemon's --state-dir.\n"
                                    : "For a link with the token, run this command on that machine.\n");
    free(query);
}

/* The lowest number that no device goes by, so that a bare id names just one. */
static int free_id(const cJSON *status) {
    static const char *const keys[] = {"id", "sentId"};
    long count = (long)MD_COUNT(keys) * cJSON_GetArraySize(md_member(status, "devices"));
    bool *is_taken = md_alloc(count + 1);
    MD_EACH_ITEM(device, status, "devices") {
        for (size_t i = 0; i < MD_COUNT(keys); i++) {
            char *end;
            long id = strtol(md_text_of(device, keys[i]), &end, 10);
            if (!*end && id >= 0 && id < count) is_taken[id] = true;
        }
    }
    int id = 0;
    while (is_taken[id]) id++;
    free(is_taken);
    return id;
}

/* OSC if a phone can reach that, else WebSocket; the other is turned off, or each sample would come twice. */
static bool add_comote_code(md_buffer *out, const daemon_view *view, md_error *error) {
    const char *address = osc_address(view);
    bool over_osc = address && !is_loopback(address);
    if (!over_osc) address = http_address(view);
    if (is_loopback(address))
        return md_fail(error, "no phone can reach the daemon, so there is no code to scan: join the phone's network, "
                              "and give --osc-in or --http no loopback address");
    const char *way = over_osc ? "osc" : "ws";
    md_buffer link = {};
    md_buffer_printf(&link, "comote://settings?id=%d&interval=10&%s-url=", free_id(view->status), way);
    add_url(&link, over_osc ? "udp" : "ws", address,
            over_osc ? md_member_number(osc_input_at(view->status, address), "port") : view->port);
    md_buffer_printf(&link, "&%s-enable=1&%s-enable=0", way, over_osc ? "ws" : "osc");
    md_buffer_printf(out, "\nScan this from CoMote: %s\n", md_buffer_text(&link));
    md_qr_add_lines(out, link.data);
    md_buffer_free(&link);
    return true;
}

static int report(const md_settings *settings, bool wants_code) {
    md_error error;
    daemon_view view = {};
    md_printer out = {stdout, .name = "the output"};
    bool good = locate(&view, settings->http, &error) && fetch_status(&view, &error);
    if (good) {
        md_add_status_report(&out.text, view.status);
        add_ways_in(&out.text, &view, settings->state_dir);
        good = !wants_code || add_comote_code(&out.text, &view, &error);
    }
    cJSON_Delete(view.status);
    if (!md_printer_finish(&out)) return MD_EXIT_FAILURE;
    return good ? MD_EXIT_OK : md_exit_with(MD_EXIT_FAILURE, &error);
}

int md_run_status(int argc, char **argv) {
    bool wants_code = false;
    md_error error;
    md_config *config = md_config_new(argc, argv, (md_option[]){{"qr", .flag = &wants_code}, {}}, nullptr, &error);
    if (config) md_config_look_at_service(config);
    const md_settings *settings = config ? md_config_read(config, true, &error) : nullptr;
    int status = settings ? report(settings, wants_code) : md_exit_with(MD_EXIT_USAGE, &error);
    md_settings_release(settings);
    md_config_free(config);
    return status;
}
