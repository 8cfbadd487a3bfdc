#include "api/path.h"

#define DIRECTORY_MODE (S_IFDIR | 0755)

void target_free(target *self) {
    if (self->dir)
        tree_release(self->files, self->dir, 1);
    if (self->found)
        tree_release(self->files, self->found, 1);
}

static seqfs_status make_directory(target *self, seqfs_error *error) {
    seqfs_status status =
        tree_create(self->files, self->dir, self->name, &NEW_NODE(DIRECTORY_MODE), &self->found, error);
    if (error_is(status, error, EEXIST)) /* another thread was first */
        return tree_lookup(self->files, self->dir, self->name, &self->found, error);
    return status;
}

static seqfs_status check_found(const target *self, seqfs_error *error) {
    if (self->found)
        return SEQFS_OK;
    TRY(path_check_complete(self->files, self->dir, error));
    return fail_as(error, ENOENT, "no such file or directory");
}

static seqfs_status descend(tree *files, const char *path, bool makes_directories, target *out, seqfs_error *error) {
    *out = (target){.files = files, .found = tree_root(files)};
    for (bytes rest = bytes_of_string(path), name; (name = path_take_name(&rest)).size;) {
        if (!out->found && makes_directories)
            TRY(make_directory(out, error));
        TRY(check_found(out, error));
        node *dir = STEAL(out->found);
        target_free(out);
        *out = (target){files, dir, name, NULL};
        TRY(tree_lookup(files, dir, name, &out->found, error));
    }
    return SEQFS_OK;
}

seqfs_status target_find(seqfs_archive *archive, const char *path, target *out, seqfs_error *error) {
    TRY(path_explain(descend(archive->files, path, false, out, error), path, error));
    return path_explain(check_found(out, error), path, error);
}

seqfs_status target_prepare(seqfs_archive *archive, const char *path, target *out, seqfs_error *error) {
    return descend(archive->files, path, true, out, error);
}

seqfs_status path_explain(seqfs_status status, const char *path, seqfs_error *error) {
    return status == SEQFS_OK ? status : error_prefix(error, "%s", quote(bytes_of_string(*path ? path : "/")).text);
}
