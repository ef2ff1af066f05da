/* Scripts of commands, over OSC and as JSON, among sensors' OSC. The bridge has no listener and no destination, so
 * whatever a command sets, nothing leaves the process. */
#include "daemon/api/commands.h"
#include "daemon/output/destinations.h"
#include "daemon/output/feeds.h"
#include "daemon/saver.h"
#include "daemon/system/notify.h"
#include "proto/text.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/outputs.h"
#include "tests/fuzz/stage.h"
#include <stdlib.h>
#include <unistd.h>

constexpr double LONGEST_PAUSE_S = 0.3; /* a rig with a target is sent for as long as time passes */

static md_bridge bridge;
static int unanswered;

STAND_IN(md_feeds_tell);
void stand_in_md_feeds_tell(md_connection *, const char *text) {
    fuzz_check_json(text, strlen(text));
    unanswered--;
}

STAND_IN(md_destinations_tell);
void stand_in_md_destinations_tell(md_destinations *, const char *, const md_atom *atoms, int count) {
    for (int i = 0; i < count; i++)
        REQUIRE(!atoms[i].text || md_is_utf8(atoms[i].text, strlen(atoms[i].text)), "the reply is not UTF-8");
    unanswered--;
}

STAND_IN(md_bridge_configure);
void stand_in_md_bridge_configure(md_bridge *, const md_settings *settings) {
    md_pipeline_configure(bridge.pipeline, settings, bridge.now_s);
    md_settings_release(bridge.settings);
    bridge.access.settings = bridge.settings = settings;
}

STAND_IN(md_bridge_start_recording);
void stand_in_md_bridge_start_recording(md_bridge *, int descriptor, const char *file) {
    REQUIRE(fuzz_is_scratch(file) && !strchr(strstr(file, "/recordings/") + strlen("/recordings/"), '/'),
            "%s is outside the recordings folder", file);
    close(descriptor);
    unlink(file);
}

/* With no other thread, runs repeat exactly. */
STAND_IN(uv_queue_work);
int stand_in_uv_queue_work(uv_loop_t *, uv_work_t *handle, uv_work_cb work, uv_after_work_cb after) {
    work(handle);
    after(handle, 0);
    return 0;
}

STAND_IN(md_bridge_clock);
double stand_in_md_bridge_clock(md_bridge *) { return bridge.now_s; }
STAND_IN(md_saver_hurry);
void stand_in_md_saver_hurry(md_saver *) {}
STAND_IN(md_notify);
void stand_in_md_notify(const char *) {}

static void receive(fuzz_stage *stage, const fuzz_packet *packet) {
    bridge.now_s = stage->now_s;
    md_connection subscriber = {.bridge = &bridge,
                                .wsi = (struct lws *)&bridge, /* only ever compared with nullptr */
                                .credentials.token = bridge.access.token,
                                .holds = 1};
    if (packet->size && *packet->bytes != '/' && *packet->bytes != '#') {
        unanswered++;
        md_command_from_stream(&subscriber, packet->bytes, packet->size, false);
    } else if (fuzz_push(stage, packet, true)) {
        for (const md_osc_command *command = stage->decoder.commands; command; command = command->next) {
            unanswered++;
            md_command_from_osc(&bridge, command, (md_origin){MD_LOCALHOST, MD_OVER_UDP});
        }
    }
    REQUIRE(!unanswered, "a command must get exactly one reply");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *file = fuzz_script_file(data, size);
    const md_settings *settings = fuzz_script_settings(data, size);
    fuzz_stage stage;
    fuzz_stage_open(&stage, settings);
    bridge = (md_bridge){.config = fuzz_config(file, strlen(file)),
                         .settings = md_settings_hold(settings),
                         .started = settings,
                         .decoder.limits = settings->limits,
                         .pipeline = stage.pipeline,
                         .access = {.settings = settings, .token = (char[]){"token"}},
                         .commands = md_commands_new()};
    fuzz_play(&stage, data, size, LONGEST_PAUSE_S, receive);
    fuzz_stage_close(&stage);

    /* Whatever `set` has saved, the next start must be able to read. */
    md_error error;
    const md_settings *again = access("settings.json", F_OK) ? nullptr : md_config_read(bridge.config, true, &error);
    REQUIRE(again || access("settings.json", F_OK), "%s", error.text);
    md_settings_release(again);
    free(bridge.commands);
    md_decoder_free(&bridge.decoder);
    md_settings_release(bridge.settings);
    md_config_free(bridge.config);
    return 0;
}
