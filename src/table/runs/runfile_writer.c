#include "table/runs/runfile_writer.h"

#include "table/runs/chunk.h"

#define PAGE_SIZE_TARGET (12 * KIB)
#define SMALL_RUN (256 * KIB) /* in memory. It is not worth a slice */
#define SLACK (64 * KIB)      /* of dead bytes, on top of as many as there are live ones */

static seqfs_status start_file(runfile_writer *self, const runfile_kind *kind, io_file *io, slicer *slices,
                               seqfs_error *error) {
    *self = (runfile_writer){.kind = kind, .file = {io, 0}, .slices = slices};
    uint8_t header[RUNFILE_MAGIC_SIZE + 4];
    memcpy(header, kind->magic, RUNFILE_MAGIC_SIZE);
    store_be(header + RUNFILE_MAGIC_SIZE, slices ? RUNFILE_SLICED_VERSION : kind->version, 4);
    return sink_write(io_sink(&self->file), bytes_of(header, sizeof header), error);
}

seqfs_status runfile_writer_start(runfile_writer *self, const runfile_kind *kind, io_file *io, seqfs_error *error) {
    return start_file(self, kind, io, NULL, error);
}

void runfile_writer_free(runfile_writer *self) {
    page_free(&self->waiting);
    array_free(&self->locations);
    buffer_free(&self->fences);
    buffer_free(&self->page);
    buffer_free(&self->last_key);
    buffer_free(&self->last_payload);
    buffer_free(&self->packed);
    buffer_free(&self->supplement_trailer);
}

static uint64_t page_base(const runfile_writer *self) {
    return self->is_slicing ? *array_last(&self->slices->used) : 0;
}

static seqfs_status write_chunk(runfile_writer *self, buffer *contents, bool compress, seqfs_error *error) {
    TRY(buffer_check(contents, error));
    TRY(chunk_write(self->is_slicing ? &self->slices->open : &self->file, page_base(self), buffer_bytes(contents),
                    compress, error));
    buffer_clear(contents);
    return SEQFS_OK;
}

static seqfs_status end_page(runfile_writer *self, seqfs_error *error) {
    if (self->page_size == 0)
        return SEQFS_OK;
    self->page_size = 0;
    buffer_clear(&self->last_key);
    buffer_clear(&self->last_payload);
    return write_chunk(self, &self->page, self->kind->compressed, error);
}

static seqfs_status put_payload(runfile_writer *self, bytes payload, seqfs_error *error) {
    if (!self->kind->coder) {
        buffer_put_str(&self->page, payload);
        return SEQFS_OK;
    }
    buffer_clear(&self->packed);
    if (!self->kind->coder->pack(buffer_bytes(&self->last_payload), payload, &self->packed))
        return chunk_damaged(self->file.file, self->file.offset, error);
    TRY(buffer_check(&self->packed, error));
    buffer_put_str(&self->page, buffer_bytes(&self->packed));
    return buffer_set(&self->last_payload, payload, error);
}

static void put_fence(runfile_writer *self, entry_id id, uint64_t offset) {
    buffer_put_str(&self->fences, id.key);
    buffer_put_vint(&self->fences, id.occurrence);
    buffer_put_vint(&self->fences, (int64_t)offset);
}

static seqfs_status put_entry(runfile_writer *self, entry item, seqfs_error *error) {
    bytes key = item.id.key;
    if (self->run.entries++ == 0)
        self->run.start = self->file.offset;
    if (self->page_size == 0 && self->is_slicing)
        TRY(slicer_make_room(self->slices, error));
    if (self->page_size == 0)
        put_fence(self, item.id, page_base(self) + (self->is_slicing ? self->slices->open : self->file).offset);
    size_t shared = bytes_shared_size(key, buffer_bytes(&self->last_key));
    buffer_put_vint(&self->page, (int64_t)shared);
    buffer_put_str(&self->page, bytes_after(key, shared));
    buffer_put_vint(&self->page, item.id.occurrence);
    TRY(put_payload(self, item.payload, error));
    TRY(buffer_set(&self->last_key, key, error));
    self->page_size += key.size + item.payload.size + sizeof item.id.occurrence;
    return self->page_size < PAGE_SIZE_TARGET ? SEQFS_OK : end_page(self, error);
}

