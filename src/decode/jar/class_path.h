/* Finds class files in jars and directories. One thread at a time. */
#pragma once

#include "writable/decoder.h"

typedef struct class_path class_path;

/* `paths` must outlive it. */
RESULT class_path_open(const char *const *paths, size_t count, class_path **out, seqfs_error *error);
void class_path_close(class_path *self);
DEFINE_AUTO(class_path, class_path_close)

/* Adds the file of the class with this full name, from the first path that has one; or gives NOT_FOUND. `*searched`
 * grows by the number of entries that were passed. */
RESULT class_path_read(const class_path *self, bytes name, buffer *out, uint64_t *searched, seqfs_error *error);

/* A number that changes whenever a class in the jars does. */
RESULT class_path_digest(class_schemas described, uint64_t *out, seqfs_error *error);
