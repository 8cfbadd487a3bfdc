/* Java's object serialization, by the grammar in chapter 6 of its specification. */
#include "decode/families.h"

#define FIRST_HANDLE 0x7e0000
#define ANCESTOR_LIMIT 64
#define EXTRA_DATA "extra_data"

enum {
    TC_NULL = 0x70,
    TC_REFERENCE,
    TC_CLASSDESC,
    TC_OBJECT,
    TC_STRING,
    TC_ARRAY,
    TC_CLASS,
    TC_BLOCKDATA,
    TC_ENDBLOCKDATA,
    TC_RESET,
    TC_BLOCKDATALONG,
    TC_EXCEPTION,
    TC_LONGSTRING,
    TC_PROXYCLASSDESC,
    TC_ENUM,
};

enum {
    SC_WRITE_METHOD = 1,
    SC_EXTERNALIZABLE = 4,
    SC_BLOCK_DATA = 8,
};

typedef struct java_field {
    bytes name; /* as it is shown */
    uint8_t letter;
} java_field;

typedef struct descriptor {
    datum *name;
    uint8_t flags;
    bool is_complete;
    unsigned ancestors;
    const struct descriptor *parent;
    const java_form *form;
    java_field *fields;
    size_t field_count;
} descriptor;

typedef struct handle {
    datum *value;
    const descriptor *class; /* where it stands for a class's descriptor */
} handle;

typedef struct stream {
    reading *in;
    ARRAY(handle) handles;
} stream;

static datum *read_content(stream *self);

static datum *remember(stream *self, datum *value, const descriptor *class) {
    if (!array_reserve(&self->handles, 1))
        return reading_fail_memory(self->in);
    self->handles.items[self->handles.count++] = (handle){value, class};
    return value;
}

static handle take_handle(stream *self) {
    uint64_t index = take_unsigned(self->in, 4) - FIRST_HANDLE;
    if (reading_ok(self->in) && index < self->handles.count)
        return self->handles.items[index];
    return (handle){reading_fail(self->in, "a reference leads to nothing earlier"), NULL};
}

static bool sees(const stream *self, uint8_t code) {
    return reading_left(self->in) && *self->in->in.at == code;
}

static datum *read_name(reading *in) {
    datum *name = make_text(in, CHARSET_MODIFIED, take_short_string(in));
    return name->kind == VALUE_TEXT ? name : reading_fail(in, "a name is not valid text");
}

static bool is_taken(reading *in, const descriptor *class, size_t before, bytes name) {
    for (const descriptor *at = class; at; at = at->parent, before = at ? at->field_count : 0)
        for (size_t i = 0; i < before && (i % 16 || reading_spend(in, 1 + name.size / 64)); i++)
            if (bytes_equal(at->fields[i].name, name))
                return true;
    return bytes_is(name, "class") || bytes_is(name, EXTRA_DATA);
}

/* A field that hides an ancestor's gets its class's name before it. */
static void tell_fields_apart(reading *in, descriptor *class) {
    for (size_t i = 0; class->fields && i < class->field_count && reading_ok(in); i++) {
        bytes *name = &class->fields[i].name;
        if (!is_taken(in, class, i, *name))
            continue;
        AUTO_BUFFER longer = {0};
        buffer_put(&longer, class->name->text);
        buffer_put_u8(&longer, '.');
        buffer_put(&longer, *name);
        reading_spend(in, longer.size / 16);
        *name = reading_keep(in, &longer);
        if (is_taken(in, class, i, *name))
            reading_fail(in, "a class has field '%s' twice", quote(*name).text);
    }
}

static void read_field_list(stream *self, descriptor *class) {
    reading *in = self->in;
    size_t count = reading_count(in, (int64_t)take_unsigned(in, 2));
    class->fields = reading_spend(in, count) ? reading_allocate(in, count * sizeof(java_field)) : NULL;
    for (; class->fields && class->field_count < count && reading_ok(in); class->field_count++) {
        java_field *field = &class->fields[class->field_count];
        field->letter = take_byte(in);
        field->name = read_name(in)->text;
        if (field->letter == 'L' || field->letter == '[')
            read_content(self);
    }
}

static const descriptor *read_descriptor(stream *self);

