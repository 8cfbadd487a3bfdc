#include "tasks/pack/proof.h"

#include "archive/archive.h"
#include "store/merged.h"
#include "store/store.h"
#include "tasks/pack/gather.h"

#define COMPARED_AT_ONCE (256 * KIB)

typedef struct comparison {
    watched contents;
    source rest;
    buffer piece;
} comparison;

/* SEQFS_END at the first difference. */
static seqfs_status compare_bytes(void *context, bytes stored, seqfs_error *error) {
    comparison *self = context;
    for (; stored.size; stored = bytes_after(stored, COMPARED_AT_ONCE)) {
        bytes next = bytes_first(stored, COMPARED_AT_ONCE);
        buffer_clear(&self->piece);
        TRY(source_append(&self->rest, (size_t)MIN(next.size, self->rest.left), &self->piece, error));
        if (!bytes_equal(next, buffer_bytes(&self->piece)))
            return SEQFS_END;
    }
    return SEQFS_OK;
}

static seqfs_status compare_record(tree *archive, node *record, source contents, standing *out, seqfs_error *error) {
    struct stat stored;
    tree_stat(archive, record, &stored);
    if ((uint64_t)stored.st_size != contents.left)
        return SEQFS_OK;
    comparison self = {.contents = {tree_context(archive), contents, true}};
    self.rest = watched_source(&self.contents);
    seqfs_status status = tree_read_all(archive, record, (sink){compare_bytes, &self}, error);
    buffer_free(&self.piece);
    if (status != SEQFS_OK || self.rest.left)
        return status == SEQFS_END ? SEQFS_OK : status;
    status = tree_record_offset(archive, record, &(uint64_t){0}, error);
    *out = status == SEQFS_OK ? STANDS_STORED : STANDS_UNSAVED;
    return error_is(status, error, ENODATA) ? SEQFS_OK : status;
}

static seqfs_status compare_symlink(store *archive, bytes key, const batch_item *file, standing *out,
                                    seqfs_error *error) {
    STORE_READING(archive);
    AUTO_STORE_CURSOR at = store_cursor_of(archive);
    TRY(store_cursor_find(&at, (entry_id){key, OCCURRENCE_SYMLINK}, error));
    const store_item *found = store_cursor_item(&at);
    *out = !found ? STANDS_MISSING : found->pending ? STANDS_UNSAVED : STANDS_DIFFERENT;
    if (*out != STANDS_DIFFERENT)
        return SEQFS_OK;
    parser in = parser_of(found->attributes);
    bytes target = {0};
    attributes_take(&in, found->id, &(attributes){0}, &target);
    if (!in.failed && S_ISLNK(file->item.attributes.mode) && bytes_is(target, file->target))
        *out = STANDS_STORED;
    return SEQFS_OK;
}

seqfs_status proof_compare(tree *archive, const manifest *files, batch_item *file, io_info *seen, seqfs_error *error) {
    bytes key = buffer_bytes(&file->key);
    AUTO(io_file) *opened = NULL;
    source contents = {0};
    standing found;
    file->standing = STANDS_UNKNOWN;
    TRY(compare_symlink(tree_store(archive), key, file, &found, error));
    for (int64_t position = 0; found != STANDS_STORED;) {
        node *record;
        seqfs_status status = tree_find_key(archive, key, &position, &record, error);
        if (status == SEQFS_END)
            break;
        TRY(status);
        found = found == STANDS_MISSING ? STANDS_DIFFERENT : found;
        if (!opened && S_ISREG(file->item.attributes.mode))
            status = manifest_open(files, &file->item, batch_item_place(file), &opened, seen, &contents, error);
        if (opened && status == SEQFS_OK)
            status = compare_record(archive, record, contents, &found, error);
        tree_release(archive, record, 1);
        TRY(status);
    }
    file->standing = found;
    return SEQFS_OK;
}

unsigned proof_width(tree *archive, const manifest *files) {
    bool has_latency = (files->top && files->top->storage->has_latency) ||
                       (archive && store_layout(tree_store(archive))->dir->storage->has_latency);
    return has_latency ? io_width(true) : pool_core_count();
}

typedef struct prover {
    tree *archive;
    manifest *files;
    uint64_t proven;
} prover;

static seqfs_status prove_item(void *context, batch_item *file, seqfs_error *error) {
    const prover *self = context;
    seqfs_status status = proof_compare(self->archive, self->files, file, &(io_info){0}, error);
    if (status != SEQFS_OK)
        error_prefix(error, "%s: cannot be compared", quote(bytes_of_string(file->path)).text);
    return context_go_on(tree_context(self->archive), status, error);
}

static seqfs_status prove_batch(void *context, batch *items, seqfs_error *error) {
    static const char *const faults[STANDS_STORED + 1] = {[STANDS_MISSING] = "is missing from",
                                                          [STANDS_UNSAVED] = "is still pending in the journal of",
                                                          [STANDS_DIFFERENT] = "differs in"};
    prover *self = context;
    TRY(batch_each(items, proof_width(self->archive, self->files), prove_item, self, error));
    FOR_ITEMS (each, items) {
        self->proven += each->standing == STANDS_STORED;
        if (faults[each->standing])
            context_warn(tree_context(self->archive), SEQFS_ERR_INVALID, "%s: %s %s",
                         quote(bytes_of_string(each->path)).text, faults[each->standing], tree_path(self->archive));
    }
    return SEQFS_OK;
}

seqfs_status task_prove(const pack_job *job, uint64_t *proven, seqfs_error *error) {
    AUTO_ADDRESS target = {0};
    AUTO(tree) *archive = NULL;
    AUTO_MANIFEST files = {0};
    archive_options how = *job->options;
    how.read_only = how.unites_tree = true;
    how.view.uses_kept |= how.view.decode;
    how.as_tree = how.view.decode = false;
    how.view.field = NULL;
    TRY(archive_resolve(job->target, &how, &target, error));
    TRY(tree_open_address(&target, &how, &archive, error));
    manifest_rules rules = {job, store_view(tree_store(archive))->keys, .names = tree_names(archive),
                            .only_compares = true, .context = how.context};
    TRY(gather(&files, &rules, &target, error));
    prover self = {archive, &files, 0};
    context_begin(how.context, "comparing", 0);
    TRY(batch_walk(&files, prove_batch, &self, error));
    *proven = self.proven;
    return SEQFS_OK;
}
