/* One value of one type. That of KIND_OPAQUE is all the bytes there are, and cannot be parsed. Each failure but a lack
 * of memory is SEQFS_ERR_INVALID, unless said otherwise. The caller checks `out` for a failed allocation. */
#pragma once

#include "base/parser.h"
#include "writable/types.h"
#include "writable/value_sink.h"

typedef struct scalar {
    const writable *type;
    uint64_t bits; /* an integer, sign-extended; 0 or 1 for a boolean; a float's canonical bits */
    bytes payload; /* for the other kinds; it points into the input */
} scalar;

RESULT scalar_read(const writable *type, parser *input, scalar *out, seqfs_error *error);

/* Reads all of `serialised` as a stock class. Other bytes give `failure`, and the message names the class. */
RESULT scalar_read_all(const writable *class, bytes serialised, seqfs_status failure, scalar *out, seqfs_error *error);

/* Passes `status` on. When it is SEQFS_ERR_INVALID, the message is made to name the class. */
RESULT scalar_blame(const writable *class, seqfs_status status, seqfs_error *error);

/* Reports all of `serialised` as a stock class, or else as bytes. Fails as scalar_read_all does for stored bytes, with
 * SEQFS_ERR_DAMAGED. */
RESULT scalar_report(const writable *class, bytes serialised, value_sink to, seqfs_error *error);

/* For a type of KIND_INTEGER. */
bool scalar_holds(const writable *type, int64_t value);

/* Serialises the value as Java does. Fails when the type cannot hold the payload. */
RESULT scalar_write(const scalar *self, buffer *out, seqfs_error *error);

/* The same for a payload that is put into the type's charset if it is valid UTF-8. This one checks `out`. */
RESULT scalar_write_text(const writable *type, bytes text, buffer *out, seqfs_error *error);

/* For a type with a length. Reading gives false when the length is cut off or out of range. */
bool scalar_read_length(const writable *type, parser *input, uint64_t *length);
RESULT scalar_write_length(const writable *type, uint64_t length, buffer *out, seqfs_error *error);
uint64_t scalar_length_limit(const writable *type);

/* Adds what Hadoop prints for the value. */
void scalar_print(const scalar *self, buffer *out);

/* Serialises a boolean, a number, a digest or nothing, from any of its usual spellings. */
RESULT scalar_parse(const writable *type, bytes text, buffer *out, seqfs_error *error);

/* Serialises the JSON value that starts `*rest`, and moves past it. */
RESULT scalar_take_json(const writable *type, bytes *rest, buffer *out, seqfs_error *error);

/* Takes a string or {"hex":"00ff"}, and adds its bytes in `set`. */
RESULT payload_take_json(charset set, bytes *rest, buffer *out, seqfs_error *error);

/* Adds the bytes that pairs of hexadecimal digits stand for. False when `digits` is anything else. */
bool payload_from_hex(bytes digits, buffer *out);

/* Widens a signed number of `width` bytes. */
static inline uint64_t sign_extend(uint64_t bits, size_t width) {
    uint64_t sign = (uint64_t)1 << ((8 * width - 1) & 63);
    return (bits ^ sign) - sign;
}
