/* zlib and gzip, two wrappers of DEFLATE. libdeflate is twice as fast as zlib, but only works on whole buffers. */
#include "codec/deflate_peek.h"
#include "codec/noise.h"
#include "codec/pump.h"
#include "codec/workspace.h"

#define ZLIB_CONST
#include <libdeflate.h>
#include <zlib.h>

/* libdeflate stores inputs this small uncompressed, which would make files larger than Hadoop's. */
#define TINY_INPUT 64
/* Without a level, each library gets the one at which it gives Hadoop's sizes. */
#define USUAL_ZLIB_LEVEL 6
#define USUAL_LIBDEFLATE_LEVEL 5
/* Holds the longest block header and the symbols of a peek. */
#define PEEK_READ 384
#define LONGEST_PLAIN_HEADER 10
/* libdeflate starts again when its room is too small. Past this size zlib, which can go on, wastes less. */
#define LARGEST_RETRY (64 * MIB)
#define LARGEST_RAW_BLOCK 0xffff
#define RAW_BLOCK_HEAD 5
#define LONGEST_TRAILER 8
#define BLOCK_TYPE_BITS 6 /* of a block's first byte; 0 for a raw block. The lowest bit marks the final block */
#define ZLIB_HEADER "\x78\x9c"
#define GZIP_HEADER "\x1f\x8b\x08\0\0\0\0\0\0\0"
#define EMPTY_FINAL_BLOCK "\x03\0"

/* zlib's windowBits selects the wrapper. A deflater's variant is windowBits * LEVELS + level. */
enum {
    ZLIB_BITS = MAX_WBITS,
    GZIP_BITS = MAX_WBITS + 16,
    BARE_BITS = -MAX_WBITS,
    USUAL_MEMORY_LEVEL = 8,
    LEVELS = 10
};

static void *deflater_create(int variant) {
    AUTO_FREE z_stream *self = calloc(1, sizeof *self);
    if (!self || deflateInit2(self, variant % LEVELS, Z_DEFLATED, variant / LEVELS, USUAL_MEMORY_LEVEL,
                              Z_DEFAULT_STRATEGY) != Z_OK)
        return NULL;
    return STEAL(self);
}

static void deflater_destroy(void *self) {
    deflateEnd(self);
    free(self);
}

static void *inflater_create(int bits) {
    AUTO_FREE z_stream *self = calloc(1, sizeof *self);
    if (!self || inflateInit2(self, bits) != Z_OK)
        return NULL;
    return STEAL(self);
}

static void inflater_destroy(void *self) {
    inflateEnd(self);
    free(self);
}

static const workspace_kind deflaters = {WORKSPACE_ZLIB_ENCODER, deflater_create, deflater_destroy};
static const workspace_kind inflaters = {WORKSPACE_ZLIB_DECODER, inflater_create, inflater_destroy};

static void *deflater_open(int variant, const inlet *in) {
    (void)in;
    return workspace_take(&deflaters, variant);
}

static void deflater_close(void *self, int variant) {
    deflateReset(self);
    workspace_give(&deflaters, variant, self);
}

static void *inflater_open(int bits, const inlet *in) {
    (void)in;
    return workspace_take(&inflaters, bits);
}

static void inflater_close(void *self, int bits) {
    inflateReset(self);
    workspace_give(&inflaters, bits, self);
}

static step_result zlib_step(z_stream *stream, flow *io, int (*work)(z_stream *, int), int flush) {
    stream->next_in = io->in.data;
    stream->avail_in = (uInt)io->in.size;
    stream->next_out = io->out;
    stream->avail_out = (uInt)io->room;
    int result = work(stream, flush);
    io->taken = io->in.size - stream->avail_in;
    io->made = io->room - stream->avail_out;
    if (result == Z_OK || result == Z_BUF_ERROR)
        return STEP_MORE;
    io->cause = stream->msg ? stream->msg : zError(result);
    return result == Z_STREAM_END ? STEP_ENDED : result == Z_MEM_ERROR ? STEP_NO_MEMORY : STEP_FAILED;
}

