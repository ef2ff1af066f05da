/* `motiond` with no command: the bridge as a process, with its signals and its watchdog. */
#include "daemon/api/commands.h"
#include "daemon/bridge.h"
#include "daemon/run.h"
#include "daemon/system/notify.h"
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

constexpr int LONGEST_EXIT_MS = 2000;
constexpr rlim_t FEWEST_DESCRIPTORS = 16384;

typedef struct {
    md_bridge bridge;
    uv_signal_t signals[3];
    uv_timer_t timer; /* feeds the watchdog, and then bounds the time to stop */
    int status;
} service;

/* Only a name look-up or a disk that hangs can hold the loop this long. */
static void give_up(uv_timer_t *timer) {
    md_log(MD_WARNING, "ending without waiting any longer for the disk or a name look-up");
    md_log_stop();
    _exit(((service *)timer->data)->status);
}

static void stop(service *self) {
    md_notify("STOPPING=1");
    md_bridge_stop(&self->bridge);
    uv_update_time(&self->bridge.loop);
    uv_timer_start(&self->timer, give_up, LONGEST_EXIT_MS, 0);
    md_bridge_drain(&self->bridge);
}

static void on_signal(uv_signal_t *handle, int number) {
    service *self = handle->data;
    if (self->bridge.stopping) return;
    number == SIGHUP ? md_command_reload(&self->bridge) : uv_stop(handle->loop);
}

static void feed_watchdog(uv_timer_t *) { md_notify("WATCHDOG=1"); }

/* libwebsockets sizes its tables by this limit, so it is neither left at 1024 nor at millions. */
static void fit_descriptor_limit(const md_settings *settings) {
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    rlim_t wanted = FEWEST_DESCRIPTORS + settings->limits.connections;
    limit.rlim_cur = wanted < limit.rlim_max ? wanted : limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

/* A socket that took the number of a closed one would get the log, and libuv aborts rather than close it. */
static void fill_standard_descriptors(void) {
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", O_RDWR);
}

/* Left to itself, glibc raises this threshold to the largest block ever freed, and from then on keeps such blocks. */
static void give_back_large_blocks(void) {
#ifdef __GLIBC__
    mallopt(M_MMAP_THRESHOLD, 256 << 10);
#endif
}

static void serve(service *self) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    md_bridge *bridge = &self->bridge;
    for (size_t i = 0; i < MD_COUNT(numbers); i++) {
        uv_signal_init(&bridge->loop, &self->signals[i]);
        self->signals[i].data = self;
        uv_signal_start(&self->signals[i], on_signal, numbers[i]);
        uv_unref((uv_handle_t *)&self->signals[i]);
    }
    uv_timer_init(&bridge->loop, &self->timer);
    self->timer.data = self;
    uv_unref((uv_handle_t *)&self->timer);

    if (md_bridge_start(bridge)) {
        md_log(MD_INFO, "ready");
        md_notify("READY=1");
        uint64_t period_ms = (uint64_t)ceil(md_watchdog_period_s() * 1000 / 3);
        if (period_ms) uv_timer_start(&self->timer, feed_watchdog, period_ms, period_ms);
        uv_run(&bridge->loop, UV_RUN_DEFAULT);
    } else {
        self->status = MD_EXIT_FAILURE;
    }
    stop(self);

    for (size_t i = 0; i < MD_COUNT(numbers); i++) uv_close((uv_handle_t *)&self->signals[i], nullptr);
    uv_close((uv_handle_t *)&self->timer, nullptr);
    uv_run(&bridge->loop, UV_RUN_DEFAULT);
    md_bridge_free(bridge);
}

int md_run_bridge(int argc, char **argv) {
    md_error error;
    md_config *config = md_config_new(argc, argv, nullptr, nullptr, &error);
    const md_settings *settings = config ? md_config_read(config, true, &error) : nullptr;
    if (!settings) {
        md_log(MD_ERROR, "%s", error.text);
        if (config) md_config_free(config);
        return MD_EXIT_USAGE;
    }
    /* A closed pipe or a file too large is an error to report, and no reason to die. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    fill_standard_descriptors();
    give_back_large_blocks();
    fit_descriptor_limit(settings);
    md_log_start();
    for (int i = 0; i < settings->warnings.count; i++) md_log(MD_WARNING, "%s", settings->warnings.items[i]);

    service self = {.bridge = {.config = config, .settings = settings}};
    uv_loop_init(&self.bridge.loop);
    serve(&self);
    uv_loop_close(&self.bridge.loop);
    md_config_free(config);
    md_log_stop();
    return self.status;
}
