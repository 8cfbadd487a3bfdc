/* An iterator over a cursor. It lets go of the GIL once for each batch. */
#include "python/native.h"

#include "api/arrow/abi.h"

#include <pthread.h>
#include <unistd.h>

#define CAPSULE_NAME "arrow_array_stream"

PyObject *cursor_type;

typedef struct cursor {
    PyObject base;
    const seqfs_records *records; /* which `opened` keeps open */
    seqfs_cursor *opened;         /* NULL after the end */
    yields what;
    pid_t process;
    pthread_mutex_t lock; /* since reading a batch and making an object can both let another thread in */
    const seqfs_record *waiting;
    size_t waiting_count;
    /* The keys and the values of the next few, where those are scalars. */
    size_t next_item;
    size_t item_count;
    bool has_items[2];
    seqfs_item items[2][SEQFS_SCALARS_LIMIT];
} cursor;

static void close_cursor(seqfs_cursor *opened) {
    PyThreadState *thread = PyEval_SaveThread();
    seqfs_cursor_close(opened);
    PyEval_RestoreThread(thread);
}

PyObject *cursor_new(seqfs_records *records, seqfs_query query, yields what) {
    query.size = sizeof query;
    seqfs_cursor *opened;
    call opening;
    call_begin(&opening);
    seqfs_status status = seqfs_cursor_open(records, &query, &opened, &opening.error);
    cursor *self = call_end(&opening, status) ? (cursor *)PyType_GenericAlloc((PyTypeObject *)cursor_type, 0) : NULL;
    if (!self) {
        close_cursor(opened);
        return NULL;
    }
    self->records = records;
    self->opened = opened;
    self->what = what;
    self->process = getpid();
    self->lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    return &self->base;
}

static void cursor_free(PyObject *object) {
    if (((cursor *)object)->opened)
        close_cursor(((cursor *)object)->opened);
    object_free(object);
}

static bool lock(cursor *self) {
    if (pthread_mutex_trylock(&self->lock) == 0)
        return true;
    if (self->process != getpid())
        return PyErr_Format(PyExc_RuntimeError, "it was started before a fork, and goes on only in the parent");
    PyThreadState *thread = PyEval_SaveThread();
    int failure = pthread_mutex_lock(&self->lock);
    PyEval_RestoreThread(thread);
    return !failure || PyErr_Format(PyExc_RuntimeError, "the iterator is already running");
}

/* False at the end too, and then with no exception. */
static bool refill(cursor *self) {
    if (!self->opened)
        return false;
    call reading;
    call_begin(&reading);
    seqfs_status status = seqfs_next_batch(self->opened, &self->waiting, &self->waiting_count, &reading.error);
    if (status == SEQFS_END) {
        seqfs_cursor_close(self->opened);
        self->opened = NULL;
    }
    return call_end(&reading, status) && status == SEQFS_OK;
}

static void decode_ahead(cursor *self) {
    self->next_item = 0;
    self->item_count = MIN(self->waiting_count, SEQFS_SCALARS_LIMIT);
    for (int is_value = 0; is_value < 2; is_value++)
        self->has_items[is_value] =
            self->what != (is_value ? YIELDS_KEYS : YIELDS_VALUES) &&
            seqfs_decode_scalars(self->records, self->waiting, self->item_count, is_value, self->items[is_value]);
}

static inline PyObject *side_of(const cursor *self, const seqfs_record *record, size_t item, bool is_value) {
    return self->has_items[is_value] ? scalar_of(&self->items[is_value][item])
                                     : decode_side(self->records, record, is_value);
}

static PyObject *take_next(cursor *self) {
    if (!self->waiting_count && !refill(self))
        return NULL;
    if (self->next_item == self->item_count)
        decode_ahead(self);
    const seqfs_record *record = self->waiting++;
    size_t item = self->next_item++;
    self->waiting_count--;
    if (self->what != YIELDS_PAIRS)
        return side_of(self, record, item, self->what == YIELDS_VALUES);
    OWNED key = side_of(self, record, item, false);
    OWNED value = key ? side_of(self, record, item, true) : NULL;
    return value ? PyTuple_Pack(2, key, value) : NULL;
}

/* The library's stream, whose messages reach the user through the consumer, and so are reworded here. */
typedef struct reworded_stream {
    struct ArrowArrayStream inner;
    buffer message; /* must last until the next call on this stream, whatever other streams and threads do */
} reworded_stream;

static struct ArrowArrayStream *inner_of(struct ArrowArrayStream *outer) {
    return &((reworded_stream *)outer->private_data)->inner;
}

static int get_schema(struct ArrowArrayStream *outer, struct ArrowSchema *out) {
    return inner_of(outer)->get_schema(inner_of(outer), out);
}

static int get_next(struct ArrowArrayStream *outer, struct ArrowArray *out) {
    return inner_of(outer)->get_next(inner_of(outer), out);
}

static const char *get_last_error(struct ArrowArrayStream *outer) {
    reworded_stream *self = outer->private_data;
    const char *message = self->inner.get_last_error(&self->inner);
    buffer_clear(&self->message);
    if (message)
        message_reword(message, &self->message);
    return message && !self->message.failed ? (const char *)self->message.data : message;
}

static void release(struct ArrowArrayStream *outer) {
    reworded_stream *self = outer->private_data;
    if (self->inner.release)
        self->inner.release(&self->inner);
    buffer_free(&self->message);
    free(self);
    outer->release = NULL;
}

static void free_capsule(PyObject *capsule) {
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, CAPSULE_NAME);
    PyThreadState *thread = PyEval_SaveThread();
    if (stream->release) /* or else a consumer has taken it */
        stream->release(stream);
    PyEval_RestoreThread(thread);
    free(stream);
}

static PyObject *become_stream(cursor *self) {
    if (!self->opened || self->waiting)
        return PyErr_Format(PyExc_ValueError, "the iterator has been used");
    AUTO_FREE struct ArrowArrayStream *stream = malloc(sizeof *stream);
    AUTO_FREE reworded_stream *reworded = calloc(1, sizeof *reworded);
    OWNED capsule = stream && reworded ? PyCapsule_New(stream, CAPSULE_NAME, free_capsule) : NULL;
    if (!capsule)
        return PyErr_NoMemory();
    struct ArrowArrayStream *inner = &reworded->inner;
    *STEAL(stream) = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, STEAL(reworded)};
    call opening;
    call_begin(&opening);
    seqfs_status status = seqfs_arrow_stream(STEAL(self->opened), inner, &opening.error);
    return call_end(&opening, status) ? Py_NewRef(capsule) : NULL;
}

static PyObject *with_lock(PyObject *object, PyObject *(*work)(cursor *self)) {
    cursor *self = (cursor *)object;
    if (!lock(self))
        return NULL;
    PyObject *result = work(self);
    pthread_mutex_unlock(&self->lock);
    return result;
}

static PyObject *cursor_next(PyObject *self) {
    return with_lock(self, take_next);
}

static PyObject *cursor_arrow(PyObject *self, PyObject *Py_UNUSED(arguments)) {
    return with_lock(self, become_stream);
}

static PyMethodDef methods[] = {{"arrow", cursor_arrow, METH_NOARGS, NULL}, {0}};

static PyType_Slot slots[] = {{Py_tp_dealloc, cursor_free},
                              {Py_tp_iter, PyObject_SelfIter},
                              {Py_tp_iternext, cursor_next},
                              {Py_tp_methods, methods},
                              {0}};

PyType_Spec cursor_spec = {"seqfs._native.Cursor", sizeof(cursor), 0,
                           Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
