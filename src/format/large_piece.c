#include "format/large_piece.h"

#include "base/array.h"
#include "base/checksum.h"
#include "base/lock.h"
#include "format/segments.h"
#include "format/spare_copy.h"

/* In segments. The kernel has two windows of read-ahead under way at most, each of up to 1 MiB. */
#define REACH 16
#define ALWAYS_KEPT 2
#define KEPT_BEFORE_A_JUMP 4
#define CURSORS 4
#define LONGEST_WAIT 64 /* in turns */
/* A read of up to this many bytes is for a length prefix or the like, which is repeated for each request. */
#define GLANCE_SIZE 16
#define GLANCES 8
/* A segment with no more than this unread lacks only such prefixes. */
#define NEGLIGIBLE KIB

typedef struct segment {
    buffer data; /* empty when the slot is free */
    size_t number;
    size_t unread;
} segment;

/* A decoder, with those of its last segments that requests out of order may still want. */
typedef struct cursor {
    codec_reader *decoder; /* NULL when the slot is free */
    size_t next;           /* the number of the segment that it gives next */
    uint64_t last_use;
    segment held[REACH];
} cursor;

typedef struct glance {
    uint64_t offset;
    size_t size;
    uint8_t data[GLANCE_SIZE];
} glance;

/* A read that waits for its turn. */
typedef struct waiter {
    uint64_t offset;
    uint64_t since; /* in turns */
    TAILQ_ENTRY(waiter) link;
} waiter;

struct large_piece {
    const codec *codec;
    source stored;
    const seqfs_context *context;
    uint64_t size;
    segment_reader *mapped; /* may be NULL */

    pthread_mutex_t lock; /* for these: */
    pthread_cond_t turn_ended;
    TAILQ_HEAD(, waiter) waiting; /* oldest first */
    uint64_t turns;
    bool busy;
    glance glances[GLANCES];
    size_t next_glance;

    /* For the read whose turn it is: */
    ARRAY(uint64_t) sums; /* of each segment, once the first pass has been made */
    const codec *proven;  /* which made it */
    seqfs_error damage;   /* what it has met, if it was made late */
    cursor cursors[CURSORS];
    uint64_t uses;
    size_t jumped;   /* segments that were decoded only to get past them */
    spare_copy copy; /* while it fills, the first cursor stands at its end, and there is no other */
};

static void cursor_free(cursor *self) {
    codec_reader_close(self->decoder);
    for (size_t i = 0; i < REACH; i++)
        buffer_free(&self->held[i].data);
    *self = (cursor){0};
}

static void free_cursors(large_piece *self) {
    for (size_t i = 0; i < CURSORS; i++)
        cursor_free(&self->cursors[i]);
}

void large_piece_close(large_piece *self) {
    free_cursors(self);
    spare_copy_drop(&self->copy);
    array_free(&self->sums);
    segment_reader_close(self->mapped);
    free(self);
}

static seqfs_status decode_segment(const large_piece *self, codec_reader *decoder, buffer *out, seqfs_error *error) {
    if (self->context)
        TRY(context_check(self->context, error));
    buffer_clear(out);
    return codec_reader_read(decoder, SEGMENT_SIZE, out, error);
}

static seqfs_status try_first_pass(large_piece *self, const codec *with, uint64_t *size, seqfs_error *error) {
    self->proven = with;
    self->sums.count = *size = 0;
    AUTO(codec_reader) *decoder = NULL;
    TRY(codec_reader_open(with, self->stored, &decoder, error));
    AUTO_BUFFER data = {0};
    do {
        TRY(decode_segment(self, decoder, &data, error));
        if ((*size += data.size) > INT32_MAX)
            return fail(error, SEQFS_ERR_DAMAGED, "it inflates to over the limit of 2 GiB");
        uint64_t sum = checksum(buffer_bytes(&data), 0);
        if (data.size)
            TRY(array_push(&self->sums, sum, error));
    } while (data.size == SEGMENT_SIZE);
    return SEQFS_OK;
}

static seqfs_status make_first_pass(large_piece *self, uint64_t *size, seqfs_error *error) {
    seqfs_status status = try_first_pass(self, codec_hasty(self->codec), size, error);
    bool is_in_doubt = status == SEQFS_ERR_DAMAGED && self->proven != self->codec;
    return is_in_doubt ? try_first_pass(self, self->codec, size, error) : status;
}

