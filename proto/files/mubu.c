/* An export is one object that holds each track whole, one after the other, and cJSON would need forty times its size.
 * So it is scanned once, its numbers go to a scratch file, and the tracks are then read from there side by side. */
#include "proto/files/mubu.h"
#include "proto/files/array_layouts.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

constexpr size_t HEAD_BYTES = 4096; /* within which an export names its format */
constexpr int MAX_BUFFERS = 4096;
constexpr double HEAVIEST_MEAN_G = 6;

bool md_is_mubu(md_text_file *file) {
    md_span head = md_text_file_peek(file, 1);
    for (size_t had = 0; head.size > had && head.size < HEAD_BYTES;) {
        had = head.size;
        const char *end = memchr(head.text, '\n', head.size);
        md_span first = md_span_trim((md_span){head.text, end ? (size_t)(end - head.text) : 0});
        if (end && !(first.size && first.text[first.size - 1] == '{')) break;
        head = md_text_file_peek(file, had + 1);
    }
    /* Only keys of the outer object count, since a device may send any text. */
    const char *end = head.text + (head.size < HEAD_BYTES ? head.size : HEAD_BYTES);
    const char *outer = memchr(head.text, '{', (size_t)(end - head.text));
    if (!outer) return false;
    const char *inner = memchr(outer + 1, '{', (size_t)(end - outer - 1));
    md_span keys = {outer, (size_t)((inner ? inner : end) - outer)};
    return md_span_holds(keys, "\"tracks\":") ||
           (md_span_holds(keys, "\"format\"") && md_span_holds(keys, "\"mubujson1\""));
}

/* A run of doubles in the scratch file. */
typedef struct {
    size_t first, count;
} run;

typedef struct {
    double size, rate_hz, offset_ms, columns, rows; /* NAN where the file is silent */
    run data, time_tags;
    long line;
} buffer;

typedef struct {
    md_reader *reader;
    md_span rest;  /* of what the file has waiting */
    char text[64]; /* the start of the last string or word */
    FILE *scratch;
    size_t scratch_count;
    md_buffer accelerometer, gyroscope; /* a `buffer` for each of the track's */
} scanner;

/* The next byte, or EOF. */
static int look(scanner *scan) {
    if (!scan->rest.size) scan->rest = md_text_file_peek(&scan->reader->file, 1);
    return scan->rest.size ? (unsigned char)scan->rest.text[0] : EOF;
}

static void step(scanner *scan) {
    scan->reader->file.line += scan->rest.text[0] == '\n';
    scan->rest = (md_span){scan->rest.text + 1, scan->rest.size - 1};
    md_text_file_take(&scan->reader->file, 1);
}

static int next_token(scanner *scan) {
    while (look(scan) != EOF && look(scan) <= ' ') step(scan);
    return look(scan);
}

static bool accept(scanner *scan, char token) {
    if (next_token(scan) != token) return false;
    step(scan);
    return true;
}

static bool expected(scanner *scan, const char *what) {
    if (scan->reader->stopped || scan->reader->file.failed) return false;
    if (look(scan) == EOF) return md_reader_complain(scan->reader, MD_FAULT_FATAL, "the MuBu export is cut short");
    return md_reader_complain(scan->reader, MD_FAULT_FATAL, "%s was expected here in the MuBu export", what);
}

/* A string or a bare word, into `text`. */
static bool scan_scalar(scanner *scan) {
    size_t length = 0;
    bool quoted = accept(scan, '"'), escaped = false;
    for (int c; (c = look(scan)) != EOF && (quoted ? escaped || c != '"' : c > ' ' && !strchr(",:[]{}", c));) {
        escaped = !escaped && c == '\\';
        if (length + 1 < sizeof scan->text) scan->text[length++] = (char)c;
        step(scan);
    }
    scan->text[length] = '\0';
    return (quoted ? accept(scan, '"') : length > 0) || expected(scan, "a value");
}

static bool scan_number(scanner *scan, double *number) {
    char *end;
    if (!scan_scalar(scan)) return false;
    *number = strtod(scan->text, &end);
    return (end != scan->text && !*end && isfinite(*number)) || expected(scan, "a finite number");
}

static bool skip_value(scanner *scan) {
    size_t depth = 0;
    do {
        if (accept(scan, '[') || accept(scan, '{'))
            depth++;
        else if (depth && (accept(scan, ']') || accept(scan, '}')))
            depth--;
        else if (!(depth && (accept(scan, ',') || accept(scan, ':'))) && !scan_scalar(scan))
            return false;
    } while (depth);
    return true;
}

/* Calls `element` for each item of an array, or with `is_object` for each value, its key being in `text`. */
static bool scan_list(scanner *scan, bool is_object, bool (*element)(scanner *, void *), void *into) {
    char close = is_object ? '}' : ']';
    if (!accept(scan, is_object ? '{' : '[')) return expected(scan, is_object ? "an object" : "an array");
    if (accept(scan, close)) return true;
    do {
        if (is_object && !(scan_scalar(scan) && accept(scan, ':'))) return expected(scan, "a key");
        if (!element(scan, into)) return false;
    } while (accept(scan, ','));
    return accept(scan, close) || expected(scan, "a comma");
}