static const descriptor *read_new_descriptor(stream *self, bool is_proxy) {
    reading *in = self->in;
    descriptor *class = reading_spend(in, 2) ? reading_allocate(in, sizeof *class) : NULL;
    if (!class || !reading_descend(in))
        return NULL;
    class->name = is_proxy ? make_text(in, CHARSET_UTF8, bytes_of_string("proxy")) : read_name(in);
    remember(self, class->name, class);
    if (is_proxy) {
        for (size_t count = take_count(in); count && reading_ok(in); count--)
            read_name(in);
    } else {
        take_bytes(in, 8); /* serialVersionUID */
        class->flags = take_byte(in);
        read_field_list(self, class);
    }
    while (reading_ok(in) && !sees(self, TC_ENDBLOCKDATA))
        read_content(self);
    take_byte(in);
    class->parent = read_descriptor(self);
    class->ancestors = class->parent ? class->parent->ancestors + 1 : 0;
    if (class->ancestors > ANCESTOR_LIMIT)
        reading_fail(in, "a class has over %d ancestors", ANCESTOR_LIMIT);
    tell_fields_apart(in, class);
    class->form = java_form_of(class->name->text);
    class->is_complete = true;
    reading_ascend(in);
    return reading_ok(in) ? class : NULL;
}

/* NULL for a null, and after a failure. */
static const descriptor *read_descriptor(stream *self) {
    uint8_t code = take_byte(self->in);
    if (code == TC_CLASSDESC || code == TC_PROXYCLASSDESC)
        return read_new_descriptor(self, code == TC_PROXYCLASSDESC);
    const descriptor *class = code == TC_REFERENCE ? take_handle(self).class : NULL;
    if (code != TC_NULL && !(class && class->is_complete))
        reading_fail(self->in, "a class's descriptor is expected");
    return reading_ok(self->in) ? class : NULL;
}

static datum *read_typed(stream *self, uint8_t letter) {
    return letter == 'L' || letter == '[' ? read_content(self) : read_primitive(self->in, letter);
}

typedef struct instance {
    datum *object;
    datum *blocks; /* may be `objects` too */
    datum *objects;
} instance;

/* Date keeps its one number out of its fields. */
static void read_date(stream *self, datum *object) {
    bytes name = bytes_of_string("fastTime");
    if (bytes_start_with(reading_peek(self->in), bytes_of_string("\x77\x08")) && !datum_member(object, name)) {
        take_bytes(self->in, 2);
        add_named(self->in, object, name, read_primitive(self->in, 'J'));
    }
}

/* Adds what writeObject or writeExternal wrote, up to its end mark. */
static void read_extra_data(stream *self, const instance *into) {
    if (!reading_ok(self->in))
        return;
    while (reading_ok(self->in) && !sees(self, TC_ENDBLOCKDATA)) {
        datum *array = sees(self, TC_BLOCKDATA) || sees(self, TC_BLOCKDATALONG) ? into->blocks : into->objects;
        add_item(self->in, array, read_content(self));
    }
    take_byte(self->in);
    if (!reading_ok(self->in))
        add_member(self->in, into->object, EXTRA_DATA, into->objects);
}

static void read_class_data(stream *self, const descriptor *class, const instance *into) {
    reading_spend(self->in, class->ancestors % 4 == 3);
    for (size_t i = 0; i < class->field_count && reading_ok(self->in); i++)
        add_named(self->in, into->object, class->fields[i].name, read_typed(self, class->fields[i].letter));
    if (!(class->flags & SC_WRITE_METHOD))
        return;
    if (bytes_is(class->name->text, "java.util.Date"))
        read_date(self, into->object);
    read_extra_data(self, into);
}

static void read_lineage(stream *self, const descriptor *class, const instance *into) {
    const descriptor *lineage[ANCESTOR_LIMIT + 1];
    size_t count = 0;
    for (; class; class = class->parent)
        lineage[count++] = class;
    while (count)
        read_class_data(self, lineage[--count], into);
}

