#include "io/s3/objects.h"

#include "io/remote/dir.h"
#include "io/remote/url.h"
#include "io/s3/upload.h"

#include <stdio.h>

#define COPY_ATTEMPTS 3

static seqfs_status head_once(remote_client *client, http *connection, void *context, seqfs_error *error) {
    s3_object *self = context;
    TRY(s3_call_once(client, connection, &(s3_request){S3_HEAD, .path = self->path}, error));
    self->size = strtoull(http_header(connection, "Content-Length"), NULL, 10);
    snprintf(self->tag, sizeof self->tag, "%s", http_header(connection, "ETag"));
    snprintf(self->mark, sizeof self->mark, "%s", http_header(connection, S3_MARK_HEADER));
    snprintf(self->version, sizeof self->version, "%s", http_header(connection, "x-amz-version-id"));
    return *self->tag ? SEQFS_OK : fail_as(error, EIO, "the server gives the object no ETag");
}

seqfs_status s3_head(remote_client *client, const char *path, s3_object *out, seqfs_error *error) {
    *out = (s3_object){.path = path};
    seqfs_status status = remote_run(client, path, true, head_once, out, error);
    return error_is(status, error, ENOENT) ? SEQFS_OK : status;
}

static seqfs_status refuse_changed(remote_client *client, const char *path, seqfs_error *error) {
    return remote_blame(client, path, fail_as(error, ESTALE, "has been changed meanwhile"), error);
}

static seqfs_status call_if_unchanged(remote_client *client, s3_operation operation, const s3_object *seen, bytes body,
                                      seqfs_error *error) {
    s3_request request = {operation, seen->path, .headers = {s3_condition(seen)}, .body = body};
    seqfs_status status = s3_call(client, &request, error);
    return error_is(status, error, EEXIST) ? refuse_changed(client, seen->path, error) : status;
}

seqfs_status s3_fill(io_dir *dir, const char *name, bytes contents, seqfs_error *error) {
    remote_client *client = remote_dir_client(dir);
    AUTO_FREE char *path = NULL;
    TRY(remote_dir_child(dir, name, &path, error));
    s3_object seen;
    TRY(s3_head(client, path, &seen, error));
    if (!*seen.tag || seen.size)
        return refuse_changed(client, path, error);
    seqfs_status status = call_if_unchanged(client, S3_PUT, &seen, contents, error);
    return error_is(status, error, ENOENT) ? refuse_changed(client, path, error) : status;
}

seqfs_status s3_remove_unchanged(io_dir *dir, const char *name, const io_info *seen, seqfs_error *error) {
    remote_client *client = remote_dir_client(dir);
    AUTO_FREE char *path = NULL;
    TRY(remote_dir_child(dir, name, &path, error));
    s3_object now;
    TRY(s3_head(client, path, &now, error));
    if (!*now.tag)
        return SEQFS_OK;
    /* The reply to a read of an empty object has no ETag. */
    if (seen->size ? remote_plain_info(client, path, false, bytes_of_string(now.tag)).inode != seen->inode
                   : now.size > 0)
        return refuse_changed(client, path, error);
    seqfs_status status = call_if_unchanged(client, S3_DELETE, &now, bytes_of(NULL, 0), error);
    return error_is(status, error, ENOENT) ? SEQFS_OK : status;
}

static seqfs_status copy(remote_client *client, const s3_object *from, const s3_object *to, seqfs_error *error) {
    AUTO_BUFFER encoded = {0};
    buffer_printf(&encoded, "/%s", ((s3_client *)client)->bucket);
    url_put_path(&encoded, from->path);
    TRY(buffer_check(&encoded, error));
    http_field origin = {"x-amz-copy-source", (const char *)encoded.data};
    if (from->size > S3_COPY_PART_SIZE)
        return s3_copy_in_parts(client, origin, from, to, error);
    return s3_call(client, &(s3_request){S3_COPY, to->path, .headers = {origin, s3_condition(to)}}, error);
}

/* A bucket with versions would otherwise keep it beside its copy. Not everyone who may delete may do that. */
static seqfs_status remove_for_good(remote_client *client, const s3_object *old, seqfs_error *error) {
    s3_request of_version = {S3_DELETE, old->path, .query = {{"versionId", old->version}}};
    if (*old->version && strcmp(old->version, "null") != 0 && s3_call(client, &of_version, error) == SEQFS_OK)
        return SEQFS_OK;
    return s3_call(client, &(s3_request){S3_DELETE, .path = old->path}, error);
}

/* The target is looked at before the copy, so however late that ends, it replaces nothing that came after the source
 * went. A copy has the mark of its source, by which one is known whose reply was lost, or that another has made. */
seqfs_status s3_rename(io_dir *dir, const char *from_name, const char *to_name, bool replace, seqfs_error *error) {
    remote_client *client = remote_dir_client(dir);
    AUTO_FREE char *from = NULL;
    AUTO_FREE char *to = NULL;
    TRY(remote_dir_child(dir, from_name, &from, error));
    TRY(remote_dir_child(dir, to_name, &to, error));
    s3_object old;
    s3_object target;
    TRY(s3_head(client, from, &old, error));
    if (!*old.tag)
        return remote_refuse(client, from, ENOENT, error);
    for (unsigned attempt = 1;; attempt++) {
        TRY(s3_head(client, to, &target, error));
        if (*old.mark && !strcmp(old.mark, target.mark))
            break;
        if (*target.tag && !replace)
            return remote_refuse(client, to, EEXIST, error);
        seqfs_status status = copy(client, &old, &target, error);
        if (status == SEQFS_OK)
            break;
        if (!error_is(status, error, EEXIST) && !error_is(status, error, ESTALE))
            return status;
        if (attempt == COPY_ATTEMPTS)
            return refuse_changed(client, to, error);
    }
    return remove_for_good(client, &old, error);
}
