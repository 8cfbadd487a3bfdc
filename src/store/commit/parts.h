/* Archives that are committed by whole parts: job directories, and all that are remote. This says where their new keys
 * go, what their new parts are called, and which small ones are folded. */
#pragma once

#include "archive/address/layout.h"
#include "table/table.h"

#define DEFAULT_PART_SIZE (128 * (uint64_t)MIB)

static inline bool commits_by_parts(const layout *files) {
    return files->container == CONTAINER_JOB || !files->dir->storage->can_append;
}

typedef enum partitioning {
    PARTITION_LONE,
    PARTITION_FREE,    /* any part may hold any key, so parts can come and go */
    PARTITION_HASH,    /* MapFiles, by Hadoop's HashPartitioner */
    PARTITION_UNKNOWN, /* MapFiles, by some other partitioner */
} partitioning;

/* What the steps of a commit in a part come to. */
typedef enum part_fate {
    PART_STAYS,
    PART_GROWS, /* by new keys at its end */
    PART_CHANGES,
} part_fate;

typedef struct part_rules {
    partitioning partitioning;
    uint64_t size;     /* of new parts */
    bool size_is_news; /* so the next commit has to write it down */
} part_rules;

/* `asked_size` is 0, or the part size to use from now on. */
RESULT part_rules_find(const layout *files, const part *parts, size_t count, uint64_t asked_size, part_rules *out,
                       seqfs_error *error);

/* SEQFS_ERR_INVALID says why the archive takes no new keys. */
RESULT part_rules_check_new_key(const part_rules *self, seqfs_error *error);

/* Gives 0 when the job remembers none. */
RESULT part_size_read(io_dir *dir, uint64_t *out, seqfs_error *error);
/* Makes and syncs what is to be PART_SIZE_NAME, or with a size of 0, SUCCESS_NAME. */
RESULT job_file_make(io_create create, void *context, const char *name, uint64_t part_size, seqfs_error *error);

/* The part that Hadoop's HashPartitioner gives a serialised key. */
RESULT hashed_part(const schema *keys, bytes key, uint32_t parts, uint32_t *out, seqfs_error *error);

static inline bool part_is_empty(const part *self) {
    return self->data.size == seq_file_start(&self->data);
}

static inline bool part_is_small(const part *self, const part_rules *rules) {
    return self->data.size < rules->size / 2;
}

/* Both give a name that was never used. The first sorts where `old` does, and the second after the `count` that seqfs
 * has added. */
RESULT part_name_for_rewrite(bytes old, buffer *out, seqfs_error *error);
RESULT part_name_for_addition(uint64_t count, buffer *out, seqfs_error *error);
uint64_t parts_count_added(const name_list *names);

/* For a commit that adds a part. `homes` has the number of each part. For one that is folded, that becomes the count of
 * parts if it goes into the new one, or else the number of the neighbour before it. Those that do not stay
 * as they are, by their `fates`, are the last to be folded. */
RESULT parts_choose_folds(const name_list *names, table *records, const part_rules *rules, const part_fate *fates,
                          uint32_t *homes, seqfs_error *error);
