/* An OSC packet to its messages. Timetags are ignored: no sender means one as a time of delivery. */
#pragma once
#include "proto/decode.h"

typedef struct {
    const char *address; /* in the packet, and not always UTF-8 */
    size_t address_length;
    const char *types;
    const md_atom *arguments; /* in the decoder's arena */
    int count;
} md_osc_message;

typedef bool md_osc_visitor(void *context, const md_osc_message *message);

/* Visits the messages in order, and stops at the first refusal, its own or the visitor's. */
[[nodiscard]] bool md_osc_read(md_decoder *decoder, const void *packet, size_t size, md_osc_visitor *visit,
                               void *context);
