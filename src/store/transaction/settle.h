/* Takes a transaction to its end, for its own writer or for a later one. Any number of them may be at it at once, and
 * may stop and wake at any point. */
#pragma once

#include "archive/address/listing.h"
#include "archive/state/intent.h"
#include "store/transaction/lease.h"

typedef struct settling {
    lease *held;
    char id[INTENT_ID_SIZE + 1];
    intent steps;
} settling;

/* Of something that belongs to the transaction. `rest` follows its id. */
work_path settling_path(const settling *self, const char *rest);

/* Opens the way to the commit point. That is done only once, so nothing can open it again after settle_verdict. */
RESULT settle_open(const settling *self, seqfs_error *error);

/* The commit point. After a failure, only settle_verdict can tell whether it was passed. */
RESULT settle_commit(const settling *self, seqfs_error *error);

/* Makes sure that it will never be committed, unless it is. Then this gives the steps, and otherwise NOT_FOUND. */
RESULT settle_verdict(settling *self, seqfs_error *error);

/* Takes those from `first` up to `end` that are not taken yet. SEQFS_ERR_CONFLICT when another program has made one of
 * them impossible; the rest must then be left, and the transaction cleared away. */
RESULT settle_steps(const settling *self, size_t first, size_t end, seqfs_error *error);

/* Removes all of a transaction whose steps are taken, or that will never be committed. */
RESULT settle_clear(const settling *self, bool was_committed, seqfs_error *error);

/* The names come in no order. What is absent is empty. */
RESULT settle_list(io_dir *dir, const char *path, dir_listing *out, seqfs_error *error);

/* Removes a file, or a local directory with all in it. Follows no symlink. */
RESULT settle_remove(io_dir *dir, const char *name, seqfs_error *error);

/* Does all that for whatever earlier writers have left. */
RESULT settle_all(lease *held, seqfs_error *error);
