/* v3 as JSON: one object a frame. Keys that it does not know are left out. */
#include "proto/dialects/dialects.h"
#include "proto/json_reader.h"
#include "proto/json_writer.h"
#include "proto/number.h"

/* Most keys differ in their first letter, and most are one letter long. */
static bool same(const char *key, const char *name) {
    return key[0] == name[0] && (!key[0] || (key[1] == name[1] && (!key[1] || !strcmp(key + 2, name + 2))));
}

/* NAN for anything but a number or a boolean. */
static double number_of(const cJSON *item) {
    return item->type == cJSON_Number ? item->valuedouble : cJSON_IsBool(item) ? (double)cJSON_IsTrue(item) : NAN;
}

static const char *v3_name(const char *key) {
    return same(key, "magneticHeading") ? "magnetic" : same(key, "trueHeading") ? "geographic" : key;
}

/* A field that is missing stays NAN, which md_decoder_finish refuses. */
static void take_members(const md_stream_info *info, const cJSON *object, md_reading *reading) {
    for (const cJSON *member = object->child; member; member = member->next) {
        double number = number_of(member);
        if (isnan(number)) continue;
        if (same(member->string, "timestamp")) {
            reading->timestamp_ms = number;
        } else if (same(member->string, "frequency")) {
            reading->frequency_hz = number;
        } else if (same(member->string, "interval")) {
            if (isnan(reading->frequency_hz) && number > 0) reading->frequency_hz = 1000 / number;
        } else {
            const char *name = v3_name(member->string);
            for (int i = 0; i < info->field_count; i++)
                if (same(name, info->fields[i].name)) reading->values[i] = number;
        }
    }
}

static bool take_reading(md_decoder *decoder, md_frame *frame, md_stream stream, const cJSON *object) {
    const md_stream_info *info = &md_stream_table[stream];
    const cJSON *part = info->part ? md_member(object, info->part) : nullptr;
    if (info->part && !part) return true;
    md_reading *reading = md_frame_set(frame, stream, NAN, NAN, NAN, NAN);
    for (int i = info->required_count; i < info->field_count; i++) reading->values[i] = info->fallback[i];
    take_members(info, object, reading);
    if (!part) return true;
    if (cJSON_IsObject(part)) take_members(info, part, reading);
    return cJSON_IsObject(part) || md_json_numbers(part, reading->values, info->field_count) ||
           md_refuse(decoder, MD_REFUSED_MALFORMED, "%s must hold %d numbers", info->name, info->field_count);
}

static md_atom to_atom(md_decoder *decoder, const cJSON *item) {
    if (cJSON_IsNumber(item)) return (md_atom){.number = item->valuedouble};
    if (cJSON_IsBool(item)) return (md_atom){.kind = MD_ATOM_BOOLEAN, .number = cJSON_IsTrue(item)};
    if (cJSON_IsString(item)) return (md_atom){.kind = MD_ATOM_TEXT, .text = item->valuestring};
    char *printed = cJSON_PrintUnformatted(item);
    md_atom atom = {.kind = MD_ATOM_JSON, .text = md_arena_text(&decoder->arena, printed, strlen(printed))};
    cJSON_free(printed);
    return atom;
}

bool md_take_json_control(md_decoder *decoder, md_frame *frame, const cJSON *member) {
    bool is_array = cJSON_IsArray(member);
    int count = is_array ? cJSON_GetArraySize(member) : 1;
    md_atom *atoms = md_arena_alloc(&decoder->arena, count * sizeof *atoms);
    const cJSON *item = is_array ? member->child : member;
    for (int i = 0; i < count; i++, item = item->next) atoms[i] = to_atom(decoder, item);
    return md_decoder_add_control(decoder, frame, member->string, atoms, count, is_array);
}

static bool take_controls(md_decoder *decoder, md_frame *frame, const cJSON *object) {
    for (const cJSON *member = object->child; member; member = member->next) {
        if (same(member->string, "timestamp"))
            frame->control_timestamp_ms = number_of(member);
        else if (!md_take_json_control(decoder, frame, member))
            return false;
    }
    return true;
}

static bool take_points(md_decoder *decoder, md_frame *frame, md_stream stream, const cJSON *list) {
    for (const cJSON *point = list ? list->child : nullptr; point; point = point->next) {
        double numbers[5];
        if (!md_json_numbers(point, numbers, 5))
            return md_refuse(decoder, MD_REFUSED_MALFORMED, "a stroke's point must be [t, x, y, vx, vy]");
        if (!md_decoder_add_point(decoder, frame, stream, numbers[0], numbers + 1)) return false;
    }
    return true;
}

static bool take_stroke(md_decoder *decoder, md_frame *frame, const cJSON *object) {
    const char *event = md_member_text(object, "event");
    for (md_pen_event known = MD_PEN_DOWN; event && known <= MD_PEN_UP; known++)
        if (same(event, md_pen_event_names[known])) frame->stroke.event = known;
    if (frame->stroke.event == MD_PEN_IDLE)
        return md_refuse(decoder, MD_REFUSED_MALFORMED, "a stroke's event must be down, move or up");
    frame->present |= md_stroke_streams(frame->stroke.event);
    return take_points(decoder, frame, MD_STROKE_POINT, md_member(object, "points")) &&
           take_points(decoder, frame, MD_STROKE_PREDICTION, md_member(object, "prediction"));
}

