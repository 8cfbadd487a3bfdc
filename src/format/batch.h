/* Records that are compressed together, on any thread: one block, or a run of single records. */
#pragma once

#include "base/array.h"
#include "base/job_queue.h"
#include "format/output.h"

typedef struct batch_record {
    uint32_t key_size;
    uint32_t value_size;
    uint32_t piece_size; /* in RECORD, once the job has run */
    bool stored;
} batch_record;

typedef struct batch {
    pool_job job;
    const seq_format *format;
    int level;
    ARRAY(batch_record) records;
    buffer keys;
    buffer values;
    size_t raw_count; /* of the values that are not stored pieces already */
    buffer encoded;
    size_t last_piece_size; /* in `encoded` */
    seqfs_error failure;    /* of `job` */
} batch;

/* Set `format` and `level` before a batch is filled. */
extern const job_kind batch_kind;

/* The bytes of its keys and values. */
static inline size_t batch_size(const batch *self) {
    return self->keys.size + self->values.size;
}

/* Copies the record. `stored` says that the value is a piece already, which only RECORD allows. */
RESULT batch_add(batch *self, bytes key, source *value, bool stored, seqfs_error *error);

/* After `job` has run: writes the batch and empties it. */
RESULT batch_emit(batch *self, seq_output *out, seqfs_error *error);

/* Writes one record whose value is in its stored form. The listener gets `notes`, and a head if they lack one. */
RESULT batch_emit_stored(seq_output *out, bytes key, source *stored, value_notes notes, seqfs_error *error);

/* Compresses and writes one record in bounded memory. The batch must be empty. */
RESULT batch_emit_large(batch *self, pool *workers, seq_output *out, bytes key, source *value, seqfs_error *error);
