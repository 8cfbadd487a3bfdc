#include "archive/state/journal.h"

#include "base/advice.h"
#include "base/checksum.h"
#include "base/random.h"
#include "format/window.h"

#include <inttypes.h>

#define MAGIC "SEQFSJNL"
#define PLAIN_VERSION 1
#define VERSION 2 /* only for one with bases */
#define HEADER_SIZE 12
#define FRAME_HEAD 5 /* the size of what follows the type, and the type */
#define FRAME_LIMIT (16 * MIB)
#define TAIL_SIZE (64 * KIB)

typedef enum frame_type {
    FRAME_START = 1,
    FRAME_CHANGES = 2,
    FRAME_INTENT = 3,
    FRAME_COMMIT = 4,
} frame_type;

seqfs_status archive_state_of(io_file *io, const seq_header *header, uint64_t size, archive_state *out,
                              seqfs_error *error) {
    AUTO_BUFFER tail = {0};
    source from = io_source(io, size - MIN(size, TAIL_SIZE), MIN(size, TAIL_SIZE));
    TRY(source_append(&from, (size_t)from.left, &tail, error));
    *out = (archive_state){.size = size, .tail_hash = checksum(buffer_bytes(&tail), 0)};
    bytes_copy(out->sync, seq_header_sync(header));
    return SEQFS_OK;
}

static void put_state(buffer *out, const archive_state *state) {
    buffer_put(out, bytes_of(state->sync, SYNC_SIZE));
    buffer_put_vint(out, (int64_t)state->size);
    buffer_put_be(out, state->tail_hash, CHECKSUM_SIZE);
}

static void take_state(parser *in, archive_state *out) {
    bytes_copy(out->sync, parser_take(in, SYNC_SIZE));
    out->size = parser_count(in, INT64_MAX);
    out->tail_hash = parser_be(in, CHECKSUM_SIZE);
}

static void begin_frame(buffer *frame, frame_type type) {
    buffer_clear(frame);
    buffer_put_be(frame, type, FRAME_HEAD);
}

void journal_begin_frame(buffer *frame) {
    begin_frame(frame, FRAME_CHANGES);
}

static seqfs_status append_frame(journal *self, buffer *frame, seqfs_error *error) {
    TRY(buffer_check(frame, error));
    if (frame->size > FRAME_LIMIT)
        return fail_errno(error, EFBIG, "%s", self->io->path);
    store_be(frame->data, frame->size - FRAME_HEAD, 4);
    uint64_t chain = checksum(buffer_bytes(frame), self->chain);
    buffer_put_be(frame, chain, CHECKSUM_SIZE);
    TRY(buffer_check(frame, error));
    seqfs_status status = io_write_at(self->io, self->size, buffer_bytes(frame), error);
    if (status != SEQFS_OK) {
        /* No reader uses what lies past the last frame. If this fails, the next frame overwrites it. */
        IGNORE(io_truncate(self->io, self->size, &(seqfs_error){0}));
        return status;
    }
    self->size += frame->size;
    self->chain = chain;
    return SEQFS_OK;
}

seqfs_status journal_append(journal *self, buffer *frame, bytes *changes, uint64_t *offset, seqfs_error *error) {
    *offset = self->size + FRAME_HEAD;
    TRY(append_frame(self, frame, error));
    *changes = bytes_of(frame->data + FRAME_HEAD, frame->size - FRAME_HEAD - CHECKSUM_SIZE);
    return SEQFS_OK;
}

seqfs_status journal_append_intent(journal *self, const journal_intent *intent, seqfs_error *error) {
    AUTO_BUFFER frame = {0};
    begin_frame(&frame, FRAME_INTENT);
    buffer_put_vint(&frame, (int64_t)intent->appended_size);
    buffer_put_vint(&frame, (int64_t)intent->attrs_size);
    return append_frame(self, &frame, error);
}

seqfs_status journal_append_commit(journal *self, const archive_state *committed, seqfs_error *error) {
    AUTO_BUFFER frame = {0};
    begin_frame(&frame, FRAME_COMMIT);
    put_state(&frame, committed);
    return append_frame(self, &frame, error);
}

static void put_c_string(buffer *out, const char *text) {
    buffer_put_string(out, text);
    buffer_put_u8(out, 0);
}

