/* The order of a commit's steps, which is what makes it safe. docs/internals/commits.md explains it. */
#include "store/commit/commit.h"

#include "archive/state/checks.h"
#include "base/advice.h"
#include "io/crc_file.h"
#include "io/scratch.h"
#include "store/commit/hadoop_files.h"
#include "store/commit/precompress.h"
#include "store/commit/recovery.h"
#include "store/commit/stage.h"
#include "store/journal/write.h"
#include "table/catalog/catalog_cache.h"

#include <sys/stat.h>

typedef struct commit {
    store *store;
    plan *plan;
    const part *part; /* as it was */
    staged_data data;
    staged_sums sums;
    archive_state state; /* after the commit */
    commit_result result;
    bool attrs_in_place;
    bool touched_in_place;
    bool touched_hadoop_files;
    bool touched_index;
    bool past_return; /* a failure can no longer be undone, only recovered from */
} commit;

void commit_result_free(commit_result *self) {
    buffer_free(&self->attrs_note);
    io_file_unref(self->attrs_file);
    journal_close(&self->next_journal);
}

seqfs_status commit_plan_attributes(commit_result *self, const store *owner, const plan *todo, const seq_header *first,
                                    const runfile_update *hints, seqfs_error *error) {
    attribute_note note = {seq_header_sync(first), bytes_of_string(schema_identity(owner->view.keys)),
                           owner->journal.id};
    TRY(attribute_note_encode(&note, &self->attrs_note, error));
    self->attrs = (runfile_update){&attribute_store_kind,           owner->attrs, todo->attribute_changes,
                                   buffer_bytes(&self->attrs_note), hints,        .erases = attribute_change_erases};
    return SEQFS_OK;
}

seqfs_status commit_write_attributes(commit_result *self, const store *owner, bool in_place, seqfs_error *error) {
    seqfs_status status = runfile_write_update(&self->attrs, self->attrs_file, in_place, &self->attrs_size, error);
    if (status != SEQFS_ERR_DAMAGED || !owner->attrs_file)
        return status;
    return error_add(error, "\nto save without the old attributes, remove %s" ADVISE_REOPEN, owner->attrs_file->path);
}

static void commit_free(commit *self) {
    staged_data_free(&self->data);
    io_file_unref(self->sums.growing);
    commit_result_free(&self->result);
}

static const seq_file *old_data(const commit *self) {
    return &self->part->data;
}

static bool is_merge(const commit *self) {
    return self->data.file && !self->data.is_append;
}

static const seq_header *new_header(const commit *self) {
    return is_merge(self) ? &self->data.header : &old_data(self)->header;
}

seqfs_status store_refuse_changed(const store *self, const char *path, seqfs_error *error) {
    error_set(error, SEQFS_ERR_CONFLICT, 0,
              "%s: was changed by someone else while it was open, so nothing is saved into it", path);
    if (!self->in_transaction && self->journal.io)
        error_add(error, ADVISE_PENDING "%s" ADVISE_REOPEN, self->journal.io->path);
    return SEQFS_ERR_CONFLICT;
}

static seqfs_status check_unchanged(store *self, const part *written, seqfs_error *error) {
    const layout *files = &self->layout;
    const seq_file *data = &written->data;
    io_info now;
    archive_state state = {0};
    TRY(io_stat_if_present(files->dir, files->names[FILE_DATA], &now, error));
    if (io_unchanged(&now, &self->data_info))
        TRY(archive_state_of(io_innermost(data->io), &data->header, now.size, &state, error));
    if (archive_state_equal(&state, &self->state)) {
        self->data_info = now; /* its mode and its links may have changed */
        return SEQFS_OK;
    }
    return store_refuse_changed(self, files->path, error);
}

