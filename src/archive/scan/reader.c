/* Most records come in batches, which are read ahead. Where a batch cannot be had, or leaves some of its records, the
 * reader goes on record by record with the scanner, and only then finds damage. */
#include "archive/scan/reader.h"

#include "archive/files.h"
#include "archive/scan/joins.h"
#include "archive/view/contents.h"
#include "base/advice.h"
#include "io/crc_file.h"

#include <inttypes.h>

#define FIRST_SIZE (4 * KIB)
#define USUAL_SIZE (256 * KIB) /* so that a batch is still in the processor's cache when the caller reads it */
#define MOST_BATCHES 12
#define HELD_LIMIT MIB

/* The reader keeps these until it is closed, since batches and callers point to them. */
typedef struct joined_part {
    part part;
    struct joined_part *before;
} joined_part;

struct reader {
    reader_options how;
    const seqfs_context *context;

    /* These are behind the last batch: */
    part_walk in;
    scanner scan;
    joined_part *joined;
    uint64_t join_at;   /* 0, or where the next file starts in the scanned one */
    uint64_t singly_to; /* no batch starts before this in the scanned part */

    job_queue batches;
    scan_batch *current; /* NULL, or the oldest */
    size_t next_size;    /* of a batch, as it is stored; 0 at first, and after one that had no records */
    bool has_begun;
    seqfs_error failure; /* that comes after the batches */

    /* Of the last record: */
    seq_place place;
    seq_value value;
    buffer scratch;
};

static seqfs_status enter_next_part(reader *self, seqfs_error *error) {
    const reader_options *how = &self->how;
    part_walk *in = &self->in;
    if (!in->parts_left || in->next_start >= how->end)
        return SEQFS_END;
    in->parts_left--;
    in->scanned = in->parts++;
    uint64_t start = in->scanned_start = in->next_start;
    in->next_start += in->scanned->data.size;
    self->singly_to = 0;
    scanner_free(&self->scan);
    return scanner_of_split(&in->scanned->data, how->start - MIN(how->start, start), how->end - start, &self->scan,
                            error);
}

seqfs_status reader_open_parts(const part *parts, size_t count, const reader_options *how, reader **out,
                               seqfs_error *error) {
    AUTO(reader) *self = calloc(1, sizeof *self);
    if (!self)
        return fail_memory(error);
    if (how)
        self->how = *how;
    if (!self->how.is_split)
        self->how.end = UINT64_MAX;
    self->context = parts->view->context;
    self->in = (part_walk){parts, .parts_left = count};
    *out = STEAL(self);
    return SEQFS_OK;
}

seqfs_status reader_open(const seq_archive *from, const reader_options *how, reader **out, seqfs_error *error) {
    return reader_open_parts(archive_part(from, 0), archive_part_count(from), how, out, error);
}

void reader_close(reader *self) {
    if (!self)
        return;
    job_queue_free(&self->batches);
    seq_value_close(&self->value);
    for (joined_part *each; (each = self->joined); free(each)) {
        self->joined = each->before;
        part_close(&each->part);
    }
    scanner_free(&self->scan);
    buffer_free(&self->scratch);
    free(self);
}

/* ---- In batches ---- */

static void check_records(scan_batch *self) {
    stretch *all = &self->records;
    const part *from = self->in.scanned;
    AUTO_BUFFER scratch = {0};
    seqfs_error ignored; /* the caller will meet it again */
    bytes sort_key;
    for (size_t i = 0; i < all->count; i++)
        if (key_to_sort(from->view->keys, stretch_side(all, SIDE_KEY, i), &scratch, &sort_key, &ignored) != SEQFS_OK ||
            !contents_are_plain(from, stretch_side(all, SIDE_VALUE, i), &scratch))
            stretch_cut(all, i);
}

static void work_on(pool_job *job) {
    scan_batch *self = (scan_batch *)job;
    stretch_decode(&self->records);
    if (self->checks)
        check_records(self);
    if (self->use && self->records.count)
        self->use->work(self);
}

