/* From the text of all sources together to the settings in force. */
#pragma once
#include "config/sheet.h"

/* Takes the sheet over, fills in the defaults, and checks what no key can tell alone. nullptr on a mistake. */
md_settings *md_settings_resolve(md_sheet *sheet, const char *state_dir, md_error *error);
/* Only until the settings are handed out. */
void md_settings_add_warning(md_settings *settings, const char *text);

/* Every key in force, with its source. */
const md_sheet *md_settings_sheet(const md_settings *settings);
/* Whether a section is in force: an output that was removed is not. */
bool md_section_in_force(const md_section *section);
