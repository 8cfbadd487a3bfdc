/* Changing files and directories by path. */
#include "api/path.h"
#include "api/settings.h"

struct seqfs_draft {
    seqfs_archive *archive;
    node *file;
    uint64_t size;
    seqfs_error ended; /* why nothing more can be done */
};

DEFINE_AUTO(seqfs_draft, seqfs_draft_close)

seqfs_status seqfs_draft_open(seqfs_archive *archive, seqfs_draft **out, seqfs_error *error) {
    *out = NULL;
    AUTO_FREE seqfs_draft *self = calloc(1, sizeof *self);
    if (!self)
        return fail_memory(error);
    self->archive = archive;
    TRY(tree_create_draft(archive->files, &self->file, error));
    *out = STEAL(self);
    return SEQFS_OK;
}

seqfs_status seqfs_draft_write(seqfs_draft *draft, const void *data, size_t size, seqfs_error *error) {
    TRY(error_repeat(&draft->ended, error));
    if (tree_write(draft->archive->files, draft->file, draft->size, bytes_of(data, size), error) != SEQFS_OK) {
        draft->ended = *error;
        return error->status;
    }
    draft->size += size;
    return SEQFS_OK;
}

static seqfs_status name_draft(seqfs_draft *self, const char *path, seqfs_error *error) {
    AUTO_TARGET file = {0};
    TRY(target_prepare(self->archive, path, &file, error));
    if (!file.dir)
        return fail_as(error, EISDIR, "is a directory");
    return tree_name_draft(file.files, self->file, file.dir, file.name, &NEW_NODE(FILE_MODE), error);
}

static seqfs_status check_contents(const seqfs_draft *self, seqfs_error *error) {
    tree *files = self->archive->files;
    return self->size ? tree_check_contents(files, self->file, error)
                      : tree_check_bytes(files, bytes_of_string(""), error);
}

seqfs_status seqfs_draft_finish(seqfs_draft *draft, const char *path, seqfs_error *error) {
    TRY(error_repeat(&draft->ended, error));
    TRY(path_explain(check_contents(draft, error), path, error));
    TRY(path_explain(name_draft(draft, path, error), path, error));
    error_set(&draft->ended, SEQFS_ERR_SYSTEM, EBADF, "%s: is finished already", quote(bytes_of_string(path)).text);
    return SEQFS_OK;
}

void seqfs_draft_close(seqfs_draft *draft) {
    if (draft)
        tree_close_draft(draft->archive->files, draft->file);
    free(draft);
}

static seqfs_status write_file(seqfs_archive *archive, const char *path, bytes data, seqfs_error *error) {
    TRY(tree_check_bytes(archive->files, data, error));
    AUTO(seqfs_draft) *draft = NULL;
    TRY(seqfs_draft_open(archive, &draft, error));
    TRY(seqfs_draft_write(draft, data.data, data.size, error));
    return name_draft(draft, path, error);
}

seqfs_status seqfs_write(seqfs_archive *archive, const char *path, const void *data, size_t size, seqfs_error *error) {
    return path_explain(write_file(archive, path, bytes_of(data, size), error), path, error);
}

static seqfs_status create(seqfs_archive *archive, const char *path, const tree_new_node *what, seqfs_error *error) {
    AUTO_TARGET place = {0};
    TRY(target_prepare(archive, path, &place, error));
    if (place.found)
        return fail_as(error, EEXIST, "exists already");
    return tree_create(place.files, place.dir, place.name, what, &place.found, error);
}

seqfs_status seqfs_mkdir(seqfs_archive *archive, const char *path, uint32_t mode, seqfs_error *error) {
    return path_explain(create(archive, path, &NEW_NODE(S_IFDIR | (mode & ALLPERMS)), error), path, error);
}

seqfs_status seqfs_symlink(seqfs_archive *archive, const char *to, const char *path, seqfs_error *error) {
    tree_new_node link = NEW_NODE(S_IFLNK | ACCESSPERMS);
    link.target = bytes_of_string(to);
    return path_explain(*to ? create(archive, path, &link, error) : fail_as(error, ENOENT, "a symlink needs a target"),
                        path, error);
}

static seqfs_status move(seqfs_archive *archive, const target *from, const char *path, seqfs_error *error) {
    AUTO_TARGET to = {0};
    TRY(target_prepare(archive, path, &to, error));
    if (!from->dir || !to.dir)
        return fail_as(error, EINVAL, "the top cannot be renamed or replaced");
    return tree_rename(to.files, from->dir, from->name, to.dir, to.name, true, error);
}

seqfs_status seqfs_rename(seqfs_archive *archive, const char *from, const char *to, seqfs_error *error) {
    AUTO_TARGET old = {0};
    TRY(target_find(archive, from, &old, error));
    return path_explain(move(archive, &old, to, error), to, error);
}

seqfs_status seqfs_set_attributes(seqfs_archive *archive, const char *path, unsigned which, const seqfs_info *info,
                                  seqfs_error *error) {
    TRY(check_flags(which, 2 * SEQFS_SET_MTIME - 1, error));
    if (which & SEQFS_SET_MTIME && info->mtime_nanoseconds > 999999999)
        return fail(error, SEQFS_ERR_INVALID, "the nanoseconds of a time must be less than a second");
    AUTO_TARGET file = {0};
    TRY(target_find(archive, path, &file, error));
    struct stat values = {.st_mode = info->mode,
                          .st_uid = info->uid,
                          .st_gid = info->gid,
                          .st_mtim = {info->mtime, info->mtime_nanoseconds}};
    unsigned fields = (which & SEQFS_SET_MODE ? SET_MODE : 0U) | (which & SEQFS_SET_UID ? SET_UID : 0U) |
                      (which & SEQFS_SET_GID ? SET_GID : 0U) | (which & SEQFS_SET_MTIME ? SET_MTIME : 0U);
    return path_explain(tree_set(file.files, file.found, fields, &values, error), path, error);
}

seqfs_status seqfs_remove(seqfs_archive *archive, const char *path, seqfs_error *error) {
    AUTO_TARGET file = {0};
    TRY(target_find(archive, path, &file, error));
    if (!file.dir)
        return path_explain(fail_as(error, EINVAL, "the top cannot be removed"), path, error);
    bool is_directory = S_ISDIR(info_of_node(file.files, file.found).mode);
    return path_explain(tree_remove(file.files, file.dir, file.name, is_directory, error), path, error);
}
