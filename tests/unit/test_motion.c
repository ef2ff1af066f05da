#include "tests/unit/hand.h"
#include "tests/unit/unit.h"
#include <stdlib.h>

static hand it;
static const md_motion_estimate *const estimate = &it.motion.estimate;

static void assert_vector(md_vec3 actual, md_vec3 expected, double tolerance) {
    assert_near(actual.x, expected.x, tolerance);
    assert_near(actual.y, expected.y, tolerance);
    assert_near(actual.z, expected.z, tolerance);
}

TEST(the_first_sample_gives_gravity_and_heading_zero_in_any_pose) {
    for (int pitch = -90; pitch <= 90; pitch += 15) {
        for (int roll = -180; roll < 180; roll += 45) {
            hold(&it, posed(70, pitch, roll), 0);
            it.sample.has_gyroscope = roll % 90;
            keep_still(&it, it.period_s);
            assert_at_most(tilt_error_deg(&it), 1e-5);
            assert_vector(estimate->linear_acceleration, (md_vec3){}, 1e-6);
            assert_at_most(degrees_between(estimate->relative, posed(0, pitch, abs(pitch) == 90 ? 0 : roll)), 1e-5);
        }
    }
}

TEST(no_acceleration_at_all_gives_a_flat_device) {
    hold(&it, MD_IDENTITY, 0);
    move(&it, (md_vec3){}, (md_vec3){0, 0, -MD_G}, 1);
    assert_vector(estimate->gravity, (md_vec3){0, 0, MD_G}, 1e-12);
}

TEST(yaw_is_right_pitch_is_up_and_roll_lowers_the_right_edge) {
    assert_vector(md_yaw_pitch_roll(MD_IDENTITY), (md_vec3){}, 0);
    assert_vector(md_yaw_pitch_roll(posed(-130, 40, 160)), (md_vec3){-130, 40, 160}, 1e-9);
    assert_vector(md_yaw_pitch_roll(posed(25, 90, 0)), (md_vec3){25, 90, 0}, 1e-6);
    assert_vector(md_yaw_pitch_roll(posed(25, -90, 0)), (md_vec3){25, -90, 0}, 1e-6);
    assert_vector(md_rotate(posed(90, 0, 0), (md_vec3){0, 1, 0}), (md_vec3){1, 0, 0}, 1e-12);
    assert_vector(md_rotate(posed(0, 90, 0), (md_vec3){0, 1, 0}), MD_UP, 1e-12);
    assert_vector(md_rotate(posed(0, 0, 90), (md_vec3){1, 0, 0}), (md_vec3){0, 0, -1}, 1e-12);
}

TEST(constant_rotations_are_followed_and_the_sign_never_jumps) {
    const md_vec3 rates[] = {{0, 0, 1}, {0, 0, -0.1}, {1, 0, 0}, {0, 12, 0}, {0.02, 0, 0}, {2, -3, 1}};
    for (size_t i = 0; i < sizeof rates / sizeof *rates; i++) {
        hold(&it, MD_IDENTITY, 0);
        keep_still(&it, i % 2 ? 2 : it.period_s);
        for (int n = 0; n < 3000; n++) {
            md_quat before = estimate->relative;
            move(&it, rates[i], (md_vec3){}, it.period_s);
            assert_at_most(degrees_between(estimate->relative, it.pose), 0.1);
            assert_true(md_quat_dot(before, estimate->relative) > 0.9);
        }
        assert_vector(estimate->rate, rates[i], 1e-3);
    }
}

TEST(a_slow_turn_is_not_taken_for_bias) {
    hold(&it, MD_IDENTITY, 1);
    keep_still(&it, 5);
    move(&it, (md_vec3){0, 0, 0.025}, (md_vec3){}, 30);
    assert_at_most(degrees_between(estimate->relative, it.pose), 3); /* of 43° */
}

