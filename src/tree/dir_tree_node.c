#include "tree/dir_tree_node.h"

#include "base/checksum.h"
#include "base/lock.h"
#include "io/lazy_file.h"
#include "tree/internal.h"

#define IDLE_LIMIT 12 /* an open archive has up to eight descriptors, beside the context's budget for parts */
#define LOCAL_TRUST_MS 2000
#define REMOTE_TRUST_MS 45000

int64_t dir_tree_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t dir_tree_new_expiry(const dir_tree *self) {
    return dir_tree_now() + (self->dir->storage->has_latency ? REMOTE_TRUST_MS : LOCAL_TRUST_MS);
}

dir_tree_node *dir_tree_node_new(dir_tree_node *parent, bytes name, entry_kind kind, const struct stat *shown) {
    AUTO_FREE dir_tree_node *self = calloc(1, sizeof *self + name.size + 1);
    if (!self)
        return NULL;
    *self = (dir_tree_node){{NODE_OF_DIR_TREE}, kind, *shown, .references = 1, .parent = parent};
    bytes_copy(self->name, name);
    self->shown.st_ino = parent ? (checksum(name, parent->shown.st_ino) >> 2) + 2 : 1;
    self->archive = parent ? parent->archive : NULL;
    if (kind == ENTRY_ARCHIVE && !self->archive) {
        if (!(self->archive = malloc(sizeof(inner_archive))))
            return NULL;
        *self->archive = (inner_archive){self, .opening = PTHREAD_MUTEX_INITIALIZER};
    }
    return STEAL(self);
}

static bool is_top_of_archive(const dir_tree_node *self) {
    return self->archive && self->archive->top == self;
}

void dir_tree_node_free(dir_tree_node *self) {
    if (is_top_of_archive(self)) {
        tree_close(self->archive->tree);
        free(self->archive);
    }
    shown_names_unref(self->names);
    io_file_unref(self->file);
    free(self);
}

static unsigned key_size(size_t name_size) {
    return (unsigned)(sizeof(dir_tree_node *) + name_size);
}

/* The lock is held. */
static dir_tree_node *hold_child(dir_tree *self, dir_tree_node *parent, bytes name) {
    uint8_t key[sizeof(dir_tree_node *) + NAME_LIMIT];
    memcpy(key, (const void *)&parent, sizeof(dir_tree_node *));
    bytes_copy(key + sizeof(dir_tree_node *), name);
    dir_tree_node *found;
    HASH_FIND(hh, self->nodes, key, key_size(name.size), found); // NOLINT(clang-analyzer-*): misreads the hash macro
    if (found)
        found->references++;
    return found;
}

static bool has_inner(const dir_tree_node *self, uint32_t generation) {
    return self->inner && self->generation == generation;
}

dir_tree_node *dir_tree_find_child(dir_tree *self, dir_tree_node *parent, bytes name) {
    HOLD_MUTEX(&self->lock);
    dir_tree_node *found = hold_child(self, parent, name);
    if (!found || !parent->archive || has_inner(found, parent->archive->generation))
        return found;
    found->references--;
    return NULL;
}

seqfs_status dir_tree_add(dir_tree *self, dir_tree_node **fresh, dir_tree_node **out, seqfs_error *error) {
    dir_tree_node *added = *fresh;
    HOLD_MUTEX(&self->lock);
    if ((*out = hold_child(self, added->parent, bytes_of_string(added->name))))
        return SEQFS_OK;
    HASH_ADD_KEYPTR(hh, self->nodes, &added->parent, key_size(strlen(added->name)), added);
    if (!added->hh.tbl)
        return fail_memory(error);
    if (is_top_of_archive(added))
        added->archive->number = self->archive_count++;
    added->parent->references++;
    LIST_INSERT_HEAD(&self->all, added, link);
    *out = STEAL(*fresh);
    return SEQFS_OK;
}

void dir_tree_retire(dir_tree *self, dir_tree_node *old) {
    HOLD_MUTEX(&self->lock);
    if (!old->is_retired)
        HASH_DELETE(hh, self->nodes, old); // NOLINT(clang-analyzer-*): misreads the hash macro
    old->is_retired = true;
}

/* Gives the node if nothing keeps it any more, to be freed outside the lock. */
static dir_tree_node *drop_references(dir_tree *self, dir_tree_node *held, uint64_t count) {
    HOLD_MUTEX(&self->lock);
    held->references -= MIN(count, held->references);
    if (held->references || held == self->root)
        return NULL;
    LIST_REMOVE(held, link);
    if (!held->is_retired)
        HASH_DELETE(hh, self->nodes, held); // NOLINT(clang-analyzer-*): misreads the hash macro
    if (held->archive && has_inner(held, held->archive->generation))
        tree_release(held->archive->tree, held->inner, 1);
    return held;
}

