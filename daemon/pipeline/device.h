/* One device: who it is, how it is doing, and the state of each stage that its frames pass through. */
#pragma once
#include "daemon/pipeline/agenda.h"
#include "daemon/pipeline/copies.h"
#include "daemon/pipeline/pipeline.h"
#include "filters/aim.h"
#include "filters/ik/body.h"
#include "proto/frame_store.h"
#include <uthash.h>

/* The ways in which a device is looked up. Each name belongs to one device. */
typedef enum : int {
    MD_BY_HOST,    /* source, id and host: how its packets find it */
    MD_BY_LABEL,   /* source, and the id with the suffix that keeps hosts apart: how settings find it */
    MD_BY_NAME,    /* source, and the label or the name that settings give it: what JSON shows */
    MD_BY_ADDRESS, /* those two as they stand in an OSC address */
    MD_BY_LONE_ID, /* an id for OSC addresses that have no source */
    MD_BY_CLAIM,   /* source and id; held by the first of the devices that share them */
    MD_LOOKUP_COUNT = 6,
} md_lookup;

typedef struct {
    char *key; /* its parts, each with a terminator; nullptr while it is in no table */
    md_device *device;
    UT_hash_handle hh;
} md_entry;

/* A sample that is arriving in several datagrams. */
typedef struct {
    md_device *device;
    md_frame_store parts;
    md_alarm patience;
    md_transport transport;
    double arrival_s;
    md_streams history[4]; /* the streams of the last samples, newest first */
    double last_timestamp_ms;
    bool is_needless; /* the device's samples come whole */
} md_gathering;

/* What the pipeline knows of a control, beside its value in `latest`. */
typedef struct {
    double timestamp_ms, sent_s;
    bool is_graded;  /* it has had a number other than 0 and 1 */
    bool is_rewound; /* a change that came late has just gone out, and the newer value must follow it again */
} md_control_history;

/* A body, with the settings that hold its rig. */
typedef struct {
    md_body *body;
    const md_rig *rig;
    const char *rig_text;
    const md_settings *held;
} md_rigged_body;

typedef struct {
    md_motion_sample sample; /* readings that come apart from the accelerometer wait here for it */
    double gyroscope_s;      /* when the one there came */
    md_motion motion;
    md_intensity intensity;
    md_lookahead lookahead;
    md_pen pen;
    md_rigged_body arm;
    md_smooth *smooth; /* one for each reading, once any is smoothed */
    bool has_sample;
    bool is_drawing; /* any open stroke is this pen's, and not one that is passed through */
} md_filters;

/* The larger part of a device, which one that is only remembered from an earlier run does without. */
typedef struct {
    md_clock clock;
    md_tick tick;           /* of the latest sample */
    double sample_ms;       /* its timestamp */
    double sample_s;        /* its arrival */
    bool has_rebooted;      /* since the rigs that it is strapped to were last told */
    md_transport transport; /* that brought it */
    double supplied_ms;     /* the timestamp at the clock's zero, for a device that sends none */
    double pen_origin_ms, pen_time_s, pen_arrival_s;
    bool pen_has_time, stroke_is_open;
    md_streams sent_streams; /* all that the device itself has ever sent */
    double slow_sent_s[2];   /* when the thermometer and the battery last went out */
    md_buffer control_histories;
    bool has_rewound;
    md_frame_store latest; /* the newest value of each stream and control */
    md_filters filters;
    md_gathering gathering;
    md_copies copies;
} md_device_state;

typedef struct md_ensemble md_ensemble;

/* A bone that a device is strapped to. */
typedef struct {
    md_ensemble *ensemble;
    int bone;
} md_strap;

struct md_device {
    md_pipeline *pipeline;
    md_device_state *state; /* nullptr until it is heard */
    const md_device_settings *settings;
    md_streams replaced;     /* by the filters that are on */
    int slot;                /* small, and no other device's: outputs index their own state by it */
    const char *source, *id; /* as output shows them */
    const char *sent_id, *label;
    int suffix; /* 1, or the number that the label adds to the id */
    md_host host;
    md_dialect dialect;
    bool online;
    bool announced;        /* receivers have been told that it is online */
    md_ensemble *ensemble; /* if this is no sensor, but the name under which a shared rig is sent */
    md_buffer straps;      /* md_strap */

    double heard_s, first_heard_s;
    double timestamp_ms, timestamp_s; /* the latest on its clock, or NAN, and when that arrived */
    double first_timestamp_ms;
    bool is_stamped; /* it sends timestamps of its own */
    uint64_t samples, duplicates, late;
    md_alarm silence;
    bool has_learned;
    md_motion_learned learned; /* in an earlier run */
    md_osc_sender osc;

    md_device *next_rival;                  /* with the same source and id, in a ring */
    md_device *next_offline, *prev_offline; /* longest offline first */
    md_entry entries[MD_LOOKUP_COUNT];
};

/* `name` is SOURCE/ID or a bare id, with the id as output shows it or as it was before it was given a name. */
bool md_device_matches(const md_device *device, const char *name);
/* The streams that it has sent out, and those that its pen may. */
md_streams md_device_streams(const md_device *device);
static inline bool md_device_is_shared(const md_device *device) { return device->next_rival != device; }

/* Slots run from 0 to below md_pipeline_slots; an empty one gives nullptr, as does a device not heard in this run. */
int md_pipeline_slots(const md_pipeline *pipeline);
md_device *md_pipeline_device(const md_pipeline *pipeline, int slot);
int md_pipeline_online_count(const md_pipeline *pipeline);
/* By its source and id as they stand in OSC addresses. */
md_device *md_pipeline_addressed(md_pipeline *pipeline, const char *source, const char *id);
