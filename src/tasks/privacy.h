/* Keeps a new archive's directory as private as the empty one that it replaces, or the one that it is a copy of. */
#pragma once

#include "io/address.h"

/* Before the archive is made: adds to the io_flags in `withheld`, and fills the zeroed `like` if there is anything to
 * apply afterwards. `original` is NULL, or the directory that the archive is copied from. */
RESULT privacy_begin(const io_address *target, const io_info *original, io_info *like, unsigned *withheld,
                     seqfs_error *error);

/* Gives the finished archive's directory its owner, group and mode, or as near as is allowed and no more readable. */
void privacy_apply(const io_address *target, const io_info *like);

/* Leaves only the owner's bits if `path` has an access control list, since the other bits then overstate its access. */
void privacy_discount_acl(io_info *info, const char *path);
