#include "tasks/pack/pack.h"

#include "archive/archive.h"
#include "base/advice.h"
#include "tasks/existing.h"
#include "tasks/new_archive.h"
#include "tasks/pack/drain.h"
#include "tasks/pack/gather.h"
#include "tasks/pack/write.h"

typedef struct packer {
    const pack_job *job;
    io_address target;

    io_info own_files[FILE_COUNT + 1];
    bool appends;
    bool is_lone_map;
    drain drain;
    manifest_rules rules;
    manifest files;
    seqfs_result totals;
    new_archive planned;
    audience audience; /* of that */
    bool has_gathered; /* for that */
    tree *existing;
} packer;

static void packer_free(packer *self) {
    manifest_free(&self->files);
    tree_close(self->existing);
    new_archive_close(&self->planned);
    io_address_free(&self->target);
    drain_free(&self->drain);
}

/* SEQFS_END if that leaves nothing to pack. */
static seqfs_status sift(packer *self, seqfs_error *error) {
    if (!self->job->removes_source)
        return SEQFS_OK;
    TRY(drain_sift(&self->drain, &self->files, self->existing, error));
    return self->drain.file_count ? SEQFS_OK : SEQFS_END;
}

static seqfs_status note_own(packer *self, io_dir *dir, const char *name, seqfs_error *error) {
    io_info *next = &self->own_files[self->rules.own_file_count];
    TRY(io_stat_if_present(dir, name, next, error));
    self->rules.own_file_count += next->mode && dir->storage->has_system_paths;
    return SEQFS_OK;
}

static seqfs_status note_own_files(packer *self, const layout *files, seqfs_error *error) {
    for (size_t i = 0; i < FILE_COUNT; i++)
        if (files->names[i])
            TRY(note_own(self, files->dir, files->names[i], error));
    return SEQFS_OK;
}

static void use_view(packer *self, const view *seen, name_view names) {
    self->rules.keys = seen->keys;
    self->rules.values = seen->values;
    self->rules.names = names;
}

static seqfs_status check_order_can_be_kept(const packer *self, container kind, seqfs_error *error) {
    if (!self->job->keeps_order || kind == CONTAINER_SEQUENCE)
        return SEQFS_OK;
    return fail(error, SEQFS_ERR_INVALID, "%s: a MapFile is sorted by key, so keeping the order needs a SequenceFile",
                self->target.path);
}

static seqfs_status pack_into_new(packer *self, seqfs_error *error) {
    const io_address *target = &self->target;
    const archive_spec *spec = &self->planned.spec;
    archive_request asked = *self->job->request;
    container kind;
    if (self->job->keeps_order && spec_names_container(&asked, target->name, &kind))
        TRY(check_order_can_be_kept(self, kind, error));
    else if (self->job->keeps_order)
        asked.format = "seq";
    seqfs_status status = new_archive_plan(&self->planned, target, &asked, self->job->options, error);
    if (error_is(status, error, EEXIST) && !self->appends)
        error_add(error, ADVISE_APPEND);
    TRY(status);
    use_view(self, &self->planned.view, view_names(&self->planned.view));
    AUTO_LAYOUT stale = {0}; /* the side files of an earlier SequenceFile of this name */
    TRY(layout_of_sequence_file(target->parent, target->name, &stale, error));
    if (target->parent->storage->has_system_paths)
        TRY(note_own_files(self, &stale, error));
    TRY(audience_start(&self->audience, target, error));
    self->rules.audience = &self->audience;
    TRY(gather(&self->files, &self->rules, target, error));
    self->has_gathered = true;
    TRY(sift(self, error));
    TRY(pack_new(&self->files, self->appends, target, &self->planned, &self->totals, error));
    self->is_lone_map = spec->container == CONTAINER_MAP && !spec->parts;
    audience_explain(&self->audience, target, spec->context);
    return SEQFS_OK;
}

/* The files were given their keys for an archive that another process then made first. */
static seqfs_status check_same_keys(const packer *self, store *archive, seqfs_error *error) {
    bytes key_class = table_part(store_table(archive), 0)->data.header.format.key_class;
    if (bytes_equal(key_class, self->planned.spec.format.key_class) && tree_names(self->existing) == self->rules.names)
        return SEQFS_OK;
    return fail_as(error, EEXIST, "%s: was made meanwhile by another process, with other keys\ntry again",
                   self->target.path);
}

