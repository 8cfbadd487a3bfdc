/* How a serialised value and the contents of its file correspond. */
#pragma once

#include "writable/decoding.h"

typedef enum value_style {
    VALUE_RAW,     /* the contents are the serialised bytes */
    VALUE_PAYLOAD, /* the contents are what follows a length prefix */
    VALUE_PRINTED, /* the contents are text: numbers, Boolean, MD5Hash, what is decoded; nothing for NullWritable */
} value_style;

#define VALUE_PREFIX_MAX VINT_MAX_SIZE
#define VALUE_CHECKED_HEAD 16
#define VALUE_PRINTED_LIMIT (64 * MIB) /* printing and parsing hold the whole value in memory */

/* As schema_open; `raw` is --values raw. */
RESULT value_type_open(bytes class_name, const decode_options *asked, bool raw, schema **out, seqfs_error *error);

value_style value_type_style(const schema *self);

/* For VALUE_PAYLOAD: reads the prefix at the start of `head`. False when it is cut off or negative. */
bool value_read_prefix(const schema *self, bytes head, size_t *prefix_size, uint64_t *payload_size);

/* For VALUE_PAYLOAD: the payload's size in a value of `serialised_size` bytes whose prefix has its shortest form.
 * False when no such value has that size. */
bool value_payload_size(const schema *self, uint64_t serialised_size, uint64_t *payload_size);

/* For VALUE_PAYLOAD: adds the prefix to `out`. SEQFS_ERR_INVALID when the class cannot hold so many bytes. */
RESULT value_put_prefix(const schema *self, uint64_t payload_size, buffer *out, seqfs_error *error);

/* True when value_check accepts any contents under 2 GiB. */
bool value_holds_any_bytes(const schema *self);

/* For VALUE_RAW: whether Hadoop could read a value of `size` bytes that starts with `head` (its first
 * VALUE_CHECKED_HEAD bytes, or all of a shorter one). Only a stock class can tell; if not, SEQFS_ERR_INVALID says why.
 */
RESULT value_check(const schema *self, bytes head, uint64_t size, seqfs_error *error);

/* For VALUE_PRINTED: adds the contents, final newline included, to `out`. A value that is not of its stock class is
 * SEQFS_ERR_DAMAGED. One that does not fit the schema is SEQFS_ERR_INVALID, and the message names the field. */
RESULT value_print(const schema *self, bytes serialised, buffer *out, seqfs_error *error);

/* For VALUE_PRINTED: adds the serialised value to `out`. SEQFS_ERR_INVALID says why the text cannot be one. */
RESULT value_parse(const schema *self, bytes contents, buffer *out, seqfs_error *error);
