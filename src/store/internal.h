/* What a store is made of. Only src/store includes this. */
#pragma once

#include "archive/state/journal.h"
#include "store/commit/parts.h"
#include "store/nodes/numbering.h"
#include "store/store.h"
#include "store/transaction/lease.h"

typedef struct precompress precompress;

struct store {
    /* These never change once the store is open. */
    layout layout;
    view view;
    archive_options options; /* its view is that of `view` */
    attributes defaults;     /* for a record that has none; `inode` seeds the numbers that such records get */
    bool writable;
    bool frozen;                /* read-only, and past the replay of its journal: the nodes of saved records are slim */
    ARRAY(store *) part_stores; /* see part_changes.h; they hold what pending nodes refer to */

    pthread_mutex_t change_lock;
    io_file *locked_file; /* the data of a local SequenceFile */
    lease *lease;         /* instead, for any other archive */
    part_rules part_rules;
    journal journal;
    bool in_transaction;
    journal transaction; /* from its first change on. It restates `journal`, and its file has no name */
    bool journal_name_unsynced;
    uint64_t journal_floor;         /* tests set it; 0 stands for JOURNAL_FLOOR */
    uint64_t changed_bytes;         /* journalled or dropped since the journal was last weighed */
    uint64_t changed_bytes_allowed; /* before it is weighed again */
    buffer frame;
    precompress *precompress; /* NULL until it is needed */
    archive_state state;
    io_info data_info;
    io_file *attrs_file; /* NULL when there is none beside the data, or it belongs to other data */
    bool spares_attrs;   /* there is one that cannot be read, which only a merge may replace */
    uint64_t next_inode;
    bool stopped; /* memory and disk may disagree, so no more is written; `stop_reason` says why */
    seqfs_error stop_reason;

    /* Changed only by one who holds this exclusively, and `change_lock`. That goes for nodes' fields too. */
    pthread_rwlock_t state_lock;
    table *table;
    uint32_t generation; /* counts the commits */
    uint64_t applied;    /* counts the frames */
    runfile *attrs;
    numbering numbering;
    node_map pending;

    /* Guards these, and each node's `references`, `state`, `generation` and `place`. Taken last. */
    pthread_mutex_t nodes_lock;
    node_map held;
    node_map orphans;
    slim_map slim;

    atomic_bool warned_of_attrs;
    bool detached; /* there is only a journal */
};

/* A step of opening: makes the store writable, if the archive and the options allow that. It may open the layout of
 * `held` anew. */
RESULT store_take_lock(store *self, const holding *held, seqfs_error *error);

/* The one that takes the changes, and holds the bytes of pending files. */
static inline journal *store_current_journal(store *self) {
    return self->in_transaction ? &self->transaction : &self->journal;
}

/* The part whose header speaks for all: its classes are the archive's, and its sync bytes tie the side files to it. */
static inline const part *store_first_part(const store *self) {
    return table_part(self->table, 0);
}

/* The last, which in a job is the model for new parts. */
static inline const part *store_growing_part(const store *self) {
    return table_part(self->table, table_part_count(self->table) - 1);
}

/* If not, they still have to last until unmount, and go to a temporary file. */
static inline bool store_keeps_attributes(const store *self) {
    return self->attrs_file || !self->options.no_attrs;
}
