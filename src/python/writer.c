/* A writer of a new archive, or an editor of one that exists. Unless it has finished, the work of either is undone
 * with its last reference. */
#include "python/native.h"

typedef struct writing {
    PyObject base;
    unfinished work;
} writing;

static unfinished *work_of(PyObject *self) {
    return &((writing *)self)->work;
}

static PyObject *writing_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    const char *location;
    AUTO_OPTIONS options = {0};
    int edits;
    if (!PyArg_ParseTuple(arguments, "yO&p", &location, options_read, &options, &edits))
        return NULL;
    OWNED self = PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    unfinished *work = work_of(self);
    call opening;
    call_begin_writing(&opening);
    unfinished_add(work);
    seqfs_status status = edits ? seqfs_editor_open(location, &options, &work->editor, &opening.error)
                                : seqfs_writer_open(location, &options, &work->writer, &opening.error);
    return call_end(&opening, status) ? Py_NewRef(self) : NULL;
}

static void writing_free(PyObject *self) {
    PyThreadState *thread = PyEval_SaveThread();
    termination_defer();
    unfinished_undo(work_of(self));
    unfinished_remove(work_of(self));
    termination_allow();
    PyEval_RestoreThread(thread);
    object_free(self);
}

/* Only an editor can replace the records that have the key. */
static PyObject *writing_add(PyObject *self, PyObject *arguments) {
    const unfinished *work = work_of(self);
    PyObject *given[2];
    int replaces = false;
    AUTO_ITEMS key = {0};
    AUTO_ITEMS value = {0};
    if (!PyArg_ParseTuple(arguments, "OO|p", &given[0], &given[1], &replaces) || !items_read(&key, given[0]) ||
        !items_read(&value, given[1]))
        return NULL;
    seqfs_datum both[] = {items_datum(&key), items_datum(&value)};
    call putting;
    call_begin_writing(&putting);
    seqfs_status status =
        work->editor
            ? (replaces ? seqfs_editor_set : seqfs_editor_add)(work->editor, &both[0], &both[1], &putting.error)
            : seqfs_writer_add_decoded(work->writer, both[0].items, both[1].items, &putting.error);
    return call_end(&putting, status) ? Py_NewRef(Py_None) : NULL;
}

/* For a writer. Takes the capsules of a schema and an array. */
static PyObject *writer_add_arrow(PyObject *self, PyObject *arguments) {
    PyObject *capsules[2];
    if (!PyArg_ParseTuple(arguments, "OO", &capsules[0], &capsules[1]))
        return NULL;
    const struct ArrowSchema *type = PyCapsule_GetPointer(capsules[0], "arrow_schema");
    const struct ArrowArray *batch = type ? PyCapsule_GetPointer(capsules[1], "arrow_array") : NULL;
    if (!batch)
        return NULL;
    call adding;
    call_begin_writing(&adding);
    seqfs_status status = seqfs_writer_add_arrow(work_of(self)->writer, type, batch, &adding.error);
    return call_end(&adding, status) ? Py_NewRef(Py_None) : NULL;
}

/* For an editor. Whether there was a record to remove. */
static PyObject *editor_remove(PyObject *self, PyObject *given) {
    AUTO_ITEMS key = {0};
    if (!items_read(&key, given))
        return NULL;
    seqfs_datum sought = items_datum(&key);
    call removing;
    call_begin_writing(&removing);
    seqfs_status status = seqfs_editor_remove(work_of(self)->editor, &sought, &removing.error);
    bool is_absent = error_is(status, &removing.error, ENOENT);
    return call_end(&removing, is_absent ? SEQFS_OK : status) ? PyBool_FromLong(!is_absent) : NULL;
}

static PyObject *writing_finish(PyObject *self, PyObject *Py_UNUSED(arguments)) {
    const unfinished *work = work_of(self);
    call finishing;
    call_begin_writing(&finishing);
    seqfs_status status = work->editor ? seqfs_editor_finish(work->editor, &finishing.error)
                                       : seqfs_writer_finish(work->writer, &finishing.error);
    return call_end(&finishing, status) ? Py_NewRef(Py_None) : NULL;
}

static PyMethodDef methods[] = {
    {"add", writing_add, METH_VARARGS, NULL},
    {"add_arrow", writer_add_arrow, METH_VARARGS, NULL},
    {"remove", editor_remove, METH_O, NULL},
    {"finish", writing_finish, METH_NOARGS, NULL},
    {0},
};

static PyType_Slot slots[] = {{Py_tp_new, writing_new}, {Py_tp_dealloc, writing_free}, {Py_tp_methods, methods}, {0}};

PyType_Spec writing_spec = {"seqfs._native.Writing", sizeof(writing), 0, Py_TPFLAGS_DEFAULT, slots};
