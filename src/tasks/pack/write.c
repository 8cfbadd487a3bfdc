#include "tasks/pack/write.h"

#include "io/scratch.h"
#include "store/commit/bulk.h"
#include "table/runs/runfile_writer.h"
#include "tasks/pack/prefetch.h"

/* The records of a manifest in the order in which they are written. */
typedef struct schedule {
    manifest *files;
    sorter *sorter;

    seqfs_result totals;
    int64_t count;
    buffer scratch;
    buffer key;
    merge_cursor at;
    prefetch *prefetch;
    /* The current record: */
    bytes serialised_key;
    watched value;
} schedule;

/* Free the schedule after a failure too. It must not move in memory. */
static seqfs_status schedule_start(schedule *self, manifest *files, seqfs_error *error) {
    *self = (schedule){.files = files};
    return sorter_open(MANIFEST_MEMORY, &self->sorter, error);
}

/* Accepts a zeroed schedule. */
static void schedule_free(schedule *self) {
    prefetch_close(self->prefetch);
    merge_cursor_free(&self->at);
    sorter_close(self->sorter);
    buffer_free(&self->scratch);
    buffer_free(&self->key);
}

/* Leaves the key in `serialised_key`, for the next schedule_add_record. */
static seqfs_status schedule_set_key(schedule *self, bytes sort_key, const manifest_item *item, seqfs_error *error) {
    buffer_clear(&self->key);
    if (key_from_sort(self->files->rules.keys, sort_key, &self->key, error) != SEQFS_OK)
        return error_prefix(error, "cannot pack %s", quote(item->path).text);
    self->serialised_key = buffer_bytes(&self->key);
    return buffer_check(&self->key, error);
}

/* Records are written in the order of their positions, and then in that of their adding, to the manifest if it keeps
 * its order. Without an item, it is only a position to stop at. */
static seqfs_status schedule_add_record(void *context, bytes position, const void *added, seqfs_error *error) {
    schedule *self = context;
    const manifest_item *item = added;
    buffer_clear(&self->scratch);
    buffer_put_vint(&self->scratch, item ? (int64_t)item->size : 0);
    buffer_put_str(&self->scratch, item ? self->serialised_key : bytes_of(NULL, 0));
    if (item) {
        manifest_put_locator(item, &self->scratch);
        self->totals.records++;
        self->totals.bytes_in += item->size;
    }
    TRY(buffer_check(&self->scratch, error));
    return sorter_add(self->sorter,
                      (entry){{position, item && self->files->rules.job->keeps_order ? item->number : self->count++},
                              buffer_bytes(&self->scratch)},
                      error);
}

static seqfs_status schedule_finish(schedule *self, seqfs_error *error) {
    const runfile *sorted;
    TRY(sorter_finish(self->sorter, &sorted, error));
    self->at = merge_cursor_of(runfile_runs(sorted));
    return SEQFS_OK;
}

/* Goes to before the first record. */
static seqfs_status schedule_rewind(void *context, seqfs_error *error) {
    schedule *self = context;
    const manifest *files = self->files;
    prefetch_close(STEAL(self->prefetch));
    context_begin(files->rules.context, "packing", self->totals.bytes_in);
    TRY(merge_cursor_rewind(&self->at, error));
    return prefetch_open(files, &self->at, &self->prefetch, error);
}

/* Moves to the next record, or gives SEQFS_END. */
static seqfs_status schedule_next(void *context, bytes *position, seqfs_error *error) {
    schedule *self = context;
    TRY(context_check(self->files->rules.context, error));
    return prefetch_next(self->prefetch, position, &self->serialised_key, error);
}

/* The current record's serialised value, at most once. It is valid until the next move. */
static seqfs_status schedule_take_value(schedule *self, source *out, seqfs_error *error) {
    self->value = (watched){self->files->rules.context, .counts = true};
    TRY(prefetch_take(self->prefetch, &self->value.from, error));
    *out = watched_source(&self->value);
    return SEQFS_OK;
}

typedef struct packing {
    schedule schedule;
    /* Into a new archive: */
    uint32_t parts;
    io_file *attributes_file;
    runfile_writer attributes;
    buffer payload;
    /* Into one that exists: */
    bulk *bulk;
} packing;

static void packing_free(packing *self) {
    if (self->bulk)
        bulk_close(self->bulk);
    schedule_free(&self->schedule);
    runfile_writer_free(&self->attributes);
    io_file_unref(self->attributes_file);
    buffer_free(&self->payload);
}
#define AUTO_PACKING __attribute__((cleanup(packing_free))) packing

static seqfs_status add_attributes(packing *self, entry_id id, const manifest_item *item, seqfs_error *error) {
    buffer_clear(&self->payload);
    attributes_put(&self->payload, &item->attributes, item->target);
    TRY(buffer_check(&self->payload, error));
    return runfile_writer_add(&self->attributes, (entry){id, buffer_bytes(&self->payload)}, error);
}

