/* The stream table: every codec, selection and listing reads it, so a new stream is one row. */
#pragma once
#include <stddef.h>
#include <stdint.h>

typedef enum : uint8_t {
    /* Readings: a few numbers with a timestamp and a frequency. */
    MD_ACCELEROMETER,
    MD_GYROSCOPE,
    MD_MAGNETOMETER,
    MD_GRAVITY,
    MD_ABSOLUTE_QUATERNION,
    MD_ABSOLUTE_EULER,
    MD_BAROMETER,
    MD_THERMOMETER,
    MD_HEADING,
    MD_BATTERY,
    MD_LINEAR_ACCELERATION,
    MD_RELATIVE_QUATERNION,
    MD_RELATIVE_EULER,
    MD_INTENSITY,
    MD_AIM,
    MD_AIM_AHEAD,
    /* These have places of their own in a frame. */
    MD_CONTROL,
    MD_STROKE_STATE,
    MD_STROKE_POINT,
    MD_STROKE_PREDICTION,
    MD_IK,
    MD_STATUS,
} md_stream;
constexpr int MD_READING_COUNT = MD_CONTROL;
constexpr int MD_STREAM_COUNT = MD_STATUS + 1;

/* A set of streams. */
typedef uint32_t md_streams;
#define MD_BIT(stream) ((md_streams)1 << (stream))
constexpr md_streams MD_ALL_STREAMS = MD_BIT(MD_STREAM_COUNT) - 1;
constexpr md_streams MD_READINGS = MD_BIT(MD_READING_COUNT) - 1;
constexpr md_streams MD_SENSORS = MD_BIT(MD_BATTERY + 1) - 1; /* the readings that v3 itself defines */
constexpr md_streams MD_ABSOLUTE = MD_BIT(MD_ABSOLUTE_QUATERNION) | MD_BIT(MD_ABSOLUTE_EULER);
constexpr md_streams MD_STROKE = MD_BIT(MD_STROKE_STATE) | MD_BIT(MD_STROKE_POINT) | MD_BIT(MD_STROKE_PREDICTION);
#define MD_EACH_STREAM(stream, set)                                                                                    \
    for (md_streams rest_ = (set), stream; rest_ && ((stream) = __builtin_ctz(rest_), true); rest_ &= rest_ - 1)

typedef enum : uint8_t {
    MD_FILTER_GRAVITY = 1 << 0,
    MD_FILTER_ORIENTATION = 1 << 1,
    MD_FILTER_INTENSITY = 1 << 2,
    MD_FILTER_STROKE = 1 << 3,
    MD_FILTER_IK = 1 << 4,
} md_filter;
constexpr int MD_FILTER_COUNT = 5;
/* In the order of their bits. */
extern const char *const md_filter_names[MD_FILTER_COUNT];

constexpr int MD_MAX_FIELDS = 16;
constexpr int MD_PREDICTION_PAIRS = 8;

typedef struct {
    const char *name;
    const char *unit; /* "" for none */
    double low, high; /* the usual range, for sliders and plots; values may leave it */
} md_field;

typedef struct {
    const char *name;  /* the end of its OSC address; a control's or a bone's name follows `control` and `ik` */
    const char *key;   /* its top-level JSON key */
    const char *part;  /* its key inside that object, or nullptr */
    const char *types; /* OSC type tags: its fields, the timestamp, and the frequency if it has one */
    const md_field *fields;
    int field_count;
    bool is_array;      /* JSON lists its values instead of naming them */
    int required_count; /* fields after these may be missing from input, and are then `fallback` */
    const double *fallback;
    unsigned filter; /* the md_filter that replaces it, or 0 */
    const char *help;
} md_stream_info;

extern const md_stream_info md_stream_table[MD_STREAM_COUNT];

/* The stream with exactly this name, or -1. */
int md_stream_find(const char *name, size_t length);
md_streams md_streams_with_key(const char *key);
/* The streams under a top-level JSON key, or the one with this name; 0 if there is none. */
md_streams md_streams_named(const char *name);
/* The streams that these filters replace. */
md_streams md_streams_of_filters(unsigned filters);
