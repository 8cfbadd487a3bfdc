/* Turns a method's steps into bytes on demand. */
#include "codec/pump.h"
#include "codec/table.h"

#define READER_STEP (64 * KIB) /* stays in the processor's cache until it is copied */

struct codec_reader {
    const method *method;
    decoder_state at;
    source rest;
    inlet in;
    buffer held;
    buffer made;
    bytes ready; /* what is left of `made` */
};

seqfs_status codec_reader_open(const codec *self, source piece, codec_reader **out, seqfs_error *error) {
    codec_reader *made = calloc(1, sizeof *made);
    if (!made)
        return fail_memory(error);
    made->method = self->method;
    made->rest = piece;
    made->in = (inlet){.rest = &made->rest, .held = &made->held, .step = STREAM_STEP};
    *out = made;
    return SEQFS_OK;
}

void codec_reader_close(codec_reader *self) {
    if (!self)
        return;
    decoder_state_free(&self->at);
    buffer_free(&self->held);
    buffer_free(&self->made);
    free(self);
}

static seqfs_status refill(codec_reader *self, seqfs_error *error) {
    buffer_clear(&self->made);
    outlet to = {.to = &self->made, .allowed = UINT64_MAX, .step = READER_STEP};
    TRY(self->method->advance(self->method->decoder, &self->at, &self->in, &to, error));
    self->ready = buffer_bytes(&self->made);
    return SEQFS_OK;
}

seqfs_status codec_reader_read(codec_reader *self, size_t count, buffer *out, seqfs_error *error) {
    if (count && !buffer_reserve(out, count))
        return fail_memory(error);
    while (count) {
        seqfs_status status = self->ready.size ? SEQFS_OK : refill(self, error);
        if (status != SEQFS_OK)
            return status == SEQFS_END ? SEQFS_OK : status;
        bytes taken = bytes_first(self->ready, count);
        buffer_put(out, taken);
        self->ready = bytes_after(self->ready, taken.size);
        count -= taken.size;
    }
    return SEQFS_OK;
}
