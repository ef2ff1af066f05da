#include "config/resolve.h"
#include "config/rig_file.h"
#include "config/value.h"
#include "config/words.h"
#include <stdatomic.h>

typedef struct {
    md_rig *rig;
    char *text;
    UT_hash_handle hh;
} fitted_rig;

/* What a pointer to settings really points at. */
typedef struct {
    md_daemon_draft draft;
    atomic_int holders;
    md_sheet sheet;
    fitted_rig *rigs;
    md_buffer warnings; /* of const char * */
} store;

static const md_source by_default = {MD_FROM_DEFAULT, .place = "default"};

const md_settings *md_settings_hold(const md_settings *settings) {
    ((store *)settings)->holders++;
    return settings;
}

void md_settings_release(const md_settings *settings) {
    store *all = (store *)settings;
    if (!all || --all->holders) return;
    for (fitted_rig *fitted = all->rigs; fitted; fitted = fitted->hh.next) {
        md_rig_free(fitted->rig);
        free(fitted->text);
    }
    HASH_CLEAR(hh, all->rigs);
    md_sheet_free(&all->sheet);
    md_buffer_free(&all->warnings);
    free(all);
}

const md_sheet *md_settings_sheet(const md_settings *settings) { return &((const store *)settings)->sheet; }

static const char *keep(store *all, const char *text) { return md_arena_text(&all->sheet.arena, text, strlen(text)); }

void md_settings_add_warning(md_settings *settings, const char *text) {
    store *all = (store *)settings;
    text = keep(all, text);
    md_buffer_add(&all->warnings, &text, sizeof text);
    settings->warnings = (md_names){(const char **)all->warnings.data, settings->warnings.count + 1};
}

static md_entry *entry_of(const store *all, const char *title, const char *name) {
    return md_section_find(md_sheet_find(&all->sheet, title), name);
}

/* Of two entries, the one whose source wins, and so the one to blame. Either may be nullptr. */
static const md_entry *later(const md_entry *first, const md_entry *second) {
    return !first || (second && second->layer >= first->layer) ? second : first;
}

/* Reads a section's values into the draft, defaults included. */
static bool fill(store *all, md_section *section, void *draft, md_error *error) {
    MD_EACH_KEY(key) {
        if (key->section == section->kind && key->fallback && !md_section_find(section, key->name) &&
            !md_section_put(&all->sheet, section, key->name, key->fallback, by_default, error))
            return false;
    }
    MD_EACH_ENTRY(entry, section) {
        if (entry->key != md_bone_key &&
            !md_value_read(entry->key, entry->value, (char *)draft + entry->key->offset, &all->sheet.arena, error))
            return md_entry_fail(section, entry, error->text, error);
    }
    return true;
}

/* A port that `set` saved counts as a default one, so that it cannot keep the daemon from starting. */
static void mark_defaults(md_endpoints endpoints, const md_entry *entry) {
    for (int i = 0; i < endpoints.count; i++)
        endpoints.items[i].is_default = entry->layer == MD_FROM_DEFAULT || entry->layer == MD_FROM_SAVED;
}

static void place_beside_http(store *all, md_endpoints *endpoints, const char *name, int ports_above) {
    md_entry *entry = entry_of(all, "http", name);
    mark_defaults(*endpoints, entry);
    if (strcmp(entry->value, "auto")) return;
    entry->value = "none";
    const md_endpoints *http = &all->draft.settings.http;
    if (!http->count || http->items->port + ports_above > UINT16_MAX) return;
    md_endpoint *beside = md_arena_alloc(&all->sheet.arena, sizeof *beside);
    *beside = (md_endpoint){http->items->host, http->items->port ? http->items->port + ports_above : 0, true};
    *endpoints = (md_endpoints){beside, 1};
    md_buffer text = {};
    md_add_endpoint(&text, *beside);
    entry->value = keep(all, md_buffer_text(&text));
    md_buffer_free(&text);
}

