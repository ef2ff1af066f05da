/* Plain v3 over OSC, as CoMote 3 and motiond itself send it: the values, a timestamp, a frequency. */
#include "proto/dialects/dialects.h"
#include "proto/text.h"

static md_dialect dialect_of(const md_osc_input *input) {
    return strcmp(input->source, "comote") ? MD_DIALECT_V3 : MD_DIALECT_COMOTE_V3;
}

/* Which streams, already in the frame, show that this message belongs to the next one. */
static md_streams rivals_of(const md_osc_input *input, md_stream stream, const char *bone) {
    for (int i = 0; bone && input->frame && i < input->frame->bone_count; i++)
        if (!strcmp(input->frame->bones[i].name, bone)) return MD_BIT(MD_IK);
    if (stream == MD_STROKE_POINT) return MD_BIT(MD_STROKE_PREDICTION);
    return stream == MD_IK ? 0 : MD_BIT(stream);
}

static bool take_prediction(md_decoder *decoder, md_frame *frame, const double *pairs, double timestamp_ms) {
    frame->stroke.is_spread = true;
    for (int i = 0; i < MD_PREDICTION_PAIRS; i++, pairs += 2)
        if (!md_decoder_add_point(decoder, frame, MD_STROKE_PREDICTION, timestamp_ms, (double[4]){pairs[0], pairs[1]}))
            return false;
    return true;
}

static bool take_stream(md_osc_input *input, md_stream stream, const char *bone) {
    const md_stream_info *info = &md_stream_table[stream];
    double numbers[MD_MAX_FIELDS + 2];
    int count = input->message->count, given = info->field_count;
    /* A battery may leave its last values out, so there the times are counted from the end. */
    if (stream == MD_BATTERY && count && count < given + 2) given = count < 3 ? count : count - 2;
    if (!md_osc_numbers(input, numbers, given, given + 2)) return false;
    double timestamp_ms = count > given ? numbers[given] : NAN;
    double frequency_hz = count > given + 1 ? numbers[given + 1] : NAN;
    if (count > given && !md_decoder_check_time(input->decoder, timestamp_ms)) return false;

    md_frame *frame = input->frame;
    if (!frame || frame->present & rivals_of(input, stream, bone))
        frame = md_osc_frame(input, MD_ALL_STREAMS, dialect_of(input));
    if (stream < MD_READING_COUNT) {
        md_reading *reading = &frame->readings[stream];
        *reading = (md_reading){.timestamp_ms = timestamp_ms, .frequency_hz = frequency_hz};
        for (int i = 0; i < info->field_count; i++) reading->values[i] = i < given ? numbers[i] : info->fallback[i];
        frame->present |= MD_BIT(stream);
        return true;
    }

    frame->timestamp_ms = timestamp_ms;
    if (!isnan(frequency_hz)) frame->frequency_hz = frequency_hz;
    switch (stream) {
    case MD_STROKE_POINT: return md_decoder_add_point(input->decoder, frame, stream, timestamp_ms, numbers);
    case MD_STROKE_PREDICTION: return take_prediction(input->decoder, frame, numbers, timestamp_ms);
    case MD_IK: return md_decoder_add_bone(input->decoder, frame, bone, numbers);
    case MD_STROKE_STATE: frame->stroke.event = numbers[0] != 0 ? MD_PEN_DOWN : MD_PEN_UP; break;
    default: frame->online = numbers[0] != 0;
    }
    frame->present |= MD_BIT(stream);
    return md_decoder_check(input->decoder, info->name, numbers, 1);
}

bool md_take_v3(md_osc_input *input) {
    int stream = md_stream_find(input->key, input->key_length);
    if (stream >= 0 && stream != MD_CONTROL && stream != MD_IK) return take_stream(input, stream, nullptr);
    const char *name;
    if ((name = md_key_after(input, "control/"))) return md_osc_control(input, name, true, dialect_of(input));
    if ((name = md_key_after(input, "ik/"))) return take_stream(input, MD_IK, md_utf8(&input->decoder->arena, name));
    return md_osc_skip(input);
}
