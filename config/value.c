#include "config/value.h"
#include "config/rig_file.h"
#include "config/words.h"
#include "proto/number.h"
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

constexpr int LONGEST_LIST = 4096;
static const char digits[] = "0123456789", control_prefix[] = "control/", every_interface[] = "0.0.0.0";

typedef struct {
    const md_key *key;
    md_arena *arena;
    md_buffer spelling;
    const char *fault; /* why an item is refused, if there is more to say than what is allowed */
    md_guess guess;
    union {
        bool boolean;
        int integer;
        unsigned bits;
        double number;
        const char *text;
        md_endpoints endpoints;
        md_subnets subnets;
        md_names names;
    } value;
} reading;

static bool is(const char *text, const char *word) { return !strcasecmp(text, word); }

static bool spell(reading *read, const char *text) {
    md_buffer_add_text(&read->spelling, text);
    return true;
}

static bool refuse(reading *read, const char *fault) {
    read->fault = fault;
    return false;
}

static char *lowered(reading *read, const char *text) {
    char *copy = md_arena_text(read->arena, text, strlen(text));
    for (char *at = copy; *at; at++) *at = (char)tolower((unsigned char)*at);
    return copy;
}

/* The index of `text` among the words, or -1. */
static int pick(reading *read, const char *text, const char *const *words, int count) {
    for (int i = 0; i < count; i++) {
        if (is(text, words[i])) return spell(read, words[i]), i;
        md_guess_offer(&read->guess, words[i], words[i]);
    }
    return -1;
}

static bool read_boolean(reading *read, char *text) {
    read->value.boolean = is(text, "yes") || is(text, "true") || is(text, "on") || is(text, "1");
    if (read->value.boolean) return spell(read, "yes");
    return (is(text, "no") || is(text, "false") || is(text, "off") || is(text, "0")) && spell(read, "no");
}

/* Whether the mark in 1,000 or 4.096 could separate thousands. */
static bool may_group_thousands(const char *text, char mark) {
    text += strspn(text, "+-");
    size_t whole = strspn(text, digits);
    return whole >= 1 && whole <= 3 && text[0] != '0' && text[whole] == mark && strspn(text + whole + 1, digits) == 3;
}

/* A decimal number at the start of `*text`, with a point or a comma, or NAN. */
static double take_decimal(reading *read, char **text) {
    if (may_group_thousands(*text, ',') || (read->key->type == MD_TYPE_INTEGER && may_group_thousands(*text, '.'))) {
        refuse(read, "could mean thousands or decimals: write it as 1000 or as 1.0");
        return NAN;
    }
    char *start = *text, *limit = start + strspn(start, "0123456789+-.,eE"), *comma = memchr(start, ',', limit - start);
    if (comma) *comma = '.';
    double number = strtod(start, text);
    return *text == limit && limit > start ? number : NAN;
}

static bool read_number(reading *read, char *text) {
    const md_key *key = read->key;
    double number = take_decimal(read, &text);
    if (*text == '/') {
        text++;
        number /= take_decimal(read, &text);
    }
    const char *unit = md_skip_blanks(text);
    if (*unit && !(key->unit && is(unit, key->unit))) return false;
    if (!(number >= key->low && number <= key->high) || (key->above_low && number == key->low)) return false;
    if (key->type == MD_TYPE_INTEGER)
        read->value.integer = (int)number;
    else
        read->value.number = number;
    char printed[MD_NUMBER_BYTES + 1];
    *md_print_exact(printed, number) = '\0';
    return (key->type != MD_TYPE_INTEGER || number == floor(number)) && spell(read, printed);
}

static bool read_choice(reading *read, char *text) {
    return (read->value.integer = pick(read, text, read->key->choices, read->key->choice_count)) >= 0;
}

static bool read_text(reading *read, char *text) { return spell(read, read->value.text = text); }

