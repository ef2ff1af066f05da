#include "config/table.h"
#include <assert.h>
#include <ctype.h>

enum { INPUT, HTTP, ACCESS, LIMITS, DEVICES, RECORD, GRAVITY, ORIENTATION, INTENSITY, STROKE, IK, SMOOTH };
enum { OUTPUT = SMOOTH + 1, DEVICE, RIG };

const md_section_kind md_section_kinds[] = {
    [INPUT] = {"input", MD_FOR_DAEMON, .help = "Where OSC comes in, and which results are added to it."},
    [HTTP] = {"http", MD_FOR_DAEMON, .help = "WebSocket in and out, the dashboard and the API."},
    [ACCESS] = {"access", MD_FOR_DAEMON,
                .help = "Who may do what without the token. This machine may always read and command."},
    [LIMITS] = {"limits", MD_FOR_DAEMON, true, .help = "Input past a limit is refused, counted and logged."},
    [DEVICES] = {"devices", MD_FOR_DAEMON, true, .help = "What holds for every device."},
    [RECORD] = {"record", MD_FOR_DAEMON, .help = "Recording from start-up."},
    [GRAVITY] = {"gravity", MD_FOR_FILTER, true, .help = "The part of the acceleration that is gravity."},
    [ORIENTATION] = {"orientation", MD_FOR_FILTER, true, .help = "Orientation and linear acceleration."},
    [INTENSITY] = {"intensity", MD_FOR_FILTER, true, .help = "How vigorously a device moves."},
    [STROKE] = {"stroke", MD_FOR_FILTER, true, .help = "Aim, its look-ahead, and smoothed pen strokes."},
    [IK] = {"ik", MD_FOR_FILTER, true, .help = "The rig that each device drives from its hand."},
    [SMOOTH] = {"smooth", MD_FOR_FILTER, true, .help = "One Euro smoothing: steady at rest, quick in motion."},
    [OUTPUT] = {"output", MD_FOR_OUTPUT, false, "NAME", "pd",
                "An OSC destination. If the file has none and there is no --osc-out, output goes to 127.0.0.1:9000."},
    [DEVICE] = {"device", MD_FOR_DEVICE, true, "SOURCE/ID", "comote/0",
                "One device. It may also override any filter key, as in stroke.gate = always or ik.enabled = no."},
    [RIG] = {"rig", MD_FOR_RIG, true, "NAME", "dancer",
             "A body that several devices drive. It is sent as source rig, with its name as id."},
    {},
};

const char *const md_gate_names[] = {[MD_GATE_AUTO] = "auto", [MD_GATE_MOTION] = "motion", [MD_GATE_ALWAYS] = "always"};
static const char *const methods[] = {[MD_GRAVITY_FUSION] = "fusion",
                                      [MD_GRAVITY_DEVICE] = "device",
                                      [MD_GRAVITY_SC_MOTION] = "sc-motion",
                                      [MD_GRAVITY_PIPO] = "pipo"};
static const char *const hands[] = {"right", "left"};

#define KEY(kind, key, draft, field) &md_section_kinds[kind], key, offsetof(draft, field)
#define DAEMON(kind, key, field) KEY(kind, key, md_daemon_draft, settings.field)
#define FILTER(kind, key, field) KEY(kind, key, md_device_draft, settings.field)
#define MODEL(key) FILTER(STROKE, #key, stroke.model.key)
#define INTEGER(from, to, in) .type = MD_TYPE_INTEGER, .low = (from), .high = (to), .unit = (in)
#define NUMBER(from, to, in) .type = MD_TYPE_NUMBER, .low = (from), .high = (to), .unit = (in)
#define POSITIVE(to, in) NUMBER(0, to, in), .above_low = true
#define CHOICE(names) .type = MD_TYPE_CHOICE, .choices = (names), .choice_count = MD_COUNT(names)
#define BLANK(word) word, .blank = (word)
#define ENABLED(kind)                                                                                                  \
    {KEY(kind, "enabled", md_device_draft, enabled[(kind) - GRAVITY]), "yes", .type = MD_TYPE_BOOLEAN,                 \
     .help = "Adds this filter's results. Unless given, it follows input.filters"}
