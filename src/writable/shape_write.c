#include "writable/shape.h"

#include "codec/codec.h"
#include "writable/hive.h"
#include "writable/json_text.h"

#include <inttypes.h>

typedef struct writing {
    bindings values;
    reading kept; /* holds the values */
    buffer path;
    bool has_ended;        /* trailing fields were left out, so more bytes would be taken for them */
    const row_format *row; /* NULL outside one */
    seqfs_error *error;
} writing;

static RESULT write_shape(writing *self, const shape *what, bytes *rest, buffer *out);

static void enter_step(writing *self, bytes step) {
    if (self->path.size)
        buffer_put_u8(&self->path, '.');
    buffer_put(&self->path, step);
}

/* Writes a part that has a step of its own in the path. */
static RESULT write_step(writing *self, bytes step, const shape *what, bytes *rest, buffer *out) {
    size_t size = self->path.size;
    enter_step(self, step);
    TRY(write_shape(self, what, rest, out));
    self->path.size = size;
    return SEQFS_OK;
}

static RESULT fail_field(writing *self, bytes name, const char *why) {
    enter_step(self, name);
    return fail(self->error, SEQFS_ERR_INVALID, "%s", why);
}

/* The fields of a JSON object may come in any order, so each is found before any is written. */
typedef struct given_field {
    bytes name;
    bytes value;
    bool used;
} given_field;

typedef ARRAY(given_field) given_fields;

static given_field *find_given(given_fields *all, bytes name) {
    FOR_ITEMS (each, all)
        if (bytes_equal(each->name, name))
            return each;
    return NULL;
}

/* Gives a lasting copy of a name that a struct, or an entry of a map, can have; or else an empty one. */
static bytes known_name(const shape *what, bytes name) {
    if (what->kind == SHAPE_MAP)
        return bytes_of_string(bytes_is(name, "key") ? "key" : bytes_is(name, "value") ? "value" : NULL);
    const shape *field = shape_find_field(what, name);
    return field ? field->name : bytes_of(NULL, 0);
}

/* What is wrong after a value, as in 1,234 or a string that is not closed, is its field's fault. */
static RESULT refuse_after(writing *self, const given_field *field, bytes after) {
    enter_step(self, field->name);
    AUTO_BUFFER text = {0};
    bytes value = field->value;
    if (json_sees(value, '"'))
        TRY(json_take_text(&value, &text, self->error));
    return json_refuse(after, "the next field or a closing brace after its value", self->error);
}

static RESULT take_fields(writing *self, const shape *what, bytes *rest, given_fields *out) {
    if (!json_take(rest, '{'))
        return json_refuse(*rest, "a JSON object", self->error);
    AUTO_BUFFER name = {0};
    for (bool more = !json_take(rest, '}'); more;) {
        TRY(json_take_name(rest, &name, self->error));
        given_field found = {known_name(what, buffer_bytes(&name)), json_take_unparsed(rest), false};
        if (found.name.size == 0)
            return fail_field(self, buffer_bytes(&name), "the schema has no such field");
        if (find_given(out, found.name))
            return fail_field(self, found.name, "it is given twice");
        TRY(array_push(out, found, self->error));
        bytes after = *rest;
        more = json_take(rest, ',');
        if (more ? !json_sees(*rest, '"') : !json_take(rest, '}'))
            return refuse_after(self, &found, after);
    }
    return SEQFS_OK;
}

static RESULT write_field(writing *self, given_fields *given, bytes name, const shape *what, buffer *out) {
    given_field *found = find_given(given, name);
    if (!found)
        return fail_field(self, name, "it is missing");
    found->used = true;
    bytes rest = found->value;
    TRY(write_step(self, name, what, &rest, out));
    return bytes_trim(rest).size ? fail_field(self, name, "something follows its value") : SEQFS_OK;
}

static RESULT require_all_used(writing *self, given_fields *given) {
    FOR_ITEMS (each, given)
        if (!each->used)
            return fail_field(self, each->name, "the schema has no such field here, since a condition leaves it out");
    return SEQFS_OK;
}

