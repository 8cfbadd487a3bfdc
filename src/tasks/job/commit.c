/* The end of a job that has succeeded. Parts are moved and never read, unless the archive can only take records. */
#include "archive/scan/reader.h"
#include "base/advice.h"
#include "base/for_each.h"
#include "io/crc_file.h"
#include "io/scratch.h"
#include "store/create/new_store.h"
#include "store/transaction/transaction.h"
#include "tasks/job/target.h"
#include "tasks/joined_attributes.h"
#include "tasks/record_steps.h"

#include <inttypes.h>
#include <sys/stat.h>

#define WINDOW 32             /* archives that are open at once */
#define JOIN_MEMORY (4 * MIB) /* which Spark's driver spends */

typedef struct committer committer;
typedef seqfs_status (*take_archive)(committer *self, const char *name, const seq_archive *from, seqfs_error *error);

struct committer {
    const job_commit *asked;
    job_target target;
    io_dir *stage;
    const char *const *window_names;
    seq_archive *window[WINDOW];
    seq_archive *first;
    uint64_t size;

    /* For parts: */
    transaction *transaction;
    io_file *model; /* on a local disk, the old data */
    uint64_t next_number;
    size_t part_count;
    uint8_t sync[SYNC_SIZE]; /* of one of them */
    uint32_t common_mode;    /* the permissions that all have */

    /* For the attribute store, unless the job appends: */
    joined_attributes *attributes;
    hint_list *hints;
    name_list hinted; /* the paths of the data that those list */
    new_store store;

    record_steps steps; /* for records */
};

static void close_window(committer *self) {
    for (size_t i = 0; i < WINDOW; i++)
        seq_archive_close(STEAL(self->window[i]));
}

static void committer_free(committer *self) {
    close_window(self);
    seq_archive_close(self->first);
    joined_attributes_close(self->attributes);
    hint_list_close(self->hints);
    new_store_free(&self->store);
    name_list_free(&self->hinted);
    io_file_unref(self->model);
    io_dir_unref(self->stage);
    transaction_close(self->transaction);
    job_target_free(&self->target);
}

static seqfs_status open_archive(void *context, size_t index, seqfs_error *error) {
    committer *self = context;
    const char *name = self->window_names[index];
    if (!*name || name_is_hidden(name) || strchr(name, '/'))
        return fail(error, SEQFS_ERR_INVALID, "\"%s\" is not the name of an archive in the job's place",
                    quote(bytes_of_string(name)).text);
    return seq_archive_open_at(self->stage, name, &self->target.how, false, &self->window[index], error);
}

static seqfs_status check_archive(const committer *self, const seq_archive *from, seqfs_error *error) {
    const seq_archive *model = self->target.old ? self->target.old : self->first;
    TRY(archives_check_same_classes(model, from, error));
    for (int of_keys = 0; of_keys <= 1; of_keys++)
        if (formats_differ_in_schema(&archive_part(model, 0)->data.header.format,
                                     &archive_part(from, 0)->data.header.format, of_keys))
            return fail(error, SEQFS_ERR_INVALID, "%s: the new %ss have another schema", self->target.address.path,
                        of_keys ? "key" : "value");
    AUTO(runfile) *stored = NULL;
    if (self->target.old && snapshot_has_attrs(&from->snapshot))
        TRY(attribute_store_of(&from->snapshot, &stored, error));
    if (runfile_runs(stored).count)
        return fail(error, SEQFS_ERR_UNSUPPORTED, "%s: has attributes, which a job cannot append", from->layout.path);
    return SEQFS_OK;
}

static seqfs_status take_each(committer *self, take_archive take, seqfs_error *error) {
    const job_commit *asked = self->asked;
    for (size_t done = 0; done < asked->count; done += WINDOW, close_window(self)) {
        size_t count = MIN(asked->count - done, WINDOW);
        self->window_names = asked->names + done;
        TRY(for_each(count, io_width(self->stage->storage->has_latency), open_archive, self, error));
        for (size_t i = 0; i < count; i++) {
            const seq_archive *from = self->window[i];
            if (!self->first)
                self->first = STEAL(self->window[i]);
            TRY(context_check(self->target.how.context, error));
            TRY(check_archive(self, from, error));
            TRY(take(self, self->window_names[i], from, error));
        }
    }
    return SEQFS_OK;
}

