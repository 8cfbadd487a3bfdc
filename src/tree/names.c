#include "tree/names.h"

#include "tree/component.h"
#include "tree/spelling.h"

#define KEY_ROOM 16 /* for a length prefix and a slash */

/* A ghost is a node whose key is a directory's and then a name, with one of these as its occurrence. */
enum {
    GHOST_TAKES_NAME = 1, /* generated names still give way to it */
    GHOST_CLASHES = 2,    /* the first record with this component keeps its %%1 */
};

namer namer_of(tree *self, attempt *within, const node *dir) {
    return (namer){self, within, .prefix = node_id(dir).key, .probe = store_cursor_within(self->store, within)};
}

void namer_free(namer *self) {
    store_cursor_free(&self->probe);
    buffer_free(&self->key);
    buffer_free(&self->component);
    buffer_free(&self->generated);
    buffer_free(&self->name);
    buffer_free(&self->damage);
}

void namer_note_damage(namer *self, const store_cursor *moved) {
    if (store_cursor_damage(moved) && !self->damage.size)
        buffer_printf(&self->damage, "%s", store_cursor_damage(moved));
}

seqfs_status namer_check_damage(const namer *self, seqfs_error *error) {
    TRY(buffer_check(&self->damage, error));
    return self->damage.size ? fail(error, SEQFS_ERR_DAMAGED, "%s", self->damage.data) : SEQFS_OK;
}

static seqfs_status probe(namer *self, int64_t occurrence, walk_bound kind, seqfs_error *error) {
    bytes key = buffer_bytes(&self->key);
    TRY(buffer_check(&self->key, error));
    TRY(store_cursor_seek(&self->probe, (entry_id){key, occurrence}, kind, key, error));
    namer_note_damage(self, &self->probe);
    return store_cursor_item(&self->probe) ? SEQFS_OK : NOT_FOUND;
}

seqfs_status namer_find_directory(namer *self, bytes component, store_item *out, seqfs_error *error) {
    if (self->tree->names != NAMES_PATH)
        return NOT_FOUND;
    TRY(component_to_key(self->tree, self->prefix, component, &self->key, error));
    buffer_put_u8(&self->key, '/');
    TRY(probe(self, OCCURRENCE_DIRECTORY, WHILE_PREFIX, error));
    *out = (store_item){.id = {buffer_bytes(&self->key), OCCURRENCE_DIRECTORY}};
    if (entry_id_compare(self->probe.item.id, out->id) == 0)
        *out = self->probe.item;
    return SEQFS_OK;
}

static seqfs_status find_malformed(namer *self, bytes component, int64_t first, int64_t last, store_item *out,
                                   seqfs_error *error) {
    TRY(component_to_malformed_key(self->tree, component, &self->key, error));
    TRY(probe(self, first, WHILE_KEY, error));
    *out = self->probe.item;
    return out->id.occurrence <= last ? SEQFS_OK : NOT_FOUND;
}

seqfs_status namer_find_file(namer *self, bytes component, int64_t first, int64_t last, store_item *out,
                             seqfs_error *error) {
    seqfs_status status = component_to_key(self->tree, self->prefix, component, &self->key, error);
    if (status == NOT_FOUND)
        RETURN_IF_FOUND(find_malformed(self, component, first, last, out, error));
    if (status == NOT_FOUND && first == OCCURRENCE_SYMLINK) {
        first = OCCURRENCE_UNKEYED;
        status = buffer_set(&self->key, component, error);
    }
    TRY(status);
    TRY(probe(self, first, WHILE_KEY, error));
    if (self->probe.item.id.occurrence == OCCURRENCE_DIRECTORY) /* an empty component has its directory's key */
        TRY(probe(self, OCCURRENCE_AHEAD, WHILE_KEY, error));
    *out = self->probe.item;
    return out->id.occurrence <= last ? SEQFS_OK : NOT_FOUND;
}

static seqfs_status set_ghost_key(namer *self, bytes name, seqfs_error *error) {
    buffer_clear(&self->key);
    buffer_put(&self->key, self->prefix);
    buffer_put(&self->key, name);
    return buffer_check(&self->key, error);
}

static seqfs_status find_ghost(namer *self, bytes name, int64_t kind, seqfs_error *error) {
    if (RB_EMPTY(&self->tree->ghosts))
        return NOT_FOUND;
    TRY(set_ghost_key(self, name, error));
    return node_map_find(&self->tree->ghosts, (entry_id){buffer_bytes(&self->key), kind}) ? SEQFS_OK : NOT_FOUND;
}

