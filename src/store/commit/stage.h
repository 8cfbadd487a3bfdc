/* Writes a commit's records into the staged files. The archive is not touched. Needs STORE_CHANGING. */
#pragma once

#include "store/commit/plan.h"
#include "table/catalog/hint_list.h"

typedef struct staged_data {
    io_file *file; /* FILE_NEW_DATA, synced; NULL when no record changes */
    uint64_t size;
    bool has_store;              /* the attributes go to the archive's store, and not to a temporary file */
    bool is_append;              /* the file has only what goes after the old data */
    seq_header header;           /* of a merge */
    const runfile_update *hints; /* NULL, or the supplement for the attribute store; it points into what follows */
    hint_list *hint_list;
    runfile *old_hints;
    runfile_update kept_hints;
} staged_data;

/* Stages the steps of one part: an append where that is possible, and otherwise a merge. A MapFile gets FILE_NEW_INDEX
 * too, and for a merge FILE_EMPTY_INDEX. Free `out` after a failure too. */
RESULT stage_data(store *self, const plan *todo, const part *old, staged_data *out, seqfs_error *error);
void staged_data_free(staged_data *self);

/* Opens a side file for adding to it, and describes it. Leaves `*out` as it is when that may not be written, has other
 * names, or is no longer the file `ours`. */
RESULT open_in_place(const layout *files, archive_file which, io_file *ours, io_info *info, io_file **out,
                     seqfs_error *error);

/* Stages FILE_NEW_JOURNAL, with the files that stay pending, and notes in the plan where their contents are. */
RESULT stage_journal(store *self, plan *todo, const archive_state *state, journal *out, seqfs_error *error);
