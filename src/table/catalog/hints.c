#include "table/catalog/hints.h"

#include "base/checksum.h"
#include "table/catalog/freshness.h"
#include "table/record_head.h"

#define END_SIZE (16 * KIB)

/* Where a record is follows mostly from where the one before it is. */
static record_ref guess_next(const record_ref *before, uint32_t index) {
    const seq_place *last = &before->place;
    record_ref next = {.place = *last, .size = SIZE_UNKNOWN};
    next.place.value_size = 0;
    if (index) {
        next.place.value_at += last->value_size;
        return next;
    }
    next.place.offset = seq_place_end(last);
    next.place.stored_size = next.place.value_at = next.place.values_size = 0;
    return next;
}

static record_ref ref_before(bytes payload) {
    record_ref ref = {0};
    return payload.size && record_ref_decode(payload, &ref) ? ref : (record_ref){0};
}

enum {
    FIELD_COUNT = 9
};

static bool pack(bytes before, bytes payload, buffer *out) {
    record_ref ref;
    if (!record_ref_decode(payload, &ref))
        return false;
    const seq_place *is = &ref.place;
    record_ref last = ref_before(before);
    seq_place guess = guess_next(&last, is->index).place;
    const int64_t fields[FIELD_COUNT] = {(int64_t)is->stored_size - guess.stored_size,
                                         (int64_t)(ref.size + 1),
                                         is->value_size,
                                         is->index,
                                         (int64_t)(is->offset - guess.offset),
                                         (int64_t)is->stored_skip - guess.stored_skip,
                                         (int64_t)is->values_size - guess.values_size,
                                         (int64_t)is->value_at - guess.value_at,
                                         (int64_t)is->part - guess.part};
    size_t count = FIELD_COUNT;
    while (!ref.map.size && count > 1 && fields[count - 1] == 0)
        count--;
    for (size_t i = 0; i < count; i++)
        buffer_put_vint(out, fields[i]);
    buffer_put(out, ref.map);
    return true;
}

static bool unpack(bytes before, bytes packed, buffer *out) {
    uint64_t fields[FIELD_COUNT] = {0};
    parser in = parser_of(packed);
    for (size_t i = 0; i < FIELD_COUNT && in.rest.size; i++)
        fields[i] = (uint64_t)parser_vint(&in);
    record_ref last = ref_before(before);
    record_ref ref = guess_next(&last, (uint32_t)fields[3]);
    seq_place *is = &ref.place;
    is->stored_size += (uint32_t)fields[0];
    ref.size = fields[1] - 1;
    is->value_size = (uint32_t)fields[2];
    is->index = (uint32_t)fields[3];
    is->offset += fields[4];
    is->stored_skip += (uint32_t)fields[5];
    is->values_size += (uint32_t)fields[6];
    is->value_at += (uint32_t)fields[7];
    is->part += (uint32_t)fields[8];
    ref.map = in.rest;
    return !in.failed && fields[1] <= INT32_MAX && record_ref_encode(&ref, out, &(seqfs_error){0}) == SEQFS_OK;
}

static const payload_coder relative_places = {pack, unpack};

/* What may follow the parts in a note is shorter than one of them. */
static bool has_part(const parser *note) {
    return note->rest.size > SYNC_SIZE && !note->failed;
}

static size_t seal_size(bytes note) {
    parser in = parser_of(note);
    size_t size = 0;
    for (parser_u8(&in); has_part(&in);) {
        parser_take(&in, SYNC_SIZE);
        size += parser_vint(&in) ? CHECKSUM_SIZE : 0;
    }
    return size;
}

const runfile_kind hints_kind = {.compressed = true, .coder = &relative_places, .seal_size = seal_size};

bool hints_are_sorted(const runfile *hints) {
    return hints->note.data[0];
}

bool hints_have_sizes_for(const view *seen) {
    return value_type_style(seen->values) == VALUE_PAYLOAD && !*schema_identity(seen->values);
}

