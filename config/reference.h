/* The settings table as documents. */
#pragma once
#include "proto/memory.h"

/* A settings file that explains every key and changes none. */
void md_add_example_file(md_buffer *out);
/* Markdown. */
void md_add_reference(md_buffer *out);
