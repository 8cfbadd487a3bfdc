/* A web server has no directories to speak of, and answers for one with anything from a redirect to an error page. So
 * the address is a file if it starts as a SequenceFile, and otherwise a directory if it has `data` below it. */
#include "base/advice.h"
#include "base/lock.h"
#include "io/back_ends.h"
#include "io/remote/dir.h"
#include "io/remote/exchange.h"
#include "io/remote/libcurl.h"
#include "io/remote/ranges.h"
#include "io/remote/reader.h"
#include "io/remote/url.h"

#include <json.h>

typedef struct web_client {
    remote_client base;
    char *path;    /* of the archive */
    char *encoded; /* the same as it was typed, since a server may tell spellings apart */
    char *query;   /* "", or from the ? on. It is sent for every file, and is no part of their paths */
    bool does_without_ranges;
    json_object *targets; /* a map from each URL to where it has led, which may hold a signature; under the mutex */
    io_info top;          /* never changes once the address has been resolved */
    char *data;           /* the path of a MapFile's */
    /* What resolving has learnt of the SequenceFile or that data, until it is first opened. Under the mutex. */
    probed_file first;
} web_client;

static char *copy_target(web_client *self, const char *from) {
    HOLD_MUTEX(&self->base.mutex);
    const char *to = json_object_get_string(json_object_object_get(self->targets, from));
    return to ? strdup(to) : NULL;
}

/* `to` may be NULL. Without memory, the target is just not kept. */
static void set_target(web_client *self, const char *from, const char *to) {
    HOLD_MUTEX(&self->base.mutex);
    json_object *target = to ? json_object_new_string(to) : NULL;
    if (json_object_object_add(self->targets, from, target) != 0)
        json_object_put(target);
}

/* As remote_follow, but goes straight to where the URL led before, for as long as that gives ranges. The first server
 * often counts requests against a limit, and hands out an address that is good for a while. */
static seqfs_status follow(web_client *self, http *connection, const http_request *request, seqfs_error *error) {
    AUTO_FREE char *target = copy_target(self, request->url);
    if (target) {
        http_request direct = *request;
        direct.url = target;
        direct.login = url_same_origin(target, request->url) ? request->login : (http_login){0};
        seqfs_status status = remote_follow(connection, &direct, &(bool){false}, error);
        long answer = status == SEQFS_OK ? http_status(connection) : 0;
        if (answer == 206 || answer == 429 || http_retry_after(connection) > 0)
            return status;
        /* Servers say in all manner of ways that an address has expired. After a fault, the retry starts afresh. */
        set_target(self, request->url, NULL);
        if (status != SEQFS_OK || answer >= 500)
            return status;
    }
    TRY(remote_follow(connection, request, &(bool){false}, error));
    if (http_status(connection) == 206 && strcmp(http_url(connection), request->url) != 0)
        set_target(self, request->url, http_url(connection));
    return SEQFS_OK;
}

/* As in a browser, a word that is no compression, such as "UTF-8", means nothing. */
static bool is_compression(const char *encoding) {
    static const char *const names[] = {"gzip", "deflate", "br", "zstd", "compress"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasestr(encoding, names[i]))
            return true;
    return false;
}

static seqfs_status check_reply(const http *connection, const char *path, seqfs_error *error) {
    long status = http_status(connection);
    const char *encoding = http_header(connection, "Content-Encoding");
    bool has_contents = status == 200 || status == 206;
    if (status == 416 || (has_contents && !is_compression(encoding)))
        return SEQFS_OK;
    /* Many servers deny all hidden names, or whatever they do not have. */
    bool is_denied = has_contents ? ranges_is_web_page(connection)
                                  : status / 100 == 4 && status != 401 && status != 408 && status != 429;
    if (status == 404 || status == 410 || (is_denied && remote_is_side_file(path)))
        return fail_errno(error, ENOENT, "HTTP status %ld", status);
    if (has_contents)
        return fail_as(error, EIO,
                       "the server sends it with Content-Encoding: %s, although it was asked for the plain bytes\n"
                       "download it with a client that decodes that",
                       quote(bytes_of_string(encoding)).text);
    if (status == 500)
        return fail_as(error, ECONNRESET, "the server has failed (HTTP status 500)");
    return remote_fail_by_status(connection, error);
}

