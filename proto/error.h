/* A failure in words, for whoever can show it to the user. */
#pragma once
#include <stddef.h>

typedef struct {
    char text[768];
} md_error;

/* Fills `error` and returns false, so that a caller can write `return md_fail(…)`. */
[[gnu::format(printf, 2, 3), gnu::cold]] bool md_fail(md_error *error, const char *format, ...);
