#include "daemon/net/announce_avahi.h"
#include <avahi-client/publish.h>
#include <avahi-common/alternative.h>
#include <avahi-common/error.h>
#include <avahi-common/malloc.h>
#include <avahi-common/simple-watch.h>
#include <stdlib.h>
#include <unistd.h>

constexpr int RETRY_MS = 2000; /* for D-Bus itself; Avahi's coming is signalled */
constexpr int MOST_RENAMES = 100;

/* The callbacks only set flags, and md_avahi_serve acts on them. */
typedef struct {
    md_announcement wanted;
    AvahiSimplePoll *poll;
    AvahiClient *client;
    AvahiEntryGroup *group;
    char *name;
    bool is_stale, name_is_taken, is_over;
} publisher;

static void on_pipe(AvahiWatch *, int pipe, AvahiWatchEvent, void *context) {
    publisher *self = context;
    self->is_over = read(pipe, &self->wanted, sizeof self->wanted) != sizeof self->wanted;
    self->is_stale = true;
}

static void on_client(AvahiClient *, AvahiClientState, void *context) { ((publisher *)context)->is_stale = true; }

static void warn(int error) { md_log(MD_WARNING, "Avahi does not announce the ports: %s", avahi_strerror(error)); }

static void on_group(AvahiEntryGroup *, AvahiEntryGroupState state, void *context) {
    publisher *self = context;
    if (state == AVAHI_ENTRY_GROUP_ESTABLISHED) md_log(MD_INFO, "announced as \"%s\"", self->name);
    if (state == AVAHI_ENTRY_GROUP_FAILURE) warn(avahi_client_errno(self->client));
    if (state == AVAHI_ENTRY_GROUP_COLLISION) self->is_stale = self->name_is_taken = true;
}

static void withdraw(publisher *self) {
    if (self->group) avahi_entry_group_free(self->group);
    self->group = nullptr;
}

static void disconnect(publisher *self) {
    withdraw(self);
    if (self->client) avahi_client_free(self->client);
    self->client = nullptr;
}

/* Returns an Avahi error, or 0. */
static int try_name(publisher *self) {
    static const char *const types[] = {
        [MD_PORT_OSC] = "_osc._udp", [MD_PORT_HTTP] = "_http._tcp", [MD_PORT_OSCQUERY] = "_oscjson._tcp"};
    withdraw(self);
    if (!(self->group = avahi_entry_group_new(self->client, on_group, self))) return avahi_client_errno(self->client);
    for (size_t kind = 0; kind < MD_COUNT(types); kind++) {
        md_announced_port wanted = self->wanted.ports[kind];
        if (!wanted.port) continue;
        int error = avahi_entry_group_add_service(self->group, wanted.interface ? wanted.interface : AVAHI_IF_UNSPEC,
                                                  avahi_af_to_proto(wanted.family), 0, self->name, types[kind], nullptr,
                                                  nullptr, wanted.port, nullptr);
        if (error) return error;
    }
    return avahi_entry_group_commit(self->group);
}

/* A name taken on this machine is refused at once, and one taken elsewhere later, through on_group. */
static void publish(publisher *self) {
    if (!self->name) {
        const char *host = avahi_client_get_host_name(self->client);
        self->name = md_must(host ? avahi_strdup_printf("motiond on %.48s", host) : avahi_strdup("motiond"));
    }
    int error = self->name_is_taken ? AVAHI_ERR_COLLISION : try_name(self);
    self->name_is_taken = false;
    for (int renames = 0; error == AVAHI_ERR_COLLISION && renames < MOST_RENAMES; renames++) {
        char *next = md_must(avahi_alternative_service_name(self->name));
        avahi_free(self->name);
        self->name = next;
        error = try_name(self);
    }
    if (error) warn(error);
}

static void catch_up(publisher *self) {
    bool is_wanted = !md_announcement_is_empty(&self->wanted);
    if (!is_wanted || (self->client && avahi_client_get_state(self->client) == AVAHI_CLIENT_FAILURE)) disconnect(self);
    if (is_wanted && !self->client)
        self->client =
            avahi_client_new(avahi_simple_poll_get(self->poll), AVAHI_CLIENT_NO_FAIL, on_client, self, nullptr);
    if (!self->client || !self->is_stale) return;
    self->is_stale = false;
    avahi_client_get_state(self->client) == AVAHI_CLIENT_S_RUNNING ? publish(self) : withdraw(self);
}

void md_avahi_serve(int pipe) {
    publisher self = {.poll = md_must(avahi_simple_poll_new())};
    const AvahiPoll *api = avahi_simple_poll_get(self.poll);
    md_must(api->watch_new(api, pipe, AVAHI_WATCH_IN | AVAHI_WATCH_HUP, on_pipe, &self));
    while (!self.is_over) {
        catch_up(&self);
        bool must_retry = !self.client && !md_announcement_is_empty(&self.wanted);
        if (avahi_simple_poll_iterate(self.poll, must_retry ? RETRY_MS : -1)) abort(); /* only for lack of memory */
    }
    disconnect(&self);
    avahi_free(self.name);
    avahi_simple_poll_free(self.poll);
}
