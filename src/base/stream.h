/* Bytes that may be too many to hold at once. */
#pragma once

#include "base/buffer.h"

/* A stream of known length. */
typedef struct source {
    /* Gives exactly `count` bytes from `offset`, or fails. */
    seqfs_status (*read_at)(const void *context, uint64_t offset, void *to, size_t count, seqfs_error *error);
    const void *context;
    uint64_t offset; /* of the next byte */
    uint64_t left;
} source;

typedef struct sink {
    /* Takes all of `data`. SEQFS_END says that it wants no more, and the producer returns that. */
    seqfs_status (*write)(void *context, bytes data, seqfs_error *error);
    void *context;
} sink;

RESULT source_read_memory(const void *context, uint64_t offset, void *to, size_t count, seqfs_error *error);

static inline source source_of_bytes(bytes data) {
    return (source){source_read_memory, data.data, 0, data.size};
}

/* Gives all that is left: where it is, if that is memory, and otherwise as the contents of `scratch`. */
RESULT source_view(source from, buffer *scratch, bytes *out, seqfs_error *error);

/* Takes the next `count` bytes, which must not exceed `left`. */
RESULT source_read(source *from, void *to, size_t count, seqfs_error *error);

/* Adds the next `count` bytes to `to`. */
RESULT source_append(source *from, size_t count, buffer *to, seqfs_error *error);

/* Sends all that is left. */
RESULT source_drain(source *from, sink to, seqfs_error *error);

sink sink_of_buffer(buffer *to);

static inline RESULT sink_write(sink to, bytes data, seqfs_error *error) {
    return to.write(to.context, data, error);
}
