#include "proto/bvh.h"

#include "proto/number.h"

constexpr double CM_PER_M = 100;

static md_vec3 to_bvh_axes(md_vec3 v) { return (md_vec3){-v.x, v.z, v.y}; }

static bool has_position(const md_rig_bone *bone) { return bone->parent < 0 || bone->loose; }

/* The first child of `parent` from the bone `from` on, or -1. */
static int child_from(const md_rig *rig, int parent, int from) {
    for (int bone = from; bone < rig->bone_count; bone++)
        if (rig->bones[bone].parent == parent) return bone;
    return -1;
}

/* Readers take one root, so several hang from a joint that never moves. */
static bool has_several_roots(const md_rig *rig) { return child_from(rig, -1, 1) >= 0; }

/* A vector in a bone's frame, in the axes that the file gives the bone: the world's, at rest. */
static md_vec3 to_file(const md_rig *rig, int bone, md_vec3 v) {
    return md_scale(to_bvh_axes(md_rotate(md_rig_orientation(rig, bone, MD_POSE_REST), v)), CM_PER_M);
}

/* From the near end of the bone's parent. */
static md_vec3 joint_offset(const md_rig *rig, int bone, md_vec3 offset_m) {
    int parent = rig->bones[bone].parent;
    if (parent >= 0) offset_m.y += rig->bones[parent].length_m;
    return to_file(rig, parent, offset_m);
}

static void add_numbers(md_buffer *out, md_vec3 v) {
    const double values[] = {v.x, v.y, v.z};
    for (int i = 0; i < 3; i++) {
        char *start = md_buffer_reserve(out, MD_NUMBER_BYTES + 1), *end = md_print_rounded(start, values[i]);
        *end = ' ';
        out->size += end + 1 - start;
    }
}

static void end_line(md_buffer *out) { out->data[out->size - 1] = '\n'; }

static void add_offset(md_buffer *out, int depth, md_vec3 offset) {
    md_buffer_printf(out, "%*sOFFSET ", 2 * depth, "");
    add_numbers(out, offset);
    end_line(out);
}

static void add_joint(const md_rig *rig, md_buffer *out, int bone, int depth) {
    const md_rig_bone *own = &rig->bones[bone];
    int indent = 2 * depth;
    md_buffer_printf(out, "%*s%s %s\n%*s{\n", indent, "", depth ? "JOINT" : "ROOT", own->name, indent, "");
    /* Some readers add a position to the offset and others replace it; with no offset, they agree. */
    add_offset(out, depth + 1, has_position(own) ? (md_vec3){} : joint_offset(rig, bone, own->offset_m));
    md_buffer_printf(out, "%*s  CHANNELS %s Zrotation Xrotation Yrotation\n", indent, "",
                     has_position(own) ? "6 Xposition Yposition Zposition" : "3");
    for (int child = own->next; child >= 0; child = child_from(rig, bone, child + 1))
        add_joint(rig, out, child, depth + 1);
    if (own->next < 0) {
        md_buffer_printf(out, "%*s  End Site\n%*s  {\n", indent, "", indent, "");
        add_offset(out, depth + 2, to_file(rig, bone, (md_vec3){.y = own->length_m}));
        md_buffer_printf(out, "%*s  }\n", indent, "");
    }
    md_buffer_printf(out, "%*s}\n", indent, "");
}

void md_bvh_add_header(const md_bvh *bvh, md_buffer *out) {
    bool wrapped = has_several_roots(bvh->rig);
    md_buffer_add_text(out, "HIERARCHY\n");
    if (wrapped) md_buffer_add_text(out, "ROOT rig.origin\n{\n  OFFSET 0 0 0\n  CHANNELS 0\n");
    for (int root = 0; root >= 0; root = child_from(bvh->rig, -1, root + 1)) add_joint(bvh->rig, out, root, wrapped);
    md_buffer_printf(out, "%sMOTION\nFrames: %ld\nFrame Time: %.10f\n", wrapped ? "}\n" : "", bvh->frame_count,
                     1 / bvh->rate_hz);
}

/* The same angle, give or take whole turns, that is nearest to `near`. */
static double nearest(double degrees, double near) { return near + remainder(degrees - near, 360); }

static md_vec3 nearest_angles(md_vec3 degrees, md_vec3 near) {
    return (md_vec3){nearest(degrees.x, near.x), nearest(degrees.y, near.y), nearest(degrees.z, near.z)};
}

