/* Verifying any number of archives, with a verdict on each. */
#include "tasks/verify/verify.h"
#include "api/sources.h"
#include "api/task.h"
#include "tasks/pack/pack.h"

typedef struct review {
    task *work;

    /* The current archive, which as a stream takes many visits: */
    char *path; /* NULL when there is none */
    char *real_path;
    seqfs_verdict verdict;
} review;

static void end_archive(review *self) {
    const seqfs_options *given = &self->work->chosen.given;
    seqfs_result *result = &self->work->result;
    if (self->path && self->real_path) {
        result->archives++;
        result->bad_archives += !self->verdict.is_sound;
        result->records += self->verdict.records;
        if (given->verified)
            given->verified(given->warn_context, &self->verdict);
    }
    free(STEAL(self->path));
    free(STEAL(self->real_path));
}

static seqfs_status verify_source(void *context, archive_source *visited, seqfs_error *error) {
    review *self = context;
    const settings *chosen = &self->work->chosen;
    if (!visited->continues) {
        end_archive(self);
        self->path = strdup(visited->path);
        self->real_path = strdup(archive_summary(visited->archive)->path);
        self->verdict = (seqfs_verdict){self->path, self->real_path, 0, .is_sound = true};
        if (!self->path || !self->real_path)
            return fail_memory(error);
    }
    uint64_t records;
    bool is_sound;
    TRY(context_go_on(chosen->how.context, task_verify(visited->archive, &records, &is_sound, error), error));
    self->verdict.records += records;
    self->verdict.is_sound = self->verdict.is_sound && is_sound;
    if (!settings_mean_input(chosen, visited->path))
        end_archive(self);
    return SEQFS_OK;
}

static seqfs_status prove(task *work, const char *location, seqfs_error *error) {
    pack_job *job = &work->chosen.pack;
    job->source = io_local_path(work->chosen.against);
    job->target = location;
    job->options = &work->chosen.how;
    job->removes_source = false;
    work->chosen.how.credentials.does_without_ranges = false;
    return task_prove(job, &work->result.sources, error);
}

seqfs_status seqfs_verify(const char *const *locations, size_t count, const seqfs_options *options,
                          seqfs_result *result, seqfs_error *error) {
    AUTO_TASK work = {0};
    TRY(task_begin(&work, options, result, error));
    if (!count)
        return fail(error, SEQFS_ERR_INVALID, "there is nothing to verify");
    if (work.chosen.against && count != 1)
        return fail(error, SEQFS_ERR_INVALID, "just one archive can be held against a source");
    if (work.chosen.against)
        TRY(settings_spool_input(&work.chosen, locations, count, error));
    work.chosen.how.credentials.does_without_ranges = true;
    TRY(settings_require_matches(&work.chosen, locations, count, error));
    review self = {.work = &work};
    source_walk walk = {&work.chosen.how, .rescues = true, .with_hidden = true, .visit = verify_source,
                        .context = &self};
    seqfs_status status = sources_visit(&work.chosen, locations, count, &walk, error);
    self.verdict.is_sound = self.verdict.is_sound && status == SEQFS_OK;
    end_archive(&self);
    work.result.archives += walk.unread;
    work.result.bad_archives += walk.unread;
    work.result.met_tree = walk.met_tree;
    if (status == SEQFS_OK && work.chosen.against && work.result.archives > walk.unread)
        status = prove(&work, locations[0], error);
    else if (status == SEQFS_OK && work.chosen.against)
        status = fail(error, SEQFS_ERR_INVALID, "nothing is compared with the source");
    return task_end(&work, status, error);
}