static seqfs_status get(remote_client *base, http *connection, const char *path, const char *range,
                        seqfs_error *error) {
    web_client *self = (web_client *)base;
    AUTO_BUFFER url = {0};
    AUTO_BUFFER headers = {0};
    size_t known = strlen(self->path);
    bool is_below = !strncmp(path, self->path, known) && (!path[known] || path[known] == '/');
    buffer_printf(&url, "%s%s", base->address, is_below ? self->encoded : "");
    url_put_path(&url, is_below ? path + known : path);
    buffer_printf(&url, "%s", self->query);
    buffer_printf(&headers, "Range: %s%cAccept-Encoding: identity%c", range, '\0', '\0');
    TRY(buffer_check(url.failed ? &url : &headers, error));
    http_request request = {"GET", (char *)url.data, remote_login(base), .headers = buffer_bytes(&headers)};
    TRY(follow(self, connection, &request, error));
    if (request.login.scheme == HTTP_ANONYMOUS && remote_takes_password(base, connection, request.url)) {
        request.login = remote_login(base);
        TRY(follow(self, connection, &request, error));
    }
    return check_reply(connection, path, error);
}

static void free_client(remote_client *base) {
    web_client *self = (web_client *)base;
    free(self->path);
    free(self->encoded);
    free(self->query);
    free(self->data);
    probed_file_free(&self->first);
    json_object_put(self->targets);
}

/* Some servers answer with a page for whatever they do not have, and a download link with the archive again. */
static seqfs_status probe(web_client *self, const char *path, probe_depth depth, probed_file *out, seqfs_error *error) {
    TRY(ranges_probe(&self->base, path, depth, out, error));
    bytes head = buffer_bytes(&out->head);
    bool is_page = out->is_web_page && bytes_start_with(bytes_trim(bytes_after_order_mark(head)), bytes_of_string("<"));
    bool is_archive = remote_is_side_file(path) && bytes_start_with(head, bytes_of_string("SEQ\6"));
    if ((is_page || is_archive) && strcmp(path, self->path) != 0)
        return remote_refuse(&self->base, path, ENOENT, error);
    return SEQFS_OK;
}

/* Without `takes`, `out` gets no head. */
static bool recall_first(web_client *self, const char *path, bool takes, probed_file *out) {
    HOLD_MUTEX(&self->base.mutex);
    const remote_file *file = &self->first.file;
    if (!file->path || strcmp(file->path, path) != 0 || file->lacks_ranges)
        return false;
    if (takes)
        SWAP(*out, self->first);
    else
        out->file = *file;
    return true;
}

static seqfs_status dir_open(io_dir *dir, const char *name, unsigned flags, io_file **out, seqfs_error *error) {
    web_client *self = (web_client *)remote_dir_client(dir);
    AUTO_FREE char *path = NULL;
    AUTO_PROBED seen = {0};
    TRY(remote_dir_child(dir, name, &path, error));
    if (flags & (IO_WRITE | IO_CREATE))
        return remote_refuse(&self->base, path, EROFS, error);
    if (!recall_first(self, path, true, &seen))
        TRY(probe(self, path, self->does_without_ranges ? PROBE_THROUGH : PROBE_HEAD, &seen, error));
    if (seen.file.lacks_ranges && seen.head.size < seen.file.info.size && !self->does_without_ranges &&
        !seen.is_web_page)
        return remote_blame(&self->base, path, fail_without_ranges(error), error);
    return remote_reader_open(&seen.file, buffer_bytes(&seen.head), flags, out, error);
}

static seqfs_status dir_stat(io_dir *dir, const char *name, io_info *info, seqfs_error *error) {
    web_client *self = (web_client *)remote_dir_client(dir);
    AUTO_FREE char *path = NULL;
    AUTO_PROBED seen = {0};
    TRY(remote_dir_child(dir, name, &path, error));
    if (!strcmp(path, self->path) && self->top.mode) {
        *info = self->top;
        return SEQFS_OK;
    }
    if (!recall_first(self, path, false, &seen))
        TRY(probe(self, path, self->data && !strcmp(path, self->data) ? PROBE_INFO : PROBE_HEAD, &seen, error));
    *info = seen.file.info;
    return SEQFS_OK;
}

static seqfs_status dir_list(io_dir *dir, io_visit visit, void *context, seqfs_error *error) {
    (void)visit, (void)context;
    return fail_as(error, ENOTSUP, "%s: a web server does not list directories\nname a SequenceFile or a MapFile",
                   dir->path);
}

static seqfs_status dir_check_writable(io_dir *dir, seqfs_error *error) {
    (void)dir;
    return fail_as(error, EROFS, "a web address is read-only");
}

