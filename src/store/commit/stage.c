#include "store/commit/stage.h"

#include "store/commit/steps.h"
#include "store/journal/restate.h"
#include "store/journal/write.h"
#include "store/part_writer.h"
#include "table/catalog/freshness.h"

#define LISTED_AGAIN (256 * KIB) /* up to this size, an archive without hints gets them at an append */

typedef struct stager {
    store *store;
    const part *old;
    const plan *plan;
    part_writer made;
} stager;

static void stager_free(stager *self) {
    part_writer_clear(&self->made);
}
#define AUTO_STAGER __attribute__((cleanup(stager_free))) stager

void staged_data_free(staged_data *self) {
    io_file_unref(STEAL(self->file));
    seq_header_free(&self->header);
    hint_list_close(STEAL(self->hint_list));
    runfile_close(STEAL(self->old_hints));
}

/* Those of the table may lie in a file that a commit of attributes has replaced since. */
static runfile *open_old_hints(const store *self) {
    const part *parts = table_part(self->table, 0);
    size_t count = table_part_count(self->table);
    if (!self->attrs || !table_get_order(self->table)->hinted || !parts_are_untouched(parts, count))
        return NULL;
    return hints_open((hint_source){self->attrs->io, self->attrs->size}, parts, count);
}

/* A store that could not be opened is left to those who can, for as long as it belongs to the data. A SequenceFile gets
 * none for hints alone. */
static bool needs_store(const store *self, const plan *todo, bool is_merge) {
    bool has_entries = runfile_runs(self->attrs).count || runfile_runs(todo->attribute_changes).count;
    return store_keeps_attributes(self) && (is_merge || !self->spares_attrs) &&
           (has_entries || self->layout.container != CONTAINER_SEQUENCE);
}

static void start_hints(const stager *self, staged_data *out) {
    const store *owner = self->store;
    const seq_file *old = &self->old->data;
    if (!out->has_store)
        return;
    if (!out->is_append) {
        out->hint_list = hint_list_open(&old->header.format);
    } else if ((out->old_hints = open_old_hints(owner)) || old->size <= LISTED_AGAIN) {
        out->hint_list = hint_list_open_append(out->old_hints, table_part(owner->table, 0),
                                               table_part_count(owner->table), self->old->number);
    }
}

static seqfs_status create_index_file(stager *self, archive_file which, io_file **out, seqfs_error *error) {
    const part *old = self->old;
    return layout_create(&self->store->layout, which, old->index ? old->index : old->data.io, out, error);
}

static seqfs_status start_new_index(stager *self, seqfs_error *error) {
    TRY(seq_header_make_index(&self->old->data.header.format, &self->made.index.header, error));
    AUTO(io_file) *empty = NULL;
    TRY(create_index_file(self, FILE_EMPTY_INDEX, &empty, error));
    TRY(io_write_at(empty, 0, buffer_bytes(&self->made.index.header.encoded), error));
    TRY(io_sync(empty, error));
    return create_index_file(self, FILE_NEW_INDEX, &self->made.index.io, error);
}

/* NOT_FOUND when there is no end that anything can follow, because in BLOCK each block brings a marker and two in a row
 * are an error. */
static seqfs_status find_tail(const seq_file *file, seq_tail *out, seqfs_error *error) {
    TRY(seq_tail_read(file, out, error));
    return file->header.format.mode == SEQ_BLOCK && out->marker_end == file->size ? NOT_FOUND : SEQFS_OK;
}

/* The index is small, so a copy gets the new entries: it can then be renamed in, and never has to be cut back. */
static seqfs_status continue_index(stager *self, seq_tail *tail, seqfs_error *error) {
    AUTO_SEQ_FILE old = {0};
    TRY(seq_file_open(self->old->index, &old, error));
    TRY(find_tail(&old, tail, error));
    SWAP(self->made.index.header, old.header);
    TRY(create_index_file(self, FILE_NEW_INDEX, &self->made.index.io, error));
    source all = io_source(old.io, 0, old.size);
    return source_drain(&all, io_sink(&(io_appender){self->made.index.io, 0}), error);
}

