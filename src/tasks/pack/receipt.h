/* A receipt says which files a pack was about to store, and under which prefix. It is a hidden file in the source, from
 * before the commit until those files are removed, so that the next run does not store them again under another prefix.
 * It only says where to look: no file is removed on its word. docs/internals/formats.md has the bytes. */
#pragma once

#include "tasks/pack/batch.h"

typedef struct receipt {
    char *name;
    buffer contents; /* with the fingerprints sorted */
    bool is_own;     /* it is of a job with this archive and this choice of files */
} receipt;

typedef struct receipts {
    io_dir *dir;
    uint64_t job_hash;
    ARRAY(receipt) found;
    bool has_own; /* among those */
    bool dir_is_empty;
    char written[64]; /* "", or the name of the one that this run has written */
} receipts;

/* Asks the storage nothing. `dir` must outlive them. */
receipts receipts_of(io_dir *dir, const pack_job *job, const io_address *archive);
void receipts_free(receipts *self);

/* Reads those that are there now. */
RESULT receipts_find(receipts *self, seqfs_error *error);

/* The prefix, if the receipt has this file as it is now, or a file below this directory. Otherwise NULL. */
const char *receipt_prefix_of(const receipt *self, const batch_item *file);

/* Makes a durable one for the files. */
RESULT receipts_write(receipts *self, manifest *files, seqfs_error *error);

RESULT receipts_remove_written(receipts *self, seqfs_error *error);
/* Only those that are its own. */
RESULT receipts_remove_found(receipts *self, seqfs_error *error);
