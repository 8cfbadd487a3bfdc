#include "base/job_queue.h"

static pool_job *job_at(const job_queue *self, size_t from_oldest) {
    return (pool_job *)(void *)(self->ring + (self->oldest + from_oldest) % self->capacity * self->kind->size);
}

seqfs_status job_queue_start(job_queue *self, const job_kind *kind, size_t capacity, pool *workers,
                             seqfs_error *error) {
    uint8_t *ring = calloc(capacity, kind->size);
    if (!ring)
        return fail_memory(error);
    *self = (job_queue){kind, workers, ring, capacity, 0, 0};
    return SEQFS_OK;
}

void job_queue_free(job_queue *self) {
    for (size_t i = self->submitted; i-- > 0;)
        pool_withdraw(self->pool, job_at(self, i));
    for (size_t i = 0; i < self->capacity && self->kind->free; i++)
        self->kind->free(job_at(self, i));
    free(self->ring);
    *self = (job_queue){0};
}

void *job_queue_filling(const job_queue *self) {
    return job_at(self, self->submitted);
}

void job_queue_submit(job_queue *self) {
    pool_job *job = job_at(self, self->submitted++);
    job->run = self->kind->run;
    pool_submit(self->pool, job);
}

void job_queue_run(job_queue *self) {
    self->kind->run(job_at(self, self->submitted++));
}

bool job_queue_has_result(const job_queue *self) {
    return self->submitted && !pool_is_busy(self->pool, job_at(self, 0));
}

void *job_queue_wait(job_queue *self) {
    if (!self->submitted)
        return NULL;
    pool_wait(self->pool, job_at(self, 0));
    return job_at(self, 0);
}

void job_queue_pop(job_queue *self) {
    self->oldest = (self->oldest + 1) % self->capacity;
    self->submitted--;
}
