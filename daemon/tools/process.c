/* motiond process: a file through the pipeline at full speed, to standard output. */
#include "daemon/run.h"
#include "daemon/system/log.h"
#include "daemon/tools/options.h"
#include "daemon/tools/playback.h"
#include "daemon/tools/printer.h"
#include "proto/bvh.h"
#include "proto/files/array_layouts.h"
#include "proto/files/csv.h"
#include "proto/json_writer.h"
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { FORMAT_JSON, FORMAT_CSV, FORMAT_BVH };
static const char *const format_names[] = {"json", "csv", "bvh"};
constexpr double BVH_RATE_HZ = 100;

typedef struct {
    int format, api;
    char *device; /* SOURCE/ID or a bare id: the only one to write, or nullptr */
    md_printer out;
    bool has_header, has_written;
    md_csv_writer csv;

    md_bvh bvh;
    md_printer bvh_lines; /* to a scratch file, since their count comes first */
    md_buffer held;       /* pointers to the settings that may own the BVH's rig */
    bool wants_shared_rig, chose_body, left_bodies_out, rig_changed;
} job;

static bool is_device(const char *name, const md_frame *frame) {
    size_t length = strlen(frame->source);
    return !strcmp(name, frame->id) ||
           (!strncmp(name, frame->source, length) && name[length] == '/' && !strcmp(name + length + 1, frame->id));
}

/* A BVH file holds one body: unless the user chose, the first shared rig to move, or else the first device. */
static void choose_body(job *work, const md_frame *frame) {
    if (work->device || !frame->rig || (work->wants_shared_rig && strcmp(frame->source, "rig"))) return;
    work->device = md_format("%s/%s", frame->source, frame->id);
    work->chose_body = true;
}

/* A change of settings may bring another copy of the same skeleton, or another skeleton. */
static bool add_pose(job *work, md_frame frame) {
    const md_rig *first = work->bvh.rig;
    if (first && frame.rig && frame.rig != first) {
        bool same = first->bone_count == frame.rig->bone_count;
        for (int i = 0; same && i < first->bone_count; i++)
            same = !strcmp(first->bones[i].name, frame.rig->bones[i].name) &&
                   first->bones[i].length_m == frame.rig->bones[i].length_m;
        frame.rig = same ? first : nullptr;
        work->rig_changed |= !same;
    }
    md_bvh_add_frame(&work->bvh, &work->bvh_lines.text, &frame);
    return md_printer_pass(&work->bvh_lines);
}

static bool emit(void *context, const md_frame *frame, double) {
    job *work = context;
    if (work->format == FORMAT_BVH) choose_body(work, frame);
    if (work->device ? !is_device(work->device, frame) : work->format == FORMAT_BVH) {
        work->left_bodies_out |= frame->rig != nullptr;
        return true;
    }
    work->has_written = true;
    if (work->format == FORMAT_BVH) return add_pose(work, *frame);
    if (work->format == FORMAT_CSV) {
        md_csv_add_row(&work->csv, &work->out.text, frame);
    } else {
        if (work->api == MD_API_V3)
            md_json_add_frame(&work->out.text, frame, MD_ALL_STREAMS, MD_JSON_ROUNDED);
        else
            md_array_layout_add_frame(&work->out.text, frame, work->api);
        md_buffer_add_text(&work->out.text, "\n");
    }
    return md_printer_pass(&work->out);
}

/* A read may wait for a slow pipe, and what is ready should not. */
static bool before_read(void *context) { return md_printer_flush(&((job *)context)->out); }

static void add_csv_header(job *work, const md_settings *settings) {
    unsigned filters = 0;
    for (int i = -1; i < settings->device_count; i++) {
        const md_device_settings *device = i < 0 ? &settings->defaults : &settings->devices[i];
        filters |= device->filters;
        if (device->filters & MD_FILTER_IK) md_csv_add_rig(&work->csv, device->rig);
    }
    for (int i = 0; i < settings->rig_count && filters & MD_FILTER_IK; i++)
        md_csv_add_rig(&work->csv, settings->rigs[i].rig);
    work->csv.streams = MD_SENSORS | MD_BIT(MD_STATUS) | md_streams_of_filters(filters);
    md_csv_add_header(&work->csv, &work->out.text);
    work->has_header = true;
}

static void configure(void *context, const md_settings *settings) {
    job *work = context;
    if (work->format == FORMAT_CSV && !work->has_header) add_csv_header(work, settings);
    if (work->format == FORMAT_BVH && !work->bvh.rig) {
        const void *held = md_settings_hold(settings);
        md_buffer_add(&work->held, &held, sizeof held);
        work->wants_shared_rig = settings->rig_count > 0;
    }
}