/* Opens the attribute store for adding to it, unless another name shares it or it is not as we left it. */
static seqfs_status open_attributes_in_place(commit *self, seqfs_error *error) {
    const store *owner = self->store;
    if (is_merge(self) || !owner->attrs || owner->attrs->io != owner->attrs_file ||
        !runfile_can_append(&self->result.attrs))
        return SEQFS_OK;
    AUTO(io_file) *file = NULL;
    io_info named;
    TRY(open_in_place(&owner->layout, FILE_ATTRS, owner->attrs_file, &named, &file, error));
    self->attrs_in_place = file && named.size == owner->attrs->size && named.mode == owner->data_info.mode;
    if (self->attrs_in_place)
        self->result.attrs_file = STEAL(file);
    return SEQFS_OK;
}

static seqfs_status write_attributes(commit *self, seqfs_error *error) {
    TRY(commit_write_attributes(&self->result, self->store, self->attrs_in_place, error));
    return io_sync(self->result.attrs_file, error);
}

static seqfs_status stage_attributes(commit *self, seqfs_error *error) {
    store *owner = self->store;
    TRY(commit_plan_attributes(&self->result, owner, self->plan, new_header(self), self->data.hints, error));
    self->result.has_store = self->data.has_store;
    self->result.attrs.rewrites = is_merge(self);
    if (!self->result.attrs.rewrites)
        TRY(attribute_changes_erase(owner->attrs, self->plan->attribute_changes, &self->result.attrs.rewrites, error));
    TRY(open_attributes_in_place(self, error));
    if (self->attrs_in_place)
        return SEQFS_OK;
    TRY(self->data.has_store
            ? layout_create(&owner->layout, FILE_NEW_ATTRS, old_data(self)->io, &self->result.attrs_file, error)
            : io_scratch(&self->result.attrs_file, error));
    return write_attributes(self, error);
}

/* Adds to the ends of the archive's own files, after the journal has said so. */
static seqfs_status append_in_place(commit *self, seqfs_error *error) {
    store *owner = self->store;
    journal_intent intent = {self->data.is_append ? self->data.size : 0, self->attrs_in_place ? owner->attrs->size : 0};
    TRY(journal_append_intent(&owner->journal, &intent, error));
    TRY(store_sync(owner, error));
    TRY(check_unchanged(owner, self->part, error));
    self->touched_in_place = true;
    if (self->data.is_append) {
        const seq_file *data = old_data(self);
        source staged = io_source(self->data.file, 0, self->data.size);
        TRY(source_drain(&staged, io_sink(&(io_appender){data->io, data->size}), error));
        TRY(io_sync(data->io, error));
        if (self->sums.growing)
            TRY(crc_rewrite_end(self->sums.growing, data->io, data->size, data->size + self->data.size, error));
    }
    return self->attrs_in_place ? write_attributes(self, error) : SEQFS_OK;
}

static seqfs_status undo_in_place(commit *self, seqfs_error *error) {
    const seq_file *data = old_data(self);
    if (self->data.is_append) {
        TRY(hadoop_files_cut_back(&self->store->layout, data, error));
        TRY(undo_append(data->io, data->size, error));
        TRY(io_stat(data->io, &self->store->data_info, error));
    }
    return self->attrs_in_place ? undo_append(self->result.attrs_file, self->store->attrs->size, error) : SEQFS_OK;
}

/* A header-only index is right for any data, so Hadoop can read the MapFile between any two of these steps. */
static seqfs_status swap_data(commit *self, seqfs_error *error) {
    store *owner = self->store;
    const layout *files = &owner->layout;
    if (owner->locked_file)
        TRY(io_lock(self->data.file, error));
    TRY(check_unchanged(owner, self->part, error));
    if (files->container == CONTAINER_MAP) {
        self->touched_index = true;
        TRY(layout_rename(files, FILE_EMPTY_INDEX, FILE_INDEX, NULL, error));
        TRY(io_dir_sync(files->dir, error));
    }
    TRY(layout_rename(files, FILE_NEW_DATA, FILE_DATA, NULL, error));
    self->past_return = true;
    if (owner->locked_file) {
        io_file_unref(owner->locked_file);
        owner->locked_file = io_file_ref(self->data.file);
    }
    return io_dir_sync(files->dir, error);
}

