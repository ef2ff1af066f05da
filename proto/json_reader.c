/* A sender's messages differ only in their values. So the trees that cJSON makes of the latest few are kept, and a
 * message whose text between the values matches one of them only has its values read into that tree. */
#include "proto/json_reader.h"
#include "proto/decode.h"
#include "proto/number.h"
#include "proto/text.h"
#include <ctype.h>
#include <stdlib.h>

constexpr int SHAPE_COUNT = 16;
constexpr size_t LARGEST_KEPT_BYTES = 8192;

/* A number, or what stands between the quotes of a string value. */
typedef struct {
    uint32_t start, end;
    cJSON *node;
} hole;

typedef struct {
    md_arena arena;
    const char *text;
    size_t size;
    hole *holes;
    int hole_count, depth;
    cJSON *tree; /* nullptr while the shape is unused */
} shape;

struct md_json_shapes {
    shape all[SHAPE_COUNT];
    int latest, oldest;
};

/* cJSON's hooks are the whole process's: they use an arena only while this thread parses a message. */
static thread_local md_arena *parsing_into;

static void *allocate(size_t size) { return parsing_into ? md_arena_alloc(parsing_into, size) : md_must(malloc(size)); }

static void release(void *memory) {
    if (!parsing_into) free(memory);
}

[[gnu::constructor]] static void install_hooks(void) { cJSON_InitHooks(&(cJSON_Hooks){allocate, release}); }

void md_json_shapes_free(struct md_json_shapes *shapes) {
    for (int i = 0; shapes && i < SHAPE_COUNT; i++) md_arena_free(&shapes->all[i].arena);
    free(shapes);
}

static const char *fill_string(md_decoder *decoder, cJSON *node, const char *at, const char *end) {
    const char *close = memchr(at, '"', end - at);
    if (!close || memchr(at, '\\', close - at) || memchr(at, '\0', close - at) || !md_is_utf8(at, close - at))
        return nullptr;
    node->valuestring = md_arena_text(&decoder->arena, at, close - at);
    return close;
}

static bool fill(md_decoder *decoder, const shape *known, const char *at, const char *end) {
    if (!known->tree || known->depth > decoder->limits.json_nesting) return false;
    size_t from = 0;
    for (const hole *next = known->holes; next < known->holes + known->hole_count; from = next++->end) {
        size_t between = next->start - from;
        if ((size_t)(end - at) < between || memcmp(at, known->text + from, between)) return false;
        at = next->node->type == cJSON_Number ? md_scan_number(at + between, end, &next->node->valuedouble)
                                              : fill_string(decoder, next->node, at + between, end);
        if (!at) return false;
    }
    return (size_t)(end - at) == known->size - from && !memcmp(at, known->text + from, end - at);
}

/* The place of the closing quote, or 0 at an escape that cJSON would silently cut the string short at. */
static size_t string_end(const char *text, size_t at, size_t size) {
    for (; at < size && text[at] != '"'; at++) {
        if (text[at] != '\\') continue;
        if (text[++at] != 'u') continue;
        if (strspn(text + at + 1, "0123456789abcdefABCDEF") < 4 || !strncmp(text + at + 1, "0000", 4)) return 0;
    }
    return at < size ? at : size;
}

static void add_hole(md_decoder *decoder, shape *fresh, size_t start, size_t end) {
    fresh->holes = md_decoder_extend(decoder, fresh->holes, fresh->hole_count, sizeof(hole));
    fresh->holes[fresh->hole_count++] = (hole){.start = start, .end = end};
}

