/* What the keys of an archive mean.
 *
 * The layers below work on *sort keys*: byte strings whose bytes_compare order is Hadoop's order for the class.
 * Keys that Hadoop holds equal have one sort key. */
#pragma once

#include "writable/decoding.h"

#define KEY_SIZE_LIMIT MIB /* a serialised key is shorter than this */

typedef enum key_style {
    KEY_BYTES,   /* Text, UTF8, BytesWritable and look-alikes: the sort key is the payload */
    KEY_PRINTED, /* numbers, Boolean, MD5Hash, and any class with a schema */
    KEY_OPAQUE,  /* Hadoop's order is not known: the sort key is the serialised key, or a decoded key's name */
    KEY_NULL,    /* NullWritable: the sort key is empty */
} key_style;

/* From now on a *malformed* key, one that is not of its stock class, has a sort key too. Call it before the type is
 * shared. Only key_to_sort and key_from_sort know such keys. */
void key_type_allow_malformed(schema *self);
bool key_is_malformed(const schema *self, bytes sort);

key_style key_type_style(const schema *self);

/* `*sort` points into `serialised` or into `scratch`, which is overwritten. A key that is not of its stock class is
 * SEQFS_ERR_DAMAGED. One that does not fit the schema is SEQFS_ERR_INVALID, and the message names the field. */
RESULT key_to_sort(const schema *self, bytes serialised, buffer *scratch, bytes *sort, seqfs_error *error);

/* Adds the key to `out` as Hadoop would serialise it. SEQFS_ERR_INVALID when it is too long for the class, or when
 * `sort` is no sort key of this type. */
RESULT key_from_sort(const schema *self, bytes sort, buffer *out, seqfs_error *error);

/* For KEY_PRINTED: adds the key's text to `out`. Different sort keys give different texts. */
RESULT key_print(const schema *self, bytes sort, buffer *out, seqfs_error *error);

/* For KEY_PRINTED: adds to `out` the sort key that key_print shows as exactly `text`. Any other spelling, such as
 * "007", is SEQFS_ERR_INVALID. */
RESULT key_parse(const schema *self, bytes text, buffer *out, seqfs_error *error);

/* Java's hashCode, for partitioning. SEQFS_ERR_UNSUPPORTED for a class whose hash the bytes do not give. */
RESULT key_hash(const schema *self, bytes serialised, int32_t *hash, seqfs_error *error);
