/* Words as people type them: trimmed, quoted, listed, misspelt. */
#pragma once
#include "proto/memory.h"

/* Skips white space, no-break spaces included. */
const char *md_skip_blanks(const char *text);
char *md_trimmed(md_arena *arena, const char *text, size_t length);
/* If `*text` starts with a quote, straight or curly, that is also closed: what it holds, and `*text` moves past it.
 * Otherwise nullptr. A doubled quote inside stands for one. */
char *md_unquoted(md_arena *arena, const char **text);
/* Appends `text`, in quotes if it holds one of `special` or would not read back as it is. */
void md_add_quoted(md_buffer *out, const char *text, const char *special);
bool md_has_control_character(const char *text);

/* Finds, among the words offered, the one that was probably meant. Set `typed` and leave the rest zero. */
typedef struct {
    const char *typed;
    size_t distance;
    char hint[128]; /* " (did you mean …?)", or empty */
} md_guess;

/* `shown` is how the hint names the word. */
void md_guess_offer(md_guess *guess, const char *word, const char *shown);
