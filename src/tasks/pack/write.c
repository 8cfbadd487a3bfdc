#include "tasks/pack/write.h"

#include "io/scratch.h"
#include "store/commit/bulk.h"
#include "table/runs/runfile_writer.h"
#include "tasks/pack/prefetch.h"

typedef struct packing {
    manifest *files;
    seqfs_result totals;
    sorter *schedule; /* the records, in the order in which they are written */
    int64_t count;
    buffer placed_key; /* serialised, for the next add_record */
    buffer payload;

    /* While writing: */
    merge_cursor at;
    prefetch *prefetch;
    bytes key;
    watched value;

    /* Into a new archive: */
    uint32_t parts;
    io_file *attributes_file;
    runfile_writer attributes;
    /* Into one that exists: */
    bulk *bulk;
} packing;

static void packing_free(packing *self) {
    if (self->bulk)
        bulk_close(self->bulk);
    prefetch_close(self->prefetch);
    merge_cursor_free(&self->at);
    sorter_close(self->schedule);
    runfile_writer_free(&self->attributes);
    io_file_unref(self->attributes_file);
    buffer_free(&self->placed_key);
    buffer_free(&self->payload);
}
#define AUTO_PACKING __attribute__((cleanup(packing_free))) packing

static seqfs_status serialise_key(packing *self, bytes sort_key, const manifest_item *item, seqfs_error *error) {
    buffer_clear(&self->placed_key);
    if (key_from_sort(self->files->rules.keys, sort_key, &self->placed_key, error) != SEQFS_OK)
        return error_prefix(error, "cannot pack %s", quote(item->path).text);
    return buffer_check(&self->placed_key, error);
}

/* Records are written in the order of their positions, and then in that of their adding, to the manifest if it keeps
 * its order. Without an item, it is only a position to stop at. */
static seqfs_status add_record(void *context, bytes position, const void *added, seqfs_error *error) {
    packing *self = context;
    const manifest_item *item = added;
    buffer_clear(&self->payload);
    if (item) {
        prefetch_put_ticket(buffer_bytes(&self->placed_key), item, &self->payload);
        self->totals.records++;
        self->totals.bytes_in += item->size;
    }
    TRY(buffer_check(&self->payload, error));
    entry_id id = {position, item && self->files->rules.job->keeps_order ? item->number : self->count++};
    return sorter_add(self->schedule, (entry){id, buffer_bytes(&self->payload)}, error);
}

/* Has `place` add the records. The items then give their temporary space back, unless they are still needed. */
static seqfs_status make_schedule(packing *self, manifest_visit place, bool keeps_manifest, seqfs_error *error) {
    const runfile *sorted;
    TRY(sorter_open(MANIFEST_MEMORY, &self->schedule, error));
    TRY(manifest_walk(self->files, place, self, error));
    if (!keeps_manifest && !self->files->rules.job->removes_source)
        manifest_replace_items(self->files, NULL);
    TRY(sorter_finish(self->schedule, &sorted, error));
    self->at = merge_cursor_of(runfile_runs(sorted));
    return SEQFS_OK;
}

/* Goes to before the first record. */
static seqfs_status rewind_records(void *context, seqfs_error *error) {
    packing *self = context;
    const manifest *files = self->files;
    prefetch_close(STEAL(self->prefetch));
    context_begin(files->rules.context, "packing", self->totals.bytes_in);
    TRY(merge_cursor_rewind(&self->at, error));
    return prefetch_open(files, &self->at, &self->prefetch, error);
}

/* Moves to the next record, or gives SEQFS_END. */
static seqfs_status next_record(void *context, bytes *position, seqfs_error *error) {
    packing *self = context;
    TRY(context_check(self->files->rules.context, error));
    return prefetch_next(self->prefetch, position, &self->key, error);
}

/* The current record's serialised value, at most once. It is valid until the next move. */
static seqfs_status take_value(packing *self, source *out, seqfs_error *error) {
    self->value = (watched){self->files->rules.context, .counts = true};
    TRY(prefetch_take(self->prefetch, &self->value.from, error));
    *out = watched_source(&self->value);
    return SEQFS_OK;
}

static seqfs_status add_attributes(packing *self, entry_id id, const manifest_item *item, seqfs_error *error) {
    buffer_clear(&self->payload);
    attributes_put(&self->payload, &item->attributes, item->target);
    TRY(buffer_check(&self->payload, error));
    return runfile_writer_add(&self->attributes, (entry){id, buffer_bytes(&self->payload)}, error);
}

