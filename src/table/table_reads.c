/* What a table does for the reading of one record: its size, the check of its hint, and work ahead. */
#include "base/checksum.h"
#include "format/output.h"
#include "table/internal.h"

#include <inttypes.h>

/* NULL for a record that its offset and its slot would not tell from every other. */
static _Atomic uint64_t *size_slot(table *self, const seq_place *place) {
    if (table_part(self, place->part)->data.header.format.mode == SEQ_BLOCK || place->part >= COUNT_OF(self->sizes) ||
        place->offset >> (64 - SIZE_BITS))
        return NULL;
    uint64_t hash = place->offset * 0x9e3779b97f4a7c15U >> (64 - SLOT_BITS);
    return &self->sizes[(hash + place->part) % COUNT_OF(self->sizes)];
}

seqfs_status table_record_size(table *self, const record_ref *ref, uint64_t *size, seqfs_error *error) {
    const seq_place *place = &ref->place;
    if ((*size = ref->size) != SIZE_UNKNOWN)
        return SEQFS_OK;
    _Atomic uint64_t *slot = size_slot(self, place);
    uint64_t known = slot ? atomic_load_explicit(slot, memory_order_relaxed) : 0;
    if (known >> SIZE_BITS == place->offset) {
        *size = known % (1 << SIZE_BITS);
        return SEQFS_OK;
    }
    TRY(contents_size(table_part(self, place->part), place, NULL, size, error));
    if (slot && *size < 1 << SIZE_BITS)
        atomic_store_explicit(slot, place->offset << SIZE_BITS | *size, memory_order_relaxed);
    return SEQFS_OK;
}

bool table_had_hints(const table *self) {
    return self->had_hints;
}

static uint64_t stamp_of(const seq_place *place, bytes key) {
    uint8_t room[RECORD_REF_LIMIT];
    return checksum(key, checksum(record_ref_store(&(record_ref){.place = *place}, room), 0)) | 1;
}

void table_prepare(table *self, const bytes *key, const seq_place *place) {
    const part *from = table_part(self, place->part);
    AUTO_RECORD_HEAD head = {.stored = io_source(from->data.io, seq_place_stored(place), place->stored_size)};
    seqfs_error ignored; /* the read will meet it again */
    if (from->data.header.format.mode == SEQ_NONE ||
        (self->had_hints && record_head_read(&head, from, place, key, HEAD_AND_VALUE, &ignored) != SEQFS_OK))
        return;
    seq_value_decode_ahead(&from->values, place, head.stored);
    if (self->had_hints && key)
        self->prepared = stamp_of(place, *key);
}

void table_prepare_next(table *self, uint32_t part_number, uint64_t offset) {
    const part *from = table_part(self, part_number);
    AUTO_SCANNER scan = scanner_of_trial(&from->data, offset);
    AUTO_BUFFER scratch = {0};
    seq_record next;
    bytes key;
    seqfs_error ignored;
    if (from->data.header.format.mode != SEQ_RECORD ||
        part_next(from, &scan, &scratch, &next, &key, &ignored) != SEQFS_OK)
        return;
    self->prepared = stamp_of(&next.place, key);
    seq_value_decode_ahead(&from->values, &next.place, scanner_stored(&scan, &next.place));
}

seqfs_status table_refute_hint(table *self, const seq_place *place, seqfs_error *error) {
    error_set(error, SEQFS_ERR_DAMAGED, EIO, "%s: the record at byte %" PRIu64 " is no longer the one that was written",
              table_part(self, place->part)->data.io->path, place->offset);
    seqfs_error cause = *error;
    TRY(table_rescan(self, error));
    return (*error = cause).status;
}

seqfs_status table_check_end(table *self, size_t number, seqfs_error *error) {
    const seq_file *file = &table_part(self, number)->data;
    if (!table_get_order(self)->hinted || table_part(self, number)->is_map)
        return SEQFS_OK;
    seq_tail tail;
    seqfs_status status = seq_tail_read(file, &tail, error);
    if (status == SEQFS_OK && !tail.marker_end && file->size > MARKER_INTERVAL) /* an append then starts with one */
        return SEQFS_OK;
    uint64_t start = tail.marker_end ? tail.marker_end - MARKER_SIZE : seq_file_start(file);
    AUTO_SCANNER scan = scanner_of(file, start, file->size);
    while (status == SEQFS_OK)
        status = scanner_next(&scan, &(seq_record){0}, error);
    return status == SEQFS_END ? SEQFS_OK : status == SEQFS_ERR_DAMAGED ? table_rescan(self, error) : status;
}

seqfs_status table_check_place(table *self, const entry_id *id, seq_place *place, record_head *out,
                               seqfs_error *error) {
    if (id && self->prepared && self->prepared == stamp_of(place, id->key)) {
        out->stored = io_source(table_part(self, place->part)->data.io, seq_place_stored(place), place->stored_size);
        return SEQFS_OK;
    }
    seqfs_status status =
        record_head_read(out, table_part(self, place->part), place, id ? &id->key : NULL, HEAD_AND_VALUE, error);
    if (status != SEQFS_ERR_CONFLICT)
        return status;
    TRY(table_rescan(self, error));
    AUTO_TABLE_CURSOR at = table_cursor_of(self);
    if (id)
        TRY(table_cursor_seek(&at, *id, error));
    if (!id || !merge_cursor_entry(&at.at) || entry_id_compare(at.at.current.id, *id) != 0)
        return table_refute_hint(self, place, error);
    *place = at.ref.place;
    return table_cursor_read_head(&at, HEAD_AND_VALUE, out, error);
}