static step_result deflater_step(void *self, flow *io) {
    return zlib_step(self, io, deflate, io->last ? Z_FINISH : Z_NO_FLUSH);
}

static step_result inflater_step(void *self, flow *io) {
    return zlib_step(self, io, inflate, Z_NO_FLUSH);
}

static void *compressor_create(int level) {
    return libdeflate_alloc_compressor(level);
}

static void compressor_destroy(void *self) {
    libdeflate_free_compressor(self);
}

static void *decompressor_create(int variant) {
    (void)variant;
    return libdeflate_alloc_decompressor();
}

static void decompressor_destroy(void *self) {
    libdeflate_free_decompressor(self);
}

static const workspace_kind compressors = {WORKSPACE_LIBDEFLATE_ENCODER, compressor_create, compressor_destroy};
static const workspace_kind decompressors = {WORKSPACE_LIBDEFLATE_DECODER, decompressor_create, decompressor_destroy};

typedef struct wrapper {
    const char *name;
    int bits;
    engine inflater;
    /* The header's size if it is of the plain kind that every writer makes, else 0. `start` is not short. */
    size_t (*plain_header)(const uint8_t *start);
    bytes header;
    uint32_t first_check;
    __typeof__(libdeflate_adler32) *check;
    void (*put_trailer)(buffer *out, codec_span last);
    __typeof__(libdeflate_zlib_decompress_ex) *decompress;
} wrapper;

static void put_le(buffer *out, uint64_t value, size_t width) {
    buffer_put_be(out, __builtin_bswap64(value) >> (64 - 8 * width), width);
}

static void put_raw_blocks(bytes raw, bool is_final, buffer *out) {
    buffer_reserve(out, raw.size + (raw.size / LARGEST_RAW_BLOCK + 1) * RAW_BLOCK_HEAD + LONGEST_TRAILER);
    do {
        bytes block = bytes_first(raw, LARGEST_RAW_BLOCK);
        raw = bytes_after(raw, block.size);
        buffer_put_u8(out, is_final && !raw.size);
        put_le(out, block.size | ~block.size << 16, 4);
        buffer_put(out, block);
    } while (raw.size);
}

/* libdeflate always ends its stream. Only decoding shows at which bits the final block starts and ends, and zlib stops
 * there. That block loses its mark, and an empty raw one then leads on to the next byte. */
static RESULT leave_open(buffer *out, size_t start, size_t raw_size, seqfs_error *error) {
    uint8_t *discarded = buffer_reserve(out, raw_size + 1);
    z_stream *stream = discarded ? inflater_open(BARE_BITS, NULL) : NULL;
    if (!stream)
        return fail_memory(error);
    enum {
        UNUSED_BITS = 7,
        IN_FINAL_BLOCK = 64,
        BETWEEN_BLOCKS = 128
    };
    uint64_t block_start = 0;
    uint64_t block_end = 0;
    bool has_ended = false;
    stream->next_in = out->data + start;
    stream->avail_in = (uInt)(out->size - start);
    stream->next_out = discarded;
    stream->avail_out = (uInt)raw_size + 1;
    while (!has_ended && inflate(stream, Z_BLOCK) == Z_OK && stream->data_type & BETWEEN_BLOCKS) {
        block_start = block_end;
        block_end = 8 * (uint64_t)stream->total_in - (stream->data_type & UNUSED_BITS);
        has_ended = stream->data_type & IN_FINAL_BLOCK;
    }
    inflater_close(stream, BARE_BITS);
    if (!has_ended)
        return fail_memory(error);
    uint8_t *blocks = out->data + start;
    blocks[block_start / 8] &= (uint8_t) ~(1U << block_start % 8);
    unsigned padding = (unsigned)(-block_end % 8);
    blocks[(block_end - 1) / 8] &= (uint8_t)(UINT8_MAX >> padding);
    if (padding < 3) /* the bits that start a block */
        buffer_put_u8(out, 0);
    buffer_put_be(out, LARGEST_RAW_BLOCK, 4);
    return SEQFS_OK;
}

