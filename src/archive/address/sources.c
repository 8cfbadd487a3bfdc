#include "archive/address/sources.h"

#include "archive/address/entry.h"
#include "archive/address/others.h"
#include "archive/address/selection.h"
#include "base/shown.h"
#include "io/local.h"

#include <search.h>
#include <sys/stat.h>

#define WORTH_A_LISTING 64 /* files of one directory */

typedef struct descent {
    source_walk *walk;
    buffer path;
    size_t top_size; /* in `path`, with its slash */
    archive_options each;
    uint32_t denied;
    uint64_t plain_files; /* since the last archive */

    /* Where there are symlinks: */
    void *roots;      /* the real paths of the top, and of what the symlinks that were followed lead to */
    const char *real; /* that of the current directory, if it is below such a symlink */
} descent;

static void descent_free(descent *self) {
    buffer_free(&self->path);
    tdestroy(self->roots, free);
}

static void note_left_out(const descent *self, const found_entry *found) {
    const archive_options *how = self->walk->options;
    const seqfs_error *why = &found->why;
    self->walk->unread += why->status != SEQFS_OK;
    if (*why->message && (!found->is_ordinary || how->names_left_out))
        context_warn(how->context, why->status, "%s%s", why->message,
                     found->kind == ENTRY_DIRECTORY || found->kind == ENTRY_BARRED ? ""
                     : strchr(why->message, '\n')                                  ? "\nit is left out"
                                                                                   : "; it is left out");
}

static seqfs_status leave_out(const descent *self, const io_dir *dir, const char *name, const char *why) {
    context_warn(self->walk->options->context, SEQFS_OK, "%s/%s: %s; it is left out", dir->path,
                 quote(bytes_of_string(name)).text, why);
    return SEQFS_OK;
}

static int by_text(const void *a, const void *b) {
    return strcmp(a, b);
}

static seqfs_status add_root(descent *self, const char *real, seqfs_error *error) {
    AUTO_FREE char *copy = strdup(real);
    if (!copy || !tsearch(copy, &self->roots, by_text))
        return fail_memory(error);
    copy = NULL;
    return SEQFS_OK;
}

/* Gives the real path of a directory that a walk starts at, which may have been named through a symlink. */
static seqfs_status start_at(descent *self, const io_dir *dir, char **real, seqfs_error *error) {
    if (!dir->storage->has_system_paths)
        return SEQFS_OK;
    return (*real = realpath(dir->path, NULL)) ? add_root(self, *real, error)
                                               : fail_errno(error, errno, "%s", dir->path);
}

/* Whether a root is `real`, or leads to it through no hidden name. */
static bool is_within_root(const descent *self, char *real) {
    size_t size = strlen(real);
    bool is_within;
    for (char *slash; !(is_within = tfind(real, &self->roots, by_text)) && (slash = strrchr(real, '/')) &&
                      !name_is_hidden(slash + 1);)
        *slash = '\0';
    for (size_t i = 0; i < size; i++)
        if (!real[i])
            real[i] = '/';
    return is_within;
}

/* NOT_FOUND if the walk comes to the same records by another way. `*real` stays NULL until it has left the tree. */
static seqfs_status take_way(descent *self, const io_dir *dir, const char *name, bool is_link, char **real,
                             seqfs_error *error) {
    if (!self->roots || !(is_link || self->real))
        return SEQFS_OK;
    AUTO_FREE char *path = string_printf("%s/%s", self->real ? self->real : dir->path, name);
    if (!path)
        return fail_memory(error);
    if (!(*real = is_link ? realpath(path, NULL) : STEAL(path)))
        return fail_errno(error, errno, "%s", path);
    if (!is_link)
        return tfind(*real, &self->roots, by_text) ? NOT_FOUND : SEQFS_OK;
    return is_within_root(self, *real) ? NOT_FOUND : add_root(self, *real, error);
}

static uint32_t denied_by(const io_info *dir) {
    return (dir->mode & S_IXGRP ? 0 : S_IRWXG) | (dir->mode & S_IXOTH ? 0 : S_IRWXO);
}

static seqfs_status walk_directory(descent *self, const holding *directory, const dir_trail *above, const char *real,
                                   seqfs_error *error);

static seqfs_status visit(source_walk *self, archive_source visited, seqfs_error *error) {
    seqfs_status status = self->visit(self->context, &visited, error);
    seq_archive_close(visited.archive);
    return status;
}

/* A run of plain files can be long, and nothing else tells of it. */
static void show_search(descent *self, uint64_t plain_files) {
    if (plain_files || self->plain_files)
        context_show_search(self->walk->options->context, self->plain_files = plain_files);
}

/* For an archive or a directory, whose name `path` ends with. */
static seqfs_status enter(descent *self, found_entry *found, const dir_trail *above, const char *real,
                          seqfs_error *error) {
    buffer_printf(&self->path, "%s", found->kind == ENTRY_DIRECTORY ? "/" : "");
    TRY(buffer_check(&self->path, error));
    if (found->kind == ENTRY_DIRECTORY)
        return walk_directory(self, &found->held, above, real, error);
    show_search(self, 0);
    const char *path = (const char *)self->path.data;
    return visit(self->walk, (archive_source){STEAL(found->archive), path, path + self->top_size, false, self->denied},
                 error);
}