/* Keeps what was just written for a field that others depend on. */
static RESULT bind_field(writing *self, const shape *item, const buffer *out, size_t start) {
    TRY(buffer_check(out, self->error));
    bytes written = bytes_after(buffer_bytes(out), start);
    reading *in = &self->kept;
    bytes copy = reading_keep(in, &(buffer){.data = (uint8_t *)written.data, .size = written.size});
    if (copy.size)
        in->in = (reading_span){copy.data, copy.data + copy.size, copy.data, false};
    in->steps_left = UINT64_MAX;
    bindings_set(&self->values, item, read_scalar(in, item->first->scalar));
    return reading_ok(in) ? SEQFS_OK : fail_memory(self->error);
}

static bool gives_any(const shape *items, given_fields *given) {
    for (const shape *item = items->first; item; item = item->next)
        if (item->kind == SHAPE_FIELD ? find_given(given, item->name) != NULL : gives_any(item, given))
            return true;
    return false;
}

static RESULT write_items(writing *self, const shape *items, given_fields *given, buffer *out) {
    for (const shape *item = items->first; item; item = item->next) {
        size_t start = out->size;
        if (item->kind == SHAPE_FIELD) {
            TRY(write_field(self, given, item->name, item->first, out));
            if (item->slots)
                TRY(bind_field(self, item, out, start));
        } else if (item->kind == SHAPE_IF && !item->condition.field) {
            if (gives_any(item, given))
                TRY(write_items(self, item, given, out));
            else
                self->has_ended = true;
        } else if (item->kind == SHAPE_IF && condition_holds(&item->condition, &self->values)) {
            TRY(write_items(self, item, given, out));
        } else if (item->kind == SHAPE_CHECK && !condition_holds(&item->condition, &self->values)) {
            return fail_field(self, item->condition.field->name, "the schema's check refuses its value");
        }
    }
    return SEQFS_OK;
}

static RESULT write_struct(writing *self, const shape *what, bytes *rest, buffer *out) {
    AUTO_FREE given_fields given = {0};
    TRY(take_fields(self, what, rest, &given));
    self->values.known &= ~what->slots;
    TRY(write_items(self, what, &given, out));
    return require_all_used(self, &given);
}

/* {"key":...,"value":...} */
static RESULT write_entry(writing *self, const shape *map, bytes *rest, buffer *out) {
    AUTO_FREE given_fields given = {0};
    TRY(take_fields(self, map, rest, &given));
    TRY(write_field(self, &given, bytes_of_string("key"), map->first, out));
    return write_field(self, &given, bytes_of_string("value"), map->first->next, out);
}

/* "key":value */
static RESULT write_named_entry(writing *self, const shape *map, bytes *rest, buffer *out) {
    AUTO_BUFFER name = {0};
    bytes key = *rest;
    TRY(json_take_name(rest, &name, self->error));
    TRY(write_step(self, buffer_bytes(&name), map->first, &key, out));
    return write_step(self, buffer_bytes(&name), map->first->next, rest, out);
}

static RESULT write_collection(writing *self, const shape *what, bytes *rest, buffer *out, int64_t *count) {
    bool is_object = what->kind == SHAPE_MAP && json_take(rest, '{');
    char end = is_object ? '}' : ']';
    if (!is_object && !json_take(rest, '['))
        return json_refuse(*rest, what->kind == SHAPE_MAP ? "a JSON object or array" : "a JSON array", self->error);
    for (bool more = !json_take(rest, end); more; ++*count) {
        size_t size = self->path.size;
        if (!is_object)
            buffer_printf(&self->path, "%s%" PRId64, size ? "." : "", *count);
        TRY(is_object                 ? write_named_entry(self, what, rest, out)
            : what->kind == SHAPE_MAP ? write_entry(self, what, rest, out)
                                      : write_shape(self, what->first, rest, out));
        more = json_take(rest, ',');
        if (!more && !json_take(rest, end))
            return json_refuse(*rest, "a comma or a closing bracket", self->error);
        self->path.size = size;
    }
    return SEQFS_OK;
}

