/* The stroke model: its reference cases, its parameters and its wobble window. */
#include "filters/pen.h"
#include "filters/random.h"
#include "tests/unit/stroke_defaults.h"
#include "tests/unit/unit.h"
#include <cJSON.h>
#include <string.h>

static const unsigned char CASES[] = {
#embed "../data/stroke-cases.json"
};

static md_stroke_point points[MD_STROKE_MAX_OUTPUTS + MD_STROKE_MAX_ITERATIONS];

static double number(const cJSON *object, const char *key) {
    return cJSON_GetNumberValue(cJSON_GetObjectItem(object, key));
}

static void assert_points(int count, const cJSON *expected) {
    assert_int_equal(count, cJSON_GetArraySize(expected));
    for (int i = 0; i < count; i++) {
        md_stroke_point point = points[i];
        const double values[] = {point.time_s, point.position.x, point.position.y, point.velocity.x, point.velocity.y};
        const cJSON *row = cJSON_GetArrayItem(expected, i);
        for (int k = 0; k < 5; k++)
            assert_near(values[k], cJSON_GetArrayItem(row, k)->valuedouble, k < 3 ? 1e-9 : 1e-8);
    }
}

static void run_event(md_stroke *stroke, const md_stroke_params *params, const cJSON *event) {
    static const char *const ERRORS[] = {[-MD_STROKE_ORDER] = "order",
                                         [-MD_STROKE_BACKWARDS] = "backwards",
                                         [-MD_STROKE_DUPLICATE] = "duplicate",
                                         [-MD_STROKE_GAP] = "gap"};
    const char *type = cJSON_GetStringValue(cJSON_GetObjectItem(event, "type"));
    const char *error = cJSON_GetStringValue(cJSON_GetObjectItem(event, "error"));
    double time_s = number(event, "time");
    md_vec2 position = {number(event, "x"), number(event, "y")};
    int count = strcmp(type, "down") == 0   ? md_stroke_down(stroke, time_s, position, points)
                : strcmp(type, "move") == 0 ? md_stroke_move(stroke, params, time_s, position, points)
                                            : md_stroke_up(stroke, params, time_s, position, points);
    if (error)
        assert_string_equal(count < 0 ? ERRORS[-count] : "accepted", error);
    else
        assert_points(count, cJSON_GetObjectItem(event, "results"));

    const cJSON *prediction = cJSON_GetObjectItem(event, "prediction");
    count = md_stroke_predict(stroke, params, points);
    if (cJSON_IsArray(prediction))
        assert_points(count, prediction);
    else
        assert_int_equal(count, MD_STROKE_ORDER);
}

/* One model runs them all, which also shows that nothing leaks from one stroke into the next. */
TEST(matches_the_reference_cases) {
    cJSON *file = cJSON_ParseWithLength((const char *)CASES, sizeof CASES);
    const cJSON *cases = cJSON_GetObjectItem(file, "cases"), *one, *event;
    assert_int_equal(cJSON_GetArraySize(cases), 13);
    md_stroke stroke = {};
    cJSON_ArrayForEach(one, cases) {
        const cJSON *given = cJSON_GetObjectItem(one, "params");
        md_stroke_params params = {number(given, "wobble_timeout"),
                                   number(given, "wobble_speed_floor"),
                                   number(given, "wobble_speed_ceiling"),
                                   number(given, "spring_mass"),
                                   number(given, "drag"),
                                   number(given, "min_output_rate"),
                                   number(given, "stop_distance"),
                                   (int)number(given, "max_iterations"),
                                   (int)number(given, "max_outputs")};
        assert_null(md_stroke_refusal(&params));
        cJSON_ArrayForEach(event, cJSON_GetObjectItem(one, "events")) run_event(&stroke, &params, event);
    }
    cJSON_Delete(file);
}

