#include "base/stream.h"

#define DRAIN_STEP (256 * KIB)

seqfs_status source_read_memory(const void *context, uint64_t offset, void *to, size_t count, seqfs_error *error) {
    (void)error;
    memcpy(to, (const uint8_t *)context + offset, count);
    return SEQFS_OK;
}

seqfs_status source_read(source *from, void *to, size_t count, seqfs_error *error) {
    if (count > from->left)
        return fail(error, SEQFS_ERR_DAMAGED, "the data ends early");
    if (count)
        TRY(from->read_at(from->context, from->offset, to, count, error));
    from->offset += count;
    from->left -= count;
    return SEQFS_OK;
}

seqfs_status source_append(source *from, size_t count, buffer *to, seqfs_error *error) {
    uint8_t *room = buffer_reserve(to, (size_t)MIN(count, from->left));
    if (!room)
        return fail_memory(error);
    TRY(source_read(from, room, count, error));
    to->size += count;
    return SEQFS_OK;
}

seqfs_status source_view(source from, buffer *scratch, bytes *out, seqfs_error *error) {
    if (from.read_at == source_read_memory && from.left) {
        *out = bytes_of((const uint8_t *)from.context + from.offset, (size_t)from.left);
        return SEQFS_OK;
    }
    buffer_clear(scratch);
    TRY(source_append(&from, (size_t)from.left, scratch, error));
    *out = buffer_bytes(scratch);
    return SEQFS_OK;
}

seqfs_status source_drain(source *from, sink to, seqfs_error *error) {
    AUTO_BUFFER step = {0};
    while (from->left) {
        buffer_clear(&step);
        TRY(source_append(from, (size_t)MIN(from->left, DRAIN_STEP), &step, error));
        TRY(sink_write(to, buffer_bytes(&step), error));
    }
    return SEQFS_OK;
}

static seqfs_status write_buffer(void *context, bytes data, seqfs_error *error) {
    buffer_put(context, data);
    return buffer_check(context, error);
}

sink sink_of_buffer(buffer *to) {
    return (sink){write_buffer, to};
}
