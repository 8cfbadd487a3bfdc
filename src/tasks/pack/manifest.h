/* What is to be packed: any number of files, in any order, given back in the order of their keys. */
#pragma once

#include "archive/options.h"
#include "store/attributes.h"
#include "store/create/builder.h"
#include "table/runs/sorter.h"
#include "tasks/audience.h"
#include "tasks/pack/pack.h"
#include "tasks/watched.h"

#include <sys/stat.h>

#define MANIFEST_MEMORY (32 * MIB)

/* What a pack that removes its sources keeps among them for a while. */
#define SIXTEEN_HEX_DIGITS FOUR_HEX_DIGITS FOUR_HEX_DIGITS FOUR_HEX_DIGITS FOUR_HEX_DIGITS
#define RECEIPT_PREFIX ".seqfs-pack-"
#define RECEIPT_PATTERN RECEIPT_PREFIX SIXTEEN_HEX_DIGITS "-" SIXTEEN_HEX_DIGITS
#define ASIDE_PREFIX ".seqfs-aside-"

typedef struct manifest_rules {
    /* If it removes the source, what has the name of an unfinished file is left out, and a file may vanish. */
    const pack_job *job;
    const schema *keys;
    const schema *values;
    name_view names;          /* never NAMES_DEFAULT */
    const io_info *own_files; /* those of the archive itself, which are never packed */
    size_t own_file_count;
    bool only_compares; /* so that leaving an unfinished file out is no fault */
    audience *audience; /* NULL, or is told of each source */
    const seqfs_context *context;
} manifest_rules;

/* A file, a directory or a symlink. */
typedef struct manifest_item {
    attributes attributes;
    uint64_t size;
    int64_t number;    /* in the order of adding; manifest_walk sets it */
    uint64_t identity; /* tells it from a later file of its name */
    uint32_t holder;   /* with `held_at`, where the contents are if the manifest has holders */
    uint64_t held_at;
    bytes target; /* of a symlink; or without a `mode`, the path of the file that this is a hard link to */
    bytes path;   /* as its source gave it */
} manifest_item;

/* A file with the contents of many items. */
typedef struct holder {
    io_file *file;
    uint64_t size;
} holder;

typedef struct manifest {
    manifest_rules rules;
    io_dir *top;           /* paths lead from here, */
    ARRAY(holder) holders; /* unless there are any of these */
    /* NULL, or the source directory as typed and from the root. A pattern may include either. */
    const char *typed_top;
    char *absolute_top;
    const char *own_path;      /* NULL, or that of the archive below the top */
    uint64_t namenode_objects; /* that a source on HDFS takes */
    bool warns_of_repeats;     /* of a file that gives way to a later one with its key */
    /* Loading a local file with an access control list is START_OVER, with the path as the message. Asking an open file
     * for one costs far less than asking by name. */
    bool stops_at_access_list;
    sorter *sorter;
    const runfile *sorted; /* from the first walk on */
    int64_t count;
    uint64_t next_inode;
    buffer name;
    buffer key;
    buffer payload;
} manifest;

/* Free the manifest after a failure too. */
RESULT manifest_start(manifest *self, const manifest_rules *rules, seqfs_error *error);
/* Accepts a zeroed manifest. */
void manifest_free(manifest *self);
#define AUTO_MANIFEST __attribute__((cleanup(manifest_free))) manifest

/* A path is left out when a pattern excludes it or a directory above it, and so is what a killed seqfs left. */
RESULT manifest_admit(manifest *self, bytes path, bool *admitted, seqfs_error *error);

/* The item's path must be the one that was last admitted. What no archive can hold, such as a socket, is left out with
 * a warning. The inode number is not used. */
RESULT manifest_add(manifest *self, const manifest_item *item, seqfs_error *error);

/* Adds an item of another manifest as it is, with its number. */
RESULT manifest_keep(manifest *self, bytes key, const manifest_item *item, seqfs_error *error);

/* Replaces `out` with the sort key of the file at `path`. Any thread may call it. */
RESULT manifest_key(const manifest_rules *rules, const char *prefix, const char *path, buffer *out, seqfs_error *error);

/* For a source that keeps just one time. */
static inline void manifest_set_times(attributes *of, struct timespec time) {
    for (int which = 0; which < TIME_COUNT; which++)
        attributes_set_time(of, which, time);
}

static inline uint64_t manifest_identity(uint64_t device, uint64_t inode) {
    return inode ^ device * 0x9e3779b97f4a7c15U;
}

/* Where the last component of the path starts, or the one before, if that is a directory for files that are set aside.
 * Otherwise NULL. */
const char *manifest_find_aside(const char *path);

/* Whether `path` is the archive, is in it, or is one of its side files. Both start at the same directory. */
bool path_is_of_archive(const char *path, const char *archive);

/* `item` is valid during the call. `id` has the occurrence for the item's type, which for a file is 1. */
typedef seqfs_status (*manifest_visit)(void *context, entry_id id, const manifest_item *item, seqfs_error *error);

/* Ends the adding, and may be repeated. Of the items that share a key the last one counts, as when a tar file is
 * unpacked. */
RESULT manifest_walk(manifest *self, manifest_visit visit, void *context, seqfs_error *error);

/* Drops the items, and takes over those of another manifest, or with NULL none. */
void manifest_replace_items(manifest *self, sorter *items);

/* Gives the contents of a file that is now at `path`. They last as long as `*file`. Any thread may call it. */
RESULT manifest_open(const manifest *self, const manifest_item *item, const char *path, io_file **file, io_info *info,
                     source *contents, seqfs_error *error);

/* Says which file a failure is about. */
RESULT manifest_blame(bytes path, seqfs_error *error);
