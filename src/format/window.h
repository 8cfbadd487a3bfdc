/* Reads a file in large steps for a caller that asks for small, mostly ascending ranges. */
#pragma once

#include "io/io.h"

typedef struct window {
    io_file *file;
    uint64_t ahead_until; /* nothing past this is read before it is asked for */
    size_t step;          /* how much the next read fetches; grows while the caller reads on */
    uint64_t offset;      /* of `held` */
    buffer held;
    bool doubtful; /* some of `held` does not match its checksum */
    bool doubted;  /* window_peek has served bytes of which that may be so; the caller clears this */
} window;

static inline window window_of(io_file *file, uint64_t ahead_until) {
    return (window){.file = file, .ahead_until = ahead_until};
}

static inline void window_free(window *self) {
    buffer_free(&self->held);
}
#define AUTO_WINDOW __attribute__((cleanup(window_free))) window

static inline bool window_holds(const window *self, uint64_t offset, size_t count) {
    return self->held.size && offset >= self->offset && offset + count <= self->offset + self->held.size;
}

/* Reads at least this range, going on from `before`, or with NULL from itself. With `strides`, a step to what is near
 * is the largest. */
RESULT window_fill(window *self, const window *before, bool strides, uint64_t offset, size_t count, seqfs_error *error);

/* `*out` is valid until the next call. The range must lie within the file. */
RESULT window_get(window *self, uint64_t offset, size_t count, bytes *out, seqfs_error *error);

/* The same, but what fails its checksum comes as io_read_guessing gives it. */
static inline RESULT window_peek(window *self, uint64_t offset, size_t count, bytes *out, seqfs_error *error) {
    if (!window_holds(self, offset, count))
        TRY(window_fill(self, NULL, false, offset, count, error));
    self->doubted |= self->doubtful;
    *out = bytes_of(self->held.data + (offset - self->offset), count);
    return SEQFS_OK;
}

/* Whether the window has these bytes, and no checksum speaks against them. */
static inline bool window_serves(const window *self, uint64_t offset, size_t count) {
    return !self->doubtful && window_holds(self, offset, count);
}

/* Part of the file, served from the window where that has it. */
source window_source(const window *self, uint64_t offset, uint64_t size);

/* All the bytes of such a source, if its window serves them. Otherwise, and for any other source, NULL. */
const uint8_t *window_lend(source from);

/* The position of the first `needle` that lies within [from, end), or `end`. It ignores checksums. */
RESULT window_find(window *self, uint64_t from, uint64_t end, bytes needle, uint64_t *found, seqfs_error *error);