static seqfs_status pack_into_existing(packer *self, seqfs_error *error) {
    const pack_job *job = self->job;
    self->totals = (seqfs_result){0}; /* of a new archive that came too late */
    TRY(existing_open_for_bulk(&self->target, job->options, job->request, &self->existing, error));
    store *archive = tree_store(self->existing);
    const layout *files = store_layout(archive);
    self->is_lone_map = files->container == CONTAINER_MAP;
    TRY(check_order_can_be_kept(self, store_part_container(archive), error));
    if (job->removes_source) /* the writer before may have taken files, and left a receipt */
        TRY(drain_read_receipts(&self->drain, error));
    if (job->removes_source && !job->list && self->has_gathered) {
        manifest_free(&self->files);
        self->files = (manifest){0};
        self->rules.audience = NULL;
        self->has_gathered = false;
    }
    if (self->has_gathered)
        TRY(check_same_keys(self, archive, error));
    use_view(self, store_view(archive), tree_names(self->existing));
    if (self->has_gathered) {
        record_writer_close(STEAL(self->planned.records));
        self->files.rules = self->rules;
        self->files.stops_at_access_list = false;
    } else {
        self->rules.own_file_count = 0;
        TRY(note_own(self, self->target.parent, self->target.name, error));
        TRY(note_own_files(self, files, error));
        TRY(gather(&self->files, &self->rules, &self->target, error));
    }
    TRY(sift(self, error));
    return pack_append(&self->files, archive, &self->totals, error);
}

static seqfs_status pack_into_target(packer *self, seqfs_error *error) {
    bool missing;
    TRY(archive_is_missing(&self->target, &missing, error));
    if (!self->appends || missing) {
        TRY(note_own(self, self->target.parent, self->target.name, error));
        seqfs_status status = pack_into_new(self, error);
        if (!self->appends || !error_is(status, error, EEXIST) ||
            archive_is_missing(&self->target, &missing, &(seqfs_error){0}) != SEQFS_OK || missing)
            return status;
    }
    return pack_into_existing(self, error);
}

/* What is read back must come from the storage, and so the archive is opened anew. */
static seqfs_status reopen(packer *self, seqfs_error *error) {
    record_writer_close(STEAL(self->planned.records));
    tree_close(STEAL(self->existing));
    archive_options how = *self->job->options;
    how.part_size = 0;
    return existing_open_for_bulk(&self->target, &how, &(archive_request){0}, &self->existing, error);
}

static seqfs_status pack_and_remove(packer *self, seqfs_error *error) {
    seqfs_status status = drain_start(&self->drain, self->job, &self->target, error);
    if (status != SEQFS_OK)
        return status == SEQFS_END ? SEQFS_OK : status;
    self->appends = self->appends || self->drain.receipts.has_own; /* the killed run may have made it */
    status = pack_into_target(self, error);
    if (status == SEQFS_END)
        return drain_finish(&self->drain, &self->files, self->existing, error);
    bool missing;
    seqfs_error ignored;
    if (status != SEQFS_OK) {
        if (*self->drain.receipts.written && !io_is_outage(self->target.parent, status, error) &&
            !error_is(status, error, EINPROGRESS) &&
            archive_is_missing(&self->target, &missing, &ignored) == SEQFS_OK &&
            (missing || reopen(self, &ignored) == SEQFS_OK))
            drain_abandon(&self->drain, missing ? NULL : self->existing);
        return status;
    }
    if (reopen(self, error) != SEQFS_OK || drain_finish(&self->drain, &self->files, self->existing, error) != SEQFS_OK)
        context_note_fault(self->rules.context,
                           error_add_line(error, "the files are packed; the next run removes those that are left"),
                           error);
    return SEQFS_OK;
}

static seqfs_status count_objects(const io_address *target, uint64_t *count, seqfs_error *error) {
    if (!target->parent->storage->has_namenode)
        return SEQFS_OK;
    AUTO_LAYOUT files = {0};
    TRY(layout_of_sequence_file(target->parent, target->name, &files, error));
    TRY(count_namenode_objects(files.dir, files.names[FILE_DATA], count, error));
    return count_namenode_objects(files.dir, files.names[FILE_ATTRS], count, error);
}

seqfs_status task_pack(const pack_job *job, seqfs_result *out, seqfs_error *error) {
    __attribute__((cleanup(packer_free)))
    packer self = {.job = job, .appends = job->append, .rules = {job, .context = job->options->context}};
    self.rules.own_files = self.own_files;
    TRY(archive_resolve(job->target, job->options, &self.target, error));
    TRY((job->removes_source ? pack_and_remove : pack_into_target)(&self, error));
    bool is_from_hdfs = self.files.top && self.files.top->storage->has_namenode && self.totals.records;
    *out = self.totals;
    out->sources = self.drain.removal.count;
    out->source_objects = job->counts_objects && is_from_hdfs ? self.files.namenode_objects : 0;
    out->is_remote_map = self.is_lone_map && self.target.parent->storage->has_latency;
    return out->source_objects ? count_objects(&self.target, &out->archive_objects, error) : SEQFS_OK;
}