void dir_tree_release(dir_tree *self, node *held, uint64_t count) {
    for (dir_tree_node *at = dir_tree_node_of(held), *unused; (unused = drop_references(self, at, count)); count = 1) {
        at = unused->parent;
        dir_tree_node_free(unused);
    }
}

node *dir_tree_hold_above(dir_tree *self, node *dir, size_t levels) {
    dir_tree_node *found = dir_tree_node_of(dir);
    while (levels--)
        found = found->parent;
    HOLD_MUTEX(&self->lock);
    found->references++;
    return dir_tree_handle(found);
}

void dir_tree_drop_nodes(dir_tree *self) {
    HASH_CLEAR(hh, self->nodes);
    for (dir_tree_node *each = LIST_FIRST(&self->all), *next; each; each = next) {
        next = LIST_NEXT(each, link);
        dir_tree_node_free(each);
    }
}

/* Takes over the reference, and gives the inner node that counts. In a tree that was replaced, it lasts with that. */
static node *set_inner(const dir_tree_visit *in, dir_tree_node *outer, node *inner, const struct stat *shown) {
    HOLD_MUTEX(&in->dir_tree->lock);
    if (has_inner(outer, in->generation)) {
        tree_release(in->tree, inner, 1);
        return outer->inner;
    }
    if (in->generation != in->archive->generation)
        return inner;
    outer->inner = inner;
    outer->generation = in->generation;
    outer->shown.st_atim = shown->st_atim;
    outer->shown.st_mtim = shown->st_mtim;
    outer->shown.st_ctim = shown->st_ctim;
    return inner;
}

seqfs_status dir_tree_adopt(const dir_tree_visit *in, dir_tree_node *parent, bytes name, node *inner,
                            dir_tree_node **out, seqfs_error *error) {
    struct stat shown;
    tree_stat(in->tree, inner, &shown);
    uint64_t version = keyed_version(in->tree, inner);
    AUTO(dir_tree_node) *fresh = dir_tree_node_new(parent, name, ENTRY_ARCHIVE, &shown);
    if (fresh) {
        fresh->place = tree_place_of(in->tree, inner);
        fresh->owner = tree_owner(in->tree, inner);
        fresh->version = version;
    }
    seqfs_status status = fresh ? SEQFS_OK : fail_memory(error);
    while (fresh && (status = dir_tree_add(in->dir_tree, &fresh, out, error)) == SEQFS_OK &&
           (*out)->version != version) {
        dir_tree_retire(in->dir_tree, *out);
        dir_tree_release(in->dir_tree, dir_tree_handle(*out), 1);
    }
    if (status == SEQFS_OK)
        set_inner(in, *out, inner, &shown);
    else
        tree_release(in->tree, inner, 1);
    return status;
}

static void put_path(const dir_tree_node *of, buffer *out) {
    if (of->parent && of->parent->parent)
        put_path(of->parent, out);
    buffer_printf(out, "%s%s", out->size ? "/" : "", of->name);
}

seqfs_status dir_tree_open_dir(dir_tree *self, const dir_tree_node *dir, io_dir **out, seqfs_error *error) {
    if (dir == self->root) {
        *out = io_dir_ref(self->dir);
        return SEQFS_OK;
    }
    AUTO_BUFFER path = {0};
    put_path(dir, &path);
    TRY(buffer_check(&path, error));
    return io_open_dir(self->dir, (const char *)path.data, out, error);
}

static void replace_tree(const dir_tree_visit *in, tree *opened) {
    HOLD_MUTEX(&in->dir_tree->lock);
    in->archive->generation++;
    in->archive->tree = opened;
}

static bool has_other_tree(const dir_tree_visit *in) {
    HOLD_MUTEX(&in->dir_tree->lock);
    return in->archive->tree != in->tree;
}

seqfs_status dir_tree_reopen(const dir_tree_visit *in, seqfs_error *error) {
    dir_tree *self = in->dir_tree;
    const dir_tree_node *top = in->archive->top;
    HOLD_MUTEX(&in->archive->opening);
    if (has_other_tree(in))
        return SEQFS_OK;
    AUTO(io_dir) *dir = NULL;
    tree *opened;
    TRY(dir_tree_open_dir(self, top->parent ? top->parent : top, &dir, error));
    TRY(tree_open(dir, top->name, &self->options, &opened, error));
    replace_tree(in, opened);
    return SEQFS_OK;
}

/* The lock is held. Gives the top, whose reference the caller takes over. */
static dir_tree_node *stop_idling(dir_tree *self, inner_archive *archive) {
    TAILQ_REMOVE(&self->idle, archive, link);
    self->idle_count--;
    archive->is_idle = false;
    return archive->top;
}

