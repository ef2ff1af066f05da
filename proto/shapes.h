/* Frames as OSC, in each shape that a receiver may want. */
#pragma once
#include "proto/osc_writer.h"

typedef enum : int { MD_SHAPE_V3, MD_SHAPE_SPLIT, MD_SHAPE_COMOTE_V2, MD_SHAPE_RIOT_V2, MD_SHAPE_VMC } md_shape;
constexpr int MD_SHAPE_COUNT = MD_SHAPE_VMC + 1;
extern const char *const md_shape_names[MD_SHAPE_COUNT];

/* One device as OSC receivers know it. Fill in the three names, which it borrows, and leave the rest zero. */
typedef struct {
    const char *source, *id;
    const char *lone_id; /* for the old shapes, whose addresses have no room for the source */
    bool has_origin;
    double origin_ms; /* timestamps that are rebased count from here */
    md_osc_layouts layouts[MD_SHAPE_COUNT];
    double riot_v2_values[22];
} md_osc_sender;

/* Drops the layouts, as must be done when a name or the rig changes, and at the end. */
void md_osc_sender_clear(md_osc_sender *sender);

typedef struct {
    md_shape shape;
    md_streams streams;
    bool rebase;       /* keep timestamps within what a float32 holds exactly */
    bool skip_repeats; /* leave out what the frame marks as repeated */
    size_t bundle_bytes;
} md_osc_format;

/* Replaces the writer's contents with the frame, whose times must all be known. It may come to no datagram at all. */
void md_osc_encode(md_osc_writer *writer, md_osc_sender *sender, const md_frame *frame, md_osc_format format);
/* The values of one message of a stream, without its times; `index` picks the bone or the stroke's point. */
void md_stream_values(const md_frame *frame, md_stream stream, int index, double values[MD_MAX_FIELDS]);
/* The OSC type tag of one of a control's values. */
char md_control_type(const md_control *control, int index);
