#include "format/scanner.h"

#include "base/advice.h"
#include "format/lookahead.h"
#include "format/splice.h"
#include "format/zeros.h"
#include "io/crc_file.h"
#include "writable/key_type.h"

#include <inttypes.h>

#define PIECE_LIMIT (64 * MIB) /* for a block's keys, and for each list of sizes */
#define PROOF_RECORDS 4
#define EXPLAINED_LIMIT MIB
#define AWAITED_SIZE MIB /* of a pipe, past a fault, before a header near it is judged */

seqfs_status seq_place_check(const seq_file *file, const seq_place *place, seqfs_error *error) {
    if (!place->mismatched)
        return SEQFS_OK;
    TRY(io_check(file->io, place->offset, place->stored_skip, error));
    return fail(error, SEQFS_ERR_DAMAGED, "its key did not match its checksum when it was read" ADVISE_NO_CRC);
}

scanner scanner_of(const seq_file *file, uint64_t from, uint64_t end) {
    window empty = window_of(file->io, end);
    return (scanner){.file = file, .position = from, .end = end, .window = empty, .ahead = empty};
}

scanner scanner_of_trial(const seq_file *file, uint64_t from) {
    scanner self = scanner_of(file, from, file->size);
    self.whole_to = UINT64_MAX;
    self.is_trial = true;
    return self;
}

scanner scanner_of_file(const seq_file *file) {
    return scanner_of(file, seq_file_start(file), file->size);
}

/* The first header or marker in [from, end), or else the file's size. For a header, it gives where that ends. */
static seqfs_status find_split_start(const seq_file *file, uint64_t from, uint64_t end, uint64_t *out,
                                     seqfs_error *error) {
    uint64_t found = seq_file_start(file);
    if (from > found) {
        AUTO_WINDOW search = window_of(file->io, MIN(file->size, end + MARKER_SIZE));
        found = end;
        if (file->header.version >= 2)
            TRY(window_find(&search, from, search.ahead_until, bytes_of(file->header.marker, MARKER_SIZE), &found,
                            error));
    }
    *out = found < end ? found : file->size;
    return SEQFS_OK;
}

seqfs_status scanner_of_split(const seq_file *file, uint64_t from, uint64_t end, scanner *out, seqfs_error *error) {
    uint64_t first;
    uint64_t after = file->size;
    end = MIN(end, file->size);
    TRY(find_split_start(file, MIN(from, end), end, &first, error));
    if (first < file->size)
        TRY(find_split_start(file, end, file->size, &after, error));
    *out = scanner_of(file, first, after);
    return SEQFS_OK;
}

void scanner_free(scanner *self) {
    window_free(&self->window);
    window_free(&self->ahead);
    for (size_t i = 0; i < COUNT_OF(self->pieces); i++)
        buffer_free(&self->pieces[i]);
}

static bool in_blocks(const scanner *self) {
    return self->file->header.format.mode == SEQ_BLOCK;
}

static bytes marker_of(const scanner *self) {
    return bytes_of(self->file->header.marker, MARKER_SIZE);
}

/* As many of `count` bytes as the file has. */
static seqfs_status peek(scanner *self, uint64_t offset, size_t count, parser *out, seqfs_error *error) {
    *out = (parser){0};
    return window_peek(&self->window, offset, (size_t)MIN(count, self->file->size - offset), &out->rest, error);
}

/* For bytes that have gone through the window since `doubted` was cleared. */
static seqfs_status find_mismatch(scanner *self, uint64_t offset, uint64_t size, bool *found, seqfs_error *error) {
    seqfs_status status = self->window.doubted ? io_check(self->file->io, offset, size, error) : SEQFS_OK;
    *found = status == SEQFS_ERR_DAMAGED;
    return *found ? SEQFS_OK : status;
}