/* Readies a batch whose stretch has been read. */
static void scan_batch_start(scan_batch *self, const batch_use *use) {
    if (self->product && self->use != use)
        self->use->free_product(STEAL(self->product));
    self->use = use;
    self->done = self->taken = 0;
}

static void batch_free(void *job) {
    scan_batch_start(job, NULL);
    stretch_free(&((scan_batch *)job)->records);
}

static const job_kind scan_batch_kind = {sizeof(scan_batch), work_on, batch_free};

/* What is only framed takes longer to hand from one thread to another than to read. */
static bool reads_ahead(const reader *self, const batch_use *use) {
    return self->next_size && self->batches.capacity > 2 &&
           (use || self->how.checks || self->how.checks_ahead || self->in.scanned->data.header.format.mode != SEQ_NONE);
}

/* NOT_FOUND when no batch starts where the scanner is. */
static seqfs_status submit_batch(reader *self, const batch_use *use, seqfs_error *error) {
    scanner *scan = &self->scan;
    if (self->how.keys_only || self->join_at || scanner_is_in_block(scan))
        return NOT_FOUND;
    while (scan->position == scan->end)
        TRY(enter_next_part(self, error));
    if (scan->position < self->singly_to)
        return NOT_FOUND;
    if (!self->batches.ring)
        TRY(job_queue_start(&self->batches, &scan_batch_kind,
                            self->how.parallel ? MIN(2 * (size_t)pool_core_count(), MOST_BATCHES) : 1,
                            self->context->pool, error));
    scan_batch *next = job_queue_filling(&self->batches);
    bool is_eager = use && use->is_eager;
    size_t size = self->next_size ? self->next_size : is_eager ? use->size / 4 : FIRST_SIZE;
    /* A caller who wants one small record is not to wait for a large one behind it. */
    bool is_wary = !self->has_begun && !is_eager && scan->file->header.format.mode != SEQ_BLOCK;
    self->has_begun = true;
    seqfs_status status = stretch_read(scan, size, is_wary ? USUAL_SIZE : STRETCH_LIMIT, &next->records, error);
    if (status == NOT_FOUND)
        self->singly_to = next->records.end;
    TRY(status);
    next->in = self->in;
    next->scan_end = scan->end;
    next->checks = self->how.checks || self->how.checks_ahead;
    scan_batch_start(next, self->next_size || is_eager ? use : NULL);
    if (self->batches.submitted || reads_ahead(self, use))
        job_queue_submit(&self->batches);
    else
        job_queue_run(&self->batches);
    return SEQFS_OK;
}

/* Drops all that was read ahead, and takes the scanner back to the first record that the batch has left. That may have
 * been just one too many, so it gets another chance in a batch, unless it was the first. */
static void go_back(reader *self, const scan_batch *spent) {
    const stretch *read = &spent->records;
    self->in = spent->in;
    self->singly_to = read->count ? 0 : read->end;
    self->failure.status = SEQFS_OK;
    scanner_free(&self->scan);
    self->scan = scanner_of(read->file, read->sound_to, spent->scan_end);
    job_queue_free(&self->batches);
}

static void drop_current(reader *self, const batch_use *use) {
    const scan_batch *spent = STEAL(self->current);
    const stretch *read = &spent->records;
    uint64_t stored = read->sound_to - read->start;
    uint64_t decoded = MAX(stored, read->decoded[SIDE_KEY].size + read->decoded[SIDE_VALUE].size);
    self->next_size = read->count ? (size_t)MIN((use ? use->size : USUAL_SIZE) * stored / decoded + 1, 16 * stored) : 0;
    if (read->sound_to < read->end)
        go_back(self, spent);
    else
        job_queue_pop(&self->batches);
}

static seqfs_status next_batch(reader *self, const batch_use *use, seqfs_error *error) {
    job_queue *queue = &self->batches;
    if (self->current)
        drop_current(self, use);
    while (!self->failure.status && (!queue->submitted || (reads_ahead(self, use) && !job_queue_is_full(queue)))) {
        seqfs_status status = submit_batch(self, use, error);
        if (status == NOT_FOUND || status == SEQFS_END)
            break;
        if (status != SEQFS_OK)
            self->failure = *error;
    }
    if ((self->current = job_queue_wait(queue)))
        return SEQFS_OK;
    if (!self->failure.status)
        return NOT_FOUND;
    *error = self->failure;
    self->failure.status = SEQFS_OK;
    return error->status;
}

