/* The nodes of a dir_tree, and the archives that are open in it.
 *
 * The kernel holds nodes for as long as it likes, and a dir_tree can have more archives than may be open. So each node
 * here remembers its parent and its name, and finds its way back into an archive that was closed meanwhile.
 *
 * What was found in a plain directory is trusted until it expires. An entry that has changed by then gets a new node,
 * and the old one is *retired*: it has no name any more, and serves those who still hold it. */
#pragma once

#include "archive/address/entry.h"
#include "archive/address/listing.h"
#include "store/nodes/node_base.h"
#include "tree/dir_tree.h"

#include <pthread.h>
#include <sys/queue.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

typedef struct dir_tree_node dir_tree_node;

/* An archive in the dir_tree. The dir_tree's lock guards it. One thread at a time opens it, under `opening`. */
typedef struct inner_archive {
    dir_tree_node *top;
    uint32_t number;
    pthread_mutex_t opening;
    tree *tree;
    uint32_t generation; /* changes when the tree is closed or replaced */
    bool is_idle;        /* open, and nobody visits that tree; it then holds a reference to `top` */
    TAILQ_ENTRY(inner_archive) link;
} inner_archive;

/* The names that a plain directory shows, in byte order. */
typedef struct shown_names {
    atomic_uint references;
    int64_t expiry;
    dir_listing names;
} shown_names;

/* Accepts NULL. */
void shown_names_unref(shown_names *self);

struct dir_tree_node {
    node base;

    /* These never change, but for the times that are shown, which the lock guards. */
    entry_kind kind; /* ENTRY_ARCHIVE for all that is in one, too */
    struct stat shown;
    owner_names owner; /* zeroed outside an archive */
    tree_place place;
    inner_archive *archive;
    dir_trail trail;  /* of a plain directory */
    uint64_t version; /* sums up all about the entry that the node depends on */

    /* Both are 0 inside an archive, where a node is trusted as long as it has its inner one. */
    _Atomic int64_t expiry;
    _Atomic uint64_t stamp; /* 0, or sums up a stat of the entry, and the version holds as long as this does */

    _Atomic int64_t listed_until; /* in a followed archive: when the entries of its latest listing expire */

    /* The dir_tree's lock guards these. */
    uint64_t references; /* each child has one */
    node *inner;         /* held, while `generation` is the archive's */
    uint32_t generation;
    shown_names *names; /* of a plain directory, once it has been listed */
    io_file *file;      /* of a plain file, once it has been read */
    UT_hash_handle hh;
    bool is_retired; /* and so not in the table */
    LIST_ENTRY(dir_tree_node) link;

    /* Together the key in the dir_tree's table. */
    dir_tree_node *parent;
    char name[];
};

struct dir_tree {
    io_dir *dir; /* its top, or the parent of the archive that it follows */
    char *path;  /* of that archive */
    bool follows_directory;
    pthread_mutex_t checking; /* whether that has changed */
    archive_options options;
    buffer option_texts;
    dir_tree_node *root;
    deep_links links;
    _Atomic uint64_t avoided_device;
    _Atomic uint64_t avoided_inode; /* 0 for all of the device */

    pthread_mutex_t lock; /* never held over I/O */
    dir_tree_node *nodes;
    LIST_HEAD(, dir_tree_node) all;   /* with the retired ones; newest first, so each comes before its parent */
    TAILQ_HEAD(, inner_archive) idle; /* longest idle first */
    size_t idle_count;
    uint32_t archive_count;
};

static inline dir_tree_node *dir_tree_node_of(const node *handle) {
    return NODE_AS(dir_tree_node, handle);
}

static inline node *dir_tree_handle(dir_tree_node *self) {
    return self ? &self->base : NULL;
}

static inline RESULT dir_tree_check_directory(const dir_tree_node *dir, seqfs_error *error) {
    return S_ISDIR(dir->shown.st_mode) ? SEQFS_OK : fail_as(error, ENOTDIR, "not a directory");
}

static inline entry_search dir_tree_search_in(dir_tree *self, const dir_tree_node *parent, io_dir *dir) {
    return (entry_search){dir, &parent->trail, .options = &self->options, .links = &self->links,
                          .avoided_device = self->avoided_inode ? 0 : self->avoided_device};
}

/* In milliseconds: the time, and when what is found now expires. */
int64_t dir_tree_now(void);
int64_t dir_tree_new_expiry(const dir_tree *self);

/* Settles what an entry of a plain directory is. `*out` is NULL when it is not shown. */
RESULT dir_tree_examine_child(dir_tree *self, dir_tree_node *parent, io_dir *dir, const char *name, dir_tree_node **out,
                              seqfs_error *error);

/* A node with one reference that is in no table, or NULL. Its inode number follows from its path. */
dir_tree_node *dir_tree_node_new(dir_tree_node *parent, bytes name, entry_kind kind, const struct stat *shown);
void dir_tree_node_free(dir_tree_node *self);
DEFINE_AUTO(dir_tree_node, dir_tree_node_free)

/* The child, with a reference, if it has a node. In an archive, that must stand for one of the present tree. */
dir_tree_node *dir_tree_find_child(dir_tree *self, dir_tree_node *parent, bytes name);

/* Puts `*fresh` into the table and takes it over, unless another thread was first. Gives the one that counts. */
RESULT dir_tree_add(dir_tree *self, dir_tree_node **fresh, dir_tree_node **out, seqfs_error *error);

/* The caller must hold the node. */
void dir_tree_retire(dir_tree *self, dir_tree_node *old);

/* The node for what an archive's tree has given during a visit. It takes over the reference to `inner`. */
RESULT dir_tree_adopt(const dir_tree_visit *in, dir_tree_node *parent, bytes name, node *inner, dir_tree_node **out,
                      seqfs_error *error);

/* Gives the archive a new tree, unless it has got one since the visit began. The old one lasts as long as its visits.
 */
RESULT dir_tree_reopen(const dir_tree_visit *in, seqfs_error *error);

/* Opens the archive whose top is the root. */
RESULT dir_tree_open_followed(dir_tree *self, holding *held, seqfs_error *error);

/* Before a lookup or a listing: every few seconds, opens a followed archive again if it has changed. */
void dir_tree_check_followed(dir_tree *self);

/* Opens the plain directory. */
RESULT dir_tree_open_dir(dir_tree *self, const dir_tree_node *dir, io_dir **out, seqfs_error *error);

/* Closes all archives, and frees every node. */
void dir_tree_drop_nodes(dir_tree *self);
