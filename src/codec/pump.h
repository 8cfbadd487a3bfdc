/* Drives the libraries that work on a stream a step at a time: zlib, libbz2 and libzstd. */
#pragma once

#include "codec/method.h"

/* One step's input and room, each small enough for an unsigned int. */
typedef struct flow {
    bytes in;
    bool last; /* nothing follows `in` */
    uint8_t *out;
    size_t room;
    /* Set by the step. */
    size_t taken;
    size_t made;
    const char *cause; /* of STEP_FAILED */
} flow;

typedef enum step_result {
    STEP_MORE,
    STEP_ENDED,
    STEP_FAILED,
    STEP_NO_MEMORY
} step_result;

typedef struct engine {
    const char *name;
    /* The state for one stream, or NULL when memory runs out. `in` has a byte ready, and is only for looking at. */
    void *(*open)(int variant, const inlet *in);
    step_result (*step)(void *state, flow *io);
    void (*close)(void *state, int variant);
    /* What `open` and `close` are given, plus the level when encoding. */
    int variant;
} engine;

/* Makes one stream of all the input. `encoder` is an engine. */
RESULT pump_encode(const void *encoder, int level, inlet *in, outlet *out, seqfs_error *error);

/* Decodes streams until the input ends. `decoder` is an engine. */
RESULT pump_decode(const void *decoder, inlet *in, outlet *out, seqfs_error *error);

/* One step of the same. The engine must outlive `at`. */
RESULT pump_advance(const void *decoder, decoder_state *at, inlet *in, outlet *out, seqfs_error *error);
void decoder_state_free(decoder_state *at);
