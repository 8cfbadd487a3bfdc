/* Where there are renames, the work is done beside the name, and a directory appears whole. On S3 its objects come one
 * by one, so the work is done inside it, where readers look for an unfinished commit. */
#include "store/create/reservation.h"

#include "archive/archive.h"
#include "archive/state/intent.h"

#include <sys/stat.h>

static const char *name_of(const layout *final) {
    return final->names[FILE_DATA];
}

static bool works_inside(const layout *final, bool is_directory) {
    return is_directory && !final->dir->storage->can_rename;
}

static seqfs_status check_free(const layout *final, bool is_directory, seqfs_error *error) {
    io_info info;
    bool is_free;
    if (works_inside(final, is_directory)) {
        TRY(archive_is_missing(&(io_address){final->dir, final->names[FILE_DATA], .path = NULL}, &is_free, error));
    } else {
        TRY(io_stat_if_present(final->dir, name_of(final), &info, error));
        is_free = !info.mode;
    }
    return is_free ? SEQFS_OK : fail_as(error, EEXIST, "%s: already exists", final->path);
}

static bool has_work(const layout *final, bool inside) {
    work_path work = inside ? work_path_of("%s/" IO_WORK_ENDING, name_of(final)) : work_name_of(name_of(final));
    bool is_empty;
    return io_is_empty_dir(final->dir, work.text, &is_empty, &(seqfs_error){0}) == SEQFS_OK && !is_empty;
}

seqfs_status reservation_check(const layout *final, bool is_directory, seqfs_error *error) {
    seqfs_status status = check_free(final, is_directory, error);
    bool may_change = error_is(status, error, EEXIST) &&
                      (has_work(final, false) || (works_inside(final, true) && has_work(final, true)));
    return may_change ? SEQFS_OK : status;
}

static seqfs_status take_lease(const layout *final, bool inside, lease **out, seqfs_error *error) {
    AUTO(io_dir) *dir = NULL;
    TRY(io_open_dir(final->dir, inside ? name_of(final) : ".", &dir, error));
    return transaction_take_lease(dir, inside ? NULL : name_of(final), final->context, out, error);
}

typedef struct marked {
    name_list names;
    time_t last_change;
    bool is_complete;
} marked;

static void marked_free(marked *self) {
    name_list_free(&self->names);
}

static seqfs_status note_marked(void *context, const char *name, const io_info *info, seqfs_error *error) {
    marked *self = context;
    if (S_ISREG(info->mode))
        self->last_change = MAX(self->last_change, info->mtime.tv_sec);
    self->is_complete |= !strcmp(name, "data") || !strcmp(name, "_SUCCESS");
    bool is_content = strcmp(name, UNFINISHED_MARK) != 0 && strcmp(name, IO_WORK_ENDING) != 0;
    return is_content ? name_list_add(&self->names, bytes_of_string(name), error) : SEQFS_OK;
}

/* Earlier versions wrote a directory in place, behind a mark and without a lease. */
static seqfs_status settle_mark(lease *held, seqfs_error *error) {
    io_dir *dir = lease_dir(held);
    io_info mark;
    TRY(io_stat_if_present(dir, UNFINISHED_MARK, &mark, error));
    if (!mark.mode)
        return SEQFS_OK;
    __attribute__((cleanup(marked_free))) marked found = {0};
    AUTO(transaction) *clearing = NULL;
    TRY(io_list(dir, note_marked, &found, error));
    if (!found.is_complete && !lease_would_have_run_out(held, found.last_change))
        return fail(error, SEQFS_ERR_BUSY,
                    "%s: an earlier version of seqfs may still be writing it\ntry again in a minute", dir->path);
    TRY(transaction_begin(held, &clearing, error));
    for (size_t i = 0; i < found.names.count && !found.is_complete; i++)
        TRY(transaction_remove(clearing, found.names.items[i], error));
    TRY(transaction_remove(clearing, UNFINISHED_MARK, error));
    TRY(transaction_commit(clearing, error));
    IGNORE(io_abort_uploads(dir, ".", error));
    return transaction_finish(clearing, error);
}

static seqfs_status try_to_take(reservation *self, const layout *final, bool is_directory, seqfs_error *error) {
    *self = (reservation){final, .is_directory = is_directory};
    bool inside = works_inside(final, is_directory);
    TRY(inside ? take_lease(final, true, &self->lease, error)
               : transaction_take_lease(final->dir, name_of(final), final->context, &self->lease, error));
    /* On S3 a writer of the other kind of archive works in the other place. */
    if (works_inside(final, true) && has_work(final, !inside)) {
        AUTO(lease) *other = NULL;
        TRY(take_lease(final, !inside, &other, error));
    }
    return inside ? settle_mark(self->lease, error) : SEQFS_OK;
}

seqfs_status reservation_take(reservation *self, const layout *final, bool is_directory, seqfs_error *error) {
    seqfs_status status;
    for (unsigned pauses = 0; (status = try_to_take(self, final, is_directory, error)) == SEQFS_ERR_BUSY;) {
        seqfs_error taken;
        reservation_close(self);
        if (error_is(check_free(final, true, &taken), &taken, EEXIST))
            return (*error = taken).status;
        TRY(lease_wait(final->dir, final->path, final->context, &pauses, error));
    }
    TRY(status);
    TRY(check_free(final, is_directory, error));
    return transaction_begin(self->lease, &self->staging, error);
}

/* In byte order, so that side files come before the data, but with _SUCCESS last. */
static seqfs_status add_each(reservation *self, const char *staged, seqfs_error *error) {
    AUTO(io_dir) *dir = NULL;
    AUTO_DIR_LISTING names = {0};
    TRY(io_open_dir(transaction_stage(self->staging), staged, &dir, error));
    TRY(dir_listing_read(dir, &names, error));
    for (int is_last = 0; is_last <= 1; is_last++)
        FOR_ITEMS (each, &names)
            if ((each->name[0] == '_') == is_last)
                TRY(transaction_add(self->staging, work_path_of("%s/%s", staged, each->name).text, each->name, error));
    return SEQFS_OK;
}

/* The side files of an earlier SequenceFile of this name go. */
static seqfs_status add_whole(reservation *self, const char *staged, const char *attrs, seqfs_error *error) {
    char *const *names = self->final->names;
    if (!self->is_directory) {
        TRY(attrs ? transaction_put(self->staging, attrs, names[FILE_ATTRS], error)
                  : transaction_remove(self->staging, names[FILE_ATTRS], error));
        TRY(transaction_remove(self->staging, names[FILE_DATA_CRC], error));
        TRY(transaction_remove(self->staging, work_path_of(".%s" UNFINISHED_MARK, names[FILE_DATA]).text, error));
    }
    return transaction_add(self->staging, staged, names[FILE_DATA], error);
}

seqfs_status reservation_commit(reservation *self, const char *staged, const char *attrs, seqfs_error *error) {
    TRY(check_free(self->final, self->is_directory, error));
    TRY(works_inside(self->final, self->is_directory) ? add_each(self, staged, error)
                                                      : add_whole(self, staged, attrs, error));
    TRY(transaction_commit(self->staging, error));
    return transaction_finish(self->staging, error);
}

void reservation_close(reservation *self) {
    transaction_close(self->staging);
    lease_close(self->lease);
    *self = (reservation){0};
}
