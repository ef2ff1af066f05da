/* The calls that only Linux has, each with a portable path beside it. */
#pragma once
#include "proto/osc_writer.h"
#include <uv.h>

/* Sends datagrams that lie end to end in `bytes`, without waiting; `to` is nullptr if the socket is connected.
 * Returns how many failed, and why in *error. */
size_t md_send_datagrams(uv_udp_t *socket, const struct sockaddr *to, const char *bytes, const md_datagram *datagrams,
                         size_t count, int *error);
/* How many datagrams the kernel has dropped because the socket's buffer was full; 0 where it does not say. */
uint64_t md_kernel_drops(const uv_udp_t *socket);
