#include "filters/random.h"
#include "filters/smooth.h"
#include "tests/unit/unit.h"

static double smoothed(md_smooth *smooth, md_smooth_params params, md_smooth_kind kind, double value, double time_s) {
    md_smooth_update(smooth, &params, kind, &value, 1, time_s);
    return value;
}

TEST(with_no_beta_it_is_a_low_pass_at_the_cutoff) {
    md_smooth smooth = {};
    double peak = 0;
    for (int i = 0; i < 5000; i++) {
        double value = smoothed(&smooth, (md_smooth_params){2, 0}, MD_SMOOTH_VECTOR, sin(4e-3 * M_PI * i), i * 1e-3);
        if (i > 2000) peak = md_max(peak, value);
    }
    assert_near(peak, M_SQRT1_2, 0.005);
}

TEST(it_is_steady_at_rest_and_quick_in_motion) {
    md_smooth smooth = {};
    md_smooth_params params = {1, 0.5};
    md_random random = {1};
    assert_near(smoothed(&smooth, params, MD_SMOOTH_VECTOR, 7, 0), 7, 0);
    for (int i = 1; i < 500; i++) {
        double noisy = 7 + md_between(&random, -0.01, 0.01);
        assert_near(smoothed(&smooth, params, MD_SMOOTH_VECTOR, noisy, i * 0.01), 7, 0.004);
    }
    double lag_s = 0;
    for (int i = 0; i < 100; i++)
        lag_s = (7 + i - smoothed(&smooth, params, MD_SMOOTH_VECTOR, 7 + i, 5 + i * 0.01)) / 100;
    assert_at_most(lag_s, 0.004); /* against 0.16 s with no beta */
}

TEST(angles_take_the_short_way_round) {
    md_smooth smooth = {};
    smoothed(&smooth, (md_smooth_params){1, 0}, MD_SMOOTH_DEGREES, 179, 0);
    double angle = smoothed(&smooth, (md_smooth_params){1, 0}, MD_SMOOTH_DEGREES, -179, 1 / (2 * M_PI));
    assert_near(angle, -180, 1e-9);
}

TEST(quaternions_are_smoothed_as_rotations_whatever_their_sign) {
    md_smooth smooth = {};
    md_smooth_params params = {1, 0};
    md_smooth_update(&smooth, &params, MD_SMOOTH_ROTATION, (double[]){0, 0, 0, 1}, 4, 0);
    double values[] = {0, -sin(1), 0, -cos(1)};
    md_smooth_update(&smooth, &params, MD_SMOOTH_ROTATION, values, 4, 1 / (2 * M_PI));
    const double halfway[] = {0, -sin(0.5), 0, -cos(0.5)};
    for (int i = 0; i < 4; i++) assert_near(values[i], halfway[i], 1e-12);
}

TEST(time_that_stands_still_or_goes_back) {
    md_smooth smooth = {};
    md_smooth_params params = {1, 1};
    smoothed(&smooth, params, MD_SMOOTH_VECTOR, 1, 5);
    assert_near(smoothed(&smooth, params, MD_SMOOTH_VECTOR, 2, 5), 1, 0);
    assert_near(smoothed(&smooth, params, MD_SMOOTH_VECTOR, 3, 0), 3, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_no_beta_it_is_a_low_pass_at_the_cutoff),
        cmocka_unit_test(it_is_steady_at_rest_and_quick_in_motion),
        cmocka_unit_test(angles_take_the_short_way_round),
        cmocka_unit_test(quaternions_are_smoothed_as_rotations_whatever_their_sign),
        cmocka_unit_test(time_that_stands_still_or_goes_back),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
