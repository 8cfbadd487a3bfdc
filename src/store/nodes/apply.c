#include "store/nodes/apply.h"

#include "store/nodes/hold.h"

#include <sys/stat.h>

static void add_pending(store *self, full_node *added, node_state state) {
    HOLD_MUTEX(&self->nodes_lock);
    added->base.state = state;
    added->in_transaction = self->in_transaction;
    RB_INSERT(node_map, &self->pending, added);
}

/* Makes a held node pending, and drops the caller's reference to it. A directory can have a removed one's id: it exists
 * as long as there are keys below it. */
static seqfs_status make_pending(store *self, full_node *held, seqfs_error *error) {
    table *origin;
    seq_place place;
    seqfs_status status = store_locate(self, NULL, &held->base, &origin, &place, error);
    if (status == SEQFS_OK && (origin || S_ISLNK(held->attributes.mode)) &&
        (status = edit_new(&held->edit, error)) == SEQFS_OK)
        held->edit->origin = table_ref(origin);
    if (status == SEQFS_OK) {
        HOLD_MUTEX(&self->nodes_lock);
        RB_REMOVE(node_map, &self->held, held);
        full_node *removed = RB_INSERT(node_map, &self->pending, held);
        if (removed) {
            node_free(RB_REMOVE(node_map, &self->pending, removed));
            RB_INSERT(node_map, &self->pending, held);
        }
        held->base.state = NODE_PENDING;
    }
    store_release(self, &held->base, 1);
    return status;
}

/* Stands for a record of the archive that a lone journal came from. */
static seqfs_status add_lost(store *self, entry_id id, full_node **out, seqfs_error *error) {
    AUTO(full_node) *lost = node_new(id);
    if (!lost)
        return fail_memory(error);
    TRY(edit_new(&lost->edit, error));
    lost->edit->lost = true;
    lost->attributes = self->defaults;
    add_pending(self, *out = STEAL(lost), NODE_PENDING);
    return SEQFS_OK;
}

/* Gives the pending node for `id`, which is held already if the archive has it. A symlink is missed without a failure,
 * and gives NULL: the attribute store can be lost, and the rest of the journal still applies. */
static seqfs_status obtain(store *self, entry_id id, full_node **out, seqfs_error *error) {
    if ((*out = node_map_find(&self->pending, id)) && (*out)->base.state == NODE_PENDING)
        return SEQFS_OK;
    if (STEAL(*out) && id.occurrence != OCCURRENCE_DIRECTORY)
        return NOT_FOUND;
    node *dir = NULL;
    if (id.occurrence == OCCURRENCE_DIRECTORY)
        TRY(store_hold_id(self, id, &dir, error));
    if ((*out = dir ? node_as_full(dir) : store_hold_unchanged(self, id)))
        return make_pending(self, *out, error);
    if (id.occurrence == OCCURRENCE_SYMLINK || id_is_unkeyed(id))
        return SEQFS_OK;
    return self->detached ? add_lost(self, id, out, error) : NOT_FOUND;
}

/* The first held node from `id` on whose key starts with that of `id`, with a reference. */
static full_node *hold_from(store *self, entry_id id) {
    HOLD_MUTEX(&self->nodes_lock);
    full_node *found = node_map_seek(&self->held, id);
    if (!found || !bytes_start_with(full_node_id(found).key, id.key))
        return NULL;
    found->references++;
    return found;
}

/* Leaves no node under `id`. One that is in use becomes an orphan, which keeps its contents. */
static seqfs_status vacate(store *self, entry_id id, seqfs_error *error) {
    full_node *held = store_hold_unchanged(self, id);
    if (held)
        TRY(make_pending(self, held, error));
    full_node *old = node_map_find(&self->pending, id);
    if (!old)
        return SEQFS_OK;
    if (old->edit)
        self->changed_bytes += extents_size_from(&old->edit->extents, 0);
    HOLD_MUTEX(&self->nodes_lock);
    RB_REMOVE(node_map, &self->pending, old);
    if (old->references == 0) {
        node_free(old);
        return SEQFS_OK;
    }
    /* Several orphans can come from one id, so each is told apart by its address. */
    old->base.state = NODE_ORPHAN;
    old->occurrence = (int64_t)(uintptr_t)old;
    RB_INSERT(node_map, &self->orphans, old);
    return SEQFS_OK;
}

