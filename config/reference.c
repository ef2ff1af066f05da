#include "config/reference.h"
#include "config/value.h"

constexpr size_t COMMENT_WIDTH = 98;

static void add_comment(md_buffer *out, const char *text) {
    while (*text) {
        size_t length = strlen(text);
        const char *space = length > COMMENT_WIDTH ? memrchr(text, ' ', COMMENT_WIDTH) : nullptr;
        if (space) length = space - text;
        md_buffer_printf(out, "# %.*s\n", (int)length, text);
        text += length + (space != nullptr);
    }
}

void md_add_example_file(md_buffer *out) {
    add_comment(out,
                "Settings for motiond. Each line that starts with ; shows a default or an example: remove the ; to "
                "change it. Try the file with `motiond check -c FILE`, then start `motiond -c FILE`, or send a "
                "running daemon SIGHUP. Paths are relative to this file.");
    md_buffer text = {};
    MD_EACH_KIND(kind) {
        md_buffer_add_text(out, "\n\n");
        add_comment(out, kind->help);
        if (kind->label)
            md_buffer_printf(out, ";[%s %s]\n", kind->name, kind->example);
        else
            md_buffer_printf(out, "[%s]\n", kind->name);
        MD_EACH_KEY(key) {
            if (key->section != kind) continue;
            text.size = 0;
            md_buffer_printf(&text, "%s. Takes ", key->help);
            md_value_add_allowed(&text, key);
            md_buffer_add_text(&text, key->restart ? ". Needs a restart." : ".");
            md_buffer_add_text(out, "\n");
            add_comment(out, md_buffer_text(&text));
            md_buffer_printf(out, ";%s = %s\n", key == md_bone_key ? "head" : key->name,
                             key->fallback ? key->fallback : key->example);
        }
    }
    md_buffer_free(&text);
}

void md_add_reference(md_buffer *out) {
    md_buffer_add_text(out, "# Settings reference\n\n[Settings](settings.md) explains the file and how to change it. "
                            "`make generated` writes this page from `config/table.c`.\n");
    MD_EACH_KIND(kind) {
        md_buffer_printf(out, "\n## `[%s%s%s]`\n\n%s\n\n| Key | Default | Takes | Meaning |\n|---|---|---|---|\n",
                         kind->name, kind->label ? " " : "", kind->label ? kind->label : "", kind->help);
        MD_EACH_KEY(key) {
            if (key->section != kind) continue;
            md_buffer_printf(out, "| `%s` | ", key->name);
            if (key->fallback) md_buffer_printf(out, "`%s` ", key->fallback);
            md_buffer_add_text(out, "| ");
            md_value_add_allowed(out, key);
            md_buffer_printf(out, " | %s%s |\n", key->help, key->restart ? ". **Needs a restart**" : "");
        }
    }
}
