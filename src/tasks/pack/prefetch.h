/* Loads a manifest's files ahead on other threads, and delivers them in order, in bounded memory. One thread calls it.
 */
#pragma once

#include "table/runs/merge_cursor.h"
#include "tasks/pack/manifest.h"

typedef struct prefetch prefetch;

/* Adds what says which file to load, and under which serialised key. */
void prefetch_put_ticket(bytes key, const manifest_item *file, buffer *out);

/* Goes through the entries from where `at` is. Each has a position as its key, and a ticket or nothing as its payload.
 * Both arguments must outlive the result. */
RESULT prefetch_open(const manifest *files, merge_cursor *at, prefetch **out, seqfs_error *error);
/* Accepts NULL. */
void prefetch_close(prefetch *self);

/* Moves to the next entry, whose bytes are valid until the next move. SEQFS_END after the last. */
RESULT prefetch_next(prefetch *self, bytes *position, bytes *key, seqfs_error *error);

/* The current entry's serialised value, at most once. The prefetch can go on after a failure. */
RESULT prefetch_take(prefetch *self, source *out, seqfs_error *error);
