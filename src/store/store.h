/* An archive with its attributes and its pending changes, addressed by id. Threads may share a store.
 *
 * To look at it, hold STORE_READING. To change it, hold STORE_CHANGING, which lets a thread look too; readers go on
 * meanwhile, even through a commit. The functions that say "any time" need neither. */
#pragma once

#include "archive/address/layout.h"
#include "archive/commit_terms.h"
#include "base/lock.h"
#include "store/journal/change.h"
#include "store/nodes/node.h"

typedef struct store store;

pthread_rwlock_t *store_state_lock(store *self);
pthread_mutex_t *store_change_lock(store *self);

#define STORE_READING(self) HOLD_SHARED(store_state_lock(self))
#define STORE_CHANGING(self) HOLD_MUTEX(store_change_lock(self))
/* With STORE_CHANGING: keeps readers out for a moment, for one who guards state of its own by these locks. */
#define STORE_ALONE(self) HOLD_EXCLUSIVE(store_state_lock(self))

/* Opens the archive for writing if it can be written, and then recovers from a crash. A reader changes nothing. */
RESULT store_open(holding *held, const archive_options *options, store **out, seqfs_error *error);

/* Opens a journal without its archive, read-only: the store has just the files whose contents are in it. */
RESULT store_open_journal(io_file *file, const archive_options *options, store **out, seqfs_error *error);

/* Does not commit: pending changes stay in the journal. Frees every node. */
void store_close(store *self);
DEFINE_AUTO(store, store_close)

/* Any time: these never change once the store is shared, but for the layout's `part_names`, which a commit does. */
const layout *store_layout(const store *self);
const view *store_view(const store *self);
const archive_options *store_options(const store *self);
bool store_is_writable(const store *self);

/* STORE_READING: the saved records. */
table *store_table(const store *self);
/* STORE_READING: NULL unless it has an attribute store that is in use. */
io_file *store_attrs_file(const store *self);
/* STORE_READING: whether the last part, which new ones are like, is a SequenceFile or a MapFile. */
container store_part_container(const store *self);
/* STORE_CHANGING: */
uint64_t store_data_size(const store *self); /* of a writable one, even after its last commit */
bool store_has_journal(const store *self);
uint64_t store_new_inode(store *self);
/* Fails unless the store may be written to. */
RESULT store_check_writable(const store *self, seqfs_error *error);

/* Gives up the writer's lock. Only before the store is shared. */
void store_make_read_only(store *self);

/* STORE_CHANGING: journals the changes as one frame, then applies them. They must not empty one id twice. */
RESULT store_change(store *self, const change *changes, size_t count, seqfs_error *error);

/* STORE_CHANGING: these also serve for orphans. The node's attributes become `attrs`. */
RESULT store_write(store *self, node *file, uint64_t offset, bytes data, const attributes *attrs, seqfs_error *error);
RESULT store_resize(store *self, node *file, uint64_t size, const attributes *attrs, seqfs_error *error);
RESULT store_set_attributes(store *self, node *target, const attributes *attrs, seqfs_error *error);

/* STORE_CHANGING: makes every change so far survive a loss of power. */
RESULT store_sync(store *self, seqfs_error *error);

/* STORE_CHANGING: forgets a draft. */
void store_drop_draft(store *self, full_node *draft);

/* STORE_CHANGING: from now on, changes leave no trace on the disk until a commit saves all of them. */
void store_begin_transaction(store *self);

typedef struct commit_request {
    commit_terms *terms;
    /* Told of each file that stays pending. `why` it cannot be a record is NULL for one that is open. */
    void (*unsaved)(void *context, entry_id id, const char *why);
    void *context;
} commit_request;

/* STORE_CHANGING: moves the pending changes into the archive. That files stay pending is no failure, unless a
 * transaction has changed one: then nothing is saved, and the result is SEQFS_ERR_INVALID. */
RESULT store_commit(store *self, const commit_request *request, seqfs_error *error);