static const io_dir_ops dir_ops = {.open = dir_open,
                                   .open_dir = remote_dir_open_dir,
                                   .stat = dir_stat,
                                   .list = dir_list,
                                   .check_writable = dir_check_writable,
                                   .close = remote_dir_close};

/* Leaves `top` zeroed when there is nothing at the address. */
static seqfs_status find_top(web_client *self, seqfs_error *error) {
    AUTO_PROBED seen = {0};
    AUTO_PROBED data = {0};
    seqfs_status status = probe(self, self->path, PROBE_HEAD, &seen, error);
    if (status == SEQFS_OK)
        self->top = seen.file.info;
    if (status == SEQFS_OK && bytes_start_with(buffer_bytes(&seen.head), bytes_of_string("SEQ"))) {
        SWAP(self->first, seen);
        return SEQFS_OK;
    }
    if (error_is(status, error, EINTR) || (status != SEQFS_OK && !seen.was_answered))
        return status;
    if (!(self->data = url_join_path(self->path, "data")))
        return fail_memory(error);
    seqfs_error other;
    if (probe(self, self->data, PROBE_HEAD, &data, &other) == SEQFS_OK) {
        SWAP(self->first, data);
        self->top = remote_plain_info(&self->base, self->path, true, bytes_of(NULL, 0));
        return SEQFS_OK;
    }
    if (other.errnum != ENOENT && other.errnum != EACCES)
        return (*error = other).status;
    if (status == SEQFS_OK && seen.is_web_page)
        return fail(error, SEQFS_ERR_UNSUPPORTED,
                    "%s%s: is a web page, and neither a SequenceFile nor a MapFile\n"
                    "a web server does not list directories, so name each part of a job",
                    self->base.address, quote(bytes_of_string(self->path)).text);
    if (error_is(status, error, EACCES) && !strchr(error->message, '\n'))
        return error_add_line(error, "if that is a job's directory, name each part of it");
    return error_is(status, error, ENOENT) ? SEQFS_OK : status;
}

/* Anyone on the machine can read a command's arguments. */
static bool holds_secret(const char *rest, const char *query) {
    static const char *const marks[] = {
        "signature=", "sig=", "token=", "key=", "password=", "jwt=", "auth=", "secret=", "delegation="};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strcasestr(query, marks[i]))
            return true;
    return url_has_login(rest);
}

seqfs_status web_resolve(const char *text, const io_credentials *credentials, io_address *out, seqfs_error *error) {
    static const remote_ops ops = {.request = ranges_request, .get = get, .free = free_client};
    const char *rest = strstr(text, "://") + strlen("://");
    bytes server = bytes_of(rest, strcspn(rest, "/?#"));
    bytes typed = bytes_of(rest + server.size, strcspn(rest + server.size, "?#"));
    const char *query = rest + server.size + typed.size;
    if (holds_secret(rest, query))
        return fail(
            error, SEQFS_ERR_INVALID,
            "a web address takes no password, token or signature, since other users could see it" ADVISE_PASSWORD
            "\nfor a signed address, use s3://, or pipe the file in from curl");
    TRY(libcurl_load(error));
    AUTO_BUFFER checked = {0};
    if (!url_put_authority(&checked, server, ""))
        return fail(error, SEQFS_ERR_INVALID, "'%s' is not a host and port", quote(server).text);
    AUTO_BUFFER address = {0};
    AUTO_BUFFER plain = {0};
    AUTO(remote_client) *base = NULL;
    buffer_printf(&address, "%s://%.*s", url_is_secure(text) ? "https" : "http", (int)server.size, server.data);
    url_put_decoded(&plain, typed);
    TRY(buffer_check(address.failed ? &address : &plain, error));
    TRY(remote_client_new(sizeof(web_client), &ops, &web_storage, (char *)address.data, credentials, &base, error));
    web_client *self = (web_client *)base;
    TRY(remote_load_password(base, credentials, url_is_secure(text), error));
    buffer encoded = {0};
    while (typed.size && typed.data[typed.size - 1] == '/')
        typed.size--;
    url_put_as_typed(&encoded, typed);
    self->encoded = (char *)encoded.data;
    self->path = url_join_path("/", (char *)plain.data);
    self->query = strndup(query, strcspn(query, "#"));
    self->does_without_ranges = credentials->does_without_ranges;
    self->targets = json_object_new_object();
    if (encoded.failed || !self->path || !self->query || !self->targets)
        return fail_memory(error);
    TRY(remote_address_new(base, &dir_ops, self->path, out, error));
    return find_top(self, error);
}
