#include "daemon/net/websocket.h"
#include <libwebsockets.h>

constexpr double CONFIRM_LIFE_S = 10;
constexpr size_t HOPELESS_BYTES = 16 << 20;
constexpr size_t USUAL_HEADER_BYTES = 4; /* for a payload of 126 to 65535 bytes */

void md_websocket_receive(md_connection *connection, const char *bytes, size_t size) {
    md_bridge *bridge = connection->bridge;
    struct lws *wsi = connection->wsi;
    md_buffer *gathered = &connection->incoming;
    if (md_bridge_clock(bridge) - connection->alive_s > CONFIRM_LIFE_S) {
        connection->alive_s = bridge->now_s;
        lws_validity_confirmed(wsi); /* so that a sensor which keeps sending is never pinged */
    }
    bool is_last = lws_is_final_fragment(wsi);
    if (connection->skipped || gathered->size + size > (size_t)bridge->settings->limits.message_bytes) {
        if (!connection->skipped && !md_decoder_begin(&bridge->decoder, gathered->size + size))
            md_refusals_add(&bridge->refusals, MD_REFUSED_SIZE, connection->credentials.peer,
                            bridge->decoder.error.text, bridge->now_s);
        connection->skipped = is_last ? 0 : connection->skipped + size;
        md_buffer_free(gathered);
        if (connection->skipped > HOPELESS_BYTES) md_connection_close(connection);
        return;
    }
    if (gathered->size || !is_last) {
        md_buffer_add(gathered, bytes, size);
        bytes = gathered->data;
        size = gathered->size;
    }
    if (!is_last) return;
    if (connection->role->message)
        connection->role->message(connection, size ? bytes : "", size, lws_frame_is_binary(wsi));
    md_buffer_free(gathered);
}

size_t md_websocket_begin(md_buffer *out) {
    md_buffer_add(out, (char[USUAL_HEADER_BYTES]){}, USUAL_HEADER_BYTES);
    return out->size - USUAL_HEADER_BYTES;
}

void md_websocket_end(md_buffer *out, size_t start, bool is_binary) {
    uint64_t size = out->size - start - USUAL_HEADER_BYTES;
    size_t length_bytes = size < 126 ? 0 : size < 65536 ? 2 : 8;
    md_buffer_reserve(out, 8);
    unsigned char *header = (unsigned char *)out->data + start;
    if (2 + length_bytes != USUAL_HEADER_BYTES) memmove(header + 2 + length_bytes, header + USUAL_HEADER_BYTES, size);
    out->size = start + 2 + length_bytes + size;
    header[0] = is_binary ? 0x82 : 0x81;
    header[1] = length_bytes == 8 ? 127 : length_bytes ? 126 : size;
    for (size_t i = 0; i < length_bytes; i++) header[2 + i] = size >> 8 * (length_bytes - 1 - i);
}

void md_websocket_add(md_buffer *out, const void *bytes, size_t size, bool is_binary) {
    size_t start = md_websocket_begin(out);
    md_buffer_add(out, bytes, size);
    md_websocket_end(out, start, is_binary);
}

size_t md_websocket_whole(const char *messages, size_t least) {
    size_t at = 0;
    while (at < least) {
        const unsigned char *header = (const unsigned char *)messages + at;
        size_t length_bytes = header[1] == 127 ? 8 : header[1] == 126 ? 2 : 0, size = length_bytes ? 0 : header[1];
        for (size_t i = 0; i < length_bytes; i++) size = size << 8 | header[2 + i];
        at += 2 + length_bytes + size;
    }
    return at;
}

/* This writes without first asking libwebsockets whether it may, which would cost four more system calls and a turn of
 * the loop. What the socket does not take, libwebsockets keeps; nothing more is written until that has gone. */
size_t md_websocket_write(md_connection *connection, const char *messages, size_t size) {
    constexpr size_t MOST_AT_ONCE = 8 * MD_WRITE_BYTES;
    size_t done = 0;
    if (connection->is_blocked || connection->is_closing) return 0;
    while (done < size && done < MOST_AT_ONCE && !lws_partial_buffered(connection->wsi)) {
        size_t piece =
            size - done <= MD_WRITE_BYTES ? size - done : md_websocket_whole(messages + done, MD_WRITE_BYTES * 3 / 4);
        if (lws_write(connection->wsi, (unsigned char *)messages + done, piece, LWS_WRITE_RAW) < 0) {
            md_connection_close(connection);
            return size;
        }
        done += piece;
    }
    if (lws_partial_buffered(connection->wsi)) md_connection_watch(connection);
    connection->is_blocked = done < size;
    if (connection->is_blocked) lws_callback_on_writable(connection->wsi);
    return done;
}
