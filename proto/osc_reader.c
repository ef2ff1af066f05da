/* liblo checks each layout of arguments the first time. One made of plain numbers is then remembered, and later
 * messages with that layout are read in place, with no allocation. */
#include "proto/osc_reader.h"
#include "proto/text.h"
#include <arpa/inet.h>
#include <lo/lo.h>

constexpr size_t APPROVED_COUNT = 256;
constexpr size_t BUNDLE_HEAD_BYTES = 16;

struct md_osc_approved {
    char types[28]; /* with the comma and the padding */
    uint32_t size;  /* of the types and arguments together; 0 while unused */
};

typedef struct {
    md_decoder *decoder;
    md_osc_visitor *visit;
    void *context;
} osc_walk;

static uint32_t read_word(const char *at) {
    uint32_t word;
    memcpy(&word, at, sizeof word);
    return ntohl(word);
}

/* The size of a string with its padding, or 0 if it has no proper end. `room` is a multiple of four. */
static size_t padded_size(const char *text, size_t room, size_t *length) {
    *length = strnlen(text, room);
    if (*length == room || read_word(text + (*length & ~3U)) << 8 * (*length & 3)) return 0;
    return (*length & ~3U) + 4;
}

static void read_in_place(const char *types, const char *data, md_atom *atoms) {
    for (; *types; types++, data += 4) {
        union {
            uint32_t bits;
            int32_t integer;
            float real;
        } word = {read_word(data)};
        double number = *types == 'f' ? (double)word.real : word.integer;
        if (*types == 'd') {
            uint64_t bits = (uint64_t)word.bits << 32 | read_word(data += 4);
            memcpy(&number, &bits, sizeof number);
        }
        *atoms++ = (md_atom){.number = number};
    }
}

/* liblo's arguments are aligned to four bytes only, so they are copied out rather than read through its union. */
static md_atom to_atom(md_decoder *decoder, char type, const void *argument) {
    int64_t large;
    md_atom atom = {};
    switch (type) {
    case 'i': return (md_atom){.number = *(const int32_t *)argument};
    case 'f': return (md_atom){.number = *(const float *)argument};
    case 'd': memcpy(&atom.number, argument, sizeof atom.number); return atom;
    case 'h': memcpy(&large, argument, sizeof large); return (md_atom){.number = (double)large};
    case 'I': return (md_atom){.number = INFINITY};
    case 'T':
    case 'F': return (md_atom){.kind = MD_ATOM_BOOLEAN, .number = type == 'T'};
    case 'N': return (md_atom){.kind = MD_ATOM_JSON, .text = "null"};
    default:
        atom.text = md_utf8(&decoder->arena, md_arena_text(&decoder->arena, argument, strlen(argument)));
        atom.kind = MD_ATOM_TEXT;
        return atom;
    }
}

static bool read_with_liblo(md_decoder *decoder, const md_osc_message *message, size_t size, md_atom *atoms) {
    /* Blobs above all must not reach liblo, which reads past the end of a short one. */
    char unusable = message->types[strspn(message->types, "fidhsSTFNI")];
    if (unusable)
        return md_refuse(decoder, MD_REFUSED_MALFORMED, "%.100s has an argument of type '%c', which no sensor sends",
                         message->address, unusable);
    lo_message parsed = lo_message_deserialise((void *)message->address, size, nullptr);
    if (!parsed)
        return md_refuse(decoder, MD_REFUSED_MALFORMED, "the arguments of %.100s are cut short or damaged",
                         message->address);
    lo_arg **arguments = lo_message_get_argv(parsed);
    for (int i = 0; i < message->count; i++) atoms[i] = to_atom(decoder, message->types[i], arguments[i]);
    lo_message_free(parsed);
    return true;
}

static bool read_message(const osc_walk *walk, const char *bytes, size_t size) {
    md_decoder *decoder = walk->decoder;
    md_osc_message message = {.address = bytes};
    size_t address_size = padded_size(bytes, size, &message.address_length), types_length = 0;
    const char *types = bytes + address_size;
    size_t rest = size - address_size, types_size = address_size ? padded_size(types, rest, &types_length) : 0;
    if (!types_size || bytes[0] != '/' || types[0] != ',')
        return md_refuse(decoder, MD_REFUSED_MALFORMED, "it is not OSC, or is cut short");
    message.types = types + 1;
    message.count = (int)types_length - 1;
    md_atom *atoms = md_arena_alloc(&decoder->arena, message.count * sizeof *atoms);
    message.arguments = atoms;

    uint32_t hash = 0;
    for (size_t at = 0; at < types_size; at += 4) hash = (hash + read_word(types + at)) * 0x9e3779b1;
    struct md_osc_approved *approved = &decoder->approved[hash >> 24];
    bool fits = types_size <= sizeof approved->types;
    if (fits && approved->size == rest && !memcmp(approved->types, types, types_size)) {
        read_in_place(message.types, types + types_size, atoms);
    } else if (!read_with_liblo(decoder, &message, size, atoms)) {
        return false;
    } else if (fits && !message.types[strspn(message.types, "fid")]) {
        *approved = (struct md_osc_approved){.size = rest};
        memcpy(approved->types, types, types_size);
    }
    return walk->visit(walk->context, &message);
}

static bool read_element(const osc_walk *walk, const char *bytes, size_t size, int depth) {
    md_decoder *decoder = walk->decoder;
    if (size < 8 || size % 4) return md_refuse(decoder, MD_REFUSED_MALFORMED, "it is not OSC, or is cut short");
    if (size < BUNDLE_HEAD_BYTES || memcmp(bytes, "#bundle", 8)) return read_message(walk, bytes, size);
    if (depth >= decoder->limits.bundle_nesting)
        return md_refuse(decoder, MD_REFUSED_NESTING, "bundles nest deeper than %d (limits.bundle_nesting)",
                         decoder->limits.bundle_nesting);
    for (size_t at = BUNDLE_HEAD_BYTES; at < size;) {
        size_t element = read_word(bytes + at);
        at += 4;
        if (element > size - at) return md_refuse(decoder, MD_REFUSED_MALFORMED, "the bundle is cut short");
        if (!read_element(walk, bytes + at, element, depth + 1)) return false;
        at += element;
    }
    return true;
}

bool md_osc_read(md_decoder *decoder, const void *packet, size_t size, md_osc_visitor *visit, void *context) {
    if (!decoder->approved) decoder->approved = md_alloc(APPROVED_COUNT * sizeof *decoder->approved);
    return md_decoder_begin(decoder, size) && read_element(&(osc_walk){decoder, visit, context}, packet, size, 0);
}
