/* A pipeline whose output is checked, and the scripts of packets that are played into it. */
#pragma once
#include "daemon/pipeline/device.h"

typedef struct {
    md_pipeline *pipeline;
    md_decoder decoder;
    double now_s;
    long frame_count;
} fuzz_stage;

void fuzz_stage_open(fuzz_stage *stage, const md_settings *settings);
void fuzz_stage_close(fuzz_stage *stage);
/* Whether the frame that has this place in the output goes through the encoders too, which are slow to check. */
bool fuzz_is_sampled(long place);
/* A moment of movement, with a button pressed and released, from each device that the settings name. */
void fuzz_rehearse(const md_settings *settings);

/* A script is a byte that picks the settings, then cues: FUZZ_CUE, a byte each for the pause before it, the sender and
 * the repeats, and a packet. seeds.js writes the same form. */
#define FUZZ_CUE "\n@@"

typedef struct {
    char *bytes; /* in a block of exactly this size, so that ASan sees a read past its end */
    size_t size;
    md_origin origin;
    bool is_repeat;
} fuzz_packet;

typedef void fuzz_receiver(fuzz_stage *stage, const fuzz_packet *packet);

const char *fuzz_script_file(const uint8_t *script, size_t size);
const md_settings *fuzz_script_settings(const uint8_t *script, size_t size);
void fuzz_play(fuzz_stage *stage, const uint8_t *script, size_t size, double longest_pause_s, fuzz_receiver *receive);
/* Decodes the packet, and pushes its frames. */
bool fuzz_push(fuzz_stage *stage, const fuzz_packet *packet, bool is_osc);
