#include "proto/files/recording.h"
#include "proto/files/json_lines.h"
#include "proto/json_writer.h"

static const char *const transport_names[] = {[MD_OVER_UDP] = "udp", [MD_OVER_WEBSOCKET] = "websocket"};
constexpr double LATEST_TIME_S = 1e10;

static void start_line(md_buffer *out, const char *kind, double now_s) {
    md_buffer_printf(out, "{\"motiond\":\"%s\",\"time\":", kind);
    md_json_add_number(out, now_s);
}

static void end_with_settings(md_buffer *out, const char *settings) {
    md_buffer_add_text(out, ",\"settings\":");
    md_json_add_text(out, settings);
    md_buffer_add_text(out, "}\n");
}

void md_recording_add_header(md_buffer *out, const char *settings, time_t date, double now_s) {
    char date_text[32];
    strftime(date_text, sizeof date_text, "%FT%TZ", gmtime_r(&date, &(struct tm){}));
    start_line(out, "recording", now_s);
    md_buffer_printf(out, ",\"version\":%d,\"date\":\"%s\"", MD_RECORDING_VERSION, date_text);
    end_with_settings(out, settings);
}

/* The line is a v3 frame with more keys, so other programs can read it as one. */
void md_recording_add_frame(md_buffer *out, const md_frame *frame, const char *host, md_transport transport,
                            double arrival_s) {
    md_json_add_input(out, frame);
    out->size--;
    md_buffer_add_text(out, ",\"arrival\":");
    md_json_add_number(out, arrival_s);
    md_buffer_add_text(out, ",\"host\":\"");
    md_buffer_add_text(out, host);
    md_buffer_add_text(out, "\",\"transport\":\"");
    md_buffer_add_text(out, transport_names[transport]);
    md_buffer_add_text(out, "\",\"dialect\":\"");
    md_buffer_add_text(out, md_dialect_names[frame->dialect]);
    md_buffer_add_text(out, frame->in_parts ? "\",\"inParts\":true}\n" : "\"}\n");
}

/* cJSON's own numbers do not always read back the same. */
static void add_tree(md_buffer *out, const cJSON *item) {
    if (cJSON_IsString(item)) {
        md_json_add_text(out, item->valuestring);
    } else if (cJSON_IsNumber(item)) {
        md_json_add_number(out, item->valuedouble);
    } else if (cJSON_IsObject(item) || cJSON_IsArray(item)) {
        md_buffer_add_text(out, cJSON_IsObject(item) ? "{" : "[");
        for (const cJSON *child = item->child; child; child = child->next) {
            if (cJSON_IsObject(item)) {
                md_json_add_text(out, child->string);
                md_buffer_add_text(out, ":");
            }
            add_tree(out, child);
            if (child->next) md_buffer_add_text(out, ",");
        }
        md_buffer_add_text(out, cJSON_IsObject(item) ? "}" : "]");
    } else {
        md_buffer_add_text(out, cJSON_IsTrue(item) ? "true" : cJSON_IsFalse(item) ? "false" : "null");
    }
}

void md_recording_add_command(md_buffer *out, const cJSON *request, double now_s) {
    start_line(out, "command", now_s);
    md_buffer_add_text(out, ",\"request\":");
    add_tree(out, request);
    md_buffer_add_text(out, "}\n");
}

void md_recording_add_settings(md_buffer *out, const char *settings, double now_s) {
    start_line(out, "settings", now_s);
    end_with_settings(out, settings);
}

void md_recording_add_end(md_buffer *out, bool exiting, double now_s) {
    start_line(out, exiting ? "exit" : "end", now_s);
    md_buffer_add_text(out, "}\n");
}

bool md_is_recording(md_span first_line) {
    md_decoder decoder = {.limits = {.message_bytes = MD_RECORDING_LINE_BYTES, .json_nesting = 2}};
    bool may_be = md_span_holds(first_line, "\"motiond\"");
    const cJSON *tree = may_be ? md_json_read(&decoder, first_line.text, first_line.size) : nullptr;
    bool is_recording = md_span_starts(first_line, "{\"motiond\":") || cJSON_HasObjectItem(tree, "motiond");
    md_decoder_free(&decoder);
    return is_recording;
}

typedef struct {
    md_reader *reader;
    double now_s;
    md_host host; /* of the last frame, since parsing one is slow */
    md_host_text host_text;
} playback;

/* The keys that a recording adds to v3, found in one pass. */
typedef struct {
    const cJSON *motiond, *time, *version, *settings, *request, *remember;
    const cJSON *arrival, *host, *transport, *dialect, *in_parts;
} line_keys;

static line_keys find_keys(const cJSON *object) {
    line_keys keys = {};
    for (const cJSON *item = cJSON_IsObject(object) ? object->child : nullptr; item; item = item->next) {
#define KEY(name, field)                                                                                               \
    if (item->string[0] == (name)[0] && !strcmp(item->string, name)) keys.field = item
        KEY("motiond", motiond);
        KEY("time", time);
        KEY("version", version);
        KEY("settings", settings);
        KEY("request", request);
        KEY("remember", remember);
        KEY("arrival", arrival);
        KEY("host", host);
        KEY("transport", transport);
        KEY("dialect", dialect);
        KEY("inParts", in_parts);
#undef KEY
    }
    return keys;
}

static bool says(const cJSON *item, const char *text) {
    const char *said = cJSON_GetStringValue(item);
    return said && !strcmp(said, text);
}

