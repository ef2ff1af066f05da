/* Files for `motiond process`: its own recordings, JSON lines, CSV and MuBu. */
#include "daemon/tools/playback.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/outputs.h"
#include "tests/fuzz/stage.h"

constexpr long MOST_FRAMES = 500;

static bool check(void *context, const md_frame *frame, double) {
    long *count = context;
    md_osc_sender sender = {.source = "source", .id = "id", .lone_id = "id"};
    fuzz_check_frame(frame, fuzz_is_sampled(*count) ? &sender : nullptr);
    md_osc_sender_clear(&sender);
    return ++*count < MOST_FRAMES;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const md_settings *defaults = fuzz_script_settings(nullptr, 0);
    md_config *config = fuzz_config("", 0);
    md_play(&(md_playback){fuzz_write("recording", data, size), defaults, config, .context = &(long){}, .emit = check});
    md_config_free(config);
    return 0;
}
