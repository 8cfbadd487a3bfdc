#include "tasks/pack/prefetch.h"

#include "base/job_queue.h"
#include "base/parser.h"
#include "tasks/writer.h"
#include "writable/encode.h"

#define BUNDLE_SIZE (256 * KIB)
#define BUNDLE_ITEMS 512
#define LOADED_LIMIT (2 * MIB) /* for each bundle, since a listed size may be far too low */
#define HELD_LIMIT MIB         /* a file up to this size is read at once, by the thread that loads it */
#define REMOTE_THREADS 16

typedef struct item {
    size_t ticket_at;
    encoded_value value;
    /* What that needs to stay readable: */
    source contents;
    io_file *file;
    buffer held;
} item;

/* The files that one job loads. What it leaves is loaded when it is taken. */
typedef struct bundle {
    pool_job job;
    const manifest *files;
    buffer tickets; /* each after its position, and both as buffer_put_str writes them */
    ARRAY(item) loads;
    size_t loaded;
    seqfs_error failure; /* of the item at `loaded` */
} bundle;

struct prefetch {
    const manifest *files;
    merge_cursor *at;
    bool is_remote; /* a load is mostly waiting, so many run at once */
    job_queue bundles;
    bundle *current;  /* the oldest, once it has run */
    size_t next_item; /* in it */
};

void prefetch_put_ticket(bytes key, const manifest_item *file, buffer *out) {
    buffer_put_vint(out, (int64_t)file->size);
    buffer_put_str(out, key);
    buffer_put_vint(out, file->holder);
    buffer_put_vint(out, (int64_t)file->held_at);
    buffer_put(out, file->path);
    buffer_put_u8(out, 0);
}

static void item_free(item *self) {
    encoded_value_free(&self->value);
    io_file_unref(self->file);
    buffer_free(&self->held);
    *self = (item){0};
}

static parser ticket_of(const bundle *self, size_t index, bytes *position) {
    parser in = parser_of(bytes_after(buffer_bytes(&self->tickets), self->loads.items[index].ticket_at));
    *position = parser_str(&in);
    return parser_of(parser_str(&in));
}

static seqfs_status load(const bundle *self, size_t index, seqfs_error *error) {
    item *out = &self->loads.items[index];
    parser in = ticket_of(self, index, &(bytes){0});
    if (!in.rest.size)
        return SEQFS_OK;
    manifest_item listed = {.size = (uint64_t)parser_vint(&in)};
    parser_str(&in);
    listed.holder = (uint32_t)parser_vint(&in);
    listed.held_at = (uint64_t)parser_vint(&in);
    const char *path = (const char *)in.rest.data;
    io_info info;
    TRY(manifest_open(self->files, &listed, path, &out->file, &info, &out->contents, error));
    if (self->files->stops_at_access_list && info.has_access_list)
        return fail(error, START_OVER, "%s", out->file->path);
    if (info.size <= HELD_LIMIT) {
        TRY(source_append(&out->contents, (size_t)info.size, &out->held, error));
        out->contents = source_of_bytes(buffer_bytes(&out->held));
        io_file_unref(STEAL(out->file));
    }
    if (encode_contents(self->files->rules.values, &out->contents, &out->value, error) != SEQFS_OK)
        return manifest_blame(bytes_of_string(path), error);
    return SEQFS_OK;
}

static void load_bundle(pool_job *job) {
    bundle *self = (bundle *)job;
    for (uint64_t size = 0; self->loaded < self->loads.count && size < LOADED_LIMIT; self->loaded++) {
        if ((self->failure.status = load(self, self->loaded, &self->failure)) != SEQFS_OK)
            return;
        size += self->loads.items[self->loaded].value.data.left;
    }
}

static void bundle_free(void *job) {
    bundle *self = job;
    FOR_ITEMS (each, &self->loads)
        item_free(each);
    buffer_free(&self->tickets);
    array_free(&self->loads);
}

static const job_kind bundle_kind = {sizeof(bundle), load_bundle, bundle_free};

seqfs_status prefetch_open(const manifest *files, merge_cursor *at, prefetch **out, seqfs_error *error) {
    pool *workers = files->rules.context->pool;
    size_t capacity = 2 * (size_t)REMOTE_THREADS;
    AUTO_FREE prefetch *self = malloc(sizeof *self);
    if (!self)
        return fail_memory(error);
    *self = (prefetch){files, at, .is_remote = files->top && files->top->storage->has_latency};
    if (self->is_remote)
        pool_widen(workers, REMOTE_THREADS);
    else
        capacity = MIN(capacity, 4 * (size_t)pool_core_count());
    TRY(job_queue_start(&self->bundles, &bundle_kind, capacity, workers, error));
    *out = STEAL(self);
    return SEQFS_OK;
}

void prefetch_close(prefetch *self) {
    if (self)
        job_queue_free(&self->bundles);
    free(self);
}

/* There must be an entry. */
static seqfs_status submit_next(prefetch *self, seqfs_error *error) {
    bundle *next = job_queue_filling(&self->bundles);
    *next = (bundle){.files = self->files, .tickets = next->tickets, .loads = next->loads};
    buffer_clear(&next->tickets);
    next->loads.count = 0;
    size_t most = self->is_remote ? 1 : BUNDLE_ITEMS;
    uint64_t total = 0;
    const entry *each;
    while (next->loads.count < most && total + next->tickets.size < BUNDLE_SIZE &&
           (each = merge_cursor_entry(self->at))) {
        TRY(array_push(&next->loads, ((item){.ticket_at = next->tickets.size}), error));
        parser in = parser_of(each->payload);
        total += (uint64_t)parser_vint(&in);
        buffer_put_str(&next->tickets, each->id.key);
        buffer_put_str(&next->tickets, each->payload);
        TRY(merge_cursor_advance(self->at, error));
    }
    TRY(buffer_check(&next->tickets, error));
    job_queue_submit(&self->bundles);
    return SEQFS_OK;
}

seqfs_status prefetch_next(prefetch *self, bytes *position, bytes *key, seqfs_error *error) {
    if (self->current)
        item_free(&self->current->loads.items[self->next_item - 1]);
    if (self->current && self->next_item == self->current->loads.count) {
        job_queue_pop(&self->bundles);
        self->current = NULL;
        self->next_item = 0;
    }
    while (merge_cursor_entry(self->at) && !job_queue_is_full(&self->bundles))
        TRY(submit_next(self, error));
    if (!self->current && !(self->current = job_queue_wait(&self->bundles)))
        return SEQFS_END;
    parser in = ticket_of(self->current, self->next_item++, position);
    parser_vint(&in);
    *key = parser_str(&in);
    return SEQFS_OK;
}

seqfs_status prefetch_take(prefetch *self, source *out, seqfs_error *error) {
    const bundle *current = self->current;
    size_t index = self->next_item - 1;
    if (index == current->loaded)
        TRY(error_repeat(&current->failure, error));
    if (index >= current->loaded)
        TRY(load(current, index, error));
    *out = current->loads.items[index].value.data;
    return SEQFS_OK;
}
