/* The codecs' fast paths must give what the libraries behind them give. */
#include "filters/random.h"
#include "proto/decode.h"
#include "proto/json_writer.h"
#include "proto/shapes.h"
#include "tests/unit/unit.h"
#include <lo/lo.h>
#include <stdio.h>
#include <stdlib.h>

static md_decoder new_decoder(void) {
    return (md_decoder){
        .limits = {
            .message_bytes = 65536, .bundle_nesting = 8, .json_nesting = 32, .name_bytes = 128, .controls = 256}};
}

static lo_message v3_message(md_vec3 v, int timestamp) {
    lo_message message = lo_message_new();
    lo_message_add(message, "fffif", v.x, v.y, v.z, timestamp, 100.);
    return message;
}

TEST(a_patched_layout_is_byte_for_byte_a_fresh_liblo_bundle) {
    md_random random = {1};
    md_osc_writer writer = {};
    md_osc_sender sender = {.source = "riot", .id = "left"};
    for (int timestamp = -5; timestamp < 100; timestamp++) {
        md_vec3 a = {md_gaussian(&random), md_gaussian(&random), 1e6 * md_gaussian(&random)}, b = md_scale(a, -0.3);
        md_frame frame;
        md_frame_init(&frame, "riot", "left", MD_DIALECT_V3);
        frame.timestamp_ms = timestamp;
        frame.frequency_hz = 100;
        lo_bundle bundle = lo_bundle_new(LO_TT_IMMEDIATE);
        if (timestamp % 3) {
            md_frame_set_vec3(&frame, MD_ACCELEROMETER, a);
            lo_bundle_add_message(bundle, "/riot/v3/left/accelerometer", v3_message(a, timestamp));
        }
        md_frame_set_vec3(&frame, MD_GRAVITY, b);
        lo_bundle_add_message(bundle, "/riot/v3/left/gravity", v3_message(b, timestamp));

        md_osc_encode(&writer, &sender, &frame, (md_osc_format){.streams = MD_ALL_STREAMS, .bundle_bytes = 1472});
        size_t size;
        void *expected = lo_bundle_serialise(bundle, nullptr, &size);
        assert_int_equal(writer.bytes.size, size);
        assert_memory_equal(writer.bytes.data, expected, size);
        free(expected);
        lo_bundle_free_recursive(bundle);
    }
    md_osc_sender_clear(&sender);
    md_osc_writer_free(&writer);
}

/* The frames of a packet as JSON, or the refusal's name. */
static char *outcome(md_decoder *decoder, bool taken) {
    md_buffer text = {};
    for (const md_frame *frame = decoder->frames; taken && frame; frame = frame->next)
        md_json_add_frame(&text, frame, MD_ALL_STREAMS, MD_JSON_EXACT);
    if (!taken) md_buffer_add_text(&text, md_refusal_names[decoder->refusal]);
    return md_buffer_text(&text);
}

