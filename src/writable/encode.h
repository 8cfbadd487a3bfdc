/* The contents of a file as a serialised value. */
#pragma once

#include "base/stream.h"
#include "writable/value_type.h"

typedef struct encoded_value {
    source data;
    const source *contents;
    buffer head; /* the length prefix, or all of a parsed value */
    buffer text; /* what was parsed */
} encoded_value;

/* SEQFS_ERR_INVALID says why the value class cannot hold the contents. They must outlive the result, which must not
 * move in memory. Free it after a failure too. */
RESULT encode_contents(const schema *type, const source *contents, encoded_value *out, seqfs_error *error);

/* Accepts a zeroed value. */
void encoded_value_free(encoded_value *self);
#define AUTO_ENCODED_VALUE __attribute__((cleanup(encoded_value_free))) encoded_value
