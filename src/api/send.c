/* Reading that hands all of something to a callback: a file, a key's values, a directory's entries, a list. */
#include "api/path.h"
#include "api/settings.h"
#include "io/lines.h"
#include "tasks/get.h"
#include "tree/paths.h"
#include "tree/traverse.h"

#include <sha2.h>

typedef struct output {
    seqfs_output take;
    void *context;
} output;

static seqfs_status pass_on(void *context, bytes data, seqfs_error *error) {
    const output *to = context;
    return check_answer(to->take(to->context, data), error);
}

static seqfs_status resolve(tree *files, const char *path, bool follow, node **out, seqfs_error *error) {
    if (tree_is_writable(files))
        return fail(error, SEQFS_ERR_INVALID, "this call needs an archive that is open read-only");
    return path_resolve(files, path, follow, out, error);
}

static seqfs_status send_file(tree *files, const char *path, output to, seqfs_error *error) {
    node *file;
    TRY(resolve(files, path, true, &file, error));
    seqfs_status status = tree_read_all(files, file, (sink){pass_on, &to}, error);
    tree_release(files, file, 1);
    return status;
}

seqfs_status seqfs_send(seqfs_archive *archive, const char *path, seqfs_output take, void *context,
                        seqfs_error *error) {
    return path_blame(send_file(archive->files, path, (output){take, context}, error), archive->files,
                      bytes_of_string(path), error);
}

seqfs_status seqfs_get(seqfs_archive *archive, seqfs_bytes key, seqfs_output take, void *context, seqfs_error *error) {
    return task_get(archive->files, key, take ? &(sink){pass_on, &(output){take, context}} : NULL, error);
}

typedef struct listing {
    tree *files;
    unsigned flags;
    seqfs_entry_visit visit;
    void *context;
} listing;

static seqfs_status hash_bytes(void *state, bytes data, seqfs_error *error) {
    (void)error;
    if (data.size)
        SHA256Update(state, data.data, data.size);
    return SEQFS_OK;
}

static seqfs_status give_entry(void *context, visit *item, seqfs_error *error) {
    const listing *self = context;
    owner_names owner = tree_owner(self->files, item->node);
    seqfs_entry entry = {item->path, info_of_node(self->files, item->node), .user = owner.user, .group = owner.group};
    AUTO_BUFFER link = {0};
    if (self->flags & SEQFS_WITH_TARGETS && S_ISLNK(entry.info.mode))
        TRY(path_read_link(self->files, item->node, &link, error));
    entry.target = buffer_bytes(&link);
    uint8_t digest[SHA256_DIGEST_LENGTH];
    if (self->flags & SEQFS_WITH_SHA256 && S_ISREG(entry.info.mode)) {
        SHA2_CTX state;
        SHA256Init(&state);
        seqfs_status status = tree_read_all(self->files, item->node, (sink){hash_bytes, &state}, error);
        SHA256Final(digest, &state);
        entry.sha256 = bytes_of(digest, status == SEQFS_OK ? sizeof digest : 0);
        TRY(context_go_on(tree_context(self->files), path_blame(status, self->files, item->path, error), error));
    }
    item->descend = self->flags & SEQFS_RECURSIVE && S_ISDIR(entry.info.mode);
    return check_answer(self->visit(self->context, &entry), error);
}

seqfs_status seqfs_traverse(seqfs_archive *archive, const char *path, unsigned flags, seqfs_entry_visit visit_entry,
                            void *context, seqfs_error *error) {
    TRY(check_flags(flags, SEQFS_RECURSIVE | SEQFS_WITH_TARGETS | SEQFS_WITH_SHA256, error));
    listing self = {archive->files, flags, visit_entry, context};
    visit item = {.path = bytes_of_string(path)};
    TRY(path_blame(resolve(self.files, path, false, &item.node, error), self.files, item.path, error));
    seqfs_status status = S_ISDIR(tree_mode(self.files, item.node))
                              ? traverse(self.files, item.node, &(visitor){give_entry, NULL, &self}, error)
                              : give_entry(&self, &item, error);
    tree_release(self.files, item.node, 1);
    return status;
}

seqfs_status seqfs_read_list(const seqfs_options *options, seqfs_output take, void *context, seqfs_error *error) {
    AUTO_SETTINGS chosen = {0};
    TRY(settings_read(options, &chosen, error));
    if (!chosen.pack.list)
        return SEQFS_OK;
    AUTO_LINES list = {0};
    TRY(lines_open(chosen.pack.list, chosen.pack.list_ends_with_nul, chosen.how.context, &list, error));
    seqfs_status status;
    for (bytes line; (status = lines_next(&list, &line, error)) == SEQFS_OK;)
        TRY(check_answer(take(context, line), error));
    return status == SEQFS_END ? SEQFS_OK : status;
}
