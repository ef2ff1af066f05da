/* The look-ahead on made-up motion. tests/accuracy/lookahead.js scores it on real motion. */
#include "filters/aim.h"
#include "filters/random.h"
#include "tests/unit/unit.h"

static const double RATES_HZ[] = {25, 50, 100, 200, 1000};

typedef struct {
    md_lookahead lookahead;
    md_random random;
    md_quat relative;
    md_tick tick;
    double horizon_s;
} device;

static device device_at(double rate_hz, double horizon_s) {
    return (device){.relative = MD_IDENTITY,
                    .tick = {.kind = MD_TICK_RESTART, .rows = 1, .period_s = 1 / rate_hz},
                    .horizon_s = horizon_s};
}

static double apart(md_vec2 a, md_vec2 b) { return hypot(remainder(a.x - b.x, 360), a.y - b.y); }

/* Sends a sample with a cheap gyroscope's noise, and returns the predicted aim. */
static md_vec2 send(device *sensor, md_vec3 rate) {
    md_random *random = &sensor->random;
    md_vec3 noise = {md_gaussian(random), md_gaussian(random), md_gaussian(random)};
    md_lookahead_feel(&sensor->lookahead, md_unrotate(sensor->relative, (md_vec3){0, 0, MD_G + 0.05 * noise.y}));
    md_vec2 ahead = md_lookahead_update(&sensor->lookahead, sensor->relative, md_add(rate, md_scale(noise, 0.005)),
                                        sensor->tick, sensor->horizon_s);
    sensor->tick.kind = MD_TICK_NEXT;
    sensor->tick.rows = 1;
    return ahead;
}

/* Turns for one period, and returns how far the prediction leads the aim, in degrees. */
static double lead_after(device *sensor, md_vec3 rate) {
    sensor->relative = md_multiply(sensor->relative, md_quat_exp(md_scale(rate, sensor->tick.period_s)));
    return apart(send(sensor, rate), md_aim(sensor->relative));
}

static md_quat waving(double time_s) {
    return md_quat_exp((md_vec3){0.4 * sin(7 * time_s) + 0.05 * sin(17 * time_s), 0.3 * sin(2.3 * time_s),
                                 0.6 * sin(5 * time_s) + 0.08 * sin(13 * time_s)});
}

/* Waves for 20 s, and returns the error of the last 15 over that of holding still. */
static double wave(device *sensor, double loss) {
    double period_s = sensor->tick.period_s, error = 0, still = 0;
    for (int i = 0; i * period_s < 20; i++) {
        double time_s = i * period_s;
        if (md_uniform(&sensor->random) < loss) {
            sensor->tick.rows++;
            continue;
        }
        sensor->relative = waving(time_s);
        md_vec3 turn = md_quat_log(md_multiply(md_conjugate(waving(time_s - period_s)), sensor->relative));
        md_vec2 ahead = send(sensor, md_scale(turn, 1 / period_s));
        if (time_s < 5) continue;
        md_vec2 later = md_aim(waving(time_s + sensor->horizon_s));
        error += pow(apart(ahead, later), 2);
        still += pow(apart(md_aim(sensor->relative), later), 2);
    }
    return sqrt(error / still);
}

TEST(it_predicts_at_any_rate_and_horizon) {
    const struct {
        double horizon_s, bound;
    } horizons[] = {{0.003, 0.16}, {0.03, 0.06}, {0.08, 0.1}, {0.2, 0.4}};
    for (int r = 0; r < 5; r++) {
        device sensor = device_at(RATES_HZ[r], 0);
        for (int h = 0; h < 4; h++) {
            sensor.horizon_s = horizons[h].horizon_s;
            sensor.tick.kind = MD_TICK_RESTART;
            assert_at_most(wave(&sensor, 0.03), horizons[h].bound);
        }
    }
}

TEST(no_horizon_gives_the_aim) {
    device sensor = device_at(100, 0);
    for (int i = 0; i < 10; i++) assert_near(lead_after(&sensor, (md_vec3){i, 1, 2}), 0, 0);
}

TEST(a_steady_turn_is_led_by_the_horizon_for_ever) {
    device sensor = device_at(100, 0.05);
    for (int i = 0; i < 100000; i++) assert_near(lead_after(&sensor, (md_vec3){0, 0, 1}), 0.05 / MD_DEGREE, 0.2);
}

TEST(a_reversal_is_not_taken_for_rest) {
    device sensor = device_at(100, 0.03);
    for (int i = 0; i < 2000; i++) {
        double turn = 0.3 * sin(0.061 * i), rate = (turn - 0.3 * sin(0.061 * (i - 1))) / 0.01;
        sensor.relative = md_quat_exp((md_vec3){turn, 0, 0});
        md_vec2 ahead = send(&sensor, (md_vec3){rate, 0, 0});
        if (i > 100) assert_near(ahead.y, 0.3 * sin(0.061 * (i + 3)) / MD_DEGREE, 0.15);
    }
}

TEST(rest_is_still_and_a_tap_does_not_throw_it) {
    for (int r = 1; r < 5; r++) {
        device sensor = device_at(RATES_HZ[r], 0.03);
        wave(&sensor, 0);
        sensor.relative = MD_IDENTITY;
        for (int i = 0; i < 4 * RATES_HZ[r]; i++) {
            double lead = lead_after(&sensor, (md_vec3){});
            if (i > RATES_HZ[r]) assert_at_most(lead, 0.001);
        }
        /* There and back at 5 rad/s, which a constant rate would lead by 8.6°. */
        int half = (int)ceil(0.01 * RATES_HZ[r]);
        for (int i = 0; i < RATES_HZ[r]; i++)
            assert_at_most(lead_after(&sensor, (md_vec3){i < half ? 5 : i < 2 * half ? -5 : 0, 0, 0}), 3);
    }
}

TEST(a_gap_does_not_throw_it) {
    for (int rows = 2; rows < 100; rows++) {
        device sensor = device_at(100, 0.03);
        wave(&sensor, 0);
        sensor.relative = MD_IDENTITY;
        sensor.tick.rows = rows;
        /* The hand has reversed meanwhile. 2 rad/s is worth a lead of 3.4°. */
        for (int i = 0; i < 30; i++) assert_at_most(lead_after(&sensor, (md_vec3){0, 0, -2}), rows > 9 ? 4.5 : 9);
    }
}

TEST(it_recovers_from_absurd_input) {
    device sensor = device_at(100, 0.03);
    for (int i = 0; i < 2000; i++) {
        double size = pow(10, md_between(&sensor.random, -3, 9));
        assert_at_most(lead_after(&sensor, (md_vec3){size * md_gaussian(&sensor.random), size, -size}), 255);
    }
    wave(&sensor, 0);
    sensor.tick.kind = MD_TICK_RESTART;
    assert_at_most(wave(&sensor, 0), 0.1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_predicts_at_any_rate_and_horizon),
        cmocka_unit_test(no_horizon_gives_the_aim),
        cmocka_unit_test(a_steady_turn_is_led_by_the_horizon_for_ever),
        cmocka_unit_test(a_reversal_is_not_taken_for_rest),
        cmocka_unit_test(rest_is_still_and_a_tap_does_not_throw_it),
        cmocka_unit_test(a_gap_does_not_throw_it),
        cmocka_unit_test(it_recovers_from_absurd_input),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
