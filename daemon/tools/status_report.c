#include "daemon/tools/status_report.h"
#include "proto/text.h"
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <wchar.h>

constexpr int MOST_COLUMNS = 12;

/* A table is first written with a tab after each cell, which printable text never holds. */

static int width_of(const char *cell, size_t size) {
    int width = 0;
    mbstate_t state = {};
    for (size_t at = 0; at < size;) {
        wchar_t character;
        size_t used = mbrtowc(&character, cell + at, size - at, &state);
        if (used > size - at) return (int)size;
        width += wcwidth(character) < 0 ? 1 : wcwidth(character);
        at += used;
    }
    return width;
}

/* `alignment` has an l or an r for each column. Frees the cells. */
static void add_table(md_buffer *out, md_buffer *cells, const char *alignment) {
    int widths[MOST_COLUMNS] = {}, count = (int)strlen(alignment);
    md_buffer_add_text(out, "\n");
    for (int pass = 0; pass < 2; pass++) {
        int column = 0;
        for (const char *cell = md_buffer_text(cells), *end; (end = strchr(cell, '\t'));
             column = (column + 1) % count) {
            int size = (int)(end - cell), width = width_of(cell, size), padding = widths[column] - width;
            bool is_right = alignment[column] == 'r', is_last = column == count - 1;
            if (padding < 0) widths[column] = width;
            if (pass)
                md_buffer_printf(out, "%*s%.*s%*s%s", is_right ? padding : 0, "", size, cell,
                                 is_right || is_last ? 0 : padding, "", is_last ? "\n" : "  ");
            cell = end + 1;
        }
    }
    md_buffer_free(cells);
}

static void add_cell(md_buffer *cells, const char *text) {
    md_add_printable(cells, *text ? text : "-");
    md_buffer_add_text(cells, "\t");
}

static void add_figure(md_buffer *cells, const char *format, double value) {
    isfinite(value) ? md_buffer_printf(cells, format, value) : md_buffer_add_text(cells, "-");
    md_buffer_add_text(cells, "\t");
}

static void add_duration(md_buffer *out, double seconds) {
    static const struct {
        double seconds;
        const char *name;
    } units[] = {{86400, "days"}, {3600, "h"}, {60, "min"}, {1, "s"}};
    size_t unit = 0;
    while (unit + 1 < MD_COUNT(units) && seconds < 2 * units[unit].seconds) unit++;
    md_buffer_printf(out, "%.0f %s", floor(seconds / units[unit].seconds), units[unit].name);
}

static void add_summary(md_buffer *out, const cJSON *status) {
    const cJSON *delay = md_member(status, "delay"), *recording = md_member(status, "recording");
    md_buffer_add_text(out, "motiond ");
    md_add_printable(out, md_text_of(status, "version"));
    md_buffer_add_text(out, ", up ");
    add_duration(out, md_member_number(status, "uptime"));
    md_buffer_printf(
        out, "\nDevices online: %.0f. Subscribers: %.0f. Own delay: %.2f ms, at most %.2f ms. Kernel drops: %.0f.\n",
        md_member_number(status, "online"), md_member_number(status, "subscribers"), md_member_number(delay, "mean"),
        md_member_number(delay, "max"), md_member_number(status, "kernelDrops"));
    MD_EACH_ITEM(input, md_member(status, "listeners"), "osc") {
        if (md_is_true(input, "open")) continue;
        md_buffer_printf(out, "OSC port %.0f is not open: close the program that holds it.\n",
                         md_member_number(input, "port"));
    }
    if (cJSON_IsObject(recording)) {
        md_buffer_add_text(out, "Recording into ");
        md_add_printable(out, md_text_of(recording, "file"));
        md_buffer_add_text(out, " for ");
        add_duration(out, md_member_number(recording, "seconds"));
        md_buffer_add_text(out, ".\n");
    }
    if (!*md_text_of(status, "recordingError")) return;
    md_buffer_add_text(out, "Warning: ");
    md_add_printable(out, md_text_of(status, "recordingError"));
    md_buffer_add_text(out, "\n");
}

static void add_device(md_buffer *cells, const cJSON *device) {
    md_add_printable(cells, md_text_of(device, "source"));
    md_buffer_add_text(cells, "/");
    add_cell(cells, md_text_of(device, "id"));
    bool online = md_is_true(device, "online");
    md_buffer_add_text(cells, online ? "online" : "silent ");
    if (!online) add_duration(cells, md_member_number(device, "silent"));
    md_buffer_add_text(cells, md_is_true(device, "shared") ? ", id used twice\t" : "\t");
    add_cell(cells, md_text_of(device, "dialect"));
    add_cell(cells, md_text_of(device, "address"));
    add_figure(cells, "%.0f Hz", md_member_number(device, "rate"));
    add_figure(cells, "%.1f%%", 100 * md_member_number(device, "loss"));
    add_figure(cells, "%.0f", md_member_number(device, "duplicates"));
    add_figure(cells, "%.1f ms", md_member_number(device, "jitter"));
    add_figure(cells, "%.0f ms", md_member_number(device, "longestGap"));
    add_figure(cells, "%.0f%%", 100 * md_member_number(device, "battery"));
    add_cell(cells, md_text_of(device, "magnetometer"));
}

