#include "tasks/privacy.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* A directory on HDFS gets its mode when it is made, and the group of its parent. */
static seqfs_status withhold_remotely(const io_address *target, const io_info *original, unsigned *withheld,
                                      seqfs_error *error) {
    io_info parent;
    TRY(io_stat_name(target->parent, ".", &parent, error));
    bool keeps_group = io_same_group(&parent, original) && !parent.has_access_list;
    *withheld |= io_flags_for_mode((keeps_group ? original->mode : io_mode_for_other_group(original->mode)) & 011);
    return SEQFS_OK;
}

seqfs_status privacy_begin(const io_address *target, const io_info *original, io_info *like, unsigned *withheld,
                           seqfs_error *error) {
    const io_storage *storage = target->parent->storage;
    bool is_copy = original && !original->lacks_mode;
    if (!storage->has_system_paths)
        return is_copy && storage->keeps_modes ? withhold_remotely(target, original, withheld, error) : SEQFS_OK;
    TRY(io_stat_if_present(target->parent, target->name, like, error));
    privacy_discount_acl(like, target->path);
    if (!like->mode && is_copy) {
        *like = *original;
        like->mode = (original->mode | S_IRWXU) & (S_IFMT | S_IRWXU | S_IRWXG | S_IROTH | S_IXOTH);
        if (original->group) /* which is none of this machine's */
            like->mode = S_IFDIR | io_mode_for_other_group(like->mode);
    }
    *withheld |= like->mode ? io_flags_for_mode(like->mode & 011) : 0;
    return SEQFS_OK;
}

void privacy_apply(const io_address *target, const io_info *like) {
    int fd = like->mode ? open(target->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) : -1;
    if (fd < 0) /* as for a SequenceFile */
        return;
    mode_t mode = like->mode & ALLPERMS;
    if (fchown(fd, like->uid, like->gid) < 0 && fchown(fd, (uid_t)-1, like->gid) < 0)
        mode = io_mode_for_other_group(mode);
    fchmod(fd, mode); /* a filesystem without permissions refuses */
    close(fd);
}

void privacy_discount_acl(io_info *info, const char *path) {
    if (info->has_access_list || getxattr(path, IO_ACL_NAME, NULL, 0) > 0)
        info->mode &= ~(mode_t)(S_IRWXG | S_IRWXO);
}
