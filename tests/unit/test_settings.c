/* The settings table, the file and the options. */
#include "config/reference.h"
#include "config/rig_file.h"
#include "filters/random.h"
#include "tests/unit/settings_fixture.h"
#include <uchar.h>

TEST(defaults_are_those_promised) {
    assert_good(start(""));
    const md_settings *settings = fixture.settings;
    assert_int_equal(settings->osc_in.count, 2);
    assert_int_equal(settings->osc_in.items[0].port, 8000);
    assert_int_equal(settings->osc_in.items[1].port, 8888);
    assert_string_equal(settings->osc_in.items[1].host, "0.0.0.0");
    assert_true(settings->osc_in.items[1].is_default && settings->http.items->is_default);
    assert_int_equal(settings->http.items->port, 8901);
    assert_int_equal(settings->oscquery.items->port, 8902);
    assert_int_equal(settings->https.items->port, 8903);
    assert_string_equal(outputs(), "127.0.0.1:9000>127.0.0.1:9000 ");
    assert_true(settings->outputs->to.is_default);
    assert_int_equal(settings->outputs->narrowing.streams, MD_ALL_STREAMS);
    assert_memory_equal(&settings->limits, &((md_limits){4096, 4096, 65536, 8, 32, 128, 256}), sizeof(md_limits));
    assert_near(settings->timeout_s, 1, 0);
    assert_false(settings->www || settings->record_file || settings->certificate || settings->access.allow.count ||
                 settings->access.read.count || settings->access.control.count || settings->access.origins.count);

    const md_device_settings *device = &settings->defaults;
    assert_int_equal(device->filters, (1 << MD_FILTER_COUNT) - 1);
    assert_int_equal(device->gravity.method, MD_GRAVITY_FUSION);
    assert_true(isnan(device->gravity.weight));
    assert_int_equal(device->stroke.gate, MD_GATE_AUTO);
    assert_near(device->stroke.model.spring_mass, 11.0 / 32400, 0);
    assert_near(device->lookahead_ms, 30, 0);
    assert_int_equal(device->smoothed, 0);
    assert_int_equal(md_rig_find_bone(device->rig, "hand"), 2);
}

TEST(every_section_reaches_its_field) {
    assert_good(start("[input]\nosc = 7000 [::1]:7001\nfilters = stroke\n"
                      "[access]\nread = 10.1.0.0/16, fd00::1\norigins = HTTPS://Example.org:443/ http://a.b:81\n"
                      "[gravity]\nenabled = yes\nmethod = pipo\n[smooth]\nstreams = aim, relativeorientation\n"
                      "[output td]\nto = desk.local:7\ndevices = riot/0, my phone\nstreams = stroke, ik\nrate = 60 Hz\n"
                      "delay = 20\nrebase = on\nshape = split\n"
                      "[device comote/0]\nname = left\nstroke.gate = control/A\nstroke.input = control/x,control/y\n"
                      "gravity.enabled = no\nsmooth.enabled = no\n"
                      "[rig duo]\nrig = arm\nhand = left\nhand = riot/3\nForearm = 4\nrate = 50\n"));
    const md_settings *settings = fixture.settings;
    assert_string_equal(settings->osc_in.items[1].host, "::1");
    assert_false(settings->osc_in.items[1].is_default);
    assert_int_equal(settings->access.read.items[0].bits, 96 + 16);
    assert_string_equal(settings->access.origins.items[0], "https://example.org");
    assert_string_equal(settings->access.origins.items[1], "http://a.b:81");
    assert_int_equal(settings->defaults.filters, MD_FILTER_GRAVITY | MD_FILTER_STROKE);
    assert_int_equal(settings->defaults.smoothed,
                     MD_BIT(MD_AIM) | MD_BIT(MD_RELATIVE_EULER) | MD_BIT(MD_RELATIVE_QUATERNION));

    assert_string_equal(outputs(), "td>desk.local:7 ");
    const md_output_settings *output = settings->outputs;
    assert_string_equal(output->narrowing.devices.items[1], "my phone");
    assert_int_equal(output->narrowing.streams, MD_STROKE | MD_BIT(MD_IK));
    assert_true(output->narrowing.rate_hz == 60 && output->delay_ms == 20 && output->rebase);
    assert_int_equal(output->shape, MD_SHAPE_SPLIT);

    const md_device_settings *device = settings->devices;
    assert_string_equal(device->device, "comote/0");
    assert_string_equal(device->name, "left");
    assert_int_equal(device->stroke.gate, MD_GATE_CONTROL);
    assert_string_equal(device->stroke_gate, "A");
    assert_string_equal(device->stroke_input.items[1], "y");
    assert_int_equal(device->filters, MD_FILTER_STROKE);
    assert_int_equal(device->gravity.method, MD_GRAVITY_PIPO);
    assert_int_equal(device->smoothed, 0);
    assert_ptr_equal(device->rig, settings->defaults.rig);

    const md_rig_settings *rig = settings->rigs;
    assert_int_equal(rig->binding_count, 2);
    assert_string_equal(rig->bindings[0].device, "riot/3");
    assert_int_equal(rig->bindings[0].bone, 2);
    assert_string_equal(rig->bindings[1].bone_name, "forearm");
    assert_string_not_equal(rig->rig_text, device->rig_text);
}