/* A record's position is the number of its part. */
static seqfs_status place_in_new(void *context, entry_id id, const manifest_item *item, seqfs_error *error) {
    packing *self = context;
    if (!self->files->rules.job->options->no_attrs)
        TRY(add_attributes(self, id, item, error));
    if (!id_is_record(id))
        return SEQFS_OK;
    uint32_t number;
    uint8_t position[sizeof number];
    TRY(serialise_key(self, id.key, item, error));
    TRY(hashed_part(self->files->rules.keys, buffer_bytes(&self->placed_key), self->parts, &number, error));
    store_be(position, number, sizeof position);
    return add_record(self, bytes_of(position, sizeof position), item, error);
}

static seqfs_status write_records(packing *self, const io_address *at, new_archive *planned, seqfs_error *error) {
    record_writer_close(STEAL(planned->records));
    planned->spec.withheld = audience_flags(self->files->rules.audience);
    TRY(record_writer_open(&(record_writer_options){at, &planned->spec, .view = &planned->view}, &planned->records,
                           error));
    record_writer *to = planned->records;
    seqfs_status status;
    TRY(rewind_records(self, error));
    for (parser position = {0}; (status = next_record(self, &position.rest, error)) == SEQFS_OK;) {
        source value;
        TRY(record_writer_seek_part(to, (uint32_t)parser_be(&position, sizeof(uint32_t)), error));
        TRY(take_value(self, &value, error));
        TRY(record_writer_add(to, self->key, bytes_of(NULL, 0), &value, NULL, error));
    }
    return status == SEQFS_END ? SEQFS_OK : status;
}

seqfs_status pack_new(manifest *files, bool keeps_manifest, const io_address *at, new_archive *planned,
                      seqfs_result *out, seqfs_error *error) {
    AUTO_PACKING self = {files, .parts = planned->spec.parts};
    TRY(io_scratch(&self.attributes_file, error));
    TRY(runfile_writer_start(&self.attributes, &runfile_temporary, self.attributes_file, error));
    TRY(make_schedule(&self, place_in_new, keeps_manifest, error));

    AUTO(cache) *pages = NULL; /* of no size, since each page is read once */
    AUTO(runfile) *sorted = NULL;
    TRY(cache_open(0, &pages, error));
    TRY(runfile_writer_reopen(&self.attributes, bytes_of(NULL, 0), pages, &sorted, error));

    seqfs_status status = write_records(&self, at, planned, error);
    if (status == START_OVER) {
        prefetch_close(STEAL(self.prefetch));
        files->stops_at_access_list = false;
        audience_add(files->rules.audience, &(io_info){S_IFREG, .has_access_list = true},
                     bytes_of_string(error->message));
        status = write_records(&self, at, planned, error);
    }
    TRY(status);
    *out = self.totals;
    return record_writer_finish(planned->records, sorted, out, error);
}

static seqfs_status write_record(void *context, const bytes *old_key, seq_writer *to, seqfs_error *error) {
    packing *self = context;
    source value;
    TRY(take_value(self, &value, error));
    return seq_writer_add(to, old_key ? *old_key : self->key, &value, error);
}

static seqfs_status place_in_existing(void *context, entry_id id, const manifest_item *item, seqfs_error *error) {
    packing *self = context;
    if (id.occurrence == OCCURRENCE_DIRECTORY && !id.key.size) /* the root stays the archive's */
        return SEQFS_OK;
    if (id_is_record(id))
        TRY(serialise_key(self, id.key, item, error));
    seqfs_status status = bulk_put(self->bulk, id.key, &item->attributes, item->target, item, error);
    return status == SEQFS_ERR_INVALID ? error_prefix(error, "cannot pack %s", quote(item->path).text) : status;
}

seqfs_status pack_append(manifest *files, store *archive, seqfs_result *out, seqfs_error *error) {
    STORE_CHANGING(archive);
    AUTO_PACKING self = {.files = files};
    TRY(bulk_open(archive, &(bulk_records){add_record, rewind_records, next_record, write_record, &self}, &self.bulk,
                  error));
    TRY(make_schedule(&self, place_in_existing, false, error));
    TRY(bulk_commit(self.bulk, error));
    *out = self.totals;
    out->bytes_out = store_data_size(archive);
    return SEQFS_OK;
}
