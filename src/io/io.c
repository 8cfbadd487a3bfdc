#include "io/io.h"

#include <stdio.h>
#include <sys/resource.h>

#define DEFAULT_TIMEOUT 30
#define LONGEST_TIMEOUT 86400
#define REMOTE_WIDTH 50U
#define DESCRIPTORS_PER_REQUEST 8 /* with the connections that are kept, and with room for the rest of the program */

bool io_is_outage(const io_dir *dir, seqfs_status status, const seqfs_error *error) {
    return dir->storage->has_latency &&
           (error_is(status, error, EIO) || error_is(status, error, ESTALE) || error_is(status, error, EKEYEXPIRED));
}

unsigned io_width(bool has_latency) {
    struct rlimit files;
    if (!has_latency || getrlimit(RLIMIT_NOFILE, &files) != 0)
        return 1;
    return (unsigned)MIN(REMOTE_WIDTH, files.rlim_cur / DESCRIPTORS_PER_REQUEST);
}

seqfs_status io_timeout(unsigned *out, seqfs_error *error) {
    const char *text = secure_getenv("SEQFS_TIMEOUT");
    char *end = NULL;
    unsigned long seconds = text && *text ? strtoul(text, &end, 10) : DEFAULT_TIMEOUT;
    if ((end && *end) || seconds < 1 || seconds > LONGEST_TIMEOUT)
        return fail(error, SEQFS_ERR_INVALID, "SEQFS_TIMEOUT must be a number of seconds from 1 to %d",
                    LONGEST_TIMEOUT);
    *out = (unsigned)seconds;
    return SEQFS_OK;
}

uint32_t io_umask(void) {
    static const char label[] = "\nUmask:";
    char start[256] = "";
    FILE *status = fopen("/proc/self/status", "re");
    if (status) {
        start[fread(start, 1, sizeof start - 1, status)] = '\0';
        fclose(status);
    }
    const char *line = strstr(start, label);
    return line ? (uint32_t)strtoul(line + strlen(label), NULL, 8) : 077;
}

static char *join_path(const char *parent, const char *name) {
    bool needs_slash = parent && *parent && parent[strlen(parent) - 1] != '/';
    return string_printf("%s%s%s", parent ? parent : "", needs_slash ? "/" : "", name);
}

void *io_file_new(size_t size, const io_file_ops *ops, const char *parent, const char *name) {
    AUTO_FREE char *path = join_path(parent, name);
    io_file *self = path ? calloc(1, size) : NULL;
    if (self)
        *self = (io_file){ops, 1, STEAL(path), NULL};
    return self;
}

void *io_wrapper_new(size_t size, const io_file_ops *ops, io_file *inner) {
    io_file *self = io_file_new(size, ops, NULL, inner->path);
    if (self)
        self->inner = io_file_ref(inner);
    return self;
}

void *io_dir_new(size_t size, const io_dir_ops *ops, const char *parent, const char *name) {
    AUTO_FREE char *path = join_path(parent, name);
    io_dir *self = path ? calloc(1, size) : NULL;
    if (self)
        *self = (io_dir){ops, 1, STEAL(path), &local_storage};
    return self;
}

/* Calls an operation of the back end, if it has it. */
#define CALL(operation, ...)                                                                                           \
    (self->ops->operation ? self->ops->operation(self, __VA_ARGS__) : fail_errno(error, ENOTSUP, "%s", self->path))

/* The same for a file, which may be a wrapper that leaves the operation to the file inside. */
#define CALL_FILE(operation, ...)                                                                                      \
    (self = self->ops->operation ? self : io_innermost(self), CALL(operation, __VA_ARGS__))

io_file *io_file_ref(io_file *self) {
    if (self)
        self->references++;
    return self;
}

void io_file_unref(io_file *self) {
    if (!self || --self->references)
        return;
    AUTO_FREE char *path = self->path;
    io_file *inner = self->inner;
    self->ops->close(self);
    io_file_unref(inner);
}

