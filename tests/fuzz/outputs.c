#include "tests/fuzz/outputs.h"
#include "proto/files/array_layouts.h"
#include "proto/files/csv.h"
#include "proto/json_writer.h"
#include "proto/text.h"
#include "tests/fuzz/fuzz.h"
#include <arpa/inet.h>

/* Each of these returns the end of what it has read, or nullptr. */

static const char *skip_space(const char *at) { return at ? at + strspn(at, " \t\r\n") : nullptr; }

static const char *skip_digits(const char *at) {
    size_t count = at ? strspn(at, "0123456789") : 0;
    return count ? at + count : nullptr;
}

static const char *skip_number(const char *at) {
    at += *at == '-';
    at = *at == '0' ? at + 1 : skip_digits(at);
    if (at && *at == '.') at = skip_digits(at + 1);
    if (at && (*at == 'e' || *at == 'E')) at = skip_digits(at + 1 + (at[1] == '+' || at[1] == '-'));
    return at;
}

static const char *skip_string(const char *at) {
    if (*at++ != '"') return nullptr;
    for (; *at != '"'; at++) {
        if ((unsigned char)*at < ' ') return nullptr;
        if (*at != '\\') continue;
        at++;
        if (*at == 'u' ? strspn(at + 1, "0123456789abcdefABCDEF") < 4 : !*at || !strchr("\"\\/bfnrt", *at))
            return nullptr;
    }
    return at + 1;
}

static const char *skip_value(const char *at) {
    at = skip_space(at);
    if (!strncmp(at, "true", 4) || !strncmp(at, "null", 4)) return at + 4;
    if (!strncmp(at, "false", 5)) return at + 5;
    if (*at != '{' && *at != '[') return *at == '"' ? skip_string(at) : skip_number(at);
    char close = *at == '{' ? '}' : ']';
    if (*skip_space(at + 1) == close) return skip_space(at + 1) + 1;
    do {
        if (close == '}' && (!(at = skip_space(skip_string(skip_space(at + 1)))) || *at != ':')) return nullptr;
        at = skip_space(skip_value(at + 1));
    } while (at && *at == ',');
    return at && *at == close ? at + 1 : nullptr;
}

void fuzz_check_json(const char *text, size_t size) {
    REQUIRE(md_is_utf8(text, size) && skip_space(skip_value(text)) == text + size, "not JSON: %s", text);
}

static bool read_message(const char *packet, size_t size, fuzz_osc_visitor *visit, void *context) {
    size_t types_at = (strnlen(packet, size) & ~3U) + 4;
    if (types_at >= size || *packet != '/' || !memchr(packet + types_at, 0, size - types_at)) return false;
    const char *types = packet + types_at + (packet[types_at] == ',');
    lo_message message =
        types[strspn(types, "fidhsSTFNI")] ? nullptr : lo_message_deserialise((void *)packet, size, nullptr);
    if (!message) return false;
    visit(context, packet, message);
    lo_message_free(message);
    return true;
}

bool fuzz_liblo_read(const char *packet, size_t size, fuzz_osc_visitor *visit, void *context) {
    if (size % 4) return false;
    if (size < 16 || memcmp(packet, "#bundle", 8)) return read_message(packet, size, visit, context);
    for (size_t at = 16; at < size;) {
        uint32_t word;
        memcpy(&word, packet + at, sizeof word);
        at += sizeof word;
        if (ntohl(word) > size - at || !fuzz_liblo_read(packet + at, ntohl(word), visit, context)) return false;
        at += ntohl(word);
    }
    return true;
}

static void check_message(void *, const char *address, lo_message message) {
    static const char plain[] = "/-_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    REQUIRE(!address[strspn(address, plain)] && !strstr(address, "//") && address[strlen(address) - 1] != '/',
            "a bad address: %s", address);
    const char *types = lo_message_get_types(message);
    for (int i = 0; types[i]; i++) {
        const void *argument = lo_message_get_argv(message)[i];
        REQUIRE(types[i] == 'i' || (types[i] == 'f' && isfinite(*(const float *)argument)) ||
                    (types[i] == 's' && md_is_utf8(argument, strlen(argument))),
                "argument %d of %s ,%s is no int, finite float or UTF-8 text", i + 1, address, types);
    }
}

