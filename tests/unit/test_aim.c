/* The aim, and the path that unrolls it. */
#include "filters/aim.h"
#include "filters/aim_path.h"
#include "filters/random.h"
#include "tests/unit/unit.h"

constexpr md_vec3 TOP = {0, 1, 0};

static md_quat about(md_vec3 axis, double degrees) { return md_quat_exp(md_scale(axis, degrees * MD_DEGREE)); }

static md_quat pointing(double right, double up, double roll) {
    return md_multiply(md_multiply(about((md_vec3){0, 0, -1}, right), about((md_vec3){1, 0, 0}, up)), about(TOP, roll));
}

TEST(the_aim_is_right_and_up_whatever_the_roll) {
    md_random random = {1};
    for (int i = 0; i < 100; i++) {
        double right = md_between(&random, -180, 180), up = md_between(&random, -89, 89);
        md_vec2 aim = md_aim(pointing(right, up, md_between(&random, -180, 180)));
        assert_near(aim.x, right, 1e-9);
        assert_near(aim.y, up, 1e-9);
    }
    assert_near(md_aim(md_quat_scale(pointing(0, 90, 0), 1 + 1e-12)).y, 90, 1e-5);
}

TEST(the_path_is_the_aim_with_its_turns_counted) {
    md_aim_path path = md_aim_path_start(pointing(170, 0, 0));
    for (int i = 1; i < 100000; i++) {
        double right = 170 + 0.1 * i + 300 * sin(0.013 * i), up = 69 * sin(0.03 * i);
        md_aim_path_follow(&path, pointing(right, up, i));
        assert_near(path.position.x, right, 1e-9);
        assert_near(path.position.y, up, 1e-9);
    }
}

TEST(a_windmill_draws_a_straight_line) {
    for (int direction = -1; direction <= 1; direction += 2) {
        md_aim_path path = md_aim_path_start(pointing(30, 0, 0));
        for (int up = 2; up <= 720; up += 2) {
            md_aim_path_follow(&path, pointing(30, direction * up, 0));
            if (up > 270) continue; /* upright again, it starts to rejoin the aim */
            assert_near(path.position.x, 30, 1e-4);
            assert_near(path.position.y, direction * up, 1e-4);
        }
        assert_true(direction * path.position.y > 650);
    }
}

TEST(a_circle_round_a_pole_is_a_circle) {
    for (int up = -80; up <= 80; up += 160) {
        md_aim_path path = md_aim_path_start(pointing(0, up, 0));
        for (int right = 5; right < 1000; right += 5) {
            md_aim_path_follow(&path, pointing(right, up, 0));
            assert_near(md_length2(md_sub2(path.position, (md_vec2){0, copysign(90, up)})), 10, 1e-9);
        }
    }
}

TEST(the_path_never_jumps_and_comes_back_to_the_aim) {
    for (int seed = 0; seed < 100; seed++) {
        md_random random = {seed};
        md_quat relative = MD_IDENTITY;
        md_aim_path path = md_aim_path_start(relative);
        md_vec3 turn = {};
        for (int i = 0; i < 2000; i++) {
            md_vec3 push = {md_gaussian(&random), md_gaussian(&random), md_gaussian(&random)};
            turn = md_lerp(turn, md_scale(push, 0.3), 0.02);
            md_vec3 from = md_rotate(relative, TOP);
            md_vec2 before = path.position;
            relative = md_multiply(relative, md_quat_exp(turn));
            md_aim_path_follow(&path, relative);
            double travel = md_angle_between(from, md_rotate(relative, TOP)) / MD_DEGREE;
            assert_at_most(md_length2(md_sub2(path.position, before)), 3.6 * travel + 1e-9);
        }
        for (int i = 0; i < 2000; i++) md_aim_path_follow(&path, pointing(40 * sin(0.2 * i), 30 * cos(0.2 * i), 0));
        assert_near(remainder(path.position.x - path.aim.x, 360), 0, 1e-9);
        assert_near(path.position.y, path.aim.y, 1e-9);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_aim_is_right_and_up_whatever_the_roll),
        cmocka_unit_test(the_path_is_the_aim_with_its_turns_counted),
        cmocka_unit_test(a_windmill_draws_a_straight_line),
        cmocka_unit_test(a_circle_round_a_pole_is_a_circle),
        cmocka_unit_test(the_path_never_jumps_and_comes_back_to_the_aim),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
