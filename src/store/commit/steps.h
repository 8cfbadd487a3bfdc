/* Writes the records that a plan's steps call for, among those that a part keeps. Needs STORE_CHANGING. */
#pragma once

#include "store/commit/plan.h"

typedef struct step_writer {
    store *store;
    const plan *plan;
    seq_writer *to;   /* the caller's */
    const part *like; /* compressed as `to` is */
    buffer key;

    bool ended;
    record_step step; /* the next */
    bytes step_key;   /* its sort key, which is known for a new MapFile part and may be empty otherwise */
    size_t steps_read;
} step_writer;

/* A step as bytes that sort as the steps do. `key` is its sort key, or empty. */
RESULT step_position(const record_step *step, bytes key, buffer *out, seqfs_error *error);

/* Starts at the first step. Free the writer after a failure too. */
RESULT step_writer_start(step_writer *self, store *owner, const plan *todo, seqfs_error *error);
void step_writer_free(step_writer *self);
#define AUTO_STEP_WRITER __attribute__((cleanup(step_writer_free))) step_writer

/* Writes `old` anew with its steps, or with `only_end` just what goes after its records. Parts go in order. */
RESULT step_writer_write_part(step_writer *self, const part *old, bool only_end, seqfs_error *error);

/* Takes the next step. `old_key` is that of the record that it replaces or deletes, and NULL for an insertion. */
RESULT step_writer_take(step_writer *self, const bytes *old_key, seqfs_error *error);

/* Writes a record of any part as it is. */
RESULT step_writer_copy(step_writer *self, const part *from, scanner *scan, const seq_record *record,
                        seqfs_error *error);
