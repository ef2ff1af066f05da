/* A rig that wears sensors. */
#include "tests/unit/rehearsal.h"
#include "tests/unit/unit.h"

enum { CHEST, LEFT_UPPERARM, LEFT_FOREARM, RIGHT_UPPERARM, RIGHT_FOREARM };

static rehearsal *calibrated(uint64_t seed, int sensor_count) {
    rehearsal *r = rehearsal_new(seed, sensor_count);
    assert_true(rehearse_calibration(r));
    assert_int_equal(md_body_calibration(r->body), MD_CALIBRATED);
    return r;
}

static void assert_refused(const char *refusal, const char *reason) {
    assert_non_null(refusal);
    if (refusal && !strstr(refusal, reason)) fail_msg("\"%s\" does not say \"%s\"", refusal, reason);
}

TEST(five_sensors_give_the_dance_for_five_minutes) {
    rehearsal *r = calibrated(4, 5);
    rehearsal_score score = rehearse_until(r, r->time_s + 300);
    assert_at_most(score.sensed_degrees, 3);
    assert_at_most(score.metres[md_rig_find_bone(r->rig, "left_hand")], 0.05);
    assert_at_most(score.metres[md_rig_find_bone(r->rig, "right_hand")], 0.05);
    assert_at_most(score.stretched_m, 0.001);
    assert_at_most(score.broken_degrees, 2);
    assert_at_most(score.jump_degrees, 8);
    rehearsal_free(r);
}

TEST(movement_tells_which_side_of_an_upright_bone_is_the_front) {
    for (uint64_t seed = 1; seed <= 4; seed++) {
        rehearsal *r = calibrated(seed, 5);
        rehearse_until(r, r->time_s + 15);
        assert_at_most(rehearse_until(r, r->time_s + 10).sensed_degrees, 2);
        rehearsal_free(r);
    }
}

TEST(a_limb_relaxes_when_its_sensors_drop_out_and_rejoins_without_a_jump) {
    rehearsal *r = calibrated(2, 5);
    rehearse_until(r, 30);
    r->sensors[LEFT_UPPERARM].silent = r->sensors[LEFT_FOREARM].silent = true;
    rehearsal_score away = rehearse_until(r, 33);
    int chest = r->sensors[CHEST].bone, hand = md_rig_find_bone(r->rig, "left_hand");
    md_vec3 arm = md_sub(r->shown[hand].position_m, r->shown[chest].position_m);
    assert_at_most(md_dot(arm, md_rotate(r->shown[chest].orientation, MD_ALONG_BONE)), -0.7);
    assert_at_most(away.degrees[r->sensors[RIGHT_FOREARM].bone], 2);
    assert_at_most(away.jump_degrees, 12);

    r->sensors[LEFT_UPPERARM].silent = r->sensors[LEFT_FOREARM].silent = false;
    rehearsal_score back = rehearse_until(r, 63);
    assert_at_most(back.jump_degrees, 12);
    assert_at_most(back.broken_degrees, 2);
    /* Their headings were lost with the samples, and have been found again. */
    assert_at_most(rehearse_until(r, 70).sensed_degrees, 5);
    rehearsal_free(r);
}

TEST(a_pose_is_refused_with_the_reason) {
    rehearsal *r = rehearsal_new(1, 5);
    int bone;
    r->sensors[RIGHT_FOREARM].silent = true;
    rehearse_until(r, 2);
    assert_refused(md_body_calibrate(r->body, MD_POSE_DOWN, r->time_s, &bone), "not sending");
    assert_int_equal(bone, r->sensors[RIGHT_FOREARM].bone);
    r->sensors[RIGHT_FOREARM].silent = false;
    assert_refused(rehearse_pose(r, MD_POSE_T, 4), "first");
    assert_int_equal(md_body_calibration(r->body), MD_NEEDS_FIRST_POSE);
    assert_null(rehearse_pose(r, MD_POSE_DOWN, 5));
    assert_refused(rehearse_pose(r, MD_POSE_T, 7), "too alike");
    assert_refused(rehearse_pose(r, MD_POSE_T, 9.3), "not held still");
    assert_int_equal(md_body_calibration(r->body), MD_NEEDS_SECOND_POSE);
    assert_null(rehearse_pose(r, MD_POSE_T, 12));
    assert_refused(rehearse_pose(r, MD_POSE_DOWN, 17), "not held still");
    assert_int_equal(md_body_calibration(r->body), MD_CALIBRATED);
    md_body_wear(r->body, r->sensors[CHEST].bone);
    assert_int_equal(md_body_calibration(r->body), MD_NEEDS_FIRST_POSE);
    rehearsal_free(r);
}

/* The same dancer, after a restart, with the mountings of a first rehearsal turned by `slip`. */
static rehearsal *restarted(md_quat slip) {
    rehearsal *first = calibrated(3, 5), *again = rehearsal_new(3, 5);
    for (int i = 0; i < first->sensor_count; i++) {
        md_quat mounting;
        assert_false(md_body_mounting(again->body, first->sensors[i].bone, &mounting));
        assert_true(md_body_mounting(first->body, first->sensors[i].bone, &mounting));
        md_body_mount(again->body, first->sensors[i].bone, md_multiply(slip, mounting));
    }
    rehearsal_free(first);
    assert_int_equal(md_body_calibration(again->body), MD_NEEDS_FIRST_POSE);
    assert_null(rehearse_pose(again, MD_POSE_DOWN, MD_WHOLE_DANCER_DOWN_S));
    return again;
}

