/* The order of a commit by parts. docs/internals/commits.md explains it. */
#include "store/commit/commit.h"

#include "archive/state/checks.h"
#include "archive/state/part_journals.h"
#include "io/scratch.h"
#include "store/commit/recovery.h"
#include "store/commit/stage.h"
#include "store/commit/stage_parts.h"
#include "store/journal/part_state.h"
#include "store/journal/write.h"
#include "store/transaction/transaction.h"
#include "table/catalog/catalog_cache.h"

#define STAGED_ATTRS "attrs"
#define STAGED_PART_SIZE "part-size"

typedef struct part_commit {
    store *store;
    plan *plan;
    transaction *transaction;
    staged_parts staged;
    slicer slices;
    archive_state state; /* after the commit */
    commit_result result;
} part_commit;

static void part_commit_free(part_commit *self) {
    staged_parts_free(&self->staged);
    slicer_free(&self->slices);
    commit_result_free(&self->result);
    transaction_close(self->transaction);
}

static const seq_header *header_of(const next_part *self) {
    return self->is_staged ? &self->header : &self->old->data.header;
}

/* A store that could not be opened is left to those who can, unless it may name what is erased. */
static bool needs_store(const part_commit *self) {
    bool erases = false;
    FOR_ITEMS (each, &self->plan->parts)
        erases = erases || *each == PART_CHANGES;
    return store_keeps_attributes(self->store) && (erases || !self->store->spares_attrs);
}

static seqfs_status finish_hints(part_commit *self, const runfile_update **out, seqfs_error *error) {
    AUTO_ARRAY(hinted_part) parts = {0};
    FOR_ITEMS (each, &self->staged.parts) {
        uint32_t number = each->is_staged ? each->number : each->old->number;
        TRY(array_push(&parts, ((hinted_part){header_of(each), each->size, !each->is_staged, number}), error));
    }
    *out = hint_list_finish_beside(self->staged.hints, parts.items, parts.count);
    return SEQFS_OK;
}

/* It holds for a new part only once that has its name. A failure costs only the hints. */
static void seal_hints(const part_commit *self) {
    if (!self->result.attrs.supplement || self->store->layout.dir->storage->has_latency)
        return;
    hint_seal seal = {0};
    FOR_ITEMS (each, &self->staged.parts) {
        if (each->is_staged)
            hint_seal_add_name(&seal, self->store->layout.dir, each->name);
        else
            hint_seal_add(&seal, &each->old->data.info);
    }
    hint_seal_write(&seal, (hint_source){self->result.attrs_file, self->result.attrs_size});
}

static seqfs_status stage_slowly(void *context, const char *name, io_file **out, seqfs_error *error) {
    const part_commit *self = context;
    io_dir *stage = transaction_stage(self->transaction);
    TRY(stage_file(self->store, stage, name, store_first_part(self->store), out, error));
    return stage->storage->drops_idle_uploads ? io_hold_back(out, error) : SEQFS_OK;
}

static seqfs_status stage_attributes(part_commit *self, seqfs_error *error) {
    store *owner = self->store;
    runfile_update *update = &self->result.attrs;
    const runfile_update *hints;
    TRY(finish_hints(self, &hints, error));
    TRY(commit_plan_attributes(&self->result, owner, self->plan, header_of(self->staged.parts.items), hints, error));
    self->slices = (slicer){owner->part_rules.size, stage_slowly, .context = self};
    update->slices = self->result.has_store && owner->layout.container == CONTAINER_JOB ? &self->slices : NULL;
    update->rewrites = !update->slices;
    TRY(self->result.has_store ? stage_slowly(self, STAGED_ATTRS, &self->result.attrs_file, error)
                               : io_scratch(&self->result.attrs_file, error));
    TRY(commit_write_attributes(&self->result, owner, false, error));
    if (self->result.has_store || !owner->spares_attrs)
        TRY(transaction_exchange_slices(self->transaction, &self->slices, error));
    if (!self->result.has_store)
        return SEQFS_OK;
    seal_hints(self); /* so that a crash costs only those of the new parts */
    TRY(io_sync(self->result.attrs_file, error));
    return transaction_put(self->transaction, STAGED_ATTRS, owner->layout.names[FILE_ATTRS], error);
}

