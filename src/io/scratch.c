#include "io/scratch.h"

#include "base/lock.h"
#include "io/local.h"

typedef struct scratch {
    io_file base;
    pthread_rwlock_t lock;
    buffer memory;
    io_file *spilled; /* once set, it has all the contents */
} scratch;

static seqfs_status scratch_read_at(io_file *file, uint64_t offset, void *to, size_t count, seqfs_error *error) {
    scratch *self = (scratch *)file;
    HOLD_SHARED(&self->lock);
    if (self->spilled)
        return io_read_at(self->spilled, offset, to, count, error);
    bytes rest = bytes_after(buffer_bytes(&self->memory), (size_t)offset);
    if (rest.size < count)
        return fail_errno(error, EIO, "%s", file->path);
    bytes_copy(to, bytes_first(rest, count));
    return SEQFS_OK;
}

/* Makes the file at least `size` bytes long, or moves it to disk. */
static seqfs_status make_room(scratch *self, uint64_t size, seqfs_error *error) {
    if (self->spilled || size <= self->memory.size)
        return SEQFS_OK;
    if (size <= SCRATCH_MEMORY_LIMIT) {
        size_t more = (size_t)size - self->memory.size;
        self->memory.failed = false;
        uint8_t *room = buffer_extend(&self->memory, more);
        if (!room)
            return fail_memory(error);
        memset(room, 0, more);
        return SEQFS_OK;
    }
    AUTO(io_file) *spilled = NULL;
    TRY(io_local_temporary(&spilled, error));
    TRY(io_write_at(spilled, 0, buffer_bytes(&self->memory), error));
    buffer_free(&self->memory);
    self->spilled = STEAL(spilled);
    return SEQFS_OK;
}

static seqfs_status scratch_write_at(io_file *file, uint64_t offset, bytes data, seqfs_error *error) {
    scratch *self = (scratch *)file;
    HOLD_EXCLUSIVE(&self->lock);
    TRY(make_room(self, offset + data.size, error));
    if (self->spilled)
        return io_write_at(self->spilled, offset, data, error);
    bytes_copy(self->memory.data + offset, data);
    return SEQFS_OK;
}

static seqfs_status scratch_truncate(io_file *file, uint64_t size, seqfs_error *error) {
    scratch *self = (scratch *)file;
    HOLD_EXCLUSIVE(&self->lock);
    TRY(make_room(self, size, error));
    if (self->spilled)
        return io_truncate(self->spilled, size, error);
    self->memory.size = (size_t)size;
    return SEQFS_OK;
}

static seqfs_status scratch_stat(io_file *file, io_info *info, seqfs_error *error) {
    scratch *self = (scratch *)file;
    HOLD_SHARED(&self->lock);
    *info = (io_info){.size = self->memory.size};
    return self->spilled ? io_stat(self->spilled, info, error) : SEQFS_OK;
}

/* A file that is held back gets its contents now. */
static seqfs_status scratch_sync(io_file *file, seqfs_error *error) {
    if (!file->inner)
        return SEQFS_OK;
    io_info info;
    TRY(scratch_stat(file, &info, error));
    source all = io_source(file, 0, info.size);
    TRY(source_drain(&all, io_sink(&(io_appender){file->inner, 0}), error));
    return io_sync(file->inner, error);
}

static void scratch_close(io_file *file) {
    scratch *self = (scratch *)file;
    buffer_free(&self->memory);
    io_file_unref(self->spilled);
    free(self);
}

seqfs_status io_scratch(io_file **out, seqfs_error *error) {
    static const io_file_ops ops = {.read_at = scratch_read_at,
                                    .write_at = scratch_write_at,
                                    .truncate = scratch_truncate,
                                    .sync = scratch_sync,
                                    .stat = scratch_stat,
                                    .close = scratch_close};
    scratch *self = io_file_new(sizeof *self, &ops, NULL, "a temporary file");
    if (!self)
        return fail_memory(error);
    self->lock = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
    *out = &self->base;
    return SEQFS_OK;
}

seqfs_status io_hold_back(io_file **file, seqfs_error *error) {
    static const io_file_ops ops = {
        .read_at = scratch_read_at, .write_at = scratch_write_at, .sync = scratch_sync, .close = scratch_close};
    scratch *self = io_wrapper_new(sizeof *self, &ops, *file);
    if (!self)
        return fail_memory(error);
    self->lock = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
    io_file_unref(*file);
    *file = &self->base;
    return SEQFS_OK;
}