TEST(options_win_over_the_file) {
    assert_good(start("[input]\nosc=1\n[stroke]\nenabled=yes\nscale=2\n[output pd]\nto=5\n", "--osc-in", "2",
                      "--osc-in=3", "--filters", "none", "--set", "stroke.scale=3", "--osc-out", "6", "--set",
                      "output.pd.rate=9", "--set", "device.riot/a. b.stroke.gate=always", "--set",
                      "device riot/x.stroke.name=n"));
    assert_string_equal(described("input.osc", "value"), "2, 3");
    assert_int_equal(fixture.settings->defaults.filters, 0);
    assert_near(fixture.settings->defaults.stroke.scale, 3, 0);
    assert_string_equal(described("stroke.scale", "origin"), "--set");
    assert_string_equal(described("output pd.to", "origin"), "motiond.conf:7");
    assert_string_equal(outputs(), "pd>127.0.0.1:5 127.0.0.1:6>127.0.0.1:6 ");
    assert_string_equal(fixture.settings->devices[0].device, "riot/a. b");
    assert_int_equal(fixture.settings->devices[0].stroke.gate, MD_GATE_ALWAYS);
    assert_string_equal(fixture.settings->devices[1].device, "riot/x.stroke");

    assert_good(start("", "--osc-out", "none", "--osc-in", "none", "--http", "none"));
    const md_settings *settings = fixture.settings;
    assert_false(settings->output_count || settings->osc_in.count || settings->http.count || settings->https.count);
    assert_good(start("", "--set", "output pd.to=9000"));
    assert_string_equal(outputs(), "pd>127.0.0.1:9000 ");
}

TEST(ports_beside_http_follow_it) {
    assert_good(start("", "--http", "[::1]:65534"));
    assert_string_equal(described("http.oscquery", "value"), "[::1]:65535");
    assert_true(fixture.settings->oscquery.items->is_default && !fixture.settings->http.items->is_default);
    assert_int_equal(fixture.settings->https.count, 0);
    assert_good(start("", "--http", "0", "--oscquery", "77"));
    assert_int_equal(fixture.settings->https.items->port, 0);
    assert_false(fixture.settings->oscquery.items->is_default);
}

TEST(files_as_people_save_them) {
    static const char *const files[] = {
        "\ufeff[device comote/é]\r\nname = Zoé d'Arc\r\nintensity.gain = 0.25",
        "[device comote/é]\rname = Zoé d'Arc\rintensity.gain = 0.25\r",
        "  [ DEVICE  comote/é ]  ; hers\n\tName: Zoé d'Arc # stage left\n    Intensity.Gain=0,25\t; quiet\n",
        "[device \"comote/é\"]\nname = \"Zoé d'Arc\"; x\nintensity.gain = '.25'\n",
        "[device.comote/é]\nname\u00a0=\u00a0“Zoé d'Arc”\u00a0\nintensity.gain = +25e-2\n",
        "[device comote/\xe9]\nname = Zo\xe9 d'Arc\nintensity.gain = 0,250\n",
        "device comote/é.name = Zoé d'Arc\n[device comote/é]\nintensity.gain = 1/4\n[device comote/é]\n",
    };
    for (size_t i = 0; i <= MD_COUNT(files); i++) {
        static const char16_t wide[] = u"\ufeff[device comote/é]\r\nname=Zoé d'Arc\r\nintensity.gain=0.25\r\n";
        FILE *file = md_must(fopen("motiond.conf", "wb"));
        if (i < MD_COUNT(files))
            fputs(files[i], file);
        else
            fwrite(wide, sizeof *wide, MD_COUNT(wide) - 1, file);
        fclose(file);
        assert_good(start(nullptr));
        assert_int_equal(fixture.settings->device_count, 1);
        assert_string_equal(fixture.settings->devices->device, "comote/é");
        assert_string_equal(fixture.settings->devices->name, "Zoé d'Arc");
        assert_near(fixture.settings->devices->intensity.gain, 0.25, 0);
    }
}

