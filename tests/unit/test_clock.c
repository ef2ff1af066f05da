#include "tests/unit/network.h"
#include "tests/unit/unit.h"

constexpr int SEEDS = 5;

static md_tick stamp(md_clock *clock, double timestamp_ms) { return md_clock_tick(clock, timestamp_ms, NAN, 0); }

static md_clock running_until(double last_ms) {
    md_clock clock = {};
    for (int left = 200; left >= 0; left--) stamp(&clock, last_ms - 10 * left);
    return clock;
}

static void run_until(network *link, double sent_s) {
    while (link->sent_s < sent_s) deliver(link);
}

static double time_error_s(const network *link) { return fabs(link->tick.time_s - (link->sent_s - link->first_s)); }
static double step_error_s(const network *link) { return fabs(link->stepped_s - (link->sent_s - link->first_s)); }

TEST(every_lost_row_is_found_from_rounded_timestamps) {
    const double rates_hz[] = {20, 60, 95.238, 200, 333, 400, 500, 1000};
    for (size_t i = 0; i < sizeof rates_hz / sizeof *rates_hz; i++) {
        for (int seed = 0; seed < 3 * SEEDS; seed++) {
            network link = {.rate_hz = rates_hz[i], .loss = seed % 3 * 0.15, .random = {seed}};
            run_until(&link, 150 / link.rate_hz);
            while (link.sent_s < 60) {
                md_tick tick = deliver(&link);
                assert_at_most(time_error_s(&link), 1.001e-3);
                if (tick.kind == MD_TICK_RESTART) {
                    assert_true(link.periods > 8);
                    continue;
                }
                assert_int_equal(tick.rows, link.periods);
                assert_near(tick.period_s * link.rate_hz, 1, 0.02);
            }
            md_clock_figures figures = md_clock_measure(&link.clock);
            assert_near(figures.rate_hz, link.rate_hz, link.rate_hz * 1e-3);
            assert_near(figures.loss, link.loss, link.loss > 0 ? 0.06 : 0);
            assert_near((double)figures.lost, (double)link.lost, 0.03 * (double)link.lost);
        }
    }
}

TEST(a_stated_frequency_tells_rounding_from_loss) {
    network link = {.rate_hz = 700, .stated_hz = 700};
    run_until(&link, 10);
    assert_near(md_clock_measure(&link.clock).rate_hz, 700, 1);
    assert_at_most((double)md_clock_measure(&link.clock).lost, 2);
}

TEST(a_wrong_stated_frequency_is_overruled) {
    const double stated_hz[] = {0.001, 30, 50, 90, 125, 200, 1e9, INFINITY};
    for (size_t i = 0; i < sizeof stated_hz / sizeof *stated_hz; i++) {
        for (int unstamped = 0; unstamped < 2; unstamped++) {
            if (unstamped && stated_hz[i] == 30) continue; /* that is a hurried replay */
            network link = {.rate_hz = 100, .stated_hz = stated_hz[i], .unstamped = unstamped, .jitter_s = 3e-4};
            run_until(&link, 5);
            assert_near(link.tick.period_s, 0.01, 1e-4);
            assert_at_most(time_error_s(&link), 0.002);
        }
    }
}

TEST(a_day_without_drift) {
    for (int unstamped = 0; unstamped < 2; unstamped++) {
        network link = {.rate_hz = 59.94, .loss = 0.03, .jitter_s = 1e-3, .origin_ms = 1.8e12, .unstamped = unstamped};
        run_until(&link, 86400);
        assert_at_most(time_error_s(&link), unstamped ? 0.04 : 1e-3);
        assert_at_most(step_error_s(&link), unstamped ? 0.1 : 0.02);
        assert_near(md_clock_measure(&link.clock).rate_hz, 59.94, 0.02);
    }
}

