#include "store/journal/write.h"

#include "base/advice.h"
#include "io/scratch.h"
#include "store/commit/precompress.h"
#include "store/journal/base.h"
#include "store/journal/compact.h"
#include "store/nodes/apply.h"
#include "store/nodes/hold.h"

#define GAPS_PER_CHANGE 4096

seqfs_status store_check_writable(const store *self, seqfs_error *error) {
    if (!self->writable)
        return fail_errno(error, EROFS, "%s", self->layout.path);
    if (!self->stopped)
        return SEQFS_OK;
    *error = self->stop_reason;
    error->errnum = EIO;
    return error->status;
}

seqfs_status store_stop_on(store *self, seqfs_status status, seqfs_error *error) {
    if (status == SEQFS_OK)
        return status;

    if (!self->stopped) {
        error_add_line(error, "nothing more is written, and the next open recovers from the journal" ADVISE_REOPEN);
        self->stopped = true;
        self->stop_reason = *error;
    }
    return status;
}

seqfs_status journal_append_change(journal *to, const change *item, seqfs_error *error) {
    AUTO_BUFFER frame = {0};
    journal_begin_frame(&frame);
    change_put(&frame, item);
    return journal_append(to, &frame, &(bytes){0}, &(uint64_t){0}, error);
}

static seqfs_status journal_gaps(journal *to, const key_gaps *of, seqfs_error *error) {
    size_t count = of->gaps.count;
    size_t done = 0;
    do {
        AUTO_BUFFER encoded = {0};
        for (size_t until = MIN(count, done + GAPS_PER_CHANGE); done < until; done++)
            buffer_put_be(&encoded, (uint64_t)of->gaps.items[done], 8);
        TRY(buffer_check(&encoded, error));
        change item = {CHANGE_GAPS, {buffer_bytes(&of->key), 0}, .data = buffer_bytes(&encoded)};
        TRY(journal_append_change(to, &item, error));
    } while (done < count);
    return SEQFS_OK;
}

static seqfs_status start_in(store *self, io_file *file, journal_start start, const numbering *gaps, journal *out,
                             seqfs_error *error) {
    const seq_format *format = &store_first_part(self)->data.header.format;
    start.key_class = format->key_class;
    start.value_class = format->value_class;
    start.view = self->options.view;
    TRY(journal_create(file, &start, out, error));
    FOR_ITEMS (each, &gaps->keys)
        TRY(journal_gaps(out, each, error));
    return SEQFS_OK;
}

seqfs_status store_start_journal(store *self, uint64_t id, const archive_state *state, const numbering *gaps,
                                 journal *out, seqfs_error *error) {
    AUTO(io_file) *file = NULL;
    TRY(layout_create(&self->layout, FILE_NEW_JOURNAL, store_first_part(self)->data.io, &file, error));
    return start_in(self, file, (journal_start){id, *state, .has_bases = commits_by_parts(&self->layout)}, gaps, out,
                    error);
}

seqfs_status store_start_loose_journal(store *self, io_file *file, journal *out, seqfs_error *error) {
    return start_in(self, file, (journal_start){self->journal.id, .state = self->state}, &self->numbering, out, error);
}

/* The journal gets its name only once its start is on disk, so a journal never lacks one. */
static seqfs_status create_journal(store *self, seqfs_error *error) {
    AUTO_JOURNAL fresh = {0};
    TRY(store_start_journal(self, 0, &self->state, &self->numbering, &fresh, error));
    TRY(io_sync(fresh.io, error));
    TRY(layout_rename(&self->layout, FILE_NEW_JOURNAL, FILE_JOURNAL, NULL, error));
    TRY(store_stop_on(self, store_adopt_journal(self, &fresh, error), error));
    return store_stop_on(self, io_dir_sync(layout_journal_dir(&self->layout), error), error);
}

seqfs_status store_adopt_journal(store *self, const journal *renamed, seqfs_error *error) {
    journal_close(&self->journal);
    self->journal = *renamed;
    self->journal.io = NULL;
    self->changed_bytes_allowed = 0;
    /* Opened again, so that messages give its new name. */
    return io_open(layout_journal_dir(&self->layout), self->layout.names[FILE_JOURNAL], IO_WRITE | IO_NO_SYMLINK,
                   &self->journal.io, error);
}