TEST(long_lines_stay_whole) {
    md_buffer file = {};
    md_buffer_printf(&file, "# %0900d = 1\n[device comote/%0100d]\n[output pd]\nto = 1\ndevices = ", 0, 7);
    for (int i = 0; i < 500; i++) md_buffer_printf(&file, "riot/%d, ", i);
    assert_good(start(md_buffer_text(&file)));
    assert_int_equal(strlen(fixture.settings->devices->device), 107);
    assert_string_equal(fixture.settings->outputs->narrowing.devices.items[499], "riot/499");
    md_buffer_add_text(&file, "\nrat = 1\n");
    assert_refused(start(md_buffer_text(&file)), "motiond.conf:6: ");
    md_buffer_free(&file);
}

TEST(mistakes_say_where_and_what) {
    static const char *const cases[][2] = {
        {"\n[stroke]\ngaet = auto",
         "motiond.conf:3: unknown key \"gaet\" in [stroke] (did you mean gate?); its keys are"},
        {"[strokes]", "motiond.conf:1: unknown section [strokes] (did you mean stroke?); the sections are input,"},
        {"[input]\ntimeout = 1", "(did you mean devices.timeout?)"},
        {"[device a/b]\ngate = auto", "(did you mean stroke.gate?)"},
        {"[device a/b]\nstroke.gat = auto", "(did you mean stroke.gate?)"},
        {"[device a/b]\nlimits.name = 5", "unknown key"},
        {"gate = auto", "motiond.conf:1: the key \"gate\" needs its section (did you mean stroke.gate?)"},
        {"[gravity]\nmethod = fusoin", "motiond.conf:2: gravity.method: \"fusoin\" is not allowed (did you mean "
                                       "fusion?); it takes one of fusion, device, sc-motion, pipo"},
        {"[ik]\nheight = 175", "it takes a number from 0.5 to 2.5 (m)"},
        {"[devices]\ntimeout = 500 ms", "(s)"},
        {"[devices]\ntimeout = 1,500", "could mean thousands or decimals"},
        {"[limits]\ndevices = 4.000", "could mean thousands or decimals"},
        {"[limits]\ndevices = 4 096", "whole number"},
        {"[limits]\ndevices = 2.5", "whole number"},
        {"[stroke]\nscale = nan", "is not allowed"},
        {"[stroke]\nscale = 0x10", "is not allowed"},
        {"[stroke]\nscale = 1/0", "is not allowed"},
        {"[stroke]\nscale = 1,2,3", "is not allowed"},
        {"[stroke]\nscale =", "is not allowed"},
        {"[stroke]\nmin_output_rate = 50",
         "motiond.conf:2: stroke.min_output_rate: the stroke's spring would be unstable"},
        {"[device a/b]\n\nstroke.drag = 500", "motiond.conf:3: device a/b.stroke.drag: the stroke's spring"},
        {"[stroke]\ninput = control/x, control/y, control/z", "one or two of control/NAME"},
        {"[stroke]\ngate = auto\ngate = always",
         "motiond.conf:3: stroke.gate: it already has another value at motiond.conf:2"},
        {"[stroke]\ngate always\nscale = 1", "motiond.conf:2: \"gate always\" is neither"},
        {"[stroke\n", "must end with ]"},
        {"[smooth]\nstreams = ik", "\"ik\" is not allowed"},
        {"[input]\nosc = 65536", "port outside"},
        {"[input]\nosc = 1, 1", "listed twice"},
        {"[input]\nosc = 8000, none", "\"none\" is not allowed"},
        {"[output]\nto = 1", "such as [output pd]"},
        {"[output pd]", "motiond.conf:1: [output pd] needs the key to"},
        {"[output pd]\nto = 192.168.1.300:9000", "no valid host"},
        {"[output pd]\nto = ::1:9000", "[::1]"},
        {"[output pd]\nto = 1\nstreams = gravty", "(did you mean gravity?)"},
        {"[device 0]", "[device SOURCE/ID]"},
        {"[device a/1]\nname = x\n[device b/2]\nname = x",
         "motiond.conf:4: device b/2.name: \"x\" is also the name of [device a/1]"},
        {"[access]\norigins = null", "https://example.org"},
        {"[access]\norigins = https://*.example.org", "is not allowed"},
        {"[access]\nallow = 10.0.0.0/33", "is not allowed"},
        {"[http]\nkey = motiond.conf", "give both"},
        {"[http]\nwww = motiond.conf", "is not a folder"},
        {"[rig a]\nleft_hnad = riot/0",
         "motiond.conf:2: unknown key \"left_hnad\" in [rig a] (did you mean left_hand?)"},
        {"[rig a]\nheihgt = 1.8", "(did you mean height?)"},
        {"[rig a]\nhead = riot/0\nHead = riot/1", "given twice"},
        {"[ik]\nrig = humanoyd", "the built-in rigs are"},
        {"[ik]\nrig = motiond.conf", "motiond.conf:2: ik.rig: "},
    };
    for (size_t i = 0; i < MD_COUNT(cases); i++) assert_refused(start(cases[i][0]), cases[i][1]);
    assert_refused(start("", "--osc-ot", "1"), "(did you mean --osc-out?)");
    assert_refused(start("", "--http"), "--http needs a value");
    assert_refused(start("", "--record", "--http", "1"), "--record needs a value");
    assert_refused(start("", "--set", "stroke.gate"), "SECTION.KEY=VALUE");
    assert_refused(start("", "extra"), "unexpected argument");
    assert_refused(start("", "-c", "other.conf"), "only one");
}

