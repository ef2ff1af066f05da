/* Preloaded into the daemon, this logs each turn of its loop that is the longest since TURNS_AFTER_S. It counts the
 * thread's CPU time, so that what the machine's scheduler adds is left out. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <time.h>

static double clock_s(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int epoll_wait(int epfd, struct epoll_event *events, int maxevents, int timeout) {
    static thread_local double from_s, last_s, longest_s;
    const char *after = from_s ? nullptr : getenv("TURNS_AFTER_S");
    if (after) from_s = clock_s(CLOCK_MONOTONIC) + strtod(after, nullptr);
    double now_s = clock_s(CLOCK_THREAD_CPUTIME_ID);
    if (now_s - last_s > longest_s && clock_s(CLOCK_MONOTONIC) > from_s) {
        longest_s = now_s - last_s;
        fprintf(stderr, "longest turn: %f ms\n", 1000 * longest_s);
    }
    last_s = now_s;
    return epoll_pwait(epfd, events, maxevents, timeout, nullptr);
}
