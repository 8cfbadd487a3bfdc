#include "tasks/pack/drain.h"

#include "archive/archive.h"
#include "base/advice.h"
#include "store/store.h"
#include "tasks/pack/proof.h"
#include "tree/paths.h"

#include <libgen.h>

seqfs_status drain_start(drain *self, const pack_job *job, const io_address *target, seqfs_error *error) {
    AUTO_ADDRESS address = {0};
    io_info info = {0};
    if (strcmp(job->source, "-") != 0) {
        TRY(archive_resolve(job->source, job->options, &address, error));
        seqfs_status status = io_stat_name(address.parent, address.name, &info, error);
        if (error_is(status, error, ENOENT) && address.parent->storage->names_may_clash) /* a prefix without keys */
            info.mode = S_IFDIR;
        else
            TRY(status);
    }
    if (!S_ISDIR(info.mode) || !address.parent->storage->can_create)
        return fail(error, SEQFS_ERR_UNSUPPORTED, "%s: files can be removed only from a directory on disk, HDFS or S3",
                    address.path ? address.path : "standard input");
    TRY(io_open_dir(address.parent, address.name, &self->source, error));
    self->target = target;
    self->is_listed = job->list;
    self->receipts = receipts_of(self->source, job, target);
    TRY(removal_start(&self->removal, error));
    return drain_read_receipts(self, error);
}

void drain_free(drain *self) {
    receipts_free(&self->receipts);
    io_dir_unref(self->source);
    manifest_free(&self->kept);
    buffer_free(&self->first_key);
}

seqfs_status drain_read_receipts(drain *self, seqfs_error *error) {
    TRY(receipts_find(&self->receipts, error));
    return self->receipts.dir_is_empty && !self->is_listed ? SEQFS_END : SEQFS_OK;
}

/* A writer that was killed may have given the archive's files their names, and not yet made those durable. */
static seqfs_status use_archive(drain *self, const manifest *files, tree *archive, seqfs_error *error) {
    self->removal.files = files;
    self->removal.archive = archive;
    if (!archive)
        return SEQFS_OK;
    TRY(io_dir_sync(store_layout(tree_store(archive))->dir, error));
    seqfs_status status = io_dir_sync(self->target->parent, error);
    return error_is(status, error, EBADF) ? SEQFS_OK : status; /* which it may search, but not read */
}

/* A list may lead into the archive by any way. */
static seqfs_status is_of_archive(const drain *self, const batch_item *file, bool *out, seqfs_error *error) {
    AUTO_FREE char *path = string_printf("%s/%s", *file->path == '/' ? "" : self->removal.files->top->path, file->path);
    if (!path)
        return fail_memory(error);
    AUTO_FREE char *parent = realpath(dirname(path), NULL);
    if (!parent)
        return fail_errno(error, errno, "%s", path);
    AUTO_FREE char *real = string_printf("%s/%s", strcmp(parent, "/") ? parent : "",
                                         file->path + path_directory(bytes_of_string(file->path)).size);
    *out = real && path_is_of_archive(real, self->target->path);
    return real ? SEQFS_OK : fail_memory(error);
}

static seqfs_status admit(void *context, batch_item *file, seqfs_error *error) {
    drain *self = context;
    bool is_own = false;
    seqfs_status status = self->is_listed ? is_of_archive(self, file, &is_own, error) : SEQFS_OK;
    if (status == SEQFS_OK && (file->is_chosen = !is_own))
        status = removal_put_back(&self->removal, file, error);
    return removal_go_on(&self->removal, file, status, error);
}

static seqfs_status compare_under(const removal *in, const char *prefix, batch_item *file, seqfs_error *error) {
    file->standing = STANDS_MISSING;
    TRY(manifest_key(&in->files->rules, prefix, file->path, &file->key, error));
    return in->archive ? proof_compare(in->archive, in->files, file, &(io_info){0}, error) : SEQFS_OK;
}

/* Leaves the key that the file is stored under, or else the one that it would get. */
static seqfs_status look_up(drain *self, batch_item *file, seqfs_error *error) {
    FOR_ITEMS (each, &self->receipts.found) {
        const char *prefix = receipt_prefix_of(each, file);
        if (!prefix)
            continue;
        self->removal.has_failed |= file->is_open;
        seqfs_status status = compare_under(&self->removal, prefix, file, error);
        TRY(status == SEQFS_ERR_INVALID && !each->is_own ? SEQFS_OK : status);
        if (file->standing == STANDS_STORED)
            return SEQFS_OK;
    }
    return file->is_open ? SEQFS_OK
                         : compare_under(&self->removal, self->removal.files->rules.job->prefix, file, error);
}

