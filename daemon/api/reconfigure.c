/* `set` and `reload`: new settings are made on a worker thread, and take over between two packets. */
#include "daemon/api/request.h"
#include "daemon/system/notify.h"
#include "proto/json_reader.h"
#include "proto/number.h"

static void take_over(md_request *request, const char *done) {
    md_bridge *bridge = request->bridge;
    md_error restart;
    if (!request->settings) {
        request->status = MD_BAD_REQUEST;
        return;
    }
    if (md_settings_need_restart(bridge->started, request->settings, &restart))
        MD_ANSWER(request, MD_DONE, "%s; %s", done, restart.text);
    else
        MD_ANSWER(request, MD_DONE, "%s", done);
    bridge->stopping ? md_settings_release(request->settings) : md_bridge_configure(bridge, request->settings);
}

static bool check_set(md_request *request) {
    const cJSON *value = md_member(request->arguments, "value");
    return (md_member_text(request->arguments, "key") && value && !cJSON_IsObject(value)) ||
           MD_ANSWER(request, MD_BAD_REQUEST, "set takes a key, such as stroke.gate, and a value");
}

/* As it would stand in the settings file. */
static void add_value(md_buffer *text, const cJSON *value) {
    if (cJSON_IsString(value)) md_buffer_add_text(text, value->valuestring);
    if (cJSON_IsBool(value)) md_buffer_add_text(text, cJSON_IsTrue(value) ? "true" : "false");
    if (cJSON_IsNumber(value))
        text->size = md_print_exact(md_buffer_reserve(text, MD_NUMBER_BYTES), value->valuedouble) - text->data;
    for (const cJSON *item = value->child; item; item = item->next) {
        add_value(text, item);
        if (item->next) md_buffer_add_text(text, ",");
    }
}

static void set(md_request *request) {
    const cJSON *value = md_member(request->arguments, "value");
    md_buffer text = {};
    add_value(&text, value);
    request->settings = md_config_set(request->bridge->config, md_member_text(request->arguments, "key"),
                                      cJSON_IsNull(value) ? nullptr : md_buffer_text(&text), request->way != MD_BY_OSC,
                                      &request->message);
    md_buffer_free(&text);
}

static void end_set(md_request *request) { take_over(request, request->way == MD_BY_OSC ? "set" : "set and saved"); }

static bool begin_reload(md_request *) {
    md_notify("RELOADING=1");
    return true;
}

static void reload(md_request *request) {
    request->settings = md_config_read(request->bridge->config, true, &request->message);
}

static void end_reload(md_request *request) {
    for (int i = 0; request->settings && i < request->settings->warnings.count; i++)
        md_log(MD_WARNING, "%s", request->settings->warnings.items[i]);
    take_over(request, "reloaded the settings");
    if (request->status == MD_DONE)
        md_log(MD_INFO, "%s", request->message.text);
    else
        md_log(MD_ERROR, "the old settings stay in force: %s", request->message.text);
    md_notify("READY=1");
}

const md_command md_set_command = {"set", {"key", "value"}, check_set, set, end_set};
const md_command md_reload_command = {"reload", {}, begin_reload, reload, end_reload};
