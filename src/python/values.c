/* From the library's items to Python's objects, and back. */
#include "python/native.h"

#define NAME_SLOTS 256
#define NAME_LIMIT 32

PyObject *text_of(seqfs_bytes text) {
    return PyUnicode_DecodeUTF8((const char *)text.data, (Py_ssize_t)text.size, "surrogateescape");
}

/* The names of fields come again in every record, so their strings are shared. */
static PyObject *name_of(seqfs_bytes text) {
    static struct {
        PyObject *string;
        size_t size;
        uint8_t data[NAME_LIMIT];
    } known[NAME_SLOTS];
    if (!text.size || text.size > NAME_LIMIT)
        return text_of(text);
    size_t at =
        (text.size * 61 + (size_t)text.data[0] * 7 + (size_t)text.data[text.size / 2] * 29 + text.data[text.size - 1]) %
        NAME_SLOTS;
    if (known[at].size != text.size || memcmp(known[at].data, text.data, text.size) != 0) {
        PyObject *made = text_of(text);
        if (!made)
            return NULL;
        Py_XDECREF(known[at].string);
        known[at].string = made;
        known[at].size = text.size;
        memcpy(known[at].data, text.data, text.size);
    }
    return Py_NewRef(known[at].string);
}

static PyObject *imported(const char *module_name, const char *name) {
    OWNED module = PyImport_ImportModule(module_name);
    return module ? PyObject_GetAttrString(module, name) : NULL;
}

static PyObject *decimal_class(void) {
    return imported("decimal", "Decimal");
}

/* Python's years end at 1 and 9999, so what lies beyond stays text. */
static PyObject *moment_of(const seqfs_item *item) {
    bool is_date = item->kind == SEQFS_DATE;
    seqfs_bytes text = item->text;
    if (text.data[4] != '-' || text.data[0] == '-' || memcmp(text.data, "0000", 4) == 0)
        return text_of(text);
    size_t size = is_date ? 10 : 19;
    char spelled[] = "1970-01-01T00:00:00.000000+00:00"; /* the one form that Python 3.10 takes */
    memcpy(spelled, text.data, size);
    for (size_t i = 20; !is_date && i < text.size && i < 26 && text.data[i] != 'Z'; i++)
        spelled[i] = (char)text.data[i];
    spelled[is_date ? 10 : text.data[text.size - 1] == 'Z' ? 32 : 26] = 0;
    OWNED class = imported("datetime", is_date ? "date" : "datetime");
    return class ? PyObject_CallMethod(class, "fromisoformat", "s", spelled) : NULL;
}

/* An integer goes through Decimal too, since int() limits the digits of a string. */
static PyObject *number_of(seqfs_bytes text, bool has_scale) {
    OWNED class = decimal_class();
    OWNED digits = class ? text_of(text) : NULL;
    OWNED number = digits ? PyObject_CallFunctionObjArgs(class, digits, NULL) : NULL;
    if (!number)
        return NULL;
    bool is_whole = !has_scale && !memchr(text.data, '.', text.size) && !memchr(text.data, 'E', text.size);
    return is_whole ? PyNumber_Long(number) : Py_NewRef(number);
}

typedef struct level {
    PyObject *container;
    bool is_map;    /* the container is a dict, or a list of entries if a dict would lose some */
    bool has_names; /* of fields, so no key comes twice */
    PyObject *key;  /* that waits for its value */
} level;

typedef struct builder {
    PyObject *result;
    size_t depth;
    level open[SEQFS_DEPTH_LIMIT];
} builder;

static bool append_entry(PyObject *list, PyObject *key, PyObject *value) {
    OWNED entry = Py_BuildValue("{sOsO}", "key", key, "value", value);
    return entry && PyList_Append(list, entry) == 0;
}

static bool turn_into_entries(level *map) {
    OWNED dict = map->container;
    map->container = PyList_New(0);
    PyObject *key;
    PyObject *value;
    for (Py_ssize_t at = 0; map->container && PyDict_Next(dict, &at, &key, &value);)
        if (!append_entry(map->container, key, value))
            return false;
    return map->container;
}

static bool add_entry(level *map, PyObject *value) {
    OWNED given = map->key;
    map->key = NULL;
    if (map->has_names)
        return PyDict_SetItem(map->container, given, value) == 0;
    OWNED key = PyList_CheckExact(given) ? PyList_AsTuple(given) : Py_NewRef(given);
    if (!key)
        return false;
    if (PyDict_CheckExact(map->container)) {
        int is_taken = PyDict_Contains(map->container, key);
        if (is_taken == 0)
            return PyDict_SetItem(map->container, key, value) == 0;
        if (is_taken < 0 && !PyErr_ExceptionMatches(PyExc_TypeError))
            return false;
        PyErr_Clear();
        if (!turn_into_entries(map))
            return false;
    }
    return append_entry(map->container, key, value);
}

