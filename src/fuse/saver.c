#include "base/lock.h"
#include "fuse/adapter.h"

#include <unistd.h>

#define SHORT_WAIT 5000
#define LONG_WAIT 60000
#define SMALL_REWRITE (64 * (uint64_t)MIB)

static int64_t now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

saver saver_of(int seconds) {
    bool is_default = seconds < 0;
    return (saver){is_default ? SHORT_WAIT : seconds * (int64_t)1000, is_default ? LONG_WAIT : seconds * (int64_t)1000,
                   .lock = PTHREAD_MUTEX_INITIALIZER, .wakeup = PTHREAD_COND_INITIALIZER};
}

/* The lock is held. */
static void add_work(saver *self) {
    if (self->has_work)
        return;
    self->has_work = true;
    self->first_change = now_ms();
    pthread_cond_signal(&self->wakeup);
}

void saver_note_change(saver *self) {
    HOLD_MUTEX(&self->lock);
    self->last_change = now_ms();
    add_work(self);
}

/* Settles when to try next. Nothing tells of a close, so a file that is open has to be asked after again. */
static void note_outcome(saver *self, const commit_terms *done, seqfs_status status, const seqfs_error *error) {
    bool has_failed = status != SEQFS_OK && status != SEQFS_END && status != SEQFS_ERR_PENDING;
    HOLD_MUTEX(&self->lock);
    if (done->has_saved)
        self->last_saved = time(NULL);
    if (status != SEQFS_END)
        self->last_failure = status == SEQFS_OK ? (seqfs_error){0} : *error;
    self->has_work = false;
    self->needs_rewrite = status == SEQFS_END && done->rewritten <= SMALL_REWRITE;
    self->not_before = has_failed ? now_ms() + self->long_wait : done->met_open_file ? now_ms() + self->short_wait : 0;
    if (has_failed || self->needs_rewrite || (done->met_open_file && status != SEQFS_END))
        add_work(self);
}

/* SEQFS_END when it would rewrite more than that. */
static seqfs_status commit(adapter *shared, uint64_t most_rewritten, seqfs_error *error) {
    commit_terms terms = {false, writers_have_open, &shared->writers, .most_rewritten = most_rewritten};
    HOLD_MUTEX(&shared->writers.commit_lock);
    seqfs_status status = writers_find(&shared->writers, error);
    pthread_mutex_lock(&shared->turn); /* until the outcome is noted, or that would hide a later change */
    if (status == SEQFS_OK)
        status = tree_commit_on_terms(shared->files, &terms, error);
    note_outcome(&shared->saver, &terms, status, error);
    pthread_mutex_unlock(&shared->turn);
    writers_forget(&shared->writers, status == SEQFS_OK);
    return status;
}

seqfs_status saver_commit(adapter *shared, seqfs_error *error) {
    return tree_is_writable(shared->files) ? commit(shared, UINT64_MAX, error) : SEQFS_OK;
}

/* The lock is held. */
static int64_t time_due(const saver *self) {
    int64_t due = self->needs_rewrite ? self->last_change + self->long_wait
                                      : MIN(self->last_change + self->short_wait, self->first_change + self->long_wait);
    return MAX(due, self->not_before);
}

/* False when it is to stop. Without work it sets no timer. */
static bool wait_until_due(saver *self, uint64_t *most_rewritten, seqfs_status *last) {
    HOLD_MUTEX(&self->lock);
    while (!self->stopping && (!self->has_work || now_ms() < time_due(self))) {
        struct timespec due = {time_due(self) / 1000, time_due(self) % 1000 * 1000000};
        if (self->has_work)
            pthread_cond_timedwait(&self->wakeup, &self->lock, &due);
        else
            pthread_cond_wait(&self->wakeup, &self->lock);
    }
    *most_rewritten = now_ms() >= self->last_change + self->long_wait ? SMALL_REWRITE : 0;
    *last = self->last_failure.status;
    return !self->stopping;
}

static void *keep_saving(void *context) {
    adapter *shared = context;
    uint64_t most_rewritten;
    for (seqfs_status last; wait_until_due(&shared->saver, &most_rewritten, &last);) {
        seqfs_error error;
        seqfs_status status = commit(shared, most_rewritten, &error);
        if (status != last && status != SEQFS_END && status != SEQFS_ERR_PENDING)
            context_note_fault(tree_context(shared->files), status, &error);
    }
    return NULL;
}

seqfs_status saver_start(adapter *shared, seqfs_error *error) {
    saver *self = &shared->saver;
    if (!self->short_wait || !tree_is_writable(shared->files))
        return SEQFS_OK;
    pthread_condattr_t steady; /* pthread_cond_clockwait would need glibc 2.30 */
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&self->wakeup, &steady);
    pthread_condattr_destroy(&steady);
    tree_pending recovered = tree_pending_of(shared->files);
    if (recovered.files || recovered.removals || recovered.directories)
        saver_note_change(self);
    int failure = pthread_create(&self->thread, NULL, keep_saving, shared);
    self->has_thread = !failure;
    return failure ? fail_errno(error, failure, "cannot serve the mount") : SEQFS_OK;
}

void saver_stop(saver *self) {
    if (!self->has_thread)
        return;
    pthread_mutex_lock(&self->lock);
    self->stopping = true;
    pthread_cond_signal(&self->wakeup);
    pthread_mutex_unlock(&self->lock);
    pthread_join(self->thread, NULL);
}

void saver_describe(adapter *shared, control_status *out) {
    saver *self = &shared->saver;
    tree_pending pending = tree_pending_of(shared->files);
    HOLD_MUTEX(&self->lock);
    *out = (control_status){getpid(),
                            (int32_t)(self->short_wait / 1000),
                            pending.files,
                            pending.removals,
                            pending.directories,
                            pending.size,
                            self->last_saved,
                            self->last_failure};
}
