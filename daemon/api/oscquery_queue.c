#include "daemon/api/oscquery_queue.h"
#include "daemon/net/websocket.h"

constexpr double OLDEST_SAMPLE_S = 1;
constexpr size_t SAMPLES_BYTES = 512 << 10;
constexpr size_t MOST_BYTES = 2 << 20;

/* One for each message. */
typedef struct {
    double time_s;
    uint32_t size;
    bool is_sample;
} note;

void md_client_queue_add(md_client_queue *queue, md_queued_kind kind, const void *bytes, size_t size, double now_s) {
    size_t start = queue->messages.size;
    md_websocket_add(&queue->messages, bytes, size, kind != MD_QUEUED_TEXT);
    md_buffer_add(&queue->notes, &(note){now_s, queue->messages.size - start, kind == MD_QUEUED_SAMPLE}, sizeof(note));
}

static void drop_old_samples(md_client_queue *queue, double now_s) {
    md_buffer *messages = &queue->messages;
    note *notes = (note *)queue->notes.data;
    size_t kept_count = 0, kept_bytes = 0;
    for (size_t i = 0, at = 0; at < messages->size; i++) {
        note message = notes[i];
        at += message.size;
        if (message.is_sample && (now_s - message.time_s > OLDEST_SAMPLE_S || messages->size - at > SAMPLES_BYTES))
            continue;
        memmove(messages->data + kept_bytes, messages->data + at - message.size, message.size);
        kept_bytes += message.size;
        notes[kept_count++] = message;
    }
    messages->size = kept_bytes;
    queue->notes.size = kept_count * sizeof(note);
    queue->trim_at_s = now_s + OLDEST_SAMPLE_S / 2;
    queue->trim_at_bytes = kept_bytes + SAMPLES_BYTES / 2;
}

void md_client_queue_write(md_client_queue *queue, md_connection *connection) {
    if (!queue->messages.size) return;
    double now_s = connection->bridge->now_s;
    if (now_s > queue->trim_at_s || queue->messages.size > queue->trim_at_bytes) drop_old_samples(queue, now_s);
    size_t written = md_websocket_write(connection, queue->messages.data, queue->messages.size), count = 0;
    for (size_t bytes = 0; bytes < written; count++) bytes += ((note *)queue->notes.data)[count].size;
    if (written) md_buffer_drop_front(&queue->messages, written);
    if (written) md_buffer_drop_front(&queue->notes, count * sizeof(note));
    if (queue->messages.size <= MOST_BYTES) return;
    md_client_queue_free(queue);
    md_connection_refuse(connection, MD_REFUSED_CONNECTIONS,
                         "an OSCQuery client too slow to take even the events is disconnected");
}

void md_client_queue_free(md_client_queue *queue) {
    md_buffer_free(&queue->messages);
    md_buffer_free(&queue->notes);
}
