/* Writes run files, and adds changes to them. */
#pragma once

#include "table/runs/runfile.h"

typedef struct runfile_writer {
    const runfile_kind *kind;
    io_appender file; /* `offset` is the file's size after finishing */
    slicer *slices;   /* may be NULL */
    page waiting;     /* with that, the entries of a run that may yet stay small */
    bool is_slicing;
    ARRAY(run_location) locations; /* of the runs that have ended */
    run_location run;
    buffer fences;
    buffer page;
    size_t page_size; /* when decoded */
    buffer last_key;
    buffer last_payload; /* with a coder */
    buffer packed;
    buffer supplement_trailer;
    size_t seal_size;
} runfile_writer;

/* Starts a new file in `io`, which must outlive the writer. Free the writer after a failure too. */
RESULT runfile_writer_start(runfile_writer *self, const runfile_kind *kind, io_file *io, seqfs_error *error);
/* Accepts a zeroed writer. */
void runfile_writer_free(runfile_writer *self);
#define AUTO_RUNFILE_WRITER __attribute__((cleanup(runfile_writer_free))) runfile_writer

/* Ids must ascend within a run. */
RESULT runfile_writer_add(runfile_writer *self, entry item, seqfs_error *error);
RESULT runfile_writer_end_run(runfile_writer *self, seqfs_error *error);
/* Ends the run and the file, and opens that. Syncing is left to the caller. */
RESULT runfile_writer_reopen(runfile_writer *self, bytes note, cache *pages, runfile **out, seqfs_error *error);

/* Changes become a new last run, which takes in the runs before it while they are not much larger. So a file has
 * O(log n) runs, and each entry is rewritten O(log n) times. */
typedef struct runfile_update {
    const runfile_kind *kind;
    const runfile *old; /* may be NULL */
    const runfile *changes;
    bytes note;
    const struct runfile_update *supplement; /* may be NULL; its `old` is NULL or the supplement of this `old` */
    bool rewrites; /* the file is written anew, so that no byte is left of what the changes hide */
    /* NULL, or makes the file anew but for the slices that it can keep: those in which `erases` is true of none of the
     * ids among the changes. The supplement loses the same ids. */
    slicer *slices;
    bool (*erases)(const entry *change);
    /* NULL, or adds the entries of the new run: all of them, or else those that have a key in `changed`. */
    seqfs_status (*fill)(void *context, const run_set *changed, runfile_writer *to, seqfs_error *error);
    void *context;
    seqfs_error *damage; /* NULL, or hears of damage to the entries, which is then no failure */
    bool renumbers;      /* the changes have new keys, whose occurrences only order them, and become 1, 2 and so on */
} runfile_update;

/* False when all of the old file would be rewritten, so that a new file is better. */
bool runfile_can_append(const runfile_update *update);

/* Writes the updated file to `to`: an empty file, or with `in_place` the old one. That needs runfile_can_append. */
RESULT runfile_write_update(const runfile_update *update, io_file *to, bool in_place, uint64_t *size,
                            seqfs_error *error);
