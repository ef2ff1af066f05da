#include "proto/streams.h"
#include "proto/memory.h"
#include <math.h>

const char *const md_filter_names[] = {"gravity", "orientation", "intensity", "stroke", "ik"};

#define AXES(unit, range)                                                                                              \
    {"x", unit, -(range), range}, {"y", unit, -(range), range}, { "z", unit, -(range), range }
#define PAIR(n) {"x" #n, "", -180, 180}, {"y" #n, "", -180, 180}

static const md_field acceleration[] = {AXES("m/s²", 40)};
static const md_field rotation_rate[] = {AXES("rad/s", 20)};
static const md_field magnetic_field[] = {AXES("µT", 100)};
static const md_field gravity[] = {AXES("m/s²", 9.81)};
static const md_field quaternion[] = {AXES("", 1), {"w", "", -1, 1}};
static const md_field euler[] = {{"alpha", "°", 0, 360}, {"beta", "°", -180, 180}, {"gamma", "°", -90, 90}};
static const md_field barometer[] = {{"pressure", "hPa", 800, 1100}, {"relativeAltitude", "m", -100, 2000}};
static const md_field thermometer[] = {{"temperature", "°C", -10, 60}};
static const md_field heading[] = {{"magnetic", "°", 0, 360}, {"geographic", "°", -1, 360}, {"accuracy", "°", -1, 180}};
static const md_field battery[] = {
    {"level", "", 0, 1}, {"charging", "", 0, 1}, {"chargingTime", "s", 0, 86400}, {"dischargingTime", "s", 0, 86400}};
static const md_field yaw_pitch_roll[] = {{"yaw", "°", -180, 180}, {"pitch", "°", -90, 90}, {"roll", "°", -180, 180}};
static const md_field intensity[] = {{"norm", "", 0, 100}, {"x", "", 0, 100}, {"y", "", 0, 100}, {"z", "", 0, 100}};
static const md_field aim[] = {{"x", "°", -180, 180}, {"y", "°", -90, 90}};
static const md_field control[] = {{"value", "", 0, 1}};
static const md_field pen[] = {{"down", "", 0, 1}};
static const md_field point[] = {PAIR(), {"vx", "/s", -1000, 1000}, {"vy", "/s", -1000, 1000}};
static const md_field prediction[] = {PAIR(1), PAIR(2), PAIR(3), PAIR(4), PAIR(5), PAIR(6), PAIR(7), PAIR(8)};
static const md_field bone[] = {
    AXES("m", 2), {"qx", "", -1, 1}, {"qy", "", -1, 1}, {"qz", "", -1, 1}, {"qw", "", -1, 1}};
static const md_field status[] = {{"online", "", 0, 1}};

#define FIELDS(list) .fields = (list), .field_count = MD_COUNT(list), .required_count = MD_COUNT(list)
#define FIRST_OF(list, ...)                                                                                            \
    .fields = (list), .field_count = MD_COUNT(list), .required_count = 1, .fallback = (const double[]) {               \
        0, __VA_ARGS__                                                                                                 \
    }
#define WHOLE(text, tags) .name = (text), .key = (text), .types = (tags)
#define PART(outer, inner, tags) .name = outer "/" inner, .key = (outer), .part = (inner), .types = (tags)

