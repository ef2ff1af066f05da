#include "config/options.h"
#include "config/value.h"
#include "config/words.h"
#include <stdio.h>

typedef struct {
    const char *name;
    const char *key; /* that it is short for, if any */
} setting_option;

static const setting_option setting_options[] = {
    {"--osc-in", "input.osc"},   {"--filters", "input.filters"},  {"--http", "http.listen"},
    {"--https", "http.https"},   {"--oscquery", "http.oscquery"}, {"--www", "http.www"},
    {"--record", "record.file"}, {"--osc-out", nullptr},          {"--set", nullptr},
};

struct md_given_option {
    const setting_option *option;
    const char *value;
};

static bool is_named(const char *argument, const char *name) {
    size_t length = strlen(name);
    return !strncmp(argument, name, length) && (!argument[length] || argument[length] == '=');
}

/* Where the option's value goes: a flag's goes nowhere. Returns false for an unknown option. */
static bool find_option(md_options *options, const md_option *extra, const char *argument, md_option *found,
                        md_error *error) {
    const md_option own[] = {{"config", &options->file, nullptr}, {"state-dir", &options->state_dir, nullptr}, {}};
    if (is_named(argument, "-c")) return *found = own[0], true;
    char typed[64];
    snprintf(typed, sizeof typed, "%.*s", (int)strcspn(argument, "="), argument);
    md_guess guess = {.typed = typed};
    const md_option *lists[] = {extra, own};
    for (size_t i = 0; i < MD_COUNT(lists); i++)
        for (const md_option *option = lists[i]; option && option->name; option++) {
            char name[64];
            snprintf(name, sizeof name, "--%s", option->name);
            if (is_named(argument, name)) return *found = *option, true;
            md_guess_offer(&guess, name, name);
        }
    for (const setting_option *option = setting_options; option < setting_options + MD_COUNT(setting_options);
         option++) {
        if (is_named(argument, option->name)) {
            struct md_given_option *given = &options->given[options->given_count++];
            given->option = option;
            options->names_outputs |= is_named(argument, "--osc-out");
            return *found = (md_option){.value = &given->value}, true;
        }
        md_guess_offer(&guess, option->name, option->name);
    }
    return md_fail(error, "unknown option %s%s; --help lists the options", typed, guess.hint);
}

bool md_options_read(md_options *options, int argc, char **argv, const md_option *extra, const char **operand,
                     md_error *error) {
    *options = (md_options){.given = md_alloc(argc * sizeof *options->given)};
    bool options_ended = false, has_operand = false;
    for (int i = 1; i < argc; i++) {
        const char *argument = argv[i], *equals = strchr(argument, '=');
        md_option option = {};
        if (options_ended || argument[0] != '-' || !argument[1]) {
            if (!operand || has_operand)
                return md_fail(error, "unexpected argument \"%.100s\"; --help shows what is expected", argument);
            *operand = argument;
            has_operand = true;
        } else if (!strcmp(argument, "--")) {
            options_ended = true;
        } else if (!find_option(options, extra, argument, &option, error)) {
            return false;
        } else if (option.flag) {
            if (equals) return md_fail(error, "--%s takes no value", option.name);
            *option.flag = true;
        } else {
            if (option.value == &options->file && options->file) return md_fail(error, "give only one settings file");
            const char *value = equals ? equals + 1 : i + 1 < argc ? argv[++i] : "";
            if (!*value || (!equals && !strncmp(value, "--", 2)))
                return md_fail(error, "%.100s needs a value; --help shows what is expected", argument);
            *option.value = value;
        }
    }
    return true;
}

bool md_put_output(md_sheet *sheet, const char *address, md_source source, md_error *error) {
    const md_key *key = md_key_named("output", "to");
    address = md_value_read(key, address, nullptr, &sheet->arena, error);
    if (!address) return md_fail(error, "%s: %s", source.place, error->text);
    if (!strcmp(address, key->blank)) return true;
    char *path = md_format("output %s.to", address);
    bool ok = md_sheet_put(sheet, path, address, source, nullptr, error);
    free(path);
    return ok;
}

static bool put_assignment(md_sheet *sheet, const char *assignment, md_source source, md_error *error) {
    const char *equals = strchr(assignment, '=');
    if (!equals) return md_fail(error, "--set takes SECTION.KEY=VALUE, not \"%.100s\"", assignment);
    const char *path = md_arena_text(&sheet->arena, assignment, equals - assignment);
    return md_sheet_put(sheet, path, equals + 1, source, nullptr, error);
}

bool md_options_put(const md_options *options, md_sheet *sheet, md_error *error) {
    md_buffer ports = {};
    bool ok = true;
    for (int i = 0; ok && i < options->given_count; i++) {
        const setting_option *option = options->given[i].option;
        const char *value = options->given[i].value;
        md_source source = {MD_FROM_OPTION, .place = option->name};
        if (is_named(option->name, "--osc-in")) {
            md_buffer_printf(&ports, ports.size ? ", %s" : "%s", value);
            value = md_buffer_text(&ports);
        }
        if (option->key)
            ok = md_sheet_put(sheet, option->key, value, source, nullptr, error);
        else
            ok = (is_named(option->name, "--set") ? put_assignment : md_put_output)(sheet, value, source, error);
    }
    md_buffer_free(&ports);
    return ok;
}

void md_options_free(md_options *options) { free(options->given); }
