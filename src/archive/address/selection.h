/* From the locations that a reader was given to one directory, and the names or patterns below it. */
#pragma once

#include "archive/archive.h"

/* As archive_resolve. If nothing has that name and it could be a pattern, the parent is the directory before that.
 * With `keeps_partitions`, the path may have symlinks from its first name=value directory on. */
RESULT selection_resolve(const char *location, const archive_options *how, io_address *out, seqfs_error *error);

/* Opens all the archives at or below the locations as one, in their order. They must be on one storage. */
RESULT selection_open(const char *const *locations, size_t count, const archive_options *how, seq_archive **out,
                      seqfs_error *error);