/* A decoder that has seen the good packet, and so reads its like in place, against one that has seen nothing. */
static void compare_with_fresh(const char *good, size_t size, bool is_osc, const char *noise, size_t noise_size) {
    md_random random = {2};
    md_decoder used = new_decoder();
    int taken = 0;
    for (int trial = 0; trial < 20'000; trial++) {
        assert_true(is_osc ? md_decode_osc(&used, good, size) : md_decode_json(&used, good, size));
        size_t kept = trial % 10 ? size : (size_t)md_between(&random, 1, (double)size);
        char *damaged = memcpy(md_alloc(kept), good, kept);
        for (int i = 0; i <= trial % 2; i++)
            damaged[(size_t)md_between(&random, 0, (double)kept)] =
                noise[(size_t)md_between(&random, 0, (double)noise_size)];
        md_decoder fresh = new_decoder();
        char *expected =
            outcome(&fresh, is_osc ? md_decode_osc(&fresh, damaged, kept) : md_decode_json(&fresh, damaged, kept));
        char *actual =
            outcome(&used, is_osc ? md_decode_osc(&used, damaged, kept) : md_decode_json(&used, damaged, kept));
        assert_string_equal(actual, expected);
        taken += *actual == '{';
        free(actual);
        free(expected);
        free(damaged);
        md_decoder_free(&fresh);
    }
    assert_in_range(taken, 1000, 19'000);
    md_decoder_free(&used);
}

TEST(osc_read_in_place_is_what_liblo_reads) {
    static const char noise[] = "\0\0\1,/fidsb\x7f\xff";
    lo_message message = lo_message_new();
    lo_message_add(message, "fifdf", 0.5, -3, 9.75, 1767225600123.25, 100.);
    size_t size;
    char *good = lo_message_serialise(message, "/comote/v3/a/accelerometer", nullptr, &size);
    compare_with_fresh(good, size, true, noise, sizeof noise);
    free(good);
    lo_message_free(message);
}

TEST(json_read_into_a_kept_tree_is_what_cjson_reads) {
    static const char noise[] = "0123456789-+.eE\"\\u,:{}[] a\n\xc3";
    static const char good[] =
        "{\"api\":\"v3\",\"id\":\"zoé\",\"accelerometer\":{\"x\":-7.1989381574094296,\"y\":1e-7,\"z\":9,"
        "\"timestamp\":74638},\"control\":{\"pad\":[0.25,true,\"on\",{\"a\":[1]}],\"b\":\"\\n\"}}";
    compare_with_fresh(good, sizeof good - 1, false, noise, sizeof noise);
}

TEST(bad_json_is_refused_for_its_cause) {
    static const struct {
        const char *text;
        md_refusal refusal;
    } cases[] = {
        {"{\"accelerometer\":{\"x\":1e999,\"y\":0,\"z\":0}}", MD_REFUSED_NON_FINITE},
        {"{\"accelerometer\":{\"x\":null,\"y\":0,\"z\":0}}", MD_REFUSED_NON_FINITE},
        {"{\"accelerometer\":{\"x\":1e300,\"y\":0,\"z\":0}}", MD_REFUSED_NON_FINITE},
        {"{\"accelerometer\":{\"x\":0,\"y\":0,\"z\":0,\"timestamp\":1e999}}", MD_REFUSED_NON_FINITE},
        {"{\"control\":{\"a\":[1e999]}}", MD_REFUSED_NON_FINITE},
        {"{\"control\":{\"a\":1}} and more", MD_REFUSED_MALFORMED},
        {"{\"id\":\"a\\u0000b\",\"control\":{\"a\":1}}", MD_REFUSED_MALFORMED},
        {"{\"id\":\"\xe9\",\"control\":{\"a\":1}}", MD_REFUSED_MALFORMED},
        {"{\"accelerometer\":[0,0,0]}", MD_REFUSED_MALFORMED},
        {"{\"Accelerometer\":{\"x\":0,\"y\":0,\"z\":0}}", MD_REFUSED_UNKNOWN},
        {"{\"api\":\"v4\",\"control\":{\"a\":1}}", MD_REFUSED_UNKNOWN},
        {"[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", MD_REFUSED_NESTING},
    };
    md_decoder decoder = new_decoder();
    for (size_t i = 0; i < MD_COUNT(cases); i++) {
        assert_false(md_decode_json(&decoder, cases[i].text, strlen(cases[i].text)));
        assert_string_equal(md_refusal_names[decoder.refusal], md_refusal_names[cases[i].refusal]);
    }
    md_decoder_free(&decoder);
}

/* Whatever the pose, upright ones included, the three angles are in range and make the same rotation. */
TEST(w3c_angles_give_back_their_quaternion) {
    md_random random = {3};
    for (int trial = 0; trial < 20'000; trial++) {
        md_quat q = MD_IDENTITY;
        for (int axis = 0; axis < 3; axis++) {
            double angle = trial % 2 ? md_between(&random, -4, 4) : M_PI / 2 * floor(md_between(&random, 0, 4));
            q = md_multiply(q, md_quat_exp((md_vec3){angle * (axis == 1), angle * (axis == 2), angle * (axis == 0)}));
        }
        md_frame frame;
        md_frame_init(&frame, "", "", MD_DIALECT_V3);
        md_frame_set_absolute(&frame, q);
        md_vec3 degrees = md_frame_vec3(&frame, MD_ABSOLUTE_EULER), angles = md_scale(degrees, MD_DEGREE);
        assert_true(degrees.x >= 0 && degrees.x < 360 && degrees.y >= -180 && degrees.y < 180 && degrees.z >= -90 &&
                    degrees.z < 90);
        md_quat back =
            md_multiply(md_multiply(md_quat_exp((md_vec3){.z = angles.x}), md_quat_exp((md_vec3){.x = angles.y})),
                        md_quat_exp((md_vec3){.y = angles.z}));
        assert_near(fabs(md_quat_dot(back, q)), 1, 1e-9);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_patched_layout_is_byte_for_byte_a_fresh_liblo_bundle),
        cmocka_unit_test(osc_read_in_place_is_what_liblo_reads),
        cmocka_unit_test(json_read_into_a_kept_tree_is_what_cjson_reads),
        cmocka_unit_test(bad_json_is_refused_for_its_cause),
        cmocka_unit_test(w3c_angles_give_back_their_quaternion),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
