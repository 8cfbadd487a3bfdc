/* An archive, or a directory with archives below it, as a tree of files. Threads may share a tree, and call any
 * function at any time.
 *
 * A failure that POSIX has a name for is SEQFS_ERR_SYSTEM with that errno. A node that a function gives out comes
 * with one reference, for tree_release. */
#pragma once

#include "archive/commit_terms.h"
#include "archive/request.h"

#include <sys/stat.h>

#define NAME_LIMIT 255

typedef struct tree tree;
struct holding;
typedef struct node node;

/* Opens just one archive. */
RESULT tree_open(io_dir *parent, const char *name, const archive_options *options, tree **out, seqfs_error *error);
/* The same for what has been made out already. */
RESULT tree_open_held(struct holding *held, const archive_options *options, tree **out, seqfs_error *error);

/* Opens whatever is there. A directory of archives is always read-only. With `expects_lookups`, a remote
 * archive that is only read takes up what others commit, and a file that they have changed then gives ESTALE. */
RESULT tree_open_address(const io_address *address, const archive_options *options, tree **out, seqfs_error *error);

/* The files whose contents are in a journal, without its archive. */
RESULT tree_open_journal(io_file *file, const archive_options *options, tree **out, seqfs_error *error);

/* Does not commit: pending changes stay in the journal. Frees every node. */
void tree_close(tree *self);
DEFINE_AUTO(tree, tree_close)

/* The root needs no reference, and releasing it does nothing. */
node *tree_root(const tree *self);
/* The archive's, for messages. */
const char *tree_path(const tree *self);
const seqfs_context *tree_context(const tree *self);
bool tree_is_writable(const tree *self);
/* Whether some contents could not be saved, so that tree_check_contents is worth calling. */
bool tree_restricts_contents(const tree *self);
/* Whether the view would show more with `decode`. */
bool tree_could_decode(tree *self);
/* Of the storage that the archive is on. */
RESULT tree_space(const tree *self, struct statvfs *out, seqfs_error *error);

typedef struct tree_storage {
    uint64_t size;     /* of the data of all parts */
    uint32_t uid;      /* that owns the data */
    bool in_key_order; /* a walk of the tree reads it from start to end */
} tree_storage;

tree_storage tree_storage_of(tree *self);

/* Warns of what the archive does not match, and checks the level. */
RESULT tree_check_request(tree *self, const archive_request *asked, seqfs_error *error);

/* For the tasks that commit to the archive in bulk: its store, and its names, which are never NAMES_DEFAULT.
 * A directory of archives has no store. */
struct store *tree_store(tree *self);
name_view tree_names(const tree *self);
struct schema;
/* Replaces `out` with the sort key whose whole path in the view is `name`. NOT_FOUND when there is none. */
RESULT name_to_key(const struct schema *keys, name_view names, bytes name, buffer *out, seqfs_error *error);

/* Adds a reference to a node that has one. */
void tree_retain(tree *self, node *held);
void tree_release(tree *self, node *held, uint64_t count);

/* The parent must be held already, as the kernel sees to. The root is its own, and so is a directory that has been
 * removed. */
RESULT tree_hold_parent(tree *self, node *dir, node **out, seqfs_error *error);

/* Keeps a directory of archives from showing this file or directory, or with an `inode` of 0 from looking into this
 * device. That is for what is being made of the tree, which would otherwise come to hold itself. */
void tree_avoid(tree *self, uint64_t device, uint64_t inode);

/* For one archive: the records with a sort key, in file order. `*position` is 0 for the first, and moves on.
 * SEQFS_END after the last. */
RESULT tree_find_key(tree *self, bytes key, int64_t *position, node **out, seqfs_error *error);

/* `*out` is NULL when there is no such name. */
RESULT tree_lookup(tree *self, node *dir, bytes name, node **out, seqfs_error *error);

void tree_stat(tree *self, const node *of, struct stat *out);
/* The names are "" where the archive has only numbers. */
owner_names tree_owner(tree *self, const node *of);

/* Whether the directory's entries can come and go without a call on the tree, as in a directory of archives. */
bool tree_follows_source(const tree *self, const node *dir);

/* Whether a listing that starts now may be a copy of any earlier one. */
bool tree_listing_holds(tree *self, const node *dir);

/* The seconds after which its name has to be looked up again, to see such changes. */
double tree_time_left(const tree *self, const node *found);
#define TREE_FOREVER 1e9

/* These two are only for a tree that nobody changes. */
uint32_t tree_mode(const tree *self, const node *of); /* only the type */

typedef struct tree_place {
    /* Files are cheapest to read in the order of `archive`, `part`, `offset` and `index`. */
    uint32_t archive;
    uint32_t part;
    uint32_t index;
    uint64_t offset;

    uint64_t size;
    uint64_t stored_size; /* its share of the archive's bytes */
    size_t memory;        /* that holding the node takes */
} tree_place;

tree_place tree_place_of(const tree *self, const node *file);

/* A place among the entries of a directory. Only a listing makes one. */
typedef struct tree_position {
    bytes key;
    int64_t occurrence;
} tree_position;

/* A name in a listing. All of it is valid during the visit, and the node for longer if the visitor keeps it. */
typedef struct tree_entry {
    bytes name;
    node *node;
    bool keep;          /* the visitor sets this to take over the reference */
    tree_position next; /* a later listing from here goes on after this entry, however the directory has changed */
    bool is_directory;  /* only without a node. If it is false, only a lookup can tell */
} tree_entry;

