/* Lists a source for a job of many processes. */
#include "archive/address/holding.h"
#include "archive/archive.h"
#include "tasks/pack/gather.h"

typedef struct survey {
    manifest *rules;
    seqfs_pack_visit visit;
    void *context;
    const char *path; /* of `dir` */
    io_dir *dir;
} survey;

static seqfs_status visit_name(void *context, const char *name, const io_info *listed, seqfs_error *error) {
    survey *self = context;
    bool admitted;
    AUTO_FREE char *child = string_printf("%s%s%s", self->path, *self->path ? "/" : "", name);
    if (!child)
        return fail_memory(error);
    TRY(manifest_admit(self->rules, bytes_of_string(child), &admitted, error));
    if (!admitted)
        return SEQFS_OK;
    if (!*self->path && !strcmp(name, HAR_MASTER_INDEX))
        return fail(error, SEQFS_ERR_UNSUPPORTED, "%s: is a Hadoop archive (HAR), which only one process can pack",
                    self->dir->path);
    io_sight seen = {.info = *listed};
    seqfs_status status = self->dir->storage->has_latency ? SEQFS_OK : io_inspect(self->dir, name, 0, &seen, error);
    if (seen.is_link)
        seen.info = (io_info){S_IFLNK, .size = 0};
    else
        TRY(status);
    bool is_directory = S_ISDIR(seen.info.mode);
    if (self->visit(self->context, child, is_directory, is_directory ? 0 : seen.info.size))
        return fail_as(error, ECANCELED, "the listing was stopped");
    return SEQFS_OK;
}

seqfs_status task_survey(const pack_job *job, const char *const *directories, size_t count, seqfs_pack_visit visit,
                         void *context, seqfs_error *error) {
    AUTO_MANIFEST rules = {0};
    AUTO_ADDRESS archive = {0};
    TRY(archive_resolve(job->target, job->options, &archive, error));
    TRY(manifest_start(&rules, &(manifest_rules){job, .context = job->options->context}, error));
    TRY(gather_open_top(&rules, &archive, error));
    for (size_t i = 0; i < count; i++) {
        AUTO(io_dir) *dir = NULL;
        TRY(io_open_dir(rules.top, *directories[i] ? directories[i] : ".", &dir, error));
        survey self = {&rules, visit, context, directories[i], dir};
        TRY((dir->storage->has_latency ? io_list : io_list_names)(self.dir, visit_name, &self, error));
    }
    return SEQFS_OK;
}