static bool scratch_failed(scanner *scan) {
    return md_reader_complain(scan->reader, MD_FAULT_FATAL, "cannot use a temporary file: %s", strerror(errno));
}

static bool spill_number(scanner *scan, void *into) {
    double number;
    if (!scan_number(scan, &number)) return false;
    scan->scratch_count++;
    ((run *)into)->count++;
    return fwrite(&number, sizeof number, 1, scan->scratch) == 1 || scratch_failed(scan);
}

static bool buffer_member(scanner *scan, void *into) {
    buffer *b = into;
    const char *key = scan->text;
    double *number = !strcmp(key, "size")           ? &b->size
                     : !strcmp(key, "sampleRate")   ? &b->rate_hz
                     : !strcmp(key, "sampleOffset") ? &b->offset_ms
                     : !strcmp(key, "mxCols")       ? &b->columns
                     : !strcmp(key, "mxRows")       ? &b->rows
                                                    : nullptr;
    run *numbers = !strcmp(key, "mxData") ? &b->data : !strcmp(key, "timeTags") ? &b->time_tags : nullptr;
    if (!numbers) return number ? scan_number(scan, number) : skip_value(scan);
    *numbers = (run){scan->scratch_count, 0};
    return scan_list(scan, false, spill_number, numbers);
}

static bool track_buffer(scanner *scan, void *into) {
    md_buffer *buffers = into;
    if (buffers->size == MAX_BUFFERS * sizeof(buffer))
        return md_reader_complain(scan->reader, MD_FAULT_FATAL, "a track has more than %d buffers", MAX_BUFFERS);
    next_token(scan);
    buffer fresh = {NAN, NAN, 0, 3, 1, .line = scan->reader->file.line};
    if (!scan_list(scan, true, buffer_member, &fresh)) return false;
    md_buffer_add(buffers, &fresh, sizeof fresh);
    return true;
}

typedef struct {
    bool named;
    md_buffer *wanted_as, buffers;
} track;

static bool track_member(scanner *scan, void *into) {
    track *t = into;
    if (!strcmp(scan->text, "buffers") && (!t->named || t->wanted_as))
        return scan_list(scan, false, track_buffer, &t->buffers);
    if (strcmp(scan->text, "name")) return skip_value(scan);
    t->named = scan_scalar(scan);
    t->wanted_as = !strcasecmp(scan->text, "accelerometer") ? &scan->accelerometer
                   : !strcasecmp(scan->text, "gyroscope")   ? &scan->gyroscope
                                                            : nullptr;
    return t->named && (!t->wanted_as || !t->wanted_as->size ||
                        md_reader_complain(scan->reader, MD_FAULT_FATAL, "two tracks are named %s", scan->text));
}

static bool scan_track(scanner *scan, void *) {
    track t = {};
    bool good = scan_list(scan, true, track_member, &t);
    if (t.wanted_as) md_buffer_add(t.wanted_as, t.buffers.data, t.buffers.size);
    md_buffer_free(&t.buffers);
    return good;
}

static bool export_member(scanner *scan, void *) {
    return strcmp(scan->text, "tracks") ? skip_value(scan) : scan_list(scan, false, scan_track, nullptr);
}

/* Reads a run from the scratch file. */
typedef struct {
    run rest;
    double block[512];
    size_t taken, count;
} cursor;

static double next_number(scanner *scan, cursor *at) {
    if (at->taken == at->count) {
        at->taken = 0;
        at->count = at->rest.count < MD_COUNT(at->block) ? at->rest.count : MD_COUNT(at->block);
        off_t offset = (off_t)(at->rest.first * sizeof(double));
        if (pread(fileno(scan->scratch), at->block, at->count * sizeof(double), offset) < 0) scratch_failed(scan);
        at->rest = (run){at->rest.first + at->count, at->rest.count - at->count};
    }
    return at->block[at->taken++];
}

/* The rows of one buffer, and the next of them. */
typedef struct {
    const buffer *buffer;
    md_stream stream;
    cursor data, time_tags;
    size_t count, taken;
    double time_ms;
    md_vec3 value;
} rows;

static bool next_row(scanner *scan, rows *r) {
    if (r->taken == r->count) return false;
    r->time_ms = r->buffer->time_tags.count ? next_number(scan, &r->time_tags)
                                            : r->buffer->offset_ms + (double)r->taken * 1000 / r->buffer->rate_hz;
    double x = next_number(scan, &r->data), y = next_number(scan, &r->data), z = next_number(scan, &r->data);
    r->value = md_from_array(MD_API_RIOT_V2_ARRAY, r->stream, (md_vec3){x, y, z});
    r->taken++;
    return true;
}

