/* Copies the files of an archive into a directory or a tar file. */
#pragma once

#include "archive/options.h"

#include <seqfs/tasks.h>
#include <sys/types.h>

typedef struct extract_job {
    const char *from;
    bool from_journal;  /* `from` is a journal without its archive */
    const char *to;     /* a directory, which may be on HDFS or S3. A symlink is a fault there, since neither has any */
    bool as_tar;        /* it is a tar file instead, whose ending may ask for compression; "-" is standard output */
    char *const *paths; /* without any, everything */
    size_t path_count;
    bool force;   /* replace what is there */
    mode_t umask; /* the process's. Files get their stored modes regardless, but sooner where it allows them */
    const archive_options *options;
    seqfs_result *totals; /* gets the files and symlinks that are written */
} extract_job;

/* The failure of a single file goes to the context's observer, and the rest is extracted. No file is left half written,
 * even when the context is cancelled, and after a failure no tar file is left. */
RESULT task_extract(const extract_job *job, seqfs_error *error);
