#include "base/lock.h"
#include "tree/dir_tree_node.h"

typedef struct relay {
    const dir_tree_visit *in;
    dir_tree_node *parent;
    tree_visit visit;
    void *context;
    bool has_begun;
} relay;

static seqfs_status pass_on(dir_tree *self, dir_tree_node *found, tree_entry item, tree_visit visit, void *context,
                            seqfs_error *error) {
    item.node = dir_tree_handle(found);
    item.keep = false;
    seqfs_status status = visit(context, &item, error);
    if (found && !item.keep)
        dir_tree_release(self, item.node, 1);
    return status;
}

static seqfs_status relay_entry(void *context, tree_entry *item, seqfs_error *error) {
    relay *self = context;
    self->has_begun = true;
    dir_tree_node *found;
    item->keep = true;
    TRY(dir_tree_adopt(self->in, self->parent, item->name, item->node, &found, error));
    return pass_on(self->in->dir_tree, found, *item, self->visit, self->context, error);
}

/* A hidden name is shown only if it is an archive, and a symlink only if it leads somewhere. */
static seqfs_status is_shown(const entry_search *in, const listed_name *each, bool *shown, seqfs_error *error) {
    const seqfs_context *context = in->options->context;
    bool warns = !in->repeats;
    *shown = strlen(each->name) <= NAME_LIMIT;
    if (!*shown && warns) {
        context_warn(context, SEQFS_ERR_DAMAGED, "%s/%s: is not shown, since its name is over %d bytes", in->dir->path,
                     quote(bytes_of_string(each->name)).text, NAME_LIMIT);
    } else if (*shown && (name_is_hidden(each->name) || !each->type)) {
        AUTO_FOUND_ENTRY found = {0};
        seqfs_status status =
            (name_is_hidden(each->name) ? entry_examine : entry_inspect)(in, each->name, &found, error);
        TRY(error_is(status, error, ENOENT) ? SEQFS_OK : status);
        *shown = found.kind != ENTRY_NOT_SHOWN;
        if (warns)
            entry_warn_of_prefix(in, each, &found);
        if (warns && !*shown && *found.why.message)
            context_warn(context, found.why.status, "%s, and is not shown", found.why.message);
    }
    return SEQFS_OK;
}

void shown_names_unref(shown_names *self) {
    if (!self || --self->references)
        return;
    dir_listing_free(&self->names);
    free(self);
}
DEFINE_AUTO(shown_names, shown_names_unref)

static seqfs_status read_names(const entry_search *in, shown_names *out, seqfs_error *error) {
    AUTO_DIR_LISTING all = {0};
    TRY(dir_listing_read(in->dir, &all, error));
    FOR_ITEMS (each, &all) {
        bool shown;
        TRY(is_shown(in, each, &shown, error));
        if (!shown)
            continue;
        TRY(array_push(&out->names, *each, error));
        each->name = NULL;
    }
    return SEQFS_OK;
}

static shown_names *hold_names(dir_tree *self, dir_tree_node *dir) {
    HOLD_MUTEX(&self->lock);
    if (dir->names)
        dir->names->references++;
    return dir->names;
}

/* A listing that is under way keeps to the names at hand, so that a slow one does not read them again and again. */
static seqfs_status need_names(dir_tree *self, dir_tree_node *parent, io_dir *dir, bool is_under_way, shown_names **out,
                               seqfs_error *error) {
    if ((*out = hold_names(self, parent)) && (is_under_way || dir_tree_now() < (*out)->expiry))
        return SEQFS_OK;
    entry_search in = dir_tree_search_in(self, parent, dir);
    in.repeats = *out != NULL;
    shown_names_unref(*out);
    if (!(*out = calloc(1, sizeof **out)))
        return fail_memory(error);
    **out = (shown_names){1, .expiry = dir_tree_new_expiry(self)};
    TRY(read_names(&in, *out, error));
    AUTO(shown_names) *replaced = *out;
    replaced->references++;
    HOLD_MUTEX(&self->lock);
    SWAP(parent->names, replaced);
    return SEQFS_OK;
}

/* A position is the name that came last. */
static seqfs_status list_plain(dir_tree *self, dir_tree_node *parent, const tree_position *from, bool settles,
                               tree_visit visit, void *context, seqfs_error *error) {
    AUTO(io_dir) *dir = NULL;
    AUTO(shown_names) *all = NULL;
    TRY(dir_tree_open_dir(self, parent, &dir, error));
    TRY(need_names(self, parent, dir, from != NULL, &all, error));
    size_t first = from ? dir_listing_seek(&all->names, from->key) : 0;
    while (from && first < all->names.count && bytes_is(from->key, all->names.items[first].name))
        first++;
    for (size_t i = first; i < all->names.count; i++) {
        const listed_name *each = &all->names.items[i];
        dir_tree_node *found = NULL;
        if (settles)
            TRY(dir_tree_examine_child(self, parent, dir, each->name, &found, error));
        bytes name = bytes_of_string(each->name);
        tree_entry item = {name, .is_directory = each->type == S_IFDIR, .next.key = name};
        if (found || !settles)
            TRY(pass_on(self, found, item, visit, context, error));
    }
    return SEQFS_OK;
}

seqfs_status dir_tree_list(dir_tree *self, node *dir, const tree_position *from, bool settles, tree_visit visit,
                           void *context, seqfs_error *error) {
    dir_tree_node *parent = dir_tree_node_of(dir);
    TRY(dir_tree_check_directory(parent, error));
    if (parent->kind == ENTRY_BARRED)
        return SEQFS_OK;
    if (parent->kind == ENTRY_DIRECTORY) {
        seqfs_status status = list_plain(self, parent, from, settles, visit, context, error);
        return status == SEQFS_END ? SEQFS_OK : status;
    }
    dir_tree_check_followed(self);
    parent->listed_until = self->root->expiry;
    AUTO_DIR_TREE_VISIT in = {0};
    relay passing = {&in, parent, visit, .context = context};
    seqfs_status status;
    do {
        if ((status = dir_tree_enter(self, dir, &in, error)) == SEQFS_OK)
            status = tree_list(in.tree, in.node, from, relay_entry, &passing, error);
    } while (!passing.has_begun && dir_tree_retries(&in, status, error));
    return status;
}
