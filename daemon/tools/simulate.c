/* motiond simulate: made-up dancers to a daemon in real time, or to standard output as a recording. */
#include "config/config.h"
#include "daemon/recorder.h"
#include "daemon/run.h"
#include "daemon/system/log.h"
#include "daemon/tools/link.h"
#include "daemon/tools/options.h"
#include "daemon/tools/printer.h"
#include "daemon/tools/troupe.h"
#include "proto/files/recording.h"
#include "proto/json_writer.h"
#include <limits.h>
#include <signal.h>
#include <stdlib.h>

constexpr int MAX_DEVICES = 100'000;
constexpr int USUAL_BODY_SENSORS = 5;
constexpr char RIG_NAME[] = "dancer";

static const struct {
    double time_s;
    const char *pose;
} calibrations[] = {{MD_WHOLE_DANCER_DOWN_S, "down"}, {MD_WHOLE_DANCER_T_S, "t"}};

typedef struct {
    md_troupe_params params;
    md_url url;
    md_link *link; /* nullptr while writing a recording */
    md_printer recording, truth;
    md_decoder decoder;
    md_osc_writer osc;
    md_buffer json;
    size_t calibrated;
    int64_t truth_count;
} simulation;

/* The settings that bind the whole dancer's sensors to a rig. */
static void add_rig_section(md_buffer *out, const md_troupe_params *params) {
    md_buffer_printf(out, "[rig %s]\nmodel = %s\nheight = %g\n", RIG_NAME, MD_WHOLE_DANCER_MODEL,
                     MD_WHOLE_DANCER_HEIGHT_M);
    for (int i = 0; i < params->devices; i++)
        md_buffer_printf(out, "%s = %s/%d\n", md_whole_dancer_bones[i],
                         md_imitation_source(md_troupe_dialect(params, i)), i);
}

static void calibrate(simulation *sim, const char *pose, double now_s) {
    if (sim->link) {
        const md_atom arguments[] = {{MD_ATOM_TEXT, .text = RIG_NAME}, {MD_ATOM_TEXT, .text = pose}};
        md_osc_start(&sim->osc, MD_OSC_BARE);
        md_osc_put_atoms(&sim->osc, "/motiond/calibrate", arguments, MD_COUNT(arguments));
        md_link_send_osc(sim->link, &sim->osc);
        return;
    }
    cJSON *request = cJSON_CreateObject();
    cJSON_AddStringToObject(request, "command", "calibrate");
    cJSON_AddStringToObject(request, "rig", RIG_NAME);
    cJSON_AddStringToObject(request, "pose", pose);
    md_recording_add_command(&sim->recording.text, request, now_s);
    cJSON_Delete(request);
}

/* The true pose at each period up to now, as the frames of a rig. */
static bool write_truth(simulation *sim, double now_s) {
    for (double time_s; (time_s = (double)sim->truth_count / sim->params.rate_hz) <= now_s; sim->truth_count++) {
        md_bone_pose bones[MD_RIG_MAX_BONES];
        md_frame frame;
        md_frame_init(&frame, "truth", RIG_NAME, MD_DIALECT_V3);
        frame.timestamp_ms = (double)sim->truth_count * 1000 / sim->params.rate_hz;
        frame.frequency_hz = sim->params.rate_hz;
        frame.present = MD_BIT(MD_IK);
        frame.bones = bones;
        frame.bone_count = md_whole_dancer_pose(sim->params.body, time_s, bones);
        md_json_add_frame(&sim->truth.text, &frame, MD_ALL_STREAMS, MD_JSON_ROUNDED);
        md_buffer_add_text(&sim->truth.text, "\n");
    }
    return md_printer_flush(&sim->truth);
}

/* Records what a daemon would decode from the datagrams. */
static void record_osc(simulation *sim, double arrival_s) {
    const char *bytes = sim->osc.bytes.data;
    for (size_t i = 0; i < md_osc_count(&sim->osc); bytes += md_osc_datagrams(&sim->osc)[i++].size) {
        if (!md_decode_osc(&sim->decoder, bytes, md_osc_datagrams(&sim->osc)[i].size)) continue;
        for (const md_frame *frame = sim->decoder.frames; frame; frame = frame->next)
            md_recording_add_frame(&sim->recording.text, frame, "127.0.0.1", MD_OVER_UDP, arrival_s);
    }
}

static void send_sample(simulation *sim, const md_troupe_sample *sample) {
    if (sim->url.is_websocket && md_dialect_has_json(sample->device->dialect)) {
        md_imitate_json(&sim->json, sample->device, &sample->reading, sample->device_s);
        md_link_send_json(sim->link, &sim->json);
        return;
    }
    md_imitate_osc(&sim->osc, sample->device, &sample->reading, sample->device_s);
    if (sim->link)
        md_link_send_osc(sim->link, &sim->osc);
    else
        record_osc(sim, sample->arrival_s);
}