const md_stream_info md_stream_table[] = {
    [MD_ACCELEROMETER] = {WHOLE("accelerometer", "fffif"), FIELDS(acceleration),
                          .help = "Acceleration, gravity included"},
    [MD_GYROSCOPE] = {WHOLE("gyroscope", "fffif"), FIELDS(rotation_rate),
                      .help = "Rotation rate, at the scale that the device reports"},
    [MD_MAGNETOMETER] = {WHOLE("magnetometer", "fffif"), FIELDS(magnetic_field), .help = "Magnetic field"},
    [MD_GRAVITY] = {WHOLE("gravity", "fffif"), FIELDS(gravity), .filter = MD_FILTER_GRAVITY,
                    .help = "The part of the acceleration that is gravity"},
    [MD_ABSOLUTE_QUATERNION] = {PART("absoluteorientation", "quaternion", "ffffif"), FIELDS(quaternion),
                                .is_array = true,
                                .help = "Turns device axes into east, north, up: the device's own, else computed"},
    [MD_ABSOLUTE_EULER] = {PART("absoluteorientation", "euler", "fffif"), FIELDS(euler),
                           .help = "The same orientation as W3C angles"},
    [MD_BAROMETER] = {WHOLE("barometer", "ffif"), FIRST_OF(barometer, 0), .help = "Air pressure and altitude"},
    [MD_THERMOMETER] = {WHOLE("thermometer", "fif"), FIELDS(thermometer), .help = "Temperature of the sensor"},
    [MD_HEADING] = {WHOLE("heading", "fffif"), FIRST_OF(heading, -1, -1),
                    .help = "Compass: 0 is north, 90 east, -1 unknown"},
    [MD_BATTERY] = {WHOLE("battery", "fiffif"), FIRST_OF(battery, 0, NAN, NAN),
                    .help = "Charge; an unknown time is the largest float in OSC and null in JSON"},
    [MD_LINEAR_ACCELERATION] = {WHOLE("linearacceleration", "fffif"), FIELDS(acceleration),
                                .filter = MD_FILTER_ORIENTATION, .help = "Acceleration with gravity removed"},
    [MD_RELATIVE_QUATERNION] = {PART("relativeorientation", "quaternion", "ffffif"), FIELDS(quaternion),
                                .is_array = true, .filter = MD_FILTER_ORIENTATION,
                                .help = "Orientation without the magnetometer; heading 0 at the start or a recentre"},
    [MD_RELATIVE_EULER] = {PART("relativeorientation", "euler", "fffif"), FIELDS(yaw_pitch_roll),
                           .filter = MD_FILTER_ORIENTATION,
                           .help = "The same as angles, all 0 when flat and facing front"},
    [MD_INTENSITY] = {WHOLE("intensity", "ffffif"), FIELDS(intensity), .filter = MD_FILTER_INTENSITY,
                      .help = "How vigorously the device moves"},
    [MD_AIM] = {WHOLE("aim", "ffif"), FIELDS(aim), .filter = MD_FILTER_STROKE,
                .help = "Where the device's top points: right of and above the front"},
    [MD_AIM_AHEAD] = {WHOLE("aimahead", "ffif"), FIELDS(aim), .filter = MD_FILTER_STROKE,
                      .help = "Where it will point stroke.lookahead ms from now"},
    [MD_CONTROL] = {WHOLE("control", "fi"), FIELDS(control),
                    .help = "A button, a slider, text, or anything else that v3 has no place for"},
    [MD_STROKE_STATE] = {PART("stroke", "state", "ii"), FIELDS(pen), .filter = MD_FILTER_STROKE,
                         .help = "1 at pen down, 0 at pen up"},
    [MD_STROKE_POINT] = {PART("stroke", "point", "ffffif"), FIELDS(point), .filter = MD_FILTER_STROKE,
                         .help = "One point of the smoothed stroke, with its own timestamp"},
    [MD_STROKE_PREDICTION] = {PART("stroke", "prediction", "ffffffffffffffffif"), FIELDS(prediction),
                              .filter = MD_FILTER_STROKE,
                              .help = "From the pen's tip to the predicted stroke end; obsolete at the next frame"},
    [MD_IK] = {WHOLE("ik", "fffffffif"), FIELDS(bone), .filter = MD_FILTER_IK,
               .help = "A bone's far end (x right, y front, z up) and its quaternion"},
    [MD_STATUS] = {WHOLE("status", "ii"), FIELDS(status), .help = "1 when the device appears, 0 when it falls silent"},
};

/* Decoders look every name up, so the rows are indexed by their first letter. */
static md_streams by_initial[32];
static size_t name_lengths[MD_STREAM_COUNT];

[[gnu::constructor]] static void index_streams(void) {
    for (int stream = 0; stream < MD_STREAM_COUNT; stream++) {
        by_initial[md_stream_table[stream].name[0] & 31] |= MD_BIT(stream);
        name_lengths[stream] = strlen(md_stream_table[stream].name);
    }
}

int md_stream_find(const char *name, size_t length) {
    MD_EACH_STREAM(stream, by_initial[name[0] & 31]) {
        if (name_lengths[stream] == length && !memcmp(md_stream_table[stream].name, name, length)) return (int)stream;
    }
    return -1;
}

md_streams md_streams_with_key(const char *key) {
    md_streams set = 0;
    MD_EACH_STREAM(stream, by_initial[key[0] & 31]) {
        const char *known = md_stream_table[stream].key;
        if (known[1] == key[1] && !strcmp(known, key)) set |= MD_BIT(stream);
    }
    return set;
}

md_streams md_streams_named(const char *name) {
    int stream = md_stream_find(name, strlen(name));
    return stream >= 0 ? MD_BIT(stream) : md_streams_with_key(name);
}

md_streams md_streams_of_filters(unsigned filters) {
    md_streams set = 0;
    for (int stream = 0; stream < MD_STREAM_COUNT; stream++)
        if (md_stream_table[stream].filter & filters) set |= MD_BIT(stream);
    return set;
}