/* ---- Parts ---- */

/* What comes is as readable as what was there. */
static seqfs_status copy_access(committer *self, const char *staged, seqfs_error *error) {
    io_info like = self->target.like;
    io_info made;
    if (!like.mode)
        return SEQFS_OK;
    if (self->model) {
        AUTO(io_file) *file = NULL;
        TRY(io_open_if_present(self->stage, staged, IO_NO_SYMLINK, &file, error));
        return file ? io_copy_access(file, self->model, error) : SEQFS_OK;
    }
    TRY(io_stat_if_present(self->stage, staged, &made, error));
    if (!made.mode ||
        (made.mode == like.mode && made.group == like.group && made.has_access_list == like.has_access_list))
        return SEQFS_OK;
    like.mtime = made.mtime;
    like.mode = like.has_access_list || made.has_access_list ? io_mode_for_other_group(like.mode) : like.mode;
    return io_restore(self->stage, staged, &like, error);
}

static seqfs_status create_side_file(void *context, const char *name, io_file **out, seqfs_error *error) {
    committer *self = context;
    const io_info *like = &self->target.like;
    unsigned withheld = io_flags_for_mode(self->common_mode) | (self->common_mode & S_IWGRP ? 0U : IO_NO_GROUP_WRITE) |
                        (self->common_mode & S_IWOTH ? 0U : IO_NO_OTHERS_WRITE);
    TRY(io_open(self->stage, name, IO_CREATE | (like->mode ? IO_PRIVATE : withheld), out, error));
    if (like->mode)
        TRY(self->model ? io_copy_access(*out, self->model, error) : io_set_access(*out, like, error));
    return self->stage->storage->drops_idle_uploads ? io_hold_back(out, error) : SEQFS_OK;
}

/* A name that a part has had is never used again. */
static seqfs_status name_part(committer *self, buffer *out, seqfs_error *error) {
    uint64_t number = self->next_number++;
    if (self->part_count++ == PART_LIMIT)
        return fail(error, SEQFS_ERR_INVALID, "%s: would get over %d parts" ADVISE_LARGER_PARTS,
                    self->target.address.path, PART_LIMIT);
    if (self->target.old)
        return part_name_for_addition(number, out, error);
    work_path plain = work_path_of("part-r-%05" PRIu64, number);
    if (*self->target.first_data.text)
        return part_name_for_rewrite(bytes_of_string(plain.text), out, error);
    buffer_printf(out, "%s", plain.text);
    return buffer_check(out, error);
}

static seqfs_status adopt_part(committer *self, const char *name, const seq_archive *from, size_t number,
                               bool is_hinted, seqfs_error *error) {
    const part *adopted = archive_part(from, number);
    bytes within =
        from->layout.container == CONTAINER_JOB ? job_part_path(archive_data_name(from, number)) : bytes_of("", 0);
    work_path staged = work_path_of("%s%s%.*s", name, within.size ? "/" : "", (int)within.size, within.data);
    AUTO_BUFFER final = {0};
    TRY(name_part(self, &final, error));
    TRY(copy_access(self, work_path_of("%s%s", staged.text, adopted->is_map ? "/data" : "").text, error));
    if (adopted->is_map)
        TRY(copy_access(self, work_path_of("%s/index", staged.text).text, error));
    if (is_hinted)
        TRY(job_parts_add(&self->hinted, (const char *) final.data, adopted->is_map, error));
    bytes_copy(self->sync, seq_header_sync(&adopted->data.header));
    self->size += adopted->data.size;
    bool has_sums = io_is_checked(adopted->data.io);
    return (has_sums ? transaction_put : transaction_add)(self->transaction, staged.text, (const char *) final.data,
                                                          error);
}