static bool read_rig(reading *read, char *text) {
    char *name = lowered(read, text);
    return read_text(read, md_rig_builtin(name) ? name : text);
}

/* What follows `control/`, which it puts in lower case. */
static const char *control_name(char *text) {
    size_t length = strlen(control_prefix);
    if (strncasecmp(text, control_prefix, length) || !text[length]) return nullptr;
    for (size_t i = 0; i < length; i++) text[i] = control_prefix[i];
    return text + length;
}

static bool read_gate(reading *read, char *text) {
    int gate = pick(read, text, md_gate_names, MD_COUNT(md_gate_names));
    if (gate >= 0) read->value.text = md_gate_names[gate];
    return gate >= 0 || (control_name(text) && read_text(read, text));
}

static bool add_name(reading *read, const char *name, const char *spelling) {
    read->value.names.items[read->value.names.count++] = name;
    md_add_quoted(&read->spelling, spelling, ",");
    return true;
}

static bool read_device_name(reading *read, char *text) { return add_name(read, text, text); }

static bool read_control(reading *read, char *text) {
    const char *name = control_name(text);
    return name && read->value.names.count < 2 && add_name(read, name, text);
}

/* As a browser sends it: lower case, with no path and no default port. */
static bool read_origin(reading *read, char *text) {
    char *origin = lowered(read, text), *host = strstr(origin, "://");
    if (!host || host == origin) return false;
    host += strlen("://");
    char *end = host + strcspn(host, "/*?#@");
    if (end == host || (*end && strcmp(end, "/"))) return false;
    *end = '\0';
    char *port = strrchr(host, ':');
    if (port && !strcmp(port, !strncmp(origin, "https:", strlen("https:")) ? ":443" : ":80")) *port = '\0';
    return add_name(read, origin, origin);
}

static bool read_subnet(reading *read, char *text) {
    md_subnets *subnets = &read->value.subnets;
    return md_subnet_parse(text, &subnets->items[subnets->count++]) && spell(read, text);
}

static bool is_host(const char *text, bool bracketed) {
    md_host_text address = {};
    md_host parsed;
    size_t length = bracketed ? strcspn(text, "%") : strlen(text);
    if (length < sizeof address.text) memcpy(address.text, text, length);
    if (bracketed || !text[strspn(text, "0123456789.")]) return md_host_parse(address.text, &parsed);
    for (const char *at = text; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("-._", *at)) return false;
    return length <= 253;
}

void md_add_endpoint(md_buffer *out, md_endpoint endpoint) {
    if (strcmp(endpoint.host, every_interface))
        md_buffer_printf(out, strchr(endpoint.host, ':') ? "[%s]:" : "%s:", endpoint.host);
    md_buffer_printf(out, "%d", endpoint.port);
}

static bool read_endpoint(reading *read, char *text) {
    bool sends = read->key->type == MD_TYPE_DESTINATION;
    if (sends && !strncasecmp(text, "udp://", strlen("udp://"))) text += strlen("udp://");
    md_endpoint endpoint = {.host = sends ? "127.0.0.1" : every_interface};
    char *colon = strrchr(text, ':'), *port = colon ? colon + 1 : text;
    size_t length = strspn(port, digits);
    if (length < 1 || length > 5 || port[length]) return false;
    endpoint.port = (int)strtol(port, nullptr, 10);
    if (endpoint.port < sends || endpoint.port > UINT16_MAX) return refuse(read, "has a port outside 1 to 65535");
    if (colon && colon > text) {
        bool bracketed = text[0] == '[' && colon[-1] == ']';
        *(colon - bracketed) = '\0';
        if (!is_host(text + bracketed, bracketed)) return refuse(read, "has no valid host (IPv6 is written [::1])");
        if (strcmp(text, every_interface)) endpoint.host = text + bracketed;
    }
    md_endpoints *endpoints = &read->value.endpoints;
    for (int i = 0; i < endpoints->count; i++)
        if (endpoint.port && endpoints->items[i].port == endpoint.port && is(endpoints->items[i].host, endpoint.host))
            return refuse(read, "is listed twice");
    endpoints->items[endpoints->count++] = endpoint;
    md_add_endpoint(&read->spelling, endpoint);
    return true;
}

