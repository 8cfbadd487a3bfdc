#include "io/remote/dir.h"
#include "io/back_ends.h"
#include "io/webhdfs/file.h"
#include "io/webhdfs/request.h"

#include <stdio.h>
#include <sys/stat.h>

/* For an operation that may say no with {"boolean": false}. */
static seqfs_status change(remote_client *client, hdfs_request request, seqfs_error *error) {
    AUTO(json_object) *reply = NULL;
    request.reply = &reply;
    TRY(hdfs_call(client, &request, error));
    json_object *verdict = reply_field(reply, "boolean");
    if (verdict && !json_object_get_boolean(verdict))
        return remote_refuse(client, request.path, EPERM, error);
    return SEQFS_OK;
}

static seqfs_status make_dirs(remote_client *client, const char *path, unsigned flags, seqfs_error *error) {
    hdfs_request request = {"PUT", path, "MKDIRS", .repeatable = true};
    TRY(hdfs_add_permission(client, &request, 0777, flags, error));
    return change(client, request, error);
}

/* HDFS would make it unasked, but with other permissions than `hadoop fs -mkdir -p` gives. */
static seqfs_status make_parent(remote_client *base, seqfs_error *error) {
    hdfs_client *client = hdfs_client_of(base);
    if (client->lacks_parent)
        TRY(make_dirs(base, client->parent, 0, error));
    client->lacks_parent = false;
    return SEQFS_OK;
}

/* A parent that is yet to be made has the group and the access control list of its ancestor, whose permissions decide.
 */
static const char *existing_path(const io_dir *dir, const char *path) {
    const hdfs_client *client = hdfs_client_of(remote_dir_client(dir));
    return client->lacks_parent && !strcmp(path, client->parent) ? client->ancestor : path;
}

static seqfs_status dir_open(io_dir *self, const char *name, unsigned flags, io_file **out, seqfs_error *error) {
    AUTO_FREE char *path = NULL;
    TRY(remote_dir_child(self, name, &path, error));
    if (flags & IO_CREATE) {
        TRY(make_parent(remote_dir_client(self), error));
        return hdfs_writer_create(remote_dir_client(self), path, flags, out, error);
    }
    if (flags & IO_WRITE)
        return remote_refuse(remote_dir_client(self), path, EROFS, error);
    return hdfs_reader_open(remote_dir_client(self), path, flags, out, error);
}

static seqfs_status check_directory(remote_client *client, const char *path, seqfs_error *error) {
    io_info info;
    TRY(hdfs_stat(client, path, &info, error));
    return S_ISDIR(info.mode) ? SEQFS_OK : remote_refuse(client, path, ENOTDIR, error);
}

static seqfs_status dir_open_dir(io_dir *self, const char *name, io_dir **out, seqfs_error *error) {
    AUTO(io_dir) *dir = NULL;
    TRY(remote_dir_open_dir(self, name, &dir, error));
    TRY(check_directory(remote_dir_client(dir), remote_dir_path(dir), error));
    *out = STEAL(dir);
    return SEQFS_OK;
}

static seqfs_status dir_stat(io_dir *self, const char *name, io_info *info, seqfs_error *error) {
    AUTO_FREE char *path = NULL;
    TRY(remote_dir_child(self, name, &path, error));
    return hdfs_stat(remote_dir_client(self), existing_path(self, path), info, error);
}

static seqfs_status check_absent(remote_client *client, const char *path, seqfs_error *error) {
    io_info info;
    seqfs_status status = hdfs_stat(client, path, &info, error);
    if (status == SEQFS_OK)
        return remote_refuse(client, path, EEXIST, error);
    return error_is(status, error, ENOENT) ? SEQFS_OK : status;
}

static seqfs_status dir_make_dir(io_dir *self, const char *name, unsigned flags, seqfs_error *error) {
    AUTO_FREE char *path = NULL;
    TRY(remote_dir_child(self, name, &path, error));
    TRY(check_absent(remote_dir_client(self), path, error)); /* MKDIRS would not mind */
    TRY(make_parent(remote_dir_client(self), error));
    return make_dirs(remote_dir_client(self), path, flags, error);
}

