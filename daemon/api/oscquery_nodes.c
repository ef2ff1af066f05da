#include "daemon/api/oscquery_nodes.h"
#include "proto/json_writer.h"
#include "proto/number.h"
#include "proto/text.h"
#include <float.h>
#include <stdlib.h>

constexpr int MOST_DESCRIBED_VALUES = 256; /* a longer control has only its TYPE */

static const md_field timestamp_field = {"timestamp", "ms", NAN, NAN};
static const md_field frequency_field = {"frequency", "Hz", NAN, NAN};
static const md_field unknown_field = {"value", "", NAN, NAN};

typedef struct {
    const md_field *field;
    md_atom value;
} argument;

void md_add_device_path(md_buffer *out, const md_device *device) {
    const char *parts[] = {"/", device->osc.source, "/v3/", device->osc.id};
    for (size_t i = 0; i < MD_COUNT(parts); i++) md_buffer_add_text(out, parts[i]);
}

static int count_methods(const md_device *device, md_stream stream) {
    const md_frame *latest = &device->state->latest.frame;
    if (!(md_device_streams(device) & MD_BIT(stream))) return 0;
    return stream == MD_CONTROL ? latest->control_count : stream == MD_IK ? latest->bone_count : 1;
}

bool md_method_find(const md_device *device, md_method *method, md_buffer *path) {
    const md_frame *latest = &device->state->latest.frame;
    for (;; method->index++) {
        while (method->stream < MD_STREAM_COUNT && method->index >= count_methods(device, method->stream))
            *method = (md_method){.stream = method->stream + 1};
        if (method->stream == MD_STREAM_COUNT) return false;
        if (method->stream != MD_CONTROL || latest->controls[method->index].atom_count) break;
    }
    path->size = 0;
    md_add_device_path(path, device);
    md_buffer_printf(path, "/%s", md_stream_table[method->stream].name);
    if (method->stream == MD_CONTROL) md_buffer_printf(path, "/%s", latest->controls[method->index].osc_name);
    if (method->stream == MD_IK) {
        char *bone = md_address_part(latest->bones[method->index].name);
        md_buffer_printf(path, "/%s", bone);
        free(bone);
    }
    return true;
}

uint64_t md_methods_fingerprint(const md_device *device, const md_frame *frame) {
    const md_frame *latest = &device->state->latest.frame, *posed = md_frame_has(frame, MD_IK) ? frame : latest;
    md_streams streams = md_device_streams(device) | (frame->present & ~MD_STROKE);
    uint64_t fingerprint = streams | (uint64_t)(streams & MD_BIT(MD_IK) ? posed->bone_count : 0) << 32;
    for (const md_control *control = latest->controls; control < latest->controls + latest->control_count; control++)
        for (int i = 0; i < control->atom_count && i < MOST_DESCRIBED_VALUES; i++)
            fingerprint = (fingerprint ^ (md_control_type(control, i) + !i)) * 0x100000001b3;
    return fingerprint;
}

/* The proposal has names for a few units; the rest keep their symbols. */
static const char *unit_name(const char *symbol) {
    static const char *const names[][2] = {
        {"°", "angle.degree"}, {"m", "distance.m"}, {"s", "time.second"}, {"ms", "time.ms"}};
    for (size_t i = 0; i < MD_COUNT(names); i++)
        if (!strcmp(symbol, names[i][0])) return names[i][1];
    return symbol;
}

static void add_number(md_buffer *out, double value) {
    out->size = md_print_rounded(md_buffer_reserve(out, MD_NUMBER_BYTES), value) - out->data;
}

static void add_value(md_buffer *out, const argument *one) {
    if (one->value.text)
        md_json_add_text(out, one->value.text);
    else
        add_number(out, isnan(one->value.number) ? FLT_MAX : one->value.number); /* as OSC carries it */
}

static void add_range(md_buffer *out, const argument *one) {
    md_buffer_add_text(out, "{");
    if (!isnan(one->field->low)) {
        md_buffer_add_text(out, "\"MIN\":");
        add_number(out, one->field->low);
        md_buffer_add_text(out, ",\"MAX\":");
        add_number(out, one->field->high);
    }
    md_buffer_add_text(out, "}");
}

static void add_unit(md_buffer *out, const argument *one) { md_json_add_text(out, unit_name(one->field->unit)); }

static void add_list(md_buffer *out, const char *name, void (*add)(md_buffer *, const argument *),
                     const argument *arguments, int count) {
    md_buffer_printf(out, ",\"%s\":[", name);
    for (int i = 0; i < count; i++) {
        add(out, &arguments[i]);
        md_buffer_add_text(out, i + 1 < count ? "," : "]");
    }
}

static void add_arguments(md_buffer *out, const argument *arguments, int count, bool has_value) {
    add_list(out, "RANGE", add_range, arguments, count);
    add_list(out, "UNIT", add_unit, arguments, count);
    if (has_value) add_list(out, "VALUE", add_value, arguments, count);
}

