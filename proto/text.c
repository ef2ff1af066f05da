#include "proto/text.h"
#include <stdint.h>

/* Reads one character and moves past it; -1 if the bytes are not UTF-8. */
static int32_t next_character(const unsigned char **at, const unsigned char *end) {
    static const int32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    int32_t character = *(*at)++;
    if (character < 0x80) return character;
    int extra = character >= 0xf0 ? 3 : character >= 0xe0 ? 2 : 1;
    if (character < 0xc2 || character > 0xf4 || end - *at < extra) return -1;
    character &= 0x3f >> extra;
    for (int i = 0; i < extra; i++) {
        if ((**at & 0xc0) != 0x80) return -1;
        character = character << 6 | (*(*at)++ & 0x3f);
    }
    bool surrogate = character >= 0xd800 && character <= 0xdfff;
    return character < smallest[extra] || character > 0x10ffff || surrogate ? -1 : character;
}

bool md_is_utf8(const char *text, size_t size) {
    for (const unsigned char *at = (const unsigned char *)text, *end = at + size; at < end;)
        if (next_character(&at, end) < 0) return false;
    return true;
}

const char *md_utf8(md_arena *arena, const char *text) {
    size_t size = strlen(text);
    if (md_is_utf8(text, size)) return text;
    char *copy = md_arena_alloc(arena, 2 * size + 1), *out = copy;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at >= 0x80) *out++ = (char)(0xc0 | *at >> 6);
        *out++ = (char)(*at >= 0x80 ? *at & 0xbf : *at);
    }
    *out = '\0';
    return copy;
}

char *md_address_part(const char *text) {
    static const char plain[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-";
    static const char unaccented[] = "AAAAAAACEEEEIIIIDNOOOOOxOUUUUYTsaaaaaaaceeeeiiiidnooooo_ouuuuyty";
    md_buffer part = {};
    for (const unsigned char *at = (const unsigned char *)text, *end = at + strlen(text); at < end;) {
        int32_t character = next_character(&at, end);
        const char *same = character < 0x80 ? memchr(plain, character, sizeof plain - 1) : nullptr;
        if (character > 0xff) /* by number, so that two names in another script stay apart whichever comes first */
            md_buffer_printf(&part, "u%04x", (unsigned)character);
        else
            md_buffer_add(&part, character >= 0xc0 ? &unaccented[character - 0xc0] : same ? same : "_", 1);
    }
    if (!part.size) md_buffer_add_text(&part, "_");
    return md_buffer_text(&part);
}

void md_add_printable(md_buffer *out, const char *text) {
    for (const unsigned char *at = (const unsigned char *)text, *end = at + strlen(text); at < end;) {
        const unsigned char *start = at;
        int32_t character = next_character(&at, end);
        bool is_control = character < 0x20 || (character >= 0x7f && character < 0xa0);
        bool moves_text = (character >= 0x2028 && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
        if (!is_control && !moves_text) md_buffer_add(out, start, at - start);
        for (; (is_control || moves_text) && start < at; start++) md_buffer_printf(out, "\\x%02x", *start);
    }
}
