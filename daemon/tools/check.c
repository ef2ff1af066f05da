/* `motiond check`: validates the settings and prints those in force. */
#include "config/config.h"
#include "config/reference.h"
#include "daemon/run.h"
#include "daemon/system/log.h"
#include <errno.h>
#include <stdio.h>

static bool add_settings(md_buffer *out, md_config *config, md_error *error) {
    md_config_only_look(config);
    const md_settings *settings = md_config_read(config, true, error);
    if (!settings) return false;
    for (int i = 0; i < settings->warnings.count; i++) md_log(MD_WARNING, "%s", settings->warnings.items[i]);
    md_settings_add_listing(out, settings);
    md_settings_release(settings);
    return true;
}

int md_run_check(int argc, char **argv) {
    bool example = false, reference = false;
    const md_option options[] = {{"example", .flag = &example}, {"reference", .flag = &reference}, {}};
    md_error error;
    md_config *config = md_config_new(argc, argv, options, nullptr, &error);
    md_buffer out = {};
    int status = MD_EXIT_OK;
    if (config && example) {
        md_add_example_file(&out);
    } else if (config && reference) {
        md_add_reference(&out);
    } else if (!config || !add_settings(&out, config, &error)) {
        md_log(MD_ERROR, "%s", error.text);
        status = MD_EXIT_USAGE;
    }
    if (fputs(md_buffer_text(&out), stdout) < 0 || fflush(stdout)) {
        md_log(MD_ERROR, "cannot write the output: %s", strerror(errno));
        status = MD_EXIT_FAILURE;
    }
    md_buffer_free(&out);
    md_config_free(config);
    return status;
}
