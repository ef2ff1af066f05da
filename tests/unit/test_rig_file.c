#include <stdlib.h>

#include "tests/unit/rigs.h"
#include "tests/unit/unit.h"

/* Rigs are written here with ' for ", and most start with these two bones. */
#define BONES "'bones': [{'name': 'a', 'to': [0, 1, 0]}, {'name': 'b', 'parent': 'a', 'to': [0, 2, 0]}]"

static md_rig *parse(const char *text, md_error *error) {
    char *json = md_strdup(text);
    for (char *c = json; (c = strchr(c, '\'')); c++) *c = '"';
    md_rig *rig = md_rig_parse(json, "mine.json", (md_rig_fit){.height_m = 1.75}, error);
    free(json);
    return rig;
}

static void assert_mistake(const char *text, const char *expected) {
    md_error error;
    assert_null(parse(text, &error));
    if (strncmp(error.text, "mine.json: ", 11) || !strstr(error.text, expected))
        fail_msg("\"%s\" does not say \"%s\"", error.text, expected);
}

/* One step of a rig, with a device in its hand. The caller frees the rig, which holds the names. */
static md_rig *solve(const char *text, md_quat device, md_bone_pose poses[]) {
    md_error error;
    md_rig *rig = parse(text, &error);
    if (!rig) fail_msg("%s", error.text);
    md_body *body = md_must(md_body_new(rig));
    md_body_hold(body, device);
    md_body_step(body, 0, poses);
    md_body_free(body);
    return rig;
}

TEST(the_built_in_rigs_keep_their_own_limits_in_every_pose) {
    for (size_t name = 0; name < 2 * MD_COUNT(RIG_NAMES); name++) {
        md_rig *rig = load_rig(RIG_NAMES[name / 2], name % 2);
        for (int pose = 0; pose < MD_POSE_COUNT; pose++) {
            md_bone_pose poses[MD_RIG_MAX_BONES] = {};
            for (int bone = 0; bone < rig->bone_count; bone++)
                poses[bone].orientation = md_rig_orientation(rig, bone, pose);
            assert_at_most(broken_degrees(rig, poses), 0.01);
        }
        md_rig_free(rig);
    }
    assert_null(md_rig_builtin("leg"));
}

TEST(a_rig_is_scaled_to_the_performer) {
    md_error error;
    md_rig *rig = md_must(md_rig_parse(md_rig_builtin("humanoid"), "", (md_rig_fit){.height_m = 1.2}, &error));
    md_body *body = md_must(md_body_new(rig));
    md_bone_pose poses[MD_RIG_MAX_BONES];
    md_body_step(body, 0, poses);
    assert_near(poses[md_rig_find_bone(rig, "head")].position_m.z, 1.2, 1e-6);
    assert_near(poses[md_rig_find_bone(rig, "left_foot")].position_m.z, 0, 1e-6);
    md_body_free(body);
    md_rig_free(rig);
}

TEST(a_byte_order_mark_and_windows_line_ends_change_nothing) {
    md_bone_pose poses[MD_RIG_MAX_BONES];
    md_rig_free(solve("\xef\xbb\xbf{\r\n\t" BONES "\r\n}\r\n", MD_IDENTITY, poses));
    assert_near(poses[1].position_m.y, 2, 1e-12);
}

