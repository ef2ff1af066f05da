#include "proto/files/reader.h"
#include "proto/files/csv.h"
#include "proto/files/json_lines.h"
#include "proto/files/mubu.h"
#include "proto/files/recording.h"

constexpr int MAX_TITLE_LINES = 100;

bool md_reader_report(md_reader *reader, md_fault fault) {
    reader->complain(reader->context, fault, reader->file.line, reader->why.text);
    reader->stopped |= fault == MD_FAULT_FATAL;
    return false;
}

bool md_reader_line(md_reader *reader, size_t limit_bytes, md_span *line) {
    while (!reader->stopped) {
        md_line_status status = md_text_file_line(&reader->file, limit_bytes, line);
        if (status != MD_LINE_TOO_LONG) return status == MD_LINE_READ;
        md_reader_complain(reader, MD_FAULT_SKIPPED, "the line is longer than the limit of %zu bytes", limit_bytes);
    }
    return false;
}

void md_reader_give(md_reader *reader, const md_file_entry *entry) {
    reader->stopped = reader->stopped || !reader->take(reader->context, entry);
}

void md_reader_give_frames(md_reader *reader) {
    for (md_frame *frame = reader->decoder.frames, *next; frame; frame = next) {
        next = frame->next;
        double time_s = md_arrivals_next(&reader->arrivals, frame, reader->timeout_s, reader->limits.devices);
        md_reader_give(reader, &(md_file_entry){MD_ENTRY_FRAME, time_s, frame, .origin = {MD_LOCALHOST}});
    }
}

static bool starts_json(md_span line) {
    if (!md_span_starts(line, "[")) return md_span_starts(line, "{");
    md_span rest = md_span_trim((md_span){line.text + 1, line.size - 1});
    return !rest.size || rest.text[0] == '{' || rest.text[0] == ']';
}

/* What a file that is not text seems to be, and what to do about it; nullptr for text. */
static const char *binary_advice(md_span start) {
    if (md_span_starts(start, "\x1f\x8b")) return "it is compressed: pipe it through zcat, and name - as the file";
    if (md_span_starts(start, "PK\3\4") || md_span_starts(start, "\xd0\xcf\x11\xe0"))
        return "it is a workbook or an archive: save the sheet as CSV, or unpack it";
    return memchr(start.text, '\0', start.size < 4 ? start.size : 4) ? "it is not text: save it as UTF-8" : nullptr;
}

static void read_lines(md_reader *reader) {
    long title_line = 0;
    md_error nearest = {};
    md_span line;
    /* A recording's first line may pass the usual limit, and each format checks its own. */
    while (reader->file.line < MAX_TITLE_LINES && md_reader_line(reader, MD_RECORDING_LINE_BYTES, &line)) {
        md_span content = md_span_trim(line);
        if (!content.size) continue;
        if (starts_json(content)) {
            if (title_line) reader->complain(reader->context, MD_FAULT_SKIPPED, title_line, "this is not JSON");
            (md_is_recording(content) ? md_read_recording : md_read_json_lines)(reader, content);
            return;
        }
        if (md_read_csv(reader, line, &nearest)) return;
        if (!title_line) title_line = reader->file.line;
    }
    if (!title_line || reader->stopped || reader->file.failed) return;
    reader->complain(reader->context, MD_FAULT_FATAL, nearest.text[0] ? 0 : title_line,
                     nearest.text[0] ? nearest.text
                                     : "this is neither JSON lines, MuBu JSON, nor CSV with a header that names the "
                                       "columns timestamp, ax, ay and az");
}

void md_read_file(md_reader *reader) {
    reader->decoder.limits = reader->limits;
    const char *advice = binary_advice(md_text_file_peek(&reader->file, 4));
    if (advice)
        md_reader_complain(reader, MD_FAULT_FATAL, "%s", advice);
    else if (md_is_mubu(&reader->file))
        md_read_mubu(reader);
    else
        read_lines(reader);

    reader->file.line = 0;
    if (reader->file.error.text[0]) md_reader_complain(reader, MD_FAULT_FATAL, "%s", reader->file.error.text);
    if (reader->arrivals.rate_assumed)
        md_reader_complain(reader, MD_FAULT_WARNING,
                           "samples with neither a timestamp nor a frequency were taken to be at %g Hz",
                           MD_ASSUMED_RATE_HZ);
    if (reader->arrivals.seems_seconds)
        md_reader_complain(reader, MD_FAULT_FATAL,
                           "the timestamps seem to be seconds, so the results are wrong: they must be milliseconds");
    md_arrivals_free(&reader->arrivals);
    md_decoder_free(&reader->decoder);
    md_text_file_free(&reader->file);
}
