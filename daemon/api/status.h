/* How the daemon and its devices are doing, as JSON and for Prometheus. */
#pragma once
#include "daemon/net/server.h"

void md_send_status(md_connection *connection);
void md_send_metrics(md_connection *connection);
void md_send_streams(md_connection *connection);

/* A figure that every device has. */
typedef struct {
    const char *key;    /* in JSON */
    const char *metric; /* after motiond_device_; a counter if it ends in _total */
    const char *help;
    double json_scale; /* JSON gives times in ms */
} md_figure;

constexpr int MD_FIGURE_COUNT = 11;
extern const md_figure md_figures[MD_FIGURE_COUNT];
/* In the order of md_figures; NAN where one is unknown. */
void md_measure_device(const md_device *device, double now_s, double values[MD_FIGURE_COUNT]);
/* 1 or 0, or NAN if the filters have no magnetometer to judge. */
double md_magnetometer_trust(const md_device *device);
