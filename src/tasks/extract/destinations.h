/* What an extraction covers, and the three kinds of place that it can go to. */
#pragma once

#include "base/array.h"
#include "tasks/extract/extract.h"
#include "tree/traverse.h"

/* Paths that exist, sorted. In each a NUL follows each name, which puts a directory just before its contents. */
typedef ARRAY(buffer) selections;

/* Visits each path once, after the directories above it, and then all that is below it. Of a visit, only `name` says
 * where it is. */
RESULT selections_walk(tree *files, const selections *chosen, const visitor *with, seqfs_error *error);

static inline void extract_count_file(const extract_job *job, tree_place of) {
    job->totals->records++;
    job->totals->bytes_in += of.stored_size;
    job->totals->bytes_out += of.size;
}

RESULT extract_to_directory(const extract_job *job, tree *files, const selections *chosen, seqfs_error *error);
RESULT extract_to_remote(const extract_job *job, const io_address *to, tree *files, const selections *chosen,
                         seqfs_error *error);
/* libarchive must be loaded. */
RESULT extract_to_tar(const extract_job *job, tree *files, const selections *chosen, seqfs_error *error);