/* The journal need not be told, since a replay drops the draft too. */
void store_drop_draft(store *self, full_node *draft) {
    HOLD_EXCLUSIVE(&self->state_lock);
    self->applied++;
    IGNORE(vacate(self, full_node_id(draft), &(seqfs_error){0}));
}

/* Hides what the archive has under `id`, which no node may have. */
static void hide_saved(preparation *ready, entry_id id) {
    full_node *marker = node_map_find(&ready->markers, id);
    if (marker)
        add_pending(ready->store, RB_REMOVE(node_map, &ready->markers, marker), NODE_REMOVED);
}

static seqfs_status apply_create(store *self, const change *item, seqfs_error *error) {
    AUTO(full_node) *fresh = store_new_node(self, item->id);
    if (!fresh)
        return fail_memory(error);
    fresh->attributes = item->attributes;
    if (S_ISREG(item->attributes.mode))
        TRY(edit_new(&fresh->edit, error));
    if (S_ISLNK(item->attributes.mode) && !(fresh->text = node_text_new(item->data)))
        return fail_memory(error);
    fresh->size = (uint32_t)node_text_bytes(fresh->text).size;
    TRY(vacate(self, item->id, error));
    add_pending(self, STEAL(fresh), NODE_PENDING);
    return SEQFS_OK;
}

static seqfs_status move_node(preparation *ready, full_node *moved, entry_id to, seqfs_error *error) {
    store *self = ready->store;
    AUTO_FREE node_text *old_key = node_text_new(full_node_id(moved).key);
    if (!old_key)
        return fail_memory(error);
    entry_id old = {node_text_bytes(old_key), moved->occurrence};
    TRY(vacate(self, to, error));
    uint8_t *key = store_new_key(self, to);
    if (!key)
        return fail_memory(error);
    RB_REMOVE(node_map, &self->pending, moved);
    node_set_id(moved, to, key);
    RB_INSERT(node_map, &self->pending, moved);
    hide_saved(ready, old);
    edit *contents = moved->edit;
    if (contents && !contents->moved && (contents->origin || S_ISLNK(moved->attributes.mode))) {
        contents->home_key = STEAL(old_key);
        contents->home_occurrence = old.occurrence;
    }
    if (contents)
        contents->moved = true;
    return SEQFS_OK;
}

/* Makes all that is under `prefix` pending, down to the directories that exist only because the kernel holds them. */
static seqfs_status make_tree_pending(store *self, bytes prefix, seqfs_error *error) {
    for (full_node *held; (held = hold_from(self, entry_id_first(prefix)));)
        TRY(make_pending(self, held, error));
    return SEQFS_OK;
}

static seqfs_status apply_move_tree(preparation *ready, bytes from, bytes to, seqfs_error *error) {
    store *self = ready->store;
    if (bytes_start_with(from, to) || bytes_start_with(to, from))
        return NOT_FOUND;
    if (self->detached)
        context_warn(
            self->view.context, SEQFS_OK,
            "%s: was renamed to %s; the files in it that were not edited are in the archive, under the old name",
            quote(from).text, quote(to).text);
    TRY(make_tree_pending(self, from, error));
    AUTO_BUFFER key = {0};
    AUTO_BUFFER last = {0};
    for (full_node *at = node_map_seek(&self->pending, entry_id_first(from));
         at && !id_is_unkeyed(full_node_id(at)) && bytes_start_with(full_node_id(at).key, from);) {
        int64_t occurrence = at->occurrence;
        TRY(buffer_set(&last, full_node_id(at).key, error));
        TRY(key_after_rename(full_node_id(at).key, from, to, &key, error));
        if (at->base.state == NODE_PENDING)
            TRY(move_node(ready, at, (entry_id){buffer_bytes(&key), occurrence}, error));
        at = node_map_seek(&self->pending, (entry_id){buffer_bytes(&last), occurrence + 1});
    }
    return SEQFS_OK;
}

