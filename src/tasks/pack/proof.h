/* Holds files against their records, byte for byte. */
#pragma once

#include "tasks/pack/batch.h"

/* Sets the file's `standing` for its key. It reads the file only if some record has the key, and then fills `seen`.
 * Any thread may call it. */
RESULT proof_compare(tree *archive, const manifest *files, batch_item *file, io_info *seen, seqfs_error *error);

/* How many files are best compared at once. */
unsigned proof_width(tree *archive, const manifest *files);
