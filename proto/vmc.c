#include "proto/vmc.h"

enum : uint32_t { KEY_OK, KEY_TIME, KEY_ROOT, KEY_FIRST_BONE };

/* An avatar's bones have the world's axes while it stands in a T, so each is sent as its turn from there. */
static md_ik_pose avatar_joint(const md_frame *frame, int bone) {
    if (bone < 0) return MD_IK_ORIGIN;
    const md_bone_pose *pose = &frame->bones[bone];
    return (md_ik_pose){md_bone_point(&frame->rig->bones[bone], pose, 1),
                        md_multiply(pose->orientation, md_conjugate(md_rig_orientation(frame->rig, bone, MD_POSE_T)))};
}

/* Unity has x right, y up and z front: our y and z change places, which makes its turns left-handed. */
static void put_pose(md_osc_writer *writer, md_osc_layouts *layouts, uint32_t key, const char *address,
                     const char *name, md_vec3 p, md_quat q) {
    md_osc_put_named(writer, layouts, key, address, name, "fffffff", (double[]){p.x, p.z, p.y, -q.x, -q.z, -q.y, q.w});
}

void md_vmc_encode(md_osc_writer *writer, md_osc_layouts *layouts, const md_frame *frame) {
    if (!frame->rig || !md_frame_has(frame, MD_IK)) return;
    const md_rig_bone *bones = frame->rig->bones;
    bool announced = false;
    for (int bone = 0; bone < frame->bone_count; bone++) {
        if (!*bones[bone].avatar) continue;
        if (!announced) {
            md_osc_put(writer, layouts, KEY_OK, "i", (double[]){1}, "/VMC/Ext/OK");
            md_osc_put(writer, layouts, KEY_TIME, "f", (double[]){frame->timestamp_ms / 1000}, "/VMC/Ext/T");
            put_pose(writer, layouts, KEY_ROOT, "/VMC/Ext/Root/Pos", "root", (md_vec3){}, MD_IDENTITY);
            announced = true;
        }
        int parent = bones[bone].parent;
        while (parent >= 0 && !*bones[parent].avatar) parent = bones[parent].parent;
        md_ik_pose above = avatar_joint(frame, parent), own = avatar_joint(frame, bone);
        put_pose(writer, layouts, KEY_FIRST_BONE + bone, "/VMC/Ext/Bone/Pos", bones[bone].avatar,
                 md_unrotate(above.orientation, md_sub(own.position, above.position)),
                 md_multiply(md_conjugate(above.orientation), own.orientation));
    }
}
