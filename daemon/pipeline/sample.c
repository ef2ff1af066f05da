/* One whole frame on its way through: copies are dropped, the clock ticks, times are supplied and filters run. */
#include "daemon/pipeline/stages.h"

constexpr double USUAL_FREQUENCY_HZ = 100; /* until the device's own is known */

static double thousandths(double value) { return rint(value * 1000) / 1000; }

static double frequency_of(const md_device *device) {
    return device->state->tick.period_s > 0 ? md_max(thousandths(1 / device->state->tick.period_s), 0.001)
                                            : USUAL_FREQUENCY_HZ;
}

static double clock_now_ms(const md_device *device, double now_s) {
    return isnan(device->timestamp_ms) ? 0 : device->timestamp_ms + rint(1000 * md_max(now_s - device->timestamp_s, 0));
}

void md_device_frame(const md_device *device, md_frame *frame, double now_s) {
    md_frame_init(frame, device->source, device->id, device->dialect);
    frame->timestamp_ms = frame->control_timestamp_ms = clock_now_ms(device, now_s);
    frame->frequency_hz = frequency_of(device);
}

void md_device_emit(md_device *device, md_frame *frame) {
    md_device_state *state = device->state;
    if (!device->announced) {
        md_devices_set_online(device, true);
        device->announced = true;
        frame->present |= MD_BIT(MD_STATUS);
        frame->online = true;
    }
    if (frame->present & MD_STROKE) state->stroke_is_open = frame->stroke.event != MD_PEN_UP;
    frame->has_event |= (frame->present & (MD_BIT(MD_STATUS) | MD_BIT(MD_STROKE_STATE))) != 0;
    frame->source = device->source;
    frame->id = device->id;
    device->pipeline->hooks.emit(device->pipeline->hooks.context, device, frame);
    md_store_merge(&state->latest, frame, ~(MD_BIT(MD_CONTROL) | MD_STROKE));
}

void md_device_go_offline(md_device *device, double now_s) {
    md_alarm_cancel(&device->pipeline->agenda, &device->silence);
    if (device->state) md_gather_flush(device);
    md_devices_set_online(device, false);
    if (!device->announced) return;
    md_frame frame;
    md_device_frame(device, &frame, now_s);
    frame.present = MD_BIT(MD_STATUS);
    md_controls_release(device, &frame);
    md_chain_lift_pen(device, &frame);
    md_device_emit(device, &frame);
    device->announced = false;
    device->state->copies.count_at_silence = device->state->copies.count;
}

/* A phone's slower transport can be further behind than the clock would take for mere disorder. */
static bool trails_other_transport(const md_device *device, double timestamp_ms, md_transport transport,
                                   double arrival_s) {
    const md_device_state *state = device->state;
    return transport != state->transport && timestamp_ms < state->sample_ms && device->samples &&
           arrival_s - state->sample_s < 2 * device->pipeline->settings->timeout_s;
}

static md_tick tick_clock(md_device *device, md_frame *frame, md_transport transport, double arrival_s) {
    md_device_state *state = device->state;
    md_tick tick = state->tick;
    if (trails_other_transport(device, frame->timestamp_ms, transport, arrival_s))
        tick.kind = MD_TICK_LATE;
    else
        tick = md_clock_tick(&state->clock, frame->timestamp_ms, frame->frequency_hz, arrival_s);
    if (!device->samples++) state->supplied_ms = clock_now_ms(device, arrival_s);
    if (isnan(frame->timestamp_ms)) frame->timestamp_ms = thousandths(state->supplied_ms + 1000 * tick.time_s);
    if (tick.kind == MD_TICK_LATE) {
        device->late++;
        return tick;
    }
    /* A timestamp that falls by nearly 2^32 has only wrapped. */
    double fall_ms = state->sample_ms - frame->timestamp_ms;
    state->has_rebooted |= tick.kind == MD_TICK_RESTART && fall_ms > 0 && fall_ms < 0x1p32 - 1e6;
    state->tick = tick;
    state->sample_s = arrival_s;
    state->sample_ms = frame->timestamp_ms;
    state->transport = transport;
    device->dialect = frame->dialect;
    return tick;
}