seqfs_status store_need_journal(store *self, seqfs_error *error) {
    TRY(store_check_writable(self, error));
    seqfs_status status = self->journal.io ? SEQFS_OK : create_journal(self, error);
    if (status != SEQFS_OK)
        IGNORE(layout_remove(&self->layout, FILE_NEW_JOURNAL, FILE_NEW_JOURNAL, &(seqfs_error){0}));
    return status;
}

static seqfs_status journal_and_apply(store *self, const change *changes, size_t count, seqfs_error *error) {
    TRY(store_check_writable(self, error));
    if (!store_current_journal(self)->io)
        TRY(self->in_transaction ? compact_journal(self, error) : store_need_journal(self, error));
    AUTO_PREPARATION ready = {.store = self};
    journal_begin_frame(&self->frame);
    for (size_t i = 0; i < count; i++) {
        TRY(journal_append_bases(self, store_current_journal(self), &changes[i], error));
        TRY(prepare_change(&ready, &changes[i], error));
        change_put(&self->frame, &changes[i]);
    }
    bytes written;
    uint64_t offset;
    TRY(journal_append(store_current_journal(self), &self->frame, &written, &offset, error));
    HOLD_EXCLUSIVE(&self->state_lock);
    return store_stop_on(self, store_apply(self, &ready, written, offset, error), error);
}

seqfs_status store_change(store *self, const change *changes, size_t count, seqfs_error *error) {
    TRY(journal_and_apply(self, changes, count, error));
    compact_if_due(self);
    return SEQFS_OK;
}

seqfs_status store_sync(store *self, seqfs_error *error) {
    if (!self->writable)
        return SEQFS_OK;
    TRY(store_check_writable(self, error));
    if (self->journal_name_unsynced)
        TRY(store_stop_on(self, io_dir_sync(layout_journal_dir(&self->layout), error), error));
    self->journal_name_unsynced = false;
    /* The kernel forgets the pages that it failed to write, so a later sync would succeed and mean nothing. */
    return self->journal.io ? store_stop_on(self, io_sync(self->journal.io, error), error) : SEQFS_OK;
}

static bool is_all_zero(bytes data) {
    return data.data[0] == 0 && memcmp(data.data, data.data + 1, data.size - 1) == 0;
}

seqfs_status store_walk_pieces(store *self, full_node *file, uint64_t size, piece_visit visit, void *context,
                               seqfs_error *error) {
    AUTO_FILE_RANGE range = {0};
    TRY(store_find_range(self, NULL, &file->base, 0, size, &range, error));
    TRY(file_range_load(&range, error));
    AUTO_BUFFER piece = {0};
    for (uint64_t offset = 0; range.data.left; offset += piece.size) {
        buffer_clear(&piece);
        TRY(source_append(&range.data, (size_t)MIN(range.data.left, CHANGE_DATA_LIMIT), &piece, error));
        if (!is_all_zero(buffer_bytes(&piece)))
            TRY(visit(context, offset, buffer_bytes(&piece), error));
    }
    return SEQFS_OK;
}

typedef struct copy_target {
    store *store;
    full_node *file;
    edit *scratch; /* an orphan's new contents */
} copy_target;

static seqfs_status write_to_journal(void *context, uint64_t offset, bytes data, seqfs_error *error) {
    const copy_target *to = context;
    return store_change(to->store, &(change){CHANGE_WRITE, full_node_id(to->file), .offset = offset, .data = data}, 1,
                        error);
}

static seqfs_status write_to_scratch(void *context, uint64_t offset, bytes data, seqfs_error *error) {
    const copy_target *to = context;
    TRY(io_write_at(to->scratch->file, offset, data, error));
    HOLD_EXCLUSIVE(&to->store->state_lock);
    return extents_add(&to->scratch->extents, (extent){(uint32_t)offset, (uint32_t)data.size, offset}, error);
}

