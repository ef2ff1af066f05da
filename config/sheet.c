#include "config/sheet.h"
#include "config/files.h"
#include "config/rig_file.h"
#include "config/value.h"
#include "config/words.h"
#include "proto/text.h"
#include <errno.h>
#include <strings.h>
#include <sys/stat.h>

constexpr size_t LONGEST_TITLE = 4096;
constexpr int MOST_ENTRIES = 2 * MD_RIG_MAX_BONES;
static const char bone_prefix[] = "bone.";

/* Thousands of sections may name one rig file, which is read and kept once. */
struct md_shared_text {
    const char *text;
    UT_hash_handle hh;
};

static const char *keep(md_sheet *sheet, const char *text) { return md_arena_text(&sheet->arena, text, strlen(text)); }

static const char *join(md_sheet *sheet, const char *first, const char *between, const char *second) {
    char *text = md_arena_alloc(&sheet->arena, strlen(first) + strlen(between) + strlen(second) + 1);
    stpcpy(stpcpy(stpcpy(text, first), between), second);
    return text;
}

static const char *find_shared(const md_sheet *sheet, const char *path) {
    struct md_shared_text *shared;
    HASH_FIND_STR(sheet->texts, path, shared);
    return shared ? shared->text : nullptr;
}

static const char *share(md_sheet *sheet, const char *path, const char *text) {
    struct md_shared_text *shared = md_arena_alloc(&sheet->arena, sizeof *shared);
    *shared = (struct md_shared_text){.text = keep(sheet, text)};
    HASH_ADD_KEYPTR(hh, sheet->texts, path, strlen(path), shared);
    return shared->text;
}

static bool is_plain(const char *text) { return !md_has_control_character(text) && md_is_utf8(text, strlen(text)); }

md_section *md_sheet_find(const md_sheet *sheet, const char *title) {
    md_section *section;
    HASH_FIND_STR(sheet->sections, title, section);
    return section;
}

md_entry *md_section_find(const md_section *section, const char *name) {
    for (md_entry *entry = section ? section->entries : nullptr; entry; entry = entry->next)
        if (!strcmp(entry->name, name)) return entry;
    return nullptr;
}

const char *md_entry_bone(const md_entry *entry) {
    return entry->name + (strncasecmp(entry->name, bone_prefix, strlen(bone_prefix)) ? 0 : strlen(bone_prefix));
}

bool md_entry_fail(const md_section *section, const md_entry *entry, const char *message, md_error *error) {
    return md_fail(error, "%s: %.150s.%.100s: %s", entry->place, section->title, entry->name, message);
}

static md_section *add_section(md_sheet *sheet, const md_section_kind *kind, const char *label, const char *place) {
    const char *title = label ? join(sheet, kind->name, " ", label) : kind->name;
    md_section *section = md_sheet_find(sheet, title);
    if (section) return section;
    section = md_arena_alloc(&sheet->arena, sizeof *section);
    *section = (md_section){kind, title, label ? title + strlen(kind->name) + 1 : nullptr, .place = keep(sheet, place)};
    HASH_ADD_KEYPTR(hh, sheet->sections, title, strlen(title), section);
    return section;
}

static void refuse_section(const char *name, md_source source, md_error *error) {
    md_guess guess = {.typed = name};
    md_buffer known = {};
    MD_EACH_KIND(kind) {
        md_guess_offer(&guess, kind->name, kind->name);
        md_buffer_printf(&known, "%s%s%s%s", known.size ? ", " : "", kind->name, kind->label ? " " : "",
                         kind->label ? kind->label : "");
    }
    md_fail(error, "%s: unknown section [%.100s]%s; the sections are %s", source.place, name, guess.hint,
            md_buffer_text(&known));
    md_buffer_free(&known);
}

md_section *md_sheet_open(md_sheet *sheet, const char *header, md_source source, md_error *error) {
    if (!is_plain(header) || strlen(header) > LONGEST_TITLE) {
        md_fail(error, "%s: a section's name must be one line of text, of at most %zu bytes", source.place,
                LONGEST_TITLE);
        return nullptr;
    }
    header = md_skip_blanks(header);
    size_t length = 0;
    while (header[length] && !strchr(".:", header[length]) && md_skip_blanks(header + length) == header + length)
        length++;
    const md_section_kind *kind = md_kind_find(header, length);
    if (!kind) return refuse_section(md_arena_text(&sheet->arena, header, length), source, error), nullptr;

    const char *rest = md_skip_blanks(header + length + (header[length] == '.' || header[length] == ':'));
    const char *after = rest, *label = md_unquoted(&sheet->arena, &after);
    if (!label || *md_skip_blanks(after)) label = md_trimmed(&sheet->arena, rest, strlen(rest));
    const char *slash = strchr(label, '/');
    if (!kind->label && *label)
        md_fail(error, "%s: [%s] takes no name%s", source.place, kind->name,
                kind == md_kind_named("devices") ? " (did you mean [device SOURCE/ID]?)" : "");
    else if (kind->label && (!*label || (kind->scope == MD_FOR_DEVICE && (!slash || slash == label))))
        md_fail(error, "%s: [%.100s] must be written [%s %s], such as [%s %s]", source.place, header, kind->name,
                kind->label, kind->name, kind->example);
    else
        return add_section(sheet, kind, kind->label ? label : nullptr, source.place);
    return nullptr;
}

