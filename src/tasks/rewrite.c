#include "tasks/rewrite.h"

#include "archive/scan/reader.h"
#include "store/attributes.h"
#include "table/catalog/hint_maps.h"
#include "table/runs/sorter.h"

#define PARALLEL_FROM (256 * KIB) /* in a smaller part, handing records to other threads costs more than it gains */
#define SMALL_RECORD KIB          /* reading it a second time costs less than adding it by itself */

void rewriter_free(rewriter *self) {
    record_writer_close(STEAL(self->writer));
    joined_attributes_close(STEAL(self->joined));
    runfile_close(STEAL(self->attributes));
    buffer_free(&self->last_key);
}

seqfs_status rewriter_start_pass(rewriter *self, uint64_t total, seqfs_error *error) {
    rewriter_free(self);
    self->source = 0;
    self->bytes_in = 0;
    self->to.sorts = self->to.sorts || spec_hashes_keys(self->to.spec);
    context_begin(self->to.spec->context, self->to.sorts ? "sorting" : "writing", total);
    if (self->joins_attributes)
        TRY(joined_attributes_open(self->to.spec->context, SORTER_MEMORY / 2, &self->joined, error));
    return record_writer_open(&self->to, &self->writer, error);
}

/* Sound small records that lie end to end, and wait to be copied as one. */
typedef struct adjacent_records {
    const part *from;
    uint64_t start;
    uint64_t end;
    uint64_t limit; /* for the start of the last one */
    uint64_t count;
} adjacent_records;

/* The copying of some parts. A block that can stay as it is waits until all its records have been seen to be sound. */
typedef struct copying {
    rewriter *owner;
    map_finder *maps; /* not for the reader, which has to check whole pieces */
    const seq_format *keep_stored;
    bool checks_order;
    archive_record block; /* its first sound record; the key is in `first_key` */
    uint32_t sound_count;
    buffer first_key;
    buffer block_map;
    adjacent_records waiting;
} copying;

static void copying_free(copying *self) {
    buffer_free(&self->first_key);
    buffer_free(&self->block_map);
}

static seqfs_status add_record(const copying *self, archive_record *record, seqfs_error *error) {
    AUTO_BUFFER found = {0};
    if (record->stored)
        self->maps->find(self->maps, &record->key, record->place, &found);
    bytes map = buffer_bytes(&found);
    return record_writer_add(self->owner->writer, record->key, record->sort_key, &record->value,
                             record->stored ? &map : NULL, error);
}

static seqfs_status add_sound_part_of_block(const copying *self, seqfs_error *error) {
    const archive_record *block = &self->block;
    AUTO(reader) *again = NULL;
    TRY(reader_open_parts(block->from, 1, &(reader_options){true, block->offset, block->offset + 1, .checks = true},
                          &again, error));
    for (uint32_t left = self->sound_count; left;) {
        archive_record record;
        seqfs_status status = reader_next(again, &record, error);
        if (status == SEQFS_ERR_DAMAGED)
            continue;
        TRY(status == SEQFS_END ? fail_as(error, ESTALE, "%s: has changed", block->from->data.io->path) : status);
        TRY(add_record(self, &record, error));
        left--;
    }
    return SEQFS_OK;
}

static seqfs_status end_block(copying *self, seqfs_error *error) {
    const archive_record *block = &self->block;
    if (!self->sound_count)
        return SEQFS_OK;
    const seq_file *file = &block->from->data;
    stored_block whole = {file,
                          block->offset,
                          buffer_bytes(&self->first_key),
                          block->block_count,
                          buffer_bytes(&self->block_map),
                          io_source(file->io, block->offset + MARKER_SIZE, block->end - block->offset - MARKER_SIZE)};
    TRY(self->sound_count == block->block_count ? record_writer_add_block(self->owner->writer, whole, error)
                                                : add_sound_part_of_block(self, error));
    self->sound_count = 0;
    return SEQFS_OK;
}

static bool is_small(const archive_record *record) {
    return record->end - record->offset <= SMALL_RECORD;
}

static bool extend_adjacent(adjacent_records *self, const archive_record *record) {
    if (record->from != self->from || record->offset != self->end || self->end >= self->limit || !is_small(record))
        return false;
    self->end = record->end;
    self->count++;
    return true;
}

static seqfs_status end_adjacent(copying *self, seqfs_error *error) {
    adjacent_records ended = self->waiting;
    self->waiting = (adjacent_records){0};
    if (!ended.count)
        return SEQFS_OK;
    return record_writer_add_adjacent(self->owner->writer, ended.count,
                                      io_source(ended.from->data.io, ended.start, ended.end - ended.start), error);
}

static seqfs_status add_and_start_adjacent(copying *self, archive_record *record, seqfs_error *error) {
    TRY(add_record(self, record, error));
    if (record->from->data.header.format.mode == SEQ_NONE && !self->owner->joined)
        self->waiting = (adjacent_records){record->from, record->end, record->end,
                                           record->end + record_writer_room(self->owner->writer), 0};
    return SEQFS_OK;
}

static bool can_keep_block(const copying *self, const archive_record *record) {
    const seq_format *wanted = self->keep_stored;
    return record->block_count && wanted && wanted->mode == SEQ_BLOCK && !self->owner->to.sorts &&
           wanted->codec == record->from->data.header.format.codec;
}

static seqfs_status check_order(rewriter *self, bytes sort_key, seqfs_error *error) {
    if (bytes_compare(buffer_bytes(&self->last_key), sort_key) <= 0)
        return buffer_set(&self->last_key, sort_key, error);
    self->to.sorts = true;
    return START_OVER;
}