/* False when the archive is not open. */
static bool start_visit(dir_tree_visit *in) {
    HOLD_MUTEX(&in->dir_tree->lock);
    if (in->archive->is_idle)
        stop_idling(in->dir_tree, in->archive)->references--; /* the visitor has one too */
    in->generation = in->archive->generation;
    if ((in->tree = in->archive->tree))
        in->tree->visits++;
    return in->tree;
}

/* Gives the tree if it was replaced, and this was its last visit. */
static tree *end_visit(const dir_tree_visit *in) {
    HOLD_MUTEX(&in->dir_tree->lock);
    return in->tree && --in->tree->visits == 0 && in->tree != in->archive->tree ? in->tree : NULL;
}

/* Gives the tree that has to make way, if one has, and the top of its archive with a reference. */
static tree *idle_if_unused(dir_tree *self, inner_archive *archive, dir_tree_node **top) {
    HOLD_MUTEX(&self->lock);
    if (!archive->tree || archive->tree->visits || archive->is_idle)
        return NULL;
    TAILQ_INSERT_TAIL(&self->idle, archive, link);
    archive->is_idle = true;
    archive->top->references++;
    if (++self->idle_count <= IDLE_LIMIT)
        return NULL;
    inner_archive *oldest = TAILQ_FIRST(&self->idle);
    *top = stop_idling(self, oldest);
    oldest->generation++;
    return STEAL(oldest->tree);
}

void dir_tree_leave(dir_tree_visit *self) {
    io_file_unref(self->plain);
    if (!self->archive)
        return;
    dir_tree_node *top = NULL;
    tree_close(end_visit(self));
    tree_close(idle_if_unused(self->dir_tree, self->archive, &top));
    if (top)
        dir_tree_release(self->dir_tree, dir_tree_handle(top), 1);
}

typedef ARRAY(dir_tree_node *) node_list;

/* Climbs to the nearest node that has its inner one, and lists those on the way. */
static seqfs_status find_nearest_inner(dir_tree_visit *in, dir_tree_node *from, node_list *lacking,
                                       seqfs_error *error) {
    HOLD_MUTEX(&in->dir_tree->lock);
    for (; !is_top_of_archive(from) && !has_inner(from, in->generation); from = from->parent)
        TRY(array_push(lacking, from, error));
    in->node = is_top_of_archive(from) ? tree_root(in->tree) : from->inner;
    return SEQFS_OK;
}

static seqfs_status find_inner(dir_tree_visit *in, dir_tree_node *target, seqfs_error *error) {
    AUTO_FREE node_list lacking = {0};
    TRY(find_nearest_inner(in, target, &lacking, error));
    while (lacking.count) {
        dir_tree_node *next = lacking.items[--lacking.count];
        node *found;
        struct stat now = {0};
        TRY(tree_lookup(in->tree, in->node, bytes_of_string(next->name), &found, error));
        if (found)
            tree_stat(in->tree, found, &now);
        bool stays_directory = S_ISDIR(now.st_mode) && S_ISDIR(next->shown.st_mode);
        if ((in->is_gone = !stays_directory && (!found || keyed_version(in->tree, found) != next->version))) {
            if (found)
                tree_release(in->tree, found, 1);
            return fail_as(error, ESTALE, "%s: %s was changed or removed after it was looked up", tree_path(in->tree),
                           quote(bytes_of_string(next->name)).text);
        }
        in->node = set_inner(in, next, found, &now);
    }
    return SEQFS_OK;
}

static io_file *hold_plain(dir_tree *self, dir_tree_node *file, io_file *opened) {
    HOLD_MUTEX(&self->lock);
    if (!file->file)
        file->file = io_file_ref(opened);
    return io_file_ref(file->file);
}

static seqfs_status enter_plain(dir_tree *self, dir_tree_node *file, dir_tree_visit *out, seqfs_error *error) {
    out->plain_size = (uint64_t)file->shown.st_size;
    if ((out->plain = hold_plain(self, file, NULL)))
        return SEQFS_OK;
    AUTO_BUFFER path = {0};
    AUTO(io_file) *opened = NULL;
    put_path(file, &path);
    TRY(buffer_check(&path, error));
    TRY(io_open_lazy(self->options.context, self->dir, (const char *)path.data, &opened, error));
    out->plain = hold_plain(self, file, opened);
    return SEQFS_OK;
}

seqfs_status dir_tree_enter(dir_tree *self, node *target, dir_tree_visit *out, seqfs_error *error) {
    dir_tree_node *outer = dir_tree_node_of(target);
    *out = (dir_tree_visit){self, .archive = outer->archive, .retries = out->retries};
    if (!outer->archive)
        return outer->kind == ENTRY_FILE ? enter_plain(self, outer, out, error) : SEQFS_OK;
    while (!start_visit(out))
        TRY(dir_tree_reopen(out, error));
    return find_inner(out, outer, error);
}