/* The first marker after `offset`, or else where the search for one has ended. */
static seqfs_status find_marker(scanner *self, uint64_t offset, uint64_t *found, seqfs_error *error) {
    *found = self->file->size;
    if (self->file->header.version < 2)
        return SEQFS_OK;
    return window_find(&self->window, offset + 1, MIN(*found, self->end + MARKER_SIZE), marker_of(self), found, error);
}

/* Moves to `found`, and reports what lies between `offset` and there. `cause` is NULL when the record or block is cut
 * off there, and may point into `error`. */
static seqfs_status skip_to(scanner *self, uint64_t offset, uint64_t found, const char *cause, seqfs_error *error) {
    quoted why = quote(bytes_of_string(cause));
    const seq_file *file = self->file;
    scanner_skip_block(self);
    self->loss = cause ? LOSS_DAMAGE : LOSS_SPLICE;
    self->lost_from = offset;
    self->lost_to = self->position = MIN(found, self->end);
    const char *unit = in_blocks(self) ? "block" : "record";
    if (!cause)
        error_set(error, SEQFS_ERR_DAMAGED, 0, "%s: the %s at byte %" PRIu64 " is cut off", file->io->path, unit,
                  offset);
    else
        error_set(error, SEQFS_ERR_DAMAGED, 0,
                  "%s: the %s at byte %" PRIu64 " is damaged (%s); what lies before byte %" PRIu64 " is skipped",
                  file->io->path, unit, offset, why.text, self->lost_to);
    seqfs_error further;
    if (self->window.doubted &&
        io_check(file->io, offset, MIN(found - offset, EXPLAINED_LIMIT), &further) == SEQFS_ERR_DAMAGED)
        error_add_line(error, "%s", further.message);
    return SEQFS_ERR_DAMAGED;
}

/* The same for a marker or the end. `cause` is NULL when the record or block runs past the end of the file. */
static seqfs_status skip_to_marker(scanner *self, uint64_t offset, uint64_t found, const char *cause,
                                   seqfs_error *error) {
    seqfs_status status =
        skip_to(self, offset, found, cause || found == self->file->size ? cause : "it is longer than the file", error);
    self->loss = cause ? LOSS_DAMAGE : LOSS_OVERRUN;
    return status;
}

static seqfs_status resume_after(scanner *self, uint64_t offset, const char *cause, seqfs_error *error) {
    uint64_t found;
    TRY(find_marker(self, offset, &found, error));
    return skip_to_marker(self, offset, found, cause, error);
}

/* The same, unless the record or block was cut off, and a file is joined on inside it. The scan then goes on there. */
static seqfs_status resume_in_or_after(scanner *self, const suspect *broken, const char *cause, seqfs_error *error) {
    const seq_file *file = self->file;
    uint64_t found;
    uint64_t header;
    TRY(find_marker(self, broken->start, &found, error));
    bool may_be_whole = file->may_grow && !cause;
    seqfs_status status = self->is_trial || may_be_whole ? NOT_FOUND : splice_find(file, broken, found, &header, error);
    TRY(found_or_not(status));
    return status == SEQFS_OK ? skip_to(self, broken->start, header, NULL, error)
                              : skip_to_marker(self, broken->start, found, cause, error);
}

/* Ends the scan if a file starts at `offset` that cat or hadoop fs -getmerge has joined on. Otherwise NOT_FOUND. */
static seqfs_status end_at_join(scanner *self, uint64_t offset, seqfs_error *error) {
    parser in;
    TRY(peek(self, offset, MAGIC_SIZE, &in, error));
    if (!bytes_start_with(in.rest, bytes_of_string(SEQ_MAGIC)))
        return NOT_FOUND;
    AUTO_SEQ_FILE next = {0};
    seqfs_status status = seq_file_open_joined(self->file, offset, &next, error);
    if (status == SEQFS_ERR_SYSTEM)
        return status;
    if (status != SEQFS_OK) {
        error_prefix(error, "it starts as another SequenceFile would");
        return resume_after(self, offset, error->message, error);
    }
    self->loss = LOSS_JOINED;
    self->lost_from = offset;
    self->lost_to = self->position = self->end;
    return fail(error, SEQFS_ERR_DAMAGED, "%s: another SequenceFile is joined to it at byte %" PRIu64,
                self->file->io->path, offset);
}