/* Degrees about z, x and y, in that order of the channels. Of all that give this turn, those nearest to `last`, so
 * that a program that interpolates the angles sees no flip. */
static md_vec3 to_angles(md_quat turn, md_vec3 last) {
    md_vec3 v = to_bvh_axes((md_vec3){turn.x, turn.y, turn.z});
    double sum = atan2(v.z + v.y, turn.w + v.x), difference = atan2(v.z - v.y, turn.w - v.x);
    double middle = 2 * atan2(hypot(v.z + v.y, turn.w + v.x), hypot(v.z - v.y, turn.w - v.x)) - M_PI / 2;
    md_vec3 one = nearest_angles(md_scale((md_vec3){sum + difference, middle, sum - difference}, 1 / MD_DEGREE), last);
    md_vec3 other = nearest_angles((md_vec3){one.x + 180, 180 - one.y, one.z + 180}, last);
    return md_length(md_sub(one, last)) <= md_length(md_sub(other, last)) ? one : other;
}

static md_quat turn_from_rest(const md_rig *rig, int bone, const md_bone_pose poses[]) {
    if (bone < 0) return MD_IDENTITY;
    return md_multiply(poses[bone].orientation, md_conjugate(md_rig_orientation(rig, bone, MD_POSE_REST)));
}

static void add_channels(md_bvh *bvh, md_buffer *out, int parent, const md_bone_pose poses[]) {
    const md_rig *rig = bvh->rig;
    md_quat undo_parent = md_conjugate(turn_from_rest(rig, parent, poses));
    for (int bone = child_from(rig, parent, 0); bone >= 0; bone = child_from(rig, parent, bone + 1)) {
        if (has_position(&rig->bones[bone])) add_numbers(out, joint_offset(rig, bone, md_rig_offset(rig, bone, poses)));
        bvh->angles[bone] = to_angles(md_multiply(undo_parent, turn_from_rest(rig, bone, poses)), bvh->angles[bone]);
        add_numbers(out, bvh->angles[bone]);
        add_channels(bvh, out, bone, poses);
    }
}

static double next_ms(const md_bvh *bvh) { return bvh->origin_ms + bvh->frame_count * 1000 / bvh->rate_hz; }

void md_bvh_add_frame(md_bvh *bvh, md_buffer *out, const md_frame *frame) {
    if (!frame->rig || !md_frame_has(frame, MD_IK) || (bvh->rig && bvh->rig != frame->rig)) return;
    double time_ms = frame->timestamp_ms, elapsed_ms = time_ms - bvh->previous_ms;
    bool carries_on = bvh->rig && fabs(elapsed_ms) <= MD_BVH_LONGEST_GAP_S * 1000;
    if (carries_on && elapsed_ms <= 0 && elapsed_ms > -1000) return; /* a late sample */
    bvh->rig = frame->rig;
    size_t size = frame->bone_count * sizeof *frame->bones;
    if (!carries_on || elapsed_ms < 0) {
        bvh->origin_ms += time_ms - next_ms(bvh);
        memcpy(bvh->previous, frame->bones, size);
        elapsed_ms = INFINITY;
    }
    /* Counted first, so that no timestamp, however coarse its rounding, can keep the loop going. */
    double due = floor((time_ms - next_ms(bvh)) * bvh->rate_hz / 1000 + 1e-6) + 1;
    for (long left = (long)md_clamp(due, 0, MD_BVH_LONGEST_GAP_S * bvh->rate_hz + 1); left > 0; left--) {
        double share = md_clamp(1 - (time_ms - next_ms(bvh)) / elapsed_ms, 0, 1);
        md_bone_pose poses[MD_RIG_MAX_BONES];
        for (int bone = 0; bone < frame->bone_count; bone++) {
            const md_bone_pose *from = &bvh->previous[bone], *to = &frame->bones[bone];
            const md_rig_bone *own = &bvh->rig->bones[bone];
            poses[bone] =
                (md_bone_pose){to->name, md_lerp(md_bone_point(own, from, 1), md_bone_point(own, to, 1), share),
                               md_slerp(from->orientation, to->orientation, share)};
            poses[bone].position_m = md_bone_point(own, &poses[bone], -1);
        }
        add_channels(bvh, out, -1, poses);
        end_line(out);
        bvh->frame_count++;
    }
    memcpy(bvh->previous, frame->bones, size);
    bvh->previous_ms = time_ms;
}
