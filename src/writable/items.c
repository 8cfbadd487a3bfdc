#include "writable/items.h"

#include "writable/decimal.h"
#include "writable/json_sink.h"
#include "writable/schema.h"
#include "writable/words.h"

#include <float.h>
#include <math.h>

typedef struct listener {
    seqfs_sink take;
    void *context;
} listener;

static RESULT tell(const listener *to, const seqfs_item *item, seqfs_error *error) {
    return to->take(to->context, item) ? fail_as(error, ECANCELED, "the sink has stopped the decoding") : SEQFS_OK;
}

static const seqfs_kind kinds[] = {
    [VALUE_NULL] = SEQFS_NULL,           [VALUE_BOOLEAN] = SEQFS_BOOLEAN,    [VALUE_INTEGER] = SEQFS_INTEGER,
    [VALUE_DECIMAL] = SEQFS_DECIMAL,     [VALUE_FLOAT] = SEQFS_REAL,         [VALUE_DOUBLE] = SEQFS_REAL,
    [VALUE_TEXT] = SEQFS_TEXT,           [VALUE_BYTES] = SEQFS_BYTES,        [VALUE_MALFORMED] = SEQFS_TEXT,
    [VALUE_REFERENCE] = SEQFS_REFERENCE, [VALUE_ARRAY] = SEQFS_ARRAY,        [VALUE_OBJECT] = SEQFS_MAP,
    [VALUE_ENTRIES] = SEQFS_MAP,         [VALUE_END] = SEQFS_CLOSE,          [VALUE_FIXED_POINT] = SEQFS_DECIMAL,
    [VALUE_DATE] = SEQFS_DATE,           [VALUE_TIMESTAMP] = SEQFS_TIMESTAMP};

static seqfs_status take_event(void *to, const value_event *event, seqfs_error *error) {
    if (event->within == VALUE_OBJECT && event->kind != VALUE_END)
        TRY(tell(to, &(seqfs_item){event->name_is_bytes ? SEQFS_BYTES : SEQFS_TEXT, .text = event->name}, error));
    seqfs_item item = {.kind = kinds[event->kind]};
    if (item.kind == SEQFS_TEXT || item.kind == SEQFS_BYTES || item.kind == SEQFS_DECIMAL || item.kind > SEQFS_CLOSE)
        item.text = event->text;
    else if (item.kind == SEQFS_INTEGER || item.kind == SEQFS_BOOLEAN)
        item.integer = event->integer;
    else if (item.kind == SEQFS_REAL)
        item.real = decimal_value(event->bits, event->kind == VALUE_FLOAT ? 4 : 8);
    else if (item.kind == SEQFS_REFERENCE)
        item.integer = (int64_t)event->depth;
    moment at;
    if (event->kind == VALUE_FIXED_POINT || event->kind == VALUE_OBJECT)
        item.integer = 1;
    else if (item.kind == SEQFS_DATE && moment_parse(item.text, &at))
        item.integer = moment_day(at);
    else if (item.kind == SEQFS_TIMESTAMP && moment_parse(item.text, &at) && !moment_count(at, 1000000, &item.integer))
        item.integer = at.seconds < 0 ? INT64_MIN : INT64_MAX;
    return tell(to, &item, error);
}

static inline void item_of_field(const flat_field *field, const flat_value *value, seqfs_item *out) {
    *out = (seqfs_item){.kind = kinds[field->kind]};
    if (out->kind == SEQFS_REAL)
        out->real = decimal_value(value->bits, field->width);
    else if (out->kind < SEQFS_REAL)
        out->integer = (int64_t)value->bits;
    else
        out->text = value->text;
}

static inline RESULT tell_field(const listener *to, const flat_field *field, const flat_value *value,
                                seqfs_error *error) {
    seqfs_item item;
    item_of_field(field, value, &item);
    return tell(to, &item, error);
}

bool items_of_scalars(const schema *type, bytes *serialised, size_t count, seqfs_item *out) {
    const flat *plain = &type->flat;
    flat_value values[SEQFS_SCALARS_LIMIT];
    if (plain->count != 1 || plain->is_object || !flat_read_many(plain, serialised, count, values))
        return false;
    const flat_field only = plain->fields[0];
    for (size_t i = 0; i < count; i++)
        item_of_field(&only, &values[i], &out[i]);
    return true;
}

