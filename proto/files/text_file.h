/* A file or pipe as lines of UTF-8, read in large pieces and in constant memory. */
#pragma once
#include "proto/error.h"
#include "proto/memory.h"
#include <iconv.h>
#include <stdint.h>

typedef struct {
    const char *text; /* not terminated; valid until the next read */
    size_t size;
} md_span;

/* Set the first three fields and leave the rest zero. */
typedef struct {
    int descriptor;
    /* Called before each read, which may block; returning false ends the file there. May be nullptr. */
    bool (*before_read)(void *context, uint64_t bytes_read);
    void *context;

    long line;         /* the number of the last line given */
    bool unterminated; /* that line was the last, and had no line end */
    bool failed;       /* the file ended early: `error` says why, unless before_read asked for it */
    md_error error;

    md_buffer text, wide; /* `wide` holds UTF-16 on its way to `text` */
    size_t taken;
    uint64_t bytes_read;
    bool ended, encoding_known;
    char line_end;
    iconv_t from_utf16;
} md_text_file;

typedef enum { MD_LINE_READ, MD_LINE_TOO_LONG, MD_LINE_NONE } md_line_status;

/* The next line, without its end. One longer than limit_bytes is skipped. */
md_line_status md_text_file_line(md_text_file *file, size_t limit_bytes, md_span *line);
/* What has been read and not yet taken, once that is `size` bytes or the file has ended. */
md_span md_text_file_peek(md_text_file *file, size_t size);
static inline void md_text_file_take(md_text_file *file, size_t size) { file->taken += size; }
/* Leaves the descriptor open. */
void md_text_file_free(md_text_file *file);

/* Without the spaces around it, no-break ones included. */
md_span md_span_trim(md_span span);
static inline bool md_span_starts(md_span span, const char *start) {
    return span.size >= strlen(start) && !memcmp(span.text, start, strlen(start));
}
static inline bool md_span_holds(md_span span, const char *text) {
    return memmem(span.text, span.size, text, strlen(text));
}
