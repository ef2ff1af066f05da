#include "filters/intensity.h"
#include "tests/unit/unit.h"

static md_tick at(md_tick_kind kind, double time_s) { return (md_tick){kind, 1, time_s, 0.01, 0, 0}; }

TEST(a_ramp_builds_up_from_the_first_full_window) {
    for (int window = 2; window <= MD_INTENSITY_MAX_WINDOW; window++) {
        md_intensity intensity = {};
        md_intensity_params params = {window, 0.7, 0.07};
        for (int i = 0; i < 40; i++) {
            double t = 0.01 * i + 0.003 * (i % 2);
            md_intensity_update(&intensity, &params, (md_vec3){9.81 * t, -2 * 9.81 * t, 5}, at(MD_TICK_NEXT, 1e5 + t));
            double memory = i + 1 < window ? 0 : (1 - pow(0.7, i + 2 - window)) / 0.3;
            assert_near(intensity.axes.x, pow(0.07 * memory, 2), 1e-9);
            assert_near(intensity.axes.y, pow(0.14 * memory, 2), 1e-8);
            assert_near(intensity.axes.z, 0, 0);
        }
    }
}

TEST(a_late_sample_is_skipped_and_a_restart_is_no_shake) {
    md_intensity intensity = {};
    md_intensity_params params = {3, 0.7, 0.07};
    for (int i = 0; i < 10; i++) md_intensity_update(&intensity, &params, (md_vec3){i, 0, 0}, at(MD_TICK_NEXT, i));
    double before = intensity.axes.x;
    assert_true(before > 0);
    md_intensity_update(&intensity, &params, (md_vec3){100, 0, 0}, at(MD_TICK_LATE, 9));
    assert_near(intensity.axes.x, before, 0);
    for (int i = 0; i < 5; i++) {
        md_intensity_update(&intensity, &params, (md_vec3){-9, 0, 0}, at(i ? MD_TICK_NEXT : MD_TICK_RESTART, 10 + i));
        assert_near(intensity.axes.x, 0, 0);
    }
}

TEST(the_window_may_change_while_it_runs) {
    md_intensity intensity = {};
    for (int i = 0; i < 100; i++) {
        md_intensity_params params = {i / 20 % 2 ? 2 : MD_INTENSITY_MAX_WINDOW, 0, 1};
        md_intensity_update(&intensity, &params, (md_vec3){9.81 * i, 0, 0}, at(MD_TICK_NEXT, i));
        if (i >= MD_INTENSITY_MAX_WINDOW) assert_near(intensity.axes.x, 1, 1e-12);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ramp_builds_up_from_the_first_full_window),
        cmocka_unit_test(a_late_sample_is_skipped_and_a_restart_is_no_shake),
        cmocka_unit_test(the_window_may_change_while_it_runs),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