/* For an archive or a directory. */
static seqfs_status read_entry(descent *self, const entry_search *in, const char *name, found_entry *found,
                               seqfs_error *error) {
    if (name_is_hidden(name) && !self->walk->with_hidden)
        return leave_out(self, in->dir, name, "is a hidden archive");
    if (found->is_index)
        return leave_out(self, in->dir, name, "is the index of the data beside it");
    AUTO_FREE char *real = NULL;
    seqfs_status status = take_way(self, in->dir, name, found->sight.is_link, &real, error);
    if (status == NOT_FOUND)
        return leave_out(self, in->dir, name,
                         found->sight.is_link ? "is a symlink to what is read in its own place"
                                              : "has been read through a symlink");
    TRY(status);
    buffer_printf(&self->path, "%s", name);
    return enter(self, found, in->trail, real, error);
}

static seqfs_status walk_entry(descent *self, const entry_search *in, listed_name *listed, seqfs_error *error) {
    AUTO_FOUND_ENTRY found = {0};
    self->each = archive_options_in_tree(self->walk->options);
    TRY(context_check(in->options->context, error));
    TRY(dir_listing_probe_ahead(in->dir, in->listing, listed, SIZE_MAX, error));
    seqfs_status status = entry_examine(in, listed->name, &found, error);
    TRY(error_is(status, error, ENOENT) ? SEQFS_OK : status);
    note_left_out(self, &found);
    entry_warn_of_prefix(in, listed, &found);
    if (found.is_ordinary && in->dir->storage->has_latency)
        show_search(self, self->plain_files + 1);
    if (found.kind == ENTRY_NOT_SHOWN && !*found.why.message)
        others_name_hidden(in->dir, listed, self->walk->options);
    bool is_read = found.kind == ENTRY_ARCHIVE || found.kind == ENTRY_DIRECTORY;
    return is_read ? read_entry(self, in, listed->name, &found, error) : SEQFS_OK;
}

static seqfs_status walk_directory(descent *self, const holding *directory, const dir_trail *above, const char *real,
                                   seqfs_error *error) {
    dir_trail trail = {above, directory->info.device, directory->info.inode, 0};
    entry_search in = {directory->dir, &trail, &directory->names, &self->each, .rescues = self->walk->rescues};
    size_t size = self->path.size;
    uint32_t denied = self->denied | denied_by(&directory->info);
    FOR_ITEMS (each, &directory->names) {
        self->path.size = size;
        self->denied = denied;
        self->real = real;
        TRY(walk_entry(self, &in, each, error));
    }
    return SEQFS_OK;
}

static bytes directory_of(const char *location) {
    const char *slash = strrchr(location, '/');
    return bytes_of(location, slash ? (size_t)(slash + 1 - location) : 0);
}

/* A name that was given must be an archive or a directory, and may be hidden. */
static seqfs_status examine_given(const entry_search *in, const char *name, found_entry *out, seqfs_error *error) {
    archive_options how = *in->options;
    how.view.field_is_optional = false;
    bool has_listings = in->dir->storage->can_create;
    TRY(holding_find(in->dir, name, &how, has_listings ? SCOPE_IN_TREE : SCOPE_ARCHIVE, &out->held, error));
    out->kind = out->held.kind == HOLDS_NOTHING ? ENTRY_DIRECTORY : ENTRY_ARCHIVE;
    return out->kind == ENTRY_ARCHIVE ? seq_archive_open_held(&out->held, &how, in->rescues, &out->archive, error)
                                      : SEQFS_OK;
}

/* As a shell would have it, each is read even if it is a symlink to another. */
static seqfs_status walk_selected(descent *self, const holding *top, listed_name *selected, seqfs_error *error) {
    self->each = archive_options_in_tree(self->walk->options);
    TRY(context_check(self->each.context, error));
    TRY(dir_listing_probe_ahead(top->dir, &top->names, selected, SIZE_MAX, error));
    listed_name last = *selected;
    last.name += directory_of(last.name).size;
    AUTO_FREE char *way = strndup(selected->name, (size_t)MAX(last.name - selected->name - 1, 0));
    AUTO(io_dir) *parent = way && !*way ? io_dir_ref(top->dir) : NULL;
    if (!parent)
        TRY(way ? io_open_dir(top->dir, way, &parent, error) : fail_memory(error));
    entry_search in = {parent, NULL, &(dir_listing){&last, .count = 1}, &self->each, .rescues = self->walk->rescues};
    AUTO_FOUND_ENTRY found = {0};
    TRY((last.is_given ? examine_given : entry_examine)(&in, last.name, &found, error));
    note_left_out(self, &found);
    if (found.is_index)
        return leave_out(self, parent, last.name, "is the index of the data beside it");
    if (found.kind != ENTRY_ARCHIVE && found.kind != ENTRY_DIRECTORY)
        return SEQFS_OK;
    io_info info = {.mode = ACCESSPERMS};
    if (*way && parent->storage->keeps_modes)
        TRY(io_stat_name(parent, ".", &info, error));
    self->denied = denied_by(&info) | (parent->storage->keeps_modes ? denied_by(&top->info) : 0);
    self->path.size = self->top_size;
    buffer_printf(&self->path, "%s", selected->name);
    tdestroy(STEAL(self->roots), free);
    AUTO_FREE char *real = NULL;
    if (found.kind == ENTRY_DIRECTORY)
        TRY(start_at(self, found.held.dir, &real, error));
    return enter(self, &found, NULL, real, error);
}

