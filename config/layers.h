/* Every source of settings, laid over one another. */
#pragma once
#include "config/changes.h"

#define MD_DEFAULT_OUTPUT "127.0.0.1:9000"

typedef struct {
    md_sheet recorded, options;
    md_settings_file file;
    cJSON *saved, *set; /* changes: those in the state folder, and those of this run */
    bool names_outputs; /* --osc-out was given */
    const char *state_dir;
} md_layers;

/* New settings, or nullptr on a mistake. */
md_settings *md_layers_resolve(const md_layers *layers, md_error *error);
/* The same, but a change that is damaged or no longer fits is marked as ignored, with a warning in the settings. */
md_settings *md_layers_salvage(md_layers *layers, md_error *error);
/* Frees what `dropped` does not share with `kept`. */
void md_layers_free(md_layers *dropped, const md_layers *kept);