/* A record's position is the number of its part. */
static seqfs_status place_in_new(void *context, entry_id id, const manifest_item *item, seqfs_error *error) {
    packing *self = context;
    schedule *todo = &self->schedule;
    if (!todo->files->rules.job->options->no_attrs)
        TRY(add_attributes(self, id, item, error));
    if (!id_is_record(id))
        return SEQFS_OK;
    uint32_t number;
    uint8_t position[sizeof number];
    TRY(schedule_set_key(todo, id.key, item, error));
    TRY(hashed_part(todo->files->rules.keys, todo->serialised_key, self->parts, &number, error));
    store_be(position, number, sizeof position);
    return schedule_add_record(todo, bytes_of(position, sizeof position), item, error);
}

static seqfs_status write_records(schedule *todo, const io_address *at, new_archive *planned, seqfs_error *error) {
    record_writer_close(STEAL(planned->records));
    planned->spec.withheld = audience_flags(todo->files->rules.audience);
    TRY(record_writer_open(&(record_writer_options){at, &planned->spec, .view = &planned->view}, &planned->records,
                           error));
    record_writer *to = planned->records;
    seqfs_status status;
    TRY(schedule_rewind(todo, error));
    for (parser position = {0}; (status = schedule_next(todo, &position.rest, error)) == SEQFS_OK;) {
        source value;
        TRY(record_writer_seek_part(to, (uint32_t)parser_be(&position, sizeof(uint32_t)), error));
        TRY(schedule_take_value(todo, &value, error));
        TRY(record_writer_add(to, todo->serialised_key, bytes_of(NULL, 0), &value, NULL, error));
    }
    return status == SEQFS_END ? SEQFS_OK : status;
}

seqfs_status pack_new(manifest *files, bool keeps_manifest, const io_address *at, new_archive *planned,
                      seqfs_result *out, seqfs_error *error) {
    AUTO_PACKING self = {.parts = planned->spec.parts};
    schedule *todo = &self.schedule;
    TRY(schedule_start(todo, files, error));
    TRY(io_scratch(&self.attributes_file, error));
    TRY(runfile_writer_start(&self.attributes, &runfile_temporary, self.attributes_file, error));
    TRY(manifest_walk(files, place_in_new, &self, error));
    if (!keeps_manifest)
        manifest_drop_items(files);
    TRY(schedule_finish(todo, error));

    AUTO(cache) *pages = NULL; /* of no size, since each page is read once */
    AUTO(runfile) *sorted = NULL;
    TRY(cache_open(0, &pages, error));
    TRY(runfile_writer_reopen(&self.attributes, bytes_of(NULL, 0), pages, &sorted, error));

    seqfs_status status = write_records(todo, at, planned, error);
    if (status == START_OVER) {
        prefetch_close(STEAL(todo->prefetch));
        files->stops_at_access_list = false;
        audience_add(files->rules.audience, &(io_info){S_IFREG, .has_access_list = true},
                     bytes_of_string(error->message));
        status = write_records(todo, at, planned, error);
    }
    TRY(status);
    *out = todo->totals;
    return record_writer_finish(planned->records, sorted, out, error);
}

static seqfs_status write_record(void *context, const bytes *old_key, seq_writer *to, seqfs_error *error) {
    schedule *todo = context;
    source value;
    TRY(schedule_take_value(todo, &value, error));
    return seq_writer_add(to, old_key ? *old_key : todo->serialised_key, &value, error);
}

static seqfs_status place_in_existing(void *context, entry_id id, const manifest_item *item, seqfs_error *error) {
    packing *self = context;
    if (id.occurrence == OCCURRENCE_DIRECTORY && !id.key.size) /* the root stays the archive's */
        return SEQFS_OK;
    if (id_is_record(id))
        TRY(schedule_set_key(&self->schedule, id.key, item, error));
    seqfs_status status = bulk_put(self->bulk, id.key, &item->attributes, item->target, item, error);
    return status == SEQFS_ERR_INVALID ? error_prefix(error, "cannot pack %s", quote(item->path).text) : status;
}

seqfs_status pack_append(manifest *files, store *archive, seqfs_result *out, seqfs_error *error) {
    STORE_CHANGING(archive);
    AUTO_PACKING self = {0};
    schedule *todo = &self.schedule;
    TRY(schedule_start(todo, files, error));
    TRY(bulk_open(archive, &(bulk_records){schedule_add_record, schedule_rewind, schedule_next, write_record, todo},
                  &self.bulk, error));
    TRY(manifest_walk(files, place_in_existing, &self, error));
    manifest_drop_items(files);
    TRY(schedule_finish(todo, error));
    TRY(bulk_commit(self.bulk, error));
    *out = todo->totals;
    out->bytes_out = store_data_size(archive);
    return SEQFS_OK;
}
