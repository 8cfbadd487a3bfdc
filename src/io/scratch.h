/* A file with no name that lives in memory while it is small. */
#pragma once

#include "io/io.h"

#define SCRATCH_MEMORY_LIMIT (4 * MIB)

RESULT io_scratch(io_file **out, seqfs_error *error);

/* Wraps `*file`, in place of the caller's reference, so that what is written waits in such a file until the sync. It is
 * for a remote file that grows slowly, since a server drops an upload that stands still. */
RESULT io_hold_back(io_file **file, seqfs_error *error);
