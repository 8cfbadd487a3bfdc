/* The NameNode knows the length of a file's last block only once the file is closed. Until then it lists too few bytes,
 * and refuses an offset beyond them, though a DataNode delivers all that has been flushed. */
#include "io/remote/reader.h"
#include "io/memory_file.h"
#include "io/remote/dir.h"
#include "io/webhdfs/detours.h"
#include "io/webhdfs/file.h"
#include "io/webhdfs/request.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

static uint64_t last_listed_byte(const remote_file *file) {
    return file->listed_size - (file->listed_size > 0);
}

static seqfs_status request_range(const remote_file *file, http *connection, uint64_t offset, uint64_t end,
                                  uint64_t *start, seqfs_error *error) {
    hdfs_request request = {"GET", file->path, .is_download = true};
    *start = MIN(offset, last_listed_byte(file));
    snprintf(request.query, sizeof request.query, "OPEN&offset=%" PRIu64 "&length=%" PRIu64, *start, end - *start);
    return hdfs_attempt(file->client, connection, &request, error);
}

static seqfs_status confirm(const remote_file *file, seqfs_error *error) {
    io_info now = {0};
    seqfs_status status = hdfs_stat(file->client, file->path, &now, error);
    if (status != SEQFS_OK && !error_is(status, error, ENOENT))
        return status;
    bool was_growing = file->listed_size < file->info.size;
    if (status == SEQFS_OK && (was_growing ? io_same_file(&file->info, &now) && now.size >= file->listed_size
                                           : io_unchanged(&file->info, &now)))
        return SEQFS_OK;
    status = fail_changed(error, status == SEQFS_OK ? "replaced or changed" : "removed");
    return remote_blame(file->client, file->path, status, error);
}

const remote_ops hdfs_ops = {.request = request_range,
                             .confirm = confirm,
                             .avoid = detours_avoid,
                             .free = hdfs_client_free,
                             .set_mode = hdfs_set_mode};

/* Leaves both false where the server cannot tell, or the file is no longer as it was listed. */
static seqfs_status ask_state(const remote_file *file, bool *is_open, bool *is_closed, seqfs_error *error) {
    hdfs_client *client = hdfs_client_of(file->client);
    AUTO(json_object) *reply = NULL;
    if (client->lacks_locations)
        return SEQFS_OK;
    hdfs_request request = {"GET", file->path, "GET_BLOCK_LOCATIONS&offset=0&length=1", .reply = &reply,
                            .repeatable = true};
    seqfs_status status = hdfs_call(file->client, &request, error);
    if (hdfs_lacks_operation(status, error))
        client->lacks_locations = true;
    else
        TRY(status);
    json_object *blocks = reply_field(reply, "LocatedBlocks");
    json_object *verdict = reply_field(blocks, "isUnderConstruction");
    *is_open = json_object_get_boolean(verdict);
    *is_closed =
        verdict && !*is_open && (uint64_t)json_object_get_int64(reply_field(blocks, "fileLength")) == file->listed_size;
    return SEQFS_OK;
}

static seqfs_status measure(remote_client *client, http *connection, void *context, seqfs_error *error) {
    remote_file *file = context;
    hdfs_request request = {"GET", file->path, .is_download = true};
    uint64_t length;
    snprintf(request.query, sizeof request.query, "OPEN&offset=%" PRIu64, last_listed_byte(file));
    TRY(hdfs_attempt(client, connection, &request, error));
    TRY(http_measure(connection, &length, error));
    file->info.size = MAX(last_listed_byte(file) + length, file->listed_size);
    return SEQFS_OK;
}

seqfs_status hdfs_is_being_written(io_dir *dir, const char *name, const io_info *listed, bool *out,
                                   seqfs_error *error) {
    remote_client *client = remote_dir_client(dir);
    AUTO_FREE char *path = NULL;
    TRY(remote_dir_child(dir, name, &path, error));
    remote_file file = {client, path, *listed, .listed_size = listed->size};
    TRY(ask_state(&file, out, &(bool){false}, error));
    if (!hdfs_client_of(client)->lacks_locations)
        return SEQFS_OK;
    TRY(remote_run(client, path, true, measure, &file, error));
    *out = file.info.size > listed->size;
    return SEQFS_OK;
}

static seqfs_status fetch_start(remote_client *client, http *connection, void *context, seqfs_error *error) {
    memory_file *start = context;
    hdfs_request request = {"GET", remote_path(client, start->base.path), .is_download = true};
    snprintf(request.query, sizeof request.query, "OPEN&offset=0&length=%d", IO_START_SIZE);
    seqfs_status status = hdfs_call_once(client, connection, &request, error);
    if (error_is(status, error, ENODATA) || (error_is(status, error, ECONNRESET) && http_status(connection) == 200))
        error->errnum = EBADMSG;
    TRY(status);
    return buffer_set(&start->held, http_body(connection), error);
}

/* One request, where finding the size and confirming the file would take three more. EBADMSG when the bytes may be
 * lost, which only a reader can tell from an outage. */
static seqfs_status open_start(remote_client *client, const char *path, io_file **out, seqfs_error *error) {
    memory_file *start = memory_file_new(client->address, path + 1);
    if (!start)
        return fail_memory(error);
    AUTO(io_file) *file = &start->base;
    TRY(remote_run(client, path, true, fetch_start, start, error));
    *out = STEAL(file);
    return SEQFS_OK;
}

seqfs_status hdfs_reader_open(remote_client *client, const char *path, unsigned flags, io_file **out,
                              seqfs_error *error) {
    if (flags & IO_START_ONLY) {
        seqfs_status status = open_start(client, path, out, error);
        if (!error_is(status, error, EBADMSG))
            return status;
    }
    remote_file file = {client, .path = path};
    TRY(hdfs_stat(client, path, &file.info, error));
    int errnum = S_ISDIR(file.info.mode) ? EISDIR : EINVAL;
    if (!S_ISREG(file.info.mode))
        return remote_blame(client, path, fail_as(error, errnum, "is not a regular file"), error);
    file.listed_size = file.info.size;
    bool is_closed = false;
    TRY(ask_state(&file, &(bool){false}, &is_closed, error));
    if (!is_closed)
        TRY(remote_run(client, path, true, measure, &file, error));
    return remote_reader_open(&file, bytes_of(NULL, 0), flags, out, error);
}