/* Once `data` has its name, seals the hints for it, or removes a store that is of no more use. A failure of either
 * loses nothing. */
static void settle_store(const commit *self, io_file *data) {
    const store *owner = self->store;
    seqfs_error ignored;
    io_info info = old_data(self)->info;
    if (self->data.hints && (!self->data.file || io_stat(data, &info, &ignored) == SEQFS_OK)) {
        hint_seal seal = {0};
        hint_seal_add(&seal, &info);
        hint_seal_write(&seal, (hint_source){self->result.attrs_file, self->result.attrs_size});
    }
    if (!self->data.has_store && store_keeps_attributes(owner) && (is_merge(self) || !owner->spares_attrs))
        IGNORE(layout_remove(&owner->layout, FILE_ATTRS, FILE_ATTRS, &ignored));
}

static seqfs_status write_to_disk(commit *self, seqfs_error *error) {
    store *owner = self->store;
    const layout *files = &owner->layout;
    TRY(check_unchanged(owner, self->part, error));
    TRY(layout_remove(files, FILE_NEW_DATA, FILE_EMPTY_INDEX, error));
    TRY(stage_data(owner, self->plan, self->part, &self->data, error));
    TRY(stage_attributes(self, error));
    if (self->data.file) {
        TRY(hadoop_files_stage(files, self->part, &self->data, &self->sums, error));
        TRY(check_unchanged(owner, self->part, error));
        self->touched_hadoop_files = true;
        TRY(hadoop_files_set_aside(files, &self->sums, error));
    }
    TRY(io_dir_sync(files->dir, error));
    if (self->data.is_append || self->attrs_in_place)
        TRY(append_in_place(self, error));

    io_file *data = is_merge(self) ? self->data.file : io_innermost(old_data(self)->io);
    uint64_t size = self->data.size + (is_merge(self) ? 0 : old_data(self)->size);
    TRY(archive_state_of(data, new_header(self), size, &self->state, error));
    if (self->plan->unsaved_count) {
        TRY(stage_journal(owner, self->plan, &self->state, &self->result.next_journal, error));
        TRY(io_dir_sync(files->dir, error));
    }
    TRY(journal_append_commit(&owner->journal, &self->state, error));
    self->past_return = !is_merge(self);
    TRY(store_sync(owner, error));
    if (is_merge(self)) {
        TRY(swap_data(self, error));
        catalog_cache_forget(files->path, seq_header_sync(&old_data(self)->header));
    }
    TRY(finish_commit(files, error));
    settle_store(self, data);
    return SEQFS_OK;
}

static seqfs_status undo(commit *self, seqfs_error *error) {
    if (self->touched_in_place)
        TRY(undo_in_place(self, error));
    return self->touched_hadoop_files ? hadoop_files_put_back(&self->store->layout, self->touched_index, error)
                                      : SEQFS_OK;
}

static seqfs_status give_up(commit *self, seqfs_status status, seqfs_error *error) {
    store *owner = self->store;
    seqfs_error further;
    if (self->past_return || undo(self, &further) != SEQFS_OK)
        return store_stop_on(owner, status, error);
    IGNORE(layout_remove(&owner->layout, FILE_NEW_DATA, FILE_EMPTY_INDEX, &further));
    return store_explain_failure(owner, status, error);
}

