#include "daemon/tools/troupe.h"
#include <stdlib.h>

typedef struct {
    md_imitation imitation;
    md_dancer dancer;
    int64_t taken; /* samples so far */
} member;

typedef struct {
    double arrival_s; /* of the member's next sample; INFINITY after its last */
    int index;
} turn;

struct md_troupe {
    md_troupe_params params;
    md_random network;
    member *members;
    turn *turns; /* a heap, the earliest first */
};

md_dialect md_troupe_dialect(const md_troupe_params *params, int device) {
    return params->dialect == MD_MIXED_DIALECTS ? device % MD_DIALECT_COUNT : params->dialect;
}

/* The devices take their samples in turn, spread evenly over a period. */
static double sampled_s(const md_troupe *troupe, int index) {
    return ((double)troupe->members[index].taken + (double)index / troupe->params.devices) / troupe->params.rate_hz;
}

static void schedule(md_troupe *troupe, int place) {
    const md_troupe_params *params = &troupe->params;
    turn *turns = troupe->turns, moved = turns[place];
    bool is_done = (double)troupe->members[moved.index].taken >= params->seconds * params->rate_hz - 1e-6;
    double due_s = sampled_s(troupe, moved.index) + md_between(&troupe->network, 0, params->jitter_s);
    moved.arrival_s = is_done ? INFINITY : md_max(moved.arrival_s, due_s);
    for (int child; (child = 2 * place + 1) < params->devices; place = child) {
        child += child + 1 < params->devices && turns[child + 1].arrival_s < turns[child].arrival_s;
        if (moved.arrival_s <= turns[child].arrival_s) break;
        turns[place] = turns[child];
    }
    turns[place] = moved;
}

md_troupe *md_troupe_new(md_troupe_params params) {
    md_troupe *troupe = md_alloc(sizeof *troupe);
    *troupe = (md_troupe){params,
                          {~(uint64_t)params.seed},
                          md_alloc((size_t)params.devices * sizeof(member)),
                          md_alloc((size_t)params.devices * sizeof(turn))};
    for (int i = params.devices - 1; i >= 0; i--) {
        md_imitation_init(&troupe->members[i].imitation, md_troupe_dialect(&params, i), i, params.rate_hz);
        troupe->members[i].dancer = md_dancer_new((uint64_t)params.seed, i);
        troupe->turns[i].index = i;
        schedule(troupe, i);
    }
    return troupe;
}

void md_troupe_free(md_troupe *troupe) {
    for (int i = 0; i < troupe->params.devices; i++) md_imitation_free(&troupe->members[i].imitation);
    free(troupe->members);
    free(troupe->turns);
    free(troupe);
}

bool md_troupe_next(md_troupe *troupe, md_troupe_sample *sample) {
    const md_troupe_params *params = &troupe->params;
    turn next = troupe->turns[0];
    if (isinf(next.arrival_s)) return false;
    member *sender = &troupe->members[next.index];
    double period_s = 1 / params->rate_hz, device_s = (double)sender->taken / params->rate_hz;
    *sample = (md_troupe_sample){
        md_uniform(&troupe->network) < params->loss ? nullptr : &sender->imitation,
        params->body ? md_whole_dancer_read(params->body, next.index, sampled_s(troupe, next.index), period_s)
                     : md_dancer_sense(&sender->dancer, device_s, period_s),
        device_s, next.arrival_s};
    sender->taken++;
    schedule(troupe, 0);
    return true;
}