/* NULL for an empty one. */
static const char *take_c_string(parser *in) {
    bytes text = parser_take(in, bytes_find(in->rest, bytes_of("", 1)) + 1);
    return text.size > 1 ? (const char *)text.data : NULL;
}

seqfs_status journal_create(io_file *io, const journal_start *start, journal *out, seqfs_error *error) {
    *out = (journal){.io = io_file_ref(io), .size = HEADER_SIZE, .id = start->id, .has_bases = start->has_bases};
    if (out->id == 0)
        TRY(random_fill(&out->id, sizeof out->id, error));
    uint8_t header[HEADER_SIZE] = MAGIC;
    store_be(header + strlen(MAGIC), start->has_bases ? VERSION : PLAIN_VERSION, 4);
    TRY(io_write_at(io, 0, bytes_of(header, sizeof header), error));
    AUTO_BUFFER frame = {0};
    begin_frame(&frame, FRAME_START);
    buffer_put_be(&frame, out->id, 8);
    put_state(&frame, &start->state);
    buffer_put_str(&frame, start->key_class);
    buffer_put_str(&frame, start->value_class);
    buffer_put_u8(&frame, (uint8_t)start->view.names);
    buffer_put_u8(&frame, start->view.raw_values);
    put_c_string(&frame, start->view.key_schema);
    put_c_string(&frame, start->view.value_schema);
    return append_frame(out, &frame, error);
}

static void take_start(parser *in, journal_start *out) {
    out->id = parser_be(in, 8);
    take_state(in, &out->state);
    out->key_class = parser_str(in);
    out->value_class = parser_str(in);
    out->view.names = (name_view)parser_count(in, NAMES_HEX);
    out->view.raw_values = parser_u8(in);
    out->view.key_schema = take_c_string(in);
    out->view.value_schema = take_c_string(in);
}

typedef struct frame_reader {
    window *window;
    uint64_t end;
    uint64_t offset; /* of the next frame */
    uint64_t chain;
    bool more_follows; /* after a bad frame */
} frame_reader;

/* SEQFS_END at the end of the file, and at a frame that is not whole. */
static seqfs_status next_frame(frame_reader *self, uint8_t *type, bytes *body, seqfs_error *error) {
    uint64_t left = self->end - self->offset;
    if (left < FRAME_HEAD + CHECKSUM_SIZE)
        return SEQFS_END;
    bytes frame;
    TRY(window_get(self->window, self->offset, FRAME_HEAD, &frame, error));
    uint64_t size = FRAME_HEAD + load_be(frame.data, 4);
    self->more_follows = size > FRAME_LIMIT || size + CHECKSUM_SIZE < left || frame.data[4] > FRAME_COMMIT;
    if (size > FRAME_LIMIT || size + CHECKSUM_SIZE > left)
        return SEQFS_END;
    TRY(window_get(self->window, self->offset, (size_t)size + CHECKSUM_SIZE, &frame, error));
    uint64_t chain = load_be(frame.data + size, CHECKSUM_SIZE);
    if (!checksum_matches(bytes_first(frame, (size_t)size), self->chain, chain))
        return SEQFS_END;
    *type = frame.data[4];
    *body = bytes_of(frame.data + FRAME_HEAD, (size_t)size - FRAME_HEAD);
    self->offset += frame.size;
    self->chain = chain;
    self->more_follows = false;
    return SEQFS_OK;
}

static seqfs_status damaged(const io_file *io, uint64_t offset, seqfs_error *error) {
    return fail(error, SEQFS_ERR_DAMAGED,
                "%s: the journal is damaged at byte %" PRIu64 ADVISE_PENDING
                "%s\nmove it away to open the archive without them",
                io->path, offset, io->path);
}

static seqfs_status check_header(io_file *io, uint64_t size, bool *has_bases, seqfs_error *error) {
    uint8_t header[HEADER_SIZE] = {0};
    TRY(io_read_at(io, 0, header, (size_t)MIN(size, HEADER_SIZE), error));
    if (size < HEADER_SIZE || memcmp(header, MAGIC, strlen(MAGIC)) != 0)
        return fail(error, SEQFS_ERR_UNSUPPORTED, "%s: is not a seqfs journal", io->path);
    uint32_t version = (uint32_t)load_be(header + strlen(MAGIC), 4);
    *has_bases = version == VERSION;
    if (version != PLAIN_VERSION && version != VERSION)
        return fail(error, SEQFS_ERR_UNSUPPORTED,
                    "%s: has version %u, and this seqfs reads up to version %u\nuse a newer seqfs", io->path, version,
                    VERSION);
    return SEQFS_OK;
}