seqfs_status items_report(const schema *type, bytes serialised, seqfs_sink take, void *context, seqfs_error *error) {
    listener to = {take, context};
    const flat *plain = &type->flat;
    flat_value values[FLAT_LIMIT];
    if (!flat_read(plain, serialised, values))
        return printer_report(type, serialised, (value_sink){take_event, &to}, error);
    if (!plain->is_object)
        return tell_field(&to, &plain->fields[plain->chosen], &values[plain->chosen], error);
    TRY(tell(&to, &(seqfs_item){SEQFS_MAP, .integer = 1}, error));
    for (size_t i = 0; i < plain->count; i++) {
        TRY(tell(&to, &(seqfs_item){SEQFS_TEXT, .text = plain->fields[i].name}, error));
        TRY(tell_field(&to, &plain->fields[i], &values[i], error));
    }
    return tell(&to, &(seqfs_item){.kind = SEQFS_CLOSE}, error);
}

static bool is_string(const seqfs_item *item) {
    return item->kind == SEQFS_TEXT || item->kind == SEQFS_BYTES;
}

static bool is_container(const seqfs_item *item) {
    return item->kind == SEQFS_ARRAY || item->kind == SEQFS_MAP;
}

/* What follows the value that starts at `item`. */
static const seqfs_item *skip(const seqfs_item *item) {
    size_t depth = 0;
    do {
        depth += is_container(item);
        depth -= item->kind == SEQFS_CLOSE;
        item++;
    } while (depth);
    return item;
}

static RESULT kind_of_map(const seqfs_item *map, value_kind *out, seqfs_error *error) {
    *out = VALUE_OBJECT;
    for (const seqfs_item *key = map + 1; key->kind != SEQFS_CLOSE; key = skip(skip(key))) {
        if (skip(key)->kind == SEQFS_CLOSE)
            return fail(error, SEQFS_ERR_INVALID, "a map has a key without a value");
        if (!is_string(key) || !charset_is_valid(CHARSET_UTF8, key->text))
            *out = VALUE_ENTRIES;
    }
    return SEQFS_OK;
}

/* Items that are not plain are written through their JSON, whose writer alone says what is wrong. */
typedef struct spelling {
    value_sink to;
    bool prefers_floats;
    seqfs_error *error;
} spelling;

static void set_real(const spelling *self, double real, value_event *event) {
    bool is_float = self->prefers_floats && real >= -FLT_MAX && real <= FLT_MAX && (float)real == real;
    event->kind = is_float ? VALUE_FLOAT : VALUE_DOUBLE;
    event->bits = is_float ? (binary32){.value = (float)real}.bits : (binary64){.value = real}.bits;
}

static RESULT describe(const spelling *self, const seqfs_item *item, value_event *event) {
    switch (item->kind) {
    case SEQFS_NULL:
    case SEQFS_ARRAY:
        event->kind = item->kind == SEQFS_NULL ? VALUE_NULL : VALUE_ARRAY;
        return SEQFS_OK;
    case SEQFS_BOOLEAN:
    case SEQFS_INTEGER:
        event->kind = item->kind == SEQFS_BOOLEAN ? VALUE_BOOLEAN : VALUE_INTEGER;
        event->integer = item->integer;
        return SEQFS_OK;
    case SEQFS_REAL:
        set_real(self, item->real, event);
        return SEQFS_OK;
    case SEQFS_DECIMAL:
        if (text_span(item->text, DIGITS "+-.eE") < item->text.size)
            return fail(self->error, SEQFS_ERR_INVALID, "'%s' is not a number", quote(item->text).text);
        event->kind = VALUE_DECIMAL;
        event->text = item->text;
        return SEQFS_OK;
    case SEQFS_DATE:
    case SEQFS_TIMESTAMP:
    case SEQFS_TEXT:
    case SEQFS_BYTES:
        event->kind = VALUE_BYTES; /* which JSON shows as text where it is valid */
        event->text = item->text;
        return SEQFS_OK;
    case SEQFS_MAP:
        return kind_of_map(item, &event->kind, self->error);
    default:
        return fail(self->error, SEQFS_ERR_INVALID, "an item of kind %d cannot stand here", (int)item->kind);
    }
}

