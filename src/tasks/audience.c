#include "tasks/audience.h"

#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define READING (S_IRGRP | S_IROTH)
#define WRITING (S_IWGRP | S_IWOTH)

seqfs_status audience_start(audience *self, const io_address *target, seqfs_error *error) {
    io_dir *parent = target->parent;
    *self = (audience){0};
    if (!parent->storage->keeps_modes)
        return SEQFS_OK;
    TRY(io_stat_if_present(parent, ".", &self->like, error));
    self->knows_group = self->like.mode && !self->like.has_access_list;
    uint32_t mask;
    TRY(io_dir_umask(parent, &mask, error));
    self->usual = (READING | WRITING) & ~mask;
    if (!parent->storage->has_system_paths)
        return SEQFS_OK;
    self->knows_group = getxattr(parent->path, "system.posix_acl_default", NULL, 0) <= 0;
    if (!(self->like.mode & S_ISGID))
        self->like.gid = getegid();
    return SEQFS_OK;
}

void audience_add(audience *self, const io_info *found, bytes name) {
    if (!self || found->lacks_mode || !(S_ISREG(found->mode) || S_ISDIR(found->mode)))
        return;
    uint32_t mode = found->has_access_list ? 0 : found->mode;
    if (!self->knows_group || !io_same_group(found, &self->like))
        mode = io_mode_for_other_group(mode);
    /* An archive shows a directory's names too, so it takes both listing and searching. */
    uint32_t readers = mode & READING & (S_ISDIR(found->mode) ? mode << 2 : READING);
    uint32_t writers = readers >> 1 & (S_ISDIR(found->mode) ? WRITING : mode);
    uint32_t denied = (READING | WRITING) & ~(readers | writers);
    if (denied & self->usual & ~self->denied)
        self->cause = quote(name);
    self->denied |= denied;
}

unsigned audience_flags(const audience *self) {
    return io_flags_for_mode(READING & ~self->denied) | (self->denied & S_IWGRP ? IO_NO_GROUP_WRITE : 0U) |
           (self->denied & S_IWOTH ? IO_NO_OTHERS_WRITE : 0U);
}

void audience_explain(const audience *self, const io_address *target, const seqfs_context *context) {
    if (self->usual & self->denied)
        context_warn(context, SEQFS_OK, "%s: has mode %o rather than %o, so that it grants no more than %s does",
                     target->path, S_IRUSR | S_IWUSR | (self->usual & ~self->denied), S_IRUSR | S_IWUSR | self->usual,
                     self->cause.text);
}
