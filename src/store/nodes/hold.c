#include "store/nodes/hold.h"

#include "archive/view/contents.h"
#include "base/checksum.h"
#include "store/internal.h"

#include <sys/stat.h>

#define ROOT_INODE 1
#define SHARED_KEY_SIZE 256 /* a shorter key is not worth looking for the parent */

static attributes default_attributes(const store *self, entry_id id) {
    attributes result = self->defaults;
    result.inode = (checksum(id.key, result.inode + (uint64_t)id.occurrence) >> 2) + ROOT_INODE + 1;
    if (id.occurrence == OCCURRENCE_DIRECTORY) {
        result.mode = S_IFDIR | (result.mode & 0666) | (result.mode & 0444) >> 2;
        result.inode = id.key.size ? result.inode : ROOT_INODE;
    }
    return result;
}

attributes store_attributes_of(const store *self, const node *held) {
    const slim_node *slim = node_as_slim(held);
    if (!slim)
        return node_as_full(held)->attributes;
    if (!slim->attributes_size)
        return default_attributes(self, slim_node_id(slim));
    parser in = parser_of(slim_node_attributes(slim));
    attributes result;
    bytes target;
    attributes_take(&in, slim_node_id(slim), &result, &target);
    return result;
}

static bool shares_key(entry_id id) {
    return id.occurrence == OCCURRENCE_DIRECTORY && id.key.size >= SHARED_KEY_SIZE;
}

/* The nodes lock is held. */
static const full_node *find_parent(store *self, entry_id id) {
    const uint8_t *slash = memrchr(id.key.data, '/', id.key.size - 1);
    entry_id parent = {bytes_first(id.key, slash ? (size_t)(slash - id.key.data) + 1 : 0), OCCURRENCE_DIRECTORY};
    const full_node *found = node_map_find(&self->held, parent);
    return found ? found : node_map_find(&self->pending, parent);
}

full_node *store_new_node(store *self, entry_id id) {
    if (!shares_key(id))
        return node_new(id);
    AUTO(full_node) *fresh = node_new((entry_id){0});
    uint8_t *key = fresh ? store_new_key(self, id) : NULL;
    if (!key)
        return NULL;
    node_set_id(fresh, id, key);
    return STEAL(fresh);
}

uint8_t *store_new_key(store *self, entry_id id) {
    HOLD_MUTEX(&self->nodes_lock);
    return shared_key_new(id.key, shares_key(id) ? find_parent(self, id) : NULL);
}

/* The nodes lock is held. */
static node *add_reference(node *held) {
    ++*(node_as_slim(held) ? &node_as_slim(held)->references : &node_as_full(held)->references);
    return held;
}

static bool is_slim(const store *self, const store_item *item) {
    return self->frozen && !item->pending && id_is_record(item->id);
}

static node *hold_existing(store *self, const store_item *item) {
    HOLD_MUTEX(&self->nodes_lock);
    if (is_slim(self, item)) {
        slim_node *found = slim_map_find(&self->slim, item->id);
        return found ? add_reference(&found->base) : NULL;
    }
    full_node *found = item->pending ? item->pending : node_map_find(&self->held, item->id);
    return found ? add_reference(&found->base) : NULL;
}

/* Another thread may have added the same id meanwhile. */
static seqfs_status add_slim(store *self, const store_item *item, const record_ref *ref, node **out,
                             seqfs_error *error) {
    AUTO_FREE slim_node *fresh = slim_node_new(item->id, ref, item->attributes);
    if (!fresh)
        return fail_memory(error);
    HOLD_MUTEX(&self->nodes_lock);
    slim_node *held = slim_map_add(&self->slim, fresh);
    *out = add_reference(&(held ? held : STEAL(fresh))->base);
    return SEQFS_OK;
}

seqfs_status store_hold(store *self, const store_item *item, node **out, seqfs_error *error) {
    if ((*out = hold_existing(self, item)))
        return SEQFS_OK;
    attributes own = {0};
    bytes target = {0};
    parser in = parser_of(item->attributes);
    if (item->attributes.size)
        attributes_take(&in, item->id, &own, &target);
    if (!parser_finished(&in))
        return fail(error, SEQFS_ERR_DAMAGED, "%s: the attributes of %s are damaged", self->attrs->io->path,
                    quote(item->id.key).text);
    record_ref ref = id_is_record(item->id) ? item->ref : (record_ref){.size = target.size};
    if (id_is_record(item->id))
        TRY(store_record_size(self, item->within, &item->ref, &ref.size, error));
    if (is_slim(self, item))
        return add_slim(self, item, &ref, out, error);

    AUTO(full_node) *fresh = store_new_node(self, item->id);
    if (!fresh || (S_ISLNK(own.mode) && !(fresh->text = node_text_new(target))))
        return fail_memory(error);
    fresh->attributes = item->attributes.size ? own : default_attributes(self, item->id);
    fresh->size = (uint32_t)ref.size;
    fresh->place = ref.place;
    fresh->generation = self->generation;
    HOLD_MUTEX(&self->nodes_lock);
    full_node *held = RB_INSERT(node_map, &self->held, fresh);
    *out = add_reference(&(held ? held : STEAL(fresh))->base);
    return SEQFS_OK;
}

seqfs_status store_hold_id(store *self, entry_id id, node **out, seqfs_error *error) {
    full_node *changed = node_map_find(&self->pending, id);
    store_item item = {.id = id, .pending = changed && changed->base.state == NODE_PENDING ? changed : NULL};
    return store_hold(self, &item, out, error);
}

