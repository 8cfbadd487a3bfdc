/* Extracts into a local directory. Files wait, and are then written on all cores in the order of their records, so that
 * a block is not decoded again for each of its files. */
#include "base/job_queue.h"
#include "tasks/extract/destinations.h"
#include "tasks/extract/restore.h"

#include <unistd.h>

/* Long runs keep the threads in different directories, where they do not wait for each other. */
#define SHARE_FILES 1024
#define SHARE_BYTES (8 * MIB)
#define SHARES_PER_CORE 3
/* Memory for the files that are sorted together. Each block is decoded at most once for each such lot. */
#define ORDERED_MEMORY MIB
#define UNORDERED_MEMORY (128 * MIB)

typedef struct extraction extraction;

typedef struct waiting {
    node *file;
    folder *in;
    char *name;
    bool is_written;
} waiting;

/* The files that one thread writes in one go. */
typedef struct share {
    pool_job job;
    extraction *owner;
    size_t count;
    waiting files[SHARE_FILES];
} share;

struct extraction {
    restorer how;
    folder_cursor where;
    folder *current;
    job_queue shares;
    atomic_bool gave_up;
    ARRAY(waiting) lot;
    size_t lot_memory;
    size_t memory_limit;
};

static bool would_fail_again(seqfs_status status, const seqfs_error *error) {
    return error_is(status, error, ENOSPC) || error_is(status, error, EDQUOT) || error_is(status, error, EROFS) ||
           error_is(status, error, ENOMEM);
}

static void write_share(pool_job *job) {
    share *self = (share *)job;
    const seqfs_context *context = tree_context(self->owner->how.files);
    folder_cursor where = {0};
    for (waiting *each = self->files; each < self->files + self->count && !self->owner->gave_up; each++) {
        seqfs_error error;
        seqfs_status status = folder_cursor_move(&where, each->in, &error);
        if (status == SEQFS_OK)
            status = restore_node(&self->owner->how, &where, each->name, each->file, &error);
        if (!context->cancelled)
            context_note_fault(context, status, &error);
        tree_place place = tree_place_of(self->owner->how.files, each->file);
        each->is_written = status == SEQFS_OK;
        if (would_fail_again(status, &error) || context_advance(context, place.stored_size, &error) != SEQFS_OK)
            self->owner->gave_up = true;
    }
    folder_cursor_close(&where);
}

/* Each share is collected before the queue goes, so it holds nothing then. */
static const job_kind share_kind = {sizeof(share), write_share, NULL};

static void collect_oldest(extraction *self) {
    share *oldest = job_queue_wait(&self->shares);
    for (const waiting *each = oldest->files; each < oldest->files + oldest->count; each++) {
        if (each->is_written)
            extract_count_file(self->how.job, tree_place_of(self->how.files, each->file));
        tree_release(self->how.files, each->file, 1);
        folder_unref(each->in, &self->where);
        free(each->name);
    }
    oldest->count = 0;
    job_queue_pop(&self->shares);
}

static int compare_places(const void *left, const void *right, void *files) {
    tree_place a = tree_place_of(files, ((const waiting *)left)->file);
    tree_place b = tree_place_of(files, ((const waiting *)right)->file);
    if (a.archive != b.archive)
        return compare_u64(a.archive, b.archive);
    if (a.part != b.part)
        return compare_u64(a.part, b.part);
    return a.offset != b.offset ? compare_u64(a.offset, b.offset) : compare_u64(a.index, b.index);
}

static void deal_lot(extraction *self) {
    waiting *files = self->lot.items;
    size_t count = self->lot.count;
    if (count)
        qsort_r(files, count, sizeof *files, compare_places, self->how.files);
    for (size_t i = 0; i < count;) {
        if (job_queue_is_full(&self->shares))
            collect_oldest(self);
        share *next = job_queue_filling(&self->shares);
        next->owner = self;
        for (uint64_t size = 0; i < count && next->count < SHARE_FILES && size < SHARE_BYTES; i++) {
            next->files[next->count++] = files[i];
            size += tree_place_of(self->how.files, files[i].file).size;
        }
        job_queue_submit(&self->shares);
    }
    self->lot.count = 0;
    self->lot_memory = 0;
}

/* Takes over the reference to `file`, even when it fails. */
static seqfs_status add_file(extraction *self, bytes name, node *file, seqfs_error *error) {
    waiting added = {file, self->current, .name = strndup((const char *)name.data, name.size)};
    if (!added.name || array_push(&self->lot, added, error) != SEQFS_OK) {
        free(added.name);
        tree_release(self->how.files, file, 1);
        return fail_memory(error);
    }
    folder_ref(self->current);
    self->lot_memory += 2 * sizeof added + tree_place_of(self->how.files, file).memory + name.size;
    if (self->lot_memory >= self->memory_limit)
        deal_lot(self);
    TRY(context_check(tree_context(self->how.files), error));
    return self->gave_up ? fail_as(error, ECANCELED, "the remaining files are not extracted") : SEQFS_OK;
}

static void write_the_rest(extraction *self) {
    deal_lot(self);
    while (self->shares.submitted)
        collect_oldest(self);
}

static void extraction_finish(extraction *self) {
    write_the_rest(self);
    job_queue_free(&self->shares);
    array_free(&self->lot);
    folder_unref(self->current, &self->where);
}

static void leave_folder(void *context) {
    extraction *self = context;
    folder *left = self->current;
    self->current = folder_ref(left->parent);
    folder_unref(left, &self->where);
}

/* A directory that cannot be made is reported, and what is in it is left out. */
static seqfs_status extract_entry(void *context, visit *item, seqfs_error *error) {
    extraction *self = context;
    if ((item->keep = !S_ISDIR(tree_mode(self->how.files, item->node))))
        return add_file(self, item->name, item->node, error);
    struct stat wanted;
    tree_stat(self->how.files, item->node, &wanted);
    folder *made;
    seqfs_status status =
        folder_open(&self->where, self->current, item->name, &wanted, self->how.job->force, &made, error);
    context_note_fault(tree_context(self->how.files), status, error);
    if ((item->descend = status == SEQFS_OK)) {
        folder_unref(self->current, &self->where);
        self->current = made;
    }
    return SEQFS_OK;
}

seqfs_status extract_to_directory(const extract_job *job, tree *files, const selections *chosen, seqfs_error *error) {
    __attribute__((cleanup(extraction_finish))) extraction self = {.how = {files, job, geteuid(), getegid()}};
    struct stat wanted;
    tree_stat(files, tree_root(files), &wanted);

    TRY(folder_open_top(io_local_path(job->to), &wanted, tree_context(files), &self.current, error));
    tree_avoid(files, self.current->device, self.current->inode);
    self.memory_limit = tree_storage_of(files).in_key_order ? ORDERED_MEMORY : UNORDERED_MEMORY;
    unsigned cores = pool_core_count();
    pool *workers = tree_context(files)->pool;
    pool_widen(workers, cores); /* they wait for the disk, too */
    TRY(job_queue_start(&self.shares, &share_kind, (size_t)SHARES_PER_CORE * cores, workers, error));
    context_begin(tree_context(files), "extracting", job->path_count ? 0 : tree_storage_of(files).size);
    TRY(selections_walk(files, chosen, &(visitor){extract_entry, leave_folder, &self}, error));
    write_the_rest(&self);
    return context_check(tree_context(files), error);
}
