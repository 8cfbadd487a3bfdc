#include "tasks/copy.h"

#include "archive/address/job_parts.h"
#include "archive/address/sources.h"
#include "base/advice.h"
#include "base/array.h"
#include "io/crc_file.h"
#include "store/commit/parts.h"
#include "tasks/privacy.h"
#include "tasks/rewrite.h"
#include "tasks/verify/checks.h"

#include <sys/stat.h>

typedef struct copier {
    const copy_job *job;
    bool repairs;
    io_address to;
    seq_archive *first; /* the spec and the view are its */
    archive_spec spec;
    io_info like;           /* the owner and the permissions of the copy's files */
    io_info directory;      /* of the last source that is one */
    ARRAY(part_spec) each;  /* for a copy part by part */
    ARRAY(buffer) metadata; /* that the formats point into */
    loss_list losses;
    rewriter rewriter;

    /* A later pass opens the sources again, and does so silently until it gets beyond those that have been admitted. */
    archive_options reading;
    seqfs_context *silent;
    uint32_t visited;
    uint32_t admitted;
} copier;

static void copier_free(copier *self) {
    rewriter_free(&self->rewriter);
    losses_free(&self->losses);
    seq_archive_close(self->first);
    context_unref(self->silent);
    io_address_free(&self->to);
    FOR_ITEMS (each, &self->metadata)
        buffer_free(each);
    array_free(&self->metadata);
    array_free(&self->each);
}
#define AUTO_COPIER __attribute__((cleanup(copier_free))) copier

static seqfs_status spec_like(copier *self, const part *old, archive_spec *out, seqfs_error *error) {
    TRY(array_push(&self->metadata, (buffer){0}, error));
    return spec_for_copy(self->job->request, self->job->options, self->to.name, &old->data.header.format,
                         array_last(&self->metadata), out, error);
}

/* A lost part becomes an empty one, since Hadoop finds a key's part by the number of parts. */
static seqfs_status keep_parts(copier *self, seqfs_error *error) {
    const part *next = snapshot_part(&self->first->snapshot);
    for (; self->spec.parts < self->first->job_parts.count; self->spec.parts++) {
        const job_part *old = &self->first->job_parts.items[self->spec.parts];
        archive_spec own = self->spec;
        if (!old->is_lost)
            TRY(spec_like(self, next++, &own, error));
        part_spec made = {job_part_path(old->name), job_part_is_map(old->name) ? CONTAINER_MAP : CONTAINER_SEQUENCE,
                          own.format};
        TRY(array_push(&self->each, made, error));
    }
    self->spec.each = self->each.items;
    return SEQFS_OK;
}

/* So that the copy can take the place of a job that grows. */
static seqfs_status keep_part_size(copier *self, seqfs_error *error) {
    uint64_t size;
    seqfs_status status = part_size_read(self->first->layout.dir, &size, error);
    if (status != SEQFS_OK || !size)
        return status == SEQFS_ERR_DAMAGED ? SEQFS_OK : status;
    self->spec.part_size = size;
    self->spec.parts = !self->repairs;
    self->spec.container = archive_part(self->first, 0)->is_map ? CONTAINER_MAP : CONTAINER_SEQUENCE;
    return SEQFS_OK;
}

static seqfs_status choose_spec(copier *self, seqfs_error *error) {
    const layout *files = &self->first->layout;
    TRY(spec_like(self, archive_part(self->first, 0), &self->spec, error));
    self->like = archive_part(self->first, 0)->data.info;
    self->spec.like = &self->like;
    /* A local, uncompressed join is little more than cat, and a hint takes longer than copying a small record. */
    if (self->rewriter.has_several_sources && self->spec.container == CONTAINER_SEQUENCE &&
        self->spec.format.mode == SEQ_NONE && !self->to.parent->storage->has_latency)
        self->spec.has_hints = false;
    if (files->is_union || spec_names_container(self->job->request, self->to.name, &(container){0}))
        return SEQFS_OK;
    if (files->container == CONTAINER_JOB && !self->rewriter.has_several_sources && !self->spec.parts)
        TRY(keep_part_size(self, error));
    if (!self->repairs)
        return SEQFS_OK;
    if (files->container == CONTAINER_JOB)
        return keep_parts(self, error);
    self->spec.container = files->container;
    return SEQFS_OK;
}

