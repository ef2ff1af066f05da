/* Sends paced dancers to a bridge, takes what it sends on, and prints the figures as JSON. measure.js gives it its
 * plan. It prints a line of its own when the warm-up is over. */
#include "proto/json_reader.h"
#include "tests/bench/load/ledger.h"
#include "tests/bench/load/sockets.h"
#include <arpa/inet.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>

constexpr double RATE_HZ = 100;
constexpr double LINGER_S = 0.5; /* a frame that comes later than this after the end is lost */
constexpr int BATCH = 64;

typedef struct {
    websocket socket; /* only the descriptor, for OSC */
    receiver reader;  /* zero for a destination that is only emptied */
} inlet;

static const cJSON *plan;
static int poller;

static int planned(const char *key) { return md_member(plan, key)->valueint; }

static double seconds_of(struct timespec time) { return (double)time.tv_sec + (double)time.tv_nsec / 1e9; }

static double clock_s(clockid_t clock) {
    struct timespec now;
    need(!clock_gettime(clock, &now), "the bridge has ended");
    return seconds_of(now);
}

/* The clock that the kernel stamps datagrams with. */
static double now_s(void) { return clock_s(CLOCK_REALTIME); }

static void listen_to(websocket socket, receiver reader) {
    inlet *fresh = md_alloc(sizeof *fresh);
    *fresh = (inlet){socket, reader};
    epoll_ctl(poller, EPOLL_CTL_ADD, socket.descriptor, &(struct epoll_event){EPOLLIN, {.ptr = fresh}});
}

static void read_datagrams(inlet *from) {
    static char packets[BATCH][MD_OSC_LOOPBACK_BYTES];
    alignas(struct cmsghdr) static char stamps[BATCH][CMSG_SPACE(sizeof(struct timespec))];
    struct iovec rooms[BATCH];
    struct mmsghdr messages[BATCH];
    for (int i = 0; i < BATCH; i++) {
        rooms[i] = (struct iovec){packets[i], sizeof *packets};
        messages[i].msg_hdr = (struct msghdr){
            .msg_iov = &rooms[i], .msg_iovlen = 1, .msg_control = stamps[i], .msg_controllen = sizeof *stamps};
    }
    int count = recvmmsg(from->socket.descriptor, messages, BATCH, 0, nullptr);
    for (int i = 0; i < count && from->reader.sent; i++) {
        struct timespec stamp;
        memcpy(&stamp, stamps[i] + CMSG_LEN(0), sizeof stamp);
        receive_osc(&from->reader, packets[i], messages[i].msg_len, seconds_of(stamp));
    }
}

static void read_text(void *reader, const char *text, size_t size) { receive_json(reader, text, size, now_s()); }

/* Once at least, so that a load that is behind still reads. */
static void receive_until(double end_s) {
    double left_s = end_s - now_s();
    do {
        struct epoll_event events[BATCH];
        struct timespec wait = {.tv_nsec = (long)(1e9 * md_clamp(left_s, 0, 0.1))};
        for (int count = epoll_pwait2(poller, events, BATCH, &wait, nullptr); count-- > 0;) {
            inlet *from = events[count].data.ptr;
            from->socket.bio ? websocket_read(&from->socket, read_text, &from->reader) : read_datagrams(from);
        }
    } while ((left_s = end_s - now_s()) > 0);
}

static void send_osc(int socket, const md_osc_writer *osc, bool is_unbundled) {
    const char *bytes = osc->bytes.data;
    for (size_t at = 16; is_unbundled && at < osc->bytes.size;) {
        uint32_t size;
        memcpy(&size, bytes + at, sizeof size);
        send(socket, bytes + at + 4, ntohl(size), 0);
        at += 4 + ntohl(size);
    }
    for (size_t i = 0; !is_unbundled && i < md_osc_count(osc); bytes += md_osc_datagrams(osc)[i++].size)
        send(socket, bytes, md_osc_datagrams(osc)[i].size, 0);
}

/* Returns how many samples were sent after the warm-up, and the bridge's CPU time for them. */
static long perform(md_troupe *troupe, ledger *sent, double *cpu_s) {
    bool is_unbundled = planned("unbundled"), is_secure = planned("secure");
    int osc_socket = udp_to(planned("oscPort")), warm_up_s = planned("warmUpS");
    websocket *phones = planned("json") ? md_alloc(sent->devices * sizeof *phones) : nullptr;
    for (int i = 0; phones && i < sent->devices; i++) phones[i] = websocket_open(planned("webPort"), "/", is_secure);
    clockid_t bridge_clock;
    need(!clock_getcpuclockid(planned("pid"), &bridge_clock), "the bridge's clock");

    md_osc_writer osc = {};
    md_buffer json = {};
    long measured = 0;
    double start_s = now_s(), read_s = 0;
    for (md_troupe_sample sample; md_troupe_next(troupe, &sample);) {
        int device = (int)strtol(sample.device->id, nullptr, 10);
        phones ? md_imitate_json(&json, sample.device, &sample.reading, sample.device_s)
               : md_imitate_osc(&osc, sample.device, &sample.reading, sample.device_s);
        if (now_s() < start_s + sample.arrival_s || now_s() > read_s + 1e-4) {
            receive_until(start_s + sample.arrival_s);
            read_s = now_s();
        }
        bool is_measured = sample.arrival_s >= warm_up_s;
        if (is_measured && !measured++) {
            puts("measuring");
            fflush(stdout);
            *cpu_s = -clock_s(bridge_clock);
        }
        ledger_add(sent, device, &sample.reading, now_s(), is_measured);
        phones ? websocket_send(&phones[device], &json) : send_osc(osc_socket, &osc, is_unbundled);
    }
    need(now_s() - start_s < 1.02 * (warm_up_s + planned("seconds")), "the load itself could not keep its pace");
    receive_until(now_s() + LINGER_S);
    *cpu_s += clock_s(bridge_clock);
    free(phones);
    return measured;
}

int main(int, char **argv) {
    plan = cJSON_Parse(argv[1]);
    prctl(PR_SET_TIMERSLACK, 1);
    poller = epoll_create1(0);
    md_dialect dialect = 0;
    while (strcmp(md_dialect_names[dialect], md_member_text(plan, "dialect"))) dialect++;
    int devices = planned("devices"), subscribers = planned("subscribers");
    double seconds = planned("warmUpS") + planned("seconds"), cpu_s = 0;

    static ledger sent;
    static tally over_osc, over_websocket;
    sent = ledger_new(md_imitation_source(dialect), devices, (int)(seconds * RATE_HZ) + 1);
    const cJSON *ports = md_member(plan, "destinationPorts");
    for (const cJSON *port = ports->child; port; port = port->next)
        listen_to((websocket){.descriptor = udp_at(port->valueint)},
                  port == ports->child ? receiver_new(&sent, &over_osc) : (receiver){});
    for (int i = 0; i < subscribers; i++)
        listen_to(websocket_open(planned("webPort"), "/stream", planned("secure")),
                  receiver_new(&sent, &over_websocket));

    md_troupe_params dancers = {devices, dialect, RATE_HZ, seconds, .seed = planned("seed")};
    long frames = perform(md_troupe_new(dancers), &sent, &cpu_s);
    printf("{\"frames\":%ld,\"cpuUs\":%g,\"osc\":", frames, 1e6 * cpu_s / (double)frames);
    tally_print(&over_osc, frames);
    printf(",\"websocket\":");
    tally_print(&over_websocket, frames * subscribers);
    puts("}");
}
