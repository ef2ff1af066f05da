/* The settings in force, as plain values. They never change: a reload or `set` makes new ones. */
#pragma once
#include "filters/intensity.h"
#include "filters/motion.h"
#include "filters/pen.h"
#include "filters/smooth.h"
#include "proto/decode.h"
#include "proto/host.h"
#include "proto/shapes.h"

typedef struct {
    const char **items;
    int count;
} md_names;

typedef struct {
    md_subnet *items;
    int count;
} md_subnets;

typedef struct {
    const char *host; /* a name or an address, without brackets; 0.0.0.0 where the user gave none */
    int port;         /* to listen on, 0 is any free one */
    bool is_default;  /* the user did not name it */
} md_endpoint;

/* Empty for `none`. */
typedef struct {
    md_endpoint *items;
    int count;
} md_endpoints;

/* What a receiver wants. */
typedef struct {
    md_names devices; /* SOURCE/ID or a bare id; empty for all */
    md_streams streams;
    double rate_hz; /* 0 for no cap */
} md_narrowing;

/* What a [device SOURCE/ID] section may override. */
typedef struct {
    const char *device; /* SOURCE/ID; nullptr in the settings for all other devices */
    const char *name;   /* replaces the id, or nullptr */
    unsigned filters;   /* md_filter bits */
    md_motion_params gravity;
    md_intensity_params intensity;
    md_pen_params stroke;
    md_names stroke_input;   /* the names of one or two controls, without `control/`; empty for aim */
    const char *stroke_gate; /* the control's name, with MD_GATE_CONTROL */
    double lookahead_ms;
    md_streams smoothed; /* readings only */
    md_smooth_params smooth;
    const md_rig *rig;    /* that the device drives from its hand */
    const char *rig_text; /* equal texts mean equal rigs, so a body can outlive a reload */
} md_device_settings;

typedef struct {
    const char *name; /* of the section; for --osc-out and the default, the address */
    md_endpoint to;
    md_narrowing narrowing;
    md_shape shape;
    double delay_ms;
    bool rebase;
} md_output_settings;

typedef struct {
    int bone;
    const char *bone_name;
    const char *device; /* SOURCE/ID or a bare id */
} md_binding;

typedef struct {
    const char *name;
    const md_rig *rig;
    const char *rig_text; /* as in md_device_settings */
    double rate_hz;
    md_binding *bindings;
    int binding_count;
} md_rig_settings;

typedef struct {
    md_endpoints osc_in;
    md_endpoints http, oscquery, https; /* at most one each */
    const char *certificate, *key;      /* files; nullptr for the pair made at first start */
    const char *www;                    /* or nullptr */
    bool announce;                      /* through Avahi */
    struct {
        md_subnets allow; /* empty for the local networks */
        md_subnets read, control;
        md_names origins;
    } access;
    md_limits limits;
    double timeout_s;           /* devices.timeout */
    const char *state_dir;      /* always set, though it may not exist yet */
    const char *record_file;    /* to record into from start-up, or nullptr */
    bool record_file_is_option; /* and not a standing setting, which a restart will meet again */
    md_names warnings;          /* for the log: saved values that were left out, and why */

    md_device_settings defaults;
    md_device_settings *devices;
    int device_count;
    md_output_settings *outputs;
    int output_count;
    md_rig_settings *rigs;
    int rig_count;
} md_settings;

/* Settings are shared by counting: whoever keeps a pointer into them holds them, and releases them after. */
const md_settings *md_settings_hold(const md_settings *settings);
void md_settings_release(const md_settings *settings);

/* Appends, as an INI text that needs no other file, the settings that decide what the pipeline gives. */
void md_settings_add_pipeline(md_buffer *out, const md_settings *settings);
/* Appends every key in force, as an INI text whose comments say where each value comes from. */
void md_settings_add_listing(md_buffer *out, const md_settings *settings);
/* A new JSON object: `settings` lists each key in force as {key, value, origin}, and `table` describes each kind of key
 * as {section, key, type, default, unit, help} with its `min` and `max` or `choices`. */
cJSON *md_settings_describe(const md_settings *settings);
/* Says which changed keys only take effect at a restart; false if there are none. */
bool md_settings_need_restart(const md_settings *started, const md_settings *fresh, md_error *message);
