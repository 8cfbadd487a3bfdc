#include "format/segments.h"

#include "base/checksum.h"
#include "base/job_queue.h"
#include "base/parser.h"

#define SIZE_FIELD 3
#define SUM_FIELD 4
#define MOST_JOBS 64

static uint32_t sum_of(bytes stored, uint64_t number) {
    return (uint32_t)checksum(stored, number);
}

typedef struct segment_job {
    pool_job job;
    const codec *codec;
    int level;
    codec_span span;
    buffer raw;
    buffer stored;
    seqfs_error failure;
} segment_job;

static void encode(pool_job *job) {
    segment_job *self = (segment_job *)job;
    buffer_clear(&self->stored);
    self->failure.status = codec_encode_segment(self->codec, self->level, self->span, buffer_bytes(&self->raw),
                                                &self->stored, &self->failure);
}

static void segment_job_free(void *job) {
    segment_job *self = job;
    buffer_free(&self->raw);
    buffer_free(&self->stored);
}

static const job_kind encoding = {sizeof(segment_job), encode, segment_job_free};

static seqfs_status emit_oldest(job_queue *jobs, sink out, buffer *map, uint64_t *stored_size, seqfs_error *error) {
    const segment_job *done = job_queue_wait(jobs);
    job_queue_pop(jobs);
    TRY(error_repeat(&done->failure, error));
    bytes stored = buffer_bytes(&done->stored);
    buffer_put_be(map, stored.size, SIZE_FIELD);
    buffer_put_be(map, sum_of(stored, done->span.start / SEGMENT_SIZE), SUM_FIELD);
    *stored_size += stored.size;
    return sink_write(out, stored, error);
}

seqfs_status segments_encode(const codec *with, int level, pool *workers, source *raw, sink out, buffer *map,
                             seqfs_error *error) {
    if (!codec_has_segments(with))
        return codec_encode_stream(with, level, raw, out, error);
    __attribute__((cleanup(job_queue_free))) job_queue jobs = {0};
    TRY(job_queue_start(&jobs, &encoding, MIN(4 * pool_core_count(), MOST_JOBS), workers, error));
    buffer_put_vint(map, (int64_t)raw->left);
    uint64_t stored_size = 0;
    for (codec_span span = {0}; !span.is_last;) {
        segment_job *next = job_queue_filling(&jobs);
        buffer_clear(&next->raw);
        TRY(source_append(raw, (size_t)MIN(raw->left, SEGMENT_SIZE), &next->raw, error));
        next->span = span = codec_next_span(with, span, buffer_bytes(&next->raw), !raw->left);
        next->codec = with;
        next->level = level;
        job_queue_submit(&jobs);
        while (span.is_last ? jobs.submitted : job_queue_is_full(&jobs))
            TRY(emit_oldest(&jobs, out, map, &stored_size, error));
    }
    if (!may_have_map(stored_size))
        buffer_clear(map);
    return buffer_check(map, error);
}

typedef struct segment_place {
    uint32_t offset; /* in the piece */
    uint32_t size;
    uint32_t sum;
} segment_place;

struct segment_reader {
    const codec *codec;
    source stored;
    cache *cache;
    uint64_t owner;
    uint64_t size;
    segment_place places[];
};

typedef struct segment_request {
    const segment_reader *from;
    uint64_t number;
} segment_request;

static seqfs_status load_segment(const void *context, cache_value *out, seqfs_error *error) {
    const segment_request *request = context;
    const segment_reader *self = request->from;
    uint64_t number = request->number;
    const segment_place *place = &self->places[number];
    source in = self->stored;
    in.offset += place->offset;
    AUTO_BUFFER stored = {0};
    if (!buffer_reserve(&stored, place->size + CODEC_SEGMENT_SLACK))
        return fail_memory(error);
    TRY(source_append(&in, place->size, &stored, error));
    if (sum_of(buffer_bytes(&stored), number) != place->sum)
        return NOT_FOUND;
    codec_span span = {number * SEGMENT_SIZE, .end = MIN((number + 1) * SEGMENT_SIZE, self->size)};
    AUTO_BUFFER raw = {0};
    TRY(codec_decode_segment(self->codec, span, &stored, &raw, error));
    return cache_value_of_buffer(&raw, out, error);
}

seqfs_status segment_reader_read(const segment_reader *self, uint64_t offset, uint8_t *to, size_t count,
                                 seqfs_error *error) {
    const seqfs_context *context = cache_context(self->cache);
    for (size_t done = 0; done < count;) {
        if (context)
            TRY(context_check(context, error));
        segment_request wanted = {self, (offset + done) / SEGMENT_SIZE};
        AUTO(cache_entry) *held = NULL;
        TRY(cache_get(self->cache, (cache_key){self->owner, wanted.number}, load_segment, &wanted, &held, error));
        bytes rest = bytes_after(buffer_bytes(cache_object(held)), (size_t)((offset + done) % SEGMENT_SIZE));
        if (rest.size <= count - done) /* or one pass would push all else out of the cache */
            cache_retire(held);
        bytes taken = bytes_first(rest, count - done);
        bytes_copy(to + done, taken);
        done += taken.size;
    }
    return SEQFS_OK;
}

seqfs_status segment_reader_open(const codec *with, source stored, bytes map, cache *decoded, segment_reader **out,
                                 seqfs_error *error) {
    parser in = parser_of(map);
    uint64_t size = parser_count(&in, INT32_MAX);
    size_t count = (size_t)((size + SEGMENT_SIZE - 1) / SEGMENT_SIZE);
    if (in.failed || !count || in.rest.size != count * (SIZE_FIELD + SUM_FIELD) || !codec_has_segments(with))
        return NOT_FOUND;
    AUTO(segment_reader) *self = malloc(sizeof *self + count * sizeof *self->places);
    if (!self)
        return fail_memory(error);
    *self = (segment_reader){with, stored, decoded, cache_new_owner(), size};
    uint64_t end = 0;
    for (segment_place *each = self->places; each < self->places + count; end += each++->size) {
        each->offset = (uint32_t)end;
        each->size = (uint32_t)parser_be(&in, SIZE_FIELD);
        each->sum = (uint32_t)parser_be(&in, SUM_FIELD);
    }
    if (end != stored.left)
        return NOT_FOUND;
    /* The first segment has the value's own length prefix, and is wanted for that in any case. */
    TRY(segment_reader_read(self, 0, &(uint8_t){0}, 1, error));
    *out = STEAL(self);
    return SEQFS_OK;
}

void segment_reader_close(segment_reader *self) {
    free(self);
}

uint64_t segment_reader_size(const segment_reader *self) {
    return self->size;
}
