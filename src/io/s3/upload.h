/* A new object, written once and in order. Nothing of it shows before a successful sync, which is EEXIST if the name is
 * taken by then. */
#pragma once

#include "io/s3/objects.h"

RESULT s3_upload_open(remote_client *client, const char *path, io_file **out, seqfs_error *error);

/* One request could copy 5 GiB, but several at once are quicker. */
#define S3_COPY_PART_SIZE ((uint64_t)256 * MIB)

/* An upload whose parts the server takes from another object, which the header `origin` names. It has that object's
 * mark, and succeeds only if `to` is still as it was seen. */
RESULT s3_copy_in_parts(remote_client *client, http_field origin, const s3_object *from, const s3_object *to,
                        seqfs_error *error);

/* Of the object `start` or, if that ends with a slash, of all below it. */
RESULT s3_abort_uploads(remote_client *client, const char *start, seqfs_error *error);
