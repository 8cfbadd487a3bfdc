#include "writable/shape.h"

#include "writable/class_set.h"
#include "writable/hive.h"
#include "writable/words.h"

#include <inttypes.h>

#define SHAPE_LIMIT (8 * SHAPE_FIELD_LIMIT)
#define HADOOP_ARRAY "org.apache.hadoop.io.ArrayWritable"

/* A text that stands for a type: a user's class, or a name for a common shape. */
typedef struct expansion {
    const struct expansion *outer;
    bytes name;
    const shape *floor; /* its fields cannot depend on those at or above this */
} expansion;

typedef struct grammar {
    bytes rest;
    class_schemas classes;
    const expansion *within;
    shape_tree *tree;
    buffer text;
    size_t field_count;
    unsigned slot_count;
    unsigned depth;
    seqfs_error *error;
} grammar;

/* Tokens. */

/* Skips spaces and comments, and says whether a line ended among them. */
static bool skip_space(grammar *self) {
    bool saw_newline = false;
    for (bool in_comment = false; self->rest.size; self->rest = bytes_after(self->rest, 1)) {
        uint8_t byte = self->rest.data[0];
        bool ends_line = byte == '\n' || byte == '\r';
        in_comment = byte == '#' || (in_comment && !ends_line);
        if (!in_comment && !byte_is_one_of(byte, SPACES))
            break;
        saw_newline |= ends_line;
    }
    return saw_newline;
}

static bool sees(const grammar *self, const char *mark) {
    grammar ahead = {.rest = self->rest};
    skip_space(&ahead);
    return *mark ? bytes_start_with(ahead.rest, bytes_of_string(mark)) : ahead.rest.size == 0;
}

static bool takes(grammar *self, const char *mark) {
    if (!sees(self, mark))
        return false;
    skip_space(self);
    self->rest = bytes_after(self->rest, strlen(mark));
    return true;
}

static bytes take_word(grammar *self) {
    skip_space(self);
    size_t size = 0;
    while (size < self->rest.size &&
           (byte_is_of_identifier(self->rest.data[size]) || byte_is_one_of(self->rest.data[size], ".-")))
        size++;
    return text_take(&self->rest, size);
}

/* A keyword may also name a field. */
static bool takes_keyword(grammar *self, const char *keyword) {
    grammar ahead = {.rest = self->rest};
    if (!bytes_is(take_word(&ahead), keyword) || sees(&ahead, ":"))
        return false;
    self->rest = ahead.rest;
    return true;
}

static RESULT refuse(grammar *self, const char *wanted) {
    skip_space(self);
    return text_refuse(self->rest, wanted, "schema", self->error);
}

/* Takes a mark, and copies it to the canonical text. */
static RESULT expect(grammar *self, const char *mark, const char *wanted) {
    buffer_put_string(&self->text, mark);
    return takes(self, mark) ? SEQFS_OK : refuse(self, wanted);
}

static bool parse_number(bytes word, int64_t *out) {
    char text[24] = "";
    if (word.size == 0 || word.size >= sizeof text)
        return false;
    bytes_copy(text, word);
    char *end;
    errno = 0;
    *out = strtoll(text, &end, strchr(text, 'x') ? 16 : 10);
    return !*end && !errno;
}

/* Shapes. */

seqfs_status shape_add(shape_tree *tree, shape *parent, shape_kind kind, bytes name, size_t extra, shape **out,
                       seqfs_error *error) {
    TRY(array_push(&tree->shapes, calloc(1, sizeof(shape) + extra + name.size), error));
    shape *made = *out = *array_last(&tree->shapes);
    if (!made)
        return fail_memory(error);
    uint8_t *copy = (uint8_t *)(made + 1) + extra;
    bytes_copy(copy, name);
    *made = (shape){kind, parent, .name = bytes_of(copy, name.size)};
    *(!parent ? &tree->root : parent->last ? &parent->last->next : &parent->first) = made;
    if (parent)
        parent->last = made;
    return SEQFS_OK;
}

static RESULT add_shape(grammar *self, shape *parent, shape_kind kind, shape **out) {
    if (self->tree->shapes.count >= (size_t)SHAPE_LIMIT)
        return fail(self->error, SEQFS_ERR_INVALID, "a schema has at most %d parts", SHAPE_LIMIT);
    return shape_add(self->tree, parent, kind, bytes_of(NULL, 0), 0, out, self->error);
}

