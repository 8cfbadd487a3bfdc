/* The ranges of a remote file that its server cannot deliver, in whole blocks of the cache. */
#pragma once

#include "base/array.h"
#include "io/remote/download.h"
#include "io/remote/readahead.h"

typedef struct hole {
    uint64_t start;
    uint64_t end;
} hole;

typedef ARRAY(hole) hole_list;

/* Adds the hole at which `failed` has stopped. */
RESULT holes_add(hole_list *holes, const download *failed, seqfs_error *error);

/* SEQFS_ERR_DAMAGED when `offset` is in one. `path` is for the message. */
RESULT holes_check(const hole_list *holes, uint64_t offset, const char *path, seqfs_error *error);

/* Keeps a run that includes `offset` out of the holes around it. */
void holes_avoid(const hole_list *holes, read_run *run, uint64_t offset);

/* For io_file_ops.read_filling. */
RESULT holes_read_filling(io_file *file, uint64_t offset, void *to, size_t count, seqfs_error *error);
