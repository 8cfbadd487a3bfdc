/* Applies journalled changes to the nodes in memory. */
#pragma once

#include "store/nodes/prepare.h"

/* `changes` is a frame's, and lies at `offset` in the store's journal. Those that make no sense are SEQFS_ERR_DAMAGED.
 * After any failure, part of them may have been applied. With `ready` this reads nothing, and the caller holds the
 * state lock exclusively. With NULL each change is prepared in turn, and the store must not be shared yet. */
RESULT store_apply(store *self, preparation *ready, bytes changes, uint64_t offset, seqfs_error *error);

/* Gives a file the size that a CHANGE_RESIZE would. */
void node_resize(full_node *file, uint64_t size);
