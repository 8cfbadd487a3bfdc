/* Puts files into a new archive, or into one that exists. After a failure none of them is stored. */
#pragma once

#include "base/array.h"
#include "tree/tree.h"

#include <seqfs/tasks.h>

typedef struct pack_job {
    const char *source; /* a directory, local or remote, or a HAR, tar or zip file; "-" is standard input */
    const char *target;
    const archive_options *options;
    const archive_request *request;

    bool append;
    bool removes_source;
    const char *prefix; /* NULL, or what goes before each key */
    const char *list;   /* NULL, or a file that names the paths in `source` to pack; "-" is standard input */
    bool list_ends_with_nul;
    bool keeps_order;    /* of the list, in a SequenceFile */
    text_list excludes;  /* shell patterns */
    bool counts_objects; /* that a NameNode keeps, if the source is on HDFS */
} pack_job;

RESULT task_pack(const pack_job *job, seqfs_result *out, seqfs_error *error);

/* Each file that the job would pack and its target lacks, or has with other contents, is a fault. `*proven` counts the
 * others. */
RESULT task_prove(const pack_job *job, uint64_t *proven, seqfs_error *error);

/* Lists some directories of the source as pack sees them, for those who share its work out. They lead from the source,
 * which is "". Nothing below them is entered. */
RESULT task_survey(const pack_job *job, const char *const *directories, size_t count, seqfs_pack_visit visit,
                   void *context, seqfs_error *error);
