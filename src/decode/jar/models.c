/* What the methods of Java, Scala, Hadoop and Sqoop do, so that their jars are not needed. */
#include "decode/families.h"
#include "decode/jar/machine.h"
#include "writable/words.h"

#define NO_NAME bytes_of(NULL, 0)

typedef struct modelled {
    machine *m;
    state *s;
    value **arguments;
    size_t count;
    const call *made;
    const char *detail; /* from its row */
    bool throws;
} modelled;

/* What the objects of those classes hold. */
static const java_member contents = {.descriptor = {(const uint8_t *)"L", 1}};
static const java_member enum_name = {.flags = ACC_FINAL};
static const java_member enum_ordinal = {.flags = ACC_FINAL};
static const java_member element_class = {.flags = ACC_FINAL};

static value *input_of(const modelled *c) {
    for (size_t i = 0; i < c->count; i++)
        if (c->arguments[i]->is == THE_INPUT)
            return c->arguments[i];
    return NULL;
}

static value *last_of(const modelled *c) {
    return c->arguments[c->count - 1];
}

/* Each gives false if it does not apply, and has then done nothing. */

static bool reads_type(modelled *c) {
    return input_of(c) && (c->s->result = read_value(c->m, emit(c->m, NODE_TYPE, c->detail)));
}

static bool reads_bytes(modelled *c) {
    if (!input_of(c))
        return false;
    value *array = c->arguments[1];
    bool is_whole = c->count == 2 && !c->detail;
    node *read = emit(c->m, NODE_BYTES, "bytes");
    set_count(c->m, read, !is_whole ? last_of(c) : array->length ? array->length : unknown(c->m));
    if (c->detail) {
        read->name = bytes_of_string(c->detail);
        return true;
    }
    if (array->trail)
        pass(c->m, read->trail, array->trail, PASSED_AS_IS, NO_NAME);
    forget(c->m, c->s, array, false);
    if (array->is == AN_OBJECT)
        array->field = read;
    return true;
}

static bool makes_string(modelled *c) {
    node *read = c->arguments[1]->is == AN_OBJECT ? c->arguments[1]->field : NULL;
    if (read && last_of(c)->is == A_STRING && text_is_word(last_of(c)->text, "UTF-8"))
        read->type = "string";
    return false;
}

static bool does_nothing(modelled *c) {
    (void)c;
    return true;
}

static bool gives_first(modelled *c) {
    return (c->s->result = c->arguments[0]);
}

/* Not the valueOf that parses a string. */
static bool boxes(modelled *c) {
    return !bytes_start_with(c->made->to.descriptor, bytes_of_string("(L")) && gives_first(c);
}

static bool gives_last(modelled *c) {
    return (c->s->result = last_of(c));
}

static bool keeps_class(modelled *c) {
    put_field(c->m, c->s, c->arguments[0], &element_class, c->arguments[1]);
    return true;
}

static bool gives_contents(modelled *c) {
    value *held = get_field(c->m, c->s, c->arguments[0], &contents);
    return c->count == 1 && held->is == A_READ && (c->s->result = held);
}

/* Only so that the name of where it goes is found. */
static bool unwraps(modelled *c) {
    return c->count == 1 && (c->s->result = derived(c->m, c->arguments[0], PASSED_TO_CALL));
}

static bool makes_moment(modelled *c) {
    value *millis = c->arguments[1];
    if (c->count != 2 || millis->is != A_READ || millis->number || strcmp(millis->field->type, "long") != 0)
        return false;
    millis->field->moment = c->detail;
    put_field(c->m, c->s, c->arguments[0], &contents, millis);
    return true;
}

static bool sets_nanos(modelled *c) {
    const value *millis = get_field(c->m, c->s, c->arguments[0], &contents);
    node *nanos = c->arguments[1]->field;
    if (millis->is != A_READ || c->arguments[1]->is != A_READ || c->arguments[1]->number ||
        millis->field->next != nanos || !millis->field->moment || strcmp(nanos->type, "int") != 0)
        return false;
    millis->field->type = "timestamp(sqoop)";
    nanos->kind = NODE_STRUCT; /* which is left out, being empty */
    return true;
}

static bool compares_strings(modelled *c) {
    value *read = c->arguments[c->arguments[0]->is != A_READ];
    value *text = c->arguments[c->arguments[0]->is == A_READ];
    const writable *type = read->is == A_READ ? writable_find_field_type(bytes_of_string(read->field->type)) : NULL;
    if (!type || type->kind != KIND_TEXT || text->is != A_STRING)
        return false;
    c->s->result = choose(c->m, (test){read->field, IS_EQUAL, 0, text->text}, number(c->m, 1), number(c->m, 0));
    return true;
}

