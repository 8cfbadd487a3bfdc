#include "store/journal/part_changes.h"

#include "archive/state/part_journals.h"
#include "store/nodes/hold.h"

/* Pending files mean something only in the view that they were made in, so all must have the same. */
static seqfs_status check_same_view(const store *first, const store *other, seqfs_error *error) {
    AUTO_VIEW both = {0};
    return view_open_as(&store_first_part(other)->data.header.format, &other->options.view, &first->options.view,
                        first->layout.path, first->view.context, &both, error);
}

static seqfs_status open_part(store *self, const journalled_part *found, part *listed, seqfs_error *error) {
    archive_options how = archive_options_in_tree(&self->options);
    AUTO_HOLDING held = {0};
    TRY(holding_find(found->parent, found->name, &how, SCOPE_ARCHIVE, &held, error));
    AUTO(store) *own = NULL;
    TRY(store_open(&held, &how, &own, error));
    if (table_part_count(own->table) > 1) /* joined files, which take no changes */
        return SEQFS_OK;
    if (own->journal.io && self->part_stores.count)
        TRY(check_same_view(self->part_stores.items[0], own, error));
    const part *current = store_first_part(own);
    part_close(listed);
    listed->index = io_file_ref(current->index);
    TRY(seq_file_copy(&current->data, &listed->data, error));
    if (!own->journal.io) /* it has been committed meanwhile, or is another's */
        return SEQFS_OK;
    TRY(array_push(&self->part_stores, own, error));
    bool field_is_optional = self->options.view.field_is_optional;
    self->options.view = STEAL(own)->options.view;
    self->options.view.field_is_optional = field_is_optional;
    return SEQFS_OK;
}

seqfs_status part_changes_open(store *self, snapshot *files, seqfs_error *error) {
    AUTO_JOURNALLED_PARTS found = {0};
    TRY(journalled_parts_find(&self->layout, &found, error));
    FOR_ITEMS (each, &found)
        TRY(open_part(self, each, &snapshot_part(files)[each->number], error));
    return SEQFS_OK;
}

/* A part with changes, and where it stands in the whole. */
typedef struct changed_part {
    store *store;
    uint32_t number;
} changed_part;

typedef ARRAY(changed_part) changed_parts;

/* Numbers the records of one key afresh, since those that come and go move all that follow them. */
typedef struct key_merge {
    store *store;
    buffer key;
    store_cursor saved;
    int64_t count; /* of the records so far */
} key_merge;

static void key_merge_free(key_merge *self) {
    buffer_free(&self->key);
    store_cursor_free(&self->saved);
}

/* Frees the nodes before it. NULL when none is left. */
static full_node *next_record(store *from) {
    for (full_node *first; (first = RB_MIN(node_map, &from->pending));) {
        if (id_is_record(full_node_id(first)))
            return first;
        node_free(RB_REMOVE(node_map, &from->pending, first));
    }
    return NULL;
}

static void add_next(key_merge *self, full_node *added) {
    added->occurrence = ++self->count;
    RB_INSERT(node_map, &self->store->pending, added);
}

static seqfs_status keep_saved(key_merge *self, seqfs_error *error) {
    store *owner = self->store;
    if (self->saved.item.id.occurrence == self->count + 1) {
        self->count++;
        return store_cursor_advance(&self->saved, error);
    }
    node *found;
    TRY(store_hold(owner, &self->saved.item, &found, error));
    full_node *held = node_as_full(found);
    TRY(edit_new(&held->edit, error));
    held->edit->origin = table_ref(owner->table);
    held->base.state = NODE_PENDING;
    held->references = 0;
    add_next(self, RB_REMOVE(node_map, &owner->held, held));
    return store_cursor_advance(&self->saved, error);
}

static uint32_t part_of_saved(const key_merge *self) {
    return store_cursor_item(&self->saved) ? self->saved.item.ref.place.part : UINT32_MAX;
}

/* `*last` becomes the occurrence of the last saved record that is replaced or removed. */
static seqfs_status merge_part(key_merge *self, const changed_part *from, int64_t *last, seqfs_error *error) {
    bytes key = buffer_bytes(&self->key);
    const key_gaps *gaps = numbering_find(&from->store->numbering, key);
    int64_t position = 1;
    for (full_node *next; (next = next_record(from->store)) && bytes_equal(full_node_id(next).key, key);) {
        int64_t label = part_of_saved(self) == from->number ? numbering_label(gaps, position) : INT64_MAX;
        if (part_of_saved(self) < from->number || label < next->occurrence) {
            position += label != INT64_MAX;
            TRY(keep_saved(self, error));
            continue;
        }
        if (label == next->occurrence) {
            position++;
            *last = self->saved.item.id.occurrence;
            TRY(store_cursor_advance(&self->saved, error));
        }
        RB_REMOVE(node_map, &from->store->pending, next);
        if (next->base.state == NODE_REMOVED)
            node_free(next);
        else
            add_next(self, next);
    }
    return SEQFS_OK;
}

static seqfs_status merge_key(key_merge *self, const changed_parts *parts, seqfs_error *error) {
    bytes key = buffer_bytes(&self->key);
    int64_t last = self->count = 0;
    TRY(store_cursor_seek(&self->saved, (entry_id){key, 1}, WHILE_KEY, key, error));
    FOR_ITEMS (each, parts)
        TRY(merge_part(self, each, &last, error));
    while (store_cursor_item(&self->saved) && self->saved.item.id.occurrence != self->count + 1) {
        last = self->saved.item.id.occurrence;
        TRY(keep_saved(self, error));
    }
    while (self->count < last) {
        full_node *marker = node_new((entry_id){.key = key});
        if (!marker)
            return fail_memory(error);
        marker->base.state = NODE_REMOVED;
        add_next(self, marker);
    }
    return SEQFS_OK;
}

/* NULL when no change is left. */
static const full_node *least_change(const changed_parts *parts) {
    const full_node *least = NULL;
    FOR_ITEMS (each, parts) {
        const full_node *next = next_record(each->store);
        if (next && (!least || id_compare(full_node_id(next), full_node_id(least)) < 0))
            least = next;
    }
    return least;
}

seqfs_status part_changes_take(store *self, seqfs_error *error) {
    AUTO_FREE changed_parts parts = {0};
    /* The table may have cut other parts in several, so the numbers have to be found again. */
    for (uint32_t i = 0; parts.count < self->part_stores.count && i < table_part_count(self->table); i++) {
        store *next = self->part_stores.items[parts.count];
        if (table_part(self->table, i)->data.io == store_first_part(next)->data.io)
            TRY(array_push(&parts, ((changed_part){next, i}), error));
    }
    __attribute__((cleanup(key_merge_free))) key_merge state = {self, .saved = store_cursor_of(self)};
    state.saved.saved_only = true;
    for (const full_node *least; (least = least_change(&parts));) {
        TRY(buffer_set(&state.key, full_node_id(least).key, error));
        TRY(merge_key(&state, &parts, error));
    }
    return SEQFS_OK;
}
