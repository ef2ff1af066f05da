/* The one frame that every dialect decodes to: v3 units and axes, with a bit for each stream present.
 * A frame borrows everything that it points to. */
#pragma once
#include "filters/ik/rig.h"
#include "filters/pen.h"
#include "proto/streams.h"

typedef enum : uint8_t {
    MD_DIALECT_V3,
    MD_DIALECT_COMOTE_V3,
    MD_DIALECT_COMOTE_V2,
    MD_DIALECT_RIOT_V3,
    MD_DIALECT_RIOT_V3_19,
    MD_DIALECT_RIOT_V3_18,
    MD_DIALECT_RIOT_V2_BITALINO,
    MD_DIALECT_RIOT_V2_IRCAM,
    MD_DIALECT_RIOT_V1,
} md_dialect;
constexpr int MD_DIALECT_COUNT = MD_DIALECT_RIOT_V1 + 1;
extern const char *const md_dialect_names[MD_DIALECT_COUNT];

/* R-IoT firmware counts 0.061 deg/s for a gyroscope step that is really 0.070. */
constexpr double MD_RIOT_GYROSCOPE_SCALE = 1.147;

typedef struct {
    double values[4];
    double timestamp_ms, frequency_hz; /* NAN if the device sent none, until the pipeline supplies them */
} md_reading;

typedef enum : uint8_t {
    MD_ATOM_NUMBER,
    MD_ATOM_BOOLEAN, /* `number` is 0 or 1 */
    MD_ATOM_TEXT,
    MD_ATOM_JSON, /* null, an object or a nested array, as JSON in `text` */
} md_atom_kind;

typedef struct {
    md_atom_kind kind;
    double number;
    const char *text;
} md_atom;

typedef struct {
    const char *name;
    const md_atom *atoms;
    int atom_count;
    bool is_array;
    /* Set by the pipeline. */
    bool is_event;   /* a change that must reach every receiver */
    bool is_repeat;  /* a sample carries it unchanged, less than a second after it last went out */
    bool is_integer; /* its whole numbers go out as OSC ints */
    int slot;        /* its place among the device's controls */
    const char *osc_name;
} md_control;

typedef struct {
    md_pen_event event;
    int point_count, prediction_count;
    const md_stroke_point *points, *prediction;
    double origin_ms; /* a point's timestamp is origin_ms + 1000 time_s */
    bool is_spread;   /* the prediction is already the pairs that OSC carries */
} md_frame_stroke;

extern const char *const md_pen_event_names[MD_PEN_UP + 1];

/* The streams that carry a pen's event. */
static inline md_streams md_stroke_streams(md_pen_event event) {
    if (event == MD_PEN_IDLE) return 0;
    return MD_STROKE & ~(event == MD_PEN_MOVE ? MD_BIT(MD_STROKE_STATE)
                         : event == MD_PEN_UP ? MD_BIT(MD_STROKE_PREDICTION)
                                              : 0);
}

typedef struct md_frame {
    struct md_frame *next; /* of the same packet */
    const char *source, *id;
    md_dialect dialect;     /* for display; the two fields below carry its quirks */
    bool in_parts;          /* more datagrams of this sample may follow */
    double gyroscope_scale; /* true rate over reported rate */
    md_streams present;
    md_streams repeats;                /* set by the pipeline: see md_control.is_repeat */
    bool has_event;                    /* set by the pipeline: the status, the pen or a control's is_event changed */
    bool online;                       /* the value of MD_STATUS */
    double timestamp_ms, frequency_hz; /* of the frame as a whole, or NAN */

    md_control *controls;
    int control_count;
    double control_timestamp_ms; /* or NAN */
    md_frame_stroke stroke;
    md_bone_pose *bones;
    int bone_count;
    const md_rig *rig; /* that the bones belong to; nullptr when they are passed through */

    md_reading readings[MD_READING_COUNT]; /* only those present hold anything */
} md_frame;

/* An empty frame with no times. */
void md_frame_init(md_frame *frame, const char *source, const char *id, md_dialect dialect);
void md_frame_set_dialect(md_frame *frame, md_dialect dialect);

static inline bool md_frame_has(const md_frame *frame, md_stream stream) { return frame->present & MD_BIT(stream); }

/* Sets a reading, with the frame's own timestamp and frequency. */
static inline md_reading *md_frame_set(md_frame *frame, md_stream stream, double a, double b, double c, double d) {
    frame->present |= MD_BIT(stream);
    frame->readings[stream] = (md_reading){{a, b, c, d}, frame->timestamp_ms, frame->frequency_hz};
    return &frame->readings[stream];
}
static inline void md_frame_set_vec3(md_frame *frame, md_stream stream, md_vec3 v) {
    md_frame_set(frame, stream, v.x, v.y, v.z, 0);
}
static inline md_vec3 md_frame_vec3(const md_frame *frame, md_stream stream) {
    const double *v = frame->readings[stream].values;
    return (md_vec3){v[0], v[1], v[2]};
}
static inline md_quat md_frame_quat(const md_frame *frame, md_stream stream) {
    const double *v = frame->readings[stream].values;
    return (md_quat){v[0], v[1], v[2], v[3]};
}
/* Sets the absolute orientation, as a quaternion and as W3C angles. */
void md_frame_set_absolute(md_frame *frame, md_quat orientation);

/* Its number, also when it is written as text, as the controls of CoMote's webview are; otherwise 0. */
double md_atom_number(const md_atom *atom);
/* Whether a control is one of the buttons: `button…` or `key`. */
bool md_is_button(const char *name);
const md_control *md_frame_control(const md_frame *frame, const char *name);
