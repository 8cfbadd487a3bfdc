/* What writing and committing share. All of it needs STORE_CHANGING. */
#pragma once

#include "store/internal.h"

/* Gets each piece of a file that is not all zeros. */
typedef seqfs_status (*piece_visit)(void *context, uint64_t offset, bytes data, seqfs_error *error);

/* Walks the first `size` bytes of a file, in pieces that fit a CHANGE_WRITE. */
RESULT store_walk_pieces(store *self, full_node *file, uint64_t size, piece_visit visit, void *context,
                         seqfs_error *error);

/* Writes one change as a frame, without applying it. */
RESULT journal_append_change(journal *to, const change *item, seqfs_error *error);

/* If `status` is a failure, stops all further writes. Returns it. */
RESULT store_stop_on(store *self, seqfs_status status, seqfs_error *error);

/* Makes the journal, unless there is one. */
RESULT store_need_journal(store *self, seqfs_error *error);

/* Starts FILE_NEW_JOURNAL for the archive in `state`. With an `id` of 0, it gets a new one. */
RESULT store_start_journal(store *self, uint64_t id, const archive_state *state, const numbering *gaps, journal *out,
                           seqfs_error *error);

/* Starts a journal in `file` as the store's starts, with its id. It is never to be the archive's. */
RESULT store_start_loose_journal(store *self, io_file *file, journal *out, seqfs_error *error);

/* Goes on with a journal that has just been renamed to FILE_JOURNAL. */
RESULT store_adopt_journal(store *self, const journal *renamed, seqfs_error *error);
