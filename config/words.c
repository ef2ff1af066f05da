#include "config/words.h"
#include <ctype.h>
#include <stdio.h>

static const char *const blanks[] = {" ", "\t", "\u00a0", "\u202f", "\ufeff"};
static const char *const quotes[][2] = {{"\"", "\""}, {"'", "'"}, {"“", "”"}, {"‘", "’"}, {"„", "“"}};

static bool starts_with(const char *text, const char *start) { return !strncmp(text, start, strlen(start)); }

static size_t blank_length(const char *text) {
    for (size_t i = 0; i < MD_COUNT(blanks); i++)
        if (starts_with(text, blanks[i])) return strlen(blanks[i]);
    return 0;
}

const char *md_skip_blanks(const char *text) {
    for (size_t length; (length = blank_length(text));) text += length;
    return text;
}

char *md_trimmed(md_arena *arena, const char *text, size_t length) {
    const char *start = md_skip_blanks(text), *end = start;
    for (const char *at = start; at < text + length; at = md_skip_blanks(at + 1)) end = at + 1;
    return md_arena_text(arena, start, end - start);
}

static const char *const *opening_quote(const char *text) {
    for (size_t i = 0; i < MD_COUNT(quotes); i++)
        if (starts_with(text, quotes[i][0])) return quotes[i];
    return nullptr;
}

char *md_unquoted(md_arena *arena, const char **text) {
    const char *const *quote = opening_quote(*text);
    if (!quote) return nullptr;
    md_buffer held = {};
    char *result = nullptr;
    const char *at = *text + strlen(quote[0]);
    for (const char *close; !result && (close = strstr(at, quote[1]));) {
        md_buffer_add(&held, at, close - at);
        at = close + strlen(quote[1]);
        if (starts_with(at, quote[1])) {
            md_buffer_add_text(&held, quote[1]);
            at += strlen(quote[1]);
        } else {
            result = md_arena_text(arena, md_buffer_text(&held), held.size);
            *text = at;
        }
    }
    md_buffer_free(&held);
    return result;
}

static bool ends_with_blank(const char *text) {
    for (; *text; text++)
        if (!text[blank_length(text)]) return true;
    return false;
}

void md_add_quoted(md_buffer *out, const char *text, const char *special) {
    if (!strpbrk(text, special) && !opening_quote(text) && !blank_length(text) && !ends_with_blank(text)) {
        md_buffer_add_text(out, text);
        return;
    }
    md_buffer_add_text(out, "\"");
    for (; *text; text++) md_buffer_add(out, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
    md_buffer_add_text(out, "\"");
}

bool md_has_control_character(const char *text) {
    for (; *text; text++)
        if (iscntrl((unsigned char)*text) && *text != '\t') return true;
    return false;
}

constexpr size_t LONGEST_GUESS = 64;

static size_t least(size_t a, size_t b) { return a < b ? a : b; }
static bool alike(char a, char b) { return tolower((unsigned char)a) == tolower((unsigned char)b); }

/* Letters to add, drop, change or swap. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t edits[LONGEST_GUESS + 1][LONGEST_GUESS + 1];
    for (size_t i = 0; i <= a_length; i++)
        for (size_t j = 0; j <= b_length; j++) {
            size_t best = i + j;
            if (i && j)
                best = least(least(edits[i - 1][j], edits[i][j - 1]) + 1,
                             edits[i - 1][j - 1] + !alike(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
                best = least(best, edits[i - 2][j - 2] + 1);
            edits[i][j] = best;
        }
    return edits[a_length][b_length];
}

void md_guess_offer(md_guess *guess, const char *word, const char *shown) {
    size_t typed_length = strlen(guess->typed), length = strlen(word);
    if (typed_length > LONGEST_GUESS || length > LONGEST_GUESS) return;
    size_t distance = edit_distance(guess->typed, typed_length, word, length);
    bool is_part =
        least(typed_length, length) >= 3 && (strcasestr(word, guess->typed) || strcasestr(guess->typed, word));
    if (is_part) distance = least(distance, 3);
    if (!is_part && distance > (length + 2) / 3) return;
    if (guess->hint[0] && distance >= guess->distance) return;
    guess->distance = distance;
    snprintf(guess->hint, sizeof guess->hint, " (did you mean %s?)", shown);
}
