#include "store/commit/steps.h"

#include "store/commit/precompress.h"
#include "store/nodes/hold.h"
#include "writable/encode.h"

#include <inttypes.h>

#define POSITION_SIZE (4 + 8 + 4 + 1)

seqfs_status step_position(const record_step *step, bytes key, buffer *out, seqfs_error *error) {
    uint8_t position[POSITION_SIZE];
    store_be(position, step->part, 4);
    store_be(position + 4, step->offset, 8);
    store_be(position + 12, step->index, 4);
    position[16] = (uint8_t)step->action;
    TRY(buffer_set(out, bytes_of(position, sizeof position), error));
    buffer_put(out, key);
    return buffer_check(out, error);
}

static seqfs_status read_step(step_writer *self, seqfs_error *error) {
    const bulk_records *stream = self->plan->stream;
    if (!stream) {
        if ((self->ended = self->steps_read == self->plan->steps.count))
            return SEQFS_OK;
        self->step = self->plan->steps.items[self->steps_read++];
        self->step_key = full_node_id(self->step.file).key;
        return SEQFS_OK;
    }
    bytes position;
    seqfs_status status = stream->next(stream->context, &position, error);
    if ((self->ended = status != SEQFS_OK))
        return status == SEQFS_END ? SEQFS_OK : status;
    self->step_key = bytes_after(position, POSITION_SIZE);
    self->step = (record_step){.part = (uint32_t)load_be(position.data, 4),
                               .offset = load_be(position.data + 4, 8),
                               .index = (uint32_t)load_be(position.data + 12, 4),
                               .action = (step_action)position.data[16]};
    return SEQFS_OK;
}

seqfs_status step_writer_start(step_writer *self, store *owner, const plan *todo, seqfs_error *error) {
    *self = (step_writer){owner, .plan = todo};
    if (todo->stream)
        TRY(todo->stream->rewind(todo->stream->context, error));
    return read_step(self, error);
}

void step_writer_free(step_writer *self) {
    buffer_free(&self->key);
}

static bool store_values_alike(const part *one, const part *other) {
    const seq_format *a = &one->data.header.format;
    const seq_format *b = &other->data.header.format;
    return a->mode == b->mode && (a->mode == SEQ_NONE || (a->mode == SEQ_RECORD && a->codec == b->codec));
}

/* Only a value in a block, or from a part that is compressed otherwise, has to be decoded. `old_key` is the
 * one that it has there, or NULL if that is not known. */
static seqfs_status copy_record(step_writer *self, const part *from, const bytes *old_key, bytes key,
                                const seq_place *place, source stored, seqfs_error *error) {
    TRY(part_check_place(from, place, error));
    if (store_values_alike(from, self->like)) {
        AUTO_BUFFER map = {0};
        value_reader_find_map(&from->values, old_key, place, &map);
        return seq_writer_add_stored(self->to, key, &stored, buffer_bytes(&map), error);
    }
    AUTO_VALUE value = {0};
    TRY(seq_value_open(&from->values, place, &stored, &value, error));
    return seq_writer_add(self->to, key, &value.data, error);
}

static seqfs_status write_file(step_writer *self, bytes key, full_node *file, seqfs_error *error) {
    const seq_place *place = &file->place;
    if (file->edit->origin) {
        const part *from = table_part(file->edit->origin, place->part);
        return copy_record(self, from, NULL, key, place,
                           io_source(from->data.io, seq_place_stored(place), place->stored_size), error);
    }
    source piece;
    if (store_values_alike(store_growing_part(self->store), self->like) &&
        precompress_find_piece(self->store, file, &piece))
        return seq_writer_add_stored(self->to, key, &piece, (bytes){0}, error);
    AUTO_FILE_RANGE contents = {0};
    AUTO_ENCODED_VALUE value = {0};
    TRY(store_load_file(self->store, &file->base, &contents, error));
    TRY(encode_contents(self->store->view.values, &contents.data, &value, error));
    return seq_writer_add(self->to, key, &value.data, error);
}

