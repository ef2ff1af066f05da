#include "tests/fuzz/stage.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/outputs.h"
#include <stdlib.h>

constexpr int MOST_PACKETS = 200;

static const char *const script_files[] = {
    "",
    "[input]\nfilters = none\n",
    ("[limits]\ndevices = 2\ncontrols = 4\n[smooth]\nstreams = accelerometer, relativeorientation, aim\n"
     "[stroke]\ngate = always\n[gravity]\nmethod = sc-motion\n"),
    "[stroke]\ninput = control/xy\ngate = control/buttonA\n[gravity]\nmethod = pipo\n[device comote/0]\nname = 1\n",
    "[rig dancer]\nmodel = upperbody\nchest = 0\nleft_forearm = 1\n[gravity]\nmethod = device\n",
};

bool fuzz_is_sampled(long place) { return place < 4 || place % 13 == 0; }

static void check(void *context, md_device *device, const md_frame *frame) {
    fuzz_stage *stage = context;
    fuzz_check_frame(frame, fuzz_is_sampled(stage->frame_count++) ? &device->osc : nullptr);
}

void fuzz_stage_open(fuzz_stage *stage, const md_settings *settings) {
    *stage = (fuzz_stage){md_pipeline_new(settings, (md_pipeline_hooks){.context = stage, .emit = check}),
                          .decoder.limits = settings->limits};
}

void fuzz_stage_close(fuzz_stage *stage) {
    md_pipeline_stop(stage->pipeline, stage->now_s);
    md_buffer memory = {};
    md_pipeline_remember(stage->pipeline, &memory, stage->now_s);
    for (char *rest = md_buffer_text(&memory), *line; *(line = strsep(&rest, "\n"));)
        fuzz_check_json(line, strlen(line));
    md_buffer_free(&memory);
    md_pipeline_free(stage->pipeline);
    md_decoder_free(&stage->decoder);
}

/* `device` is SOURCE/ID or a bare id. */
static void move(fuzz_stage *stage, const char *device, int step) {
    const char *slash = strchr(device, '/');
    char *source = slash ? md_format("%.*s", (int)(slash - device), device) : md_strdup("comote");
    md_frame frame;
    md_frame_init(&frame, source, slash ? slash + 1 : device, MD_DIALECT_V3);
    frame.control_timestamp_ms = frame.timestamp_ms = 1000 * stage->now_s;
    md_frame_set(&frame, MD_ACCELEROMETER, 3 * sin(step), step, 9, 0);
    md_frame_set(&frame, MD_GYROSCOPE, 2, 5 * cos(step), -3, 0);
    md_frame_set(&frame, MD_MAGNETOMETER, 0, 20, -40, 0);
    md_control button = {"buttonA", &(md_atom){.number = step % 5 != 0}, .atom_count = 1};
    frame.controls = &button;
    frame.control_count = 1;
    frame.present |= MD_BIT(MD_CONTROL);
    md_pipeline_push(stage->pipeline, &frame, (md_origin){.host = MD_LOCALHOST}, stage->now_s);
    free(source);
}

void fuzz_rehearse(const md_settings *settings) {
    fuzz_stage stage;
    fuzz_stage_open(&stage, settings);
    for (int step = 0; step < 7; step++) {
        stage.now_s += 0.01;
        move(&stage, "comote/0", step);
        for (int i = 0; i < settings->device_count; i++) move(&stage, settings->devices[i].device, step);
        for (int i = 0; i < settings->rig_count; i++)
            for (int k = 0; k < settings->rigs[i].binding_count; k++)
                move(&stage, settings->rigs[i].bindings[k].device, step);
    }
    fuzz_stage_close(&stage);
}

static size_t chosen_file(const uint8_t *script, size_t size) { return size ? *script % MD_COUNT(script_files) : 0; }

const char *fuzz_script_file(const uint8_t *script, size_t size) { return script_files[chosen_file(script, size)]; }

const md_settings *fuzz_script_settings(const uint8_t *script, size_t size) {
    static const md_settings *known[MD_COUNT(script_files)];
    const md_settings **settings = &known[chosen_file(script, size)];
    if (*settings) return *settings;
    const char *file = fuzz_script_file(script, size);
    md_config *config = fuzz_config(file, strlen(file));
    md_error error;
    REQUIRE(*settings = md_config_read(config, false, &error), "%s", error.text);
    md_config_free(config);
    return *settings;
}

void fuzz_play(fuzz_stage *stage, const uint8_t *script, size_t size, double longest_pause_s, fuzz_receiver *receive) {
    static const double pauses_s[] = {0.01, 0, 1e-6, 0.001, 0.005, 0.05, 0.3, 0.9, 1.5, 20, 13 * 3600};
    static const int repeats[] = {1, 1, 1, 1, 2, 3, 8, 60};
    constexpr size_t MARK_BYTES = sizeof FUZZ_CUE - 1, HEAD_BYTES = MARK_BYTES + 3;
    const uint8_t *end = script + size, *cue = memmem(script, size, FUZZ_CUE, MARK_BYTES);
    for (int left = MOST_PACKETS; cue && cue + HEAD_BYTES <= end;) {
        const uint8_t *head = cue + MARK_BYTES, *start = cue + HEAD_BYTES;
        cue = memmem(start, end - start, FUZZ_CUE, MARK_BYTES);
        fuzz_packet packet = {.size = (cue ? cue : end) - start, .origin = {MD_LOCALHOST, head[1] & 1}};
        packet.origin.host.bytes[15] += head[1] >> 1 & 3;
        packet.bytes = memcpy(md_must(malloc(packet.size)), start, packet.size);
        for (int i = 0; i < repeats[head[2] % MD_COUNT(repeats)] && left-- > 0; i++) {
            stage->now_s += fmin(pauses_s[head[0] % MD_COUNT(pauses_s)], longest_pause_s);
            md_pipeline_advance(stage->pipeline, stage->now_s);
            packet.is_repeat = i;
            receive(stage, &packet);
        }
        free(packet.bytes);
    }
}

bool fuzz_push(fuzz_stage *stage, const fuzz_packet *packet, bool is_osc) {
    md_decoder *decoder = &stage->decoder;
    if (!(is_osc ? md_decode_osc(decoder, packet->bytes, packet->size)
                 : md_decode_json(decoder, packet->bytes, packet->size)))
        return false;
    for (md_frame *frame = decoder->frames; frame; frame = frame->next)
        md_pipeline_push(stage->pipeline, frame, packet->origin, stage->now_s);
    return true;
}
