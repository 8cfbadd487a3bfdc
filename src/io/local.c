#include "io/local.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <linux/limits.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

/* Writeback starts after this many bytes, so that a later sync has little left to wait for. */
#define WRITEBACK_STEP (8 * MIB)

#define CIFS_MAGIC 0xFF534D42
#define SMB2_MAGIC 0xFE534D42

typedef struct local_file {
    io_file base;
    int fd;
    bool named; /* a temporary file is never synced */
} local_file;

/* A descriptor, not a path: a mount may come to cover the directory. */
typedef struct local_dir {
    io_dir base;
    int fd;
} local_dir;

static int file_fd(io_file *self) {
    return ((local_file *)self)->fd;
}

static int dir_fd(io_dir *self) {
    return ((local_dir *)self)->fd;
}

static seqfs_status check(long result, const char *path, seqfs_error *error) {
    return result < 0 ? fail_errno(error, errno, "%s", path) : SEQFS_OK;
}

static seqfs_status check_name(long result, io_dir *dir, const char *name, seqfs_error *error) {
    return result < 0 ? fail_errno(error, errno, "%s/%s", strcmp(dir->path, "/") ? dir->path : "", name) : SEQFS_OK;
}

/* A program may run without standard input, output or error, and still print to them or reopen them. So no file may
 * stay on their descriptors. */
static int above_standard(int fd) {
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int why = errno == EINVAL ? EMFILE : errno;
    close(fd);
    errno = why;
    return moved;
}

/* A file that can be written must not be there even for a moment, in which another thread may print. These give the
 * free standard descriptors, as a set of bits, to placeholders that refuse reads and writes, and take them back. */