uint64_t hint_size_of(const schema *values, bytes head) {
    size_t prefix;
    uint64_t size;
    bool known = value_type_style(values) == VALUE_PAYLOAD && value_read_prefix(values, head, &prefix, &size);
    return known && size < INT32_MAX ? size : SIZE_UNKNOWN;
}

void hint_seal_add(hint_seal *self, const io_info *data) {
    buffer_put_be(&self->fingerprints, fingerprint_file(data), CHECKSUM_SIZE);
    self->last_change = later_time(self->last_change, data->ctime);
}

void hint_seal_add_name(hint_seal *self, io_dir *dir, const char *name) {
    io_info info;
    hint_seal_add(self, io_stat_name(dir, name, &info, &(seqfs_error){0}) == SEQFS_OK ? &info : &(io_info){0});
}

void hint_seal_write(hint_seal *self, hint_source store) {
    if (!self->fingerprints.failed && wait_until_changes_show(self->last_change))
        IGNORE(runfile_seal(store.io, store.size, buffer_bytes(&self->fingerprints), &(seqfs_error){0}));
    buffer_free(&self->fingerprints);
}

void hints_note_part(buffer *note, const seq_header *header, uint64_t size) {
    buffer_put(note, seq_header_sync(header));
    buffer_put_vint(note, (int64_t)size);
}

void hints_note_gap(buffer *note) {
    buffer_put(note, bytes_of((uint8_t[SYNC_SIZE + 1]){0}, SYNC_SIZE + 1));
}

static seqfs_status put_last_bytes(source from, size_t count, buffer *to, seqfs_error *error) {
    count = (size_t)MIN(count, from.left);
    from.offset += from.left - count;
    return source_append(&from, count, to, error);
}

seqfs_status hints_note_end(buffer *note, uint32_t part_number, source before, source added, seqfs_error *error) {
    AUTO_BUFFER end = {0};
    TRY(put_last_bytes(before, (size_t)(END_SIZE - MIN(added.left, END_SIZE)), &end, error));
    TRY(put_last_bytes(added, END_SIZE, &end, error));
    buffer_put_be(note, checksum(buffer_bytes(&end), 0), CHECKSUM_SIZE);
    if (part_number)
        buffer_put_vint(note, part_number);
    return buffer_check(note, error);
}

/* Copies of one archive can have had as many bytes added to each. `noted` is empty if there was no append. */
static void check_end(found_hints *self, bytes noted, const part *parts) {
    if (noted.size < CHECKSUM_SIZE || !self->numbers.count)
        return;
    parser in = parser_of(bytes_after(noted, CHECKSUM_SIZE));
    uint32_t listed = in.rest.size ? (uint32_t)parser_count(&in, self->numbers.count - 1) : 0;
    uint32_t *number = &self->numbers.items[listed];
    if (*number == PART_IS_GONE)
        return;
    source all = io_source(parts[*number].data.io, 0, parts[*number].data.size);
    AUTO_BUFFER found = {0};
    if (hints_note_end(&found, listed, all, source_of_bytes(bytes_of(NULL, 0)), &(seqfs_error){0}) == SEQFS_OK &&
        bytes_equal(noted, buffer_bytes(&found)))
        return;
    self->covers[*number] = false;
    *number = PART_IS_GONE;
}

/* A part as the hints know it. */
typedef struct listed_part {
    bytes sync;
    uint64_t size;
    uint64_t fingerprint;
} listed_part;

static bool is_listed_part(const part *candidate, const listed_part *listed, hint_trust trust) {
    const seq_file *data = &candidate->data;
    if (data->size != listed->size || candidate->is_cut || !bytes_equal(seq_header_sync(&data->header), listed->sync))
        return false;
    bool lacks_index = candidate->is_map && !candidate->index; /* which has to be said, since Hadoop needs it */
    return trust == HINTS_EVEN_STALE ||
           (!lacks_index && (data->info.has_latency || fingerprint_file(&data->info) == listed->fingerprint));
}

