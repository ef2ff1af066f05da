#include "config/rig_file.h"

#include <stdio.h>
#include <stdlib.h>

#include "config/rig_json.h"
#include "proto/memory.h"

constexpr double SHORTEST_M = 0.001;
constexpr double LONGEST_M = 100;
constexpr double CONTROL_FORCE = 0.1; /* stiff controls pull joints apart unless they are capped */

static const char ARM[] = {
#embed "rigs/arm.json" suffix(, 0)
};
static const char UPPERBODY[] = {
#embed "rigs/upperbody.json" suffix(, 0)
};
static const char HUMANOID[] = {
#embed "rigs/humanoid.json" suffix(, 0)
};
static const char CHAIN[] = {
#embed "rigs/chain.json" suffix(, 0)
};

const char *md_rig_builtin(const char *name) {
    return !strcmp(name, "arm")         ? ARM
           : !strcmp(name, "upperbody") ? UPPERBODY
           : !strcmp(name, "humanoid")  ? HUMANOID
           : !strcmp(name, "chain")     ? CHAIN
                                        : nullptr;
}

typedef struct {
    md_rig_json in;
    md_rig *rig;
    double scale;  /* from the rig's height to the performer's */
    double mirror; /* -1 for a left-handed performer, else 1 */
    md_bone_pose rest[MD_RIG_MAX_BONES];
} loader;

static md_vec3 read_point(loader *l, const char *key, md_vec3 fallback) {
    md_vec3 point;
    if (!md_rig_json_vector(&l->in, key, &point)) return fallback;
    return md_scale((md_vec3){point.x * l->mirror, point.y, point.z}, l->scale);
}

static md_vec3 read_direction(loader *l, const char *key, md_vec3 fallback) {
    md_vec3 direction = read_point(l, key, fallback);
    if (md_length(direction) > 1e-6) return md_unit(direction);
    md_rig_json_fail(&l->in, "\"%s\" is a direction, and cannot be zero", key);
    return MD_ALONG_BONE;
}

/* With y along `direction`, and z toward "up": by default upward, or backward for an upright bone and forward for a
 * hanging one, as if it had been pitched there from pointing to the front. */
static md_quat read_orientation(loader *l, md_vec3 direction) {
    md_vec3 usual = fabs(direction.z) < 0.9 ? (md_vec3){0, 0, 1} : (md_vec3){0, -direction.z, 0};
    md_quat swing = md_arc(MD_ALONG_BONE, direction);
    md_vec3 up = md_unrotate(swing, read_direction(l, "up", usual));
    if (hypot(up.x, up.z) < 0.01) md_rig_json_fail(&l->in, "\"up\" lies along the bone, and must point across it");
    return md_multiply(swing, md_quat_exp((md_vec3){.y = atan2(up.x, up.z)}));
}

/* In a mirrored rig, left and right trade names. */
static void copy_name(const loader *l, const char *name, char copy[MD_RIG_NAME_SIZE]) {
    static const char *const sides[] = {"left", "right", "Left", "Right"};
    const char *side = "";
    for (size_t i = 0; i < MD_COUNT(sides) && l->mirror < 0 && !*side; i++) {
        if (strncmp(name, sides[i], strlen(sides[i]))) continue;
        side = sides[i ^ 1];
        name += strlen(sides[i]);
    }
    snprintf(copy, MD_RIG_NAME_SIZE, "%s%.40s", side, name);
}

static void read_name(loader *l, const char *key, char copy[MD_RIG_NAME_SIZE]) {
    const char *name = md_rig_json_text(&l->in, key, nullptr);
    if (!name) return;
    size_t length = strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-");
    if (!length || name[length] || length > 40)
        md_rig_json_fail(&l->in, "\"%s\" must be 1 to 40 of the characters A-Z a-z 0-9 _ -", key);
    copy_name(l, name, copy);
}

static int find_bone(loader *l, const char *name) {
    char own[MD_RIG_NAME_SIZE];
    copy_name(l, name, own);
    return md_rig_find_bone(l->rig, own);
}

/* -1 if the key is absent. */
static int read_bone_name(loader *l, const char *key) {
    const char *name = md_rig_json_text(&l->in, key, nullptr);
    int bone = name ? find_bone(l, name) : -1;
    if (name && bone < 0) md_rig_json_fail(&l->in, "\"%s\" is \"%.48s\", and no bone above has that name", key, name);
    return bone;
}

