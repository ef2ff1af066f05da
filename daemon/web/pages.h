/* The pages built into the binary: the dashboard, the phone sensor and the client module. */
#pragma once
#include <stddef.h>

typedef struct {
    const char *path, *type; /* as requested; the Content-Type */
    const unsigned char *bytes;
    size_t size;
} md_page;

/* The page at `path` (no query), or nullptr. */
[[nodiscard]] const md_page *md_page_find(const char *path);
