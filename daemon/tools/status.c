#include "daemon/run.h"
#include "daemon/system/log.h"

int md_run_status(int, char **) {
    md_log(MD_ERROR, "status is not built yet");
    return MD_EXIT_FAILURE;
}
