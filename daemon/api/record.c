/* `record`: starts and stops a recording in the recordings folder. */
#include "daemon/api/files.h"
#include "daemon/api/request.h"
#include "proto/json_reader.h"
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static bool stop(md_request *request) {
    const char *file = request->bridge->recording.file;
    if (!file) return MD_ANSWER(request, MD_CONFLICT, "nothing is being recorded");
    MD_ANSWER(request, MD_DONE, "%s", md_file_name(file));
    md_bridge_clock(request->bridge);
    md_bridge_stop_recording(request->bridge);
    return false;
}

static bool begin(md_request *request) {
    md_bridge *bridge = request->bridge;
    const char *action = md_member_text(request->arguments, "action");
    if (action && !strcmp(action, "stop")) return stop(request);
    if (!action || strcmp(action, "start"))
        return MD_ANSWER(request, MD_BAD_REQUEST, "the action must be start or stop");
    if (bridge->recording.file)
        return MD_ANSWER(request, MD_CONFLICT, "%s is being recorded: stop that first",
                         md_file_name(bridge->recording.file));

    const cJSON *given = md_member(request->arguments, "name");
    char made[40];
    const char *name = cJSON_GetStringValue(given);
    if (cJSON_IsNumber(given))
        snprintf(made, sizeof made, "%.15g", given->valuedouble);
    else
        strftime(made, sizeof made, "%Y-%m-%d_%H-%M-%S", localtime_r(&(time_t){time(nullptr)}, &(struct tm){}));
    if (!name || !*name) name = made;
    if (!md_is_file_name(name))
        return MD_ANSWER(request, MD_BAD_REQUEST, "a recording's name has no slash, and does not start with a dot");
    const char *ending = strrchr(name, '.');
    request->path = md_format("%s/recordings/%s%s", bridge->started->state_dir, name,
                              ending && !strcmp(ending, ".jsonl") ? "" : ".jsonl");
    return true;
}

static void create(md_request *request) {
    char *folder = md_format("%s/recordings", request->bridge->started->state_dir);
    mkdir(folder, 0700);
    free(folder);
    request->status = access(request->path, F_OK) ? 500 : MD_CONFLICT;
    request->descriptor = md_recording_create(request->path, &request->message);
}

static void end(md_request *request) {
    if (request->descriptor < 0) return;
    MD_ANSWER(request, MD_DONE, "%s", md_file_name(request->path));
    if (request->bridge->stopping)
        close(request->descriptor);
    else
        md_bridge_start_recording(request->bridge, request->descriptor, request->path);
}

const md_command md_record_command = {"record", {"action", "name"}, begin, create, end};
