/* Imperfect sensors: the output stays bounded, and comes right again within the times that docs/accuracy.md gives. */
#include "tests/unit/hand.h"
#include "tests/unit/unit.h"

static hand it;

static void start_dancing(void) {
    hold(&it, posed(30, 20, -10), 1);
    it.gyroscope_bias = (md_vec3){0.01, -0.01, 0.008};
    it.sample.has_magnetometer = true;
    keep_still(&it, 3);
    dance(&it, 30);
    assert_at_most(tilt_error_deg(&it), 1);
}

/* After the mishap, gravity is within 2° in these times if the device is put down, and if it dances on. */
static void assert_recovers(void (*mishap)(void), double still_s, double dancing_s) {
    start_dancing();
    mishap();
    assert_at_most(recovery_s(&it, keep_still, tilt_error_deg, 2), still_s);
    start_dancing();
    mishap();
    assert_at_most(recovery_s(&it, dance, tilt_error_deg, 2), dancing_s);
    assert_near(md_length(it.motion.estimate.gravity), MD_G, 1e-9);
}

static void hit_hard(void) {
    move(&it, (md_vec3){55, 10, 0}, (md_vec3){-50, 0, 0}, 0.06);
    move(&it, (md_vec3){}, (md_vec3){300, 0, 0}, 0.01);
    assert_true(tilt_error_deg(&it) > 20);
}
TEST(a_hit_that_saturates_both_sensors) { assert_recovers(hit_hard, 0.5, 7); }

static void be_thrown(void) {
    move(&it, (md_vec3){}, (md_vec3){0, 0, 5 * MD_G}, 0.1);
    move(&it, (md_vec3){6, 2, 1}, (md_vec3){0, 0, -MD_G}, 1);
    move(&it, (md_vec3){}, (md_vec3){0, 0, 5 * MD_G}, 0.1);
}
TEST(free_fall) { assert_recovers(be_thrown, 0, 0); }

static void turn_over_unseen(void) { it.pose = md_multiply(posed(0, 170, 0), it.pose); }
static void turn_unseen(void) { it.pose = md_multiply(posed(0, 60, 0), it.pose); }
static void tip_unseen(void) { it.pose = md_multiply(posed(0, 10, 0), it.pose); }
TEST(a_turn_that_the_gyroscope_missed) {
    assert_recovers(turn_over_unseen, 0.5, 7);
    assert_recovers(turn_unseen, 0.5, 7);
    assert_recovers(tip_unseen, 2, 15);
}

static void fall_silent(void) {
    for (int i = 0; i < 200; i++) sense_dance(&it);
}
TEST(a_silence) { assert_recovers(fall_silent, 0, 4); }

static void read_nonsense(void) {
    for (int i = 0; i < 200; i++) {
        sense_dance(&it);
        double size = pow(10, md_between(&it.random, -3, 9));
        it.sample.accelerometer = read_sensor(&it, (md_vec3){}, size, 1e9);
        it.sample.gyroscope = read_sensor(&it, (md_vec3){}, size, 1e9);
        it.sample.magnetometer = read_sensor(&it, (md_vec3){}, size, 1e9);
        send_sample(&it);
        const md_motion_estimate *estimate = &it.motion.estimate;
        assert_near(md_length(estimate->gravity), MD_G, 1e-6);
        assert_near(md_quat_dot(estimate->relative, estimate->relative), 1, 1e-6);
        assert_near(md_quat_dot(estimate->absolute, estimate->absolute), 1, 1e-6);
        assert_at_most(md_length(estimate->rate), 500);
    }
}
TEST(two_seconds_of_nonsense) { assert_recovers(read_nonsense, 0.5, 7); }

static void read_one_absurd_sample(void) {
    sense_dance(&it);
    it.sample.accelerometer.x = it.sample.gyroscope.y = it.sample.magnetometer.z = 1e9;
    send_sample(&it);
}
TEST(one_absurd_sample) { assert_recovers(read_one_absurd_sample, 0, 0); }

static void miss_the_odd_gyroscope(void) {
    for (int i = 0; i < 1000; i++) {
        it.sample.has_gyroscope = i % 10 != 5;
        dance(&it, it.period_s);
        assert_at_most(tilt_error_deg(&it), 1.5);
    }
}
TEST(a_gyroscope_missing_from_the_odd_sample) { assert_recovers(miss_the_odd_gyroscope, 0, 0); }

static void lose_the_gyroscope(void) {
    it.sample.has_gyroscope = false;
    dance(&it, 3);
    it.sample.has_gyroscope = true;
}
TEST(a_gyroscope_that_drops_out) { assert_recovers(lose_the_gyroscope, 0, 7); }

