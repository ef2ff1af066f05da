/* motiond replay: a file to a daemon, with its own timing. It goes through a pipeline with no filters, which supplies
 * missing times, drops second copies and tells apart hosts that share an id, and leaves as v3. */
#include "daemon/run.h"
#include "daemon/tools/link.h"
#include "daemon/tools/options.h"
#include "daemon/tools/playback.h"
#include "proto/files/json_lines.h"
#include "proto/text.h"
#include <stdlib.h>
#include <sys/stat.h>

typedef struct {
    md_osc_sender osc;
    int pass;                    /* in which it last sent */
    double shift_ms;             /* added to its timestamps, so that they carry on from pass to pass */
    double latest_ms, period_ms; /* of what it has sent */
    double latest_s;             /* when, on the replay's clock */
} sender;

typedef struct {
    md_url url;
    md_link *link;
    double speed;
    int max_senders;
    int pass;
    double pass_start_s; /* on the replay's clock, which --speed scales */
    double first_s;      /* the file's time for that moment; NAN until a frame has come */
    double now_s, period_s;
    md_device_table senders;
    md_device_table osc_names; /* a bool for each: whether it is taken */
    md_buffer text;
    md_osc_writer osc;
} replay;

static void release_sender(void *value) {
    sender *device = value;
    md_osc_sender_clear(&device->osc);
    free((char *)device->osc.source);
    free((char *)device->osc.id);
}

/* Names that differ only in what an address cannot hold must stay apart. */
static char *take_osc_id(replay *job, const char *source, const char *id) {
    char *base = md_address_part(id), *candidate = md_strdup(base);
    bool *taken;
    for (int suffix = 2; *(taken = md_device_table_get(&job->osc_names, source, candidate, job->max_senders));
         suffix++) {
        free(candidate);
        candidate = md_format("%s-%d", base, suffix);
    }
    *taken = true;
    free(base);
    return candidate;
}

static sender *find_sender(replay *job, const md_frame *frame) {
    sender *device = md_device_table_get(&job->senders, frame->source, frame->id, job->max_senders);
    if (device->osc.source) return device;
    *device = (sender){.pass = job->pass, .period_ms = 1000 / MD_ASSUMED_RATE_HZ};
    device->osc.source = md_address_part(frame->source);
    device->osc.id = device->osc.lone_id = take_osc_id(job, device->osc.source, frame->id);
    return device;
}

static void carry_time_on(replay *job, sender *device, md_frame *frame) {
    if (device->pass != job->pass) {
        double pause_ms = md_max(1000 * (job->now_s - device->latest_s), device->period_ms);
        device->shift_ms = round(device->latest_ms + pause_ms - frame->timestamp_ms);
        device->pass = job->pass;
    }
    frame->timestamp_ms += device->shift_ms;
    frame->control_timestamp_ms += device->shift_ms;
    frame->stroke.origin_ms += device->shift_ms;
    MD_EACH_STREAM(stream, frame->present & MD_READINGS) frame->readings[stream].timestamp_ms += device->shift_ms;
    if (md_frame_has(frame, MD_ACCELEROMETER)) {
        device->period_ms = 1000 / frame->readings[MD_ACCELEROMETER].frequency_hz;
        job->period_s = device->period_ms / 1000;
    }
    device->latest_ms = frame->timestamp_ms;
    device->latest_s = job->now_s;
}

static bool emit(void *context, const md_frame *result, double time_s) {
    replay *job = context;
    md_frame frame = *result;
    frame.present &= ~MD_BIT(MD_STATUS); /* the receiver has its own view of who is online */
    if (!frame.present) return true;
    if (isnan(job->first_s)) job->first_s = time_s;
    job->now_s = job->pass_start_s + time_s - job->first_s;
    sender *device = find_sender(job, &frame);
    carry_time_on(job, device, &frame);

    if (!md_link_wait(job->link, job->now_s / job->speed)) return false;
    if (job->url.is_websocket) {
        job->text.size = 0;
        md_json_add_input(&job->text, &frame);
        md_link_send_json(job->link, &job->text);
    } else {
        md_osc_format format = {MD_SHAPE_V3, MD_ALL_STREAMS, .bundle_bytes = MD_OSC_NETWORK_BYTES};
        md_osc_encode(&job->osc, &device->osc, &frame, format);
        md_link_send_osc(job->link, &job->osc);
    }
    return true;
}

static bool before_read(void *context) { return md_link_flush(((replay *)context)->link); }

static int run(replay *job, const char *path, const md_settings *settings, bool loops) {
    if (!(job->link = md_link_open(&job->url))) return MD_EXIT_FAILURE;
    job->max_senders = settings->limits.devices;
    md_playback_result result;
    do {
        job->first_s = NAN;
        result = md_play(&(md_playback){path, settings, nullptr, true, job->pass > 0, job, emit, before_read, nullptr});
        job->pass++;
        job->pass_start_s = job->now_s + job->period_s;
    } while (loops && result != MD_PLAYED_NOT && !isnan(job->first_s) && md_link_flush(job->link));

    md_device_table_free(&job->senders);
    md_device_table_free(&job->osc_names);
    md_buffer_free(&job->text);
    md_osc_writer_free(&job->osc);
    return md_link_close(job->link) && result == MD_PLAYED_WHOLE ? MD_EXIT_OK : MD_EXIT_FAILURE;
}

static bool can_read_again(const char *path) {
    struct stat status;
    return strcmp(path, "-") && (stat(path, &status) || S_ISREG(status.st_mode));
}

int md_run_replay(int argc, char **argv) {
    const char *path = nullptr, *to = nullptr, *speed = nullptr;
    bool loops = false;
    const md_option options[] = {{"to", .value = &to}, {"speed", .value = &speed}, {"loop", .flag = &loops}, {}};
    char **arguments = (char **)md_alloc(((size_t)argc + 3) * sizeof *arguments);
    memcpy((void *)arguments, (char *[]){argv[0], "--filters", "none"}, 3 * sizeof *arguments);
    for (int i = 1; i < argc; i++) arguments[i + 2] = argv[i];

    replay job = {.speed = 1,
                  .period_s = 1 / MD_ASSUMED_RATE_HZ,
                  .senders = {sizeof(sender), .release = release_sender},
                  .osc_names = {.value_size = sizeof(bool)}};
    md_error error;
    md_config *config = md_config_new(argc + 2, arguments, options, &path, &error);
    if (config && !path) md_fail(&error, "replay needs a file, or - for standard input");
    bool good = config && path && md_url_parse(to, &job.url, &error) &&
                md_option_number("speed", speed, 0.001, 1e6, &job.speed, &error) &&
                (!loops || can_read_again(path) || md_fail(&error, "--loop needs a file that can be read again"));
    const md_settings *settings = good ? md_config_read(config, false, &error) : nullptr;
    int status = settings ? run(&job, path, settings, loops) : md_exit_with(MD_EXIT_USAGE, &error);
    if (settings) md_settings_release(settings);
    if (config) md_config_free(config);
    free((void *)arguments);
    return status;
}
