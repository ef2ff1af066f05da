#include "daemon/api/commands.h"
#include "daemon/api/request.h"
#include "daemon/net/http.h"
#include "daemon/output/destinations.h"
#include "daemon/output/feeds.h"
#include "daemon/saver.h"
#include "proto/json_reader.h"
#include "proto/text.h"
#include <stdio.h>
#include <stdlib.h>

constexpr int MOST_WAITING = 256;

struct md_commands {
    md_request *first, *last; /* of those that touch files; the first is being worked on */
    int waiting;
    uv_work_t work;
};

md_commands *md_commands_new(void) { return md_alloc(sizeof(md_commands)); }

static bool run_in_pipeline(md_request *request) {
    md_bridge *bridge = request->bridge;
    if (bridge->recording.recorder) md_recorder_command(bridge->recording.recorder, request->arguments, bridge->now_s);
    request->status = md_pipeline_command(bridge->pipeline, request->arguments, bridge->now_s, &request->message);
    return false;
}

static bool calibrate(md_request *request) {
    md_saver_hurry(request->bridge->saver);
    return run_in_pipeline(request);
}

static const md_command *find(const char *name) {
    static const md_command recenter = {"recenter", {"device"}, .begin = run_in_pipeline};
    static const md_command reset = {"reset", {"device"}, .begin = run_in_pipeline};
    static const md_command pose = {"calibrate", {"rig", "pose"}, .begin = calibrate};
    static const md_command target = {"target", {"rig", "bone", "position", "quaternion"}, .begin = run_in_pipeline};
    static const md_command *const all[] = {
        &recenter, &reset, &pose, &target, &md_record_command, &md_set_command, &md_reload_command};
    for (size_t i = 0; i < MD_COUNT(all); i++)
        if (!strcmp(all[i]->name, name)) return all[i];
    return nullptr;
}

bool md_is_command(const char *name) { return find(name); }

static void reply_in_json(const md_request *request, const char *command, const char *message) {
    cJSON *reply = cJSON_CreateObject();
    cJSON_AddStringToObject(reply, "reply", command);
    cJSON_AddBoolToObject(reply, "ok", request->status == MD_DONE);
    cJSON_AddStringToObject(reply, request->status == MD_DONE ? "message" : "error", message);
    if (request->way == MD_BY_HTTP) {
        md_http_send_json(request->connection, request->status, reply);
        return;
    }
    char *text = cJSON_PrintUnformatted(reply);
    if (request->connection->wsi) md_feeds_tell(request->connection, text);
    cJSON_free(text);
    cJSON_Delete(reply);
}

static void finish(md_request *request) {
    md_arena arena = {};
    const char *command = md_utf8(&arena, request->command), *message = md_utf8(&arena, request->message.text);
    md_atom reply[] = {{.kind = MD_ATOM_TEXT, .text = command},
                       {.kind = MD_ATOM_BOOLEAN, .number = request->status == MD_DONE},
                       {.kind = MD_ATOM_TEXT, .text = message}};
    if (request->way == MD_BY_OSC)
        md_destinations_tell(request->bridge->destinations, "/motiond/reply", reply, MD_COUNT(reply));
    if (request->connection) {
        reply_in_json(request, command, message);
        md_connection_release(request->connection);
    }
    md_arena_free(&arena);
    cJSON_Delete(request->arguments);
    free(request->path);
    free(request);
}

static void start_next(md_commands *commands);

static void work(uv_work_t *handle) {
    md_request *request = handle->data;
    request->row->work(request);
}

static void finish_first(md_commands *commands) {
    md_request *request = commands->first;
    commands->first = request->next;
    commands->waiting--;
    finish(request);
}

static void worked(uv_work_t *handle, int) {
    md_request *request = handle->data;
    md_commands *commands = request->bridge->commands;
    md_bridge_clock(request->bridge);
    request->row->end(request);
    finish_first(commands);
    start_next(commands);
}

static void start_next(md_commands *commands) {
    for (md_request *request; (request = commands->first); finish_first(commands)) {
        if (request->bridge->stopping) MD_ANSWER(request, 503, "the daemon is stopping");
        if (request->bridge->stopping || !request->row->begin(request)) continue;
        commands->work.data = request;
        uv_queue_work(&request->bridge->loop, &commands->work, work, worked);
        return;
    }
}

/* Takes over `arguments`. */
static md_request *new_request(md_bridge *bridge, md_way way, md_connection *connection, const char *command,
                               cJSON *arguments) {
    cJSON *name = cJSON_CreateString(command);
    while (md_member(arguments, "command")) cJSON_DeleteItemFromObjectCaseSensitive(arguments, "command");
    cJSON_AddItemToObject(arguments, "command", name);
    md_request *request = md_alloc(sizeof *request);
    *request = (md_request){.bridge = bridge,
                            .way = way,
                            .connection = connection ? md_connection_hold(connection) : nullptr,
                            .command = name->valuestring,
                            .arguments = arguments,
                            .row = find(command)};
    return request;
}