/* For what is no record or block. */
static seqfs_status end_or_resume(scanner *self, uint64_t offset, const char *cause, seqfs_error *error) {
    RETURN_IF_FOUND(end_at_join(self, offset, error));
    return resume_in_or_after(self, &(suspect){offset, 0, offset + MARKER_SIZE, offset + MARKER_SIZE}, cause, error);
}

static seqfs_status leave_out(scanner *self, const seq_place *place, uint64_t key_size, seqfs_error *error) {
    self->loss = LOSS_OVER_LIMIT;
    self->lost_from = place->offset;
    self->lost_to = seq_place_end(place);
    error_set(error, SEQFS_ERR_DAMAGED, 0,
              "its key is over the limit of 1 MiB, with %" PRIu64 " bytes, though Hadoop can read it", key_size);
    if (in_blocks(self))
        return error_prefix(error, "%s: record %" PRIu32 " of the block at byte %" PRIu64 " is left out",
                            self->file->io->path, place->index + 1, place->offset);
    return error_prefix(error, "%s: the record at byte %" PRIu64 " is left out", self->file->io->path, place->offset);
}

/* A damaged length looks like a long key too, but hardly ever leads to the start of something. */
static seqfs_status pass_long_key(scanner *self, const seq_place *place, seqfs_error *error) {
    parser in;
    uint64_t end = seq_place_end(place);
    TRY(peek(self, end, MARKER_SIZE, &in, error));
    bool is_boundary = !in.rest.size || bytes_equal(in.rest, marker_of(self));
    if (!is_boundary && !seq_place_fits(self->file, in.rest, end, &(seq_place){0}))
        return end_or_resume(self, place->offset, "its key is over the limit of 1 MiB", error);
    self->position = end;
    return leave_out(self, place, place->stored_skip - RECORD_HEAD, error);
}

static seqfs_status take_marker(scanner *self, seqfs_error *error) {
    parser in;
    TRY(peek(self, self->position, MARKER_SIZE, &in, error));
    if (!bytes_equal(in.rest, marker_of(self))) {
        bool cut = bytes_start_with(marker_of(self), in.rest);
        return end_or_resume(self, self->position, cut ? NULL : "its sync marker is wrong", error);
    }
    self->position += MARKER_SIZE;
    return SEQFS_OK;
}

/* Lengths that fail their checksum are mostly right, since the damage is elsewhere in their chunk. They are believed if
 * they lead to a marker, to the end, or to a few sound lengths in a row. NOT_FOUND if they do not. */
static seqfs_status prove_lengths(scanner *self, uint64_t at, seqfs_error *error) {
    for (unsigned sound = 0; at < self->file->size && sound < PROOF_RECORDS;) {
        parser in;
        bool mismatched;
        TRY(peek(self, at, MARKER_SIZE, &in, error));
        if (bytes_equal(in.rest, marker_of(self)))
            break;
        seq_place next;
        if (!seq_place_fits(self->file, in.rest, at, &next))
            return NOT_FOUND;
        TRY(find_mismatch(self, at, RECORD_HEAD, &mismatched, error));
        sound += seq_place_end(&next) > at + RECORD_HEAD && !mismatched; /* zeros prove nothing */
        at = seq_place_end(&next);
    }
    self->proven_to = at;
    return SEQFS_OK;
}

static seqfs_status check_lengths(scanner *self, uint64_t offset, seqfs_error *error) {
    bool mismatched = false;
    if (offset >= self->proven_to)
        TRY(find_mismatch(self, offset, RECORD_HEAD, &mismatched, error));
    seqfs_status status = mismatched ? prove_lengths(self, offset, error) : SEQFS_OK;
    return status == NOT_FOUND ? resume_after(self, offset, "its lengths cannot be trusted", error) : status;
}

