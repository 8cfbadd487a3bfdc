#include "tree/traverse.h"

#include "tree/internal.h"

/* A directory on the way down. */
typedef struct level {
    node *dir;        /* held */
    size_t path_size; /* with its slash */
    bool resumes;     /* its listing has stopped for a subdirectory, and goes on here: */
    buffer next_key;
    int64_t next_occurrence;
} level;

typedef struct traversal {
    tree *files;
    const visitor *with;
    ARRAY(level) levels;
    buffer path;
    bool visitor_failed;
} traversal;

static void drop_level(traversal *self) {
    level *last = &self->levels.items[--self->levels.count];
    tree_release(self->files, last->dir, 1);
    buffer_free(&last->next_key);
}

static void traversal_free(traversal *self) {
    while (self->levels.count)
        drop_level(self);
    array_free(&self->levels);
    buffer_free(&self->path);
}

static seqfs_status visit_entry(void *context, tree_entry *item, seqfs_error *error) {
    traversal *self = context;
    level *here = array_last(&self->levels);
    self->path.size = here->path_size;
    buffer_put(&self->path, item->name);
    buffer_put_u8(&self->path, '/');
    TRY(buffer_check(&self->path, error));
    visit seen = {bytes_of(self->path.data, self->path.size - 1), item->name, item->node, false, false};
    seqfs_status status = self->with->enter(self->with->context, &seen, error);
    item->keep = seen.keep;
    self->visitor_failed = status != SEQFS_OK;
    if (self->visitor_failed || !seen.descend)
        return status;
    here->resumes = true;
    here->next_occurrence = item->next.occurrence;
    TRY(buffer_set(&here->next_key, item->next.key, error));
    TRY(array_push(&self->levels, ((level){item->node, .path_size = self->path.size}), error));
    item->keep = true;
    return SEQFS_END;
}

/* In a dir_tree, an archive that fails costs only itself. */
static bool can_go_on(const traversal *self, seqfs_status status, const seqfs_error *error) {
    if (self->files->dir_tree)
        return !error_is(status, error, ENOMEM) && !error_is(status, error, EINTR);
    return status == SEQFS_ERR_DAMAGED || error_is(status, error, ENAMETOOLONG);
}

static seqfs_status list_on(traversal *self, seqfs_error *error) {
    const level *here = array_last(&self->levels);
    tree_position from = {buffer_bytes(&here->next_key), here->next_occurrence};
    seqfs_status status = tree_list(self->files, here->dir, here->resumes ? &from : NULL, visit_entry, self, error);
    if (self->visitor_failed || !can_go_on(self, status, error))
        return status;
    context_note_fault(tree_context(self->files), status, error);
    return SEQFS_OK;
}

seqfs_status traverse(tree *files, node *dir, const visitor *with, seqfs_error *error) {
    __attribute__((cleanup(traversal_free))) traversal self = {.files = files, .with = with};
    TRY(array_push(&self.levels, (level){.dir = dir}, error));
    tree_retain(files, dir);
    for (size_t depth; (depth = self.levels.count);) {
        TRY(list_on(&self, error));
        if (self.levels.count > depth)
            continue;
        if (depth > 1 && with->leave)
            with->leave(with->context);
        drop_level(&self);
    }
    return SEQFS_OK;
}
