/* Memory that is always there: every store is bounded by a limit, so running out ends the process. */
#pragma once
#include <stddef.h>
#include <string.h>

#define MD_COUNT(array) (sizeof(array) / sizeof *(array))

/* Passes on what an allocating call returned, unless that is nullptr. */
[[gnu::returns_nonnull]] void *md_must(void *allocated);
/* Zeroed. */
[[gnu::returns_nonnull]] void *md_alloc(size_t size);
[[gnu::returns_nonnull]] char *md_strdup(const char *text);
[[gnu::returns_nonnull, gnu::format(printf, 1, 2)]] char *md_format(const char *format, ...);

/* Bytes that grow. All zeros is empty; setting `size` to 0 empties it and keeps the memory. */
typedef struct {
    char *data;
    size_t size, capacity;
} md_buffer;

void md_buffer_grow(md_buffer *buffer, size_t extra);
/* Room for `extra` bytes at the end, which the caller fills and adds to `size`. */
static inline char *md_buffer_reserve(md_buffer *buffer, size_t extra) {
    if (buffer->capacity - buffer->size <= extra) md_buffer_grow(buffer, extra);
    return buffer->data + buffer->size;
}
static inline void md_buffer_add(md_buffer *buffer, const void *bytes, size_t size) {
    char *end = md_buffer_reserve(buffer, size);
    if (size) memcpy(end, bytes, size);
    buffer->size += size;
}
static inline void md_buffer_add_text(md_buffer *buffer, const char *text) {
    md_buffer_add(buffer, text, strlen(text));
}
[[gnu::format(printf, 2, 3)]] void md_buffer_printf(md_buffer *buffer, const char *format, ...);
/* The contents as a string, valid until the buffer changes. */
char *md_buffer_text(md_buffer *buffer);
void md_buffer_drop_front(md_buffer *buffer, size_t size);
void md_buffer_free(md_buffer *buffer);

/* Allocations that end together. All zeros is empty. */
typedef struct {
    struct md_arena_block *block;
    size_t used;
} md_arena;

/* Not zeroed. */
[[gnu::returns_nonnull]] void *md_arena_alloc(md_arena *arena, size_t size);
char *md_arena_text(md_arena *arena, const char *text, size_t length);
/* Ends every allocation, and keeps the largest block for the next ones. */
void md_arena_reset(md_arena *arena);
void md_arena_free(md_arena *arena);