/* A misspelt argument must not turn a command for one device into one for all. */
static const char *unknown_argument(const md_request *request) {
    for (const cJSON *argument = request->arguments->child; argument; argument = argument->next) {
        bool known = !strcmp(argument->string, "command");
        for (size_t i = 0; i < MD_COUNT(request->row->arguments) && request->row->arguments[i]; i++)
            known |= !strcmp(argument->string, request->row->arguments[i]);
        if (!known) return argument->string;
    }
    return nullptr;
}

/* Runs it, unless it has its answer already. */
static void submit(md_request *request) {
    md_commands *commands = request->bridge->commands;
    if (request->status) {
        finish(request);
        return;
    }
    if (!request->row) {
        MD_ANSWER(request, MD_NOT_FOUND,
                  "there is no command \"%s\": try recenter, reset, calibrate, target, record, set or reload",
                  request->command);
    } else if (unknown_argument(request)) {
        MD_ANSWER(request, MD_BAD_REQUEST, "%s takes no argument \"%s\"", request->command, unknown_argument(request));
    } else if (!request->row->work) {
        request->row->begin(request);
    } else if (commands->waiting == MOST_WAITING) {
        MD_ANSWER(request, 503, "too many commands are waiting for the disk");
    } else {
        *(commands->first ? &commands->last->next : &commands->first) = request;
        commands->last = request;
        if (!commands->waiting++) start_next(commands);
        return;
    }
    finish(request);
}

/* A float32 stands for the short decimal that the user typed. */
static cJSON *atom_to_json(const md_atom *atom) {
    if (atom->kind == MD_ATOM_BOOLEAN) return cJSON_CreateBool(atom->number != 0);
    if (atom->text) return atom->kind == MD_ATOM_TEXT ? cJSON_CreateString(atom->text) : cJSON_CreateNull();
    char digits[32];
    snprintf(digits, sizeof digits, "%.7g", atom->number);
    return cJSON_CreateNumber(atom->number == rint(atom->number) ? atom->number : strtod(digits, nullptr));
}

void md_command_from_osc(md_bridge *bridge, const md_osc_command *command, md_origin origin) {
    /* A page may open the sensors' WebSocket, so that is no way in for commands. */
    if (origin.transport != MD_OVER_UDP || !md_may_command_by_osc(&bridge->access, origin.host)) {
        md_refusals_add(&bridge->refusals, MD_REFUSED_ACCESS, origin.host,
                        origin.transport == MD_OVER_UDP
                            ? "OSC commands are taken from this machine only: add the host to access.control"
                            : "commands go to /stream, not to the WebSocket that sensors publish on",
                        bridge->now_s);
        return;
    }
    md_request *request = new_request(bridge, MD_BY_OSC, nullptr, command->name, cJSON_CreateObject());
    const md_atom *next = command->arguments, *end = next + command->argument_count;
    for (size_t i = 0; request->row && i < MD_COUNT(request->row->arguments) && next < end; i++) {
        const char *name = request->row->arguments[i];
        if (!name) break;
        int count = !strcmp(name, "position") ? 3 : !strcmp(name, "quaternion") ? 4 : 0;
        cJSON *value = count ? cJSON_CreateArray() : atom_to_json(next++);
        for (; count && next < end; count--) cJSON_AddItemToArray(value, atom_to_json(next++));
        cJSON_AddItemToObject(request->arguments, name, value);
    }
    if (request->row && next < end) MD_ANSWER(request, MD_BAD_REQUEST, "%s has too many arguments", command->name);
    submit(request);
}

static void from_json(md_connection *connection, md_way way, const char *command, const char *text, size_t size) {
    md_bridge *bridge = connection->bridge;
    md_bridge_clock(bridge);
    const cJSON *tree = md_json_read(&bridge->decoder, text, size);
    if (!command) command = md_member_text(tree, "command");
    md_request *request = new_request(bridge, way, connection, command ? command : "",
                                      cJSON_IsObject(tree) ? cJSON_Duplicate(tree, true) : cJSON_CreateObject());
    const char *refusal = md_access_refusal(&bridge->access, &connection->credentials, MD_TO_COMMAND);
    if (refusal)
        md_refusals_add(&bridge->refusals, MD_REFUSED_ACCESS, connection->credentials.peer, refusal, bridge->now_s);
    if (refusal)
        MD_ANSWER(request, 401, "%s", refusal);
    else if (!tree)
        MD_ANSWER(request, MD_BAD_REQUEST, "%s", bridge->decoder.error.text);
    else if (!cJSON_IsObject(tree) || !command)
        MD_ANSWER(request, MD_BAD_REQUEST, "a command is a JSON object, such as {\"command\": \"recenter\"}");
    submit(request);
}

void md_command_from_stream(md_connection *connection, const char *bytes, size_t size, bool) {
    from_json(connection, MD_BY_STREAM, nullptr, bytes, size);
}

void md_command_from_http(md_connection *connection) {
    const md_buffer *body = &connection->incoming;
    from_json(connection, MD_BY_HTTP, connection->path + strlen("/api/"), body->size ? body->data : "{}",
              body->size ? body->size : 2);
}

void md_command_reload(md_bridge *bridge) {
    submit(new_request(bridge, MD_BY_SIGNAL, nullptr, "reload", cJSON_CreateObject()));
}