static bool read_filter(reading *read, char *text) {
    int filter = pick(read, text, md_filter_names, MD_FILTER_COUNT);
    if (filter >= 0) read->value.bits |= 1U << filter;
    return filter >= 0;
}

static bool read_stream(reading *read, char *text) {
    md_streams allowed = read->key->type == MD_TYPE_READINGS ? MD_READINGS : MD_ALL_STREAMS;
    const char *name = lowered(read, text);
    md_streams named = allowed & (is(name, "all") ? MD_ALL_STREAMS : md_streams_named(name));
    read->value.bits |= named;
    if (named) return spell(read, name);
    MD_EACH_STREAM(stream, allowed) {
        md_guess_offer(&read->guess, md_stream_table[stream].key, md_stream_table[stream].key);
        md_guess_offer(&read->guess, md_stream_table[stream].name, md_stream_table[stream].name);
    }
    return false;
}

static const struct {
    bool (*read_item)(reading *read, char *text); /* may change the text */
    size_t size;
    const char *allowed;
    const char *separators; /* of a list */
    size_t item_size;       /* of an array */
} types[] = {
    // clang-format off
    [MD_TYPE_BOOLEAN] = {read_boolean, sizeof(bool), "yes or no"},
    [MD_TYPE_INTEGER] = {read_number, sizeof(int), "a whole number"},
    [MD_TYPE_NUMBER] = {read_number, sizeof(double), "a number"},
    [MD_TYPE_CHOICE] = {read_choice, sizeof(int), "one of"},
    [MD_TYPE_TEXT] = {read_text, sizeof(char *), "any text"},
    [MD_TYPE_PATH] = {read_text, sizeof(char *), "a path"},
    [MD_TYPE_RIG] = {read_rig, sizeof(char *), "arm, upperbody, humanoid, chain or a rig file"},
    [MD_TYPE_GATE] = {read_gate, sizeof(char *), "auto, motion, always or control/NAME"},
    [MD_TYPE_DEVICE] = {read_text, sizeof(char *), "SOURCE/ID"},
    [MD_TYPE_LISTENER] = {read_endpoint, sizeof(md_endpoints), "[HOST:]PORT", nullptr, sizeof(md_endpoint)},
    [MD_TYPE_DESTINATION] = {read_endpoint, sizeof(md_endpoints), "HOST:PORT", nullptr, sizeof(md_endpoint)},
    [MD_TYPE_LISTENERS] = {read_endpoint, sizeof(md_endpoints), "a list of [HOST:]PORT", ", \t", sizeof(md_endpoint)},
    [MD_TYPE_SUBNETS] = {read_subnet, sizeof(md_subnets), "a list of addresses and subnets such as 10.0.0.0/24", ", \t",
                         sizeof(md_subnet)},
    [MD_TYPE_ORIGINS] = {read_origin, sizeof(md_names), "a list of origins such as https://example.org", ", \t",
                         sizeof(char *)},
    [MD_TYPE_DEVICES] = {read_device_name, sizeof(md_names), "a list of SOURCE/ID or bare ids", ",", sizeof(char *)},
    [MD_TYPE_CONTROLS] = {read_control, sizeof(md_names), "one or two of control/NAME", ",", sizeof(char *)},
    [MD_TYPE_FILTERS] = {read_filter, sizeof(unsigned), "a list of", ", \t"},
    [MD_TYPE_STREAMS] = {read_stream, sizeof(md_streams), "all, or a list of", ", \t"},
    [MD_TYPE_READINGS] = {read_stream, sizeof(md_streams), "all, or a list of", ", \t"},
    // clang-format on
};

