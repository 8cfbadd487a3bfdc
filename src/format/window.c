#include "format/window.h"

#include "io/crc_file.h"

#define SMALLEST_STEP (4 * KIB)
#define LARGEST_STEP (128 * KIB)
#define LONG_SKIP (32 * KIB) /* past this, another read costs less than the bytes in between */

static seqfs_status read_guessing(const void *file, uint64_t offset, void *to, size_t count, seqfs_error *error) {
    return io_read_guessing((io_file *)file, offset, to, count, error);
}

seqfs_status window_fill(window *self, const window *before, bool strides, uint64_t offset, size_t count,
                         seqfs_error *error) {
    before = before ? before : self;
    bool reading_on =
        before->step && offset >= before->offset && offset < before->offset + before->held.size + LONG_SKIP;
    self->step = !reading_on ? SMALLEST_STEP : strides ? LARGEST_STEP : MIN(before->step * 4, LARGEST_STEP);
    uint64_t ahead = self->ahead_until > offset ? MIN(self->ahead_until - offset, self->step) : 0;
    source from = io_source(self->file, offset, MAX(count, ahead));
    buffer_clear(&self->held);
    self->offset = offset;
    seqfs_status status = source_append(&from, (size_t)from.left, &self->held, error);
    if (!(self->doubtful = status == SEQFS_ERR_DAMAGED))
        return status;
    from.read_at = read_guessing;
    return source_append(&from, (size_t)from.left, &self->held, error);
}

seqfs_status window_get(window *self, uint64_t offset, size_t count, bytes *out, seqfs_error *error) {
    TRY(window_peek(self, offset, count, out, error));
    return self->doubtful ? io_check(self->file, offset, count, error) : SEQFS_OK;
}

static seqfs_status read_through(const void *context, uint64_t offset, void *to, size_t count, seqfs_error *error) {
    const window *self = context;
    if (!window_serves(self, offset, count))
        return io_read_at(self->file, offset, to, count, error);
    memcpy(to, self->held.data + (offset - self->offset), count);
    return SEQFS_OK;
}

source window_source(const window *self, uint64_t offset, uint64_t size) {
    return (source){read_through, self, offset, size};
}

const uint8_t *window_lend(source from) {
    const window *self = from.context;
    bool serves = from.read_at == read_through && window_serves(self, from.offset, (size_t)from.left);
    return serves ? self->held.data + (from.offset - self->offset) : NULL;
}

seqfs_status window_find(window *self, uint64_t from, uint64_t end, bytes needle, uint64_t *found, seqfs_error *error) {
    *found = end;
    while (from + needle.size <= end) {
        bytes part;
        TRY(window_peek(self, from, (size_t)MIN(end - from, SMALLEST_STEP), &part, error));
        size_t at = bytes_find(part, needle);
        if (at < part.size) {
            *found = from + at;
            break;
        }
        from += part.size - needle.size + 1;
    }
    return SEQFS_OK;
}
