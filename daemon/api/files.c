#include "daemon/api/files.h"
#include "daemon/net/http.h"
#include "daemon/net/websocket.h"
#include "proto/text.h"
#include <dirent.h>
#include <libwebsockets.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    uv_work_t work;
    md_connection *connection;
    char *folder, *path; /* the second within the first */
    const char *type;    /* or nullptr for the one that its name tells */
    int descriptor;
    bool is_folder, is_reading, has_read;
    md_buffer piece;
    cJSON *listing;
} transfer;

bool md_is_file_name(const char *name) {
    for (const char *at = name; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '/' || *at == '\\') return false;
    return *name && *name != '.' && strlen(name) <= 200;
}

const char *md_file_name(const char *path) { return strrchr(path, '/') ? strrchr(path, '/') + 1 : path; }

static void free_transfer(void *state) {
    transfer *file = state;
    if (file->descriptor >= 0) close(file->descriptor);
    md_buffer_free(&file->piece);
    free(file->folder);
    free(file->path);
    free(file);
}

static void on_worker(transfer *file, uv_work_cb work, uv_after_work_cb done) {
    file->work.data = file;
    uv_queue_work(&md_connection_hold(file->connection)->bridge->loop, &file->work, work, done);
}

static transfer *new_transfer(md_connection *connection, char *folder, char *path, const char *type) {
    transfer *file = connection->state = md_alloc(sizeof *file);
    connection->free_state = free_transfer;
    *file = (transfer){.connection = connection, .folder = folder, .path = path, .type = type, .descriptor = -1};
    return file;
}

static void read_piece(uv_work_t *work) {
    transfer *file = work->data;
    ssize_t size = read(file->descriptor, md_buffer_reserve(&file->piece, MD_WRITE_BYTES), MD_WRITE_BYTES);
    file->piece.size = size > 0 ? size : 0;
}

static void piece_read(uv_work_t *work, int) {
    transfer *file = work->data;
    file->is_reading = false;
    file->has_read = true;
    md_connection_resume(file->connection);
    md_connection_release(file->connection);
}

static md_body_progress next_piece(md_connection *connection, md_buffer *out) {
    transfer *file = connection->state;
    if (file->is_reading) return MD_BODY_WAITS;
    if (file->has_read && !file->piece.size) return MD_BODY_DONE;
    md_buffer_add(out, file->piece.data, file->piece.size);
    file->piece.size = 0;
    file->is_reading = true;
    on_worker(file, read_piece, piece_read);
    return MD_BODY_WAITS;
}

/* Whatever dots and links the path holds, the file must really lie in the folder, and not be hidden. */
static void open_inside(uv_work_t *work) {
    transfer *file = work->data;
    char *joined = md_format("%s/%s", file->folder, file->path);
    char *folder = realpath(file->folder, nullptr), *real = realpath(joined, nullptr);
    struct stat status;
    if (folder && real && !strncmp(real, folder, strlen(folder)) && real[strlen(folder)] == '/' &&
        !strstr(real + strlen(folder), "/.") && !stat(real, &status)) {
        file->is_folder = S_ISDIR(status.st_mode);
        if (S_ISREG(status.st_mode)) file->descriptor = open(real, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    }
    free(real);
    free(folder);
    free(joined);
}

static const char *type_of(const char *path) {
    static const struct lws_protocol_vhost_options wasm = {.name = ".wasm", .value = "application/wasm"};
    static const struct lws_protocol_vhost_options module = {&wasm, .name = ".mjs", .value = "text/javascript"};
    const char *type = lws_get_mimetype(path, &(struct lws_http_mount){.extra_mimetypes = &module});
    return type ? type : "application/octet-stream";
}

/* A folder's relative links work only with the slash. */
static void add_slash(md_connection *connection) {
    char name[1024], location[sizeof name + 4];
    snprintf(location, sizeof location, "./%s/", lws_urlencode(name, md_file_name(connection->path), sizeof name));
    for (char *plus; (plus = strchr(location, '+'));) *plus = ' ';
    md_http_send(connection, (md_response){.status = 302, .header = "location:", .value = location}, "", 0);
}

static void opened(uv_work_t *work, int) {
    transfer *file = work->data;
    if (file->descriptor >= 0)
        md_http_stream(file->connection, (md_response){.type = file->type ? file->type : type_of(file->path)},
                       next_piece);
    else if (file->is_folder)
        add_slash(file->connection);
    else
        md_http_fail(file->connection, 404, "there is no such file");
    md_connection_release(file->connection);
}

void md_send_sketch(md_connection *connection) {
    const char *folder = connection->bridge->settings->www, *path = connection->path + strlen("/www");
    if (!folder) {
        md_http_fail(connection, 404, "start motiond with --www FOLDER to serve sketches here");
    } else if (!*path) {
        add_slash(connection);
    } else {
        char *inside = md_format("%s%s", path, *md_file_name(path) ? "" : "index.html");
        on_worker(new_transfer(connection, md_strdup(folder), inside, nullptr), open_inside, opened);
    }
}

static char *recordings_folder(const md_connection *connection) {
    return md_format("%s/recordings", connection->bridge->started->state_dir);
}

void md_send_recording(md_connection *connection) {
    char *name = md_strdup(connection->path + strlen("/api/recordings/"));
    on_worker(new_transfer(connection, recordings_folder(connection), name, "application/x-ndjson"), open_inside,
              opened);
}

static void list(uv_work_t *work) {
    transfer *file = work->data;
    struct dirent **entries = nullptr;
    int count = scandir(file->folder, &entries, nullptr, alphasort);
    file->listing = cJSON_CreateArray();
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        char *path = md_format("%s/%s", file->folder, name);
        struct stat status;
        if (md_is_file_name(name) && md_is_utf8(name, strlen(name)) && !lstat(path, &status) &&
            S_ISREG(status.st_mode)) {
            cJSON *entry = cJSON_CreateObject();
            cJSON_AddStringToObject(entry, "name", name);
            cJSON_AddNumberToObject(entry, "bytes", (double)status.st_size);
            cJSON_AddItemToArray(file->listing, entry);
        }
        free(path);
        free(entries[i]);
    }
    free(entries);
}

static void listed(uv_work_t *work, int) {
    transfer *file = work->data;
    md_http_send_json(file->connection, 200, file->listing);
    md_connection_release(file->connection);
}

void md_send_recordings(md_connection *connection) {
    on_worker(new_transfer(connection, recordings_folder(connection), nullptr, nullptr), list, listed);
}