/* The tails are NULL for a merge. */
static seqfs_status write_records(stager *self, const seq_tail *tail, const seq_tail *index_tail, staged_data *out,
                                  seqfs_error *error) {
    part_writer *made = &self->made;
    TRY(layout_create(&self->store->layout, FILE_NEW_DATA, self->old->data.io, &out->file, error));
    start_hints(self, out);
    *made = (part_writer){self->store->view.context, self->store->options.level, out->hint_list, .data = made->data,
                          .index = made->index};
    made->data.io = io_file_ref(out->file);
    TRY(part_writer_open(made, tail, index_tail, error));
    AUTO_STEP_WRITER steps = {0};
    TRY(step_writer_start(&steps, self->store, self->plan, error));
    steps.to = made->data.writer;
    TRY(step_writer_write_part(&steps, self->old, out->is_append, error));
    TRY(seq_writer_finish(made->data.writer, error));
    if (seq_writer_wrote_sync_in_record(made->data.writer))
        return NOT_FOUND;
    out->size = seq_writer_size(made->data.writer) - (out->is_append ? self->old->data.size : 0);
    if (out->is_append)
        hint_list_end_append(out->hint_list, io_source(out->file, 0, out->size));
    else
        hint_list_end_part(out->hint_list, &made->data.header, seq_writer_size(made->data.writer));
    SWAP(out->header, made->data.header);
    out->hints = hint_list_finish(out->hint_list);
    TRY(io_sync(out->file, error));
    return self->made.index.io ? io_sync(self->made.index.io, error) : SEQFS_OK;
}

/* NOT_FOUND when there is no way to append, so that only a merge will do. */
static seqfs_status stage_append(store *self, const plan *todo, const part *grown, staged_data *out,
                                 seqfs_error *error) {
    AUTO_STAGER state = {self, grown, .plan = todo};
    const seq_file *old = &state.old->data;
    /* An append is written twice, so an empty archive is cheaper to replace. */
    if (todo->parts.items[grown->number] != PART_GROWS || self->data_info.links > 1 || old->size == seq_file_start(old))
        return NOT_FOUND;
    seq_tail tail;
    seq_tail index_tail = {0};
    TRY(find_tail(old, &tail, error));
    if (state.old->is_map) {
        TRY(table_index_tail(self->table, grown->number, &tail.since_indexed, error));
        TRY(continue_index(&state, &index_tail, error));
    }
    out->is_append = true;
    out->has_store = needs_store(self, todo, false);
    TRY(seq_header_copy(&old->header, &state.made.data.header, error));
    return write_records(&state, &tail, &index_tail, out, error);
}

static seqfs_status stage_merge(store *self, const plan *todo, const part *old, staged_data *out, seqfs_error *error) {
    AUTO_STAGER state = {self, old, .plan = todo};
    out->has_store = needs_store(self, todo, true);
    TRY(seq_header_renew(&state.old->data.header, &state.made.data.header, error));
    if (state.old->is_map)
        TRY(start_new_index(&state, error));
    return write_records(&state, NULL, NULL, out, error);
}

seqfs_status stage_data(store *self, const plan *todo, const part *old, staged_data *out, seqfs_error *error) {
    *out = (staged_data){.has_store = needs_store(self, todo, false)};
    if (todo->parts.items[old->number] == PART_STAYS) {
        if (out->has_store && (out->old_hints = open_old_hints(self))) {
            out->kept_hints =
                (runfile_update){&hints_kind, out->old_hints, .note = buffer_bytes(&out->old_hints->note)};
            out->hints = &out->kept_hints;
        }
        return SEQFS_OK;
    }
    RETURN_IF_FOUND(stage_append(self, todo, old, out, error));
    staged_data_free(out);
    out->is_append = false;
    return stage_merge(self, todo, old, out, error);
}

seqfs_status stage_journal(store *self, plan *todo, const archive_state *state, journal *out, seqfs_error *error) {
    TRY(store_start_journal(self, 0, state, &todo->numbering, out, error));
    FOR_ITEMS (special, &todo->specials)
        if (special->stays_pending)
            TRY(restate_whole(self, special->file, out, &special->edit, error));
    return io_sync(out->io, error);
}