/* The last field of a struct, under any condition, that `path` names. */
static shape *find_field(const shape *items, bytes path, bool descends) {
    shape *found = NULL;
    for (shape *item = items->first; item; item = item->next) {
        shape *match = item->kind == SHAPE_IF ? find_field(item, path, descends) : NULL;
        if (item->kind == SHAPE_FIELD && bytes_equal(item->name, path))
            match = item;
        else if (item->kind == SHAPE_FIELD && descends && item->first && item->first->kind == SHAPE_STRUCT &&
                 field_path_starts_with(path, item->name))
            match = find_field(item->first, bytes_after(path, item->name.size + 1), true);
        found = match ? match : found;
    }
    return found;
}

const shape *shape_find_field(const shape *self, bytes name) {
    return find_field(self, name, false);
}

static shape *struct_of(shape *items) {
    while (items->kind != SHAPE_STRUCT)
        items = items->parent;
    return items;
}

/* Fields of one name share a slot, so that it holds whichever was read. */
static void share_slot(const shape *items, const shape *field) {
    for (shape *item = items->first; item; item = item->next)
        if (item->kind == SHAPE_IF)
            share_slot(item, field);
        else if (item->kind == SHAPE_FIELD && item->first && item->first->kind == SHAPE_SCALAR &&
                 bytes_equal(item->name, field->name))
            item->slots = field->slots;
}

/* Finds the earlier field that the shape `user` depends on, in its own struct or one around it. */
static RESULT depend_on(grammar *self, const shape *user, bytes path, const shape **out) {
    shape *found = NULL;
    for (const shape *at = user; at && !found && !(self->within && at == self->within->floor); at = at->parent)
        if (at->kind == SHAPE_STRUCT)
            found = find_field(at, path, true);
    if (!found || !found->first || found->first->kind != SHAPE_SCALAR)
        return fail(self->error, SEQFS_ERR_INVALID, "'%s' is not an earlier field of a simple type", quote(path).text);
    if (!found->slots) {
        if (self->slot_count == SHAPE_SLOT_LIMIT)
            return fail(self->error, SEQFS_ERR_INVALID, "others can depend on at most %d fields", SHAPE_SLOT_LIMIT);
        found->slots = (uint64_t)1 << self->slot_count++;
        for (shape *at = found->parent; at; at = at->parent)
            if (at->kind == SHAPE_STRUCT)
                at->slots |= found->slots;
    }
    share_slot(struct_of(found), found);
    buffer_put(&self->text, path);
    *out = found;
    return SEQFS_OK;
}

static RESULT parse_operand(grammar *self, condition *out) {
    const writable *type = out->field->first->scalar;
    if (!writable_has_characters(type)) {
        grammar ahead = {.rest = self->rest};
        if (!parse_number(take_word(&ahead), &out->number))
            return refuse(self, "a whole number");
        self->rest = ahead.rest;
        buffer_printf(&self->text, "%" PRId64, out->number);
        return SEQFS_OK;
    }
    if (out->how == COMPARE_BITS || !takes(self, "\"") || !text_split(&self->rest, '"', &out->text))
        return refuse(self, "a comparison with a string in double quotes");
    buffer_printf(&self->text, "\"%.*s\"", (int)out->text.size, out->text.size ? (const char *)out->text.data : "");
    return SEQFS_OK;
}

static RESULT parse_condition(grammar *self, shape *user) {
    static const char *const marks[] = {"==", "!=", "<=", ">=", "<", ">", "&"};
    condition *out = &user->condition;
    out->negated = takes_keyword(self, "not");
    buffer_put_string(&self->text, out->negated ? "not " : "");
    TRY(depend_on(self, user, take_word(self), &out->field));
    const writable *type = out->field->first->scalar;
    if (type->kind != KIND_INTEGER && type->kind != KIND_BOOLEAN && !writable_has_characters(type))
        return fail(self->error, SEQFS_ERR_INVALID, "a condition cannot test a %s", type->name);
    out->how = COMPARE_UNEQUAL;
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (takes(self, marks[i])) {
            out->how = (comparison)i;
            buffer_put_string(&self->text, marks[i]);
            return parse_operand(self, out);
        }
    }
    return SEQFS_OK;
}

