/* Things to do at given times, in order. It reads no clock: its owner says what time it is. */
#pragma once
#include "proto/memory.h"
#include <stdint.h>

/* Lives inside whatever it is for. All zeros, but for `ring`, is an alarm that is not set. */
typedef struct md_alarm {
    void (*ring)(struct md_alarm *alarm);
    double due_s;
    uint64_t order; /* alarms due at once ring in the order they were set */
    size_t place;   /* in the heap, from 1 */
} md_alarm;

#define MD_OWNER(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))

/* All zeros is empty; free `heap` when done. */
typedef struct {
    md_buffer heap;
    uint64_t count_set;
} md_agenda;

void md_alarm_set(md_agenda *agenda, md_alarm *alarm, double due_s);
void md_alarm_cancel(md_agenda *agenda, md_alarm *alarm);
static inline bool md_alarm_is_set(const md_alarm *alarm) { return alarm->place; }

/* The soonest alarm and its time; nullptr and INFINITY if none is set. */
md_alarm *md_agenda_first(const md_agenda *agenda);
double md_agenda_next(const md_agenda *agenda);
/* Rings every alarm that is due. */
void md_agenda_run(md_agenda *agenda, double now_s);