seqfs_status namer_find_literal(namer *self, bytes name, store_item *out, seqfs_error *error) {
    RETURN_IF_FOUND(namer_find_directory(self, name, out, error));
    seqfs_status ghost = find_ghost(self, name, GHOST_CLASHES, error);
    TRY(found_or_not(ghost));
    return namer_find_file(self, name, OCCURRENCE_SYMLINK, ghost == SEQFS_OK ? OCCURRENCE_AHEAD : 1, out, error);
}

/* SEQFS_OK when something else has a better right to the plain component than `occurrence` has. */
static seqfs_status find_clash(namer *self, bytes component, int64_t occurrence, bool alone, seqfs_error *error) {
    store_item ignored;
    if (occurrence == 1)
        RETURN_IF_FOUND(find_ghost(self, component, GHOST_CLASHES, error));
    if (alone)
        return NOT_FOUND;
    if (occurrence == 1)
        RETURN_IF_FOUND(namer_find_file(self, component, OCCURRENCE_SYMLINK, OCCURRENCE_AHEAD, &ignored, error));
    return namer_find_directory(self, component, &ignored, error);
}

static seqfs_status find_suffix(namer *self, bytes component, int64_t occurrence, bool alone, int64_t *suffix,
                                seqfs_error *error) {
    *suffix = occurrence > 1 ? occurrence : NO_SUFFIX;
    if (occurrence > 1 || occurrence == OCCURRENCE_DIRECTORY || occurrence == OCCURRENCE_UNKEYED)
        return SEQFS_OK;
    seqfs_status status = find_clash(self, component, occurrence, alone, error);
    if (status == SEQFS_OK)
        *suffix = MAX(occurrence, 0);
    return found_or_not(status);
}

static seqfs_status find_sibling(namer *self, bytes name, seqfs_error *error) {
    store_item ignored;
    RETURN_IF_FOUND(find_ghost(self, name, GHOST_TAKES_NAME, error));
    RETURN_IF_FOUND(namer_find_directory(self, name, &ignored, error));
    return namer_find_file(self, name, OCCURRENCE_SYMLINK, 1, &ignored, error);
}

/* The second "." and the second real "%%." would both be "%%.%%2". SEQFS_OK when there is such a twin. */
static seqfs_status find_twin(namer *self, bytes component, int64_t suffix, seqfs_error *error) {
    if (suffix < 1 || spelling_is_legal(component))
        return NOT_FOUND;
    AUTO_BUFFER twin = {0};
    spelling_escape(component, &twin);
    TRY(buffer_check(&twin, error));
    store_item ignored;
    TRY(namer_find_file(self, buffer_bytes(&twin), suffix, suffix, &ignored, error));
    return suffix > 1 ? SEQFS_OK : find_clash(self, buffer_bytes(&twin), 1, false, error);
}

/* How many others would have the generated name, and come first. A real name that is too long is shortened to the same.
 */
static seqfs_status count_twins(namer *self, bytes component, int64_t suffix, unsigned *count, seqfs_error *error) {
    seqfs_status status = find_twin(self, component, suffix, error);
    TRY(found_or_not(status));
    *count = status == SEQFS_OK;
    bytes generated = buffer_bytes(&self->generated);
    if (generated.size <= NAME_LIMIT || bytes_equal(generated, component))
        return SEQFS_OK;
    store_item ignored;
    status = namer_find_literal(self, generated, &ignored, error);
    *count += status == SEQFS_OK;
    return found_or_not(status);
}

static seqfs_status first_free_name(namer *self, unsigned twins, seqfs_error *error) {
    for (uint64_t round_number = 0;; round_number++) {
        spelling_give_way(buffer_bytes(&self->generated), round_number, &self->name);
        TRY(buffer_check(&self->name, error));
        seqfs_status status = find_sibling(self, buffer_bytes(&self->name), error);
        if (status != NOT_FOUND)
            TRY(status);
        else if (twins)
            twins--;
        else
            return SEQFS_OK;
    }
}

