#include "config/config.h"
#include "daemon/recorder.h"
#include "tests/unit/unit.h"
#include <unistd.h>

static void discard(void *, md_device *, const md_frame *) {}

/* A pipe that nobody reads stands for a disk that hangs. If the recorder waited for it, so would this test. */
TEST(a_hung_disk_stops_the_recording_and_leaves_no_hole) {
    md_error error;
    md_config *config = md_config_new(1, (char *[]){"test", nullptr}, nullptr, nullptr, &error);
    const md_settings *settings = md_config_read(config, false, &error);
    md_pipeline *pipeline = md_pipeline_new(settings, (md_pipeline_hooks){.emit = discard});
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    md_recorder *recorder = md_recorder_start(ends[1], settings, pipeline, 0);

    md_frame frame;
    md_frame_init(&frame, "test", "0", MD_DIALECT_V3);
    md_frame_set(&frame, MD_ACCELEROMETER, 0, 0, MD_G, 0);
    long given = 0;
    for (; given < 1'000'000 && !md_recorder_failure(recorder); given++)
        md_recorder_frame(recorder, &frame, (md_origin){.host = MD_LOCALHOST}, (double)given);
    assert_string_equal(md_recorder_failure(recorder), "the disk is too slow");
    md_recorder_stop(recorder, (double)given, false);

    long lines = 0;
    char piece[65536], last = 0;
    for (ssize_t size; (size = read(ends[0], piece, sizeof piece)) > 0; last = piece[size - 1])
        for (ssize_t i = 0; i < size; i++) lines += piece[i] == '\n';
    assert_int_equal(lines, given); /* the header, and every frame but the one that did not fit */
    assert_int_equal(last, '\n');

    close(ends[0]);
    md_pipeline_free(pipeline);
    md_settings_release(settings);
    md_config_free(config);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_hung_disk_stops_the_recording_and_leaves_no_hole)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
