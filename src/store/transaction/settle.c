/* Where there are renames, the directory ID is the fence. The intent and whatever goes are renamed into it, which fails
 * once it has been removed or renamed itself. On S3 the intent is written over an empty object, and whatever goes is
 * removed only in the version that was there while the intent was. Everywhere, what comes can be moved only once. */
#include "store/transaction/settle.h"

#include "base/for_each.h"
#include "store/transaction/staging.h"

#include <stdio.h>
#include <sys/stat.h>

#define DRAFT_NAME STAGE_ENDING "/.seqfs-intent"
#define ENDED_ENDING ".ended"
#define DEEPEST 8 /* of what is removed; seqfs itself nests less */

work_path settling_path(const settling *self, const char *rest) {
    return work_path_of("%s/%s%s", lease_work_name(self->held), self->id, rest);
}

static seqfs_status is_present(io_dir *dir, const char *name, bool *out, seqfs_error *error) {
    io_info info;
    TRY(io_stat_if_present(dir, name, &info, error));
    *out = info.mode != 0;
    return SEQFS_OK;
}

static seqfs_status is_unfinished(const settling *self, bool *out, seqfs_error *error) {
    return is_present(lease_dir(self->held), settling_path(self, "/" INTENT_NAME).text, out, error);
}

static seqfs_status sync_parent(io_dir *dir, const char *path, seqfs_error *error) {
    const char *slash = strrchr(path, '/');
    AUTO(io_dir) *parent = NULL;
    if (!slash || dir->storage->has_latency)
        return io_dir_sync(dir, error);
    TRY(io_open_dir(dir, work_path_of("%.*s", (int)(slash - path), path).text, &parent, error));
    return io_dir_sync(parent, error);
}

static seqfs_status add_name(void *names, const char *name, const io_info *info, seqfs_error *error) {
    return dir_listing_add(names, name, info->mode & S_IFMT, 0, error);
}

seqfs_status settle_list(io_dir *dir, const char *path, dir_listing *out, seqfs_error *error) {
    AUTO(io_dir) *listed = NULL;
    seqfs_status status = io_open_dir(dir, path, &listed, error);
    if (status == SEQFS_OK)
        status = io_list_names(listed, add_name, out, error);
    return error_is(status, error, ENOENT) ? SEQFS_OK : status;
}

static seqfs_status remove_tree(io_dir *dir, const char *path, unsigned depth, seqfs_error *error);

/* Follows no symlink. */
static seqfs_status remove_listed(io_dir *dir, const char *parent, const listed_name *found, unsigned depth,
                                  seqfs_error *error) {
    work_path path = work_path_of("%s/%s", parent, found->name);
    seqfs_status status = found->type == S_IFDIR ? fail_errno(error, ENOTEMPTY, "%s/%s", dir->path, path.text)
                                                 : io_remove(dir, path.text, error);
    return error_is(status, error, ENOTEMPTY) && depth < DEEPEST ? remove_tree(dir, path.text, depth + 1, error)
                                                                 : status;
}

typedef struct removal {
    io_dir *dir;
    const char *path;
    const listed_name *names;
    unsigned depth;
} removal;

static seqfs_status remove_nth(void *context, size_t index, seqfs_error *error) {
    const removal *self = context;
    return remove_listed(self->dir, self->path, &self->names[index], self->depth, error);
}

static seqfs_status remove_tree(io_dir *dir, const char *path, unsigned depth, seqfs_error *error) {
    AUTO_DIR_LISTING names = {0};
    TRY(settle_list(dir, path, &names, error));
    TRY(for_each(names.count, io_width(!depth && dir->storage->has_latency), remove_nth,
                 &(removal){dir, path, names.items, depth}, error));
    return dir->storage->can_rename ? io_remove(dir, path, error) : SEQFS_OK;
}

/* A job's late task may still be writing there. What it leaves is in nobody's way, and the next writer removes it. */
static seqfs_status unless_in_use(seqfs_status status, const seqfs_error *error) {
    return error_is(status, error, ENOTEMPTY) ? SEQFS_OK : status;
}

