/* The pacer in simulated time, with a timer that counts whole milliseconds as the loop's does. */
#include "daemon/output/pacer.h"
#include "tests/unit/unit.h"
#include <stdlib.h>

constexpr int RUN_MS = 4000;
constexpr int STALL_FROM_MS = 1000;
constexpr md_streams SAMPLE = MD_BIT(MD_ACCELEROMETER);
constexpr int MESSAGES = 21; /* in a frame with the default filters */

typedef struct {
    int riots, phones; /* at 200 Hz and 100 Hz */
    int stall_ms;
    bool in_step;       /* all send at the same instant */
    bool with_controls; /* a lone control, which steps the pen, comes before each sample */
    int flood;          /* frames a millisecond from one more device */
} scene;

static struct {
    md_bridge bridge;
    int messages_at[RUN_MS], sent, taken, last_of[1024];
    int longest_delay_ms, last_delayed_ms; /* of the devices that do not flood */
} run;

typedef struct {
    int slot, sampled_ms, arrived_ms;
} payload;

static void note(md_pacer *, const char *bytes, const md_datagram *datagrams, size_t) {
    payload frame;
    memcpy(&frame, bytes, sizeof frame);
    int now_ms = (int)lround(run.bridge.now_s * 1000);
    run.messages_at[now_ms] += (int)datagrams->messages;
    run.sent++;
    assert_true(frame.sampled_ms >= run.last_of[frame.slot]);
    run.last_of[frame.slot] = frame.sampled_ms;
    if (!frame.slot || now_ms == frame.arrived_ms) return;
    run.longest_delay_ms = (int)md_max(run.longest_delay_ms, now_ms - frame.arrived_ms);
    run.last_delayed_ms = now_ms;
}

static void arrive(md_pacer *pacer, payload frame, int period_ms, md_streams streams) {
    md_datagram datagram = {sizeof frame, MESSAGES};
    md_osc_writer encoded = {.bytes = {(char *)&frame, sizeof frame, 0},
                             .datagrams = {(char *)&datagram, sizeof datagram, 0}};
    static md_frame sample;
    static md_device_state state;
    static md_device device = {.state = &state, .samples = 1};
    state.tick.period_s = period_ms / 1000.;
    sample.present = streams;
    sample.frequency_hz = 20; /* what it states is not to be believed */
    device.slot = frame.slot;
    md_pacer_take(pacer, &device, &sample, sample.present, &encoded, 0);
    run.taken++;
}

static void play(scene what) {
    memset(&run, 0, sizeof run);
    md_pacer pacer = {.bridge = &run.bridge, .send = note};
    for (int now_ms = 0, next_ms = 0; now_ms < RUN_MS; now_ms++) {
        run.bridge.now_s = now_ms / 1000.;
        md_agenda_run(&run.bridge.agenda, run.bridge.now_s);
        for (int i = 0; i < what.flood; i++) arrive(&pacer, (payload){0, now_ms, now_ms}, 10, SAMPLE);
        if (now_ms >= STALL_FROM_MS && now_ms < STALL_FROM_MS + what.stall_ms) continue;
        for (int slot = 1; slot <= what.riots + what.phones; slot++) {
            int period_ms = slot <= what.riots ? 5 : 10;
            for (int sampled_ms = next_ms; sampled_ms <= now_ms; sampled_ms++) {
                if ((sampled_ms + (what.in_step ? 0 : slot)) % period_ms) continue;
                payload frame = {slot, sampled_ms, now_ms};
                if (what.with_controls) arrive(&pacer, frame, period_ms, MD_BIT(MD_CONTROL) | MD_STROKE);
                arrive(&pacer, frame, period_ms, SAMPLE);
            }
        }
        next_ms = now_ms + 1;
    }
    md_pacer_finish(&pacer);
    md_buffer_free(&run.bridge.agenda.heap);
    assert_int_equal(run.sent, run.taken);
}

static int fullest_20_ms(void) {
    int most = 0;
    for (int end = 0, sum = 0; end < RUN_MS; end++) {
        sum += run.messages_at[end] - (end >= 20 ? run.messages_at[end - 20] : 0);
        most = sum > most ? sum : most;
    }
    return most;
}

TEST(the_backlog_of_a_stall_never_overfills_maxs_queue) {
    for (int in_step = 0; in_step < 2; in_step++) {
        play((scene){.riots = 6, .phones = 20, .stall_ms = 300, .in_step = in_step});
        print_message("fullest 20 ms: %d messages; caught up after %d ms\n", fullest_20_ms(),
                      run.last_delayed_ms - STALL_FROM_MS - 300);
        assert_at_most(fullest_20_ms(), 2048);
        assert_at_most(run.longest_delay_ms, 300);
        assert_at_most(run.last_delayed_ms, STALL_FROM_MS + 300 + 1800);
    }
}

TEST(steady_streams_gain_no_delay_however_many) {
    for (int phones = 1; phones <= 1000; phones *= 10) {
        play((scene){.riots = 6, .phones = phones, .in_step = true});
        assert_int_equal(run.longest_delay_ms, 0);
    }
}

TEST(lone_controls_count_as_steady_load) {
    play((scene){.phones = 100, .with_controls = true});
    assert_int_equal(run.longest_delay_ms, 0);
    play((scene){.phones = 100, .stall_ms = 100, .with_controls = true});
    assert_at_most(run.last_delayed_ms, STALL_FROM_MS + 100 + 1000);
}

TEST(a_device_that_floods_delays_no_other) {
    play((scene){.phones = 20, .flood = 10});
    assert_int_equal(run.longest_delay_ms, 0);
    play((scene){.phones = 20, .flood = 10, .stall_ms = 30});
    assert_at_most(run.longest_delay_ms, 30);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_backlog_of_a_stall_never_overfills_maxs_queue),
        cmocka_unit_test(steady_streams_gain_no_delay_however_many),
        cmocka_unit_test(lone_controls_count_as_steady_load),
        cmocka_unit_test(a_device_that_floods_delays_no_other),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
