/* `set`, what it saves, and reloading. */
#include "config/rig_file.h"
#include "tests/unit/settings_fixture.h"
#include <sys/stat.h>

static double scale(void) { return fixture.settings->defaults.stroke.scale; }

static bool set_over_osc(const char *key, const char *value) {
    return adopt(md_config_set(fixture.config, key, value, false, &fixture.error));
}

TEST(a_saved_value_lasts_until_its_key_is_edited) {
    assert_good(start("[stroke]\nscale = 2"));
    assert_good(set("stroke.scale", "3"));
    assert_good(reload("# other edits\n[Stroke]\nscale = 2,0\ndrag = 70"));
    assert_near(scale(), 3, 0);
    assert_good(start(nullptr));
    assert_near(scale(), 3, 0);
    assert_string_equal(described("stroke.scale", "origin"), "saved by set");

    assert_good(reload("[stroke]\nscale = 4"));
    assert_near(scale(), 4, 0);
    assert_good(start("[stroke]\nscale = 2"));
    assert_near(scale(), 2, 0);

    assert_good(set("stroke.scale", "5"));
    assert_good(reload(""));
    assert_near(scale(), 1, 0);
}

TEST(an_edit_before_the_set_does_not_win) {
    assert_good(start(""));
    write_file("motiond.conf", "[stroke]\nscale = 2");
    assert_good(set("stroke.scale", "3"));
    assert_good(reload(nullptr));
    assert_near(scale(), 3, 0);
}

TEST(running_without_the_file_loses_nothing) {
    assert_good(start("[stroke]\nscale = 2"));
    assert_good(set("stroke.scale", "3"));
    write_file("other.conf", "[stroke]\nscale = 9");
    char *arguments[] = {"motiond", "--state-dir", "state", "-c", "other.conf"};
    for (int count = 3; count <= 5; count += 2) {
        md_config *config = md_config_new(count, arguments, nullptr, nullptr, &fixture.error);
        assert_good(adopt(md_config_read(config, true, &fixture.error)));
        assert_near(scale(), count == 3 ? 3 : 9, 0);
        md_config_free(config);
    }
    assert_good(start(nullptr));
    assert_near(scale(), 3, 0);
}

TEST(set_beats_an_option_until_the_next_start) {
    assert_good(start("", "--set", "stroke.scale=2"));
    assert_good(set("Stroke.Scale", "3"));
    assert_good(reload(nullptr));
    assert_near(scale(), 3, 0);
    assert_good(start(nullptr, "--set", "stroke.scale=2"));
    assert_near(scale(), 2, 0);
    assert_good(start(nullptr));
    assert_near(scale(), 3, 0);
    assert_good(set("stroke.scale", nullptr));
    assert_good(start(nullptr));
    assert_near(scale(), 1, 0);
}

TEST(osc_sets_only_filters_and_saves_nothing) {
    assert_good(start(""));
    assert_good(set("stroke.scale", "2"));
    assert_good(set_over_osc("stroke.scale", "3"));
    assert_good(set_over_osc("device a/b.ik.enabled", "0"));
    assert_good(set("stroke.drag", "70"));
    assert_near(scale(), 3, 0);
    static const char *const refused[][2] = {
        {"output x.to", "1"}, {"access.read", "::/0"}, {"device a/b.name", "x"}, {"limits.devices", "1"}};
    for (size_t i = 0; i < MD_COUNT(refused); i++) assert_refused(set_over_osc(refused[i][0], refused[i][1]), "filter");
    assert_good(start(nullptr));
    assert_near(scale(), 2, 0);
    assert_int_equal(fixture.settings->device_count, 0);
}

TEST(any_destination_can_be_narrowed_or_removed) {
    assert_good(start(""));
    assert_refused(set("output pd.rate", "10"), "needs the key to");
    assert_good(set("output pd.to", "5"));
    assert_good(set("output pd.rate", "10"));
    assert_good(set("output 127.0.0.1:9000.rate", "30"));
    assert_good(start(nullptr));
    assert_string_equal(outputs(), "pd>127.0.0.1:5 127.0.0.1:9000>127.0.0.1:9000 ");
    assert_near(fixture.settings->outputs[1].narrowing.rate_hz, 30, 0);
    assert_good(set("output 127.0.0.1:9000.to", "none"));
    assert_good(set("output pd.to", "none"));
    assert_good(start(nullptr));
    assert_string_equal(outputs(), "");
    assert_string_equal(described("output 127.0.0.1:9000.to", "value"), "");
    assert_good(set("output pd.to", "6"));
    assert_near(fixture.settings->outputs->narrowing.rate_hz, 0, 0);
    assert_good(set("output pd.to", nullptr));

    assert_good(start("[output td]\nto = 7", "--osc-out", "10.0.0.1:8"));
    assert_good(set("output 10.0.0.1:8.to", "none"));
    assert_good(set("output td.to", "none"));
    assert_good(reload(nullptr));
    assert_string_equal(outputs(), "");
}

