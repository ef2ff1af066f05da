#include "proto/osc_writer.h"
#include <arpa/inet.h>
#include <float.h>
#include <lo/lo.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

constexpr size_t MOST_LAYOUT_BYTES = 256 * 1024;

/* In md_osc_layouts each of these is followed by the message as liblo wrote it, up to its first number. */
typedef struct {
    uint32_t key;
    uint32_t head_size, types_at, count;
} layout;

void md_osc_start(md_osc_writer *writer, size_t bundle_bytes) {
    writer->bytes.size = writer->datagrams.size = 0;
    writer->bundle_bytes = bundle_bytes;
}

void md_osc_writer_free(md_osc_writer *writer) {
    md_buffer_free(&writer->bytes);
    md_buffer_free(&writer->datagrams);
}

static char *put_word(char *at, uint32_t word) {
    word = htonl(word);
    return (char *)memcpy(at, &word, sizeof word) + sizeof word;
}

/* Where a message of `size` bytes goes: in the open bundle if it fits, else in a new datagram. */
static char *make_room(md_osc_writer *writer, size_t size) {
    static const char bundle_head[16] = {'#', 'b', 'u', 'n', 'd', 'l', 'e', [15] = 1 /* "immediately" */};
    bool bundled = writer->bundle_bytes != MD_OSC_BARE;
    size_t count = md_osc_count(writer), needed = size + (bundled ? 4 : 0);
    if (!count || md_osc_datagrams(writer)[count - 1].size + needed > writer->bundle_bytes) {
        md_datagram fresh = {.size = bundled ? sizeof bundle_head : 0};
        md_buffer_add(&writer->datagrams, &fresh, sizeof fresh);
        md_buffer_add(&writer->bytes, bundle_head, fresh.size);
        count++;
    }
    md_osc_datagrams(writer)[count - 1].size += needed;
    md_osc_datagrams(writer)[count - 1].messages++;
    char *at = md_buffer_reserve(&writer->bytes, needed);
    writer->bytes.size += needed;
    return bundled ? put_word(at, size) : at;
}

static float to_float(double value) { return (float)md_max(md_min(value, FLT_MAX), -FLT_MAX); }

static int32_t to_int(double value) { return (int32_t)floor(md_clamp(value + 0.5, INT32_MIN, INT32_MAX)); }

static void put_numbers(md_osc_writer *writer, const layout *known, const char *types, const double *values) {
    char *at = make_room(writer, known->head_size + 4 * known->count);
    at = (char *)memcpy(at, known + 1, known->head_size) + known->head_size;
    for (uint32_t i = 0; i < known->count; i++) {
        union {
            float real;
            int32_t integer;
            uint32_t bits;
        } word = {to_float(values[i])};
        if (types[i] == 'i') word.integer = to_int(values[i]);
        at = put_word(at, word.bits);
    }
}

/* A sender's messages come in the same order every time, so the search starts where the last one ended. */
static const layout *find_layout(md_osc_layouts *layouts, uint32_t key, const char *types) {
    for (size_t searched = 0; layouts && searched < layouts->bytes.size;) {
        if (layouts->cursor >= layouts->bytes.size) layouts->cursor = 0;
        const layout *known = (const void *)(layouts->bytes.data + layouts->cursor);
        layouts->cursor += sizeof *known + known->head_size;
        searched += sizeof *known + known->head_size;
        if (known->key == key && !strcmp((const char *)(known + 1) + known->types_at, types)) return known;
    }
    return nullptr;
}

static void put_first(md_osc_writer *writer, md_osc_layouts *layouts, uint32_t key, const char *address,
                      const char *name, const char *types, const double *values) {
    lo_message message = md_must(lo_message_new());
    if (name) lo_message_add_string(message, name);
    for (const char *type = types; *type; type++)
        *type == 'i' ? lo_message_add_int32(message, 0) : lo_message_add_float(message, 0);

    md_osc_layouts passing = {};
    md_buffer *store = layouts ? &layouts->bytes : &passing.bytes;
    if (store->size > MOST_LAYOUT_BYTES) store->size = 0;
    size_t size = lo_message_length(message, address), count = strlen(types);
    layout *fresh = (void *)md_buffer_reserve(store, sizeof *fresh + size);
    *fresh = (layout){key, size - 4 * count, lo_strsize(address) + (name ? 2 : 1), count};
    lo_message_serialise(message, address, fresh + 1, nullptr);
    lo_message_free(message);
    store->size += sizeof *fresh + fresh->head_size;
    if (layouts) layouts->cursor = 0;
    put_numbers(writer, fresh, types, values);
    md_buffer_free(&passing.bytes);
}

void md_osc_put(md_osc_writer *writer, md_osc_layouts *layouts, uint32_t key, const char *types, const double *values,
                const char *address, ...) {
    const layout *known = find_layout(layouts, key, types);
    if (known) {
        put_numbers(writer, known, types, values);
        return;
    }
    char *whole;
    va_list arguments;
    va_start(arguments, address);
    int length = vasprintf(&whole, address, arguments);
    va_end(arguments);
    put_first(writer, layouts, key, md_must(length < 0 ? nullptr : whole), nullptr, types, values);
    free(whole);
}

void md_osc_put_named(md_osc_writer *writer, md_osc_layouts *layouts, uint32_t key, const char *address,
                      const char *name, const char *types, const double *values) {
    const layout *known = find_layout(layouts, key, types);
    known ? put_numbers(writer, known, types, values) : put_first(writer, layouts, key, address, name, types, values);
}

void md_osc_put_atoms(md_osc_writer *writer, const char *address, const md_atom *atoms, int count) {
    lo_message message = md_must(lo_message_new());
    for (const md_atom *atom = atoms; count--; atom++) {
        if (atom->text)
            lo_message_add_string(message, atom->text);
        else if (atom->kind == MD_ATOM_BOOLEAN)
            lo_message_add_int32(message, to_int(atom->number));
        else
            lo_message_add_float(message, to_float(atom->number));
    }
    lo_message_serialise(message, address, make_room(writer, lo_message_length(message, address)), nullptr);
    lo_message_free(message);
}