static seqfs_status put_waiting(runfile_writer *self, seqfs_error *error) {
    for (size_t i = 0; i < page_count(&self->waiting); i++)
        TRY(put_entry(self, page_entry(&self->waiting, i), error));
    page_free(&self->waiting);
    self->waiting = (page){0};
    return SEQFS_OK;
}

seqfs_status runfile_writer_add(runfile_writer *self, entry item, seqfs_error *error) {
    if (!self->slices || self->is_slicing)
        return put_entry(self, item, error);
    TRY(page_add(&self->waiting, item, error));
    self->is_slicing = page_size(&self->waiting) > SMALL_RUN;
    return self->is_slicing ? put_waiting(self, error) : SEQFS_OK;
}

seqfs_status runfile_writer_end_run(runfile_writer *self, seqfs_error *error) {
    TRY(put_waiting(self, error));
    TRY(end_page(self, error));
    if (self->is_slicing)
        TRY(slicer_end(self->slices, error));
    self->is_slicing = false;
    if (self->run.entries == 0)
        return SEQFS_OK;
    self->run.fences_offset = self->file.offset;
    TRY(array_push(&self->locations, self->run, error));
    self->run.entries = 0;
    return write_chunk(self, &self->fences, false, error);
}

static seqfs_status end_runs(runfile_writer *self, bytes note, buffer *trailer, seqfs_error *error) {
    TRY(runfile_writer_end_run(self, error));
    buffer_put_str(trailer, note);
    FOR_ITEMS (location, &self->locations) {
        buffer_put_vint(trailer, (int64_t)location->start);
        buffer_put_vint(trailer, (int64_t)location->fences_offset);
        buffer_put_vint(trailer, (int64_t)location->entries);
    }
    return buffer_check(trailer, error);
}

static seqfs_status finish_file(runfile_writer *self, bytes note, seqfs_error *error) {
    AUTO_BUFFER trailer = {0};
    TRY(end_runs(self, note, &trailer, error));
    uint64_t trailer_offset = self->file.offset;
    TRY(write_chunk(self, &trailer, false, error));
    AUTO_BUFFER end = {0};
    if (self->supplement_trailer.size) {
        TRY(write_chunk(self, &self->supplement_trailer, false, error));
        while (end.size < self->seal_size && !end.failed)
            buffer_put_u8(&end, 0);
    }
    buffer_put_be(&end, trailer_offset, 8);
    TRY(buffer_check(&end, error));
    return sink_write(io_sink(&self->file), buffer_bytes(&end), error);
}

seqfs_status runfile_writer_reopen(runfile_writer *self, bytes note, cache *pages, runfile **out, seqfs_error *error) {
    TRY(finish_file(self, note, error));
    return runfile_open(self->kind, self->file.file, self->file.offset, pages, out, error);
}

static const run_location *location_at(const runfile *file, size_t index) {
    return &file->locations.items[index];
}

static size_t run_count(const runfile *file) {
    return file ? file->runs.count : 0;
}

static uint64_t live_bytes(const runfile *file) {
    uint64_t sum = 0;
    for (size_t i = 0; i < run_count(file); i++)
        sum += location_at(file, i)->fences_offset - location_at(file, i)->start;
    return sum;
}

/* How many of the old runs can stay. */
static size_t count_large(const runfile_update *update, bool only_sliced) {
    uint64_t entries = 0;
    for (size_t i = 0; i < run_count(update->changes); i++)
        entries += location_at(update->changes, i)->entries;
    size_t kept = run_count(update->old);
    while (kept && (location_at(update->old, kept - 1)->entries / 2 <= entries ||
                    (only_sliced && !runfile_run_is_sliced(update->old, kept - 1))))
        entries += location_at(update->old, --kept)->entries;
    return kept;
}