TEST(a_mistake_names_the_file_the_element_and_the_cause) {
    static const char *const mistakes[][2] = {
        {"", "line 1: the JSON ends too soon"},
        {"{\r\n" BONES ",\r\n}", "line 3"},
        {"{" BONES "} x", "not JSON at `x`"},
        {"\xff\xfe{", "UTF-16"},
        {"[]", "must be an object"},
        {"{}", "at least one bone"},
        {"{" BONES ", 'joint': []}", "unknown key \"joint\": use height"},
        {"{" BONES ", " BONES "}", "\"bones\" is given twice"},
        {"{" BONES ", 'height': '1.8'}", "\"height\" must be a number"},
        {"{" BONES ", 'height': 180}", "\"height\" is 180, and must be from 0.1 to 10"},
        {"{'bones': [3]}", "bone 1: it must be an object"},
        {"{'bones': [{'name': 'a'}]}", "bone 1 (a): \"to\" is missing"},
        {"{'bones': [{'name': 'a/\\nb', 'to': [0, 1, 0]}]}", "bone 1 (a/?b): \"name\" must be"},
        {"{'bones': [{'name': 'a', 'to': [0, 1]}]}", "three numbers"},
        {"{'bones': [{'name': 'a', 'to': [0, 1e999, 0]}]}", "three numbers"},
        {"{'bones': [{'name': 'a', 'to': [0, 0, 0]}]}", "it is 0 m long"},
        {"{'bones': [{'name': 'a', 'to': [0, 1, 0], 'radius': 0}]}", "\"radius\" is 0"},
        {"{'bones': [{'name': 'a', 'to': [0, 1, 0], 'up': [0, 1, 0]}]}", "lies along the bone"},
        {"{'bones': [{'name': 'a', 'parent': 'a', 'to': [0, 1, 0]}]}", "no bone above"},
        {"{'bones': [{'name': 'a', 'to': [0, 1, 0]}, {'name': 'a', 'to': [0, 1, 0]}]}", "bone 2 (a): another bone"},
        {"{" BONES ", 'joints': [{'type': 'hinge', 'b': 'b'}]}", "joint 1 (b): unknown type \"hinge\": use ball_"},
        {"{" BONES ", 'joints': [{'type': 'twist', 'a': 'b', 'b': 'b'}]}", "to itself"},
        {"{" BONES ", 'joints': [{'type': 'twist', 'a': 'c', 'b': 'b'}]}", "\"a\" is \"c\""},
        {"{" BONES ", 'joints': [{'type': 'twist', 'b': 'b', 'axis_a': [0, -1, 0]}]}", "opposite"},
        {"{" BONES ", 'joints': [{'type': 'revolute', 'b': 'b', 'axis': [0, 0, 0]}]}", "cannot be zero"},
        {"{" BONES ", 'joints': [{'type': 'swing_limit', 'b': 'b'}]}", "\"max_degrees\" is missing"},
        {"{" BONES ", 'joints': [{'type': 'distance_limit', 'b': 'b', 'min': 2, 'max': 1}]}", "above \"max\""},
        {"{" BONES ", 'controls': [{'type': 'drag', 'bone': 'b', 'drive': 'phone'}]}", "control 1 (b): unknown drive"},
        {"{'bones': [{'name': 'a', 'to': [0, 1, 0], 'pinned': true}], 'controls': [{'type': 'drag', 'bone': 'a'}]}",
         "pinned"},
        {"{" BONES ", 'poses': {'up': {}}}", "poses: unknown key \"up\""},
        {"{" BONES ", 'poses': {'t': {'c': [0, 0, 0]}}}", "pose \"t\": no bone is named \"c\""},
    };
    for (size_t i = 0; i < MD_COUNT(mistakes); i++) assert_mistake(mistakes[i][0], mistakes[i][1]);
}

static char *long_chain(md_buffer *text, int bones, int joints, int controls) {
    text->size = 0;
    md_buffer_add_text(text, "{'bones': [{'name': '0', 'to': [0, 0.1, 0]}");
    for (int i = 1; i < bones; i++)
        md_buffer_printf(text, ", {'name': '%d', 'parent': '%d', 'to': [0, %d.1, 0]}", i, i - 1, i);
    md_buffer_add_text(text, "], 'joints': [");
    for (int i = 0; i < joints; i++) md_buffer_printf(text, "%s{'type': 'twist', 'b': '%d'}", i ? "," : "", i % bones);
    md_buffer_add_text(text, "], 'controls': [");
    for (int i = 0; i < controls; i++) md_buffer_printf(text, "%s{'type': 'state', 'bone': '%d'}", i ? "," : "", i);
    md_buffer_add_text(text, "], 'automass': true}");
    return md_buffer_text(text);
}

TEST(the_largest_rig_works_and_a_larger_one_is_refused) {
    md_buffer text = {};
    md_error error;
    md_rig *rig = md_must(parse(long_chain(&text, MD_RIG_MAX_BONES, MD_RIG_MAX_JOINTS, MD_RIG_MAX_CONTROLS), &error));
    md_body *body = md_must(md_body_new(rig));
    for (int bone = 0; bone < MD_RIG_MAX_BONES; bone++)
        assert_null(md_body_target(body, bone, &(md_vec3){0.001 * bone, bone + 0.1, 0}, &MD_IDENTITY));
    md_bone_pose poses[MD_RIG_MAX_BONES];
    assert_int_equal(md_body_step(body, 0, poses), MD_RIG_MAX_BONES);
    assert_near(poses[63].position_m.x, 0.063, 0.02);
    md_body_free(body);
    md_rig_free(rig);

    assert_mistake(long_chain(&text, MD_RIG_MAX_BONES + 1, 0, 0), "65 bones, and a rig may have 64");
    assert_mistake(long_chain(&text, 2, MD_RIG_MAX_JOINTS + 1, 0), "257 joints");
    assert_mistake(long_chain(&text, 40, 0, MD_RIG_MAX_CONTROLS + 1), "33 controls");
    assert_mistake(long_chain(&text, 10000, 0, 0), "256 KB at most");
    md_buffer_free(&text);
}

TEST(the_device_can_drive_each_kind_of_control) {
    static const char *const controls[] = {"'type': 'orientation'", "'type': 'drag'", "'type': 'state'",
                                           "'type': 'revolute'", "'type': 'angular_plane', 'target_axis': [0, 0, 1]"};
    md_quat raised = md_quat_exp((md_vec3){.x = 0.6});
    for (size_t i = 0; i < MD_COUNT(controls); i++) {
        char *text = md_format("{" BONES ", 'controls': [{%s, 'bone': 'b', 'drive': 'device'}],"
                               " 'joints': [{'type': 'angular', 'a': 'a', 'b': 'b'}]}",
                               controls[i]);
        md_bone_pose poses[MD_RIG_MAX_BONES];
        md_rig_free(solve(text, raised, poses));
        assert_at_most(distance(poses[1].position_m, md_rotate(raised, (md_vec3){0, 2, 0})), 0.005);
        free(text);
    }
}