static seqfs_status apply_gaps(store *self, const change *item, seqfs_error *error) {
    TRY(numbering_add(&self->numbering, item->id.key, NULL, 0, error));
    for (parser in = parser_of(item->data); in.rest.size;) {
        int64_t gap = (int64_t)parser_be(&in, 8);
        if (in.failed || gap < 0 || gap > INT32_MAX * (int64_t)INT16_MAX || !RB_EMPTY(&self->pending))
            return NOT_FOUND;
        TRY(numbering_add(&self->numbering, item->id.key, &gap, 1, error));
    }
    return SEQFS_OK;
}

void node_resize(full_node *file, uint64_t size) {
    table_unref(STEAL(file->edit->origin));
    free(STEAL(file->edit->home_key));
    free(STEAL(file->text));
    file->edit->lost = false;
    extents_cut(&file->edit->extents, size);
    file->size = (uint32_t)size;
}

static seqfs_status apply_write(store *self, full_node *file, const change *item, uint64_t at, seqfs_error *error) {
    edit *contents = file->edit;
    if (!contents->file)
        contents->file = io_file_ref(store_current_journal(self)->io);
    TRY(extents_add(&contents->extents, (extent){(uint32_t)item->offset, (uint32_t)item->data.size, at}, error));
    if (!contents->origin)
        file->size = (uint32_t)MAX(file->size, item->offset + item->data.size);
    return SEQFS_OK;
}

static bool can_have_id(const full_node *moved, entry_id id) {
    if (S_ISDIR(moved->attributes.mode))
        return id.occurrence == OCCURRENCE_DIRECTORY && id.key.size && moved->key_size;
    if (S_ISLNK(moved->attributes.mode))
        return id_is_unkeyed(id) || id.occurrence == OCCURRENCE_SYMLINK;
    return S_ISREG(moved->attributes.mode) && (id_is_unkeyed(id) || id_is_record(id));
}

/* `end` is where the change ends in the journal. */
static seqfs_status apply_to_node(preparation *ready, const change *item, uint64_t end, seqfs_error *error) {
    store *self = ready->store;
    full_node *target;
    TRY(obtain(self, item->id, &target, error));
    if (!target)
        return SEQFS_OK;
    target->in_transaction = self->in_transaction;
    if (item->type == CHANGE_MOVE)
        return can_have_id(target, item->to) && id_compare(item->id, item->to)
                   ? move_node(ready, target, item->to, error)
                   : NOT_FOUND;
    if (item->type == CHANGE_SET) {
        if ((target->attributes.mode ^ item->attributes.mode) & S_IFMT)
            return NOT_FOUND;
        target->attributes = item->attributes;
        return SEQFS_OK;
    }
    if (!S_ISREG(target->attributes.mode))
        return NOT_FOUND;
    if (item->type == CHANGE_WRITE)
        return apply_write(self, target, item, end - item->data.size, error);
    self->changed_bytes += extents_size_from(&target->edit->extents, item->offset);
    node_resize(target, item->offset);
    return SEQFS_OK;
}

/* NOT_FOUND when there is nothing that the change could apply to. */
static seqfs_status apply(preparation *ready, const change *item, uint64_t end, seqfs_error *error) {
    store *self = ready->store;
    switch (item->type) {
    case CHANGE_CREATE:
        return apply_create(self, item, error);
    case CHANGE_REMOVE:
        TRY(vacate(self, item->id, error));
        hide_saved(ready, item->id);
        return SEQFS_OK;
    case CHANGE_MOVE_TREE:
        return apply_move_tree(ready, item->id.key, item->to.key, error);
    case CHANGE_GAPS:
        return apply_gaps(self, item, error);
    case CHANGE_BASE:
        return SEQFS_OK;
    default:
        return apply_to_node(ready, item, end, error);
    }
}

seqfs_status store_apply(store *self, preparation *ready, bytes changes, uint64_t offset, seqfs_error *error) {
    self->applied++;
    self->changed_bytes += changes.size;
    for (parser in = parser_of(changes); in.rest.size;) {
        change item;
        change_take(&in, &item);
        AUTO_PREPARATION own = {.store = self};
        if (!ready && !in.failed)
            TRY(prepare_change(&own, &item, error));
        uint64_t end = offset + changes.size - in.rest.size;
        seqfs_status status = in.failed ? NOT_FOUND : apply(ready ? ready : &own, &item, end, error);
        TRY(status == NOT_FOUND ? journal_refuse_changes(store_current_journal(self), offset, error) : status);
    }
    return SEQFS_OK;
}