seqfs_status io_read_at(io_file *self, uint64_t offset, void *to, size_t count, seqfs_error *error) {
    return count ? CALL(read_at, offset, to, count, error) : SEQFS_OK;
}

seqfs_status io_read_filling(io_file *self, uint64_t offset, void *to, size_t count, seqfs_error *error) {
    return self->ops->read_filling ? self->ops->read_filling(self, offset, to, count, error)
                                   : io_read_at(self, offset, to, count, error);
}

void io_expect_scan(io_file *self, uint64_t offset) {
    self = io_innermost(self);
    if (self->ops->expect_scan)
        self->ops->expect_scan(self, offset);
}

seqfs_status io_write_at(io_file *self, uint64_t offset, bytes data, seqfs_error *error) {
    return data.size ? CALL_FILE(write_at, offset, data, error) : SEQFS_OK;
}

seqfs_status io_truncate(io_file *self, uint64_t size, seqfs_error *error) {
    return CALL_FILE(truncate, size, error);
}

seqfs_status io_sync(io_file *self, seqfs_error *error) {
    return CALL_FILE(sync, error);
}

seqfs_status io_stat(io_file *self, io_info *info, seqfs_error *error) {
    return CALL_FILE(stat, info, error);
}

seqfs_status io_lock(io_file *self, seqfs_error *error) {
    return CALL_FILE(lock, error);
}

seqfs_status io_set_access(io_file *self, const io_info *like, seqfs_error *error) {
    return CALL_FILE(set_access, like, NULL, error);
}

seqfs_status io_copy_access(io_file *self, io_file *model, seqfs_error *error) {
    io_info like;
    TRY(io_stat(model, &like, error));
    self = io_innermost(self);
    model = io_innermost(model);
    return CALL(set_access, &like, model->ops == self->ops ? model : NULL, error);
}

static seqfs_status read_source(const void *context, uint64_t offset, void *to, size_t count, seqfs_error *error) {
    return io_read_at((io_file *)context, offset, to, count, error);
}

source io_source(io_file *self, uint64_t offset, uint64_t size) {
    return (source){read_source, self, offset, size};
}

seqfs_status io_read_start(io_file *self, size_t limit, io_info *info, buffer *out, seqfs_error *error) {
    TRY(io_stat(self, info, error));
    source start = io_source(self, 0, MIN(info->size, limit));
    return source_append(&start, (size_t)start.left, out, error);
}

static seqfs_status write_sink(void *context, bytes data, seqfs_error *error) {
    io_appender *appender = context;
    TRY(io_write_at(appender->file, appender->offset, data, error));
    appender->offset += data.size;
    return SEQFS_OK;
}

sink io_sink(io_appender *appender) {
    return (sink){write_sink, appender};
}

static seqfs_status drop_bytes(void *context, bytes data, seqfs_error *error) {
    (void)context, (void)data, (void)error;
    return SEQFS_OK;
}

sink io_null_sink(void) {
    return (sink){drop_bytes, NULL};
}

io_dir *io_dir_ref(io_dir *self) {
    if (self)
        self->references++;
    return self;
}

void io_dir_unref(io_dir *self) {
    if (!self || --self->references)
        return;
    AUTO_FREE char *path = self->path;
    self->ops->close(self);
}

/* No file can have a name that is too long, so that counts as absent too. */
static seqfs_status allow_absent(seqfs_status status, const seqfs_error *error) {
    return error_is(status, error, ENOENT) || error_is(status, error, ENAMETOOLONG) ? SEQFS_OK : status;
}

seqfs_status io_open(io_dir *self, const char *name, unsigned flags, io_file **out, seqfs_error *error) {
    return CALL(open, name, flags, out, error);
}

seqfs_status io_open_if_present(io_dir *self, const char *name, unsigned flags, io_file **out, seqfs_error *error) {
    *out = NULL;
    return allow_absent(io_open(self, name, flags, out, error), error);
}

seqfs_status io_open_dir(io_dir *self, const char *name, io_dir **out, seqfs_error *error) {
    return CALL(open_dir, name, out, error);
}

