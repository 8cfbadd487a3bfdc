#include "table/record_head.h"

#include "table/runs/run.h"

#include <inttypes.h>

#define SMALL_RECORD (128 * KIB)

void record_head_free(record_head *self) {
    window_free(&self->window);
    cache_release(STEAL(self->block));
    buffer_free(&self->scratch);
}

static seqfs_status not_there(const part *from, const seq_place *place, seqfs_error *error) {
    return fail(error, SEQFS_ERR_CONFLICT, "%s: has no such record at byte %" PRIu64, from->data.io->path,
                place->offset);
}

static seqfs_status read_single(record_head *self, const seq_place *place, head_reach reach, seqfs_error *error) {
    if (place->stored_skip < RECORD_HEAD || place->stored_skip >= RECORD_HEAD + KEY_SIZE_LIMIT)
        return not_there(self->from, place, error);
    size_t key_size = place->stored_skip - RECORD_HEAD;
    bytes head;
    if (reach != HEAD_ONLY && place->stored_size <= SMALL_RECORD)
        TRY(window_peek(&self->window, place->offset, place->stored_skip + place->stored_size, &head, error));
    TRY(seq_value_blame(window_get(&self->window, place->offset, place->stored_skip, &head, error), &self->from->data,
                        place, error));
    if (load_be(head.data, 4) != key_size + place->stored_size || load_be(head.data + 4, 4) != key_size)
        return not_there(self->from, place, error);
    self->key = bytes_after(head, RECORD_HEAD);
    return SEQFS_OK;
}

typedef struct block_request {
    const part *from;
    const seq_place *place;
} block_request;

/* Makes a page of serialised keys and places, in file order. */
static seqfs_status load_block(const void *context, cache_value *out, seqfs_error *error) {
    const block_request *request = context;
    AUTO(page) *records = calloc(1, sizeof *records);
    if (!records)
        return fail_memory(error);
    AUTO_SCANNER scan = scanner_of(&request->from->data, request->place->offset, request->place->offset + 1);
    scan.window.ahead_until = seq_place_stored(request->place);
    seq_record next;
    seqfs_status status;
    while ((status = scanner_next(&scan, &next, error)) == SEQFS_OK ||
           (status == SEQFS_ERR_DAMAGED && scan.loss == LOSS_OVER_LIMIT)) {
        entry item = {.id.key = next.key, .payload = bytes_of(&next.place, sizeof next.place)};
        TRY(page_add(records, status == SEQFS_OK ? item : (entry){0}, error));
    }
    if (status != SEQFS_END)
        return status;
    *out = page_as_cache_value(STEAL(records));
    return SEQFS_OK;
}

static bool is_same_place(const seq_place *a, const seq_place *b) {
    return a->offset == b->offset && a->stored_skip == b->stored_skip && a->stored_size == b->stored_size &&
           a->value_at == b->value_at && a->value_size == b->value_size && a->values_size == b->values_size;
}

static seqfs_status open_block(record_head *self, const part *from, const seq_place *place, seqfs_error *error) {
    AUTO(cache_entry) *before = STEAL(self->block);
    return cache_get(from->view->context->cache, (cache_key){from->keys_owner, place->offset}, load_block,
                     &(block_request){from, place}, &self->block, error);
}

static seqfs_status read_in_block(record_head *self, const seq_place *place, seqfs_error *error) {
    const part *from = self->from;
    seqfs_status status = open_block(self, from, place, error);
    if (status != SEQFS_OK)
        return status == SEQFS_ERR_DAMAGED ? error->status = SEQFS_ERR_CONFLICT : status;
    const page *records = cache_object(self->block);
    entry item = place->index < page_count(records) ? page_entry(records, place->index) : (entry){0};
    seq_place found = {0};
    bytes_copy(&found, item.payload);
    if (!is_same_place(&found, place))
        return not_there(from, place, error);
    self->key = item.id.key;
    return part_check_place(from, &found, error);
}

seqfs_status record_head_read(record_head *self, const part *from, const seq_place *place, const bytes *sort_key,
                              head_reach reach, seqfs_error *error) {
    if (seq_place_end(place) > from->data.size)
        return not_there(from, place, error);
    if (self->from != from) {
        window_free(&self->window);
        self->window = window_of(from->data.io, 0);
        self->from = from;
    }
    self->window.ahead_until = reach == HEAD_AND_BEYOND ? from->data.size : 0;
    TRY(from->data.header.format.mode == SEQ_BLOCK ? read_in_block(self, place, error)
                                                   : read_single(self, place, reach, error));
    self->stored = window_source(&self->window, seq_place_stored(place), place->stored_size);
    if (!sort_key)
        return SEQFS_OK;
    bytes found;
    seqfs_status status = key_to_sort(from->view->keys, self->key, &self->scratch, &found, error);
    if (status == SEQFS_ERR_SYSTEM)
        return status;
    return status == SEQFS_OK && bytes_equal(found, *sort_key) ? SEQFS_OK : not_there(from, place, error);
}

static seqfs_status skip_in_blocks(record_head *self, const part *from, uint64_t skipped, seq_place *place,
                                   seqfs_error *error) {
    for (;; *place = (seq_place){.offset = seq_place_end(place)}) {
        TRY(open_block(self, from, place, error));
        const page *records = cache_object(self->block);
        size_t count = page_count(records);
        bytes found = count ? page_entry(records, (size_t)MIN(skipped, count - 1)).payload : (bytes){0};
        if (!found.size)
            return not_there(from, place, error);
        bytes_copy(place, found);
        if (skipped < count)
            return SEQFS_OK;
        skipped -= count;
    }
}

static seqfs_status skip_records(const part *from, uint64_t skipped, seq_place *place, seqfs_error *error) {
    AUTO_SCANNER scan = scanner_of_trial(&from->data, place->offset);
    seq_record next;
    do {
        seqfs_status status = scanner_next(&scan, &next, error);
        TRY(status == SEQFS_END ? not_there(from, place, error) : status);
    } while (skipped--);
    *place = next.place;
    return part_check_place(from, place, error);
}

seqfs_status record_head_find(record_head *self, const part *from, uint64_t offset, uint64_t skipped, seq_place *out,
                              seqfs_error *error) {
    *out = (seq_place){.offset = offset};
    TRY(from->data.header.format.mode == SEQ_BLOCK ? skip_in_blocks(self, from, skipped, out, error)
                                                   : skip_records(from, skipped, out, error));
    out->part = from->number;
    return record_head_read(self, from, out, NULL, HEAD_AND_VALUE, error);
}
