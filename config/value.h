/* The text of a setting, as each type reads it. */
#pragma once
#include "config/table.h"

/* Reads `text` into `field`, whose type is the key's, or only checks it if that is nullptr. Returns the same value in
 * its usual spelling, or nullptr on a mistake. What both point to is in the arena. */
const char *md_value_read(const md_key *key, const char *text, void *field, md_arena *arena, md_error *error);
/* Appends what the key allows, in words. */
void md_value_add_allowed(md_buffer *out, const md_key *key);
void md_add_endpoint(md_buffer *out, md_endpoint endpoint);
