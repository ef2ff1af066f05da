/* Runs frames through the encoders, and checks what comes out. */
#pragma once
#include "proto/shapes.h"
#include <lo/lo.h>

/* Checks the frame's numbers, and with a `sender` also its JSON, CSV and OSC in every shape. */
void fuzz_check_frame(const md_frame *frame, md_osc_sender *sender);
/* By RFC 8259, which cJSON is laxer than. */
void fuzz_check_json(const char *text, size_t size);

typedef void fuzz_osc_visitor(void *context, const char *address, lo_message message);
/* Visits the messages as liblo reads them. False if it refuses one, or if one has a type that motiond does not take. */
bool fuzz_liblo_read(const char *packet, size_t size, fuzz_osc_visitor *visit, void *context);