seqfs_status store_explain_failure(store *self, seqfs_status status, seqfs_error *error) {
    if (self->stopped)
        return status;
    IGNORE(store_sync(self, &(seqfs_error){0}));
    if (status == SEQFS_ERR_CONFLICT || RB_EMPTY(&self->pending) || self->in_transaction)
        return status;
    error_add_line(error, "the archive is as it was, and the changes are kept in its journal");
    if (error_is(status, error, ENOSPC))
        error_add_line(error, "make room beside the archive, and try again; removing files inside it may free none");
    else if (status == SEQFS_ERR_DAMAGED)
        error_add(error, ADVISE_PENDING "%s" ADVISE_REPAIR "%s", self->journal.io->path, self->layout.path);
    else if (status == SEQFS_ERR_BUSY)
        error_add(error, "\nlet the other writer finish" ADVISE_REOPEN);
    return status;
}

/* The state lock is held exclusively. */
static void settle_nodes(store *owner, plan *done) {
    HOLD_MUTEX(&owner->nodes_lock);
    size_t specials_done = 0;
    for (full_node *at = RB_MIN(node_map, &owner->pending), *next; at; at = next) {
        next = node_next(at);
        special_node *special = &(special_node){0};
        if (specials_done < done->specials.count && done->specials.items[specials_done].file == at)
            special = &done->specials.items[specials_done++];
        at->in_transaction = false;
        edit_free(at->edit);
        at->edit = STEAL(special->edit);
        if (special->text || (special->stays_pending && at->edit)) {
            free(at->text);
            at->text = STEAL(special->text);
        }
        if (special->stays_pending)
            continue;
        RB_REMOVE(node_map, &owner->pending, at);
        at->base.state = NODE_HELD;
        if (at->references)
            RB_INSERT(node_map, &owner->held, at);
        else
            node_free(at);
    }
}

seqfs_status commit_check_part(const part *found, const seq_header *header, uint64_t size, seqfs_error *error) {
    if (found->data.size == size && bytes_equal(seq_header_sync(&found->data.header), seq_header_sync(header)))
        return SEQFS_OK;
    return fail(error, SEQFS_ERR_CONFLICT, "%s: was changed by someone else just after it was saved",
                found->data.io->path);
}

/* What was written to a server cannot be read through the same handle. */
static seqfs_status reopen_attributes(const layout *files, io_file **out, seqfs_error *error) {
    const char *name = files->names[FILE_ATTRS];
    io_file_unref(STEAL(*out));
    TRY(io_open(files->dir, name, IO_NO_SYMLINK, out, error));
    return files->container == CONTAINER_JOB ? io_add_slices(out, files->context, files->dir, name, error) : SEQFS_OK;
}

seqfs_status store_switch_over(store *self, plan *done, commit_result *result, part_list *parts, bool extends,
                               seqfs_error *error) {
    AUTO(table) *records = parts->count ? NULL : table_ref(self->table);
    AUTO(runfile) *attrs = NULL;
    if (result->has_store)
        TRY(reopen_attributes(&self->layout, &result->attrs_file, error));
    hint_source hints = {result->attrs.supplement ? result->attrs_file : NULL, result->attrs_size};
    if (!records)
        TRY(table_open(parts, &self->view, self->layout.path, hints, extends ? self->table : NULL, &records, error));
    io_file_unref(STEAL(self->attrs_file));
    self->attrs_file = result->has_store ? io_file_ref(result->attrs_file) : NULL;
    TRY(runfile_open(&attribute_store_kind, result->attrs_file, result->attrs_size, self->view.context->cache, &attrs,
                     error));
    journal_close(&self->journal);
    journal_close(&self->transaction);
    if (result->next_journal.io)
        TRY(store_adopt_journal(self, &result->next_journal, error));
    precompress_close(self);

    HOLD_EXCLUSIVE(&self->state_lock);
    SWAP(self->table, records);
    SWAP(self->attrs, attrs);
    SWAP(self->numbering, done->numbering);
    self->generation++;
    settle_nodes(self, done);
    return SEQFS_OK;
}