seqfs_status settle_remove(io_dir *dir, const char *name, seqfs_error *error) {
    seqfs_status status = io_remove(dir, name, error);
    return error_is(status, error, ENOTEMPTY) ? remove_tree(dir, name, 0, error) : status;
}

seqfs_status settle_open(const settling *self, seqfs_error *error) {
    io_dir *dir = lease_dir(self->held);
    if (dir->storage->can_match_versions)
        return lease_make_file(self->held, settling_path(self, "/" INTENT_NAME).text, bytes_of(NULL, 0), error);
    TRY(lease_make_work_dir(self->held, error));
    return io_make_dir(dir, settling_path(self, "").text, 0, error);
}

seqfs_status settle_commit(const settling *self, seqfs_error *error) {
    io_dir *dir = lease_dir(self->held);
    work_path name = settling_path(self, "/" INTENT_NAME);
    work_path draft = settling_path(self, DRAFT_NAME);
    AUTO_BUFFER encoded = {0};
    TRY(intent_encode(&self->steps, &encoded, error));
    if (dir->storage->can_match_versions)
        return io_fill(dir, name.text, buffer_bytes(&encoded), error);
    TRY(lease_make_file(self->held, draft.text, buffer_bytes(&encoded), error));
    TRY(sync_parent(dir, draft.text, error));
    TRY(sync_parent(dir, settling_path(self, "").text, error));
    TRY(io_dir_sync(dir, error));
    TRY(io_rename(dir, draft.text, name.text, false, error));
    return sync_parent(dir, name.text, error);
}

seqfs_status settle_verdict(settling *self, seqfs_error *error) {
    io_dir *dir = lease_dir(self->held);
    work_path name = settling_path(self, "/" INTENT_NAME);
    seqfs_error refusal;
    seqfs_status status = dir->storage->can_rename ? io_remove(dir, settling_path(self, "").text, &refusal)
                                                   : io_fill(dir, name.text, bytes_of_string(INTENT_VOID), &refusal);
    intent_free(&self->steps);
    if (status == SEQFS_OK) {
        TRY(sync_parent(dir, settling_path(self, "").text, error));
        return NOT_FOUND;
    }
    if (dir->storage->can_match_versions && refusal.errnum != ESTALE)
        return (*error = refusal).status;
    status = intent_read(dir, lease_work_name(self->held), self->id, &self->steps, error);
    if (status == SEQFS_OK)
        return sync_parent(dir, name.text, error);
    bool is_open = false;
    if (status == NOT_FOUND && dir->storage->can_rename) /* another may have finished it meanwhile */
        TRY(is_present(dir, settling_path(self, "").text, &is_open, error));
    return status == NOT_FOUND && is_open ? (*error = refusal).status : status;
}

/* Hadoop reads a MapFile without its index, so on S3 the data comes first and goes last. */
static seqfs_status list_data_first(io_dir *dir, const char *path, dir_listing *out, seqfs_error *error) {
    TRY(settle_list(dir, path, out, error));
    FOR_ITEMS (each, out)
        if (!strcmp(each->name, "data"))
            SWAP(*each, out->items[0]);
    return SEQFS_OK;
}

static seqfs_status remove_version(const settling *self, const char *name, seqfs_error *error) {
    io_dir *dir = lease_dir(self->held);
    io_info seen;
    bool unfinished;
    TRY(io_stat_if_present(dir, name, &seen, error));
    if (S_ISDIR(seen.mode)) {
        AUTO_DIR_LISTING names = {0};
        TRY(list_data_first(dir, name, &names, error));
        for (size_t i = names.count; i-- > 0;)
            TRY(remove_version(self, work_path_of("%s/%s", name, names.items[i].name).text, error));
        IGNORE(io_remove_dir(dir, name, error));
        return SEQFS_OK;
    }
    if (!seen.mode)
        return SEQFS_OK;
    TRY(is_unfinished(self, &unfinished, error));
    return unfinished ? io_remove_unchanged(dir, name, &seen, error) : SEQFS_OK;
}

