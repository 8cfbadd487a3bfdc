#include "io/remote/reader.h"

#include "base/advice.h"
#include "base/lock.h"
#include "io/remote/dir.h"
#include "io/remote/holes.h"

#include <inttypes.h>

#define RUNS_PER_FILE 4
#define KEPT_BEHIND (256 * KIB)
#define SMALL_SIDE_FILE (256 * KIB) /* is read at both ends and then all over, so one request is best */

typedef struct tracked_run {
    read_run run;
    uint64_t last_used;
    bool busy; /* a thread is fetching for it */
} tracked_run;

typedef struct remote_reader {
    io_file base;
    remote_file file;
    cached_file blocks;
    _Atomic uint64_t scan_from;   /* 0, or what io_expect_scan said last */
    _Atomic uint64_t scan_passed; /* what it said before that, where the record that is being read starts */

    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t fetched;
    tracked_run runs[RUNS_PER_FILE];
    uint64_t clock;
    uint64_t forgotten_to;
    hole_list holes; /* only under IO_RESCUE */
} remote_reader;

/* What is left of a caller's read. */
typedef struct wanted {
    uint64_t offset;
    uint8_t *to;
    size_t count;
} wanted;

static size_t wanted_advance(wanted *rest, size_t count) {
    *rest = (wanted){rest->offset + count, rest->to + count, rest->count - count};
    return count;
}

/* Leaves only whole blocks in `blocks`. */
static seqfs_status receive_blocks(download *from, uint64_t end, cache_block **blocks, seqfs_error *error) {
    for (; from->offset < end; blocks++) {
        AUTO_FREE cache_block *block =
            cache_block_new(from->offset, (size_t)MIN(CACHE_BLOCK - from->offset % CACHE_BLOCK, end - from->offset));
        if (!block)
            return fail_memory(error);
        TRY(download_read(from, block->data, block->size, error));
        *blocks = STEAL(block);
    }
    return SEQFS_OK;
}

/* WebHDFS reads by name and has no conditional request, so nothing that arrives is believed until the name is seen to
 * stand for the same file afterwards. Within one reply, a DataNode goes by the name again only for another block. */
static seqfs_status confirm(download *from, bool has_failed, seqfs_error *error) {
    const remote_file *file = from->file;
    uint64_t block = MAX(file->info.block_size, 1);
    if (!file->client->ops->confirm || (!has_failed && from->offset <= from->reply.confirmed_to))
        return SEQFS_OK;
    seqfs_error change;
    if (file->client->ops->confirm(file, &change) != SEQFS_OK)
        return (*error = change).status;
    from->reply.confirmed_to = (from->offset + block - 1) / block * block;
    return SEQFS_OK;
}

static seqfs_status note_loss(remote_reader *self, const download *from, seqfs_error *error) {
    if (!self->base.ops->read_filling) {
        error->errnum = EBADMSG; /* and not EIO, since it is no outage */
        return error_add_line(error, "HDFS cannot deliver byte %" PRIu64 ADVISE_REPAIR "%s", from->offset,
                              self->base.path);
    }
    HOLD_MUTEX(&self->mutex);
    return holes_add(&self->holes, from, error);
}

/* Fetches what `run` has planned. */
static seqfs_status fetch(remote_reader *self, const read_run *run, const void *owner, wanted *rest, bool *has_lost,
                          seqfs_error *error) {
    cache_block *blocks[LARGEST_FETCH / CACHE_BLOCK + 2] = {0};
    download from = {&self->file, .offset = run->start, .end = run->stream_end};
    download_unpark(&from, owner);
    seqfs_status status = receive_blocks(&from, run->end, blocks, error);
    bool is_sound = !from.unreachable && !error_is(status, error, EINTR);
    if (is_sound && !(is_sound = confirm(&from, status != SEQFS_OK, error) == SEQFS_OK))
        status = error->status;
    for (cache_block **block = blocks; *block; block++) {
        if (is_sound) {
            wanted_advance(rest, cache_block_read(*block, rest->offset, rest->to, rest->count));
            cache_add(&self->blocks, *block);
        } else {
            free(*block);
        }
    }
    if (status == SEQFS_OK)
        download_park(&from, owner);
    download_close(&from);
    if (!(*has_lost = is_sound && from.loss))
        return status;
    status = note_loss(self, &from, error);
    /* What was only read ahead, or passed on the way, fails no read. */
    return !rest->count || (from.offset < rest->offset - rest->offset % CACHE_BLOCK) ? SEQFS_OK : status;
}

