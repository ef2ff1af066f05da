#include "daemon/pipeline/agenda.h"
#include <math.h>

static size_t count_of(const md_agenda *agenda) { return agenda->heap.size / sizeof(md_alarm *); }

static md_alarm **at(const md_agenda *agenda, size_t place) { return (md_alarm **)agenda->heap.data + (place - 1); }

static bool sooner(const md_alarm *a, const md_alarm *b) {
    return a->due_s < b->due_s || (a->due_s == b->due_s && a->order < b->order);
}

static void put(md_agenda *agenda, md_alarm *alarm, size_t place) {
    *at(agenda, place) = alarm;
    alarm->place = place;
}

/* Moves an alarm up or down from the gap at `place` to where it belongs. */
static void settle(md_agenda *agenda, md_alarm *alarm, size_t place) {
    for (; place > 1 && sooner(alarm, *at(agenda, place / 2)); place /= 2) put(agenda, *at(agenda, place / 2), place);
    for (size_t child; (child = 2 * place) <= count_of(agenda); place = child) {
        child += child < count_of(agenda) && sooner(*at(agenda, child + 1), *at(agenda, child));
        if (!sooner(*at(agenda, child), alarm)) break;
        put(agenda, *at(agenda, child), place);
    }
    put(agenda, alarm, place);
}

void md_alarm_set(md_agenda *agenda, md_alarm *alarm, double due_s) {
    alarm->due_s = due_s;
    alarm->order = agenda->count_set++;
    if (!alarm->place) md_buffer_add(&agenda->heap, (const void *)&alarm, sizeof(md_alarm *));
    settle(agenda, alarm, alarm->place ? alarm->place : count_of(agenda));
}

void md_alarm_cancel(md_agenda *agenda, md_alarm *alarm) {
    if (!alarm->place) return;
    md_alarm *last = *at(agenda, count_of(agenda));
    agenda->heap.size -= sizeof(md_alarm *);
    if (last != alarm) settle(agenda, last, alarm->place);
    alarm->place = 0;
}

md_alarm *md_agenda_first(const md_agenda *agenda) { return count_of(agenda) ? *at(agenda, 1) : nullptr; }

double md_agenda_next(const md_agenda *agenda) { return count_of(agenda) ? (*at(agenda, 1))->due_s : INFINITY; }

void md_agenda_run(md_agenda *agenda, double now_s) {
    while (count_of(agenda) && md_agenda_next(agenda) <= now_s) {
        md_alarm *alarm = *at(agenda, 1);
        md_alarm_cancel(agenda, alarm);
        alarm->ring(alarm);
    }
}