static seqfs_status look_up_item(void *context, batch_item *file, seqfs_error *error) {
    drain *self = context;
    return removal_go_on(&self->removal, file, look_up(self, file, error), error);
}

static seqfs_status keep(drain *self, const batch_item *file, seqfs_error *error) {
    manifest_item item = file->item;
    item.path = bytes_of_string(file->path);
    item.target = bytes_of_string(file->target);
    if (!S_ISDIR(item.attributes.mode) && !self->file_count++)
        TRY(buffer_set(&self->first_key, buffer_bytes(&file->key), error));
    return manifest_keep(&self->kept, buffer_bytes(&file->key), &item, error);
}

/* One that a killed run has made or was emptying is pruned. */
static seqfs_status decide_directory(drain *self, batch_item *directory, seqfs_error *error) {
    if ((directory->is_pruned = manifest_find_aside(directory->path)))
        return SEQFS_OK;
    FOR_ITEMS (each, &self->receipts.found)
        directory->is_pruned |= self->removal.archive && each->is_own && receipt_prefix_of(each, directory);
    return keep(self, directory, error);
}

/* Only what is to be removed now stays chosen. */
static seqfs_status decide_file(drain *self, batch_item *file, seqfs_error *error) {
    const seqfs_context *context = self->removal.files->rules.context;
    file->is_chosen = file->standing == STANDS_STORED && !file->is_open;
    if (file->is_open)
        context_warn(context, SEQFS_OK, "%s: is left out, since it is still open for writing",
                     quote(bytes_of_string(file->path)).text);
    else if (file->standing == STANDS_MISSING && !file->aside)
        return keep(self, file, error);
    else if (!file->is_chosen && !file->aside)
        context_warn(
            context, SEQFS_ERR_INVALID,
            "%s: is neither packed nor removed, since the archive has other contents under its key" ADVISE_PREFIX,
            quote(bytes_of_string(file->path)).text);
    return SEQFS_OK;
}

static seqfs_status sift_batch(void *context, batch *items, seqfs_error *error) {
    drain *self = context;
    const manifest *files = self->removal.files;
    TRY(batch_each(items, io_width(files->top->storage->has_latency), admit, self, error));
    TRY(batch_find_writers(files->top, items, error));
    TRY(batch_each(items, proof_width(self->removal.archive, files), look_up_item, self, error));
    FOR_ITEMS (each, items) {
        if (S_ISDIR(each->item.attributes.mode))
            TRY(decide_directory(self, each, error));
        else if (each->is_chosen)
            TRY(decide_file(self, each, error));
    }
    return removal_run(&self->removal, items, error);
}

seqfs_status drain_sift(drain *self, manifest *files, tree *archive, seqfs_error *error) {
    self->file_count = 0;
    TRY(use_archive(self, files, archive, error));
    manifest_free(&self->kept);
    TRY(manifest_start(&self->kept, &files->rules, error));
    context_begin(files->rules.context, "checking", 0);
    TRY(batch_walk(files, sift_batch, self, error));
    manifest_replace_items(files, STEAL(self->kept.sorter));
    self->keeps_found = atomic_exchange(&self->removal.has_failed, false);
    return self->file_count ? receipts_write(&self->receipts, files, error) : SEQFS_OK;
}

seqfs_status drain_finish(drain *self, manifest *files, tree *archive, seqfs_error *error) {
    if (self->file_count) {
        TRY(use_archive(self, files, archive, error));
        context_begin(files->rules.context, "reading back", 0);
        TRY(batch_walk(files, removal_run, &self->removal, error));
    }
    if (archive && !self->keeps_found)
        TRY(receipts_remove_found(&self->receipts, error));
    return self->removal.has_failed ? SEQFS_OK : receipts_remove_written(&self->receipts, error);
}

void drain_abandon(drain *self, tree *archive) {
    seqfs_error ignored;
    /* A symlink, for which no source is read. */
    batch_item link = {.item.attributes.mode = S_IFLNK, .key = self->first_key, .target = ""};
    if (!archive ||
        (proof_compare(archive, NULL, &link, NULL, &ignored) == SEQFS_OK && link.standing == STANDS_MISSING))
        IGNORE(receipts_remove_written(&self->receipts, &ignored));
}
