#include "table/sorted_reader.h"

struct sorted_reader {
    table_cursor at; /* with a reference to its table */
    buffer from;
    bool just_that_key;
    bool keys_only;
    bool must_advance;
    bool began_by_index;
    bool ended;
    record_head head;
    seq_value value;
};

seqfs_status sorted_reader_open(table *records, bytes from, bool just_that_key, bool keys_only, sorted_reader **out,
                                seqfs_error *error) {
    AUTO(sorted_reader) *self = calloc(1, sizeof *self);
    if (!self)
        return fail_memory(error);
    *self =
        (sorted_reader){table_cursor_of(table_ref(records)), .just_that_key = just_that_key, .keys_only = keys_only};
    TRY(buffer_set(&self->from, from, error));
    TRY(table_cursor_seek(&self->at, entry_id_first(from), error));
    self->began_by_index = self->at.order->indexed;
    *out = STEAL(self);
    return SEQFS_OK;
}

void sorted_reader_close(sorted_reader *self) {
    if (!self)
        return;
    seq_value_close(&self->value);
    record_head_free(&self->head);
    buffer_free(&self->from);
    table_cursor_free(&self->at);
    table_unref(self->at.table);
    free(self);
}

/* A sort key does not give the stored one back, since equal keys can differ in their bytes. */
static seqfs_status read_record(sorted_reader *self, bytes sort_key, archive_record *out, seqfs_error *error) {
    const seq_place *place = &self->at.ref.place;
    const part *from = table_part(self->at.table, place->part);
    *out = (archive_record){.sort_key = sort_key,
                            .part = place->part,
                            .offset = place->offset,
                            .end = seq_place_end(place),
                            .from = from,
                            .place = place};
    TRY(table_cursor_read_head(&self->at,
                               self->keys_only       ? HEAD_ONLY
                               : self->just_that_key ? HEAD_AND_VALUE
                                                     : HEAD_AND_BEYOND,
                               &self->head, error));
    out->key = self->head.key;
    if (self->keys_only)
        return SEQFS_OK;
    AUTO_VALUE before = self->value; /* so that its block stays */
    TRY(seq_value_open(&from->values, place, &self->head.stored, &self->value, error));
    if (self->value.cached && from->data.header.format.mode == SEQ_RECORD) /* it is read once, and whole */
        cache_retire(self->value.cached);
    out->value = self->value.data;
    return SEQFS_OK;
}

/* A catalog does not say where among the keys the records are that its scan had to skip. */
seqfs_status sorted_reader_end(sorted_reader *self, seqfs_error *error) {
    const char *path = table_part(self->at.table, 0)->data.io->path;
    self->ended = true;
    if (self->began_by_index && table_was_misled(self->at.table))
        return fail(error, SEQFS_ERR_DAMAGED,
                    "%s: some keys are out of order, so records may have been missed; read it again", path);
    if (table_get_order(self->at.table)->damaged)
        return fail(error, SEQFS_ERR_DAMAGED, "%s: is damaged, so records may be missing", path);
    return SEQFS_END;
}

seqfs_status sorted_reader_next(sorted_reader *self, archive_record *out, seqfs_error *error) {
    *out = (archive_record){0};
    if (self->ended)
        return SEQFS_END;
    TRY(context_check(table_part(self->at.table, 0)->view->context, error));
    if (self->must_advance)
        TRY(table_cursor_advance(&self->at, error));
    self->must_advance = false;
    TRY(merge_cursor_take_damage(&self->at.at, error));
    const entry *item = merge_cursor_entry(&self->at.at);
    if (!item || (self->just_that_key && !bytes_equal(item->id.key, buffer_bytes(&self->from))))
        return sorted_reader_end(self, error);
    self->must_advance = true;
    RETURN_IF_FOUND(read_record(self, item->id.key, out, error));
    self->must_advance = false;
    return sorted_reader_next(self, out, error);
}
