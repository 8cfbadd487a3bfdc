#include "store/create/placement.h"
#include "store/internal.h"
#include "store/transaction/transaction.h"

#include <limits.h>
#include <sys/stat.h>

void store_make_read_only(store *self) {
    self->writable = false;
    io_file_unref(STEAL(self->locked_file));
    lease_close(STEAL(self->lease));
}

static bool is_refusal(seqfs_status status, const seqfs_error *error) {
    return error_is(status, error, EACCES) || error_is(status, error, EPERM) || error_is(status, error, EROFS) ||
           error_is(status, error, ELOOP) || error_is(status, error, ETXTBSY);
}

static seqfs_status refuse_to_write(const store *self, const char *why) {
    context_warn(self->options.context, SEQFS_OK, "%s: is opened read-only, because %s", self->layout.path, why);
    return NOT_FOUND;
}

/* NOT_FOUND when the archive is not to be written. `data` is zeroed if that is missing. */
static seqfs_status check_place(const store *self, const io_info *data, seqfs_error *error) {
    const layout *files = &self->layout;
    const char *name = files->names[FILE_DATA];
    /* Root too is kept from an archive that was made read-only. */
    if (data->mode && !data->lacks_mode && !(data->mode & (S_IWUSR | S_IWGRP | S_IWOTH)))
        return NOT_FOUND;
    io_info other_half = {0};
    if (files->container == CONTAINER_SEQUENCE && (!strcmp(name, "data") || !strcmp(name, "index")))
        TRY(io_stat_if_present(files->dir, strcmp(name, "data") ? "data" : "index", &other_half, error));
    seqfs_status status = io_check_writable(files->dir, error);
    if (!is_refusal(status, error))
        TRY(status);
    if (S_ISREG(other_half.mode)) /* changing one of a MapFile's two files alone would break it */
        return refuse_to_write(self, "it is part of a MapFile; name the directory to write");
    if (files->container == CONTAINER_SEQUENCE && strlen(files->names[FILE_JOURNAL_REST]) > NAME_MAX)
        return refuse_to_write(self, "its name leaves no room for that of its journal; shorten it to write");
    return status == SEQFS_OK ? SEQFS_OK : refuse_to_write(self, "its directory cannot be written");
}

/* Whoever had the lease before may have changed the parts since they were listed. */
static seqfs_status take_lease(store *self, const holding *held, seqfs_error *error) {
    layout *files = &self->layout;
    if (!self->options.must_write || files->is_union || !files->dir->storage->can_create)
        return SEQFS_OK;
    io_info data;
    TRY(io_stat_if_present(files->dir, layout_data_name(files, 0), &data, error));
    TRY(check_place(self, &data, error));
    TRY(transaction_take_lease(files->dir, files->container == CONTAINER_SEQUENCE ? files->names[FILE_DATA] : NULL,
                               self->options.context, &self->lease, error));
    self->writable = true;
    layout_free(files);
    TRY(layout_open(held->parent, held->name, &self->options, files, error));
    seqfs_status status = files->dir->storage->can_append ? SEQFS_OK : layout_keep_journal_here(files, error);
    /* Only a mount cannot do without a journal. */
    return self->options.expects_lookups || io_is_outage(files->dir, status, error) ? status : SEQFS_OK;
}

/* Succeeds without the lock if a merge has replaced the file between the opening and the locking. */
static seqfs_status try_to_lock(store *self, seqfs_error *error) {
    const layout *files = &self->layout;
    AUTO(io_file) *data = NULL;
    io_info opened;
    io_info named;
    seqfs_status status = io_open(files->dir, files->names[FILE_DATA], IO_WRITE | IO_NO_SYMLINK, &data, error);
    TRY(is_refusal(status, error) ? NOT_FOUND : status);
    TRY(io_stat(data, &opened, error));
    TRY(check_place(self, &opened, error));
    if (files->container == CONTAINER_MAP) {
        TRY(lease_take(files->dir, NULL, self->options.context, &self->lease, error));
        self->writable = true;
        return SEQFS_OK;
    }
    TRY(io_lock(data, error));
    TRY(io_stat_name(files->dir, files->names[FILE_DATA], &named, error));
    if ((self->writable = io_same_file(&opened, &named)))
        self->locked_file = STEAL(data);
    return SEQFS_OK;
}

seqfs_status store_take_lock(store *self, const holding *held, seqfs_error *error) {
    if (self->options.read_only || self->options.view.names == NAMES_INDEX)
        return SEQFS_OK;
    placement_tidy(held->parent, held->name);
    if (commits_by_parts(&self->layout))
        return found_or_not(take_lease(self, held, error));
    seqfs_status status = SEQFS_OK;
    while (status == SEQFS_OK && !self->writable)
        status = try_to_lock(self, error);
    return found_or_not(status);
}
