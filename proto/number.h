/* Numbers as JSON text, several times faster than printf. A value that is not finite is written as null. */
#pragma once

/* Room that a caller must leave. Each function returns the end of what it wrote, and adds no terminator. */
constexpr int MD_NUMBER_BYTES = 32;

/* Rounded to six decimals, which is finer than any sensor. */
char *md_print_rounded(char *out, double value);
/* Reads back as the same double. */
char *md_print_exact(char *out, double value);
