#include "tasks/pack/gather.h"

#include "archive/address/listing.h"
#include "base/advice.h"
#include "base/array.h"
#include "base/for_each.h"
#include "io/lines.h"

#define BATCH_SIZE 1000

typedef struct listed_file {
    char *path;
    io_info info;       /* of what a list names, only once the storage has been asked */
    bool is_on_the_way; /* to one that a list names */
    bool is_being_written;
} listed_file;

typedef struct gatherer {
    manifest *into;
    ARRAY(listed_file) waiting; /* until the storage has been asked, for many at once, whether they are whole */
    io_dir *dir;                /* that is being listed */
    buffer path;                /* its path, with a slash after it unless it is empty; or the last that a list gave */
} gatherer;

static void drop_waiting(gatherer *self) {
    FOR_ITEMS (file, &self->waiting)
        free(file->path);
    array_free(&self->waiting);
}

static void gatherer_free(gatherer *self) {
    drop_waiting(self);
    buffer_free(&self->path);
}

static uint64_t objects_of(const io_info *info) {
    return 1 + (info->block_size ? (info->size + info->block_size - 1) / info->block_size : 0);
}

static seqfs_status push(gatherer *self, bytes path, io_info info, bool is_on_the_way, seqfs_error *error) {
    TRY(array_push(&self->waiting, ((listed_file){bytes_to_string(path), info, is_on_the_way, false}), error));
    return array_last(&self->waiting)->path ? SEQFS_OK : fail_memory(error);
}

/* A pack that removes its sources asks for their writers later. */
static seqfs_status ask_storage(void *context, size_t index, seqfs_error *error) {
    const gatherer *self = context;
    const manifest *into = self->into;
    listed_file *file = &self->waiting.items[index];
    if (into->rules.job->list)
        TRY(io_stat_name(into->top, *file->path ? file->path : ".", &file->info, error));
    if (!S_ISREG(file->info.mode) || name_ends_with(file->path, UNFINISHED_COPY) || into->rules.job->removes_source)
        return SEQFS_OK;
    return io_is_being_written(into->top, file->path, &file->info, &file->is_being_written, error);
}

static seqfs_status leave_out(const manifest *into, seqfs_status status, bytes path, const char *why) {
    bool is_fault = !into->rules.only_compares && !into->rules.job->removes_source;
    context_warn(into->rules.context, is_fault ? status : SEQFS_OK, "%s: is left out, since it is %s", quote(path).text,
                 why);
    return SEQFS_OK;
}

static seqfs_status add(manifest *into, const listed_file *file, seqfs_error *error) {
    const io_info *info = &file->info;
    bytes path = bytes_of_string(file->path);
    if (S_ISLNK(info->mode) && !file->is_on_the_way)
        return leave_out(into, SEQFS_OK, path, "a symlink on HDFS");
    if (S_ISREG(info->mode) && name_ends_with(file->path, UNFINISHED_COPY))
        return leave_out(into, SEQFS_ERR_DAMAGED, path, "a copy that Hadoop has not finished");
    if (file->is_being_written)
        return leave_out(into, SEQFS_ERR_DAMAGED, path, "still open for writing");
    audience_add(into->rules.audience, info, path.size ? path : bytes_of_string(into->top->path));
    if (file->is_on_the_way)
        return SEQFS_OK;
    manifest_item item = {{.mode = info->mode, .uid = info->uid, .gid = info->gid, .owner = info->owner},
                          .size = info->size,
                          .identity = manifest_identity(info->device, info->inode),
                          .path = path};
    manifest_set_times(&item.attributes, info->mtime);
    into->namenode_objects += objects_of(info);
    TRY(manifest_admit(into, path, &(bool){false}, error));
    return manifest_add(into, &item, error);
}

static seqfs_status add_waiting(gatherer *self, seqfs_error *error) {
    bool asks = self->into->rules.job->list || self->into->top->storage->sizes_may_lag;
    TRY(for_each(self->waiting.count, io_width(asks), ask_storage, self, error));
    FOR_ITEMS (file, &self->waiting)
        TRY(add(self->into, file, error));
    drop_waiting(self);
    return SEQFS_OK;
}

