/* Commands. Whichever way one comes, it becomes the same JSON object, and is run by the same code. */
#pragma once
#include "daemon/net/server.h"

typedef struct md_commands md_commands;

/* The caller frees it, once the loop has run dry. */
md_commands *md_commands_new(void);
bool md_is_command(const char *name);

void md_command_from_osc(md_bridge *bridge, const md_osc_command *command, md_origin origin);
void md_command_from_stream(md_connection *connection, const char *bytes, size_t size, bool is_binary);
void md_command_from_http(md_connection *connection);
/* For SIGHUP. */
void md_command_reload(md_bridge *bridge);
