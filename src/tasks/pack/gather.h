/* Fills a manifest from each kind of source. */
#pragma once

#include "tasks/pack/manifest.h"

/* Starts the manifest, and fills it from the job's source. What belongs to the `archive` is left out. */
RESULT gather(manifest *into, const manifest_rules *rules, const io_address *archive, seqfs_error *error);

/* The step of that which opens a source directory as the top of a started manifest, and tells it how patterns and the
 * archive lie to that. */
RESULT gather_open_top(manifest *into, const io_address *archive, seqfs_error *error);

/* These three start from the top. The first takes the members of a Hadoop archive, and gives NOT_FOUND if the top is
 * none. The others take the paths in the job's list, or without one all that is below. Symlinks are not followed. */
RESULT gather_har(manifest *into, seqfs_error *error);
RESULT gather_local(manifest *into, seqfs_error *error);
RESULT gather_remote(manifest *into, seqfs_error *error);

/* The members of a tar or zip file in any compression. Their contents go to a temporary file. */
RESULT gather_tar_or_zip(manifest *into, int input, const char *name, seqfs_error *error);

/* Adds the files, directories and blocks that `name` takes on HDFS to `*count`. It need not exist. */
RESULT count_namenode_objects(io_dir *parent, const char *name, uint64_t *count, seqfs_error *error);
