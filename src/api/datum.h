/* Keys and values that a caller gives, in any of their forms. */
#pragma once

#include "archive/archive.h"
#include "writable/printer.h"

struct part;

/* Adds the serialised form to `out`. `side`, "key" or "value", is for the message. */
RESULT given_serialise(const seqfs_datum *given, const schema *type, const char *side, buffer *out, seqfs_error *error);

typedef struct sort_key {
    bytes key; /* points into one of the others, or into what was given */
    buffer made;
    buffer scratch;
} sort_key;

void sort_key_free(sort_key *self);
#define AUTO_SORT_KEY __attribute__((cleanup(sort_key_free))) sort_key

/* In the view of the part. SEQFS_ERR_INVALID for what is no key of its class. */
RESULT given_sort_key(const seqfs_datum *given, const struct part *of, const schema *keys, sort_key *out,
                      seqfs_error *error);