static seqfs_status dir_rename(io_dir *self, const char *from, const char *to, bool replace, seqfs_error *error) {
    AUTO_FREE char *old_path = NULL;
    AUTO_FREE char *new_path = NULL;
    TRY(remote_dir_child(self, from, &old_path, error));
    TRY(remote_dir_child(self, to, &new_path, error));
    /* With options, a NameNode renames as POSIX does. HttpFS ignores them, and would move into a directory. */
    if (!replace)
        TRY(check_absent(remote_dir_client(self), new_path, error));
    hdfs_request request = {"PUT", old_path, .parameter = {"destination", new_path}};
    snprintf(request.query, sizeof request.query, "RENAME&renameoptions=%s", replace ? "OVERWRITE" : "NONE");
    return change(remote_dir_client(self), request, error);
}

static seqfs_status dir_remove(io_dir *self, const char *name, seqfs_error *error) {
    AUTO_FREE char *path = NULL;
    TRY(remote_dir_child(self, name, &path, error));
    return hdfs_delete(remote_dir_client(self), path, error);
}

static seqfs_status dir_remove_dir(io_dir *self, const char *name, seqfs_error *error) {
    AUTO_FREE char *path = NULL;
    TRY(remote_dir_child(self, name, &path, error));
    TRY(check_directory(remote_dir_client(self), path, error));
    return hdfs_delete(remote_dir_client(self), path, error);
}

static seqfs_status set_owner(remote_client *client, const char *path, http_field wanted, const char *now,
                              seqfs_error *error) {
    hdfs_request request = {"PUT", path, "SETOWNER", wanted, .repeatable = true};
    return *wanted.value && strcmp(wanted.value, now) != 0 ? hdfs_call(client, &request, error) : SEQFS_OK;
}

/* Only the superuser may give a file away, and an owner may choose among its own groups. */
static seqfs_status dir_restore(io_dir *self, const char *name, const io_info *like, seqfs_error *error) {
    remote_client *client = remote_dir_client(self);
    AUTO_FREE char *path = NULL;
    TRY(remote_dir_child(self, name, &path, error));
    hdfs_request request = {"PUT", path, .repeatable = true};
    snprintf(request.query, sizeof request.query, "SETTIMES&modificationtime=%lld",
             MAX(like->mtime.tv_sec, 0) * 1000LL + like->mtime.tv_nsec / 1000000);
    TRY(hdfs_call(client, &request, error));
    uint32_t mode = like->mode & 01777;
    io_info now;
    TRY(hdfs_stat(client, path, &now, error));
    const owner_names *has = now.owner ? now.owner : &(owner_names){"", ""};
    seqfs_status status = set_owner(client, path, (http_field){"group", like->owner->group}, has->group, error);
    if (error_is(status, error, EACCES))
        mode = (mode & S_ISVTX) | io_mode_for_other_group(mode);
    else
        TRY(status);
    status = set_owner(client, path, (http_field){"owner", like->owner->user}, has->user, error);
    if (!error_is(status, error, EACCES))
        TRY(status);
    return hdfs_set_mode(client, path, mode, error);
}

static seqfs_status bad_listing(io_dir *self, seqfs_error *error) {
    return remote_blame(remote_dir_client(self), remote_dir_path(self), fail_reply(error), error);
}

/* A Router has no pages, and gives all names at once. */
static seqfs_status request_page(io_dir *self, const char *last, json_object **reply, seqfs_error *error) {
    hdfs_client *client = hdfs_client_of(remote_dir_client(self));
    const char *path = remote_dir_path(self);
    if (last || !client->lacks_pages) {
        hdfs_request request = {"GET", path, "LISTSTATUS_BATCH", {"startAfter", last}, reply, .repeatable = true};
        seqfs_status status = hdfs_call(&client->base, &request, error);
        if (last || !hdfs_lacks_operation(status, error))
            return status;
    }
    TRY(hdfs_call(&client->base, &(hdfs_request){"GET", path, "LISTSTATUS", .reply = reply, .repeatable = true},
                  error));
    client->lacks_pages = true;
    return SEQFS_OK;
}

