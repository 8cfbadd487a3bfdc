/* Open records. They close with their last reference, so never while another thread uses them. */
#include "python/native.h"

typedef struct records {
    PyObject base;
    seqfs_records *opened;
} records;

static seqfs_records *opened_of(PyObject *self) {
    return ((records *)self)->opened;
}

static PyObject *records_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    PyObject *given;
    AUTO_OPTIONS options = {0};
    if (!PyArg_ParseTuple(arguments, "OO&", &given, options_read, &options))
        return NULL;
    bool is_list = PyTuple_Check(given);
    const char *location = NULL;
    AUTO_FREE text_list all = {0};
    bool is_read = is_list ? read_strings(given, &all) : PyArg_Parse(given, "y", &location);
    OWNED self = is_read ? PyType_GenericAlloc(type, 0) : NULL;
    if (!self)
        return NULL;
    seqfs_records **out = &((records *)self)->opened;
    call opening;
    call_begin(&opening);
    opening.damage_fails = true; /* no cursor would report it */
    seqfs_status status = is_list ? seqfs_records_open_all(all.items, all.count, &options, out, &opening.error)
                                  : seqfs_records_open(location, &options, out, &opening.error);
    return call_end(&opening, status) ? Py_NewRef(self) : NULL;
}

static void records_free(PyObject *self) {
    PyThreadState *thread = PyEval_SaveThread();
    seqfs_records_close(opened_of(self));
    PyEval_RestoreThread(thread);
    object_free(self);
}

/* With `has_nulls`, a value without data is None. */
static PyObject *dict_of(const seqfs_pair *pairs, size_t count, bool has_nulls) {
    OWNED dict = PyDict_New();
    for (size_t i = 0; dict && i < count; i++) {
        OWNED name = text_of(pairs[i].name);
        OWNED value = !name ? NULL : has_nulls && !pairs[i].value.data ? Py_NewRef(Py_None) : text_of(pairs[i].value);
        if (!value || PyDict_SetItem(dict, name, value) != 0)
            return NULL;
    }
    return Py_XNewRef(dict);
}

static PyObject *records_describe(PyObject *self, PyObject *Py_UNUSED(arguments)) {
    const seqfs_summary *is = seqfs_describe(opened_of(self));
    return Py_BuildValue("ysyyszNnKK", is->path, is->format, is->key_class, is->value_class, is->compress, is->codec,
                         dict_of(is->metadata, is->metadata_count, false), (Py_ssize_t)is->part_count,
                         (unsigned long long)is->size, (unsigned long long)is->fingerprint);
}

static PyObject *records_parts(PyObject *self, PyObject *Py_UNUSED(arguments)) {
    OWNED all = PyList_New(0);
    const seqfs_part *is;
    for (size_t i = 0; all && (is = seqfs_describe_part(opened_of(self), i)); i++) {
        OWNED one =
            Py_BuildValue("yysKKN", is->name, is->path, is->format, (unsigned long long)is->size,
                          (unsigned long long)is->fingerprint, dict_of(is->partitions, is->partition_count, true));
        if (!one || PyList_Append(all, one) != 0)
            return NULL;
    }
    return Py_XNewRef(all);
}

static int keep_bytes(void *kept, seqfs_bytes data) {
    buffer_put(kept, data);
    return 0;
}

static PyObject *records_mark(PyObject *self, PyObject *Py_UNUSED(arguments)) {
    AUTO_BUFFER marks = {0};
    uint64_t count;
    call marking;
    call_begin(&marking);
    seqfs_status status = seqfs_mark_positions(opened_of(self), keep_bytes, &marks, &count, &marking.error);
    if (!call_end(&marking, status == SEQFS_OK ? buffer_check(&marks, &marking.error) : status))
        return NULL;
    return Py_BuildValue("KN", (unsigned long long)count,
                         PyBytes_FromStringAndSize((const char *)marks.data, (Py_ssize_t)marks.size));
}

typedef struct kept_record {
    seqfs_record is;
    buffer held; /* its key and its value */
} kept_record;

static int keep_record(void *context, const seqfs_record *record) {
    kept_record *kept = context;
    buffer_put(&kept->held, record->key);
    buffer_put(&kept->held, record->value);
    kept->is = *record;
    return 0;
}

static PyObject *records_at(PyObject *self, PyObject *arguments) {
    PyObject *marks;
    unsigned long long position;
    if (!PyArg_ParseTuple(arguments, "SK", &marks, &position))
        return NULL;
    bytes all = bytes_of(PyBytes_AsString(marks), (size_t)PyBytes_Size(marks));
    kept_record kept = {0};
    call reading;
    call_begin(&reading);
    seqfs_status status = seqfs_read_at(opened_of(self), all, position, keep_record, &kept, &reading.error);
    AUTO_BUFFER held = kept.held;
    if (!call_end(&reading, status == SEQFS_OK ? buffer_check(&held, &reading.error) : status))
        return NULL;
    kept.is.key = bytes_first(buffer_bytes(&held), kept.is.key.size);
    kept.is.value = bytes_after(buffer_bytes(&held), kept.is.key.size);
    OWNED key = decode_side(opened_of(self), &kept.is, false);
    OWNED value = key ? decode_side(opened_of(self), &kept.is, true) : NULL;
    return value ? PyTuple_Pack(2, key, value) : NULL;
}

