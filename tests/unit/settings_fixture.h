/* A folder of its own for each settings test, and short ways to read settings in it. */
#pragma once
#include "config/config.h"
#include "config/files.h"
#include "tests/unit/unit.h"
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static struct {
    char top[4096], folder[64];
    md_config *config;
    const md_settings *settings; /* the latest good ones */
    md_error error;
    md_buffer text;
} fixture;

#define SETTINGS_TEST(name) cmocka_unit_test_setup_teardown(name, enter_folder, leave_folder)
#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
/* Starts as a daemon would, with this in motiond.conf and these options. */
#define start(file, ...) start_with(file, (const char *[]){__VA_ARGS__ __VA_OPT__(, ) nullptr})
#define assert_good(call) check_good(call, __FILE__, __LINE__)
#define assert_refused(call, part) (assert_false(call), assert_contains(fixture.error.text, part))

static inline void check_contains(const char *text, const char *part, const char *file, int line) {
    if (strstr(text, part)) return;
    print_error("\"%s\" is not in: %s\n", part, text);
    _fail(file, line);
}

static inline void check_good(bool good, const char *file, int line) {
    if (good) return;
    print_error("refused: %s\n", fixture.error.text);
    _fail(file, line);
}

static inline int enter_folder(void **) {
    snprintf(fixture.folder, sizeof fixture.folder, "/tmp/motiond-settings-XXXXXX");
    return !getcwd(fixture.top, sizeof fixture.top) || !mkdtemp(fixture.folder) || chdir(fixture.folder);
}

static inline int remove_one(const char *path, const struct stat *, int, struct FTW *) { return remove(path); }

static inline int leave_folder(void **) {
    md_settings_release(fixture.settings);
    md_config_free(fixture.config);
    md_buffer_free(&fixture.text);
    fixture.settings = nullptr;
    fixture.config = nullptr;
    return chdir(fixture.top) || nftw(fixture.folder, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

static inline void write_file(const char *path, const char *text) {
    assert_good(md_replace_file(path, text, &fixture.error));
}

static inline bool adopt(const md_settings *settings) {
    if (!settings) return false;
    md_settings_release(fixture.settings);
    fixture.settings = settings;
    return true;
}

/* With nullptr, the file stays as it is. */
static inline bool reload(const char *file) {
    if (file) write_file("motiond.conf", file);
    return adopt(md_config_read(fixture.config, true, &fixture.error));
}

static inline bool start_with(const char *file, const char **options) {
    const char *arguments[32] = {"motiond", "-c", "motiond.conf", "--state-dir", "state"};
    int count = 5;
    while (*options) arguments[count++] = *options++;
    if (file) write_file("motiond.conf", file);
    md_config_free(fixture.config);
    fixture.config = md_config_new(count, (char **)arguments, nullptr, nullptr, &fixture.error);
    return fixture.config && reload(nullptr);
}

static inline bool set(const char *key, const char *value) {
    return adopt(md_config_set(fixture.config, key, value, true, &fixture.error));
}

/* One field of a key in force, as the dashboard gets it; "" if there is no such key. Valid until the next call. */
static inline const char *described(const char *key, const char *field) {
    cJSON *description = md_settings_describe(fixture.settings), *row;
    fixture.text.size = 0;
    cJSON_ArrayForEach(row, cJSON_GetObjectItem(description, "settings")) {
        if (!strcmp(cJSON_GetObjectItem(row, "key")->valuestring, key))
            md_buffer_add_text(&fixture.text, cJSON_GetObjectItem(row, field)->valuestring);
    }
    cJSON_Delete(description);
    return md_buffer_text(&fixture.text);
}

/* "NAME>HOST:PORT " for each. */
static inline const char *outputs(void) {
    fixture.text.size = 0;
    for (int i = 0; i < fixture.settings->output_count; i++) {
        const md_output_settings *output = &fixture.settings->outputs[i];
        md_buffer_printf(&fixture.text, "%s>%s:%d ", output->name, output->to.host, output->to.port);
    }
    return md_buffer_text(&fixture.text);
}