/* Finds the holes, and refuses what cJSON would let through. */
static bool survey(md_decoder *decoder, shape *fresh) {
    const char *text = fresh->text;
    if (strlen(text) != fresh->size || !md_is_utf8(text, fresh->size))
        return md_refuse(decoder, MD_REFUSED_MALFORMED, "the JSON is not UTF-8 text");
    int depth = 0;
    for (size_t at = 0; at < fresh->size; at++) {
        size_t start = at;
        if (text[at] == '{' || text[at] == '[') {
            if (++depth > fresh->depth) fresh->depth = depth;
            if (depth > decoder->limits.json_nesting)
                return md_refuse(decoder, MD_REFUSED_NESTING, "the JSON nests deeper than %d (limits.json_nesting)",
                                 decoder->limits.json_nesting);
        } else if (text[at] == '}' || text[at] == ']') {
            depth--;
        } else if (text[at] == '"') {
            if (!(at = string_end(text, at + 1, fresh->size)))
                return md_refuse(decoder, MD_REFUSED_MALFORMED, "the JSON has a bad \\u escape");
            size_t next = at + 1;
            while (next < fresh->size && (unsigned char)text[next] <= ' ') next++;
            if (next >= fresh->size || text[next] != ':') add_hole(decoder, fresh, start + 1, at);
        } else if (text[at] == '-' || isdigit((unsigned char)text[at])) {
            at += strspn(text + at + 1, "0123456789+-.eE");
            add_hole(decoder, fresh, start, at + 1);
        }
    }
    return true;
}

/* The tree holds its values in the order of the text. */
static hole *attach(cJSON *node, hole *next) {
    for (; node; node = node->next) {
        if (cJSON_IsNumber(node) || cJSON_IsString(node)) next++->node = node;
        next = attach(node->child, next);
    }
    return next;
}

static cJSON *parse(md_decoder *decoder, md_arena *arena, const shape *fresh) {
    const char *stop = fresh->text;
    parsing_into = arena;
    cJSON *tree = cJSON_ParseWithLengthOpts(fresh->text, fresh->size + 1, &stop, true);
    parsing_into = nullptr;
    if (!tree)
        md_refuse(decoder, MD_REFUSED_MALFORMED, "the JSON is broken or cut short near byte %td",
                  stop - fresh->text + 1);
    return tree;
}

const cJSON *md_json_read(md_decoder *decoder, const char *text, size_t size) {
    if (!md_decoder_begin(decoder, size)) return nullptr;
    if (!decoder->shapes) decoder->shapes = md_alloc(sizeof *decoder->shapes);
    struct md_json_shapes *shapes = decoder->shapes;
    for (int tries = 0; tries < SHAPE_COUNT && size <= LARGEST_KEPT_BYTES; tries++) {
        if (fill(decoder, &shapes->all[shapes->latest], text, text + size)) return shapes->all[shapes->latest].tree;
        shapes->latest = (shapes->latest + 1) % SHAPE_COUNT;
    }

    shape fresh = {.text = md_arena_text(&decoder->arena, text, size), .size = size};
    if (!survey(decoder, &fresh)) return nullptr;
    if (size > LARGEST_KEPT_BYTES) return parse(decoder, &decoder->arena, &fresh);

    shape *kept = &shapes->all[shapes->oldest];
    md_arena_reset(&kept->arena);
    fresh.arena = kept->arena;
    *kept = fresh;
    if (!(kept->tree = parse(decoder, &kept->arena, kept))) return nullptr;
    kept->text = md_arena_text(&kept->arena, text, size);
    kept->holes = md_arena_alloc(&kept->arena, fresh.hole_count * sizeof(hole));
    for (int i = 0; i < fresh.hole_count; i++) kept->holes[i] = fresh.holes[i];
    attach(kept->tree, kept->holes);
    shapes->latest = shapes->oldest;
    shapes->oldest = (shapes->oldest + 1) % SHAPE_COUNT;
    return kept->tree;
}

bool md_json_numbers(const cJSON *array, double *numbers, int count) {
    if (!cJSON_IsArray(array)) return false;
    const cJSON *item = array->child;
    for (int i = 0; i < count; i++, item = item->next) {
        if (!item || !cJSON_IsNumber(item)) return false;
        numbers[i] = item->valuedouble;
    }
    return !item;
}