TEST(point_samples_put_the_estimate_half_a_step_ahead) {
    hold(&it, MD_IDENTITY, 0);
    while (it.time_s < 30) {
        it.time_s += it.period_s;
        it.pose = md_quat_exp((md_vec3){sin(2 * it.time_s), 0, 0});
        it.sample.accelerometer = md_scale(md_up(it.pose), MD_G);
        it.sample.gyroscope = (md_vec3){2 * cos(2 * it.time_s), 0, 0};
        send_sample(&it);
        assert_at_most(tilt_error_deg(&it), 1.1 * it.period_s / MD_DEGREE);
    }
}

TEST(shaking_is_linear_acceleration) {
    hold(&it, posed(0, 30, 0), 1);
    keep_still(&it, 3);
    for (int i = 0; i < 2000; i++) {
        md_vec3 acceleration = {15 * sin(0.2 * i), 0, 5 * sin(0.13 * i)};
        move(&it, (md_vec3){}, acceleration, it.period_s);
        assert_vector(estimate->linear_acceleration, md_unrotate(it.pose, acceleration), 0.35);
    }
}

TEST(any_rate_of_samples_and_lost_ones) {
    const double periods_s[] = {0.001, 0.005, 0.02, 0.05};
    for (size_t i = 0; i < sizeof periods_s / sizeof *periods_s; i++) {
        hold(&it, MD_IDENTITY, 1);
        it.period_s = periods_s[i];
        keep_still(&it, 3);
        double squares = 0, count = 0;
        while (it.time_s < 60) {
            sense_dance(&it);
            if (md_uniform(&it.random) < 0.3 || (it.period_s < 0.01 && fmod(it.time_s, 10) < 0.15)) continue;
            send_sample(&it);
            if (it.time_s > 20) squares += pow(tilt_error_deg(&it), 2), count++;
        }
        assert_at_most(sqrt(squares / count), 0.7);
    }
}

TEST(rows_lost_just_after_a_sudden_start_are_not_guessed_wildly) {
    for (int seed = 0; seed < 20; seed++) {
        hold(&it, MD_IDENTITY, 1);
        it.random.state = seed;
        keep_still(&it, 3);
        for (int i = 0; i < 50; i++) {
            sense_dance(&it);
            if (md_uniform(&it.random) < 0.3) continue;
            send_sample(&it);
            assert_at_most(tilt_error_deg(&it), 6);
        }
    }
}

TEST(a_late_sample_changes_nothing) {
    hold(&it, MD_IDENTITY, 1);
    dance(&it, 2);
    md_quat before = estimate->relative;
    it.sample.gyroscope.x = 30;
    md_motion_update(&it.motion, &it.params, &it.sample, (md_tick){.kind = MD_TICK_LATE, .rows = 1, .period_s = 0.01});
    assert_near(degrees_between(before, estimate->relative), 0, 1e-12);
}

TEST(a_slow_device_follows_its_accelerometer) {
    for (int period_s = 1; period_s <= 20; period_s += 19) {
        hold(&it, MD_IDENTITY, 1);
        it.period_s = period_s;
        for (int i = 0; i < 50; i++) {
            it.pose = posed(0, md_between(&it.random, -90, 90), md_between(&it.random, -180, 180));
            sense(&it, (md_vec3){}, (md_vec3){});
            it.sample.gyroscope.x = 2;
            send_sample(&it);
            assert_at_most(tilt_error_deg(&it), 1);
        }
    }
}

TEST(with_no_gyroscope_tilt_and_rate_come_from_the_accelerometer) {
    for (int reads_zero = 0; reads_zero < 2; reads_zero++) {
        hold(&it, MD_IDENTITY, 2);
        it.gyroscope_range = 0;
        it.sample.has_gyroscope = reads_zero;
        for (int i = 0; i < 3000; i++) {
            keep_still(&it, it.period_s);
            assert_at_most(md_length(estimate->rate), 0.1);
        }
        move(&it, (md_vec3){1, 0, 0}, (md_vec3){}, 1);
        assert_vector(estimate->rate, (md_vec3){1, 0, 0}, 0.1);
        assert_at_most(recovery_s(&it, keep_still, tilt_error_deg, 1), 0.3);
        assert_vector(md_yaw_pitch_roll(estimate->relative), (md_vec3){0, 1 / MD_DEGREE, 0}, 1);
        it.pose = posed(0, -1 / MD_DEGREE, 180);
        assert_at_most(recovery_s(&it, keep_still, tilt_error_deg, 1), 0.6);
        assert_false(md_motion_recall(&it.motion, &(md_motion_learned){}));
    }
}