/* Takes from a file's permissions what a directory above it denies, and describes that. */
static seqfs_status narrow_by_directory(io_dir *above, io_info *file, io_info *out, seqfs_error *error) {
    TRY(io_stat_name(above, ".", out, error));
    privacy_discount_acl(out, above->path);
    uint32_t denied = (out->mode & S_IXGRP ? 0 : S_IRWXG) | (out->mode & S_IXOTH ? 0 : S_IRWXO);
    file->mode &= ~(denied | (denied && !io_same_group(file, out) ? S_IRWXG : 0));
    return SEQFS_OK;
}

/* The same for the directory of a MapFile or a job, and for that of a job's first part. */
static seqfs_status narrow_by_directories(const seq_archive *from, io_info *file, io_info *top, seqfs_error *error) {
    const layout *files = &from->layout;
    TRY(narrow_by_directory(files->dir, file, top, error));
    if (!archive_part(from, 0)->is_map)
        return SEQFS_OK;
    AUTO(io_dir) *map = NULL;
    io_info info;
    TRY(io_open_dir(files->dir, files->container == CONTAINER_MAP ? "." : archive_part_summary(from, 0)->name, &map,
                    error));
    TRY(narrow_by_directory(map, file, &info, error));
    TRY(io_stat_if_present(map, "bloom", &info, error));
    if (info.mode)
        context_warn(from->view.context, SEQFS_OK, "%s: its bloom filter is not copied", files->path);
    return SEQFS_OK;
}

/* The copy is open to nobody whom any of its sources keeps out. `denied` is from the directories above this one. */
static seqfs_status narrow_access(copier *self, const seq_archive *from, uint32_t denied, seqfs_error *error) {
    io_info file = archive_part(from, 0)->data.info;
    if (self->like.mode & (S_IRWXG | S_IRWXO))
        privacy_discount_acl(&file, archive_part(from, 0)->data.io->path);
    if (from->layout.container != CONTAINER_SEQUENCE)
        TRY(narrow_by_directories(from, &file, &self->directory, error));
    denied |= ~file.mode & (S_IRWXG | S_IRWXO);
    if (!io_same_group(&file, &self->like)) /* the members of the copy's group are others to this source */
        denied |= (~file.mode & S_IRWXO) << 3;
    self->like.mode &= ~denied;
    return SEQFS_OK;
}

/* The journal may hold the only copy of something, and people remove what they have converted. */
static seqfs_status check_journal(const seq_archive *from, seqfs_error *error) {
    const layout *files = &from->layout;
    bool pending = from->summary.journal == SEQFS_JOURNAL_PENDING;
    if (from->summary.journal == SEQFS_JOURNAL_NONE)
        return SEQFS_OK;
    return fail(error, SEQFS_ERR_PENDING,
                "%s: its journal holds unsaved changes, which the copy would lack%s" ADVISE_PENDING "%s/%s",
                files->path, pending ? ADVISE_COMMIT : "", files->dir->path, files->names[FILE_JOURNAL]);
}

/* The copy has one header for all its records. */
static seqfs_status check_schemas(const copier *self, const seq_archive *from, seqfs_error *error) {
    const view_options *given = &self->job->options->view;
    for (size_t i = 0; i < archive_part_count(from) && !self->spec.each; i++) {
        const seq_file *each = &archive_part(from, i)->data;
        if ((!given->key_schema && formats_differ_in_schema(&self->spec.format, &each->header.format, true)) ||
            (!given->value_schema && formats_differ_in_schema(&self->spec.format, &each->header.format, false)))
            return fail(error, SEQFS_ERR_UNSUPPORTED,
                        "%s: has another schema than %s\nconvert them one by one, or give a schema for all",
                        each->io->path, archive_part(self->first, 0)->data.io->path);
    }
    return SEQFS_OK;
}

