/* An archive as records: opening and describing it, and decoding what its cursors give. */
#include "api/records.h"

#include "api/settings.h"
#include "archive/address/selection.h"
#include "archive/files.h"
#include "archive/view/matches.h"
#include "base/fork.h"
#include "base/lock.h"
#include "writable/items.h"

#include <inttypes.h>

seqfs_status records_of_archive(seq_archive **archive, const view_options *seen, const settings *chosen,
                                seqfs_records **out, seqfs_error *error) {
    AUTO(seqfs_records) *self = malloc(sizeof *self);
    if (!self)
        return fail_memory(error);
    *self = (seqfs_records){1, fork_generation(), STEAL(*archive), .lock = PTHREAD_MUTEX_INITIALIZER};
    TRY(printers_open(&archive_part(self->archive, 0)->data.header.format, seen, &self->types, error));
    self->parallel = chosen->given.flags & SEQFS_PARALLEL;
    self->replaces_text = chosen->replaces_text;
    self->with_partitions = chosen->with_partitions;
    self->with_path = chosen->with_path;
    FOR_ITEMS (each, &chosen->columns)
        TRY(name_list_add(&self->columns, bytes_of_string(*each), error));
    *out = STEAL(self);
    return SEQFS_OK;
}

static RESULT require_matches(const seq_archive *archive, const view_options *seen, seqfs_error *error) {
    AUTO(matching) *found = NULL;
    TRY(matches_open(seen, &found, error));
    TRY(matches_add_archive(found, archive, seen, error));
    return matching_judge(found, error);
}

static RESULT open_records(const char *const *locations, size_t count, bool is_list, const seqfs_options *options,
                           seqfs_records **out, seqfs_error *error) {
    *out = NULL;
    AUTO_SETTINGS chosen = {0};
    TRY(settings_read(options, &chosen, error));
    if (!chosen.how.read_only)
        return fail(error, SEQFS_ERR_INVALID, "records are opened only to be read; seqfs_writer_open writes them");
    TRY(settings_spool_input(&chosen, locations, !is_list, error));
    chosen.how.as_union = chosen.how.as_union || chosen.with_partitions || chosen.with_path;
    view_options *seen = &chosen.how.view;
    seen->names = view_options_are_raw(seen) ? NAMES_HEX : NAMES_DEFAULT; /* records are never told apart by number */
    AUTO(seq_archive) *archive = NULL;
    TRY(is_list ? selection_open(locations, count, &chosen.how, &archive, error)
                : seq_archive_open(*locations, &chosen.how, &archive, error));
    if (!(chosen.given.flags & SEQFS_AGAIN))
        TRY(require_matches(archive, seen, error));
    TRY(records_of_archive(&archive, seen, &chosen, out, error));
    archive_warn_of_pending((*out)->archive, "among the records");
    return SEQFS_OK;
}

seqfs_status seqfs_records_open(const char *location, const seqfs_options *options, seqfs_records **out,
                                seqfs_error *error) {
    return open_records(&location, 1, false, options, out, error);
}

seqfs_status seqfs_records_open_all(const char *const *locations, size_t count, const seqfs_options *options,
                                    seqfs_records **out, seqfs_error *error) {
    return open_records(locations, count, true, options, out, error);
}

void seqfs_records_close(seqfs_records *records) {
    if (!records || records->generation != fork_generation() || --records->references)
        return;
    table_unref(records->table);
    name_list_free(&records->columns);
    printers_close(&records->types);
    seq_archive_close(records->archive);
    free(records);
}

const seqfs_summary *seqfs_describe(const seqfs_records *records) {
    return archive_summary(records->archive);
}

const seqfs_part *seqfs_describe_part(const seqfs_records *records, size_t number) {
    return number < archive_part_count(records->archive) ? archive_part_summary(records->archive, number) : NULL;
}

seqfs_status seqfs_rewind(seqfs_records *records, uint64_t size, uint64_t fingerprint, seqfs_error *error) {
    const seqfs_summary *now = seqfs_describe(records);
    size_t last = now->part_count - 1;
    while (last && seqfs_describe_part(records, last)->start >= size)
        last--;
    if (!size || size > now->size || fingerprint != archive_fingerprint(records->archive, last + 1))
        return fail_as(error, ESTALE, "%s: was replaced or cut after it was first opened", now->path);
    records->last_part = last;
    records->appended_from = size < now->size ? size - seqfs_describe_part(records, last)->start : 0;
    return SEQFS_OK;
}

