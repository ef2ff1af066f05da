#include "daemon/system/platform.h"
#include <errno.h>

static socklen_t size_of(const struct sockaddr *address) {
    return !address ? 0 : address->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
}

#ifdef __linux__
#include <linux/sock_diag.h>
#include <netinet/udp.h>

/* A run of equal datagrams crosses the network stack as one, and is cut up at its end. Returns how many were sent. */
static size_t send_run(int descriptor, const struct sockaddr *to, const char *bytes, const md_datagram *datagrams,
                       size_t count) {
    constexpr size_t MOST_SEGMENTS = 64;
    constexpr size_t MOST_BYTES = 60000;
    uint16_t segment = datagrams[0].size;
    size_t run = 0, size = 0;
    /* Only the last may be shorter. */
    while (run < count && run < MOST_SEGMENTS && size == run * segment && datagrams[run].size <= segment &&
           size + datagrams[run].size <= MOST_BYTES)
        size += datagrams[run++].size;
    if (run < 2) return 0;

    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof segment)] = {};
    struct msghdr message = {.msg_name = (void *)to,
                             .msg_namelen = size_of(to),
                             .msg_iov = &(struct iovec){(void *)bytes, size},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    struct cmsghdr header = {.cmsg_len = CMSG_LEN(sizeof segment), .cmsg_level = SOL_UDP, .cmsg_type = UDP_SEGMENT};
    memcpy(control, &header, sizeof header);
    memcpy(control + CMSG_LEN(0), &segment, sizeof segment);
    return sendmsg(descriptor, &message, 0) < 0 ? 0 : run;
}

uint64_t md_kernel_drops(const uv_udp_t *socket) {
    uint32_t figures[SK_MEMINFO_VARS] = {};
    uv_os_fd_t descriptor;
    if (!uv_fileno((const uv_handle_t *)socket, &descriptor))
        getsockopt(descriptor, SOL_SOCKET, SO_MEMINFO, figures, &(socklen_t){sizeof figures});
    return figures[SK_MEMINFO_DROPS];
}
#else
static size_t send_run(int, const struct sockaddr *, const char *, const md_datagram *, size_t) { return 0; }

uint64_t md_kernel_drops(const uv_udp_t *) { return 0; }
#endif

/* A connected socket refuses one send to tell that nothing took an earlier one. */
static bool send_one(int descriptor, const struct sockaddr *to, const char *bytes, size_t size) {
    for (int tries = 0; tries < 2; tries++) {
        if (sendto(descriptor, bytes, size, 0, to, size_of(to)) >= 0) return true;
        if (errno != ECONNREFUSED) break;
    }
    return false;
}

size_t md_send_datagrams(uv_udp_t *socket, const struct sockaddr *to, const char *bytes, const md_datagram *datagrams,
                         size_t count, int *error) {
    uv_os_fd_t descriptor = -1;
    uv_fileno((uv_handle_t *)socket, &descriptor);
    size_t failed = 0;
    while (count) {
        size_t done = send_run(descriptor, to, bytes, datagrams, count);
        if (!done && !send_one(descriptor, to, bytes, datagrams->size)) {
            *error = uv_translate_sys_error(errno);
            failed++;
        }
        done += !done;
        for (count -= done; done--; datagrams++) bytes += datagrams->size;
    }
    return failed;
}