static bool makes_enum(modelled *c) {
    put_field(c->m, c->s, c->arguments[0], &enum_name, c->arguments[1]);
    put_field(c->m, c->s, c->arguments[0], &enum_ordinal, c->arguments[2]);
    return true;
}

static bool gives_ordinal(modelled *c) {
    return (c->s->result = get_field(c->m, c->s, c->arguments[0], &enum_ordinal));
}

static bool compares_enums(modelled *c) {
    return (c->s->result = compare(c->m, IS_EQUAL, c->arguments[0], c->arguments[1]));
}

static value *enum_named(modelled *c, value *type, value *name) {
    machine *m = c->m;
    java_class *class = type->is == A_CLASS && name->is == A_READ ? load_class(m, type->text) : NULL;
    value *statics = class ? statics_of(m, class) : NULL;
    value *found = new_value(m, (value){.is = NO_CHOICE});
    for (size_t i = class ? class->member_count : 0; i-- > 0;) {
        if (!(class->members[i].flags & ACC_ENUM))
            continue;
        value *constant = get_field(m, c->s, statics, &class->members[i]);
        found = choose(m, (test){name->field, IS_EQUAL, 0, class->members[i].name}, constant, found);
    }
    value *made = derived(m, name, PASSED_AS_IS);
    if (found->is != A_CHOICE)
        return made;
    found->trail = made->trail;
    return found;
}

static bool finds_enum(modelled *c) {
    return (c->s->result = enum_named(c, c->arguments[0], c->arguments[1]));
}

static bool reads_enum(modelled *c) {
    return reads_type(c) && (c->s->result = enum_named(c, c->arguments[1], c->s->result));
}

static bool copies_array(modelled *c) {
    return c->arguments[0]->made_by && (c->s->result = c->arguments[0]); /* an enum's values(), which nobody changes */
}

/* The same as Eclipse compiles it. */
static bool copies_elements(modelled *c) {
    value *from = c->arguments[0];
    value *zero = number(c->m, 0);
    if (!from->made_by || last_of(c)->is != A_NUMBER || !same_value(c->arguments[1], zero) ||
        !same_value(c->arguments[3], zero))
        return false;
    for (int64_t i = 0; i < last_of(c)->number; i++)
        put_element(c->m, c->s, c->arguments[2], number(c->m, i), get_element(c->m, c->s, from, number(c->m, i)));
    return true;
}

static bool makes_instance(modelled *c) {
    if (c->arguments[0]->is != A_CLASS)
        return false;
    c->throws = !instantiate(c->m, c->s, c->arguments[0]->text);
    return true;
}

static bool read_instance(machine *m, state *s, value *class, void *input) {
    if (class->is != A_CLASS)
        refuse(m, "the class of what it holds is not known until it runs");
    value *object = instantiate(m, s, class->text) ? s->result : NULL;
    bool goes_on = object && read_fields(m, s, object, input);
    s->result = object;
    return goes_on;
}

static bool read_element(machine *m, state *s, void *context) {
    const modelled *c = context;
    return read_instance(m, s, get_field(m, s, c->arguments[0], &element_class), input_of(c));
}

static node *emit_named(machine *m, const char *name, const char *type) {
    node *read = emit(m, NODE_TYPE, type);
    read->name = bytes_of_string(name);
    return read;
}

static bool reads_array(modelled *c) {
    if (!input_of(c))
        return false;
    node *count = emit(c->m, NODE_TYPE, "int");
    repeat(c->m, c->s, read_value(c->m, count), read_element, c);
    if (count->next) {
        count->next->is_whole = true;
        count->next->name = bytes_of_string("values");
    }
    return true;
}

static bool read_generic_instance(machine *m, state *s, value *class, void *context) {
    static const java_member instance = {.name = {(const uint8_t *)"instance", 8}};
    const modelled *c = context;
    if (class->is == NO_CHOICE)
        return true;
    if (!read_instance(m, s, class, input_of(c)))
        return false;
    put_field(m, s, c->arguments[0], &instance, s->result);
    return true;
}