/* Names the nearest key, looking in the other sections too, and lists those of this one. */
static void refuse_key(md_sheet *sheet, const md_section *section, const char *name, md_source source,
                       md_error *error) {
    md_guess here = {.typed = name}, elsewhere = here;
    md_buffer known = {};
    bool is_device = section->kind->scope == MD_FOR_DEVICE;
    MD_EACH_KEY(key) {
        const char *path = join(sheet, key->section->name, ".", key->name);
        md_guess *guess = is_device && key->section->scope == MD_FOR_FILTER ? &here : &elsewhere;
        if (key->section == section->kind) {
            md_guess_offer(&here, key->name, key->name);
            md_buffer_printf(&known, "%s%s", known.size ? ", " : "", key->name);
        }
        md_guess_offer(guess, strchr(name, '.') ? path : key->name, path);
    }
    bool belongs_elsewhere = !here.hint[0] || (elsewhere.hint[0] && !elsewhere.distance && here.distance > 1);
    md_fail(error, "%s: unknown key \"%.100s\" in [%.150s]%s; its keys are %s%s", source.place, name, section->title,
            belongs_elsewhere ? elsewhere.hint : here.hint, md_buffer_text(&known),
            is_device ? " and those of the filters, such as stroke.gate" : "");
    md_buffer_free(&known);
}