TEST(switched_on_in_free_fall) {
    hold(&it, posed(0, 50, 20), 1);
    move(&it, (md_vec3){1, 0, 0}, (md_vec3){0, 0, -MD_G}, 2);
    assert_near(md_length(it.motion.estimate.gravity), MD_G, 1e-9);
    assert_at_most(recovery_s(&it, keep_still, tilt_error_deg, 2), 0.1);
}

TEST(never_at_rest) {
    hold(&it, posed(0, 50, 20), 1);
    it.gyroscope_bias = (md_vec3){0.02, -0.02, 0.015};
    assert_at_most(recovery_s(&it, dance, tilt_error_deg, 2), 25);
    dance(&it, 3600);
    assert_at_most(recovery_s(&it, dance, tilt_error_deg, 0.5), 0);
    assert_at_most(md_length(md_sub(it.motion.fusion.gyroscope_bias, it.gyroscope_bias)), 0.001);
}

TEST(a_large_bias) {
    for (int dances = 0; dances < 2; dances++) {
        hold(&it, posed(0, 10, 20), 1);
        it.gyroscope_bias = (md_vec3){0.1, -0.15, 0.1};
        assert_at_most(recovery_s(&it, dances ? dance : keep_still, tilt_error_deg, 2), dances ? 90 : 2);
        assert_at_most(md_length(md_sub(it.motion.fusion.gyroscope_bias, it.gyroscope_bias)), 0.01);
    }
}

TEST(a_magnet_passes) {
    start_dancing();
    assert_true(it.motion.estimate.magnetometer_trusted);
    it.magnet = (md_vec3){60, -10, 20};
    for (int i = 0; i < 500; i++) {
        dance(&it, it.period_s);
        assert_at_most(total_error_deg(&it), 3);
    }
    assert_false(it.motion.estimate.magnetometer_trusted);
    it.magnet = (md_vec3){};
    dance(&it, 0.3);
    assert_true(it.motion.estimate.magnetometer_trusted);
    assert_at_most(recovery_s(&it, dance, total_error_deg, 2), 0);
}

TEST(switched_on_beside_a_magnet) {
    hold(&it, posed(30, 0, 0), 1);
    it.sample.has_magnetometer = true;
    it.magnet = (md_vec3){60, -10, 20};
    keep_still(&it, 10);
    it.magnet = (md_vec3){};
    assert_at_most(recovery_s(&it, dance, total_error_deg, 5), 15);
    assert_true(it.motion.estimate.magnetometer_trusted);
}

TEST(what_was_learned_is_stale_or_absurd) {
    const md_motion_learned guesses[] = {
        {{0.05, -0.05, 0.05}, 1.25},
        {{0.3, 0.3, -0.3}, 0.85},
        {{0, 0, 0.1}, 1.147},
        {{1e9, 0, 0}, 1},
        {{NAN, 0, 0}, 1},
        {{0, 0, 0}, -1},
        {{0, 0, 0}, NAN},
        {{0, 0, 0}, 0},
    };
    for (size_t i = 0; i < sizeof guesses / sizeof *guesses; i++) {
        hold(&it, posed(0, 10, 20), 1);
        md_motion_init(&it.motion, &guesses[i]);
        assert_at_most(recovery_s(&it, keep_still, tilt_error_deg, 2), 2);
        assert_at_most(md_length(it.motion.estimate.rate), 0.01);
        assert_at_most(recovery_s(&it, dance, tilt_error_deg, 2), 30);

        md_motion_init(&it.motion, &guesses[i]);
        assert_at_most(recovery_s(&it, dance, tilt_error_deg, 2), 60);
        md_motion_learned learned;
        assert_true(md_motion_recall(&it.motion, &learned));
        assert_near(learned.gyroscope_scale, 1, 0.01);
        assert_at_most(md_length(learned.gyroscope_bias), 0.01);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hit_that_saturates_both_sensors),
        cmocka_unit_test(free_fall),
        cmocka_unit_test(a_turn_that_the_gyroscope_missed),
        cmocka_unit_test(a_silence),
        cmocka_unit_test(two_seconds_of_nonsense),
        cmocka_unit_test(one_absurd_sample),
        cmocka_unit_test(a_gyroscope_missing_from_the_odd_sample),
        cmocka_unit_test(a_gyroscope_that_drops_out),
        cmocka_unit_test(switched_on_in_free_fall),
        cmocka_unit_test(never_at_rest),
        cmocka_unit_test(a_large_bias),
        cmocka_unit_test(a_magnet_passes),
        cmocka_unit_test(switched_on_beside_a_magnet),
        cmocka_unit_test(what_was_learned_is_stale_or_absurd),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