/* True when another thread is fetching `offset`, or a stream that soon comes to it. */
static bool is_on_its_way(const remote_reader *self, uint64_t offset) {
    for (const tracked_run *each = self->runs; each < self->runs + RUNS_PER_FILE; each++) {
        const read_run *run = &each->run;
        if (each->busy && offset >= run->start &&
            (offset < run->end || (offset < run->stream_end && read_run_reaches(run, offset))))
            return true;
    }
    return false;
}

static bool is_better(const read_run *a, const read_run *b) {
    return a->is_scan != b->is_scan ? a->is_scan : a->end > b->end;
}

/* A scan that reaches `offset`, else the run that comes nearest, else the one used longest ago. NULL when all are busy.
 */
static tracked_run *choose_run(remote_reader *self, uint64_t offset) {
    tracked_run *nearest = NULL;
    tracked_run *oldest = NULL;
    for (tracked_run *each = self->runs; each < self->runs + RUNS_PER_FILE; each++) {
        if (each->busy)
            continue;
        if (read_run_reaches(&each->run, offset) && (!nearest || is_better(&each->run, &nearest->run)))
            nearest = each;
        if (!oldest || each->last_used < oldest->last_used)
            oldest = each;
    }
    if (!nearest)
        return oldest;
    if (!nearest->run.length || !read_run_would_hop(&nearest->run, offset))
        return nearest;
    /* A reader of one file after another looks up each just ahead of its reads, so the hop branches off. */
    oldest->run = nearest->run;
    return oldest;
}

/* Where there are no ranges: the run that is least far behind `offset`, else the one used longest ago. */
static tracked_run *choose_whole_run(remote_reader *self, uint64_t offset) {
    tracked_run *nearest = NULL;
    for (tracked_run *each = self->runs; each < self->runs + RUNS_PER_FILE; each++)
        if (!each->busy && each->run.end <= offset && (!nearest || each->run.end > nearest->run.end))
            nearest = each;
    return nearest ? nearest : choose_run(self, offset);
}

static bool read_cached(remote_reader *self, wanted *rest) {
    return wanted_advance(rest, cache_read(&self->blocks, rest->offset, rest->to, rest->count)) > 0;
}

/* A scan does not come back. So the memory is used again while it is warm, and other files keep theirs. */
static void forget_passed(remote_reader *self) {
    uint64_t end = MIN(self->scan_passed, self->scan_from);
    end -= MIN(end, KEPT_BEHIND);
    if (end > self->forgotten_to)
        cached_file_forget_range(&self->blocks, MAX(self->forgotten_to, end - MIN(end, LARGEST_FETCH)), end);
    self->forgotten_to = end;
}

/* Comes a step nearer to the wanted bytes. The mutex is held, except while waiting or fetching. */
static seqfs_status read_missing(remote_reader *self, wanted *rest, seqfs_error *error) {
    while (is_on_its_way(self, rest->offset))
        pthread_cond_wait(&self->fetched, &self->mutex);
    if (read_cached(self, rest))
        return SEQFS_OK;
    TRY(holes_check(&self->holes, rest->offset, self->base.path, error));
    /* A run that lives on the stack parks nothing. */
    tracked_run spare = {0};
    tracked_run *tracked = (self->file.lacks_ranges ? choose_whole_run : choose_run)(self, rest->offset);
    if (!tracked)
        tracked = &spare;
    uint64_t size = self->file.info.size;
    bool is_expected = read_run_reaches(&(read_run){.end = self->scan_from}, rest->offset);
    if (is_expected)
        read_run_start_scan(&tracked->run, rest->offset);
    if (self->file.lacks_ranges)
        read_run_advance_whole(&tracked->run, rest->offset, size, tracked != &spare);
    else if (size <= SMALL_SIDE_FILE && remote_is_side_file(self->file.path))
        tracked->run = (read_run){.end = size, .stream_end = size};
    else
        read_run_advance(&tracked->run, rest->offset, rest->count, size, download_has_room(tracked));
    holes_avoid(&self->holes, &tracked->run, rest->offset);
    tracked->last_used = ++self->clock;
    tracked->busy = true;
    if (is_expected)
        forget_passed(self);
    pthread_mutex_unlock(&self->mutex);
    bool has_lost = false;
    seqfs_status status = fetch(self, &tracked->run, tracked, rest, &has_lost, error);
    pthread_mutex_lock(&self->mutex);
    tracked->busy = false;
    if (has_lost)
        tracked->run = (read_run){0};
    pthread_cond_broadcast(&self->fetched);
    return status;
}