static RESULT parse_count(grammar *self, shape *user) {
    count_rule *out = &user->count;
    bytes word = take_word(self);
    const writable *type = writable_find_field_type(word);
    if (word.size == 0)
        return refuse(self, "a count: an integer type, a number, an earlier field or rest");
    if (type && type->kind == KIND_INTEGER) {
        *out = (count_rule){COUNTED_BY_PREFIX, .prefix = type, .allows_null = takes(self, "?")};
        buffer_printf(&self->text, "%s%s", type->name, out->allows_null ? "?" : "");
    } else if (parse_number(word, &out->fixed) && out->fixed >= 0) {
        out->from = COUNTED_BY_NUMBER;
        buffer_printf(&self->text, "%" PRId64, out->fixed);
    } else if (bytes_is(word, "rest")) {
        out->from = COUNTED_BY_REST;
        buffer_put(&self->text, word);
    } else {
        out->from = COUNTED_BY_FIELD;
        TRY(depend_on(self, user, word, &out->field));
        if (out->field->first->scalar->kind != KIND_INTEGER)
            return fail(self->error, SEQFS_ERR_INVALID, "the count '%s' is not an integer", quote(word).text);
        out->allows_null = takes(self, "?");
        buffer_put_string(&self->text, out->allows_null ? "?" : "");
    }
    return SEQFS_OK;
}

static RESULT parse_type(grammar *self, shape *parent);
static RESULT parse_items(grammar *self, shape *items, const char *end);
static RESULT parse_whole(grammar *self, shape *parent);

static const struct constructor {
    const char *name;
    shape_kind kind;
    bool has_count;
    size_t type_count; /* SIZE_MAX for two or more */
} constructors[] = {
    {"array", SHAPE_ARRAY, true, 1},        {"map", SHAPE_MAP, true, 2},
    {"bytes", SHAPE_BYTES, true, 0},        {"string", SHAPE_STRING, true, 0},
    {"sized", SHAPE_SIZED, true, 1},        {"gzip", SHAPE_GZIP, true, 1},
    {"zlib", SHAPE_ZLIB, true, 1},          {"optional", SHAPE_OPTIONAL, false, 1},
    {"nullable", SHAPE_NULLABLE, false, 1}, {"either", SHAPE_EITHER, false, SIZE_MAX},
};

static RESULT parse_arguments(grammar *self, shape *parent, const struct constructor *form) {
    shape *made;
    TRY(add_shape(self, parent, form->kind, &made));
    self->tree->is_lossy |= form->kind == SHAPE_EITHER;
    buffer_printf(&self->text, "%s(", form->name);
    if (form->has_count)
        TRY(parse_count(self, made));
    for (size_t i = 0; i < form->type_count && !(i >= 2 && sees(self, ")")); i++) {
        if (i || form->has_count)
            TRY(expect(self, ",", "a comma and a type"));
        TRY(parse_type(self, made));
    }
    return expect(self, ")", "a closing bracket");
}

static RESULT parse_digit_count(grammar *self, int least, int most, uint8_t *out) {
    int64_t number;
    if (!parse_number(take_word(self), &number) || number < least || number > most)
        return fail(self->error, SEQFS_ERR_INVALID,
                    "a decimal has 1 to %d digits, and a scale of at most that many, as in decimal(6,2,long)",
                    LOGICAL_PRECISION_LIMIT);
    *out = (uint8_t)number;
    buffer_printf(&self->text, "%d", *out);
    return expect(self, ",", "a comma");
}

/* `first` is the first form of its name. */
static RESULT parse_logical(grammar *self, shape *parent, const logical_form *first) {
    shape *made;
    TRY(add_shape(self, parent, SHAPE_LOGICAL, &made));
    buffer_printf(&self->text, "%s(", first->name);
    if (first->kind == VALUE_FIXED_POINT) {
        TRY(parse_digit_count(self, 1, LOGICAL_PRECISION_LIMIT, &made->logical.precision));
        TRY(parse_digit_count(self, 0, made->logical.precision, &made->logical.scale));
    }
    bytes word = take_word(self);
    AUTO_BUFFER choices = {0};
    for (size_t i = 0; logical_form_at(i); i++) {
        const logical_form *each = made->logical.stored = logical_form_at(i);
        if (each->kind == first->kind && text_is_word(word, each->form)) {
            buffer_put_string(&self->text, each->form);
            return expect(self, ")", "a closing bracket");
        }
        if (each->kind == first->kind)
            buffer_printf(&choices, "%s%s", each == first ? "" : ", ", each->form);
    }
    TRY(buffer_check(&choices, self->error));
    return fail(self->error, SEQFS_ERR_INVALID, "a %s is not stored as '%s'\nchoose one of %s", first->name,
                quote(word).text, (const char *)choices.data);
}