static seqfs_status keep_first_path(void *path, const seqfs_source *source, seqfs_error *error) {
    seqfs_cursor *keys;
    seqfs_record first = {0};
    TRY(seqfs_scan_keys(source->records, &keys, error));
    seqfs_status status = seqfs_next(keys, &first, error);
    seqfs_cursor_close(keys);
    TRY(buffer_set(path, bytes_of_string(seqfs_describe_part(source->records, first.part)->path), error));
    return status == SEQFS_END ? SEQFS_OK : SEQFS_END;
}

/* The path of the first part with a record. Failing that, it is that of an empty one, or it is empty. */
static PyObject *records_find_first(PyObject *Py_UNUSED(self), PyObject *arguments) {
    const char *location;
    AUTO_OPTIONS options = {0};
    if (!PyArg_ParseTuple(arguments, "yO&", &location, options_read, &options))
        return NULL;
    options.warn = NULL;
    AUTO_BUFFER path = {0};
    call walking;
    call_begin(&walking);
    if (!call_end(&walking, seqfs_walk(&location, 1, &options, SEQFS_TO_SCAN, keep_first_path, &path, &walking.error)))
        return NULL;
    return PyBytes_FromStringAndSize((const char *)path.data, (Py_ssize_t)path.size);
}

static PyObject *records_rewind(PyObject *self, PyObject *arguments) {
    unsigned long long size;
    unsigned long long fingerprint;
    seqfs_error error;
    if (!PyArg_ParseTuple(arguments, "KK", &size, &fingerprint))
        return NULL;
    return seqfs_rewind(opened_of(self), size, fingerprint, &error) ? raise_error(&error) : Py_NewRef(Py_None);
}

static PyObject *records_scan(PyObject *self, PyObject *arguments) {
    unsigned long long start = 0;
    unsigned long long end = UINT64_MAX;
    if (!PyArg_ParseTuple(arguments, "|KK", &start, &end))
        return NULL;
    return cursor_new(opened_of(self), (seqfs_query){.flags = SEQFS_SPLIT, .start = start, .end = end}, YIELDS_PAIRS);
}

static PyObject *records_keys(PyObject *self, PyObject *Py_UNUSED(arguments)) {
    return cursor_new(opened_of(self), (seqfs_query){.flags = SEQFS_KEYS_ONLY}, YIELDS_KEYS);
}

static int read_bound(PyObject *object, items *out) {
    return object == Py_None || items_read(out, object);
}

static PyObject *records_seek(PyObject *self, PyObject *arguments) {
    AUTO_ITEMS from = {0};
    AUTO_ITEMS before = {0};
    AUTO_ITEMS prefix = {0};
    if (!PyArg_ParseTuple(arguments, "O&O&|O&", read_bound, &from, read_bound, &before, read_bound, &prefix))
        return NULL;
    seqfs_query range = {.flags = SEQFS_KEY_ORDER,
                         .from = items_datum(&from),
                         .before = items_datum(&before),
                         .prefix = items_datum(&prefix)};
    return cursor_new(opened_of(self), range, YIELDS_PAIRS);
}

static PyObject *records_find(PyObject *self, PyObject *key) {
    AUTO_ITEMS sought = {0};
    if (!items_read(&sought, key))
        return NULL;
    return cursor_new(opened_of(self), (seqfs_query){.key = items_datum(&sought)}, YIELDS_VALUES);
}

/* The first value with the key, or else `missing`. With `present`, that stands for the value. */
static PyObject *look_up(PyObject *self, PyObject *key, PyObject *present, PyObject *missing) {
    AUTO_ITEMS sought = {0};
    if (!items_read(&sought, key))
        return NULL;
    seqfs_cursor *opened;
    seqfs_record record;
    call finding;
    call_begin(&finding);
    seqfs_status status = seqfs_find_decoded(opened_of(self), sought.all.items, &opened, &finding.error);
    if (status == SEQFS_OK)
        status = seqfs_next(opened, &record, &finding.error);
    PyObject *result = NULL;
    if (call_end(&finding, status))
        result = status == SEQFS_END ? Py_NewRef(missing)
                 : present           ? Py_NewRef(present)
                                     : decode_side(opened_of(self), &record, true);
    seqfs_cursor_close(opened); /* which waits for nothing, so the GIL may be held */
    return result;
}

static PyObject *records_get(PyObject *self, PyObject *const *arguments, Py_ssize_t count) {
    return count == 2 ? look_up(self, arguments[0], NULL, arguments[1])
                      : PyErr_Format(PyExc_TypeError, "get takes a key and a default");
}

static PyObject *records_has(PyObject *self, PyObject *key) {
    return look_up(self, key, Py_True, Py_False);
}

static PyMethodDef methods[] = {
    {"describe", records_describe, METH_NOARGS, NULL},
    {"parts", records_parts, METH_NOARGS, NULL},
    {"mark", records_mark, METH_NOARGS, NULL},
    {"at", records_at, METH_VARARGS, NULL},
    {"find_first", records_find_first, METH_VARARGS | METH_STATIC, NULL},
    {"rewind", records_rewind, METH_VARARGS, NULL},
    {"scan", records_scan, METH_VARARGS, NULL},
    {"keys", records_keys, METH_NOARGS, NULL},
    {"seek", records_seek, METH_VARARGS, NULL},
    {"find", records_find, METH_O, NULL},
    {"get", (PyCFunction)(void (*)(void))records_get, METH_FASTCALL, NULL},
    {"has", records_has, METH_O, NULL},
    {0},
};

static PyType_Slot slots[] = {{Py_tp_new, records_new}, {Py_tp_dealloc, records_free}, {Py_tp_methods, methods}, {0}};

PyType_Spec records_spec = {"seqfs._native.Records", sizeof(records), 0, Py_TPFLAGS_DEFAULT, slots};