/* `part_count` is 0 if it has no records. `*is_hinted` says whether the hints will list its parts. */
static seqfs_status join_store(committer *self, const seq_archive *from, size_t part_count, bool *is_hinted,
                               seqfs_error *error) {
    const snapshot *files = &from->snapshot;
    if (!self->attributes) {
        TRY(joined_attributes_open(from->options.context, JOIN_MEMORY, &self->attributes, error));
        self->hints = from->options.no_attrs ? NULL : hint_list_open(&archive_part(from, 0)->data.header.format);
    }
    *is_hinted = part_count && hint_list_adopt(self->hints, (hint_source){files->attrs, files->attrs_size},
                                               archive_part(from, 0), part_count);
    if (!snapshot_has_attrs(files))
        return SEQFS_OK;
    AUTO(runfile) *stored = NULL;
    TRY(attribute_store_of(files, &stored, error));
    AUTO_MERGE_CURSOR at = merge_cursor_of(runfile_runs(stored));
    TRY(merge_cursor_rewind(&at, error));
    /* The entries stand in for the records, which are not read. */
    for (const entry *item; (item = merge_cursor_entry(&at));) {
        if (id_is_record(item->id))
            TRY(joined_attributes_add_record(self->attributes, item->id.key, error));
        TRY(merge_cursor_advance(&at, error));
    }
    TRY(merge_cursor_take_damage(&at, error));
    return joined_attributes_end_archive(self->attributes, stored, error);
}

/* It takes the place of any other, even if it would be empty. */
static seqfs_status put_store(committer *self, seqfs_error *error) {
    const runfile *entries;
    attribute_note note = {.sync = bytes_of(self->sync, SYNC_SIZE)};
    self->store = (new_store){
        self->target.how.context, {self->target.rules.size, create_side_file, .context = self}, .is_sliced = true};
    TRY(joined_attributes_finish(self->attributes, &entries, error));
    TRY(new_store_write(&self->store, entries, &note, self->hints, error));
    TRY(transaction_exchange_slices(self->transaction, &self->store.slices, error));
    return self->store.file ? transaction_put(self->transaction, STORE_NAME, STORE_NAME, error)
                            : transaction_remove(self->transaction, STORE_NAME, error);
}

static seqfs_status adopt_archive(committer *self, const char *name, const seq_archive *from, seqfs_error *error) {
    bool is_empty = archive_part_count(from) == 1 && part_is_empty(archive_part(from, 0));
    size_t count = is_empty ? 0 : archive_part_count(from);
    bool is_hinted = false;
    self->common_mode &= archive_part(from, 0)->data.info.mode;
    if (!self->target.old)
        TRY(join_store(self, from, count, &is_hinted, error));
    for (size_t i = 0; i < count; i++)
        TRY(adopt_part(self, name, from, i, is_hinted, error));
    return SEQFS_OK;
}

static seqfs_status put_side_file(committer *self, const char *name, uint64_t part_size, seqfs_error *error) {
    TRY(job_file_make(create_side_file, self, name, part_size, error));
    return transaction_put(self->transaction, name, name, error);
}

/* A part that was once written by itself has a store of its own. */
static seqfs_status remove_old(committer *self, seqfs_error *error) {
    FOR_ITEMS (each, transaction_names(self->transaction)) {
        const char *name = each->name;
        bool is_own_store = name[0] == '.' && name_is_of_part(name + 1) && name_ends_with(name, ".attrs");
        if (name_is_of_part(name) || is_own_store || (self->target.held.kind == HOLDS_MAP && name_is_of_map(name)))
            TRY(transaction_remove(self->transaction, name, error));
    }
    return SEQFS_OK;
}

static void seal_hints(const committer *self) {
    hint_seal seal = {0};
    if (!self->store.has_hints || self->stage->storage->has_latency)
        return;
    FOR_ITEMS (each, &self->hinted)
        hint_seal_add_name(&seal, lease_dir(self->target.lease), *each);
    hint_seal_write(&seal, (hint_source){self->store.file, self->store.size});
}