/* Fills in the entry's key and name, unless there is no such key. */
static bool identify(md_sheet *sheet, const md_section *section, const char *name, const char *value, md_entry *entry) {
    const md_key *key = md_key_find(section->kind, name);
    const char *dot = strchr(name, '.');
    if (section->kind->scope == MD_FOR_DEVICE && dot) {
        const md_section_kind *filter = md_kind_find(name, dot - name);
        if (!filter || filter->scope != MD_FOR_FILTER || !(entry->key = md_key_find(filter, dot + 1))) return false;
        entry->name = join(sheet, filter->name, ".", entry->key->name);
        return true;
    }
    /* A bone may be named as a key is. `hand = left` is then the side, and `hand = riot/0` or `bone.hand` the bone. */
    if (section->kind->scope == MD_FOR_RIG && (!key || (key->type == MD_TYPE_CHOICE && value && strchr(value, '/')))) {
        entry->key = md_bone_key;
        entry->name = name;
        const char *bone = md_entry_bone(entry);
        entry->name = join(sheet, md_key_find(section->kind, bone) ? bone_prefix : "", "", bone);
        return *bone && !bone[strspn(bone, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-")];
    }
    entry->key = key;
    entry->name = key ? key->name : nullptr;
    return key;
}

static const char *read_rig_file(md_sheet *sheet, const char *path, md_error *error) {
    const char *json = find_shared(sheet, path);
    char *text = json ? nullptr : md_read_text_file(path, MD_RIG_MAX_BYTES, error);
    if (text) json = share(sheet, path, text);
    free(text);
    return json;
}

/* Finds the file that a value names. Only the person who starts the daemon may name one. */
static bool locate(md_sheet *sheet, md_entry *entry, md_source source, md_error *error) {
    const md_key *key = entry->key;
    bool is_rig = key->type == MD_TYPE_RIG;
    if (is_rig ? md_rig_builtin(entry->value) || entry->value[0] == '{'
               : key->type != MD_TYPE_PATH || !strcmp(entry->value, key->blank))
        return true;
    if (source.layer != MD_FROM_FILE && source.layer != MD_FROM_OPTION)
        return md_fail(error, "only the settings file or an option may name a file%s",
                       is_rig ? "; the built-in rigs are arm, upperbody, humanoid and chain" : "");
    const char *home = getenv("HOME");
    if (home && !strncmp(entry->value, "~/", 2))
        entry->value = join(sheet, home, "", entry->value + 1);
    else if (source.folder && entry->value[0] != '/')
        entry->value = join(sheet, source.folder, "", entry->value);

    if (is_rig)
        return (entry->rig_json = read_rig_file(sheet, entry->value, error)) ||
               md_fail(error, "%s; the built-in rigs are arm, upperbody, humanoid and chain", error->text);
    if (key == md_key_named("record", "file")) return true;
    /* A file that the caller may not look at can still be open to the service. */
    struct stat status;
    if (stat(entry->value, &status)) return errno == EACCES || md_fail(error, "%s: %s", entry->value, strerror(errno));
    bool wants_folder = key == md_key_named("http", "www");
    return S_ISDIR(status.st_mode) == wants_folder ||
           md_fail(error, "%s is not a %s", entry->value, wants_folder ? "folder" : "file");
}

static bool take_value(md_sheet *sheet, const md_section *section, md_entry *entry, const char *value, md_source source,
                       md_error *error) {
    if (!is_plain(value)) return md_fail(error, "a value must be one line of UTF-8 text");
    if (source.layer == MD_FROM_RECORDING && !section->kind->recorded)
        return md_fail(error, "a recording cannot set this");
    entry->value =
        md_value_read(entry->key, md_trimmed(&sheet->arena, value, strlen(value)), nullptr, &sheet->arena, error);
    if (!entry->value || !locate(sheet, entry, source, error)) return false;
    const md_entry *earlier = md_section_find(section, entry->name);
    if (earlier && source.layer == MD_FROM_FILE && strcmp(earlier->value, entry->value))
        return md_fail(error, "it already has another value at %s; keep one of the two lines", earlier->place);
    int count = 0;
    MD_EACH_ENTRY(other, section) count++;
    return earlier || count < MOST_ENTRIES || md_fail(error, "a rig has at most %d bones", MD_RIG_MAX_BONES);
}

static md_entry *store(md_sheet *sheet, md_section *section, md_entry entry) {
    md_entry **link = &section->entries;
    while (*link && strcmp((*link)->name, entry.name)) link = &(*link)->next;
    entry.next = *link ? (*link)->next : nullptr;
    if (!*link) *link = md_arena_alloc(&sheet->arena, sizeof entry);
    **link = entry;
    return *link;
}

md_entry *md_section_put(md_sheet *sheet, md_section *section, const char *name, const char *value, md_source source,
                         md_error *error) {
    md_entry entry = {.layer = source.layer, .place = keep(sheet, source.place)};
    if (!identify(sheet, section, name, value, &entry)) return refuse_key(sheet, section, name, source, error), nullptr;
    if (value && !take_value(sheet, section, &entry, value, source, error))
        return md_entry_fail(section, &entry, error->text, error), nullptr;
    return store(sheet, section, entry);
}

/* A label may hold dots, so the key is what follows the last one, or the last but one in `….stroke.gate`. */
static const char *dot_before_key(const char *path) {
    const md_section_kind *kind = md_kind_find(path, strcspn(path, " .:"));
    if (!kind || !kind->label) return strchr(path, '.');
    const char *last = strrchr(path, '.'), *before = last ? memrchr(path, '.', last - path) : nullptr;
    if (!before || before <= path + strlen(kind->name)) return last;
    const md_section_kind *filter = md_kind_find(before + 1, last - before - 1);
    if (kind->scope == MD_FOR_DEVICE && filter && filter->scope == MD_FOR_FILTER && !md_key_find(kind, last + 1))
        return before;
    return kind->scope == MD_FOR_RIG && !strncasecmp(before + 1, bone_prefix, strlen(bone_prefix)) ? before : last;
}

md_entry *md_sheet_put(md_sheet *sheet, const char *path, const char *value, md_source source, md_section **section,
                       md_error *error) {
    path = md_trimmed(&sheet->arena, path, strlen(path));
    const char *dot = dot_before_key(path);
    if (!dot) {
        md_guess guess = {.typed = path};
        MD_EACH_KEY(key) {
            const md_section_kind *kind = key->section;
            const char *title = kind->label ? join(sheet, kind->name, " ", kind->label) : kind->name;
            md_guess_offer(&guess, key->name, join(sheet, title, ".", key->name));
        }
        md_fail(error, "%s: the key \"%.100s\" needs its section%s", source.place, path, guess.hint);
        return nullptr;
    }
    md_section *opened = md_sheet_open(sheet, md_arena_text(&sheet->arena, path, dot - path), source, error);
    if (section) *section = opened;
    return opened ? md_section_put(sheet, opened, dot + 1, value, source, error) : nullptr;
}

void md_sheet_overlay(md_sheet *sheet, const md_sheet *above) {
    MD_EACH_SECTION(theirs, above) {
        md_section *ours = add_section(sheet, theirs->kind, theirs->label, theirs->place);
        MD_EACH_ENTRY(entry, theirs) {
            md_entry copy = *entry;
            copy.name = keep(sheet, entry->name);
            copy.value = keep(sheet, entry->value);
            copy.place = keep(sheet, entry->place);
            if (entry->rig_json && !(copy.rig_json = find_shared(sheet, copy.value)))
                copy.rig_json = share(sheet, copy.value, entry->rig_json);
            store(sheet, ours, copy);
        }
    }
}

void md_sheet_free(md_sheet *sheet) {
    HASH_CLEAR(hh, sheet->sections);
    HASH_CLEAR(hh, sheet->texts);
    md_arena_free(&sheet->arena);
}