TEST(rig_files_lie_beside_the_settings_and_are_parsed_once) {
    write_file("show/rigs/mine.json", md_rig_builtin("chain"));
    md_buffer file = {};
    for (int i = 0; i < 5000; i++)
        md_buffer_printf(&file, "[device riot/%d]\nname = n%d\nik.rig = rigs/mine.json\nik.height = %d\n", i, i,
                         1 + i % 2);
    write_file("show/a.conf", md_buffer_text(&file));
    md_buffer_free(&file);
    fixture.config = md_config_new(3, (char *[]){"motiond", "-c", "show/a.conf"}, nullptr, nullptr, &fixture.error);
    assert_good(adopt(md_config_read(fixture.config, false, &fixture.error)));
    const md_device_settings *devices = fixture.settings->devices;
    assert_int_equal(fixture.settings->device_count, 5000);
    assert_ptr_equal(devices[0].rig, devices[4998].rig);
    assert_string_not_equal(devices[0].rig_text, devices[1].rig_text);
}

TEST(a_recording_needs_no_other_file) {
    write_file("mine.json", md_rig_builtin("upperbody"));
    assert_good(
        start("[input]\nfilters = ik\n[output secret]\nto = 10.9.8.7:1\n[intensity]\ngain = 0.1234567890123456789\n"
              "[rig \"a] ;b\"]\nmodel = mine.json\nhead = riot/1\n[limits]\ncontrols = 9\n",
              "--set", "device a/b.name=\"x\" ; #y", "--set", "device a/b.stroke.input=\"control/a,b\", control/c"));
    const md_settings *live = md_settings_hold(fixture.settings);
    md_buffer text = {};
    md_settings_add_pipeline(&text, live);
    assert_false(strstr(md_buffer_text(&text), "10.9.8.7") || strstr(text.data, "mine.json"));
    assert_int_equal(unlink("mine.json"), 0);

    assert_good(start(""));
    assert_good(adopt(md_config_recorded(fixture.config, text.data, &fixture.error)));
    const md_settings *again = fixture.settings;
    assert_int_equal(again->defaults.filters, MD_FILTER_IK);
    assert_near(again->defaults.intensity.gain, live->defaults.intensity.gain, 0);
    assert_int_equal(again->limits.controls, 9);
    assert_string_equal(again->rigs->name, "a] ;b");
    assert_string_equal(again->rigs->rig_text, live->rigs->rig_text);
    assert_string_equal(again->devices->name, "\"x\" ; #y");
    assert_string_equal(again->devices->stroke_input.items[0], "a,b");

    assert_good(start("[limits]\ncontrols = 5", "--filters", "gravity"));
    assert_good(adopt(md_config_recorded(fixture.config, text.data, &fixture.error)));
    assert_int_equal(fixture.settings->defaults.filters, MD_FILTER_GRAVITY);
    assert_int_equal(fixture.settings->limits.controls, 5);
    assert_good(adopt(md_config_recorded(fixture.config, "", &fixture.error)));
    assert_int_equal(fixture.settings->rig_count, 0);

    write_file("mine.json", md_rig_builtin("arm"));
    assert_refused(md_config_recorded(fixture.config, "[ik]\nrig = mine.json", &fixture.error), "may name a file");
    assert_refused(md_config_recorded(fixture.config, "[output a]\nto = 1", &fixture.error), "a recording cannot");
    md_settings_release(live);
    md_buffer_free(&text);
}

