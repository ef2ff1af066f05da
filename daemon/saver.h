/* Keeps what the pipeline remembers in the state folder, from one run to the next. */
#pragma once
#include "daemon/bridge.h"

typedef struct md_saver md_saver;

/* Gives the pipeline what the last run saved. */
md_saver *md_saver_new(md_bridge *bridge);
/* Saves within moments, rather than at the next half minute. */
void md_saver_hurry(md_saver *saver);
/* Saves one last time. */
void md_saver_stop(md_saver *saver);
void md_saver_free(md_saver *saver);
