#include "codec/pump.h"

/* Enough for a peek at a typical record in one read. */
#define FIRST_READ (4 * KIB)
#define LARGEST_STEP (1024 * MIB)

static RESULT fill_if_empty(inlet *in, seqfs_error *error) {
    return in->ready.size ? SEQFS_OK : inlet_fill(in, FIRST_READ, error);
}

/* Sets `over` when the stream has ended, and `cause` too when the engine has failed. */
static RESULT run_step(const engine *self, void *state, inlet *in, outlet *out, const char **cause, bool *over,
                       seqfs_error *error) {
    TRY(fill_if_empty(in, error));
    flow io = {.in = bytes_first(in->ready, LARGEST_STEP), .room = MIN(outlet_room(out), LARGEST_STEP)};
    io.last = io.in.size == inlet_left(in);
    io.out = buffer_reserve(out->to, io.room);
    if (!io.out)
        return fail_memory(error);
    step_result result = self->step(state, &io);
    inlet_skip(in, io.taken);
    /* What came before a fault is delivered first, and may be all that the caller wants. */
    TRY(outlet_commit(out, io.made, error));
    if (result == STEP_MORE && !io.taken && !io.made)
        return fail_cut_off(self->name, error);
    if (result == STEP_FAILED)
        *cause = io.cause;
    *over = result != STEP_MORE;
    return result == STEP_NO_MEMORY ? fail_memory(error) : SEQFS_OK;
}

static RESULT run_stream(const engine *self, int variant, inlet *in, outlet *out, const char **cause,
                         seqfs_error *error) {
    TRY(fill_if_empty(in, error));
    void *state = self->open(variant, in);
    if (!state)
        return fail_memory(error);
    seqfs_status status = SEQFS_OK;
    for (bool over = false; status == SEQFS_OK && !over;)
        status = run_step(self, state, in, out, cause, &over, error);
    self->close(state, variant);
    return status;
}

seqfs_status pump_encode(const void *encoder, int level, inlet *in, outlet *out, seqfs_error *error) {
    const engine *self = encoder;
    const char *cause = NULL;
    TRY(run_stream(self, self->variant + level, in, out, &cause, error));
    return cause ? fail_as(error, EIO, "%s compression failed (%s)", self->name, cause) : SEQFS_OK;
}

seqfs_status pump_decode(const void *decoder, inlet *in, outlet *out, seqfs_error *error) {
    const engine *self = decoder;
    const char *cause = NULL;
    while (inlet_left(in) && !cause)
        TRY(run_stream(self, self->variant, in, out, &cause, error));
    return cause ? fail_corrupt(self->name, cause, error) : SEQFS_OK;
}

void decoder_state_free(decoder_state *at) {
    if (at->stream)
        at->engine->close(STEAL(at->stream), at->engine->variant);
}

seqfs_status pump_advance(const void *decoder, decoder_state *at, inlet *in, outlet *out, seqfs_error *error) {
    const engine *self = at->engine = decoder;
    if (!at->stream && !inlet_left(in))
        return SEQFS_END;
    TRY(fill_if_empty(in, error));
    if (!at->stream && !(at->stream = self->open(self->variant, in)))
        return fail_memory(error);
    const char *cause = NULL;
    bool over = false;
    TRY(run_step(self, at->stream, in, out, &cause, &over, error));
    if (cause)
        return fail_corrupt(self->name, cause, error);
    if (over)
        decoder_state_free(at);
    return SEQFS_OK;
}
