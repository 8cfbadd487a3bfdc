#include "store/commit/stage.h"

#include "store/commit/steps.h"
#include "store/journal/restate.h"
#include "store/journal/write.h"
#include "store/part_writer.h"
#include "table/catalog/freshness.h"

#define LISTED_AGAIN (256 * KIB) /* up to this size, an archive without hints gets them at an append */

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

static hint_list *start_hints(const store *self, const part *old, staged_data *out) {
    if (!out->is_append)
        return hint_list_open(&old->data.header.format);
    if (!(out->old_hints = open_old_hints(self)) && old->data.size > LISTED_AGAIN)
        return NULL;
    return hint_list_open_append(out->old_hints, table_part(self->table, 0), table_part_count(self->table),
                                 old->number);
}

static seqfs_status start_merge(const store *self, const part *old, part_writer *made, seqfs_error *error) {
    TRY(seq_header_renew(&old->data.header, &made->data.header, error));
    if (!old->is_map)
        return SEQFS_OK;
    TRY(seq_header_make_index(&old->data.header.format, &made->index.header, error));
    io_file *like = old->index ? old->index : old->data.io;
    AUTO(io_file) *empty = NULL;
    TRY(layout_create(&self->layout, FILE_EMPTY_INDEX, like, &empty, error));
    TRY(io_write_at(empty, 0, buffer_bytes(&made->index.header.encoded), error));
    TRY(io_sync(empty, error));
    return layout_create(&self->layout, FILE_NEW_INDEX, like, &made->index.io, error);
}

/* NOT_FOUND when there is no end that anything can follow, because in BLOCK each block brings a marker and two in a row
 * are an error. */
static seqfs_status find_tail(const seq_file *file, seq_tail *out, seqfs_error *error) {
    TRY(seq_tail_read(file, out, error));
    return file->header.format.mode == SEQ_BLOCK && out->marker_end == file->size ? NOT_FOUND : SEQFS_OK;
}

/* The index is small, so a copy gets the new entries: it can then be renamed in, and never has to be cut back. */
static seqfs_status start_append(const store *self, const part *old, part_writer *made, part_tails *tails,
                                 seqfs_error *error) {
    TRY(seq_header_copy(&old->data.header, &made->data.header, error));
    TRY(find_tail(&old->data, &tails->data, error));
    if (!old->is_map)
        return SEQFS_OK;
    TRY(table_index_tail(self->table, old->number, &tails->data.since_indexed, error));
    AUTO_SEQ_FILE index = {0};
    TRY(seq_file_open(old->index, &index, error));
    TRY(find_tail(&index, &tails->index, error));
    SWAP(made->index.header, index.header);
    TRY(layout_create(&self->layout, FILE_NEW_INDEX, old->index, &made->index.io, error));
    source all = io_source(index.io, 0, index.size);
    return source_drain(&all, io_sink(&(io_appender){made->index.io, 0}), error);
}

/* NOT_FOUND when there is no way to append, so that only a merge will do. */
static seqfs_status stage_records(store *self, const plan *todo, const part *old, bool appends, staged_data *out,
                                  seqfs_error *error) {
    *out = (staged_data){.has_store = needs_store(self, todo, !appends), .is_append = appends};
    __attribute__((cleanup(part_writer_clear))) part_writer made = {self->view.context, .level = self->options.level};
    part_tails tails = {0};
    TRY(appends ? start_append(self, old, &made, &tails, error) : start_merge(self, old, &made, error));
    TRY(layout_create(&self->layout, FILE_NEW_DATA, old->data.io, &out->file, error));
    made.data.io = io_file_ref(out->file);
    made.hints = out->hint_list = out->has_store ? start_hints(self, old, out) : NULL;
    TRY(part_writer_open(&made, appends ? &tails : NULL, error));
    AUTO_STEP_WRITER steps = {0};
    TRY(step_writer_start(&steps, self, todo, error));
    steps.to = made.data.writer;
    TRY(step_writer_write_part(&steps, old, appends, error));
    TRY(seq_writer_finish(made.data.writer, error));
    if (seq_writer_wrote_sync_in_record(made.data.writer))
        return NOT_FOUND;
    out->size = seq_writer_size(made.data.writer) - (appends ? old->data.size : 0);
    if (appends)
        hint_list_end_append(out->hint_list, io_source(out->file, 0, out->size));
    else
        hint_list_end_part(out->hint_list, &made.data.header, out->size);
    SWAP(out->header, made.data.header);
    out->hints = hint_list_finish(out->hint_list);
    TRY(io_sync(out->file, error));
    return made.index.io ? io_sync(made.index.io, error) : SEQFS_OK;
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
    /* An append is written twice, so an empty archive is cheaper to replace. */
    if (todo->parts.items[old->number] == PART_GROWS && self->data_info.links <= 1 && !part_is_empty(old))
        RETURN_IF_FOUND(stage_records(self, todo, old, true, out, error));
    staged_data_free(out);
    return stage_records(self, todo, old, false, out, error);
}

seqfs_status open_in_place(const layout *files, archive_file which, io_file *ours, io_info *info, io_file **out,
                           seqfs_error *error) {
    AUTO(io_file) *file = NULL;
    io_info expected;
    if (layout_open_side_file(files, which, IO_WRITE, &file, error) != SEQFS_OK || !file)
        return SEQFS_OK;
    TRY(io_stat(ours, &expected, error));
    TRY(io_stat(file, info, error));
    if (io_same_file(&expected, info) && info->links == 1)
        *out = STEAL(file);
    return SEQFS_OK;
}

seqfs_status stage_journal(store *self, plan *todo, const archive_state *state, journal *out, seqfs_error *error) {
    TRY(store_start_journal(self, 0, state, &todo->numbering, out, error));
    FOR_ITEMS (special, &todo->specials)
        if (special->stays_pending)
            TRY(restate_whole(self, special->file, out, &special->edit, error));
    return io_sync(out->io, error);
}
