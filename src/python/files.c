/* An archive as the files that a mount shows, read-only. */
#include "python/native.h"

#include <unistd.h>

typedef struct files {
    PyObject base;
    seqfs_archive *opened;
    pid_t process; /* only it may use or close the archive */
} files;

static seqfs_archive *opened_of(PyObject *self) {
    return ((files *)self)->opened;
}

static PyObject *files_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    const char *location;
    AUTO_OPTIONS options = {0};
    OWNED self =
        PyArg_ParseTuple(arguments, "yO&", &location, options_read, &options) ? PyType_GenericAlloc(type, 0) : NULL;
    if (!self)
        return NULL;
    ((files *)self)->process = getpid();
    call opening;
    call_begin(&opening);
    seqfs_status status = seqfs_open(location, &options, &((files *)self)->opened, &opening.error);
    return call_end(&opening, status) ? Py_NewRef(self) : NULL;
}

static void files_free(PyObject *self) {
    PyThreadState *thread = PyEval_SaveThread();
    if (((files *)self)->process == getpid())
        seqfs_close(opened_of(self));
    PyEval_RestoreThread(thread);
    object_free(self);
}

static PyObject *info_of(const char *name, const seqfs_info *info) {
    return Py_BuildValue("yKdIII", name, (unsigned long long)info->size,
                         (double)info->mtime + info->mtime_nanoseconds / 1e9, info->mode, info->uid, info->gid);
}

static PyObject *files_stat(PyObject *self, PyObject *arguments) {
    const char *path;
    if (!PyArg_ParseTuple(arguments, "y", &path))
        return NULL;
    seqfs_info info;
    call looking;
    call_begin(&looking);
    seqfs_status status = seqfs_stat(opened_of(self), path, &info, &looking.error);
    return call_end(&looking, status) ? info_of(path, &info) : NULL;
}

typedef struct entry {
    char *name;
    seqfs_info info;
} entry;

/* Entries are gathered without the GIL. */
typedef struct gathered {
    ARRAY(entry) all;
    bool lacks_memory;
} gathered;

static int note_entry(void *context, const char *name, const seqfs_info *info) {
    gathered *self = context;
    seqfs_error error;
    self->lacks_memory =
        array_push(&self->all, ((entry){strdup(name), *info}), &error) != SEQFS_OK || !array_last(&self->all)->name;
    return self->lacks_memory || call_is_interrupted(NULL);
}

static PyObject *files_list(PyObject *self, PyObject *arguments) {
    const char *path;
    if (!PyArg_ParseTuple(arguments, "y", &path))
        return NULL;
    gathered found = {0};
    call listing;
    call_begin(&listing);
    listing.damage_fails = true; /* such as that of an archive in the directory */
    seqfs_status status = seqfs_list(opened_of(self), path, note_entry, &found, &listing.error);
    PyObject *list = !call_end(&listing, status) ? NULL : found.lacks_memory ? PyErr_NoMemory() : PyList_New(0);
    FOR_ITEMS (each, &found.all) {
        OWNED item = list ? info_of(each->name, &each->info) : NULL;
        if (!item || PyList_Append(list, item) != 0)
            Py_CLEAR(list);
        free(each->name);
    }
    array_free(&found.all);
    return list;
}

static PyObject *files_read(PyObject *self, PyObject *arguments) {
    const char *path;
    unsigned long long offset;
    Py_ssize_t wanted;
    OWNED data =
        PyArg_ParseTuple(arguments, "yKn", &path, &offset, &wanted) ? PyBytes_FromStringAndSize(NULL, wanted) : NULL;
    if (!data)
        return NULL;
    char *room = PyBytes_AsString(data);
    size_t count = (size_t)wanted;
    call reading;
    call_begin(&reading);
    seqfs_status status = seqfs_read(opened_of(self), path, offset, room, &count, &reading.error);
    if (!call_end(&reading, status))
        return NULL;
    return count == (size_t)wanted ? Py_NewRef(data) : PyBytes_FromStringAndSize(room, (Py_ssize_t)count);
}

static PyMethodDef methods[] = {
    {"stat", files_stat, METH_VARARGS, NULL},
    {"list", files_list, METH_VARARGS, NULL},
    {"read", files_read, METH_VARARGS, NULL},
    {0},
};

static PyType_Slot slots[] = {{Py_tp_new, files_new}, {Py_tp_dealloc, files_free}, {Py_tp_methods, methods}, {0}};

PyType_Spec files_spec = {"seqfs._native.Files", sizeof(files), 0, Py_TPFLAGS_DEFAULT, slots};
