#include "proto/files/csv.h"
#include "proto/files/spreadsheet.h"
#include "proto/json_writer.h"
#include "proto/text.h"
#include <ctype.h>
#include <strings.h>

/* The columns that are read: these, then four for each reading. */
enum { TIMESTAMP, FREQUENCY, SCALE, ONLINE, SOURCE, ID, CONTROL, READINGS };
constexpr int COLUMN_COUNT = READINGS + 4 * MD_READING_COUNT;
static const char *const plain_names[READINGS] = {"timestamp", "frequency", "gyroscopeScale", "status.online",
                                                  "source",    "id",        "control"};
constexpr size_t MIN_COLUMNS = 4;
constexpr int ABSENT = -1;
constexpr int QUOTED_BYTES = 40; /* of a cell, in a message */

static int column_of(md_stream stream, int field) { return READINGS + 4 * stream + field; }

typedef struct {
    md_reader *reader;
    md_row row;
    md_arena names_arena;
    const char *names[COLUMN_COUNT]; /* nullptr past a reading's fields */
    int places[COLUMN_COUNT];        /* of each column in a row, or ABSENT */
    md_streams streams;              /* that have columns */
    size_t width;                    /* of the header */
    char decimal_mark;               /* 0 until a cell shows it */
    double acceleration_sum;
    long sample_count;
    md_buffer json;
    md_error why;
} table;

static void name_columns(table *t) {
    memcpy(t->names, plain_names, sizeof plain_names);
    MD_EACH_STREAM(stream, MD_READINGS) {
        for (int field = 0; field < md_stream_table[stream].field_count; field++) {
            t->json.size = 0;
            md_csv_add_column_name(&t->json, stream, field);
            t->names[column_of(stream, field)] = md_arena_text(&t->names_arena, t->json.data, t->json.size);
        }
    }
}

/* Whatever the letter case and the spaces or punctuation between the words. */
static bool is_named(md_span cell, const char *name) {
    for (size_t i = 0;; i++, name++) {
        while (i < cell.size && strchr(" ._-/", cell.text[i])) i++;
        while (*name == '.') name++;
        if (i == cell.size || !*name) return i == cell.size && !*name;
        if (tolower((unsigned char)cell.text[i]) != tolower(*name)) return false;
    }
}

static int find_column(const table *t, md_span name) {
    static const char *const short_names[] = {"ax", "ay", "az", "gx", "gy", "gz", "mx", "my", "mz"};
    for (int i = 0; i < (int)MD_COUNT(short_names); i++)
        if (is_named(name, short_names[i])) return column_of(MD_ACCELEROMETER + i / 3, i % 3);
    for (int column = 0; column < COLUMN_COUNT; column++)
        if (t->names[column] && is_named(name, t->names[column])) return column;
    return ABSENT;
}

/* Takes a unit in brackets off the end of a name, and returns it. */
static md_span split_unit(md_span *name) {
    for (size_t i = 0; i < name->size; i++) {
        if (!strchr("([", name->text[i]) || i + 1 == name->size) continue;
        md_span unit = {name->text + i + 1, name->size - i - 2};
        *name = md_span_trim((md_span){name->text, i});
        return md_span_trim(unit);
    }
    return (md_span){"", 0};
}

static const char *unit_of(int column) {
    if (column < READINGS) return column == TIMESTAMP ? "ms" : column == FREQUENCY ? "Hz" : "";
    return md_stream_table[(column - READINGS) / 4].fields[(column - READINGS) % 4].unit;
}

static bool is_unit(md_span given, const char *unit) {
    static const char *const spellings[][2] = {{"m/s²", "m/s^2"}, {"m/s²", "m/s2"},  {"m/s²", "m/s\xb2"},
                                               {"µT", "uT"},      {"µT", "\u03bcT"}, {"µT", "\xb5T"}};
    bool same = given.size == strlen(unit) && !strncasecmp(given.text, unit, given.size);
    for (size_t i = 0; i < MD_COUNT(spellings); i++)
        same = same || (!strcmp(unit, spellings[i][0]) && is_unit(given, spellings[i][1]));
    return same;
}

