/* Byte slices. A slice owns nothing, and an empty one may have a NULL pointer. */
#pragma once

#include "base/base.h"

#include <string.h>

typedef seqfs_bytes bytes;

static inline bytes bytes_of(const void *data, size_t size) {
    return (bytes){data, size};
}

/* NULL gives an empty slice. */
static inline bytes bytes_of_string(const char *string) {
    return bytes_of(string, string ? strlen(string) : 0);
}

/* At most the first `count` bytes. */
static inline bytes bytes_first(bytes all, size_t count) {
    return bytes_of(all.data, MIN(count, all.size));
}

/* What follows the first `count` bytes. */
static inline bytes bytes_after(bytes all, size_t count) {
    return count < all.size ? bytes_of(all.data + count, all.size - count) : bytes_of(NULL, 0);
}

/* Unsigned byte order, with the shorter first on a tie. */
static inline int bytes_compare(bytes a, bytes b) {
    size_t common = MIN(a.size, b.size);
    int order = common ? memcmp(a.data, b.data, common) : 0;
    return order ? order : compare_u64(a.size, b.size);
}

static inline bool bytes_equal(bytes a, bytes b) {
    return a.size == b.size && bytes_compare(a, b) == 0;
}

static inline bool bytes_is(bytes a, const char *string) {
    return bytes_equal(a, bytes_of_string(string));
}

/* How many bytes the two have in common at their starts. */
static inline size_t bytes_shared_size(bytes a, bytes b) {
    size_t shared = 0;
    size_t most = MIN(a.size, b.size);
    while (shared + 4 <= most && !memcmp(a.data + shared, b.data + shared, 4))
        shared += 4;
    while (shared < most && a.data[shared] == b.data[shared])
        shared++;
    return shared;
}

static inline bool bytes_start_with(bytes all, bytes prefix) {
    return bytes_equal(bytes_first(all, prefix.size), prefix);
}

/* The position of the first `needle`, or `all.size`. */
static inline size_t bytes_find(bytes all, bytes needle) {
    const uint8_t *found = all.size ? memmem(all.data, all.size, needle.data, needle.size) : NULL;
    return found ? (size_t)(found - all.data) : all.size;
}

/* Takes what comes before the next `separator` off `*list`, and that too. */
static inline bytes bytes_take_item(bytes *list, uint8_t separator) {
    bytes item = bytes_first(*list, bytes_find(*list, bytes_of(&separator, 1)));
    *list = bytes_after(*list, item.size + 1);
    return item;
}

static inline void bytes_copy(void *to, bytes from) {
    if (from.size)
        memcpy(to, from.data, from.size);
}

static inline bool byte_is_space(uint8_t byte) {
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

/* Without ASCII white space at either end. */
static inline bytes bytes_trim(bytes text) {
    while (text.size && byte_is_space(text.data[0]))
        text = bytes_after(text, 1);
    while (text.size && byte_is_space(text.data[text.size - 1]))
        text.size--;
    return text;
}

/* A copy with a NUL after it, or NULL when memory runs out. */
static inline char *bytes_to_string(bytes text) {
    return strndup(text.size ? (const char *)text.data : "", text.size);
}

/* Without the UTF-8 byte order mark that some editors start a file with. */
static inline bytes bytes_after_order_mark(bytes text) {
    return bytes_after(text, bytes_start_with(text, bytes_of_string("\xef\xbb\xbf")) ? 3 : 0);
}
