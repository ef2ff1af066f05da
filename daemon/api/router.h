/* Which path does what, and the right that each takes. */
#pragma once
#include "daemon/net/server.h"

void md_route_request(md_connection *connection);
/* What a WebSocket at this path is for; nullptr once the request has been refused. */
const md_socket_role *md_route_socket(md_connection *connection);
