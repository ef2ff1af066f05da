/* Rig files, which a device then drives. */
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/stage.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *file = size % 2 ? "[ik]\nrig = rig.json\n" : "[ik]\nrig = rig.json\nhand = left\nheight = 1.2\n";
    fuzz_write("rig.json", data, size);
    md_config *config = fuzz_config(file, strlen(file));
    md_error error = {};
    const md_settings *settings = md_config_read(config, false, &error);
    REQUIRE(settings || *error.text, "it is refused without a reason");
    if (settings) fuzz_rehearse(settings);
    md_settings_release(settings);
    md_config_free(config);
    return 0;
}
