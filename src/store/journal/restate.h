/* Writes the pending state anew, as a few changes that lead to it from the archive. Needs STORE_CHANGING. */
#pragma once

#include "store/internal.h"

/* Where a file's written bytes are in another file. */
typedef struct relocation {
    full_node *file;
    io_file *holder; /* NULL until it is exchanged for the node's */
    extent_map extents;
} relocation;

typedef ARRAY(relocation) relocation_list;

void relocations_free(relocation_list *self);
#define AUTO_RELOCATIONS __attribute__((cleanup(relocations_free))) relocation_list

/* About as many bytes as restate_pending would write, and no fewer. */
uint64_t restated_size(store *self);

/* `to` has just been started. Each file that has written bytes is added to `relocations`. */
RESULT restate_pending(store *self, journal *to, relocation_list *relocations, seqfs_error *error);

/* Only what was written to the file, which fills the relocation's extents. */
RESULT restate_writes(relocation *moved, journal *to, seqfs_error *error);

/* One file or symlink with all of its contents, so that it needs no record. A file's are then `*out`. */
RESULT restate_whole(store *self, full_node *file, journal *to, edit **out, seqfs_error *error);