TEST(recentring_glides_in_any_pose_and_turns_relative_only) {
    const md_vec2 poses[] = {{0, 0}, {40, 70}, {0, 180}, {-30, 90}, {90, 0}, {-90, 0}, {86, 0}};
    for (size_t i = 0; i < sizeof poses / sizeof *poses; i++) {
        md_quat facing_front = posed(0, poses[i].x, poses[i].y);
        hold(&it, facing_front, 0);
        it.sample.has_magnetometer = true;
        keep_still(&it, 1);
        for (int turn = 0; turn < 3; turn++) {
            move(&it, md_scale(md_up(it.pose), 2.5), (md_vec3){}, 1);
            md_quat steady = estimate->steady;
            assert_near(degrees_between(estimate->relative, facing_front), 2.5 / MD_DEGREE, 0.1);
            md_motion_recenter(&it.motion);
            for (int n = 0; n < 26; n++) {
                md_quat before = estimate->relative;
                keep_still(&it, it.period_s);
                assert_at_most(degrees_between(before, estimate->relative), 9);
                assert_true(md_quat_dot(before, estimate->relative) > 0);
            }
            assert_at_most(degrees_between(estimate->relative, facing_front), 0.1);
            assert_at_most(degrees_between(estimate->steady, steady), 0.1);
            assert_at_most(total_error_deg(&it), 0.1);
        }
    }
}

TEST(north_is_found_at_once_and_the_magnetometer_never_touches_the_rest) {
    static hand without;
    hold(&it, posed(120, 20, 30), 1);
    without = it;
    it.sample.has_magnetometer = true;
    keep_still(&it, it.period_s);
    keep_still(&without, it.period_s);
    assert_true(estimate->has_absolute && !without.motion.estimate.has_absolute);
    assert_at_most(total_error_deg(&it), 4);
    dance(&it, 10);
    dance(&without, 10);
    assert_near(degrees_between(estimate->relative, without.motion.estimate.relative), 0, 1e-12);
}

TEST(north_is_found_with_no_gyroscope) {
    hold(&it, posed(120, 20, 30), 1);
    it.sample.has_magnetometer = true;
    it.sample.has_gyroscope = false;
    keep_still(&it, 2);
    it.pose = posed(-100, 20, 30);
    assert_at_most(recovery_s(&it, keep_still, total_error_deg, 3), 1);
}

TEST(the_magnetometers_delay_is_learned) {
    for (int delay_ms = -10; delay_ms <= 30; delay_ms += 10) {
        hold(&it, MD_IDENTITY, 1);
        it.sample.has_magnetometer = true;
        it.magnetometer_delay_s = delay_ms / 1000.;
        dance(&it, 60);
        assert_near(it.motion.compass.delay_s, it.magnetometer_delay_s, 0.002);
    }
}

TEST(bias_and_scale_are_learned_and_help_the_next_start) {
    hold(&it, MD_IDENTITY, 1);
    it.gyroscope_bias = (md_vec3){0.02, -0.01, 0.015};
    it.gyroscope_scale = 0.93;
    hand *fresh = test_malloc(sizeof *fresh);
    *fresh = it;
    md_motion_learned learned;
    keep_still(&it, 1);
    assert_false(md_motion_recall(&it.motion, &learned));
    keep_still(&it, 3);
    dance(&it, 90);
    assert_true(md_motion_recall(&it.motion, &learned));
    assert_vector(learned.gyroscope_bias, it.gyroscope_bias, 0.001);
    assert_near(learned.gyroscope_scale, 0.93, 0.003);

    it = *fresh;
    test_free(fresh);
    md_motion_init(&it.motion, &learned);
    keep_still(&it, it.period_s);
    move(&it, (md_vec3){0, 0, -1}, (md_vec3){}, 2);
    assert_near(md_yaw_pitch_roll(estimate->relative).x, 2 / MD_DEGREE, 0.5);
}

