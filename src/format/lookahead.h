/* Follows the lengths of the records ahead of a scanner as far as the next marker, which vouches for them. What it
 * reads for that is kept in the scanner's second window, so nothing is read twice. Only scanner.c calls this. */
#pragma once

#include "format/scanner.h"
#include "writable/key_type.h"

/* Where the record at `at` ends, if `in` has its lengths and they are plainly sound. Otherwise 0. */
static inline uint64_t plain_record_end(const scanner *self, const window *in, uint64_t at) {
    if (at >= self->end || !window_holds(in, at, RECORD_HEAD))
        return 0;
    const uint8_t *head = in->held.data + (at - in->offset);
    uint64_t total = load_be(head, 4);
    uint64_t key_size = load_be(head + 4, 4);
    bool is_sound = total <= INT32_MAX && key_size <= total && key_size < KEY_SIZE_LIMIT &&
                    at + RECORD_HEAD + total <= self->file->size && (total || at < self->empty_to);
    return is_sound ? at + RECORD_HEAD + total : 0;
}

/* Starts at the end of the record or block at `place`, and moves `whole_to` there at least. If the lengths go wrong
 * first, it gives that place as `*fault` and moves nothing. Otherwise `*fault` is 0. */
RESULT lookahead_follow(scanner *self, const seq_place *place, uint64_t *fault, seqfs_error *error);
