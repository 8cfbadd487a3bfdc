/* A DataNode reports a refusal only once it has been sent data. So an empty file claims the name first, and one
 * request then streams the contents over it. Appending instead would fail in an erasure-coded directory. */
#include "io/webhdfs/file.h"
#include "io/webhdfs/request.h"

#include <inttypes.h>

/* Writes are gathered up to this size, so a small file takes a connection only while it is synced. */
#define GATHER (64 * KIB)

typedef struct hdfs_writer {
    io_file base;
    remote_client *client;
    const char *path;
    hdfs_request upload;

    http *connection; /* while the upload is under way */
    buffer gathered;
    uint64_t size;
    io_info like; /* zeroed, or whose access the finished file gets */
    bool synced;
    seqfs_error failure; /* sticks, because what was sent is gone from here */
} hdfs_writer;

static seqfs_status start_upload(hdfs_writer *self, bytes first, seqfs_error *error) {
    TRY(hdfs_attempt(self->client, self->connection, &self->upload, error));
    return http_send(self->connection, first, error);
}

static seqfs_status send_piece(hdfs_writer *self, bytes piece, seqfs_error *error) {
    seqfs_status status;
    if (self->connection) {
        status = http_send(self->connection, piece, error);
    } else {
        TRY(remote_borrow(self->client, &self->connection, error));
        remote_retries retries = {.path = self->path};
        do
            status = start_upload(self, piece, error);
        while (status != SEQFS_OK && remote_retry(self->client, self->connection, &retries, error));
    }
    if (status != SEQFS_OK || !http_is_done(self->connection))
        return status;
    TRY(hdfs_check_reply(self->client, self->connection, error));
    return fail_as(error, EIO, "the server ended the upload early");
}

static seqfs_status send_gathered(hdfs_writer *self, seqfs_error *error) {
    if (self->gathered.size)
        TRY(send_piece(self, buffer_bytes(&self->gathered), error));
    buffer_clear(&self->gathered);
    return SEQFS_OK;
}

static seqfs_status append(hdfs_writer *self, uint64_t offset, bytes data, seqfs_error *error) {
    if (self->synced || offset != self->size)
        return fail_as(error, ESPIPE, "a file on HDFS is written once, in order");
    self->size += data.size;
    if (self->gathered.size + data.size > GATHER)
        TRY(send_gathered(self, error));
    if (data.size > GATHER)
        return send_piece(self, data, error);
    buffer_put(&self->gathered, data);
    return buffer_check(&self->gathered, error);
}

static seqfs_status end_upload(hdfs_writer *self, seqfs_error *error) {
    if (!self->connection)
        return SEQFS_OK;
    seqfs_status status = http_send(self->connection, bytes_of(NULL, 0), error);
    if (status == SEQFS_OK)
        status = hdfs_check_reply(self->client, self->connection, error);
    remote_give_back(self->client, STEAL(self->connection));
    return status;
}

/* Ends the upload for good when `status` is a failure. */
static seqfs_status keep_failure(hdfs_writer *self, seqfs_status status, seqfs_error *error) {
    if (remote_blame(self->client, self->path, status, error) == SEQFS_OK)
        return SEQFS_OK;
    remote_give_up(error);
    remote_give_back(self->client, STEAL(self->connection));
    return (self->failure = *error).status;
}

static seqfs_status writer_write_at(io_file *file, uint64_t offset, bytes data, seqfs_error *error) {
    hdfs_writer *self = (hdfs_writer *)file;
    TRY(error_repeat(&self->failure, error));
    return keep_failure(self, append(self, offset, data, error), error);
}

static seqfs_status finish(hdfs_writer *self, seqfs_error *error) {
    TRY(send_gathered(self, error));
    buffer_free(&self->gathered);
    return end_upload(self, error);
}

/* A new file belongs to its directory's group, and takes over that directory's default access control list, whose
 * entries then get up to what the group does. Such a list stands in for the umask. */
static seqfs_status grant_access(hdfs_writer *self, const io_info *made, seqfs_error *error) {
    uint32_t mode = self->like.mode & 0777;
    uint32_t mask;
    TRY(hdfs_client_umask(hdfs_client_of(self->client), &mask, error));
    if (made->group != self->like.group || made->has_access_list)
        mode = io_mode_for_other_group(mode);
    if (!made->has_access_list)
        mode &= ~mask;
    if (!self->like.mode || mode == (made->mode & 0777))
        return SEQFS_OK;
    return hdfs_set_mode(self->client, self->path, mode, error);
}

/* Older DataNodes answer "created" even when they could not close the file. */
static seqfs_status check_and_grant(hdfs_writer *self, seqfs_error *error) {
    io_info info;
    TRY(hdfs_stat(self->client, self->path, &info, error));
    if (info.size == self->size)
        return grant_access(self, &info, error);
    seqfs_status status = fail_as(error, EIO, "HDFS has %" PRIu64 " of %" PRIu64 " bytes", info.size, self->size);
    return remote_blame(self->client, self->path, status, error);
}

static seqfs_status writer_sync(io_file *file, seqfs_error *error) {
    hdfs_writer *self = (hdfs_writer *)file;
    TRY(error_repeat(&self->failure, error));
    TRY(keep_failure(self, finish(self, error), error));
    if (!self->synced && check_and_grant(self, error) != SEQFS_OK)
        return (self->failure = *error).status;
    self->synced = true;
    return SEQFS_OK;
}

static seqfs_status writer_stat(io_file *file, io_info *info, seqfs_error *error) {
    hdfs_writer *self = (hdfs_writer *)file;
    TRY(hdfs_stat(self->client, self->path, info, error));
    info->size = self->size;
    return SEQFS_OK;
}

static seqfs_status writer_set_access(io_file *file, const io_info *like, io_file *model, seqfs_error *error) {
    (void)model, (void)error;
    ((hdfs_writer *)file)->like = *like;
    return SEQFS_OK;
}

static void writer_close(io_file *file) {
    hdfs_writer *self = (hdfs_writer *)file;
    if (!self->synced) {
        /* A DataNode keeps what a dropped connection sent, and might create the file only after its removal. */
        if (!self->client->abandoned)
            IGNORE(end_upload(self, &self->failure));
        remote_give_back(self->client, STEAL(self->connection));
        IGNORE(hdfs_delete(self->client, self->path, &self->failure));
    }
    buffer_free(&self->gathered);
    remote_client_unref(self->client);
    free(self);
}

static const io_file_ops writer_ops = {.write_at = writer_write_at,
                                       .sync = writer_sync,
                                       .stat = writer_stat,
                                       .set_access = writer_set_access,
                                       .close = writer_close};

seqfs_status hdfs_writer_create(remote_client *client, const char *path, unsigned flags, io_file **out,
                                seqfs_error *error) {
    hdfs_request claim = {"PUT", path, "CREATE&overwrite=false", .streamed = false};
    hdfs_request upload = {"PUT", .query = "CREATE&overwrite=true", .streamed = true};
    TRY(hdfs_add_permission(client, &claim, 0666, flags, error));
    TRY(hdfs_add_permission(client, &upload, 0666, flags, error));
    TRY(hdfs_call(client, &claim, error));
    hdfs_writer *self = io_file_new(sizeof *self, &writer_ops, client->address, path + 1);
    if (!self) {
        IGNORE(hdfs_delete(client, path, error));
        return fail_memory(error);
    }
    self->client = remote_client_ref(client);
    self->path = upload.path = remote_path(client, self->base.path);
    self->upload = upload;
    *out = &self->base;
    return SEQFS_OK;
}