/* No one can find an orphan after a crash, and it may outlive the journal, so it moves to a temporary file. */
static seqfs_status move_to_scratch(store *self, full_node *orphan, uint64_t size, seqfs_error *error) {
    if (orphan->edit->scratch)
        return SEQFS_OK;
    AUTO(edit) *fresh = NULL;
    TRY(edit_new(&fresh, error));
    fresh->scratch = true;
    TRY(io_scratch(&fresh->file, error));
    TRY(store_walk_pieces(self, orphan, size, write_to_scratch, &(copy_target){self, orphan, fresh}, error));
    HOLD_EXCLUSIVE(&self->state_lock);
    edit_free(orphan->edit);
    orphan->edit = STEAL(fresh);
    node_resize(orphan, size);
    return SEQFS_OK;
}

static bool is_in_record(const full_node *file) {
    return !file->edit || file->edit->origin;
}

static seqfs_status check_size(const store *self, uint64_t offset, uint64_t size, seqfs_error *error) {
    TRY(store_check_writable(self, error));
    if (offset > FILE_SIZE_LIMIT || offset + size > FILE_SIZE_LIMIT)
        return fail_as(error, EFBIG, "%s: a file must stay under 2 GiB", self->layout.path);
    return SEQFS_OK;
}

seqfs_status store_set_attributes(store *self, node *held, const attributes *attrs, seqfs_error *error) {
    TRY(store_check_writable(self, error));
    full_node *target = node_as_full(held);
    if (target->base.state != NODE_ORPHAN)
        return store_change(self, &(change){CHANGE_SET, full_node_id(target), .attributes = *attrs}, 1, error);
    HOLD_EXCLUSIVE(&self->state_lock);
    target->attributes = *attrs;
    return SEQFS_OK;
}

seqfs_status store_resize(store *self, node *held, uint64_t size, const attributes *attrs, seqfs_error *error) {
    TRY(check_size(self, size, 0, error));
    full_node *file = node_as_full(held);
    precompress_note_change(self, file);
    if (file->base.state == NODE_ORPHAN) {
        TRY(move_to_scratch(self, file, size, error));
        HOLD_EXCLUSIVE(&self->state_lock);
        node_resize(file, size);
        file->attributes = *attrs;
        return SEQFS_OK;
    }
    /* All that is kept is copied, so that the journal alone can give the file back. */
    if (is_in_record(file))
        TRY(store_walk_pieces(self, file, size, write_to_journal, &(copy_target){self, file, NULL}, error));
    /* First to the old size, which drops whatever a copy that failed has left beyond it. */
    const change changes[] = {{CHANGE_RESIZE, full_node_id(file), .offset = MIN(size, file->size)},
                              {CHANGE_RESIZE, full_node_id(file), .offset = size},
                              {CHANGE_SET, full_node_id(file), .attributes = *attrs}};
    return store_change(self, changes, COUNT_OF(changes), error);
}

seqfs_status store_write(store *self, node *held, uint64_t offset, bytes data, const attributes *attrs,
                         seqfs_error *error) {
    TRY(check_size(self, offset, data.size, error));
    full_node *file = node_as_full(held);
    precompress_note_change(self, file);
    if (file->base.state == NODE_ORPHAN) {
        TRY(move_to_scratch(self, file, file->size, error));
        TRY(write_to_scratch(&(copy_target){self, file, file->edit}, offset, data, error));
        return store_resize(self, held, MAX(file->size, offset + data.size), attrs, error);
    }
    if (is_in_record(file))
        TRY(store_resize(self, held, file->size, &file->attributes, error));
    do {
        bytes piece = bytes_first(data, CHANGE_DATA_LIMIT);
        const change changes[] = {{CHANGE_WRITE, full_node_id(file), .offset = offset, .data = piece},
                                  {CHANGE_SET, full_node_id(file), .attributes = *attrs}};
        TRY(store_change(self, changes, COUNT_OF(changes), error));
        offset += piece.size;
        data = bytes_after(data, piece.size);
    } while (data.size);
    return SEQFS_OK;
}