static datum *read_object(stream *self, const descriptor *class) {
    reading *in = self->in;
    instance made = {.object = remember(self, make(in, VALUE_OBJECT), NULL), .objects = make(in, VALUE_ARRAY)};
    made.blocks = class->form ? make(in, VALUE_ARRAY) : made.objects;
    add_member(in, made.object, "class", make_reference(in, class->name));
    if (!(class->flags & SC_EXTERNALIZABLE))
        read_lineage(self, class, &made);
    else if (class->flags & SC_BLOCK_DATA)
        read_extra_data(self, &made);
    else
        reading_fail(in, "only %s itself can find the end of its data", quote(class->name->text).text);
    if (class->form && reading_ok(in))
        java_form_apply(class->form, in, made.object, made.objects);
    else if (made.objects->first)
        add_member(in, made.object, EXTRA_DATA, made.objects);
    return made.object;
}

static datum *read_array(stream *self, const descriptor *class) {
    reading *in = self->in;
    bytes name = class->name->text;
    if (name.size < 2 || name.data[0] != '[')
        return reading_fail(in, "%s is no class of arrays", quote(name).text);
    size_t count = take_count(in);
    if (name.data[1] == 'B')
        return remember(self, make_bytes(in, take_bytes(in, count)), NULL);
    if (name.data[1] == 'C')
        return remember(self, make_text(in, CHARSET_UTF16, take_bytes(in, 2 * (uint64_t)count)), NULL);
    datum *array = remember(self, make(in, VALUE_ARRAY), NULL);
    while (count-- && reading_ok(in))
        add_item(in, array, read_typed(self, name.data[1]));
    return array;
}

static datum *read_enum(stream *self) {
    datum *constant = remember(self, make(self->in, VALUE_NULL), NULL);
    const datum *name = datum_resolve(read_content(self));
    if (!datum_is_string(name))
        return reading_fail(self->in, "an enum's constant has no name");
    datum_become(constant, name);
    return constant;
}

static datum *read_instance(stream *self, uint8_t code) {
    const descriptor *class = read_descriptor(self);
    if (!class)
        return reading_fail(self->in, "an object has no class");
    if (code == TC_CLASS)
        return remember(self, make_reference(self->in, class->name), NULL);
    if (!reading_descend(self->in))
        return &self->in->nothing;
    datum *value = code == TC_OBJECT  ? read_object(self, class)
                   : code == TC_ARRAY ? read_array(self, class)
                                      : read_enum(self);
    reading_ascend(self->in);
    return value;
}

static datum *read_content(stream *self) {
    reading *in = self->in;
    while (sees(self, TC_RESET) && take_byte(in))
        self->handles.count = 0;
    uint8_t code = take_byte(in);
    switch (code) {
    case TC_NULL:
        return make(in, VALUE_NULL);
    case TC_REFERENCE:
        return make_reference(in, take_handle(self).value);
    case TC_STRING:
        return remember(self, make_text(in, CHARSET_MODIFIED, take_short_string(in)), NULL);
    case TC_LONGSTRING:
        return remember(self, make_text(in, CHARSET_MODIFIED, take_bytes(in, take_unsigned(in, 8))), NULL);
    case TC_BLOCKDATA:
        return make_bytes(in, take_bytes(in, take_byte(in)));
    case TC_BLOCKDATALONG:
        return make_bytes(in, take_int_string(in));
    case TC_CLASSDESC:
    case TC_PROXYCLASSDESC: {
        const descriptor *class = read_new_descriptor(self, code == TC_PROXYCLASSDESC);
        return class ? make_reference(in, class->name) : &in->nothing;
    }
    case TC_OBJECT:
    case TC_ARRAY:
    case TC_ENUM:
    case TC_CLASS:
        return read_instance(self, code);
    case TC_EXCEPTION:
        return reading_fail(in, "its writer gave up with an exception");
    default:
        return reading_fail(in, "type code 0x%02x is not of Java serialization", code);
    }
}

datum *java_read(reading *in) {
    stream self = {.in = in};
    if (bytes_start_with(reading_peek(in), JAVA_STREAM_HEADER))
        take_bytes(in, JAVA_STREAM_HEADER.size);
    datum *value = read_content(&self);
    if (reading_ok(in) && reading_left(in)) {
        datum *first = value;
        value = make(in, VALUE_ARRAY);
        add_item(in, value, first);
        while (reading_ok(in) && reading_left(in))
            add_item(in, value, read_content(&self));
    }
    array_free(&self.handles);
    return value;
}