static RESULT write_count(writing *self, const count_rule *how, int64_t count, buffer *out) {
    if (how->from == COUNTED_BY_PREFIX) {
        size_t width = writable_stored_width(how->prefix);
        int64_t limit = width <= 2 ? (1 << 8 * width) - 1 - how->allows_null : INT32_MAX;
        if (count < 0 && how->prefix->is_unsigned)
            return fail(self->error, SEQFS_ERR_INVALID, "a %s has no -1 to stand for null", how->prefix->name);
        if (count > limit)
            return fail(self->error, SEQFS_ERR_INVALID, "its size is %" PRId64 ", and can be at most %" PRId64, count,
                        limit);
        return scalar_write(&(scalar){.type = how->prefix, .bits = (uint64_t)count}, out, self->error);
    }
    if (how->from == COUNTED_BY_NUMBER && count != how->fixed)
        return fail(self->error, SEQFS_ERR_INVALID, "its size is %" PRId64 ", not %" PRId64, count, how->fixed);
    const datum *stated = how->from == COUNTED_BY_FIELD ? bindings_get(&self->values, how->field) : NULL;
    if (how->from == COUNTED_BY_FIELD &&
        (!stated || stated->kind != VALUE_INTEGER || MAX(stated->integer, -1) != count))
        return fail(self->error, SEQFS_ERR_INVALID, "its size is %" PRId64 ", which field '%s' must say", count,
                    quote(how->field->name).text);
    return SEQFS_OK;
}

static RESULT write_compressed(writing *self, const shape *what, bytes *rest, buffer *out) {
    AUTO_BUFFER inner = {0};
    const codec *method;
    TRY(write_shape(self, what->first, rest, &inner));
    TRY(buffer_check(&inner, self->error));
    TRY(codec_for_option(what->kind == SHAPE_GZIP ? "gzip" : "zlib", &method, self->error));
    return codec_encode(method, CODEC_DEFAULT_LEVEL, buffer_bytes(&inner), out, self->error);
}

static bool takes_null(bytes *rest) {
    bytes after = *rest;
    if (!bytes_is(json_take_word(&after), "null"))
        return false;
    *rest = after;
    return true;
}

static RESULT write_counted(writing *self, const shape *what, bytes *rest, buffer *out) {
    if (what->count.allows_null && takes_null(rest))
        return write_count(self, &what->count, -1, out);
    AUTO_BUFFER body = {0};
    int64_t count = 0;
    bool is_collection = what->kind == SHAPE_ARRAY || what->kind == SHAPE_MAP;
    if (is_collection)
        TRY(write_collection(self, what, rest, &body, &count));
    else if (what->kind == SHAPE_BYTES || what->kind == SHAPE_STRING)
        TRY(payload_take_json(CHARSET_UTF8, rest, &body, self->error));
    else if (what->kind == SHAPE_SIZED)
        TRY(write_shape(self, what->first, rest, &body));
    else
        TRY(write_compressed(self, what, rest, &body));
    self->has_ended &= is_collection; /* the others have a length of their own */
    TRY(buffer_check(&body, self->error));
    TRY(write_count(self, &what->count, is_collection ? count : (int64_t)body.size, out));
    buffer_put(out, buffer_bytes(&body));
    return SEQFS_OK;
}

/* In a row, each item is written with its separator, and its container takes back the last. */

static RESULT write_union(writing *self, const shape *what, bytes *rest, buffer *out) {
    AUTO_FREE given_fields given = {0};
    TRY(take_fields(self, what, rest, &given));
    if (given.count != 1)
        return fail(self->error, SEQFS_ERR_INVALID, "a union has one member, as in {\"0\":5}");
    const shape *chosen = shape_find_field(what, given.items->name);
    buffer_put(out, chosen->name);
    buffer_put_u8(out, chosen->first->separator);
    return write_field(self, &given, chosen->name, chosen->first, out);
}