/* Whatever is accepted must be written in a way that reads back the same. */
TEST(listed_settings_read_back) {
    static const char *const pieces[] = {"\"", "'", "“", "”", " ", ";", "#",      "]",
                                         "[",  ",", "=", ".", "é", "a", "\u00a0", "\t"};
    md_random random = {1};
    assert_good(start(""));
    for (int round = 0; round < 400; round++) {
        md_buffer word = {}, listing = {};
        for (int i = 0; i <= round % 6; i++)
            md_buffer_add_text(&word, pieces[(size_t)md_between(&random, 0, 1e6) % MD_COUNT(pieces)]);
        char *name = md_format("device a/b.name=%s", md_buffer_text(&word));
        char *devices = md_format("output o.devices=x,%s", word.data);
        char *gate = md_format("device x/%s.stroke.gate=control/x%s", word.data, word.data);
        if (start("[output o]\nto = 1", "--set", name, "--set", devices, "--set", gate)) {
            const md_settings *first = md_settings_hold(fixture.settings);
            md_settings_add_listing(&listing, first);
            assert_good(start(md_buffer_text(&listing)));
            const md_settings *second = fixture.settings;
            assert_true(first->devices[0].name == second->devices[0].name ||
                        !strcmp(first->devices[0].name, second->devices[0].name));
            assert_string_equal(first->devices[1].device, second->devices[1].device);
            assert_string_equal(first->devices[1].stroke_gate, second->devices[1].stroke_gate);
            md_names before = first->outputs->narrowing.devices, after = second->outputs->narrowing.devices;
            assert_int_equal(before.count, after.count);
            for (int i = 0; i < before.count; i++) assert_string_equal(before.items[i], after.items[i]);
            md_settings_release(first);
        } else {
            assert_contains(word.data, "="); /* --set is cut at its first */
        }
        free(name), free(devices), free(gate);
        md_buffer_free(&word), md_buffer_free(&listing);
    }
}

TEST(the_example_file_shows_the_defaults) {
    md_buffer example = {}, plain = {}, opened = {};
    md_add_example_file(&example);
    assert_good(start(md_buffer_text(&example)));
    md_settings_add_pipeline(&plain, fixture.settings);
    for (char *at = example.data; (at = strstr(at, "\n;"));) *++at = ' ';
    assert_good(start(example.data));
    md_settings_add_pipeline(&opened, fixture.settings);
    assert_contains(md_buffer_text(&opened), md_buffer_text(&plain));
    assert_int_equal(fixture.settings->rigs->binding_count, 1);
    md_buffer_free(&example), md_buffer_free(&plain), md_buffer_free(&opened);
}

static void assert_generated(const char *path, void (*generate)(md_buffer *out)) {
    md_buffer expected = {};
    generate(&expected);
    char *text = md_read_text_file(path, 1 << 20, &fixture.error);
    bool is_current = text && !strcmp(text, md_buffer_text(&expected));
    free(text);
    md_buffer_free(&expected);
    if (!is_current) fail_msg("%s is stale: run make generated", path);
}

TEST(generated_files_are_current) {
    assert_generated("config/motiond.conf", md_add_example_file);
    assert_generated("docs/settings-reference.md", md_add_reference);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SETTINGS_TEST(defaults_are_those_promised),
        SETTINGS_TEST(every_section_reaches_its_field),
        SETTINGS_TEST(options_win_over_the_file),
        SETTINGS_TEST(ports_beside_http_follow_it),
        SETTINGS_TEST(files_as_people_save_them),
        SETTINGS_TEST(long_lines_stay_whole),
        SETTINGS_TEST(mistakes_say_where_and_what),
        SETTINGS_TEST(rig_files_lie_beside_the_settings_and_are_parsed_once),
        SETTINGS_TEST(a_recording_needs_no_other_file),
        SETTINGS_TEST(listed_settings_read_back),
        SETTINGS_TEST(the_example_file_shows_the_defaults),
        cmocka_unit_test(generated_files_are_current),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
