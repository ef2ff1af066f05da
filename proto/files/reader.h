/* Reads a file of motion in any of the formats of this folder, which it recognises from the content. */
#pragma once
#include "proto/decode.h"
#include "proto/files/arrivals.h"
#include "proto/files/text_file.h"
#include "proto/host.h"

typedef enum {
    MD_ENTRY_FRAME,
    /* Only motiond's own recordings hold the rest. */
    MD_ENTRY_START,    /* `settings` */
    MD_ENTRY_MEMORY,   /* `json` is for md_pipeline_recall */
    MD_ENTRY_SETTINGS, /* `settings` */
    MD_ENTRY_COMMAND,  /* `json` */
    MD_ENTRY_END,      /* the recording was stopped */
    MD_ENTRY_EXIT,     /* the daemon was */
} md_file_entry_kind;

/* It lasts for one call. */
typedef struct {
    md_file_entry_kind kind;
    double time_s; /* never goes back */
    md_frame *frame;
    md_origin origin;
    const char *settings;
    const cJSON *json;
} md_file_entry;

typedef enum {
    MD_FAULT_WARNING,
    MD_FAULT_SKIPPED, /* a line is left out */
    MD_FAULT_FATAL,
} md_fault;

/* Set the fields down to `timeout_s`, and `file` as its header says, and leave the rest zero. */
typedef struct {
    void *context;
    bool (*take)(void *context, const md_file_entry *entry);                     /* false stops the reading */
    void (*complain)(void *context, md_fault fault, long line, const char *why); /* line 0 is the whole file */
    md_limits limits;                                                            /* `take` may change these two */
    double timeout_s;
    md_text_file file;

    bool stopped;
    md_error why;
    md_decoder decoder;
    md_arrivals arrivals;
} md_reader;

/* Reads to the end, and frees what the reader holds. */
void md_read_file(md_reader *reader);

/* The rest is for the formats. */

/* Reports on the line last read, in the words of a printf format. Returns false. */
#define md_reader_complain(reader, fault, ...) (md_fail(&(reader)->why, __VA_ARGS__), md_reader_report(reader, fault))
bool md_reader_report(md_reader *reader, md_fault fault);
/* The next line that fits the limit, or false at the end. */
[[nodiscard]] bool md_reader_line(md_reader *reader, size_t limit_bytes, md_span *line);
void md_reader_give(md_reader *reader, const md_file_entry *entry);
/* Gives the decoder's frames, which have no arrival times. */
void md_reader_give_frames(md_reader *reader);
