/* Settings as text, checked one by one and sorted into sections: what one source says, or all of them together. */
#pragma once
#include "config/table.h"
#include <uthash.h>

/* Each wins over those before it. */
typedef enum : uint8_t {
    MD_FROM_DEFAULT,
    MD_FROM_RECORDING,
    MD_FROM_FILE,
    MD_FROM_SAVED,  /* by a `set` of an earlier run */
    MD_FROM_OPTION, /* on the command line */
    MD_FROM_SET,    /* in this run */
} md_layer;

typedef struct {
    md_layer layer;
    const char *place;  /* for people: a file and line, an option, "default" */
    const char *folder; /* that relative paths start from, ending in a slash; nullptr for the working one */
} md_source;

typedef struct md_entry {
    struct md_entry *next;
    const md_key *key;
    const char *name;     /* as its section spells it: `gate`, `stroke.gate` in a device's, or a bone */
    const char *value;    /* in its usual spelling */
    const char *rig_json; /* what a rig's file holds */
    md_layer layer;
    const char *place;
} md_entry;

typedef struct {
    const md_section_kind *kind;
    const char *title; /* its kind's name, and its label if it repeats */
    const char *label; /* or nullptr */
    const char *place; /* where it first appears */
    md_entry *entries;
    UT_hash_handle hh;
} md_section;

/* All zeros is empty. It owns all that it points to. */
typedef struct {
    md_arena arena;
    md_section *sections;
    struct md_shared_text *texts;
} md_sheet;

#define MD_EACH_SECTION(section, sheet)                                                                                \
    for (md_section * (section) = (sheet)->sections; section; (section) = (section)->hh.next)
#define MD_EACH_ENTRY(entry, section) for (md_entry * (entry) = (section)->entries; entry; (entry) = (entry)->next)

/* These return nullptr on a mistake, with an error that starts with the source's place. */

/* The section with this header, as written between the brackets, which is added if it is new. */
md_section *md_sheet_open(md_sheet *sheet, const char *header, md_source source, md_error *error);
/* Replaces what the section had for the key. Without a value, it only finds out which key is meant. */
md_entry *md_section_put(md_sheet *sheet, md_section *section, const char *name, const char *value, md_source source,
                         md_error *error);
/* The same for SECTION.KEY. `section`, unless nullptr, receives the entry's. */
md_entry *md_sheet_put(md_sheet *sheet, const char *path, const char *value, md_source source, md_section **section,
                       md_error *error);

md_section *md_sheet_find(const md_sheet *sheet, const char *title);
/* `section` may be nullptr. */
md_entry *md_section_find(const md_section *section, const char *name);
/* The bone that an entry of md_bone_key binds. */
const char *md_entry_bone(const md_entry *entry);
/* Copies all of `above` over what the sheet has. */
void md_sheet_overlay(md_sheet *sheet, const md_sheet *above);
void md_sheet_free(md_sheet *sheet);
/* Fills `error` with the entry's place and key, then the message, and returns false. */
bool md_entry_fail(const md_section *section, const md_entry *entry, const char *message, md_error *error);
