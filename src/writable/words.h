/* Text as people type it. Only ASCII has case or counts as space, whatever the locale. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

static inline int letter_lower(int letter) {
    return letter >= 'A' && letter <= 'Z' ? letter | 0x20 : letter;
}

/* Compares in any case. */
static inline bool text_is_word(bytes text, const char *word) {
    if (text.size != strlen(word))
        return false;
    for (size_t i = 0; i < text.size; i++)
        if (letter_lower(text.data[i]) != letter_lower(word[i]))
            return false;
    return true;
}

static inline bool byte_is_one_of(uint8_t byte, const char *set) {
    return byte && strchr(set, byte);
}

#define DIGITS "0123456789"
#define SPACES " \t\r\n"

static inline bytes text_trim_start(bytes text) {
    while (text.size && byte_is_space(text.data[0]))
        text = bytes_after(text, 1);
    return text;
}

/* Takes what comes before the first `separator` into `piece`, and leaves what follows. False when there was none. */
static inline bool text_split(bytes *rest, char separator, bytes *piece) {
    *piece = bytes_first(*rest, bytes_find(*rest, bytes_of(&separator, 1)));
    bool found = piece->size < rest->size;
    *rest = bytes_after(*rest, piece->size + 1);
    return found;
}

/* Whether `name` is the first step of a path with dots in it, or all of it. */
static inline bool field_path_starts_with(bytes path, bytes name) {
    return bytes_start_with(path, name) && (path.size <= name.size || path.data[name.size] == '.');
}

/* Whether Java allows the byte in an identifier. Every character beyond ASCII passes. */
static inline bool byte_is_of_identifier(uint8_t byte) {
    int letter = letter_lower(byte);
    return (letter >= 'a' && letter <= 'z') || byte >= 0x80 || byte_is_one_of(byte, DIGITS "_$");
}

/* As strspn and strcspn. */
static inline size_t text_span(bytes text, const char *set) {
    size_t size = 0;
    while (size < text.size && byte_is_one_of(text.data[size], set))
        size++;
    return size;
}

static inline size_t text_span_until(bytes text, const char *set) {
    size_t size = 0;
    while (size < text.size && !byte_is_one_of(text.data[size], set))
        size++;
    return size;
}

/* Takes the first `count` bytes off. */
static inline bytes text_take(bytes *rest, size_t count) {
    bytes taken = bytes_first(*rest, count);
    *rest = bytes_after(*rest, count);
    return taken;
}

/* Takes either of one or two marks. */
static inline bool text_take_mark(bytes *rest, const char *marks) {
    bool is_there =
        rest->size && (rest->data[0] == (uint8_t)marks[0] || (marks[1] && rest->data[0] == (uint8_t)marks[1]));
    *rest = bytes_after(*rest, is_there);
    return is_there;
}

/* Takes any sign, and says whether it is a minus. */
static inline bool text_take_minus(bytes *rest) {
    return !text_take_mark(rest, "+") && text_take_mark(rest, "-");
}

static inline bytes text_take_digits(bytes *rest) {
    size_t count = 0;
    while (count < rest->size && (uint8_t)(rest->data[count] - '0') <= 9)
        count++;
    return text_take(rest, count);
}

/* `so_far` with these digits after it, or UINT64_MAX if that is about as much. */
static inline uint64_t digits_value(uint64_t so_far, bytes digits) {
    for (size_t i = 0; i < digits.size; i++)
        so_far = so_far < UINT64_MAX / 10 ? so_far * 10 + (uint64_t)(digits.data[i] - '0') : UINT64_MAX;
    return so_far;
}

/* A number as it is spelled, up to its exponent. */
typedef struct numeral {
    bool is_negative;
    bytes whole;
    bytes fraction;
} numeral;

static inline bool text_take_numeral(bytes *rest, numeral *out) {
    out->is_negative = text_take_minus(rest);
    out->whole = text_take_digits(rest);
    out->fraction = text_take_mark(rest, ".") ? text_take_digits(rest) : bytes_of(NULL, 0);
    return out->whole.size || out->fraction.size;
}

/* The digits are counted across the point. All around them are zeros. */
static inline uint8_t numeral_digit(const numeral *self, int64_t index) {
    size_t after = (size_t)index - self->whole.size;
    return (size_t)index < self->whole.size ? self->whole.data[index]
           : after < self->fraction.size    ? self->fraction.data[after]
                                            : '0';
}

/* SEQFS_ERR_INVALID: `wanted` was expected where `rest` starts, in a `whole` such as a schema. */
static inline RESULT text_refuse(bytes rest, const char *wanted, const char *whole, seqfs_error *error) {
    bytes line = bytes_trim(bytes_first(rest, text_span_until(bytes_first(rest, 60), "\r\n")));
    if (line.size == 0)
        return fail(error, SEQFS_ERR_INVALID, "expected %s, but the %s ends", wanted, whole);
    return fail(error, SEQFS_ERR_INVALID, "expected %s, not '%s'", wanted, quote(line).text);
}
