/* Finds the files of a mount that are open for writing.
 *
 * The kernel tells of opens and closes for all files or for none, and that would cost each reader two round trips. So a
 * commit searches /proc instead. Only a daemon that cannot see all its users there has the opens counted. */
#pragma once

#include "base/error.h"

#include <pthread.h>
#include <sys/types.h>

#define OPENER_SLOTS 256

typedef struct writers {
    dev_t device;
    bool counts_opens;
    pthread_mutex_t commit_lock; /* held from writers_find to writers_forget */

    pthread_mutex_t lock; /* for the rest */
    struct written_file *files;
    bool is_searching;
    bool needs_search;           /* a file may have been changed since all was last saved */
    bool is_incomplete;          /* for lack of memory */
    pid_t openers[OPENER_SLOTS]; /* the threads that have made or cut a file since the last search */
} writers;

/* `is_shared` says that other users may use the mount. */
writers writers_of(dev_t device, bool is_shared);
void writers_free(writers *self);

/* With `counts_opens`: `step` is 1 for an open to write, and -1 for its release. */
void writers_count(writers *self, uint64_t inode, int step);

/* After each change to a file's contents, and before its answer. `opener` is 0, or the thread that made or cut it. */
void writers_note_change(writers *self, uint64_t inode, pid_t opener);

/* Until writers_forget, writers_have_open knows each file that is open now or is changed from now on, and none that was
 * closed before. Changes must be free to go on meanwhile, since /proc waits for a process that is unmapping a file. */
RESULT writers_find(writers *self, seqfs_error *error);
bool writers_have_open(void *context, uint64_t inode); /* for commit_terms, with a `writers` */
void writers_forget(writers *self, bool all_is_saved);
