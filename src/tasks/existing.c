#include "tasks/existing.h"

#include "archive/address/layout.h"
#include "archive/archive.h"
#include "store/transaction/lease.h"

seqfs_status existing_open(const io_address *address, const archive_options *how, tree **out, seqfs_error *error) {
    seqfs_status status;
    for (unsigned pauses = 0; (status = tree_open_address(address, how, out, error)) == SEQFS_ERR_BUSY;)
        TRY(lease_wait(address->parent, address->path, how->context, &pauses, error));
    return status;
}

seqfs_status existing_open_for_bulk(const io_address *address, const archive_options *how, const archive_request *asked,
                                    tree **out, seqfs_error *error) {
    archive_options writing = *how;
    writing.view.uses_kept |= how->view.decode;
    writing.read_only = writing.view.decode = false;
    writing.view.field = NULL;
    writing.must_write = true;
    AUTO(tree) *files = NULL;
    TRY(existing_open(address, &writing, &files, error));
    if (!tree_store(files))
        return fail_as(error, EROFS, "%s: cannot be changed, since it is a tree of archives\nname one of them",
                       address->path);
    if (!tree_is_writable(files))
        return fail_as(error, EROFS, "%s: cannot be changed, since it is read-only", tree_path(files));
    TRY(tree_check_request(files, asked, error));
    TRY(tree_commit(files, false, error));
    *out = STEAL(files);
    return SEQFS_OK;
}

/* NOT_FOUND if there is none, or a local archive has been moved since the commit that succeeded. */
static seqfs_status find_journal(const io_address *address, const archive_options *how, seqfs_error *error) {
    AUTO_LAYOUT files = {0};
    AUTO(io_file) *left = NULL;
    bool is_remote = !address->parent->storage->can_append;
    seqfs_status status = layout_open(address->parent, address->name, how, &files, error);
    if (status != SEQFS_OK)
        return is_remote ? status : NOT_FOUND;
    if (is_remote)
        TRY(layout_keep_journal_here(&files, error));
    TRY(layout_open_side_file(&files, FILE_JOURNAL, IO_READ, &left, error));
    return left ? SEQFS_OK : NOT_FOUND;
}

seqfs_status task_save_journal(const char *location, const archive_options *how, seqfs_error *error) {
    AUTO_ADDRESS address = {0};
    seqfs_status status = archive_resolve(location, how, &address, error);
    if (status != SEQFS_OK)
        return strstr(location, "://") ? status : SEQFS_OK;
    if ((status = find_journal(&address, how, error)) != SEQFS_OK)
        return found_or_not(status);
    AUTO(tree) *recovered = NULL;
    archive_options writing = *how;
    writing.must_write = true;
    status = tree_open(address.parent, address.name, &writing, &recovered, error);
    if (status == SEQFS_ERR_BUSY) /* the journal is the next writer's */
        return SEQFS_OK;
    TRY(status);
    return tree_commit(recovered, true, error);
}