/* Another daemon may refuse a frame for its size, but must understand it. */
static void check_understood(const md_decoder *decoder, bool decoded, const char *what) {
    REQUIRE((decoded && !decoder->skipped) ||
                (decoder->refusal != MD_REFUSED_MALFORMED && decoder->refusal != MD_REFUSED_UNKNOWN),
            "the output is not valid input (%s): %s", decoder->error.text, what);
}

static void check_osc(const md_frame *frame, md_osc_sender *sender, md_decoder *downstream) {
    md_osc_writer writer = {};
    for (int shape = 0; shape < MD_SHAPE_COUNT; shape++) {
        bool varies = frame->control_count % 2;
        md_osc_encode(&writer, sender, frame,
                      (md_osc_format){shape, MD_ALL_STREAMS, varies, varies, MD_OSC_NETWORK_BYTES});
        const char *at = writer.bytes.data;
        for (size_t i = 0; i < md_osc_count(&writer); i++) {
            size_t size = md_osc_datagrams(&writer)[i].size;
            REQUIRE(fuzz_liblo_read(at, size, check_message, nullptr), "liblo refuses %s", md_shape_names[shape]);
            if (shape == MD_SHAPE_V3) check_understood(downstream, md_decode_osc(downstream, at, size), "OSC");
            at += size;
        }
    }
    md_osc_writer_free(&writer);
}

static void check_text(const md_frame *frame, md_decoder *downstream) {
    md_buffer text = {};
    md_json_add_frame(&text, frame, MD_ALL_STREAMS, MD_JSON_ROUNDED);
    fuzz_check_json(md_buffer_text(&text), text.size);
    check_understood(downstream, md_decode_json(downstream, text.data, text.size), text.data);
    text.size = 0;
    md_array_layout_add_frame(&text, frame, MD_API_RIOT_V2_ARRAY);
    fuzz_check_json(md_buffer_text(&text), text.size);

    md_csv_writer table = {.streams = MD_ALL_STREAMS};
    if (frame->rig) md_csv_add_rig(&table, frame->rig);
    md_csv_add_row(&table, &text, frame);
    REQUIRE(md_is_utf8(text.data, text.size), "the CSV is not UTF-8");
    md_csv_writer_free(&table);
    md_buffer_free(&text);
}

/* The encoders hide a NaN, as null or as the largest float, so it is looked for before them. */
static void check_numbers(const md_frame *frame) {
    REQUIRE(isfinite(frame->timestamp_ms), "the frame has no time");
    MD_EACH_STREAM(stream, frame->present & ~MD_BIT(MD_CONTROL)) {
        const md_stream_info *info = &md_stream_table[stream];
        int messages = stream == MD_IK                  ? frame->bone_count
                       : stream == MD_STROKE_POINT      ? frame->stroke.point_count
                       : stream == MD_STROKE_PREDICTION ? frame->stroke.prediction_count > 0
                                                        : 1;
        int fields = stream == MD_BATTERY ? 2 : info->field_count; /* a battery's times may be unknown */
        for (int index = 0; index < messages; index++) {
            double values[MD_MAX_FIELDS];
            md_stream_values(frame, stream, index, values);
            for (int i = 0; i < fields; i++)
                REQUIRE(isfinite(values[i]), "%s has %s = %g", info->name, info->fields[i].name, values[i]);
        }
        if (stream >= MD_READING_COUNT) continue;
        REQUIRE(isfinite(frame->readings[stream].timestamp_ms + frame->readings[stream].frequency_hz),
                "%s has no time or no frequency", info->name);
    }
}

void fuzz_check_frame(const md_frame *frame, md_osc_sender *sender) {
    check_numbers(frame);
    if (!sender) return;
    constexpr int AMPLE = 1 << 24;
    md_decoder downstream = {.limits = {AMPLE, AMPLE, AMPLE, AMPLE, AMPLE, AMPLE, AMPLE}};
    check_text(frame, &downstream);
    check_osc(frame, sender, &downstream);
    md_decoder_free(&downstream);
}
