#include "codec/chunks.h"

#define LENGTH_SIZE ((size_t)4)
/* A chunk is as large as its writer's buffer, which is a setting. This is the usual one. */
#define USUAL_CHUNK (256 * KIB)
/* A chunk must be held whole, so there has to be some limit. */
#define LARGEST_CHUNK (256 * MIB)
/* Reaches the opening literals of any chunk of the usual size. */
#define PEEK_READ (2 * KIB)

static RESULT encode_group(const block_format *format, bytes raw, outlet *out, seqfs_error *error) {
    size_t size = format->bound(raw.size);
    uint8_t *room = buffer_reserve(out->to, 2 * LENGTH_SIZE + size);
    if (!room || !format->compress(raw, room + 2 * LENGTH_SIZE, &size))
        return fail_memory(error);
    store_be(room, raw.size, LENGTH_SIZE);
    store_be(room + LENGTH_SIZE, size, LENGTH_SIZE);
    return outlet_commit(out, 2 * LENGTH_SIZE + size, error);
}

seqfs_status chunks_encode(const void *blocks, int level, inlet *in, outlet *out, seqfs_error *error) {
    (void)level;
    const block_format *format = blocks;
    while (inlet_left(in)) {
        TRY(inlet_fill(in, format->largest_input, error));
        bytes raw = bytes_first(in->ready, format->largest_input);
        TRY(encode_group(format, raw, out, error));
        inlet_skip(in, raw.size);
    }
    return SEQFS_OK;
}

static RESULT read_length(const block_format *format, inlet *in, size_t *length, seqfs_error *error) {
    TRY(inlet_fill(in, LENGTH_SIZE, error));
    if (in->ready.size < LENGTH_SIZE)
        return fail_cut_off(format->name, error);
    *length = (size_t)load_be(in->ready.data, LENGTH_SIZE);
    inlet_skip(in, LENGTH_SIZE);
    return *length > INT32_MAX ? fail_corrupt(format->name, "negative length", error) : SEQFS_OK;
}

static RESULT fail_too_large(const block_format *format, seqfs_error *error) {
    return fail(error, SEQFS_ERR_DAMAGED, "the %s data is corrupt, or has a chunk over the limit of %zu MiB",
                format->name, LARGEST_CHUNK / MIB);
}

/* A chunk's raw size is not recorded, so the room starts at the usual size and grows only while the chunk fails. */
static RESULT decode_block(const block_format *format, bytes block, size_t *group_left, outlet *out,
                           seqfs_error *error) {
    size_t most = (size_t)MIN(*group_left, (uint64_t)block.size * format->highest_ratio);
    for (size_t tried = USUAL_CHUNK; tried <= LARGEST_CHUNK; tried *= 4) {
        size_t size = MIN(tried, most);
        uint8_t *room = buffer_reserve(out->to, size);
        if (!room)
            return fail_memory(error);
        if (format->decompress(block, room, &size)) {
            *group_left -= size;
            return outlet_commit(out, size, error);
        }
        if (tried >= most)
            return fail_corrupt(format->name, "invalid chunk", error);
    }
    return fail_too_large(format, error);
}

static bytes opening_literals(const block_format *format, bytes block_start) {
    parser block = parser_of(block_start);
    size_t count = format->opening_literals(&block);
    return bytes_first(block.rest, count);
}

static RESULT decode_chunk(const block_format *format, inlet *in, size_t *group_left, outlet *out, seqfs_error *error) {
    size_t stored = 0;
    TRY(read_length(format, in, &stored, error));
    if (out->peeking) {
        bytes opening = bytes_first(opening_literals(format, bytes_first(in->ready, stored)), *group_left);
        if (opening.size > out->allowed)
            return outlet_put(out, bytes_first(opening, (size_t)out->allowed + 1), error);
    }
    if (stored > inlet_left(in))
        return fail_cut_off(format->name, error);
    if (stored == 0)
        return fail_corrupt(format->name, "empty chunk", error);
    if (stored > LARGEST_CHUNK)
        return fail_too_large(format, error);
    TRY(inlet_fill(in, stored, error));
    TRY(decode_block(format, bytes_first(in->ready, stored), group_left, out, error));
    inlet_skip(in, stored);
    return SEQFS_OK;
}

static RESULT start_group(const block_format *format, inlet *in, size_t *group_left, seqfs_error *error) {
    TRY(read_length(format, in, group_left, error));
    return *group_left == 0 && inlet_left(in) ? fail_corrupt(format->name, "bytes after the end", error) : SEQFS_OK;
}

seqfs_status chunks_advance(const void *blocks, decoder_state *at, inlet *in, outlet *out, seqfs_error *error) {
    if (at->group_left)
        return decode_chunk(blocks, in, &at->group_left, out, error);
    return inlet_left(in) ? start_group(blocks, in, &at->group_left, error) : SEQFS_END;
}

seqfs_status chunks_decode(const void *blocks, inlet *in, outlet *out, seqfs_error *error) {
    TRY(inlet_fill(in, PEEK_READ, error));
    for (decoder_state at = {0}; at.group_left || inlet_left(in);)
        TRY(chunks_advance(blocks, &at, in, out, error));
    return SEQFS_OK;
}
