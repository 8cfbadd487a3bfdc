#include "store/journal/compact.h"

#include "io/scratch.h"
#include "store/journal/restate.h"
#include "store/journal/write.h"
#include "store/nodes/hold.h"

/* Readers in mid-read have their own references to the old file, and their own copies of the extents. */
static void switch_holder(store *self, relocation_list *relocations, io_file *holder) {
    HOLD_EXCLUSIVE(&self->state_lock);
    FOR_ITEMS (each, relocations) {
        edit *contents = each->file->edit;
        each->holder = contents->file;
        contents->file = io_file_ref(holder);
        SWAP(contents->extents, each->extents);
    }
}

static seqfs_status hold_old_orphans(store *self, relocation_list *out, seqfs_error *error) {
    HOLD_MUTEX(&self->nodes_lock);
    for (full_node *at = RB_MIN(node_map, &self->orphans); at; at = node_next(at)) {
        const edit *contents = at->edit;
        if (!contents || !contents->file || contents->file == store_current_journal(self)->io || contents->scratch ||
            contents->set_aside)
            continue;
        TRY(array_push(out, (relocation){.file = at}, error));
        at->references++;
    }
    return SEQFS_OK;
}

/* The file is written as a journal is, but never replayed. */
static seqfs_status set_aside(store *self, relocation_list *orphans, seqfs_error *error) {
    AUTO_JOURNAL aside = {0};
    TRY(io_scratch(&aside.io, error));
    FOR_ITEMS (each, orphans)
        TRY(restate_writes(each, &aside, error));
    switch_holder(self, orphans, aside.io);
    FOR_ITEMS (each, orphans)
        each->file->edit->set_aside = true;
    return SEQFS_OK;
}

/* An orphan keeps the journal that holds its bytes on the disk, even without a name. Most are closed at once. Those
 * that have outlived one journal move to a temporary file, if they can, before they outlive a second. */
static void free_older_journals(store *self) {
    AUTO_RELOCATIONS orphans = {0};
    seqfs_error ignored;
    if (hold_old_orphans(self, &orphans, &ignored) == SEQFS_OK && orphans.count)
        IGNORE(set_aside(self, &orphans, &ignored));
    FOR_ITEMS (each, &orphans)
        store_release(self, &each->file->base, 1);
}

static seqfs_status put_in_place(store *self, journal *fresh, relocation_list *relocations, seqfs_error *error) {
    if (self->in_transaction && !self->layout.dir->storage->can_append) {
        AUTO(io_file) *file = NULL;
        TRY(io_scratch(&file, error));
        TRY(store_start_loose_journal(self, file, fresh, error));
    } else {
        TRY(store_start_journal(self, self->journal.id, &self->state, &self->numbering, fresh, error));
    }
    if (self->in_transaction) {
        TRY(layout_remove(&self->layout, FILE_NEW_JOURNAL, FILE_NEW_JOURNAL, error));
        return restate_pending(self, fresh, relocations, error);
    }
    TRY(restate_pending(self, fresh, relocations, error));
    TRY(io_sync(fresh->io, error));
    return layout_rename(&self->layout, FILE_NEW_JOURNAL, FILE_JOURNAL, NULL, error);
}

seqfs_status compact_journal(store *self, seqfs_error *error) {
    AUTO_JOURNAL fresh = {0};
    AUTO_RELOCATIONS relocations = {0};
    seqfs_error ignored;
    seqfs_status status = put_in_place(self, &fresh, &relocations, error);
    if (status != SEQFS_OK) {
        IGNORE(layout_remove(&self->layout, FILE_NEW_JOURNAL, FILE_NEW_JOURNAL, &ignored));
        return status;
    }
    free_older_journals(self);
    if (self->in_transaction) {
        SWAP(self->transaction, fresh);
    } else {
        /* Either journal has all that was synced, so only the next sync depends on this one. */
        self->journal_name_unsynced = io_dir_sync(layout_journal_dir(&self->layout), &ignored) != SEQFS_OK;
        if (store_adopt_journal(self, &fresh, &ignored) != SEQFS_OK)
            self->journal.io = io_file_ref(fresh.io);
    }
    switch_holder(self, &relocations, store_current_journal(self)->io);
    return SEQFS_OK;
}

/* Weighing costs by the number of pending nodes, and replacing by their size. Each therefore waits for changes in
 * proportion to the journal, which keeps the cost of a change constant on average. */
void compact_if_due(store *self) {
    uint64_t size = store_current_journal(self)->size;
    if (size <= (self->journal_floor ? self->journal_floor : JOURNAL_FLOOR) ||
        self->changed_bytes < self->changed_bytes_allowed)
        return;
    self->changed_bytes = 0;
    self->changed_bytes_allowed = size / 8;
    seqfs_error error;
    if (size / 2 < restated_size(self) || compact_journal(self, &error) == SEQFS_OK)
        return;
    self->changed_bytes_allowed = size / 2;
    context_warn(self->view.context, SEQFS_OK, "%s\nthe journal could not be shortened, and stays as it is",
                 error.message);
}
