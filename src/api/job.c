/* Work that many processes share. */
#include "tasks/job/job.h"

#include "api/task.h"
#include "tasks/pack/pack.h"

seqfs_status seqfs_job_begin(const char *archive, seqfs_job_mode mode, int process, const seqfs_options *options,
                             seqfs_job *out, seqfs_error *error) {
    AUTO_SETTINGS chosen = {0};
    TRY(settings_read(options, &chosen, error));
    TRY(task_job_begin(archive, mode, process, &chosen.how, out, error));
    out->part_size = chosen.request.part_size;
    return SEQFS_OK;
}

seqfs_status seqfs_job_commit(const char *archive, const char *place, const char *const *names, size_t count,
                              const seqfs_options *options, seqfs_result *result, seqfs_error *error) {
    AUTO_TASK self = {0};
    TRY(task_begin(&self, options, result, error));
    job_commit asked = {archive, place, names, count, &self.chosen.how};
    return task_end(&self, task_job_commit(&asked, &self.result.bytes_out, error), error);
}

seqfs_status seqfs_job_abort(const char *archive, const char *place, const seqfs_options *options, seqfs_error *error) {
    AUTO_SETTINGS chosen = {0};
    TRY(settings_read(options, &chosen, error));
    return task_job_abort(archive, place, &chosen.how, error);
}

seqfs_status seqfs_list_source(const char *from, const char *archive, const char *const *directories, size_t count,
                               const seqfs_options *options, seqfs_pack_visit visit, void *context,
                               seqfs_error *error) {
    AUTO_SETTINGS chosen = {0};
    TRY(settings_read(options, &chosen, error));
    pack_job *job = &chosen.pack;
    job->source = io_local_path(from);
    job->target = archive;
    job->options = &chosen.how;
    return task_survey(job, directories, count, visit, context, error);
}