TEST(arrival_times_change_nothing_of_a_timestamped_device) {
    network calm = {.rate_hz = 95.238, .loss = 0.1}, stalling = calm;
    stalling.jitter_s = 0.004, stalling.stall_every_s = 2;
    double latest_s = 0;
    while (calm.sent_s < 30) {
        md_tick expected = deliver(&calm), tick = deliver(&stalling);
        assert_true(tick.kind == expected.kind && tick.rows == expected.rows);
        assert_true(tick.time_s == expected.time_s && tick.period_s == expected.period_s);
        if (calm.sent_s > 1) assert_near(tick.lateness_s, stalling.arrival_s - calm.arrival_s, 0.002);
        latest_s = md_max(latest_s, tick.lateness_s);
    }
    assert_near(latest_s, 0.3, 0.02);
    assert_near(md_clock_measure(&stalling.clock).longest_gap_s, 0.34, 0.04);
}

TEST(a_phones_irregular_timestamps_give_even_steps_and_no_loss) {
    for (int jitter_ms = 2; jitter_ms <= 32; jitter_ms *= 2) {
        network link = {.rate_hz = 100, .stamp_jitter_s = jitter_ms / 1000., .random = {jitter_ms}};
        run_until(&link, 5);
        double squares = 0;
        for (int i = 0; i < 5000; i++) {
            double last_s = link.tick.time_s;
            md_tick tick = deliver(&link);
            assert_true(tick.kind == MD_TICK_NEXT && tick.time_s > last_s);
            assert_at_most(step_error_s(&link), link.stamp_jitter_s);
            squares += pow(tick.rows * tick.period_s - 0.01, 2);
        }
        assert_at_most(sqrt(squares / 5000), link.stamp_jitter_s / 50);
        assert_at_most(md_clock_measure(&link.clock).loss, 0.005);
    }
}

TEST(samples_stamped_in_bunches_all_count) {
    for (int bunch = 2; bunch <= 10; bunch++) {
        md_clock clock = {};
        double stepped_s = 0, last_s = -1;
        for (int i = 0; i < 2000; i++) {
            md_tick tick = stamp(&clock, 10 * (i - i % bunch));
            assert_true(tick.kind != MD_TICK_LATE && tick.time_s > last_s && tick.period_s > 0);
            last_s = tick.time_s;
            stepped_s += tick.rows * tick.period_s;
        }
        assert_near(stepped_s, 20, 0.01 * (bunch + 1));
        assert_near(md_clock_measure(&clock).rate_hz, 100, 2);
        assert_at_most(md_clock_measure(&clock).loss, 0.01);
    }
}

TEST(a_timestamp_that_never_moves) {
    md_clock clock = {};
    md_tick tick = {};
    for (int i = 0; i < 1000; i++) tick = md_clock_tick(&clock, 0, 50, i);
    assert_near(tick.rows * tick.period_s, 0.02, 1e-9);
    assert_near(tick.time_s, 20, 1);
}

TEST(a_reordered_sample_is_late_and_not_lost) {
    md_clock clock = running_until(5000);
    assert_int_equal(stamp(&clock, 5020).rows, 2);
    assert_int_equal(md_clock_measure(&clock).lost, 1);
    assert_int_equal(stamp(&clock, 5010).kind, MD_TICK_LATE);
    assert_int_equal(md_clock_measure(&clock).lost, 0);
    md_tick next = stamp(&clock, 5030);
    assert_true(next.kind == MD_TICK_NEXT && next.rows == 1);
    assert_near(next.time_s, 2.03, 1e-12);
}

TEST(a_reboot_restarts_and_time_goes_on) {
    const double last_ms[] = {2000, 1e9, 1.8e12, -2e9, 1e300};
    for (size_t i = 0; i < sizeof last_ms / sizeof *last_ms; i++) {
        md_clock clock = running_until(last_ms[i]);
        double before_s = clock.last.time_s;
        md_tick tick = stamp(&clock, 3);
        assert_int_equal(tick.kind, MD_TICK_RESTART);
        assert_near(tick.time_s - before_s, 0.01, 1e-9);
        assert_int_equal(stamp(&clock, 13).kind, MD_TICK_NEXT);
        assert_int_equal(md_clock_measure(&clock).lost, 0);
    }
}

TEST(a_clock_set_back_a_little_is_followed_soon) {
    md_clock clock = running_until(5000);
    int late = 0;
    while (stamp(&clock, 4100 + 10 * late).kind == MD_TICK_LATE) late++;
    assert_in_range(late, 1, 16);
    assert_int_equal(stamp(&clock, 4110 + 10 * late).kind, MD_TICK_NEXT);
}