static md_ik_pose rest_pose(const loader *l, int bone) {
    if (bone < 0) return MD_IK_ORIGIN;
    return (md_ik_pose){md_bone_point(&l->rig->bones[bone], &l->rest[bone], 0.5), l->rest[bone].orientation};
}

static void add_joint(loader *l, md_ik_joint joint) {
    joint = l->rig->joints[l->rig->joint_count++] = md_ik_attach(joint, rest_pose(l, joint.a), rest_pose(l, joint.b));
    bool a_is_child = joint.a >= 0 && l->rig->bones[joint.a].parent == joint.b;
    md_rig_bone *child = &l->rig->bones[a_is_child ? joint.a : joint.b];
    if (!a_is_child && child->parent != joint.a) return;
    if (joint.kind == MD_IK_ANGULAR) child->rigid = true;
    if (joint.kind != MD_IK_TWIST && joint.kind != MD_IK_TWIST_LIMIT) return;
    child->twist_limited = true;
    child->centre = a_is_child ? joint.untwisted : md_conjugate(joint.untwisted);
}

static void read_bone(loader *l) {
    md_rig_json *in = &l->in;
    md_rig *rig = l->rig;
    int index = rig->bone_count;
    md_rig_bone *bone = &rig->bones[index];
    md_rig_json_require(in, "name");
    read_name(l, "name", bone->name);
    if (md_rig_find_bone(rig, bone->name) >= 0) md_rig_json_fail(in, "another bone has that name");
    read_name(l, "avatar", bone->avatar);
    for (int other = 0; other < index && *bone->avatar; other++)
        if (!strcmp(rig->bones[other].avatar, bone->avatar)) md_rig_json_fail(in, "another bone has that \"avatar\"");
    int parent = bone->parent = read_bone_name(l, "parent");
    bone->next = -1;

    md_rig_json_require(in, "to");
    md_vec3 near = read_point(l, "from", parent < 0 ? (md_vec3){} : l->rest[parent].position_m);
    md_vec3 far = read_point(l, "to", near);
    bone->length_m = md_length(md_sub(far, near));
    if (bone->length_m < SHORTEST_M || bone->length_m > LONGEST_M)
        md_rig_json_fail(in, "it is %g m long, and must be from %g to %g m", bone->length_m, SHORTEST_M, LONGEST_M);
    l->rest[index] = (md_bone_pose){bone->name, far, read_orientation(l, md_unit(md_sub(far, near)))};
    bone->offset_m = md_rig_offset(rig, index, l->rest);
    bone->local[MD_POSE_REST] = md_multiply(md_conjugate(rest_pose(l, parent).orientation), l->rest[index].orientation);
    if (far.z < l->rest[0].position_m.z) rig->legs |= md_bone_bit(index);

    md_ik_bone *solid = &rig->solids[index];
    solid->height = bone->length_m;
    solid->radius = l->scale * md_rig_json_number(in, "radius", bone->length_m / l->scale / 3, SHORTEST_M, LONGEST_M);
    solid->mass = md_rig_json_number(in, "mass", 1, 0.001, 1000);
    solid->pinned = md_rig_json_flag(in, "pinned");
    bone->loose = md_rig_json_flag(in, "loose");
    bone->hangs = md_rig_json_flag(in, "hangs");
    bone->swing_share = md_rig_json_number(in, "swing_share", 0, 0, 1);
    bone->twist_share = md_rig_json_number(in, "twist_share", 0, 0, 1);
    if (solid->pinned && parent >= 0 && !rig->solids[parent].pinned)
        md_rig_json_fail(in, "it is pinned, so its parent must be too");
    if (solid->pinned && bone->swing_share + bone->twist_share > 0)
        md_rig_json_fail(in, "it is pinned, so it can take no share of a turn");
    if (in->failed) return;

    rig->bone_count++;
    if (parent >= 0 && rig->bones[parent].next < 0) rig->bones[parent].next = index;
    if (bone->loose || solid->pinned) return;
    add_joint(l, (md_ik_joint){.kind = MD_IK_BALL_SOCKET,
                               .a = parent,
                               .b = index,
                               .anchor_a = near,
                               .anchor_b = near,
                               .rigidity = MD_IK_JOINT_RIGIDITY,
                               .max_force = INFINITY});
}

