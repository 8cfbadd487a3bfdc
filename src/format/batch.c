#include "format/batch.h"

#include "format/segments.h"

#define RECORD_LIMIT ((uint64_t)INT32_MAX - 8) /* the largest array that Java allows */
#define VINT_OF_FOUR_BYTES 0x8c                /* Hadoop reads a vint that is longer than it has to be */

static seqfs_status encode_records(batch *self, seqfs_error *error) {
    bytes rest = buffer_bytes(&self->values);
    FOR_ITEMS (record, &self->records) {
        bytes value = bytes_first(rest, record->value_size);
        rest = bytes_after(rest, value.size);
        size_t before = self->encoded.size;
        if (record->stored)
            buffer_put(&self->encoded, value);
        else
            TRY(codec_encode(self->format->codec, self->level, value, &self->encoded, error));
        record->piece_size = (uint32_t)(self->encoded.size - before);
    }
    return buffer_check(&self->encoded, error);
}

static seqfs_status put_piece(batch *self, const buffer *raw, seqfs_error *error) {
    TRY(buffer_check(raw, error));
    AUTO_BUFFER piece = {0};
    TRY(codec_encode(self->format->codec, self->level, buffer_bytes(raw), &piece, error));
    buffer_put_str(&self->encoded, buffer_bytes(&piece));
    self->last_piece_size = piece.size;
    return buffer_check(&self->encoded, error);
}

/* All of a block that comes before its values. */
static seqfs_status encode_block_head(batch *self, seqfs_error *error) {
    AUTO_BUFFER key_sizes = {0};
    AUTO_BUFFER value_sizes = {0};
    for (size_t i = 0; i < self->records.count; i++) {
        buffer_put_vint(&key_sizes, self->records.items[i].key_size);
        buffer_put_vint(&value_sizes, self->records.items[i].value_size);
    }
    buffer_put_vint(&self->encoded, (int64_t)self->records.count);
    TRY(put_piece(self, &key_sizes, error));
    TRY(put_piece(self, &self->keys, error));
    return put_piece(self, &value_sizes, error);
}

static seqfs_status encode_block(batch *self, seqfs_error *error) {
    TRY(encode_block_head(self, error));
    return put_piece(self, &self->values, error);
}

static void encode(pool_job *job) {
    batch *self = (batch *)job;
    self->failure.status = (self->format->mode == SEQ_BLOCK ? encode_block : encode_records)(self, &self->failure);
}

static void batch_free(void *job) {
    batch *self = job;
    array_free(&self->records);
    buffer_free(&self->keys);
    buffer_free(&self->values);
    buffer_free(&self->encoded);
}

const job_kind batch_kind = {sizeof(batch), encode, batch_free};

static void clear(batch *self) {
    if (self->values.capacity > MIB)
        batch_free(self);
    self->records.count = 0;
    buffer_clear(&self->keys);
    buffer_clear(&self->values);
    buffer_clear(&self->encoded);
    self->raw_count = 0;
}

static seqfs_status add_record(batch *self, bytes key, uint64_t value_size, bool stored, seqfs_error *error) {
    TRY(array_push(&self->records, ((batch_record){(uint32_t)key.size, (uint32_t)value_size, .stored = stored}),
                   error));
    buffer_put(&self->keys, key);
    self->raw_count += !stored;
    return buffer_check(&self->keys, error);
}

seqfs_status batch_add(batch *self, bytes key, source *value, bool stored, seqfs_error *error) {
    TRY(add_record(self, key, value->left, stored, error));
    return source_append(value, (size_t)value->left, &self->values, error);
}

static seqfs_status check_size(bytes key, uint64_t value_size, seqfs_error *error) {
    if (key.size + value_size > RECORD_LIMIT)
        return fail_as(error, EFBIG, "a record must stay under 2 GiB");
    return SEQFS_OK;
}

seqfs_status batch_emit_stored(seq_output *out, bytes key, source *stored, value_notes notes, seqfs_error *error) {
    TRY(check_size(key, stored->left, error));
    uint8_t lengths[8];
    store_be(lengths, key.size + stored->left, 4);
    store_be(lengths + 4, key.size, 4);
    TRY(seq_output_begin(out, key, 1, error));
    seq_place place = {out->tail.size, (uint32_t)(sizeof lengths + key.size), .stored_size = (uint32_t)stored->left};
    TRY(seq_output_put(out, bytes_of(lengths, sizeof lengths), error));
    TRY(seq_output_put(out, key, error));
    if (place_listener_is_there(out->listener)) {
        uint8_t room[VALUE_HEAD_SIZE];
        if (!notes.head.size) {
            bytes start;
            TRY(seq_output_copy_start(out, stored, &start, error));
            notes.head = place_head_of(&out->header->format, source_of_bytes(start), room);
        }
        out->listener->hear(out->listener, key, &place, notes);
    }
    return seq_output_copy(out, stored, error);
}

