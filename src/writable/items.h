/* Keys and values as the items of the public API. */
#pragma once

#include "writable/printer.h"

#include <seqfs/records.h>

/* As printer_report. */
RESULT items_report(const schema *type, bytes serialised, seqfs_sink take, void *context, seqfs_error *error);

/* The one item of each of at most SEQFS_SCALARS_LIMIT values, which it consumes. False unless all are plain scalars. */
bool items_of_scalars(const schema *type, bytes *serialised, size_t count, seqfs_item *out);

/* The inverse of items_report, which adds to `out`. SEQFS_ERR_INVALID says why there is none. */
RESULT items_serialise(const schema *type, const seqfs_item *value, buffer *out, seqfs_error *error);

/* Whether a key has only a name, since its decoding cannot be undone. */
bool items_need_name(const schema *type, const seqfs_item *key);

/* Adds that name, as PRINTED_NAME has it. */
RESULT items_put_name(const seqfs_item *key, buffer *out, seqfs_error *error);
