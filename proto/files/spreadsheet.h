/* Rows, numbers and text as spreadsheets save and open them. */
#pragma once
#include "proto/files/text_file.h"

/* Set `delimiter` and leave the rest zero. */
typedef struct {
    char delimiter;
    bool in_quotes; /* the row goes on in the next line */
    md_buffer text; /* the cells, unquoted and each terminated */
    md_buffer ends; /* a size_t for each */
} md_row;

/* Starts a row with this line, or adds it to one that is still in quotes. */
void md_row_add_line(md_row *row, md_span line);
static inline size_t md_row_count(const md_row *row) { return row->ends.size / sizeof(size_t); }
/* Trimmed; empty past the row's end. */
md_span md_row_cell(const md_row *row, size_t index);
void md_row_free(md_row *row);

typedef struct {
    double value;
    /* The decimal mark that it shows, or 0. If `ambiguous`, as in 1,250, the mark might group thousands instead. */
    char mark;
    bool ambiguous;
    double precision; /* of a number with an exponent, the value of its last digit; else 0 */
} md_cell_number;

/* Reads decimal points and commas, groups of thousands and exponents. */
[[nodiscard]] bool md_cell_read_number(md_span cell, md_cell_number *number);

/* Appends a cell that no spreadsheet takes for a formula, a date or another number: it gains an apostrophe if needed.
 */
void md_cell_add_text(md_buffer *out, const char *text);
/* Appends text that is known to be harmless, in quotes. */
void md_cell_add_quoted(md_buffer *out, md_span text);
/* Undoes the apostrophe. */
md_span md_cell_text(md_span cell);
