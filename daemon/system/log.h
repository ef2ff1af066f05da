/* The log, on standard error. Control characters in a message are escaped, so a device's text cannot forge a line. */
#pragma once

/* The priorities of syslog and the journal. */
typedef enum : int { MD_ERROR = 3, MD_WARNING = 4, MD_INFO = 6 } md_priority;

[[gnu::format(printf, 2, 3)]] void md_log(md_priority priority, const char *format, ...);

/* Between these two a thread does the writing, so that a log reader that blocks delays nobody. */
void md_log_start(void);
void md_log_stop(void);

/* Lets a few lines of one kind through at once, and then one now and again. All zeros is a fresh one. */
typedef struct {
    double spent_until_s;
    unsigned long left_out;
} md_log_limit;

[[gnu::format(printf, 4, 5)]] void md_log_limited(md_log_limit *limit, double now_s, md_priority priority,
                                                  const char *format, ...);
