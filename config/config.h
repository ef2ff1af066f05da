/* Where settings come from: defaults, a recording, the file, values saved by `set`, and the command line.
 * Its calls read and write files, so the daemon makes them on a worker thread, one at a time. */
#pragma once
#include "config/settings.h"

/* What systemd/motiond.service runs with. */
#define MD_SERVICE_FILE "/etc/motiond.conf"
#define MD_SERVICE_STATE_DIR "/var/lib/motiond"

typedef struct md_config md_config;

/* An option of one command. A list of them ends with a row of zeros. */
typedef struct {
    const char *name;   /* without the dashes */
    const char **value; /* receives its text */
    bool *flag;         /* instead, for an option that takes none */
} md_option;

/* Reads a command's arguments; argv[0] is its name. `extra` may be nullptr. `operand` receives the one argument that is
 * not an option, if any; with nullptr there must be none. Returns nullptr on a mistake. */
md_config *md_config_new(int argc, char **argv, const md_option *extra, const char **operand, md_error *error);
void md_config_free(md_config *config);

/* For a command that only looks: md_config_read then writes nothing in the state folder. */
void md_config_only_look(md_config *config);
/* The same for `status`. Unless the user named a file or a state folder, it takes those of the systemd service that is
 * running: the user's own, else the system's. */
void md_config_look_at_service(md_config *config);

/* These return new settings for the caller to release, or nullptr with nothing changed. */

/* Reads the file, and with `saved` the values that `set` left in the state folder. It is also the reload. */
const md_settings *md_config_read(md_config *config, bool saved, md_error *error);
/* Changes one SECTION.KEY; a value of nullptr takes the change back. Without `save`, only a filter's key is allowed. */
const md_settings *md_config_set(md_config *config, const char *key, const char *value, bool save, md_error *error);
/* Puts a text from md_settings_add_pipeline under the file and the options. */
const md_settings *md_config_recorded(md_config *config, const char *text, md_error *error);
