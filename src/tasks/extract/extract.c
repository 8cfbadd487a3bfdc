#include "tasks/extract/destinations.h"

#include "archive/address/selection.h"
#include "archive/archive.h"
#include "tasks/libarchive.h"
#include "tree/paths.h"

static void selections_free(selections *all) {
    FOR_ITEMS (each, all)
        buffer_free(each);
    array_free(all);
}

static int compare_selections(const void *a, const void *b) {
    return bytes_compare(buffer_bytes(a), buffer_bytes(b));
}

static seqfs_status add_selection(tree *files, const char *typed, selections *all, seqfs_error *error) {
    AUTO_BUFFER names = {0};
    node *at = tree_root(files);
    bytes rest = bytes_of_string(typed);
    for (bytes name; (name = path_take_name(&rest)).size;) {
        TRY(path_step_down(files, &at, name, error));
        buffer_put(&names, name);
        buffer_put_u8(&names, 0);
    }
    tree_release(files, at, 1);
    TRY(buffer_check(&names, error));
    TRY(array_push(all, names, error));
    names = (buffer){0};
    return SEQFS_OK;
}

static seqfs_status open_tree(const extract_job *job, tree **out, seqfs_error *error) {
    AUTO_ADDRESS address = {0};
    AUTO(io_file) *journal = NULL;
    if (!job->from_journal) {
        archive_options how = *job->options;
        how.read_only = true;
        TRY(selection_resolve(job->from, job->options, &address, error));
        return tree_open_address(&address, &how, out, error);
    }
    TRY(archive_resolve(job->from, job->options, &address, error));
    TRY(io_open(address.parent, address.name, IO_READ, &journal, error));
    return tree_open_journal(journal, job->options, out, error);
}

/* Each of the job's paths that does not exist is a fault. */
static seqfs_status select_paths(const extract_job *job, tree *files, selections *chosen, seqfs_error *error) {
    for (size_t i = 0; i < job->path_count; i++) {
        seqfs_status status = add_selection(files, job->paths[i], chosen, error);
        context_note_fault(tree_context(files), path_blame(status, files, bytes_of_string(job->paths[i]), error),
                           error);
    }
    array_sort(chosen, compare_selections);
    return job->path_count ? SEQFS_OK : add_selection(files, "", chosen, error);
}

typedef struct selection_walk {
    tree *files;
    const visitor *with;
    size_t entered; /* directories of the path before that have not been left */
} selection_walk;

static void leave_to(selection_walk *self, size_t depth) {
    for (; self->entered > depth; self->entered--)
        self->with->leave(self->with->context);
}

static size_t count_common(bytes before, bytes names) {
    size_t common = 0;
    while (before.size && names.size && bytes_equal(bytes_take_item(&before, 0), bytes_take_item(&names, 0)))
        common++;
    return common;
}

static seqfs_status walk_selection(selection_walk *self, bytes names, seqfs_error *error) {
    visit item = {.node = tree_root(self->files), .descend = true};
    seqfs_status status = SEQFS_OK;
    for (size_t depth = 0; names.size && item.descend && status == SEQFS_OK; depth++) {
        item.name = bytes_take_item(&names, 0);
        TRY(path_step_down(self->files, &item.node, item.name, error));
        if ((item.descend = depth < self->entered))
            continue;
        status = self->with->enter(self->with->context, &item, error);
        self->entered += item.descend;
    }
    if (item.descend && status == SEQFS_OK)
        status = traverse(self->files, item.node, self->with, error);
    if (!item.keep)
        tree_release(self->files, item.node, 1);
    return status;
}

seqfs_status selections_walk(tree *files, const selections *chosen, const visitor *with, seqfs_error *error) {
    selection_walk self = {files, with, 0};
    bytes before = {0};
    for (size_t i = 0; i < chosen->count; i++) {
        bytes names = buffer_bytes(&chosen->items[i]);
        if (i > 0 && bytes_start_with(names, before))
            continue;
        leave_to(&self, count_common(before, names));
        TRY(walk_selection(&self, names, error));
        before = names;
    }
    return SEQFS_OK;
}

seqfs_status task_extract(const extract_job *job, seqfs_error *error) {
    AUTO_ADDRESS remote = {0};
    AUTO(tree) *files = NULL;
    __attribute__((cleanup(selections_free))) selections chosen = {0};
    bool is_remote = !job->as_tar && io_is_remote(job->to);
    if (job->as_tar)
        TRY(libarchive_load(error));
    TRY(is_remote ? archive_resolve(job->to, job->options, &remote, error) : io_require_path(job->to, error));
    if (is_remote && !remote.parent->storage->can_create)
        return fail_as(error, EROFS, "%s: nothing can be written to %s", remote.path, remote.parent->storage->name);
    TRY(open_tree(job, &files, error));
    TRY(select_paths(job, files, &chosen, error));
    if (chosen.count == 0)
        return SEQFS_OK;
    return is_remote ? extract_to_remote(job, &remote, files, &chosen, error)
                     : (job->as_tar ? extract_to_tar : extract_to_directory)(job, files, &chosen, error);
}
