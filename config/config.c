#include "config/config.h"
#include "config/changes.h"
#include "config/files.h"
#include "config/ini.h"
#include "config/options.h"
#include "config/resolve.h"
#include <unistd.h>
#include <uv.h>

constexpr size_t LARGEST_FILE_BYTES = 16 << 20;
constexpr int MOST_WARNINGS = 20;
static const char default_output[] = "127.0.0.1:9000";

/* Every source. A call changes a copy, which is kept only if it gives good settings. */
typedef struct {
    md_sheet recorded, options;
    md_settings_file file;
    cJSON *saved, *set; /* changes: those in the state folder, and those of this run */
} sources;

struct md_config {
    md_options options;
    char *file, *absolute_file; /* nullptr and "" if there is none */
    char *state_dir, *saved_path;
    bool only_looks, was_read;
    sources sources;
};

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : nullptr;
}

/* One of the XDG folders, then `rest`. */
static char *user_path(const char *name, const char *under_home, const char *rest) {
    const char *folder = variable(name);
    if (folder && folder[0] == '/') return md_format("%s/%s", folder, rest);
    char home[PATH_MAX] = "";
    if (uv_os_homedir(home, &(size_t){sizeof home})) home[0] = '\0';
    return md_format("%s/%s/%s", home, under_home, rest);
}

/* Takes both over. */
static void use_paths(md_config *config, char *file, char *state_dir) {
    free(config->file);
    free(config->absolute_file);
    free(config->state_dir);
    free(config->saved_path);
    config->file = file;
    config->absolute_file = file ? realpath(file, nullptr) : nullptr;
    config->sources.file.path = config->absolute_file ? config->absolute_file : "";
    config->state_dir = state_dir;
    config->saved_path = state_dir ? md_format("%s/settings.json", state_dir) : nullptr;
}

md_config *md_config_new(int argc, char **argv, const md_option *extra, const char **operand, md_error *error) {
    md_config *config = md_alloc(sizeof *config);
    md_options *options = &config->options;
    if (!md_options_read(options, argc, argv, extra, operand, error) ||
        !md_options_put(options, &config->sources.options, error))
        return md_config_free(config), nullptr;
    config->sources.saved = md_must(cJSON_CreateObject());
    config->sources.set = md_must(cJSON_CreateObject());
    const char *state_dir = options->state_dir ? options->state_dir : variable("STATE_DIRECTORY");
    use_paths(config, options->file ? md_strdup(options->file) : nullptr,
              state_dir ? md_strdup(state_dir) : user_path("XDG_STATE_HOME", ".local/state", "motiond"));
    return config;
}

/* Frees what `dropped` does not share with `kept`. */
static void free_sources(sources *dropped, const sources *kept) {
    if (dropped->recorded.arena.block != kept->recorded.arena.block) md_sheet_free(&dropped->recorded);
    if (dropped->options.arena.block != kept->options.arena.block) md_sheet_free(&dropped->options);
    if (dropped->file.sheet.arena.block != kept->file.sheet.arena.block) md_sheet_free(&dropped->file.sheet);
    if (dropped->saved != kept->saved) cJSON_Delete(dropped->saved);
    if (dropped->set != kept->set) cJSON_Delete(dropped->set);
}

void md_config_free(md_config *config) {
    if (!config) return;
    free_sources(&config->sources, &(sources){});
    md_options_free(&config->options);
    use_paths(config, nullptr, nullptr);
    free(config);
}

void md_config_only_look(md_config *config) { config->only_looks = true; }

/* systemd keeps a unit's runtime folder only while it runs. */
static bool service_runs(const char *runtime_folder) {
    char *path = md_format("%s/motiond", runtime_folder ? runtime_folder : "");
    bool runs = runtime_folder && !access(path, F_OK);
    free(path);
    return runs;
}

void md_config_look_at_service(md_config *config) {
    config->only_looks = true;
    if (config->options.file || config->options.state_dir || variable("STATE_DIRECTORY")) return;
    if (service_runs(variable("XDG_RUNTIME_DIR")))
        use_paths(config, user_path("XDG_CONFIG_HOME", ".config", "motiond.conf"), md_strdup(config->state_dir));
    else if (service_runs("/run"))
        use_paths(config, access(MD_SERVICE_FILE, R_OK) ? nullptr : md_strdup(MD_SERVICE_FILE),
                  md_strdup(MD_SERVICE_STATE_DIR));
}

static const md_settings *conclude(md_config *config, sources *next, const md_settings *settings) {
    if (settings) {
        free_sources(&config->sources, next);
        config->sources = *next;
    } else {
        free_sources(next, &config->sources);
    }
    return settings;
}

/* A change that is in force unless it is left out. */
typedef struct {
    const cJSON *change;
    md_source source;
    bool left_out;
} candidate;

typedef struct {
    const md_config *config;
    const sources *sources;
    candidate *candidates;
    int count;
} recipe;

