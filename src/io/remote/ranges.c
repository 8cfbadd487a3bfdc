#include "io/remote/ranges.h"

#include "io/remote/cache.h"
#include "io/remote/dir.h"
#include "io/remote/exchange.h"
#include "io/remote/reader.h"

#include <inttypes.h>
#include <stdio.h>

static seqfs_status get_range(const remote_file *file, http *connection, uint64_t offset, uint64_t end,
                              seqfs_error *error) {
    char range[80];
    snprintf(range, sizeof range, "bytes=%" PRIu64 "-%" PRIu64, offset, end - 1);
    return file->client->ops->get(file->client, connection, file->path, range, error);
}

/* Reads "bytes FIRST-LAST/SIZE" into where the reply starts and how long the file is. */
static seqfs_status read_content_range(const http *connection, uint64_t *start, uint64_t *size, seqfs_error *error) {
    const char *range = http_header(connection, "Content-Range");
    const char *slash = strchr(range, '/');
    char *dash = (char *)range;
    char *end = NULL;
    if (!strncmp(range, "bytes ", strlen("bytes ")))
        *start = strtoull(range + strlen("bytes "), &dash, 10);
    if (slash)
        *size = strtoull(slash + 1, &end, 10);
    if (*dash != '-' || !slash || end == slash + 1 || *end || *size > INT64_MAX)
        return fail_as(error, EIO, "the server does not say which bytes it sends, or how long the file is");
    return SEQFS_OK;
}

/* Without the size. A proxy that compresses may weaken an ETag. */
static io_info info_of(const remote_file *file, const http *connection) {
    const char *tag = http_header(connection, "ETag");
    tag += strncmp(tag, "W/", 2) ? 0 : 2;
    io_info info = remote_plain_info(file->client, file->path, false,
                                     bytes_of_string(*tag ? tag : http_header(connection, "Last-Modified")));
    time_t modified = http_date(connection, "Last-Modified");
    info.mtime.tv_sec = info.ctime.tv_sec = MAX(modified, 0);
    return info;
}

static seqfs_status probe_once(remote_client *client, http *connection, void *context, seqfs_error *error) {
    (void)client;
    probed_file *self = context;
    remote_file *file = &self->file;
    size_t wanted = self->depth == PROBE_INFO ? 1 : CACHE_BLOCK;
    seqfs_status status = get_range(file, connection, 0, wanted, error);
    self->was_answered = http_status(connection) && !error_is(status, error, EAGAIN);
    TRY(status);
    file->info = info_of(file, connection);
    if (http_status(connection) == 416) /* an empty file has no such range */
        return http_wait_all(connection, error);
    self->is_web_page = ranges_is_web_page(connection);
    TRY(http_wait(connection, wanted + 1, error));
    TRY(buffer_set(&self->head, bytes_first(http_body(connection), wanted), error));
    uint64_t *size = &file->info.size;
    uint64_t start = 0;
    file->lacks_ranges = http_status(connection) != 206;
    if (!file->lacks_ranges)
        TRY(read_content_range(connection, &start, size, error));
    else if (self->depth == PROBE_THROUGH || http_length(connection) >= 0)
        TRY(http_measure(connection, size, error));
    else
        *size = http_body(connection).size;
    if (start || self->head.size > *size)
        return fail_as(error, EIO, "the server sends other bytes than those that were asked for");
    return SEQFS_OK;
}

seqfs_status ranges_probe(remote_client *client, const char *path, probe_depth depth, probed_file *out,
                          seqfs_error *error) {
    *out = (probed_file){.file = {client, .path = path}, .depth = depth};
    return remote_run(client, path, true, probe_once, out, error);
}

seqfs_status ranges_request(const remote_file *file, http *connection, uint64_t offset, uint64_t end, uint64_t *start,
                            seqfs_error *error) {
    seqfs_status status = get_range(file, connection, offset, end, error);
    TRY(error_is(status, error, ENOENT) ? fail_changed(error, "removed") : status);
    uint64_t size = http_length(connection) < 0 ? file->info.size : (uint64_t)http_length(connection);
    *start = 0;
    if (http_status(connection) == 206)
        TRY(read_content_range(connection, start, &size, error));
    if (http_status(connection) == 416 || size != file->info.size ||
        info_of(file, connection).inode != file->info.inode)
        return fail_changed(error, "replaced or changed");
    if (http_status(connection) != 206 && !file->lacks_ranges && (offset > 0 || end < size))
        return fail_without_ranges(error);
    return *start <= offset ? SEQFS_OK
                            : fail_as(error, EIO, "the server sends other bytes than those that were asked for");
}
