/* Packs OSC messages into datagrams. liblo lays each kind of message out once; after that only the values change. */
#pragma once
#include "proto/frame.h"
#include "proto/memory.h"

/* The layouts that liblo has made for one sender. All zeros is empty; free `bytes` when done. */
typedef struct {
    md_buffer bytes;
    size_t cursor;
} md_osc_layouts;

typedef struct {
    uint32_t size, messages;
} md_datagram;

/* All zeros is ready for md_osc_start. */
typedef struct {
    md_buffer bytes;     /* the datagrams, end to end */
    md_buffer datagrams; /* an md_datagram for each */
    size_t bundle_bytes;
} md_osc_writer;

constexpr size_t MD_OSC_BARE = 0;
constexpr size_t MD_OSC_NETWORK_BYTES = 1472; /* one Ethernet frame */
constexpr size_t MD_OSC_LOOPBACK_BYTES = 8192;

/* Empties the writer. Messages then fill flat bundles of at most bundle_bytes, or go one by one with MD_OSC_BARE. */
void md_osc_start(md_osc_writer *writer, size_t bundle_bytes);
void md_osc_writer_free(md_osc_writer *writer);

static inline size_t md_osc_count(const md_osc_writer *writer) { return writer->datagrams.size / sizeof(md_datagram); }
static inline md_datagram *md_osc_datagrams(const md_osc_writer *writer) { return (void *)writer->datagrams.data; }

/* Adds a message of numbers; `types` holds only f and i, and a float that is not finite becomes the largest one.
 * `key` stands for the address among the `layouts`: the format is read only the first time. `layouts` may be nullptr.
 */
[[gnu::format(printf, 6, 7)]] void md_osc_put(md_osc_writer *writer, md_osc_layouts *layouts, uint32_t key,
                                              const char *types, const double *values, const char *address, ...);
/* The same with one string before the numbers, which `key` stands for too. */
void md_osc_put_named(md_osc_writer *writer, md_osc_layouts *layouts, uint32_t key, const char *address,
                      const char *name, const char *types, const double *values);
/* Adds any message: text becomes s, numbers f, and booleans i, even those that hold another whole number. */
void md_osc_put_atoms(md_osc_writer *writer, const char *address, const md_atom *atoms, int count);
