/* From a packet in any dialect to frames. A packet is taken whole or refused whole. */
#pragma once
#include "proto/error.h"
#include "proto/frame.h"
#include "proto/memory.h"
#include <cJSON.h>

/* Why input is refused. */
typedef enum : uint8_t {
    MD_REFUSED_MALFORMED,
    MD_REFUSED_UNKNOWN,
    MD_REFUSED_NON_FINITE,
    MD_REFUSED_SIZE,
    MD_REFUSED_NESTING,
    MD_REFUSED_NAME,
    MD_REFUSED_CONTROLS,
    MD_REFUSED_DEVICES,
    MD_REFUSED_CONNECTIONS,
    MD_REFUSED_ACCESS,
} md_refusal;
constexpr int MD_REFUSAL_COUNT = MD_REFUSED_ACCESS + 1;
extern const char *const md_refusal_names[MD_REFUSAL_COUNT];

typedef struct {
    int devices, connections;
    int message_bytes;
    int bundle_nesting, json_nesting;
    int name_bytes;
    int controls; /* for each device */
} md_limits;

/* No sensor reads more than this, and filters need not cope with more. */
constexpr double MD_LARGEST_VALUE = 1e9;

/* An OSC message to /motiond/<name>. */
typedef struct md_osc_command {
    struct md_osc_command *next;
    const char *name;
    const md_atom *arguments;
    int argument_count;
} md_osc_command;

/* Set `limits` and leave the rest zero. Results last until the next packet. */
typedef struct {
    md_limits limits;
    md_frame *frames, *last_frame;
    md_osc_command *commands;
    bool skipped; /* an unknown message was left out of a good bundle; `refusal` and `error` describe it */
    md_refusal refusal;
    md_error error;
    md_arena arena;
    struct md_osc_approved *approved;
    struct md_json_shapes *shapes;
} md_decoder;

[[nodiscard]] bool md_decode_osc(md_decoder *decoder, const void *bytes, size_t size);
/* One frame, or an array of them. */
[[nodiscard]] bool md_decode_json(md_decoder *decoder, const char *text, size_t size);
void md_decoder_free(md_decoder *decoder);

/* The steps of md_decode_json, for readers that look at the tree too. md_json_read starts a new packet, and returns a
 * tree that the decoder owns, or nullptr. md_decode_object adds one object's frame, and returns it or nullptr. */
const cJSON *md_json_read(md_decoder *decoder, const char *text, size_t size);
md_frame *md_decode_object(md_decoder *decoder, const cJSON *object);

/* For the dialects and file readers. */
void md_decoder_reset(md_decoder *decoder);
/* Resets, and refuses a packet past the size limit. */
[[nodiscard]] bool md_decoder_begin(md_decoder *decoder, size_t size);
[[gnu::format(printf, 3, 4), gnu::cold]] bool md_refuse(md_decoder *decoder, md_refusal refusal, const char *format,
                                                        ...);
[[gnu::returns_nonnull]] md_frame *md_decoder_add_frame(md_decoder *decoder, const char *source, const char *id,
                                                        md_dialect dialect);
/* Borrows the name and the atoms. */
[[nodiscard]] bool md_decoder_add_control(md_decoder *decoder, md_frame *frame, const char *name, const md_atom *atoms,
                                          int count, bool is_array);
[[nodiscard]] bool md_decoder_add_numbers(md_decoder *decoder, md_frame *frame, const char *name, const double *numbers,
                                          int count);
/* `values` are x y z and a quaternion; for a point of MD_STROKE_POINT or MD_STROKE_PREDICTION, x y vx vy. */
[[nodiscard]] bool md_decoder_add_bone(md_decoder *decoder, md_frame *frame, const char *name, const double values[7]);
[[nodiscard]] bool md_decoder_add_point(md_decoder *decoder, md_frame *frame, md_stream stream, double timestamp_ms,
                                        const double values[4]);
[[nodiscard]] bool md_decoder_check(md_decoder *decoder, const char *what, const double *values, int count);
[[nodiscard]] bool md_decoder_check_time(md_decoder *decoder, double timestamp_ms);
/* An array that grows by one zeroed item at its end. */
void *md_decoder_extend(md_decoder *decoder, const void *items, int count, size_t item_size);
/* Checks names and values against the limits, and gives the frame the time of its first reading. */
[[nodiscard]] bool md_decoder_finish(md_decoder *decoder, md_frame *frame);