static seqfs_status take_child(void *context, const char *name, const io_info *info, seqfs_error *error) {
    gatherer *self = context;
    io_dir *dir = self->dir;
    io_info same_name = {0};
    if (dir->storage->names_may_clash && S_ISREG(info->mode) && !info->size)
        TRY(io_stat_if_present(dir, name, &same_name, error));
    if (S_ISDIR(same_name.mode)) /* which the object only marks */
        return SEQFS_OK;
    size_t base = self->path.size;
    buffer_put_string(&self->path, name);
    TRY(buffer_check(&self->path, error));
    bool admitted;
    TRY(manifest_admit(self->into, buffer_bytes(&self->path), &admitted, error));
    if (admitted)
        TRY(push(self, buffer_bytes(&self->path), *info, false, error));
    if (admitted && S_ISDIR(info->mode)) {
        AUTO(io_dir) *below = NULL;
        TRY(io_open_dir(dir, name, &below, error));
        buffer_put_u8(&self->path, '/');
        self->dir = below;
        TRY(io_list(below, take_child, self, error));
        self->dir = dir;
    }
    self->path.size = base;
    return self->waiting.count < BATCH_SIZE ? SEQFS_OK : add_waiting(self, error);
}

static seqfs_status take_directory(gatherer *self, seqfs_error *error) {
    io_info info;
    TRY(io_stat_name(self->dir, ".", &info, error));
    TRY(push(self, bytes_of("", 0), info, false, error));
    return io_list(self->dir, take_child, self, error);
}

/* The audience knows the directories on the way to the last path. */
static seqfs_status take_line(gatherer *self, bytes path, seqfs_error *error) {
    manifest *into = self->into;
    bool admitted;
    if (bytes_find(path, bytes_of("", 1)) < path.size)
        return fail(error, SEQFS_ERR_INVALID, "it holds a NUL byte" ADVISE_NUL_LIST);
    if (path.data[0] == '/' || bytes_find(path, bytes_of_string("://")) < path.size)
        return fail(error, SEQFS_ERR_INVALID, "%s: does not lead from the source, as it must for a remote one",
                    quote(path).text);
    TRY(manifest_admit(into, path, &admitted, error));
    if (!admitted)
        return SEQFS_OK;
    path = buffer_bytes(&into->name);
    for (size_t size = 1; into->rules.audience && into->top->storage->keeps_modes && size < path.size; size++)
        if (path.data[size] == '/' && !bytes_start_with(buffer_bytes(&self->path), bytes_first(path, size + 1)))
            TRY(push(self, bytes_first(path, size), (io_info){0}, true, error));
    TRY(push(self, path, (io_info){0}, false, error));
    return buffer_set(&self->path, path, error);
}

static seqfs_status take_list(gatherer *self, seqfs_error *error) {
    const manifest_rules *rules = &self->into->rules;
    AUTO_LINES lines = {0};
    TRY(lines_open(rules->job->list, rules->job->list_ends_with_nul, rules->context, &lines, error));
    if (rules->audience)
        TRY(push(self, bytes_of("", 0), (io_info){0}, true, error));
    seqfs_status status;
    for (bytes line; (status = lines_next(&lines, &line, error)) == SEQFS_OK;) {
        if (take_line(self, line, error) != SEQFS_OK)
            return error_prefix(error, "%s, entry %zu", lines.name, lines.number);
        if (self->waiting.count >= BATCH_SIZE)
            TRY(add_waiting(self, error));
    }
    return status == SEQFS_END ? SEQFS_OK : status;
}

seqfs_status gather_remote(manifest *into, seqfs_error *error) {
    __attribute__((cleanup(gatherer_free))) gatherer self = {into, .dir = into->top};
    TRY((into->rules.job->list ? take_list : take_directory)(&self, error));
    return add_waiting(&self, error);
}

typedef struct tally {
    io_dir *dir;
    uint64_t *count;
} tally;

static seqfs_status count_child(void *context, const char *name, const io_info *info, seqfs_error *error) {
    const tally *self = context;
    *self->count += objects_of(info);
    if (!S_ISDIR(info->mode))
        return SEQFS_OK;
    AUTO(io_dir) *below = NULL;
    TRY(io_open_dir(self->dir, name, &below, error));
    return io_list(below, count_child, &(tally){below, self->count}, error);
}

seqfs_status count_namenode_objects(io_dir *parent, const char *name, uint64_t *count, seqfs_error *error) {
    io_info info;
    TRY(io_stat_if_present(parent, name, &info, error));
    return info.mode ? count_child(&(tally){parent, count}, name, &info, error) : SEQFS_OK;
}