TEST(with_saved_mountings_the_first_pose_is_enough) {
    rehearsal *r = restarted(MD_IDENTITY);
    assert_int_equal(md_body_calibration(r->body), MD_CALIBRATED);
    rehearse_until(r, 30);
    assert_at_most(rehearse_until(r, 40).sensed_degrees, 2);
    rehearsal_free(r);
}

TEST(saved_mountings_that_no_longer_fit_ask_for_the_second_pose) {
    rehearsal *r = restarted(md_quat_exp((md_vec3){.x = 1}));
    assert_int_equal(md_body_calibration(r->body), MD_NEEDS_SECOND_POSE);
    assert_null(rehearse_pose(r, MD_POSE_T, MD_WHOLE_DANCER_T_S));
    rehearse_until(r, 30);
    assert_at_most(rehearse_until(r, 40).sensed_degrees, 2);
    rehearsal_free(r);
}

/* One perfect sensor at 20 Hz, strapped on askew, with a heading of its own. */
typedef struct {
    md_rig *rig;
    md_body *body;
    int bone;
    md_quat mounting;
    double time_s;
    md_bone_pose poses[MD_RIG_MAX_BONES];
} wearer;

static void stay(wearer *w, md_quat orientation) {
    md_quat steady = md_multiply(md_quat_exp((md_vec3){.z = 2}), md_multiply(orientation, w->mounting));
    for (int i = 0; i < 60; i++) {
        md_body_sense(w->body, w->bone, steady, (md_vec3){}, w->time_s += 0.05);
        md_body_step(w->body, w->time_s, w->poses);
    }
}

/* Calibrates with the bone turned by `second` from hanging, then returns its error when it is turned by `later`. */
static double calibration_error(const char *model, const char *name, md_quat mounting, md_pose pose, md_vec3 second,
                                md_vec3 later) {
    wearer w = {.rig = load_rig(model, false), .mounting = mounting};
    w.body = md_must(md_body_new(w.rig));
    w.bone = md_rig_find_bone(w.rig, name);
    md_quat down = md_rig_orientation(w.rig, w.bone, MD_POSE_DOWN), goal = md_multiply(md_quat_from_xyz(later), down);
    int at_fault;
    stay(&w, down);
    assert_null(md_body_calibrate(w.body, MD_POSE_DOWN, w.time_s, &at_fault));
    stay(&w, md_multiply(md_quat_from_xyz(second), down));
    assert_null(md_body_calibrate(w.body, pose, w.time_s, &at_fault));
    stay(&w, goal);
    double error = degrees_between(w.poses[w.bone].orientation, goal);
    if (w.rig->standing) assert_near(md_rig_lowest(w.rig, w.poses), 0, 1e-9);
    md_body_free(w.body);
    md_rig_free(w.rig);
    return error;
}

TEST(any_second_pose_finds_any_mounting) {
    md_quat askew = md_quat_exp((md_vec3){1, -2, 0.5});
    md_vec3 later = {0.4, -0.2, 0.3}, raised_front = {.x = 1.3}, bow = {.x = -0.5};
    assert_at_most(calibration_error("arm", "forearm", askew, MD_POSE_FORWARD, raised_front, later), 0.1);
    assert_at_most(calibration_error("arm", "hand", askew, MD_POSE_T, (md_vec3){.y = -1.8}, later), 0.1);
    assert_at_most(calibration_error("upperbody", "left_hand", askew, MD_POSE_T, (md_vec3){.y = 1.5}, later), 0.1);
    assert_at_most(calibration_error("chain", "link8", askew, MD_POSE_FORWARD, raised_front, later), 0.1);
    assert_at_most(calibration_error("humanoid", "chest", askew, MD_POSE_T, bow, later), 0.1);
    assert_at_most(calibration_error("humanoid", "left_thigh", askew, MD_POSE_T, (md_vec3){.x = 0.6}, later), 0.1);
}

TEST(a_lone_sensor_on_an_upright_bone_is_taken_to_face_the_front) {
    md_quat facing_out = md_multiply(md_quat_exp((md_vec3){.y = M_PI}), md_quat_exp((md_vec3){.z = 1}));
    md_vec3 turned_round = {0.3, 0.1, 3};
    assert_at_most(calibration_error("humanoid", "chest", facing_out, MD_POSE_T, (md_vec3){}, turned_round), 0.1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(five_sensors_give_the_dance_for_five_minutes),
        cmocka_unit_test(movement_tells_which_side_of_an_upright_bone_is_the_front),
        cmocka_unit_test(a_limb_relaxes_when_its_sensors_drop_out_and_rejoins_without_a_jump),
        cmocka_unit_test(a_pose_is_refused_with_the_reason),
        cmocka_unit_test(with_saved_mountings_the_first_pose_is_enough),
        cmocka_unit_test(saved_mountings_that_no_longer_fit_ask_for_the_second_pose),
        cmocka_unit_test(any_second_pose_finds_any_mounting),
        cmocka_unit_test(a_lone_sensor_on_an_upright_bone_is_taken_to_face_the_front),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
