/* Rigs that one device drives from the hand, and targets. */
#include "tests/unit/rigs.h"
#include "tests/unit/unit.h"

enum { UPPERARM, FOREARM, HAND };
constexpr md_vec3 DIRECTIONS[] = {{0, 1, 0}, {0, 0, 1}, {0, 0, -1}, {1, 0, 0}, {-1, 0, 0}, {0, -1, 0}};

typedef struct {
    md_rig *rig;
    md_body *body;
    double time_s;
    md_bone_pose poses[MD_RIG_MAX_BONES];
    double jump_degrees; /* the largest so far */
} puppet;

static puppet new_puppet(const char *name, bool left_handed) {
    md_rig *rig = load_rig(name, left_handed);
    return (puppet){.rig = rig, .body = md_must(md_body_new(rig))};
}

static void free_puppet(puppet *p) {
    md_body_free(p->body);
    md_rig_free(p->rig);
}

static void step(puppet *p, double period_s) {
    md_bone_pose poses[MD_RIG_MAX_BONES];
    assert_int_equal(md_body_step(p->body, p->time_s += period_s, poses), p->rig->bone_count);
    if (p->poses[0].name) p->jump_degrees = md_max(p->jump_degrees, jump_degrees(p->rig, p->poses, poses));
    memcpy(p->poses, poses, p->rig->bone_count * sizeof *poses);
    assert_at_most(stretched_m(p->rig, poses), 1e-9);
    assert_at_most(broken_degrees(p->rig, poses), 2);
}

static void hold(puppet *p, md_quat device, double period_s) {
    md_body_hold(p->body, device);
    step(p, period_s);
}

static void settle(puppet *p) {
    for (int i = 0; i < 250; i++) step(p, 0.01);
}

static md_bone_pose pose_of(const puppet *p, const char *name) { return p->poses[md_rig_find_bone(p->rig, name)]; }

static void pull(puppet *p, const char *name, const md_vec3 *point, const md_quat *orientation) {
    assert_null(md_body_target(p->body, md_rig_find_bone(p->rig, name), point, orientation));
}

/* Of a right arm, about the upper arm's z. A human's is from 0 to 150. */
static double elbow_degrees(const puppet *arm) {
    md_vec3 forearm = md_unrotate(arm->poses[UPPERARM].orientation,
                                  md_sub(arm->poses[FOREARM].position_m, arm->poses[UPPERARM].position_m));
    return atan2(-forearm.x, forearm.y) / MD_DEGREE;
}

TEST(the_whole_arm_points_with_the_device_from_the_first_frame) {
    for (size_t i = 0; i < MD_COUNT(DIRECTIONS); i++) {
        puppet arm = new_puppet("arm", false);
        md_quat device = md_arc(MD_ALONG_BONE, DIRECTIONS[i]);
        hold(&arm, device, 0.01);
        assert_at_most(degrees_between(arm.poses[HAND].orientation, device), 0.01);
        assert_at_most(0.2, md_dot(arm.poses[UPPERARM].position_m, DIRECTIONS[i]));
        assert_at_most(0.65, md_dot(arm.poses[HAND].position_m, DIRECTIONS[i]));
        free_puppet(&arm);
    }
}

TEST(the_elbow_hangs_below_a_level_arm) {
    puppet arm = new_puppet("arm", false);
    for (int yaw = -135; yaw <= 90; yaw += 15) {
        hold(&arm, md_quat_exp((md_vec3){.z = yaw * MD_DEGREE}), 1);
        assert_at_most(arm.poses[UPPERARM].position_m.z, arm.poses[FOREARM].position_m.z * 0.3 / 0.56);
    }
    free_puppet(&arm);
}

TEST(the_arm_follows_a_tumbling_device_at_any_rate) {
    const double periods_s[] = {0.001, 0.01, 0.1, 1};
    for (size_t i = 0; i < MD_COUNT(periods_s); i++) {
        puppet arm = new_puppet("arm", false);
        tumbler device = {.random = {i}, .orientation = MD_IDENTITY};
        for (int sample = 0; sample < 20000; sample++) {
            md_vec3 before = arm.poses[HAND].position_m;
            hold(&arm, tumble(&device, periods_s[i]), periods_s[i]);
            assert_at_most(degrees_between(arm.poses[HAND].orientation, device.orientation), 0.1);
            assert_at_most(0.6, md_dot(arm.poses[HAND].position_m, md_rotate(device.orientation, MD_ALONG_BONE)));
            assert_near(elbow_degrees(&arm), 75, 75.1);
            if (sample) assert_at_most(distance(before, arm.poses[HAND].position_m), 6 * periods_s[i]); /* m/s */
        }
        assert_at_most(arm.jump_degrees, 1400 * periods_s[i]);
        free_puppet(&arm);
    }
}