PyObject *scalar_of(const seqfs_item *item) {
    switch (item->kind) {
    case SEQFS_BOOLEAN:
        return PyBool_FromLong(item->integer != 0);
    case SEQFS_INTEGER:
        return PyLong_FromLongLong(item->integer);
    case SEQFS_DECIMAL:
        return number_of(item->text, item->integer);
    case SEQFS_DATE:
    case SEQFS_TIMESTAMP:
        return moment_of(item);
    case SEQFS_REAL:
        return PyFloat_FromDouble(item->real);
    case SEQFS_TEXT:
        return text_of(item->text);
    case SEQFS_BYTES:
        return PyBytes_FromStringAndSize((const char *)item->text.data, (Py_ssize_t)item->text.size);
    default:
        return Py_NewRef(Py_None);
    }
}

static PyObject *make(builder *self, const seqfs_item *item) {
    const level *top = self->depth ? &self->open[self->depth - 1] : NULL;
    switch (item->kind) {
    case SEQFS_TEXT:
        return top && top->is_map && !top->key ? name_of(item->text) : text_of(item->text);
    case SEQFS_REFERENCE:
        return Py_NewRef(self->open[item->integer].container);
    case SEQFS_ARRAY:
        return PyList_New(0);
    case SEQFS_MAP:
        return PyDict_New();
    case SEQFS_CLOSE:
        return self->open[--self->depth].container;
    default:
        return scalar_of(item);
    }
}

static int take(void *context, const seqfs_item *item) {
    builder *self = context;
    PyObject *made = make(self, item);
    if (!made)
        return -1;
    level *top = self->depth ? &self->open[self->depth - 1] : NULL;
    if (item->kind == SEQFS_ARRAY || item->kind == SEQFS_MAP) {
        self->open[self->depth++] = (level){made, item->kind == SEQFS_MAP, item->integer, NULL};
    } else if (!top) {
        self->result = made;
    } else if (top->is_map && !top->key) {
        top->key = made;
    } else {
        OWNED value = made;
        return top->is_map ? !add_entry(top, value) : PyList_Append(top->container, value);
    }
    return 0;
}

PyObject *decode_side(const seqfs_records *records, const seqfs_record *record, bool is_value) {
    builder self;
    self.result = NULL;
    self.depth = 0;
    seqfs_error error;
    if ((is_value ? seqfs_decode_value : seqfs_decode_key)(records, record, take, &self, &error) == SEQFS_OK)
        return self.result;
    while (self.depth--) {
        Py_XDECREF(self.open[self.depth].container);
        Py_XDECREF(self.open[self.depth].key);
    }
    return error.errnum == ECANCELED ? NULL : raise_error(&error);
}

static bool push(items *self, seqfs_item item) {
    seqfs_error error;
    return array_push(&self->all, item, &error) == SEQFS_OK || PyErr_NoMemory();
}

static bool keep(items *self, PyObject *object) {
    return object && (self->kept || (self->kept = PyList_New(0))) && PyList_Append(self->kept, object) == 0;
}

static bool push_bytes(items *self, seqfs_kind kind, PyObject *object) {
    return push(self,
                (seqfs_item){kind, .text = {(const uint8_t *)PyBytes_AsString(object), (size_t)PyBytes_Size(object)}});
}

static bool push_text(items *self, seqfs_kind kind, PyObject *string) {
    Py_ssize_t size;
    const char *text = PyUnicode_AsUTF8AndSize(string, &size);
    if (text)
        return push(self, (seqfs_item){kind, .text = {(const uint8_t *)text, (size_t)size}});
    PyErr_Clear();
    OWNED escaped = PyUnicode_AsEncodedString(string, "utf-8", "surrogateescape");
    return keep(self, escaped) && push_bytes(self, kind, escaped);
}

/* `number` is an int or a Decimal. */
static bool push_digits(items *self, PyObject *number) {
    OWNED class = decimal_class();
    OWNED exact = class ? PyObject_CallFunctionObjArgs(class, number, NULL) : NULL;
    OWNED digits = exact ? PyObject_Str(exact) : NULL;
    return keep(self, digits) && push_text(self, SEQFS_DECIMAL, digits);
}

static bool push_integer(items *self, PyObject *integer) {
    int overflow;
    long long value = PyLong_AsLongLongAndOverflow(integer, &overflow);
    return overflow ? push_digits(self, integer) : push(self, (seqfs_item){SEQFS_INTEGER, .integer = value});
}