static seqfs_status emit_records(batch *self, seq_output *out, seqfs_error *error) {
    bytes keys = buffer_bytes(&self->keys);
    bytes values = buffer_bytes(&self->values);
    bytes pieces = buffer_bytes(&self->encoded);
    FOR_ITEMS (record, &self->records) {
        source piece = source_of_bytes(bytes_first(pieces, record->piece_size));
        value_notes notes = {.head = bytes_first(values, record->stored ? 0 : record->value_size)};
        TRY(batch_emit_stored(out, bytes_first(keys, record->key_size), &piece, notes, error));
        keys = bytes_after(keys, record->key_size);
        values = bytes_after(values, record->value_size);
        pieces = bytes_after(pieces, record->piece_size);
    }
    return SEQFS_OK;
}

/* The piece with the values starts `values_at` bytes behind the marker. */
static void tell_of_block(const batch *self, place_listener *listener, uint64_t offset, size_t values_at,
                          uint64_t piece_size, bytes map) {
    if (!place_listener_is_there(listener))
        return;
    seq_place place = {offset, (uint32_t)(MARKER_SIZE + values_at), .stored_size = (uint32_t)piece_size};
    const batch_record *records = self->records.items;
    bytes keys = buffer_bytes(&self->keys);
    for (size_t i = 0; i < self->records.count; i++)
        place.values_size += records[i].value_size;
    for (; place.index < self->records.count; place.index++) {
        place.value_at += place.value_size;
        place.value_size = records[place.index].value_size;
        listener->hear(listener, bytes_first(keys, records[place.index].key_size), &place, (value_notes){.map = map});
        keys = bytes_after(keys, records[place.index].key_size);
    }
}

static seqfs_status emit_block(batch *self, seq_output *out, seqfs_error *error) {
    tell_of_block(self, out->listener, out->tail.size, self->encoded.size - self->last_piece_size,
                  self->last_piece_size, (bytes){0});
    bytes first_key = bytes_first(buffer_bytes(&self->keys), self->records.items->key_size);
    TRY(seq_output_begin(out, first_key, self->records.count, error));
    return seq_output_put(out, buffer_bytes(&self->encoded), error);
}

seqfs_status batch_emit(batch *self, seq_output *out, seqfs_error *error) {
    TRY(error_repeat(&self->failure, error));
    TRY(self->format->mode == SEQ_BLOCK ? emit_block(self, out, error) : emit_records(self, out, error));
    clear(self);
    return SEQFS_OK;
}

/* Makes `encoded` all that comes before the piece of the only record. Its own size does not depend on the piece's. */
static seqfs_status encode_large_head(batch *self, uint64_t piece_size, seqfs_error *error) {
    buffer_clear(&self->encoded);
    if (self->format->mode == SEQ_BLOCK) {
        TRY(encode_block_head(self, error));
        buffer_put_u8(&self->encoded, VINT_OF_FOUR_BYTES);
        buffer_put_be(&self->encoded, piece_size, 4);
    } else {
        buffer_put_be(&self->encoded, self->keys.size + piece_size, 4);
        buffer_put_be(&self->encoded, self->keys.size, 4);
        buffer_put(&self->encoded, buffer_bytes(&self->keys));
    }
    return buffer_check(&self->encoded, error);
}

/* The piece is written first, behind room for the head that gives its size. */
seqfs_status batch_emit_large(batch *self, pool *workers, seq_output *out, bytes key, source *value,
                              seqfs_error *error) {
    TRY(check_size(key, value->left, error));
    TRY(add_record(self, key, value->left, false, error));
    TRY(encode_large_head(self, 0, error));
    uint64_t marker_at = out->tail.size;
    TRY(seq_output_begin(out, key, 1, error));
    AUTO(io_file) *file = NULL;
    uint64_t start;
    TRY(seq_output_lend(out, &file, &start, error));
    uint64_t piece_at = start + self->encoded.size;
    io_appender written = {file, piece_at};
    AUTO_BUFFER map = {0};
    TRY(segments_encode(self->format->codec, self->level, workers, value, io_sink(&written), &map, error));
    source piece = io_source(file, piece_at, written.offset - piece_at);
    TRY(check_size(key, piece.left, error));
    TRY(encode_large_head(self, piece.left, error));
    TRY(io_write_at(file, start, buffer_bytes(&self->encoded), error));
    if (self->format->mode == SEQ_BLOCK) {
        tell_of_block(self, out->listener, marker_at, self->encoded.size, piece.left, buffer_bytes(&map));
    } else if (place_listener_is_there(out->listener)) {
        uint8_t room[VALUE_HEAD_SIZE];
        seq_place place = {out->tail.size, (uint32_t)self->encoded.size, .stored_size = (uint32_t)piece.left};
        out->listener->hear(out->listener, key, &place,
                            (value_notes){place_head_of(self->format, piece, room), buffer_bytes(&map)});
    }
    clear(self);
    return seq_output_take_back(out, file, written.offset - start, error);
}
