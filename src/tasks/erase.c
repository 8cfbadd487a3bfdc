#include "tasks/erase.h"

#include "archive/archive.h"
#include "base/advice.h"
#include "io/lines.h"
#include "store/merged.h"
#include "tasks/record_steps.h"
#include "tree/paths.h"

/* Where records are lost, some of the directory's may be among them, and would stay. */
static seqfs_status remove_below(record_steps *steps, bytes prefix, seqfs_error *error) {
    AUTO_STORE_CURSOR at = store_cursor_of(tree_store(steps->files));
    TRY(store_cursor_seek(&at, (entry_id){prefix, OCCURRENCE_SYMLINK}, WHILE_PREFIX, prefix, error));
    while (store_cursor_item(&at)) {
        TRY(record_steps_remove(steps, at.item.id, error));
        TRY(context_check(tree_context(steps->files), error));
        TRY(store_cursor_advance(&at, error));
    }
    return store_cursor_damage(&at) ? fail(error, SEQFS_ERR_DAMAGED, "%s", store_cursor_damage(&at)) : SEQFS_OK;
}

static seqfs_status remove_node(const erase_job *job, record_steps *steps, const node *found, seqfs_error *error) {
    STORE_READING(tree_store(steps->files));
    if (found == tree_root(steps->files))
        return fail_as(error, EINVAL, "the top cannot be removed");
    if (!S_ISDIR(node_type(found)))
        return record_steps_remove(steps, node_id(found), error);
    return job->is_recursive ? remove_below(steps, node_id(found).key, error)
                             : fail_as(error, EISDIR, "is a directory" ADVISE_RECURSIVE);
}

/* No symlink is followed, so that just what is named goes. */
static seqfs_status remove_name(const erase_job *job, record_steps *steps, bytes typed, seqfs_error *error) {
    node *at = tree_root(steps->files);
    seqfs_status status = SEQFS_OK;
    for (bytes rest = typed, name; status == SEQFS_OK && (name = path_take_name(&rest)).size;)
        status = path_step_down(steps->files, &at, name, error);
    if (status == SEQFS_OK && typed.size && typed.data[typed.size - 1] == '/' && S_ISREG(node_type(at)))
        status = fail_as(error, ENOTDIR, "not a directory");
    if (status == SEQFS_OK)
        status = remove_node(job, steps, at, error);
    tree_release(steps->files, at, 1);
    return path_blame(status, steps->files, typed, error);
}

static seqfs_status remove_names(const erase_job *job, record_steps *steps, line_reader *list, seqfs_error *error) {
    for (size_t i = 0; i < job->name_count; i++)
        TRY(remove_name(job, steps, bytes_of_string(job->names[i]), error));
    seqfs_status status = SEQFS_END;
    for (bytes name; job->list && (status = lines_next(list, &name, error)) == SEQFS_OK;)
        TRY(remove_name(job, steps, name, error));
    return status == SEQFS_END ? SEQFS_OK : status;
}

seqfs_status task_erase(const erase_job *job, seqfs_result *out, seqfs_error *error) {
    AUTO_ADDRESS address = {0};
    AUTO_LINES list = {0};
    AUTO_RECORD_STEPS steps = {0};
    if (job->list)
        TRY(lines_open(job->list, job->list_ends_with_nul, job->options->context, &list, error));
    TRY(archive_resolve(job->archive, job->options, &address, error));
    TRY(record_steps_open(&steps, &address, job->options, &(archive_request){0}, error));
    if (remove_names(job, &steps, &list, error) != SEQFS_OK)
        return error_add_line(error, "nothing is removed");
    return record_steps_commit(&steps, out, error);
}
