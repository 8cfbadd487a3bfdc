/* A pack that removes its sources: what it may take, and when they go. After a kill at any point, the next one stores
 * what is not stored and removes what is, whatever its prefix.
 *
 * Receipts are read and removed only by the archive's writer. The steps are: drain_read_receipts, gather, drain_sift,
 * the commit, and drain_finish. */
#pragma once

#include "tasks/pack/receipt.h"
#include "tasks/pack/removal.h"

typedef struct drain {
    const io_address *target;
    io_dir *source;
    receipts receipts;
    removal removal;
    bool is_listed;      /* a list names the files */
    bool keeps_found;    /* the receipts of earlier runs are still needed */
    manifest kept;       /* while sifting, what is left to pack */
    uint64_t file_count; /* in that */
    buffer first_key;    /* of those */
} drain;

/* Refuses a source from which files cannot be removed, and then is as drain_read_receipts. `self` is zeroed, and must
 * not move in memory. Free it after a failure too. */
RESULT drain_start(drain *self, const pack_job *job, const io_address *target, seqfs_error *error);
/* Accepts a zeroed drain. */
void drain_free(drain *self);

/* SEQFS_END if nothing at all is in the source. */
RESULT drain_read_receipts(drain *self, seqfs_error *error);

/* Leaves in the manifest only what is to be packed, and writes the receipt for that. What the archive has already is
 * removed now. `archive` is NULL if there is none yet. */
RESULT drain_sift(drain *self, manifest *files, tree *archive, seqfs_error *error);

/* `archive` has been opened anew since the commit. It may be NULL if there was nothing to pack. */
RESULT drain_finish(drain *self, manifest *files, tree *archive, seqfs_error *error);

/* After a commit that failed: takes the receipt back if the commit has not happened. `archive` is NULL if there is
 * none. */
void drain_abandon(drain *self, tree *archive);
