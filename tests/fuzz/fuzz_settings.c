/* Settings files, which then run a pipeline. */
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/outputs.h"
#include "tests/fuzz/stage.h"

/* What a recording keeps of them must read back as the same. */
static void check_recorded(const md_settings *settings) {
    md_buffer first = {}, second = {};
    md_settings_add_pipeline(&first, settings);
    md_config *config = fuzz_config("", 0);
    md_error error;
    const md_settings *recorded = md_config_recorded(config, md_buffer_text(&first), &error);
    REQUIRE(recorded, "%s", error.text);
    md_settings_add_pipeline(&second, recorded);
    REQUIRE(!strcmp(first.data, md_buffer_text(&second)), "the recorded settings read back as others");
    md_settings_release(recorded);
    md_config_free(config);
    md_buffer_free(&first);
    md_buffer_free(&second);
}

static void check_listed(const md_settings *settings) {
    md_buffer listing = {};
    md_settings_add_listing(&listing, settings);
    md_buffer_free(&listing);
    cJSON *description = md_settings_describe(settings);
    char *text = cJSON_PrintUnformatted(cJSON_GetObjectItem(description, "settings"));
    fuzz_check_json(text, strlen(text));
    cJSON_free(text);
    cJSON_Delete(description);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    md_config *config = fuzz_config(data, size);
    md_error error = {};
    const md_settings *settings = md_config_read(config, false, &error);
    md_config_free(config);
    REQUIRE(settings || *error.text, "it is refused without a reason");
    if (!settings) return 0;
    check_listed(settings);
    check_recorded(settings);
    fuzz_rehearse(settings);
    md_settings_release(settings);
    return 0;
}