seqfs_status io_make_dir(io_dir *self, const char *name, unsigned flags, seqfs_error *error) {
    return CALL(make_dir, name, flags, error);
}

seqfs_status io_stat_name(io_dir *self, const char *name, io_info *info, seqfs_error *error) {
    return CALL(stat, name, info, error);
}

seqfs_status io_stat_if_present(io_dir *self, const char *name, io_info *info, seqfs_error *error) {
    *info = (io_info){0};
    return allow_absent(io_stat_name(self, name, info, error), error);
}

seqfs_status io_list(io_dir *self, io_visit visit, void *context, seqfs_error *error) {
    seqfs_status status = CALL(list, visit, context, error);
    return status == SEQFS_END ? SEQFS_OK : status;
}

seqfs_status io_list_names(io_dir *self, io_visit visit, void *context, seqfs_error *error) {
    seqfs_status status = (self->ops->list_names ? self->ops->list_names : io_list)(self, visit, context, error);
    return status == SEQFS_END ? SEQFS_OK : status;
}

seqfs_status io_inspect(io_dir *self, const char *name, uint64_t avoided_device, io_sight *out, seqfs_error *error) {
    *out = (io_sight){0};
    return self->ops->inspect ? self->ops->inspect(self, name, avoided_device, out, error)
                              : io_stat_name(self, name, &out->info, error);
}

seqfs_status io_is_being_written(io_dir *self, const char *name, const io_info *listed, bool *out, seqfs_error *error) {
    *out = false;
    return self->ops->is_being_written ? self->ops->is_being_written(self, name, listed, out, error) : SEQFS_OK;
}

static seqfs_status note_entry(void *empty, const char *name, const io_info *info, seqfs_error *error) {
    (void)name, (void)info, (void)error;
    *(bool *)empty = false;
    return SEQFS_END;
}

seqfs_status io_is_empty_dir(io_dir *self, const char *name, bool *empty, seqfs_error *error) {
    AUTO(io_dir) *dir = NULL;
    *empty = true;
    TRY(io_open_dir(self, name, &dir, error));
    return io_list_names(dir, note_entry, empty, error);
}

seqfs_status io_rename(io_dir *self, const char *from, const char *to, bool replace, seqfs_error *error) {
    return CALL(rename, from, to, replace, error);
}

seqfs_status io_remove(io_dir *self, const char *name, seqfs_error *error) {
    return allow_absent(CALL(remove, name, error), error);
}

seqfs_status io_remove_dir(io_dir *self, const char *name, seqfs_error *error) {
    return allow_absent(CALL(remove_dir, name, error), error);
}

seqfs_status io_restore(io_dir *self, const char *name, const io_info *like, seqfs_error *error) {
    return CALL(restore, name, like, error);
}

seqfs_status io_fill(io_dir *self, const char *name, bytes contents, seqfs_error *error) {
    return CALL(fill, name, contents, error);
}

seqfs_status io_remove_unchanged(io_dir *self, const char *name, const io_info *seen, seqfs_error *error) {
    return CALL(remove_unchanged, name, seen, error);
}

seqfs_status io_abort_uploads(io_dir *self, const char *name, seqfs_error *error) {
    return self->ops->abort_uploads ? self->ops->abort_uploads(self, name, error) : SEQFS_OK;
}

seqfs_status io_dir_sync(io_dir *self, seqfs_error *error) {
    return CALL(sync, error);
}

seqfs_status io_dir_lock(io_dir *self, seqfs_error *error) {
    return CALL(lock, error);
}

seqfs_status io_check_writable(io_dir *self, seqfs_error *error) {
    return CALL(check_writable, error);
}

seqfs_status io_dir_umask(io_dir *self, uint32_t *out, seqfs_error *error) {
    if (self->ops->umask)
        return self->ops->umask(self, out, error);
    *out = io_umask();
    return SEQFS_OK;
}

seqfs_status io_space(io_dir *self, struct statvfs *out, seqfs_error *error) {
    return CALL(space, out, error);
}