TEST(the_int32_wrap_is_one_step) {
    md_clock clock = running_until(INT32_MAX - 3);
    md_tick tick = stamp(&clock, INT32_MIN + 6);
    assert_true(tick.kind == MD_TICK_NEXT && tick.rows == 1);
    assert_near(tick.time_s, 2.01, 1e-12);
    assert_int_equal(stamp(&clock, INT32_MAX - 13).kind, MD_TICK_LATE);
}

TEST(a_sleep_is_no_loss_but_an_outage_is) {
    md_clock clock = running_until(5000);
    md_tick tick = stamp(&clock, 65000);
    assert_int_equal(tick.kind, MD_TICK_RESTART);
    assert_near(tick.time_s, 62, 1e-12);
    assert_near(stamp(&clock, 65010).period_s, 0.01, 1e-9);
    assert_int_equal(md_clock_measure(&clock).lost, 0);
    assert_int_equal(stamp(&clock, 65510).kind, MD_TICK_RESTART);
    assert_int_equal(md_clock_measure(&clock).lost, 49);
}

TEST(a_change_of_rate_is_followed_and_is_no_loss) {
    const double rates_hz[] = {100, 50, 200, 180, 20, 1000, 100, 1, 100, 0.05, 60};
    for (int unstamped = 0; unstamped < 2; unstamped++) {
        network link = {.unstamped = unstamped, .jitter_s = 5e-5};
        for (size_t i = 0; i < sizeof rates_hz / sizeof *rates_hz; i++) {
            link.rate_hz = rates_hz[i];
            for (int n = 0; n < (unstamped ? 800 : 130); n++) deliver(&link);
            for (int n = 0; n < 200; n++) {
                md_tick tick = deliver(&link);
                assert_true(tick.kind == MD_TICK_NEXT && tick.rows == 1);
                assert_near(tick.period_s * link.rate_hz, 1, 0.06);
                assert_at_most(time_error_s(&link), 0.002 + 1 / link.rate_hz);
            }
            assert_at_most((double)md_clock_measure(&link.clock).lost, 10);
        }
    }
}

TEST(arrivals_give_a_clock_through_stalls_and_bursts) {
    const double rates_hz[] = {20, 100, 200, 1000};
    for (size_t i = 0; i < sizeof rates_hz / sizeof *rates_hz; i++) {
        for (int seed = 0; seed < SEEDS; seed++) {
            network link = {
                .rate_hz = rates_hz[i], .jitter_s = 1e-3, .stall_every_s = 3, .unstamped = true, .random = {seed}};
            run_until(&link, 8);
            while (link.sent_s < 60) {
                double last_s = link.tick.time_s;
                md_tick tick = deliver(&link);
                assert_true(tick.kind == MD_TICK_NEXT && tick.time_s > last_s);
                assert_at_most(time_error_s(&link), 0.012);
                assert_near(tick.period_s * link.rate_hz, 1, 0.1);
            }
            assert_at_most(md_clock_measure(&link.clock).loss, 0.01);
            assert_near(md_clock_measure(&link.clock).rate_hz, link.rate_hz, 0.01 * link.rate_hz);
        }
    }
}

TEST(arrivals_with_loss_keep_up_with_real_time) {
    const double rates_hz[] = {20, 100, 200, 1000};
    for (size_t i = 0; i < sizeof rates_hz / sizeof *rates_hz; i++) {
        for (int seed = 0; seed < 2 * SEEDS; seed++) {
            bool punctual = seed % 2;
            network link = {.rate_hz = rates_hz[i], .loss = 0.3, .unstamped = true, .random = {seed}};
            link.jitter_s = punctual ? 0.04 / link.rate_hz : 0.002;
            link.stall_every_s = punctual ? 0 : 5;
            run_until(&link, 8);
            while (link.sent_s < 60) {
                deliver(&link);
                assert_at_most(time_error_s(&link), 0.05 + 20 / link.rate_hz);
            }
            md_clock_figures figures = md_clock_measure(&link.clock);
            double received_hz = figures.rate_hz * (1 - figures.loss);
            double tolerance = 0.01 + 0.4 / sqrt(link.rate_hz); /* chance, over the last seconds */
            assert_near(received_hz / link.rate_hz, 0.7, tolerance);
            if (punctual) assert_near(figures.loss, 0.3, tolerance);
        }
    }
}

