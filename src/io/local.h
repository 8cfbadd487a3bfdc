/* The back end for the machine's own filesystems. */
#pragma once

#include "io/io.h"

RESULT io_local_dir(const char *path, io_dir **out, seqfs_error *error);

/* Opens a regular file in a local directory for reading, but no symlink. `info` has `has_access_list` too. */
RESULT io_local_open_source(io_dir *dir, const char *name, io_file **out, io_info *info, seqfs_error *error);

/* As io_stat_name, but of a symlink itself. */
RESULT io_local_stat_link(io_dir *dir, const char *name, io_info *info, seqfs_error *error);

/* The directory and the name that a symlink to a file leads to in the end. NOT_FOUND for what is no local symlink. */
RESULT io_local_follow(io_dir *dir, const char *name, io_dir **parent, char **last, seqfs_error *error);

/* Whether any process has the regular file open for writing. NOT_FOUND where the kernel does not tell, as for another
 * user's file; then only search_writers can. */
RESULT io_local_has_writer(io_dir *dir, const char *name, bool *out, seqfs_error *error);

/* A private file with no name, in $TMPDIR or else /var/tmp. */
RESULT io_local_temporary(io_file **out, seqfs_error *error);
/* How many more bytes fit where such a file is. 0 when that cannot be found out. */
uint64_t io_local_room(io_file *temporary);

/* The operation `inspect`, for the local directory `at`. Gives 0 or an errno. */
int local_inspect(int at, const char *name, uint64_t avoided_device, io_sight *out);
