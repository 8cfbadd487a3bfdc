/* Objects that exist, and conditional changes to them. */
#pragma once

#include "io/s3/request.h"

/* Holds something random, to know an object again when the reply to its last request is lost. */
#define S3_MARK_HEADER "x-amz-meta-seqfs-upload"

typedef struct s3_object {
    const char *path;
    uint64_t size;
    char tag[128]; /* "" when there is no such object */
    char mark[32];
    char version[1025];
} s3_object;

RESULT s3_head(remote_client *client, const char *path, s3_object *out, seqfs_error *error);

/* The header which demands that it is still as it was seen, or still absent. */
static inline http_field s3_condition(const s3_object *seen) {
    return *seen->tag ? (http_field){"If-Match", seen->tag} : (http_field){"If-None-Match", "*"};
}

/* As the operations of these names in io_dir_ops. */
RESULT s3_rename(io_dir *dir, const char *from_name, const char *to_name, bool replace, seqfs_error *error);
RESULT s3_fill(io_dir *dir, const char *name, bytes contents, seqfs_error *error);
RESULT s3_remove_unchanged(io_dir *dir, const char *name, const io_info *seen, seqfs_error *error);