/* Reports all from `offset` to the end of a hole as one loss. What follows the hole is read if it is a joined file or a
 * record, whose length may start with zeros too. */
static seqfs_status pass_hole(scanner *self, uint64_t offset, uint64_t hole_end, seqfs_error *error) {
    static const char cause[] = "a run of zeros is in its place";
    parser in;
    uint64_t found;
    TRY(peek(self, hole_end, MAGIC_SIZE, &in, error));
    if (starts_as_archive(in.rest))
        return skip_to(self, offset, hole_end, cause, error);
    for (uint64_t at = hole_end - 3; !in_blocks(self) && hole_end < self->end && at <= hole_end; at++) {
        seqfs_status status = prove_lengths(self, at, error);
        if (status != NOT_FOUND)
            return status == SEQFS_OK ? skip_to(self, offset, at, cause, error) : status;
    }
    TRY(find_marker(self, hole_end - 1, &found, error));
    return skip_to(self, offset, found, cause, error);
}

/* NOT_FOUND unless a hole starts at `offset`. */
static seqfs_status find_hole(scanner *self, uint64_t offset, zero_run *run, seqfs_error *error) {
    if (offset < self->empty_to || offset + RECORD_HEAD > self->file->size)
        return NOT_FOUND;
    TRY(zeros_measure(self->file, offset, run, error));
    if (run->is_records)
        self->empty_to = run->end;
    return run->is_records || run->end < offset + RECORD_HEAD ? NOT_FOUND : SEQFS_OK;
}

/* Lengths that fit the file do not make a record or block whole. So if those after it go wrong, this asks whether its
 * last bytes are those of a joined file, or of a hole. */
static seqfs_status check_whole(scanner *self, const seq_place *place, seqfs_error *error) {
    const seq_file *file = self->file;
    suspect record = {place->offset, seq_place_stored(place), seq_place_end(place), 0};
    if (record.end > self->whole_to)
        TRY(lookahead_follow(self, place, &record.fault, error));
    if (!record.fault)
        return SEQFS_OK;
    uint64_t header;
    TRY(found_or_not(splice_find_header(file, record.start + 1, record.fault, &header, error)));
    if (header < record.end && file->may_grow && file->size - record.fault < AWAITED_SIZE)
        return skip_to_marker(self, record.start, file->size, NULL, error);
    self->whole_to = MIN(header, record.fault - 1);
    seqfs_status status = header < record.end ? splice_find(file, &record, record.end, &header, error) : NOT_FOUND;
    if (status != NOT_FOUND)
        return status == SEQFS_OK ? skip_to(self, record.start, header, NULL, error) : status;
    zero_run hole;
    status = record.end == record.fault ? find_hole(self, record.end, &hole, error) : NOT_FOUND;
    if (status == SEQFS_OK)
        status = zeros_find_tail(file, place, hole, error);
    return status == SEQFS_OK ? pass_hole(self, record.start, hole.end, error) : found_or_not(status);
}

