#include "config/ini.h"
#include "config/words.h"
#include <ini.h>
#include <stdio.h>

/* inih cuts lines at 199 bytes and section names at 49, joins indented lines, and knows no quotes. So it is handed
 * each line unindented and only as far as the equals sign, while values and headers are kept whole here. */
typedef struct {
    md_sheet *sheet;
    md_source source;
    const char *rest; /* of the text */
    int line_number;
    md_arena scratch; /* for one line */
    md_buffer place;
    const char *line, *value;
    md_section *section;
    bool awaits_key, failed;
    md_error *error;
} parser;

static bool is_comment(const char *text) { return !*text || *text == ';' || *text == '#'; }

static md_source source_of_line(const parser *ini) {
    return (md_source){ini->source.layer, ini->place.data, ini->source.folder};
}

/* The header ends at the first bracket, outside quotes, that only a comment follows. */
static bool open_section(parser *ini) {
    const char *end = ini->line + strcspn(ini->line, "\"]");
    md_unquoted(&ini->scratch, &end);
    while ((end = strchr(end, ']')) && !is_comment(md_skip_blanks(end + 1))) end++;
    if (!end) return md_fail(ini->error, "%s: \"%.100s\" must end with ]", ini->place.data, ini->line);
    const char *header = md_arena_text(&ini->scratch, ini->line + 1, end - ini->line - 1);
    return (ini->section = md_sheet_open(ini->sheet, header, source_of_line(ini), ini->error));
}

static char *next_line(char *out, int room, void *user) {
    parser *ini = user;
    if (ini->failed || ini->awaits_key || !*ini->rest) return nullptr;
    md_arena_reset(&ini->scratch);
    size_t length = strcspn(ini->rest, "\r\n");
    ini->line = md_trimmed(&ini->scratch, ini->rest, length);
    ini->rest += length;
    ini->rest += *ini->rest == '\r';
    ini->rest += *ini->rest == '\n';
    ini->place.size = 0;
    md_buffer_printf(&ini->place, "%s:%d", ini->source.place, ++ini->line_number);

    *out = '\0';
    if (ini->line[0] == '[') {
        ini->failed = !open_section(ini);
    } else if (!is_comment(ini->line)) {
        length = strcspn(ini->line, "=:");
        length += ini->line[length] != '\0';
        ini->value = ini->line + length;
        ini->awaits_key = true;
        snprintf(out, room, "%.*s", (int)length, ini->line);
    }
    return out;
}

/* Without its quotes and the comment after it. The quotes of a list's items stay. */
static const char *bare_value(parser *ini) {
    const char *start = md_skip_blanks(ini->value), *end = start, *quoted = md_unquoted(&ini->scratch, &end);
    if (quoted && is_comment(md_skip_blanks(end))) return quoted;
    for (end = quoted ? end : ini->value; *end;) {
        const char *word = md_skip_blanks(end);
        if (word > end && is_comment(word)) break;
        end = word + 1;
    }
    return md_arena_text(&ini->scratch, ini->value, end - ini->value);
}

static int take_key(void *user, const char *, const char *name, const char *) {
    parser *ini = user;
    name = md_trimmed(&ini->scratch, name, strlen(name));
    md_source source = source_of_line(ini);
    ini->awaits_key = false;
    ini->failed = ini->section ? !md_section_put(ini->sheet, ini->section, name, bare_value(ini), source, ini->error)
                               : !md_sheet_put(ini->sheet, name, bare_value(ini), source, nullptr, ini->error);
    return !ini->failed;
}

bool md_ini_read(md_sheet *sheet, const char *text, md_source source, md_error *error) {
    parser ini = {.sheet = sheet, .source = source, .rest = text, .error = error};
    ini_parse_stream(next_line, &ini, take_key, &ini);
    if (ini.awaits_key)
        md_fail(error, "%s: \"%.100s\" is neither KEY = VALUE, a [section] nor a # comment", ini.place.data, ini.line);
    md_arena_free(&ini.scratch);
    md_buffer_free(&ini.place);
    return !ini.failed && !ini.awaits_key;
}

void md_ini_add_header(md_buffer *out, const md_section *section) {
    md_buffer_printf(out, section->label ? "[%s " : "[%s", section->kind->name);
    if (section->label) md_add_quoted(out, section->label, "\"]");
    md_buffer_add_text(out, "]\n");
}

void md_ini_add_value(md_buffer *out, const char *name, const char *value) {
    md_buffer_printf(out, "%s = ", name);
    md_add_quoted(out, value, ";#");
}