/* Each step has one place for what it takes away, so that it cannot take that name's next file too. */
static seqfs_status take_away(const settling *self, size_t number, seqfs_error *error) {
    io_dir *dir = lease_dir(self->held);
    const char *name = self->steps.items[number].name;
    if (dir->storage->can_match_versions)
        return remove_version(self, name, error);
    work_path place = settling_path(self, work_path_of("/%zu", number).text);
    seqfs_error failure;
    if (io_rename(dir, name, place.text, false, &failure) != SEQFS_OK && failure.errnum != EEXIST) {
        bool stays;
        TRY(is_present(dir, name, &stays, error));
        if (stays)
            return (*error = failure).status;
    }
    TRY(sync_parent(dir, name, error));
    return sync_parent(dir, place.text, error);
}

static seqfs_status move_objects(io_dir *dir, const char *from, const char *to, seqfs_error *error) {
    AUTO_DIR_LISTING names = {0};
    TRY(list_data_first(dir, from, &names, error));
    FOR_ITEMS (each, &names) {
        seqfs_status status = io_rename(dir, work_path_of("%s/%s", from, each->name).text,
                                        work_path_of("%s/%s", to, each->name).text, false, error);
        if (!error_is(status, error, ENOENT))
            TRY(status);
    }
    return names.count ? SEQFS_OK : fail_errno(error, ENOENT, "%s/%s", dir->path, from);
}

static seqfs_status move(const settling *self, size_t number, const char *staged, seqfs_error *error) {
    io_dir *dir = lease_dir(self->held);
    const intent_step *step = &self->steps.items[number];
    bool replaces = step->action == INTENT_REPLACE;
    seqfs_status status = io_rename(dir, staged, step->name, replaces, error);
    if (error_is(status, error, ENOENT) && !replaces && !dir->storage->can_rename)
        return move_objects(dir, staged, step->name, error);
    if (!error_is(status, error, EPERM) || !replaces || dir->storage->can_replace)
        return status;
    /* HttpFS renames over nothing. */
    bool is_staged;
    TRY(is_present(dir, staged, &is_staged, error));
    if (is_staged)
        TRY(take_away(self, number, error));
    return io_rename(dir, staged, step->name, false, error);
}

static seqfs_status bring(const settling *self, size_t number, seqfs_error *error) {
    io_dir *dir = lease_dir(self->held);
    const intent_step *step = &self->steps.items[number];
    work_path staged = settling_path(self, work_path_of(STAGE_ENDING "/%s", step->staged).text);
    seqfs_error failure;
    if (move(self, number, staged.text, &failure) != SEQFS_OK) {
        bool is_staged;
        bool is_placed;
        TRY(is_present(dir, staged.text, &is_staged, error));
        if (is_staged && failure.errnum != EEXIST)
            return (*error = failure).status;
        TRY(is_present(dir, step->name, &is_placed, error));
        if (is_staged || !is_placed)
            return fail(error, SEQFS_ERR_CONFLICT, "%s/%s: %s during a commit", dir->path, step->name,
                        is_staged ? "already exists, since another program made it" : "was removed");
    }
    TRY(sync_parent(dir, step->name, error));
    return dir->storage->has_latency ? SEQFS_OK : sync_parent(dir, staged.text, error);
}

typedef struct step_run {
    const settling *owner;
    size_t first;
} step_run;

static seqfs_status take_step(void *context, size_t index, seqfs_error *error) {
    const step_run *run = context;
    size_t number = run->first + index;
    return (run->owner->steps.items[number].action == INTENT_REMOVE ? take_away : bring)(run->owner, number, error);
}

/* Whole parts come in any order, and go in any order. */
static bool can_overlap(const intent_step *a, const intent_step *b) {
    return a->action == b->action && a->action != INTENT_REPLACE && name_is_of_part(a->name) &&
           name_is_of_part(b->name);
}

seqfs_status settle_steps(const settling *self, size_t first, size_t end, seqfs_error *error) {
    const intent_step *steps = self->steps.items;
    unsigned width = io_width(lease_dir(self->held)->storage->has_latency);
    seqfs_status status = SEQFS_OK;
    for (size_t next; first < end && status == SEQFS_OK; first = next) {
        for (next = first + 1; next < end && can_overlap(&steps[first], &steps[next]);)
            next++;
        status = for_each(next - first, width, take_step, &(step_run){self, first}, error);
    }
    bool unfinished = true;
    if (status != SEQFS_OK)
        IGNORE(is_unfinished(self, &unfinished, &(seqfs_error){0}));
    return unfinished ? status : SEQFS_OK;
}

