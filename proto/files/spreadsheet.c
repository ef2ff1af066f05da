#include "proto/files/spreadsheet.h"
#include "proto/number.h"
#include <math.h>
#include <stdlib.h>

void md_row_add_line(md_row *row, md_span line) {
    if (row->in_quotes)
        md_buffer_add_text(&row->text, "\n");
    else
        row->text.size = row->ends.size = 0;
    char *out = md_buffer_reserve(&row->text, line.size + 1);
    bool in_quotes = row->in_quotes, at_start = !in_quotes;
    for (size_t i = 0; i <= line.size; i++) {
        char c = i < line.size ? line.text[i] : row->delimiter;
        if (in_quotes) {
            if (i == line.size) break;
            bool doubled = c == '"' && i + 1 < line.size && line.text[i + 1] == '"';
            in_quotes = c != '"' || doubled;
            if (in_quotes) *out++ = c;
            i += doubled;
        } else if (c == row->delimiter) {
            size_t end = (size_t)(out - row->text.data);
            md_buffer_add(&row->ends, &end, sizeof end);
            *out++ = '\0';
            at_start = true;
        } else if (c == '"' && at_start) {
            in_quotes = true;
            at_start = false;
        } else {
            *out++ = c;
            at_start = at_start && c == ' ';
        }
    }
    row->in_quotes = in_quotes;
    row->text.size = (size_t)(out - row->text.data);
}

md_span md_row_cell(const md_row *row, size_t index) {
    if (index >= md_row_count(row)) return (md_span){"", 0};
    const size_t *ends = (const void *)row->ends.data;
    size_t start = index ? ends[index - 1] + 1 : 0;
    return md_span_trim((md_span){row->text.data + start, ends[index] - start});
}

void md_row_free(md_row *row) {
    md_buffer_free(&row->text);
    md_buffer_free(&row->ends);
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static bool skip(md_span *span, const char *start) {
    if (!md_span_starts(*span, start)) return false;
    *span = (md_span){span->text + strlen(start), span->size - strlen(start)};
    return true;
}

/* Takes a mark that stands between digits: a point, a comma, or ' ' for any of those that only group thousands. */
static char take_mark(md_span *rest) {
    if (skip(rest, ".")) return '.';
    if (skip(rest, ",")) return ',';
    return skip(rest, " ") || skip(rest, "'") || skip(rest, "\u00a0") || skip(rest, "\u202f") || skip(rest, "\u2019") ||
                   skip(rest, "\xa0")
               ? ' '
               : 0;
}

/* digits × 10^exponent. */
static double scaled(char *digits, int count, int exponent) {
    char *end = digits + count;
    *end++ = 'e';
    *end++ = exponent > 0 ? '+' : '-';
    for (int place = abs(exponent) < 100 ? 10 : 1000; place; place /= 10)
        *end++ = (char)('0' + abs(exponent) / place % 10);
    *end = '\0';
    while (digits[0] == '0' && is_digit(digits[1])) digits++;
    double value;
    return md_scan_number(digits, end, &value) == end ? value : strtod(digits, nullptr);
}

bool md_cell_read_number(md_span cell, md_cell_number *number) {
    constexpr int MAX_DIGITS = 80;
    char digits[MAX_DIGITS + sizeof "e+1234"];
    md_span rest = md_cell_text(cell);
    bool negative = skip(&rest, "-") || (!skip(&rest, "+") && skip(&rest, "\u2212"));

    /* Runs of digits with marks between. Every mark but the last must group thousands. */
    int count = 0, run = 0, first_run = 0, marks = 0;
    char last_mark = 0, group_mark = 0;
    for (char mark;; marks++, last_mark = mark, run = 0) {
        for (; rest.size && is_digit(*rest.text) && count < MAX_DIGITS; rest.text++, rest.size--, run++)
            digits[count++] = *rest.text;
        if (!marks) first_run = run;
        if (!rest.size || !(mark = take_mark(&rest))) break;
        if (marks && (run != 3 || (group_mark && group_mark != last_mark))) return false;
        group_mark = last_mark;
    }
    bool may_group = first_run >= 1 && first_run <= 3 && digits[0] != '0';
    bool last_groups = last_mark == ' ' || (last_mark && last_mark == group_mark);
    if (!count || ((group_mark || last_groups) && !may_group) || (last_groups && run != 3)) return false;
    *number = (md_cell_number){.mark = last_groups ? 0 : last_mark};
    int exponent = number->mark ? -run : 0;

    if (rest.size && (skip(&rest, "e") || skip(&rest, "E"))) {
        int sign = !skip(&rest, "+") && skip(&rest, "-") ? -1 : 1, written = 0;
        if (!rest.size || rest.size > 3) return false;
        for (; rest.size && is_digit(*rest.text); rest.text++, rest.size--) written = 10 * written + (*rest.text - '0');
        exponent += sign * written;
        number->precision = pow(10, exponent);
    } else {
        number->ambiguous = number->mark && marks == 1 && may_group && run == 3;
    }
    number->value = (negative ? -1 : 1) * scaled(digits, count, exponent);
    return !rest.size && isfinite(number->value);
}

void md_cell_add_quoted(md_buffer *out, md_span text) {
    char *end = md_buffer_reserve(out, 2 * text.size + 2);
    *end++ = '"';
    for (size_t i = 0; i < text.size; i++) {
        if (text.text[i] == '"') *end++ = '"';
        *end++ = text.text[i];
    }
    *end++ = '"';
    out->size = (size_t)(end - out->data);
}

void md_cell_add_text(md_buffer *out, const char *text) {
    constexpr size_t KEPT_DIGITS = 11; /* more are shown with an exponent */
    size_t size = strlen(text);
    bool is_word = (text[0] | 0x20) >= 'a' && (text[0] | 0x20) <= 'z';
    bool is_whole = size && size <= KEPT_DIGITS && strspn(text, "0123456789") == size && (text[0] != '0' || size == 1);
    if ((is_word || is_whole) && !strpbrk(text, ",;\"\t\r\n") && md_span_trim((md_span){text, size}).size == size) {
        md_buffer_add(out, text, size);
        return;
    }
    /* A second apostrophe keeps the spaces at the end from being trimmed. */
    md_span trimmed = md_span_trim((md_span){text, size});
    bool guard_end = size && (trimmed.text + trimmed.size != text + size || text[size - 1] == '\'');
    char *guarded = md_format("%s%s%s", is_word && !guard_end ? "" : "'", text, guard_end ? "'" : "");
    md_cell_add_quoted(out, (md_span){guarded, strlen(guarded)});
    free(guarded);
}

md_span md_cell_text(md_span cell) {
    if (skip(&cell, "'") && cell.size && cell.text[cell.size - 1] == '\'') cell.size--;
    return cell;
}
