/* The movement of one rig as a Biovision Hierarchy file: centimetres, y up, and the performer facing +z.
 * The format has one frame rate, so poses are resampled; and it gives the number of frames before the frames, so
 * the caller keeps those (in a temporary file, say) and writes the header in front of them at the end. */
#pragma once
#include "proto/frame.h"
#include "proto/memory.h"

constexpr double MD_BVH_LONGEST_GAP_S = 10; /* a longer silence, or a clock that goes back, is cut out */

/* Set `rate_hz`, and leave the rest zero. */
typedef struct {
    double rate_hz;
    const md_rig *rig; /* of the first frame that had one; it must last until the header is written */
    long frame_count;
    double origin_ms, previous_ms;
    md_bone_pose previous[MD_RIG_MAX_BONES];
    md_vec3 angles[MD_RIG_MAX_BONES]; /* as last written, so that the next ones carry on from them */
} md_bvh;

/* Appends a line for each instant up to this frame's. Give it the frames of one device or shared rig only; those
 * with no bones, or with another rig's, add nothing. */
void md_bvh_add_frame(md_bvh *bvh, md_buffer *out, const md_frame *frame);
/* Appends what goes before all of those lines. There must be a `rig` by now. */
void md_bvh_add_header(const md_bvh *bvh, md_buffer *out);