static unsigned plug_standard(void) {
    unsigned plugged = 0;
    int fd;
    while ((fd = open("/", O_PATH | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
        plugged |= 1U << fd;
    if (fd >= 0)
        close(fd);
    return plugged;
}

static void unplug_standard(const unsigned *plugged) {
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (*plugged >> fd & 1)
            close(fd);
}
#define PLUG_STANDARD(needed)                                                                                          \
    __attribute__((cleanup(unplug_standard), unused)) const unsigned plugged = (needed) ? plug_standard() : 0

static io_info info_of(const struct stat *st) {
    return (io_info){st->st_mode, st->st_uid, st->st_gid,  st->st_nlink,        (uint64_t)st->st_size,
                     st->st_dev,  st->st_ino, st->st_mtim, .ctime = st->st_ctim};
}

static seqfs_status take_lock(int fd, const char *path, seqfs_error *error) {
    int result = flock(fd, LOCK_EX | LOCK_NB);
    if (result < 0 && errno == EWOULDBLOCK)
        return fail(error, SEQFS_ERR_BUSY, "%s: another process is writing this archive", path);
    return check(result, path, error);
}

static seqfs_status file_read_at(io_file *self, uint64_t offset, void *to, size_t count, seqfs_error *error) {
    for (size_t done = 0; done < count;) {
        ssize_t got = TEMP_FAILURE_RETRY(pread(file_fd(self), (char *)to + done, count - done, (off_t)(offset + done)));
        TRY(check(got, self->path, error));
        if (got == 0)
            return fail_as(error, EIO, "%s: the file has shrunk to under %" PRIu64 " bytes", self->path,
                           offset + count);
        done += (size_t)got;
    }
    return SEQFS_OK;
}

static seqfs_status file_write_at(io_file *self, uint64_t offset, bytes data, seqfs_error *error) {
    for (size_t done = 0; done < data.size;) {
        ssize_t put =
            TEMP_FAILURE_RETRY(pwrite(file_fd(self), data.data + done, data.size - done, (off_t)(offset + done)));
        TRY(check(put, self->path, error));
        done += (size_t)put;
    }
    uint64_t from = offset - offset % WRITEBACK_STEP;
    uint64_t to = offset + data.size - (offset + data.size) % WRITEBACK_STEP;
    if (to > from && ((local_file *)self)->named)
        sync_file_range(file_fd(self), (off_t)from, (off_t)(to - from), SYNC_FILE_RANGE_WRITE);
    return SEQFS_OK;
}

static seqfs_status file_truncate(io_file *self, uint64_t size, seqfs_error *error) {
    return check(ftruncate(file_fd(self), (off_t)size), self->path, error);
}

static seqfs_status file_sync(io_file *self, seqfs_error *error) {
    return check(fsync(file_fd(self)), self->path, error);
}

static seqfs_status file_stat(io_file *self, io_info *info, seqfs_error *error) {
    struct stat st;
    TRY(check(fstat(file_fd(self), &st), self->path, error));
    *info = info_of(&st);
    return SEQFS_OK;
}

static seqfs_status file_lock(io_file *self, seqfs_error *error) {
    return take_lock(file_fd(self), self->path, error);
}

static seqfs_status file_set_access(io_file *self, const io_info *like, io_file *model, seqfs_error *error) {
    int fd = file_fd(self);
    mode_t mode = like->mode & 0777;
    bool same_group = fchown(fd, like->uid, like->gid) == 0 || fchown(fd, (uid_t)-1, like->gid) == 0;
    if (!(same_group = same_group && !like->group))
        mode = io_mode_for_other_group(mode);
    fremovexattr(fd, IO_ACL_NAME); /* one that the directory handed down */
    char acl[XATTR_SIZE_MAX];
    ssize_t acl_size = model ? fgetxattr(file_fd(model), IO_ACL_NAME, acl, sizeof acl) : -1;
    /* With a list, the mode's group bits are only its mask. */
    if (acl_size > 0 && (!same_group || fsetxattr(fd, IO_ACL_NAME, acl, (size_t)acl_size, 0) < 0))
        mode &= S_IRWXU;
    /* A filesystem without permissions, such as FAT, answers EPERM. */
    int result = fchmod(fd, mode);
    return result < 0 && errno == EPERM ? SEQFS_OK : check(result, self->path, error);
}

static void file_close(io_file *self) {
    close(file_fd(self));
    free(self);
}

static const io_file_ops file_ops = {.read_at = file_read_at,
                                     .write_at = file_write_at,
                                     .truncate = file_truncate,
                                     .sync = file_sync,
                                     .stat = file_stat,
                                     .lock = file_lock,
                                     .set_access = file_set_access,
                                     .close = file_close};

static seqfs_status adopt_file(int fd, const char *parent, const char *name, io_file **out, seqfs_error *error) {
    local_file *file = io_file_new(sizeof *file, &file_ops, parent, name);
    if (!file) {
        close(fd);
        return fail_memory(error);
    }
    file->fd = fd;
    file->named = parent != NULL;
    *out = &file->base;
    return SEQFS_OK;
}

static seqfs_status open_regular(io_dir *self, const char *name, unsigned flags, io_file **out, io_info *info,
                                 seqfs_error *error) {
    /* O_NONBLOCK, so that a FIFO is refused below instead of hanging here. */
    int how = O_CLOEXEC | O_NONBLOCK | (flags & (IO_WRITE | IO_CREATE) ? O_RDWR : O_RDONLY) |
              (flags & IO_CREATE ? O_CREAT | O_EXCL : 0) | (flags & IO_NO_SYMLINK ? O_NOFOLLOW : 0);
    PLUG_STANDARD(how & O_RDWR);
    int fd = above_standard(openat(dir_fd(self), name, how, 0666 & io_mode_for_flags(flags)));
    if (fd < 0 && errno == ELOOP && (flags & IO_NO_SYMLINK))
        return fail_as(error, ELOOP, "%s/%s: is a symlink, which seqfs will not follow; remove it", self->path, name);
    TRY(check_name(fd, self, name, error));
    AUTO(io_file) *file = NULL;
    TRY(adopt_file(fd, self->path, name, &file, error));
    TRY(file_stat(file, info, error));
    if (!S_ISREG(info->mode))
        return fail_as(error, S_ISDIR(info->mode) ? EISDIR : EINVAL, "%s: is not a regular file", file->path);
    *out = STEAL(file);
    return SEQFS_OK;
}

static seqfs_status dir_open(io_dir *self, const char *name, unsigned flags, io_file **out, seqfs_error *error) {
    return open_regular(self, name, flags, out, &(io_info){0}, error);
}

seqfs_status io_local_open_source(io_dir *dir, const char *name, io_file **out, io_info *info, seqfs_error *error) {
    TRY(open_regular(dir, name, IO_NO_SYMLINK, out, info, error));
    info->has_access_list = fgetxattr(file_fd(*out), IO_ACL_NAME, NULL, 0) > 0;
    return SEQFS_OK;
}

/* The kernel refuses a read lease on a file that has a writer. On a network filesystem it refuses for other reasons
 * too. Should a writer come while the lease is held, the signal is one that does nothing. */
seqfs_status io_local_has_writer(io_dir *dir, const char *name, bool *out, seqfs_error *error) {
    AUTO(io_file) *file = NULL;
    TRY(dir_open(dir, name, IO_NO_SYMLINK, &file, error));
    int fd = file_fd(file);
    struct statfs where;
    *out = false;
    if (fcntl(fd, F_SETSIG, SIGURG) == 0 && fcntl(fd, F_SETLEASE, F_RDLCK) == 0)
        return SEQFS_OK;
    if (errno != EAGAIN || fstatfs(fd, &where) != 0)
        return NOT_FOUND;
    uint32_t kind = (uint32_t)where.f_type;
    *out = kind != NFS_SUPER_MAGIC && kind != CIFS_MAGIC && kind != SMB2_MAGIC;
    return *out ? SEQFS_OK : NOT_FOUND;
}

static seqfs_status adopt_dir(int fd, const char *parent, const char *name, io_dir **out, seqfs_error *error);

/* A directory that may be searched but not read still serves to open the files in it. */
static int open_directory(int at, const char *name) {
    int fd = openat(at, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return above_standard(fd < 0 && errno == EACCES ? openat(at, name, O_PATH | O_DIRECTORY | O_CLOEXEC) : fd);
}

static seqfs_status dir_open_dir(io_dir *self, const char *name, io_dir **out, seqfs_error *error) {
    int fd = open_directory(dir_fd(self), name);
    TRY(check_name(fd, self, name, error));
    return adopt_dir(fd, self->path, name, out, error);
}

static seqfs_status dir_make_dir(io_dir *self, const char *name, unsigned flags, seqfs_error *error) {
    return check_name(mkdirat(dir_fd(self), name, io_mode_for_flags(flags)), self, name, error);
}

static seqfs_status dir_stat(io_dir *self, const char *name, io_info *info, seqfs_error *error) {
    struct stat st;
    TRY(check_name(fstatat(dir_fd(self), name, &st, 0), self, name, error));
    *info = info_of(&st);
    return SEQFS_OK;
}

seqfs_status io_local_stat_link(io_dir *dir, const char *name, io_info *info, seqfs_error *error) {
    struct stat st;
    TRY(check_name(fstatat(dir_fd(dir), name, &st, AT_SYMLINK_NOFOLLOW), dir, name, error));
    *info = info_of(&st);
    return SEQFS_OK;
}

DEFINE_AUTO(DIR, closedir)

static seqfs_status list(io_dir *self, bool stats, io_visit visit, void *context, seqfs_error *error) {
    int fd = above_standard(openat(dir_fd(self), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    TRY(check(fd, self->path, error));
    AUTO(DIR) *stream = fdopendir(fd);
    if (!stream) {
        close(fd);
        return fail_memory(error);
    }
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(stream);
        if (!entry)
            return check(errno ? -1 : 0, self->path, error);
        if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
            continue;
        io_info info = {.mode = (uint32_t)DTTOIF(entry->d_type)};
        if (stats)
            TRY(io_stat_if_present(self, entry->d_name, &info, error));
        TRY(visit(context, entry->d_name, &info, error));
    }
}

static seqfs_status dir_list(io_dir *self, io_visit visit, void *context, seqfs_error *error) {
    return list(self, true, visit, context, error);
}

static seqfs_status dir_list_names(io_dir *self, io_visit visit, void *context, seqfs_error *error) {
    return list(self, false, visit, context, error);
}

static seqfs_status dir_inspect(io_dir *self, const char *name, uint64_t avoided_device, io_sight *out,
                                seqfs_error *error) {
    errno = local_inspect(dir_fd(self), name, avoided_device, out);
    return check_name(errno ? -1 : 0, self, name, error);
}

static seqfs_status dir_rename(io_dir *self, const char *from, const char *to, bool replace, seqfs_error *error) {
    int fd = dir_fd(self);
    int result = renameat2(fd, from, fd, to, replace ? 0 : RENAME_NOREPLACE);
    if (result < 0 && errno == EINVAL && !replace) { /* NFS has no RENAME_NOREPLACE */
        if (faccessat(fd, to, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
            errno = EEXIST;
        else
            result = renameat(fd, from, fd, to);
    }
    return check_name(result, self, to, error);
}

static seqfs_status dir_remove(io_dir *self, const char *name, seqfs_error *error) {
    int result = unlinkat(dir_fd(self), name, 0);
    if (result < 0 && errno == EISDIR)
        result = unlinkat(dir_fd(self), name, AT_REMOVEDIR);
    return check_name(result, self, name, error);
}

static seqfs_status dir_remove_dir(io_dir *self, const char *name, seqfs_error *error) {
    return check_name(unlinkat(dir_fd(self), name, AT_REMOVEDIR), self, name, error);
}

static seqfs_status dir_sync(io_dir *self, seqfs_error *error) {
    return check(fsync(dir_fd(self)), self->path, error);
}

static seqfs_status dir_lock(io_dir *self, seqfs_error *error) {
    return take_lock(dir_fd(self), self->path, error);
}

static seqfs_status dir_check_writable(io_dir *self, seqfs_error *error) {
    return check(faccessat(dir_fd(self), ".", R_OK | W_OK | X_OK, AT_EACCESS), self->path, error);
}

static seqfs_status dir_space(io_dir *self, struct statvfs *out, seqfs_error *error) {
    return check(fstatvfs(dir_fd(self), out), self->path, error);
}

static void dir_close(io_dir *self) {
    close(dir_fd(self));
    free(self);
}

static const io_dir_ops dir_ops = {
    .open = dir_open,
    .open_dir = dir_open_dir,
    .make_dir = dir_make_dir,
    .stat = dir_stat,
    .list = dir_list,
    .list_names = dir_list_names,
    .inspect = dir_inspect,
    .rename = dir_rename,
    .remove = dir_remove,
    .sync = dir_sync,
    .lock = dir_lock,
    .check_writable = dir_check_writable,
    .space = dir_space,
    .close = dir_close,
    .remove_dir = dir_remove_dir,
};

static seqfs_status adopt_dir(int fd, const char *parent, const char *name, io_dir **out, seqfs_error *error) {
    local_dir *dir = io_dir_new(sizeof *dir, &dir_ops, parent, name);
    if (!dir) {
        close(fd);
        return fail_memory(error);
    }
    dir->fd = fd;
    *out = &dir->base;
    return SEQFS_OK;
}

seqfs_status io_local_dir(const char *path, io_dir **out, seqfs_error *error) {
    int fd = open_directory(AT_FDCWD, path);
    TRY(check(fd, path, error));
    return adopt_dir(fd, NULL, path, out, error);
}

seqfs_status io_local_follow(io_dir *dir, const char *name, io_dir **parent, char **last, seqfs_error *error) {
    char target[PATH_MAX];
    ssize_t size = dir->ops == &dir_ops ? readlinkat(dir_fd(dir), name, target, sizeof target) : -1;
    if (size <= 0)
        return NOT_FOUND;
    TRY(io_stat_name(dir, name, &(io_info){0}, error)); /* fails for a loop */
    const char *slash = *target == '/' ? NULL : strrchr(name, '/');
    AUTO_FREE char *way = string_printf("%.*s%.*s", slash ? (int)(slash + 1 - name) : 0, name, (int)size, target);
    AUTO_FREE char *next = way ? strdup(strrchr(way, '/') ? strrchr(way, '/') + 1 : way) : NULL;
    if (!next)
        return fail_memory(error);
    const char *above = dirname(way);
    AUTO(io_dir) *inside = NULL;
    TRY(*above == '/' ? io_local_dir(above, &inside, error) : io_open_dir(dir, above, &inside, error));
    RETURN_IF_FOUND(io_local_follow(inside, next, parent, last, error));
    *parent = STEAL(inside);
    *last = STEAL(next);
    return SEQFS_OK;
}

seqfs_status io_local_temporary(io_file **out, seqfs_error *error) {
    const char *directory = secure_getenv("TMPDIR");
    AUTO_BUFFER path = {0};
    buffer_printf(&path, "%s/seqfs-XXXXXX", directory && *directory ? directory : "/var/tmp");
    TRY(buffer_check(&path, error));
    char *name = (char *)path.data;
    PLUG_STANDARD(true);
    int fd = mkostemp(name, O_CLOEXEC);
    if (fd >= 0)
        unlink(name);
    fd = above_standard(fd);
    if (fd < 0) {
        error_set_errno(error, errno, "cannot make the temporary file %s", name);
        error->errnum = EIO; /* not ENOENT, which would say that the caller's file is missing */
        return error_add_line(error, "set TMPDIR to a directory that you can write");
    }
    return adopt_file(fd, NULL, name, out, error);
}

uint64_t io_local_room(io_file *temporary) {
    struct statvfs space;
    return fstatvfs(file_fd(temporary), &space) == 0 ? (uint64_t)space.f_bavail * space.f_frsize : 0;
}
