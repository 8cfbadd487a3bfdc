/* The library's tasks. What they report on the way goes to the methods of an observer (seqfs/_tasks.py), from whichever
 * thread has it to tell. */
#include "python/native.h"

#include <stdatomic.h>

#define JOB_PATIENCE_MS 60000 /* with another writer, such as a job that commits */

typedef struct run {
    PyObject *observer;
    PyObject *_Atomic raised; /* by the observer, which stops the task */
    _Atomic int64_t next_progress;
    int mode; /* of a job that begins, */
    int process;
    int64_t waits_until;
} run;

/* Calls a method of the observer, with arguments as for Py_BuildValue. The GIL is not held. */
static void tell(run *self, const char *method, const char *format, ...) {
    PyGILState_STATE state = PyGILState_Ensure();
    if (!self->raised) {
        va_list values;
        va_start(values, format);
        OWNED arguments = Py_VaBuildValue(format, values);
        va_end(values);
        OWNED function = arguments ? PyObject_GetAttrString(self->observer, method) : NULL;
        OWNED answer = function ? PyObject_CallObject(function, arguments) : NULL;
        PyObject *raised = answer ? NULL : take_exception();
        if (self->raised) /* by another thread, meanwhile */
            Py_XDECREF(raised);
        else
            self->raised = raised;
    }
    PyGILState_Release(state);
}

static void tell_warning(void *self, seqfs_status status, const char *message) {
    tell(self, "warn", "(O&i)", message_of, message, status != SEQFS_OK);
}

static void tell_progress(void *context, const seqfs_progress *now) {
    run *self = context;
    bool is_end = now->total && now->done == now->total;
    if (!now->activity || (!is_end && coarse_milliseconds() < self->next_progress))
        return;
    self->next_progress = coarse_milliseconds() + CHECK_INTERVAL_MS;
    tell(self, "progress", "(sKK)", now->activity, (unsigned long long)now->done, (unsigned long long)now->total);
}

static void tell_loss(void *self, const char *path, uint64_t from, uint64_t until) {
    tell(self, "lose", "(yKK)", path, (unsigned long long)from, (unsigned long long)until);
}

static void tell_verdict(void *self, const seqfs_verdict *is) {
    tell(self, "judge", "(yi)", is->path, is->is_sound);
}

static int is_interrupted(void *self) {
    return ((run *)self)->raised || call_is_interrupted(NULL);
}

static PyObject *object_of_bytes(const seqfs_bytes *data) {
    return PyBytes_FromStringAndSize((const char *)data->data, (Py_ssize_t)data->size);
}

static int tell_checksum(void *self, const seqfs_entry *entry) {
    if (entry->sha256.size)
        tell(self, "add_checksum", "(O&O&)", object_of_bytes, &entry->path, object_of_bytes, &entry->sha256);
    return is_interrupted(self);
}

static seqfs_status list_checksums(const char *location, const char *path, const seqfs_options *options,
                                   seqfs_error *error) {
    seqfs_archive *archive;
    TRY(seqfs_open(location, options, &archive, error));
    seqfs_status status =
        seqfs_traverse(archive, path, SEQFS_RECURSIVE | SEQFS_WITH_SHA256, tell_checksum, options->warn_context, error);
    seqfs_close(archive);
    return status;
}

static int tell_source(void *self, const char *path, int is_directory, uint64_t size) {
    tell(self, "add_source", "(yiK)", path, is_directory, (unsigned long long)size);
    return ((run *)self)->raised != NULL;
}

static int wait_a_while(void *self, const char *Py_UNUSED(path), seqfs_error *Py_UNUSED(error)) {
    return coarse_milliseconds() < ((run *)self)->waits_until;
}

/* The sources are the job's place, and then the names in it. */
static seqfs_status run_job(const char *step, const text_list *sources, const char *target, seqfs_options options,
                            seqfs_result *result, seqfs_error *error) {
    run *self = options.warn_context;
    const char **from = sources->items;
    self->waits_until = coarse_milliseconds() + JOB_PATIENCE_MS;
    options.wait = wait_a_while;
    if (sources->count && !strcmp(step, "commit"))
        return seqfs_job_commit(target, from[0], from + 1, sources->count - 1, &options, result, error);
    if (sources->count)
        return seqfs_job_abort(target, from[0], &options, error);
    seqfs_job job;
    TRY(seqfs_job_begin(target, (seqfs_job_mode)self->mode, self->process, &options, &job, error));
    tell(self, "begin", "(szK)", job.place, job.format, (unsigned long long)job.part_size);
    return SEQFS_OK;
}

/* For extract, the sources are the archive and then the paths in it. For remove and checksums they are names in
 * the target. For list they are the source and then directories in it. */
static seqfs_status start(const char *task, const text_list *sources, const char *target, const seqfs_options *options,
                          seqfs_result *result, seqfs_error *error) {
    const char **from = sources->items;
    if (!strcmp(task, "begin") || !strcmp(task, "commit") || !strcmp(task, "abort"))
        return run_job(task, sources, target, *options, result, error);
    if (!strcmp(task, "verify"))
        return seqfs_verify(from, sources->count, options, result, error);
    if (!strcmp(task, "remove"))
        return seqfs_erase(target, from, sources->count, options, result, error);
    if (!strcmp(task, "convert") || !sources->count)
        return seqfs_convert(from, sources->count, target, options, result, error);
    if (!strcmp(task, "checksums"))
        return list_checksums(target, from[0], options, error);
    if (!strcmp(task, "list"))
        return seqfs_list_source(from[0], target, from + 1, sources->count - 1, options, tell_source,
                                 options->warn_context, error);
    if (!strcmp(task, "import"))
        return seqfs_import(from[0], target, options, result, error);
    if (!strcmp(task, "extract"))
        return seqfs_extract(from[0], target, from + 1, sources->count - 1, options, result, error);
    return (strcmp(task, "pack") ? seqfs_repair : seqfs_pack)(from[0], target, options, result, error);
}

static PyObject *run_task(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *task;
    AUTO_FREE text_list sources = {0};
    const char *target;
    AUTO_OPTIONS options = {0};
    run self = {0};
    if (!PyArg_ParseTuple(arguments, "sO&O&O&O|ii", &task, read_strings, &sources, read_string, &target, options_read,
                          &options, &self.observer, &self.mode, &self.process))
        return NULL;
    options.warn = tell_warning;
    options.progress = tell_progress;
    options.lost = tell_loss;
    options.verified = tell_verdict;
    options.interrupted = is_interrupted;
    options.warn_context = &self;

    seqfs_result result = {.size = sizeof result};
    unfinished work = {0};
    call working;
    call_begin_writing(&working);
    unfinished_add(&work);
    seqfs_status status = start(task, &sources, target, &options, &result, &working.error);
    unfinished_remove(&work);
    OWNED unraised = self.raised;
    if (!working.raised)
        working.raised = STEAL(unraised);
    if (!call_end(&working, SEQFS_OK))
        return NULL;
    OWNED failure = status == SEQFS_OK ? Py_NewRef(Py_None) : (raise_error(&working.error), take_exception());
    return Py_BuildValue("OiKKK", failure, result.finished, (unsigned long long)result.records,
                         (unsigned long long)result.bytes_in, (unsigned long long)result.bytes_out);
}

PyMethodDef task_functions[] = {{"run", run_task, METH_VARARGS, NULL}, {0}};
