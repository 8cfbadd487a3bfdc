#include "tasks/job/target.h"

#include "base/advice.h"
#include "store/transaction/settle.h"
#include "store/transaction/transaction.h"

#include <stdio.h>
#include <sys/stat.h>

seqfs_status job_target_resolve(job_target *self, const char *archive, const archive_options *how, seqfs_error *error) {
    self->how = *how;
    self->how.view = (view_options){0};
    self->how.as_tree = self->how.as_union = self->how.unites_tree = false;
    return archive_resolve(archive, how, &self->address, error);
}

void job_target_free(job_target *self) {
    seq_archive_close(self->old);
    holding_free(&self->held);
    lease_close(self->lease);
    io_address_free(&self->address);
}

seqfs_status job_target_lock(job_target *self, seqfs_error *error) {
    const io_address *at = &self->address;
    AUTO(io_dir) *dir = NULL;
    TRY(io_open_dir(at->parent, at->name, &dir, error));
    seqfs_status status;
    for (unsigned pauses = 0;
         (status = transaction_take_lease(dir, NULL, self->how.context, &self->lease, error)) == SEQFS_ERR_BUSY;)
        TRY(lease_wait(dir, at->path, self->how.context, &pauses, error));
    return status;
}

seqfs_status job_target_find(job_target *self, const char *place, seqfs_error *error) {
    staging found;
    TRY(job_target_lock(self, error));
    TRY(staging_find(self->lease, place, &found, error));
    self->staging = found;
    return SEQFS_OK;
}

static seqfs_status check_empty(const job_target *self, seqfs_error *error) {
    const char *other = NULL;
    FOR_ITEMS (each, &self->held.names)
        if (!name_is_hidden(each->name) && (!other || name_is_of_part(other) || name_is_of_map(other)))
            other = each->name;
    if (!other)
        return SEQFS_OK;
    return fail_as(error, EEXIST, "%s: is neither an archive nor empty, since it holds %s", self->address.path,
                   quote(bytes_of_string(other)).text);
}

static seqfs_status open_old(job_target *self, seqfs_error *error) {
    TRY(seq_archive_open_held(&self->held, &self->how, false, &self->old, error));
    TRY(part_rules_find(&self->old->layout, archive_part(self->old, 0), archive_part_count(self->old),
                        self->how.part_size, &self->rules, error));
    if (part_rules_check_new_key(&self->rules, error) != SEQFS_OK)
        return error_prefix(error, "%s: cannot add a record", self->address.path);
    return SEQFS_OK;
}

seqfs_status job_target_examine(job_target *self, seqfs_job_mode mode, seqfs_error *error) {
    const io_address *at = &self->address;
    holding *held = &self->held;
    self->rules = (part_rules){PARTITION_FREE, self->how.part_size ? self->how.part_size : DEFAULT_PART_SIZE, true};
    /* What is replaced must be an archive by more than its names, and must leave no old records beside the new. */
    holding_scope scope = mode == SEQFS_JOB_OVERWRITE ? SCOPE_IN_TREE : SCOPE_ARCHIVE;
    /* On S3 the lease alone may be what makes it a directory. */
    TRY(holding_find_in_directory(at->parent, at->name, &(io_info){.mode = S_IFDIR}, &self->how, scope, held, error));
    TRY(holding_list(held, error));
    if (held->kind == HOLDS_NOTHING)
        return check_empty(self, error);
    if (mode == SEQFS_JOB_CREATE)
        return fail_as(error, EEXIST, "%s: already exists", at->path);
    self->first_data = work_path_of("%s", held->kind == HOLDS_MAP ? "data" : held->parts.items[0]);
    TRY(io_stat_if_present(held->dir, self->first_data.text, &self->like, error));
    if (self->like.lacks_mode)
        self->like = (io_info){0};
    if (self->like.mode && !(self->like.mode & (S_IWUSR | S_IWGRP | S_IWOTH)))
        return fail_as(error, EROFS, "%s: cannot be changed, since it is read-only", at->path);
    if (mode == SEQFS_JOB_APPEND)
        return open_old(self, error);
    if (dir_listing_find(&held->names, ".journal"))
        return fail(error, SEQFS_ERR_PENDING, "%s: its journal holds unsaved changes" ADVISE_COMMIT, at->path);
    return SEQFS_OK;
}

seqfs_status job_target_tidy(job_target *self, seqfs_error *error) {
    seqfs_status status = self->lease ? settle_all(self->lease, error) : SEQFS_OK;
    lease_close(STEAL(self->lease));
    if (self->staging.note & MADE_DIRECTORY)
        IGNORE(io_remove_dir(self->address.parent, self->address.name, &(seqfs_error){0}));
    return status;
}

static seqfs_status need_directory(job_target *self, seqfs_error *error) {
    const io_address *at = &self->address;
    io_info info;
    if (!at->parent->storage->can_create)
        return fail_as(error, EROFS, "%s: cannot be written, since a web address is read-only", at->path);
    TRY(io_stat_if_present(at->parent, at->name, &info, error));
    if (info.mode && !S_ISDIR(info.mode))
        return fail_as(error, EEXIST, "%s: is a single file, and a job writes a directory", at->path);
    if (info.mode)
        return SEQFS_OK;
    seqfs_status status = io_make_dir(at->parent, at->name, 0, error);
    self->staging.note = status == SEQFS_OK ? MADE_DIRECTORY : 0;
    if (!error_is(status, error, EEXIST))
        TRY(status);
    return io_dir_sync(at->parent, error);
}

static seqfs_status begin(job_target *self, seqfs_job_mode mode, pid_t process, seqfs_error *error) {
    TRY(need_directory(self, error));
    TRY(job_target_lock(self, error));
    TRY(job_target_examine(self, mode, error));
    unsigned withheld = self->like.mode ? io_flags_for_mode(self->like.mode) : 0;
    return staging_begin(self->lease, process, self->staging.note | mode, withheld, &self->staging, error);
}

seqfs_status task_job_begin(const char *archive, seqfs_job_mode mode, pid_t process, const archive_options *how,
                            seqfs_job *out, seqfs_error *error) {
    AUTO_JOB_TARGET self = {0};
    if (mode > SEQFS_JOB_OVERWRITE)
        return fail(error, SEQFS_ERR_INVALID, "libseqfs %s knows no such mode of a job", SEQFS_VERSION);
    TRY(job_target_resolve(&self, archive, how, error));
    seqfs_status status = begin(&self, mode, process, error);
    if (status != SEQFS_OK) {
        IGNORE(job_target_tidy(&self, &(seqfs_error){0}));
        return status;
    }
    *out = (seqfs_job){0};
    if (self.old)
        out->format = archive_part(self.old, archive_part_count(self.old) - 1)->is_map ? "map" : "seq";
    snprintf(out->place, sizeof out->place, "%.*s", (int)sizeof out->place - 1, staging_path(&self.staging).text);
    return SEQFS_OK;
}

seqfs_status task_job_abort(const char *archive, const char *place, const archive_options *how, seqfs_error *error) {
    AUTO_JOB_TARGET self = {0};
    io_info info;
    TRY(job_target_resolve(&self, archive, how, error));
    TRY(io_stat_if_present(self.address.parent, self.address.name, &info, error));
    if (!S_ISDIR(info.mode))
        return SEQFS_OK;
    seqfs_status status = job_target_find(&self, place, error);
    if (status != SEQFS_OK)
        return found_or_not(status);
    TRY(staging_end(self.lease, &self.staging, error));
    return job_target_tidy(&self, error);
}