/* Places the columns that the row names, and returns how many. `why` is left empty unless they will not do. */
static int place_columns(table *t) {
    int found = 0;
    t->why.text[0] = '\0';
    t->width = md_row_count(&t->row);
    for (int column = 0; column < COLUMN_COUNT; column++) t->places[column] = ABSENT;
    for (size_t place = 0; place < t->width; place++) {
        md_span name = md_row_cell(&t->row, place);
        if (!place && md_span_starts(name, "#")) name = (md_span){name.text + 1, name.size - 1}; /* NumPy's header */
        md_span unit = split_unit(&name);
        int column = name.size ? find_column(t, name) : ABSENT;
        if (column == ABSENT) continue;
        if (t->places[column] != ABSENT) md_fail(&t->why, "two columns hold %s", t->names[column]);
        if (unit.size && !is_unit(unit, unit_of(column)))
            md_fail(&t->why, "%s is in %.*s, and must be in %s", t->names[column], (int)unit.size, unit.text,
                    unit_of(column));
        t->places[column] = (int)place;
        found++;
    }
    t->streams = 0;
    MD_EACH_STREAM(stream, MD_READINGS) {
        const md_stream_info *info = &md_stream_table[stream];
        for (int field = 0; field < info->field_count; field++)
            if (t->places[column_of(stream, field)] != ABSENT) t->streams |= MD_BIT(stream);
        for (int field = 0; field < info->required_count; field++)
            if (t->streams & MD_BIT(stream) && t->places[column_of(stream, field)] == ABSENT)
                md_fail(&t->why, "the header has no column for %s, beside the others of %s", info->fields[field].name,
                        info->name);
    }
    return found;
}

static bool has_required_columns(const table *t) {
    return t->places[TIMESTAMP] != ABSENT && t->streams & MD_BIT(MD_ACCELEROMETER);
}

static md_span cell_of(const table *t, int column) {
    return t->places[column] == ABSENT ? (md_span){"", 0} : md_row_cell(&t->row, (size_t)t->places[column]);
}

static bool bad_cell(table *t, int column, const char *why) {
    md_span cell = cell_of(t, column);
    return md_fail(&t->why, "%s is \"%.*s\", %s", t->names[column],
                   cell.size < QUOTED_BYTES ? (int)cell.size : QUOTED_BYTES, cell.text, why);
}

/* Reads a cell into `number`, whose value is NAN if it is empty. */
static bool read_number(table *t, int column, md_cell_number *number) {
    md_span cell = cell_of(t, column);
    *number = (md_cell_number){.value = NAN};
    if (cell.size && !md_cell_read_number(cell, number)) return bad_cell(t, column, "which is not a finite number");
    /* No accelerometer or gyroscope reads thousands. */
    if (column >= READINGS && column < column_of(MD_MAGNETOMETER, 0)) number->ambiguous = false;
    if (!t->decimal_mark && !number->ambiguous) t->decimal_mark = number->mark;
    return true;
}

/* Decides what a number such as 1,250 means, once its whole row has had the chance to show the decimal mark. */
static bool settle(table *t, int column, md_cell_number *number) {
    char mark = t->decimal_mark ? t->decimal_mark : t->row.delimiter == ',' && number->mark == '.' ? '.' : 0;
    if (!number->ambiguous || number->mark == mark) return true;
    if (!mark || column != TIMESTAMP)
        return bad_cell(t, column, "which may have decimals or thousands: save numbers without thousands separators");
    number->value = round(number->value * 1000);
    return true;
}

