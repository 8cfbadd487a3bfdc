/* A file, directory or symlink that is in use or has unsaved changes. Its address is its identity: that survives
 * renames, removal and commits. The locks are those of store.h. */
#pragma once

#include "store/attributes.h"
#include "store/nodes/extents.h"
#include "store/nodes/slim_node.h"
#include "table/table.h"

#include <sys/stat.h>

/* See precompress.h. */
enum {
    PRECOMPRESS_UNTRIED,
    PRECOMPRESS_QUEUED,
    PRECOMPRESS_READY,
    PRECOMPRESS_SPOILED
};

/* Bytes that a node owns. */
typedef struct node_text {
    size_t size;
    uint8_t data[];
} node_text;

/* The contents of a file that is pending or an orphan. A symlink has one while it is a saved one that has changed. */
typedef struct edit {
    table *origin;  /* while this is set, they are the record at the node's `place` in it */
    bool moved;     /* that record has another id */
    bool lost;      /* that record is in an archive that is not at hand */
    bool scratch;   /* `file` is an orphan's own, not a journal */
    bool set_aside; /* `file` is a temporary one that orphans share */
    uint8_t mark;   /* for restate.c */
    uint8_t precompress;
    uint32_t piece_at; /* when it is PRECOMPRESS_READY */
    uint32_t piece_size;
    io_file *file; /* without an origin, they are these extents of this file */
    extent_map extents;
    node_text *home_key; /* of the id that the archive has it under, from the first move on */
    int64_t home_occurrence;
} edit;

typedef struct full_node {
    node base;
    bool in_transaction;      /* changed by the one that is under way */
    uint32_t generation;      /* of the table that a held node's `place` is in */
    RB_ENTRY(full_node) link; /* in the store's `held`, `pending` or `orphans` */
    uint8_t *key;             /* `first_key`, or else the start of a shared key */
    uint32_t key_size;
    uint32_t size;
    int64_t occurrence;
    uint64_t references;
    attributes attributes;
    seq_place place;
    edit *edit;
    /* A symlink's target. Or a number or JSON that was saved, as it was typed: a file in use must not change. */
    node_text *text;
    uint8_t first_key[];
} full_node;

typedef RB_HEAD(node_map, full_node) node_map;
RB_PROTOTYPE(node_map, full_node, link, unused)

static inline entry_id full_node_id(const full_node *self) {
    return (entry_id){bytes_of(self->key, self->key_size), self->occurrence};
}

/* Each gives NULL for the other kind. A writable store has only full nodes, so what changes one takes those, and what
 * may run in a read-only store uses the functions that follow. */
static inline slim_node *node_as_slim(const node *self) {
    return self->state == NODE_SLIM ? NODE_AS(slim_node, self) : NULL;
}

static inline full_node *node_as_full(const node *self) {
    return self->state == NODE_SLIM ? NULL : NODE_AS(full_node, self);
}

static inline entry_id node_id(const node *self) {
    return node_as_slim(self) ? slim_node_id(node_as_slim(self)) : full_node_id(node_as_full(self));
}

/* The S_IFMT bits of its mode. */
static inline uint32_t node_type(const node *self) {
    return node_as_slim(self) ? S_IFREG : node_as_full(self)->attributes.mode & S_IFMT;
}

static inline uint32_t node_size(const node *self) {
    return node_as_slim(self) ? (uint32_t)slim_node_ref(node_as_slim(self)).size : node_as_full(self)->size;
}

static inline seq_place node_place(const node *self) {
    return node_as_slim(self) ? slim_node_ref(node_as_slim(self)).place : node_as_full(self)->place;
}

static inline const edit *node_edit(const node *self) {
    return node_as_slim(self) ? NULL : node_as_full(self)->edit;
}

static inline bytes node_text_bytes(const node_text *text) {
    return text ? bytes_of(text->data, text->size) : bytes_of(NULL, 0);
}

/* A node in no map, or NULL. */
full_node *node_new(entry_id id);
void node_free(full_node *self);
DEFINE_AUTO(full_node, node_free)

/* A node's key can be a shared one. The directories of one deep path each use the start of the same bytes, or their
 * memory would grow by the square of the depth. */

/* A shared key that starts with `key`, or NULL. It uses that of `relative`, which may be NULL, if the two agree as far
 * as both go. No two threads may pass relatives at once. */
uint8_t *shared_key_new(bytes key, const full_node *relative);

/* The node must be in no map. It takes over `key`, a shared one that starts with the id's, so this cannot fail. */
void node_set_id(full_node *self, entry_id id, uint8_t *key);

/* NULL without memory. */
node_text *node_text_new(bytes text);

RESULT edit_new(edit **out, seqfs_error *error);
/* Accepts NULL. */
void edit_free(edit *self);
DEFINE_AUTO(edit, edit_free)

/* The first node that is not below `id`, or NULL. */
full_node *node_map_seek(node_map *self, entry_id id);
full_node *node_map_find(node_map *self, entry_id id);
void node_map_free(node_map *self);

static inline full_node *node_next(full_node *self) {
    return RB_NEXT(node_map, NULL, self);
}
