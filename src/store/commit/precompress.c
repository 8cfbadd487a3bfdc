#include "store/commit/precompress.h"

#include "base/job_queue.h"
#include "io/scratch.h"
#include "store/nodes/hold.h"
#include "writable/encode.h"

#define FILE_LIMIT MIB
#define JOB_SIZE MIB /* each waking of a worker takes a core from the writer or from the mount */
#define JOB_FILE_LIMIT 1024
#define JOB_COUNT 4
#define PIECES_LIMIT (1024 * (uint64_t)MIB) /* of temporary space */

typedef struct queued_file {
    full_node *file; /* referenced */
    size_t size;     /* of its value, and after the job of its piece */
} queued_file;

/* A job touches nothing but its own buffers, so it needs no lock. */
typedef struct precompress_job {
    pool_job job;
    const codec *codec;
    int level;
    ARRAY(queued_file) files;
    buffer values;
    buffer pieces;
    bool succeeded;
} precompress_job;

struct precompress {

    full_node *last; /* referenced */
    io_appender pieces;
    job_queue jobs;
};

static void compress_files(pool_job *job) {
    precompress_job *self = (precompress_job *)job;
    bytes rest = buffer_bytes(&self->values);
    seqfs_error ignored;
    self->succeeded = true;
    for (size_t i = 0; self->succeeded && i < self->files.count; i++) {
        queued_file *queued = &self->files.items[i];
        size_t before = self->pieces.size;
        self->succeeded = codec_encode(self->codec, self->level, bytes_first(rest, queued->size), &self->pieces,
                                       &ignored) == SEQFS_OK;
        rest = bytes_after(rest, queued->size);
        queued->size = self->pieces.size - before;
    }
}

/* Each job is collected before the queue goes, so it holds nothing then. */
static const job_kind compression = {sizeof(precompress_job), compress_files, NULL};

/* Hands the pieces of a job, if it has run, to the files that have not changed since. */
static void collect(store *owner, precompress_job *job) {
    precompress *self = owner->precompress;
    uint64_t at = self->pieces.offset;
    seqfs_error ignored;
    bool kept = job->succeeded && sink_write(io_sink(&self->pieces), buffer_bytes(&job->pieces), &ignored) == SEQFS_OK;
    FOR_ITEMS (queued, &job->files) {
        edit *contents = queued->file->edit;
        if (kept && contents->precompress == PRECOMPRESS_QUEUED) {
            contents->precompress = PRECOMPRESS_READY;
            contents->piece_at = (uint32_t)at;
            contents->piece_size = (uint32_t)queued->size;
        }
        at += queued->size;
        store_release(owner, &queued->file->base, 1);
    }
    array_free(&job->files);
    buffer_free(&job->values);
    buffer_free(&job->pieces);
    job->succeeded = false;
}

static void collect_oldest(store *owner) {
    precompress *self = owner->precompress;
    collect(owner, job_queue_wait(&self->jobs));
    job_queue_pop(&self->jobs);
}

static seqfs_status add_value(store *owner, full_node *file, precompress_job *job, seqfs_error *error) {
    AUTO_FILE_RANGE contents = {0};
    AUTO_ENCODED_VALUE value = {0};
    TRY(store_load_file(owner, &file->base, &contents, error));
    TRY(encode_contents(owner->view.values, &contents.data, &value, error));
    queued_file queued = {file, (size_t)value.data.left};
    if (!array_reserve(&job->files, 1))
        return fail_memory(error);
    TRY(source_append(&value.data, queued.size, &job->values, error));
    return array_push(&job->files, queued, error);
}

/* Takes over the reference. A file is tried once, so one that keeps changing costs no more than the others. */
static void queue(store *owner, full_node *file) {
    precompress *self = owner->precompress;
    while (job_queue_has_result(&self->jobs))
        collect_oldest(owner);
    precompress_job *job = job_queue_is_full(&self->jobs) ? NULL : job_queue_filling(&self->jobs);
    seqfs_error ignored;
    if (file->base.state != NODE_PENDING || file->edit->origin || file->edit->precompress != PRECOMPRESS_UNTRIED ||
        file->size > FILE_LIMIT || !job || self->pieces.offset > PIECES_LIMIT ||
        add_value(owner, file, job, &ignored) != SEQFS_OK) {
        store_release(owner, &file->base, 1);
        return;
    }
    file->edit->precompress = PRECOMPRESS_QUEUED;
    if (job->values.size < JOB_SIZE && job->files.count < JOB_FILE_LIMIT)
        return;

    job->codec = store_growing_part(owner)->data.header.format.codec;
    job->level = owner->options.level;
    job_queue_submit(&self->jobs);
}

static bool start(store *owner) {
    if (store_growing_part(owner)->data.header.format.mode != SEQ_RECORD ||
        !(owner->precompress = calloc(1, sizeof(precompress))))
        return false;
    seqfs_error ignored;
    if (job_queue_start(&owner->precompress->jobs, &compression, JOB_COUNT, owner->view.context->pool, &ignored) ==
            SEQFS_OK &&
        io_scratch(&owner->precompress->pieces.file, &ignored) == SEQFS_OK)
        return true;
    precompress_close(owner);
    return false;
}

void precompress_note_change(store *self, full_node *file) {
    if (file->edit && file->edit->precompress != PRECOMPRESS_UNTRIED)
        file->edit->precompress = PRECOMPRESS_SPOILED;
    if ((!self->precompress && !start(self)) || self->precompress->last == file)
        return;
    if (self->precompress->last)
        queue(self, self->precompress->last);
    store_retain(self, &file->base);
    self->precompress->last = file;
}

void precompress_settle(store *self) {
    precompress *state = self->precompress;
    if (!state || !state->jobs.ring)
        return;
    while (state->jobs.submitted)
        collect_oldest(self);
    collect(self, job_queue_filling(&state->jobs));
    if (state->last)
        store_release(self, &STEAL(state->last)->base, 1);
}

bool precompress_find_piece(const store *self, const full_node *file, source *out) {
    if (file->edit->precompress != PRECOMPRESS_READY)
        return false;
    *out = io_source(self->precompress->pieces.file, file->edit->piece_at, file->edit->piece_size);
    return true;
}

void precompress_close(store *self) {
    if (!self->precompress)
        return;
    precompress_settle(self);
    job_queue_free(&self->precompress->jobs);
    io_file_unref(self->precompress->pieces.file);
    free(STEAL(self->precompress));
}