static bool read_numbers(table *t, md_cell_number numbers[COLUMN_COUNT]) {
    int columns[COLUMN_COUNT] = {TIMESTAMP, FREQUENCY, SCALE, ONLINE}, count = ONLINE + 1;
    MD_EACH_STREAM(stream, t->streams) {
        for (int field = 0; field < md_stream_table[stream].field_count; field++)
            columns[count++] = column_of(stream, field);
    }
    for (int i = 0; i < count; i++)
        if (!read_number(t, columns[i], &numbers[columns[i]])) return false;
    for (int i = 0; i < count; i++)
        if (!settle(t, columns[i], &numbers[columns[i]])) return false;
    if (isnan(numbers[TIMESTAMP].value)) return md_fail(&t->why, "the timestamp is missing");
    if (numbers[SCALE].value < 0.5 || numbers[SCALE].value > 2) return bad_cell(t, SCALE, "and must be from 0.5 to 2");
    constexpr double SHOWN_WITH_EXPONENT = 1e11;
    if (numbers[TIMESTAMP].precision > 10 && numbers[TIMESTAMP].value >= SHOWN_WITH_EXPONENT)
        return bad_cell(t, TIMESTAMP, "which has lost its last digits: give the column a plain number format");
    return true;
}

static const char *read_name(table *t, int column, const char *fallback) {
    md_span cell = cell_of(t, column), text = md_cell_text(cell);
    md_arena *arena = &t->reader->decoder.arena;
    return cell.size ? md_utf8(arena, md_arena_text(arena, text.text, text.size)) : fallback;
}

/* A new frame with the row's controls. Returns nullptr if the decoder refuses them. */
static md_frame *start_frame(table *t) {
    md_decoder *decoder = &t->reader->decoder;
    md_span control = cell_of(t, CONTROL);
    if (!md_span_starts(control, "{")) { /* empty, or a column of the user's own */
        md_decoder_reset(decoder);
        return md_decoder_add_frame(decoder, "", "", MD_DIALECT_V3);
    }
    t->json.size = 0;
    md_buffer_printf(&t->json, "{\"api\":\"v3\",\"source\":\"csv\",\"id\":\"0\",\"control\":%.*s}", (int)control.size,
                     control.text);
    const cJSON *object = md_json_read(decoder, t->json.data, t->json.size);
    return object ? md_decode_object(decoder, object) : nullptr;
}

static bool set_reading(table *t, md_frame *frame, md_stream stream, const md_cell_number *numbers) {
    const md_stream_info *info = &md_stream_table[stream];
    double values[4] = {};
    int missing = ABSENT, given = 0;
    for (int field = 0; field < info->field_count; field++) {
        bool is_given = !isnan(numbers[field].value), is_required = field < info->required_count;
        values[field] = is_given || is_required ? numbers[field].value : info->fallback[field];
        given += is_given;
        if (!is_given && is_required) missing = field;
    }
    if (!given) return true;
    if (missing != ABSENT) return md_fail(&t->why, "%s is missing", t->names[column_of(stream, missing)]);
    md_frame_set(frame, stream, values[0], values[1], values[2], values[3]);
    return true;
}

static bool check_width(table *t) {
    size_t count = md_row_count(&t->row);
    while (count > t->width && !md_row_cell(&t->row, count - 1).size) count--;
    if (count > t->width)
        return md_fail(&t->why, "the row has %zu cells and the header %zu%s", count, t->width,
                       t->row.delimiter == ',' ? ": decimal commas need semicolons between the cells" : "");
    /* Spreadsheets may leave out the empty cells that end a row. */
    return count == t->width || !t->reader->file.unterminated || md_fail(&t->why, "the last row is cut short");
}

static bool read_row(table *t) {
    md_cell_number numbers[COLUMN_COUNT];
    if (!check_width(t) || !read_numbers(t, numbers)) return false;
    md_decoder *decoder = &t->reader->decoder;
    md_frame *frame = start_frame(t);
    if (!frame) return md_fail(&t->why, "control: %s", decoder->error.text);
    frame->source = read_name(t, SOURCE, "csv");
    frame->id = read_name(t, ID, "0");
    frame->timestamp_ms = frame->control_timestamp_ms = numbers[TIMESTAMP].value;
    if (numbers[FREQUENCY].value > 0) frame->frequency_hz = numbers[FREQUENCY].value;
    if (numbers[SCALE].value > 0) frame->gyroscope_scale = numbers[SCALE].value;
    MD_EACH_STREAM(stream, t->streams) {
        if (!set_reading(t, frame, stream, &numbers[column_of(stream, 0)])) return false;
    }
    /* In motiond's own tables, such a row holds a status or a rig, which the pipeline makes anew. */
    if (!frame->present) return t->places[ONLINE] != ABSENT || md_fail(&t->why, "the row has no reading");
    if (!md_decoder_finish(decoder, frame)) return md_fail(&t->why, "%s", decoder->error.text);
    if (md_frame_has(frame, MD_ACCELEROMETER)) {
        t->acceleration_sum += md_length(md_frame_vec3(frame, MD_ACCELEROMETER));
        t->sample_count++;
    }
    md_reader_give_frames(t->reader);
    return true;
}