/* What is done once for each source, however many passes there are. */
static seqfs_status admit(copier *self, const seq_archive *from, uint32_t denied, seqfs_error *error) {
    seqfs_status status = check_journal(from, error);
    if (status != SEQFS_OK && !self->repairs)
        return status;
    if (status != SEQFS_OK)
        context_warn(from->view.context, SEQFS_OK, "%s", error->message);
    TRY(check_schemas(self, from, error));
    if (!self->admitted)
        TRY(builder_check_place(self->to.parent, self->to.name, &self->spec, error));
    /* Damage that still decodes shows only here, and the copy would hide it for good. */
    for (size_t i = 0; i < archive_part_count(from); i++) {
        io_file *data = archive_part(from, i)->data.io;
        if (crc_file_of(data) && crc_file_of(data)->use != CRC_FOREIGN)
            TRY(check_crc(data, &from->view, error));
    }
    TRY(narrow_access(self, from, denied, error));
    return losses_add_unseen(&self->losses, self->admitted++, from, error);
}

/* An only source is copied at once, in as many passes as that takes. */
static seqfs_status take_first(copier *self, archive_source *visited, seqfs_error *error) {
    self->first = STEAL(visited->archive);
    self->rewriter = (rewriter){{&self->to, &self->spec, .view = &self->first->view},
                                &self->losses,
                                .has_several_sources = self->job->source_count > 1 || *visited->below};
    TRY(choose_spec(self, error));
    TRY(admit(self, self->first, visited->denied, error));
    if (self->rewriter.has_several_sources)
        return rewriter_start_pass(&self->rewriter, 0, error);
    self->rewriter.to.original = self->directory.mode ? &self->directory : NULL;
    seqfs_status status;
    do
        TRY(rewriter_start_pass(&self->rewriter, self->first->summary.size, error));
    while ((status = rewriter_add(&self->rewriter, self->first, error)) == START_OVER);
    return status;
}

/* Each of several sources is copied as it is visited, and START_OVER ends the walk. */
static seqfs_status visit_source(void *context, archive_source *visited, seqfs_error *error) {
    copier *self = context;
    const seq_archive *from = visited->archive;
    TRY(self->first ? archives_check_same_classes(self->first, from, error) : take_first(self, visited, error));
    if (!self->rewriter.has_several_sources)
        return SEQFS_OK;
    uint32_t written_mode = self->like.mode;
    if (self->visited++ == self->admitted)
        TRY(admit(self, from, visited->denied, error));
    if (self->visited == self->admitted)
        self->reading.context = self->job->options->context;
    return self->like.mode == written_mode ? rewriter_add(&self->rewriter, from, error) : START_OVER;
}

static seqfs_status walk_sources(copier *self, seqfs_error *error) {
    const copy_job *job = self->job;
    source_walk walk = {&self->reading, .rescues = true, .visit = visit_source, .context = self};
    seqfs_status status;
    while ((status = sources_walk_all(&walk, job->sources, job->source_count, error)) == START_OVER) {
        if (!self->silent)
            TRY(context_open(DEFAULT_CACHE_SIZE / 4, NULL, &self->silent, error));
        self->reading.context = self->silent;
        self->visited = 0;
        TRY(rewriter_start_pass(&self->rewriter, 0, error));
    }
    if (status == SEQFS_OK && !self->first)
        return fail(error, SEQFS_ERR_UNSUPPORTED, "%s: has no archive below it that can be read", job->sources[0]);
    return status;
}

static seqfs_status finish(copier *self, seqfs_result *out, seqfs_error *error) {
    TRY(rewriter_finish(&self->rewriter, out, error));
    losses_report(&self->losses, self->job);
    return SEQFS_OK;
}

seqfs_status task_convert(const copy_job *job, seqfs_result *out, seqfs_error *error) {
    AUTO_COPIER self = {.job = job, .reading = *job->options};
    self.reading.names_left_out = true;
    self.reading.as_tree = self.reading.as_tree || self.reading.as_union; /* which it joins in any case */
    self.reading.as_union = false;
    TRY(archive_resolve(job->to, job->options, &self.to, error));
    TRY(walk_sources(&self, error));
    return finish(&self, out, error);
}

seqfs_status task_repair(const copy_job *job, seqfs_result *out, seqfs_error *error) {
    AUTO_COPIER self = {.job = job, .repairs = true};
    AUTO_ADDRESS from = {0};
    archive_source visited = {.below = ""};
    TRY(archive_resolve(job->sources[0], job->options, &from, error));
    TRY(archive_resolve(job->to, job->options, &self.to, error));
    TRY(seq_archive_open_at(from.parent, from.name, job->options, true, &visited.archive, error));
    TRY(take_first(&self, &visited, error));
    return finish(&self, out, error);
}