static seqfs_status next_record(scanner *self, seq_record *out, seqfs_error *error) {
    parser in;
    uint64_t total;
    for (;;) {
        if (self->position >= self->end)
            return SEQFS_END;
        TRY(peek(self, self->position, RECORD_HEAD, &in, error));
        total = parser_be(&in, 4);
        if (total != UINT32_MAX || self->file->header.version < 2)
            break;
        TRY(take_marker(self, error));
    }
    uint64_t offset = self->position;
    uint64_t key_size = parser_be(&in, 4);
    if (total > INT32_MAX || key_size > total)
        return end_or_resume(self, offset, "its lengths are impossible", error);
    if (in.failed || offset + RECORD_HEAD + total > self->file->size) {
        RETURN_IF_FOUND(end_at_join(self, offset, error));
        suspect overrun = {offset, offset + RECORD_HEAD + key_size, offset + RECORD_HEAD + total, self->file->size};
        return resume_in_or_after(self, &overrun, NULL, error);
    }
    zero_run hole;
    seqfs_status status = total ? NOT_FOUND : find_hole(self, offset, &hole, error);
    if (status != NOT_FOUND)
        return status == SEQFS_OK ? pass_hole(self, offset, hole.end, error) : status;
    out->place = (seq_place){.offset = offset,
                             .stored_skip = (uint32_t)(RECORD_HEAD + key_size),
                             .stored_size = (uint32_t)(total - key_size)};
    TRY(check_lengths(self, offset, error));
    if (key_size >= KEY_SIZE_LIMIT)
        return pass_long_key(self, &out->place, error);
    TRY(check_whole(self, &out->place, error));
    TRY(window_peek(&self->window, offset + RECORD_HEAD, (size_t)key_size, &out->key, error));
    TRY(find_mismatch(self, offset, out->place.stored_skip, &out->place.mismatched, error));
    self->position = seq_place_end(&out->place);
    return SEQFS_OK;
}

/* Reads a vint at `*at` and moves past it. OVER_LIMIT when the file ends first. */
static seqfs_status take_count(scanner *self, uint64_t *at, uint32_t *out, seqfs_error *error) {
    parser in;
    TRY(peek(self, *at, VINT_MAX_SIZE, &in, error));
    size_t before = in.rest.size;
    int64_t count = parser_vint(&in);
    if (in.failed)
        return OVER_LIMIT;
    if (count < 0 || count > INT32_MAX)
        return fail(error, SEQFS_ERR_DAMAGED, "a length is impossible");
    *at += before - in.rest.size;
    *out = (uint32_t)count;
    return SEQFS_OK;
}

static seqfs_status take_piece_size(scanner *self, uint64_t *at, uint32_t *size, seqfs_error *error) {
    TRY(take_count(self, at, size, error));
    return *size <= self->file->size - *at ? SEQFS_OK : OVER_LIMIT;
}

static seqfs_status refuse_keys(seqfs_error *error) {
    return fail(error, SEQFS_ERR_DAMAGED, "its keys are over the limit of 64 MiB");
}

static seqfs_status take_piece(scanner *self, uint64_t *at, size_t expected, buffer *out, seqfs_error *error) {
    uint32_t size;
    TRY(take_piece_size(self, at, &size, error));
    seqfs_status status = OVER_LIMIT;
    if (size <= PIECE_LIMIT) {
        bytes piece;
        TRY(window_peek(&self->window, *at, size, &piece, error));
        buffer_clear(out);
        status = codec_decode(self->file->header.format.codec, piece, MIN(expected, MIB), PIECE_LIMIT, out, error);
    }
    *at += size;
    return status == OVER_LIMIT ? refuse_keys(error) : status;
}

/* Adds up a list of exactly `count` sizes. */
static seqfs_status add_sizes(const buffer *list, uint32_t count, uint32_t *sum, seqfs_error *error) {
    parser in = parser_of(buffer_bytes(list));
    uint64_t total = 0;
    for (uint32_t i = 0; i < count && !in.failed; i++)
        total += parser_count(&in, INT32_MAX);
    if (!parser_finished(&in) || total > INT32_MAX)
        return fail(error, SEQFS_ERR_DAMAGED, "its lengths do not match its record count");
    *sum = (uint32_t)total;
    return SEQFS_OK;
}

/* Drops the keys that are over the limit while a block's keys are decoded. */
typedef struct key_sieve {
    parser sizes;
    uint64_t left; /* of the current key */
    bool keeps;
    uint64_t seen;
    buffer *to;
} key_sieve;

