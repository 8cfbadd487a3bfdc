#include "base/buffer.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

/* When a few blocks of these sizes are freed together, glibc gives their pages back to the system, and the next lookup
 * pays more for getting them again than for its work. So the last ones are kept as spares. */
#define SMALLEST_SPARE (32 * KIB)
#ifndef __has_feature
#define __has_feature(name) 0 // NOLINT(bugprone-reserved-identifier)
#endif
#if defined __SANITIZE_ADDRESS__ || __has_feature(address_sanitizer) /* it has to see every block freed */
#define LARGEST_SPARE 0
#else
#define LARGEST_SPARE MIB
#endif
#define SPARE_COUNT 6

static buffer spares[SPARE_COUNT]; /* newest first, and those in use before the others */
/* Nobody waits for it, so a fork while it is set costs only the spares. */
static atomic_flag spares_are_busy = ATOMIC_FLAG_INIT;

static bool lock_spares_for(size_t size) {
    return size >= SMALLEST_SPARE && size <= LARGEST_SPARE && !atomic_flag_test_and_set(&spares_are_busy);
}

/* Gives the block that is to be freed in its place, or NULL. */
static uint8_t *keep_spare(const buffer *spent) {
    if (!lock_spares_for(spent->capacity))
        return spent->data;
    uint8_t *oldest = spares[SPARE_COUNT - 1].data;
    memmove(spares + 1, spares, sizeof spares - sizeof *spares);
    *spares = (buffer){spent->data, .capacity = spent->capacity};
    atomic_flag_clear(&spares_are_busy);
    return oldest;
}

static bool take_spare(buffer *self, size_t count) {
    if (self->data || !lock_spares_for(count))
        return false;
    for (size_t i = 0; i < SPARE_COUNT && !self->data; i++)
        if (spares[i].capacity >= count && spares[i].capacity <= 2 * count) {
            *self = spares[i];
            memmove(spares + i, spares + i + 1, (SPARE_COUNT - 1 - i) * sizeof *spares);
            spares[SPARE_COUNT - 1] = (buffer){0};
        }
    atomic_flag_clear(&spares_are_busy);
    return self->data;
}

__attribute__((destructor)) static void library_unloaded(void) {
    if (lock_spares_for(SMALLEST_SPARE))
        for (size_t i = 0; i < SPARE_COUNT; i++)
            free(STEAL(spares[i].data));
}

void buffer_free(buffer *self) {
    if (self->data)
        free(keep_spare(self));
    *self = (buffer){0};
}

uint8_t *buffer_grow(buffer *self, size_t count) {
    if (self->failed)
        return NULL;
    if (take_spare(self, count))
        return self->data;
    size_t needed;
    bool overflow = __builtin_add_overflow(self->size, count, &needed);
    size_t capacity = MAX(MAX(needed, 64), self->capacity + self->capacity / 2);
    uint8_t *grown = overflow ? NULL : realloc(self->data, capacity);
    if (!grown) {
        self->failed = true;
        return NULL;
    }
    self->data = grown;
    self->capacity = capacity;
    return grown + self->size;
}

seqfs_status buffer_set(buffer *self, bytes from, seqfs_error *error) {
    buffer_clear(self);
    buffer_put(self, from);
    return buffer_check(self, error);
}

void buffer_put_string(buffer *self, const char *string) {
    buffer_put(self, bytes_of_string(string));
}

void buffer_printf(buffer *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *room = (char *)buffer_reserve(self, length + 1);
    if (!room)
        return;
    va_start(arguments, format);
    vsnprintf(room, length + 1, format, arguments);
    va_end(arguments);
    self->size += length;
}

char *string_printf(const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    return size < 0 ? NULL : text;
}

void buffer_put_hex(buffer *self, bytes from) {
    static const uint8_t digits[] = "0123456789abcdef";
    uint8_t *room = buffer_extend(self, from.size * 2);
    for (size_t i = 0; room && i < from.size; i++) {
        room[2 * i] = digits[from.data[i] >> 4];
        room[2 * i + 1] = digits[from.data[i] & 15];
    }
}

void buffer_put_u8(buffer *self, uint8_t value) {
    buffer_put_be(self, value, 1);
}

void buffer_put_be(buffer *self, uint64_t value, size_t width) {
    uint8_t *room = buffer_extend(self, width);
    if (room)
        store_be(room, value, width);
}

static uint64_t vint_magnitude(int64_t value) {
    return value < 0 ? ~(uint64_t)value : (uint64_t)value;
}

size_t vint_size(int64_t value) {
    if (value >= -112 && value <= 127)
        return 1;
    return 1 + (size_t)(71 - __builtin_clzll(vint_magnitude(value))) / 8;
}

uint8_t *store_vint(uint8_t *to, int64_t value) {
    size_t width = vint_size(value) - 1;
    *to++ = (uint8_t)(width ? (value < 0 ? 0x88U : 0x90U) - width : (uint64_t)value);
    store_be(to, vint_magnitude(value), width);
    return to + width;
}

void buffer_put_long_vint(buffer *self, int64_t value) {
    uint8_t *room = buffer_extend(self, vint_size(value));
    if (room)
        store_vint(room, value);
}
