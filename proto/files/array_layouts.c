#include "proto/files/array_layouts.h"
#include "proto/json_reader.h"
#include "proto/json_writer.h"

const char *const md_api_names[] = {"v3", "riot-v2-array", "riot-v1-array"};

constexpr md_streams ARRAYS = MD_BIT(MD_ACCELEROMETER) | MD_BIT(MD_GYROSCOPE) | MD_BIT(MD_GRAVITY);

/* An array is the v3 vector turned about z by some quarter turns, and counted in another unit. */
typedef struct {
    int quarter_turns;
    double unit;
} conversion;

static conversion conversion_of(md_api api, md_stream stream) {
    if (stream != MD_GYROSCOPE) return (conversion){1, MD_G};
    return api == MD_API_RIOT_V2_ARRAY ? (conversion){1, 1000 * MD_DEGREE} : (conversion){2, MD_DEGREE};
}

static md_vec3 turn(md_vec3 v, int quarter_turns) {
    for (int i = 0; i < quarter_turns; i++) v = (md_vec3){0 - v.y, v.x, v.z}; /* 0 - 0 is not -0 */
    return v;
}

md_vec3 md_from_array(md_api api, md_stream stream, md_vec3 array) {
    conversion way = conversion_of(api, stream);
    return md_scale(turn(array, 4 - way.quarter_turns), way.unit);
}

/* Replaces the "api" of the v3 object that starts at `start`. */
static void rename_api(md_buffer *out, size_t start, const char *name) {
    static const char v3[] = "\"api\":\"v3";
    size_t length = strlen(name);
    md_buffer_reserve(out, length);
    char *after = (char *)memmem(out->data + start, out->size - start, v3, sizeof v3 - 1) + sizeof v3 - 1;
    char *value = after - strlen("v3");
    memmove(value + length, after, (size_t)(out->data + out->size - after));
    mempcpy(value, name, length);
    out->size += length - strlen("v3");
}

void md_array_layout_add_frame(md_buffer *out, const md_frame *frame, md_api api) {
    size_t start = out->size;
    md_json_add_frame(out, frame, MD_ALL_STREAMS & ~ARRAYS, MD_JSON_ROUNDED);
    rename_api(out, start, md_api_names[api]);
    out->size--;
    MD_EACH_STREAM(stream, frame->present & ARRAYS) {
        conversion way = conversion_of(api, stream);
        md_vec3 v = turn(md_frame_vec3(frame, stream), way.quarter_turns);
        md_buffer_printf(out, ",\"%s\":", md_stream_table[stream].key);
        /* Six decimals of a degree a millisecond would be too few. */
        const double values[] = {v.x, v.y, v.z};
        for (int i = 0; i < 3; i++) {
            md_buffer_add_text(out, i ? "," : "[");
            md_json_add_number(out, values[i] / way.unit);
        }
        md_buffer_add_text(out, "]");
    }
    if (frame->present & ARRAYS) {
        md_buffer_add_text(out, ",\"frequency\":");
        md_json_add_number(out, frame->readings[__builtin_ctz(frame->present & ARRAYS)].frequency_hz);
    }
    md_buffer_add_text(out, "}");
}

/* Puts a copy of `item` at `*place`, and returns it. */
static cJSON *link_copy(md_decoder *decoder, cJSON **place, cJSON item) {
    *place = md_arena_alloc(&decoder->arena, sizeof item);
    **place = item;
    (*place)->next = nullptr;
    return *place;
}

/* Turns the copy of an array into {x, y, z}. */
static bool rewrite_array(md_decoder *decoder, cJSON *item, md_api api, md_stream stream) {
    double given[3];
    if (!md_json_numbers(item, given, 3))
        return md_refuse(decoder, MD_REFUSED_MALFORMED, "in %s, %s is an array of three numbers", md_api_names[api],
                         item->string);
    md_vec3 v = md_from_array(api, stream, (md_vec3){given[0], given[1], given[2]});
    const double values[] = {v.x, v.y, v.z};
    static char names[][2] = {"x", "y", "z"};
    item->type = cJSON_Object;
    cJSON **place = &item->child;
    for (int i = 0; i < 3; i++)
        place = &link_copy(decoder, place, (cJSON){.type = cJSON_Number, .string = names[i], .valuedouble = values[i]})
                     ->next;
    return true;
}

const cJSON *md_array_layout_to_v3(md_decoder *decoder, const cJSON *object) {
    const cJSON *api_item = md_member(object, "api");
    if (!cJSON_IsString(api_item)) return object;
    int api = MD_API_V3;
    while (api < MD_API_COUNT && strcmp(api_item->valuestring, md_api_names[api])) api++;
    if (api == MD_API_V3 || api == MD_API_COUNT) return object;

    cJSON *copy;
    cJSON **place = &link_copy(decoder, &copy, *object)->child;
    for (const cJSON *item = object->child; item; item = item->next) {
        cJSON *member = link_copy(decoder, place, *item);
        place = &member->next;
        md_streams array = md_streams_named(item->string) & ARRAYS;
        if (item == api_item) member->valuestring = (char *)md_api_names[MD_API_V3];
        if (array && !rewrite_array(decoder, member, api, __builtin_ctz(array))) return nullptr;
    }
    return copy;
}
