/* The settings table. The file, --set, `set`, `check`, the example file and the reference page all read it. */
#pragma once
#include "config/settings.h"

/* What the keys of a section are about. The last three repeat, each under a label. */
typedef enum : uint8_t { MD_FOR_DAEMON, MD_FOR_FILTER, MD_FOR_OUTPUT, MD_FOR_DEVICE, MD_FOR_RIG } md_scope;

typedef struct {
    const char *name;
    md_scope scope;
    bool recorded;       /* its keys decide what the pipeline gives, so recordings keep them */
    const char *label;   /* what follows the name of a section that repeats, else nullptr */
    const char *example; /* such a label */
    const char *help;
} md_section_kind;

typedef enum : uint8_t {
    MD_TYPE_BOOLEAN,     /* bool */
    MD_TYPE_INTEGER,     /* int */
    MD_TYPE_NUMBER,      /* double; NAN when blank */
    MD_TYPE_CHOICE,      /* int */
    MD_TYPE_TEXT,        /* const char * */
    MD_TYPE_PATH,        /* const char * */
    MD_TYPE_RIG,         /* const char *: a built-in name, a path or JSON */
    MD_TYPE_GATE,        /* const char * */
    MD_TYPE_DEVICE,      /* const char * */
    MD_TYPE_LISTENER,    /* md_endpoints */
    MD_TYPE_DESTINATION, /* md_endpoints */
    MD_TYPE_LISTENERS,   /* md_endpoints; this and all below are lists */
    MD_TYPE_SUBNETS,     /* md_subnets */
    MD_TYPE_ORIGINS,     /* md_names */
    MD_TYPE_DEVICES,     /* md_names */
    MD_TYPE_CONTROLS,    /* md_names */
    MD_TYPE_FILTERS,     /* unsigned */
    MD_TYPE_STREAMS,     /* md_streams */
    MD_TYPE_READINGS,    /* md_streams */
} md_type;

typedef struct {
    const md_section_kind *section;
    const char *name;
    size_t offset;        /* in the draft of its section's scope */
    const char *fallback; /* the default, as it would be written; nullptr if there is none */
    const char *example;  /* shown where the default says little */
    const char *blank;    /* the word for no value, if it may have none */
    const char *unit;
    double low, high;
    const char *const *choices;
    int choice_count;
    md_type type;
    bool above_low; /* `low` itself is refused */
    bool derived;   /* `auto` works it out from another key */
    bool restart;   /* a running daemon cannot take a change */
    const char *help;
} md_key;

/* Values are read into drafts, which hold what the settings keep only in a worked-out form. */
typedef struct {
    const char *model;
    double height_m;
    int left_handed;
} md_fit_draft;

typedef struct {
    md_settings settings;
    unsigned filters;
} md_daemon_draft;

typedef struct {
    md_device_settings settings;
    bool enabled[MD_FILTER_COUNT], smooths;
    const char *gate;
    md_fit_draft fit;
} md_device_draft;

typedef struct {
    md_output_settings settings;
    md_endpoints to;
} md_output_draft;

typedef struct {
    md_rig_settings settings;
    md_fit_draft fit;
} md_rig_draft;

/* Each ends with a row of zeros. */
extern const md_section_kind md_section_kinds[];
extern const md_key md_keys[];
/* Stands for every bone of a [rig] section. */
extern const md_key *const md_bone_key;
extern const char *const md_gate_names[MD_GATE_CONTROL];

#define MD_EACH_KIND(kind) for (const md_section_kind *(kind) = md_section_kinds; (kind)->name; (kind)++)
#define MD_EACH_KEY(key) for (const md_key *(key) = md_keys; (key)->name; (key)++)

/* Letter case does not count, and - is _. These return nullptr for an unknown name. */
const md_section_kind *md_kind_find(const char *name, size_t length);
const md_key *md_key_find(const md_section_kind *section, const char *name);
/* For names that the code spells out. */
const md_section_kind *md_kind_named(const char *name);
const md_key *md_key_named(const char *section, const char *name);
