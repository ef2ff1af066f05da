/* Tells the OSC dialects apart by their addresses, and gathers a packet's messages into frames. */
#include "proto/dialects/dialects.h"
#include "proto/text.h"

typedef struct {
    md_osc_input input;
    /* Messages of a bundle mostly share the start of their address, which is then taken apart once. */
    const char *prefix;
    size_t prefix_length;
    bool (*take)(md_osc_input *);
    md_osc_command **next_command;
} osc_packet;

md_frame *md_osc_frame(md_osc_input *input, md_streams streams, md_dialect dialect) {
    if (!input->frame || input->frame->present & streams) {
        input->frame = md_decoder_add_frame(input->decoder, input->source, input->id, dialect);
        input->has_add_on = false;
    }
    return input->frame;
}

bool md_osc_numbers(md_osc_input *input, double *numbers, int least, int most) {
    const md_osc_message *message = input->message;
    if (message->count < least || message->count > most)
        return md_refuse(input->decoder, MD_REFUSED_MALFORMED, "%.200s has %d arguments, where %s %d belong",
                         message->address, message->count, message->count < least ? "at least" : "at most",
                         message->count < least ? least : most);
    for (int i = 0; i < message->count; i++) {
        if (message->arguments[i].text)
            return md_refuse(input->decoder, MD_REFUSED_MALFORMED, "argument %d of %.200s is not a number", i + 1,
                             message->address);
        numbers[i] = message->arguments[i].number;
    }
    return true;
}

bool md_osc_control(md_osc_input *input, const char *name, bool stamped, md_dialect dialect) {
    const md_atom *atoms = input->message->arguments;
    int count = input->message->count;
    if (!count) return md_refuse(input->decoder, MD_REFUSED_MALFORMED, "%.200s has no value", input->message->address);
    name = md_utf8(&input->decoder->arena, name);
    bool again = input->frame && md_frame_control(input->frame, name);
    md_frame *frame = md_osc_frame(input, again ? MD_BIT(MD_CONTROL) : 0, dialect);
    if (stamped && count > 1 && atoms[count - 1].kind == MD_ATOM_NUMBER) {
        frame->control_timestamp_ms = atoms[--count].number;
        if (!md_decoder_check_time(input->decoder, frame->control_timestamp_ms)) return false;
    }
    return md_decoder_add_control(input->decoder, frame, name, atoms, count, count > 1);
}

bool md_osc_skip(md_osc_input *input) {
    if (!input->unknown) input->unknown = input->message->address;
    return true;
}

static bool add_command(osc_packet *packet, const char *name) {
    const md_osc_message *message = packet->input.message;
    if (!strcmp(name, "heartbeat") || !strcmp(name, "reply")) return true;
    md_arena *arena = &packet->input.decoder->arena;
    md_osc_command *command = *packet->next_command = md_arena_alloc(arena, sizeof *command);
    *command = (md_osc_command){nullptr, md_utf8(arena, name), message->arguments, message->count};
    packet->next_command = &command->next;
    return true;
}

/* A CoMote 2 whose id is "v3" sends /comote/v3/control/<name>, which looks like a v3 device with the id "control". */
static bool is_v2_control(const char *address) {
    static const char prefix[] = "/comote/v3/control/";
    if (strncmp(address, prefix, sizeof prefix - 1)) return false;
    const char *name = address + sizeof prefix - 1;
    return md_stream_find(name, strcspn(name, "/")) < 0 && md_stream_find(name, strlen(name)) < 0;
}

static const char *copy_part(md_decoder *decoder, const char *slash, const char *next_slash) {
    return md_utf8(&decoder->arena, md_arena_text(&decoder->arena, slash + 1, next_slash - slash - 1));
}

/* Finds the dialect, the source and the id; false if the address has no known form. */
static bool identify(osc_packet *packet, const char *address) {
    md_osc_input *input = &packet->input;
    const char *second = strchr(address + 1, '/');
    const char *third = second ? strchr(second + 1, '/') : nullptr, *fourth = third ? strchr(third + 1, '/') : nullptr;
    const char *id_start, *id_end;
    if (fourth && !strncmp(second, "/v3/", 4) && !is_v2_control(address)) {
        input->source = copy_part(input->decoder, address, second);
        packet->take = strcmp(input->source, "riot") ? md_take_v3 : md_take_riot_v3;
        id_start = third, id_end = fourth;
    } else if (third && !strncmp(address, "/comote/", 8)) {
        input->source = "comote";
        packet->take = md_take_comote_v2;
        id_start = second, id_end = third;
    } else if (second && !third) {
        input->source = "riot";
        packet->take = md_take_riot_v1_v2;
        id_start = address, id_end = second;
    } else {
        return false;
    }
    input->id = copy_part(input->decoder, id_start, id_end);
    input->frame = nullptr;
    packet->prefix = address;
    packet->prefix_length = id_end + 1 - address;
    return true;
}

static bool take_message(void *context, const md_osc_message *message) {
    osc_packet *packet = context;
    md_osc_input *input = &packet->input;
    const char *address = message->address;
    input->message = message;
    if (!packet->prefix || message->address_length < packet->prefix_length ||
        memcmp(address, packet->prefix, packet->prefix_length)) {
        if (!strncmp(address, "/motiond/", 9) && !strchr(address + 9, '/')) return add_command(packet, address + 9);
        if (!identify(packet, address)) return md_osc_skip(input);
    }
    input->key = address + packet->prefix_length;
    input->key_length = message->address_length - packet->prefix_length;
    return packet->take(input);
}

bool md_decode_osc(md_decoder *decoder, const void *bytes, size_t size) {
    osc_packet packet = {.input.decoder = decoder, .next_command = &decoder->commands};
    if (!md_osc_read(decoder, bytes, size, take_message, &packet)) return false;
    for (md_frame *frame = decoder->frames; frame; frame = frame->next) {
        if (frame->dialect >= MD_DIALECT_RIOT_V3 && frame->dialect <= MD_DIALECT_RIOT_V3_18) md_finish_riot_v3(frame);
        if (!md_decoder_finish(decoder, frame)) return false;
    }
    if (!packet.input.unknown) return true;
    md_refuse(decoder, MD_REFUSED_UNKNOWN, "no R-IoT, CoMote or v3 sender has the address %.200s",
              packet.input.unknown);
    return decoder->skipped = decoder->frames || decoder->commands;
}