const char *const MD_JOINT_NAMES[MD_IK_TWIST_LIMIT + 1] = {
    [MD_IK_BALL_SOCKET] = "ball_socket",
    [MD_IK_ANGULAR] = "angular",
    [MD_IK_DISTANCE] = "distance",
    [MD_IK_POINT_ON_LINE] = "point_on_line",
    [MD_IK_POINT_ON_PLANE] = "point_on_plane",
    [MD_IK_REVOLUTE] = "revolute",
    [MD_IK_SWIVEL_HINGE] = "swivel_hinge",
    [MD_IK_TWIST] = "twist",
    [MD_IK_DISTANCE_LIMIT] = "distance_limit",
    [MD_IK_LINEAR_AXIS_LIMIT] = "linear_axis_limit",
    [MD_IK_SWING_LIMIT] = "swing_limit",
    [MD_IK_TWIST_LIMIT] = "twist_limit",
};

const char *const MD_CONTROL_NAMES[MD_IK_LEVEL + 1] = {
    [MD_IK_DRAG] = "drag",    [MD_IK_ORIENTATION] = "orientation", [MD_IK_STATE] = "state",
    [MD_IK_AIM] = "revolute", [MD_IK_LEVEL] = "angular_plane",
};

static md_vec3 rest_direction(const loader *l, int bone) { return md_rotate(l->rest[bone].orientation, MD_ALONG_BONE); }

static void read_joint_geometry(loader *l, md_ik_joint *joint) {
    md_rig_json *in = &l->in;
    md_ik_joint_kind kind = joint->kind;
    bool slides = kind == MD_IK_POINT_ON_LINE || kind == MD_IK_POINT_ON_PLANE || kind == MD_IK_LINEAR_AXIS_LIMIT;
    md_vec3 near = md_bone_point(&l->rig->bones[joint->b], &l->rest[joint->b], 1);
    if (kind == MD_IK_BALL_SOCKET) joint->anchor_a = joint->anchor_b = read_point(l, "anchor", near);
    if (slides || kind == MD_IK_DISTANCE || kind == MD_IK_DISTANCE_LIMIT) {
        joint->anchor_b = read_point(l, "anchor_b", near);
        joint->anchor_a = read_point(l, "anchor_a", joint->anchor_b);
    }
    if (slides || kind == MD_IK_REVOLUTE) {
        md_rig_json_require(in, "axis");
        joint->axis_a = joint->axis_b = read_direction(l, "axis", MD_ALONG_BONE);
    }
    if (kind == MD_IK_SWIVEL_HINGE || kind == MD_IK_TWIST || kind == MD_IK_SWING_LIMIT || kind == MD_IK_TWIST_LIMIT) {
        if (kind == MD_IK_SWIVEL_HINGE) md_rig_json_require(in, "axis_a");
        joint->axis_b = read_direction(l, "axis_b", rest_direction(l, joint->b));
        joint->axis_a = read_direction(l, "axis_a", joint->axis_b);
        if (kind != MD_IK_SWING_LIMIT && md_dot(joint->axis_a, joint->axis_b) < -0.999)
            md_rig_json_fail(in, "its axes are opposite, which leaves it no direction to turn in");
    }
    if (kind == MD_IK_SWING_LIMIT || kind == MD_IK_TWIST_LIMIT) {
        md_rig_json_require(in, "max_degrees");
        joint->max = md_rig_json_number(in, "max_degrees", 0, 0, 180) * MD_DEGREE;
    }
    if (kind == MD_IK_DISTANCE_LIMIT || kind == MD_IK_LINEAR_AXIS_LIMIT) {
        md_rig_json_require(in, "max");
        joint->min = l->scale * md_rig_json_number(in, "min", 0, slides ? -LONGEST_M : 0, LONGEST_M);
        joint->max = l->scale * md_rig_json_number(in, "max", 0, slides ? -LONGEST_M : 0, LONGEST_M);
        if (joint->min > joint->max) md_rig_json_fail(in, "\"min\" is above \"max\"");
    }
}

