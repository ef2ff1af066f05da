/* Bytes on their way to a file that may be slow or full: a thread of its own does the writing. */
#pragma once
#include <stddef.h>

typedef struct md_spool md_spool;

/* What is added reaches the descriptor within about gather_ms. At most limit_bytes wait. */
md_spool *md_spool_open(int descriptor, size_t limit_bytes, int gather_ms);
/* Never waits. Returns 0, or an errno: ENOBUFS if the bytes do not fit, else why an earlier write failed. */
[[nodiscard]] int md_spool_add(md_spool *spool, const void *bytes, size_t size);
/* Lets it write again after a write has failed. */
void md_spool_retry(md_spool *spool);
/* Waits up to wait_ms for the rest to be written; after that the thread finishes by itself. It closes the descriptor,
 * unless that is a standard one. */
void md_spool_close(md_spool *spool, int wait_ms);
