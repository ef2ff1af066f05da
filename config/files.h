/* The small text files that settings live in. */
#pragma once
#include "proto/error.h"

/* A new UTF-8 string, from a file in UTF-8, UTF-16 or Windows-1252. Returns nullptr on failure, and leaves errno at
 * ENOENT if there is no such file. */
char *md_read_text_file(const char *path, size_t most_bytes, md_error *error);
/* Replaces a file whole or not at all, with mode 0600, and makes its folders if they are missing. */
[[nodiscard]] bool md_replace_file(const char *path, const char *text, md_error *error);