/* Each search starts after the last match, since parts mostly keep their order. */
static seqfs_status match_parts(found_hints *self, const part *parts, size_t count, hint_trust trust,
                                seqfs_error *error) {
    parser note = parser_of(buffer_bytes(&self->file->note));
    parser seal = parser_of(buffer_bytes(&self->file->seal));
    size_t listed_count = 0;
    parser_u8(&note);
    for (size_t next = 0; has_part(&note);) {
        listed_part listed = {.sync = parser_take(&note, SYNC_SIZE)};
        listed.size = parser_count(&note, INT64_MAX);
        listed.fingerprint = listed.size ? parser_be(&seal, CHECKSUM_SIZE) : 0;
        listed_count += listed.size != 0;
        uint32_t found = PART_IS_GONE;
        for (size_t tried = 0; listed.size && tried < count && found == PART_IS_GONE;
             tried++, next = (next + 1) % count)
            if (!self->covers[next] && is_listed_part(&parts[next], &listed, trust))
                self->covers[found = (uint32_t)next] = true;
        TRY(array_push(&self->numbers, found, error));
    }
    check_end(self, note.rest, parts);
    size_t covered = 0;
    self->are_exact = true;
    FOR_ITEMS (number, &self->numbers)
        if (*number != PART_IS_GONE)
            self->are_exact &= *number == covered++;
    self->are_exact &= covered == count && listed_count == count;
    return covered && !note.failed ? SEQFS_OK : NOT_FOUND;
}

/* Tells such copies apart where the last record is too long for the note to cover its key. */
static seqfs_status try_newest(const found_hints *self, const part *parts, seqfs_error *error) {
    run_set all = runfile_runs(self->file);
    const run *newest = all.count ? &all.runs[all.count - 1] : NULL;
    if (!newest || !run_page_count(newest))
        return NOT_FOUND;
    AUTO(cache_entry) *held = NULL;
    TRY(run_get_page(newest, run_page_count(newest) - 1, &held, error));
    const page *last = cache_object(held);
    if (!page_count(last))
        return NOT_FOUND;
    entry item = page_entry(last, page_count(last) - 1);
    record_ref ref;
    if (!found_hints_take(self, &item, &ref))
        return NOT_FOUND;
    if (ref.place.part == PART_IS_GONE)
        return SEQFS_OK;
    AUTO_RECORD_HEAD head = {0};
    return record_head_read(&head, &parts[ref.place.part], &ref.place, &item.id.key, HEAD_ONLY, error);
}

/* Hints have the sort keys of the bare class, and so serve only a view that has these too. */
static bool suit_view(const view *seen) {
    return !seen->by_number && !*schema_identity(seen->keys);
}

void found_hints_free(found_hints *self) {
    runfile_close(self->file);
    array_free(&self->numbers);
    free(self->covers);
    *self = (found_hints){0};
}

static seqfs_status find(hint_source from, const part *parts, size_t count, hint_trust trust, found_hints *out,
                         seqfs_error *error) {
    TRY(runfile_open_supplement(&hints_kind, from.io, from.size, parts->view->context->cache, &out->file, error));
    if (!(out->covers = calloc(count, sizeof *out->covers)))
        return fail_memory(error);
    TRY(match_parts(out, parts, count, trust, error));
    return trust == HINTS_THAT_HOLD && parts->data.info.has_latency ? try_newest(out, parts, error) : SEQFS_OK;
}

found_hints hints_find(hint_source from, const part *parts, size_t count, hint_trust trust) {
    found_hints found = {0};
    seqfs_error ignored; /* whoever opens the attributes or reads the data meets what matters of it */
    if (from.io && count && suit_view(parts->view) && find(from, parts, count, trust, &found, &ignored) != SEQFS_OK)
        found_hints_free(&found);
    return found;
}

runfile *hints_open(hint_source from, const part *parts, size_t count) {
    AUTO_FOUND_HINTS found = hints_find(from, parts, count, HINTS_THAT_HOLD);
    return found.are_exact ? STEAL(found.file) : NULL;
}

bool found_hints_take(const found_hints *self, const entry *hint, record_ref *out) {
    if (!record_ref_decode(hint->payload, out) || out->place.part >= self->numbers.count)
        return false;
    out->place.part = self->numbers.items[out->place.part];
    return true;
}
