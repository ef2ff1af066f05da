#include "daemon/output/feeds.h"
#include "daemon/net/websocket.h"
#include "daemon/output/route.h"
#include "proto/json_writer.h"
#include <stdlib.h>
#include <utlist.h>

constexpr int OLDEST_SAMPLE_S = 3;
/* Feeds share the first budget, and the events of subscribers that have fallen behind the second. */
constexpr size_t LOGS_BYTES = 64 << 20;
constexpr size_t EVENTS_BYTES = 64 << 20;
constexpr size_t LEAST_SHARE_BYTES = 64 << 10;
constexpr size_t MOST_SHARE_BYTES = 8 << 20;

typedef struct feed feed;

typedef struct subscriber {
    struct subscriber *next, *prev;
    md_connection *connection;
    feed *source;
    uint64_t place; /* in the feed, in bytes since it began */
    md_buffer own;  /* messages that go out before the feed's: replies, and the events of what it skipped */
} subscriber;

/* In a feed's `events`, each of these is followed by a message with the events of one frame, and nothing else. */
typedef struct {
    uint64_t place; /* of that frame */
    size_t size;
} event_note;

struct feed {
    feed *next, *prev;
    md_route route;
    bool as_osc;
    md_arena names;
    subscriber *subscribers;
    md_buffer log, events;
    uint64_t start;                 /* the place of the log's first byte */
    uint64_t aged[OLDEST_SAMPLE_S]; /* where the log ended, one second apart */
    bool has_news;
};

struct md_feeds {
    md_bridge *bridge;
    feed *all;
    int feed_count, subscriber_count;
    md_osc_writer osc;
    bool has_news;
};

md_feeds *md_feeds_new(md_bridge *bridge) {
    md_feeds *feeds = md_alloc(sizeof *feeds);
    feeds->bridge = bridge;
    return feeds;
}

void md_feeds_free(md_feeds *feeds) {
    md_osc_writer_free(&feeds->osc);
    free(feeds);
}

int md_feeds_subscribers(const md_feeds *feeds) { return feeds->subscriber_count; }

static size_t share_of(size_t budget, int sharers) {
    return (size_t)md_clamp((double)budget / sharers, LEAST_SHARE_BYTES, MOST_SHARE_BYTES);
}

static uint64_t end_of(const feed *source) { return source->start + source->log.size; }

static void add_frame(const feed *source, md_buffer *out, md_device *device, const md_frame *frame,
                      md_streams streams) {
    md_osc_writer *osc = &source->route.bridge->feeds->osc;
    if (source->as_osc) {
        md_osc_encode(osc, &device->osc, frame, (md_osc_format){.streams = streams, .bundle_bytes = SIZE_MAX});
        if (osc->bytes.size) md_websocket_add(out, osc->bytes.data, osc->bytes.size, true);
    } else {
        size_t start = md_websocket_begin(out);
        md_json_add_frame(out, frame, streams, MD_JSON_ROUNDED);
        md_websocket_end(out, start, false);
    }
}

static void deliver(md_route *route, md_device *device, const md_frame *frame, md_streams streams) {
    feed *source = MD_OWNER(route, feed, route);
    md_streams events = md_event_streams(frame) & streams;
    if (events) {
        event_note note = {.place = end_of(source)};
        size_t at = source->events.size;
        md_buffer_add(&source->events, &note, sizeof note);
        add_frame(source, &source->events, device, frame, events);
        note.size = source->events.size - at - sizeof note;
        memcpy(source->events.data + at, &note, sizeof note);
    }
    add_frame(source, &source->log, device, frame, streams);
    source->has_news = route->bridge->feeds->has_news = true;
}

static void check_own(const md_feeds *feeds, subscriber *reader) {
    if (reader->own.size <= share_of(EVENTS_BYTES, feeds->subscriber_count)) return;
    md_buffer_free(&reader->own);
    md_connection_refuse(reader->connection, MD_REFUSED_CONNECTIONS,
                         "a subscriber too slow to take even the events is disconnected");
}

/* The size of the events that lie before `place`. */
static size_t events_before(const feed *source, uint64_t place) {
    size_t at = 0;
    for (event_note note; at < source->events.size; at += sizeof note + note.size) {
        memcpy(&note, source->events.data + at, sizeof note);
        if (note.place >= place) break;
    }
    return at;
}

/* Moves a subscriber on to `place`, and gives it the events in between. */
static void skip_to(const md_feeds *feeds, subscriber *reader, uint64_t place) {
    const md_buffer *events = &reader->source->events;
    event_note note;
    for (size_t at = 0; at < events->size && !reader->connection->is_closing; at += sizeof note + note.size) {
        memcpy(&note, events->data + at, sizeof note);
        if (note.place >= place) break;
        if (note.place >= reader->place) md_buffer_add(&reader->own, events->data + at + sizeof note, note.size);
        check_own(feeds, reader);
    }
    reader->place = place;
}

/* Drops the log before `place`, which is between two messages. */
static void drop_before(const md_feeds *feeds, feed *source, uint64_t place) {
    for (subscriber *reader = source->subscribers; reader; reader = reader->next)
        if (reader->place < place) skip_to(feeds, reader, place);
    md_buffer_drop_front(&source->events, events_before(source, place));
    md_buffer_drop_front(&source->log, place - source->start);
    source->start = place;
}

static void write_to(subscriber *reader) {
    const feed *source = reader->source;
    if (reader->own.size)
        md_buffer_drop_front(&reader->own, md_websocket_write(reader->connection, reader->own.data, reader->own.size));
    if (reader->own.size) return;
    md_buffer_free(&reader->own);
    if (reader->place == end_of(source)) return;
    reader->place += md_websocket_write(reader->connection, source->log.data + (reader->place - source->start),
                                        end_of(source) - reader->place);
}

