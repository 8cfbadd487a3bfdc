/* The library's options by name. seqfs/_options.py makes them of keywords. */
#include "python/native.h"

static int read_bytes(PyObject *object, seqfs_bytes *out) {
    return PyBytes_AsStringAndSize(object, (char **)&out->data, (Py_ssize_t *)&out->size) == 0;
}

int read_string(PyObject *object, const char **out) {
    *out = NULL;
    return object == Py_None || PyBytes_AsStringAndSize(object, (char **)out, NULL) == 0;
}

int read_strings(PyObject *tuple, text_list *out) {
    Py_ssize_t count = PyTuple_Size(tuple);
    if (count > 0 && !array_reserve(out, (size_t)count))
        return PyErr_NoMemory() != NULL;
    for (Py_ssize_t i = 0; i < count; i++)
        if (!PyArg_Parse(PyTuple_GetItem(tuple, i), "y", &out->items[out->count++]))
            return false;
    return count >= 0;
}

static bool read_settings(PyObject *tuple, seqfs_options *out) {
    for (Py_ssize_t i = 0; i < PyTuple_Size(tuple); i++) {
        const char *keyword;
        const char *name;
        const char *value;
        seqfs_error error;
        if (!PyArg_Parse(PyTuple_GetItem(tuple, i), "(ssO&)", &keyword, &name, read_string, &value))
            return false;
        if (seqfs_options_set(out, name, value, &error) != SEQFS_OK) {
            error_prefix(&error, "%s", keyword);
            return raise_error(&error);
        }
    }
    return true;
}

/* These do not go by name, since a name may hold = and either may hold NUL. */
static bool read_metadata(PyObject *tuple, seqfs_options *out) {
    out->metadata_count = (size_t)PyTuple_Size(tuple);
    seqfs_pair *pairs = calloc(out->metadata_count + 1, sizeof *pairs);
    out->metadata = pairs;
    for (size_t i = 0; pairs && i < out->metadata_count; i++)
        if (!PyArg_Parse(PyTuple_GetItem(tuple, (Py_ssize_t)i), "(O&O&)", read_bytes, &pairs[i].name, read_bytes,
                         &pairs[i].value))
            return false;
    return pairs || PyErr_NoMemory();
}

int options_read(PyObject *object, seqfs_options *out) {
    *out = (seqfs_options){sizeof *out, .warn = call_warn, .interrupted = call_is_interrupted};
    PyObject *settings;
    PyObject *metadata;
    return PyArg_Parse(object, "(O!O!I)", &PyTuple_Type, &settings, &PyTuple_Type, &metadata, &out->flags) &&
           read_settings(settings, out) && read_metadata(metadata, out);
}

void options_free(seqfs_options *self) {
    seqfs_options_free(self);
    free((void *)self->metadata);
}

PyObject *options_list(void) {
    OWNED all = PyDict_New();
    const seqfs_option *each;
    for (size_t i = 0; all && (each = seqfs_option_at(i)); i++) {
        OWNED row = Py_BuildValue("IzI", each->group, each->value, each->traits);
        if (!row || PyDict_SetItemString(all, each->name, row) != 0)
            return NULL;
    }
    return Py_XNewRef(all);
}
