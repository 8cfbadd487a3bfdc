#include "archive/state/part_journals.h"

#include "base/for_each.h"

void journalled_parts_free(journalled_parts *self) {
    FOR_ITEMS (each, self) {
        io_dir_unref(each->parent);
        free(each->name);
    }
    array_free(self);
}

static int size_of_directory(bytes path) {
    while (path.size && path.data[path.size - 1] != '/')
        path.size--;
    return (int)path.size;
}

typedef struct search {
    const layout *files;
    bool *found;
} search;

static seqfs_status probe_part(void *context, size_t number, seqfs_error *error) {
    const search *self = context;
    const char *data = layout_data_name(self->files, number);
    int directory = size_of_directory(bytes_of_string(data));
    bool is_map = job_part_is_map(data);
    AUTO_FREE char *path =
        string_printf("%.*s%s%s.journal", directory, data, is_map ? "" : ".", is_map ? "" : data + directory);
    if (!path)
        return fail_memory(error);
    AUTO_LAYOUT target = {0};
    if (!is_map)
        TRY(found_or_not(layout_of_link_target(self->files->dir, data, &target, error)));
    io_info info;
    seqfs_status status = target.dir ? io_stat_if_present(target.dir, target.names[FILE_JOURNAL], &info, error)
                                     : io_stat_if_present(self->files->dir, path, &info, error);
    self->found[number] = status == SEQFS_OK && info.mode;
    return error_is(status, error, ENAMETOOLONG) ? SEQFS_OK : status;
}

static seqfs_status add_part(const layout *files, size_t number, journalled_parts *out, seqfs_error *error) {
    bytes path = job_part_path(layout_data_name(files, number));
    size_t directory = (size_t)size_of_directory(path);
    AUTO_FREE char *parent = strndup((const char *)path.data, directory ? directory - 1 : 0);
    TRY(array_push(out, ((journalled_part){.number = number}), error));
    journalled_part *added = array_last(out);
    added->name = strndup((const char *)path.data + directory, path.size - directory);
    if (!parent || !added->name)
        return fail_memory(error);
    if (directory)
        return io_open_dir(files->dir, parent, &added->parent, error);
    added->parent = io_dir_ref(files->dir);
    return SEQFS_OK;
}

seqfs_status journalled_parts_find(const layout *files, journalled_parts *out, seqfs_error *error) {
    /* On a server only a copy of an archive has a journal, and a job's parts are none. */
    if (files->container != CONTAINER_JOB || !(files->is_union || files->dir->storage->can_append))
        return SEQFS_OK;
    size_t count = files->part_names.count;
    AUTO_FREE bool *found = calloc(count, sizeof *found);
    if (!found)
        return fail_memory(error);
    TRY(for_each(count, io_width(files->dir->storage->has_latency), probe_part, &(search){files, found}, error));
    for (size_t i = 0; i < count; i++)
        if (found[i])
            TRY(add_part(files, i, out, error));
    return SEQFS_OK;
}
