#include "filters/ik/graph.h"
#include "filters/random.h"
#include "tests/unit/ik_cases.h"
#include "tests/unit/unit.h"

static cJSON *reference;

static double tolerance(const char *name) {
    return field(field(field(reference, "about"), "tolerance"), name)->valuedouble;
}

static double angle_between(md_quat a, md_quat b) { return md_length(md_quat_log(md_multiply(md_conjugate(a), b))); }

static bool within(const cJSON *scene, const char *what, double actual, double bound) {
    if (actual <= bound) return true;
    print_error("%s: %s is %g, above %g\n", field(scene, "name")->valuestring, what, actual, bound);
    return false;
}

static bool matches_reference(const cJSON *json) {
    ik_case *c = read_case(json);
    for (int i = 0; i < field(json, "solves")->valueint; i++) md_ik_solve(&c->scene, &c->settings, c->poses);
    const cJSON *final = field(json, "final");
    bool matches = true;
    if (!strcmp(field(json, "compare")->valuestring, "pose")) {
        const md_ik_pose *actual = c->poses;
        for (const cJSON *pose = field(final, "pose")->child; pose; pose = pose->next, actual++) {
            matches &=
                within(json, "position", md_length(md_sub(actual->position, vector_at(pose))), tolerance("position"));
            matches &= within(json, "orientation", angle_between(actual->orientation, quaternion_at(pose, 3)),
                              tolerance("orientation"));
        }
    }
    double residuals[RESIDUAL_COUNT];
    measure(c, residuals);
    for (int i = 0; i < RESIDUAL_COUNT; i++) {
        const char *name = RESIDUAL_NAMES[i];
        matches &=
            within(json, name, residuals[i], field(field(final, "residuals"), name)->valuedouble + tolerance(name));
    }
    free(c);
    return matches;
}

TEST(every_case_matches_the_reference) {
    int matched = 0;
    for (const cJSON *json = field(reference, "cases")->child; json; json = json->next)
        matched += matches_reference(json);
    assert_int_equal(matched, 40);
}

/* `slack` is the share of the reference's tolerance that the controls may use. */
static int sequences_tracked(md_ik_settings settings, double slack) {
    int tracked = 0;
    for (const cJSON *json = field(reference, "sequences")->child; json; json = json->next) {
        ik_summary summary = track(json, settings);
        bool good = true;
        for (int i = 0; i < RESIDUAL_COUNT; i++) {
            const char *name = RESIDUAL_NAMES[i];
            const cJSON *expected = field(field(json, "summary"), name);
            double allowed = tolerance(name) * (i >= CONTROL_DISTANCE ? slack : 1);
            good &= within(json, name, summary.mean[i], field(expected, "mean")->valuedouble + allowed);
            good &= within(json, name, summary.max[i], field(expected, "max")->valuedouble + allowed);
        }
        tracked += good;
    }
    return tracked;
}

TEST(the_defaults_track_both_sequences) { assert_int_equal(sequences_tracked(md_ik_defaults(), 1), 2); }

TEST(the_live_settings_track_them_with_no_more_error) { assert_int_equal(sequences_tracked(md_ik_live(), 0), 2); }

static void weigh(const md_ik_scene *scene, double masses[]) {
    md_ik_graph graph;
    md_ik_connect(scene, &graph);
    for (int bone = 0; bone < scene->bone_count; bone++) masses[bone] = scene->bones[bone].mass;
    md_ik_automass(scene, &graph, 0.9, 1, masses);
}

TEST(automass_gives_the_masses_of_the_reference) {
    int checked = 0;
    for (const cJSON *json = field(reference, "cases")->child; json; json = json->next) {
        if (!field(json, "masses")) continue;
        ik_case *c = read_case(json);
        double masses[MD_IK_MAX_BONES] = {};
        weigh(&c->scene, masses);
        for (int bone = 0; bone < c->scene.bone_count; bone++)
            assert_near(masses[bone], number_at(field(json, "masses"), bone), 1e-6);
        free(c);
        checked++;
    }
    assert_int_equal(checked, 2);
}

TEST(automass_stresses_both_sides_of_a_loop_and_keeps_dangling_loops_heavy) {
    /* world - 0 - (1 | 2) - 3, which is pulled; then 3 - 4, with the leaf 5 and the way 6 to the loop 6 7 8 on it. */
    const md_ik_joint joints[] = {{.a = -1, .b = 0}, {.a = 0, .b = 1}, {.a = 0, .b = 2}, {.a = 1, .b = 3},
                                  {.a = 2, .b = 3},  {.a = 3, .b = 4}, {.a = 4, .b = 5}, {.a = 4, .b = 6},
                                  {.a = 6, .b = 7},  {.a = 7, .b = 8}, {.a = 8, .b = 6}};
    const double expected[] = {1, 1, 1, 1, 0.9, 0.9 * 0.9 / 2, 0.9, 0.9, 0.9};
    md_ik_bone bones[MD_COUNT(expected)] = {};
    md_ik_scene scene = {bones, joints, &(md_ik_control){.bone = 3}, MD_COUNT(bones), MD_COUNT(joints), 1};
    double masses[MD_COUNT(expected)];
    weigh(&scene, masses);
    for (size_t bone = 0; bone < MD_COUNT(expected); bone++) assert_near(masses[bone], expected[bone], 1e-12);
}

