/* The bytes of its sources that a copy lacks. */
#pragma once

#include "archive/files.h"
#include "archive/scan/reader.h"
#include "tasks/copy.h"

typedef struct lost_range {
    uint32_t origin;
    size_t part; /* lost parts come after those that were read */
    uint64_t from;
    uint64_t until;
    char *path;
} lost_range;

typedef struct loss_list {
    ARRAY(lost_range) ranges;
    size_t last_range; /* 0, or 1 more than the index of the last that was found while reading */
} loss_list;

void losses_free(loss_list *self);

/* For the damage that a reader has met, which is in `error`. It comes in order, and neighbours are joined. Unless an
 * earlier pass has noted it, the observer hears of it. `origin` numbers the archive. */
RESULT losses_add_damage(loss_list *self, uint32_t origin, const archive_record *at, const seqfs_context *context,
                         seqfs_error *error);

/* Once for each source: adds what no reading shows, which is a lost part, and an end that only the index knows of. */
RESULT losses_add_unseen(loss_list *self, uint32_t origin, const seq_archive *archive, seqfs_error *error);

/* Tells the job of all of them, in the order of sources, parts and bytes. */
void losses_report(loss_list *self, const copy_job *job);
