/* Picks the command, and answers --help and --version. */
#include "config/words.h"
#include "daemon/run.h"
#include "daemon/system/log.h"
#include <stdio.h>

#define SETTINGS_HELP                                                                                                  \
    "  -c, --config FILE         Read settings from an INI file; options win over it\n"                                \
    "  --set SECTION.KEY=VALUE   Change one setting; repeatable\n"                                                     \
    "  --filters LIST            Results to add, or none (gravity,orientation,intensity,stroke,ik)\n"
#define STATE_HELP                                                                                                     \
    "  --state-dir DIR           Token, saved values and recordings ($STATE_DIRECTORY, else ~/.local/state/motiond)\n"

typedef struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *arguments, *summary, *options;
} command;

static const command bridge = {
    nullptr, md_run_bridge, "[options]", "Bridge R-IoT sensors and CoMote phones to OSC and WebSocket",
    "  --osc-in [HOST:]PORT      Listen for OSC, or none; repeatable (8000 and 8888)\n"
    "  --osc-out HOST:PORT       Send OSC, or none; repeatable (127.0.0.1:9000)\n"
    "  --http [HOST:]PORT        WebSocket, dashboard and API, or none (8901)\n"
    "  --oscquery [HOST:]PORT    OSCQuery, or none (the HTTP port + 1)\n"
    "  --https [HOST:]PORT       HTTPS, for a phone's browser, or none (the HTTP port + 2)\n" SETTINGS_HELP STATE_HELP
    "  --record FILE             Record the input\n"
    "  --www DIR                 Serve your own pages under /www/\n"
    "  --version                 Print the version\n"};

static const command commands[] = {
    {"process", md_run_process, "FILE [options]", "Run a recording through the filters, to standard output",
     "  FILE                      A recording, or - for standard input\n"
     "  --format json|csv|bvh     A JSON frame a line, a table, or a body's motion (json)\n"
     "  --api LAYOUT              v3, riot-v2-array or riot-v1-array (v3)\n"
     "  --device SOURCE/ID        Write only this device or rig\n" SETTINGS_HELP},
    {"replay", md_run_replay, "FILE --to URL [options]", "Send a recording with its own timing",
     "  --to URL                  udp://HOST:PORT or ws://HOST:PORT\n"
     "  --speed FACTOR            Faster or slower (1)\n"
     "  --loop                    Start again at the end\n"},
    {"simulate", md_run_simulate, "--to URL [options]", "Send made-up dancers",
     "  --to URL                  udp://HOST:PORT, ws://HOST:PORT, or - for JSON lines at full speed\n"
     "  --devices COUNT           How many (1)\n"
     "  --dialect NAME            The firmware or app to imitate, or mixed (comote-v3)\n"
     "  --rate HZ                 Samples a second (100)\n"
     "  --seconds SECONDS         When to stop (never)\n"
     "  --loss SHARE              Packets to lose, as 0.03 or 3% (0)\n"
     "  --jitter MS               Random delay of each packet (0)\n"
     "  --seed NUMBER             The same seed gives the same motion (1)\n"
     "  --body                    One whole dancer, with a sensor on each limb\n"
     "  --truth FILE              Write that dancer's true pose\n"},
    {"status", md_run_status, "[options]", "Print a running daemon's devices, destinations and dashboard link",
     "  --qr                      Also print a code that sets CoMote up in one scan\n"
     "  --http [HOST:]PORT        Where the daemon listens (8901)\n"
     "  -c, --config FILE         The settings file that it runs with\n" STATE_HELP},
    {"check", md_run_check, "[options]", "Validate the settings and print those in force",
     SETTINGS_HELP STATE_HELP "  --example                 Print a settings file that explains every key\n"
                              "  --reference               Print the same as Markdown\n"
                              "  Every other option of the bridge is taken too.\n"},
};

static void print_help(const command *about) {
    printf("Usage: motiond %s%s%s\n%s.\n\n%s", about->name ? about->name : "", about->name ? " " : "", about->arguments,
           about->summary, about->options);
    if (about->name) return;
    puts("\nCommands, each with its own --help:");
    for (size_t i = 0; i < MD_COUNT(commands); i++)
        printf("  motiond %-10s%s\n", commands[i].name, commands[i].summary);
    puts("\nWith no options, point your sensors at this machine and open http://localhost:8901/");
}

static const command *find_command(const char *name) {
    md_guess guess = {.typed = name};
    for (size_t i = 0; i < MD_COUNT(commands); i++) {
        if (!strcmp(name, commands[i].name)) return &commands[i];
        md_guess_offer(&guess, commands[i].name, commands[i].name);
    }
    md_log(MD_ERROR, "unknown command \"%s\"%s; motiond --help lists the commands", name, guess.hint);
    return nullptr;
}

static bool has_option(int argc, char **argv, const char *name) {
    for (int i = 1; i < argc && strcmp(argv[i], "--"); i++)
        if (!strcmp(argv[i], name)) return true;
    return false;
}

int main(int argc, char **argv) {
    bool says_help = argc > 1 && !strcmp(argv[1], "help");
    argc -= says_help;
    argv += says_help;
    bool is_named = argc > 1 && argv[1][0] != '-';
    const command *chosen = is_named ? find_command(argv[1]) : &bridge;
    if (!chosen) return MD_EXIT_USAGE;
    if (says_help || has_option(argc, argv, "--help") || has_option(argc, argv, "-h"))
        print_help(chosen);
    else if (has_option(argc, argv, "--version"))
        puts("motiond " MD_VERSION);
    else
        return chosen->run(argc - is_named, argv + is_named);
    return MD_EXIT_OK;
}
