#include "proto/number.h"
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef unsigned _BitInt(128) uint128;

#define TIMES(k) (k), (k) * 5, (k) * 25, (k) * 125
static const uint64_t powers_of_five[] = {TIMES(1ULL),
                                          TIMES(625ULL),
                                          TIMES(390625ULL),
                                          TIMES(244140625ULL),
                                          TIMES(152587890625ULL),
                                          TIMES(95367431640625ULL),
                                          TIMES(59604644775390625ULL)};
constexpr int MOST_DECIMALS = 27;

#define TENS(n) n "0" n "1" n "2" n "3" n "4" n "5" n "6" n "7" n "8" n "9"
static const char digit_pairs[] =
    TENS("0") TENS("1") TENS("2") TENS("3") TENS("4") TENS("5") TENS("6") TENS("7") TENS("8") TENS("9");

static void put_pair(char *out, uint64_t pair) { memcpy(out, digit_pairs + 2 * pair, 2); }

/* Exactly `count` digits, with zeros in front. */
static char *put_digits(char *out, uint64_t number, int count) {
    int left = count;
    for (; left >= 2; left -= 2, number /= 100) put_pair(out + left - 2, number % 100);
    if (left) *out = (char)('0' + number);
    return out + count;
}

static char *put_integer(char *out, uint64_t number) {
    int count = 1;
    for (uint64_t bound = 10; number >= bound; bound *= 10) count++;
    return put_digits(out, number, count);
}

static char *trim_zeros(char *end) {
    while (end[-1] == '0') end--;
    return end;
}

static char *put_millionths(char *out, bool negative, uint64_t millionths) {
    *out = '-';
    out = put_integer(out + (negative && millionths), millionths / 1'000'000);
    uint32_t fraction = millionths % 1'000'000;
    if (!fraction) return out;
    *out = '.';
    put_pair(out + 1, fraction / 10'000);
    put_pair(out + 3, fraction / 100 % 100);
    put_pair(out + 5, fraction % 100);
    return trim_zeros(out + 7);
}

static uint64_t to_millionths(double size) { return (uint64_t)(int64_t)(size * 1e6 + 0.5); } // NOLINT: never negative

char *md_print_rounded(char *out, double value) {
    return fabs(value) < 1e9 ? put_millionths(out, value < 0, to_millionths(fabs(value))) : md_print_exact(out, value);
}

/* The fewest of 15, 16 or 17 digits that lie within half a unit of the double's last place, found in integers:
 * size 10^decimals = mantissa 5^decimals / 2^shift. */
static char *put_shortest(char *out, double size) {
    int exponent;
    uint64_t mantissa = (uint64_t)(frexp(size, &exponent) * 0x1p53);
    int fewest = 14 - (int)floor(exponent * (M_LN2 / M_LN10));
    for (int decimals = fewest; decimals <= fewest + 3; decimals++) {
        int shift = 53 - exponent - decimals;
        uint128 exact = (uint128)mantissa * powers_of_five[decimals];
        uint128 digits = (exact + ((uint128)1 << (shift - 1))) >> shift, back = digits << shift;
        uint128 miss = back > exact ? back - exact : exact - back;
        /* Below a power of two, doubles are twice as dense. */
        if (miss * (mantissa == 1ULL << 52 ? 4 : 2) >= powers_of_five[decimals]) continue;
        uint64_t whole = (uint64_t)size;
        out = put_integer(out, whole);
        *out = '.';
        uint64_t fraction = (uint64_t)digits - (whole * powers_of_five[decimals] << decimals);
        return trim_zeros(put_digits(out + 1, fraction, decimals));
    }
    return nullptr;
}

char *md_print_exact(char *out, double value) {
    double size = fabs(value);
    if (!isfinite(value)) return (char *)memcpy(out, "null", sizeof "null") + 4;
    if (size < 1e9 && (double)to_millionths(size) / 1e6 == size)
        return put_millionths(out, value < 0, to_millionths(size));
    *out = '-';
    char *digits = out + (value < 0);
    if (size < 1e15 && size == (double)(int64_t)size) return put_integer(digits, (uint64_t)size);
    char *end = size >= 1e-7 && size < 1e13 ? put_shortest(digits, size) : nullptr;
    return end ? end : out + snprintf(out, MD_NUMBER_BYTES, "%.17g", value);
}

static const char *scan_digits(const char *text, const char *end, uint64_t *number) {
    uint64_t sum = *number;
    for (; text < end && (unsigned char)(*text - '0') < 10; text++) sum = sum * 10 + (uint64_t)(*text - '0');
    *number = sum;
    return text;
}

static double two_to_the(int exponent) {
    union {
        uint64_t bits;
        double value;
    } power = {(uint64_t)(1023 + exponent) << 52};
    return power.value;
}

/* digits / 10^decimals, rounded once. */
static double divide(uint64_t digits, int decimals) {
    uint64_t divisor = powers_of_five[decimals];
    if (!digits || (digits | divisor) < 1ULL << 53)
        return (double)(int64_t)digits / (double)(int64_t)divisor * two_to_the(-decimals);
    /* A quotient of 62 or 63 bits, whose last bit also tells of a remainder, rounds as the true one does. */
    int shift = 62 + __builtin_clzll(digits) - __builtin_clzll(divisor);
    uint128 dividend = (uint128)digits << shift;
    uint64_t quotient = (uint64_t)(dividend / divisor);
    quotient |= (uint128)quotient * divisor != dividend;
    return (double)(int64_t)quotient * two_to_the(-decimals - shift);
}

const char *md_scan_number(const char *text, const char *end, double *value) {
    bool negative = text < end && *text == '-';
    const char *start = text + negative;
    uint64_t digits = 0;
    const char *at = scan_digits(start, end, &digits);
    if (at == start) return nullptr;
    long significant = digits ? at - start : 0, decimals = 0;
    if (at - start > 18) return nullptr;
    if (at < end && *at == '.') {
        const char *fraction = ++at;
        while (!digits && at < end && *at == '0') at++;
        const char *first = at;
        at = scan_digits(at, end, &digits);
        significant += at - first;
        decimals = at - fraction;
        if (!decimals) return nullptr;
    }
    if (at < end && (*at | 0x20) == 'e') {
        uint64_t exponent = 0;
        if (end - at < 3 || at[1] != '-') return nullptr;
        const char *first = at + 2;
        at = scan_digits(first, end, &exponent);
        if (at == first || at - first > 2) return nullptr;
        decimals += (long)exponent;
    }
    if (significant > 18 || decimals > MOST_DECIMALS) return nullptr;
    *value = divide(digits, (int)decimals) * (negative ? -1 : 1);
    return at;
}