TEST(a_loose_bone_slides_and_closes_a_loop) {
    /* A crank that the device turns, a rod, and a piston that keeps to the y axis. */
    md_bone_pose poses[MD_RIG_MAX_BONES];
    md_rig_free(
        solve("{'bones': [{'name': 'crank', 'to': [0, 0.3, 0]}, {'name': 'rod', 'parent': 'crank', 'to': [0, 0.8, 0]},"
              " {'name': 'piston', 'from': [0, 0.8, 0], 'to': [0, 1, 0], 'loose': true}],"
              " 'joints': [{'type': 'ball_socket', 'a': 'rod', 'b': 'piston'}, {'type': 'angular', 'b': 'piston'},"
              " {'type': 'point_on_line', 'b': 'piston', 'axis': [0, 1, 0]}],"
              " 'controls': [{'type': 'orientation', 'bone': 'crank', 'drive': 'device'}]}",
              md_quat_exp((md_vec3){.x = M_PI / 2}), poses));
    assert_at_most(distance(poses[1].position_m, (md_vec3){0, 0.4, 0}), 0.002);
    assert_at_most(distance(poses[2].position_m, (md_vec3){0, 0.6, 0}), 0.002);
}

static double any_size(md_random *random) { return pow(10, md_between(random, -2.9, 2.9)); }

static void add_any_joint(md_buffer *text, md_random *random, int bones) {
    static const char *const joints[] = {
        "'ball_socket', 'anchor': [1, 2, 3]",  "'angular'",
        "'distance', 'anchor_a': [0, 0, 9]",   "'distance_limit', 'min': 3, 'max': 4",
        "'revolute', 'axis': [1, 1, 0]",       "'point_on_line', 'axis': [0, 1, 1], 'anchor_a': [5, 0, 0]",
        "'swivel_hinge', 'axis_a': [0, 0, 1]", "'swing_limit', 'axis_a': [1, 0, 0], 'max_degrees': 0",
        "'twist_limit', 'max_degrees': 180"};
    size_t kinds = MD_COUNT(joints);
    int a = (int)md_between(random, 0, bones), b = (a + (int)md_between(random, 1, bones)) % bones;
    md_buffer_printf(text, "{'type': %s, 'a': '%d', 'b': '%d', 'rigidity': %g},",
                     joints[(int)md_between(random, 0, (double)kinds)], a, b, any_size(random));
}

TEST(a_rig_that_contradicts_itself_still_gives_finite_poses) {
    constexpr int BONE_COUNT = 5;
    md_random random = {5};
    md_buffer text = {};
    for (int trial = 0; trial < 300; trial++) {
        text.size = 0;
        md_buffer_add_text(&text, "{'bones': [");
        for (int i = 0; i < BONE_COUNT; i++) {
            md_vec3 to = md_scale(md_unit(any_vector(&random)), md_clamp(any_size(&random), 0.002, 90));
            md_buffer_printf(&text, "{'name': '%d', 'to': [%g, %g, %g], 'mass': %g, 'radius': %g, 'loose': %s},", i,
                             to.x, to.y, to.z, any_size(&random), md_min(any_size(&random), 90),
                             i % 2 ? "true" : "false");
        }
        text.size--;
        md_buffer_add_text(&text, "], 'joints': [");
        for (int i = 0; i < 8; i++) add_any_joint(&text, &random, BONE_COUNT);
        text.size--;
        md_buffer_add_text(&text,
                           "], 'controls': [{'type': 'state', 'bone': '1', 'drive': 'device', 'max_force': 1e6}]}");
        md_bone_pose poses[MD_RIG_MAX_BONES];
        md_rig_free(solve(md_buffer_text(&text), md_quat_exp(any_vector(&random)), poses));
        for (int bone = 0; bone < BONE_COUNT; bone++) {
            assert_at_most(md_length(poses[bone].position_m), 1e5);
            assert_near(md_quat_dot(poses[bone].orientation, poses[bone].orientation), 1, 1e-9);
        }
    }
    md_buffer_free(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_built_in_rigs_keep_their_own_limits_in_every_pose),
        cmocka_unit_test(a_rig_is_scaled_to_the_performer),
        cmocka_unit_test(a_byte_order_mark_and_windows_line_ends_change_nothing),
        cmocka_unit_test(a_mistake_names_the_file_the_element_and_the_cause),
        cmocka_unit_test(the_largest_rig_works_and_a_larger_one_is_refused),
        cmocka_unit_test(the_device_can_drive_each_kind_of_control),
        cmocka_unit_test(a_loose_bone_slides_and_closes_a_loop),
        cmocka_unit_test(a_rig_that_contradicts_itself_still_gives_finite_poses),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