static bool is_blank(const md_row *row) {
    for (size_t i = 0; i < md_row_count(row); i++)
        if (md_row_cell(row, i).size) return false;
    return true;
}

/* Not a row that starts with an error such as #DIV/0!. */
static bool is_comment(const table *t, md_span line) {
    return md_span_starts(line, "# ") || (md_span_starts(line, "#") && md_row_count(&t->row) < MIN_COLUMNS);
}

/* Joined files repeat their header. */
static bool take_header(table *t) {
    table fresh = *t;
    place_columns(&fresh);
    if (!has_required_columns(&fresh)) return false;
    *t = fresh;
    if (t->why.text[0]) md_reader_complain(t->reader, MD_FAULT_FATAL, "%s", t->why.text);
    return true;
}

static void read_rows(table *t) {
    md_reader *reader = t->reader;
    size_t limit_bytes = (size_t)reader->limits.message_bytes;
    for (md_span line; md_reader_line(reader, limit_bytes, &line);) {
        long first_line = reader->file.line;
        md_row_add_line(&t->row, line);
        while (t->row.in_quotes && t->row.text.size < limit_bytes && md_reader_line(reader, limit_bytes, &line))
            md_row_add_line(&t->row, line);
        if (t->row.in_quotes) {
            t->row.in_quotes = false;
            md_fail(&t->why, "a quote is not closed, which spoils the lines up to %ld", reader->file.line);
        } else if (is_blank(&t->row) || read_row(t) || take_header(t) || is_comment(t, line)) {
            continue;
        }
        if (!reader->stopped) reader->complain(reader->context, MD_FAULT_SKIPPED, first_line, t->why.text);
    }
}

/* Nothing falls freely for long. */
static void check_units(const table *t) {
    constexpr long ENOUGH_SAMPLES = 100;
    if (t->sample_count < ENOUGH_SAMPLES) return;
    double mean = t->acceleration_sum / (double)t->sample_count;
    t->reader->file.line = 0;
    if (mean > 0.5 && mean < 3)
        md_reader_complain(t->reader, MD_FAULT_WARNING,
                           "the acceleration averages %.2f, as if in g: it must be in m/s², and rotation in rad/s",
                           mean);
}

bool md_read_csv(md_reader *reader, md_span line, md_error *nearly) {
    if (line.size > (size_t)reader->limits.message_bytes) return false;
    table t = {.reader = reader};
    name_columns(&t);
    bool is_header = false;
    for (const char *delimiter = ",;\t|"; *delimiter && !is_header; delimiter++) {
        t.row.delimiter = *delimiter;
        t.row.in_quotes = false;
        md_row_add_line(&t.row, line);
        is_header = !t.row.in_quotes && take_header(&t);
        if (!is_header && place_columns(&t) >= 1 && t.width >= MIN_COLUMNS)
            md_fail(nearly, "the header on line %ld has no %s", reader->file.line,
                    t.places[TIMESTAMP] == ABSENT ? "column named timestamp, for the time in ms"
                                                  : "columns named ax, ay and az, for the acceleration in m/s²");
    }
    if (is_header) read_rows(&t);
    check_units(&t);
    md_row_free(&t.row);
    md_arena_free(&t.names_arena);
    md_buffer_free(&t.json);
    return is_header;
}
