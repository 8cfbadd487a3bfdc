#include "store/nodes/node.h"

#include <stddef.h>

/* The bytes up to `used` never change. */
typedef struct shared_key {
    atomic_uint references;
    uint32_t used;
    uint32_t capacity;
    uint8_t data[];
} shared_key;

static int compare_nodes(const full_node *a, const full_node *b) {
    return id_compare(full_node_id(a), full_node_id(b));
}

RB_GENERATE(node_map, full_node, link, compare_nodes) // NOLINT

full_node *node_new(entry_id id) {
    full_node *self = malloc(sizeof *self + id.key.size);
    if (self) {
        *self = (full_node){.key = self->first_key, .key_size = (uint32_t)id.key.size, .occurrence = id.occurrence};
        bytes_copy(self->first_key, id.key);
    }
    return self;
}

static shared_key *shared_key_at(uint8_t *data) {
    return (shared_key *)(void *)(data - offsetof(shared_key, data));
}

/* Whether `self` starts with `key` now. */
static bool extend(shared_key *self, bytes key) {
    size_t common = MIN(key.size, self->used);
    if (key.size > self->capacity || !bytes_equal(bytes_first(key, common), bytes_of(self->data, common)))
        return false;
    bytes_copy(self->data + common, bytes_after(key, common));
    self->used = (uint32_t)MAX(self->used, key.size);
    return true;
}

uint8_t *shared_key_new(bytes key, const full_node *relative) {
    if (relative && relative->key != relative->first_key && extend(shared_key_at(relative->key), key)) {
        shared_key_at(relative->key)->references++;
        return relative->key;
    }
    size_t capacity = key.size + (relative ? key.size / 2 : 0);
    shared_key *self = malloc(sizeof *self + capacity);
    if (!self)
        return NULL;
    *self = (shared_key){1, (uint32_t)key.size, (uint32_t)capacity};
    bytes_copy(self->data, key);
    return self->data;
}

static void free_key(full_node *self) {
    if (self->key != self->first_key && --shared_key_at(self->key)->references == 0)
        free(shared_key_at(self->key));
}

void node_free(full_node *self) {
    edit_free(self->edit);
    free(self->text);
    free_key(self);
    free(self);
}

void node_set_id(full_node *self, entry_id id, uint8_t *key) {
    free_key(self);
    self->key = key;
    self->key_size = (uint32_t)id.key.size;
    self->occurrence = id.occurrence;
}

node_text *node_text_new(bytes text) {
    node_text *self = malloc(sizeof *self + text.size);
    if (self) {
        self->size = text.size;
        bytes_copy(self->data, text);
    }
    return self;
}

seqfs_status edit_new(edit **out, seqfs_error *error) {
    return (*out = calloc(1, sizeof **out)) ? SEQFS_OK : fail_memory(error);
}

void edit_free(edit *self) {
    if (!self)
        return;
    table_unref(self->origin);
    io_file_unref(self->file);
    extents_free(&self->extents);
    free(self->home_key);
    free(self);
}

full_node *node_map_seek(node_map *self, entry_id id) {
    full_node *found = NULL;
    for (full_node *at = RB_ROOT(self); at;) {
        bool below = id_compare(full_node_id(at), id) < 0;
        found = below ? found : at;
        at = below ? RB_RIGHT(at, link) : RB_LEFT(at, link);
    }
    return found;
}

full_node *node_map_find(node_map *self, entry_id id) {
    full_node *found = node_map_seek(self, id);
    return found && id_compare(full_node_id(found), id) == 0 ? found : NULL;
}

void node_map_free(node_map *self) {
    for (full_node *first; (first = RB_MIN(node_map, self));) {
        RB_REMOVE(node_map, self, first);
        node_free(first);
    }
}