seqfs_status reader_batch(reader *self, const batch_use *use, scan_batch **out, seqfs_error *error) {
    TRY(context_check(self->context, error));
    while (!self->current || self->current->taken == self->current->records.count)
        TRY(next_batch(self, use, error));
    *out = self->current;
    return SEQFS_OK;
}

/* Field by field, since a whole struct would be zeroed and copied for each record. */
static void locate_record(const part_walk *in, seq_place *place, uint64_t end, uint32_t block_count,
                          archive_record *out) {
    out->part = place->part = in->scanned->number;
    out->offset = place->offset;
    out->end = end;
    out->done = in->scanned_start + end;
    out->block_count = block_count;
    out->from = in->scanned;
    out->place = place;
}

static bool keeps_stored(const reader *self, const part *from) {
    const seq_format *old = &from->data.header.format;
    const seq_format *wanted = self->how.keep_stored;
    return wanted && old->mode == SEQ_RECORD && wanted->mode == SEQ_RECORD && old->codec == wanted->codec;
}

static seqfs_status take_from_batch(reader *self, scan_batch *from, archive_record *out, seqfs_error *error) {
    const stretch *all = &from->records;
    size_t index = from->taken++;
    const stretch_block *block = stretch_block_of(all, index);
    self->place = stretch_place(all, index);
    locate_record(&from->in, &self->place, seq_place_end(&self->place), block ? block->count : 0, out);
    out->sort_key = (bytes){0};
    out->key = stretch_side(all, SIDE_KEY, index);
    out->stored = keeps_stored(self, out->from);
    out->value = source_of_bytes(out->stored ? bytes_of(out->key.data + out->key.size, self->place.stored_size)
                                             : stretch_side(all, SIDE_VALUE, index));
    out->is_checked = from->checks;
    return from->checks ? key_to_sort(out->from->view->keys, out->key, &self->scratch, &out->sort_key, error)
                        : SEQFS_OK;
}

/* ---- Record by record ---- */

/* A record can hold the file's own sync bytes. The next split then starts inside it. */
static seqfs_status check_split_end(reader *self, seqfs_error *error) {
    scanner *scan = &self->scan;
    if (scan->position <= scan->end || scan->end == scan->file->size)
        return SEQFS_END;
    scan->lost_from = scan->end;
    scan->lost_to = scan->end = scan->position;
    return fail(error, SEQFS_ERR_DAMAGED,
                "%s: a record holds the file's own sync marker at byte %" PRIu64
                ", so the file cannot be split there, and must be read whole" ADVISE_CONVERT,
                scan->file->io->path, scan->lost_from);
}

/* A joined file has other markers, so all of it belongs to the split that meets it. */
static seqfs_status enter_joined(reader *self, seqfs_error *error) {
    joined_part *next = calloc(1, sizeof *next);
    if (!next)
        return fail_memory(error);
    next->before = self->joined;
    self->joined = next;
    uint64_t base = self->join_at;
    uint64_t end = self->scan.end;
    seqfs_status status = joins_open(self->in.scanned, base, &next->part, &self->join_at, error);
    self->scan.lost_from = base;
    self->scan.lost_to = self->join_at;
    if (status == SEQFS_OK || self->join_at >= end)
        self->join_at = 0;
    TRY(status);
    self->in.scanned = &next->part;
    scanner_free(&self->scan);
    self->scan = scanner_of(&next->part.data, seq_file_start(&next->part.data), end);
    return SEQFS_OK;
}