static seqfs_status stage_parts(committer *self, seqfs_error *error) {
    job_target *target = &self->target;
    TRY(transaction_begin_staged(target->lease, &target->staging, &self->transaction, error));
    if (target->like.mode && self->stage->storage->has_system_paths)
        TRY(io_open(lease_dir(target->lease), target->first_data.text, IO_READ, &self->model, error));
    self->next_number = target->old ? parts_count_added(&target->old->layout.part_names) : 0;
    TRY(take_each(self, adopt_archive, error));
    if (!target->old) {
        if (!self->first)
            return fail(error, SEQFS_ERR_INVALID, "%s: the job has written no archive", target->address.path);
        if (!self->part_count) /* an archive without records still has its classes */
            TRY(adopt_part(self, self->asked->names[0], self->first, 0, false, error));
        TRY(put_store(self, error));
        TRY(remove_old(self, error));
    }
    if (target->rules.size_is_news)
        TRY(put_side_file(self, PART_SIZE_NAME, target->rules.size, error));
    return target->old ? SEQFS_OK : put_side_file(self, SUCCESS_NAME, 0, error);
}

static seqfs_status commit_parts(committer *self, seqfs_job_mode mode, seqfs_error *error) {
    TRY(stage_parts(self, error));
    TRY(transaction_commit(self->transaction, error));
    seal_hints(self);
    TRY(transaction_finish(self->transaction, error));
    if (mode != SEQFS_JOB_APPEND) /* what those would write is superseded */
        IGNORE(staging_end_earlier(self->target.lease, &self->target.staging, &(seqfs_error){0}));
    return SEQFS_OK;
}

/* ---- Records ---- */

static seqfs_status copy_records(committer *self, const char *name, const seq_archive *from, seqfs_error *error) {
    (void)name;
    AUTO(reader) *records = NULL;
    AUTO_BUFFER value = {0};
    TRY(reader_open(from, NULL, &records, error));
    seqfs_status status;
    for (archive_record each; (status = reader_next(records, &each, error)) == SEQFS_OK; buffer_clear(&value)) {
        TRY(source_append(&each.value, (size_t)each.value.left, &value, error));
        TRY(record_steps_add(&self->steps, each.key, buffer_bytes(&value), &(bool){false}, error));
    }
    self->size += archive_summary(from)->size;
    return status == SEQFS_END ? SEQFS_OK : status;
}

/* That commit takes the lease by itself, and the mark guards the stage meanwhile. */
static seqfs_status commit_records(committer *self, seqfs_error *error) {
    archive_options how = *self->asked->options;
    how.no_attrs = true;
    lease_close(STEAL(self->target.lease));
    TRY(record_steps_open(&self->steps, &self->target.address, &how, &(archive_request){0}, error));
    TRY(take_each(self, copy_records, error));
    return record_steps_commit(&self->steps, &(seqfs_result){0}, error);
}

static seqfs_status commit(committer *self, seqfs_error *error) {
    job_target *target = &self->target;
    TRY(job_target_resolve(target, self->asked->archive, self->asked->options, error));
    seqfs_status status = job_target_find(target, self->asked->place, error);
    if (status == NOT_FOUND)
        return fail(error, SEQFS_ERR_CONFLICT,
                    "%s: the job has ended already, or a later one has replaced the archive, or it took over a week",
                    target->address.path);
    TRY(status);
    seqfs_job_mode mode = (seqfs_job_mode)(target->staging.note & ~(uint64_t)MADE_DIRECTORY);
    TRY(job_target_examine(target, mode, error));
    TRY(io_open_dir(lease_dir(target->lease), self->asked->place, &self->stage, error));
    return target->rules.partitioning == PARTITION_FREE ? commit_parts(self, mode, error) : commit_records(self, error);
}

/* The job ends whatever the outcome. What this cannot remove is left to the next writer. */
static void end_job(committer *self) {
    job_target *target = &self->target;
    seqfs_error ignored;
    record_steps_free(&self->steps);
    transaction_close(STEAL(self->transaction));
    if (*target->staging.id && (target->lease || job_target_lock(target, &ignored) == SEQFS_OK) &&
        staging_end(target->lease, &target->staging, &ignored) == SEQFS_OK)
        IGNORE(job_target_tidy(target, &ignored));
}

seqfs_status task_job_commit(const job_commit *asked, uint64_t *size, seqfs_error *error) {
    __attribute__((cleanup(committer_free))) committer self = {asked, .common_mode = ALLPERMS};
    seqfs_status status = commit(&self, error);
    end_job(&self);
    *size = self.size;
    return status;
}