static RESULT put_compressed_blocks(int level, bytes raw, bool is_final, buffer *out, seqfs_error *error) {
    level = level == CODEC_DEFAULT_LEVEL ? USUAL_LIBDEFLATE_LEVEL : level;
    struct libdeflate_compressor *compressor = workspace_take(&compressors, level);
    if (!compressor)
        return fail_memory(error);
    size_t bound = libdeflate_deflate_compress_bound(compressor, raw.size);
    uint8_t *room = buffer_reserve(out, bound + LONGEST_TRAILER);
    size_t made = room ? libdeflate_deflate_compress(compressor, raw.data, raw.size, room, bound) : 0;
    workspace_give(&compressors, level, compressor);
    if (!made)
        return fail_memory(error);
    out->size += made;
    return is_final ? SEQFS_OK : leave_open(out, out->size - made, raw.size, error);
}

static uint32_t check_segment(const void *encoder, codec_span before, bytes raw) {
    const wrapper *self = encoder;
    return self->check(before.end ? before.check : self->first_check, raw.data, raw.size);
}

static RESULT encode_segment(const void *encoder, int level, codec_span span, bytes raw, buffer *out,
                             seqfs_error *error) {
    const wrapper *self = encoder;
    if (span.start == 0)
        buffer_put(out, self->header);
    if (is_noise(raw))
        put_raw_blocks(raw, span.is_last, out);
    else
        TRY(put_compressed_blocks(level, raw, span.is_last, out, error));
    if (span.is_last)
        self->put_trailer(out, span);
    return buffer_check(out, error);
}

static RESULT decode_segment(const void *decoder, codec_span span, buffer *stored, buffer *out, seqfs_error *error) {
    const wrapper *self = decoder;
    buffer_put(stored, (bytes)PIECE(EMPTY_FINAL_BLOCK));
    TRY(buffer_check(stored, error));
    bytes blocks = bytes_after(buffer_bytes(stored), span.start ? 0 : self->header.size);
    struct libdeflate_decompressor *decompressor = workspace_take(&decompressors, 0);
    if (!decompressor)
        return fail_memory(error);
    enum libdeflate_result result = libdeflate_deflate_decompress(decompressor, blocks.data, blocks.size, out->data,
                                                                  (size_t)(span.end - span.start), &out->size);
    workspace_give(&decompressors, 0, decompressor);
    return result == LIBDEFLATE_SUCCESS ? SEQFS_OK : NOT_FOUND;
}

static const segment_method segments = {check_segment, encode_segment, decode_segment};

static RESULT encode(const void *encoder, int level, inlet *in, outlet *out, seqfs_error *error) {
    const wrapper *self = encoder;
    if (!in->rest && in->ready.size >= TINY_INPUT) {
        codec_span all = {0, in->ready.size, true, check_segment(self, (codec_span){0}, in->ready)};
        return encode_segment(self, level, all, in->ready, out->to, error);
    }
    engine deflater = {self->name, deflater_open, deflater_step, deflater_close, self->bits * LEVELS};
    return pump_encode(&deflater, level == CODEC_DEFAULT_LEVEL ? USUAL_ZLIB_LEVEL : level, in, out, error);
}

/* Stops before a stream that it rejects. */
static RESULT decode_whole(const wrapper *self, struct libdeflate_decompressor *decompressor, inlet *in, outlet *out,
                           seqfs_error *error) {
    /* A piece that opens with a raw block mostly has no others, and then needs less room than a guess would take. */
    if (in->ready.size > LARGEST_RAW_BLOCK && !(in->ready.data[self->header.size] & BLOCK_TYPE_BITS))
        out->step = MIN(out->step, in->ready.size);
    while (in->ready.size) {
        size_t size = outlet_room(out);
        uint8_t *room = buffer_reserve(out->to, size);
        if (!room)
            return fail_memory(error);
        size_t taken = 0;
        size_t made = 0;
        enum libdeflate_result result =
            self->decompress(decompressor, in->ready.data, in->ready.size, room, size, &taken, &made);
        if (result == LIBDEFLATE_SUCCESS) {
            inlet_skip(in, taken);
            TRY(outlet_commit(out, made, error));
        } else if (result == LIBDEFLATE_INSUFFICIENT_SPACE && size <= out->allowed && size <= LARGEST_RETRY) {
            out->step = 4 * size;
        } else {
            break;
        }
    }
    return SEQFS_OK;
}

