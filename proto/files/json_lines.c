#include "proto/files/json_lines.h"
#include "proto/files/array_layouts.h"
#include "proto/json_writer.h"

static bool decode_object(md_decoder *decoder, const cJSON *object) {
    const cJSON *v3 = md_array_layout_to_v3(decoder, object);
    return v3 && md_decode_object(decoder, v3);
}

static bool decode_line(md_decoder *decoder, md_span line) {
    const cJSON *tree = md_json_read(decoder, line.text, line.size);
    if (!cJSON_IsArray(tree)) return tree && decode_object(decoder, tree);
    for (const cJSON *object = tree->child; object; object = object->next)
        if (!decode_object(decoder, object)) return false;
    return true;
}

void md_read_json_lines(md_reader *reader, md_span line) {
    size_t limit_bytes = (size_t)reader->limits.message_bytes;
    if (line.size <= 2 && line.text[line.size - 1] != '}' && line.text[line.size - 1] != ']') {
        md_reader_complain(reader, MD_FAULT_FATAL,
                           "this JSON is spread over several lines: put each frame on one, with jq -c '%s'",
                           line.text[0] == '[' ? ".[]" : ".");
        return;
    }
    do {
        line = md_span_trim(line);
        if (!line.size) continue;
        if (decode_line(&reader->decoder, line))
            md_reader_give_frames(reader);
        else
            md_reader_complain(reader, MD_FAULT_SKIPPED, "%s", reader->decoder.error.text);
    } while (md_reader_line(reader, limit_bytes, &line));
}

void md_json_add_input(md_buffer *out, const md_frame *frame) {
    md_json_add_frame(out, frame, MD_ALL_STREAMS, MD_JSON_EXACT);
    if (frame->gyroscope_scale == 1) return;
    out->size--;
    md_buffer_add_text(out, ",\"gyroscopeScale\":");
    md_json_add_number(out, frame->gyroscope_scale);
    md_buffer_add_text(out, "}");
}
