/* Settings in INI form. */
#pragma once
#include "config/sheet.h"

/* Adds what the text says to the sheet. The source's place is the name of the file. */
[[nodiscard]] bool md_ini_read(md_sheet *sheet, const char *text, md_source source, md_error *error);
/* These append text that reads back the same. The second leaves its line open. */
void md_ini_add_header(md_buffer *out, const md_section *section);
void md_ini_add_value(md_buffer *out, const char *name, const char *value);