TEST(the_dialects_scale_is_the_starting_value) {
    hold(&it, MD_IDENTITY, 0);
    it.gyroscope_scale = it.sample.gyroscope_scale = 1.147;
    keep_still(&it, it.period_s);
    move(&it, (md_vec3){0, 0, -1}, (md_vec3){}, 2);
    assert_near(md_yaw_pitch_roll(estimate->relative).x, 2 / MD_DEGREE, 0.01);
}

TEST(the_devices_own_gravity_is_used_when_there_is_one) {
    hold(&it, MD_IDENTITY, 0);
    it.params.method = MD_GRAVITY_DEVICE;
    keep_still(&it, 1);
    assert_vector(estimate->gravity, (md_vec3){0, 0, MD_G}, 1e-9);
    it.sample.has_gravity = true;
    it.sample.gravity = (md_vec3){1, 2, 9};
    keep_still(&it, 1);
    assert_vector(estimate->gravity, it.sample.gravity, 0);
    assert_vector(estimate->linear_acceleration, (md_vec3){-1, -2, MD_G - 9}, 1e-9);
    assert_at_most(degrees_between(estimate->relative, MD_IDENTITY), 1e-6);
}

TEST(sc_motion_gives_its_published_example_to_sixteen_digits) {
    hold(&it, MD_IDENTITY, 0);
    it.params.method = MD_GRAVITY_SC_MOTION;
    it.sample.frequency_hz = 100;
    it.sample.accelerometer = (md_vec3){9.81, 0, 0};
    send_sample(&it);
    assert_vector(estimate->gravity, (md_vec3){9.80665, 0, 0}, 0);
    it.time_s += 0.01;
    it.sample.accelerometer = (md_vec3){4.4, 4.4, 0};
    it.sample.gyroscope = (md_vec3){-0.001, -0.001, 0};
    send_sample(&it);
    assert_vector(estimate->gravity, (md_vec3){6.934348715723057, 6.934348715723057, 0}, 1e-15);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_sample_gives_gravity_and_heading_zero_in_any_pose),
        cmocka_unit_test(no_acceleration_at_all_gives_a_flat_device),
        cmocka_unit_test(yaw_is_right_pitch_is_up_and_roll_lowers_the_right_edge),
        cmocka_unit_test(constant_rotations_are_followed_and_the_sign_never_jumps),
        cmocka_unit_test(a_slow_turn_is_not_taken_for_bias),
        cmocka_unit_test(point_samples_put_the_estimate_half_a_step_ahead),
        cmocka_unit_test(shaking_is_linear_acceleration),
        cmocka_unit_test(any_rate_of_samples_and_lost_ones),
        cmocka_unit_test(rows_lost_just_after_a_sudden_start_are_not_guessed_wildly),
        cmocka_unit_test(a_late_sample_changes_nothing),
        cmocka_unit_test(a_slow_device_follows_its_accelerometer),
        cmocka_unit_test(with_no_gyroscope_tilt_and_rate_come_from_the_accelerometer),
        cmocka_unit_test(recentring_glides_in_any_pose_and_turns_relative_only),
        cmocka_unit_test(north_is_found_at_once_and_the_magnetometer_never_touches_the_rest),
        cmocka_unit_test(north_is_found_with_no_gyroscope),
        cmocka_unit_test(the_magnetometers_delay_is_learned),
        cmocka_unit_test(bias_and_scale_are_learned_and_help_the_next_start),
        cmocka_unit_test(the_dialects_scale_is_the_starting_value),
        cmocka_unit_test(the_devices_own_gravity_is_used_when_there_is_one),
        cmocka_unit_test(sc_motion_gives_its_published_example_to_sixteen_digits),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