/* `event` has the item's place. */
static RESULT spell(const spelling *self, const seqfs_item *item, value_event event) {
    if (is_container(item) && event.depth == SEQFS_DEPTH_LIMIT)
        return fail(self->error, SEQFS_ERR_INVALID, "it is nested over %d deep", SEQFS_DEPTH_LIMIT);
    TRY(describe(self, item, &event));
    TRY(self->to.take(self->to.context, &event, self->error));
    if (!is_container(item))
        return SEQFS_OK;
    value_event inner = {.kind = VALUE_END, .within = event.kind, .depth = event.depth + 1};
    for (item++; item->kind != SEQFS_CLOSE; item = skip(item), inner.index++) {
        if (inner.within == VALUE_OBJECT)
            inner.name = item++->text;
        TRY(spell(self, item, inner));
    }
    return self->to.take(self->to.context, &inner, self->error);
}

/* Without this, the refusal would speak of JSON. */
static RESULT check_kind(const writable *class, const seqfs_item *value, seqfs_error *error) {
    static const char *const names[] = {"nothing", "a boolean", "an integer",  "a number", "a float",
                                        "text",    "bytes",     "a reference", "an array", "a map"};
    bool is_number = value->kind == SEQFS_INTEGER || value->kind == SEQFS_DECIMAL;
    bool fits = class->kind == KIND_OPAQUE    ? value->kind == SEQFS_BYTES
                : class->kind == KIND_NULL    ? value->kind == SEQFS_NULL
                : class->kind == KIND_BOOLEAN ? value->kind == SEQFS_BOOLEAN
                : class->kind == KIND_INTEGER ? is_number
                : class->kind == KIND_FLOAT   ? is_number || value->kind == SEQFS_REAL
                                              : is_string(value);
    if (fits)
        return SEQFS_OK;
    const char *given = (size_t)value->kind < COUNT_OF(names) ? names[value->kind] : "that";
    if (class->kind == KIND_OPAQUE)
        return fail(error, SEQFS_ERR_INVALID, "without a schema, its class takes serialised bytes, not %s", given);
    return fail(error, SEQFS_ERR_INVALID, "%s cannot hold %s", class->name, given);
}

static bool put_plain_scalar(const writable *type, const seqfs_item *item, buffer *out) {
    seqfs_error ignored;
    scalar value = {type, .bits = (uint64_t)item->integer};
    if (writable_has_length(type))
        return is_string(item) && scalar_write_text(type, item->text, out, &ignored) == SEQFS_OK;
    bool is_exact = item->kind == SEQFS_INTEGER && item->integer >= INT32_MIN && item->integer <= INT32_MAX;
    if (type->kind == KIND_FLOAT && !type->little_endian && (item->kind == SEQFS_REAL || is_exact)) {
        double real = is_exact ? (double)item->integer : item->real;
        if (type->width == 4 && isfinite(real) && real != 0 && !isnormal((float)real))
            return false;
        uint64_t bits = type->width == 4 ? (binary32){.value = (float)real}.bits : (binary64){.value = real}.bits;
        value.bits = decimal_canonical(bits, type->width);
    } else if (type->kind == KIND_BOOLEAN && item->kind == SEQFS_BOOLEAN) {
        value.bits = item->integer != 0;
    } else if (type->kind != KIND_INTEGER || item->kind != SEQFS_INTEGER || !scalar_holds(type, item->integer)) {
        return false;
    }
    return scalar_write(&value, out, &ignored) == SEQFS_OK;
}

static bool put_plain(const shape *what, const seqfs_item *item, buffer *out);

/* The map must have just these fields, in any order. */
static bool put_plain_struct(const shape *what, const seqfs_item *map, buffer *out) {
    size_t count = 0;
    const seqfs_item *name = map + 1;
    for (; name->kind == SEQFS_TEXT && name[1].kind != SEQFS_CLOSE; name = skip(name + 1))
        count++;
    const seqfs_item *end = name;
    for (const shape *field = what->first; field; field = field->next, count--) {
        if (field->kind != SHAPE_FIELD || field->slots || !count || end->kind != SEQFS_CLOSE)
            return false;
        for (size_t tried = 0; name == end || !bytes_equal(name->text, field->name); tried++) {
            if (tried > SHAPE_FIELD_LIMIT)
                return false;
            name = name == end ? map + 1 : skip(name + 1);
        }
        if (!put_plain(field->first, name + 1, out))
            return false;
    }
    return count == 0;
}

