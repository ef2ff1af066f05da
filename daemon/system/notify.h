/* Tells systemd how the daemon is doing, as sd_notify(3) describes. Without systemd, nothing happens. */
#pragma once

/* Never waits. `state` is such as "READY=1"; "RELOADING=1" is given the time stamp that systemd wants with it. */
void md_notify(const char *state);
/* How long systemd waits for "WATCHDOG=1", so send it at least twice in that time. 0 if it does not. */
double md_watchdog_period_s(void);