static void read_joint(loader *l) {
    md_rig_json *in = &l->in;
    md_rig_json_require(in, "type");
    md_rig_json_require(in, "b");
    md_ik_joint joint = {.kind = md_rig_json_choice(in, "type", MD_JOINT_NAMES, MD_COUNT(MD_JOINT_NAMES))};
    joint.a = read_bone_name(l, "a");
    joint.b = read_bone_name(l, "b");
    if (joint.a == joint.b) md_rig_json_fail(in, "it joins a bone to itself");
    if (in->failed || joint.b < 0) return;
    read_joint_geometry(l, &joint);
    joint.rigidity = md_rig_json_number(in, "rigidity", MD_IK_JOINT_RIGIDITY, 0.001, 1000);
    joint.max_force = md_rig_json_number(in, "max_force", INFINITY, 0, 1e6);
    add_joint(l, joint);
}

static void read_control(loader *l) {
    md_rig_json *in = &l->in;
    md_rig_control *own = &l->rig->controls[l->rig->control_count++];
    md_ik_control *control = &own->control;
    md_rig_json_require(in, "type");
    md_rig_json_require(in, "bone");
    control->kind = md_rig_json_choice(in, "type", MD_CONTROL_NAMES, MD_COUNT(MD_CONTROL_NAMES));
    control->bone = read_bone_name(l, "bone");
    if (in->failed || control->bone < 0) return;
    if (l->rig->solids[control->bone].pinned) md_rig_json_fail(in, "its bone is pinned, so nothing can move it");
    own->driven = md_rig_json_choice(in, "drive", (const char *const[]){"none", "device"}, 2) == 1;
    own->share = own->driven ? md_rig_json_number(in, "share", 1, 0, 1) : 1;

    md_ik_pose rest = rest_pose(l, control->bone);
    control->target_orientation = rest.orientation;
    if (control->kind == MD_IK_DRAG || control->kind == MD_IK_STATE) {
        md_vec3 point = read_point(l, "point", l->rest[control->bone].position_m);
        control->local = md_unrotate(rest.orientation, md_sub(point, rest.position));
        control->target = read_point(l, "target", point);
        if (own->driven) own->pivot_m = read_point(l, "pivot", (md_vec3){});
    }
    if (control->kind == MD_IK_ORIENTATION || control->kind == MD_IK_STATE) {
        md_vec3 direction = read_direction(l, "direction", rest_direction(l, control->bone));
        if (cJSON_HasObjectItem(in->object, "direction") || cJSON_HasObjectItem(in->object, "up"))
            control->target_orientation = read_orientation(l, direction);
    }
    if (control->kind == MD_IK_AIM || control->kind == MD_IK_LEVEL) {
        if (control->kind == MD_IK_LEVEL) md_rig_json_require(in, "target_axis");
        md_vec3 axis = read_direction(l, "axis", rest_direction(l, control->bone));
        control->local = md_unrotate(rest.orientation, axis);
        control->target = read_direction(l, "target_axis", axis);
    }
    control->rigidity = md_rig_json_number(in, "rigidity", MD_IK_CONTROL_RIGIDITY, 0.001, 1000);
    control->max_force = md_rig_json_number(in, "max_force", CONTROL_FORCE, 0, 1e6);
}

static void read_each(loader *l, const cJSON *list, const char *what, const char *name_key, void (*read)(loader *)) {
    int number = 1;
    for (const cJSON *item = list ? list->child : nullptr; item && !l->in.failed; item = item->next) {
        const char *name = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(item, name_key));
        md_rig_json_enter(&l->in, item, name ? "%s %d (%.48s)" : "%s %d", what, number++, name);
        read(l);
        md_rig_json_leave(&l->in);
    }
}