/* Of an array, or of a map, whose keys and values take turns. */
static bool put_plain_items(const shape *what, const seqfs_item *item, int64_t *count, buffer *out) {
    if (item->kind != (what->kind == SHAPE_MAP ? SEQFS_MAP : SEQFS_ARRAY))
        return false;
    for (item++; item->kind != SEQFS_CLOSE; ++*count)
        for (const shape *each = what->first; each; each = each->next, item = skip(item))
            if (item->kind == SEQFS_CLOSE || !put_plain(each, item, out))
                return false;
    return true;
}

static bool put_plain_counted(const shape *what, const seqfs_item *item, buffer *out) {
    AUTO_BUFFER made = {0};
    seqfs_item count = {.kind = SEQFS_INTEGER};
    bool is_collection = what->kind == SHAPE_ARRAY || what->kind == SHAPE_MAP;
    bool fits = is_collection ? put_plain_items(what, item, &count.integer, &made)
                : what->first ? item->kind != SEQFS_NULL && put_plain(what->first, item, &made)
                              : is_string(item);
    bytes body = what->first ? buffer_bytes(&made) : item->text;
    if (!is_collection)
        count.integer = (int64_t)body.size;
    if (!fits || made.failed || what->count.from != COUNTED_BY_PREFIX || count.integer > INT32_MAX ||
        (what->count.allows_null && what->count.prefix->is_unsigned) ||
        !put_plain_scalar(what->count.prefix, &count, out))
        return false;
    buffer_put(out, body);
    return true;
}

static bool put_logical(const shape *what, const seqfs_item *item, buffer *out) {
    AUTO_BUFFER json = {0};
    seqfs_error ignored;
    if (spell(&(spelling){json_sink(&json), false, &ignored}, item, (value_event){0}) != SEQFS_OK)
        return false;
    bytes rest = buffer_bytes(&json);
    return logical_write(what->logical, &rest, out, &ignored) == SEQFS_OK && !rest.size;
}

/* Writes what plainly fits a shape in which no field depends on another. After false, `out` may hold a part of it. */
static bool put_plain(const shape *what, const seqfs_item *item, buffer *out) {
    switch (what->kind) {
    case SHAPE_SCALAR:
        return put_plain_scalar(what->scalar, item, out);
    case SHAPE_STRUCT:
        return item->kind == SEQFS_MAP && put_plain_struct(what, item, out);
    case SHAPE_OPTIONAL:
    case SHAPE_NULLABLE:
        buffer_put_u8(out, (item->kind != SEQFS_NULL) == (what->kind == SHAPE_OPTIONAL));
        return item->kind == SEQFS_NULL || put_plain(what->first, item, out);
    case SHAPE_LOGICAL:
        return put_logical(what, item, out);
    case SHAPE_ARRAY:
    case SHAPE_MAP:
    case SHAPE_SIZED:
    case SHAPE_BYTES:
    case SHAPE_STRING:
        return put_plain_counted(what, item, out);
    default:
        return false;
    }
}

seqfs_status items_serialise(const schema *type, const seqfs_item *value, buffer *out, seqfs_error *error) {
    const writable *class = type->class;
    size_t start = out->size;
    if (!schema_decodes_all(type)) {
        TRY(check_kind(class, value, error));
        if (writable_has_length(class) || class->kind == KIND_OPAQUE)
            return scalar_write_text(class, value->text, out, error);
        if (put_plain_scalar(class, value, out))
            return buffer_check(out, error);
    } else if (!type->why_lossy && put_plain(type->given.root, value, out) && !out->failed) {
        bytes written = bytes_after(buffer_bytes(out), start);
        if ((type->flat.count || schema_check(type, written, error) == SEQFS_OK) &&
            schema_check_class(type, written, error) == SEQFS_OK)
            return SEQFS_OK;
    }
    out->size = start;
    AUTO_BUFFER json = {0};
    TRY(spell(&(spelling){json_sink(&json), false, error}, value, (value_event){0}));
    bytes rest = buffer_bytes(&json);
    return printer_parse_json(type, &rest, out, error);
}

bool items_need_name(const schema *type, const seqfs_item *key) {
    return type->why_lossy && !(type->guess && key->kind == SEQFS_BYTES);
}

seqfs_status items_put_name(const seqfs_item *key, buffer *out, seqfs_error *error) {
    if (!is_string(key) || !name_needs_no_quotes(key->text))
        return spell(&(spelling){json_sink(out), true, error}, key, (value_event){0});
    buffer_put(out, key->text);
    return buffer_check(out, error);
}
