#include "filters/random.h"
#include "proto/files/arrivals.h"
#include "proto/files/recording.h"
#include "proto/files/spreadsheet.h"
#include "proto/json_reader.h"
#include "proto/osc_writer.h"
#include "tests/unit/unit.h"
#include <stdio.h>
#include <stdlib.h>

static const md_limits limits = {4096, 4096, 65536, 8, 32, 128, 256};

static md_span span(const char *text) { return (md_span){text, strlen(text)}; }

static FILE *file_of(const void *bytes, size_t size) {
    FILE *file = md_must(tmpfile());
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fseek(file, 0, SEEK_SET), 0);
    return file;
}

/* `expected` has each line and a bar, with ! for one that is too long. */
static void assert_lines(const void *bytes, size_t size, size_t limit, const char *expected) {
    FILE *stream = file_of(bytes, size);
    md_text_file file = {.descriptor = fileno(stream)};
    md_buffer seen = {};
    md_span line;
    for (md_line_status status; (status = md_text_file_line(&file, limit, &line)) != MD_LINE_NONE;)
        status == MD_LINE_READ ? md_buffer_printf(&seen, "%.*s|", (int)line.size, line.text)
                               : md_buffer_add_text(&seen, "!|");
    assert_string_equal(md_buffer_text(&seen), expected);
    assert_true(file.text.capacity < 300'000);
    md_buffer_free(&seen);
    md_text_file_free(&file);
    fclose(stream);
}
#define ASSERT_LINES(text, limit, expected) assert_lines(text, sizeof(text) - 1, limit, expected)

TEST(lines_end_and_are_encoded_in_any_usual_way) {
    ASSERT_LINES("a\nb\n\nc", 9, "a|b||c|");
    ASSERT_LINES("\xef\xbb\xbfz\r\nb\r\n", 9, "z|b|");
    ASSERT_LINES("a\rb\r", 9, "a|b|");
    ASSERT_LINES("a\r\r\nb\r\r\n", 9, "a|b|");
    ASSERT_LINES("\xff\xfe\xe9\0\r\0\n\0z\0", 9, "é|z|");
    ASSERT_LINES("\xfe\xff\0\xe9\0\n", 9, "é|");
    ASSERT_LINES("", 9, "");
}

TEST(a_long_line_is_skipped_in_constant_memory) {
    ASSERT_LINES("abc\r\nabcd\r\nz", 3, "abc|!|z|");
    constexpr size_t SIZE = 5'000'000;
    char *text = memset(md_alloc(SIZE), 'x', SIZE);
    text[SIZE - 2] = '\n';
    assert_lines(text, SIZE, 100, "!|x|");
    free(text);
}

TEST(numbers_are_read_as_spreadsheets_write_them) {
    static const struct {
        const char *text;
        double value;
        bool ambiguous;
    } cases[] = {{"0", 0, false},
                 {"-9,81", -9.81, false},
                 {"+.5", 0.5, false},
                 {"\u22121.5", -1.5, false},
                 {"0,125", 0.125, false},
                 {"1,250", 1.25, true},
                 {"1.250", 1.25, true},
                 {"1234,250", 1234.25, false},
                 {"1,234.5", 1234.5, false},
                 {"1.234,567", 1234.567, false},
                 {"1.234.567", 1234567, false},
                 {"12\u202f345,5", 12345.5, false},
                 {"1'234", 1234, false},
                 {"7,00E-04", 7e-4, false},
                 {"1e300", 1e300, false},
                 {"-7.198938157409429600000e+00", -7.1989381574094296, false}};
    md_cell_number number;
    for (size_t i = 0; i < MD_COUNT(cases); i++) {
        assert_true(md_cell_read_number(span(cases[i].text), &number));
        assert_near(number.value, cases[i].value, 0);
        assert_int_equal(number.ambiguous, cases[i].ambiguous);
    }
    const char *refused[] = {"",    "-",     ".",   "1,2,3", "1.2.3", "12 34", "1,23.5", "1e",
                             "1e-", "1e999", "NaN", "5%",    "(5)",   "5-",    "0x10"};
    for (size_t i = 0; i < MD_COUNT(refused); i++) assert_false(md_cell_read_number(span(refused[i]), &number));
}

TEST(any_double_is_read_as_strtod_reads_it) {
    md_random random = {1};
    for (int i = 0; i < 20'000; i++) {
        char text[40];
        snprintf(text, sizeof text, "%.*g", 1 + i % 17, md_gaussian(&random) * pow(10, md_between(&random, -30, 30)));
        md_cell_number number;
        assert_true(md_cell_read_number(span(text), &number));
        assert_near(number.value, strtod(text, nullptr), 0);
    }
}

TEST(text_stays_text_and_reads_back) {
    const char *texts[] = {"hand", "7",   "",   "=1+1", "+1", "-1", "@a", "\t=1", "007", "1-2",
                           "a,b",  "a;b", "\"", "'",    "a'", "a ", " a", "a\nb", "左手"};
    for (size_t i = 0; i < MD_COUNT(texts); i++) {
        md_buffer out = {};
        md_cell_add_text(&out, texts[i]);
        md_row row = {.delimiter = ','};
        for (char *rest = md_buffer_text(&out); rest;) md_row_add_line(&row, span(strsep(&rest, "\n")));
        assert_int_equal(md_row_count(&row), 1);
        assert_null(strchr("=+-@\t\r", *md_buffer_text(&row.text)));
        md_span text = md_cell_text(md_row_cell(&row, 0));
        assert_int_equal(text.size, strlen(texts[i]));
        assert_memory_equal(text.text, texts[i], text.size);
        md_row_free(&row);
        md_buffer_free(&out);
    }
}

static double arrive(md_arrivals *arrivals, const char *id, double timestamp_ms, double frequency_hz) {
    md_frame frame;
    md_frame_init(&frame, "test", id, MD_DIALECT_V3);
    frame.timestamp_ms = timestamp_ms;
    frame.frequency_hz = frequency_hz;
    md_frame_set(&frame, MD_ACCELEROMETER, 0, 0, MD_G, 0);
    return md_arrivals_next(arrivals, &frame, 1, 100);
}

TEST(a_lone_device_keeps_its_pauses_and_carries_on_after_a_restart) {
    md_arrivals arrivals = {};
    const double steps[][2] = {{5000, 0},    {5010, 0.01}, {8010, 3.01}, {8020, 3.02},
                               {8015, 3.02}, {8030, 3.03}, {0, 3.045},   {10, 3.055}};
    for (size_t i = 0; i < MD_COUNT(steps); i++)
        assert_near(arrive(&arrivals, "a", steps[i][0], NAN), steps[i][1], 1e-9);
    md_arrivals_free(&arrivals);
}

TEST(one_clock_never_silences_another_device) {
    for (uint64_t seed = 0; seed < 20; seed++) {
        md_random random = {seed};
        md_arrivals arrivals = {};
        double clocks_ms[] = {1.7e12, 0, -2e9, NAN}, heard_s[4] = {}, now_s = 0;
        for (int step = 0; step < 2000; step++) {
            for (int i = 0; i < 4; i++) {
                clocks_ms[i] += step > 1 && md_uniform(&random) < 0.01 ? md_between(&random, -1e7, 1e7) : 10;
                now_s = arrive(&arrivals, (char[]){(char)('a' + i), 0}, clocks_ms[i], NAN);
                assert_at_most(now_s - heard_s[i], 0.1);
                assert_at_most(heard_s[i], now_s);
                heard_s[i] = now_s;
            }
        }
        assert_near(now_s, 20, 0.5);
        md_arrivals_free(&arrivals);
    }
}

TEST(samples_without_a_time_follow_their_frequency) {
    md_arrivals arrivals = {};
    for (int i = 0; i < 100; i++) assert_near(arrive(&arrivals, "a", NAN, 50), i * 0.02, 1e-9);
    assert_false(arrivals.rate_assumed);
    md_arrivals_free(&arrivals);
}

/* Everything that the pipeline reads of a frame, with each number's bits. */
static void describe(md_buffer *out, const md_frame *frame) {
    md_buffer_printf(out, "%s/%s %d %d %a %x %a %a %a", frame->source, frame->id, frame->dialect, frame->in_parts,
                     frame->gyroscope_scale, frame->present, frame->timestamp_ms, frame->frequency_hz,
                     frame->control_timestamp_ms);
    MD_EACH_STREAM(stream, frame->present & MD_READINGS) {
        const md_reading *reading = &frame->readings[stream];
        md_buffer_printf(out, " %a %a", reading->timestamp_ms, reading->frequency_hz);
        for (int i = 0; i < md_stream_table[stream].field_count; i++)
            md_buffer_printf(out, " %a", reading->values[i] + 0.0);
    }
    for (const md_control *control = frame->controls; control < frame->controls + frame->control_count; control++) {
        md_buffer_printf(out, " %s %d", control->name, control->is_array);
        for (const md_atom *atom = control->atoms; atom < control->atoms + control->atom_count; atom++)
            md_buffer_printf(out, " %d %a %s", atom->kind, atom->number + 0.0, atom->text ? atom->text : "");
    }
    md_buffer_add_text(out, "\n");
}

static bool take_entry(void *context, const md_file_entry *entry) {
    if (entry->frame) {
        md_buffer_printf(context, "%a %s %d ", entry->time_s, md_host_print(entry->origin.host).text,
                         entry->origin.transport);
        describe(context, entry->frame);
    }
    if (entry->settings) md_buffer_add_text(context, entry->settings);
    if (entry->json) md_buffer_printf(context, "%a", md_member(entry->json, "position")->child->valuedouble);
    return true;
}

static void no_complaint(void *, md_fault, long line, const char *why) { fail_msg("line %ld: %s", line, why); }

typedef struct {
    md_buffer text, expected;
    md_decoder decoder;
    double now_s;
} session;

static void record_frames(session *s, md_transport transport) {
    for (const md_frame *frame = s->decoder.frames; frame; frame = frame->next) {
        const char *host = transport == MD_OVER_UDP ? "10.0.0.7" : "fe80::1";
        s->now_s += M_PI / 1000;
        md_recording_add_frame(&s->text, frame, host, transport, s->now_s);
        md_buffer_printf(&s->expected, "%a %s %d ", s->now_s, host, transport);
        describe(&s->expected, frame);
    }
}

static session start_session(const char *settings) {
    session s = {.decoder.limits = limits, .now_s = 123456.789};
    md_recording_add_header(&s.text, settings, 0, s.now_s);
    md_buffer_add_text(&s.expected, settings);
    return s;
}

static void assert_reads_back(session *s) {
    FILE *file = file_of(s->text.data, s->text.size);
    md_buffer seen = {};
    md_read_file(&(md_reader){&seen, take_entry, no_complaint, limits, 1, .file.descriptor = fileno(file)});
    assert_string_equal(md_buffer_text(&seen), md_buffer_text(&s->expected));
    fclose(file);
    md_buffer_free(&seen);
    md_buffer_free(&s->text);
    md_buffer_free(&s->expected);
    md_decoder_free(&s->decoder);
}

TEST(a_recording_keeps_every_dialect_exactly) {
    session s = start_session("[stroke]\ngate = \"é\"\n");
    FILE *cases = md_must(fopen("tests/data/packets.jsonl", "r"));
    int count = 0;
    for (char line[16384]; fgets(line, sizeof line, cases); count++) {
        cJSON *packet = cJSON_Parse(line);
        const char *text = md_member_text(packet, "text"), *hex = md_member_text(packet, "hex");
        unsigned char bytes[4096];
        size_t size = 0;
        for (; hex && hex[2 * size]; size++)
            bytes[size] = (unsigned char)strtol((char[]){hex[2 * size], hex[2 * size + 1], 0}, nullptr, 16);
        assert_true(text ? md_decode_json(&s.decoder, text, strlen(text)) : md_decode_osc(&s.decoder, bytes, size));
        record_frames(&s, text ? MD_OVER_WEBSOCKET : MD_OVER_UDP);
        cJSON_Delete(packet);
    }
    fclose(cases);
    assert_true(count >= 45);

    cJSON *request = cJSON_Parse("{\"command\":\"target\",\"position\":[0.30000000000000004,true,null],\"x\":{}}");
    md_recording_add_command(&s.text, request, s.now_s);
    md_buffer_printf(&s.expected, "%a", 0.1 + 0.2);
    cJSON_Delete(request);
    assert_reads_back(&s);
}

TEST(the_largest_packets_and_large_settings_read_back) {
    constexpr size_t SETTINGS_BYTES = 1 << 20;
    constexpr size_t TEXT_BYTES = 65'400;
    char *text = memset(md_alloc(SETTINGS_BYTES + 1), '\n', SETTINGS_BYTES);
    session s = start_session(text);

    md_osc_writer osc = {};
    memset(text, '\1', TEXT_BYTES); /* each becomes six bytes */
    text[TEXT_BYTES] = '\0';
    md_osc_put_atoms(&osc, "/a/v3/b/control/c", &(md_atom){MD_ATOM_TEXT, .text = text}, 1);
    assert_true(md_decode_osc(&s.decoder, osc.bytes.data, osc.bytes.size));
    record_frames(&s, MD_OVER_UDP);

    md_buffer deep = {};
    md_buffer_printf(&deep, "{\"control\":{\"c\":%.30s%.30s}}", "[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[",
                     "]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]");
    assert_true(md_decode_json(&s.decoder, deep.data, deep.size));
    record_frames(&s, MD_OVER_WEBSOCKET);

    assert_reads_back(&s);
    md_buffer_free(&deep);
    md_osc_writer_free(&osc);
    free(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_end_and_are_encoded_in_any_usual_way),
        cmocka_unit_test(a_long_line_is_skipped_in_constant_memory),
        cmocka_unit_test(numbers_are_read_as_spreadsheets_write_them),
        cmocka_unit_test(any_double_is_read_as_strtod_reads_it),
        cmocka_unit_test(text_stays_text_and_reads_back),
        cmocka_unit_test(a_lone_device_keeps_its_pauses_and_carries_on_after_a_restart),
        cmocka_unit_test(one_clock_never_silences_another_device),
        cmocka_unit_test(samples_without_a_time_follow_their_frequency),
        cmocka_unit_test(a_recording_keeps_every_dialect_exactly),
        cmocka_unit_test(the_largest_packets_and_large_settings_read_back),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
