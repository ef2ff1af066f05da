#include "daemon/api/files.h"
#include "daemon/net/http.h"
#include "daemon/net/websocket.h"
#include "proto/text.h"
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <libwebsockets.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    uv_work_t work;
    md_connection *connection;
    char *folder, *path;     /* the second within the first */
    const char *type;        /* or nullptr for the one that its name tells */
    char *secrets[2];        /* files and folders that are never served, or nullptr */
    int descriptor, failure; /* the second an errno, of a file that is there and would not open */
    off_t left_bytes;        /* of those that it had when it was opened */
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
    for (size_t i = 0; i < MD_COUNT(file->secrets); i++) free(file->secrets[i]);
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
    size_t most = file->left_bytes < (off_t)MD_WRITE_BYTES ? (size_t)file->left_bytes : MD_WRITE_BYTES;
    ssize_t size = read(file->descriptor, md_buffer_reserve(&file->piece, most), most);
    file->piece.size = size > 0 ? size : 0;
    file->left_bytes -= (off_t)file->piece.size;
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

/* What follows `outer` in a real path that is it or lies in it; otherwise nullptr. */
static const char *part_within(const char *real, const char *outer) {
    char *start = outer ? realpath(outer, nullptr) : nullptr;
    const char *rest = start && !strncmp(real, start, strlen(start)) ? real + strlen(start) : nullptr;
    free(start);
    return rest && (!*rest || *rest == '/') ? rest : nullptr;
}

/* libwebsockets reads a path like a query: + becomes a space, and & and ; become a comma. Browsers send them as they
 * are, so a name that is not found may have had them. */
static char *find_real(const char *path) {
    char *real = realpath(path, nullptr);
    if (real || !strpbrk(path, " ,")) return real;
    md_buffer pattern = {};
    for (const char *at = path; *at; at++)
        md_buffer_printf(&pattern,
                         *at == ' '             ? "[ +]"
                         : *at == ','           ? "[,&;]"
                         : strchr("*?[\\", *at) ? "\\%c"
                                                : "%c",
                         *at);
    glob_t found = {};
    if (!glob(md_buffer_text(&pattern), 0, nullptr, &found)) real = realpath(found.gl_pathv[0], nullptr);
    globfree(&found);
    md_buffer_free(&pattern);
    return real;
}

/* Whatever dots and links the path holds, the file must really lie in the folder, and be neither hidden nor secret. */
static void open_inside(uv_work_t *work) {
    transfer *file = work->data;
    char *joined = md_format("%s/%s", file->folder, file->path), *real = find_real(joined);
    const char *inside = real ? part_within(real, file->folder) : nullptr;
    for (size_t i = 0; inside && i < MD_COUNT(file->secrets); i++) {
        const char *in_secret = part_within(real, file->secrets[i]);
        if (in_secret && in_secret >= inside) inside = nullptr; /* the folder itself may lie in the state folder */
    }
    struct stat status;
    if (inside && *inside && !strstr(inside, "/.") && !stat(real, &status)) {
        file->is_folder = S_ISDIR(status.st_mode);
        file->left_bytes = status.st_size;
        if (S_ISREG(status.st_mode)) file->descriptor = open(real, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
        file->failure = S_ISREG(status.st_mode) && file->descriptor < 0 ? errno : 0;
    }
    free(real);
    free(joined);
}

static const char *type_of(const char *path) {
    static const struct lws_protocol_vhost_options wasm = {.name = ".wasm", .value = "application/wasm"};
    static const struct lws_protocol_vhost_options module = {&wasm, .name = ".mjs", .value = "text/javascript"};
    const char *type = lws_get_mimetype(path, &(struct lws_http_mount){.extra_mimetypes = &module});
    return type ? type : "application/octet-stream";
}

static void add_encoded(md_buffer *address, const char *text) {
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        md_buffer_printf(address, isalnum(*at) || strchr("-._=", *at) ? "%c" : "%%%02X", *at);
}

/* A folder's relative links work only with the slash. The query goes along, as it may hold the token. */
static void add_slash(md_connection *connection) {
    md_buffer location = {};
    md_buffer_add_text(&location, "./");
    add_encoded(&location, md_file_name(connection->path));
    md_buffer_add_text(&location, "/");
    for (int i = 0; i < connection->query.count; i++) {
        md_buffer_add_text(&location, i ? "&" : "?");
        add_encoded(&location, connection->query.items[i]);
    }
    md_http_send(connection, (md_response){.status = 302, .header = "location:", .value = md_buffer_text(&location)},
                 "", 0);
    md_buffer_free(&location);
}

static void opened(uv_work_t *work, int) {
    transfer *file = work->data;
    char length[24]; /* lets the client tell a download that broke off from a whole one */
    snprintf(length, sizeof length, "%lld", (long long)file->left_bytes);
    md_response response = {
        .type = file->type ? file->type : type_of(file->path), .header = "content-length:", .value = length};
    if (file->descriptor >= 0)
        md_http_stream(file->connection, response, next_piece);
    else if (file->failure)
        md_http_fail(file->connection, 500, strerror(file->failure));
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
        transfer *file = new_transfer(connection, md_strdup(folder), inside, nullptr);
        const md_settings *started = connection->bridge->started;
        const char *key = started->key ? started->key : started->certificate;
        file->secrets[0] = md_strdup(started->state_dir);
        file->secrets[1] = key ? md_strdup(key) : nullptr;
        on_worker(file, open_inside, opened);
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
