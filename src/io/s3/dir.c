#include "io/remote/dir.h"
#include "io/back_ends.h"
#include "io/remote/ranges.h"
#include "io/remote/reader.h"
#include "io/remote/url.h"
#include "io/s3/listing.h"
#include "io/s3/objects.h"
#include "io/s3/upload.h"

#define BUCKET_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

/* To one who may not list a bucket, S3 denies what it does not have. So that an archive opens without its side files
 * there, these then count as absent. */
static seqfs_status probe(remote_client *client, const char *path, probe_depth depth, probed_file *out,
                          seqfs_error *error) {
    seqfs_status status = ranges_probe(client, path, depth, out, error);
    seqfs_error listing;
    if (error_is(status, error, EACCES) && remote_is_side_file(path) &&
        error_is(s3_is_directory(client, path, &(bool){false}, &listing), &listing, EACCES))
        return remote_refuse(client, path, ENOENT, error);
    return status;
}

static seqfs_status dir_open(io_dir *self, const char *name, unsigned flags, io_file **out, seqfs_error *error) {
    remote_client *client = remote_dir_client(self);
    AUTO_FREE char *path = NULL;
    AUTO_PROBED seen = {0};
    TRY(remote_dir_child(self, name, &path, error));
    if (flags & IO_CREATE)
        return s3_upload_open(client, path, out, error);
    if (flags & IO_WRITE || !path[1])
        return remote_refuse(client, path, path[1] ? EROFS : EISDIR, error);
    TRY(probe(client, path, PROBE_HEAD, &seen, error));
    return remote_reader_open(&seen.file, buffer_bytes(&seen.head), flags, out, error);
}

/* Without the right to list, a MapFile still shows by its data. */
static seqfs_status find_directory(remote_client *client, const char *path, bool *found, seqfs_error *error) {
    seqfs_status status = s3_is_directory(client, path, found, error);
    if (!error_is(status, error, EACCES) || !path[1])
        return status;
    AUTO_FREE char *data = url_join_path(path, "data");
    AUTO_PROBED seen = {0};
    *found = data && probe(client, data, PROBE_INFO, &seen, &(seqfs_error){0}) == SEQFS_OK;
    return *found ? SEQFS_OK : status;
}

/* An object goes before a prefix of its name, unless it is empty, as some tools mark a directory, or the address ends
 * with a slash. */
static seqfs_status dir_stat(io_dir *self, const char *name, io_info *info, seqfs_error *error) {
    remote_client *client = remote_dir_client(self);
    AUTO_FREE char *path = NULL;
    AUTO_PROBED seen = {0};
    TRY(remote_dir_child(self, name, &path, error));
    seqfs_status status = path[1] ? probe(client, path, PROBE_INFO, &seen, error) : SEQFS_OK;
    bool is_directory = false;
    seqfs_error listing;
    const char *prefix = ((s3_client *)client)->prefix;
    bool gives_way = !seen.file.info.size || (prefix && !strcmp(path, prefix));
    if (status == SEQFS_OK ? gives_way : error->errnum == ENOENT || error->errnum == EACCES) {
        bool needs_listing = !path[1] || (status != SEQFS_OK && !remote_is_side_file(path));
        if (find_directory(client, path, &is_directory, &listing) != SEQFS_OK &&
            (needs_listing || listing.errnum != EACCES))
            return (*error = listing).status;
    }
    *info = is_directory ? s3_directory_info(client, path) : status == SEQFS_OK ? seen.file.info : (io_info){0};
    return is_directory ? SEQFS_OK : status;
}

static seqfs_status dir_make_dir(io_dir *self, const char *name, unsigned flags, seqfs_error *error) {
    (void)name, (void)flags;
    return remote_dir_succeed(self, error);
}

