/* The ids of the store. A record has the occurrence that the table gives it, or that it had before a commit (see
 * numbering.h). What is no record has one of the values here, so that it sorts just before the records of its key. */
#pragma once

#include "base/buffer.h"
#include "table/runs/entry.h"

enum {
    /* A file whose name is no key. The name stands in for one, and these sort after everything else. */
    OCCURRENCE_UNKEYED = -3,
    OCCURRENCE_SYMLINK = -2,
    /* The key is what its files' keys start with: "a/b/", or "" for the root. */
    OCCURRENCE_DIRECTORY = -1,
    /* A new record that goes before those that have its key already. */
    OCCURRENCE_AHEAD = 0,
};

static inline bool id_is_unkeyed(entry_id id) {
    return id.occurrence == OCCURRENCE_UNKEYED;
}

/* A draft is a file that has no name yet. It is no part of the archive, and a replay drops it. No name has a slash. */
static inline bool id_is_draft(entry_id id) {
    return id_is_unkeyed(id) && bytes_start_with(id.key, bytes_of_string("/"));
}

static inline bool id_is_record(entry_id id) {
    return id.occurrence >= OCCURRENCE_AHEAD;
}

static inline int id_compare(entry_id a, entry_id b) {
    return id_is_unkeyed(a) != id_is_unkeyed(b) ? (id_is_unkeyed(a) ? 1 : -1) : entry_id_compare(a, b);
}

/* Replaces `out` with what becomes of `key` when its directory `from` is renamed to `to`. */
static inline RESULT key_after_rename(bytes key, bytes from, bytes to, buffer *out, seqfs_error *error) {
    TRY(buffer_set(out, to, error));
    buffer_put(out, bytes_after(key, from.size));
    return buffer_check(out, error);
}