static void supply_times(md_device *device, md_frame *frame, double arrival_s) {
    bool is_straggler =
        frame->present & MD_SENSORS && arrival_s - device->state->sample_s < device->state->tick.period_s;
    if (isnan(frame->timestamp_ms))
        frame->timestamp_ms = is_straggler ? device->state->sample_ms : clock_now_ms(device, arrival_s);
    if (isnan(frame->frequency_hz)) frame->frequency_hz = frequency_of(device);
    if (isnan(frame->control_timestamp_ms)) frame->control_timestamp_ms = frame->timestamp_ms;
    MD_EACH_STREAM(stream, frame->present & MD_READINGS) {
        md_reading *reading = &frame->readings[stream];
        if (isnan(reading->timestamp_ms)) reading->timestamp_ms = frame->timestamp_ms;
        if (isnan(reading->frequency_hz)) reading->frequency_hz = frame->frequency_hz;
    }
}

static void mark_repeats(md_device *device, md_frame *frame, double arrival_s) {
    const md_frame *latest = &device->state->latest.frame;
    MD_EACH_STREAM(stream, frame->present & (MD_BIT(MD_THERMOMETER) | MD_BIT(MD_BATTERY))) {
        double *sent_s = &device->state->slow_sent_s[stream == MD_BATTERY];
        bool same = md_frame_has(latest, stream) && device->announced && arrival_s - *sent_s < MD_REPEAT_S;
        for (int i = 0; same && i < md_stream_table[stream].field_count; i++) {
            double old = latest->readings[stream].values[i], value = frame->readings[stream].values[i];
            same = old == value || (isnan(old) && isnan(value));
        }
        if (same) frame->repeats |= MD_BIT(stream);
        if (!same) *sent_s = arrival_s;
    }
}

void md_take_frame(md_device *device, md_frame *frame, md_transport transport, double arrival_s) {
    md_device_state *state = device->state;
    bool has_sensors = frame->present & MD_SENSORS, is_stamped = !isnan(frame->timestamp_ms);
    bool is_too_old_to_tell = trails_other_transport(device, frame->timestamp_ms, transport, arrival_s) &&
                              md_copies_forgot(&state->copies, frame->timestamp_ms);
    if (is_too_old_to_tell || (has_sensors && md_is_copy(&state->copies, md_sample_fingerprint(frame),
                                                         frame->timestamp_ms, false, transport, arrival_s))) {
        device->duplicates++;
        return;
    }

    state->sent_streams |= frame->present;
    bool has_accelerometer = state->sent_streams & MD_BIT(MD_ACCELEROMETER);
    bool is_sample = has_accelerometer ? md_frame_has(frame, MD_ACCELEROMETER) : has_sensors;
    md_tick tick = is_sample ? tick_clock(device, frame, transport, arrival_s) : (md_tick){};
    bool is_late = tick.kind == MD_TICK_LATE;
    /* A late sample's controls are older than the ones that have gone out since. */
    if (is_late) frame->present &= ~MD_BIT(MD_CONTROL);
    bool had_controls = md_frame_has(frame, MD_CONTROL);
    if (had_controls) md_controls_take(device, frame, has_sensors, transport, arrival_s);
    supply_times(device, frame, arrival_s);
    if (!is_late && (is_sample || isnan(device->timestamp_ms) || (is_stamped && !device->samples))) {
        device->timestamp_ms = frame->timestamp_ms;
        device->timestamp_s = arrival_s;
        device->is_stamped = is_stamped;
    }

    /* What another daemon computed is replaced only where there is something to compute it from. */
    bool draws_by_control = device->settings->stroke_input.count && state->sent_streams & MD_BIT(MD_CONTROL);
    md_streams replaced = device->replaced & (has_accelerometer ? MD_ALL_STREAMS : draws_by_control ? MD_STROKE : 0);
    md_chain_run(device, frame, is_sample ? &tick : nullptr, replaced, arrival_s);
    if (is_sample) mark_repeats(device, frame, arrival_s);
    if (frame->present || (!device->announced && !had_controls)) md_device_emit(device, frame);
    md_controls_restore(device, arrival_s);
}
