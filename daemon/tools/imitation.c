#include "daemon/tools/imitation.h"
#include "proto/json_writer.h"
#include <arpa/inet.h>
#include <stdio.h>
#include <time.h>

constexpr double TEMPERATURE_C = 31;
constexpr double PRESSURE_HPA = 1006.5;
constexpr double ALTITUDE_M = 56.3;
constexpr double BATTERY_V = 3.8;
constexpr double BATTERY_LEVEL = 0.75;
constexpr double COUNTS_PER_VOLT = 877;
constexpr double HEADING_ACCURACY_DEGREES = 20;
constexpr double DECLINATION_DEGREES = 2.25;
constexpr double NTP_1970_S = 2208988800;

const char *md_imitation_source(md_dialect dialect) {
    return dialect == MD_DIALECT_V3 ? "sim" : dialect < MD_DIALECT_RIOT_V3 ? "comote" : "riot";
}

bool md_dialect_has_json(md_dialect dialect) { return dialect < MD_DIALECT_RIOT_V3; }

void md_imitation_init(md_imitation *device, md_dialect dialect, int id, double rate_hz) {
    *device = (md_imitation){dialect, .rate_hz = rate_hz, .osc = {md_imitation_source(dialect), .id = device->id}};
    device->osc.lone_id = device->id;
    snprintf(device->id, sizeof device->id, "%d", id);
}

void md_imitation_free(md_imitation *device) { md_osc_sender_clear(&device->osc); }

static md_vec3 gravity_of(const md_worn_reading *sample) {
    return md_unrotate(sample->orientation, (md_vec3){0, 0, MD_G});
}

/* Degrees clockwise from north, 0 to 360. */
static double heading_of(const md_worn_reading *sample) {
    md_vec3 top = md_rotate(sample->orientation, (md_vec3){0, 1, 0});
    return fmod(atan2(top.x, top.y) / MD_DEGREE + 360, 360);
}

static double geographic(double heading) { return fmod(heading + DECLINATION_DEGREES, 360); }

/* Whole ms, which wrap like the int32 that holds them. */
static double timestamp_ms(double time_s) { return (int32_t)(uint32_t)(uint64_t)(time_s * 1000 + 1e-6); }

/* The frame of a CoMote 3, or of a plain v3 sender. */
static void fill_frame(md_frame *frame, const md_imitation *device, const md_worn_reading *sample, double time_s) {
    md_frame_init(frame, device->osc.source, device->id, device->dialect);
    frame->timestamp_ms = timestamp_ms(time_s);
    frame->frequency_hz = device->rate_hz;
    md_frame_set_vec3(frame, MD_ACCELEROMETER, sample->accelerometer);
    md_frame_set_vec3(frame, MD_GYROSCOPE, sample->gyroscope);
    md_frame_set_vec3(frame, MD_MAGNETOMETER, sample->magnetometer);
    if (device->dialect == MD_DIALECT_V3) return;
    double heading = heading_of(sample);
    md_frame_set_vec3(frame, MD_GRAVITY, gravity_of(sample));
    md_frame_set(frame, MD_HEADING, heading, geographic(heading), HEADING_ACCURACY_DEGREES, 0);
}

static const md_stream comote_order[] = {MD_ACCELEROMETER, MD_GYROSCOPE, MD_GRAVITY, MD_MAGNETOMETER, MD_HEADING};

/* One sample's messages. Each has the same place in every sample, which stands for its address. */
typedef struct {
    md_osc_writer *out;
    md_imitation *device;
    const char *prefix; /* of the address, before the id */
    uint32_t count;
} packet;

static void put(packet *p, const char *name, const char *types, const double *values) {
    md_osc_put(p->out, &p->device->osc.layouts[MD_SHAPE_V3], p->count++, types, values, "%s/%s/%s", p->prefix,
               p->device->id, name);
}

#define PUT(p, name, types, ...) put(p, name, types, (const double[]){__VA_ARGS__})
#define XYZ(v) (v).x, (v).y, (v).z

/* The phone's OSC library sends any whole number as an int. */
static void put_from_phone(packet *p, const char *name, int count, const double *values) {
    char types[8] = {};
    for (int i = 0; i < count; i++) types[i] = values[i] == floor(values[i]) ? 'i' : 'f';
    put(p, name, types, values);
}