static RESULT write_row_container(writing *self, const shape *what, bytes *rest, buffer *out) {
    size_t start = out->size;
    int64_t count = 0;
    TRY(what->kind != SHAPE_STRUCT ? write_collection(self, what, rest, out, &count)
                                   : (what->is_union ? write_union : write_struct)(self, what, rest, out));
    TRY(buffer_check(out, self->error));
    out->size -= out->size > start;
    if (count && out->size == start)
        return fail(self->error, SEQFS_ERR_INVALID, "Hive would read it as empty");
    if (what->kind != SHAPE_MAP)
        return SEQFS_OK;
    const datum *map = hive_read(self->row, what, bytes_after(buffer_bytes(out), start), &self->kept);
    for (const datum *key = map->first; key; key = key->next->next)
        count--;
    return count ? fail(self->error, SEQFS_ERR_INVALID, "Hive would leave out a key that is null or repeated")
                 : SEQFS_OK;
}

static RESULT end_row_item(writing *self, const shape *what, size_t start, buffer *out) {
    buffer_put_u8(out, what->separator);
    TRY(buffer_check(out, self->error));
    bytes item = bytes_after(buffer_bytes(out), start);
    uint8_t met = what->separator;
    /* A map's key must not end its entry either. */
    if (what->takes_rest ||
        (hive_item_size(self->row, item, met) == item.size - 1 &&
         (!what->next || hive_item_size(self->row, item, met = what->next->separator) == item.size)))
        return SEQFS_OK;
    return fail(self->error, SEQFS_ERR_INVALID, "it holds the separator '%s'%s", quote(bytes_of(&met, 1)).text,
                self->row->has_escape ? "" : "\na string can, if the table has ESCAPED BY");
}

static RESULT write_row_item(writing *self, const shape *what, bytes *rest, buffer *out) {
    size_t start = out->size;
    if (takes_null(rest)) {
        buffer_put(out, self->row->null_text);
        return end_row_item(self, what, start, out);
    }
    seqfs_status status = shape_is_container(what)
                              ? write_row_container(self, what, rest, out)
                              : hive_write_simple(self->row, what, rest, out, &self->kept, self->error);
    TRY(reading_ok(&self->kept) ? status : fail_memory(self->error));
    if (!out->failed && bytes_equal(bytes_after(buffer_bytes(out), start), self->row->null_text))
        return fail(self->error, SEQFS_ERR_INVALID, "Hive would read it as null");
    return end_row_item(self, what, start, out);
}

static seqfs_status write_shape(writing *self, const shape *what, bytes *rest, buffer *out) {
    if (self->row)
        return write_row_item(self, what, rest, out);
    if (what->kind == SHAPE_ROW) {
        self->row = what->format;
        self->kept.steps_left = UINT64_MAX;
        return write_row_container(self, what->first, rest, out);
    }
    if (self->has_ended)
        return fail(self->error, SEQFS_ERR_INVALID, "it cannot follow trailing fields that are left out");
    if (what->kind == SHAPE_SCALAR)
        return scalar_take_json(what->scalar, rest, out, self->error);
    if (what->kind == SHAPE_LOGICAL)
        return logical_write(what->logical, rest, out, self->error);
    if (what->kind == SHAPE_STRUCT)
        return write_struct(self, what, rest, out);
    if (what->kind != SHAPE_OPTIONAL && what->kind != SHAPE_NULLABLE)
        return write_counted(self, what, rest, out);
    bool is_present = !takes_null(rest);
    buffer_put_u8(out, is_present == (what->kind == SHAPE_OPTIONAL));
    return is_present ? write_shape(self, what->first, rest, out) : SEQFS_OK;
}

seqfs_status shape_write(const shape_tree *self, bytes *rest, buffer *out, seqfs_error *error) {
    writing state; /* which is too large to be zeroed for each value */
    state.values.known = 0;
    state.path = (buffer){0};
    state.has_ended = false;
    state.row = NULL;
    state.error = error;
    reading_start(&state.kept, bytes_of(NULL, 0), NULL);
    seqfs_status status = write_shape(&state, self->root, rest, out);
    if (status == SEQFS_ERR_INVALID && state.path.size)
        error_prefix(error, "field '%s'", quote(buffer_bytes(&state.path)).text);
    reading_free(&state.kept);
    buffer_free(&state.path);
    return status;
}