static bool put_changes(md_sheet *sheet, const recipe *plan, md_layer layer, md_error *error) {
    for (const candidate *one = plan->candidates; one < plan->candidates + plan->count; one++) {
        if (one->left_out || one->source.layer != layer) continue;
        const char *value = md_change_value(one->change);
        if (!value) return md_fail(error, "%s: %.150s has no value", one->source.place, one->change->string);
        if (!md_sheet_put(sheet, one->change->string, value, one->source, nullptr, error)) return false;
    }
    return true;
}

static bool put_default_output(md_sheet *sheet, const recipe *plan, md_error *error) {
    if (plan->config->options.names_outputs) return true;
    MD_EACH_SECTION(section, &plan->sources->file.sheet) {
        if (section->kind->scope == MD_FOR_OUTPUT) return true;
    }
    MD_EACH_SECTION(section, sheet) {
        const md_entry *to = section->kind->scope == MD_FOR_OUTPUT ? md_section_find(section, "to") : nullptr;
        if (to && !strcmp(to->layer == MD_FROM_OPTION ? to->value : section->label, default_output)) return true;
        if (to && !strcmp(section->label, default_output)) return true;
    }
    return md_put_output(sheet, default_output, (md_source){MD_FROM_DEFAULT, .place = "default"}, error);
}

static md_settings *try_plan(const recipe *plan, md_error *error) {
    md_sheet sheet = {};
    md_sheet_overlay(&sheet, &plan->sources->recorded);
    md_sheet_overlay(&sheet, &plan->sources->file.sheet);
    bool ok = put_changes(&sheet, plan, MD_FROM_SAVED, error);
    md_sheet_overlay(&sheet, &plan->sources->options);
    if (ok && put_changes(&sheet, plan, MD_FROM_SET, error) && put_default_output(&sheet, plan, error))
        return md_settings_resolve(&sheet, plan->config->state_dir, error);
    md_sheet_free(&sheet);
    return nullptr;
}

/* Brings in as many of a run of left-out changes as still give good settings, by halving the run. */
static void admit(recipe *plan, candidate *run, int count, md_settings **settings) {
    for (int i = 0; i < count; i++) run[i].left_out = false;
    md_error unused;
    md_settings *better = try_plan(plan, &unused);
    if (better) {
        md_settings_release(*settings);
        *settings = better;
        return;
    }
    for (int i = 0; i < count; i++) run[i].left_out = true;
    if (count < 2) return;
    admit(plan, run, count / 2, settings);
    admit(plan, run + count / 2, count - count / 2, settings);
}

/* A change that is damaged, or no longer fits the file, is left out with a warning. */
static md_settings *salvage(recipe *plan, md_error *error) {
    for (int i = 0; i < plan->count; i++) plan->candidates[i].left_out = true;
    md_settings *settings = try_plan(plan, error);
    if (!settings) return nullptr;
    admit(plan, plan->candidates, plan->count, &settings);
    /* Some only needed one that came after them. */
    for (int i = 0; i < plan->count; i++)
        if (plan->candidates[i].left_out) admit(plan, &plan->candidates[i], 1, &settings);
    for (int i = 0; i < plan->count && settings->warnings.count < MOST_WARNINGS; i++) {
        candidate *one = &plan->candidates[i];
        bool is_repeat = one->source.layer == MD_FROM_SAVED &&
                         cJSON_GetObjectItemCaseSensitive(plan->sources->set, one->change->string);
        if (!one->left_out || is_repeat) continue;
        md_error why = {};
        one->left_out = false;
        md_settings_release(try_plan(plan, &why));
        one->left_out = true;
        md_fail(&why, "ignoring what was set for %.150s: %s", one->change->string, why.text);
        md_settings_add_warning(settings, why.text);
    }
    return settings;
}

/* If the change to the key `required` cannot be in force, that is a mistake. */
static md_settings *build(const md_config *config, const sources *from, const char *required, md_error *error) {
    size_t most = cJSON_GetArraySize(from->saved) + cJSON_GetArraySize(from->set);
    recipe plan = {config, from, md_alloc(most * sizeof(candidate)), 0};
    for (const cJSON *change = from->saved->child; change; change = change->next)
        if (!md_change_is_overruled(change, &from->file))
            plan.candidates[plan.count++] = (candidate){change, {MD_FROM_SAVED, "saved by set", nullptr}, false};
    for (const cJSON *change = from->set->child; change; change = change->next)
        plan.candidates[plan.count++] = (candidate){change, {MD_FROM_SET, "set", nullptr}, false};

    md_settings *settings = try_plan(&plan, error);
    if (!settings && plan.count) settings = salvage(&plan, error);
    for (candidate *one = plan.candidates; settings && required && one < plan.candidates + plan.count; one++) {
        if (!one->left_out || one->source.layer != MD_FROM_SET || strcmp(one->change->string, required)) continue;
        one->left_out = false;
        md_settings_release(settings);
        settings = try_plan(&plan, error);
    }
    free(plan.candidates);
    return settings;
}

