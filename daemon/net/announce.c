#include "daemon/net/announce.h"

md_announcer *md_announcer_new(md_bridge *) { return nullptr; }
void md_announcer_update(md_announcer *) {}
void md_announcer_close(md_announcer *) {}
