/* Writes one part after another, for a new archive or a commit: the data, the index, Hadoop's sums and the hints. */
#pragma once

#include "archive/state/intent.h"
#include "format/writer.h"
#include "table/catalog/hint_list.h"

typedef struct part_file {
    io_file *io;
    seq_header header;
    seq_writer *writer;
} part_file;

/* How the files of an existing part end. */
typedef struct part_tails {
    seq_tail data;
    seq_tail index;
} part_tails;

typedef struct part_writer {
    /* The caller's: */
    const seqfs_context *context;
    int level;
    hint_list *hints; /* may be NULL */
    io_dir *dir;
    io_create create; /* below `dir` */
    void *owner;

    part_file data; /* the records go to its writer; for a MapFile, in key order */
    part_file index;
    work_path path;
    uint32_t ended_count;
    uint64_t written; /* in the files of those */
} part_writer;

/* Closes the files of the current part. Another may be started afterwards. */
void part_writer_clear(part_writer *self);

/* Starts the part `path` with the header that the caller has put in `data`. `dir_flags` are for a MapFile. */
RESULT part_writer_start(part_writer *self, const char *path, bool is_map, unsigned dir_flags, seqfs_error *error);
/* Instead, for files that the caller has put in place with their headers. With the tails, the data gets only what would
 * follow that of an existing part, and the index already has the old one. */
RESULT part_writer_open(part_writer *self, const part_tails *tails, seqfs_error *error);

/* Whether the next record should start a part. `archive` is for the message when there would be too many. */
RESULT part_writer_is_full(part_writer *self, uint64_t size, const char *archive, bool *out, seqfs_error *error);

/* Completes and syncs a part that was started, and gives its hints their part. Clear it next. */
RESULT part_writer_end(part_writer *self, bool with_sums, seqfs_error *error);

/* Makes a file that is written beside the data, and so may stand still for long. */
RESULT part_writer_create_slow(void *self, const char *path, io_file **out, seqfs_error *error);
