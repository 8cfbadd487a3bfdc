/* Which files belong to an archive, and how they are opened. */
#pragma once

#include "archive/address/holding.h"
#include "archive/part.h"

typedef enum archive_file {
    FILE_DATA,
    FILE_INDEX,
    FILE_ATTRS,
    FILE_JOURNAL,
    /* Made by a commit, and renamed over others: */
    FILE_NEW_DATA,
    FILE_NEW_INDEX,
    FILE_NEW_ATTRS,
    FILE_NEW_JOURNAL,
    FILE_NEW_DATA_CRC,
    FILE_NEW_INDEX_CRC,
    FILE_EMPTY_INDEX,
    /* Hadoop's, which a change to the data makes wrong: */
    FILE_DATA_CRC,
    FILE_INDEX_CRC,
    FILE_BLOOM,
    FILE_BLOOM_CRC,
    /* The same four, in the same order, while a commit has them set aside: */
    FILE_OLD_DATA_CRC,
    FILE_OLD_INDEX_CRC,
    FILE_OLD_BLOOM,
    FILE_OLD_BLOOM_CRC,
    /* The first of them instead, while an append adds to it: */
    FILE_GROWING_CRC,
    /* What followed a bad frame in a journal: */
    FILE_JOURNAL_REST,
    /* Locked by whoever gives a new SequenceFile its name: */
    FILE_CLAIM,
    FILE_COUNT,
} archive_file;

/* What becomes of Hadoop's .crc files when the parts are opened. */
typedef enum crc_policy {
    CRCS_ON_READS,
    CRCS_ON_REQUEST, /* they are opened, for those who compare whole files and then read what they can */
    CRCS_IGNORED,
} crc_policy;

typedef struct layout {
    container container;
    io_dir *dir;         /* that holds the files */
    io_dir *journal_dir; /* NULL, or holds the journal's files instead */
    char *path;
    char *names[FILE_COUNT]; /* NULL for a file that this container never has */
    name_list part_names;    /* of a job directory */
    bool is_union;           /* a job directory whose parts are all the archives below it */
    const seqfs_context *context;
    crc_policy crcs;
    bool rescues; /* files are opened with IO_RESCUE */
} layout;

/* Takes over the parts of `held`, and refuses what is no archive. The context must outlive the layout, which is to be
 * freed after a failure too. `crcs` and `rescues` may be changed afterwards. */
RESULT layout_of_holding(holding *held, const archive_options *how, layout *out, seqfs_error *error);
/* The same for a name. */
RESULT layout_open(io_dir *parent, const char *name, const archive_options *how, layout *out, seqfs_error *error);

/* The layout of a SequenceFile called `name`, whether or not it exists. */
RESULT layout_of_sequence_file(io_dir *parent, const char *name, layout *out, seqfs_error *error);
/* That of the file that a symlink leads to. NOT_FOUND for any other name. */
RESULT layout_of_link_target(io_dir *parent, const char *name, layout *out, seqfs_error *error);

/* Accepts a zeroed layout. */
void layout_free(layout *self);
#define AUTO_LAYOUT __attribute__((cleanup(layout_free))) layout

/* For the writer of a remote archive: from now on its journal is on this machine. After a failure it has none. */
RESULT layout_keep_journal_here(layout *self, seqfs_error *error);

static inline io_dir *layout_journal_dir(const layout *self) {
    return self->journal_dir ? self->journal_dir : self->dir;
}

/* The path of a part's data from the directory. */
static inline const char *layout_data_name(const layout *self, size_t number) {
    return self->container == CONTAINER_JOB ? self->part_names.items[number] : self->names[FILE_DATA];
}

/* Opens any file below the directory. Those of a job are lazy, and only for reading. */
RESULT layout_open_file(const layout *self, const char *name, unsigned flags, io_file **out, seqfs_error *error);

/* Whether a failure to open a part of a job lies in that part, and not in the means of reading it. */
static inline bool is_fault_of_part(seqfs_status status, const seqfs_error *error) {
    return status == SEQFS_ERR_DAMAGED || status == SEQFS_ERR_UNSUPPORTED || error_is(status, error, ENOENT);
}

/* Opens the data, then the index, of each part, into the empty array `out`. `flags` is for the data. */
RESULT layout_open_parts(const layout *self, unsigned flags, part_list *out, seqfs_error *error);

/* The two steps of that for one part, which starts zeroed and is to be closed after a failure too. */
RESULT layout_open_data(const layout *self, size_t number, unsigned flags, part *out, seqfs_error *error);
RESULT layout_open_index(const layout *self, size_t number, part *out, seqfs_error *error);

/* Gives NULL when the file is absent. Never follows a symlink. */
RESULT layout_open_side_file(const layout *self, archive_file which, unsigned flags, io_file **out, seqfs_error *error);

/* Makes the file anew, with the owner and permissions of `like`. */
RESULT layout_create(const layout *self, archive_file which, io_file *like, io_file **out, seqfs_error *error);

/* Removes those of the files from `first` to `last` that exist. */
RESULT layout_remove(const layout *self, archive_file first, archive_file last, seqfs_error *error);

/* With `found`, it is no failure that there is no `from`. */
RESULT layout_rename(const layout *self, archive_file from, archive_file to, bool *found, seqfs_error *error);
