/* The items of a manifest, many at a time, for steps that wait for the storage and so are best taken together. */
#pragma once

#include "tasks/pack/manifest.h"

/* What an archive has under the key of a file or symlink. */
typedef enum standing {
    STANDS_UNKNOWN,
    STANDS_MISSING,
    STANDS_UNSAVED, /* the same contents, but only in a journal */
    STANDS_DIFFERENT,
    STANDS_STORED,
} standing;

typedef struct batch_item {
    manifest_item item; /* without its path and target, which are below */
    buffer key;
    char *path;
    char *target;

    bool is_chosen; /* for the next step. At first, all but the directories are */

    /* For the steps; zero at first: */
    standing standing;
    char *aside; /* NULL, or where the file is instead of at its path */
    bool is_open;
    bool has_left;  /* its directory, if only for a while */
    bool is_pruned; /* a directory that goes if it is empty */
} batch_item;

typedef ARRAY(batch_item) batch;

typedef seqfs_status (*batch_visit)(void *context, batch *items, seqfs_error *error);

RESULT batch_walk(manifest *files, batch_visit visit, void *context, seqfs_error *error);

/* Takes a step for each chosen item, on up to `width` threads. */
typedef seqfs_status (*batch_step)(void *context, batch_item *file, seqfs_error *error);
RESULT batch_each(batch *items, unsigned width, batch_step step, void *context, seqfs_error *error);

/* Where it is now, from the manifest's top. */
static inline const char *batch_item_place(const batch_item *self) {
    return self->aside ? self->aside : self->path;
}

/* Sets `is_open` of each regular file that is chosen. */
RESULT batch_find_writers(io_dir *top, batch *items, seqfs_error *error);
