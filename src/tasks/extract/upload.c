/* Copies the files of an archive into a directory on HDFS or S3. */
#include "archive/address/listing.h"
#include "base/advice.h"
#include "base/for_each.h"
#include "base/random.h"
#include "tasks/extract/destinations.h"
#include "tree/paths.h"

#include <inttypes.h>

#define LOT_SIZE 1000
#define LOT_BYTES (64 * MIB) /* an upload holds megabytes of its file */

typedef struct upload {
    char *path; /* from the top */
    node *file; /* NULL for a directory, which gets its attributes after all that is in it */
    io_info wanted;
    owner_names owner;
    bool is_restored; /* a directory that is to get them */
    bool is_written;
} upload;

typedef ARRAY(upload) upload_list;

typedef struct uploader {
    tree *files;
    io_dir *top;
    const extract_job *job;
    upload_list entered; /* the top first */
    upload_list lot;     /* has room for all of those, so that leaving cannot fail */
    uint64_t lot_bytes;
} uploader;

static void empty(uploader *self, upload_list *list) {
    FOR_ITEMS (each, list) {
        free(each->path);
        if (each->file)
            tree_release(self->files, each->file, 1);
    }
    array_free(list);
}

static void uploader_free(uploader *self) {
    empty(self, &self->entered);
    empty(self, &self->lot);
    io_dir_unref(self->top);
}

static seqfs_status restore(const uploader *self, const char *path, const upload *item, seqfs_error *error) {
    io_info wanted = item->wanted;
    wanted.owner = &item->owner;
    return self->top->storage->keeps_modes ? io_restore(self->top, path, &wanted, error) : SEQFS_OK;
}

static seqfs_status write_file(const uploader *self, const char *path, const upload *item, seqfs_error *error) {
    AUTO(io_file) *file = NULL;
    TRY(io_open(self->top, path, IO_CREATE | IO_PRIVATE, &file, error));
    TRY(tree_read_all(self->files, item->file, io_sink(&(io_appender){file, 0}), error));
    return io_sync(file, error);
}

/* It is hidden until it is whole, under a name that pack knows for an unfinished one. */
static seqfs_status write_and_rename(const uploader *self, const upload *item, seqfs_error *error) {
    uint64_t unique;
    bytes directory = path_directory(bytes_of_string(item->path));
    TRY(random_fill(&unique, sizeof unique, error));
    AUTO_FREE char *path =
        string_printf("%.*s.%016" PRIx64 UNFINISHED_COPY, (int)directory.size, directory.data, unique);
    if (!path)
        return fail_memory(error);
    TRY(write_file(self, path, item, error));
    seqfs_status status = restore(self, path, item, error);
    if (status == SEQFS_OK)
        status = io_rename(self->top, path, item->path, self->job->force, error);
    if (status != SEQFS_OK)
        IGNORE(io_remove(self->top, path, &(seqfs_error){0}));
    return status;
}

/* An object cannot be renamed, so one that is in the way goes only once the new contents have been read whole. */
static seqfs_status write_object(const uploader *self, const upload *item, seqfs_error *error) {
    seqfs_status status = write_file(self, item->path, item, error);
    if (!self->job->force || !error_is(status, error, EEXIST))
        return status;
    TRY(io_remove(self->top, item->path, error));
    return write_file(self, item->path, item, error);
}

static seqfs_status go_on(const uploader *self, const upload *item, seqfs_status status, seqfs_error *error) {
    if (error_is(status, error, EEXIST) && !self->job->force)
        error_set(error, status, EEXIST, "%s/%s: already exists" ADVISE_FORCE, self->top->path,
                  quote(bytes_of_string(item->path)).text);
    else if (status != SEQFS_OK)
        error_prefix(error, "%s is left out", quote(bytes_of_string(item->path)).text);
    bool would_fail_again = io_is_outage(self->top, status, error) || error_is(status, error, EDQUOT) ||
                            error_is(status, error, ENOSPC) || error_is(status, error, EROFS);
    return would_fail_again ? status : context_go_on(tree_context(self->files), status, error);
}

static seqfs_status upload_file(void *context, size_t index, seqfs_error *error) {
    const uploader *self = context;
    upload *item = &self->lot.items[index];
    if (!item->file)
        return SEQFS_OK;
    seqfs_status status = S_ISLNK(item->wanted.mode)
                              ? fail_as(error, EPERM, "it is a symlink, and %s has none", self->top->storage->name)
                          : self->top->storage->can_rename ? write_and_rename(self, item, error)
                                                           : write_object(self, item, error);
    item->is_written = status == SEQFS_OK;
    TRY(go_on(self, item, status, error));
    return context_advance(tree_context(self->files), tree_place_of(self->files, item->file).stored_size, error);
}