TEST(bones_beyond_a_pin_are_left_as_they_are) {
    const md_ik_bone bones[] = {{1, 0.1, 1, false}, {1, 0.1, 1, true}, {1, 0.1, 1, false}};
    const md_ik_joint joints[] = {{.a = 0, .b = 1, .rigidity = 16, .max_force = INFINITY},
                                  {.a = 1, .b = 2, .rigidity = 16, .max_force = INFINITY}};
    md_ik_pose poses[] = {{{1, 0, 0}, MD_IDENTITY}, MD_IK_ORIGIN, {{0, 0, 5}, MD_IDENTITY}};
    md_ik_scene scene = {bones, joints, &(md_ik_control){.rigidity = 1, .max_force = INFINITY}, 3, 2, 1};
    md_ik_settings settings = md_ik_defaults();
    md_ik_solve(&scene, &settings, poses);
    assert_near(md_length(poses[0].position), 0, 1e-6);
    assert_near(md_length(poses[1].position), 0, 0);
    assert_near(poses[2].position.z, 5, 0);
}

static md_vec3 any_vector(md_random *random) {
    return (md_vec3){md_gaussian(random), md_gaussian(random), md_gaussian(random)};
}

static md_ik_pose moved(md_ik_pose pose, md_vec3 move, md_vec3 turn, double amount) {
    return (md_ik_pose){md_add(pose.position, md_scale(move, amount)),
                        md_multiply(md_quat_exp(md_scale(turn, amount)), pose.orientation)};
}

/* Compares the rows with the change of the error under a random motion of both bones. */
static void check_jacobian(const md_ik_joint *joint, md_ik_pose a, md_ik_pose b, md_random *random) {
    constexpr double STEP = 1e-6;
    md_vec3 move_a = any_vector(random), turn_a = any_vector(random);
    md_vec3 move_b = any_vector(random), turn_b = any_vector(random);
    md_ik_row rows[3], ends[2][3];
    int count = md_ik_linearise(joint, &a, &b, rows);
    assert_true(count > 0);
    for (int end = 0; end < 2; end++) {
        md_ik_pose next_a = moved(a, move_a, turn_a, end ? STEP : -STEP);
        md_ik_pose next_b = moved(b, move_b, turn_b, end ? STEP : -STEP);
        assert_int_equal(md_ik_linearise(joint, &next_a, &next_b, ends[end]), count);
    }
    /* A twist grows faster than the turn about its row when the joint is swung: by 1/cos of half the swing. */
    double swing = md_angle_between(md_rotate(a.orientation, joint->axis_a), md_rotate(b.orientation, joint->axis_b));
    double gain = joint->kind == MD_IK_TWIST || joint->kind == MD_IK_TWIST_LIMIT ? 1 / cos(swing / 2) : 1;
    for (int i = 0; i < count; i++) {
        double predicted = md_dot(rows[i].along, md_sub(move_a, move_b)) + md_dot(rows[i].about_a, turn_a) -
                           md_dot(rows[i].about_b, turn_b);
        assert_near((ends[0][i].error - ends[1][i].error) / (2 * STEP), gain * predicted, 1e-5 * gain);
    }
}

static md_ik_pose any_pose(md_random *random) {
    return (md_ik_pose){any_vector(random), md_quat_exp(any_vector(random))};
}

TEST(every_joint_has_the_jacobian_of_its_error) {
    md_random random = {1};
    for (int kind = 0; kind <= MD_IK_TWIST_LIMIT; kind++) {
        /* The rows of these three are exact where the joint is satisfied; those of the others, in any pose. */
        bool only_when_met = kind == MD_IK_ANGULAR || kind == MD_IK_REVOLUTE || kind == MD_IK_POINT_ON_LINE;
        for (int trial = 0; trial < 100; trial++) {
            md_ik_pose a = any_pose(&random), b = any_pose(&random);
            md_ik_joint joint = {.kind = kind, .anchor_a = any_vector(&random), .min = 1, .max = 2};
            joint.axis_a = md_unit(any_vector(&random));
            joint.axis_b = only_when_met ? joint.axis_a : md_unit(any_vector(&random));
            joint.anchor_b = md_add(joint.anchor_a, only_when_met ? joint.axis_a : any_vector(&random));
            joint = md_ik_attach(joint, a, b);
            check_jacobian(&joint, a, only_when_met ? b : any_pose(&random), &random);
        }
    }
}

TEST(every_control_has_the_jacobian_of_its_error) {
    md_random random = {2};
    for (int kind = 0; kind <= MD_IK_LEVEL; kind++) {
        for (int trial = 0; trial < 100; trial++) {
            md_ik_pose bone = any_pose(&random);
            md_ik_control control = {
                .kind = kind, .local = md_unit(any_vector(&random)), .target_orientation = bone.orientation};
            control.target =
                kind == MD_IK_AIM ? md_rotate(bone.orientation, control.local) : md_unit(any_vector(&random));
            md_ik_joint joints[2];
            for (int part = md_ik_control_joints(&control, joints) - 1; part >= 0; part--)
                check_jacobian(&joints[part], MD_IK_ORIGIN, bone, &random);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_case_matches_the_reference),
        cmocka_unit_test(the_defaults_track_both_sequences),
        cmocka_unit_test(the_live_settings_track_them_with_no_more_error),
        cmocka_unit_test(automass_gives_the_masses_of_the_reference),
        cmocka_unit_test(automass_stresses_both_sides_of_a_loop_and_keeps_dangling_loops_heavy),
        cmocka_unit_test(bones_beyond_a_pin_are_left_as_they_are),
        cmocka_unit_test(every_joint_has_the_jacobian_of_its_error),
        cmocka_unit_test(every_control_has_the_jacobian_of_its_error),
    };
    reference = read_ik_cases();
    int failed = cmocka_run_group_tests(tests, nullptr, nullptr);
    cJSON_Delete(reference);
    return failed;
}
