#include "tasks/extract/restore.h"

#include "tree/paths.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct target {
    const restorer *restorer;
    const folder_cursor *in;
    const char *name;
    node *node;
    struct stat attributes;
    int fd;
} target;

static seqfs_status refuse(const target *self, int errnum, seqfs_error *error) {
    return folder_fail(self->in->at, self->name, errnum, error);
}

static seqfs_status write_all(void *context, bytes data, seqfs_error *error) {
    const target *self = context;
    TRY(context_check(tree_context(self->restorer->files), error));
    while (data.size) {
        ssize_t written = TEMP_FAILURE_RETRY(write(self->fd, data.data, data.size));
        if (written < 0)
            return refuse(self, errno, error);
        data = bytes_after(data, (size_t)written);
    }
    return SEQFS_OK;
}

/* Whether creating the file gives it its owner and mode already, which saves two calls. */
static bool is_plain(const target *self) {
    return self->attributes.st_uid == self->restorer->uid && self->attributes.st_gid == self->restorer->gid &&
           self->in->at->gives_own_group &&
           !(self->attributes.st_mode & (S_ISUID | S_ISGID | S_ISVTX | self->restorer->job->umask));
}

static seqfs_status fill_file(target *self, seqfs_error *error) {
    seqfs_status status = tree_read_all(self->restorer->files, self->node, (sink){write_all, self}, error);
    if (status == SEQFS_ERR_DAMAGED || status == SEQFS_ERR_INVALID)
        return error_prefix(error, "%s is left out", folder_describe(self->in->at, self->name).text);
    TRY(status);
    const struct timespec times[] = {self->attributes.st_atim, self->attributes.st_mtim};
    int errnum =
        is_plain(self) ? (futimens(self->fd, times) ? errno : 0) : restore_attributes(self->fd, &self->attributes);
    return errnum ? refuse(self, errnum, error) : SEQFS_OK;
}

/* O_EXCL follows no symlink, and never writes to a file that has another name elsewhere. */
static seqfs_status make_file(target *self, const char *name, seqfs_error *error) {
    mode_t mode = is_plain(self) ? self->attributes.st_mode & ACCESSPERMS : S_IRUSR | S_IWUSR;
    self->fd = openat(self->in->fd, name, O_WRONLY | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC, mode);
    if (self->fd < 0)
        return refuse(self, errno, error);
    seqfs_status status = fill_file(self, error);
    if (close(self->fd) != 0 && status == SEQFS_OK)
        status = refuse(self, errno, error);
    if (status != SEQFS_OK)
        unlinkat(self->in->fd, name, 0);
    return status;
}

static seqfs_status make_symlink(target *self, const char *name, seqfs_error *error) {
    AUTO_BUFFER text = {0};
    TRY(path_read_link(self->restorer->files, self->node, &text, error));
    const struct stat *wanted = &self->attributes;
    int dir = self->in->fd;
    if (symlinkat((const char *)text.data, dir, name) != 0)
        return refuse(self, errno, error);
    IGNORE(fchownat(dir, name, wanted->st_uid, wanted->st_gid, AT_SYMLINK_NOFOLLOW));
    IGNORE(utimensat(dir, name, (struct timespec[]){wanted->st_atim, wanted->st_mtim}, AT_SYMLINK_NOFOLLOW));
    return SEQFS_OK;
}

/* A failure leaves nothing behind. */
static seqfs_status make(target *self, const char *name, seqfs_error *error) {
    return S_ISLNK(self->attributes.st_mode) ? make_symlink(self, name, error) : make_file(self, name, error);
}

/* The old file stays until the new one is whole. */
static seqfs_status replace(target *self, seqfs_error *error) {
    char temporary[64];
    snprintf(temporary, sizeof temporary, ".seqfs-%d-%llx", (int)syscall(SYS_gettid),
             (unsigned long long)self->attributes.st_ino);
    TRY(make(self, temporary, error));
    if (renameat(self->in->fd, temporary, self->in->fd, self->name) == 0)
        return SEQFS_OK;
    int cause = errno;
    unlinkat(self->in->fd, temporary, 0);
    return refuse(self, cause, error);
}

seqfs_status restore_node(const restorer *self, const folder_cursor *where, const char *name, node *file,
                          seqfs_error *error) {
    target made = {self, where, name, file, .fd = -1};
    tree_stat(self->files, file, &made.attributes);
    seqfs_status status = make(&made, name, error);
    return self->job->force && error_is(status, error, EEXIST) ? replace(&made, error) : status;
}
