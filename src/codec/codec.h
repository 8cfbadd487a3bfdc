/* Hadoop's compression codecs. A *piece* is one complete compressed stream.
 *
 * Any thread may call any function. A piece that is corrupt or cut off is SEQFS_ERR_DAMAGED, with a message that
 * names no file or offset: the caller adds them. A piece of no bytes decodes to nothing. */
#pragma once

#include "base/stream.h"

typedef struct codec codec;

/* Stands for the level that gives Hadoop's sizes. */
#define CODEC_DEFAULT_LEVEL (-1)

/* The codec of a header's class name. One that is unknown, or left out of this build, is SEQFS_ERR_UNSUPPORTED. */
RESULT codec_for_class(bytes class_name, const codec **out, seqfs_error *error);

/* The codec that a user named: "zstd", "ZStandardCodec" or the full class name, in any case. An unknown name is
 * SEQFS_ERR_INVALID, and the message lists the choices. */
RESULT codec_for_option(const char *name, const codec **out, seqfs_error *error);

/* DefaultCodec. */
const codec *codec_zlib(void);

/* The codecs of this build, from 0; NULL after the last. */
const codec *codec_at(size_t index);

const char *codec_name(const codec *self);
const char *codec_class_name(const codec *self);

/* SEQFS_ERR_INVALID, with the range in the message, unless the codec has `level`. */
RESULT codec_check_level(const codec *self, int level, seqfs_error *error);

/* Adds the piece for `raw` to `out`. What would not shrink goes into the codec's raw blocks, where it has such. */
RESULT codec_encode(const codec *self, int level, bytes raw, buffer *out, seqfs_error *error);

/* The same in bounded memory. */
RESULT codec_encode_stream(const codec *self, int level, source *raw, sink out, seqfs_error *error);

/* A *segment* is a section of a piece that is encoded and decoded without the others. End to end they are one stream.
 * zstd and bzip2 have none: they could only join whole streams, which Hadoop misreads before 3.2.3 and 3.1. */
bool codec_has_segments(const codec *self);

/* Which of a piece's raw bytes a segment has. */
typedef struct codec_span {
    uint64_t start;
    uint64_t end;
    bool is_last;
    uint32_t check; /* the codec's own, of all bytes up to `end` */
} codec_span;

/* The span of `raw`, which is not empty and follows `before`. That is zeroed for the first. */
codec_span codec_next_span(const codec *self, codec_span before, bytes raw, bool is_last);

/* Adds the segment for `raw` to `out`. */
RESULT codec_encode_segment(const codec *self, int level, codec_span span, bytes raw, buffer *out, seqfs_error *error);

/* Fills the empty `out` with the bytes from `span.start` to `span.end`, or gives NOT_FOUND if `stored` is not their
 * segment. No checksum is verified. It may add up to CODEC_SEGMENT_SLACK bytes to `stored`. */
RESULT codec_decode_segment(const codec *self, codec_span span, buffer *stored, buffer *out, seqfs_error *error);
#define CODEC_SEGMENT_SLACK 2

/* Adds what `piece` holds to `out`, or returns OVER_LIMIT when that is more than `limit` bytes. `expected` is the
 * caller's guess at the size, or 0. Unless the result is SEQFS_OK, `out` keeps its old size. */
RESULT codec_decode(const codec *self, bytes piece, size_t expected, size_t limit, buffer *out, seqfs_error *error);

/* The same in bounded memory, however far the piece inflates. */
RESULT codec_decode_stream(const codec *self, source *piece, sink out, seqfs_error *error);

/* Decodes a piece as its bytes are asked for. One thread at a time, not always the same. */
typedef struct codec_reader codec_reader;

/* `piece` must stay readable for each read, though not for closing. */
RESULT codec_reader_open(const codec *self, source piece, codec_reader **out, seqfs_error *error);
void codec_reader_close(codec_reader *self);
DEFINE_AUTO(codec_reader, codec_reader_close)

/* `self`, or a quicker stand-in that serves codec_reader_open alone. It may call an unusual piece damaged that is not.
 */
const codec *codec_hasty(const codec *self);

/* Adds the next `count` bytes to `out`, or fewer at the end. Only that shows that the bytes before were right. After a
 * failure the reader can only be closed. */
RESULT codec_reader_read(codec_reader *self, size_t count, buffer *out, seqfs_error *error);

/* Decodes the first `*count` bytes, reading and inflating as little as it can, and checks nothing beyond them.
 * `*count` shrinks when the piece holds fewer. Listings call this for every record, to learn its length prefix. */
RESULT codec_peek(const codec *self, source *piece, uint8_t *to, size_t *count, seqfs_error *error);