static bool write_bvh(job *work) {
    if (!md_printer_finish(&work->bvh_lines)) return false;
    if (!work->bvh.rig) {
        md_log(MD_ERROR, "no body moved, so there is no BVH: that needs the ik filter, and samples from %s",
               work->device             ? work->device
               : work->wants_shared_rig ? "a rig's devices, or --device"
                                        : "a device");
        return false;
    }
    if (work->chose_body && work->left_bodies_out)
        md_log(MD_WARNING, "the BVH holds %s only: --device chooses another body", work->device);
    md_bvh_add_header(&work->bvh, &work->out.text);
    FILE *lines = work->bvh_lines.stream;
    bool readable = !fseek(lines, 0, SEEK_SET);
    while (readable && !feof(lines) && md_printer_pass(&work->out)) {
        work->out.text.size += fread(md_buffer_reserve(&work->out.text, BUFSIZ), 1, BUFSIZ, lines);
        readable = !ferror(lines);
    }
    if (!readable) md_log(MD_ERROR, "cannot read %s: %s", work->bvh_lines.name, strerror(errno));
    if (work->rig_changed)
        md_log(MD_ERROR,
               "the recording changes the rig, and the BVH holds only the first: --set can keep one throughout");
    return readable && !work->rig_changed;
}

static int run(job *work, md_playback playback) {
    signal(SIGPIPE, SIG_IGN);
    if (work->format == FORMAT_BVH && !(work->bvh_lines.stream = tmpfile())) {
        md_log(MD_ERROR, "cannot make %s: %s", work->bvh_lines.name, strerror(errno));
        return MD_EXIT_FAILURE;
    }
    md_playback_result result = md_play(&playback);
    bool good = result == MD_PLAYED_WHOLE;
    if (work->format == FORMAT_BVH) {
        if (result != MD_PLAYED_NOT || work->bvh.rig) good &= write_bvh(work);
        fclose(work->bvh_lines.stream);
    } else if (good && work->device && !work->has_written) {
        md_log(MD_ERROR, "no device in the file is named %s", work->device);
        good = false;
    }
    MD_EACH_STREAM(stream, work->csv.left_out) {
        md_log(MD_WARNING,
               "the table lacks some of %s, since its columns follow the settings at the start: see --filters, or use "
               "JSON",
               md_stream_table[stream].name);
    }
    return md_printer_finish(&work->out) && good ? MD_EXIT_OK : MD_EXIT_FAILURE;
}

static void free_job(job *work) {
    const void **held = (const void **)work->held.data;
    for (size_t i = 0; i < work->held.size / sizeof *held; i++) md_settings_release(held[i]);
    md_buffer_free(&work->held);
    md_buffer_free(&work->bvh_lines.text);
    md_csv_writer_free(&work->csv);
    free(work->device);
}

int md_run_process(int argc, char **argv) {
    const char *path = nullptr, *format = nullptr, *api = nullptr, *device = nullptr;
    const md_option options[] = {
        {"format", .value = &format}, {"api", .value = &api}, {"device", .value = &device}, {}};
    job work = {.out = {stdout, .name = "the output"},
                .bvh = {.rate_hz = BVH_RATE_HZ},
                .bvh_lines = {.name = "a temporary file"}};
    md_error error;
    md_config *config = md_config_new(argc, argv, options, &path, &error);
    if (!config) return md_exit_with(MD_EXIT_USAGE, &error);
    bool good = (path || md_fail(&error, "process needs a file, or - for standard input")) &&
                md_option_choice("format", format, format_names, MD_COUNT(format_names), &work.format, &error) &&
                md_option_choice("api", api, md_api_names, MD_API_COUNT, &work.api, &error) &&
                (work.api == MD_API_V3 || work.format == FORMAT_JSON || md_fail(&error, "--api needs --format json"));
    const md_settings *settings = good ? md_config_read(config, false, &error) : nullptr;
    int status;
    if (settings) {
        work.device = device ? md_strdup(device) : nullptr;
        bool output_hidden = work.format == FORMAT_BVH || !isatty(STDOUT_FILENO);
        status = run(&work,
                     (md_playback){path, settings, config, output_hidden, false, &work, emit, before_read, configure});
        free_job(&work);
        md_settings_release(settings);
    } else {
        status = md_exit_with(MD_EXIT_USAGE, &error);
    }
    md_config_free(config);
    return status;
}