/* A clock too large for an int32 counts from the origin that the device's OSC has. */
static argument timestamp_argument(const md_device *device, double timestamp_ms) {
    if (isnan(timestamp_ms)) timestamp_ms = device->state->latest.frame.timestamp_ms;
    if (fabs(timestamp_ms) > INT32_MAX)
        timestamp_ms = device->osc.has_origin ? remainder(md_max(timestamp_ms - device->osc.origin_ms, 0), 0x1p32) : 0;
    return (argument){&timestamp_field, {.number = floor(timestamp_ms + 0.5)}};
}

static void describe_control(md_buffer *out, const md_device *device, int slot) {
    const md_control *control = &device->state->latest.frame.controls[slot];
    const md_control_history *history = (md_control_history *)device->state->control_histories.data + slot;
    md_buffer_add_text(out, ",\"DESCRIPTION\":");
    char *description = md_format("The control %s, then the timestamp", control->name);
    md_json_add_text(out, description);
    free(description);
    md_buffer_add_text(out, ",\"TYPE\":\"");
    for (int i = 0; i < control->atom_count; i++) md_buffer_add(out, &(char){md_control_type(control, i)}, 1);
    md_buffer_add_text(out, "i\"");
    if (control->atom_count > MOST_DESCRIBED_VALUES) return;

    /* Devices do not say what range a control has, so only that of a switch is known. */
    const md_field *field =
        control->is_integer && !history->is_graded ? md_stream_table[MD_CONTROL].fields : &unknown_field;
    argument arguments[MOST_DESCRIBED_VALUES + 1];
    for (int i = 0; i < control->atom_count; i++)
        arguments[i] = (argument){control->atoms[i].text ? &unknown_field : field, control->atoms[i]};
    arguments[control->atom_count] = timestamp_argument(device, history->timestamp_ms);
    add_arguments(out, arguments, control->atom_count + 1, true);
}

static void describe_stream(md_buffer *out, const md_device *device, md_stream stream, int index) {
    const md_stream_info *info = &md_stream_table[stream];
    const md_frame *latest = &device->state->latest.frame;
    double values[MD_MAX_FIELDS] = {device->state->stroke_is_open};
    if (!(MD_STROKE & MD_BIT(stream))) md_stream_values(latest, stream, index, values);

    argument arguments[MD_MAX_FIELDS + 2];
    for (int i = 0; i < info->field_count; i++) arguments[i] = (argument){&info->fields[i], {.number = values[i]}};
    const md_reading *reading = stream < MD_READING_COUNT ? &latest->readings[stream] : nullptr;
    arguments[info->field_count] = timestamp_argument(device, reading ? reading->timestamp_ms : NAN);
    arguments[info->field_count + 1] =
        (argument){&frequency_field, {.number = reading ? reading->frequency_hz : latest->frequency_hz}};

    int count = (int)strlen(info->types);
    md_buffer_add_text(out, ",\"DESCRIPTION\":");
    md_json_add_text(out, info->help);
    out->size--;
    for (int i = 0; i < count; i++) {
        md_buffer_add_text(out, i ? ", " : " (");
        md_buffer_add_text(out, arguments[i].field->name);
    }
    md_buffer_printf(out, ")\",\"TYPE\":\"%s\"", info->types);
    /* A stroke's points pass, and have no present value. */
    add_arguments(out, arguments, count, stream != MD_STROKE_POINT && stream != MD_STROKE_PREDICTION);
}

void md_method_describe(md_buffer *out, const md_device *device, md_method method) {
    md_buffer_add_text(out, ",\"ACCESS\":1");
    if (method.stream == MD_CONTROL)
        describe_control(out, device, method.index);
    else
        describe_stream(out, device, method.stream, method.index);
}

#define JSON(...) #__VA_ARGS__

// clang-format off
static const struct {
    const char *path, *description, *forms;
} commands[] = {
    {"/motiond/recenter", "Makes the present heading the front: of every device, or of the one named",
     JSON(,"TYPE":"N","OVERLOADS":[{"TYPE":"s"}])},
    {"/motiond/reset", "Starts the filters afresh: of every device, or of the one named",
     JSON(,"TYPE":"N","OVERLOADS":[{"TYPE":"s"}])},
    {"/motiond/calibrate", "Takes a calibration pose (rig, pose)",
     JSON(,"TYPE":"ss","RANGE":[{},{"VALS":["down","t","forward"]}])},
    {"/motiond/target", "Pulls a bone to a point (rig, bone, x, y, z, and perhaps a quaternion); with no point, lets go",
     JSON(,"TYPE":"ssfff","OVERLOADS":[{"TYPE":"ss"},{"TYPE":"ssfffffff"}])},
    {"/motiond/record", "Starts or stops a recording (action, and perhaps a name)",
     JSON(,"TYPE":"s","RANGE":[{"VALS":["start","stop"]}],"OVERLOADS":[{"TYPE":"ss"}])},
    {"/motiond/set", "Changes a filter's setting, without saving it (key, value)",
     JSON(,"TYPE":"ss","OVERLOADS":[{"TYPE":"sf"}])},
    {"/motiond/reload", "Reads the settings file again", ""},
};
// clang-format on

const char *md_command_path(int command) {
    return command < (int)MD_COUNT(commands) ? commands[command].path : nullptr;
}

void md_command_describe(md_buffer *out, int command) {
    md_buffer_printf(out, ",\"ACCESS\":2,\"DESCRIPTION\":\"%s\"%s", commands[command].description,
                     commands[command].forms);
}
