#include "archive/files.h"
#include "base/checksum.h"
#include "base/lock.h"
#include "tree/dir_tree_node.h"
#include "tree/internal.h"
#include "tree/spelling.h"

#define FEW_PARTS 16

static struct stat shown_as(const dir_tree *self, const io_info *info, bool is_directory) {
    const archive_options *how = &self->options;
    mode_t readable = info->mode & 0444;
    off_t size = is_directory ? 0 : (off_t)info->size;
    /* What may read an archive's file may enter it. */
    mode_t mode = !is_directory || S_ISDIR(info->mode) ? info->mode & ACCESSPERMS : (info->mode & 0666) | readable >> 2;
    return (struct stat){.st_mode = (is_directory ? S_IFDIR : S_IFREG) | mode,
                         .st_nlink = 1,
                         .st_uid = how->shown_uid < 0 ? info->uid : (uid_t)how->shown_uid,
                         .st_gid = how->shown_gid < 0 ? info->gid : (gid_t)how->shown_gid,
                         .st_size = size,
                         .st_blksize = PREFERRED_IO_SIZE,
                         .st_blocks = (size + 511) / 512,
                         .st_atim = info->mtime,
                         .st_mtim = info->mtime,
                         .st_ctim = info->mtime};
}

seqfs_status dir_tree_open(holding *top, const archive_options *options, dir_tree **out, seqfs_error *error) {
    AUTO(dir_tree) *self = calloc(1, sizeof *self);
    if (!self)
        return fail_memory(error);
    self->lock = self->checking = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    self->links.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    TAILQ_INIT(&self->idle);
    bool is_tree = top->kind == HOLDS_TREE;
    self->options = is_tree ? archive_options_in_tree(options) : *options;
    self->options.read_only = true;
    context_ref(options->context);
    TRY(view_options_keep(&self->options.view, &self->option_texts, error));
    self->dir = io_dir_ref(is_tree ? top->dir : top->parent);
    struct stat shown = shown_as(self, &top->info, true);
    if (!(self->root = dir_tree_node_new(NULL, bytes_of_string(is_tree ? "" : top->name),
                                         is_tree ? ENTRY_DIRECTORY : ENTRY_ARCHIVE, &shown)))
        return fail_memory(error);
    self->root->trail = (dir_trail){NULL, top->info.device, top->info.inode, 0};
    if (!is_tree)
        TRY(dir_tree_open_followed(self, top, error));
    *out = STEAL(self);
    return SEQFS_OK;
}

void dir_tree_close(dir_tree *self) {
    dir_tree_drop_nodes(self);
    if (self->root)
        dir_tree_node_free(self->root);
    deep_links_free(&self->links);
    io_dir_unref(self->dir);
    free(self->path);
    buffer_free(&self->option_texts);
    context_unref(self->options.context);
    free(self);
}

void tree_avoid(tree *self, uint64_t device, uint64_t inode) {
    if (!self->dir_tree)
        return;
    self->dir_tree->avoided_device = device;
    self->dir_tree->avoided_inode = inode;
}

static bool is_followed(const dir_tree_node *self) {
    return self->archive && !self->archive->top->parent;
}

bool tree_follows_source(const tree *self, const node *dir) {
    return self->dir_tree && (dir_tree_node_of(dir)->kind == ENTRY_DIRECTORY || is_followed(dir_tree_node_of(dir)));
}

/* Once its entries have expired, one new listing is much quicker than a lookup of each. */
bool tree_listing_holds(tree *files, const node *dir) {
    dir_tree *self = files->dir_tree;
    if (!self)
        return !tree_is_writable(files);
    const dir_tree_node *listed = dir_tree_node_of(dir);
    if (!is_followed(listed))
        return !tree_follows_source(files, dir);
    int64_t until = listed->listed_until;
    HOLD_MUTEX(&self->lock);
    return listed->archive->generation == 0 && dir_tree_now() < (until ? until : self->root->expiry);
}

double tree_time_left(const tree *files, const node *found) {
    if (!files->dir_tree)
        return TREE_FOREVER;
    const dir_tree_node *self = dir_tree_node_of(found);
    int64_t expiry = (is_followed(self) ? self->archive->top : self)->expiry;
    return expiry ? (double)MAX(expiry - dir_tree_now(), 0) / 1000 : TREE_FOREVER;
}

static bool is_avoided(const dir_tree *self, const io_info *info) {
    return self->avoided_inode && info->device == self->avoided_device && info->inode == self->avoided_inode;
}

static uint64_t add_to_version(uint64_t version, const io_info *info) {
    uint64_t facts[8] = {info->device, info->inode, info->mode, info->uid, info->gid};
    if (!S_ISDIR(info->mode)) {
        facts[5] = info->size;
        facts[6] = (uint64_t)info->mtime.tv_sec;
        facts[7] = (uint64_t)info->mtime.tv_nsec;
    }
    return checksum(bytes_of(facts, sizeof facts), version);
}

static uint64_t version_of(const found_entry *found) {
    uint64_t version = add_to_version(found->kind, &found->sight.info);
    for (size_t i = 0; found->kind == ENTRY_ARCHIVE && i < archive_part_count(found->archive); i++)
        version = add_to_version(version, &archive_part(found->archive, i)->data.info);
    return version;
}

static uint64_t stamp_of(const io_info *info) {
    uint64_t times[] = {(uint64_t)info->ctime.tv_sec, (uint64_t)info->ctime.tv_nsec};
    return checksum(bytes_of(times, sizeof times), add_to_version(0, info));
}

/* A remote directory's time tells nothing. Nor does a local one's tell of files that grow in it, but too many of those
 * would take long to open again. */