static seqfs_status sift_keys(void *context, bytes data, seqfs_error *error) {
    key_sieve *self = context;
    self->seen += data.size;
    while (data.size && !self->sizes.failed) {
        if (!self->left) {
            self->left = (uint64_t)parser_vint(&self->sizes);
            self->keeps = self->left < KEY_SIZE_LIMIT;
        }
        bytes step = bytes_first(data, (size_t)self->left);
        if (self->keeps)
            buffer_put(self->to, step);
        self->left -= step.size;
        data = bytes_after(data, step.size);
    }
    if (self->sizes.failed) /* more than the lengths add up to */
        return SEQFS_END;
    return self->to->size > PIECE_LIMIT ? refuse_keys(error) : buffer_check(self->to, error);
}

static seqfs_status take_keys(scanner *self, uint64_t *at, uint32_t total, seqfs_error *error) {
    key_sieve sieve = {parser_of(buffer_bytes(&self->pieces[0])), .to = &self->pieces[1]};
    if (total < KEY_SIZE_LIMIT) {
        TRY(take_piece(self, at, total, sieve.to, error));
        sieve.seen = sieve.to->size;
    } else {
        uint32_t size;
        TRY(take_piece_size(self, at, &size, error));
        source piece = window_source(&self->window, *at, size);
        *at += size;
        buffer_clear(sieve.to);
        seqfs_status status =
            codec_decode_stream(self->file->header.format.codec, &piece, (sink){sift_keys, &sieve}, error);
        TRY(status == SEQFS_END ? SEQFS_OK : status);
    }
    return sieve.seen == total ? SEQFS_OK : fail(error, SEQFS_ERR_DAMAGED, "its keys do not match their lengths");
}

/* Reads what follows the marker at `offset`. OVER_LIMIT when it runs past the end of the file. */
static seqfs_status read_block(scanner *self, uint64_t offset, seqfs_error *error) {
    uint64_t at = self->position;
    uint32_t count;
    uint32_t keys_size;
    seq_place place = {.offset = offset};
    TRY(take_count(self, &at, &count, error));
    if (count == 0)
        return fail(error, SEQFS_ERR_DAMAGED, "it has no records");
    TRY(take_piece(self, &at, count, &self->pieces[0], error));
    TRY(add_sizes(&self->pieces[0], count, &keys_size, error));
    TRY(take_keys(self, &at, keys_size, error));
    TRY(take_piece(self, &at, 4 * (size_t)count, &self->pieces[2], error));
    TRY(add_sizes(&self->pieces[2], count, &place.values_size, error));
    TRY(take_piece_size(self, &at, &place.stored_size, error));
    place.stored_skip = (uint32_t)(at - offset);
    TRY(find_mismatch(self, offset, place.stored_skip, &place.mismatched, error));
    if (place.mismatched && seq_place_end(&place) < self->file->size) {
        parser in;
        TRY(peek(self, seq_place_end(&place), MARKER_SIZE, &in, error));
        if (!bytes_equal(in.rest, marker_of(self)))
            return fail(error, SEQFS_ERR_DAMAGED, "its lengths cannot be trusted");
    }
    self->position = seq_place_end(&place);
    self->next = place;
    self->block_count = count;
    self->key_sizes = parser_of(buffer_bytes(&self->pieces[0]));
    self->keys = parser_of(buffer_bytes(&self->pieces[1]));
    self->value_sizes = parser_of(buffer_bytes(&self->pieces[2]));
    return SEQFS_OK;
}

static seqfs_status next_block(scanner *self, seqfs_error *error) {
    uint64_t offset = self->position;
    if (offset >= self->end)
        return SEQFS_END;
    TRY(take_marker(self, error));
    if (self->position == self->file->size)
        return SEQFS_END;
    seqfs_status status = read_block(self, offset, error);
    if (status != OVER_LIMIT && status != SEQFS_ERR_DAMAGED)
        return status == SEQFS_OK ? check_whole(self, &self->next, error) : status;
    quoted why = quote(bytes_of_string(status == OVER_LIMIT ? NULL : error->message));
    RETURN_IF_FOUND(end_at_join(self, offset + MARKER_SIZE, error)); /* a file may end with a marker */
    suspect broken = {offset, 0, UINT64_MAX, self->file->size};
    return resume_in_or_after(self, &broken, *why.text ? why.text : NULL, error);
}