static RESULT parse_avro(grammar *self, shape *parent) {
    shape *made;
    TRY(add_shape(self, parent, SHAPE_AVRO, &made));
    made->name = bytes_of_string("avro");
    self->tree->is_lossy = true;
    buffer_put_string(&self->text, "avro(");
    TRY(avro_compile(&self->rest, self->tree, made, &self->text, self->error));
    return expect(self, ")", "a closing bracket");
}

/* A class with a length, or ArrayWritable, and then what it holds in brackets. */
static RESULT parse_wrapper(grammar *self, shape *parent, bytes word) {
    const writable *class = writable_find_field_type(word);
    bool is_array = bytes_is(class_full_name(word), HADOOP_ARRAY);
    if (text_is_word(word, "hive"))
        return fail(self->error, SEQFS_ERR_INVALID, "hive(...) is a whole schema, and cannot be part of another");
    if (!is_array && !(class && writable_has_length(class)))
        return fail(self->error, SEQFS_ERR_INVALID,
                    "'%s' takes no arguments\nthese do: array, map, bytes, string, sized, gzip, zlib, optional, "
                    "nullable, either, "
                    "date, timestamp, decimal, avro, ArrayWritable, BytesWritable, Text",
                    quote(word).text);
    const char *prefix = is_array ? "int" : class->vint ? "vint" : class->width == 2 ? "short" : "int";
    shape *made;
    TRY(add_shape(self, parent, is_array ? SHAPE_ARRAY : SHAPE_SIZED, &made));
    made->count.prefix = writable_find_field_type(bytes_of_string(prefix));
    buffer_printf(&self->text, "%s(%s,", is_array ? "array" : "sized", prefix);
    TRY(parse_type(self, made));
    return expect(self, ")", "a closing bracket");
}

static RESULT expand(grammar *self, shape *parent, bytes name, bytes text) {
    expansion this = {self->within, name, parent};
    bytes after = self->rest;
    self->within = &this;
    self->rest = text;
    seqfs_status status = parse_whole(self, parent);
    self->within = this.outer;
    self->rest = after;
    return status;
}

static bool is_expanding(const grammar *self, bytes name) {
    const expansion *at = self->within;
    while (at && !bytes_equal(at->name, name))
        at = at->outer;
    return at;
}

static RESULT parse_named_type(grammar *self, shape *parent, bytes word) {
    static const char *const shorthands[][2] = {
        {"rest", "bytes(rest)"},
        {"CompressedString", "gzip(int?,string(rest))"},
        {"CompressedBytes", "gzip(int?,bytes(rest))"},
    };
    shape *made;
    const writable *type = writable_find_field_type(word);
    if (type) {
        TRY(add_shape(self, parent, SHAPE_SCALAR, &made));
        made->scalar = type;
        buffer_put_string(&self->text, type->name);
        return SEQFS_OK;
    }
    for (size_t i = 0; i < COUNT_OF(shorthands); i++)
        if (text_is_word(word, shorthands[i][0]))
            return expand(self, parent, word, bytes_of_string(shorthands[i][1]));
    bytes name = class_full_name(word);
    bytes described = class_schemas_find(self->classes, name);
    TRY(array_push(&self->tree->classes, name, self->error));
    if (described.size && !is_expanding(self, name))
        return expand(self, parent, name, described);
    if (!described.size && bytes_is(name, HADOOP_ARRAY))
        return fail(self->error, SEQFS_ERR_INVALID, "ArrayWritable needs its element type, as in ArrayWritable(Text)");
    if (!described.size && text_is_word(name, "avro"))
        return fail(self->error, SEQFS_ERR_INVALID, "avro needs the writer's schema, as in avro(@order.avsc)");
    if (!described.size && text_is_word(name, "hive"))
        return fail(self->error, SEQFS_ERR_INVALID, "hive needs the table's columns, as in hive(id int, item string)");
    /* A full name may be described by another option, which is not at hand when this one is checked. */
    if (!decoder_find(name) && bytes_find(name, bytes_of_string(".")) == name.size && !described.size) {
        IGNORE(writable_refuse(word, false, self->error));
        return error_add_line(self->error, "or a built-in class, an encoding, or a form such as array(int,Text)");
    }
    TRY(add_shape(self, parent, SHAPE_CLASS, &made));
    made->name = name;
    self->tree->is_lossy = self->tree->has_lookup = true;
    buffer_put(&self->text, name);
    return SEQFS_OK;
}