TEST(no_tumbling_leaves_a_rig_trapped) {
    for (size_t name = 0; name < MD_COUNT(RIG_NAMES); name++) {
        puppet tumbled = new_puppet(RIG_NAMES[name], false);
        tumbler device = {.random = {name}, .orientation = MD_IDENTITY};
        for (int round = 0; round < 10; round++) {
            for (int sample = 0; sample < 500; sample++) hold(&tumbled, tumble(&device, 0.01), 0.01);
            settle(&tumbled);
            puppet fresh = new_puppet(RIG_NAMES[name], false);
            hold(&fresh, device.orientation, 0.01);
            assert_at_most(jump_degrees(fresh.rig, fresh.poses, tumbled.poses), 0.1);
            free_puppet(&fresh);
        }
        assert_at_most(tumbled.jump_degrees, 25);
        free_puppet(&tumbled);
    }
}

TEST(a_time_that_stands_still_or_goes_back_does_no_harm) {
    puppet arm = new_puppet("arm", false);
    const double periods_s[] = {0.01, 0, -5, 1e12, 0};
    for (size_t i = 0; i < MD_COUNT(periods_s); i++) {
        md_quat device = md_quat_exp((md_vec3){.x = 0.2 * (double)i});
        hold(&arm, device, periods_s[i]);
        assert_at_most(degrees_between(arm.poses[HAND].orientation, device), 0.1);
    }
    free_puppet(&arm);
}

TEST(a_left_handed_rig_is_the_mirror_image) {
    const char *const hands[][3] = {{"arm", "hand", "hand"}, {"humanoid", "right_hand", "left_hand"}};
    for (size_t i = 0; i < MD_COUNT(hands); i++) {
        puppet right = new_puppet(hands[i][0], false), left = new_puppet(hands[i][0], true);
        hold(&right, md_quat_exp((md_vec3){0.4, 0.3, -0.9}), 0.01);
        hold(&left, md_quat_exp((md_vec3){0.4, -0.3, 0.9}), 0.01);
        md_vec3 hand = pose_of(&right, hands[i][1]).position_m;
        assert_at_most(distance(pose_of(&left, hands[i][2]).position_m, (md_vec3){-hand.x, hand.y, hand.z}), 1e-4);
        free_puppet(&right);
        free_puppet(&left);
    }
}

TEST(a_target_takes_the_hand_from_the_device_and_gives_it_back) {
    puppet arm = new_puppet("arm", false);
    hold(&arm, MD_IDENTITY, 0.01);
    md_vec3 held = arm.poses[HAND].position_m;
    md_random random = {3};
    for (int trial = 0; trial < 20; trial++) {
        md_vec3 point = md_scale(md_unit(any_vector(&random)), md_between(&random, 0.2, 0.73));
        pull(&arm, "hand", &point, nullptr);
        settle(&arm);
        assert_at_most(distance(arm.poses[HAND].position_m, point), 0.002);
        assert_near(elbow_degrees(&arm), 75, 75.1);
    }
    pull(&arm, "hand", nullptr, nullptr);
    settle(&arm);
    assert_at_most(distance(arm.poses[HAND].position_m, held), 1e-6);
    assert_at_most(arm.jump_degrees, 15);
    free_puppet(&arm);
}

TEST(a_moving_target_is_followed_without_lag) {
    puppet p = new_puppet("upperbody", false);
    for (int i = 0; i < 300; i++) {
        md_vec3 point = {0.25 + 0.3 * sin(0.1 * i), 0.45 + 0.15 * cos(0.1 * i), 1.4};
        pull(&p, "right_hand", &point, nullptr);
        step(&p, 0.01);
        assert_at_most(distance(pose_of(&p, "right_hand").position_m, point), 0.002);
    }
    free_puppet(&p);
}

TEST(a_target_can_turn_its_bone_too) {
    puppet arm = new_puppet("arm", false);
    md_vec3 point = {0.2, 0.4, 0.2};
    md_quat upright = md_arc(MD_ALONG_BONE, (md_vec3){0, 0, 1});
    pull(&arm, "hand", &point, &upright);
    hold(&arm, MD_IDENTITY, 0.01);
    assert_at_most(distance(arm.poses[HAND].position_m, point), 0.002);
    assert_at_most(degrees_between(arm.poses[HAND].orientation, upright), 0.2);
    free_puppet(&arm);
}

