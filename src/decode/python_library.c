#include "decode/python_library.h"

#include "writable/words.h"

#define DECIMAL_SIZE_LIMIT 5000
#define EXPONENT_DIGITS 9
#define COUNTED_ARGUMENTS 3 /* which stands for any more too */

typedef struct python_call {
    size_t count;
    datum *first; /* these are resolved */
    datum *second;
    const datum *all;
} python_call;

static datum *make_set(reading *in, const python_call *given) {
    if (given->count > 1 || (given->first && given->first->kind != VALUE_ARRAY))
        return NULL;
    datum *set = make(in, VALUE_ARRAY);
    for (datum *item = given->first ? given->first->first : NULL; item && reading_ok(in); item = item->next)
        add_item(in, set, make_reference(in, item));
    return set;
}

/* Protocol 2 has no bytes, so Python 3 writes them as text to be encoded. */
static datum *make_encoded(reading *in, const python_call *given) {
    if (given->count != 2 || given->first->kind != VALUE_TEXT || !datum_is_string(given->second) ||
        !(bytes_is(given->second->text, "latin1") || bytes_is(given->second->text, "latin-1")))
        return NULL;
    AUTO_BUFFER encoded = {0};
    bytes rest = given->first->text;
    reading_spend(in, rest.size / 16);
    for (uint32_t code = 0; rest.size && reading_ok(in); buffer_put_u8(&encoded, (uint8_t)code)) {
        rest = bytes_after(rest, charset_next(CHARSET_UTF8, rest, &code));
        if (code > UINT8_MAX)
            return NULL;
    }
    return make_bytes(in, reading_keep(in, &encoded));
}

static datum *make_byte_string(reading *in, const python_call *given) {
    if (given->count == 0 || (given->count == 1 && given->first->kind == VALUE_BYTES))
        return make_bytes(in, given->first ? given->first->text : bytes_of(NULL, 0));
    return make_encoded(in, given);
}

/* Python 2 passes an OrderedDict its pairs, and Python 3 sets them afterwards. */
static datum *make_ordered_dict(reading *in, const python_call *given) {
    if (given->count > 1 || (given->first && given->first->kind != VALUE_ARRAY))
        return NULL;
    datum *map = make(in, VALUE_ENTRIES);
    for (datum *item = given->first ? given->first->first : NULL; item && reading_ok(in); item = item->next) {
        const datum *pair = datum_resolve(item);
        if (pair->kind != VALUE_ARRAY || !pair->first || pair->first->next != pair->last)
            return NULL;
        add_entry(in, map, make_reference(in, pair->first), make_reference(in, pair->last));
    }
    return map;
}

static datum *make_default_dict(reading *in, const python_call *given) {
    return given->count <= 1 ? make(in, VALUE_ENTRIES) : NULL;
}

static datum *make_row(reading *in, const python_call *given) {
    if (given->count != 2 || given->first->kind != VALUE_ARRAY || given->second->kind != VALUE_ARRAY)
        return NULL;
    datum *row = make(in, VALUE_ENTRIES);
    datum *name = given->first->first;
    datum *value = given->second->first;
    for (; name && value && reading_ok(in); name = name->next, value = value->next)
        add_entry(in, row, make_reference(in, name), make_reference(in, value));
    return name || value ? NULL : row;
}

/* As isoformat gives it. One with a time zone has a second argument, and stays a call. */
static datum *make_date(reading *in, const python_call *given) {
    bytes state = given->count == 1 && given->first->kind == VALUE_BYTES ? given->first->text : bytes_of(NULL, 0);
    if (state.size != 4 && state.size != 10)
        return NULL;
    const uint8_t *at = state.data;
    AUTO_BUFFER text = {0};
    buffer_printf(&text, "%04d-%02d-%02d", (int)load_be(at, 2), at[2] & 0x7f, at[3]);
    if (state.size == 10)
        buffer_printf(&text, "T%02d:%02d:%02d", at[4], at[5], at[6]);
    if (state.size == 10 && load_be(at + 7, 3))
        buffer_printf(&text, ".%06d", (int)load_be(at + 7, 3));
    return make_text(in, CHARSET_UTF8, reading_keep(in, &text));
}

