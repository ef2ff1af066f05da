#include "daemon/system/log.h"
#include "daemon/system/spool.h"
#include "proto/memory.h"
#include "proto/text.h"
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr size_t MOST_WAITING_BYTES = 256 * 1024;
constexpr int LAST_WORDS_MS = 500;

static md_spool *spool;
static bool to_journal;
static atomic_ulong lines_lost;

void md_log_start(void) {
    struct stat status;
    const char *journal = getenv("JOURNAL_STREAM");
    if (journal && !fstat(STDERR_FILENO, &status)) {
        char *ours = md_format("%llu:%llu", (unsigned long long)status.st_dev, (unsigned long long)status.st_ino);
        to_journal = !strcmp(journal, ours);
        free(ours);
    }
    spool = md_spool_open(STDERR_FILENO, MOST_WAITING_BYTES, 0);
}

void md_log_stop(void) {
    md_spool_close(spool, LAST_WORDS_MS);
    spool = nullptr;
}

static void add_line(md_buffer *out, md_priority priority, const char *message) {
    if (to_journal)
        md_buffer_printf(out, "<%d>", priority);
    else
        md_buffer_add_text(out, priority == MD_WARNING ? "motiond: warning: " : "motiond: ");
    md_add_printable(out, message);
    md_buffer_add_text(out, "\n");
}

void md_log(md_priority priority, const char *format, ...) {
    char message[2048];
    md_buffer lines = {};
    unsigned long lost = atomic_exchange(&lines_lost, 0);
    snprintf(message, sizeof message, "%lu lines were left out of this log, whose reader was too slow", lost);
    if (lost) add_line(&lines, MD_WARNING, message);

    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    add_line(&lines, priority, message);
    if (spool) {
        md_spool_retry(spool); /* a disk that was full may have room again */
        if (md_spool_add(spool, lines.data, lines.size)) lines_lost += lost + 1;
    } else {
        fwrite(lines.data, 1, lines.size, stderr);
    }
    md_buffer_free(&lines);
}

void md_log_limited(md_log_limit *limit, double now_s, md_priority priority, const char *format, ...) {
    constexpr double LINE_S = 2;
    constexpr int BURST = 5;
    if (limit->spent_until_s > now_s + (BURST - 1) * LINE_S) {
        limit->left_out++;
        return;
    }
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    md_log(priority, limit->left_out ? "%s (and %lu more like it)" : "%s", message, limit->left_out);
    *limit = (md_log_limit){.spent_until_s = (limit->spent_until_s > now_s ? limit->spent_until_s : now_s) + LINE_S};
}