static bool has_reached_ahead(const scanner *self, uint64_t at) {
    return self->ahead.held.size && at >= self->ahead.offset;
}

/* Whether the record at `at` needs no further check, and its lengths and key are in the window. Most are so. */
static inline bool is_plain_record(const scanner *self, uint64_t at, seq_place *out) {
    uint64_t end = plain_record_end(self, &self->window, at);
    if (!end || end > self->whole_to)
        return false;
    uint64_t skip = RECORD_HEAD + load_be(self->window.held.data + (at - self->window.offset) + 4, 4);
    *out = (seq_place){at, (uint32_t)skip, .stored_size = (uint32_t)(end - at - skip)};
    return window_serves(&self->window, at, skip);
}

seqfs_status scanner_next(scanner *self, seq_record *out, seqfs_error *error) {
    if (has_reached_ahead(self, self->position) && !scanner_is_in_block(self)) {
        SWAP(self->window, self->ahead);
        buffer_clear(&self->ahead.held);
    }
    self->window.doubted = false;
    if (!in_blocks(self)) {
        if (!is_plain_record(self, self->position, &out->place))
            return next_record(self, out, error);
        out->key = bytes_of(self->window.held.data + (self->position + RECORD_HEAD - self->window.offset),
                            out->place.stored_skip - RECORD_HEAD);
        self->position = seq_place_end(&out->place);
        return SEQFS_OK;
    }
    if (self->next.index == self->block_count)
        TRY(next_block(self, error));
    self->next.value_size = (uint32_t)parser_vint(&self->value_sizes);
    uint64_t key_size = (uint64_t)parser_vint(&self->key_sizes);
    out->place = self->next;
    self->next.value_at += self->next.value_size;
    self->next.index++;
    if (key_size >= KEY_SIZE_LIMIT)
        return leave_out(self, &out->place, key_size, error);
    out->key = parser_take(&self->keys, key_size);
    return SEQFS_OK;
}

seqfs_status scanner_reject(scanner *self, const seq_record *record, seqfs_error *error) {
    const seq_place *place = &record->place;
    if (!place->mismatched || in_blocks(self))
        return resume_after(self, place->offset, error->message, error);
    /* Its lengths are sound or proven, so the next record is where they say. */
    self->loss = LOSS_DAMAGE;
    self->lost_from = place->offset;
    self->lost_to = self->position;
    IGNORE(seq_place_check(self->file, place, error));
    error_drop_subject(error, self->file->io->path);
    return error_prefix(error, "%s: the record at byte %" PRIu64 " is left out", self->file->io->path, place->offset);
}

void scanner_skip_block(scanner *self) {
    self->next.index = self->block_count;
}

source scanner_stored(const scanner *self, const seq_place *place) {
    return window_source(&self->window, seq_place_stored(place), place->stored_size);
}

seqfs_status scanner_read_key(const seq_file *file, const seq_place *place, buffer *out, seqfs_error *error) {
    AUTO_SCANNER scan = scanner_of(file, place->offset, seq_place_end(place));
    seq_record record = {0};
    do {
        seqfs_status status = scanner_next(&scan, &record, error);
        if (status == SEQFS_END)
            return fail(error, SEQFS_ERR_DAMAGED, "%s: has changed at byte %" PRIu64, file->io->path, place->offset);
        if (status != SEQFS_ERR_DAMAGED || scan.loss != LOSS_OVER_LIMIT || record.place.index == place->index)
            TRY(status);
    } while (record.place.index != place->index);
    TRY(seq_place_check(file, &record.place, error));
    buffer_put(out, record.key);
    return buffer_check(out, error);
}
