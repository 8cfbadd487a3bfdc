/* Opens and commits the tree of one archive. */
#include "tree/internal.h"

#include "archive/spec.h"
#include "store/nodes/hold.h"
#include "tree/component.h"

#define UNSAVED_NAMED 5

/* Whether two or more records all have one key, which would tell them apart no better than their numbers do. */
static seqfs_status has_one_useless_key(tree *self, bool *useless, seqfs_error *error) {
    AUTO_TABLE_CURSOR records = table_cursor_of(store_table(self->store));
    *useless = false;
    TRY(table_cursor_seek(&records, entry_id_first(bytes_of(NULL, 0)), error));
    if (!merge_cursor_entry(&records.at))
        return SEQFS_OK;
    TRY(buffer_set(&self->only_key, records.at.current.id.key, error));
    if (self->only_key.size && key_type_style(store_view(self->store)->keys) != KEY_OPAQUE)
        return SEQFS_OK;
    TRY(table_cursor_seek(&records, entry_id_last(buffer_bytes(&self->only_key)), error));
    *useless = !merge_cursor_entry(&records.at) && records.at.passed >= 2;
    return SEQFS_OK;
}

static seqfs_status choose_names(tree *self, seqfs_error *error) {
    store *owner = self->store;
    self->names = view_names(store_view(owner));
    if (self->names == NAMES_PATH && key_type_style(store_view(owner)->keys) == KEY_PRINTED)
        self->names = NAMES_FLAT;
    const char *why = store_view(owner)->why_read_only;
    if (why && store_is_writable(owner)) {
        context_warn(tree_context(self), SEQFS_OK, "%s: is opened read-only, because %s", tree_path(self), why);
        store_make_read_only(owner);
    }
    bool numbered = self->names == NAMES_INDEX;
    if (!numbered && store_options(owner)->view.names == NAMES_DEFAULT && !store_has_journal(owner))
        TRY(has_one_useless_key(self, &numbered, error));
    if (numbered) {
        self->names = NAMES_INDEX;
        store_make_read_only(owner);
    }
    return SEQFS_OK;
}

/* Takes over `opened`. */
static seqfs_status tree_new(store *opened, tree **out, seqfs_error *error) {
    AUTO(tree) *self = calloc(1, sizeof *self);
    if (!self) {
        store_close(opened);
        return fail_memory(error);
    }
    self->store = opened;
    self->prefetch = (prefetch){opened, .lock = PTHREAD_MUTEX_INITIALIZER};
    TRY(choose_names(self, error));
    AUTO_STORE_CURSOR at = store_cursor_of(opened);
    store_item root = {.id.occurrence = OCCURRENCE_DIRECTORY};
    TRY(store_cursor_find(&at, root.id, error));
    TRY(store_hold(opened, store_cursor_item(&at) ? &at.item : &root, &self->root, error));
    *out = STEAL(self);
    return SEQFS_OK;
}

seqfs_status tree_open(io_dir *parent, const char *name, const archive_options *options, tree **out,
                       seqfs_error *error) {
    AUTO_HOLDING held = {0};
    TRY(holding_find(parent, name, options, SCOPE_ARCHIVE, &held, error));
    return tree_open_held(&held, options, out, error);
}

seqfs_status tree_open_held(holding *held, const archive_options *options, tree **out, seqfs_error *error) {
    store *opened;
    TRY(store_open(held, options, &opened, error));
    return tree_new(opened, out, error);
}

seqfs_status tree_open_journal(io_file *file, const archive_options *options, tree **out, seqfs_error *error) {
    store *opened;
    TRY(store_open_journal(file, options, &opened, error));
    return tree_new(opened, out, error);
}

void tree_close(tree *self) {
    if (!self)
        return;
    if (self->dir_tree)
        dir_tree_close(self->dir_tree);
    node_map_free(&self->ghosts);
    buffer_free(&self->only_key);
    prefetch_free(&self->prefetch);
    store_close(self->store);
    free(self);
}

