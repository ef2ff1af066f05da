/* Announces the ports through Avahi, when it runs; never one that is bound to loopback. */
#pragma once
#include "daemon/bridge.h"

typedef struct md_announcer md_announcer;

md_announcer *md_announcer_new(md_bridge *bridge);
/* Once a second, from the moment the listeners are open: follows them and the settings. */
void md_announcer_update(md_announcer *announcer);
/* Frees it, at the latest when the loop has run dry. */
void md_announcer_close(md_announcer *announcer);
