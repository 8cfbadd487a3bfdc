/* Where a record is, as a table keeps it. */
#pragma once

#include "archive/view/contents.h"

/* The payload of a table's entries. */
typedef struct record_ref {
    seq_place place;
    uint64_t size; /* of the contents, or SIZE_UNKNOWN */
    bytes map;     /* of a large value's segments, which only a hint has. It lies in the payload */
} record_ref;

#define RECORD_REF_LIMIT (10 * (size_t)VINT_MAX_SIZE)

/* All but the map, which would follow. */
bytes record_ref_store(const record_ref *ref, uint8_t room[RECORD_REF_LIMIT]);
/* With the map. Replaces what `out` holds. */
RESULT record_ref_encode(const record_ref *ref, buffer *out, seqfs_error *error);
bool record_ref_decode(bytes payload, record_ref *out);