static seqfs_status scan_next(reader *self, seq_record *record, bytes *sort_key, seqfs_error *error) {
    for (;;) {
        if (self->join_at)
            TRY(enter_joined(self, error));
        const part *from = self->in.scanned;
        if (!from)
            return SEQFS_END;
        seqfs_status status = self->how.checks ? part_next(from, &self->scan, &self->scratch, record, sort_key, error)
                                               : scanner_next(&self->scan, record, error);
        if (status != SEQFS_ERR_DAMAGED || self->scan.loss != LOSS_JOINED)
            return status == SEQFS_END ? check_split_end(self, error) : status;
        if (from->data.base == 0)
            joins_warn(from);
        self->join_at = self->scan.lost_from;
    }
}

/* Nothing decodes an uncompressed value, so its checksums would otherwise fail only in the middle of its use. */
static seqfs_status check_uncompressed(reader *self, const seq_file *file, seqfs_error *error) {
    const seq_place *place = &self->place;
    seq_value *value = &self->value;
    if (!io_can_be_damaged(file->io) || window_serves(&self->scan.window, seq_place_stored(place), place->stored_size))
        return SEQFS_OK;
    if (place->stored_size > HELD_LIMIT)
        return io_check(file->io, seq_place_stored(place), place->stored_size, error);
    TRY(source_append(&value->data, place->stored_size, &value->memory, error));
    value->data = source_of_bytes(buffer_bytes(&value->memory));
    return SEQFS_OK;
}

static seqfs_status load_value(reader *self, archive_record *out, seqfs_error *error) {
    const part *from = out->from;
    source stored = scanner_stored(&self->scan, &self->place);
    AUTO_VALUE before = self->value; /* so that its block stays, however small the cache is */
    seqfs_status status = seq_value_open(&from->values, &self->place, &stored, &self->value, error);
    if (status == SEQFS_ERR_DAMAGED && out->block_count > 1) {
        scanner_skip_block(&self->scan);
        error_add_line(error, "all %u records of that block are lost", out->block_count);
    }
    TRY(status);
    if (self->value.cached && !scanner_is_in_block(&self->scan))
        cache_retire(self->value.cached);
    if (from->data.header.format.mode == SEQ_NONE)
        TRY(archive_record_blame(check_uncompressed(self, &from->data, error), out, error));
    if (self->how.checks)
        TRY(contents_check(from, &self->place, self->value.data, error));
    out->stored = keeps_stored(self, from);
    out->value = out->stored ? stored : self->value.data;
    return SEQFS_OK;
}

static seqfs_status take_from_scanner(reader *self, archive_record *out, seqfs_error *error) {
    seq_record record;
    bytes sort_key = {0};
    seqfs_status status;
    *out = (archive_record){0};
    while ((status = scan_next(self, &record, &sort_key, error)) == SEQFS_END)
        TRY(enter_next_part(self, error));
    if (status == SEQFS_ERR_DAMAGED) {
        joins_hint_at_lost_file(&self->scan, error);
        self->place = (seq_place){.offset = self->scan.lost_from};
        locate_record(&self->in, &self->place, self->scan.lost_to, 0, out);
        error->errnum = EIO;
    }
    TRY(status);
    self->place = record.place;
    locate_record(&self->in, &self->place, seq_place_end(&self->place), self->scan.block_count, out);
    out->key = record.key;
    out->sort_key = sort_key;
    return self->how.keys_only ? part_check_place(out->from, &self->place, error) : load_value(self, out, error);
}

seqfs_status reader_next(reader *self, archive_record *out, seqfs_error *error) {
    scan_batch *batch = NULL;
    seqfs_status status = reader_batch(self, NULL, &batch, error);
    if (status == NOT_FOUND)
        return take_from_scanner(self, out, error);
    TRY(status);
    return take_from_batch(self, batch, out, error);
}

seqfs_status reader_next_sound(reader *self, archive_record *out, seqfs_error *error) {
    seqfs_status status;
    while ((status = reader_next(self, out, error)) == SEQFS_ERR_DAMAGED)
        context_note_fault(self->context, status, error);
    return status;
}

seqfs_status archive_record_blame(seqfs_status status, const archive_record *record, seqfs_error *error) {
    return seq_value_blame(status, &record->from->data, record->place, error);
}