static seqfs_status switch_over(commit *self, seqfs_error *error) {
    store *owner = self->store;
    AUTO_PART_LIST parts = {0};
    if (self->data.file) {
        TRY(layout_open_parts(&owner->layout, IO_WRITE, &parts, error));
        TRY(commit_check_part(parts.items, new_header(self), self->state.size, error));
        TRY(checks_attach_settled(&owner->layout, &parts, error));
        owner->data_info = parts.items->data.info;
    }
    owner->spares_attrs = owner->spares_attrs && !is_merge(self);
    return store_switch_over(owner, self->plan, &self->result, &parts, self->data.is_append, error);
}

static seqfs_status remove_journal(store *self, seqfs_error *error) {
    if (self->journal.io)
        TRY(layout_remove(&self->layout, FILE_JOURNAL, FILE_JOURNAL, error));
    journal_close(&self->journal);
    return SEQFS_OK;
}

/* What a transaction has undone in the journal must be recorded even if the archive stays as it is. */
static bool has_nothing_to_save(const store *self, const plan *todo) {
    return !todo->stream && !todo->steps.count && runfile_runs(todo->attribute_changes).count == 0 &&
           !self->transaction.io && !self->part_rules.size_is_news;
}

static seqfs_status commit_alone(commit *self, bool last, seqfs_error *error) {
    store *owner = self->store;
    /* Changes that bypass the journal need one too, for the steps of their commit. */
    bool had_journal = owner->journal.io;
    TRY(store_need_journal(owner, error));
    seqfs_status status = write_to_disk(self, error);
    if (status != SEQFS_OK) {
        status = give_up(self, status, error);
        if (!had_journal && !owner->stopped)
            IGNORE(remove_journal(owner, &(seqfs_error){0}));
        return status;
    }
    owner->state = self->state;
    /* After an append, going on also brings the cached catalog up to date, which spares the next mount a scan. */
    if (last && !self->data.is_append)
        return SEQFS_OK;
    status = switch_over(self, error);
    return last ? SEQFS_OK : store_stop_on(owner, status, error);
}

seqfs_status store_commit_plan(store *self, plan *todo, bool last, seqfs_error *error) {
    TRY(store_check_writable(self, error));
    if (has_nothing_to_save(self, todo))
        return RB_EMPTY(&self->pending) ? remove_journal(self, error) : store_sync(self, error);
    if (commits_by_parts(&self->layout))
        return commit_parts(self, todo, last, error);
    __attribute__((cleanup(commit_free))) commit state = {self, todo, .part = store_first_part(self)};
    return commit_alone(&state, last, error);
}

/* The bytes of saved parts that have to be copied. Folding does not count, since it is a share of the adding. */
static uint64_t count_rewritten(const store *self, const plan *todo) {
    bool can_append = !commits_by_parts(&self->layout) && self->data_info.links <= 1;
    uint64_t size = 0;
    for (size_t i = 0; i < table_part_count(self->table); i++) {
        const part *each = table_part(self->table, i);
        part_fate fate = todo->parts.items[i];
        if (!part_is_empty(each) && (fate == PART_CHANGES || (fate == PART_GROWS && !can_append)))
            size += each->data.size;
    }
    return size;
}

seqfs_status store_commit(store *self, const commit_request *request, seqfs_error *error) {
    if (!self->writable || (!self->journal.io && !self->transaction.io && !self->stopped))
        return SEQFS_OK;
    TRY(store_check_writable(self, error));
    AUTO_PLAN todo = {0};
    precompress_settle(self);
    seqfs_status status = plan_make(self, request, &todo, error);
    if (error_is(status, error, ESTALE) && !commits_by_parts(&self->layout))
        TRY(check_unchanged(self, store_growing_part(self), error)); /* which says what to do */
    TRY(status);
    commit_terms *terms = request->terms;
    if ((terms->rewritten = count_rewritten(self, &todo)) > terms->most_rewritten)
        return SEQFS_END;
    uint32_t generation = self->generation;
    status = store_commit_plan(self, &todo, terms->is_last, error);
    terms->has_saved = self->generation != generation;
    return status;
}
