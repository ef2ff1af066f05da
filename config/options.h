/* The options that give settings. */
#pragma once
#include "config/config.h"
#include "config/sheet.h"

typedef struct {
    const char *file, *state_dir; /* or nullptr */
    bool names_outputs;           /* --osc-out was given */
    struct md_given_option *given;
    int given_count;
} md_options;

/* As md_config_new. The options borrow the arguments' text. */
[[nodiscard]] bool md_options_read(md_options *options, int argc, char **argv, const md_option *extra,
                                   const char **operand, md_error *error);
[[nodiscard]] bool md_options_put(const md_options *options, md_sheet *sheet, md_error *error);
void md_options_free(md_options *options);
/* Adds the output that --osc-out or the default stands for, which is named after its address. */
[[nodiscard]] bool md_put_output(md_sheet *sheet, const char *address, md_source source, md_error *error);
