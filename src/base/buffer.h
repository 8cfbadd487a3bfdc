/* A growing array of bytes, and the writers of the format's primitives. A zeroed buffer is empty.
 *
 * A failed allocation sticks: later additions do nothing, and buffer_check reports it. So add freely, and check once
 * before the bytes are used. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

typedef struct buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool failed;
} buffer;

void buffer_free(buffer *self);
#define AUTO_BUFFER __attribute__((cleanup(buffer_free))) buffer

static inline bytes buffer_bytes(const buffer *self) {
    return bytes_of(self->data, self->size);
}

/* Empties the buffer, keeps its memory, and forgets a failure. */
static inline void buffer_clear(buffer *self) {
    self->size = 0;
    self->failed = false;
}

static inline RESULT buffer_check(const buffer *self, seqfs_error *error) {
    return self->failed ? fail_memory(error) : SEQFS_OK;
}

/* The slow half of buffer_reserve. */
uint8_t *buffer_grow(buffer *self, size_t count);

/* Returns room for `count` more bytes, or NULL. The caller adds what it used to `size`. */
static inline uint8_t *buffer_reserve(buffer *self, size_t count) {
    bool has_room = !self->failed && self->data && count <= self->capacity - self->size;
    return has_room ? self->data + self->size : buffer_grow(self, count);
}

/* As buffer_reserve, and counts the room as used. */
static inline uint8_t *buffer_extend(buffer *self, size_t count) {
    uint8_t *room = buffer_reserve(self, count);
    if (room)
        self->size += count;
    return room;
}

/* Replaces the contents with `from`, which must lie outside the buffer. */
RESULT buffer_set(buffer *self, bytes from, seqfs_error *error);

static inline void buffer_put(buffer *self, bytes from) {
    uint8_t *room = buffer_extend(self, from.size);
    if (room)
        bytes_copy(room, from);
}

void buffer_put_string(buffer *self, const char *string);
/* Leaves a NUL after the text, which `size` does not count. */
PRINTF_LIKE(2) void buffer_printf(buffer *self, const char *format, ...);
/* A string for the caller to free, or NULL when memory runs out. */
PRINTF_LIKE(1) char *string_printf(const char *format, ...);
/* Two lower-case digits for each byte. */
void buffer_put_hex(buffer *self, bytes from);

void buffer_put_u8(buffer *self, uint8_t value);
/* The low `width` bytes of `value`, big-endian. */
void buffer_put_be(buffer *self, uint64_t value, size_t width);
/* Hadoop's vint, in its shortest form. */
void buffer_put_long_vint(buffer *self, int64_t value);

/* The same, and quick for the many that take one byte. */
static inline void buffer_put_vint(buffer *self, int64_t value) {
    if (value < 0 || value > INT8_MAX)
        buffer_put_long_vint(self, value);
    else
        buffer_put(self, bytes_of(&(uint8_t){(uint8_t)value}, 1));
}

/* A vint count, then the bytes. */
static inline void buffer_put_str(buffer *self, bytes from) {
    buffer_put_vint(self, (int64_t)from.size);
    buffer_put(self, from);
}

#define VINT_MAX_SIZE 9
size_t vint_size(int64_t value);
/* Gives the end of what it wrote. */
uint8_t *store_vint(uint8_t *to, int64_t value);

static inline void store_be(uint8_t *to, uint64_t value, size_t width) {
    for (size_t i = width; i-- > 0; value >>= 8)
        to[i] = (uint8_t)value;
}