tree_storage tree_storage_of(tree *files) {
    AUTO_DIR_TREE_VISIT in = {0};
    tree *self = tree_enter_whole(files, &in);
    if (!self)
        return (tree_storage){0};
    STORE_READING(self->store);
    const table *records = store_table(self->store);
    tree_storage found = {.uid = table_part(records, 0)->data.info.uid,
                          .in_key_order = table_get_order(records)->sorted && table_part_count(records) == 1};
    for (size_t i = 0; i < table_part_count(records); i++)
        found.size += table_part(records, i)->data.size;
    return found;
}

seqfs_status tree_check_request(tree *files, const archive_request *asked, seqfs_error *error) {
    AUTO_DIR_TREE_VISIT in = {0};
    tree *self = tree_enter_whole(files, &in);
    if (!self)
        return SEQFS_OK;
    STORE_READING(self->store);
    const table *records = store_table(self->store);
    size_t parts = store_layout(self->store)->container == CONTAINER_JOB ? table_part_count(records) : 0;
    return spec_check_existing(asked, store_options(self->store), tree_path(self), store_part_container(self->store),
                               parts, &table_part(records, table_part_count(records) - 1)->data.header.format, error);
}

bool tree_prefetch(tree *self) {
    if (self->dir_tree || !self->prefetch.has_work || store_layout(self->store)->dir->storage->has_latency)
        return false;
    STORE_READING(self->store);
    return prefetch_step(&self->prefetch);
}

seqfs_status tree_sync(tree *self, seqfs_error *error) {
    if (self->dir_tree)
        return SEQFS_OK;
    STORE_CHANGING(self->store);
    return store_sync(self->store, error);
}

void tree_begin_transaction(tree *self) {
    STORE_CHANGING(self->store);
    store_begin_transaction(self->store);
}

typedef struct unsaved_files {
    const tree *tree;
    size_t count;
    size_t open_count;
    quoted last;
    buffer lines;
} unsaved_files;

static void note_unsaved(void *context, entry_id id, const char *why) {
    unsaved_files *self = context;
    self->last = component_describe(self->tree, id);
    self->open_count += !why;
    if (++self->count <= UNSAVED_NAMED)
        buffer_printf(&self->lines, "\n  %s: %s", self->last.text, why ? why : "it is still open for writing");
}

seqfs_status tree_commit_on_terms(tree *self, commit_terms *terms, seqfs_error *error) {
    if (self->dir_tree)
        return SEQFS_OK;
    STORE_CHANGING(self->store);
    unsaved_files unsaved = {.tree = self};
    seqfs_status status = store_commit(self->store, &(commit_request){terms, note_unsaved, &unsaved}, error);
    AUTO_BUFFER lines = unsaved.lines;
    if (status == SEQFS_ERR_INVALID && unsaved.count)
        return error_prefix(error, "%s: nothing is saved, since %s cannot be", tree_path(self), unsaved.last.text);
    if (status != SEQFS_OK || unsaved.count == 0)
        return status;
    error_set(error, SEQFS_ERR_PENDING, 0, "%s: %zu %s pending in the journal, and the rest is saved:%s%s",
              tree_path(self), unsaved.count, unsaved.count == 1 ? "file stays" : "files stay",
              lines.failed ? "" : (const char *)lines.data, unsaved.count > UNSAVED_NAMED ? "\n  and more" : "");
    if (unsaved.open_count)
        error_add_line(error, "a file that is open is saved by the first commit after its last close");
    if (unsaved.count > unsaved.open_count)
        error_add_line(error, "a file that cannot be a record waits until it is fixed, renamed or removed");
    return SEQFS_ERR_PENDING;
}

seqfs_status tree_commit(tree *self, bool last, seqfs_error *error) {
    return tree_commit_on_terms(self, &(commit_terms){last, .most_rewritten = UINT64_MAX}, error);
}

tree_pending tree_pending_of(tree *self) {
    if (!tree_is_writable(self))
        return (tree_pending){0};
    STORE_READING(self->store);
    tree_pending found = {0};
    for (full_node *at = store_first_pending(self->store); at; at = node_next(at)) {
        ++*(at->base.state == NODE_REMOVED ? &found.removals
            : S_ISDIR(at->attributes.mode) ? &found.directories
                                           : &found.files);
        found.size += S_ISREG(at->attributes.mode) && !at->edit->origin ? at->size : 0;
    }
    return found;
}