/* False when the frame makes no sense. */
static bool summarise(journal_summary *self, uint8_t type, bytes body) {
    parser in = parser_of(body);
    /* An intent that failed is followed by changes or another intent, or by the commit of a merge. */
    self->has_intent = type == FRAME_INTENT || (type == FRAME_COMMIT && self->has_intent);
    self->has_commit = type == FRAME_COMMIT;
    if (type == FRAME_INTENT) {
        self->intent.appended_size = parser_count(&in, INT64_MAX);
        self->intent.attrs_size = parser_count(&in, INT64_MAX);
    } else if (type == FRAME_COMMIT) {
        take_state(&in, &self->committed);
    } else {
        return type == FRAME_CHANGES;
    }
    return parser_finished(&in);
}

/* A frame with a damaged size looks like a torn one. It gives itself away if another in it ends with the file. */
static seqfs_status search_for_last_frame(frame_reader *self, seqfs_error *error) {
    uint64_t left = self->end - self->offset;
    if (self->more_follows || left == 0)
        return SEQFS_OK;
    bytes rest; /* shorter than the frame at its start says, so within FRAME_LIMIT */
    TRY(window_get(self->window, self->offset, (size_t)left, &rest, error));
    while (!self->more_follows && (rest = bytes_after(rest, 1)).size >= FRAME_HEAD + CHECKSUM_SIZE)
        self->more_follows = load_be(rest.data, 4) == rest.size - FRAME_HEAD - CHECKSUM_SIZE &&
                             rest.data[4] >= FRAME_CHANGES && rest.data[4] <= FRAME_COMMIT;
    return SEQFS_OK;
}

seqfs_status journal_open(io_file *io, uint64_t size, journal *out, journal_summary *summary, seqfs_error *error) {
    *out = (journal){.io = io_file_ref(io)};
    *summary = (journal_summary){0};
    TRY(check_header(io, size, &out->has_bases, error));
    AUTO_WINDOW file = window_of(io, size);
    frame_reader frames = {&file, size, .offset = HEADER_SIZE};
    uint8_t type = 0;
    bytes body = {0};
    seqfs_status status = next_frame(&frames, &type, &body, error);
    if (status != SEQFS_END)
        TRY(status);
    TRY(buffer_set(&summary->held, body, error));
    parser in = parser_of(buffer_bytes(&summary->held));
    take_start(&in, &summary->start);
    if (type != FRAME_START || !parser_finished(&in))
        return damaged(io, HEADER_SIZE, error);
    while ((status = next_frame(&frames, &type, &body, error)) == SEQFS_OK)
        if (!summarise(summary, type, body))
            return damaged(io, frames.offset, error);
    if (status != SEQFS_END)
        return status;
    TRY(search_for_last_frame(&frames, error));
    summary->file_size = size;
    summary->rest_has_frames = frames.more_follows;
    out->size = frames.offset;
    out->chain = frames.chain;
    out->id = summary->start.id;
    return SEQFS_OK;
}

seqfs_status journal_replay(const journal *self, journal_visit visit, void *context, seqfs_error *error) {
    AUTO_WINDOW file = window_of(self->io, self->size);
    frame_reader frames = {&file, self->size, .offset = HEADER_SIZE};
    while (frames.offset < frames.end) {
        uint64_t offset = frames.offset;
        uint8_t type;
        bytes body;
        seqfs_status status = next_frame(&frames, &type, &body, error);
        if (status == SEQFS_OK && type == FRAME_CHANGES)
            status = visit(context, body, offset + FRAME_HEAD, error);
        TRY(status == SEQFS_END ? damaged(self->io, offset, error) : status);
    }
    return SEQFS_OK;
}

seqfs_status journal_refuse_changes(const journal *self, uint64_t offset, seqfs_error *error) {
    return damaged(self->io, offset - FRAME_HEAD, error);
}

void journal_close(journal *self) {
    io_file_unref(self->io);
    *self = (journal){0};
}

void journal_summary_free(journal_summary *self) {
    buffer_free(&self->held);
}
