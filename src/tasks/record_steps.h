/* One bulk commit to an archive that exists, for a task that has its records serialised, or has none and only removes.
 * They wait in temporary files. */
#pragma once

#include "store/commit/bulk.h"
#include "table/runs/merge_cursor.h"
#include "table/runs/sorter.h"
#include "tree/tree.h"

#include <seqfs/tasks.h>

typedef struct record_steps {
    tree *files;
    const seqfs_context *context;
    io_appender held; /* each record's key and value */
    sorter *by_key;
    sorter *by_position;
    int64_t count;
    bool keeps_order; /* of the adding, where the keys need none */
    merge_cursor at;
    bool has_begun;
    buffer key;
} record_steps;

/* Opens the archive as existing_open_for_bulk does. `self` is zeroed, and must not move in memory. Free it after a
 * failure too. */
RESULT record_steps_open(record_steps *self, const io_address *at, const archive_options *how,
                         const archive_request *asked, seqfs_error *error);
/* Accepts zeroed steps. */
void record_steps_free(record_steps *self);
#define AUTO_RECORD_STEPS __attribute__((cleanup(record_steps_free))) record_steps

/* As new_archive_add. The record goes after those that have its key. */
RESULT record_steps_add(record_steps *self, bytes key, bytes value, bool *refused, seqfs_error *error);

/* An id may come any number of times. A key that loses some of its records and keeps others gets a warning. */
RESULT record_steps_remove(record_steps *self, entry_id id, seqfs_error *error);

/* All of it as one commit, for which the steps must all add or all remove. Sets `records`, to those that came or went,
 * and `bytes_out`. Afterwards the steps may only be freed. */
RESULT record_steps_commit(record_steps *self, seqfs_result *out, seqfs_error *error);