static RESULT parse_struct(grammar *self, shape *parent, const char *end) {
    shape *made;
    TRY(add_shape(self, parent, SHAPE_STRUCT, &made));
    buffer_put_string(&self->text, parent ? "{" : "");
    TRY(parse_items(self, made, end));
    buffer_put_string(&self->text, parent ? "}" : "");
    return SEQFS_OK;
}

static RESULT parse_type_here(grammar *self, shape *parent) {
    if (takes(self, "{"))
        return parse_struct(self, parent, "}");
    bytes word = take_word(self);
    if (word.size == 0)
        return refuse(self, "a type");
    if (!takes(self, "("))
        return parse_named_type(self, parent, word);
    for (const struct constructor *form = constructors; form < constructors + COUNT_OF(constructors); form++)
        if (text_is_word(word, form->name))
            return parse_arguments(self, parent, form);
    for (size_t i = 0; logical_form_at(i); i++)
        if (text_is_word(word, logical_form_at(i)->name))
            return parse_logical(self, parent, logical_form_at(i));
    return text_is_word(word, "avro") ? parse_avro(self, parent) : parse_wrapper(self, parent, word);
}

static RESULT descend(grammar *self) {
    if (++self->depth > SHAPE_DEPTH_LIMIT)
        return fail(self->error, SEQFS_ERR_INVALID, "a schema is nested at most %d deep", SHAPE_DEPTH_LIMIT);
    return SEQFS_OK;
}

static seqfs_status parse_type(grammar *self, shape *parent) {
    TRY(descend(self));
    TRY(parse_type_here(self, parent));
    self->depth--;
    return SEQFS_OK;
}

static bool is_field_name(bytes name) {
    grammar words = {.rest = name};
    /* quote() changes what a terminal would act on, and cuts what is too long for a message. */
    return take_word(&words).size == name.size && charset_is_valid(CHARSET_UTF8, name) &&
           bytes_is(name, quote(name).text);
}

static RESULT parse_field(grammar *self, shape *items) {
    skip_space(self);
    bytes start = self->rest;
    bytes name = bytes_trim(text_take(&self->rest, text_span_until(start, ":,{}#")));
    if (name.size == 0 || !takes(self, ":") || sees(self, ",") || sees(self, ""))
        return fail(self->error, SEQFS_ERR_INVALID,
                    "field %zu of the schema is '%s', not NAME:TYPE\na schema looks like name:Text,age:IntWritable, "
                    "or for a Hive table like hive(name string, age int)",
                    self->field_count + 1, quote(bytes_trim(bytes_take_item(&start, ','))).text);
    if (!is_field_name(name))
        return fail(self->error, SEQFS_ERR_INVALID,
                    "'%s' cannot name a field; use a short run of letters, digits and _ - . $", quote(name).text);
    const shape *twin = find_field(struct_of(items), name, false);
    if (twin && (twin->parent == items || twin->parent->kind != SHAPE_IF || items->kind != SHAPE_IF))
        return fail(self->error, SEQFS_ERR_INVALID, "the schema has field '%s' twice", quote(name).text);
    if (self->field_count++ == SHAPE_FIELD_LIMIT)
        return fail(self->error, SEQFS_ERR_INVALID, "a schema has at most %d fields", SHAPE_FIELD_LIMIT);
    shape *made;
    TRY(add_shape(self, items, SHAPE_FIELD, &made));
    made->name = name;
    made->repeats = twin;
    buffer_put(&self->text, name);
    buffer_put_u8(&self->text, ':');
    seqfs_status status = parse_type(self, made);
    if (status == SEQFS_OK && twin && made->first->kind == SHAPE_SCALAR)
        made->slots = twin->slots;
    return status == SEQFS_ERR_INVALID ? error_prefix(self->error, "field '%s'", quote(name).text) : status;
}