/* Visits the page of names that follow `last`, and leaves its last name there. SEQFS_END after the last page. */
static seqfs_status list_page(io_dir *self, char **last, io_visit visit, void *context, seqfs_error *error) {
    AUTO(json_object) *reply = NULL;
    TRY(request_page(self, *last, &reply, error));
    json_object *listing = reply_field(reply, "DirectoryListing");
    json_object *holder = listing ? reply_field(listing, "partialListing") : reply;
    json_object *page = reply_field(reply_field(holder, "FileStatuses"), "FileStatus");
    if (!json_object_is_type(page, json_type_array))
        return bad_listing(self, error);

    const char *name = NULL;
    for (size_t i = 0; i < json_object_array_length(page); i++) {
        json_object *entry = json_object_array_get_idx(page, i);
        io_info info;
        name = reply_string(entry, "pathSuffix");
        /* A server that ignores startAfter would send the same page for ever. */
        if (!remote_name_is_plain(name) || bytes_is(bytes_of_string(*last), name) ||
            reply_file_status(entry, remote_dir_client(self)->device, &info, error) != SEQFS_OK)
            return bad_listing(self, error);
        TRY(visit(context, name, &info, error));
    }
    if (json_object_get_int64(reply_field(listing, "remainingEntries")) <= 0)
        return SEQFS_END;
    if (!name)
        return bad_listing(self, error);
    free(*last);
    return (*last = strdup(name)) ? SEQFS_OK : fail_memory(error);
}

static seqfs_status dir_list(io_dir *self, io_visit visit, void *context, seqfs_error *error) {
    AUTO_FREE char *last = NULL;
    for (;;) {
        TRY(list_page(self, &last, visit, context, error));
        TRY(context_check(remote_dir_client(self)->context, error));
    }
}

/* An old HttpFS cannot tell, and then the first write will. */
static seqfs_status dir_check_writable(io_dir *self, seqfs_error *error) {
    hdfs_request request = {"GET", existing_path(self, remote_dir_path(self)), "CHECKACCESS&fsaction=-wx",
                            .repeatable = true};
    seqfs_status status = hdfs_call(remote_dir_client(self), &request, error);
    return hdfs_lacks_operation(status, error) ? SEQFS_OK : status;
}

static seqfs_status dir_umask(io_dir *self, uint32_t *out, seqfs_error *error) {
    return hdfs_client_umask(hdfs_client_of(remote_dir_client(self)), out, error);
}

static const io_dir_ops dir_ops = {
    .open = dir_open,
    .open_dir = dir_open_dir,
    .make_dir = dir_make_dir,
    .stat = dir_stat,
    .list = dir_list,
    .is_being_written = hdfs_is_being_written,
    .rename = dir_rename,
    .remove = dir_remove,
    .sync = remote_dir_succeed, /* a NameNode logs each change before it answers */
    .check_writable = dir_check_writable,
    .umask = dir_umask,
    .close = remote_dir_close,
    .remove_dir = dir_remove_dir,
    .restore = dir_restore,
};

static seqfs_status find_ancestor(hdfs_client *client, const char *parent, seqfs_error *error) {
    if (!(client->parent = strdup(parent)) || !(client->ancestor = strdup(parent)))
        return fail_memory(error);
    for (char *path = client->ancestor;; client->lacks_parent = true) {
        seqfs_status status = check_directory(&client->base, path, error);
        if (!error_is(status, error, ENOENT) || !path[1])
            return status;
        char *slash = strrchr(path, '/');
        slash[slash == path] = '\0';
    }
}

seqfs_status webhdfs_resolve(const char *text, const io_credentials *credentials, io_address *out, seqfs_error *error) {
    AUTO_CLUSTER cluster = {0};
    AUTO(remote_client) *client = NULL;
    TRY(hdfs_cluster_find(text, credentials->context, &cluster, error));
    TRY(hdfs_client_new(&cluster, &hdfs_ops, credentials, &client, error));
    TRY(remote_address_new(client, &dir_ops, cluster.path, out, error));
    return find_ancestor(hdfs_client_of(client), remote_dir_path(out->parent), error);
}
