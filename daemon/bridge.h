/* The running daemon: inputs feed the pipeline, and its frames go to the outputs, all on one loop. */
#pragma once
#include "config/config.h"
#include "daemon/net/access.h"
#include "daemon/pipeline/device.h"
#include "daemon/recorder.h"
#include "daemon/system/refusals.h"
#include <uv.h>

typedef struct md_bridge {
    uv_loop_t loop;
    md_config *config;
    const md_settings *settings;
    const md_settings *started; /* the first ones, which the listeners keep to */
    uint64_t started_ns;
    double now_s;     /* since the start, as of the last md_bridge_clock */
    md_agenda agenda; /* on that clock */
    bool stopping;

    md_decoder decoder;
    md_pipeline *pipeline;
    md_access access;
    md_refusals refusals;
    md_log_limit presence_log;
    struct {
        md_recorder *recorder; /* nullptr while not recording */
        char *file;
        double since_s;
        md_error failure; /* of the last one, or "" */
    } recording;
    /* From reading a packet to sending its results. */
    struct {
        double read_s; /* the oldest not yet sent, or NAN */
        double sum_s, longest_s, count;
        double mean_s, max_s; /* of the last second */
    } delay;

    struct md_listener *listeners;
    struct md_server *server;
    struct md_destinations *destinations;
    struct md_feeds *feeds;
    struct md_commands *commands;
    struct md_saver *saver;
    struct md_oscquery *oscquery;
    struct md_announcer *announcer;

    uv_prepare_t before_sleep;
    uv_timer_t wake;
    double wake_s;
    md_alarm each_second;
} md_bridge;

/* Reads the clock into now_s. */
double md_bridge_clock(md_bridge *bridge);

/* Takes a packet from the network, at now_s. */
void md_bridge_receive(md_bridge *bridge, const void *bytes, size_t size, bool is_osc, md_origin origin);
/* Sends what has gathered for the OSC destinations. */
void md_bridge_flush(md_bridge *bridge);
/* Takes over new settings. */
void md_bridge_configure(md_bridge *bridge, const md_settings *settings);
void md_bridge_start_recording(md_bridge *bridge, int descriptor, const char *file);
void md_bridge_stop_recording(md_bridge *bridge);

/* The bridge must have its loop, its config and its settings. Starting returns false once it has logged why it failed;
 * either way, stop, drain and free it. Draining runs the loop until nothing is left to write. */
[[nodiscard]] bool md_bridge_start(md_bridge *bridge);
void md_bridge_stop(md_bridge *bridge);
void md_bridge_drain(md_bridge *bridge);
void md_bridge_free(md_bridge *bridge);
