#include "daemon/recorder.h"
#include "daemon/system/spool.h"
#include "proto/files/recording.h"
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

constexpr size_t BACKLOG_BYTES = 4 * MD_RECORDING_LINE_BYTES;
constexpr int GATHER_MS = 50; /* well within the 250 ms that a crash may lose */
constexpr int EXIT_WAIT_MS = 2000;

struct md_recorder {
    md_spool *spool;
    md_buffer lines;
    md_host host; /* of the last frame, since printing one is slow */
    md_host_text host_text;
    const char *failure;
};

int md_recording_create(const char *path, md_error *error) {
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        md_fail(error, "cannot record to %s: %s", path,
                errno == EEXIST ? "the file exists, and is never overwritten; choose another name" : strerror(errno));
    return descriptor;
}

/* After a failure nothing more is written, so that a recording may end early but never has a hole. */
static void write_bytes(md_recorder *recorder, const char *bytes, size_t size) {
    if (recorder->failure) return;
    int failure = md_spool_add(recorder->spool, bytes, size);
    if (failure) recorder->failure = failure == ENOBUFS ? "the disk is too slow" : strerror(failure);
}

static void write_line(md_recorder *recorder) {
    if (recorder->lines.size > MD_RECORDING_LINE_BYTES && !recorder->failure)
        recorder->failure = "a message or the settings are too large for a line of a recording";
    write_bytes(recorder, recorder->lines.data, recorder->lines.size);
    recorder->lines.size = 0;
}

md_recorder *md_recorder_start(int descriptor, const md_settings *settings, md_pipeline *pipeline, double now_s) {
    md_recorder *recorder = md_alloc(sizeof *recorder);
    recorder->spool = md_spool_open(descriptor, BACKLOG_BYTES, GATHER_MS);
    recorder->host_text = md_host_print(recorder->host);

    md_buffer text = {};
    md_settings_add_pipeline(&text, settings);
    md_recording_add_header(&recorder->lines, md_buffer_text(&text), time(nullptr), now_s);
    write_line(recorder);
    text.size = 0;
    md_pipeline_remember(pipeline, &text, now_s);
    write_bytes(recorder, text.data, text.size);
    md_buffer_free(&text);
    return recorder;
}

void md_recorder_frame(md_recorder *recorder, const md_frame *frame, md_origin origin, double arrival_s) {
    if (!md_host_equal(recorder->host, origin.host)) {
        recorder->host = origin.host;
        recorder->host_text = md_host_print(origin.host);
    }
    md_recording_add_frame(&recorder->lines, frame, recorder->host_text.text, origin.transport, arrival_s);
    write_line(recorder);
}

void md_recorder_command(md_recorder *recorder, const cJSON *request, double now_s) {
    md_recording_add_command(&recorder->lines, request, now_s);
    write_line(recorder);
}

void md_recorder_settings(md_recorder *recorder, const md_settings *settings, double now_s) {
    md_buffer text = {};
    md_settings_add_pipeline(&text, settings);
    md_recording_add_settings(&recorder->lines, md_buffer_text(&text), now_s);
    write_line(recorder);
    md_buffer_free(&text);
}

const char *md_recorder_failure(md_recorder *recorder) {
    write_bytes(recorder, "", 0); /* a write may have failed since the last line */
    return recorder->failure;
}

void md_recorder_stop(md_recorder *recorder, double now_s, bool exiting) {
    md_recording_add_end(&recorder->lines, exiting, now_s);
    write_line(recorder);
    md_spool_close(recorder->spool, exiting ? EXIT_WAIT_MS : 0);
    md_buffer_free(&recorder->lines);
    free(recorder);
}
