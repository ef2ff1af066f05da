/* The log, on standard error. Control characters in a message are escaped, so a device's text cannot forge a line. */
#pragma once

/* The priorities of syslog and the journal. */
typedef enum : int { MD_ERROR = 3, MD_WARNING = 4, MD_INFO = 6 } md_priority;

[[gnu::format(printf, 2, 3)]] void md_log(md_priority priority, const char *format, ...);

/* Between these two a thread does the writing, so that a log reader that blocks delays nobody. */
void md_log_start(void);
void md_log_stop(void);
