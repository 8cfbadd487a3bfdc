/* The name of an id, from its key and its neighbours. All of it needs STORE_READING or STORE_CHANGING.
 *
 * Names hold until unmount. A neighbour that shaped another's name therefore leaves a *ghost* when it goes, which
 * goes on counting as it did. */
#pragma once

#include "store/merged.h"
#include "tree/internal.h"

/* Works within one directory. */
typedef struct namer {
    tree *tree;
    attempt *within;
    bytes prefix;       /* the directory's key */
    store_cursor probe; /* at the item that a `find` found */
    buffer key;
    buffer component;
    buffer generated;
    buffer name;
    buffer damage; /* says what, if any has been passed */
} namer;

namer namer_of(tree *self, attempt *within, const node *dir);
void namer_free(namer *self);
#define AUTO_NAMER __attribute__((cleanup(namer_free))) namer

/* Each gives NOT_FOUND when there is no such thing. The item is valid until the namer is used again. */

/* The directory called `component`. */
RESULT namer_find_directory(namer *self, bytes component, store_item *out, seqfs_error *error);

/* The first symlink, unkeyed file or record with `component` whose occurrence is from `first` to `last`. */
RESULT namer_find_file(namer *self, bytes component, int64_t first, int64_t last, store_item *out, seqfs_error *error);

/* What has `name`, which is legal, as its own. */
RESULT namer_find_literal(namer *self, bytes name, store_item *out, seqfs_error *error);

/* `id` must not point into the namer. With `alone`, the caller knows that no other key is this one, or starts with
 * this one and a slash. The name is valid until the namer is used again, or `id` changes. */
RESULT namer_name(namer *self, entry_id id, bool alone, bytes *out, seqfs_error *error);

/* Notes what a cursor has passed, for namer_check_damage. */
void namer_note_damage(namer *self, const store_cursor *moved);
RESULT namer_check_damage(const namer *self, seqfs_error *error);

/* STORE_CHANGING: the id for something new of `mode`, called `name`. Its key is in `key`. */
RESULT namer_new_id(namer *self, bytes name, uint32_t mode, buffer *key, entry_id *out, seqfs_error *error);

/* STORE_CHANGING: before `id` gives up `name`. */
RESULT namer_leave_ghosts(namer *self, entry_id id, bytes name, seqfs_error *error);

/* STORE_CHANGING: before all that is under `from` moves to `to`. */
RESULT names_move_ghosts(tree *self, bytes from, bytes to, seqfs_error *error);