full_node *store_first_pending(store *self) {
    return RB_MIN(node_map, &self->pending);
}

void store_retain(store *self, node *held) {
    HOLD_MUTEX(&self->nodes_lock);
    add_reference(held);
}

full_node *store_hold_unchanged(store *self, entry_id id) {
    HOLD_MUTEX(&self->nodes_lock);
    full_node *found = node_map_find(&self->held, id);
    if (found)
        found->references++;
    return found;
}

/* Gives the node if nothing keeps it any more, to be freed outside the lock. */
static full_node *drop_references(store *self, full_node *held, uint64_t count) {
    HOLD_MUTEX(&self->nodes_lock);
    held->references -= MIN(count, held->references);
    if (held->references || held->base.state == NODE_PENDING)
        return NULL;
    return RB_REMOVE(node_map, held->base.state == NODE_HELD ? &self->held : &self->orphans, held);
}

static void release_slim(store *self, slim_node *held, uint64_t count) {
    HOLD_MUTEX(&self->nodes_lock);
    held->references -= MIN(count, held->references);
    if (held->references)
        return;
    slim_map_remove(&self->slim, held);
    free(held);
}

void store_release(store *self, node *held, uint64_t count) {
    /* A writable store's nodes change their state, and this holds no lock. */
    if (self->frozen && node_as_slim(held)) {
        release_slim(self, node_as_slim(held), count);
        return;
    }
    full_node *unused = drop_references(self, NODE_AS(full_node, held), count);
    if (unused)
        node_free(unused);
}

static bool get_place(store *self, const full_node *file, seq_place *place) {
    HOLD_MUTEX(&self->nodes_lock);
    *place = file->place;
    return file->edit || file->generation == self->generation;
}

seqfs_status store_locate(store *self, attempt *within, node *held, table **out, seq_place *place, seqfs_error *error) {
    full_node *file = node_as_full(held);
    if (!file) {
        *out = self->table;
        *place = node_place(held);
        return SEQFS_OK;
    }
    *out = file->edit ? file->edit->origin : S_ISREG(file->attributes.mode) ? self->table : NULL;
    if (!*out || get_place(self, file, place))
        return SEQFS_OK;
    AUTO_STORE_CURSOR saved = store_cursor_within(self, within);
    saved.saved_only = true;
    TRY(store_cursor_find(&saved, node_id(held), error));
    if (!store_cursor_item(&saved))
        return fail(error, SEQFS_ERR_DAMAGED, "%s: the record %s is no longer there", self->layout.path,
                    quote(node_id(held).key).text);
    HOLD_MUTEX(&self->nodes_lock);
    file->place = *place = saved.item.ref.place;
    file->generation = self->generation;
    return SEQFS_OK;
}

static seqfs_status note_id(const store *self, const node *file, file_range *out, seqfs_error *error) {
    if (node_edit(file)) /* its record may have another id */
        return SEQFS_OK;
    entry_id id = node_id(file);
    out->occurrence = numbering_position(numbering_find(&self->numbering, id.key), id.occurrence);
    return buffer_set(&out->key, id.key, error);
}

seqfs_status store_find_range(store *self, attempt *within, node *file, uint64_t offset, uint64_t size, file_range *out,
                              seqfs_error *error) {
    uint64_t file_size = node_size(file);
    offset = MIN(offset, file_size);
    size = MIN(size, file_size - offset);
    *out = (file_range){.data = {.offset = offset, .left = size}, .file_size = file_size};
    const full_node *full = node_as_full(file);
    if (full && full->text) {
        TRY(buffer_set(&out->value.memory, bytes_of(full->text->data + offset, (size_t)size), error));
        out->data = source_of_bytes(buffer_bytes(&out->value.memory));
        return SEQFS_OK;
    }
    table *origin;
    TRY(store_locate(self, within, file, &origin, &out->place, error));
    out->table = table_ref(origin);
    if (origin && table_had_hints(origin))
        TRY(note_id(self, file, out, error));
    if (origin || !full || !full->edit)
        return SEQFS_OK;
    out->data = extent_list_source(&out->written, offset, size);
    return extents_copy(&full->edit->extents, full->edit->file, offset, size, &out->written, error);
}

seqfs_status file_range_load(file_range *self, seqfs_error *error) {
    if (!self->table || self->data.left == 0)
        return SEQFS_OK;
    bool checks = table_had_hints(self->table);
    entry_id id = {buffer_bytes(&self->key), self->occurrence};
    if (checks)
        TRY(table_check_place(self->table, id.occurrence ? &id : NULL, &self->place, &self->head, error));
    TRY(contents_open(table_part(self->table, self->place.part), &self->place, checks ? &self->head.stored : NULL,
                      checks ? SIZE_UNKNOWN : self->file_size, &self->value, error));
    const source *whole = &self->value.data;
    if (whole->left != self->file_size)
        return table_refute_hint(self->table, &self->place, error);
    self->data = (source){whole->read_at, whole->context, whole->offset + self->data.offset, self->data.left};
    return SEQFS_OK;
}

seqfs_status store_load_file(store *self, node *file, file_range *out, seqfs_error *error) {
    TRY(store_find_range(self, NULL, file, 0, node_size(file), out, error));
    return file_range_load(out, error);
}

void file_range_free(file_range *self) {
    seq_value_close(&self->value);
    record_head_free(&self->head);
    buffer_free(&self->key);
    extent_list_free(&self->written);
    table_unref(STEAL(self->table));
}
