#include "tasks/record_steps.h"

#include "io/scratch.h"
#include "tasks/existing.h"
#include "tasks/new_archive.h"
#include "tasks/watched.h"

#define STEPS_MEMORY (32 * MIB)
/* What is removed is sorted by its occurrence and then by a number that keeps repeats apart. */
#define REPEAT_BITS 32

typedef struct held_record {
    int64_t number;
    uint64_t offset;
    uint64_t key_size;
    uint64_t value_size;
} held_record;

seqfs_status record_steps_open(record_steps *self, const io_address *at, const archive_options *how,
                               const archive_request *asked, seqfs_error *error) {
    TRY(existing_open_for_bulk(at, how, asked, &self->files, error));
    self->context = how->context;
    TRY(io_scratch(&self->held.file, error));
    TRY(sorter_open(STEPS_MEMORY, &self->by_key, error));
    return sorter_open(STEPS_MEMORY, &self->by_position, error);
}

void record_steps_free(record_steps *self) {
    merge_cursor_free(&self->at);
    sorter_close(self->by_key);
    sorter_close(self->by_position);
    io_file_unref(self->held.file);
    buffer_free(&self->key);
    tree_close(self->files);
}

seqfs_status record_steps_add(record_steps *self, bytes key, bytes value, bool *refused, seqfs_error *error) {
    bytes sort_key = {0};
    seqfs_status status = record_check(store_view(tree_store(self->files)), key, value, &self->key, &sort_key, error);
    *refused = status == SEQFS_ERR_INVALID;
    TRY(status);
    held_record record = {++self->count, self->held.offset, key.size, value.size};
    TRY(sink_write(io_sink(&self->held), key, error));
    TRY(sink_write(io_sink(&self->held), value, error));
    return sorter_add(self->by_key, (entry){{sort_key, record.number}, bytes_of(&record, sizeof record)}, error);
}

seqfs_status record_steps_remove(record_steps *self, entry_id id, seqfs_error *error) {
    id.occurrence = (id.occurrence - OCCURRENCE_SYMLINK) << REPEAT_BITS | (uint32_t)++self->count;
    return sorter_add(self->by_key, (entry){.id = id}, error);
}

static seqfs_status add_position(void *context, bytes position, const void *item, seqfs_error *error) {
    record_steps *self = context;
    const held_record *record = item;
    return sorter_add(self->by_position,
                      (entry){{position, record && self->keeps_order ? record->number : ++self->count},
                              bytes_of(record, record ? sizeof *record : 0)},
                      error);
}

static seqfs_status rewind_positions(void *context, seqfs_error *error) {
    record_steps *self = context;
    self->has_begun = false;
    return merge_cursor_rewind(&self->at, error);
}

static seqfs_status next_position(void *context, bytes *position, seqfs_error *error) {
    record_steps *self = context;
    TRY(context_check(self->context, error));
    if (self->has_begun && merge_cursor_entry(&self->at))
        TRY(merge_cursor_advance(&self->at, error));
    self->has_begun = true;
    if (!merge_cursor_entry(&self->at))
        return SEQFS_END;
    *position = self->at.current.id.key;
    return SEQFS_OK;
}

static seqfs_status write_record(void *context, const bytes *old_key, seq_writer *to, seqfs_error *error) {
    (void)old_key;
    record_steps *self = context;
    held_record record = {0};
    bytes_copy(&record, self->at.current.payload);
    watched value = {self->context, io_source(self->held.file, record.offset, record.key_size + record.value_size),
                     true};
    source rest = watched_source(&value);
    buffer_clear(&self->key);
    TRY(source_append(&rest, (size_t)record.key_size, &self->key, error));
    return seq_writer_add(to, buffer_bytes(&self->key), &rest, error);
}

/* Plans the steps of the cursor's key, and moves past them. */
static seqfs_status plan_key(record_steps *self, merge_cursor *at, bulk *into, uint64_t *records, seqfs_error *error) {
    TRY(buffer_set(&self->key, at->current.id.key, error));
    bytes key = buffer_bytes(&self->key);
    int64_t added = 0;
    int64_t removed = 0;
    int64_t saved = 0;
    int64_t last = INT64_MIN;
    for (const entry *step; (step = merge_cursor_entry(at)) && bytes_equal(step->id.key, key);) {
        entry_id id = {key, (step->id.occurrence >> REPEAT_BITS) + OCCURRENCE_SYMLINK};
        held_record record;
        bytes_copy(&record, step->payload);
        if (step->payload.size) {
            TRY(bulk_add(into, key, ++added, &record, error));
        } else if (id.occurrence != last) {
            TRY(bulk_remove(into, id, &saved, error));
            removed += id_is_record(id);
        }
        last = id.occurrence;
        TRY(merge_cursor_advance(at, error));
    }
    if (removed < saved)
        context_warn(self->context, SEQFS_OK, "%s: other records have this key too, and stay", quote(key).text);
    *records += (uint64_t)(added + removed);
    return context_check(self->context, error);
}

seqfs_status record_steps_commit(record_steps *self, seqfs_result *out, seqfs_error *error) {
    out->records = 0;
    store *archive = tree_store(self->files);
    STORE_CHANGING(archive);
    self->keeps_order = store_part_container(archive) == CONTAINER_SEQUENCE;
    AUTO(bulk) *into = NULL;
    const runfile *sorted;
    TRY(bulk_open(archive, &(bulk_records){add_position, rewind_positions, next_position, write_record, self}, &into,
                  error));
    TRY(sorter_finish(self->by_key, &sorted, error));
    AUTO_MERGE_CURSOR at = merge_cursor_of(runfile_runs(sorted));
    TRY(merge_cursor_rewind(&at, error));
    while (merge_cursor_entry(&at))
        TRY(plan_key(self, &at, into, &out->records, error));
    TRY(sorter_finish(self->by_position, &sorted, error));
    self->at = merge_cursor_of(runfile_runs(sorted));
    context_begin(self->context, "saving", self->held.offset);
    TRY(bulk_commit(into, error));
    out->bytes_out = store_data_size(archive);
    return SEQFS_OK;
}
