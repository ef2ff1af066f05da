/* The live pen: its gates, and what it makes of loss, disorder and slow devices. */
#include "filters/aim.h"
#include "filters/pen.h"
#include "filters/random.h"
#include "tests/unit/stroke_defaults.h"
#include "tests/unit/unit.h"

static const double RATES_HZ[] = {20, 50, 60, 100, 200, 1000};
static md_pen_output output;

/* A pen with a device in its hand. */
typedef struct {
    md_pen pen;
    md_pen_params params;
    md_pen_input input;
    int downs, ups;
} performer;

static performer performer_with(md_gate gate) {
    return (performer){.params = {PUBLISHED_MODEL, gate, 1}, .input = {.relative = MD_IDENTITY}};
}

/* What holds of every frame. */
static md_pen_event check_output(performer *player) {
    bool was_down = player->downs > player->ups;
    assert_int_equal(was_down, output.event == MD_PEN_MOVE || output.event == MD_PEN_UP);
    player->downs += output.event == MD_PEN_DOWN;
    player->ups += output.event == MD_PEN_UP;
    if (output.event != MD_PEN_MOVE) assert_int_equal(output.point_count > 0, output.event != MD_PEN_IDLE);
    if (output.event != MD_PEN_MOVE) assert_int_equal(output.prediction_count, 0);
    assert_in_range(output.point_count, 0, 130);
    assert_in_range(output.prediction_count, 0, 20);
    return output.event;
}

static md_pen_event step(performer *player, bool has_sample) {
    player->input.has_sample = has_sample;
    md_pen_step(&player->pen, &player->params, &player->input, &output);
    return check_output(player);
}

static md_pen_event lift(performer *player) {
    md_pen_lift(&player->pen, &player->params, &output);
    return check_output(player);
}

/* Turns the device without telling the pen, as a lost sample does. */
static void turn(performer *player, md_vec3 rate, double duration_s) {
    player->input.time_s += duration_s;
    player->input.rate = rate;
    player->input.relative = md_multiply(player->input.relative, md_quat_exp(md_scale(rate, duration_s)));
}

static md_pen_event sample(performer *player, double rightward_rate, double period_s) {
    turn(player, (md_vec3){0, 0, -rightward_rate}, period_s);
    return step(player, true);
}

static void keep_turning(performer *player, double rightward_rate, int samples) {
    for (int i = 0; i < samples; i++) sample(player, rightward_rate, 0.01);
}

static md_stroke_point last_point(void) {
    assert_true(output.point_count > 0);
    return output.points[output.point_count > 0 ? output.point_count - 1 : 0];
}

/* Tremor of 0.15 rad/s, a slow sway and a cheap gyroscope's noise. */
static md_vec3 steady_hand(md_random *random, double time_s) {
    double tremor = 0.15 * sin(2 * M_PI * 8.3 * time_s), sway = 0.05 * sin(2 * M_PI * 0.4 * time_s);
    return (md_vec3){tremor + 0.02 * md_gaussian(random), sway + 0.02 * md_gaussian(random),
                     0.02 * md_gaussian(random)};
}

TEST(the_motion_gate_finds_one_stroke_in_each_gesture) {
    for (int seed = 0; seed < 120; seed++) {
        md_random random = {seed};
        performer player = performer_with(MD_GATE_MOTION);
        double period_s = 1 / RATES_HZ[seed % 6], lost_until_s = 0;
        for (int gesture = 0; gesture < 5; gesture++) {
            /* To and fro about one axis, so the rate passes through zero at each reversal. */
            md_vec3 axis = md_unit((md_vec3){md_gaussian(&random), md_gaussian(&random), md_gaussian(&random)});
            double peak = 0.8 * pow(15, md_uniform(&random)), swing_s = md_between(&random, 0.25, 0.6);
            double length_s = swing_s * (1 + gesture), start_s = player.input.time_s + 1;
            while (player.input.time_s < start_s + length_s + 0.7) {
                double since_s = player.input.time_s - start_s;
                bool moving = since_s > 0 && since_s < length_s;
                md_vec3 rate = md_scale(axis, moving ? peak * sin(M_PI * since_s / swing_s) : 0);
                turn(&player, md_add(rate, steady_hand(&random, since_s)), period_s);
                if (moving && player.downs > gesture && since_s > lost_until_s + 0.3 && md_uniform(&random) < period_s)
                    lost_until_s = md_min(since_s + md_between(&random, 0, 0.4), length_s);
                if (!moving) lost_until_s = 0;
                if (!moving || since_s > lost_until_s) step(&player, true);
                if (since_s < 0) assert_int_equal(player.downs, gesture);
            }
            if (player.ups != gesture + 1)
                fail_msg("seed %d: %d strokes in %d gestures", seed, player.ups, gesture + 1);
        }
    }
}

TEST(the_motion_gate_has_hysteresis_and_ignores_knocks) {
    performer player = performer_with(MD_GATE_MOTION);
    keep_turning(&player, 0, 50);
    keep_turning(&player, 30, 1);
    keep_turning(&player, -30, 1);
    keep_turning(&player, 0, 50);
    keep_turning(&player, 0.22, 200);
    assert_int_equal(player.downs, 0);
    keep_turning(&player, 0.4, 6);
    assert_int_equal(player.downs, 1);
    keep_turning(&player, 0.22, 200);
    keep_turning(&player, 20, 50);
    assert_int_equal(player.ups, 0);
    keep_turning(&player, 0, 30);
    assert_int_equal(player.ups, 1);
}

