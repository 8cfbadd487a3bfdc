/* Gives a new archive on a local disk, which is complete under a hidden name, its own name. */
#pragma once

#include "archive/address/layout.h"
#include "archive/spec.h"
#include "archive/state/intent.h"

static inline bool spec_is_directory(const archive_spec *spec) {
    return spec->parts || spec->container == CONTAINER_MAP;
}

/* Fails when the name is not free for such an archive. `final` is the layout of a SequenceFile of that name. */
RESULT placement_check(const layout *final, const archive_spec *spec, seqfs_error *error);

/* The hidden name that a builder of `name` tries first. */
work_path placement_temporary_for(const char *name);
/* Removes what a killed builder of `name` has left, be it only its locks. A failure is passed over. */
void placement_tidy(io_dir *dir, const char *name);
/* Removes what a builder has made under a hidden name. False if some of it is left. */
bool placement_clear_temporary(io_dir *dir, const char *temporary);
/* Locks a hidden name, and removes what a killed builder has left under it. NULL when the name is not to be had. */
io_file *placement_hold_temporary(io_dir *dir, const char *temporary);
/* Accepts NULL for the lock. */
void placement_release_temporary(io_dir *dir, const char *temporary, io_file *lock);

/* Renames `temporary`, and for a SequenceFile its side files. After a failure the archive does not have the name:
 * EEXIST when another has taken it meanwhile, whose files are then left alone. */
RESULT placement_run(const layout *final, const archive_spec *spec, const char *temporary, bool has_attrs,
                     seqfs_error *error);
