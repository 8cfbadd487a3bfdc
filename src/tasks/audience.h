/* Who may use a new archive of many sources: nobody whom one of them keeps out. The owner is never kept out. */
#pragma once

#include "io/address.h"

typedef struct audience {
    io_info like;     /* has the group that the archive's files will get, */
    bool knows_group; /* unless an access control list is handed down to them */
    uint32_t usual;   /* the permissions of group and others that the umask allows */
    uint32_t denied;  /* those that a source does not give */
    quoted cause;     /* the last source that took one of the usual ones away */
} audience;

RESULT audience_start(audience *self, const io_address *target, seqfs_error *error);

/* Counts a file, or a directory on the way to files. `name` is for the message. Accepts NULL. */
void audience_add(audience *self, const io_info *found, bytes name);

/* The io_flags for all that is made. */
unsigned audience_flags(const audience *self);

/* Warns if the archive has less than the usual permissions. */
void audience_explain(const audience *self, const io_address *target, const seqfs_context *context);