TEST(a_refused_change_changes_nothing) {
    write_file("mine.json", md_rig_builtin("arm"));
    assert_good(start("[device a/1]\nname = taken"));
    assert_good(set("device a/2.name", "mine"));
    assert_refused(set("device a/2.name", "taken"), "also the name");
    assert_refused(set("device a/3.name", "mine"), "also the name");
    assert_refused(set("stroke.min_output_rate", "10"), "unstable");
    assert_refused(set("device a/2.name", "x\n[output evil]\nto = 1"), "one line");
    assert_refused(set("device a/2]\n[output evil.to", "1"), "one line");
    assert_refused(set("device a/2.name", "\xff"), "UTF-8");
    static const char *const files[][2] = {
        {"ik.rig", "mine.json"}, {"rig a.model", "mine.json"}, {"http.www", "."}, {"record.file", "x"}};
    for (size_t i = 0; i < MD_COUNT(files); i++) assert_refused(set(files[i][0], files[i][1]), "may name a file");
    assert_refused(reload("[stroke]\nscale = x"), "motiond.conf:2");
    assert_good(set("stroke.drag", "70"));
    assert_string_equal(described("device a/1.name", "value"), "taken");
    assert_string_equal(described("device a/2.name", "value"), "mine");
    assert_int_equal(fixture.settings->device_count, 2);
    assert_int_equal(fixture.settings->warnings.count, 0);
}

TEST(a_change_cannot_push_another_out) {
    assert_good(start(""));
    assert_good(set("stroke.wobble_speed_ceiling", "10"));
    assert_good(set("stroke.wobble_speed_floor", "5"));
    assert_refused(set("stroke.wobble_speed_ceiling", "2"), "must be above");
    assert_good(set("rig a.head", "riot/0"));
    assert_refused(set("rig a.model", "arm"), "head");
    assert_good(set("device a/1.name", "first"));
    assert_good(start(nullptr));
    assert_refused(set("rig a.model", "arm"), "head");
    assert_refused(set("limits.name", "3"), "longer than limits.name");
    assert_good(set("rig a.head", "none"));
    assert_good(set("rig a.model", "arm"));
    assert_good(set("rig a.hand", "riot/0"));
    assert_good(set("rig a.hand", "left"));
    assert_string_equal(described("rig a.bone.hand", "value"), "riot/0");
}

TEST(a_change_that_cannot_be_saved_is_refused) {
    write_file("state", "not a folder");
    assert_good(start(""));
    assert_refused(set("stroke.scale", "2"), "cannot write state/settings.json");
    assert_good(reload(nullptr));
    assert_near(scale(), 1, 0);
}

TEST(bad_saved_values_never_stop_a_start) {
    static const char *const unusable[] = {"", "{\"version\": 1, \"sett", "[1]", "{\"version\": 2, \"settings\": {}}"};
    for (size_t i = 0; i < MD_COUNT(unusable); i++) {
        write_file("state/settings.json", unusable[i]);
        assert_good(start(""));
        assert_int_equal(fixture.settings->warnings.count, 1);
        assert_contains(fixture.settings->warnings.items[0], "state/settings.json");
    }
    assert_good(set("stroke.scale", "2"));
    assert_int_equal(access("state/settings.json.unusable", F_OK), 0);

    write_file(
        "state/settings.json",
        "{\"version\": 1, \"settings\": {\"output a.rate\": {\"value\": \"5\"}, \"gone.key\": {\"value\": \"1\"},"
        "\"stroke.drag\": 7, \"stroke.min_output_rate\": {\"value\": \"1\"}, \"stroke.scale\": {\"value\": \"2\"},"
        "\"http.www\": {\"value\": \"/\"}, \"http.listen\": {\"value\": \"1\"}, \"output a.to\": {\"value\": \"5\"}}}");
    assert_good(start(""));
    assert_int_equal(fixture.settings->warnings.count, 4);
    assert_contains(fixture.settings->warnings.items[2], "unstable");
    assert_near(scale(), 2, 0);
    assert_string_equal(described("output a.rate", "value"), "5");
    assert_true(fixture.settings->http.items->is_default);
    assert_null(fixture.settings->www);
    assert_good(set("stroke.scale", "3"));
    assert_near(scale(), 3, 0);
}

