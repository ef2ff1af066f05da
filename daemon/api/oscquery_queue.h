/* What waits to go to one OSCQuery client. If the client falls behind, its oldest samples are dropped. */
#pragma once
#include "daemon/net/server.h"

/* All zeros is empty. */
typedef struct {
    md_buffer messages, notes;
    double trim_at_s;
    size_t trim_at_bytes;
} md_client_queue;

typedef enum : uint8_t { MD_QUEUED_SAMPLE, MD_QUEUED_EVENT, MD_QUEUED_TEXT } md_queued_kind;

void md_client_queue_add(md_client_queue *queue, md_queued_kind kind, const void *bytes, size_t size, double now_s);
/* Writes what the client takes now, and disconnects one too slow even for the events. */
void md_client_queue_write(md_client_queue *queue, md_connection *connection);
void md_client_queue_free(md_client_queue *queue);