static seqfs_status upload_lot(uploader *self, seqfs_error *error) {
    TRY(for_each(self->lot.count, io_width(true), upload_file, self, error));
    FOR_ITEMS (each, &self->lot) {
        if (each->is_written)
            extract_count_file(self->job, tree_place_of(self->files, each->file));
        if (each->is_restored)
            TRY(context_go_on(tree_context(self->files), restore(self, each->path, each, error), error));
    }
    empty(self, &self->lot);
    self->lot_bytes = 0;
    return SEQFS_OK;
}

/* `path` is NULL if memory has run out, and is taken over. */
static seqfs_status add(uploader *self, upload_list *to, char *path, const node *of, seqfs_error *error) {
    struct stat found;
    tree_stat(self->files, of, &found);
    if (!path || !array_reserve(to, 1) || !array_reserve(&self->lot, self->entered.count + 1)) {
        free(path);
        return fail_memory(error);
    }
    to->items[to->count++] =
        (upload){path, .wanted = {found.st_mode, .size = (uint64_t)found.st_size, .mtime = found.st_mtim},
                 .owner = tree_owner(self->files, of)};
    return SEQFS_OK;
}

/* It stays private until its contents are in. */
static seqfs_status make_directory(const uploader *self, io_dir *parent, const char *path, upload *item,
                                   seqfs_error *error) {
    io_info found;
    seqfs_status status = io_make_dir(parent, path, IO_PRIVATE, error);
    item->is_restored = status == SEQFS_OK || (self->job->force && parent == self->top);
    if (!error_is(status, error, EEXIST))
        return status;
    TRY(io_stat_name(parent, path, &found, error));
    if (S_ISDIR(found.mode))
        return SEQFS_OK;
    if (!self->job->force || parent != self->top)
        return fail_errno(error, parent == self->top ? EEXIST : ENOTDIR, "%s/%s", parent->path, path);
    TRY(io_remove(parent, path, error));
    return io_make_dir(parent, path, IO_PRIVATE, error);
}

static seqfs_status enter(void *context, visit *item, seqfs_error *error) {
    uploader *self = context;
    if (self->lot.count >= LOT_SIZE || self->lot_bytes >= LOT_BYTES)
        TRY(upload_lot(self, error));
    const char *above = self->entered.count > 1 ? array_last(&self->entered)->path : "";
    char *path = string_printf("%s%s%.*s", above, *above ? "/" : "", (int)item->name.size, item->name.data);
    bool is_directory = S_ISDIR(tree_mode(self->files, item->node));
    upload_list *list = is_directory ? &self->entered : &self->lot;
    TRY(add(self, list, path, item->node, error));
    upload *added = array_last(list);
    if ((item->keep = !is_directory)) {
        added->file = item->node;
        self->lot_bytes += MIN(added->wanted.size, LOT_BYTES / 8);
        return SEQFS_OK;
    }
    seqfs_status status = make_directory(self, self->top, added->path, added, error);
    if ((item->descend = status == SEQFS_OK))
        return SEQFS_OK;
    status = go_on(self, added, status, error);
    free(list->items[--list->count].path);
    return status;
}

static void leave(void *context) {
    uploader *self = context;
    self->lot.items[self->lot.count++] = self->entered.items[--self->entered.count];
}

seqfs_status extract_to_remote(const extract_job *job, const io_address *to, tree *files, const selections *chosen,
                               seqfs_error *error) {
    __attribute__((cleanup(uploader_free))) uploader self = {files, .job = job};
    io_info top;
    TRY(add(&self, &self.entered, strdup("."), tree_root(files), error));
    TRY(make_directory(&self, to->parent, to->name, array_last(&self.entered), error));
    TRY(io_open_dir(to->parent, to->name, &self.top, error));
    TRY(io_stat_if_present(self.top, ".", &top, error));
    if (top.inode)
        tree_avoid(files, top.device, top.inode);
    context_begin(tree_context(files), "extracting", job->path_count ? 0 : tree_storage_of(files).size);
    TRY(selections_walk(files, chosen, &(visitor){enter, leave, &self}, error));
    while (self.entered.count)
        leave(&self);
    return upload_lot(&self, error);
}
