#include "config/config.h"
#include "config/files.h"
#include "config/ini.h"
#include "config/layers.h"
#include "config/options.h"
#include "config/resolve.h"
#include <unistd.h>
#include <uv.h>

constexpr size_t LARGEST_FILE_BYTES = 16 << 20;

struct md_config {
    md_options options;
    char *file, *absolute_file; /* nullptr and "" if there is none */
    char *state_dir, *saved_path;
    bool only_looks, was_read;
    md_layers layers; /* a call changes a copy, which is kept only if it gives good settings */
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
    config->layers.file.path = config->absolute_file ? config->absolute_file : "";
    config->layers.state_dir = config->state_dir = state_dir;
    config->saved_path = state_dir ? md_format("%s/settings.json", state_dir) : nullptr;
}

md_config *md_config_new(int argc, char **argv, const md_option *extra, const char **operand, md_error *error) {
    md_config *config = md_alloc(sizeof *config);
    md_options *options = &config->options;
    if (!md_options_read(options, argc, argv, extra, operand, error) ||
        !md_options_put(options, &config->layers.options, error))
        return md_config_free(config), nullptr;
    config->layers.names_outputs = options->names_outputs;
    config->layers.saved = md_must(cJSON_CreateObject());
    config->layers.set = md_must(cJSON_CreateObject());
    const char *state_dir = options->state_dir ? options->state_dir : variable("STATE_DIRECTORY");
    use_paths(config, options->file ? md_strdup(options->file) : nullptr,
              state_dir ? md_strdup(state_dir) : user_path("XDG_STATE_HOME", ".local/state", "motiond"));
    return config;
}

void md_config_free(md_config *config) {
    if (!config) return;
    md_layers_free(&config->layers, &(md_layers){});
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

static const md_settings *conclude(md_config *config, md_layers *next, const md_settings *settings) {
    if (settings) {
        md_layers_free(&config->layers, next);
        config->layers = *next;
    } else {
        md_layers_free(next, &config->layers);
    }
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
    md_layers next = config->layers;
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

    md_settings *settings = md_layers_salvage(&next, error);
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
static bool removes_own_output(const md_layers *from, const md_section *section, const md_entry *entry) {
    return entry->key == md_key_named("output", "to") && (!entry->value || !md_section_in_force(section)) &&
           !md_sheet_find(&from->file.sheet, section->title) && !md_sheet_find(&from->options, section->title) &&
           strcmp(section->label, MD_DEFAULT_OUTPUT);
}

static const md_settings *apply_change(md_config *config, const md_section *section, const md_entry *entry, bool save,
                                       md_error *error) {
    md_layers next = config->layers;
    next.set = md_must(cJSON_Duplicate(next.set, true));
    next.saved = md_must(cJSON_Duplicate(next.saved, true));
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
    md_settings *settings = ok ? md_layers_resolve(&next, error) : nullptr;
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
    md_layers next = config->layers;
    next.recorded = (md_sheet){};
    bool ok =
        md_ini_read(&next.recorded, text, (md_source){MD_FROM_RECORDING, .place = "the recorded settings"}, error) &&
        (config->was_read || read_file(config, &next.file.sheet, error));
    return conclude(config, &next, ok ? md_layers_resolve(&next, error) : nullptr);
}
