#include "tests/fuzz/fuzz.h"
#include "config/files.h"
#include <errno.h>
#include <limits.h>
#include <sanitizer/common_interface_defs.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void fuzz_fail(const char *file, int line, const char *format, ...) {
    char why[4096];
    int used = snprintf(why, sizeof why, "BROKEN PROMISE at %s:%d: ", file, line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why + used, sizeof why - used, format, arguments);
    va_end(arguments);
    __sanitizer_report_error_summary(why); /* standard error is closed, to silence the log */
    abort();
}

/* run.sh makes it, and starts the target in it. */
static const char *scratch_folder(void) {
    static char folder[PATH_MAX];
    if (!*folder) REQUIRE(!access(".fuzz-scratch", F_OK) && getcwd(folder, sizeof folder), "start me with run.sh");
    return folder;
}

bool fuzz_is_scratch(const char *path) {
    size_t length = strlen(scratch_folder());
    return !strncmp(path, scratch_folder(), length) && path[length] == '/' && !strstr(path, "/../");
}

const char *fuzz_write(const char *name, const void *bytes, size_t size) {
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", scratch_folder(), name);
    unlink(path); /* ext4 waits for the disk when a file is overwritten */
    FILE *file = fopen(path, "wbe");
    REQUIRE(file && fwrite(bytes, 1, size, file) == size && !fclose(file), "cannot write %s", path);
    return path;
}

md_config *fuzz_config(const void *file, size_t size) {
    const char *arguments[] = {"motiond", "--state-dir", scratch_folder(), "-c", fuzz_write("fuzz.conf", file, size)};
    unlink("settings.json");
    md_error error;
    md_config *config = md_config_new(MD_COUNT(arguments), (char **)arguments, nullptr, nullptr, &error);
    REQUIRE(config, "%s", error.text);
    return config;
}

/* Settings name files, and a made-up name must not open a real one. */
typeof(md_read_text_file) real_read_text_file __asm__("__real_md_read_text_file");
STAND_IN(md_read_text_file);
char *stand_in_md_read_text_file(const char *path, size_t most_bytes, md_error *error) {
    if (fuzz_is_scratch(path)) return real_read_text_file(path, most_bytes, error);
    md_fail(error, "no such file");
    errno = ENOENT;
    return nullptr;
}

STAND_IN(fsync);
int stand_in_fsync(int) { return 0; }
