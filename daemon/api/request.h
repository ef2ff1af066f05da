/* One command on its way, and the commands that touch files. */
#pragma once
#include "daemon/net/server.h"

typedef enum : int { MD_BY_SIGNAL, MD_BY_OSC, MD_BY_STREAM, MD_BY_HTTP } md_way;

typedef struct md_request {
    struct md_request *next;
    md_bridge *bridge;
    md_way way;
    md_connection *connection; /* held, for the ways that have one */
    const char *command;
    cJSON *arguments; /* with the key "command" */
    const struct md_command *row;

    int status; /* as in HTTP */
    md_error message;
    /* From the worker thread to the loop. */
    const md_settings *settings;
    char *path;
    int descriptor;
} md_request;

/* A command that touches files runs in steps, one command at a time: `begin` and `end` on the loop, and `work` between
 * them on a worker thread. The last two are left out if `begin` returns false. */
typedef struct md_command {
    const char *name;
    const char *arguments[4]; /* in their order over OSC */
    bool (*begin)(md_request *request);
    void (*work)(md_request *request);
    void (*end)(md_request *request);
} md_command;

/* Sets the request's answer, and is false. */
#define MD_ANSWER(request, code, ...) ((request)->status = (code), md_fail(&(request)->message, __VA_ARGS__))

extern const md_command md_set_command, md_reload_command, md_record_command;
