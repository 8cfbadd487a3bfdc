#include "fuse/writers.h"

#include "base/lock.h"
#include "fuse/caller.h"
#include "io/writer_search.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

#define FIRST_PID_NAMESPACE 0xEFFFFFFC /* its inode number, which the kernel fixes */
#define OPEN_WAIT_MS 1000
#define RELEASE_WAIT_MS 250

typedef struct written_file {
    uint64_t inode;
    int opens;
    UT_hash_handle hh;
} written_file;

writers writers_of(dev_t device, bool is_shared) {
    struct stat space;
    bool has_proc = stat("/proc/self/ns/pid", &space) == 0;
    bool sees_everyone = has_proc && geteuid() == 0 && space.st_ino == FIRST_PID_NAMESPACE;
    return (writers){device, !has_proc || (is_shared && !sees_everyone), PTHREAD_MUTEX_INITIALIZER,
                     .lock = PTHREAD_MUTEX_INITIALIZER};
}

void writers_free(writers *self) {
    written_file *all = self->files;
    HASH_CLEAR(hh, self->files);
    for (written_file *next; all; all = next) {
        next = all->hh.next;
        free(all);
    }
}

/* The lock is held. */
static written_file *find_file(const writers *self, uint64_t inode) {
    written_file *found;
    HASH_FIND(hh, self->files, &inode, sizeof inode, found); // NOLINT(clang-analyzer-*): misreads the hash macro
    return found;
}

/* The lock is held. */
static void count(writers *self, uint64_t inode, int step) {
    written_file *file = find_file(self, inode);
    if (!file && (file = calloc(1, sizeof *file))) {
        file->inode = inode;
        HASH_ADD(hh, self->files, inode, sizeof inode, file);
    }
    bool is_kept = file && file->hh.tbl;
    self->is_incomplete = self->is_incomplete || !is_kept;
    if (is_kept && (file->opens += step) > 0)
        return;
    if (is_kept)
        HASH_DELETE(hh, self->files, file); // NOLINT(clang-analyzer-*): misreads the hash macro
    free(file);
}

void writers_count(writers *self, uint64_t inode, int step) {
    HOLD_MUTEX(&self->lock);
    count(self, inode, step);
}

void writers_note_change(writers *self, uint64_t inode, pid_t opener) {
    HOLD_MUTEX(&self->lock);
    self->needs_search = true;
    if (opener)
        self->openers[opener % OPENER_SLOTS] = opener;
    if (self->is_searching)
        count(self, inode, 1);
}

bool writers_have_open(void *context, uint64_t inode) {
    writers *self = context;
    HOLD_MUTEX(&self->lock);
    return self->is_incomplete || find_file(self, inode);
}

static void note_writer(void *context, uint64_t device, uint64_t inode) {
    writers *self = context;
    if (device == self->device)
        writers_count(self, inode, 1);
}

/* False when no pending file can be open. */
static bool start_searching(writers *self, pid_t openers[OPENER_SLOTS]) {
    HOLD_MUTEX(&self->lock);
    self->is_searching = true;
    memcpy(openers, self->openers, sizeof self->openers);
    memset(self->openers, 0, sizeof self->openers);
    return self->needs_search;
}

static bool has_any(writers *self) {
    HOLD_MUTEX(&self->lock);
    return self->files;
}

seqfs_status writers_find(writers *self, seqfs_error *error) {
    if (self->counts_opens) {
        /* The release of a file that is closed was sent before this request, but another worker may be at it. */
        for (int waited = 0; waited < RELEASE_WAIT_MS && has_any(self); waited++)
            usleep(1000);
        return SEQFS_OK;
    }
    /* An open makes or cuts its file before it has a descriptor. It has one once its thread has gone to sleep. */
    pid_t openers[OPENER_SLOTS];
    if (!start_searching(self, openers))
        return SEQFS_OK;
    for (int i = 0, waited = 0; i < OPENER_SLOTS; i++)
        for (; openers[i] && waited < OPEN_WAIT_MS && caller_is_running(openers[i]); waited++)
            usleep(1000);
    return search_writers(note_writer, self, error);
}

void writers_forget(writers *self, bool all_is_saved) {
    HOLD_MUTEX(&self->lock);
    if (self->counts_opens)
        return;
    self->needs_search = !all_is_saved || self->files;
    writers_free(self);
    self->is_searching = self->is_incomplete = false;
}
