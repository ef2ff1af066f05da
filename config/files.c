#include "config/files.h"
#include "proto/text.h"
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *encoding_of(const md_buffer *bytes) {
    if (bytes->size >= 2 && (!memcmp(bytes->data, "\xff\xfe", 2) || !memcmp(bytes->data, "\xfe\xff", 2)))
        return "UTF-16";
    return md_is_utf8(bytes->data, bytes->size) ? "UTF-8" : "WINDOWS-1252";
}

/* Returns nullptr for what is not text. */
static char *decode(md_buffer *bytes) {
    static const char byte_order_mark[] = "\ufeff";
    md_buffer text = {};
    size_t left = bytes->size, room = 3 * left;
    char *in = bytes->data, *out = md_buffer_reserve(&text, room);
    iconv_t converter = iconv_open("UTF-8", encoding_of(bytes));
    if ((intptr_t)converter != -1) {
        iconv(converter, &in, &left, &out, &room);
        iconv_close(converter);
    }
    text.size = out - text.data;
    if (!strncmp(md_buffer_text(&text), byte_order_mark, strlen(byte_order_mark)))
        md_buffer_drop_front(&text, strlen(byte_order_mark));
    if (left || strlen(md_buffer_text(&text)) < text.size) md_buffer_free(&text);
    return text.data;
}

char *md_read_text_file(const char *path, size_t most_bytes, md_error *error) {
    FILE *file = fopen(path, "rbe");
    int failure = file ? 0 : errno;
    md_buffer bytes = {};
    while (!failure && bytes.size <= most_bytes && !feof(file)) {
        bytes.size += fread(md_buffer_reserve(&bytes, BUFSIZ), 1, BUFSIZ, file);
        if (ferror(file)) failure = errno;
    }
    if (file) fclose(file);

    char *text = nullptr;
    if (failure)
        md_fail(error, "cannot read %s: %s", path, strerror(failure));
    else if (bytes.size > most_bytes)
        md_fail(error, "%s is larger than %zu KB", path, most_bytes / 1024);
    else if (!(text = decode(&bytes)))
        md_fail(error, "%s is not plain text: save it as UTF-8", path);
    md_buffer_free(&bytes);
    errno = failure;
    return text;
}

static void make_folders_of(char *path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
}

bool md_replace_file(const char *path, const char *text, md_error *error) {
    char *draft = md_format("%s.XXXXXX", path);
    make_folders_of(draft);
    int file = mkostemp(draft, O_CLOEXEC);
    bool ok = file >= 0 && dprintf(file, "%s", text) >= 0 && !fsync(file) && !rename(draft, path);
    if (!ok) md_fail(error, "cannot write %s: %s", path, strerror(errno));
    if (file >= 0) close(file);
    if (file >= 0 && !ok) unlink(draft);
    free(draft);
    return ok;
}
