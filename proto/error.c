#include "proto/error.h"
#include <stdarg.h>
#include <stdio.h>

bool md_fail(md_error *error, const char *format, ...) {
    md_error fresh; /* the old text may be one of the arguments */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.text, sizeof fresh.text, format, arguments);
    va_end(arguments);
    *error = fresh;
    return false;
}