/* Each bone that is named turns from rest about the world's x, then y, then z, and carries its children along. */
static void read_pose(loader *l, const cJSON *turns, const char *name, md_pose pose, md_pose fallback) {
    md_rig *rig = l->rig;
    for (int bone = 0; bone < rig->bone_count; bone++) rig->bones[bone].local[pose] = rig->bones[bone].local[fallback];
    if (!turns) return;
    md_rig_json_enter(&l->in, turns, "pose \"%s\"", name);
    for (const cJSON *item = turns->child; item && !l->in.failed; item = item->next) {
        int bone = find_bone(l, item->string);
        md_vec3 degrees;
        if (bone < 0) md_rig_json_fail(&l->in, "no bone is named \"%.48s\"", item->string);
        if (bone < 0 || !md_rig_json_vector(&l->in, item->string, &degrees)) return;
        if (rig->solids[bone].pinned) md_rig_json_fail(&l->in, "\"%s\" is pinned, so it cannot turn", item->string);
        md_vec3 angles = md_scale((md_vec3){degrees.x, degrees.y * l->mirror, degrees.z * l->mirror}, MD_DEGREE);
        md_quat turned = md_multiply(md_quat_from_xyz(angles), l->rest[bone].orientation);
        rig->bones[bone].local[pose] =
            md_multiply(md_conjugate(rest_pose(l, rig->bones[bone].parent).orientation), turned);
    }
}

static void read_poses(loader *l, const cJSON *poses) {
    static const char *const names[] = {[MD_POSE_DOWN] = "down",
                                        [MD_POSE_T] = "t",
                                        [MD_POSE_FORWARD] = "forward",
                                        [MD_POSE_RELAXED] = "relaxed",
                                        [MD_POSE_READY] = "ready"};
    const cJSON *turns[MD_COUNT(names)] = {};
    if (poses) {
        md_rig_json_enter(&l->in, poses, "poses");
        for (size_t pose = 0; pose < MD_COUNT(names); pose++)
            turns[pose] = md_rig_json_get(&l->in, names[pose], cJSON_Object, "an object, in { }");
        md_rig_json_leave(&l->in);
    }
    for (size_t pose = 0; pose < MD_COUNT(names); pose++)
        read_pose(l, turns[pose], names[pose], pose, pose == MD_POSE_READY ? MD_POSE_RELAXED : MD_POSE_REST);
}

static void read_rig(loader *l, const cJSON *json, md_rig_fit fit) {
    md_rig_json *in = &l->in;
    md_rig *rig = l->rig;
    md_rig_json_enter(in, json, "%s", "");
    l->scale = fit.height_m / md_rig_json_number(in, "height", fit.height_m, 0.1, 10);
    l->mirror = fit.left_handed ? -1 : 1;
    rig->standing = md_rig_json_flag(in, "standing");
    rig->settings = md_ik_live();
    rig->settings.automass = md_rig_json_flag(in, "automass");
    rig->settings.autoscale_max_force = md_rig_json_number(in, "autoscale_max_force", 0, 0, 1e6);
    const cJSON *bones = md_rig_json_list(in, "bones", MD_RIG_MAX_BONES);
    const cJSON *joints = md_rig_json_list(in, "joints", MD_RIG_MAX_JOINTS);
    const cJSON *controls = md_rig_json_list(in, "controls", MD_RIG_MAX_CONTROLS);
    const cJSON *poses = md_rig_json_get(in, "poses", cJSON_Object, "an object, in { }");
    md_rig_json_leave(in);
    if (!cJSON_GetArraySize(bones)) md_rig_json_fail(in, "a rig needs at least one bone, under \"bones\"");
    read_each(l, bones, "bone", "name", read_bone);
    read_each(l, joints, "joint", "b", read_joint);
    read_each(l, controls, "control", "bone", read_control);
    read_poses(l, poses);
    rig->floor_m = md_rig_lowest(rig, l->rest);
}

md_rig *md_rig_parse(const char *json, const char *file, md_rig_fit fit, md_error *error) {
    loader l = {.in = {.file = file, .error = error}, .rig = md_alloc(sizeof(md_rig))};
    if (strnlen(json, MD_RIG_MAX_BYTES + 1) > MD_RIG_MAX_BYTES)
        md_rig_json_fail(&l.in, "a rig may be %zu KB at most", MD_RIG_MAX_BYTES / 1024);
    if (!(fit.height_m > 0)) md_rig_json_fail(&l.in, "the performer's height must be above zero");
    cJSON *tree = l.in.failed ? nullptr : md_rig_json_parse(&l.in, json);
    if (tree) read_rig(&l, tree, fit);
    cJSON_Delete(tree);
    if (!l.in.failed) return l.rig;
    md_rig_free(l.rig);
    return nullptr;
}

void md_rig_free(md_rig *rig) { free(rig); }
