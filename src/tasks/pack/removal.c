#include "tasks/pack/removal.h"

#include "base/random.h"
#include "io/local.h"
#include "tasks/pack/proof.h"
#include "tree/paths.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>

seqfs_status removal_start(removal *self, seqfs_error *error) {
    uint64_t unique;
    TRY(random_fill(&unique, sizeof unique, error));
    snprintf(self->aside, sizeof self->aside, ASIDE_PREFIX "%016" PRIx64, unique);
    return SEQFS_OK;
}

static seqfs_status forget_aside(io_dir *top, batch_item *file, bool removes_directory, seqfs_error *error) {
    AUTO_FREE char *path = STEAL(file->aside);
    if (!removes_directory)
        return SEQFS_OK;
    path[path_directory(bytes_of_string(path)).size - 1] = '\0';
    seqfs_status status = io_remove_dir(top, path, error);
    return io_is_outage(top, status, error) ? status : SEQFS_OK;
}

static seqfs_status move_back(io_dir *top, batch_item *file, seqfs_error *error) {
    TRY(io_rename(top, file->aside, file->path, false, error));
    return forget_aside(top, file, true, error);
}

seqfs_status removal_put_back(removal *self, batch_item *file, seqfs_error *error) {
    const char *mark = manifest_find_aside(file->path);
    if (!mark)
        return SEQFS_OK;
    char *path = string_printf("%.*s%s", (int)(mark - file->path), file->path, strchr(mark, '/') + 1);
    if (!path)
        return fail_memory(error);
    file->aside = file->path;
    file->path = path;
    seqfs_status status = move_back(self->files->top, file, error);
    return error_is(status, error, EEXIST) ? SEQFS_OK : status;
}

seqfs_status removal_go_on(removal *self, batch_item *file, seqfs_status status, seqfs_error *error) {
    if (status == SEQFS_OK)
        return status;
    file->is_chosen = false;
    bool has_changed = error_is(status, error, ESTALE);
    self->has_failed |= !has_changed;
    error_prefix(error, "%s: is not removed", quote(bytes_of_string(file->path)).text);
    return !has_changed && io_is_outage(self->files->top, status, error)
               ? status
               : context_go_on(self->files->rules.context, status, error);
}

static seqfs_status fail_changed(seqfs_error *error) {
    return fail_as(error, ESTALE, "it has changed since it was read");
}

/* NOT_FOUND if it is gone. A symlink is not followed. */
static seqfs_status check_identity(io_dir *top, const batch_item *file, seqfs_error *error) {
    io_info now = {0};
    seqfs_status status = top->storage->has_symlinks ? io_local_stat_link(top, batch_item_place(file), &now, error)
                                                     : io_stat_name(top, batch_item_place(file), &now, error);
    TRY(error_is(status, error, ENOENT) ? NOT_FOUND : status);
    const manifest_item *read = &file->item;
    struct timespec time = attributes_time(&read->attributes, TIME_MODIFY);
    bool is_same = manifest_identity(now.device, now.inode) == read->identity &&
                   !((now.mode ^ read->attributes.mode) & S_IFMT) && (!S_ISREG(now.mode) || now.size == read->size) &&
                   now.mtime.tv_sec == time.tv_sec && now.mtime.tv_nsec == time.tv_nsec;
    return is_same ? SEQFS_OK : fail_changed(error);
}

/* The directory is made for the first file that lacks it. */
static seqfs_status move_aside(const removal *self, batch_item *file, seqfs_error *error) {
    io_dir *top = self->files->top;
    TRY(check_identity(top, file, error));
    int size = (int)path_directory(bytes_of_string(file->path)).size;
    AUTO_FREE char *directory = string_printf("%.*s%s", size, file->path, self->aside);
    AUTO_FREE char *path = directory ? string_printf("%s/%s", directory, file->path + size) : NULL;
    if (!path)
        return fail_memory(error);
    file->has_left = true;
    seqfs_status status = io_rename(top, file->path, path, false, error);
    if (status != SEQFS_OK && !io_is_outage(top, status, error)) {
        status = io_make_dir(top, directory, 0, error);
        if (status == SEQFS_OK || error_is(status, error, EEXIST))
            status = io_rename(top, file->path, path, false, error);
    }
    TRY(status);
    file->aside = STEAL(path);
    return SEQFS_OK;
}

static seqfs_status set_aside(void *self, batch_item *file, seqfs_error *error) {
    seqfs_status status = file->aside ? SEQFS_OK : move_aside(self, file, error);
    file->is_chosen = status != NOT_FOUND;
    return removal_go_on(self, file, found_or_not(status), error);
}

