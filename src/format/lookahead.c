#include "format/lookahead.h"

#include "format/zeros.h"

#define SMALL_RECORD (4 * KIB)

typedef struct chain {
    scanner *scan;
    const window *in;
    uint64_t at;
    uint64_t last; /* where the record before starts */
} chain;

/* Every record of a scan comes through here. */
static void pass_plain_records(chain *self) {
    chain now = *self;
    for (uint64_t end; (end = plain_record_end(now.scan, now.in, now.at)); now.at = end)
        now.last = now.at;
    *self = now;
}

/* SEQFS_END when the chain has left the second window too. Among small records, that is longer than the way from one
 * marker to the next. */
static seqfs_status read_on(chain *self, size_t count, seqfs_error *error) {
    window *ahead = &self->scan->ahead;
    if (self->in == ahead)
        return SEQFS_END;
    /* The record before may be cut by the window's end. */
    uint64_t from = self->at - self->last <= SMALL_RECORD ? self->last : self->at;
    if (!window_holds(ahead, self->at, count))
        TRY(window_fill(ahead, self->in, self->scan->file->header.format.mode != SEQ_BLOCK, from,
                        (size_t)(self->at - from) + count, error));
    self->in = ahead;
    return SEQFS_OK;
}

/* SEQFS_END at what vouches for the chain, NOT_FOUND at a fault, and SEQFS_OK to go on. */
static seqfs_status pass_other(chain *self, seqfs_error *error) {
    scanner *scan = self->scan;
    const seq_file *file = scan->file;
    if (self->at >= scan->end || self->at == file->size)
        return SEQFS_END;
    size_t count = (size_t)MIN(MARKER_SIZE, file->size - self->at);
    if (!window_holds(self->in, self->at, count))
        return read_on(self, count, error);
    bytes head = bytes_of(self->in->held.data + (self->at - self->in->offset), count);
    if (bytes_equal(head, bytes_of(file->header.marker, MARKER_SIZE)) || starts_as_archive(head))
        return SEQFS_END;
    if (count < RECORD_HEAD || load_be(head.data, RECORD_HEAD) || self->at < scan->empty_to)
        return NOT_FOUND;
    zero_run run;
    TRY(zeros_measure(file, self->at, &run, error));
    if (run.is_records)
        scan->empty_to = run.end;
    return run.is_records ? SEQFS_OK : NOT_FOUND;
}

seqfs_status lookahead_follow(scanner *self, const seq_place *place, uint64_t *fault, seqfs_error *error) {
    chain lengths = {self, &self->window, seq_place_end(place), place->offset};
    seqfs_status status;
    do {
        if (self->file->header.format.mode != SEQ_BLOCK)
            pass_plain_records(&lengths);
    } while ((status = pass_other(&lengths, error)) == SEQFS_OK);
    *fault = status == NOT_FOUND ? lengths.at : 0;
    if (status != SEQFS_END)
        return found_or_not(status);
    bool is_vouched_for = lengths.at >= self->end || window_holds(lengths.in, lengths.at, MARKER_SIZE);
    self->whole_to = is_vouched_for ? lengths.at : MAX(seq_place_end(place), lengths.in->offset);
    return SEQFS_OK;
}
