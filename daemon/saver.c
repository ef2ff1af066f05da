#include "daemon/saver.h"
#include "config/files.h"
#include "proto/json_reader.h"
#include <errno.h>
#include <stdlib.h>
#include <time.h>

constexpr int FORMAT_VERSION = 1;
constexpr double PERIOD_S = 30;
constexpr double HURRY_S = 0.1;
constexpr int SLOTS_A_TURN = 256;
constexpr size_t MOST_BYTES = 64 << 20;

struct md_saver {
    md_bridge *bridge;
    char *path;
    md_alarm alarm;
    md_buffer text;
    size_t header_size;
    int slot; /* the next to add to the text; 0 between saves */
    uv_work_t work;
    bool writing, again, failed, was_busy;
    bool has_file, is_off_limits;
    md_error error;
};

static double wall_clock_s(void) {
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void load(md_saver *saver, char *text) {
    char *rest = text;
    cJSON *header = cJSON_Parse(strsep(&rest, "\n"));
    /* A wall clock that has gone back counts as no time at all. */
    double elapsed_s = md_clamp(wall_clock_s() - md_member_number(header, "saved"), 0, 1e10);
    saver->is_off_limits = md_member_number(header, "version") > FORMAT_VERSION;
    int damaged = md_member_number(header, "version") != FORMAT_VERSION;
    cJSON_Delete(header);
    if (saver->is_off_limits) {
        md_log(MD_WARNING, "%s is from a later motiond: it is neither used nor changed", saver->path);
        return;
    }
    for (char *line; (line = strsep(&rest, "\n"));) {
        cJSON *record = cJSON_Parse(line);
        damaged += line[strspn(line, " \r")] && !md_pipeline_recall(saver->bridge->pipeline, record, elapsed_s, 0);
        cJSON_Delete(record);
    }
    if (damaged)
        md_log(MD_WARNING, "%s: %d damaged lines are left out, and will be learned again", saver->path, damaged);
}

static void write_file(uv_work_t *work) {
    md_saver *saver = work->data;
    if (md_replace_file(saver->path, saver->text.data, &saver->error)) saver->error.text[0] = '\0';
}

static void add_slots(md_saver *saver, int most);

static void written(uv_work_t *work, int) {
    md_saver *saver = work->data;
    if (*saver->error.text && !saver->failed) md_log(MD_WARNING, "%s", saver->error.text);
    saver->failed = *saver->error.text;
    saver->writing = false;
    md_buffer_free(&saver->text);
    if (saver->again) add_slots(saver, saver->bridge->stopping ? INT_MAX : SLOTS_A_TURN);
}

/* A few devices at each turn of the loop, so that thousands of them hold no frame up. */
static void add_slots(md_saver *saver, int most) {
    md_bridge *bridge = saver->bridge;
    saver->again = saver->writing;
    md_alarm_set(&bridge->agenda, &saver->alarm, bridge->now_s + PERIOD_S);
    if (saver->writing || saver->is_off_limits) return;
    if (!saver->slot) {
        saver->text.size = 0;
        md_buffer_printf(&saver->text, "{\"format\":\"motiond-memory\",\"version\":%d,\"saved\":%.3f}\n",
                         FORMAT_VERSION, wall_clock_s());
        saver->header_size = saver->text.size;
    }
    while (md_pipeline_remember_slot(bridge->pipeline, saver->slot++, &saver->text, bridge->now_s)) {
        if (--most) continue;
        md_alarm_set(&bridge->agenda, &saver->alarm, bridge->now_s + 0.001);
        return;
    }
    saver->slot = 0;
    if (saver->text.size == saver->header_size && !saver->has_file) return;
    saver->writing = saver->has_file = true;
    md_buffer_text(&saver->text);
    uv_queue_work(&bridge->loop, &saver->work, write_file, written);
}

static void ring(md_alarm *alarm) {
    md_saver *saver = MD_OWNER(alarm, md_saver, alarm);
    md_bridge *bridge = saver->bridge;
    bool is_busy = md_pipeline_online_count(bridge->pipeline);
    if (is_busy || saver->was_busy || saver->slot)
        add_slots(saver, SLOTS_A_TURN);
    else
        md_alarm_set(&bridge->agenda, alarm, bridge->now_s + PERIOD_S);
    saver->was_busy = is_busy;
}

md_saver *md_saver_new(md_bridge *bridge) {
    md_saver *saver = md_alloc(sizeof *saver);
    *saver = (md_saver){.bridge = bridge,
                        .path = md_format("%s/memory.jsonl", bridge->settings->state_dir),
                        .alarm.ring = ring,
                        .work.data = saver};
    char *text = md_read_text_file(saver->path, MOST_BYTES, &saver->error);
    saver->has_file = text || !errno; /* one that is not text is replaced too */
    if (!text && errno != ENOENT) md_log(MD_WARNING, "%s", saver->error.text);
    if (text) load(saver, text);
    free(text);
    md_alarm_set(&bridge->agenda, &saver->alarm, PERIOD_S);
    return saver;
}

void md_saver_hurry(md_saver *saver) {
    md_bridge *bridge = saver->bridge;
    saver->was_busy = true;
    md_alarm_set(&bridge->agenda, &saver->alarm, md_min(saver->alarm.due_s, bridge->now_s + HURRY_S));
}

void md_saver_stop(md_saver *saver) {
    saver->slot = 0;
    /* A daemon that could not start leaves the file to the one that holds its ports. */
    if (md_alarm_is_set(&saver->bridge->each_second)) add_slots(saver, INT_MAX);
}

void md_saver_free(md_saver *saver) {
    md_buffer_free(&saver->text);
    free(saver->path);
    free(saver);
}
