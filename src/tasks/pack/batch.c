#include "tasks/pack/batch.h"

#include "base/for_each.h"
#include "io/local.h"
#include "io/writer_search.h"

#define BATCH_SIZE 1000

typedef struct collector {
    batch items;
    batch_visit visit;
    void *context;
} collector;

static void collector_empty(collector *self) {
    FOR_ITEMS (each, &self->items) {
        buffer_free(&each->key);
        free(each->path);
        free(each->target);
        free(each->aside);
    }
    array_free(&self->items);
}

static seqfs_status collect(void *context, entry_id id, const manifest_item *item, seqfs_error *error) {
    collector *self = context;
    if (self->items.count == BATCH_SIZE) {
        TRY(self->visit(self->context, &self->items, error));
        collector_empty(self);
    }
    TRY(array_push(&self->items, ((batch_item){*item, .is_chosen = !S_ISDIR(item->attributes.mode)}), error));
    batch_item *added = array_last(&self->items);
    added->path = bytes_to_string(item->path);
    added->target = bytes_to_string(item->target);
    added->item.path = added->item.target = bytes_of(NULL, 0);
    return added->path && added->target ? buffer_set(&added->key, id.key, error) : fail_memory(error);
}

seqfs_status batch_walk(manifest *files, batch_visit visit, void *context, seqfs_error *error) {
    __attribute__((cleanup(collector_empty))) collector self = {.visit = visit, .context = context};
    TRY(manifest_walk(files, collect, &self, error));
    return visit(context, &self.items, error);
}

typedef struct stepping {
    batch *items;
    batch_step step;
    void *context;
} stepping;

static seqfs_status step_if_chosen(void *context, size_t index, seqfs_error *error) {
    const stepping *self = context;
    batch_item *file = &self->items->items[index];
    return file->is_chosen ? self->step(self->context, file, error) : SEQFS_OK;
}

seqfs_status batch_each(batch *items, unsigned width, batch_step step, void *context, seqfs_error *error) {
    return for_each(items->count, width, step_if_chosen, &(stepping){items, step, context}, error);
}

/* A file that is gone is left to the step that reads it. */
static seqfs_status ask_server(void *top, batch_item *file, seqfs_error *error) {
    if (!S_ISREG(file->item.attributes.mode))
        return SEQFS_OK;
    io_info listed = {S_IFREG, .size = file->item.size};
    seqfs_status status = io_is_being_written(top, batch_item_place(file), &listed, &file->is_open, error);
    return error_is(status, error, ENOENT) ? SEQFS_OK : status;
}

static void note_writer(void *items, uint64_t device, uint64_t inode) {
    FOR_ITEMS (each, (batch *)items)
        each->is_open |= each->is_chosen && S_ISREG(each->item.attributes.mode) &&
                         each->item.identity == manifest_identity(device, inode);
}

seqfs_status batch_find_writers(io_dir *top, batch *items, seqfs_error *error) {
    if (!top->storage->has_system_paths)
        return batch_each(items, io_width(top->storage->sizes_may_lag), ask_server, top, error);
    bool needs_search = false;
    FOR_ITEMS (each, items)
        if (each->is_chosen && S_ISREG(each->item.attributes.mode))
            needs_search |= io_local_has_writer(top, batch_item_place(each), &each->is_open, error) != SEQFS_OK;
    return needs_search ? search_writers(note_writer, items, error) : SEQFS_OK;
}