TEST(an_arm_stretches_steadily_toward_what_it_cannot_reach) {
    puppet arm = new_puppet("arm", false);
    pull(&arm, "hand", &(md_vec3){300, 400, 0}, nullptr);
    hold(&arm, md_quat_exp((md_vec3){.x = 1}), 0.01);
    settle(&arm);
    assert_near(md_dot(arm.poses[HAND].position_m, (md_vec3){0.6, 0.8, 0}), 0.74, 0.001);
    assert_at_most(arm.jump_degrees, 0.001);
    free_puppet(&arm);
}

TEST(every_bone_of_every_rig_can_be_pulled) {
    md_random random = {4};
    for (size_t name = 0; name < MD_COUNT(RIG_NAMES); name++) {
        puppet p = new_puppet(RIG_NAMES[name], false);
        for (int bone = 0; bone < p.rig->bone_count; bone++) {
            step(&p, 10);
            /* A point that the bone can reach: where it would be if the whole rig leant over. */
            md_vec3 base = p.rig->bones[0].offset_m, arm = md_sub(p.poses[bone].position_m, base);
            md_vec3 point = md_add(base, md_rotate(md_quat_exp(md_scale(md_unit(any_vector(&random)), 0.3)), arm));
            pull(&p, p.rig->bones[bone].name, &point, nullptr);
            step(&p, 10);
            step(&p, 10);
            assert_at_most(distance(p.poses[bone].position_m, point), 0.01);
            pull(&p, p.rig->bones[bone].name, nullptr, nullptr);
        }
        free_puppet(&p);
    }
}

TEST(a_humanoid_crouches_between_targets_on_its_hips_and_feet) {
    puppet p = new_puppet("humanoid", false);
    const char *const bones[] = {"hips", "left_foot", "right_foot"};
    const md_vec3 points[] = {{0, -0.1, 0.7}, {-0.2, 0.17, 0}, {0.2, 0.17, 0}};
    for (size_t i = 0; i < MD_COUNT(bones); i++) pull(&p, bones[i], &points[i], nullptr);
    settle(&p);
    for (size_t i = 0; i < MD_COUNT(bones); i++)
        assert_at_most(distance(pose_of(&p, bones[i]).position_m, points[i]), 0.005);
    assert_at_most(0.1, pose_of(&p, "left_thigh").position_m.y); /* the knee is in front */
    free_puppet(&p);
}

TEST(a_target_that_makes_no_sense_is_refused) {
    puppet arm = new_puppet("arm", false);
    assert_non_null(md_body_target(arm.body, HAND, &(md_vec3){NAN, 0, 0}, nullptr));
    assert_non_null(md_body_target(arm.body, HAND, &(md_vec3){1e9, 0, 0}, nullptr));
    assert_non_null(md_body_target(arm.body, HAND, &(md_vec3){0.3, 0, 0}, &(md_quat){}));
    pull(&arm, "hand", &(md_vec3){}, nullptr); /* the shoulder itself, which gives no direction */
    settle(&arm);
    assert_at_most(md_length(arm.poses[HAND].position_m), 0.2);
    free_puppet(&arm);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_whole_arm_points_with_the_device_from_the_first_frame),
        cmocka_unit_test(the_elbow_hangs_below_a_level_arm),
        cmocka_unit_test(the_arm_follows_a_tumbling_device_at_any_rate),
        cmocka_unit_test(no_tumbling_leaves_a_rig_trapped),
        cmocka_unit_test(a_time_that_stands_still_or_goes_back_does_no_harm),
        cmocka_unit_test(a_left_handed_rig_is_the_mirror_image),
        cmocka_unit_test(a_target_takes_the_hand_from_the_device_and_gives_it_back),
        cmocka_unit_test(a_moving_target_is_followed_without_lag),
        cmocka_unit_test(a_target_can_turn_its_bone_too),
        cmocka_unit_test(an_arm_stretches_steadily_toward_what_it_cannot_reach),
        cmocka_unit_test(every_bone_of_every_rig_can_be_pulled),
        cmocka_unit_test(a_humanoid_crouches_between_targets_on_its_hips_and_feet),
        cmocka_unit_test(a_target_that_makes_no_sense_is_refused),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