seqfs_status large_piece_open(const codec *with, source stored, bytes map, cache *decoded, large_piece **out,
                              seqfs_error *error) {
    AUTO(large_piece) *self = malloc(sizeof *self);
    if (!self)
        return fail_memory(error);
    *self = (large_piece){with, stored, cache_context(decoded), .lock = PTHREAD_MUTEX_INITIALIZER,
                          .turn_ended = PTHREAD_COND_INITIALIZER};
    TAILQ_INIT(&self->waiting);
    TRY(found_or_not(segment_reader_open(with, stored, map, decoded, &self->mapped, error)));
    if (self->mapped)
        self->size = segment_reader_size(self->mapped);
    else
        TRY(make_first_pass(self, &self->size, error));
    *out = STEAL(self);
    return SEQFS_OK;
}

/* The map may be what is wrong, so only the piece itself can say whether it is damaged. */
static seqfs_status make_up_for_first_pass(large_piece *self, seqfs_error *error) {
    TRY(error_repeat(&self->damage, error));
    uint64_t size = 0;
    seqfs_status status = make_first_pass(self, &size, error);
    if (status == SEQFS_OK && size != self->size)
        status = fail(error, SEQFS_ERR_DAMAGED, "the value no longer has the size that it was written with");
    if (status == SEQFS_ERR_DAMAGED)
        self->damage = *error;
    if (status != SEQFS_OK)
        array_free(&self->sums);
    return status;
}

/* Lets go of the segments that have been read, or that come before `first_wanted`, and gives a slot for the next: at
 * worst that of the oldest. */
static segment *make_room(cursor *self, size_t first_wanted) {
    segment *spent = NULL;
    segment *fallback = self->held;
    for (segment *each = self->held; each < self->held + REACH; each++) {
        bool is_spent = each->number < first_wanted || (!each->unread && each->number + ALWAYS_KEPT <= self->next);
        if (each->data.size && is_spent && spent)
            buffer_free(&each->data);
        else if (each->data.size && is_spent)
            spent = each;
        else if (fallback->data.size && (!each->data.size || each->number < fallback->number))
            fallback = each;
    }
    return spent ? spent : fallback;
}

static seqfs_status step(large_piece *self, cursor *at, segment *into, seqfs_error *error) {
    seqfs_status status = decode_segment(self, at->decoder, &into->data, error);
    bytes made = buffer_bytes(&into->data);
    if (status != SEQFS_OK && status != SEQFS_ERR_DAMAGED)
        return status;
    if (status != SEQFS_OK || checksum(made, 0) != self->sums.items[at->next])
        return fail_as(error, EIO, "a record's stored bytes changed while it was read");
    into->number = at->next++;
    into->unread = made.size;
    spare_copy_add(&self->copy, made);
    return SEQFS_OK;
}

static seqfs_status move_to(large_piece *self, cursor *at, size_t number, segment **out, seqfs_error *error) {
    if (!at->decoder)
        TRY(codec_reader_open(self->proven, self->stored, &at->decoder, error));
    bool jumps = number - at->next >= REACH;
    if (jumps)
        self->jumped += number - at->next;
    do {
        *out = make_room(at, jumps ? number - KEPT_BEFORE_A_JUMP : 0);
        TRY(step(self, at, *out, error));
    } while (at->next <= number);
    return SEQFS_OK;
}

/* The cursor that is to go on to a segment which none holds. */
static cursor *choose_cursor(large_piece *self, size_t number) {
    cursor *nearest = NULL;
    cursor *idlest = self->cursors;
    if (spare_copy_exists(&self->copy) && idlest->decoder && idlest->next <= number)
        return idlest;
    spare_copy_drop(&self->copy);
    for (cursor *each = self->cursors; each < self->cursors + CURSORS; each++) {
        if (each->decoder && each->next <= number && (!nearest || each->next > nearest->next))
            nearest = each;
        if (each->last_use < idlest->last_use)
            idlest = each;
    }
    /* A read far ahead may be another reader's, so it gets a cursor of its own while one is free. */
    if (nearest && (number - nearest->next < REACH || idlest->decoder))
        return nearest;
    /* A copy costs one pass, so it is made when jumps would have cost more than that. */
    if (number >= REACH && self->jumped + number > self->sums.count && spare_copy_start(&self->copy, self->size)) {
        free_cursors(self);
        return self->cursors;
    }
    cursor_free(idlest);
    return idlest;
}

static seqfs_status find_segment(large_piece *self, size_t number, cursor **owner, segment **out, seqfs_error *error) {
    for (*owner = self->cursors; *owner < self->cursors + CURSORS; ++*owner)
        for (*out = (*owner)->held; *out < (*owner)->held + REACH; ++*out)
            if ((*out)->data.size && (*out)->number == number)
                return SEQFS_OK;
    *owner = choose_cursor(self, number);
    seqfs_status status = move_to(self, *owner, number, out, error);
    if (status != SEQFS_OK)
        cursor_free(*owner);
    return status;
}

