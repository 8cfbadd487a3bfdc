#include "tasks/writer.h"

#include "base/advice.h"
#include "io/scratch.h"
#include "table/runs/sorter.h"
#include "tasks/privacy.h"
#include "tasks/watched.h"

/* Smaller records travel through the sorter, so that they are only ever read in order. Larger ones are worth a seek. */
#define CARRIED_LIMIT (48 * KIB)
#define PART_NUMBER_SIZE 4 /* big-endian at the start of the sorter's keys */

enum {
    IS_STORED = 1,
    IS_SPILLED = 2
};

struct record_writer {
    const io_address *at;
    archive_spec spec;
    const view *view;
    io_info directory_like; /* from privacy_begin */
    builder *builder;       /* with a sorter, only once the adding has ended */
    uint64_t records;

    /* For sorting: */
    sorter *sorter;
    uint32_t part;
    bool has_keys; /* that are not empty */
    uint64_t sorted_bytes;
    io_appender spill; /* has the larger records */
    buffer key;
    buffer payload;
};

static seqfs_status start_builder(record_writer *self, seqfs_error *error) {
    return builder_open(self->at->parent, self->at->name, &self->spec, &self->builder, error);
}

seqfs_status record_writer_open(const record_writer_options *options, record_writer **out, seqfs_error *error) {
    AUTO(record_writer) *self = malloc(sizeof *self);
    if (!self)
        return fail_memory(error);
    *self = (record_writer){options->at, *options->spec, .view = options->view};
    TRY(privacy_begin(self->at, options->original, &self->directory_like, &self->spec.withheld, error));
    if (options->sorts)
        TRY(io_scratch(&self->spill.file, error));
    TRY(options->sorts ? sorter_open(SORTER_MEMORY, &self->sorter, error) : start_builder(self, error));
    *out = STEAL(self);
    return SEQFS_OK;
}

void record_writer_close(record_writer *self) {
    if (!self)
        return;
    builder_close(self->builder);
    sorter_close(self->sorter);
    io_file_unref(self->spill.file);
    buffer_free(&self->key);
    buffer_free(&self->payload);
    free(self);
}

seqfs_status record_writer_seek_part(record_writer *self, uint32_t number, seqfs_error *error) {
    self->part = number;
    return self->builder ? builder_seek_part(self->builder, number, error) : SEQFS_OK;
}

static seqfs_status write_record(record_writer *self, bytes key, source *value, const bytes *stored,
                                 seqfs_error *error) {
    TRY(builder_make_room(self->builder, error));
    seq_writer *to = builder_writer(self->builder);
    return stored ? seq_writer_add_stored(to, key, value, *stored, error) : seq_writer_add(to, key, value, error);
}

static seqfs_status add_to_sorter(record_writer *self, bytes key, bytes sort_key, source *value, const bytes *stored,
                                  seqfs_error *error) {
    uint8_t number[PART_NUMBER_SIZE];
    if (spec_hashes_keys(&self->spec))
        TRY(hashed_part(self->view->keys, key, self->spec.parts, &self->part, error));
    store_be(number, self->part, sizeof number);
    TRY(buffer_set(&self->key, bytes_of(number, sizeof number), error));
    if (archive_spec_part(&self->spec, self->part).container == CONTAINER_MAP && view_knows_order(self->view))
        buffer_put(&self->key, sort_key);
    TRY(buffer_check(&self->key, error));
    self->has_keys = self->has_keys || sort_key.size;

    bool spilled = key.size + value->left > CARRIED_LIMIT;
    self->sorted_bytes += value->left;
    buffer_clear(&self->payload);
    buffer_put_u8(&self->payload, (stored ? IS_STORED : 0) | (spilled ? IS_SPILLED : 0));
    buffer_put_vint(&self->payload, (int64_t)key.size);
    buffer_put_vint(&self->payload, (int64_t)value->left);
    if (spilled) {
        buffer_put_vint(&self->payload, (int64_t)self->spill.offset);
        buffer_put(&self->payload, stored ? *stored : (bytes){0});
        TRY(buffer_check(&self->payload, error));
    }
    sink to = spilled ? io_sink(&self->spill) : sink_of_buffer(&self->payload);
    TRY(sink_write(to, key, error));
    TRY(source_drain(value, to, error));
    entry_id id = {buffer_bytes(&self->key), (int64_t)self->records};
    return sorter_add(self->sorter, (entry){id, buffer_bytes(&self->payload)}, error);
}