static seqfs_status take_record(copying *self, archive_record *record, seqfs_error *error) {
    rewriter *owner = self->owner;
    if (extend_adjacent(&self->waiting, record))
        return SEQFS_OK;
    TRY(end_adjacent(self, error));
    if (record->from != self->block.from || record->offset != self->block.offset)
        TRY(end_block(self, error));
    if (self->checks_order)
        TRY(check_order(owner, record->sort_key, error));
    if (owner->joined)
        TRY(joined_attributes_add_record(owner->joined, record->sort_key, error));
    if (!can_keep_block(self, record))
        return add_and_start_adjacent(self, record, error);
    if (self->sound_count++)
        return SEQFS_OK;
    self->block = *record;
    buffer_clear(&self->block_map);
    if (record->block_count == 1)
        self->maps->find(self->maps, &record->key, record->place, &self->block_map);
    return buffer_set(&self->first_key, record->key, error);
}

static seqfs_status pass_records(copying *self, reader *records, seqfs_error *error) {
    rewriter *owner = self->owner;
    archive_record record;
    for (uint64_t done = 0;; done = record.done) {
        seqfs_status status = reader_next(records, &record, error);
        if (status == SEQFS_END)
            TRY(end_adjacent(self, error));
        if (status != SEQFS_OK && status != SEQFS_ERR_DAMAGED)
            return status == SEQFS_END ? end_block(self, error) : status;
        TRY(status == SEQFS_OK
                ? take_record(self, &record, error)
                : losses_add_damage(owner->losses, owner->source, &record, owner->to.spec->context, error));
        TRY(context_advance(owner->to.spec->context, record.done - MIN(done, record.done), error));
    }
}

static seqfs_status copy_parts(rewriter *self, map_finder *maps, const part *parts, size_t count, uint32_t into,
                               seqfs_error *error) {
    part_spec wanted = archive_spec_part(self->to.spec, into);
    /* Whoever wrote a single MapFile knew the order. */
    if (wanted.container == CONTAINER_MAP && !view_knows_order(parts->view) &&
        (!parts->is_map || count > 1 || self->source))
        return spec_refuse_order(parts->data.io->path, wanted.format.key_class, error);
    if (self->to.spec->each) {
        TRY(record_writer_seek_part(self->writer, into, error));
        buffer_clear(&self->last_key);
    }
    __attribute__((cleanup(copying_free))) copying state = {
        self, maps, .keep_stored = self->to.spec->level == CODEC_DEFAULT_LEVEL ? &wanted.format : NULL,
        .checks_order = !self->to.sorts && wanted.container == CONTAINER_MAP && view_knows_order(self->to.view)};
    reader_options how = {
        .checks = true, .parallel = count > 1 || parts->data.size > PARALLEL_FROM, .keep_stored = state.keep_stored};
    AUTO(reader) *records = NULL;
    TRY(reader_open_parts(parts, count, &how, &records, error));
    return pass_records(&state, records, error);
}

static seqfs_status copy_records(rewriter *self, const seq_archive *from, seqfs_error *error) {
    const part *next = archive_part(from, 0);
    const snapshot *files = &from->snapshot;
    AUTO_HINT_MAPS maps = hint_maps_of((hint_source){files->attrs, files->attrs_size}, &files->parts);
    if (!self->to.spec->each)
        return copy_parts(self, &maps.finder, next, archive_part_count(from), 0, error);
    for (uint32_t number = 0; number < self->to.spec->parts; number++)
        if (!from->job_parts.items[number].is_lost)
            TRY(copy_parts(self, &maps.finder, next++, 1, number, error));
    return SEQFS_OK;
}

static bool has_attributes(const seq_archive *from) {
    return snapshot_has_attrs(&from->snapshot) && !from->options.no_attrs;
}

/* Leaves `*out` NULL when there are none that can be used. */
static seqfs_status open_attributes(const seq_archive *from, runfile **out, seqfs_error *error) {
    seqfs_status status = has_attributes(from) ? attribute_store_of(&from->snapshot, out, error) : SEQFS_OK;
    if (!attribute_store_is_lost(status))
        return status;
    context_warn(from->view.context, status == SEQFS_ERR_DAMAGED ? status : SEQFS_OK,
                 "%s\nmodes, owners, times, symlinks and empty directories are not copied", error->message);
    return SEQFS_OK;
}

seqfs_status rewriter_add(rewriter *self, const seq_archive *from, seqfs_error *error) {
    if (self->has_several_sources && has_attributes(from) && !self->joined) {
        self->joins_attributes = true;
        return START_OVER;
    }
    TRY(copy_records(self, from, error));
    self->source++;
    self->bytes_in += from->summary.size;
    /* Records keep their order among those with their key, so the ids of a single source's attributes hold. */
    if (!self->has_several_sources)
        return open_attributes(from, &self->attributes, error);
    AUTO(runfile) *store = NULL;
    TRY(open_attributes(from, &store, error));
    return self->joined ? joined_attributes_end_archive(self->joined, store, error) : SEQFS_OK;
}

seqfs_status rewriter_finish(rewriter *self, seqfs_result *out, seqfs_error *error) {
    const runfile *entries = self->attributes;
    if (self->joined)
        TRY(joined_attributes_finish(self->joined, &entries, error));
    out->bytes_in = self->bytes_in;
    return record_writer_finish(self->writer, entries, out, error);
}
