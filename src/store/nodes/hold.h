/* References to nodes, and their contents. */
#pragma once

#include "store/merged.h"

/* STORE_READING: node_new and shared_key_new, where a deep directory shares its parent's key. */
full_node *store_new_node(store *self, entry_id id);
uint8_t *store_new_key(store *self, entry_id id);

/* STORE_READING: adds a reference to the item's node, which is made if need be. A directory needs only an id. */
RESULT store_hold(store *self, const store_item *item, node **out, seqfs_error *error);

/* STORE_READING: the same for a directory, or for an id that a change has just made. */
RESULT store_hold_id(store *self, entry_id id, node **out, seqfs_error *error);

/* STORE_READING: adds a reference to the held node with this id. NULL when there is none. */
full_node *store_hold_unchanged(store *self, entry_id id);

/* STORE_READING: NULL, or where node_next starts a walk of the pending nodes. */
full_node *store_first_pending(store *self);

/* STORE_READING: those of any node. */
attributes store_attributes_of(const store *self, const node *held);

/* Any time: adds a reference to a node that has one. */
void store_retain(store *self, node *held);

/* Any time: drops `count` references. */
void store_release(store *self, node *held, uint64_t count);

/* STORE_READING: where the record is that the node's contents are, if they are one. Otherwise `*out` is NULL. */
RESULT store_locate(store *self, attempt *within, node *file, table **out, seq_place *place, seqfs_error *error);

/* A range of a file as it was at one moment. */
typedef struct file_range {
    source data;
    table *table;
    seq_place place;
    uint64_t file_size;
    buffer key;         /* of a record that has to be checked */
    int64_t occurrence; /* its position; 0 for a file that has been changed or renamed */
    record_head head;
    seq_value value;
    extent_list written;
} file_range;

/* STORE_READING: notes where the range is, cut to the file's size. It must not move in memory afterwards.
 * Free it after a failure too. */
RESULT store_find_range(store *self, attempt *within, node *file, uint64_t offset, uint64_t size, file_range *out,
                        seqfs_error *error);

/* Any time: makes `data` ready to read. This is the slow part, which needs no lock. */
RESULT file_range_load(file_range *self, seqfs_error *error);

/* Finds and loads all of a file. */
RESULT store_load_file(store *self, node *file, file_range *out, seqfs_error *error);

/* Accepts a zeroed range. */
void file_range_free(file_range *self);
#define AUTO_FILE_RANGE __attribute__((cleanup(file_range_free))) file_range