static seqfs_status close_fence(const settling *self, seqfs_error *error) {
    io_dir *dir = lease_dir(self->held);
    work_path ended = settling_path(self, ENDED_ENDING);
    seqfs_error failure;
    bool unfinished = false;
    if (io_rename(dir, settling_path(self, "").text, ended.text, false, &failure) != SEQFS_OK)
        TRY(is_unfinished(self, &unfinished, error));
    if (unfinished)
        return (*error = failure).status;
    TRY(sync_parent(dir, ended.text, error));
    return remove_tree(dir, ended.text, 0, error);
}

/* Where there are locks no lease is in it. Its removal is synced, so that what was erased stays so. */
static seqfs_status remove_work_dir(const lease *held, seqfs_error *error) {
    io_dir *dir = lease_dir(held);
    if (!dir->storage->can_lock)
        return SEQFS_OK;
    TRY(unless_in_use(io_remove(dir, lease_work_name(held), error), error));
    return io_dir_sync(dir, error);
}

static seqfs_status clear(const settling *self, bool was_committed, seqfs_error *error) {
    io_dir *dir = lease_dir(self->held);
    if (dir->storage->can_match_versions)
        TRY(io_remove(dir, settling_path(self, "/" INTENT_NAME).text, error));
    else if (was_committed)
        TRY(close_fence(self, error));
    return unless_in_use(remove_tree(dir, settling_path(self, STAGE_ENDING).text, 0, error), error);
}

seqfs_status settle_clear(const settling *self, bool was_committed, seqfs_error *error) {
    TRY(clear(self, was_committed, error));
    return remove_work_dir(self->held, error);
}

static seqfs_status settle_one(settling *self, seqfs_error *error) {
    seqfs_status status = settle_verdict(self, error);
    bool is_committed = status == SEQFS_OK;
    if (is_committed)
        status = settle_steps(self, 0, self->steps.count, error);
    if (status == SEQFS_ERR_CONFLICT)
        context_warn(lease_context(self->held), SEQFS_OK,
                     "%s\nthe rest of that commit is dropped, so some records may be there twice", error->message);
    else
        TRY(found_or_not(status));
    io_dir *dir = lease_dir(self->held);
    if (io_abort_uploads(dir, settling_path(self, STAGE_ENDING).text, error) != SEQFS_OK)
        context_warn(lease_context(self->held), SEQFS_OK, "%s" UPLOAD_MAY_BE_LEFT, error->message);
    return clear(self, is_committed, error);
}

/* What is listed while the lease is held is no later writer's. */
seqfs_status settle_all(lease *held, seqfs_error *error) {
    io_dir *dir = lease_dir(held);
    const char *work = lease_work_name(held);
    AUTO_DIR_LISTING names = {0};
    if (dir->storage->can_lock) {
        io_sight sight;
        seqfs_status status = io_inspect(dir, work, 0, &sight, error);
        if (sight.is_link)
            return fail_as(error, ELOOP, "%s/%s: is a symlink, which seqfs will not follow; remove it", dir->path,
                           work);
        if (status != SEQFS_OK)
            return error_is(status, error, ENOENT) ? SEQFS_OK : status;
    }
    TRY(settle_list(dir, work, &names, error));
    TRY(lease_confirm(held, error));
    FOR_ITEMS (each, &names) {
        if (!name_is_intent_id(each->name))
            continue;
        settling found = {.held = held};
        memcpy(found.id, each->name, INTENT_ID_SIZE);
        seqfs_status status = settle_one(&found, error);
        intent_free(&found.steps);
        TRY(status);
    }
    TRY(staging_sift(held, &names, error));
    FOR_ITEMS (each, &names)
        if (*each->name && !name_is_of_lease(each->name) && !name_is_intent_id(each->name))
            TRY(unless_in_use(remove_listed(dir, work, each, 0, error), error));
    return remove_work_dir(held, error);
}