static bool reads_generic(modelled *c) {
    if (!input_of(c))
        return false;
    value *type = read_value(c->m, emit_named(c->m, "type", "ubyte"));
    c->throws = !invoke_on(c->m, c->s, c->arguments[0], "getTypes", "()[Ljava/lang/Class;", NULL) || !c->s->result ||
                !split(c->m, c->s, get_element(c->m, c->s, c->s->result, type), read_generic_instance, c);
    return true;
}

static bool reads_version(modelled *c) {
    if (!input_of(c))
        return false;
    node *version = emit_named(c->m, "version", "byte");
    c->throws = !invoke_on(c->m, c->s, c->arguments[0], "getVersion", "()B", NULL);
    if (c->s->result && c->s->result->is == A_NUMBER)
        emit(c->m, NODE_CHECK, NULL)->test = (test){version, IS_EQUAL, .number = c->s->result->number};
    return true;
}

static bool makes_range(modelled *c) {
    if (c->count > 3) /* it has a step */
        return false;
    value *first = c->count == 2 ? number(c->m, 0) : c->arguments[1];
    value *end = c->count != 2 ? last_of(c) : last_of(c)->length ? last_of(c)->length : unknown(c->m);
    c->s->result = new_object(c->m, bytes_of_string("scala.collection.immutable.Range"));
    c->s->result->length =
        calculate(c->m, OP_ISUB, end, calculate(c->m, OP_ISUB, first, number(c->m, c->detail != NULL)));
    return true;
}

typedef struct application {
    value *function;
    bool takes_index;
    trail *results;
} application;

static bool apply(machine *m, state *s, void *context) {
    const application *self = context;
    if (!invoke_on(m, s, self->function, "apply",
                   self->takes_index ? "(Ljava/lang/Object;)Ljava/lang/Object;" : "()Ljava/lang/Object;",
                   self->takes_index ? unknown(m) : NULL))
        return false;
    if (s->result)
        pass_value(m, s->result, self->results, PASSED_AS_ELEMENT, NO_NAME);
    return true;
}

/* A range's foreach or map, or a collection's fill or tabulate. */
static bool repeats_function(modelled *c) {
    bool is_range = bytes_is(c->arguments[0]->text, "scala.collection.immutable.Range") && c->arguments[0]->length;
    bool has_count = bytes_start_with(c->made->to.descriptor, bytes_of_string("(ILscala/Function"));
    if (c->detail ? !has_count : !is_range)
        return false;
    value *all = unknown(c->m);
    application each = {c->arguments[c->detail ? 2 : 1], !c->detail || *c->detail, all->trail};
    repeat(c->m, c->s, c->detail ? c->arguments[1] : c->arguments[0]->length, apply, &each);
    c->s->result = all;
    return true;
}

#define UTILS HADOOP_IO "WritableUtils"
#define LOB(data)                                                                                                      \
    "{is_external: boolean, if is_external {storage: Text, file_name: Text, offset: long, length: long} else "         \
    "{data: " data "}}"
#define DATA_INPUT "java.io.DataInput*"

