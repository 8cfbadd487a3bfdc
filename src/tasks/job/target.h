/* The directory that a job writes to, under its lease. */
#pragma once

#include "archive/files.h"
#include "store/commit/parts.h"
#include "store/transaction/staging.h"
#include "tasks/job/job.h"

/* A staging's note is the job's mode, and this if the directory was made for it. */
#define MADE_DIRECTORY 0x10

typedef struct job_target {
    archive_options how; /* with nothing decoded */
    io_address address;
    lease *lease;
    staging staging;

    /* From job_target_examine: */
    holding held;
    work_path first_data; /* empty unless it holds an archive */
    io_info like;         /* of that file; zeroed if it has no mode */
    seq_archive *old;     /* NULL unless the job appends to one */
    part_rules rules;
} job_target;

/* `self` is zeroed. Free it after a failure too. */
RESULT job_target_resolve(job_target *self, const char *archive, const archive_options *how, seqfs_error *error);
void job_target_free(job_target *self);
#define AUTO_JOB_TARGET __attribute__((cleanup(job_target_free))) job_target

RESULT job_target_lock(job_target *self, seqfs_error *error);
/* The same, and sets `staging`. NOT_FOUND when that has ended. */
RESULT job_target_find(job_target *self, const char *place, seqfs_error *error);

/* Refuses what such a job cannot write to. */
RESULT job_target_examine(job_target *self, seqfs_job_mode mode, seqfs_error *error);

/* Removes what is left of a staging that has ended, and then the directory if it was made for nothing. It gives up the
 * lease. */
RESULT job_target_tidy(job_target *self, seqfs_error *error);