static bool read_file(const md_config *config, md_sheet *sheet, md_error *error) {
    *sheet = (md_sheet){};
    if (!config->file) return true;
    char *text = md_read_text_file(config->file, LARGEST_FILE_BYTES, error);
    /* Absolute, so that a path is the same value however the file is named on the command line. */
    const char *slash = strrchr(config->file, '/');
    char *named = md_format("%.*s.", slash ? (int)(slash + 1 - config->file) : 0, config->file);
    char *real = realpath(named, nullptr), *folder = md_format("%s/", real ? real : named);
    bool ok = text && md_ini_read(sheet, text, (md_source){MD_FROM_FILE, config->file, folder}, error);
    free(folder);
    free(real);
    free(named);
    free(text);
    return ok;
}

const md_settings *md_config_read(md_config *config, bool saved, md_error *error) {
    sources next = config->sources;
    next.options = (md_sheet){};
    if (!read_file(config, &next.file.sheet, error) || !md_options_put(&config->options, &next.options, error))
        return conclude(config, &next, nullptr);

    md_error trouble = {};
    next.saved = saved ? md_changes_load(config->saved_path, &trouble) : nullptr;
    bool is_lost = saved && !next.saved;
    if (!next.saved) next.saved = md_must(cJSON_CreateObject());
    next.set = md_must(cJSON_Duplicate(next.set, true));
    md_changes_drop_edited(next.set, &next.file);
    bool is_edited = md_changes_drop_edited(next.saved, &next.file);

    md_settings *settings = build(config, &next, nullptr, error);
    if (is_lost) md_fail(&trouble, "ignoring the values saved by set: %s", trouble.text);
    /* Forgotten for good, or undoing the edit would bring the saved value back. */
    if (settings &&
        (is_lost || (is_edited && !config->only_looks && !md_changes_save(config->saved_path, next.saved, &trouble))))
        md_settings_add_warning(settings, trouble.text);
    config->was_read |= settings != nullptr;
    return conclude(config, &next, settings);
}

static bool ensure_read(md_config *config, bool saved, md_error *error) {
    if (!config->was_read) md_settings_release(md_config_read(config, saved, error));
    return config->was_read;
}

/* Whether this change leaves nothing of an output that only `set` made. */
static bool removes_own_output(const sources *from, const md_section *section, const md_entry *entry) {
    return entry->key == md_key_named("output", "to") && (!entry->value || !md_section_in_force(section)) &&
           !md_sheet_find(&from->file.sheet, section->title) && !md_sheet_find(&from->options, section->title) &&
           strcmp(section->label, default_output);
}

static const md_settings *apply_change(md_config *config, const md_section *section, const md_entry *entry, bool save,
                                       md_error *error) {
    sources next = config->sources;
    next.set = md_must(cJSON_Duplicate(next.set, true));
    if (save) next.saved = md_must(cJSON_Duplicate(next.saved, true));
    /* An edit that has not been reloaded yet is older than this change, and must not undo it. */
    md_settings_file on_disk = {.path = next.file.path};
    const md_settings_file *file = save && read_file(config, &on_disk.sheet, error) ? &on_disk : &next.file;

    char *key = md_format("%s.%s", section->title, entry->name);
    bool ok = md_changes_put(next.set, key, entry->value, file, error) &&
              (!save || md_changes_put(next.saved, key, entry->value, file, error));
    if (removes_own_output(&next, section, entry)) {
        md_changes_drop_section(next.set, section->title);
        md_changes_drop_section(next.saved, section->title);
    }
    md_settings *settings = ok ? build(config, &next, key, error) : nullptr;
    if (settings && save && !md_changes_save(config->saved_path, next.saved, error)) {
        md_settings_release(settings);
        settings = nullptr;
    }
    free(key);
    md_sheet_free(&on_disk.sheet);
    return conclude(config, &next, settings);
}

const md_settings *md_config_set(md_config *config, const char *key, const char *value, bool save, md_error *error) {
    if (!ensure_read(config, save, error)) return nullptr;
    md_sheet scratch = {};
    md_section *section;
    const md_entry *entry =
        md_sheet_put(&scratch, key, value, (md_source){MD_FROM_SET, .place = "set"}, &section, error);
    const md_settings *settings = nullptr;
    if (entry && !save && entry->key->section->scope != MD_FOR_FILTER)
        md_entry_fail(section, entry, "OSC can only set a filter's keys; use the dashboard or POST /api/set", error);
    else if (entry)
        settings = apply_change(config, section, entry, save, error);
    md_sheet_free(&scratch);
    return settings;
}

const md_settings *md_config_recorded(md_config *config, const char *text, md_error *error) {
    sources next = config->sources;
    next.recorded = (md_sheet){};
    bool ok =
        md_ini_read(&next.recorded, text, (md_source){MD_FROM_RECORDING, .place = "the recorded settings"}, error) &&
        (config->was_read || read_file(config, &next.file.sheet, error));
    return conclude(config, &next, ok ? build(config, &next, nullptr, error) : nullptr);
}