/* A star stands for any end, or any start. */
static const struct model {
    const char *class_name;
    const char *method;
    size_t least_arguments; /* with the receiver */
    bool (*run)(modelled *c);
    const char *detail;
} models[] = {
    {DATA_INPUT, "readBoolean", 1, reads_type, "boolean"},
    {DATA_INPUT, "readByte", 1, reads_type, "byte"},
    {DATA_INPUT, "readUnsignedByte", 1, reads_type, "ubyte"},
    {DATA_INPUT, "readShort", 1, reads_type, "short"},
    {DATA_INPUT, "readUnsignedShort", 1, reads_type, "ushort"},
    {DATA_INPUT, "readChar", 1, reads_type, "char"},
    {DATA_INPUT, "readInt", 1, reads_type, "int"},
    {DATA_INPUT, "readLong", 1, reads_type, "long"},
    {DATA_INPUT, "readFloat", 1, reads_type, "float"},
    {DATA_INPUT, "readDouble", 1, reads_type, "double"},
    {DATA_INPUT, "readUTF", 1, reads_type, "UTF"},
    {DATA_INPUT, "readFully", 2, reads_bytes, NULL},
    {DATA_INPUT, "skipBytes", 2, reads_bytes, "skipped"},

    {"java.lang.Object", "<init>", 1, does_nothing, NULL},
    {"java.lang.String", "<init>", 3, makes_string, NULL},
    {"java.lang.String", "equals", 2, compares_strings, NULL},
    {"java.lang.Enum", "<init>", 3, makes_enum, NULL},
    {"java.lang.Enum", "ordinal", 1, gives_ordinal, NULL},
    {"java.lang.Enum", "equals", 2, compares_enums, NULL},
    {"java.lang.Enum", "valueOf", 2, finds_enum, NULL},
    {"[*", "clone", 1, copies_array, NULL},
    {"java.lang.System", "arraycopy", 5, copies_elements, NULL},
    {"java.lang.Class", "newInstance", 1, makes_instance, NULL},
    {"java.lang.Boolean", "valueOf", 1, boxes, NULL},
    {"java.lang.Byte", "valueOf", 1, boxes, NULL},
    {"java.lang.Short", "valueOf", 1, boxes, NULL},
    {"java.lang.Integer", "valueOf", 1, boxes, NULL},
    {"java.lang.Long", "valueOf", 1, boxes, NULL},
    {"java.lang.Boolean", "booleanValue", 1, gives_first, NULL},
    {"java.lang.Byte", "byteValue", 1, gives_first, NULL},
    {"java.lang.Short", "shortValue", 1, gives_first, NULL},
    {"java.lang.Integer", "intValue", 1, gives_first, NULL},
    {"java.lang.Long", "longValue", 1, gives_first, NULL},
    {"java.util.Objects", "requireNonNull", 1, gives_first, NULL},
    {"java.sql.Date", "<init>", 2, makes_moment, "date(millis)"},
    {"java.sql.Time*", "<init>", 2, makes_moment, "timestamp(millis)"},
    {"java.util.Date", "<init>", 2, makes_moment, "timestamp(millis)"},
    {"java.sql.Timestamp", "setNanos", 2, sets_nanos, NULL},

    {"scala.runtime.BoxesRunTime", "*ToInt", 1, gives_first, NULL},
    {"scala.runtime.Statics", "releaseFence", 0, does_nothing, NULL},
    {"scala.Predef$", "intWrapper", 2, gives_last, NULL},
    {"scala.Predef$", "*ArrayOps", 2, gives_last, NULL},
    {"scala.runtime.RichInt$", "until$extension*", 3, makes_range, NULL},
    {"scala.runtime.RichInt$", "to$extension*", 3, makes_range, "inclusive"},
    {"scala.collection.ArrayOps$", "indices$extension", 2, makes_range, NULL},
    {"scala.*", "foreach*", 2, repeats_function, NULL},
    {"scala.*", "map", 2, repeats_function, NULL},
    {"scala.*", "fill", 3, repeats_function, ""},
    {"scala.*", "tabulate", 3, repeats_function, "with an index"},

    {UTILS, "readVInt*", 1, reads_type, "vint"},
    {UTILS, "readVLong", 1, reads_type, "vlong"},
    {UTILS, "readString", 1, reads_type, "string(int?)"},
    {UTILS, "readStringSafely", 1, reads_type, "Text"},
    {UTILS, "readStringArray", 1, reads_type, "array(int, string(int?))"},
    {UTILS, "readCompressedString", 1, reads_type, "CompressedString"},
    {UTILS, "readCompressedStringArray", 1, reads_type, "array(int?, CompressedString)"},
    {UTILS, "readCompressedByteArray", 1, reads_type, "CompressedBytes"},
    {UTILS, "skipCompressedByteArray", 1, reads_type, "CompressedBytes"},
    {UTILS, "readEnum", 2, reads_enum, "Text"},
    {UTILS, "skipFully", 2, reads_bytes, "skipped"},
    {HADOOP_IO "Text", "readString", 1, reads_type, "Text"},
    {HADOOP_IO "Text", "skip", 1, reads_type, "Text"},
    {HADOOP_IO "Text", "toString", 1, gives_contents, NULL},
    {HADOOP_IO "*", "get", 1, gives_contents, NULL},
    {HADOOP_IO "UTF8", "readString", 1, reads_type, "UTF8"},
    {HADOOP_IO "MD5Hash", "read", 1, reads_type, "MD5Hash"},
    {HADOOP_IO "ObjectWritable", "readObject", 1, reads_type, HADOOP_IO "ObjectWritable"},
    {HADOOP_IO "ArrayWritable", "<init>", 2, keeps_class, NULL},
    {HADOOP_IO "ArrayWritable", "readFields", 2, reads_array, NULL},
    {HADOOP_IO "GenericWritable", "readFields", 2, reads_generic, NULL},
    {HADOOP_IO "VersionedWritable", "readFields", 2, reads_version, NULL},
    {HADOOP_IO "WritableFactories", "newInstance", 1, makes_instance, NULL},
    {"org.apache.hadoop.util.ReflectionUtils", "newInstance", 1, makes_instance, NULL},
    {"org.apache.hadoop.hbase.util.Bytes", "readByteArray", 1, reads_type, "bytes(vint)"},
    {MAHOUT "math.Varint", "readUnsignedVarInt", 1, reads_type, "varint32"},
    {MAHOUT "math.Varint", "readUnsignedVarLong", 1, reads_type, "varint"},
    {MAHOUT "math.Varint", "readSignedVar*", 1, reads_type, "zigzag"},
    {MAHOUT "math.VectorWritable", "get", 1, unwraps, NULL},
    {MAHOUT "math.MatrixWritable", "get", 1, unwraps, NULL},
    {MAHOUT "math.VectorWritable", "readVector", 1, reads_type, MAHOUT "math.VectorWritable"},
    {MAHOUT "math.MatrixWritable", "readMatrix", 1, reads_type, MAHOUT "math.MatrixWritable"},

    {"*.sqoop.lib.BigDecimalSerializer", "readFields", 1, reads_type, "decimal(38, 18, sqoop)"},
    {"*.sqoop.lib.LobSerializer", "readClobFields", 1, reads_type, LOB("Text")},
    {"*.sqoop.lib.LobSerializer", "readBlobFields", 1, reads_type, LOB("BytesWritable")},
};

