#include "store/journal/base.h"

#include "base/checksum.h"
#include "store/journal/write.h"
#include "store/nodes/hold.h"

uint64_t base_of_attributes(bytes stored) {
    return checksum(stored, 0) | 1;
}

static seqfs_status digest_contents(store *self, const record_ref *ref, uint64_t *out, seqfs_error *error) {
    AUTO_FILE_RANGE range = {.table = table_ref(self->table), .place = ref->place};
    AUTO_BUFFER piece = {0};
    TRY(store_record_size(self, NULL, ref, &range.file_size, error));
    range.data.left = range.file_size;
    TRY(file_range_load(&range, error));
    while (range.data.left) {
        buffer_clear(&piece);
        TRY(source_append(&range.data, (size_t)MIN(range.data.left, CHANGE_DATA_LIMIT), &piece, error));
        *out = checksum(buffer_bytes(&piece), *out) | 1;
    }
    return SEQFS_OK;
}

/* A file's own attributes move with any change. Without those only its contents tell, since its part may be rewritten
 * for the sake of another. */
seqfs_status store_find_base(store *self, entry_id id, uint64_t *out, seqfs_error *error) {
    AUTO_STORE_CURSOR saved = store_cursor_of(self);
    saved.saved_only = true;
    TRY(store_cursor_find(&saved, id, error));
    const store_item *found = store_cursor_item(&saved);
    *out = found ? base_of_attributes(found->attributes) : 0;
    if (!found || found->attributes.size || !id_is_record(id))
        return SEQFS_OK;
    seqfs_status status = digest_contents(self, &found->ref, out, error);
    return status == SEQFS_ERR_DAMAGED ? SEQFS_OK : status;
}

seqfs_status journal_append_base(store *self, journal *to, entry_id id, seqfs_error *error) {
    if (!to->has_bases || id_is_unkeyed(id))
        return SEQFS_OK;
    uint64_t base;
    uint8_t encoded[CHECKSUM_SIZE];
    TRY(store_find_base(self, id, &base, error));
    store_be(encoded, base, sizeof encoded);
    return journal_append_change(to, &(change){CHANGE_BASE, id, .data = bytes_of(encoded, sizeof encoded)}, error);
}

/* Directories never conflict. */
static seqfs_status append_if_first(store *self, journal *to, entry_id id, seqfs_error *error) {
    return id.occurrence == OCCURRENCE_DIRECTORY || node_map_find(&self->pending, id)
               ? SEQFS_OK
               : journal_append_base(self, to, id, error);
}

/* These also say what the tree had in it, directories included. */
static seqfs_status append_for_tree(store *self, journal *to, bytes from, bytes target, seqfs_error *error) {
    AUTO_STORE_CURSOR at = store_cursor_of(self);
    AUTO_BUFFER key = {0};
    TRY(store_cursor_seek(&at, entry_id_first(from), WHILE_PREFIX, from, error));
    for (const store_item *each; (each = store_cursor_item(&at));) {
        if (!each->pending)
            TRY(journal_append_base(self, to, each->id, error));
        TRY(key_after_rename(each->id.key, from, target, &key, error));
        TRY(append_if_first(self, to, (entry_id){buffer_bytes(&key), each->id.occurrence}, error));
        TRY(store_cursor_advance(&at, error));
    }
    return SEQFS_OK;
}

seqfs_status journal_append_bases(store *self, journal *to, const change *item, seqfs_error *error) {
    if (!to->has_bases)
        return SEQFS_OK;
    if (item->type == CHANGE_MOVE_TREE)
        return append_for_tree(self, to, item->id.key, item->to.key, error);
    TRY(append_if_first(self, to, item->id, error));
    return item->type == CHANGE_MOVE ? append_if_first(self, to, item->to, error) : SEQFS_OK;
}