static bool peek_quickly(const wrapper *self, bytes start, outlet *out) {
    size_t header = start.size > LONGEST_PLAIN_HEADER ? self->plain_header(start.data) : 0;
    size_t count = (size_t)out->allowed + 1;
    uint8_t *room = buffer_reserve(out->to, count);
    return header && room && deflate_peek(bytes_after(start, header), room, count);
}

/* zlib takes over wherever a faster way stops, so it alone says what is wrong with a piece. */
static RESULT decode(const void *decoder, inlet *in, outlet *out, seqfs_error *error) {
    const wrapper *self = decoder;
    if (out->peeking) {
        TRY(inlet_fill(in, PEEK_READ, error));
        if (peek_quickly(self, in->ready, out))
            return outlet_commit(out, (size_t)out->allowed + 1, error);
    } else if (!in->rest) {
        struct libdeflate_decompressor *decompressor = workspace_take(&decompressors, 0);
        if (!decompressor)
            return fail_memory(error);
        seqfs_status status = decode_whole(self, decompressor, in, out, error);
        workspace_give(&decompressors, 0, decompressor);
        TRY(status);
    }
    return pump_decode(&self->inflater, in, out, error);
}

static RESULT advance(const void *decoder, decoder_state *at, inlet *in, outlet *out, seqfs_error *error) {
    return pump_advance(&((const wrapper *)decoder)->inflater, at, in, out, error);
}

static size_t zlib_plain_header(const uint8_t *start) {
    bool has_dictionary = start[1] & 0x20;
    return start[0] == 0x78 && !has_dictionary && (start[0] << 8 | start[1]) % 31 == 0 ? 2 : 0;
}

static size_t gzip_plain_header(const uint8_t *start) {
    return memcmp(start, "\x1f\x8b\x08\x00", 4) == 0 ? LONGEST_PLAIN_HEADER : 0;
}

static void put_zlib_trailer(buffer *out, codec_span last) {
    buffer_put_be(out, last.check, 4);
}

static void put_gzip_trailer(buffer *out, codec_span last) {
    put_le(out, last.check, 4);
    put_le(out, last.end, 4);
}

static const wrapper zlib = {
    .name = "zlib",
    .bits = ZLIB_BITS,
    .inflater = {"zlib", inflater_open, inflater_step, inflater_close, ZLIB_BITS},
    .plain_header = zlib_plain_header,
    .header = PIECE(ZLIB_HEADER),
    .first_check = 1,
    .check = libdeflate_adler32,
    .put_trailer = put_zlib_trailer,
    .decompress = libdeflate_zlib_decompress_ex,
};

static const wrapper gzip = {
    .name = "gzip",
    .bits = GZIP_BITS,
    .inflater = {"gzip", inflater_open, inflater_step, inflater_close, GZIP_BITS},
    .plain_header = gzip_plain_header,
    .header = PIECE(GZIP_HEADER),
    .check = libdeflate_crc32,
    .put_trailer = put_gzip_trailer,
    .decompress = libdeflate_gzip_decompress_ex,
};

const method method_zlib = {
    .usual_level = CODEC_DEFAULT_LEVEL,
    .highest_level = Z_BEST_COMPRESSION,
    .empty_piece = PIECE(ZLIB_HEADER EMPTY_FINAL_BLOCK "\0\0\0\x01"),
    .encode = encode,
    .decode = decode,
    .advance = advance,
    .encoder = &zlib,
    .decoder = &zlib,
    .segments = &segments,
};

const method method_gzip = {
    .usual_level = CODEC_DEFAULT_LEVEL,
    .highest_level = Z_BEST_COMPRESSION,
    .empty_piece = PIECE(GZIP_HEADER EMPTY_FINAL_BLOCK "\0\0\0\0\0\0\0\0"),
    .encode = encode,
    .decode = decode,
    .advance = advance,
    .encoder = &gzip,
    .decoder = &gzip,
    .segments = &segments,
};