static bool matches(bytes name, const char *pattern) {
    bytes fixed = bytes_of_string(pattern);
    if (*pattern == '*')
        return name.size >= fixed.size && bytes_is(bytes_after(name, name.size - fixed.size + 1), pattern + 1);
    return pattern[fixed.size - 1] == '*' ? bytes_start_with(name, bytes_first(fixed, fixed.size - 1))
                                          : bytes_equal(name, fixed);
}

bool is_library_class(bytes name) {
    static const char *const patterns[] = {"java.*",
                                           "javax.*",
                                           "scala.*",
                                           "[*",
                                           "org.slf4j.*",
                                           "org.apache.commons.logging.*",
                                           "org.apache.log4j.*",
                                           UTILS,
                                           HADOOP_IO "GenericWritable",
                                           HADOOP_IO "VersionedWritable",
                                           HADOOP_IO "TwoDArrayWritable",
                                           HADOOP_IO "Writable*",
                                           HADOOP_IO "BinaryComparable",
                                           "org.apache.hadoop.conf.Configuration",
                                           "org.apache.hadoop.fs.Path",
                                           "*.sqoop.lib.SqoopRecord"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (matches(name, patterns[i]))
            return true;
    return writable_of_class(name)->full_name || (matches(name, HADOOP_IO "*") && decoder_of_class(name));
}

bool is_known_class(const machine *m, bytes name) {
    return class_schemas_find(m->described, name).size || (decoder_find(name) && memchr(name.data, '.', name.size));
}

/* The readFields of a class that a schema can name. */
static bool reads_known_class(modelled *c, bytes class_name) {
    const writable *stock = writable_find_field_type(class_name);
    if ((c->count != 2 && !bytes_is(class_name, HADOOP_IO "Text")) || c->made->is_static || !input_of(c) ||
        !bytes_is(c->made->to.name, "readFields") ||
        !((stock && stock->full_name && bytes_is(class_name, stock->full_name)) ||
          (decoder_find(class_name) && is_known_class(c->m, class_name))))
        return false;
    node *read = emit(c->m, NODE_TYPE, stock ? stock->name : format_text(c->m, "%s", quote(class_name).text));
    read->is_whole = read->is_copied = true;
    if (!stock)
        forget(c->m, c->s, c->arguments[0], true);
    put_field(c->m, c->s, c->arguments[0], &contents, read_value(c->m, read));
    return true;
}

bool run_model(machine *m, state *s, const call *made, bytes class_name, bool *goes_on) {
    modelled c = {m, s, made->arguments, made->count, .made = made};
    spend(m, COUNT_OF(models) / 4);
    bool has_run = reads_known_class(&c, class_name);
    for (const struct model *row = models; !has_run && row < models + COUNT_OF(models); row++) {
        c.detail = row->detail;
        has_run = made->count >= row->least_arguments && matches(made->to.name, row->method) &&
                  matches(class_name, row->class_name) && row->run(&c);
    }
    *goes_on = !c.throws;
    return has_run;
}