seqfs_status namer_name(namer *self, entry_id id, bool alone, bytes *out, seqfs_error *error) {
    int64_t suffix;
    TRY(component_of_id(self->tree, self->prefix, id, &self->component, out, error));
    if (self->tree->names == NAMES_INDEX)
        return SEQFS_OK;
    bytes component = *out;
    TRY(find_suffix(self, component, id.occurrence, alone, &suffix, error));
    if (suffix == NO_SUFFIX && component.size <= NAME_LIMIT && spelling_is_legal(component))
        return SEQFS_OK;
    spelling_generate(component, suffix, &self->generated);
    TRY(buffer_check(&self->generated, error));
    unsigned twins;
    TRY(count_twins(self, component, suffix, &twins, error));
    TRY(first_free_name(self, twins, error));
    *out = buffer_bytes(&self->name);
    return SEQFS_OK;
}

seqfs_status namer_new_id(namer *self, bytes name, uint32_t mode, buffer *key, entry_id *out, seqfs_error *error) {
    if (S_ISDIR(mode) && self->tree->names != NAMES_PATH)
        return fail_as(error, EPERM, "%s: this view of the keys has no directories",
                       store_layout(self->tree->store)->path);
    seqfs_status ghost = find_ghost(self, name, GHOST_CLASHES, error);
    TRY(found_or_not(ghost));
    out->occurrence = S_ISDIR(mode)       ? OCCURRENCE_DIRECTORY
                      : S_ISLNK(mode)     ? OCCURRENCE_SYMLINK
                      : ghost == SEQFS_OK ? OCCURRENCE_AHEAD
                                          : 1;
    seqfs_status status = component_to_key(self->tree, self->prefix, name, key, error);
    if (status == NOT_FOUND) {
        out->occurrence = OCCURRENCE_UNKEYED;
        status = buffer_set(key, name, error);
    }
    TRY(status);
    if (S_ISDIR(mode))
        buffer_put_u8(key, '/');
    out->key = buffer_bytes(key);
    if (key->size + KEY_ROOM >= KEY_SIZE_LIMIT)
        return fail_as(error, ENAMETOOLONG, "a key must stay under 1 MiB");
    return buffer_check(key, error);
}

static seqfs_status add_ghost(tree *self, entry_id id, seqfs_error *error) {
    AUTO(full_node) *ghost = node_new(id);
    if (!ghost)
        return fail_memory(error);
    STORE_ALONE(self->store);
    if (!RB_INSERT(node_map, &self->ghosts, ghost))
        ghost = NULL;
    return SEQFS_OK;
}

static seqfs_status leave_ghost(namer *self, bytes name, int64_t kind, seqfs_error *error) {
    TRY(set_ghost_key(self, name, error));
    return add_ghost(self->tree, (entry_id){buffer_bytes(&self->key), kind}, error);
}

seqfs_status namer_leave_ghosts(namer *self, entry_id id, bytes name, seqfs_error *error) {
    bytes component;
    TRY(component_of_id(self->tree, self->prefix, id, &self->component, &component, error));
    if (spelling_has_mark(component))
        TRY(leave_ghost(self, name, GHOST_TAKES_NAME, error));
    if (id.occurrence > OCCURRENCE_AHEAD || id_is_unkeyed(id))
        return SEQFS_OK;
    store_item first;
    seqfs_status status = namer_find_file(self, component, 1, 1, &first, error);
    return status == SEQFS_OK ? leave_ghost(self, component, GHOST_CLASHES, error) : found_or_not(status);
}

static full_node *if_under(full_node *ghost, bytes prefix) {
    return ghost && bytes_start_with(full_node_id(ghost).key, prefix) ? ghost : NULL;
}

static void drop_ghosts(tree *self, bytes prefix) {
    STORE_ALONE(self->store);
    for (full_node *ghost; (ghost = if_under(node_map_seek(&self->ghosts, entry_id_first(prefix)), prefix));)
        node_free(RB_REMOVE(node_map, &self->ghosts, ghost));
}

seqfs_status names_move_ghosts(tree *self, bytes from, bytes to, seqfs_error *error) {
    drop_ghosts(self, to);
    AUTO_BUFFER key = {0};
    for (full_node *ghost = node_map_seek(&self->ghosts, entry_id_first(from)); if_under(ghost, from);
         ghost = node_next(ghost)) {
        TRY(key_after_rename(full_node_id(ghost).key, from, to, &key, error));
        TRY(add_ghost(self, (entry_id){buffer_bytes(&key), ghost->occurrence}, error));
    }
    return SEQFS_OK;
}
