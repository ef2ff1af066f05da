#include "filters/ik/rig.h"

#include <string.h>

int md_rig_find_bone(const md_rig *rig, const char *name) {
    for (int bone = 0; bone < rig->bone_count; bone++)
        if (!strcmp(rig->bones[bone].name, name)) return bone;
    return -1;
}

md_bone_set md_rig_limb_before(const md_rig *rig, int bone) {
    int parent = rig->bones[bone].parent;
    return parent >= 0 && rig->bones[parent].next == bone ? md_bone_bit(parent) | md_rig_limb_before(rig, parent) : 0;
}

md_quat md_rig_orientation(const md_rig *rig, int bone, md_pose pose) {
    md_quat orientation = MD_IDENTITY;
    for (; bone >= 0; bone = rig->bones[bone].parent)
        orientation = md_multiply(rig->bones[bone].local[pose], orientation);
    return orientation;
}

void md_rig_place(const md_rig *rig, int bone, md_vec3 offset_m, md_bone_pose poses[]) {
    const md_rig_bone *own = &rig->bones[bone];
    md_vec3 near = offset_m;
    if (own->parent >= 0)
        near = md_add(poses[own->parent].position_m, md_rotate(poses[own->parent].orientation, offset_m));
    poses[bone].name = own->name;
    poses[bone].position_m = md_add(near, md_scale(md_rotate(poses[bone].orientation, MD_ALONG_BONE), own->length_m));
}

md_vec3 md_rig_offset(const md_rig *rig, int bone, const md_bone_pose poses[]) {
    int parent = rig->bones[bone].parent;
    md_vec3 near = md_bone_point(&rig->bones[bone], &poses[bone], 1);
    return parent < 0 ? near : md_unrotate(poses[parent].orientation, md_sub(near, poses[parent].position_m));
}

double md_rig_lowest(const md_rig *rig, const md_bone_pose poses[]) {
    double lowest = INFINITY;
    for (int bone = 0; bone < rig->bone_count; bone++)
        lowest = md_min(lowest, md_min(poses[bone].position_m.z, md_bone_point(&rig->bones[bone], &poses[bone], 1).z));
    return lowest;
}
