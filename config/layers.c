#include "config/layers.h"
#include "config/options.h"
#include "config/resolve.h"

constexpr int MOST_WARNINGS = 20;

static bool put_changes(md_sheet *sheet, const md_layers *layers, md_layer layer, md_error *error) {
    bool is_saved = layer == MD_FROM_SAVED;
    md_source source = {layer, .place = is_saved ? "saved by set" : "set"};
    for (const cJSON *change = (is_saved ? layers->saved : layers->set)->child; change; change = change->next) {
        if (md_change_is_ignored(change) || (is_saved && md_change_is_overruled(change, &layers->file))) continue;
        const char *value = md_change_value(change);
        if (!value) return md_fail(error, "it has no value");
        if (!md_sheet_put(sheet, change->string, value, source, nullptr, error)) return false;
    }
    return true;
}

static bool wants_default_output(const md_sheet *sheet, const md_layers *layers) {
    MD_EACH_SECTION(section, sheet) {
        if (section->kind->scope != MD_FOR_OUTPUT) continue;
        if (md_sheet_find(&layers->file.sheet, section->title)) return false;
        const md_entry *to = md_section_find(section, "to");
        if (to && !strcmp(section->label, MD_DEFAULT_OUTPUT)) return false;
        /* `--set output.pd.to=9000` means that one, not a second copy of each frame. */
        if (to && to->layer == MD_FROM_OPTION && !strcmp(to->value, MD_DEFAULT_OUTPUT)) return false;
    }
    return !layers->names_outputs;
}

md_settings *md_layers_resolve(const md_layers *layers, md_error *error) {
    md_sheet sheet = {};
    md_sheet_overlay(&sheet, &layers->recorded);
    md_sheet_overlay(&sheet, &layers->file.sheet);
    bool ok = put_changes(&sheet, layers, MD_FROM_SAVED, error);
    md_sheet_overlay(&sheet, &layers->options);
    ok = ok && put_changes(&sheet, layers, MD_FROM_SET, error);
    if (ok && wants_default_output(&sheet, layers))
        ok = md_put_output(&sheet, MD_DEFAULT_OUTPUT, (md_source){MD_FROM_DEFAULT, .place = "default"}, error);
    if (ok) return md_settings_resolve(&sheet, layers->state_dir, error);
    md_sheet_free(&sheet);
    return nullptr;
}

static void ignore_all(cJSON **changes, int count, bool ignored) {
    for (int i = 0; i < count; i++) md_change_ignore(changes[i], ignored);
}

/* Brings a run of ignored changes into force, if they give good settings. */
static bool admit(md_layers *layers, cJSON **run, int count, md_settings **settings, md_error *error) {
    ignore_all(run, count, false);
    md_settings *better = md_layers_resolve(layers, error);
    if (!better) return ignore_all(run, count, true), false;
    md_settings_release(*settings);
    *settings = better;
    return true;
}

/* Halving finds a few bad changes among thousands in a few tries. */
static void admit_most(md_layers *layers, cJSON **run, int count, md_settings **settings) {
    md_error unused;
    if (admit(layers, run, count, settings, &unused) || count < 2) return;
    admit_most(layers, run, count / 2, settings);
    admit_most(layers, run + count / 2, count - count / 2, settings);
}

/* Tries each ignored change once more, since it may only have needed a later one, and says why the rest stay out. */
static void admit_or_warn(md_layers *layers, cJSON **changes, int count, md_settings **settings) {
    md_error *warnings = md_alloc(MOST_WARNINGS * sizeof *warnings);
    int warned = 0;
    for (int i = 0; i < count; i++) {
        md_error why;
        if (!md_change_is_ignored(changes[i]) || admit(layers, &changes[i], 1, settings, &why)) continue;
        const cJSON *twin = cJSON_GetObjectItemCaseSensitive(layers->set, changes[i]->string);
        if (warned < MOST_WARNINGS && (!twin || twin == changes[i]))
            md_fail(&warnings[warned++], "ignoring the change to %.150s: %s", changes[i]->string, why.text);
    }
    for (int i = 0; i < warned; i++) md_settings_add_warning(*settings, warnings[i].text);
    free(warnings);
}

md_settings *md_layers_salvage(md_layers *layers, md_error *error) {
    cJSON **changes = md_alloc((cJSON_GetArraySize(layers->saved) + cJSON_GetArraySize(layers->set)) * sizeof(cJSON *));
    int count = 0;
    for (cJSON *change = layers->saved->child; change; change = change->next) changes[count++] = change;
    for (cJSON *change = layers->set->child; change; change = change->next) changes[count++] = change;
    md_settings *settings = nullptr;
    if (!admit(layers, changes, count, &settings, error) && (settings = md_layers_resolve(layers, error))) {
        admit_most(layers, changes, count, &settings);
        admit_or_warn(layers, changes, count, &settings);
    }
    free(changes);
    return settings;
}

void md_layers_free(md_layers *dropped, const md_layers *kept) {
    if (dropped->recorded.arena.block != kept->recorded.arena.block) md_sheet_free(&dropped->recorded);
    if (dropped->options.arena.block != kept->options.arena.block) md_sheet_free(&dropped->options);
    if (dropped->file.sheet.arena.block != kept->file.sheet.arena.block) md_sheet_free(&dropped->file.sheet);
    if (dropped->saved != kept->saved) cJSON_Delete(dropped->saved);
    if (dropped->set != kept->set) cJSON_Delete(dropped->set);
}
