/* Times the IK solver on the two reference sequences, and each built-in rig in the hand. */
#include "tests/bench/filters/timing.h"
#include "tests/unit/ik_cases.h"
#include "tests/unit/rigs.h"

constexpr int FRAMES = 200;
constexpr int SAMPLES = 5000;
constexpr double BEPUIK_US[] = {132, 722}; /* with its defaults, on the reference core */

static ik_case *scene;
static md_ik_settings settings;
static md_ik_control controls[FRAMES][MD_IK_MAX_CONTROLS];
static md_body *body;
static md_quat orientations[SAMPLES];

static void run_sequence(void) {
    md_ik_pose poses[MD_IK_MAX_BONES];
    memcpy(poses, scene->poses, sizeof poses);
    for (int frame = 0; frame < FRAMES; frame++) {
        scene->scene.controls = controls[frame];
        md_ik_solve(&scene->scene, &settings, poses);
    }
    sink = poses[1].position.x;
}

static void run_held(void) {
    md_bone_pose poses[MD_RIG_MAX_BONES];
    for (int i = 0; i < SAMPLES; i++) {
        md_body_hold(body, orientations[i]);
        md_body_step(body, i * 0.01, poses);
        sink = poses[0].position_m.x;
    }
}

static void report_sequence(const cJSON *sequence, double bepuik_us, double proportion) {
    scene = read_case(sequence);
    for (int frame = 0; frame < FRAMES; frame++) {
        memcpy(controls[frame], scene->controls, sizeof scene->controls);
        set_targets(controls[frame], cJSON_GetArrayItem(field(sequence, "targets"), frame));
    }
    const cJSON *expected = field(field(sequence, "summary"), "control_distance");
    printf("%s: BEPUik takes %.0f µs, and is %.2f / %.2f mm off (mean / max)\n", field(sequence, "name")->valuestring,
           bepuik_us, 1e3 * field(expected, "mean")->valuedouble, 1e3 * field(expected, "max")->valuedouble);
    for (int live = 0; live < 2; live++) {
        settings = live ? md_ik_live() : md_ik_defaults();
        double us = best_ns(run_sequence) / FRAMES / 1e3;
        ik_summary errors = track(sequence, settings);
        printf("  %-8s %5.1f µs, %5.1f in proportion, %4.1f times faster; %.2f / %.2f mm off, gaps up to %.3f mm\n",
               live ? "live" : "defaults", us, us * proportion, bepuik_us / (us * proportion),
               1e3 * errors.mean[CONTROL_DISTANCE], 1e3 * errors.max[CONTROL_DISTANCE], 1e3 * errors.max[ANCHOR_GAP]);
    }
    free(scene);
}

int main(void) {
    double proportion = REFERENCE_CHAIN_NS / chain_step_ns();
    printf("times here count %.2f on the reference core\n", proportion);
    cJSON *reference = read_ik_cases();
    for (int i = 0; i < (int)MD_COUNT(BEPUIK_US); i++)
        report_sequence(cJSON_GetArrayItem(field(reference, "sequences"), i), BEPUIK_US[i], proportion);
    cJSON_Delete(reference);

    tumbler device = {.orientation = MD_IDENTITY};
    for (int i = 0; i < SAMPLES; i++) orientations[i] = tumble(&device, 0.01);
    for (size_t i = 0; i < MD_COUNT(RIG_NAMES); i++) {
        md_rig *rig = load_rig(RIG_NAMES[i], false);
        body = md_must(md_body_new(rig));
        double us = best_ns(run_held) / SAMPLES / 1e3;
        printf("%-9s in a tumbling hand: %.2f µs a sample, %.2f in proportion\n", RIG_NAMES[i], us, us * proportion);
        md_body_free(body);
        md_rig_free(rig);
    }
}