static void set_timetag(md_osc_writer *bundle, double seconds_since_1900) {
    double whole = floor(seconds_since_1900);
    uint32_t parts[] = {htonl((uint32_t)(uint64_t)whole), htonl((uint32_t)((seconds_since_1900 - whole) * 0x1p32))};
    memcpy(bundle->bytes.data + sizeof "#bundle", parts, sizeof parts);
}

static void put_comote_v3(packet *p, const md_frame *frame) {
    for (size_t i = 0; i < MD_COUNT(comote_order); i++) {
        md_vec3 v = md_frame_vec3(frame, comote_order[i]);
        put_from_phone(p, md_stream_table[comote_order[i]].name, 5,
                       (double[]){XYZ(v), frame->timestamp_ms, frame->frequency_hz});
    }
    set_timetag(p->out, NTP_1970_S + frame->timestamp_ms / 1000);
}

static void put_comote_v2(packet *p, const md_worn_reading *sample) {
    double interval_ms = 1000 / p->device->rate_hz, heading = heading_of(sample);
    md_vec3 rate = md_scale(sample->gyroscope, 1 / MD_DEGREE);
    put_from_phone(p, "devicemotion", 7, (double[]){interval_ms, XYZ(sample->accelerometer), rate.z, rate.x, rate.y});
    put_from_phone(p, "heading", 4, (double[]){interval_ms, HEADING_ACCURACY_DEGREES, heading, geographic(heading)});
    put_from_phone(p, "magnetometer", 4, (double[]){interval_ms, XYZ(sample->magnetometer)});
    set_timetag(p->out, NTP_1970_S + (double)time(nullptr));
}

/* Yaw, pitch and roll in degrees, about z, y and x, as R-IoT firmware takes them from its quaternion. */
static md_vec3 firmware_angles(md_quat q) {
    md_vec3 front = md_rotate(q, (md_vec3){1, 0, 0}), up = md_unrotate(q, (md_vec3){0, 0, 1});
    md_vec3 angles = {atan2(front.y, front.x), -asin(md_clamp(up.x, -1, 1)), atan2(up.y, up.z)};
    return md_scale(angles, 1 / MD_DEGREE);
}

/* From v3 to the axes of an R-IoT's own filter, whose world is north, west, up. */
static md_vec3 firmware_axes(md_vec3 v) { return (md_vec3){v.y, -v.x, v.z}; }
static md_quat firmware_quaternion(md_quat q) { return (md_quat){q.y, -q.x, q.z, q.w}; }

static void put_riot_v3(packet *p, const md_worn_reading *sample, double now_ms) {
    md_dialect dialect = p->device->dialect;
    bool is_old = dialect != MD_DIALECT_RIOT_V3, is_beta = dialect == MD_DIALECT_RIOT_V3_18;
    md_vec3 rate = md_scale(sample->gyroscope, 1 / (MD_RIOT_GYROSCOPE_SCALE * (is_old ? MD_DEGREE : 1)));
    if (is_beta) rate = (md_vec3){rate.z, rate.x, rate.y};
    md_vec3 gravity = is_old ? md_scale(firmware_axes(gravity_of(sample)), 1 / MD_G) : gravity_of(sample);
    md_quat q = firmware_quaternion(sample->orientation);
    md_vec3 angles = firmware_angles(q);
    angles.x = -angles.x; /* clockwise */
    constexpr float temperature = TEMPERATURE_C;
    int32_t temperature_bits;
    memcpy(&temperature_bits, &(float){temperature}, sizeof temperature_bits);

    PUT(p, "accelerometer", "fffi", XYZ(sample->accelerometer), now_ms);
    PUT(p, "gyroscope", "fffi", XYZ(rate), now_ms);
    PUT(p, "magnetometer", "fffi", XYZ(sample->magnetometer), now_ms);
    PUT(p, "barometer", "ffi", PRESSURE_HPA, ALTITUDE_M, is_old ? temperature_bits : now_ms);
    PUT(p, "temperature", is_old ? "ffi" : "fffi", temperature, temperature, is_old ? now_ms : temperature, now_ms);
    PUT(p, "absoluteorientation/quaternion", "ffffi", XYZ(q), q.w, now_ms);
    PUT(p, "absoluteorientation/euler", "fffi", XYZ(angles), now_ms);
    PUT(p, "gravity", "fffi", XYZ(gravity), now_ms);
    PUT(p, "heading", "fffi", is_old ? remainder(heading_of(sample), 360) : heading_of(sample), -1, -1, now_ms);
    if (is_beta) PUT(p, "bno055", "fffi", XYZ(angles), now_ms); /* without that add-on it would pass for 3.19 */
    if (!is_old) PUT(p, "battery", "fii", BATTERY_LEVEL, 0, now_ms);
    PUT(p, "analog", "fffi", BATTERY_V, 0, 0, now_ms);
    PUT(p, is_old ? "control/s" : "control/key", "ffi", 0, 0, now_ms);
    set_timetag(p->out, 0);
}