static bool damaged(playback *play, const char *key) {
    return md_refuse(&play->reader->decoder, MD_REFUSED_MALFORMED, "\"%s\" is missing or wrong", key);
}

static bool read_time(playback *play, const cJSON *item, const char *key, md_file_entry *entry) {
    entry->time_s = cJSON_GetNumberValue(item);
    if (!(fabs(entry->time_s) < LATEST_TIME_S)) return damaged(play, key);
    return entry->time_s >= play->now_s ||
           md_refuse(&play->reader->decoder, MD_REFUSED_MALFORMED, "\"%s\" is earlier than on a line before", key);
}

static bool read_host(playback *play, const char *text) {
    if (!text) return false;
    if (!strcmp(text, play->host_text.text)) return true;
    if (!md_host_parse(text, &play->host)) return false;
    play->host_text = md_host_print(play->host);
    return true;
}

static bool read_frame(playback *play, const cJSON *object, const line_keys *keys, md_file_entry *entry) {
    if (!read_time(play, keys->arrival, "arrival", entry)) return false;
    if (!read_host(play, cJSON_GetStringValue(keys->host))) return damaged(play, "host");
    bool over_udp = says(keys->transport, transport_names[MD_OVER_UDP]);
    if (!over_udp && !says(keys->transport, transport_names[MD_OVER_WEBSOCKET])) return damaged(play, "transport");
    entry->origin = (md_origin){play->host, over_udp ? MD_OVER_UDP : MD_OVER_WEBSOCKET};
    entry->frame = md_decode_object(&play->reader->decoder, object);
    if (!entry->frame) return false;
    entry->frame->in_parts = cJSON_IsTrue(keys->in_parts);
    for (int dialect = 0; dialect < MD_DIALECT_COUNT; dialect++)
        if (says(keys->dialect, md_dialect_names[dialect])) entry->frame->dialect = dialect;
    return true;
}

static bool read_header(playback *play, const line_keys *keys, md_file_entry *entry) {
    double version = cJSON_GetNumberValue(keys->version);
    if (!says(keys->motiond, "recording") || isnan(version)) return damaged(play, "version");
    if (version != MD_RECORDING_VERSION)
        return md_refuse(&play->reader->decoder, MD_REFUSED_UNKNOWN,
                         "the recording has version %g, and this motiond reads version %d: use a newer one", version,
                         MD_RECORDING_VERSION);
    *entry = (md_file_entry){MD_ENTRY_START, .settings = cJSON_GetStringValue(keys->settings)};
    return entry->settings ? read_time(play, keys->time, "time", entry) : damaged(play, "settings");
}

static bool read_event(playback *play, const line_keys *keys, md_file_entry *entry) {
    if (says(keys->motiond, "settings")) {
        *entry = (md_file_entry){MD_ENTRY_SETTINGS, .settings = cJSON_GetStringValue(keys->settings)};
        if (!entry->settings) return damaged(play, "settings");
    } else if (says(keys->motiond, "command")) {
        *entry = (md_file_entry){MD_ENTRY_COMMAND, .json = keys->request};
        if (!cJSON_IsObject(keys->request)) return damaged(play, "request");
    } else if (says(keys->motiond, "end") || says(keys->motiond, "exit")) {
        entry->kind = says(keys->motiond, "end") ? MD_ENTRY_END : MD_ENTRY_EXIT;
    } else if (says(keys->motiond, "recording")) {
        return md_reader_complain(play->reader, MD_FAULT_FATAL, "another recording starts here: read each by itself");
    } else {
        return damaged(play, "motiond");
    }
    return read_time(play, keys->time, "time", entry);
}

static bool read_line(playback *play, md_span line, bool is_header) {
    /* What was recorded passed the limits as a packet, and is larger and deeper as a line. */
    constexpr int ADDED_NESTING = 4;
    md_decoder *decoder = &play->reader->decoder;
    decoder->limits = play->reader->limits;
    decoder->limits.message_bytes = MD_RECORDING_LINE_BYTES;
    decoder->limits.json_nesting += ADDED_NESTING;
    const cJSON *object = md_json_read(decoder, line.text, line.size);
    if (!object) return false;

    line_keys keys = find_keys(object);
    md_file_entry entry = {};
    if (keys.remember && !is_header)
        entry = (md_file_entry){MD_ENTRY_MEMORY, play->now_s, .json = object};
    else if (!(is_header      ? read_header(play, &keys, &entry)
               : keys.motiond ? read_event(play, &keys, &entry)
                              : read_frame(play, object, &keys, &entry)))
        return false;
    play->now_s = entry.time_s;
    md_reader_give(play->reader, &entry);
    return true;
}

void md_read_recording(md_reader *reader, md_span line) {
    playback play = {reader, -INFINITY, MD_LOCALHOST, md_host_print(MD_LOCALHOST)};
    const char *why = reader->decoder.error.text;
    if (!read_line(&play, line, true)) md_reader_complain(reader, MD_FAULT_FATAL, "%s", why);
    while (md_reader_line(reader, MD_RECORDING_LINE_BYTES, &line)) {
        if (!md_span_trim(line).size || read_line(&play, line, false) || reader->stopped) continue;
        if (reader->file.unterminated)
            md_reader_complain(reader, MD_FAULT_WARNING, "the recording was cut short in its last line");
        else
            md_reader_complain(reader, MD_FAULT_SKIPPED, "%s", why);
    }
}