static void add_words(md_buffer *out, const char *const *words, int count) {
    for (int i = 0; i < count; i++) md_buffer_printf(out, i ? ", %s" : " %s", words[i]);
}

void md_value_add_allowed(md_buffer *out, const md_key *key) {
    md_buffer_add_text(out, types[key->type].allowed);
    if (key->type == MD_TYPE_INTEGER || key->type == MD_TYPE_NUMBER)
        md_buffer_printf(out, key->above_low ? " above %.9g, up to %.9g" : " from %.9g to %.9g", key->low, key->high);
    if (key->unit) md_buffer_printf(out, " (%s)", key->unit);
    add_words(out, key->choices, key->choice_count);
    if (key->type == MD_TYPE_FILTERS) add_words(out, md_filter_names, MD_FILTER_COUNT);
    if (key->type == MD_TYPE_STREAMS || key->type == MD_TYPE_READINGS) {
        const char *keys[MD_STREAM_COUNT];
        int count = 0;
        MD_EACH_STREAM(stream, key->type == MD_TYPE_READINGS ? MD_READINGS : MD_ALL_STREAMS) {
            if (!count || strcmp(keys[count - 1], md_stream_table[stream].key))
                keys[count++] = md_stream_table[stream].key;
        }
        add_words(out, keys, count);
    }
    if (key->derived) md_buffer_add_text(out, ", auto");
    if (key->blank && *key->blank) md_buffer_printf(out, ", or %s", key->blank);
}

static bool read_item(reading *read, const char *item) {
    read->guess = (md_guess){.typed = item};
    return types[read->key->type].read_item(read, md_arena_text(read->arena, item, strlen(item)));
}

static bool read_list(reading *read, const char *text, const char *separators) {
    int count = 0;
    for (const char *at = text; *(at = md_skip_blanks(at));) {
        const char *item = md_unquoted(read->arena, &at);
        if (!item) {
            size_t length = strcspn(at, separators);
            item = md_trimmed(read->arena, at, length);
            at += length + (at[length] != '\0');
        }
        if (!*item) continue;
        if (count == LONGEST_LIST) return refuse(read, "is past the 4096 items that a list may hold");
        if (count++) spell(read, ", ");
        if (!read_item(read, item)) return false;
    }
    return count > 0;
}

static bool read_value(reading *read, const char *text) {
    const md_key *key = read->key;
    if (key->type == MD_TYPE_NUMBER) read->value.number = NAN;
    if (key->derived && is(text, "auto")) return spell(read, "auto");
    if (key->blank && (!*text || is(text, key->blank))) return spell(read, key->blank);
    if (!*text) return false;
    const char *separators = types[key->type].separators;
    if (types[key->type].item_size) {
        /* The three kinds of array start alike. An item and its separator take two characters at least. */
        size_t room = separators ? (size_t)fmin(LONGEST_LIST, (double)strlen(text) / 2 + 1) : 1;
        read->value.names.items = md_arena_alloc(read->arena, room * types[key->type].item_size);
    }
    return separators ? read_list(read, text, separators) : read_item(read, text);
}

const char *md_value_read(const md_key *key, const char *text, void *field, md_arena *arena, md_error *error) {
    reading read = {.key = key, .arena = arena, .guess.typed = text, .value = {}};
    const char *spelling = nullptr;
    if (read_value(&read, text)) {
        spelling = md_arena_text(arena, md_buffer_text(&read.spelling), read.spelling.size);
        if (field) memcpy(field, &read.value, types[key->type].size);
    } else {
        read.spelling.size = 0;
        md_value_add_allowed(&read.spelling, key);
        md_fail(error, "\"%.100s\" %s%s; it takes %s", read.guess.typed, read.fault ? read.fault : "is not allowed",
                read.guess.hint, md_buffer_text(&read.spelling));
    }
    md_buffer_free(&read.spelling);
    return spelling;
}