static RESULT parse_branch(grammar *self, shape *branch) {
    TRY(descend(self));
    TRY(expect(self, "{", "an opening brace"));
    TRY(parse_items(self, branch, "}"));
    buffer_put_u8(&self->text, '}');
    self->depth--;
    return SEQFS_OK;
}

static RESULT parse_if(grammar *self, shape *items) {
    shape *branch;
    TRY(add_shape(self, items, SHAPE_IF, &branch));
    buffer_put_string(&self->text, "if ");
    TRY(parse_condition(self, branch));
    TRY(parse_branch(self, branch));
    if (!takes_keyword(self, "else"))
        return SEQFS_OK;
    shape *other;
    TRY(add_shape(self, items, SHAPE_IF, &other));
    other->condition = branch->condition;
    other->condition.negated = !branch->condition.negated;
    buffer_put_string(&self->text, "else");
    if (!takes_keyword(self, "if"))
        return parse_branch(self, other);
    TRY(descend(self));
    buffer_put_u8(&self->text, '{');
    TRY(parse_if(self, other));
    buffer_put_u8(&self->text, '}');
    self->depth--;
    return SEQFS_OK;
}

static RESULT parse_item(grammar *self, shape *items) {
    shape *made;
    if (takes_keyword(self, "if"))
        return parse_if(self, items);
    if (takes_keyword(self, "trailing")) {
        buffer_put_string(&self->text, "trailing");
        TRY(add_shape(self, items, SHAPE_IF, &made));
        return parse_branch(self, made);
    }
    if (takes_keyword(self, "check")) {
        buffer_put_string(&self->text, "check ");
        TRY(add_shape(self, items, SHAPE_CHECK, &made));
        return parse_condition(self, made);
    }
    if (takes_keyword(self, "rest")) {
        buffer_put_string(&self->text, "rest");
        self->tree->is_lossy = true;
        return add_shape(self, items, SHAPE_IGNORE, &made);
    }
    return parse_field(self, items);
}

/* `end` is "" for the end of the text. */
static seqfs_status parse_items(grammar *self, shape *items, const char *end) {
    for (;;) {
        TRY(parse_item(self, items));
        if (takes(self, end))
            return SEQFS_OK;
        if (!takes(self, ",") && !skip_space(self))
            return refuse(self, *end ? "a comma or a closing brace" : "a comma");
        buffer_put_u8(&self->text, ',');
    }
}

/* A schema is fields, or else one type. A simple type alone is more likely a field that lacks its name. */
static seqfs_status parse_whole(grammar *self, shape *parent) {
    grammar ahead = {.rest = self->rest};
    bytes word = take_word(&ahead);
    bool is_lone_word = word.size && sees(&ahead, "") && !writable_find_field_type(word);
    if (!is_lone_word && !sees(&ahead, word.size ? "(" : "{"))
        return parse_struct(self, parent, "");
    TRY(parse_type(self, parent));
    return sees(self, "") ? SEQFS_OK : refuse(self, "the end of the schema");
}

static bool is_flat(const shape *root) {
    for (const shape *item = root->first; item; item = item->next)
        if (item->kind != SHAPE_FIELD || item->first->kind != SHAPE_SCALAR)
            return false;
    return root->kind == SHAPE_STRUCT;
}

seqfs_status shape_parse(bytes text, class_schemas classes, shape_tree *out, seqfs_error *error) {
    *out = (shape_tree){0};
    TRY(buffer_set(&out->source, text, error));
    grammar self = {.rest = buffer_bytes(&out->source), .classes = classes, .tree = out, .error = error};
    seqfs_status status = hive_starts(text) ? hive_parse(text, out, &self.text, error) : parse_whole(&self, NULL);
    buffer_put_u8(&self.text, 0);
    out->text = (char *)self.text.data;
    TRY(status);
    out->is_flat = is_flat(out->root);
    return buffer_check(&self.text, error);
}

void shape_tree_free(shape_tree *self) {
    FOR_ITEMS (each, &self->shapes)
        free(*each);
    array_free(&self->shapes);
    array_free(&self->classes);
    buffer_free(&self->source);
    free(self->text);
    *self = (shape_tree){0};
}
