#include "daemon/tools/troupe.h"
#include "proto/decode.h"
#include "tests/unit/unit.h"

static const md_limits limits = {4096, 4096, 65536, 8, 32, 128, 256};

static double degrees_apart(md_quat a, md_quat b) {
    return md_length(md_quat_log(md_multiply(md_conjugate(a), b))) / MD_DEGREE;
}

/* Dead reckoning from the readings follows the truth through a gesture, and ends at rest. */
TEST(the_sensors_agree_with_each_other) {
    constexpr double PERIOD_S = 0.01;
    for (int index = 0; index < 20; index++) {
        md_dancer dancer = md_dancer_new(1, index);
        md_quat reckoned = md_dancer_sense(&dancer, 0, PERIOD_S).orientation, start = reckoned;
        md_vec3 velocity = {};
        double fastest = 0, furthest = 0;
        for (int i = 1; i * PERIOD_S < dancer.first_rest_s + 0.6 * dancer.cycle_s; i++) {
            md_worn_reading reading = md_dancer_sense(&dancer, i * PERIOD_S, PERIOD_S);
            md_quat half = md_quat_exp(md_scale(md_sub(reading.gyroscope, dancer.gyroscope_bias), PERIOD_S / 2));
            md_quat middle = md_multiply(reckoned, half);
            reckoned = md_multiply(middle, half);
            md_vec3 acceleration = md_sub(md_rotate(middle, reading.accelerometer), (md_vec3){0, 0, MD_G});
            velocity = md_add(velocity, md_scale(acceleration, PERIOD_S));
            fastest = md_max(fastest, md_length(velocity));
            furthest = md_max(furthest, degrees_apart(start, reckoned));
            assert_at_most(degrees_apart(reckoned, reading.orientation), 0.15);
            assert_near(md_rotate(middle, reading.magnetometer).x, 0, 1.2);
        }
        assert_at_most(md_length(velocity), 0.05);
        assert_at_most(0.5, fastest);
        assert_at_most(30, furthest);
    }
}

static void assert_frame_holds(const md_frame *frame, const md_worn_reading *truth) {
    if (md_frame_has(frame, MD_ACCELEROMETER)) {
        md_vec3 rate = md_scale(md_frame_vec3(frame, MD_GYROSCOPE), frame->gyroscope_scale);
        assert_at_most(md_length(md_sub(md_frame_vec3(frame, MD_ACCELEROMETER), truth->accelerometer)), 0.003);
        assert_at_most(md_length(md_sub(rate, truth->gyroscope)), 0.002);
        assert_at_most(md_length(md_sub(md_frame_vec3(frame, MD_MAGNETOMETER), truth->magnetometer)), 0.006);
    }
    md_vec3 gravity = md_unrotate(truth->orientation, (md_vec3){0, 0, MD_G});
    md_vec3 top = md_rotate(truth->orientation, (md_vec3){0, 1, 0});
    if (md_frame_has(frame, MD_GRAVITY))
        assert_at_most(md_length(md_sub(md_frame_vec3(frame, MD_GRAVITY), gravity)), 1e-4);
    if (md_frame_has(frame, MD_ABSOLUTE_QUATERNION))
        assert_at_most(degrees_apart(md_frame_quat(frame, MD_ABSOLUTE_QUATERNION), truth->orientation), 1e-3);
    if (md_frame_has(frame, MD_HEADING))
        assert_near(remainder(frame->readings[MD_HEADING].values[0] - atan2(top.x, top.y) / MD_DEGREE, 360), 0, 1e-3);
}

TEST(every_dialect_decodes_as_itself_to_the_same_motion) {
    md_decoder decoder = {.limits = limits};
    md_osc_writer osc = {};
    md_buffer json = {};
    md_troupe *troupe = md_troupe_new((md_troupe_params){2 * MD_DIALECT_COUNT, MD_MIXED_DIALECTS, 30, 10, .seed = 3});
    int samples = 0;
    for (md_troupe_sample sample; md_troupe_next(troupe, &sample);) {
        md_imitate_osc(&osc, sample.device, &sample.reading, sample.device_s);
        const char *bytes = osc.bytes.data;
        for (size_t i = 0; i < md_osc_count(&osc); bytes += md_osc_datagrams(&osc)[i++].size) {
            assert_true(md_decode_osc(&decoder, bytes, md_osc_datagrams(&osc)[i].size));
            assert_false(decoder.skipped);
            assert_int_equal(decoder.frames->dialect, sample.device->dialect);
            assert_string_equal(decoder.frames->source, md_imitation_source(sample.device->dialect));
            assert_frame_holds(decoder.frames, &sample.reading);
            samples += md_frame_has(decoder.frames, MD_ACCELEROMETER);
        }
        if (!md_dialect_has_json(sample.device->dialect)) continue;
        md_imitate_json(&json, sample.device, &sample.reading, sample.device_s);
        assert_true(md_decode_json(&decoder, json.data, json.size));
        assert_int_equal(decoder.frames->dialect, sample.device->dialect);
        assert_true(md_frame_has(decoder.frames, MD_ACCELEROMETER));
        assert_frame_holds(decoder.frames, &sample.reading);
    }
    assert_int_equal(samples, 2 * MD_DIALECT_COUNT * 300);
    md_troupe_free(troupe);
    md_buffer_free(&json);
    md_osc_writer_free(&osc);
    md_decoder_free(&decoder);
}

TEST(devices_take_even_turns) {
    md_troupe *troupe = md_troupe_new((md_troupe_params){1000, MD_DIALECT_V3, 100, .seconds = 0.05});
    int count = 0;
    for (md_troupe_sample sample; md_troupe_next(troupe, &sample); count++)
        assert_near(sample.arrival_s, count * 1e-5, 1e-12);
    assert_int_equal(count, 5000);
    md_troupe_free(troupe);
}

TEST(the_network_loses_and_delays_as_told) {
    md_troupe *troupe = md_troupe_new((md_troupe_params){10, MD_DIALECT_V3, 100, 20, .loss = 0.1, .jitter_s = 0.03});
    int lost = 0;
    double now_s = 0, longest_delay_s = 0, latest_s[10] = {};
    for (md_troupe_sample sample; md_troupe_next(troupe, &sample); now_s = sample.arrival_s) {
        assert_at_most(now_s, sample.arrival_s);
        lost += !sample.device;
        if (!sample.device) continue;
        int index = sample.device->id[0] - '0';
        assert_at_most(latest_s[index], sample.device_s);
        latest_s[index] = sample.device_s;
        longest_delay_s = md_max(longest_delay_s, sample.arrival_s - sample.device_s - index * 0.001);
    }
    assert_near(lost, 2000, 150);
    assert_near(longest_delay_s, 0.0295, 0.0005);
    md_troupe_free(troupe);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sensors_agree_with_each_other),
        cmocka_unit_test(every_dialect_decodes_as_itself_to_the_same_motion),
        cmocka_unit_test(devices_take_even_turns),
        cmocka_unit_test(the_network_loses_and_delays_as_told),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
