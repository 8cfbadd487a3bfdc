/* One writer at a time for any archive but a local SequenceFile. Where the storage has locks, a lease is one.
 * Elsewhere it is an empty file in the archive's work directory, which a thread renews, and which another writer may
 * remove once it has run out or its holder is known to be dead. A lease keeps writers from wasting each other's work;
 * that one who has lost it destroys nothing is up to store/transaction/transaction.h. */
#pragma once

#include "base/context.h"
#include "io/io.h"

typedef struct lease lease;

#define LEASE_PREFIX "lease."

static inline bool name_is_of_lease(const char *name) {
    return !strncmp(name, LEASE_PREFIX, strlen(LEASE_PREFIX));
}

/* The same for all processes that share a namespace of this kind, such as "pid", until the next boot. 0 if unknown. */
uint64_t identify_machine(const char *space);

/* For the archive that `dir` is or, with `file`, for the remote SequenceFile of that name in it. SEQFS_ERR_BUSY names
 * the holder. Those who commit by transactions call transaction_take_lease instead. */
RESULT lease_take(io_dir *dir, const char *file, const seqfs_context *context, lease **out, seqfs_error *error);

/* After an attempt at the archive at `path` that gave SEQFS_ERR_BUSY, from a lease or a lock: pauses if the context's
 * observer wants another. Otherwise that failure stands, as it does on a server once a dead holder's lease would long
 * have run out. `pauses` starts at 0. */
RESULT lease_wait(const io_dir *dir, const char *path, const seqfs_context *context, unsigned *pauses,
                  seqfs_error *error);

/* Gives it up. Accepts NULL. */
void lease_close(lease *self);
DEFINE_AUTO(lease, lease_close)

/* Succeeds only if no other writer has had the archive since lease_take. Otherwise SEQFS_ERR_BUSY, for good. */
RESULT lease_confirm(lease *self, seqfs_error *error);

/* Whether one that was last renewed at the server's time `renewed` had run out when this one was taken. */
bool lease_would_have_run_out(const lease *self, time_t renewed);

io_dir *lease_dir(const lease *self);
/* The name of the work directory in that. Where there are locks, it exists only during a transaction. */
const char *lease_work_name(const lease *self);
/* Whether the archive is a SequenceFile. */
bool lease_is_for_file(const lease *self);
const seqfs_context *lease_context(const lease *self);
/* Whether the work directory held more than leases when this one was taken, or might have. */
bool lease_found_work(const lease *self);

/* Makes and syncs a file below lease_dir. */
RESULT lease_make_file(const lease *self, const char *path, bytes contents, seqfs_error *error);
/* Makes the work directory, unless it is there. */
RESULT lease_make_work_dir(const lease *self, seqfs_error *error);
