#include "tree/paths.h"

#include "base/array.h"
#include "tree/internal.h"

#define SYMLINKS_FOLLOWED 40

bytes path_take_name(bytes *rest) {
    while (rest->size) {
        bytes name = bytes_take_item(rest, '/');
        if (name.size && !bytes_is(name, "."))
            return name;
    }
    return *rest;
}

/* As tree_lookup, but a missing name is ENOENT. */
static seqfs_status path_step(tree *files, node *dir, bytes name, node **out, seqfs_error *error) {
    TRY(tree_lookup(files, dir, name, out, error));
    return *out ? SEQFS_OK : fail_as(error, ENOENT, "no such file or directory in the archive");
}

seqfs_status path_step_down(tree *files, node **at, bytes name, seqfs_error *error) {
    node *found;
    seqfs_status status = path_step(files, *at, name, &found, error);
    tree_release(files, *at, 1);
    *at = status == SEQFS_OK ? found : tree_root(files);
    return status;
}

/* A key that starts with a slash lies under "%%", which nobody would guess. */
static bool has_absolute_keys(tree *files) {
    node *found;
    if (path_step(files, tree_root(files), bytes_of_string("%%"), &found, &(seqfs_error){0}) != SEQFS_OK)
        return false;
    tree_release(files, found, 1);
    return true;
}

seqfs_status path_check_complete(tree *files, node *dir, seqfs_error *error) {
    AUTO_DIR_TREE_VISIT in = {0};
    TRY(tree_enter(files, dir, &in, error));
    if (!in.tree)
        return SEQFS_OK;
    STORE_READING(in.tree->store);
    if (table_get_order(store_table(in.tree->store))->damaged)
        return fail(error, SEQFS_ERR_DAMAGED, "%s: is damaged, so records may be missing", tree_path(in.tree));
    return SEQFS_OK;
}

seqfs_status path_blame(seqfs_status status, tree *files, bytes path, seqfs_error *error) {
    if (status == SEQFS_OK)
        return status;
    if (status == SEQFS_ERR_SYSTEM)
        error_prefix(error, "%s: %s", tree_path(files), quote(path).text);
    else
        error_prefix(error, "%s", quote(path).text);
    if (error_is(status, error, ENOENT) && bytes_start_with(path, bytes_of_string("/")) && has_absolute_keys(files))
        error_add_line(error, "a key that starts with a slash has the name %%%%%s", quote(path).text);
    return status;
}

seqfs_status path_read_link(tree *files, node *link, buffer *out, seqfs_error *error) {
    TRY(tree_read_all(files, link, sink_of_buffer(out), error));
    buffer_printf(out, "%s", "");
    return buffer_check(out, error);
}

typedef struct resolution {
    tree *files;
    ARRAY(node *) trail; /* held, from the root on */
    buffer text;         /* that `rest` points into, once a symlink has been followed */
    bytes rest;
    unsigned links;
} resolution;

static void step_back(resolution *self) {
    tree_release(self->files, *array_last(&self->trail), 1);
    self->trail.count--;
}

static void resolution_free(resolution *self) {
    while (self->trail.count)
        step_back(self);
    array_free(&self->trail);
    buffer_free(&self->text);
}

static seqfs_status leads_outside(seqfs_error *error) {
    return fail_as(error, EXDEV, "leads outside the archive");
}

static seqfs_status follow_link(resolution *self, seqfs_error *error) {
    if (++self->links > SYMLINKS_FOLLOWED)
        return fail_as(error, ELOOP, "too many levels of symbolic links");
    AUTO_BUFFER text = {0};
    TRY(path_read_link(self->files, *array_last(&self->trail), &text, error));
    if (text.data[0] == '/')
        return leads_outside(error);
    buffer_put_u8(&text, '/');
    buffer_put(&text, self->rest);
    TRY(buffer_check(&text, error));
    SWAP(text, self->text);
    self->rest = buffer_bytes(&self->text);
    step_back(self);
    return SEQFS_OK;
}

static seqfs_status take_step(resolution *self, bytes name, bool follow, seqfs_error *error) {
    if (bytes_is(name, "..") && S_ISDIR(tree_mode(self->files, *array_last(&self->trail)))) {
        step_back(self);
        return self->trail.count ? SEQFS_OK : leads_outside(error);
    }
    if (!array_reserve(&self->trail, 1))
        return fail_memory(error);
    node *found;
    TRY(path_step(self->files, *array_last(&self->trail), name, &found, error));
    self->trail.items[self->trail.count++] = found;
    return S_ISLNK(tree_mode(self->files, found)) && (follow || self->rest.size) ? follow_link(self, error) : SEQFS_OK;
}

seqfs_status path_resolve(tree *files, const char *path, bool follow, node **out, seqfs_error *error) {
    __attribute__((cleanup(resolution_free))) resolution self = {files, .rest = bytes_of_string(path)};
    TRY(array_push(&self.trail, tree_root(files), error));
    follow = follow || (*path && path[strlen(path) - 1] == '/');
    for (bytes name; (name = path_take_name(&self.rest)).size;)
        TRY(take_step(&self, name, follow, error));
    *out = *array_last(&self.trail);
    self.trail.count--;
    return SEQFS_OK;
}
