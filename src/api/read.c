/* Looking at files and directories by path. */
#include "api/path.h"
#include "base/array.h"

#define BATCH_SIZE 256

seqfs_info info_of_node(tree *files, const node *file) {
    struct stat found;
    tree_stat(files, file, &found);
    return (seqfs_info){.size = (uint64_t)found.st_size,
                        .mtime = found.st_mtim.tv_sec,
                        .mtime_nanoseconds = (uint32_t)found.st_mtim.tv_nsec,
                        .mode = found.st_mode,
                        .uid = found.st_uid,
                        .gid = found.st_gid};
}

seqfs_status seqfs_stat(seqfs_archive *archive, const char *path, seqfs_info *out, seqfs_error *error) {
    AUTO_TARGET file = {0};
    TRY(target_find(archive, path, &file, error));
    *out = info_of_node(file.files, file.found);
    return SEQFS_OK;
}

seqfs_status seqfs_read(seqfs_archive *archive, const char *path, uint64_t offset, void *to, size_t *count,
                        seqfs_error *error) {
    AUTO_TARGET file = {0};
    TRY(target_find(archive, path, &file, error));
    return path_explain(tree_read(file.files, file.found, offset, to, count, error), path, error);
}

typedef struct listed {
    char name[NAME_LIMIT + 1];
    seqfs_info info;
} listed;

/* The tree is locked while it lists. Entries are handed over in batches, so that the caller may change it. */
typedef struct listing {
    tree *files;
    ARRAY(listed) batch;
    buffer next_key;
    int64_t next_occurrence;
} listing;

static void listing_free(listing *self) {
    array_free(&self->batch);
    buffer_free(&self->next_key);
}

static seqfs_status add_to_batch(void *context, tree_entry *item, seqfs_error *error) {
    listing *self = context;
    listed copy = {.info = info_of_node(self->files, item->node)};
    bytes_copy(copy.name, item->name);
    TRY(array_push(&self->batch, copy, error));
    if (self->batch.count < BATCH_SIZE)
        return SEQFS_OK;
    self->next_occurrence = item->next.occurrence;
    TRY(buffer_set(&self->next_key, item->next.key, error));
    return SEQFS_END;
}

/* Whether there is more to list. */
static bool hand_over(const listing *self, seqfs_visit visit, void *context) {
    FOR_ITEMS (each, &self->batch)
        if (visit(context, each->name, &each->info))
            return false;
    return self->batch.count == BATCH_SIZE;
}

static seqfs_status list(const target *dir, seqfs_visit visit, void *context, seqfs_error *error) {
    __attribute__((cleanup(listing_free))) listing self = {.files = dir->files};
    seqfs_error last = {.status = SEQFS_OK}; /* apart from `error`, which the visitor may be using too */
    do {
        tree_position next = {buffer_bytes(&self.next_key), self.next_occurrence};
        const tree_position *from = self.batch.count ? &next : NULL;
        self.batch.count = 0;
        seqfs_status status = tree_list(self.files, dir->found, from, add_to_batch, &self, error);
        if (status == SEQFS_ERR_DAMAGED)
            last = *error;
        else
            TRY(status);
    } while (hand_over(&self, visit, context));
    TRY(error_repeat(&last, error));
    return path_check_complete(dir->files, dir->found, error);
}

seqfs_status seqfs_list(seqfs_archive *archive, const char *path, seqfs_visit visit, void *context,
                        seqfs_error *error) {
    AUTO_TARGET dir = {0};
    TRY(target_find(archive, path, &dir, error));
    return path_explain(list(&dir, visit, context, error), path, error);
}