static seqfs_status stage_part_size(part_commit *self, seqfs_error *error) {
    TRY(job_file_make(stage_slowly, self, STAGED_PART_SIZE, self->store->part_rules.size, error));
    return transaction_put(self->transaction, STAGED_PART_SIZE, PART_SIZE_NAME, error);
}

/* What a transaction calls the part whose data has this name. */
static work_path name_part(const layout *files, const char *data) {
    bytes path = files->container == CONTAINER_MAP ? bytes_of_string(".") : job_part_path(data);
    return work_path_of("%.*s", (int)path.size, path.data);
}

/* A part that was once written by itself has a store of its own, with its keys. */
static seqfs_status remove_own_store(part_commit *self, const part *old, const char *name, seqfs_error *error) {
    const layout *files = &self->store->layout;
    if (files->container != CONTAINER_JOB || files->dir->storage->has_latency)
        return SEQFS_OK;
    work_path path = work_path_of(old->is_map ? "%s/.attrs" : ".%s.attrs", name);
    io_info info;
    TRY(io_stat_if_present(files->dir, path.text, &info, error));
    return info.mode ? transaction_remove(self->transaction, path.text, error) : SEQFS_OK;
}

static seqfs_status exchange_parts(part_commit *self, seqfs_error *error) {
    const store *owner = self->store;
    const layout *files = &owner->layout;
    FOR_ITEMS (each, &self->staged.parts)
        if (each->is_staged)
            TRY(transaction_put(self->transaction, staged_part_name(each->number).text,
                                name_part(files, each->name).text, error));
    for (size_t i = 0; i < table_part_count(owner->table); i++) {
        if (self->staged.is_kept[i])
            continue;
        work_path name = name_part(files, layout_data_name(files, i));
        TRY(remove_own_store(self, table_part(owner->table, i), name.text, error));
        if (owner->part_rules.partitioning == PARTITION_FREE)
            TRY(transaction_remove(self->transaction, name.text, error));
    }
    return SEQFS_OK;
}

/* Hadoop takes no lease, and nor does one who writes a part by itself. */
static seqfs_status check_unchanged(const part_commit *self, seqfs_error *error) {
    const store *owner = self->store;
    const layout *files = &owner->layout;
    for (size_t i = 0; i < table_part_count(owner->table); i++) {
        const seq_file *data = &table_part(owner->table, i)->data;
        io_info now;
        if (self->staged.is_kept[i])
            continue;
        TRY(io_stat_if_present(files->dir, layout_data_name(files, i), &now, error));
        if (data->info.has_latency ? !now.mode || now.size != data->size : !io_unchanged(&now, &data->info))
            return store_refuse_changed(owner, data->io->path, error);
    }
    AUTO_JOURNALLED_PARTS found = {0};
    TRY(journalled_parts_find(files, &found, error));
    FOR_ITEMS (each, &found)
        if (!self->staged.is_kept[each->number])
            return store_refuse_changed(owner, table_part(owner->table, each->number)->data.io->path, error);
    return SEQFS_OK;
}

/* The journal names the state that the commit leads to, so that the next open can tell whether it got there. */
static seqfs_status announce(part_commit *self, seqfs_error *error) {
    store *owner = self->store;
    archive_state *state = &self->state;
    *state = (archive_state){.tail_hash = self->result.has_store ? owner->journal.id : owner->state.tail_hash};
    FOR_ITEMS (each, &self->staged.parts)
        part_state_add(state, header_of(each), each->size);
    if (!owner->journal.io)
        return SEQFS_OK;
    TRY(layout_remove(&owner->layout, FILE_NEW_JOURNAL, FILE_NEW_JOURNAL, error));
    if (self->plan->unsaved_count) {
        TRY(stage_journal(owner, self->plan, state, &self->result.next_journal, error));
        owner->journal_name_unsynced = true;
        TRY(store_sync(owner, error));
    }
    TRY(journal_append_commit(&owner->journal, state, error));
    return store_sync(owner, error);
}

/* Before the commit, since nothing would after a kill, and after it, for those that readers have made meanwhile. */
static void forget_catalogs(const part_commit *self, const table *old) {
    for (size_t i = 0; i < table_part_count(old); i++)
        if (!self->staged.is_kept[i])
            catalog_cache_forget(self->store->layout.path, seq_header_sync(&table_part(old, i)->data.header));
}

