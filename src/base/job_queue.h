/* Jobs that run on a pool in any order, and come back in the order in which they were submitted. The queue owns a
 * fixed number of them, which are used again and again. One thread at a time calls it. */
#pragma once

#include "base/pool.h"

typedef struct job_kind {
    size_t size; /* of a struct that starts with a pool_job, and is zeroed at first */
    void (*run)(pool_job *job);
    void (*free)(void *job); /* frees what a job holds, whether or not it was ever used; may be NULL */
} job_kind;

typedef struct job_queue {
    const job_kind *kind;
    pool *pool;
    uint8_t *ring;
    size_t capacity;
    size_t oldest;
    size_t submitted;
} job_queue;

RESULT job_queue_start(job_queue *self, const job_kind *kind, size_t capacity, pool *workers, seqfs_error *error);
/* Waits for the jobs that are running; the others never run. Accepts a zeroed queue. */
void job_queue_free(job_queue *self);

static inline bool job_queue_is_full(const job_queue *self) {
    return self->submitted == self->capacity;
}

/* The job to fill, which stays the same until it is submitted. The queue must not be full. */
void *job_queue_filling(const job_queue *self);
void job_queue_submit(job_queue *self);
/* Runs it on this thread instead, which is quicker for a job that would be waited for at once. */
void job_queue_run(job_queue *self);

/* Whether job_queue_wait would give a job at once. */
bool job_queue_has_result(const job_queue *self);
/* The oldest submitted job, once it has run; NULL when there is none. It stays the oldest until it is popped. */
void *job_queue_wait(job_queue *self);
void job_queue_pop(job_queue *self);
