/* A frame that owns what it points to, and takes in others: of each stream and control it keeps the newest value. */
#pragma once
#include "proto/frame.h"
#include "proto/memory.h"

/* All zeros is empty. The source, the id, the rig and the controls' OSC names stay borrowed. */
typedef struct {
    md_frame frame;
    md_buffer controls, control_values; /* an md_control and an md_buffer for each */
    md_buffer points, bones;
} md_frame_store;

void md_store_merge(md_frame_store *store, const md_frame *frame, md_streams streams);
/* Copies a control to its place, which is one past the last for a new one. */
md_control *md_store_put_control(md_frame_store *store, int index, const md_control *control);
/* Empties it, and keeps the memory. */
void md_store_clear(md_frame_store *store);
void md_store_free(md_frame_store *store);