static bool take_bones(md_decoder *decoder, md_frame *frame, const cJSON *object) {
    for (const cJSON *bone = object->child; bone; bone = bone->next) {
        double numbers[7];
        if (!md_json_numbers(md_member(bone, "position"), numbers, 3) ||
            !md_json_numbers(md_member(bone, "quaternion"), numbers + 3, 4))
            return md_refuse(decoder, MD_REFUSED_MALFORMED, "a bone must have a position and a quaternion");
        if (!md_decoder_add_bone(decoder, frame, bone->string, numbers)) return false;
    }
    return true;
}

static bool take_stream(md_decoder *decoder, md_frame *frame, md_stream stream, const cJSON *member) {
    if (member->type == cJSON_NULL) return true;
    if (member->type != cJSON_Object)
        return md_refuse(decoder, MD_REFUSED_MALFORMED, "%s must be an object", member->string);
    switch (stream) {
    case MD_CONTROL: return take_controls(decoder, frame, member);
    case MD_STROKE_STATE: return take_stroke(decoder, frame, member);
    case MD_STROKE_POINT:
    case MD_STROKE_PREDICTION: return true;
    case MD_IK: return take_bones(decoder, frame, member);
    case MD_STATUS:
        frame->online = !cJSON_IsFalse(md_member(member, "online"));
        frame->present |= MD_BIT(MD_STATUS);
        return true;
    default: return take_reading(decoder, frame, stream, member);
    }
}

static bool take_name(md_decoder *decoder, const cJSON *member, const char **name) {
    char digits[MD_NUMBER_BYTES];
    if (member->type == cJSON_String)
        *name = member->valuestring;
    else if (member->type == cJSON_Number && isfinite(member->valuedouble))
        *name = md_arena_text(&decoder->arena, digits, md_print_exact(digits, member->valuedouble) - digits);
    else
        return md_refuse(decoder, MD_REFUSED_MALFORMED, "the %s must be text", member->string);
    return true;
}

/* Takes the keys that say whose frame it is, and when. */
static bool take_sender(md_decoder *decoder, md_frame *frame, const cJSON *object) {
    const cJSON *api = nullptr;
    double gyroscope_scale = 1;
    for (const cJSON *member = object->child; member; member = member->next) {
        const char *key = member->string;
        if (same(key, "id") && !take_name(decoder, member, &frame->id)) return false;
        if (same(key, "source") && !take_name(decoder, member, &frame->source)) return false;
        if (same(key, "api")) api = member;
        if (same(key, "timestamp")) frame->timestamp_ms = number_of(member);
        if (same(key, "frequency")) frame->frequency_hz = number_of(member);
        if (same(key, "gyroscopeScale")) gyroscope_scale = number_of(member);
    }
    if (api && !(cJSON_IsString(api) && same(api->valuestring, "v3")))
        return md_refuse(decoder, MD_REFUSED_UNKNOWN, "the api must be \"v3\"");
    if (same(frame->source, "comote")) md_frame_set_dialect(frame, api ? MD_DIALECT_COMOTE_V3 : MD_DIALECT_COMOTE_V2);
    frame->gyroscope_scale = gyroscope_scale;
    return (gyroscope_scale >= 0.5 && gyroscope_scale <= 2) ||
           md_refuse(decoder, MD_REFUSED_MALFORMED, "gyroscopeScale must be from 0.5 to 2");
}

static bool take_object(md_decoder *decoder, md_frame *frame, const cJSON *object) {
    if (!cJSON_IsObject(object)) return md_refuse(decoder, MD_REFUSED_UNKNOWN, "a frame must be a JSON object");
    if (!take_sender(decoder, frame, object)) return false;
    bool known = false, has_v2_keys = false;
    for (const cJSON *member = object->child; member; member = member->next) {
        const char *key = member->string;
        known |= same(key, "reply");
        has_v2_keys |= same(key, "devicemotion") || (key[0] == 'b' && md_is_button(key));
        MD_EACH_STREAM(stream, md_streams_with_key(key)) {
            if (!take_stream(decoder, frame, stream, member)) return false;
            known = true;
        }
    }
    if (has_v2_keys && !md_take_comote_v2_json(decoder, frame, object)) return false;
    if (!known && !frame->present)
        return md_refuse(decoder, MD_REFUSED_UNKNOWN, "the JSON has no sensor or control of CoMote or v3");
    return md_decoder_finish(decoder, frame);
}

md_frame *md_decode_object(md_decoder *decoder, const cJSON *object) {
    md_frame *frame = md_decoder_add_frame(decoder, "comote", "0", MD_DIALECT_V3);
    return take_object(decoder, frame, object) ? frame : nullptr;
}

bool md_decode_json(md_decoder *decoder, const char *text, size_t size) {
    const cJSON *tree = md_json_read(decoder, text, size);
    if (!tree) return false;
    if (!cJSON_IsArray(tree) || !tree->child) return md_decode_object(decoder, tree);
    for (const cJSON *object = tree->child; object; object = object->next)
        if (!md_decode_object(decoder, object)) return false;
    return true;
}
