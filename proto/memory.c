#include "proto/memory.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void *md_must(void *allocated) {
    if (allocated) return allocated;
    fputs("motiond: out of memory\n", stderr);
    abort();
}

void *md_alloc(size_t size) { return md_must(calloc(1, size ? size : 1)); }

char *md_strdup(const char *text) { return md_must(strdup(text)); }

char *md_format(const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return md_must(length < 0 ? nullptr : text);
}

void md_buffer_grow(md_buffer *buffer, size_t extra) {
    size_t needed = buffer->size + extra + 1;
    buffer->capacity = needed > 2 * buffer->capacity ? needed : 2 * buffer->capacity;
    buffer->data = md_must(realloc(buffer->data, buffer->capacity));
}

void md_buffer_printf(md_buffer *buffer, const char *format, ...) {
    for (size_t room = 256;;) {
        va_list arguments;
        va_start(arguments, format);
        size_t length = (size_t)vsnprintf(md_buffer_reserve(buffer, room), room + 1, format, arguments);
        va_end(arguments);
        if (length <= room) {
            buffer->size += length;
            return;
        }
        room = length;
    }
}

char *md_buffer_text(md_buffer *buffer) {
    *md_buffer_reserve(buffer, 0) = '\0';
    return buffer->data;
}

void md_buffer_drop_front(md_buffer *buffer, size_t size) {
    buffer->size -= size;
    if (buffer->size) memmove(buffer->data, buffer->data + size, buffer->size);
}

void md_buffer_free(md_buffer *buffer) {
    free(buffer->data);
    *buffer = (md_buffer){};
}

struct md_arena_block {
    struct md_arena_block *older;
    size_t capacity;
    alignas(8) char bytes[];
};

void *md_arena_alloc(md_arena *arena, size_t size) {
    size = (size + 7) & ~(size_t)7;
    if (!arena->block || arena->block->capacity - arena->used < size) {
        size_t capacity = size + (arena->block ? 2 * arena->block->capacity : 256);
        struct md_arena_block *block = md_must(malloc(sizeof *block + capacity));
        block->older = arena->block;
        block->capacity = capacity;
        *arena = (md_arena){block, 0};
    }
    arena->used += size;
    return arena->block->bytes + arena->used - size;
}

char *md_arena_text(md_arena *arena, const char *text, size_t length) {
    char *copy = memcpy(md_arena_alloc(arena, length + 1), text, length);
    copy[length] = '\0';
    return copy;
}

void md_arena_reset(md_arena *arena) {
    arena->used = 0;
    while (arena->block && arena->block->older) {
        struct md_arena_block *older = arena->block->older;
        arena->block->older = older->older;
        free(older);
    }
}

void md_arena_free(md_arena *arena) {
    md_arena_reset(arena);
    free(arena->block);
    *arena = (md_arena){};
}