static seqfs_status dir_remove(io_dir *self, const char *name, seqfs_error *error) {
    AUTO_FREE char *path = NULL;
    TRY(remote_dir_child(self, name, &path, error));
    if (!path[1]) /* that request would be for the bucket */
        return remote_refuse(remote_dir_client(self), path, EBUSY, error);
    return s3_call(remote_dir_client(self), &(s3_request){S3_DELETE, .path = path}, error);
}

/* All there is to remove is the empty object that may mark it. */
static seqfs_status dir_remove_dir(io_dir *self, const char *name, seqfs_error *error) {
    remote_client *client = remote_dir_client(self);
    AUTO_FREE char *path = NULL;
    AUTO_PROBED seen = {0};
    bool is_empty;
    TRY(remote_dir_child(self, name, &path, error));
    TRY(io_is_empty_dir(self, name, &is_empty, error));
    if (!is_empty || !path[1])
        return remote_refuse(client, path, ENOTEMPTY, error);
    AUTO_FREE char *mark = string_printf("%s/", path);
    TRY(mark ? ranges_probe(client, mark, PROBE_INFO, &seen, error) : fail_memory(error));
    return seen.file.info.size ? remote_refuse(client, path, ENOTEMPTY, error)
                               : s3_call(client, &(s3_request){S3_DELETE, .path = mark}, error);
}

static seqfs_status dir_abort_uploads(io_dir *self, const char *name, seqfs_error *error) {
    AUTO_FREE char *path = NULL;
    TRY(remote_dir_child(self, name, &path, error));
    AUTO_FREE char *start = string_printf("%s/", path);
    return start ? s3_abort_uploads(remote_dir_client(self), start, error) : fail_memory(error);
}

static const io_dir_ops dir_ops = {
    .open = dir_open,
    .open_dir = remote_dir_open_dir,
    .make_dir = dir_make_dir,
    .stat = dir_stat,
    .list = s3_list,
    .rename = s3_rename,
    .remove = dir_remove,
    .fill = s3_fill,
    .remove_unchanged = s3_remove_unchanged,
    .abort_uploads = dir_abort_uploads,
    .sync = remote_dir_succeed,
    .check_writable = remote_dir_succeed, /* only a write can tell */
    .close = remote_dir_close,
    .remove_dir = dir_remove_dir,
};

seqfs_status s3_resolve(const char *text, const io_credentials *credentials, io_address *out, seqfs_error *error) {
    const char *rest = strstr(text, "://") + strlen("://");
    bytes bucket = bytes_of(rest, strspn(rest, BUCKET_LETTERS));
    /* Not repeated in the message, since Hadoop once took keys there. */
    if (!bucket.size || *rest == '.' || (rest[bucket.size] && rest[bucket.size] != '/'))
        return fail(error, SEQFS_ERR_INVALID,
                    "an address on S3 has the form s3://BUCKET/KEY, with no credentials, host or port\n"
                    "those come from AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL");
    AUTO_BUFFER address = {0};
    AUTO(remote_client) *client = NULL;
    AUTO_FREE char *path = url_join_path("/", rest + bucket.size);
    buffer_printf(&address, "s3://%.*s", (int)bucket.size, rest);
    if (!path || address.failed)
        return fail_memory(error);
    const char *key = rest + bucket.size;
    bool is_prefix = path[1] && !strncmp(key, path, strlen(path)) && !strcmp(key + strlen(path), "/");
    if (*key && !is_prefix && strcmp(key, path) != 0)
        return fail(error, SEQFS_ERR_INVALID,
                    "%s: on S3 this is another key than %s, and seqfs reaches none with // or a part that is . or ..",
                    quote(bytes_of_string(text)).text, quote(bytes_of_string(path[1] ? path + 1 : path)).text);
    TRY(s3_client_new(bucket, (const char *)address.data, credentials, &client, error));
    if (is_prefix && !(((s3_client *)client)->prefix = strdup(path)))
        return fail_memory(error);
    return remote_address_new(client, &dir_ops, path, out, error);
}