static bool open_rows(scanner *scan, const buffer *b, md_stream stream, rows *r) {
    const char *name = md_stream_table[stream].name;
    size_t count = b->data.count / 3;
    *r = (rows){b, stream, {.rest = b->data}, {.rest = b->time_tags}, .count = count};
    scan->reader->file.line = b->line;
    if (b->columns * b->rows != 3)
        return md_reader_complain(scan->reader, MD_FAULT_FATAL, "the track %s has %g values a sample, not 3", name,
                                  b->columns * b->rows);
    if (b->data.count % 3 || b->size < 0 || b->size > (double)count)
        return md_reader_complain(scan->reader, MD_FAULT_FATAL, "the mxData of %s does not hold `size` whole samples",
                                  name);
    if (!isnan(b->size)) r->count = (size_t)b->size;
    if (b->time_tags.count ? b->time_tags.count < r->count : r->count && !(b->rate_hz > 0))
        return md_reader_complain(scan->reader, MD_FAULT_FATAL,
                                  "the track %s has neither a sampleRate nor a time tag for each sample", name);
    return true;
}

/* An export does not say its units. */
static bool check_units(scanner *scan, rows accelerometer) {
    double sum = 0;
    while (next_row(scan, &accelerometer)) sum += md_length(accelerometer.value) / MD_G;
    return sum <= HEAVIEST_MEAN_G * (double)accelerometer.count ||
           md_reader_complain(scan->reader, MD_FAULT_FATAL,
                              "the accelerometer averages %.3g, so it is not in g as an R-IoT 2 sends it",
                              sum / (double)accelerometer.count);
}

/* Each accelerometer row takes the gyroscope's nearest. */
static void give_buffer(scanner *scan, const buffer *accelerometer_buffer, const buffer *gyroscope_buffer) {
    rows accelerometer, gyroscope = {};
    if (!open_rows(scan, accelerometer_buffer, MD_ACCELEROMETER, &accelerometer) || !check_units(scan, accelerometer) ||
        (gyroscope_buffer && !open_rows(scan, gyroscope_buffer, MD_GYROSCOPE, &gyroscope)))
        return;
    md_reader *reader = scan->reader;
    md_vec3 rate = {};
    double rate_ms = INFINITY;
    for (bool more = next_row(scan, &gyroscope); !reader->stopped && next_row(scan, &accelerometer);) {
        double now_ms = accelerometer.time_ms;
        for (; more && fabs(gyroscope.time_ms - now_ms) <= fabs(rate_ms - now_ms); more = next_row(scan, &gyroscope)) {
            rate = gyroscope.value;
            rate_ms = gyroscope.time_ms;
        }
        md_decoder_reset(&reader->decoder);
        md_frame *frame = md_decoder_add_frame(&reader->decoder, "riot", "0", MD_DIALECT_RIOT_V2_BITALINO);
        frame->timestamp_ms = now_ms;
        if (!accelerometer_buffer->time_tags.count) frame->frequency_hz = accelerometer_buffer->rate_hz;
        md_frame_set_vec3(frame, MD_ACCELEROMETER, accelerometer.value);
        if (gyroscope.count) md_frame_set_vec3(frame, MD_GYROSCOPE, rate);
        if (md_decoder_finish(&reader->decoder, frame))
            md_reader_give_frames(reader);
        else
            md_reader_complain(reader, MD_FAULT_SKIPPED, "sample %zu: %s", accelerometer.taken,
                               reader->decoder.error.text);
    }
}

static void give_tracks(scanner *scan) {
    const buffer *accelerometer = (void *)scan->accelerometer.data, *gyroscope = (void *)scan->gyroscope.data;
    size_t count = scan->accelerometer.size / sizeof(buffer), gyroscope_count = scan->gyroscope.size / sizeof(buffer);
    scan->reader->file.line = 0;
    if (!count) md_reader_complain(scan->reader, MD_FAULT_FATAL, "the MuBu export has no track named accelerometer");
    if (count && !gyroscope_count)
        md_reader_complain(scan->reader, MD_FAULT_WARNING, "the MuBu export has no track named gyroscope");
    for (size_t i = 0; i < count && !scan->reader->stopped; i++)
        give_buffer(scan, &accelerometer[i], i < gyroscope_count ? &gyroscope[i] : nullptr);
}

void md_read_mubu(md_reader *reader) {
    scanner scan = {reader, .scratch = tmpfile()};
    if (!scan.scratch) {
        scratch_failed(&scan);
        return;
    }
    reader->file.line = 1;
    while (look(&scan) != EOF && look(&scan) != '{') step(&scan); /* a byte order mark */
    if (scan_list(&scan, true, export_member, nullptr) && (next_token(&scan) == EOF || expected(&scan, "the end")) &&
        (!fflush(scan.scratch) || scratch_failed(&scan)))
        give_tracks(&scan);
    fclose(scan.scratch);
    md_buffer_free(&scan.accelerometer);
    md_buffer_free(&scan.gyroscope);
}
