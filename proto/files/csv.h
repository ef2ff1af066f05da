/* Frames as a table with a row each, written and read. A reading's columns are named `<stream>.<field>`. */
#pragma once
#include "proto/files/reader.h"

/* Set `streams`, leave the rest zero, and add the rigs before the header. */
typedef struct {
    md_streams streams; /* that have columns */
    md_buffer bones;    /* MD_RIG_NAME_SIZE bytes for each that has columns */
    md_buffer scratch;
    md_streams left_out; /* that some frame had, with no columns for them */
} md_csv_writer;

/* Gives columns to those of the rig's bones that have none yet. */
void md_csv_add_rig(md_csv_writer *writer, const md_rig *rig);
void md_csv_writer_free(md_csv_writer *writer);

/* Each appends one line. */
void md_csv_add_header(md_csv_writer *writer, md_buffer *out);
void md_csv_add_row(md_csv_writer *writer, md_buffer *out, const md_frame *frame);
/* Appends the name of a reading's column. */
void md_csv_add_column_name(md_buffer *out, md_stream stream, int field);

/* If `line`, which has just been taken from the file, is a header, reads the rest and returns true. If it only nearly
 * is one, `nearly` says what it lacks. */
bool md_read_csv(md_reader *reader, md_span line, md_error *nearly);
