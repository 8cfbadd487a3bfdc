#include "table/catalog/hint_maps.h"

#include "base/lock.h"
#include "format/segments.h"

#define MOST_REPEATS 1024 /* of a key, or copying an archive whose keys are all alike would take quadratic time */

static bool may_know(hint_maps *self, const seq_place *place) {
    if (!may_have_map(place->stored_size))
        return false;
    HOLD_MUTEX(&self->lock);
    if (!self->has_searched)
        self->found = hints_find(self->store, self->parts->items, self->parts->count, HINTS_EVEN_STALE);
    self->has_searched = true;
    return self->found.file;
}

static seqfs_status search(const hint_maps *self, bytes key, const seq_place *place, buffer *out, seqfs_error *error) {
    AUTO_MERGE_CURSOR at = merge_cursor_of(runfile_runs(self->found.file));
    TRY(merge_cursor_seek(&at, entry_id_first(key), error));
    const entry *item;
    for (size_t tried = 0; tried < MOST_REPEATS && (item = merge_cursor_entry(&at)) && bytes_equal(item->id.key, key);
         tried++) {
        record_ref ref;
        if (found_hints_take(&self->found, item, &ref) && ref.place.part == place->part &&
            ref.place.offset == place->offset)
            return buffer_set(out, ref.map, error);
        TRY(merge_cursor_advance(&at, error));
    }
    return SEQFS_OK;
}

void hint_maps_find(hint_maps *self, bytes sort_key, const seq_place *place, buffer *out) {
    if (may_know(self, place))
        IGNORE(search(self, sort_key, place, out, &(seqfs_error){0}));
}

static void find(map_finder *finder, const bytes *key, const seq_place *place, buffer *out) {
    hint_maps *self = (hint_maps *)finder;
    if (!may_know(self, place))
        return;
    const part *from = &self->parts->items[place->part];
    AUTO_BUFFER read = {0};
    AUTO_BUFFER scratch = {0};
    bytes sort_key;
    seqfs_error ignored;
    if ((key || scanner_read_key(&from->data, place, &read, &ignored) == SEQFS_OK) &&
        key_to_sort(from->view->keys, key ? *key : buffer_bytes(&read), &scratch, &sort_key, &ignored) == SEQFS_OK)
        IGNORE(search(self, sort_key, place, out, &ignored));
}

hint_maps hint_maps_of(hint_source store, const part_list *parts) {
    return (hint_maps){{find}, {io_file_ref(store.io), store.size}, parts, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void hint_maps_free(hint_maps *self) {
    found_hints_free(&self->found);
    io_file_unref(STEAL(self->store.io));
}
