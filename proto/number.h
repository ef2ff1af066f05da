/* Numbers as JSON text, several times faster than printf and strtod. A value that is not finite is written as null. */
#pragma once

/* Room that a caller must leave. Each printer returns the end of what it wrote, and adds no terminator. */
constexpr int MD_NUMBER_BYTES = 32;

/* Rounded to six decimals, which is finer than any sensor. */
char *md_print_rounded(char *out, double value);
/* Reads back as the same double. */
char *md_print_exact(char *out, double value);

/* Reads a JSON number of everyday size to the same double as strtod, and returns its end.
 * Returns nullptr for anything else, which is then strtod's business. */
const char *md_scan_number(const char *text, const char *end, double *value);
