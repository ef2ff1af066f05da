/* Text that devices send, made safe for the places where it goes. */
#pragma once
#include "proto/memory.h"

bool md_is_utf8(const char *text, size_t size);
/* The text itself if it is UTF-8, else a copy in the arena read as Latin-1, which is how osc-js writes. */
const char *md_utf8(md_arena *arena, const char *text);
/* A new string of A-Z a-z 0-9 _ - that stands for the UTF-8 `text` in an OSC address. It is never empty. */
char *md_address_part(const char *text);
/* Appends text for a terminal or a log, with control characters and broken UTF-8 written as \xNN. */
void md_add_printable(md_buffer *out, const char *text);
