#include "archive/address/selection.h"

#include "archive/address/holding.h"
#include "archive/address/pattern.h"
#include "base/shown.h"
#include "io/local.h"

/* The path of an address. A web server has no listings, and ? starts its query. */
static const char *path_of(const char *location) {
    if (!strncasecmp(location, "http", strlen("http")) && io_is_remote(location))
        return "";
    return io_is_remote(location) ? strchrnul(strstr(location, "://") + strlen("://"), '/') : location;
}

/* Where the first name=value directory of a local path starts. NULL without one, and if ".." leads out again. */
static const char *find_partitions(const char *location) {
    const char *path = io_local_path(location);
    const char *start = io_is_remote(location) ? NULL : strchr(path, '=');
    while (start && start > path && start[-1] != '/')
        start--;
    return start && !strstr(start, "/..") ? start : NULL;
}

/* Moves on from a directory to a name in it, which is taken as it is. */
static seqfs_status descend(io_address *self, bytes name, seqfs_error *error) {
    if (strcmp(self->name, ".") != 0) {
        AUTO(io_dir) *dir = NULL;
        TRY(io_open_dir(self->parent, self->name, &dir, error));
        SWAP(self->parent, dir);
    }
    free(self->name);
    free(self->path);
    self->name = bytes_to_string(name);
    self->path = string_printf("%s/%.*s", strcmp(self->parent->path, "/") ? self->parent->path : "", (int)name.size,
                               (const char *)name.data);
    return self->name && self->path ? SEQFS_OK : fail_memory(error);
}

static char *directory_before(const char *location, const char *rest) {
    return rest > location ? strndup(location, (size_t)(rest - location)) : strdup(".");
}

/* As archive_resolve, but with `keeps_partitions` those stay in the path as they were typed, symlinks or not. */
static seqfs_status resolve_name(const char *location, const archive_options *how, io_address *out,
                                 seqfs_error *error) {
    TRY(archive_resolve(location, how, out, error));
    const char *typed = how->keeps_partitions ? find_partitions(location) : NULL;
    if (!typed)
        return SEQFS_OK;
    io_address_free(out);
    AUTO_FREE char *before = directory_before(location, typed);
    TRY(before ? archive_resolve(before, how, out, error) : fail_memory(error));
    for (bytes rest = bytes_of_string(typed); rest.size;) {
        bytes name = bytes_take_item(&rest, '/');
        if (name.size && !bytes_is(name, "."))
            TRY(descend(out, name, error));
    }
    return SEQFS_OK;
}

seqfs_status selection_resolve(const char *location, const archive_options *how, io_address *out, seqfs_error *error) {
    const char *pattern = location[shown_part(location).size] ? NULL : pattern_start(path_of(location));
    seqfs_status status = resolve_name(location, how, out, error);
    if (pattern && status == SEQFS_OK)
        status = io_stat_name(out->parent, out->name, &(io_info){0}, error);
    if (!pattern || !(error_is(status, error, ENOENT) || error_is(status, error, ENAMETOOLONG)))
        return status;
    io_address_free(out);
    AUTO_FREE char *before = directory_before(location, pattern);
    TRY(before ? resolve_name(before, how, out, error) : fail_memory(error));
    out->is_pattern = true;
    return descend(out, bytes_of_string(pattern), error);
}

/* The size of the longest start of `path`, up to `size`, that is a directory above `other` too. Its slash counts. */
static size_t shared_size(const char *path, size_t size, const char *other) {
    size_t shared = 0;
    for (size_t i = 0; i < size && path[i] == other[i]; i++)
        if (path[i] == '/')
            shared = i + 1;
    return shared;
}

/* The directory of the first `size` bytes of the address's path. */
static seqfs_status open_above(const io_address *address, size_t size, io_dir **out, seqfs_error *error) {
    io_dir *parent = address->parent;
    if (parent->storage->has_system_paths) {
        AUTO_FREE char *path = strndup(address->path, MAX(size - 1, 1));
        return path ? io_local_dir(path, out, error) : fail_memory(error);
    }
    AUTO_BUFFER way = {0};
    buffer_printf(&way, ".");
    for (size_t i = size - 1; i < strlen(parent->path); i++)
        if (parent->path[i] == '/')
            buffer_printf(&way, "/..");
    TRY(buffer_check(&way, error));
    return io_open_dir(parent, (const char *)way.data, out, error);
}

static const char *query_of(const char *location) {
    return location + shown_part(location).size;
}

seqfs_status selection_open(const char *const *locations, size_t count, const archive_options *how, seq_archive **out,
                            seqfs_error *error) {
    if (!count)
        return fail(error, SEQFS_ERR_INVALID, "the list of archives is empty");
    AUTO_ADDRESS first = {0};
    __attribute__((cleanup(name_list_free))) name_list paths = {0};
    TRY(selection_resolve(locations[0], how, &first, error));
    TRY(name_list_add(&paths, bytes_of_string(first.path), error));
    size_t server = *first.path == '/' ? 0 : (size_t)(strchrnul(strstr(first.path, "://") + 3, '/') - first.path);
    size_t shared = shared_size(first.path, strlen(first.parent->path) + 1, first.path);
    for (size_t i = 1; i < count; i++) {
        AUTO_ADDRESS next = {0};
        TRY(selection_resolve(locations[i], how, &next, error));
        shared = shared_size(first.path, MIN(shared, strlen(next.parent->path) + 1), next.path);
        if (shared <= server || strcmp(query_of(locations[0]), query_of(locations[i])) != 0)
            return fail(error, SEQFS_ERR_UNSUPPORTED,
                        "%s: is not reached as %s is\nthe archives of a list must share a disk, bucket or server, and "
                        "any query",
                        next.path, first.path);
        TRY(name_list_add(&paths, bytes_of_string(next.path), error));
    }
    FOR_ITEMS (each, &paths)
        memmove(*each, *each + shared, strlen(*each + shared) + 1);
    AUTO(io_dir) *top = NULL;
    AUTO_HOLDING held = {0};
    TRY(open_above(&first, shared, &top, error));
    TRY(holding_select(top, paths.items, count, how, &held, error));
    return seq_archive_open_held(&held, how, false, out, error);
}