#define assert_refused(key, value)                                                                                     \
    do {                                                                                                               \
        md_stroke_params params = PUBLISHED_MODEL;                                                                     \
        params.key = value;                                                                                            \
        const char *refusal = md_stroke_refusal(&params);                                                              \
        assert_true(refusal && strstr(refusal, "stroke." #key));                                                       \
    } while (0)

TEST(a_refusal_names_the_key) {
    assert_refused(wobble_timeout, 0);
    assert_refused(wobble_speed_floor, -1);
    assert_refused(wobble_speed_floor, 1.44);
    assert_refused(wobble_speed_ceiling, INFINITY);
    assert_refused(spring_mass, NAN);
    assert_refused(spring_mass, 1e-300);
    assert_refused(spring_mass, 1e-5); /* stable on even steps only */
    assert_refused(drag, 0);
    assert_refused(drag, 360);
    assert_refused(min_output_rate, 50.5);
    assert_refused(stop_distance, 0);
    assert_refused(max_iterations, 1000);
    assert_refused(max_outputs, 0);
}

TEST(the_published_spring_is_accepted_down_to_its_limit) {
    md_stroke_params params = PUBLISHED_MODEL;
    for (int step = 0; step < 1000; step++) {
        params.min_output_rate = 50.7 * pow(1.01, step);
        assert_null(md_stroke_refusal(&params));
    }
}

TEST(accepted_springs_settle_on_uneven_input) {
    int accepted = 0;
    for (int seed = 0; seed < 600; seed++) {
        md_random random = {seed};
        md_stroke_params params = PUBLISHED_MODEL;
        params.spring_mass = pow(10, md_between(&random, -5.3, -3.5));
        params.drag = pow(10, md_between(&random, 0, 2.6));
        if (md_stroke_refusal(&params)) continue;
        accepted++;
        md_stroke stroke = {};
        md_stroke_down(&stroke, 0, (md_vec2){100, 0}, points);
        const double intervals_s[] = {md_between(&random, 0, 0.012), md_between(&random, 0, 0.012)};
        for (int i = 0; i < 3000; i++) {
            double interval_s = intervals_s[seed % 2 ? i % 2 : md_uniform(&random) < 0.5];
            md_stroke_move(&stroke, &params, stroke.time_s + interval_s, (md_vec2){}, points);
        }
        if (!(fabs(stroke.tip.position.x) < 100)) fail_msg("seed %d ends at %g", seed, stroke.tip.position.x);
    }
    assert_in_range(accepted, 200, 550);
}

/* At 60 Hz an interval is exactly three steps, and at 50 Hz the window is exactly two intervals. */
TEST(rounding_decides_neither_the_steps_nor_the_window) {
    for (int rate_hz = 50; rate_hz <= 60; rate_hz += 10) {
        md_stroke stroke = {};
        md_stroke_down(&stroke, 86400, (md_vec2){}, points);
        for (int i = 1; i < 1000; i++) {
            int count = md_stroke_move(&stroke, &PUBLISHED_MODEL, 86400 + (double)i / rate_hz, (md_vec2){}, points);
            assert_int_equal(count, rate_hz == 50 ? 4 : 3);
            if (i > 3) assert_int_equal(stroke.wobble.count, 3);
        }
    }
}

/* A slow line is fully smoothed, so it trails by half the window, however many inputs that holds. */
TEST(a_crowded_window_keeps_its_length) {
    for (int rate_hz = 500; rate_hz <= 32000; rate_hz *= 2) {
        md_stroke stroke = {};
        md_stroke_down(&stroke, 0, (md_vec2){}, points);
        for (int i = 1; i < rate_hz / 2; i++) {
            double time_s = (double)i / rate_hz;
            assert_int_equal(md_stroke_move(&stroke, &PUBLISHED_MODEL, time_s, (md_vec2){time_s, 0}, points), 1);
            if (time_s > 0.05) assert_near(time_s - stroke.smoothed.x, 0.02, 0.0015);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_the_reference_cases),
        cmocka_unit_test(a_refusal_names_the_key),
        cmocka_unit_test(the_published_spring_is_accepted_down_to_its_limit),
        cmocka_unit_test(accepted_springs_settle_on_uneven_input),
        cmocka_unit_test(rounding_decides_neither_the_steps_nor_the_window),
        cmocka_unit_test(a_crowded_window_keeps_its_length),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
