#include "daemon/system/spool.h"
#include "proto/memory.h"
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
#include <uv.h>

struct md_spool {
    int descriptor, gather_ms;
    size_t limit_bytes;
    pthread_t thread;
    uv_mutex_t lock; /* guards all below, and is never held while writing */
    uv_cond_t changed;
    md_buffer waiting;
    int failure;
    bool closing, finished, abandoned;
};

static int write_all(int descriptor, const md_buffer *bytes) {
    for (size_t done = 0; done < bytes->size;) {
        ssize_t written = write(descriptor, bytes->data + done, bytes->size - done);
        if (written >= 0)
            done += written;
        else if (errno == EAGAIN) /* whoever shares the descriptor has made it non-blocking */
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

static void destroy(md_spool *spool) {
    uv_cond_destroy(&spool->changed);
    uv_mutex_destroy(&spool->lock);
    md_buffer_free(&spool->waiting);
    free(spool);
}

static void *run(void *argument) {
    md_spool *spool = argument;
    md_buffer writing = {};
    uv_mutex_lock(&spool->lock);
    while (spool->waiting.size || !spool->closing) {
        while (!spool->waiting.size && !spool->closing) uv_cond_wait(&spool->changed, &spool->lock);
        if (spool->gather_ms && !spool->closing)
            (void)uv_cond_timedwait(&spool->changed, &spool->lock, spool->gather_ms * 1'000'000ULL);
        md_buffer taken = spool->waiting;
        spool->waiting = (md_buffer){writing.data, 0, writing.capacity};
        writing = taken;
        int failure = spool->failure;
        uv_mutex_unlock(&spool->lock);
        if (!failure) failure = write_all(spool->descriptor, &writing);
        uv_mutex_lock(&spool->lock);
        spool->failure = failure;
    }
    uv_mutex_unlock(&spool->lock);
    md_buffer_free(&writing);
    if (spool->descriptor > STDERR_FILENO) close(spool->descriptor);

    uv_mutex_lock(&spool->lock);
    bool abandoned = spool->abandoned;
    spool->finished = true;
    uv_cond_broadcast(&spool->changed);
    uv_mutex_unlock(&spool->lock);
    if (abandoned) destroy(spool);
    return nullptr;
}

md_spool *md_spool_open(int descriptor, size_t limit_bytes, int gather_ms) {
    md_spool *spool = md_alloc(sizeof *spool);
    *spool = (md_spool){.descriptor = descriptor, .gather_ms = gather_ms, .limit_bytes = limit_bytes};
    bool ready = !uv_mutex_init(&spool->lock) && !uv_cond_init(&spool->changed) &&
                 !pthread_create(&spool->thread, nullptr, run, spool);
    return md_must(ready ? spool : nullptr);
}

int md_spool_add(md_spool *spool, const void *bytes, size_t size) {
    uv_mutex_lock(&spool->lock);
    int failure = spool->failure ? spool->failure : spool->waiting.size + size > spool->limit_bytes ? ENOBUFS : 0;
    if (!failure && !spool->waiting.size) uv_cond_signal(&spool->changed);
    if (!failure) md_buffer_add(&spool->waiting, bytes, size);
    uv_mutex_unlock(&spool->lock);
    return failure;
}

void md_spool_retry(md_spool *spool) {
    uv_mutex_lock(&spool->lock);
    spool->failure = 0;
    uv_mutex_unlock(&spool->lock);
}

void md_spool_close(md_spool *spool, int wait_ms) {
    pthread_t thread = spool->thread;
    uv_mutex_lock(&spool->lock);
    spool->closing = true;
    uv_cond_broadcast(&spool->changed);
    for (int timed_out = !wait_ms; !spool->finished && !timed_out;)
        timed_out = uv_cond_timedwait(&spool->changed, &spool->lock, wait_ms * 1'000'000ULL);
    bool finished = spool->finished;
    spool->abandoned = !finished;
    uv_mutex_unlock(&spool->lock);
    finished ? pthread_join(thread, nullptr) : pthread_detach(thread);
    if (finished) destroy(spool);
}