void md_feeds_flush(md_feeds *feeds) {
    if (!feeds->has_news) return;
    feeds->has_news = false;
    for (feed *source = feeds->all; source; source = source->next) {
        if (!source->has_news) continue;
        source->has_news = false;
        uint64_t slowest = end_of(source);
        for (subscriber *reader = source->subscribers; reader; reader = reader->next) {
            write_to(reader);
            if (reader->place < slowest) slowest = reader->place;
        }
        const md_buffer *log = &source->log;
        if (slowest - source->start >= log->size / 2)
            drop_before(feeds, source, slowest);
        else if (log->size > share_of(LOGS_BYTES, feeds->feed_count))
            drop_before(feeds, source, source->start + md_websocket_whole(log->data, log->size / 4));
    }
}

void md_feeds_age(md_feeds *feeds) {
    for (feed *source = feeds->all; source; source = source->next) {
        if (source->aged[0] > source->start) drop_before(feeds, source, source->aged[0]);
        memmove(source->aged, source->aged + 1, sizeof source->aged - sizeof *source->aged);
        source->aged[OLDEST_SAMPLE_S - 1] = end_of(source);
        if (source->log.size) continue;
        md_buffer_free(&source->log); /* gives back what a backlog took */
        md_buffer_free(&source->events);
    }
}

void md_feeds_offer(md_feeds *feeds, md_device *device, const md_frame *frame) {
    for (feed *source = feeds->all; source; source = source->next) md_route_offer(&source->route, device, frame);
}

void md_feeds_forget(md_feeds *feeds, md_device *device) {
    for (feed *source = feeds->all; source; source = source->next) md_route_forget(&source->route, device);
}

static md_names split_list(md_arena *arena, const char *list) {
    md_names names = {};
    if (!list) return names;
    names.items = md_arena_alloc(arena, (strlen(list) + 1) * sizeof(char *));
    for (char *rest = md_arena_text(arena, list, strlen(list)), *name; (name = strsep(&rest, ","));)
        if (*name) names.items[names.count++] = name;
    return names;
}

static bool read_query(const md_connection *connection, md_arena *arena, feed *wish, md_error *error) {
    md_narrowing *narrowing = &wish->route.narrowing;
    narrowing->devices = split_list(arena, md_query(connection, "devices"));
    md_names streams = split_list(arena, md_query(connection, "streams"));
    narrowing->streams = streams.count ? 0 : MD_ALL_STREAMS;
    for (int i = 0; i < streams.count; i++) {
        md_streams named = md_streams_named(streams.items[i] + strspn(streams.items[i], " "));
        if (!named) return md_fail(error, "there is no stream \"%s\": /api/streams lists them", streams.items[i]);
        narrowing->streams |= named;
    }
    const char *rate = md_query(connection, "rate"), *format = md_query(connection, "format");
    char *end = nullptr;
    narrowing->rate_hz = rate ? strtod(rate, &end) : 0;
    if (rate && (*end || !(narrowing->rate_hz == 0 || (narrowing->rate_hz >= 1e-3 && narrowing->rate_hz <= 1e6))))
        return md_fail(error, "rate must be a number of frames a second, such as 30");
    wish->as_osc = format && !strcmp(format, "osc");
    return !format || wish->as_osc || !strcmp(format, "json") || md_fail(error, "format must be json or osc");
}

bool md_feeds_accept(md_connection *connection, md_error *error) {
    return read_query(connection, &connection->arena, &(feed){}, error);
}

static bool wants_same(const feed *a, const feed *b) {
    const md_narrowing *first = &a->route.narrowing, *second = &b->route.narrowing;
    bool same = a->as_osc == b->as_osc && first->streams == second->streams && first->rate_hz == second->rate_hz &&
                first->devices.count == second->devices.count;
    for (int i = 0; same && i < first->devices.count; i++)
        same = !strcmp(first->devices.items[i], second->devices.items[i]);
    return same;
}

void md_feeds_join(md_connection *connection) {
    md_feeds *feeds = connection->bridge->feeds;
    feed wish = {.route = {.bridge = feeds->bridge, .deliver = deliver}}, *source = feeds->all;
    read_query(connection, &wish.names, &wish, &(md_error){});
    while (source && !wants_same(source, &wish)) source = source->next;
    if (source) {
        md_arena_free(&wish.names);
    } else {
        source = memcpy(md_alloc(sizeof wish), &wish, sizeof wish);
        DL_APPEND(feeds->all, source);
        feeds->feed_count++;
    }
    subscriber *reader = connection->state = md_alloc(sizeof *reader);
    *reader = (subscriber){.connection = connection, .source = source, .place = end_of(source)};
    DL_APPEND(source->subscribers, reader);
    feeds->subscriber_count++;
}

void md_feeds_leave(md_connection *connection) {
    md_feeds *feeds = connection->bridge->feeds;
    subscriber *reader = connection->state;
    feed *source = reader->source;
    DL_DELETE(source->subscribers, reader);
    feeds->subscriber_count--;
    md_buffer_free(&reader->own);
    free(reader);
    if (source->subscribers) return;
    DL_DELETE(feeds->all, source);
    feeds->feed_count--;
    md_route_clear(&source->route, false);
    md_arena_free(&source->names);
    md_buffer_free(&source->log);
    md_buffer_free(&source->events);
    free(source);
}

void md_feeds_writable(md_connection *connection) { write_to(connection->state); }

void md_feeds_tell(md_connection *connection, const char *text) {
    subscriber *reader = connection->state;
    md_websocket_add(&reader->own, text, strlen(text), false);
    write_to(reader);
    check_own(connection->bridge->feeds, reader);
}