static bool has_given_all(const cursor *self) {
    for (size_t i = 0; i < REACH; i++)
        if (self->held[i].data.size && self->held[i].unread > NEGLIGIBLE)
            return false;
    return true;
}

/* The bytes must lie in one segment. */
static seqfs_status read_part(large_piece *self, uint64_t offset, uint8_t *to, size_t count, bool is_glance,
                              seqfs_error *error) {
    if (spare_copy_read(&self->copy, offset, to, count))
        return SEQFS_OK;
    cursor *at;
    segment *found;
    TRY(find_segment(self, (size_t)(offset / SEGMENT_SIZE), &at, &found, error));
    at->last_use = ++self->uses;
    memcpy(to, found->data.data + offset % SEGMENT_SIZE, count);
    if (is_glance)
        return SEQFS_OK;
    found->unread -= MIN(found->unread, count);
    bool is_copied = self->copy.filled == self->size && spare_copy_exists(&self->copy);
    if (is_copied || (offset + count == self->size && has_given_all(at)))
        cursor_free(at);
    return SEQFS_OK;
}

static void remember(large_piece *self, uint64_t offset, bytes data) {
    HOLD_MUTEX(&self->lock);
    glance *oldest = &self->glances[self->next_glance++ % GLANCES];
    *oldest = (glance){.offset = offset, .size = data.size};
    bytes_copy(oldest->data, data);
}

static bool recall(large_piece *self, uint64_t offset, void *to, size_t count) {
    HOLD_MUTEX(&self->lock);
    for (const glance *each = self->glances; each < self->glances + GLANCES; each++)
        if (each->offset == offset && each->size >= count) {
            memcpy(to, each->data, count);
            return true;
        }
    return false;
}

static seqfs_status serve(large_piece *self, uint64_t offset, void *to, size_t count, seqfs_error *error) {
    if (self->mapped && !self->sums.count)
        TRY(make_up_for_first_pass(self, error));
    bool is_glance = count <= GLANCE_SIZE;
    for (size_t done = 0, size; done < count; done += size) {
        size = MIN(count - done, SEGMENT_SIZE - (size_t)((offset + done) % SEGMENT_SIZE));
        TRY(read_part(self, offset + done, (uint8_t *)to + done, size, is_glance, error));
    }
    return SEQFS_OK;
}

/* The lowest offset goes first. A plain mutex would let other threads run ahead until that is out of reach. */
static const waiter *next_in_turn(const large_piece *self) {
    const waiter *first = TAILQ_FIRST(&self->waiting);
    if (self->turns - first->since > LONGEST_WAIT)
        return first;
    for (const waiter *each = first; each; each = TAILQ_NEXT(each, link))
        first = each->offset < first->offset ? each : first;
    return first;
}

static void begin_turn(large_piece *self, uint64_t offset) {
    HOLD_MUTEX(&self->lock);
    waiter own = {.offset = offset, .since = self->turns};
    TAILQ_INSERT_TAIL(&self->waiting, &own, link);
    while (self->busy || next_in_turn(self) != &own)
        pthread_cond_wait(&self->turn_ended, &self->lock);
    TAILQ_REMOVE(&self->waiting, &own, link);
    self->busy = true;
}

static void end_turn(large_piece *self) {
    HOLD_MUTEX(&self->lock);
    self->busy = false;
    self->turns++;
    pthread_cond_broadcast(&self->turn_ended);
}

static seqfs_status read_at(const void *context, uint64_t offset, void *to, size_t count, seqfs_error *error) {
    large_piece *self = (large_piece *)context;
    if (offset > self->size || count > self->size - offset)
        return fail(error, SEQFS_ERR_DAMAGED, "the data ends early");
    if (recall(self, offset, to, count))
        return SEQFS_OK;
    seqfs_status status = self->mapped ? segment_reader_read(self->mapped, offset, to, count, error) : NOT_FOUND;
    if (status == NOT_FOUND) {
        begin_turn(self, offset);
        status = serve(self, offset, to, count, error);
        end_turn(self);
    }
    if (status == SEQFS_OK && count <= GLANCE_SIZE)
        remember(self, offset, bytes_of(to, count));
    return status;
}

source large_piece_source(large_piece *self) {
    return (source){read_at, self, 0, self->size};
}
