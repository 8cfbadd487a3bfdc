/* Removes the sources that an archive has. This is the only code that does, and it trusts nothing that came before:
 * each file is set aside, where nobody can open it by its name, and is compared with its record once nobody has it
 * open. */
#pragma once

#include "tasks/pack/batch.h"
#include "tree/tree.h"

typedef struct removal {
    const manifest *files;
    tree *archive;
    char aside[32]; /* the name of this run's directories */
    _Atomic uint64_t count;
    atomic_bool has_failed; /* a file is still there that the archive may have as it is */
} removal;

RESULT removal_start(removal *self, seqfs_error *error);

/* If a killed run has set the file aside, corrects its path and moves it back there. It stays `aside` if that is taken.
 * It must be no directory. */
RESULT removal_put_back(removal *self, batch_item *file, seqfs_error *error);

/* Removes each chosen file that is stored under its key; any other is a fault. No directory may be chosen. It then
 * removes those that are left empty, and the pruned ones if they are. It is a batch_visit, for a removal. */
RESULT removal_run(void *context, batch *items, seqfs_error *error);

/* For a step that has failed for one file: tells the observer, unless the work has to end. */
RESULT removal_go_on(removal *self, batch_item *file, seqfs_status status, seqfs_error *error);