static bool finish_daemon(store *all, md_error *error) {
    md_settings *settings = &all->draft.settings;
    mark_defaults(settings->osc_in, entry_of(all, "input", "osc"));
    mark_defaults(settings->http, entry_of(all, "http", "listen"));
    settings->record_file_is_option = entry_of(all, "record", "file")->layer == MD_FROM_OPTION;
    place_beside_http(all, &settings->oscquery, "oscquery", 1);
    place_beside_http(all, &settings->https, "https", 2);
    if (!settings->certificate == !settings->key) return true;
    return md_entry_fail(md_sheet_find(&all->sheet, "http"),
                         entry_of(all, "http", settings->key ? "key" : "certificate"),
                         "give both http.certificate and http.key, or neither", error);
}

/* A filter is on as input.filters says, unless its `enabled` comes from a source that is as strong. */
static void switch_filters(store *all, md_device_draft *draft) {
    md_entry *list = entry_of(all, "input", "filters");
    const md_entry *last_word = list;
    md_buffer names = {};
    for (int i = 0; i < MD_FILTER_COUNT; i++) {
        md_entry *enabled = entry_of(all, md_filter_names[i], "enabled");
        bool listed = all->draft.filters >> i & 1;
        if (enabled->layer < list->layer) {
            draft->enabled[i] = listed;
            enabled->value = listed ? "yes" : "no";
            enabled->place = list->place;
        }
        if (draft->enabled[i] != listed) last_word = later(last_word, enabled);
        if (draft->enabled[i]) md_buffer_printf(&names, names.size ? ", %s" : "%s", md_filter_names[i]);
    }
    list->value = names.size ? keep(all, names.data) : "none";
    list->place = last_word->place;
    md_buffer_free(&names);
}

/* Parses each distinct rig once. `model` is the entry that names it. */
static const fitted_rig *fit_rig(store *all, const md_section *section, const md_entry *model, md_fit_draft fit,
                                 md_error *error) {
    const char *json = model->rig_json ? model->rig_json : md_rig_builtin(model->value);
    const char *file = json ? model->value : "its JSON";
    if (!json) json = model->value;
    char *text = md_format("%.17g %d\n%s", fit.height_m, fit.left_handed, json);
    cJSON_Minify(strchr(text, '\n') + 1);
    fitted_rig *fitted;
    HASH_FIND_STR(all->rigs, text, fitted);
    md_rig *rig = fitted ? nullptr : md_rig_parse(json, file, (md_rig_fit){fit.height_m, fit.left_handed}, error);
    if (!rig) {
        free(text);
        if (!fitted) md_entry_fail(section, model, error->text, error);
        return fitted;
    }
    fitted = md_arena_alloc(&all->sheet.arena, sizeof *fitted);
    *fitted = (fitted_rig){.rig = rig, .text = text};
    HASH_ADD_KEYPTR(hh, all->rigs, text, strlen(text), fitted);
    return fitted;
}

static bool check_stroke(const md_section *section, const md_stroke_params *model, md_error *error) {
    const char *refusal = md_stroke_refusal(model);
    if (!refusal) return true;
    const md_entry *blamed = nullptr;
    MD_EACH_ENTRY(entry, section) {
        if (entry->key->section == md_kind_named("stroke") && strstr(refusal, entry->key->name))
            blamed = later(blamed, entry);
    }
    return blamed ? md_entry_fail(section, blamed, refusal, error) : md_fail(error, "%s: %s", section->place, refusal);
}

static bool overrides_rig(const md_section *section) {
    return md_section_find(section, "ik.rig") || md_section_find(section, "ik.height") ||
           md_section_find(section, "ik.hand");
}

