/* The tasks that make an archive or take one apart. */
#include "api/task.h"
#include "tasks/copy.h"
#include "tasks/existing.h"

seqfs_status seqfs_pack(const char *from, const char *archive, const seqfs_options *options, seqfs_result *result,
                        seqfs_error *error) {
    AUTO_TASK self = {0};
    TRY(task_begin(&self, options, result, error));
    settings *chosen = &self.chosen;
    pack_job *job = &chosen->pack;
    chosen->how.read_only = false;
    chosen->how.view.uses_kept = true;
    if (chosen->pack.append)
        TRY(settings_require_matches(chosen, &archive, 1, error));
    job->source = io_local_path(from);
    job->target = archive;
    job->options = &chosen->how;
    job->request = &chosen->request;
    job->counts_objects = result;
    return task_end(&self, task_pack(job, &self.result, error), error);
}

seqfs_status seqfs_import(const char *input, const char *archive, const seqfs_options *options, seqfs_result *result,
                          seqfs_error *error) {
    AUTO_TASK self = {0};
    TRY(task_begin(&self, options, result, error));
    settings *chosen = &self.chosen;
    chosen->how.view.uses_kept = true;
    import_job job = {input, archive, chosen->pack.append, chosen->import.is_tsv, &chosen->how, &chosen->request};
    return task_end(&self, task_import(&job, &self.result, error), error);
}

seqfs_status seqfs_erase(const char *archive, const char *const *names, size_t name_count, const seqfs_options *options,
                         seqfs_result *result, seqfs_error *error) {
    AUTO_TASK self = {0};
    TRY(task_begin(&self, options, result, error));
    const settings *chosen = &self.chosen;
    erase_job job = {
        archive,     names, name_count, chosen->pack.list, chosen->pack.list_ends_with_nul, chosen->erase.is_recursive,
        &chosen->how};
    return task_end(&self, task_erase(&job, &self.result, error), error);
}

seqfs_status seqfs_extract(const char *archive, const char *directory, const char *const *paths, size_t path_count,
                           const seqfs_options *options, seqfs_result *result, seqfs_error *error) {
    AUTO_TASK self = {0};
    TRY(task_begin(&self, options, result, error));
    settings *chosen = &self.chosen;
    if (!directory == !chosen->tar)
        return fail(error, SEQFS_ERR_INVALID, "files are extracted either into a directory or into a tar file");
    TRY(settings_spool_input(chosen, &archive, 1, error));
    TRY(settings_require_matches(chosen, &archive, 1, error));
    extract_job *job = &chosen->extract;
    job->from = archive;
    job->to = directory ? directory : chosen->tar;
    job->as_tar = !directory;
    job->paths = (char *const *)paths;
    job->path_count = path_count;
    job->umask = io_umask();
    job->options = &chosen->how;
    job->totals = &self.result;
    return task_end(&self, task_extract(job, error), error);
}

static seqfs_status copy(__typeof__(task_convert) *run, copy_job job, const seqfs_options *options,
                         seqfs_result *result, seqfs_error *error) {
    AUTO_TASK self = {0};
    TRY(task_begin(&self, options, result, error));
    settings *chosen = &self.chosen;
    if (!job.source_count)
        return fail(error, SEQFS_ERR_INVALID, "there is nothing to convert");
    TRY(settings_spool_input(chosen, (const char *const *)job.sources, job.source_count, error));
    chosen->how.view.decode = false; /* records are copied as they are stored */
    chosen->how.view.field = NULL;
    TRY(settings_require_matches(chosen, (const char *const *)job.sources, job.source_count, error));
    job.options = &chosen->how;
    job.request = &chosen->request;
    job.lost = chosen->given.lost;
    job.context = chosen->given.warn_context;
    return task_end(&self, run(&job, &self.result, error), error);
}

seqfs_status seqfs_convert(const char *const *sources, size_t count, const char *archive, const seqfs_options *options,
                           seqfs_result *result, seqfs_error *error) {
    return copy(task_convert, (copy_job){(char *const *)sources, count, .to = archive}, options, result, error);
}

seqfs_status seqfs_repair(const char *damaged, const char *archive, const seqfs_options *options, seqfs_result *result,
                          seqfs_error *error) {
    return copy(task_repair, (copy_job){(char *const *)&damaged, 1, .to = archive}, options, result, error);
}

seqfs_status seqfs_recover(const char *archive, const seqfs_options *options, seqfs_error *error) {
    AUTO_SETTINGS chosen = {0};
    TRY(settings_read(options, &chosen, error));
    chosen.how.read_only = false;
    return task_save_journal(archive, &chosen.how, error);
}