/* What a 16-bit converter makes of a value. */
static md_vec3 counts(md_vec3 v, double counts_per_unit) {
    v = md_scale(v, counts_per_unit);
    return (md_vec3){round(md_clamp(v.x, INT16_MIN, INT16_MAX)), round(md_clamp(v.y, INT16_MIN, INT16_MAX)),
                     round(md_clamp(v.z, INT16_MIN, INT16_MAX))};
}

/* The layout is the one that the riot-v2 shape sends. */
static void encode_bitalino(md_osc_writer *out, md_imitation *device, md_frame *frame, const md_worn_reading *sample) {
    md_frame_set_vec3(frame, MD_GYROSCOPE, md_scale(sample->gyroscope, 1 / MD_RIOT_GYROSCOPE_SCALE));
    md_frame_set(frame, MD_THERMOMETER, TEMPERATURE_C, 0, 0, 0);
    md_frame_set_absolute(frame, sample->orientation);
    md_osc_encode(out, &device->osc, frame,
                  (md_osc_format){MD_SHAPE_RIOT_V2, MD_ALL_STREAMS, .bundle_bytes = MD_OSC_BARE});
}

static void put_ircam(packet *p, const md_worn_reading *sample) {
    md_vec3 in_g = md_scale(firmware_axes(sample->accelerometer), 1 / MD_G);
    md_vec3 degrees_per_ms =
        md_scale(firmware_axes(sample->gyroscope), 1 / (MD_RIOT_GYROSCOPE_SCALE * 1000 * MD_DEGREE));
    md_vec3 gauss = md_scale(firmware_axes(sample->magnetometer), 0.01);
    gauss.z = -gauss.z;
    md_quat q = firmware_quaternion(sample->orientation);
    md_vec3 angles = firmware_angles(q);
    double heading = remainder(-heading_of(sample), 360);
    double battery = round(BATTERY_V * COUNTS_PER_VOLT), temperature = (TEMPERATURE_C - 21) * 8;

    if (p->device->dialect == MD_DIALECT_RIOT_V2_IRCAM) {
        PUT(p, "raw", "ffffffffffffffffffff", battery, 0, XYZ(in_g), XYZ(degrees_per_ms), XYZ(gauss), temperature, q.w,
            XYZ(q), XYZ(angles), heading);
    } else {
        constexpr double RELEASED = 1;
        md_vec3 force = counts(in_g, 4096), rate = counts(degrees_per_ms, 16384), field = counts(gauss, 16384);
        PUT(p, "analog", "ii", 0, 0);
        PUT(p, "raw", "iiiiiiiiiiii", battery, RELEASED, XYZ(force), XYZ(rate), XYZ(field), temperature);
        PUT(p, "quat", "ffff", q.w, XYZ(q));
        PUT(p, "euler", "ffff", XYZ(angles), heading);
    }
}

