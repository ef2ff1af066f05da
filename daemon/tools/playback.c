#include "daemon/tools/playback.h"
#include "daemon/system/log.h"
#include "proto/files/reader.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

constexpr long MAX_REPORTS = 100;
constexpr uint64_t PROGRESS_EVERY_NS = 200'000'000;

typedef struct {
    md_playback playback;
    const char *name; /* of the file, in messages */
    md_reader reader;
    md_pipeline *pipeline; /* made at the first entry, which may bring settings */
    double now_s;
    bool is_recording, is_flushing, cancelled, failed;
    uint64_t frame_count;
    long fault_count;

    bool on_terminal, progress_shown;
    uint64_t file_bytes, progress_ns;
} player;

static void clear_progress(player *play) {
    if (play->progress_shown) fputs("\r\033[K", stderr);
    play->progress_shown = false;
}

static void show_progress(player *play, uint64_t bytes_read) {
    if (uv_hrtime() - play->progress_ns < PROGRESS_EVERY_NS) return;
    play->progress_ns = uv_hrtime();
    play->progress_shown = true;
    fprintf(stderr, "\r%llu frames, %.1f MB", (unsigned long long)play->frame_count, (double)bytes_read / 1e6);
    if (play->file_bytes) fprintf(stderr, ", %.0f%%", 100.0 * (double)bytes_read / (double)play->file_bytes);
    fputs("\033[K", stderr);
}

static bool before_read(void *context, uint64_t bytes_read) {
    player *play = context;
    if (play->on_terminal) show_progress(play, bytes_read);
    if (play->playback.before_read && !play->playback.before_read(play->playback.context)) play->cancelled = true;
    return !play->cancelled;
}

static void complain(void *context, md_fault fault, long line, const char *why) {
    player *play = context;
    play->failed |= fault == MD_FAULT_FATAL;
    if (fault == MD_FAULT_SKIPPED && ++play->fault_count > MAX_REPORTS) return;
    if (play->playback.is_repeat && fault != MD_FAULT_FATAL) return;
    clear_progress(play);
    md_priority priority = fault == MD_FAULT_WARNING ? MD_WARNING : MD_ERROR;
    if (line)
        md_log(priority, "%s, line %ld: %s", play->name, line, why);
    else
        md_log(priority, "%s: %s", play->name, why);
}

/* What the pipeline refuses of a recording, the daemon refused too: that is no fault of the file. */
static void on_refuse(void *context, md_refusal, md_host, const char *why) {
    player *play = context;
    if (!play->is_recording) complain(play, MD_FAULT_SKIPPED, play->reader.file.line, why);
}

static void on_warn(void *context, const char *message) { complain(context, MD_FAULT_WARNING, 0, message); }

static void on_emit(void *context, md_device *, const md_frame *frame) {
    player *play = context;
    /* The end of a file is no news, but a stroke or a button must not be left hanging. */
    if (play->cancelled || (play->is_flushing && frame->present == MD_BIT(MD_STATUS))) return;
    play->cancelled = !play->playback.emit(play->playback.context, frame, play->now_s);
}

static void configure(player *play, const md_settings *settings) {
    play->reader.limits = settings->limits;
    play->reader.timeout_s = settings->timeout_s;
    if (play->pipeline)
        md_pipeline_configure(play->pipeline, settings, play->now_s);
    else
        play->pipeline = md_pipeline_new(settings, (md_pipeline_hooks){play, on_emit, on_refuse, on_warn, nullptr});
    if (play->playback.configure) play->playback.configure(play->playback.context, settings);
}

static void take_settings(player *play, const char *text) {
    md_error error;
    const md_settings *settings = md_config_recorded(play->playback.config, text, &error);
    if (!settings) {
        md_reader_complain(&play->reader, MD_FAULT_FATAL, "%s", error.text);
        return;
    }
    configure(play, settings);
    md_settings_release(settings);
}

static bool take(void *context, const md_file_entry *entry) {
    player *play = context;
    bool follows = play->playback.config;
    play->now_s = entry->time_s;
    play->is_recording |= entry->kind == MD_ENTRY_START;
    if (entry->settings && follows)
        take_settings(play, entry->settings);
    else if (!play->pipeline)
        configure(play, play->playback.settings);
    if (play->failed) return false;

    switch (entry->kind) {
    case MD_ENTRY_FRAME:
        play->frame_count++;
        md_pipeline_push(play->pipeline, entry->frame, entry->origin, entry->time_s);
        break;
    case MD_ENTRY_MEMORY:
        if (!md_pipeline_recall(play->pipeline, entry->json, 0, entry->time_s))
            md_reader_complain(&play->reader, MD_FAULT_SKIPPED, "this remembered value is damaged");
        break;
    case MD_ENTRY_COMMAND: /* one that fails here may well have failed live */
        if (follows) md_pipeline_command(play->pipeline, entry->json, entry->time_s, &(md_error){});
        break;
    case MD_ENTRY_END: md_pipeline_advance(play->pipeline, entry->time_s); break;
    case MD_ENTRY_EXIT: md_pipeline_stop(play->pipeline, entry->time_s); break;
    case MD_ENTRY_START:
    case MD_ENTRY_SETTINGS: break;
    }
    return !play->cancelled;
}

static void read_descriptor(player *play, int descriptor) {
    struct stat status;
    if (!fstat(descriptor, &status) && S_ISREG(status.st_mode)) play->file_bytes = (uint64_t)status.st_size;
    play->on_terminal = play->playback.shows_progress && isatty(STDERR_FILENO);
    play->progress_ns = uv_hrtime();
    play->reader = (md_reader){play,
                               take,
                               complain,
                               play->playback.settings->limits,
                               play->playback.settings->timeout_s,
                               .file = {descriptor, before_read, .context = play}};
    md_read_file(&play->reader);
    if (play->pipeline) {
        md_pipeline_advance(play->pipeline, play->now_s);
        play->is_flushing = true;
        md_pipeline_stop(play->pipeline, play->now_s);
        md_pipeline_free(play->pipeline);
    }
    clear_progress(play);
}

md_playback_result md_play(const md_playback *playback) {
    bool is_standard = !strcmp(playback->path, "-");
    player play = {*playback, .name = is_standard ? "standard input" : playback->path};
    int descriptor = is_standard ? STDIN_FILENO : open(playback->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        complain(&play, MD_FAULT_FATAL, 0, strerror(errno));
        return MD_PLAYED_NOT;
    }
    read_descriptor(&play, descriptor);
    if (!is_standard) close(descriptor);

    if (play.fault_count > MAX_REPORTS && !playback->is_repeat)
        md_log(MD_ERROR, "%s: %ld more lines were left out", play.name, play.fault_count - MAX_REPORTS);
    if (!play.frame_count && !play.fault_count && !play.failed && !play.cancelled)
        complain(&play, play.is_recording ? MD_FAULT_WARNING : MD_FAULT_FATAL, 0, "it holds no frames");
    return play.failed ? MD_PLAYED_NOT : play.fault_count ? MD_PLAYED_IN_PART : MD_PLAYED_WHOLE;
}