TEST(packets_sent_faster_than_real_time_keep_their_period) {
    for (int stated_hz = 0; stated_hz <= 100; stated_hz += 100) {
        network link = {.rate_hz = 15000, .stated_hz = stated_hz, .unstamped = true};
        for (int i = 0; i < 20000; i++) {
            double last_s = link.tick.time_s;
            md_tick tick = deliver(&link);
            assert_true(i == 0 || tick.time_s > last_s);
            assert_near(tick.rows * tick.period_s, stated_hz ? 0.01 : 0.005, 1e-9);
            assert_at_most(time_error_s(&link), 0.31);
        }
    }
}

TEST(jitter_is_measured) {
    for (int unstamped = 0; unstamped < 2; unstamped++) {
        for (int jitter_us = 250; jitter_us <= 4000; jitter_us *= 2) {
            network link = {.rate_hz = 50, .jitter_s = jitter_us * 1e-6, .unstamped = unstamped};
            run_until(&link, 60);
            assert_near(md_clock_measure(&link.clock).jitter_s, link.jitter_s, 0.2 * link.jitter_s);
        }
    }
}

TEST(any_timestamps_give_sound_ticks) {
    for (int seed = 0; seed < 200; seed++) {
        md_random random = {seed};
        md_clock clock = {};
        double timestamp_ms = 0, arrival_s = 0, last_s = -1, wildness = md_between(&random, 0.01, 1);
        for (int i = 0; i < 2000; i++) {
            bool wild = md_uniform(&random) < wildness;
            timestamp_ms += wild ? md_gaussian(&random) * pow(10, md_between(&random, -6, 2 + seed % 12)) : 10;
            arrival_s += wild ? pow(10, md_between(&random, -9, 1)) : 0.01;
            bool stamped = seed % 3 == 0 || (seed % 3 == 1 && md_uniform(&random) < 0.9);
            md_tick tick = md_clock_tick(&clock, stamped ? timestamp_ms : NAN, 200 * md_gaussian(&random), arrival_s);
            assert_true(tick.rows >= 1 && tick.period_s > 0 && isfinite(tick.period_s) && tick.lateness_s >= 0);
            assert_true(tick.kind == MD_TICK_LATE || (tick.time_s > last_s && isfinite(tick.time_s)));
            last_s = tick.time_s;
            md_clock_figures figures = md_clock_measure(&clock);
            assert_true(isfinite(figures.rate_hz + figures.jitter_s) && figures.loss >= 0 && figures.loss <= 1);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_lost_row_is_found_from_rounded_timestamps),
        cmocka_unit_test(a_stated_frequency_tells_rounding_from_loss),
        cmocka_unit_test(a_wrong_stated_frequency_is_overruled),
        cmocka_unit_test(a_day_without_drift),
        cmocka_unit_test(arrival_times_change_nothing_of_a_timestamped_device),
        cmocka_unit_test(a_phones_irregular_timestamps_give_even_steps_and_no_loss),
        cmocka_unit_test(samples_stamped_in_bunches_all_count),
        cmocka_unit_test(a_timestamp_that_never_moves),
        cmocka_unit_test(a_reordered_sample_is_late_and_not_lost),
        cmocka_unit_test(a_reboot_restarts_and_time_goes_on),
        cmocka_unit_test(a_clock_set_back_a_little_is_followed_soon),
        cmocka_unit_test(the_int32_wrap_is_one_step),
        cmocka_unit_test(a_sleep_is_no_loss_but_an_outage_is),
        cmocka_unit_test(a_change_of_rate_is_followed_and_is_no_loss),
        cmocka_unit_test(arrivals_give_a_clock_through_stalls_and_bursts),
        cmocka_unit_test(arrivals_with_loss_keep_up_with_real_time),
        cmocka_unit_test(packets_sent_faster_than_real_time_keep_their_period),
        cmocka_unit_test(jitter_is_measured),
        cmocka_unit_test(any_timestamps_give_sound_ticks),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
