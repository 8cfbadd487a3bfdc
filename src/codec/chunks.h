/* Hadoop's framing for Snappy, LZ4 and LZO, whose blocks cannot stand alone:
 *
 *     piece = { group } [ i32 0 ]
 *     group = i32 raw size, then chunks until they have given that many bytes
 *     chunk = i32 stored size, one block */
#pragma once

#include "base/parser.h"
#include "codec/method.h"

typedef struct block_format {
    const char *name;
    /* The most input that is sure to fit the buffer of Hadoop's reader once it is compressed. */
    size_t largest_input;
    /* No stored byte gives more bytes than this. */
    size_t highest_ratio;
    size_t (*bound)(size_t raw_size);
    /* `*size` is the room on entry, and what was made on return. False means that memory ran out. */
    bool (*compress)(bytes raw, uint8_t *to, size_t *size);
    /* The same. False means that the block is corrupt or the room too small. */
    bool (*decompress)(bytes block, uint8_t *to, size_t *size);
    /* Every block opens with bytes stored as they are. Moves to them and returns their number. */
    size_t (*opening_literals)(parser *block);
} block_format;

RESULT chunks_encode(const void *blocks, int level, inlet *in, outlet *out, seqfs_error *error);
RESULT chunks_decode(const void *blocks, inlet *in, outlet *out, seqfs_error *error);
RESULT chunks_advance(const void *blocks, decoder_state *at, inlet *in, outlet *out, seqfs_error *error);

/* The method for a pointer to a block_format. */
#define CHUNKED_METHOD(blocks)                                                                                         \
    {                                                                                                                  \
        .empty_piece = PIECE("\0\0\0\0"), .encode = chunks_encode, .decode = chunks_decode, .advance = chunks_advance, \
        .encoder = (blocks), .decoder = (blocks), .pieces_join = true                                                  \
    }
