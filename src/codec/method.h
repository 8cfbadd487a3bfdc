/* What each codec's file gives to the table in codec.c. */
#pragma once

#include "codec/codec.h"
#include "codec/inlet_outlet.h"

/* How far a decoder is that goes a step at a time. Zeroed at the start. */
typedef struct decoder_state {
    const struct engine *engine;
    void *stream;      /* NULL, or the engine's state */
    size_t group_left; /* of the formats in chunks.h */
} decoder_state;

/* For segments that are not simply pieces of their own. The functions are those of codec.h. */
typedef struct segment_method {
    uint32_t (*check)(const void *encoder, codec_span before, bytes raw);
    seqfs_status (*encode)(const void *encoder, int level, codec_span span, bytes raw, buffer *out, seqfs_error *error);
    seqfs_status (*decode)(const void *decoder, codec_span span, buffer *stored, buffer *out, seqfs_error *error);
} segment_method;

typedef struct method {
    /* Both are 0 when there are no levels; else the lowest is 1. The first may be CODEC_DEFAULT_LEVEL itself. */
    int usual_level;
    int highest_level;
    /* Hadoop's piece for no input. */
    bytes empty_piece;
    /* Each gets the pointer of its name below, and never an empty input. */
    seqfs_status (*encode)(const void *encoder, int level, inlet *in, outlet *out, seqfs_error *error);
    seqfs_status (*decode)(const void *decoder, inlet *in, outlet *out, seqfs_error *error);
    /* Decodes a little more, perhaps nothing. SEQFS_END when the piece is over. */
    seqfs_status (*advance)(const void *decoder, decoder_state *at, inlet *in, outlet *out, seqfs_error *error);
    const void *encoder;
    const void *decoder;
    bool pieces_join;               /* end to end they are one stream, and so serve as segments */
    const segment_method *segments; /* may be NULL */
} method;

#define PIECE(literal)                                                                                                 \
    { (const uint8_t *)(literal), sizeof(literal) - 1 }

extern const method method_zlib, method_gzip, method_bzip2, method_snappy, method_lz4, method_zstd, method_lzo;

static inline RESULT fail_cut_off(const char *name, seqfs_error *error) {
    return fail(error, SEQFS_ERR_DAMAGED, "the %s data is cut off", name);
}

static inline RESULT fail_corrupt(const char *name, const char *cause, seqfs_error *error) {
    return fail(error, SEQFS_ERR_DAMAGED, "the %s data is corrupt (%s)", name, cause);
}