TEST(auto_goes_over_to_the_button_for_good) {
    performer player = performer_with(MD_GATE_AUTO);
    keep_turning(&player, 1, 20);
    assert_int_equal(player.downs, 1);
    player.input.pressed = true;
    assert_int_equal(step(&player, false), MD_PEN_MOVE);
    keep_turning(&player, 0, 100);
    player.input.pressed = false;
    assert_int_equal(step(&player, false), MD_PEN_UP);
    lift(&player);
    keep_turning(&player, 1, 100);
    assert_int_equal(player.downs, 1);
    player.input.pressed = true;
    assert_int_equal(step(&player, false), MD_PEN_DOWN);
    assert_near(last_point().position.x, md_aim(player.input.relative).x, 1e-9);
}

TEST(the_pen_waits_for_a_position) {
    performer player = performer_with(MD_GATE_ALWAYS);
    assert_int_equal(step(&player, false), MD_PEN_IDLE);
    player.input.follows_control = true;
    assert_int_equal(step(&player, true), MD_PEN_IDLE);
    player.input.has_position = true;
    player.input.position = (md_vec2){0.25, 0.5};
    player.params.scale = 20;
    assert_int_equal(step(&player, false), MD_PEN_DOWN);
    assert_near(last_point().position.y, 10, 0);
    player.input.follows_control = false;
    assert_int_equal(step(&player, true), MD_PEN_UP);
    assert_near(last_point().position.y, 10, 0);
    assert_int_equal(step(&player, true), MD_PEN_DOWN);
    assert_int_equal(lift(&player), MD_PEN_UP);
    assert_int_equal(step(&player, false), MD_PEN_IDLE);
}

TEST(a_gap_or_a_new_clock_restarts_the_model_in_silence) {
    const double jumps_s[] = {0.112, 0.5, 1e9, -1, -1e9};
    for (size_t i = 0; i < sizeof jumps_s / sizeof *jumps_s; i++) {
        performer player = performer_with(MD_GATE_ALWAYS);
        keep_turning(&player, 1, 50);
        player.input.time_s += jumps_s[i];
        assert_int_equal(sample(&player, 1, 0.01), MD_PEN_MOVE);
        assert_int_equal(output.point_count, 1);
        assert_near(last_point().time_s, player.input.time_s, 0);
        assert_near(last_point().position.x, md_aim(player.input.relative).x, 1e-9);
        keep_turning(&player, 1, 30);
        assert_near(last_point().velocity.x, 1 / MD_DEGREE, 0.01);
    }
}

TEST(a_slow_device_still_gets_a_full_line) {
    for (int rate_hz = 2; rate_hz <= 12; rate_hz++) {
        performer player = performer_with(MD_GATE_MOTION);
        for (int i = 0; i < 6; i++) sample(&player, 0.5, 1. / rate_hz);
        assert_int_equal(player.downs, 1);
        assert_near(output.point_count, 180. / rate_hz + 0.5, 0.5);
        assert_near(last_point().velocity.x, 0.5 / MD_DEGREE, 0.1);
    }
}

TEST(controls_between_samples_leave_the_aims_line_alone) {
    performer plain = performer_with(MD_GATE_ALWAYS), busy = plain;
    for (int i = 0; i < 50; i++) {
        sample(&plain, 1, 0.01);
        md_stroke_point expected = last_point();
        sample(&busy, 1, 0.01);
        assert_near(last_point().position.x, expected.position.x, 0);
        assert_near(last_point().velocity.x, expected.velocity.x, 0);
        busy.input.time_s += 0.007;
        step(&busy, false);
        busy.input.time_s = plain.input.time_s;
    }
}

TEST(any_stream_pairs_each_down_with_one_up_and_stays_on_the_pad) {
    const double intervals_s[] = {0, 0, 1e-9, 1e-4, 0.001, 0.01, 0.01, 0.01, 0.011, -0.004, 0.111, 0.2, 0.55, 3, -20};
    for (int seed = 0; seed < 200; seed++) {
        md_random random = {seed};
        performer player = performer_with(seed % 4);
        player.input.follows_control = player.input.has_position = true;
        player.input.position.y = 7;
        int presses = 0;
        for (int i = 0; i < 1000; i++) {
            turn(&player, (md_vec3){md_gaussian(&random), 0, 0}, intervals_s[(int)md_between(&random, 0, 15)]);
            if (md_uniform(&random) < 0.7) player.input.position = (md_vec2){md_between(&random, -1, 1), 7};
            if (md_uniform(&random) < 0.1) presses += player.input.pressed = !player.input.pressed;
            step(&player, md_uniform(&random) < 0.5);
            for (int k = 0; k < output.point_count; k++) {
                assert_at_most(fabs(output.points[k].position.x), 1.3);
                assert_near(output.points[k].position.y, 7, 1e-6);
                assert_near(output.points[k].time_s, player.input.time_s, 0.61);
            }
            if (!player.input.pressed && md_uniform(&random) < 0.01) lift(&player);
        }
        lift(&player);
        assert_int_equal(player.downs, player.ups);
        if (player.params.gate == MD_GATE_CONTROL) assert_int_equal(player.downs, presses);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_motion_gate_finds_one_stroke_in_each_gesture),
        cmocka_unit_test(the_motion_gate_has_hysteresis_and_ignores_knocks),
        cmocka_unit_test(auto_goes_over_to_the_button_for_good),
        cmocka_unit_test(the_pen_waits_for_a_position),
        cmocka_unit_test(a_gap_or_a_new_clock_restarts_the_model_in_silence),
        cmocka_unit_test(a_slow_device_still_gets_a_full_line),
        cmocka_unit_test(controls_between_samples_leave_the_aims_line_alone),
        cmocka_unit_test(any_stream_pairs_each_down_with_one_up_and_stays_on_the_pad),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
