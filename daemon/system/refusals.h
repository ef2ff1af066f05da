/* Counts refused input, and explains it in the log without flooding it. */
#pragma once
#include "daemon/system/log.h"
#include "proto/decode.h"
#include "proto/host.h"

typedef struct {
    uint64_t count;
    /* The latest. */
    md_host host;
    double time_s;
    char why[256];
    md_log_limit log;
} md_refusal_record;

typedef struct {
    md_refusal_record causes[MD_REFUSAL_COUNT];
    const md_refusal_record *latest;
    uint64_t total;
    md_log_limit warning_log;
} md_refusals;

void md_refusals_add(md_refusals *refusals, md_refusal refusal, md_host host, const char *why, double now_s);