static seqfs_status write_to_storage(part_commit *self, seqfs_error *error) {
    store *owner = self->store;
    self->result.has_store = needs_store(self);
    if (self->plan->unsaved_count)
        TRY(store_need_journal(owner, error));
    TRY(transaction_begin(owner->lease, &self->transaction, error));
    TRY(stage_parts(owner, self->plan, transaction_stage(self->transaction), self->result.has_store, &self->staged,
                    error));
    if (owner->part_rules.size_is_news)
        TRY(stage_part_size(self, error));
    TRY(exchange_parts(self, error));
    TRY(stage_attributes(self, error));
    TRY(check_unchanged(self, error));
    TRY(announce(self, error));
    forget_catalogs(self, owner->table);
    return transaction_commit(self->transaction, error);
}

static seqfs_status take_effect(part_commit *self, seqfs_error *error) {
    store *owner = self->store;
    owner->state = self->state;
    owner->part_rules.size_is_news = false;
    owner->spares_attrs = owner->spares_attrs && !self->result.has_store;
    seal_hints(self);
    return owner->journal.io ? finish_journal(&owner->layout, error) : SEQFS_OK;
}

/* Only the parts that were written are opened, since each costs a request. `names` becomes those of all. */
static seqfs_status reopen_parts(part_commit *self, name_list *names, part_list *out, seqfs_error *error) {
    layout written = self->store->layout;
    __attribute__((cleanup(name_list_free))) name_list written_names = {0};
    FOR_ITEMS (each, &self->staged.parts) {
        if (written.container == CONTAINER_JOB)
            TRY(name_list_add(names, bytes_of_string(each->name), error));
        if (each->is_staged)
            TRY(name_list_add(&written_names, bytes_of_string(each->name), error));
    }
    written.part_names = written_names;
    AUTO_PART_LIST opened = {0};
    if (written_names.count) {
        TRY(layout_open_parts(&written, IO_READ, &opened, error));
        TRY(checks_attach_settled(&written, &opened, error));
    }
    const part *next = opened.items;
    FOR_ITEMS (each, &self->staged.parts) {
        const part *found = each->is_staged ? next++ : each->old;
        if (!found)
            return fail(error, SEQFS_ERR_CONFLICT, "%s: lost a part just after it was saved", written.path);
        TRY(commit_check_part(found, header_of(each), each->size, error));
        TRY(part_copy(found, out, error));
    }
    return SEQFS_OK;
}

/* Whether the old table's catalog needs only the new parts' keys. */
static bool can_extend_catalog(const part_commit *self) {
    size_t count = table_part_count(self->store->table);
    for (size_t i = 0; i < count; i++)
        if (!self->staged.is_kept[i] || self->staged.parts.items[i].is_staged)
            return false;
    return !self->result.attrs.supplement && self->plan->parts.items[count] != PART_CHANGES &&
           !store_growing_part(self->store)->is_map;
}

static seqfs_status go_on(part_commit *self, seqfs_error *error) {
    store *owner = self->store;
    layout *files = &owner->layout;
    __attribute__((cleanup(name_list_free))) name_list names = {0};
    AUTO_PART_LIST parts = {0};
    TRY(reopen_parts(self, &names, &parts, error));
    TRY(store_switch_over(owner, self->plan, &self->result, &parts, can_extend_catalog(self), error));
    SWAP(files->part_names, names);
    return SEQFS_OK;
}

/* The old parts go only once no new read can come to them. */
static seqfs_status complete(part_commit *self, bool last, seqfs_error *error) {
    store *owner = self->store;
    AUTO(table) *old = table_ref(owner->table);
    TRY(take_effect(self, error));
    if (!last)
        TRY(go_on(self, error));
    else if (can_extend_catalog(self)) /* which spares the next to open the archive a scan */
        IGNORE(go_on(self, &(seqfs_error){0}));
    seqfs_status status = transaction_finish(self->transaction, error);
    forget_catalogs(self, old);
    return status;
}

seqfs_status commit_parts(store *self, plan *todo, bool last, seqfs_error *error) {
    __attribute__((cleanup(part_commit_free))) part_commit state = {self, .plan = todo};
    seqfs_status status = write_to_storage(&state, error);
    if (status != SEQFS_OK && state.transaction && transaction_may_have_committed(state.transaction))
        return store_stop_on(self, status, error);
    if (status != SEQFS_OK)
        return store_explain_failure(self, status, error);
    return store_stop_on(self, complete(&state, last, error), error);
}