/* May look at the tree, but not change it. SEQFS_END stops the listing without a failure. */
typedef seqfs_status (*tree_visit)(void *context, tree_entry *item, seqfs_error *error);

/* Lists a directory in key order; `from` is NULL to start, and is not read after the first visit. When records are
 * missing from the range that was listed, the rest is visited all the same, and the result is SEQFS_ERR_DAMAGED. */
RESULT tree_list(tree *self, node *dir, const tree_position *from, tree_visit visit, void *context, seqfs_error *error);

/* The same, but an entry has no node where finding out what it is would take reading a header. */
RESULT tree_list_names(tree *self, node *dir, const tree_position *from, tree_visit visit, void *context,
                       seqfs_error *error);

/* Reads a file, or a symlink's target. `*count` shrinks only at the end. */
RESULT tree_read(tree *self, node *file, uint64_t offset, void *to, size_t *count, seqfs_error *error);

/* For when there is time to spare, such as just after an answer. If files are being read in the order of their
 * records, decodes the next one. */
void tree_decode_ahead(tree *self);

/* For when there is time to spare: decodes a file that is likely to be read next. */
void tree_expect_read(tree *self, node *file);

/* For when there is time to spare: prepares a little of the next listing. False when there is no more to prepare. */
bool tree_prefetch(tree *self);

/* Sends all of a file. */
RESULT tree_read_all(tree *self, node *file, sink to, seqfs_error *error);

/* Adds a record's exact key to `out`: the payload where the class is a string of bytes, and otherwise the serialised
 * key. ENODATA for what is no record. */
RESULT tree_record_key(tree *self, node *file, buffer *out, seqfs_error *error);

/* Where the record or its block starts in the data. ENODATA for what is not saved. */
RESULT tree_record_offset(tree *self, node *file, uint64_t *out, seqfs_error *error);

typedef struct tree_new_node {
    uint32_t mode; /* a file, a directory or a symlink, and its permissions */
    uint32_t uid;
    uint32_t gid;
    bytes target;
} tree_new_node;

RESULT tree_create(tree *self, node *dir, bytes name, const tree_new_node *what, node **out, seqfs_error *error);
RESULT tree_remove(tree *self, node *dir, bytes name, bool is_directory, seqfs_error *error);
RESULT tree_rename(tree *self, node *from_dir, bytes from_name, node *to_dir, bytes to_name, bool replace,
                   seqfs_error *error);

/* A draft is a file without a name, which is filled with tree_write and then put in place whole. No listing shows it,
 * and no crash leaves it behind. End it with tree_close_draft, which drops it unless it has been put in place. */
RESULT tree_create_draft(tree *self, node **out, seqfs_error *error);
void tree_close_draft(tree *self, node *draft);

/* Puts the draft in place of whatever has the name, unless that is a directory. It gets the mode and owner of the file
 * that it replaces, or else those of `what`. */
RESULT tree_name_draft(tree *self, node *draft, node *dir, bytes name, const tree_new_node *what, seqfs_error *error);

/* The same by sort key. With `replace` the draft becomes the key's only record, and otherwise its last. */
RESULT tree_put_draft(tree *self, node *draft, bytes key, bool replace, const tree_new_node *what, seqfs_error *error);

/* Removes every record with the sort key. ENOENT when there is none. */
RESULT tree_remove_key(tree *self, bytes key, seqfs_error *error);

RESULT tree_write(tree *self, node *file, uint64_t offset, bytes data, seqfs_error *error);

typedef enum tree_field {
    SET_MODE = 1,
    SET_UID = 2,
    SET_GID = 4,
    SET_SIZE = 8,
    SET_ATIME = 16,
    SET_MTIME = 32,
} tree_field;

/* Takes the `fields` from `values`. A time may be UTIME_NOW. */
RESULT tree_set(tree *self, node *target, unsigned fields, const struct stat *values, seqfs_error *error);

/* SEQFS_ERR_INVALID when the file's contents could not be saved as they are. An empty file passes. */
RESULT tree_check_contents(tree *self, node *file, seqfs_error *error);

/* The same for contents that are yet to be written; here an empty file may fail too. */
RESULT tree_check_bytes(const tree *self, bytes data, seqfs_error *error);

/* Makes every change so far survive a loss of power. */
RESULT tree_sync(tree *self, seqfs_error *error);

/* For a writable tree. From now on nobody else sees its changes, and they reach the disk only by a commit, all or none:
 * one that cannot be a record fails it with SEQFS_ERR_INVALID. Closing the tree drops them, and so does a crash. What
 * was in the journal before stays there until the commit. */
void tree_begin_transaction(tree *self);

/* Saves the changes into the archive. SEQFS_ERR_PENDING names the files that cannot be records; the rest is saved.
 * After `last`, the tree may only be closed. */
RESULT tree_commit(tree *self, bool last, seqfs_error *error);
RESULT tree_commit_on_terms(tree *self, commit_terms *terms, seqfs_error *error);

typedef struct tree_pending {
    uint64_t files; /* and symlinks */
    uint64_t removals;
    uint64_t directories;
    uint64_t size; /* of the files whose contents are new */
} tree_pending;

tree_pending tree_pending_of(tree *self);
