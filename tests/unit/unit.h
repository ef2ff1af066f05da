/* cmocka, with the headers that it needs and an assertion on doubles. */
#pragma once
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name([[maybe_unused]] void **state)

/* NaN fails both. */
#define assert_near(actual, expected, tolerance) check_near(actual, expected, tolerance, #actual, __FILE__, __LINE__)
#define assert_at_most(actual, bound) check_at_most(actual, bound, #actual, __FILE__, __LINE__)

static inline void check_near(double actual, double expected, double tolerance, const char *what, const char *file,
                              int line) {
    if (fabs(actual - expected) <= tolerance) return;
    print_error("%s is %.17g, not %.17g ± %g\n", what, actual, expected, tolerance);
    _fail(file, line);
}

static inline void check_at_most(double actual, double bound, const char *what, const char *file, int line) {
    if (actual <= bound) return;
    print_error("%s is %.9g, above %.9g\n", what, actual, bound);
    _fail(file, line);
}
