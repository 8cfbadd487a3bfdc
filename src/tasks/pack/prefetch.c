#include "tasks/pack/prefetch.h"

#include "base/job_queue.h"
#include "base/parser.h"

#define BUNDLE_SIZE (256 * KIB)
#define BUNDLE_ITEMS 512
#define LOADED_LIMIT (2 * MIB) /* for each bundle, since a listed size may be far too low */
#define REMOTE_THREADS 16

typedef struct item {
    size_t ticket_at;
    manifest_value value;
} item;

/* The files that one job loads. What it leaves is loaded when it is taken. */
typedef struct bundle {
    pool_job job;
    const manifest *files;
    buffer tickets; /* each is a position, a key and a locator, as buffer_put_str writes them */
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

static parser ticket_of(const bundle *self, size_t index) {
    return parser_of(bytes_after(buffer_bytes(&self->tickets), self->loads.items[index].ticket_at));
}

static seqfs_status load(const bundle *self, size_t index, seqfs_error *error) {
    parser in = ticket_of(self, index);
    parser_str(&in);
    parser_str(&in);
    bytes locator = parser_str(&in);
    return locator.size ? manifest_load(self->files, locator, &self->loads.items[index].value, error) : SEQFS_OK;
}

static void load_bundle(pool_job *job) {
    bundle *self = (bundle *)job;
    for (uint64_t size = 0; self->loaded < self->loads.count && size < LOADED_LIMIT; self->loaded++) {
        if ((self->failure.status = load(self, self->loaded, &self->failure)) != SEQFS_OK)
            return;
        size += self->loads.items[self->loaded].value.encoded.data.left;
    }
}

static void bundle_free(void *job) {
    bundle *self = job;
    FOR_ITEMS (each, &self->loads)
        manifest_value_free(&each->value);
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
        buffer_put_str(&next->tickets, parser_str(&in));
        buffer_put_str(&next->tickets, in.rest);
        TRY(merge_cursor_advance(self->at, error));
    }
    TRY(buffer_check(&next->tickets, error));
    job_queue_submit(&self->bundles);
    return SEQFS_OK;
}

seqfs_status prefetch_next(prefetch *self, bytes *position, bytes *key, seqfs_error *error) {
    if (self->current)
        manifest_value_free(&self->current->loads.items[self->next_item - 1].value);
    if (self->current && self->next_item == self->current->loads.count) {
        job_queue_pop(&self->bundles);
        self->current = NULL;
        self->next_item = 0;
    }
    while (merge_cursor_entry(self->at) && !job_queue_is_full(&self->bundles))
        TRY(submit_next(self, error));
    if (!self->current && !(self->current = job_queue_wait(&self->bundles)))
        return SEQFS_END;
    parser in = ticket_of(self->current, self->next_item++);
    *position = parser_str(&in);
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
    *out = current->loads.items[index].value.encoded.data;
    return SEQFS_OK;
}