seqfs_status record_writer_add_block(record_writer *self, stored_block block, seqfs_error *error) {
    watched bytes_in = {self->spec.context, block.bytes, false};
    block.bytes = watched_source(&bytes_in);
    TRY(builder_make_room(self->builder, error));
    self->records += block.count;
    return seq_writer_add_block(builder_writer(self->builder), block, error);
}

uint64_t record_writer_room(const record_writer *self) {
    return self->sorter || self->spec.part_size ? 0 : seq_writer_room(builder_writer(self->builder));
}

seqfs_status record_writer_add_adjacent(record_writer *self, uint64_t count, source records, seqfs_error *error) {
    self->records += count;
    return seq_writer_add_adjacent(builder_writer(self->builder), &records, error);
}

seqfs_status record_writer_add(record_writer *self, bytes key, bytes sort_key, source *value, const bytes *stored,
                               seqfs_error *error) {
    watched bytes_in = {self->spec.context, *value, false};
    source from = watched_source(&bytes_in);
    TRY(context_check(bytes_in.context, error));
    TRY(self->sorter ? add_to_sorter(self, key, sort_key, &from, stored, error)
                     : write_record(self, key, &from, stored, error));
    self->records++;
    return SEQFS_OK;
}

static seqfs_status write_sorted(record_writer *self, const entry *item, seqfs_error *error) {
    parser in = parser_of(item->payload);
    uint8_t flags = parser_u8(&in);
    size_t key_size = (size_t)parser_vint(&in);
    uint64_t size = key_size + (uint64_t)parser_vint(&in);
    watched held = {self->spec.context, source_of_bytes(in.rest), true};
    bytes map = {0};
    if (flags & IS_SPILLED) {
        held.from = io_source(self->spill.file, (uint64_t)parser_vint(&in), size);
        map = in.rest;
    }
    buffer_clear(&self->key);
    TRY(source_append(&held.from, key_size, &self->key, error));
    TRY(context_check(held.context, error));
    TRY(builder_seek_part(self->builder, (uint32_t)load_be(item->id.key.data, PART_NUMBER_SIZE), error));
    source value = watched_source(&held);
    return write_record(self, buffer_bytes(&self->key), &value, flags & IS_STORED ? &map : NULL, error);
}

static seqfs_status write_all_sorted(record_writer *self, seqfs_error *error) {
    const runfile *sorted;
    TRY(sorter_finish(self->sorter, &sorted, error));
    context_begin(self->spec.context, "writing", self->sorted_bytes);
    TRY(start_builder(self, error));
    AUTO_MERGE_CURSOR at = merge_cursor_of(runfile_runs(sorted));
    TRY(merge_cursor_rewind(&at, error));
    for (const entry *item; (item = merge_cursor_entry(&at));) {
        TRY(write_sorted(self, item, error));
        TRY(merge_cursor_advance(&at, error));
    }
    return SEQFS_OK;
}

seqfs_status record_writer_finish(record_writer *self, const runfile *entries, seqfs_result *out, seqfs_error *error) {
    if (self->sorter)
        TRY(write_all_sorted(self, error));
    TRY(context_check(self->spec.context, error));
    TRY(builder_finish(self->builder, entries, entries ? schema_identity(self->view->keys) : NULL, error));
    privacy_apply(self->at, &self->directory_like);
    if (self->sorter && spec_hashes_keys(&self->spec) && self->records > 1 && !self->has_keys)
        context_warn(self->spec.context, SEQFS_OK,
                     "%s: all its records are in one part, since their keys are empty and the hash goes by the "
                     "keys" ADVISE_PART_SIZE,
                     self->at->path);
    out->records = self->records;
    out->bytes_out = builder_size(self->builder);
    return SEQFS_OK;
}
