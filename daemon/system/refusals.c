#include "daemon/system/refusals.h"
#include <stdio.h>

void md_refusals_add(md_refusals *refusals, md_refusal refusal, md_host host, const char *why, double now_s) {
    md_refusal_record *record = &refusals->causes[refusal];
    refusals->latest = record;
    refusals->total++;
    record->count++;
    record->host = host;
    record->time_s = now_s;
    snprintf(record->why, sizeof record->why, "%s", why);
    md_log_limited(&record->log, now_s, MD_WARNING, "refused from %s: %s", md_host_print(host).text, why);
}