static bool push_object(items *self, PyObject *object, size_t depth);

/* The copy is kept, since another thread may change the container while the library reads. */
static bool push_container(items *self, PyObject *object, size_t depth) {
    bool is_map = PyDict_Check(object);
    OWNED copy = is_map ? PyDict_Items(object) : PySequence_List(object);
    if (!keep(self, copy) || !push(self, (seqfs_item){.kind = is_map ? SEQFS_MAP : SEQFS_ARRAY}))
        return false;
    for (Py_ssize_t i = 0; i < PyList_Size(copy); i++) {
        PyObject *each = PyList_GetItem(copy, i);
        if (is_map && !push_object(self, PyTuple_GetItem(each, 0), depth + 1))
            return false;
        if (!push_object(self, is_map ? PyTuple_GetItem(each, 1) : each, depth + 1))
            return false;
    }
    return push(self, (seqfs_item){.kind = SEQFS_CLOSE});
}

/* An array of bytes is bytes. One of wider items is those items, and never the memory that holds them. */
static bool push_buffer(items *self, PyObject *object, size_t depth) {
    OWNED view = PyMemoryView_FromObject(object);
    if (!view && PyErr_ExceptionMatches(PyExc_TypeError))
        return PyErr_Format(PyExc_TypeError, "a key or a value cannot be or hold a %R", Py_TYPE(object));
    OWNED format = view ? PyObject_GetAttrString(view, "format") : NULL;
    const char *code = format ? PyUnicode_AsUTF8AndSize(format, NULL) : NULL;
    if (!code)
        return false;
    code += strspn(code, "@=<>!");
    if (!*code || code[1] || !strchr("Bbc", *code)) {
        OWNED list = PyObject_CallMethod(PyObject_HasAttrString(object, "tolist") ? object : view, "tolist", NULL);
        return keep(self, list) && push_object(self, list, depth + !PyList_Check(list));
    }
    OWNED copy = PyBytes_FromObject(view);
    return keep(self, copy) && push_bytes(self, SEQFS_BYTES, copy);
}

/* Such as NumPy's numbers and arrays, a Decimal, a date, a bytearray or a memoryview. */
static bool push_lookalike(items *self, PyObject *object, size_t depth) {
    OWNED class = decimal_class();
    int is_decimal = class ? PyObject_IsInstance(object, class) : -1;
    if (is_decimal)
        return is_decimal > 0 && push_digits(self, object);
    if (PyObject_HasAttrString(object, "isoformat")) {
        OWNED text = PyObject_CallMethod(object, "isoformat", NULL);
        return keep(self, text) && push_text(self, SEQFS_TIMESTAMP, text);
    }
    if (!PyNumber_Check(object) || PySequence_Check(object))
        return push_buffer(self, object, depth);
    /* NumPy's bool would pass for a float. */
    OWNED plain =
        PyObject_HasAttrString(object, "item") ? PyObject_CallMethod(object, "item", NULL) : Py_NewRef(object);
    if (!plain || PyBool_Check(plain))
        return plain && push_object(self, plain, 0);
    OWNED number = PyIndex_Check(object) ? PyNumber_Index(object) : PyNumber_Float(object);
    return number && push_object(self, number, 0);
}

static bool push_object(items *self, PyObject *object, size_t depth) {
    if (PyUnicode_Check(object))
        return push_text(self, SEQFS_TEXT, object);
    if (PyBytes_Check(object))
        return push_bytes(self, SEQFS_BYTES, object);
    if (object == Py_None)
        return push(self, (seqfs_item){.kind = SEQFS_NULL});
    if (PyBool_Check(object))
        return push(self, (seqfs_item){SEQFS_BOOLEAN, .integer = object == Py_True});
    if (PyLong_Check(object))
        return push_integer(self, object);
    if (PyFloat_Check(object))
        return push(self, (seqfs_item){SEQFS_REAL, .real = PyFloat_AsDouble(object)});
    if (depth >= SEQFS_DEPTH_LIMIT && (PyDict_Check(object) || PySequence_Check(object)))
        return PyErr_Format(PyExc_ValueError, "it is nested over %d deep", SEQFS_DEPTH_LIMIT);
    if (PyDict_Check(object) || PyList_Check(object) || PyTuple_Check(object))
        return push_container(self, object, depth);
    return push_lookalike(self, object, depth);
}

bool items_read(items *self, PyObject *object) {
    return push_object(self, object, 0);
}

void items_free(items *self) {
    array_free(&self->all);
    Py_XDECREF(self->kept);
}
