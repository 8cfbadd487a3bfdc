#include "store/create/placement.h"

#include "base/advice.h"
#include "base/checksum.h"
#include "store/create/builder.h"
#include "store/create/reservation.h"
#include "store/transaction/settle.h"

#include <inttypes.h>
#include <sys/stat.h>

#define CLAIM_PAUSE_NS 2000000

static seqfs_status check_free(const layout *final, const archive_spec *spec, seqfs_error *error) {
    const char *name = final->names[FILE_DATA];
    io_info info;
    TRY(io_stat_if_present(final->dir, name, &info, error));
    bool is_free = !info.mode;
    if (S_ISDIR(info.mode) && spec_is_directory(spec))
        TRY(io_is_empty_dir(final->dir, name, &is_free, error));
    return is_free ? SEQFS_OK : fail_as(error, EEXIST, "%s: already exists", final->path);
}

/* A journal left from an earlier archive of this name may hold the only copy of something. */
static seqfs_status check_no_journal(const layout *final, seqfs_error *error) {
    io_info info;
    const char *name = final->names[FILE_JOURNAL];
    TRY(io_stat_if_present(final->dir, name, &info, error));
    if (!info.mode)
        return SEQFS_OK;
    return fail(error, SEQFS_ERR_CONFLICT,
                "%s/%s: is the journal of an earlier archive of this name" ADVISE_PENDING "%s/%s\nthen remove it",
                final->dir->path, name, final->dir->path, name);
}

seqfs_status placement_check(const layout *final, const archive_spec *spec, seqfs_error *error) {
    if (!final->dir->storage->can_create)
        return fail_as(error, EROFS, "%s: cannot be made, since a web address is read-only", final->path);
    placement_tidy(final->dir, final->names[FILE_DATA]);
    TRY(final->dir->storage->can_lock ? check_free(final, spec, error)
                                      : reservation_check(final, spec_is_directory(spec), error));
    if (spec_is_directory(spec) || check_no_journal(final, error) == SEQFS_OK)
        return SEQFS_OK;
    /* The journal may be that of an archive that has just appeared. */
    TRY(check_free(final, spec, error));
    return check_no_journal(final, error);
}

/* NOT_FOUND while another builder has the file. One that was killed leaves it, but not its lock. `*is_locked` is false
 * on a filesystem without locks, which is no reason to make no archive. */
static seqfs_status try_claim(io_dir *dir, const char *name, io_file **out, bool *is_locked, seqfs_error *error) {
    AUTO(io_file) *file = NULL;
    seqfs_status status = io_open(dir, name, IO_CREATE, &file, error);
    if (error_is(status, error, EEXIST)) {
        status = io_open_if_present(dir, name, IO_WRITE | IO_NO_SYMLINK, &file, error);
        if (error_is(status, error, EACCES))
            status = io_open_if_present(dir, name, IO_NO_SYMLINK, &file, error);
    }
    TRY(status);
    status = file ? io_lock(file, error) : SEQFS_ERR_BUSY;
    if (status == SEQFS_ERR_BUSY)
        return NOT_FOUND;
    *is_locked = status == SEQFS_OK;
    io_info held;
    io_info named;
    TRY(io_stat(file, &held, error));
    TRY(io_stat_if_present(dir, name, &named, error));
    if (!io_same_file(&held, &named))
        return NOT_FOUND;
    *out = STEAL(file);
    return SEQFS_OK;
}

work_path placement_temporary_for(const char *name) {
    return work_path_of(BUILDER_PREFIX "%016" PRIx64, checksum(bytes_of_string(name), 0));
}

void placement_release_temporary(io_dir *dir, const char *temporary, io_file *lock) {
    if (lock)
        IGNORE(io_remove(dir, work_path_of("%s.lck", temporary).text, &(seqfs_error){0}));
    io_file_unref(lock);
}

bool placement_clear_temporary(io_dir *dir, const char *temporary) {
    static const char *const endings[] = {"", ".attrs", ".crc"};
    bool is_clear = true;
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        is_clear &= settle_remove(dir, work_path_of("%s%s", temporary, endings[i]).text, &(seqfs_error){0}) == SEQFS_OK;
    return is_clear;
}

