/* Files from the disk: the user's sketches and the recordings. Worker threads do the reading. */
#pragma once
#include "daemon/net/server.h"

void md_send_sketch(md_connection *connection);
void md_send_recording(md_connection *connection);
void md_send_recordings(md_connection *connection);

/* Whether this can only name a visible file directly inside a folder. */
bool md_is_file_name(const char *name);
const char *md_file_name(const char *path);