static seqfs_status write_step(step_writer *self, const bytes *old_key, seqfs_error *error) {
    const bulk_records *stream = self->plan->stream;
    if (stream)
        return stream->write(stream->context, old_key, self->to, error);
    if (old_key)
        return write_file(self, *old_key, self->step.file, error);
    buffer_clear(&self->key);
    TRY(key_from_sort(self->store->view.keys, self->step_key, &self->key, error));
    TRY(buffer_check(&self->key, error));
    return write_file(self, buffer_bytes(&self->key), self->step.file, error);
}

seqfs_status step_writer_take(step_writer *self, const bytes *old_key, seqfs_error *error) {
    if (self->step.action != STEP_DELETE)
        TRY(write_step(self, old_key, error));
    return read_step(self, error);
}

/* NULL after the last of the part that is being written anew. */
static const record_step *next_step(const step_writer *self) {
    return !self->ended && self->step.part == self->like->number ? &self->step : NULL;
}

static bool next_step_is_at(const step_writer *self, const seq_place *place) {
    const record_step *step = next_step(self);
    return step && step->offset == place->offset && step->index == place->index;
}

static seqfs_status write_inserts(step_writer *self, const seq_place *before, seqfs_error *error) {
    while (next_step_is_at(self, before) && next_step(self)->action == STEP_INSERT)
        TRY(step_writer_take(self, NULL, error));
    return SEQFS_OK;
}

static seqfs_status merge_record(step_writer *self, scanner *scan, const seq_record *record, seqfs_error *error) {
    const seq_place *place = &record->place;
    TRY(write_inserts(self, place, error));
    if (!next_step_is_at(self, place) || next_step(self)->action != STEP_DELETE)
        TRY(part_check_place(self->like, place, error));
    if (next_step_is_at(self, place))
        return step_writer_take(self, &record->key, error);
    bool block_is_untouched = !next_step(self) || next_step(self)->offset != place->offset;
    if (self->like->data.header.format.mode != SEQ_BLOCK || place->index != 0 || !block_is_untouched)
        return copy_record(self, self->like, &record->key, record->key, place, scanner_stored(scan, place), error);
    uint64_t start = place->offset + MARKER_SIZE;
    AUTO_BUFFER map = {0};
    if (scan->block_count == 1)
        value_reader_find_map(&self->like->values, &record->key, place, &map);
    stored_block block = {&self->like->data,  place->offset,
                          record->key,        scan->block_count,
                          buffer_bytes(&map), window_source(&scan->window, start, seq_place_end(place) - start)};
    scanner_skip_block(scan);
    return seq_writer_add_block(self->to, block, error);
}

static seqfs_status merge_old_records(step_writer *self, seqfs_error *error) {
    AUTO_SCANNER scan = scanner_of_file(&self->like->data);
    seq_record record;
    seqfs_status status;
    while ((status = scanner_next(&scan, &record, error)) == SEQFS_OK) {
        record.place.part = self->like->number;
        TRY(merge_record(self, &scan, &record, error));
    }
    return status == SEQFS_END ? SEQFS_OK : status;
}

seqfs_status step_writer_write_part(step_writer *self, const part *old, bool only_end, seqfs_error *error) {
    self->like = old;
    if (!only_end)
        TRY(merge_old_records(self, error));
    TRY(write_inserts(self, &(seq_place){.offset = AT_END}, error));
    if (next_step(self))
        return fail(error, SEQFS_ERR_DAMAGED, "%s: has no record at byte %" PRIu64 " any more", old->data.io->path,
                    next_step(self)->offset);
    return SEQFS_OK;
}

seqfs_status step_writer_copy(step_writer *self, const part *from, scanner *scan, const seq_record *record,
                              seqfs_error *error) {
    return copy_record(self, from, &record->key, record->key, &record->place, scanner_stored(scan, &record->place),
                       error);
}