/* `section` is a device's, or nullptr for the settings of all other devices. */
static bool finish_device(store *all, const md_section *section, const md_device_draft *draft,
                          md_device_settings *device, md_error *error) {
    *device = draft->settings;
    for (int i = 0; i < MD_FILTER_COUNT; i++) device->filters |= (unsigned)draft->enabled[i] << i;
    if (!draft->smooths) device->smoothed = 0;
    device->stroke.gate = MD_GATE_CONTROL;
    for (int gate = 0; gate < MD_GATE_CONTROL; gate++)
        if (!strcmp(draft->gate, md_gate_names[gate])) device->stroke.gate = gate;
    if (device->stroke.gate == MD_GATE_CONTROL) device->stroke_gate = strchr(draft->gate, '/') + 1;
    if (!check_stroke(section ? section : md_sheet_find(&all->sheet, "stroke"), &device->stroke.model, error))
        return false;
    if (section && !overrides_rig(section)) return true;

    const md_entry *model = md_section_find(section, "ik.rig");
    if (!model) model = md_section_find(section = md_sheet_find(&all->sheet, "ik"), "rig");
    const fitted_rig *fitted = fit_rig(all, section, model, draft->fit, error);
    if (!fitted) return false;
    device->rig = fitted->rig;
    device->rig_text = fitted->text;
    return true;
}

typedef struct {
    const md_section *section;
    UT_hash_handle hh;
} given_name;

static bool claim_name(store *all, given_name **names, const md_section *section, md_error *error) {
    const md_entry *entry = md_section_find(section, "name");
    if (!entry || !*entry->value) return true;
    if (strlen(entry->value) > (size_t)all->draft.settings.limits.name_bytes)
        return md_entry_fail(section, entry, "it is longer than limits.name", error);
    given_name *given;
    HASH_FIND_STR(*names, entry->value, given);
    if (given) {
        md_fail(error, "\"%.100s\" is also the name of [%.150s] (%s); give each device its own", entry->value,
                given->section->title, md_section_find(given->section, "name")->place);
        return md_entry_fail(section, entry, error->text, error);
    }
    given = md_arena_alloc(&all->sheet.arena, sizeof *given);
    given->section = section;
    HASH_ADD_KEYPTR(hh, *names, entry->value, strlen(entry->value), given);
    return true;
}

static bool add_device(store *all, md_section *section, md_device_draft draft, md_error *error) {
    md_settings *settings = &all->draft.settings;
    draft.settings.device = section->label;
    draft.settings.rig = settings->defaults.rig;
    draft.settings.rig_text = settings->defaults.rig_text;
    return fill(all, section, &draft, error) &&
           finish_device(all, section, &draft, &settings->devices[settings->device_count++], error);
}

bool md_section_in_force(const md_section *section) {
    const md_entry *to = md_section_find(section, "to");
    return section->kind->scope != MD_FOR_OUTPUT || strcmp(to->value, to->key->blank);
}

static bool add_output(store *all, md_section *section, md_error *error) {
    const md_entry *to = md_section_find(section, "to");
    if (!to) return md_fail(error, "%s: [%.150s] needs the key to = HOST:PORT", section->place, section->title);
    md_output_draft draft = {.settings.name = section->label};
    if (!fill(all, section, &draft, error)) return false;
    if (!draft.to.count) return true;
    draft.settings.to = draft.to.items[0];
    draft.settings.to.is_default = to->layer == MD_FROM_DEFAULT;
    md_settings *settings = &all->draft.settings;
    settings->outputs[settings->output_count++] = draft.settings;
    return true;
}

static bool refuse_bone(const md_section *section, const md_entry *entry, const md_rig *rig, md_error *error) {
    md_guess guess = {.typed = md_entry_bone(entry)};
    md_buffer known = {};
    MD_EACH_KEY(key) {
        if (key->section != section->kind || key == md_bone_key) continue;
        if (strcasecmp(guess.typed, key->name)) md_guess_offer(&guess, key->name, key->name);
        md_buffer_printf(&known, "%s, ", key->name);
    }
    md_buffer_add_text(&known, "and the bones");
    for (int bone = 0; bone < rig->bone_count; bone++) {
        const char *name = rig->bones[bone].name;
        md_guess_offer(&guess, name, name);
        md_buffer_printf(&known, bone ? ", %s" : " %s", name);
    }
    md_fail(error, "%s: unknown key \"%.100s\" in [%.150s]%s; its keys are %s", entry->place, guess.typed,
            section->title, guess.hint, md_buffer_text(&known));
    md_buffer_free(&known);
    return false;
}

