/* The work of the program's commands, each as one call. `options` and `result` may be NULL.
 *
 * A task goes on after a fault that costs only a record, a file or one of several archives, and tells `warn` of it. It
 * then sets `finished` in its result, and still fails, with one of those faults: SEQFS_ERR_DAMAGED if all were damage.
 * Without `finished`, no archive has been made or changed. A task that is cancelled or interrupted fails with EINTR.
 * Faults and progress are counted in the context, so tasks that run at the same time should not share one. */
#ifndef SEQFS_TASKS_H
#define SEQFS_TASKS_H

#include <seqfs/options.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Set `size`. A task fills in the rest, also when it fails. Later releases add fields only at the end. */
typedef struct seqfs_result {
    size_t size; /* sizeof(seqfs_result) */
    int finished;
    uint64_t damaged; /* faults that it went on after: of stored bytes, */
    uint64_t failed;  /* and of any other kind */

    uint64_t records; /* that were written or erased, or for seqfs_verify can be read */
    uint64_t bytes_in;
    uint64_t bytes_out;

    /* Of seqfs_verify: */
    uint64_t archives;
    uint64_t bad_archives;
    int met_tree; /* a location was a directory of archives */

    /* Of seqfs_pack from HDFS: the files, directories and blocks that a NameNode keeps for each. */
    uint64_t source_objects;
    uint64_t archive_objects;

    /* The files that seqfs_pack has removed from its source, or that seqfs_verify has found there and in the archive.
     */
    uint64_t sources;

    int is_remote_map; /* seqfs_pack has written a lone MapFile on HDFS or S3 */
} seqfs_result;

/* Puts a directory, or a HAR, tar or zip file, into a new archive, or with the option "append" into one that may exist.
 * A `source` of "-" is standard input. Tar and zip files need libarchive, which is loaded when they are met. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_pack(const char *source, const char *archive, const seqfs_options *options,
                                                 seqfs_result *result, seqfs_error *error);

/* Makes a new archive of a file of JSON Lines, or with the option "tsv" of keys and values with a tab between them.
 * With the option "append" the archive may exist, and keeps all its records. An `input` of "-" is standard input. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_import(const char *input, const char *archive, const seqfs_options *options,
                                                   seqfs_result *result, seqfs_error *error);

/* Removes the files with these names, and those in the list of the option "files-from": all of them, or none. A
 * directory needs the option "recursive". */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_erase(const char *archive, const char *const *names, size_t name_count,
                                                  const seqfs_options *options, seqfs_result *result,
                                                  seqfs_error *error);

/* Copies files out of an archive, with all that is below them; without `paths`, everything. None is left half written.
 * `directory` is NULL if the option "tar" names a tar file to write instead. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_extract(const char *archive, const char *directory,
                                                    const char *const *paths, size_t path_count,
                                                    const seqfs_options *options, seqfs_result *result,
                                                    seqfs_error *error);

/* Joins archives and trees of them into a new archive. Their classes must agree, and the first gives what the options
 * leave open. Unsaved changes in a source's journal are SEQFS_ERR_PENDING. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_convert(const char *const *sources, size_t count, const char *archive,
                                                    const seqfs_options *options, seqfs_result *result,
                                                    seqfs_error *error);

/* Copies all that can be saved into a new archive of the same kind, unless another is asked for. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_repair(const char *damaged, const char *archive,
                                                   const seqfs_options *options, seqfs_result *result,
                                                   seqfs_error *error);

/* Reads all of each archive, or of each in a tree, and looks for whatever would make seqfs or Hadoop misread it.
 * With the option "against" there is one location, and each file that seqfs_pack would take from that source is a
 * fault unless the archive has it with the same contents. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_verify(const char *const *locations, size_t count,
                                                   const seqfs_options *options, seqfs_result *result,
                                                   seqfs_error *error);

/* Commits the journal that a writer has left behind. It is no failure if there is none, if another writer has taken it
 * over, or if the archive is gone. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_recover(const char *archive, const seqfs_options *options,
                                                    seqfs_error *error);

/* ---- One archive from many processes ---- */

typedef enum seqfs_job_mode {
    SEQFS_JOB_CREATE = 0,    /* EEXIST if there is an archive */
    SEQFS_JOB_APPEND = 1,    /* to any but a lone SequenceFile */
    SEQFS_JOB_OVERWRITE = 2, /* the same, and EEXIST if the directory holds anything else that is not hidden */
} seqfs_job_mode;

typedef struct seqfs_job {
    char place[64];     /* a hidden directory, by its path from the archive */
    const char *format; /* NULL, or if the job appends to an archive, "seq" or "map" as its last part is */
    uint64_t part_size; /* that the options ask for, or 0 */
} seqfs_job;

/* Gives a place where any process may make archives, each attempt under a new name. Nothing stays locked. If the job
 * never ends, a later writer removes the place: after a week, or once `process` has died on that writer's machine.
 * `process` may be 0. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_job_begin(const char *archive, seqfs_job_mode mode, int process,
                                                      const seqfs_options *options, seqfs_job *out, seqfs_error *error);

/* Moves the parts of the archives with these names into a job directory, in this order and as one commit. A lone
 * MapFile, or parts by hash, get a copy of the records instead. The classes must agree. Attributes are kept, and a key
 * that has them must be in just one of the archives; an append refuses them. The job ends, even after a failure. Unless
 * it appends, so do those that began before it. It sets `bytes_out`. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_job_commit(const char *archive, const char *place, const char *const *names,
                                                       size_t count, const seqfs_options *options, seqfs_result *result,
                                                       seqfs_error *error);

/* Leaves the archive as it was, or none. It is no failure if the job has ended. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_job_abort(const char *archive, const char *place,
                                                      const seqfs_options *options, seqfs_error *error);

/* Returns 0 to go on; otherwise the listing fails with ECANCELED. */
typedef int (*seqfs_pack_visit)(void *context, const char *path, int is_directory, uint64_t size);

/* Tells of all that seqfs_pack would take from these directories, but not from those below them. Paths lead from
 * `source`, which is "", and suit the option "files-from". */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_list_source(const char *source, const char *archive,
                                                        const char *const *directories, size_t count,
                                                        const seqfs_options *options, seqfs_pack_visit visit,
                                                        void *context, seqfs_error *error);

#ifdef __cplusplus
}
#endif

#endif