static seqfs_status reader_read_at(io_file *file, uint64_t offset, void *to, size_t count, seqfs_error *error) {
    remote_reader *self = (remote_reader *)file;
    uint64_t size = self->file.info.size;
    if (offset > size || count > size - offset)
        return remote_blame(self->file.client, self->file.path,
                            fail_as(error, EIO, "the file ends at byte %" PRIu64, size), error);
    for (wanted rest = {offset, to, count}; rest.count;) {
        if (read_cached(self, &rest))
            continue;
        pthread_mutex_lock(&self->mutex);
        seqfs_status status = read_missing(self, &rest, error);
        pthread_mutex_unlock(&self->mutex);
        TRY(status);
    }
    return SEQFS_OK;
}

static void reader_expect_scan(io_file *file, uint64_t offset) {
    remote_reader *self = (remote_reader *)file;
    self->scan_passed = atomic_exchange(&self->scan_from, offset);
}

static seqfs_status reader_stat(io_file *file, io_info *info, seqfs_error *error) {
    (void)error;
    *info = ((remote_reader *)file)->file.info;
    return SEQFS_OK;
}

static seqfs_status reader_set_access(io_file *file, const io_info *like, io_file *model, seqfs_error *error) {
    (void)model;
    const remote_file *opened = &((remote_reader *)file)->file;
    if (!opened->client->ops->set_mode)
        return fail_errno(error, ENOTSUP, "%s", file->path);
    return opened->client->ops->set_mode(opened->client, opened->path, like->mode & 0777, error);
}

static void reader_close(io_file *file) {
    remote_reader *self = (remote_reader *)file;
    for (size_t i = 0; i < RUNS_PER_FILE; i++) {
        download parked = {.file = &self->file};
        download_unpark(&parked, &self->runs[i]);
        download_close(&parked);
    }
    cached_file_forget(&self->blocks);
    pthread_cond_destroy(&self->fetched);
    pthread_mutex_destroy(&self->mutex);
    array_free(&self->holes);
    remote_client_unref(self->file.client);
    free(self);
}

static const io_file_ops reader_ops = {.read_at = reader_read_at,
                                       .stat = reader_stat,
                                       .set_access = reader_set_access,
                                       .close = reader_close,
                                       .expect_scan = reader_expect_scan};

static const io_file_ops rescuer_ops = {
    .read_at = reader_read_at, .read_filling = holes_read_filling, .stat = reader_stat, .close = reader_close};

seqfs_status remote_reader_open(const remote_file *file, bytes head, unsigned flags, io_file **out,
                                seqfs_error *error) {
    remote_client *client = file->client;
    bool rescues = flags & IO_RESCUE && client->storage->can_lose_blocks;
    remote_reader *self =
        io_file_new(sizeof *self, rescues ? &rescuer_ops : &reader_ops, client->address, file->path + 1);
    if (!self)
        return fail_memory(error);
    self->file = *file;
    self->file.client = remote_client_ref(client);
    self->file.path = remote_path(client, self->base.path);
    self->blocks = cached_file_in(client->context->remote);
    pthread_mutex_init(&self->mutex, NULL);
    pthread_cond_init(&self->fetched, NULL);
    head = bytes_first(head, CACHE_BLOCK);
    cache_block *first = head.size ? cache_block_new(0, head.size) : NULL;
    if (first) {
        bytes_copy(first->data, head);
        cache_add(&self->blocks, first);
    }
    *out = &self->base;
    return SEQFS_OK;
}