static void perform(simulation *sim) {
    md_troupe *troupe = md_troupe_new(sim->params);
    for (md_troupe_sample sample; md_troupe_next(troupe, &sample);) {
        if (!(sim->link ? md_link_wait(sim->link, sample.arrival_s) : md_printer_pass(&sim->recording))) break;
        if (sim->truth.stream && !write_truth(sim, sample.arrival_s)) break;
        if (sim->params.body && sim->calibrated < MD_COUNT(calibrations) &&
            sample.arrival_s >= calibrations[sim->calibrated].time_s)
            calibrate(sim, calibrations[sim->calibrated++].pose, sample.arrival_s);
        if (sample.device) send_sample(sim, &sample);
    }
    md_troupe_free(troupe);
}

static bool run(simulation *sim) {
    signal(SIGPIPE, SIG_IGN);
    if (sim->params.body) add_rig_section(&sim->json, &sim->params);
    const char *settings = md_buffer_text(&sim->json);
    if (!sim->url.text) {
        md_recording_add_header(&sim->recording.text, settings, 0, 0);
        perform(sim);
        return md_printer_finish(&sim->recording);
    }
    if (!(sim->link = md_link_open(&sim->url))) return false;
    if (sim->params.body) {
        md_log(MD_INFO, "the daemon needs the settings below; the dancer calibrates, and starts after %g s",
               MD_WHOLE_DANCER_DANCES_S);
        fputs(settings, stdout);
        fflush(stdout);
    }
    perform(sim);
    return md_link_close(sim->link);
}

/* Options as they were typed. */
typedef struct {
    const char *to, *devices, *dialect, *rate, *seconds, *loss, *jitter, *seed, *truth;
    bool body;
} options;

static bool read_options(simulation *sim, const options *given, md_error *error) {
    const char *dialects[MD_DIALECT_COUNT + 1] = {[MD_MIXED_DIALECTS] = "mixed"};
    memcpy((void *)dialects, (const void *)md_dialect_names, sizeof md_dialect_names);
    md_troupe_params *params = &sim->params;
    *params = (md_troupe_params){given->body ? USUAL_BODY_SENSORS : 1, MD_DIALECT_COMOTE_V3, 100, INFINITY, .seed = 1};
    double jitter_ms = 0;
    bool good = ((given->to && !strcmp(given->to, "-")) || md_url_parse(given->to, &sim->url, error)) &&
                md_option_whole("devices", given->devices, 1, given->body ? MD_WHOLE_DANCER_SENSORS : MAX_DEVICES,
                                &params->devices, error) &&
                md_option_choice("dialect", given->dialect, dialects, MD_COUNT(dialects), &params->dialect, error) &&
                md_option_number("rate", given->rate, 0.01, 2000, &params->rate_hz, error) &&
                md_option_number("seconds", given->seconds, 0.001, 1e9, &params->seconds, error) &&
                md_option_share("loss", given->loss, &params->loss, error) &&
                md_option_number("jitter", given->jitter, 0, 10'000, &jitter_ms, error) &&
                md_option_whole("seed", given->seed, 0, INT_MAX, &params->seed, error);
    params->jitter_s = jitter_ms / 1000;
    return good && (given->body || !given->truth || md_fail(error, "--truth needs --body")) &&
           (sim->url.text || given->seconds || md_fail(error, "--to - needs --seconds, or it would never end"));
}

int md_run_simulate(int argc, char **argv) {
    options given = {};
    const md_option list[] = {{"to", .value = &given.to},
                              {"devices", .value = &given.devices},
                              {"dialect", .value = &given.dialect},
                              {"rate", .value = &given.rate},
                              {"seconds", .value = &given.seconds},
                              {"loss", .value = &given.loss},
                              {"jitter", .value = &given.jitter},
                              {"seed", .value = &given.seed},
                              {"truth", .value = &given.truth},
                              {"body", .flag = &given.body},
                              {}};
    simulation sim = {.recording = {stdout, .name = "the output"}};
    md_error error;
    md_config *config = md_config_new(argc, argv, list, nullptr, &error);
    if (!config) return md_exit_with(MD_EXIT_USAGE, &error);
    const md_settings *settings = read_options(&sim, &given, &error) ? md_config_read(config, false, &error) : nullptr;
    int truth = settings && given.truth ? md_recording_create(given.truth, &error) : -1;
    int status;
    if (!settings || (given.truth && truth < 0)) {
        status = md_exit_with(settings ? MD_EXIT_FAILURE : MD_EXIT_USAGE, &error);
    } else {
        sim.decoder.limits = settings->limits;
        if (given.truth) sim.truth = (md_printer){md_must(fdopen(truth, "w")), .name = given.truth};
        if (given.body) sim.params.body = md_whole_dancer_new((uint64_t)sim.params.seed);
        bool good = run(&sim);
        status = md_printer_finish(&sim.truth) && good ? MD_EXIT_OK : MD_EXIT_FAILURE;
        if (given.body) md_whole_dancer_free(sim.params.body);
        if (given.truth) fclose(sim.truth.stream);
    }
    md_decoder_free(&sim.decoder);
    md_osc_writer_free(&sim.osc);
    md_buffer_free(&sim.json);
    if (settings) md_settings_release(settings);
    md_config_free(config);
    return status;
}
