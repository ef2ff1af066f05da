/* Text on its way to a stream, written in large pieces. */
#pragma once
#include "proto/memory.h"
#include <stdio.h>

/* Set the first two fields, leave the rest zero, and append to `text`. */
typedef struct {
    FILE *stream;
    const char *name; /* in messages */
    md_buffer text;
    int failure; /* an errno */
} md_printer;

/* Each returns false once nothing more can be written. */
bool md_printer_flush(md_printer *printer);
/* Writes only if much is waiting. */
bool md_printer_pass(md_printer *printer);
/* Flushes and frees, but leaves the stream open. Logs a failure and returns false, unless the reader merely left. */
[[nodiscard]] bool md_printer_finish(md_printer *printer);