void md_imitate_osc(md_osc_writer *out, md_imitation *device, const md_worn_reading *sample, double time_s) {
    md_frame frame;
    md_osc_start(out, device->dialect >= MD_DIALECT_RIOT_V2_BITALINO ? MD_OSC_BARE : MD_OSC_NETWORK_BYTES);
    switch (device->dialect) {
    case MD_DIALECT_V3:
        fill_frame(&frame, device, sample, time_s);
        md_osc_encode(out, &device->osc, &frame,
                      (md_osc_format){MD_SHAPE_V3, MD_ALL_STREAMS, .bundle_bytes = MD_OSC_NETWORK_BYTES});
        break;
    case MD_DIALECT_COMOTE_V3:
        fill_frame(&frame, device, sample, time_s);
        put_comote_v3(&(packet){out, device, .prefix = "/comote/v3"}, &frame);
        break;
    case MD_DIALECT_COMOTE_V2: put_comote_v2(&(packet){out, device, .prefix = "/comote"}, sample); break;
    case MD_DIALECT_RIOT_V3:
    case MD_DIALECT_RIOT_V3_19:
    case MD_DIALECT_RIOT_V3_18:
        put_riot_v3(&(packet){out, device, .prefix = "/riot/v3"}, sample, timestamp_ms(time_s));
        break;
    case MD_DIALECT_RIOT_V2_BITALINO:
        fill_frame(&frame, device, sample, time_s);
        encode_bitalino(out, device, &frame, sample);
        break;
    case MD_DIALECT_RIOT_V2_IRCAM:
    case MD_DIALECT_RIOT_V1: put_ircam(&(packet){out, device, .prefix = ""}, sample); break;
    }
}

/* Appends `pattern` with each # replaced by the next of the values. */
static void add_numbers(md_buffer *out, const char *pattern, const double *values) {
    for (const char *mark; (mark = strchr(pattern, '#')); pattern = mark + 1) {
        md_buffer_add(out, pattern, (size_t)(mark - pattern));
        md_json_add_number(out, *values++);
    }
    md_buffer_add_text(out, pattern);
}

static void add_comote_v3(md_buffer *out, const md_frame *frame) {
    md_buffer_printf(out, "{\"source\":\"comote\",\"api\":\"v3\",\"id\":\"%s\",\"timestamp\":", frame->id);
    md_json_add_number(out, frame->timestamp_ms);
    for (size_t i = 0; i < MD_COUNT(comote_order); i++) {
        md_vec3 v = md_frame_vec3(frame, comote_order[i]);
        md_buffer_add_text(out, ",\"");
        md_buffer_add_text(out, md_stream_table[comote_order[i]].key);
        if (comote_order[i] == MD_HEADING)
            add_numbers(out, "\":{\"geographic\":#,\"magnetic\":#,\"accuracy\":#", (double[]){v.y, v.x, v.z});
        else
            add_numbers(out, "\":{\"x\":#,\"y\":#,\"z\":#", (double[]){XYZ(v)});
        add_numbers(out, ",\"timestamp\":#,\"frequency\":#}", (double[]){frame->timestamp_ms, frame->frequency_hz});
    }
    md_buffer_add_text(out, "}");
}

static void add_comote_v2(md_buffer *out, const md_imitation *device, const md_worn_reading *sample) {
    double interval_ms = 1000 / device->rate_hz, heading = heading_of(sample);
    md_vec3 rate = md_scale(sample->gyroscope, 1 / MD_DEGREE);
    md_buffer_printf(out, "{\"source\":\"comote\",\"id\":\"%s\",", device->id);
    add_numbers(out,
                "\"devicemotion\":{\"interval\":#,\"accelerationIncludingGravity\":{\"x\":#,\"y\":#,\"z\":#},"
                "\"rotationRate\":{\"alpha\":#,\"beta\":#,\"gamma\":#}},"
                "\"magnetometer\":{\"interval\":#,\"x\":#,\"y\":#,\"z\":#},"
                "\"heading\":{\"interval\":#,\"accuracy\":#,\"trueHeading\":#,\"magneticHeading\":#}}",
                (double[]){interval_ms, XYZ(sample->accelerometer), rate.z, rate.x, rate.y, interval_ms,
                           XYZ(sample->magnetometer), interval_ms, HEADING_ACCURACY_DEGREES, geographic(heading),
                           heading});
}

void md_imitate_json(md_buffer *out, const md_imitation *device, const md_worn_reading *sample, double time_s) {
    md_frame frame;
    fill_frame(&frame, device, sample, time_s);
    out->size = 0;
    if (device->dialect == MD_DIALECT_COMOTE_V2)
        add_comote_v2(out, device, sample);
    else if (device->dialect == MD_DIALECT_COMOTE_V3)
        add_comote_v3(out, &frame);
    else
        md_json_add_frame(out, &frame, MD_ALL_STREAMS, MD_JSON_ROUNDED);
}