static bool bind_bone(const md_section *section, const md_entry *entry, md_rig_settings *rig, md_error *error) {
    int bone = md_rig_find_bone(rig->rig, md_entry_bone(entry));
    for (int other = 0; bone < 0 && other < rig->rig->bone_count; other++)
        if (!strcasecmp(rig->rig->bones[other].name, md_entry_bone(entry))) bone = other;
    if (bone < 0) return refuse_bone(section, entry, rig->rig, error);
    for (int i = 0; i < rig->binding_count; i++)
        if (rig->bindings[i].bone == bone) return md_entry_fail(section, entry, "this bone is given twice", error);
    rig->bindings[rig->binding_count++] = (md_binding){bone, rig->rig->bones[bone].name, entry->value};
    return true;
}

static bool add_rig(store *all, md_section *section, md_error *error) {
    md_settings *settings = &all->draft.settings;
    if (strlen(section->label) > (size_t)settings->limits.name_bytes)
        return md_fail(error, "%s: the name of [%.150s] is longer than limits.name", section->place, section->title);
    md_rig_draft draft = {.settings.name = section->label};
    if (!fill(all, section, &draft, error)) return false;
    const fitted_rig *fitted = fit_rig(all, section, md_section_find(section, "model"), draft.fit, error);
    if (!fitted) return false;
    md_rig_settings *rig = &settings->rigs[settings->rig_count++];
    *rig = draft.settings;
    rig->rig = fitted->rig;
    rig->rig_text = fitted->text;
    rig->bindings = md_arena_alloc(&all->sheet.arena, rig->rig->bone_count * sizeof *rig->bindings);
    MD_EACH_ENTRY(entry, section) {
        if (entry->key == md_bone_key && strcmp(entry->value, md_bone_key->blank) &&
            !bind_bone(section, entry, rig, error))
            return false;
    }
    return true;
}

static bool add_repeated(store *all, const md_device_draft *defaults, md_error *error) {
    md_settings *settings = &all->draft.settings;
    size_t counts[MD_FOR_RIG + 1] = {};
    MD_EACH_SECTION(section, &all->sheet) counts[section->kind->scope]++;
    settings->devices = md_arena_alloc(&all->sheet.arena, counts[MD_FOR_DEVICE] * sizeof *settings->devices);
    settings->outputs = md_arena_alloc(&all->sheet.arena, counts[MD_FOR_OUTPUT] * sizeof *settings->outputs);
    settings->rigs = md_arena_alloc(&all->sheet.arena, counts[MD_FOR_RIG] * sizeof *settings->rigs);
    given_name *names = nullptr;
    bool ok = true;
    MD_EACH_SECTION(section, &all->sheet) {
        if (section->kind->scope == MD_FOR_DEVICE)
            ok = add_device(all, section, *defaults, error) && claim_name(all, &names, section, error);
        if (section->kind->scope == MD_FOR_OUTPUT) ok = add_output(all, section, error);
        if (section->kind->scope == MD_FOR_RIG) ok = add_rig(all, section, error);
        if (!ok) break;
    }
    HASH_CLEAR(hh, names);
    return ok;
}

static bool resolve(store *all, md_error *error) {
    md_device_draft defaults = {};
    MD_EACH_KIND(kind) {
        void *draft = kind->scope == MD_FOR_FILTER ? (void *)&defaults : &all->draft;
        if (!kind->label && !fill(all, md_sheet_open(&all->sheet, kind->name, by_default, error), draft, error))
            return false;
    }
    switch_filters(all, &defaults);
    return finish_daemon(all, error) && finish_device(all, nullptr, &defaults, &all->draft.settings.defaults, error) &&
           add_repeated(all, &defaults, error);
}

md_settings *md_settings_resolve(md_sheet *sheet, const char *state_dir, md_error *error) {
    store *all = md_alloc(sizeof *all);
    all->holders = 1;
    all->sheet = *sheet;
    *sheet = (md_sheet){};
    all->draft.settings.state_dir = keep(all, state_dir);
    if (resolve(all, error)) return &all->draft.settings;
    md_settings_release(&all->draft.settings);
    return nullptr;
}
