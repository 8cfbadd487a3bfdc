/* From a path to the node that it names. */
#pragma once

#include "tree/paths.h"

#include <seqfs/files.h>
#include <unistd.h>

#define FILE_MODE (S_IFREG | 0644)
/* It belongs to the caller. */
#define NEW_NODE(its_mode) ((tree_new_node){.mode = (its_mode), .uid = geteuid(), .gid = getegid()})

struct seqfs_archive {
    tree *files;
    char *path; /* of its address */
    bool shows_stored_owners;
};

/* The last name of a path, and the directory that it is in. It holds a reference to each node. */
typedef struct target {
    tree *files;
    node *dir;   /* NULL for the top */
    bytes name;  /* points into the path */
    node *found; /* NULL when nothing has the name */
} target;

/* Accepts a zeroed target. */
void target_free(target *self);
#define AUTO_TARGET __attribute__((cleanup(target_free))) target

/* ENOENT unless the path names something. A message starts with the path. Free the target after a failure too. */
RESULT target_find(seqfs_archive *archive, const char *path, target *out, seqfs_error *error);

/* Makes the directories above the last name, which need not exist. */
RESULT target_prepare(seqfs_archive *archive, const char *path, target *out, seqfs_error *error);

seqfs_info info_of_node(tree *files, const node *file);

/* Puts the path before the message of a failure. */
RESULT path_explain(seqfs_status status, const char *path, seqfs_error *error);

struct settings;
/* As seqfs_open. */
RESULT archive_open_files(const char *location, struct settings *chosen, seqfs_archive **out, seqfs_error *error);