bool runfile_can_append(const runfile_update *update) {
    const runfile_update *supplement = update->supplement;
    const runfile *old = update->old;
    const runfile *old_supplement = supplement ? supplement->old : NULL;
    if (!old || update->rewrites || update->slices || (old->has_supplement && !old_supplement) ||
        old->size > 2 * (live_bytes(old) + live_bytes(old_supplement)) + SLACK)
        return false;
    return count_large(update, false) || (supplement && count_large(supplement, false));
}

/* An old run that stays in its slices, apart from those that have something to erase. */
typedef struct kept_run {
    const runfile_update *whole;
    merge_cursor stored;
    merge_cursor changes;
    ARRAY(uint64_t) touched;
} kept_run;

static void kept_run_free(kept_run *self) {
    merge_cursor_free(&self->stored);
    merge_cursor_free(&self->changes);
    array_free(&self->touched);
}

static seqfs_status seek_exactly(merge_cursor *at, entry_id id, bool *found, seqfs_error *error) {
    TRY(merge_cursor_seek(at, id, error));
    *found = merge_cursor_entry(at) && entry_id_compare(at->current.id, id) == 0;
    return merge_cursor_take_damage(at, error);
}

static seqfs_status find_touched(kept_run *self, const run *old, seqfs_error *error) {
    TRY(merge_cursor_rewind(&self->changes, error));
    for (const entry *change; (change = merge_cursor_entry(&self->changes));) {
        uint64_t slice = slice_of(run_fence(old, run_find_page(old, change->id))->offset);
        bool found = false;
        if (self->whole->erases(change) && !slices_include(self->touched.items, self->touched.count, slice))
            TRY(seek_exactly(&self->stored, change->id, &found, error));
        if (found)
            TRY(array_push(&self->touched, slice, error));
        TRY(merge_cursor_advance(&self->changes, error));
    }
    return SEQFS_OK;
}

static seqfs_status sift_page(kept_run *self, const run *old, size_t index, runfile_writer *to, seqfs_error *error) {
    AUTO(cache_entry) *held = NULL;
    TRY(run_get_page(old, index, &held, error));
    cache_retire(held);
    const page *entries = cache_object(held);
    if (entries->damage.size)
        return fail(error, SEQFS_ERR_DAMAGED, "%s", (const char *)entries->damage.data);
    to->run.entries -= MIN(page_count(entries), to->run.entries);
    for (size_t i = 0; i < page_count(entries); i++) {
        bool found;
        TRY(seek_exactly(&self->changes, page_entry(entries, i).id, &found, error));
        if (!found || !self->whole->erases(&self->changes.current))
            TRY(put_entry(to, page_entry(entries, i), error));
    }
    return SEQFS_OK;
}

static seqfs_status keep_slices(runfile_writer *self, const runfile_update *whole, const run *old, uint64_t entries,
                                seqfs_error *error) {
    __attribute__((cleanup(kept_run_free))) kept_run state = {whole, merge_cursor_of((run_set){old, 1, false}),
                                                              .changes = merge_cursor_of(runfile_runs(whole->changes))};
    state.stored.retires = state.changes.retires = true;
    TRY(find_touched(&state, old, error));
    self->is_slicing = true;
    self->run = (run_location){.start = self->file.offset, .entries = entries};
    for (size_t i = 0; i < run_page_count(old); i++) {
        const fence *first = run_fence(old, i);
        if (slices_include(state.touched.items, state.touched.count, slice_of(first->offset))) {
            TRY(sift_page(&state, old, i, self, error));
            continue;
        }
        TRY(end_page(self, error));
        TRY(slicer_keep(self->slices, slice_of(first->offset), error));
        put_fence(self, (entry_id){run_fence_key(old, i), first->occurrence}, first->offset);
    }
    return runfile_writer_end_run(self, error);
}