TEST(the_file_wins_over_a_change_that_no_longer_fits) {
    assert_good(start("[output pd]\nto = 1"));
    assert_good(set("output pd.rate", "10"));
    assert_good(set("device a/1.name", "x"));
    assert_good(reload("[device a/2]\nname = x"));
    assert_int_equal(fixture.settings->warnings.count, 2);
    assert_string_equal(described("device a/2.name", "value"), "x");
    assert_string_equal(outputs(), "127.0.0.1:9000>127.0.0.1:9000 ");
    assert_good(set("stroke.scale", "2"));
}

TEST(looking_writes_nothing) {
    assert_good(start(""));
    assert_good(set("stroke.scale", "3"));
    struct stat before, after;
    assert_int_equal(stat("state/settings.json", &before), 0);
    assert_int_equal(before.st_mode & 0777, 0600);
    md_config_only_look(fixture.config);
    assert_good(reload("[stroke]\nscale = 4"));
    assert_near(scale(), 4, 0);
    assert_int_equal(stat("state/settings.json", &after), 0);
    assert_int_equal(before.st_size, after.st_size);
}

TEST(status_finds_the_user_service) {
    write_file("run/motiond/x", "");
    write_file("motiond.conf", "[http]\nlisten = 1234");
    char *runtime = md_format("%s/run", fixture.folder), *state_dir = md_format("%s/motiond", fixture.folder);
    unsetenv("STATE_DIRECTORY");
    setenv("XDG_RUNTIME_DIR", runtime, true);
    setenv("XDG_CONFIG_HOME", fixture.folder, true);
    setenv("XDG_STATE_HOME", fixture.folder, true);
    fixture.config = md_config_new(1, (char *[]){"status"}, nullptr, nullptr, &fixture.error);
    md_config_look_at_service(fixture.config);
    assert_good(reload(nullptr));
    assert_int_equal(fixture.settings->http.items->port, 1234);
    assert_string_equal(fixture.settings->state_dir, state_dir);
    free(runtime), free(state_dir);
}

TEST(only_listeners_and_files_need_a_restart) {
    assert_good(start("[input]\nosc = 1,2"));
    const md_settings *started = md_settings_hold(fixture.settings);
    md_error message;
    assert_good(reload("[input]\nosc = 0.0.0.0:1 2\nfilters = none\n[limits]\ndevices = 5\n[http]\nwww = ."));
    assert_false(md_settings_need_restart(started, fixture.settings, &message));
    assert_good(reload("[input]\nosc = 1\n[record]\nfile = x"));
    assert_true(md_settings_need_restart(started, fixture.settings, &message));
    assert_string_equal(message.text, "restart motiond to apply input.osc, record.file");
    md_settings_release(started);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SETTINGS_TEST(a_saved_value_lasts_until_its_key_is_edited),
        SETTINGS_TEST(an_edit_before_the_set_does_not_win),
        SETTINGS_TEST(running_without_the_file_loses_nothing),
        SETTINGS_TEST(set_beats_an_option_until_the_next_start),
        SETTINGS_TEST(osc_sets_only_filters_and_saves_nothing),
        SETTINGS_TEST(any_destination_can_be_narrowed_or_removed),
        SETTINGS_TEST(a_refused_change_changes_nothing),
        SETTINGS_TEST(a_change_cannot_push_another_out),
        SETTINGS_TEST(a_change_that_cannot_be_saved_is_refused),
        SETTINGS_TEST(bad_saved_values_never_stop_a_start),
        SETTINGS_TEST(the_file_wins_over_a_change_that_no_longer_fits),
        SETTINGS_TEST(looking_writes_nothing),
        SETTINGS_TEST(status_finds_the_user_service),
        SETTINGS_TEST(only_listeners_and_files_need_a_restart),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