io_file *placement_hold_temporary(io_dir *dir, const char *temporary) {
    io_file *lock = NULL;
    bool is_ours = false;
    if (try_claim(dir, work_path_of("%s.lck", temporary).text, &lock, &is_ours, &(seqfs_error){0}) != SEQFS_OK)
        return NULL;
    if (!is_ours || !placement_clear_temporary(dir, temporary))
        placement_release_temporary(dir, temporary, STEAL(lock));
    return lock;
}

static bool is_there(io_dir *dir, const char *name) {
    return io_stat_name(dir, name, &(io_info){0}, &(seqfs_error){0}) == SEQFS_OK;
}

void placement_tidy(io_dir *dir, const char *name) {
    work_path temporary = placement_temporary_for(name);
    work_path claim = work_path_of(".%s", name);
    if (!dir->storage->can_lock || !is_there(dir, work_path_of("%s.lck", temporary.text).text))
        return;
    io_file *lock = placement_hold_temporary(dir, temporary.text);
    io_file *claimed = NULL;
    if (lock && try_claim(dir, work_path_of("%s.lck", claim.text).text, &claimed, &(bool){false}, &(seqfs_error){0}) ==
                    SEQFS_OK)
        placement_release_temporary(dir, claim.text, claimed);
    placement_release_temporary(dir, temporary.text, lock);
}

/* A SequenceFile and its side files get their names one by one, so builders for one name take turns. */
static seqfs_status claim_name(const layout *final, io_file **out, seqfs_error *error) {
    seqfs_status status;
    while ((status = try_claim(final->dir, final->names[FILE_CLAIM], out, &(bool){false}, error)) == NOT_FOUND) {
        TRY(context_check(final->context, error));
        nanosleep(&(struct timespec){0, CLAIM_PAUSE_NS}, NULL);
    }
    return error_is(status, error, ENAMETOOLONG) ? SEQFS_OK : status; /* such a name has no side files */
}

/* A directory can replace only an empty one. */
static seqfs_status take_name(const layout *final, const char *temporary, bool is_directory, seqfs_error *error) {
    seqfs_status status = io_rename(final->dir, temporary, final->names[FILE_DATA], is_directory, error);
    if (error_is(status, error, EEXIST) || error_is(status, error, ENOTEMPTY) || error_is(status, error, ENOTDIR))
        return fail_as(error, EEXIST, "%s: already exists", final->path);
    return status;
}

/* The side files go first, so that the data never appears without its own, or with another's. */
static seqfs_status place_file(const layout *final, const char *temporary, bool has_attrs, bool has_sums,
                               seqfs_error *error) {
    TRY(layout_remove(final, FILE_DATA_CRC, FILE_DATA_CRC, error));
    TRY(layout_remove(final, FILE_ATTRS, FILE_ATTRS, error));
    if (has_attrs)
        TRY(io_rename(final->dir, work_path_of("%s.attrs", temporary).text, final->names[FILE_ATTRS], false, error));
    if (has_sums)
        TRY(io_rename(final->dir, work_path_of("%s.crc", temporary).text, final->names[FILE_DATA_CRC], false, error));
    TRY(io_dir_sync(final->dir, error));
    return take_name(final, temporary, false, error);
}

seqfs_status placement_run(const layout *final, const archive_spec *spec, const char *temporary, bool has_attrs,
                           seqfs_error *error) {
    if (spec_is_directory(spec))
        return take_name(final, temporary, true, error);
    AUTO(io_file) *claim = NULL;
    seqfs_error ignored;
    TRY(claim_name(final, &claim, error));
    seqfs_status status = check_free(final, spec, error);
    if (status == SEQFS_OK && (status = place_file(final, temporary, has_attrs, spec->crc, error)) != SEQFS_OK) {
        IGNORE(layout_remove(final, FILE_ATTRS, FILE_ATTRS, &ignored));
        if (spec->crc)
            IGNORE(layout_remove(final, FILE_DATA_CRC, FILE_DATA_CRC, &ignored));
    }
    if (claim)
        IGNORE(layout_remove(final, FILE_CLAIM, FILE_CLAIM, &ignored));
    return status;
}