typedef ARRAY(run) run_list;

static seqfs_status list_runs(run_list *list, const runfile *file, size_t first, seqfs_error *error) {
    for (size_t i = first; i < run_count(file); i++)
        TRY(array_push(list, file->runs.items[i], error));
    return SEQFS_OK;
}

/* Writes the changes of `whole` or of its supplement, and with them the old runs that are not kept. */
static seqfs_status write_runs(runfile_writer *self, const runfile_update *whole, const runfile_update *update,
                               seqfs_error *error) {
    bool keeps = whole->slices ? !whole->rewrites : runfile_can_append(whole);
    size_t kept = keeps ? count_large(update, whole->slices) : 0;
    for (size_t i = 0; i < kept; i++)
        TRY(whole->slices
                ? keep_slices(self, whole, &update->old->runs.items[i], location_at(update->old, i)->entries, error)
                : array_push(&self->locations, *location_at(update->old, i), error));
    AUTO_FREE run_list runs = {0};
    TRY(list_runs(&runs, update->old, kept, error));
    TRY(list_runs(&runs, update->changes, 0, error));
    if (update->fill) {
        TRY(list_runs(&runs, whole->changes, 0, error));
        return update->fill(update->context, kept ? &(run_set){runs.items, runs.count, false} : NULL, self, error);
    }
    AUTO_MERGE_CURSOR merged = merge_cursor_of((run_set){runs.items, runs.count, false});
    merged.retires = true;
    TRY(merge_cursor_rewind(&merged, error));
    for (int64_t occurrence = 0; merge_cursor_entry(&merged);) {
        entry item = merged.current;
        if (update->renumbers)
            item.id.occurrence = occurrence =
                bytes_equal(item.id.key, buffer_bytes(&merged.last_key)) ? occurrence + 1 : 1;
        if (item.payload.size || (kept && !whole->slices))
            TRY(runfile_writer_add(self, item, error));
        TRY(merge_cursor_advance(&merged, error));
    }
    seqfs_status status = merge_cursor_take_damage(&merged, update->damage ? update->damage : error);
    return update->damage ? SEQFS_OK : status;
}

/* A supplement that turns out to be damaged is left out, and what has been written of it is dead. */
static seqfs_status write_supplement(runfile_writer *self, const runfile_update *whole, seqfs_error *error) {
    const runfile_update *supplement = whole->supplement;
    TRY(runfile_writer_end_run(self, error));
    size_t used = self->slices ? self->slices->used.count : 0;
    AUTO_RUNFILE_WRITER writer = {.kind = supplement->kind, .file = self->file, .slices = self->slices};
    seqfs_status status = write_runs(&writer, whole, supplement, error);
    if (status == SEQFS_OK)
        status = end_runs(&writer, supplement->note, &self->supplement_trailer, error);
    self->file = writer.file;
    self->seal_size = supplement->kind->seal_size(supplement->note);
    if (status != SEQFS_ERR_CONFLICT || !self->slices)
        return status == SEQFS_ERR_CONFLICT ? SEQFS_OK : status;
    self->slices->used.count = used;
    return slicer_end(self->slices, error);
}

seqfs_status runfile_write_update(const runfile_update *update, io_file *to, bool in_place, uint64_t *size,
                                  seqfs_error *error) {
    AUTO_RUNFILE_WRITER writer = {.kind = update->kind, .file = {to, in_place ? update->old->size : 0}};
    if (!runfile_can_append(update)) {
        TRY(start_file(&writer, update->kind, to, update->slices, error));
    } else if (!in_place) {
        source copy = io_source(update->old->io, 0, update->old->size);
        TRY(source_drain(&copy, io_sink(&writer.file), error));
    }
    TRY(write_runs(&writer, update, update, error));
    if (update->supplement)
        TRY(write_supplement(&writer, update, error));
    TRY(finish_file(&writer, update->note, error));
    *size = writer.file.offset;
    return SEQFS_OK;
}
