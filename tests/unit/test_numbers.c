#include "filters/random.h"
#include "proto/number.h"
#include "tests/unit/unit.h"
#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int TRIALS = 200'000;

static const char *printed(char *(*print)(char *, double), double value) {
    static char text[MD_NUMBER_BYTES + 1];
    *print(text, value) = '\0';
    return text;
}

/* Every size, and the kinds of value that sensors give: floats, short decimals and powers of two. */
static double any_number(md_random *random, int trial) {
    double value = md_gaussian(random) * pow(10, md_between(random, -12, 18));
    switch (trial % 4) {
    case 0: return (float)value;
    case 1: return round(value * 1000) / 1000;
    case 2: return nextafter(ldexp(1, (int)md_between(random, -30, 55)), (double[]){0, 1e99, 1}[trial % 3]);
    default: return value;
    }
}

TEST(exact_numbers_read_back_the_same) {
    md_random random = {1};
    for (int trial = 0; trial < TRIALS; trial++) {
        double value = trial < 120 ? ldexp(1, trial - 60) : any_number(&random, trial);
        assert_near(strtod(printed(md_print_exact, value), nullptr), value, 0);
    }
    assert_near(strtod(printed(md_print_exact, -DBL_MAX), nullptr), -DBL_MAX, 0);
}

TEST(exact_numbers_are_as_short_as_they_were_typed) {
    static const char *const typed[] = {"0",
                                        "-1",
                                        "0.1",
                                        "9.80665",
                                        "0.0000123",
                                        "1767225600123.25",
                                        "-0.123456789",
                                        "2147480000",
                                        "3.141592653589793",
                                        "0.30000000000000004"};
    for (size_t i = 0; i < sizeof typed / sizeof *typed; i++)
        assert_string_equal(printed(md_print_exact, strtod(typed[i], nullptr)), typed[i]);
    assert_string_equal(printed(md_print_exact, NAN), "null");
    assert_string_equal(printed(md_print_rounded, -INFINITY), "null");
}

TEST(rounded_numbers_keep_six_decimals) {
    md_random random = {2};
    for (int trial = 0; trial < TRIALS; trial++) {
        double value = any_number(&random, trial);
        assert_near(strtod(printed(md_print_rounded, value), nullptr), value, 5e-7 + 3e-16 * fabs(value));
    }
    assert_string_equal(printed(md_print_rounded, -1e-9), "0");
    assert_string_equal(printed(md_print_rounded, 9.9999999), "10");
    assert_string_equal(printed(md_print_rounded, -0.05), "-0.05");
}

TEST(scanning_agrees_with_strtod_or_declines) {
    md_random random = {3};
    int taken = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        char text[64];
        int length = snprintf(text, sizeof text, "%.*g", 1 + trial % 21, any_number(&random, trial / 21));
        double value;
        const char *end = md_scan_number(text, text + length, &value);
        if (!end) continue;
        taken++;
        assert_ptr_equal(end, text + length);
        assert_near(value, strtod(text, nullptr), 0);
    }
    assert_true(taken > TRIALS / 2);
    static const char *const declined[] = {"", "-", "1.", ".5", "1e", "1e999", "18446744073709551616", "null"};
    for (size_t i = 0; i < sizeof declined / sizeof *declined; i++)
        assert_null(md_scan_number(declined[i], declined[i] + strlen(declined[i]), &(double){0}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exact_numbers_read_back_the_same),
        cmocka_unit_test(exact_numbers_are_as_short_as_they_were_typed),
        cmocka_unit_test(rounded_numbers_keep_six_decimals),
        cmocka_unit_test(scanning_agrees_with_strtod_or_declines),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