seqfs_status sources_walk_tree(source_walk *self, holding *top, const char *path, seqfs_error *error) {
    TRY(holding_list(top, error));
    __attribute__((cleanup(descent_free))) descent down = {.walk = self};
    buffer_printf(&down.path, "%s%s", path, *path && path[strlen(path) - 1] != '/' ? "/" : "");
    down.top_size = down.path.size;
    self->met_tree = true;
    AUTO_FREE char *real = NULL;
    if (!top->selected)
        TRY(start_at(&down, top->dir, &real, error));
    seqfs_status status = top->selected ? SEQFS_OK : walk_directory(&down, top, NULL, NULL, error);
    for (size_t i = 0; top->selected && i < top->names.count && status == SEQFS_OK; i++)
        status = walk_selected(&down, top, &top->names.items[i], error);
    show_search(&down, 0);
    return status;
}

seqfs_status sources_walk(source_walk *self, const char *location, seqfs_error *error) {
    AUTO_ADDRESS address = {0};
    AUTO_HOLDING held = {0};
    TRY(selection_resolve(location, self->options, &address, error));
    TRY(holding_find_at(&address, self->options, SCOPE_ARCHIVE_OR_TREE, &held, error));
    AUTO_FREE char *shown = address.is_pattern ? strndup(location, strlen(location) - strlen(address.name))
                                               : bytes_to_string(shown_part(location));
    if (!shown)
        return fail_memory(error);
    if (held.kind == HOLDS_TREE || (address.is_pattern && !self->options->as_union))
        return sources_walk_tree(self, &held, shown, error);
    archive_source visited = {.path = *shown ? shown : ".", .below = ""};
    TRY(seq_archive_open_held(&held, self->options, self->rescues, &visited.archive, error));
    return visit(self, visited, error);
}

/* Leaves `*dir` NULL unless that is a local directory that can be listed. */
static void list_directory(bytes path, io_dir **dir, dir_listing *names) {
    AUTO_FREE char *text = path.size ? strndup((const char *)path.data, path.size) : strdup(".");
    AUTO_FREE char *real = text && !strchr(text, ':') ? realpath(text, NULL) : NULL;
    AUTO(io_dir) *opened = NULL;
    seqfs_error ignored;
    if (real && io_local_dir(real, &opened, &ignored) == SEQFS_OK &&
        dir_listing_read(opened, names, &ignored) == SEQFS_OK)
        *dir = STEAL(opened);
}

/* NOT_FOUND for anything but a regular file that opens as an archive. */
static seqfs_status walk_listed(source_walk *self, io_dir *dir, const dir_listing *names, const char *location,
                                seqfs_error *error) {
    const char *name = location + directory_of(location).size;
    const listed_name *listed = dir ? dir_listing_find(names, name) : NULL;
    if (!listed || listed->type != S_IFREG || !strcmp(location, "-") || name_is_hidden(name))
        return NOT_FOUND;
    AUTO_FOUND_ENTRY found = {0};
    TRY(entry_examine(&(entry_search){dir, NULL, names, self->options, .rescues = self->rescues}, name, &found, error));
    if (found.kind != ENTRY_ARCHIVE)
        return NOT_FOUND;
    return visit(self, (archive_source){STEAL(found.archive), location, .below = ""}, error);
}

/* What a shell's pattern gives. One listing spares each file the search for its directory and its side files. */
static seqfs_status walk_siblings(source_walk *self, char *const *locations, size_t count, seqfs_error *error) {
    AUTO(io_dir) *dir = NULL;
    AUTO_DIR_LISTING names = {0};
    if (count >= WORTH_A_LISTING)
        list_directory(directory_of(locations[0]), &dir, &names);
    for (size_t i = 0; i < count; i++) {
        seqfs_status status = walk_listed(self, dir, &names, locations[i], error);
        TRY(status == NOT_FOUND ? sources_walk(self, locations[i], error) : status);
    }
    return SEQFS_OK;
}

seqfs_status sources_walk_all(source_walk *self, char *const *locations, size_t count, seqfs_error *error) {
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && bytes_equal(directory_of(locations[end]), directory_of(locations[first])))
            end++;
        TRY(walk_siblings(self, locations + first, end - first, error));
    }
    return SEQFS_OK;
}