#define FIT(kind, draft)                                                                                               \
    {KEY(kind, "height", draft, fit.height_m), "1.75", NUMBER(0.5, 2.5, "m"), .help = "The performer's height"},       \
        {KEY(kind, "hand", draft, fit.left_handed), "right", CHOICE(hands), .help = "The side of a one-sided rig"}

const md_key md_keys[] = {
    {DAEMON(INPUT, "osc", osc_in), "8000, 8888", .blank = "none", .type = MD_TYPE_LISTENERS, .restart = true,
     .help = "UDP ports for OSC; without a host, on every interface"},
    {KEY(INPUT, "filters", md_daemon_draft, filters), "gravity, orientation, intensity, stroke, ik", .blank = "none",
     .type = MD_TYPE_FILTERS, .help = "Which results are added; none only normalises"},

    {DAEMON(HTTP, "listen", http), "8901", .blank = "none", .type = MD_TYPE_LISTENER, .restart = true,
     .help = "The HTTP and WebSocket port; without a host, on every interface"},
    {DAEMON(HTTP, "oscquery", oscquery), "auto", .blank = "none", .type = MD_TYPE_LISTENER, .derived = true,
     .restart = true, .help = "The OSCQuery port; auto is the HTTP port + 1"},
    {DAEMON(HTTP, "https", https), "auto", .blank = "none", .type = MD_TYPE_LISTENER, .derived = true, .restart = true,
     .help = "The HTTPS port, which a phone's browser needs; auto is the HTTP port + 2"},
    {DAEMON(HTTP, "certificate", certificate), BLANK("auto"), .type = MD_TYPE_PATH, .restart = true,
     .help = "A PEM certificate for HTTPS; auto is one made at first start"},
    {DAEMON(HTTP, "key", key), BLANK("auto"), .type = MD_TYPE_PATH, .restart = true,
     .help = "The certificate's private key, in PEM"},
    {DAEMON(HTTP, "www", www), BLANK("none"), .type = MD_TYPE_PATH,
     .help = "A folder of your own pages, served under /www/"},
    {DAEMON(HTTP, "announce", announce), "yes", .type = MD_TYPE_BOOLEAN,
     .help = "Announces the daemon on the local network, if Avahi runs"},

    {DAEMON(ACCESS, "allow", access.allow), BLANK("local"), .type = MD_TYPE_SUBNETS,
     .help = "Who may publish; local is loopback, private and link-local addresses and this machine's subnets"},
    {DAEMON(ACCESS, "read", access.read), BLANK("none"), .type = MD_TYPE_SUBNETS,
     .help = "Other hosts that may read, such as OSCQuery clients"},
    {DAEMON(ACCESS, "control", access.control), BLANK("none"), .type = MD_TYPE_SUBNETS,
     .help = "Other hosts that may send OSC commands"},
    {DAEMON(ACCESS, "origins", access.origins), BLANK("none"), .type = MD_TYPE_ORIGINS,
     .help = "Web sites whose pages, opened on this machine, may read and command"},

    {DAEMON(LIMITS, "devices", limits.devices), "4096", INTEGER(1, 1000000, nullptr),
     .help = "Devices known at once; the longest offline makes room"},
    {DAEMON(LIMITS, "connections", limits.connections), "4096", INTEGER(1, 1000000, nullptr),
     .help = "WebSocket connections"},
    {DAEMON(LIMITS, "message", limits.message_bytes), "65536", INTEGER(64, 16 << 20, "bytes"),
     .help = "The size of a message, or of a line of a recording"},
    {DAEMON(LIMITS, "bundle_nesting", limits.bundle_nesting), "8", INTEGER(1, 64, nullptr),
     .help = "OSC bundles inside one another"},
    {DAEMON(LIMITS, "json_nesting", limits.json_nesting), "32", INTEGER(1, 256, nullptr),
     .help = "JSON objects and arrays inside one another"},
    {DAEMON(LIMITS, "name", limits.name_bytes), "128", INTEGER(1, 1024, "bytes"),
     .help = "The length of an id, a source or a control's name"},
    {DAEMON(LIMITS, "controls", limits.controls), "256", INTEGER(1, 4096, nullptr), .help = "Controls of one device"},

    {DAEMON(DEVICES, "timeout", timeout_s), "1", NUMBER(0.01, 86400, "s"),
     .help = "A device is offline after this much silence, or three of its periods if that is longer"},

    {DAEMON(RECORD, "file", record_file), BLANK("none"), .type = MD_TYPE_PATH, .restart = true,
     .help = "Records the input here. An existing file is never overwritten"},

    ENABLED(GRAVITY),
    {FILTER(GRAVITY, "method", gravity.method), "fusion", CHOICE(methods),
     .help = "fusion is the most accurate, device is the sensor's own estimate, the others match IRCAM's libraries"},
    {FILTER(GRAVITY, "weight", gravity.weight), BLANK("auto"), NUMBER(0, 1, nullptr),
     .help = "Trust in the gyroscope; auto is 0.9 for sc-motion and 0.9677 for pipo"},

    ENABLED(ORIENTATION),

    ENABLED(INTENSITY),
    {FILTER(INTENSITY, "window", intensity.window), "3", INTEGER(2, MD_INTENSITY_MAX_WINDOW, "samples"),
     .help = "The span over which change is measured"},
    {FILTER(INTENSITY, "feedback", intensity.feedback), "0.7", NUMBER(0, 0.999, nullptr),
     .help = "Higher decays more slowly"},
    {FILTER(INTENSITY, "gain", intensity.gain), "0.07", NUMBER(0, 1000, nullptr), .help = "Scales the result"},

    ENABLED(STROKE),
    {FILTER(STROKE, "input", stroke_input), BLANK("aim"), .type = MD_TYPE_CONTROLS,
     .help = "What moves the pen: the aim, a control with two values, or two controls with one each"},
    {KEY(STROKE, "gate", md_device_draft, gate), "auto", .type = MD_TYPE_GATE,
     .help = "What puts the pen down; auto is the first button once it has been pressed, and motion until then"},
    {FILTER(STROKE, "scale", stroke.scale), "1", POSITIVE(1000000, nullptr),
     .help = "Multiplies the input. The model takes a unit for a centimetre"},
    {FILTER(STROKE, "lookahead", lookahead_ms), "30", NUMBER(0, 200, "ms"), .help = "How far aimahead looks ahead"},
    {MODEL(wobble_timeout), "0.04", POSITIVE(10, "s"), .help = "Slow input is averaged over this time"},
    {MODEL(wobble_speed_floor), "1.31", POSITIVE(1000000, "units/s"), .help = "Slower input is fully averaged"},
    {MODEL(wobble_speed_ceiling), "1.44", POSITIVE(1000000, "units/s"), .help = "Faster input is not averaged"},
    {MODEL(spring_mass), "11/32400", POSITIVE(1000, "s²"),
     .help = "The tip's mass over the spring's stiffness; higher is smoother and later"},
    {MODEL(drag), "72", POSITIVE(100000, "1/s"), .help = "Damps the tip"},
    {MODEL(min_output_rate), "180", POSITIVE(10000, "Hz"), .help = "Points are modelled at least this often"},
    {MODEL(stop_distance), "0.001", POSITIVE(1000, "units"), .help = "A stroke ends once its tip is this close"},
    {MODEL(max_iterations), "20", INTEGER(1, MD_STROKE_MAX_ITERATIONS, nullptr),
     .help = "Steps tried for a stroke's end and its prediction"},
    {MODEL(max_outputs), "20", INTEGER(1, MD_STROKE_MAX_OUTPUTS, nullptr), .help = "Points modelled for one input"},

    ENABLED(IK),
    {KEY(IK, "rig", md_device_draft, fit.model), "arm", .type = MD_TYPE_RIG, .help = "Its bones and joints"},
    FIT(IK, md_device_draft),

    {KEY(SMOOTH, "enabled", md_device_draft, smooths), "yes", .type = MD_TYPE_BOOLEAN,
     .help = "Smooths the streams listed in smooth.streams"},
    {FILTER(SMOOTH, "streams", smoothed), BLANK("none"), .type = MD_TYPE_READINGS,
     .help = "The streams that are sent smoothed"},
    {FILTER(SMOOTH, "cutoff", smooth.cutoff_hz), "1", POSITIVE(1000, "Hz"),
     .help = "The cutoff at rest; lower is steadier"},
    {FILTER(SMOOTH, "beta", smooth.beta), "0.5", NUMBER(0, 1000, nullptr),
     .help = "Hertz added for each unit a second of speed; higher lags less"},

    {KEY(OUTPUT, "to", md_output_draft, to), .example = "127.0.0.1:9000", .blank = "none", .type = MD_TYPE_DESTINATION,
     .help = "Where to send: a host, or a multicast or broadcast address; none removes the destination"},
    {KEY(OUTPUT, "devices", md_output_draft, settings.narrowing.devices), BLANK("all"), .type = MD_TYPE_DEVICES,
     .help = "The devices that it gets"},
    {KEY(OUTPUT, "streams", md_output_draft, settings.narrowing.streams), "all", .type = MD_TYPE_STREAMS,
     .help = "The streams that it gets"},
    {KEY(OUTPUT, "rate", md_output_draft, settings.narrowing.rate_hz), "0", NUMBER(0, 10000, "Hz"),
     .help = "Caps the frames of each device, but never events; 0 is no cap"},
    {KEY(OUTPUT, "delay", md_output_draft, settings.delay_ms), "0", NUMBER(0, 2000, "ms"),
     .help = "Holds frames back to even out the network's jitter"},
    {KEY(OUTPUT, "rebase", md_output_draft, settings.rebase), "no", .type = MD_TYPE_BOOLEAN,
     .help = "Keeps timestamps small enough for a receiver that reads them as floats, as Pd does"},
    {KEY(OUTPUT, "shape", md_output_draft, settings.shape), "v3", CHOICE(md_shape_names),
     .help = "The layout of the messages"},

    {FILTER(DEVICE, "name", name), .example = "left", .blank = "", .type = MD_TYPE_TEXT,
     .help = "Replaces the id in all output"},

    {KEY(RIG, "model", md_rig_draft, fit.model), "upperbody", .type = MD_TYPE_RIG, .help = "Its bones and joints"},
    FIT(RIG, md_rig_draft),
    {KEY(RIG, "rate", md_rig_draft, settings.rate_hz), "100", NUMBER(1, 1000, "Hz"),
     .help = "How often it is solved and sent"},
    {&md_section_kinds[RIG], "BONE", .example = "riot/0", .blank = "none", .type = MD_TYPE_DEVICE,
     .help = "The device that is strapped to the bone of this name"},
    {},
};

const md_key *const md_bone_key = &md_keys[MD_COUNT(md_keys) - 2];

static bool spells(const char *text, size_t length, const char *name) {
    for (size_t i = 0; i < length; i++)
        if ((text[i] == '-' ? '_' : tolower((unsigned char)text[i])) != name[i]) return false;
    return !name[length];
}

const md_section_kind *md_kind_find(const char *name, size_t length) {
    MD_EACH_KIND(kind) {
        if (spells(name, length, kind->name)) return kind;
    }
    return nullptr;
}

const md_key *md_key_find(const md_section_kind *section, const char *name) {
    size_t length = strlen(name);
    if (section->scope == MD_FOR_RIG && spells(name, length, "rig")) return md_key_find(section, "model");
    MD_EACH_KEY(key) {
        if (key->section == section && spells(name, length, key->name)) return key;
    }
    return nullptr;
}

const md_section_kind *md_kind_named(const char *name) {
    const md_section_kind *kind = md_kind_find(name, strlen(name));
    assert(kind);
    return kind;
}

const md_key *md_key_named(const char *section, const char *name) {
    const md_key *key = md_key_find(md_kind_named(section), name);
    assert(key);
    return key;
}