static seqfs_status remove_if_stored(removal *self, batch_item *file, seqfs_error *error) {
    io_info seen = {0};
    if (file->is_open)
        return fail_as(error, EBUSY, "it has been opened for writing");
    seqfs_status status = proof_compare(self->archive, self->files, file, &seen, error);
    if (!file->aside && error_is(status, error, ENOENT))
        return check_identity(self->files->top, file, &(seqfs_error){0}) == NOT_FOUND ? NOT_FOUND : status;
    self->has_failed |= status != SEQFS_OK; /* if something has changed, it may be the archive */
    TRY(status);
    if (file->aside)
        TRY(check_identity(self->files->top, file, error));
    else if (seen.mode && (seen.size || file->item.size) &&
             manifest_identity(seen.device, seen.inode) != file->item.identity)
        return fail_changed(error);
    if (file->standing != STANDS_STORED)
        return fail(error, SEQFS_ERR_INVALID, "its record %s when it is read back",
                    file->standing == STANDS_DIFFERENT ? "has other contents" : "is not there");
    TRY(file->aside ? io_remove(self->files->top, file->aside, error)
                    : io_remove_unchanged(self->files->top, file->path, &seen, error));
    self->count++;
    return SEQFS_OK;
}

static seqfs_status remove_file(void *context, batch_item *file, seqfs_error *error) {
    removal *self = context;
    TRY(context_check(self->files->rules.context, error));
    TRY(removal_go_on(self, file, found_or_not(remove_if_stored(self, file, error)), error));
    if (!file->is_chosen)
        return SEQFS_OK;
    file->has_left = true;
    return forget_aside(self->files->top, file, file->aside && !strstr(file->aside, self->aside), error);
}

static seqfs_status restore_file(void *context, batch_item *file, seqfs_error *error) {
    removal *self = context;
    seqfs_status status = move_back(self->files->top, file, error);
    if (file->aside && !error_is(status, error, EINTR))
        context_warn(self->files->rules.context, status, "%s\nit waits at %s/%s, where the next run finds it",
                     error->message, self->files->top->path, quote(bytes_of_string(file->aside)).text);
    self->has_failed |= status != SEQFS_OK;
    return io_is_outage(self->files->top, status, error) ? status : SEQFS_OK;
}

/* Goes up until a directory is not empty. A list may name what is not below the top, and that stays. */
static seqfs_status prune(io_dir *top, char *path, seqfs_error *error) {
    bool is_below = *path != '/' && fnmatch("?(*/)..?(/*)", path, FNM_EXTMATCH) != 0;
    for (bool goes_on = is_below || manifest_find_aside(path); goes_on && *path; goes_on = is_below) {
        seqfs_status status = io_remove_dir(top, path, error);
        if (status != SEQFS_OK)
            return io_is_outage(top, status, error) || error_is(status, error, EINTR) ? status : SEQFS_OK;
        *(strrchr(path, '/') ? strrchr(path, '/') : path) = '\0';
    }
    return SEQFS_OK;
}

static bytes directory_of(const batch_item *file) {
    return path_directory(bytes_of_string(file->path));
}

static seqfs_status remove_directories(void *context, batch_item *file, seqfs_error *error) {
    const removal *self = context;
    io_dir *top = self->files->top;
    int size = (int)directory_of(file).size;
    AUTO_FREE char *path = file->is_pruned            ? strdup(file->path)
                           : top->storage->can_rename ? string_printf("%.*s%s", size, file->path, self->aside)
                                                      : strndup(file->path, (size_t)MAX(size - 1, 0));
    return path ? prune(top, path, error) : fail_memory(error);
}

static seqfs_status remove_files(removal *self, batch *items, unsigned width, seqfs_error *error) {
    if (self->files->top->storage->can_rename)
        TRY(batch_each(items, width, set_aside, self, error));
    TRY(batch_find_writers(self->files->top, items, error));
    return batch_each(items, proof_width(self->archive, self->files), remove_file, self, error);
}

static seqfs_status tidy_up(removal *self, batch *items, unsigned width, seqfs_error *error) {
    FOR_ITEMS (each, items)
        each->is_chosen = each->aside;
    TRY(batch_each(items, width, restore_file, self, error));
    FOR_ITEMS (each, items) {
        bool follows_sibling =
            each > items->items && each[-1].has_left && bytes_equal(directory_of(each - 1), directory_of(each));
        each->is_chosen = each->is_pruned || (each->has_left && !follows_sibling);
    }
    return batch_each(items, width, remove_directories, self, error);
}

seqfs_status removal_run(void *context, batch *items, seqfs_error *error) {
    removal *self = context;
    unsigned width = io_width(self->files->top->storage->has_latency);
    seqfs_status status = remove_files(self, items, width, error);
    seqfs_status tidied = tidy_up(self, items, width, status == SEQFS_OK ? error : &(seqfs_error){0});
    return status == SEQFS_OK ? tidied : status;
}