seqfs_status records_get_table(seqfs_records *self, table **out, seqfs_error *error) {
    HOLD_MUTEX(&self->lock);
    if (!self->table)
        TRY(table_of_archive(self->archive, &self->table, error));
    *out = self->table;
    return SEQFS_OK;
}

seqfs_status records_blame(const seqfs_records *self, const seqfs_record *record, const char *side, seqfs_status status,
                           seqfs_error *error) {
    if (status != SEQFS_ERR_DAMAGED && status != SEQFS_ERR_INVALID)
        return status;
    bool is_part = record->part < archive_part_count(self->archive);
    const seq_file *file = &archive_part(self->archive, is_part ? record->part : 0)->data;
    return error_prefix(error, "%s: %s %s %s at byte %" PRIu64 " %s",
                        is_part ? file->io->path : self->archive->layout.path,
                        file->header.format.mode == SEQ_BLOCK ? "a" : "the", side,
                        file->header.format.mode == SEQ_BLOCK ? "in the block" : "of the record", record->offset,
                        status == SEQFS_ERR_DAMAGED ? "is damaged" : "cannot be shown");
}

seqfs_status seqfs_count_index(const seqfs_records *records, size_t number, uint64_t *count, seqfs_error *error) {
    const seqfs_part *asked = seqfs_describe_part(records, number);
    *count = 0;
    TRY(fork_check(records->generation, error));
    if (!asked || strcmp(asked->format, "map") != 0)
        return fail(error, SEQFS_ERR_INVALID, "%s: part %zu is no MapFile", seqfs_describe(records)->path, number);
    return archive_count_index_entries(records->archive, number, count, error);
}

seqfs_status seqfs_find_encodings(const seqfs_records *records, const char **of_keys, const char **of_values,
                                  seqfs_error *error) {
    *of_keys = *of_values = NULL;
    TRY(fork_check(records->generation, error));
    return archive_find_encodings(records->archive, of_keys, of_values, error);
}

static seqfs_status count_records(const seq_archive *from, seqfs_counts *out, seqfs_error *error) {
    *out = (seqfs_counts){0};
    AUTO(reader) *records = NULL;
    TRY(reader_open(from, NULL, &records, error));
    context_begin(from->view.context, "scanning", from->summary.size);
    archive_record record;
    seqfs_status status;
    for (uint64_t done = 0; (status = reader_next_sound(records, &record, error)) == SEQFS_OK; done = record.done) {
        out->records++;
        out->key_bytes += record.key.size;
        out->value_bytes += record.value.left;
        TRY(context_advance(from->view.context, record.done - done, error));
    }
    return status == SEQFS_END ? SEQFS_OK : status;
}

seqfs_status seqfs_count(const seqfs_records *records, seqfs_counts *out, seqfs_error *error) {
    TRY(fork_check(records->generation, error));
    seqfs_status status = count_records(records->archive, out, error);
    context_begin(records->archive->view.context, NULL, 0);
    return status;
}

seqfs_status seqfs_decode_key(const seqfs_records *records, const seqfs_record *record, seqfs_sink take, void *context,
                              seqfs_error *error) {
    return records_blame(records, record, "key", items_report(records->types.keys, record->key, take, context, error),
                         error);
}

seqfs_status seqfs_decode_value(const seqfs_records *records, const seqfs_record *record, seqfs_sink take,
                                void *context, seqfs_error *error) {
    return records_blame(records, record, "value",
                         items_report(records->types.values, record->value, take, context, error), error);
}

int seqfs_decode_scalars(const seqfs_records *records, const seqfs_record *batch, size_t count, int of_values,
                         seqfs_item *out) {
    bytes serialised[SEQFS_SCALARS_LIMIT];
    if (count > SEQFS_SCALARS_LIMIT)
        return 0;
    for (size_t i = 0; i < count; i++)
        serialised[i] = of_values ? batch[i].value : batch[i].key;
    return !count || items_of_scalars(of_values ? records->types.values : records->types.keys, serialised, count, out);
}