static bool stamp_tells_all(const io_dir *dir, const found_entry *found) {
    if (!S_ISDIR(found->sight.info.mode))
        return true;
    return dir->storage->keeps_change_times &&
           (found->kind != ENTRY_ARCHIVE || archive_part_count(found->archive) > FEW_PARTS);
}

static void renew(dir_tree *self, dir_tree_node *known, uint64_t stamp, const io_info *info) {
    HOLD_MUTEX(&self->lock);
    known->stamp = stamp;
    known->expiry = dir_tree_new_expiry(self);
    known->shown.st_atim = known->shown.st_mtim = known->shown.st_ctim = info->mtime;
}

/* Whether the node still stands for its entry, as far as that can be told without opening anything. */
static bool is_current(dir_tree *self, const entry_search *in, dir_tree_node *known) {
    if (dir_tree_now() < known->expiry)
        return true;
    AUTO_FOUND_ENTRY found = {0};
    if (!known->stamp || entry_inspect(in, known->name, &found, &(seqfs_error){0}) != SEQFS_OK ||
        stamp_of(&found.sight.info) != known->stamp)
        return false;
    renew(self, known, known->stamp, &found.sight.info);
    return true;
}

/* `known` is NULL, or the node that the entry has had. It stays if the entry is what it was. */
static seqfs_status examine(dir_tree *self, const entry_search *in, dir_tree_node *parent, const char *name,
                            dir_tree_node *known, dir_tree_node **out, seqfs_error *error) {
    AUTO_FOUND_ENTRY found = {0};
    const io_info *info = &found.sight.info;
    seqfs_status status = entry_examine(in, name, &found, error);
    if (status != SEQFS_OK && !error_is(status, error, ENOENT) && !error_is(status, error, ENAMETOOLONG))
        return status;
    bool exists = status == SEQFS_OK && !is_avoided(self, info);
    uint64_t stamp = exists && stamp_tells_all(in->dir, &found) ? stamp_of(info) : 0;
    if (known && exists && known->version == version_of(&found)) {
        renew(self, *out = known, stamp, info);
        return SEQFS_OK;
    }
    if (known)
        dir_tree_retire(self, known);
    if (exists && *found.why.message && !found.is_ordinary)
        context_warn(self->options.context, found.why.status, "%s%s", found.why.message,
                     found.kind == ENTRY_FILE ? "\nit is shown as the plain file that it is" : "");
    if (!exists || found.kind == ENTRY_NOT_SHOWN)
        return SEQFS_OK;

    struct stat shown = shown_as(self, info, found.kind != ENTRY_FILE);
    AUTO(dir_tree_node) *fresh = dir_tree_node_new(parent, bytes_of_string(name), found.kind, &shown);
    if (!fresh)
        return fail_memory(error);
    fresh->trail = (dir_trail){&parent->trail, info->device, info->inode, parent->trail.links + found.sight.is_link};
    fresh->version = version_of(&found);
    renew(self, fresh, stamp, info);
    return dir_tree_add(self, &fresh, out, error);
}

seqfs_status dir_tree_examine_child(dir_tree *self, dir_tree_node *parent, io_dir *dir, const char *name,
                                    dir_tree_node **out, seqfs_error *error) {
    dir_tree_node *known = *out = dir_tree_find_child(self, parent, bytes_of_string(name));
    entry_search in = dir_tree_search_in(self, parent, dir);
    in.repeats = known != NULL;
    if (known && is_current(self, &in, known))
        return SEQFS_OK;
    *out = NULL;
    seqfs_status status = examine(self, &in, parent, name, known, out, error);
    if (known && *out != known)
        dir_tree_release(self, dir_tree_handle(known), 1);
    return status;
}

static seqfs_status lookup_in_archive(dir_tree *self, node *dir, bytes name, dir_tree_node **out, seqfs_error *error) {
    dir_tree_check_followed(self);
    if ((*out = dir_tree_find_child(self, dir_tree_node_of(dir), name)))
        return SEQFS_OK;
    AUTO_DIR_TREE_VISIT in = {0};
    node *inner = NULL;
    seqfs_status status;
    do {
        if ((status = dir_tree_enter(self, dir, &in, error)) == SEQFS_OK)
            status = tree_lookup(in.tree, in.node, name, &inner, error);
    } while (dir_tree_retries(&in, status, error));
    TRY(status);
    return inner ? dir_tree_adopt(&in, dir_tree_node_of(dir), name, inner, out, error) : SEQFS_OK;
}

static seqfs_status lookup_in_plain(dir_tree *self, dir_tree_node *parent, bytes name, dir_tree_node **out,
                                    seqfs_error *error) {
    AUTO(io_dir) *dir = NULL;
    char text[NAME_LIMIT + 1] = "";
    bytes_copy(text, name);
    TRY(dir_tree_open_dir(self, parent, &dir, error));
    return dir_tree_examine_child(self, parent, dir, text, out, error);
}

seqfs_status dir_tree_lookup(dir_tree *self, node *dir, bytes name, node **out, seqfs_error *error) {
    dir_tree_node *parent = dir_tree_node_of(dir);
    *out = NULL;
    TRY(dir_tree_check_directory(parent, error));
    if (name.size > NAME_LIMIT || !spelling_is_legal(name))
        return fail_errno(error, name.size > NAME_LIMIT ? ENAMETOOLONG : EINVAL, "%s", quote(name).text);
    dir_tree_node *found = NULL;
    if (parent->kind == ENTRY_ARCHIVE)
        TRY(lookup_in_archive(self, dir, name, &found, error));
    else if (parent->kind == ENTRY_DIRECTORY)
        TRY(lookup_in_plain(self, parent, name, &found, error));
    *out = dir_tree_handle(found);
    return SEQFS_OK;
}