/* What str() gives of a finite Decimal is a number of JSON. */
static datum *make_python_decimal(reading *in, const python_call *given) {
    if (given->count != 1 || !datum_is_string(given->first) || given->first->text.size > DECIMAL_SIZE_LIMIT)
        return NULL;
    bytes rest = given->first->text;
    reading_spend(in, rest.size / 16);
    uint64_t sign = (uint64_t)text_take_mark(&rest, "-") << 63;
    if (bytes_is(rest, "NaN") || bytes_is(rest, "Infinity"))
        return make_real(in, bytes_is(rest, "NaN") ? 0x7ff8000000000000 : sign | 0x7ff0000000000000, 8);
    if ((!text_take_mark(&rest, "0") && !text_take_digits(&rest).size) ||
        (text_take_mark(&rest, ".") && !text_take_digits(&rest).size))
        return NULL;
    size_t power_digits = !text_take_mark(&rest, "E")   ? 1
                          : text_take_mark(&rest, "+-") ? text_take_digits(&rest).size
                                                        : 0;
    if (power_digits == 0 || power_digits > EXPONENT_DIGITS || rest.size)
        return NULL;
    return make_string(in, VALUE_FIXED_POINT, given->first->text);
}

static datum *make_numpy_scalar(reading *in, const python_call *given) {
    return given->count == 2 && given->second->kind == VALUE_BYTES
               ? numpy_make_array(in, &(numpy_array){.type = given->first, .data = given->second})
               : NULL;
}

/* Protocol 5 has an array as its bytes, type, shape, order, and for the order K its axes. */
static datum *make_numpy_buffer(reading *in, const python_call *given) {
    const datum *order = datum_item(given->all, 3);
    if (!order || !datum_is_string(order))
        return NULL;
    return numpy_make_array(in, &(numpy_array){given->second, datum_item(given->all, 2), given->first,
                                               bytes_is(order->text, "F"),
                                               bytes_is(order->text, "K") ? datum_item(given->all, 4) : NULL});
}

static datum *make_dense_vector(reading *in, const python_call *given) {
    return given->count == 1 ? numpy_make_vector(in, 'f', 8, given->first) : NULL;
}

static datum *make_sparse_vector(reading *in, const python_call *given) {
    datum *indices = given->count == 3 ? numpy_make_vector(in, 'i', 4, given->second) : NULL;
    datum *values = indices ? numpy_make_vector(in, 'f', 8, datum_item(given->all, 2)) : NULL;
    if (!values)
        return NULL;
    datum *vector = make(in, VALUE_OBJECT);
    add_member(in, vector, "size", make_reference(in, given->first));
    add_member(in, vector, "indices", indices);
    add_member(in, vector, "values", values);
    return vector;
}

/* Python 3, NumPy 2 and Spark 2 each moved some of them. */
static const struct {
    datum *(*make)(reading *in, const python_call *given);
    const char *name;
    const char *older_name;
} known[] = {
    {make_set, "builtins.set", "__builtin__.set"},
    {make_set, "builtins.frozenset", "__builtin__.frozenset"},
    {make_byte_string, "builtins.bytes", "__builtin__.bytes"},
    {make_byte_string, "builtins.bytearray", "__builtin__.bytearray"},
    {make_encoded, "_codecs.encode", NULL},
    {make_ordered_dict, "collections.OrderedDict", NULL},
    {make_default_dict, "collections.defaultdict", NULL},
    {make_date, "datetime.date", NULL},
    {make_date, "datetime.datetime", NULL},
    {make_python_decimal, "decimal.Decimal", NULL},
    {make_numpy_scalar, "numpy._core.multiarray.scalar", "numpy.core.multiarray.scalar"},
    {make_numpy_buffer, "numpy._core.numeric._frombuffer", "numpy.core.numeric._frombuffer"},
    {make_dense_vector, "pyspark.ml.linalg.DenseVector", "pyspark.mllib.linalg.DenseVector"},
    {make_sparse_vector, "pyspark.ml.linalg.SparseVector", "pyspark.mllib.linalg.SparseVector"},
    {make_row, "pyspark.sql.types._create_row", NULL},
};

datum *python_library_call(reading *in, bytes name, const datum *arguments) {
    if (arguments->kind != VALUE_ARRAY)
        return NULL;
    python_call given = {0, datum_item(arguments, 0), datum_item(arguments, 1), arguments};
    while (given.count < COUNTED_ARGUMENTS && datum_item(arguments, given.count))
        given.count++;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (bytes_is(name, known[i].name) || (known[i].older_name && bytes_is(name, known[i].older_name)))
            return known[i].make(in, &given);
    return NULL;
}

/* The state of an array is a version, its shape, type and order, and its elements. */
datum *python_library_build(reading *in, const datum *object, const datum *state) {
    const datum *name = datum_member(object, bytes_of_string("class"));
    const datum *elements = datum_item(state, 4);
    if (!name || name->kind != VALUE_TEXT || !elements ||
        !(bytes_is(name->text, "numpy.core.multiarray._reconstruct") ||
          bytes_is(name->text, "numpy._core.multiarray._reconstruct")))
        return NULL;
    return numpy_make_array(in, &(numpy_array){datum_item(state, 2), datum_item(state, 1), elements,
                                               .is_fortran = datum_item(state, 3)->integer == 1});
}
