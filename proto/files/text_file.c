#include "proto/files/text_file.h"
#include <errno.h>
#include <unistd.h>

constexpr size_t READ_BYTES = 64 * 1024;

static void fail(md_text_file *file, const char *why) {
    md_fail(&file->error, "%s", why);
    file->failed = file->ended = true;
}

static void convert_utf16(md_text_file *file) {
    size_t left = file->wide.size, room = 2 * left;
    char *in = file->wide.data, *out = md_buffer_reserve(&file->text, room);
    if (iconv(file->from_utf16, &in, &left, &out, &room) == (size_t)-1 && errno == EILSEQ)
        fail(file, "the file starts as UTF-16 text but does not go on so");
    file->text.size = (size_t)(out - file->text.data);
    md_buffer_drop_front(&file->wide, file->wide.size - left);
}

/* Windows programs announce UTF-16 with a byte order mark. */
static void learn_encoding(md_text_file *file) {
    md_span start = {file->text.data, file->text.size};
    file->encoding_known = true;
    if (!md_span_starts(start, "\xff\xfe") && !md_span_starts(start, "\xfe\xff")) return;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1) {
        fail(file, "this system cannot read UTF-16: save the file as UTF-8");
        return;
    }
    file->from_utf16 = converter;
    file->wide = file->text;
    file->text = (md_buffer){};
}

static void read_more(md_text_file *file) {
    if (file->before_read && !file->before_read(file->context, file->bytes_read)) {
        fail(file, "");
        return;
    }
    md_buffer_drop_front(&file->text, file->taken);
    file->taken = 0;
    md_buffer *target = file->from_utf16 ? &file->wide : &file->text;
    ssize_t count = read(file->descriptor, md_buffer_reserve(target, READ_BYTES), READ_BYTES);
    if (count < 0 && errno != EINTR) fail(file, strerror(errno));
    if (count == 0) file->ended = true;
    if (count <= 0) return;
    target->size += (size_t)count;
    file->bytes_read += (uint64_t)count;
    if (!file->encoding_known && file->bytes_read >= 2) learn_encoding(file);
    if (file->from_utf16) convert_utf16(file);
}

static md_span waiting(md_text_file *file) {
    md_buffer_reserve(&file->text, 0);
    return (md_span){file->text.data + file->taken, file->text.size - file->taken};
}

md_span md_text_file_peek(md_text_file *file, size_t size) {
    while (!file->ended && waiting(file).size < size) read_more(file);
    return waiting(file);
}

/* The first line shows how lines end: Excel for Mac still offers a lone CR. */
static const char *find_line_end(md_text_file *file, md_span text) {
    for (size_t i = 0; !file->line_end && i < text.size; i++) {
        if (text.text[i] == '\n') file->line_end = '\n';
        if (i && text.text[i - 1] == '\r' && text.text[i] != '\n' && text.text[i] != '\r') file->line_end = '\r';
    }
    return file->line_end ? memchr(text.text, file->line_end, text.size) : nullptr;
}

md_line_status md_text_file_line(md_text_file *file, size_t limit_bytes, md_span *line) {
    constexpr size_t MARKS_BYTES = 5; /* a byte order mark and a line end */
    bool too_long = false;
    const char *end;
    while (*line = waiting(file), !(end = find_line_end(file, *line)) && !file->ended) {
        if (line->size > limit_bytes + MARKS_BYTES) {
            too_long = true;
            md_text_file_take(file, line->size);
        }
        read_more(file);
    }
    if (!end && (file->failed || (!line->size && !too_long))) return MD_LINE_NONE;
    if (end) line->size = (size_t)(end - line->text);
    md_text_file_take(file, line->size + (end != nullptr));
    file->line++;
    file->unterminated = !end;
    while (line->size && line->text[line->size - 1] == '\r') line->size--;
    /* On any line, since files get joined. */
    while (md_span_starts(*line, "\xef\xbb\xbf")) *line = (md_span){line->text + 3, line->size - 3};
    return too_long || line->size > limit_bytes ? MD_LINE_TOO_LONG : MD_LINE_READ;
}

void md_text_file_free(md_text_file *file) {
    if (file->from_utf16) iconv_close(file->from_utf16);
    md_buffer_free(&file->text);
    md_buffer_free(&file->wide);
}

static bool is_space(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

md_span md_span_trim(md_span span) {
    for (;;) {
        if (span.size && is_space(span.text[0]))
            span = (md_span){span.text + 1, span.size - 1};
        else if (span.size && is_space(span.text[span.size - 1]))
            span.size--;
        else if (md_span_starts(span, "\u00a0"))
            span = (md_span){span.text + 2, span.size - 2};
        else if (span.size >= 2 && !memcmp(span.text + span.size - 2, "\u00a0", 2))
            span.size -= 2;
        else
            return span;
    }
}
