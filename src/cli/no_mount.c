/* Takes the place of mount.c in a build without FUSE. */
#include "cli/commands.h"

seqfs_status command_mount(options *given, seqfs_error *error) {
    (void)given;
    return fail(error, SEQFS_ERR_UNSUPPORTED,
                "this build of seqfs has no FUSE support\n"
                "use seqfs ls, cat, extract and pack, or build it with libfuse 3 and -Dfuse=enabled");
}