static void add_devices(md_buffer *out, const cJSON *status) {
    md_buffer cells = {};
    MD_EACH_ITEM(device, status, "devices") {
        if (!md_member_text(device, "address")) continue; /* a rig */
        if (!cells.size)
            md_buffer_add_text(&cells, "DEVICE\tSTATE\tDIALECT\tADDRESS\tRATE\tLOSS\tDUPLICATES\tJITTER\tLONGEST GAP\t"
                                       "BATTERY\tMAGNETOMETER\t");
        add_device(&cells, device);
    }
    cells.size ? add_table(out, &cells, "llllrrrrrrl") : md_buffer_add_text(out, "\nNo device has been heard yet.\n");
}

static const char *state_in_words(const char *state) {
    static const char *const words[][2] = {{"refused", "nothing listens: open your patch, or correct the port"},
                                           {"unresolved", "no such host: correct the name"},
                                           {"failing", "cannot send: is this machine on that network?"}};
    for (size_t i = 0; i < MD_COUNT(words); i++)
        if (!strcmp(state, words[i][0])) return words[i][1];
    return state;
}

static void add_destinations(md_buffer *out, const cJSON *status) {
    md_buffer cells = {};
    MD_EACH_ITEM(destination, status, "destinations") {
        if (!cells.size) md_buffer_add_text(&cells, "DESTINATION\tTO\tSHAPE\tMESSAGES\tDROPPED\tSTATE\t");
        add_cell(&cells, md_text_of(destination, "name"));
        add_cell(&cells, md_text_of(destination, "to"));
        add_cell(&cells, md_text_of(destination, "shape"));
        add_figure(&cells, "%.0f/s", md_member_number(destination, "messagesPerSecond"));
        add_figure(&cells, "%.0f", md_member_number(destination, "dropped"));
        add_cell(&cells, state_in_words(md_text_of(destination, "state")));
    }
    cells.size ? add_table(out, &cells, "lllrrl") : md_buffer_add_text(out, "\nThere is no OSC destination.\n");
}

/* `name` is SOURCE/ID or a bare id, as the rig's section gives it. */
static bool is_online(const cJSON *status, const char *name) {
    MD_EACH_ITEM(device, status, "devices") {
        const char *source = md_text_of(device, "source"), *osc_id = strrchr(md_text_of(device, "osc"), '/');
        const char *ids[] = {md_text_of(device, "id"), md_text_of(device, "label"), osc_id ? osc_id + 1 : ""};
        size_t length = strlen(source);
        const char *id = !strncmp(name, source, length) && name[length] == '/' ? name + length + 1 : name;
        for (size_t i = 0; i < MD_COUNT(ids) && md_is_true(device, "online"); i++)
            if (!strcmp(ids[i], id)) return true;
    }
    return false;
}

static void add_needs(md_buffer *cells, const cJSON *status, const cJSON *rig) {
    size_t start = cells->size;
    MD_EACH_ITEM(sensor, rig, "sensors") {
        if (is_online(status, md_text_of(sensor, "device"))) continue;
        md_buffer_add_text(cells, cells->size > start ? ", " : "");
        md_add_printable(cells, md_text_of(sensor, "device"));
        md_buffer_add_text(cells, " on ");
        md_add_printable(cells, md_text_of(sensor, "bone"));
    }
    if (strcmp(md_text_of(rig, "calibration"), "calibrated") && cJSON_GetArraySize(md_member(rig, "sensors"))) {
        md_buffer_add_text(cells, cells->size > start ? ", then its " : "its ");
        md_add_printable(cells, md_text_of(rig, "calibration"));
        md_buffer_add_text(cells, " (calibrate it from the dashboard)");
    }
    md_buffer_add_text(cells, cells->size > start ? "\t" : "nothing\t");
}

static void add_rigs(md_buffer *out, const cJSON *status) {
    md_buffer cells = {};
    MD_EACH_ITEM(rig, status, "rigs") {
        if (!cells.size) md_buffer_add_text(&cells, "RIG\tSENSORS\tNEEDS\t");
        add_cell(&cells, md_text_of(rig, "name"));
        add_figure(&cells, "%.0f", cJSON_GetArraySize(md_member(rig, "sensors")));
        add_needs(&cells, status, rig);
    }
    if (cells.size) add_table(out, &cells, "lrl");
}

static void add_refusals(md_buffer *out, const cJSON *status) {
    md_buffer cells = {};
    MD_EACH_ITEM(refusal, status, "rejections") {
        if (!cells.size) md_buffer_add_text(&cells, "REFUSED\tCOUNT\tLAST\tFROM\tWHY\t");
        add_cell(&cells, md_text_of(refusal, "cause"));
        add_figure(&cells, "%.0f", md_member_number(refusal, "count"));
        add_duration(&cells, md_member_number(refusal, "age"));
        md_buffer_add_text(&cells, " ago\t");
        add_cell(&cells, md_text_of(refusal, "host"));
        add_cell(&cells, md_text_of(refusal, "why"));
    }
    if (cells.size) add_table(out, &cells, "lrrll");
}

void md_add_status_report(md_buffer *out, const cJSON *status) {
    setlocale(LC_CTYPE, "C.UTF-8"); /* for the widths of names, which are UTF-8 whatever the user's locale is */
    add_summary(out, status);
    add_devices(out, status);
    add_destinations(out, status);
    add_rigs(out, status);
    add_refusals(out, status);
}
