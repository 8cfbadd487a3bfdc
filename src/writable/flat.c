#include "writable/flat.h"

#include "writable/decimal.h"
#include "writable/json_sink.h"
#include "writable/json_text.h"
#include "writable/scalar.h"
#include "writable/schema.h"
#include "writable/words.h"

#include <endian.h>

#define SHORT_LABEL 16 /* so many bytes are copied without a call */

/* So that each kind of field gets a loop of its own, in which its width is a constant. */
#define SPECIALISED static inline __attribute__((always_inline))

static bool add_field(flat *self, const writable *type, bytes name) {
    value_kind kind = type->kind == KIND_BOOLEAN   ? VALUE_BOOLEAN
                      : type->kind == KIND_INTEGER ? VALUE_INTEGER
                      : type->kind == KIND_FLOAT   ? (type->width == 4 ? VALUE_FLOAT : VALUE_DOUBLE)
                      : type->kind == KIND_TEXT    ? VALUE_TEXT
                      : type->kind == KIND_BINARY  ? VALUE_BYTES
                                                   : VALUE_NULL;
    if (self->count == FLAT_LIMIT || kind == VALUE_NULL || type->base128 || type->is_unsigned || type->little_endian ||
        type->charset == CHARSET_UTF16)
        return false;
    self->fields[self->count++] =
        (flat_field){kind, type->width, type->vint, type->charset != CHARSET_UTF8, .type = type, .name = name};
    return true;
}

static bool is_sized_by_int(const shape *root) {
    const writable *prefix = root->count.prefix;
    return root->kind == SHAPE_SIZED && root->count.from == COUNTED_BY_PREFIX && prefix->width == 4 && !prefix->vint &&
           !prefix->is_unsigned;
}

static bool add_fields(flat *self, const schema *from) {
    if (schema_is_bare(from))
        return !from->field && add_field(self, from->class, (bytes){0});
    const shape *root = from->given.root;
    if (root && (self->is_sized = is_sized_by_int(root)))
        root = root->first;
    if (!root || root->kind != SHAPE_STRUCT)
        return false;
    self->is_object = !from->field;
    bool is_found = false;
    for (const shape *item = root->first; item; item = item->next) {
        if (item->kind != SHAPE_FIELD || item->first->kind != SHAPE_SCALAR)
            return false;
        if (from->field && bytes_is(item->name, from->field)) {
            self->chosen = self->count;
            is_found = true;
        }
        if (!add_field(self, item->first->scalar, item->name))
            return false;
    }
    return self->is_object || is_found;
}

seqfs_status flat_compile(const schema *from, flat *out, seqfs_error *error) {
    if (!add_fields(out, from))
        *out = (flat){0};
    for (size_t i = 0; i < out->count; i++) {
        flat_field *field = &out->fields[i];
        field->is_shown = out->is_object || i == out->chosen;
        buffer_put_u8(&out->labels, i ? ',' : '{');
        json_put_text(field->name, &out->labels);
        buffer_put_u8(&out->labels, ':');
        field->label_end = out->labels.size;
    }
    buffer_reserve(&out->labels, SHORT_LABEL);
    return buffer_check(&out->labels, error);
}

void flat_free(flat *self) {
    buffer_free(&self->labels);
}

static inline bool is_ascii(bytes text) {
    uint64_t all = 0;
    if (text.size < sizeof all) {
        for (size_t i = 0; i < text.size; i++)
            all |= text.data[i];
    } else {
        memcpy(&all, text.data + text.size - sizeof all, sizeof all);
        for (uint64_t at = 0, word; at + sizeof word < text.size; at += sizeof word) {
            memcpy(&word, text.data + at, sizeof word);
            all |= word;
        }
    }
    return !(all & EACH_BYTE(0x80));
}

static inline bool is_plain_text(bool ascii_only, bytes text) {
    if (ascii_only)
        return is_ascii(text) && (!text.size || !memchr(text.data, 0, text.size));
    return is_ascii(text) || charset_is_valid(CHARSET_UTF8, text);
}

static inline uint64_t load_word(const uint8_t *from) {
    uint64_t word;
    memcpy(&word, from, sizeof word);
    return be64toh(word);
}

static inline void pass(bytes *rest, size_t count) {
    rest->data += count;
    rest->size -= count;
}

/* Sign-extended. */
SPECIALISED bool take_fixed(bytes *rest, size_t width, uint64_t *out) {
    if (rest->size < width)
        return false;
    *out = width == 8 ? load_word(rest->data) : sign_extend(load_be(rest->data, width), width);
    pass(rest, width);
    return true;
}

static bool take_long_vint(bytes *rest, uint64_t *out) {
    parser in = parser_of(*rest);
    const uint8_t *end = rest->size ? rest->data + rest->size : NULL;
    *out = (uint64_t)parser_long_vint(&in);
    *rest = in.failed ? in.rest : bytes_of(end - in.rest.size, in.rest.size);
    return !in.failed;
}

SPECIALISED bool take_short_vint(bytes *rest, uint64_t *out) {
    return rest->size && (rest->data[0] & 0xf0) != 0x80 ? take_fixed(rest, 1, out) : take_long_vint(rest, out);
}

/* The same for numbers whose size would be hard to predict. */
SPECIALISED bool take_any_vint(bytes *rest, uint64_t *out) {
    if (rest->size < VINT_MAX_SIZE)
        return take_short_vint(rest, out);
    uint64_t first = rest->data[0];
    uint64_t is_long = -(uint64_t)((first & 0xf0) == 0x80);
    uint64_t magnitude = load_word(rest->data + 1) >> 8 * (first & 7);
    *out = (is_long & (magnitude ^ ((first >> 3 & 1) - 1))) | (~is_long & sign_extend(first, 1));
    pass(rest, 1 + (size_t)(is_long & (8 - (first & 7))));
    return true;
}

SPECIALISED bool read_numbers(value_kind kind, size_t width, bytes *rests, size_t count, flat_value *out) {
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        if (!take_fixed(&rests[i], width, &bits))
            return false;
        if (kind == VALUE_BOOLEAN)
            bits = bits != 0;
        else if (kind == VALUE_FLOAT)
            bits = (bits & INT32_MAX) > 0x7f800000 ? decimal_canonical(bits, width) : (uint32_t)bits;
        else if (kind == VALUE_DOUBLE && (bits & INT64_MAX) > 0x7ff0000000000000) /* a NaN */
            bits = decimal_canonical(bits, width);
        out[i].bits = bits;
    }
    return true;
}

SPECIALISED bool read_vints(size_t width, bytes *rests, size_t count, flat_value *out) {
    uint64_t lowest = UINT64_MAX << (8 * width - 1);
    for (size_t i = 0; i < count; i++)
        if (!take_any_vint(&rests[i], &out[i].bits) || out[i].bits - lowest > 2 * ~lowest + 1)
            return false;
    return true;
}

/* `width` is 0 for a vint. */
SPECIALISED bool read_strings(const flat_field *field, size_t width, bytes *rests, size_t count, flat_value *out) {
    bool is_checked = field->kind == VALUE_TEXT && field->is_shown;
    bool ascii_only = field->ascii_only;
    for (size_t i = 0; i < count; i++) {
        uint64_t size;
        if (!(width ? take_fixed(&rests[i], width, &size) : take_short_vint(&rests[i], &size)) ||
            size > MIN(rests[i].size, INT32_MAX))
            return false;
        bytes text = out[i].text = bytes_of(rests[i].data, (size_t)size);
        pass(&rests[i], text.size);
        if (is_checked && !is_plain_text(ascii_only, text))
            return false;
    }
    return true;
}

SPECIALISED bool read_field(const flat_field *field, bytes *rests, size_t count, flat_value *out) {
    switch (field->kind) {
    case VALUE_BOOLEAN:
        return read_numbers(VALUE_BOOLEAN, 1, rests, count, out);
    case VALUE_FLOAT:
        return read_numbers(VALUE_FLOAT, 4, rests, count, out);
    case VALUE_DOUBLE:
        return read_numbers(VALUE_DOUBLE, 8, rests, count, out);
    case VALUE_INTEGER:
        return field->is_vint      ? read_vints(field->width, rests, count, out)
               : field->width == 8 ? read_numbers(VALUE_INTEGER, 8, rests, count, out)
               : field->width == 4 ? read_numbers(VALUE_INTEGER, 4, rests, count, out)
                                   : read_numbers(VALUE_INTEGER, field->width, rests, count, out);
    default:
        return field->is_vint ? read_strings(field, 0, rests, count, out)
                              : read_strings(field, field->width, rests, count, out);
    }
}

SPECIALISED bool read_all(const flat *self, bytes *rests, size_t count, flat_value *out) {
    uint64_t size;
    for (size_t i = 0; self->is_sized && i < count; i++)
        if (!take_fixed(&rests[i], 4, &size) || size != rests[i].size)
            return false;
    for (size_t i = 0; i < self->count; i++)
        if (!read_field(&self->fields[i], rests, count, out + i * count))
            return false;
    size_t spare = 0;
    for (size_t i = 0; i < count; i++)
        spare |= rests[i].size;
    return self->count && !spare;
}

bool flat_read(const flat *self, bytes serialised, flat_value out[FLAT_LIMIT]) {
    return read_all(self, &serialised, 1, out);
}

bool flat_read_many(const flat *self, bytes *serialised, size_t count, flat_value *out) {
    return read_all(self, serialised, count, out);
}

static void describe(const flat_field *field, const flat_value *value, value_event *out) {
    out->kind = field->kind;
    if (field->kind >= VALUE_TEXT)
        out->text = value->text;
    else
        out->bits = value->bits;
}

static RESULT report_alone(const flat *self, const flat_value *values, size_t index, value_sink to,
                           seqfs_error *error) {
    value_event event = {0};
    describe(&self->fields[index], &values[index], &event);
    return to.take(to.context, &event, error);
}

seqfs_status flat_report(const flat *self, const flat_value *values, value_sink to, seqfs_error *error) {
    if (!self->is_object)
        return report_alone(self, values, self->chosen, to, error);
    TRY(to.take(to.context, &(value_event){.kind = VALUE_OBJECT}, error));
    value_event event = {.within = VALUE_OBJECT, .depth = 1};
    for (; event.index < self->count; event.index++) {
        event.name = self->fields[event.index].name;
        describe(&self->fields[event.index], &values[event.index], &event);
        TRY(to.take(to.context, &event, error));
    }
    event.kind = VALUE_END;
    return to.take(to.context, &event, error);
}

static inline void put_field(const flat_field *field, const flat_value *value, buffer *out) {
    if (field->kind == VALUE_INTEGER)
        decimal_print_integer((int64_t)value->bits, out);
    else if (field->kind == VALUE_TEXT)
        json_put_text(value->text, out);
    else if (field->kind == VALUE_BYTES)
        json_put_bytes(value->text, out);
    else if (field->kind == VALUE_BOOLEAN)
        buffer_put(out, bytes_of(value->bits ? "true" : "false", 5 - value->bits));
    else
        json_put_real(value->bits, field->width, out);
}

static bytes label_of(const flat *self, size_t index) {
    size_t start = index ? self->fields[index - 1].label_end : 0;
    return bytes_of(self->labels.data + start, self->fields[index].label_end - start);
}

void flat_put_json(const flat *self, const flat_value *values, size_t stride, buffer *out) {
    if (!self->is_object) {
        put_field(&self->fields[self->chosen], &values[self->chosen * stride], out);
        return;
    }
    for (size_t i = 0; i < self->count; i++) {
        bytes label = label_of(self, i);
        uint8_t *room = label.size <= SHORT_LABEL ? buffer_reserve(out, SHORT_LABEL) : NULL;
        if (room) {
            memcpy(room, label.data, SHORT_LABEL);
            out->size += label.size;
        } else {
            buffer_put(out, label);
        }
        put_field(&self->fields[i], &values[i * stride], out);
    }
    buffer_put(out, bytes_of("}", 1));
}

void flat_put_text(const flat *self, const flat_value *values, size_t stride, buffer *out) {
    if (!self->is_object && self->fields->kind == VALUE_TEXT)
        buffer_put(out, values->text);
    else
        flat_put_json(self, values, stride, out);
}

static bool take_fields(const flat *self, bytes *rest, buffer *out) {
    seqfs_error ignored;
    for (size_t i = 0; i < self->count; i++) {
        bytes label = label_of(self, i);
        bytes name = bytes_after(label, 1);
        if (!json_take(rest, (char)label.data[0]) || !bytes_start_with(*rest = text_trim_start(*rest), name))
            return false;
        *rest = bytes_after(*rest, name.size);
        if (scalar_take_json(self->fields[i].type, rest, out, &ignored) != SEQFS_OK)
            return false;
    }
    return json_take(rest, '}');
}

bool flat_take_json(const flat *self, bytes *rest, buffer *out) {
    size_t start = out->size;
    bytes text = *rest;
    if (!self->count || !self->is_object || !buffer_extend(out, self->is_sized ? 4 : 0))
        return false;
    if (!take_fields(self, &text, out) || out->size - start > INT32_MAX) {
        out->size = start;
        return false;
    }
    if (self->is_sized)
        store_be(out->data + start, out->size - start - 4, 4);
    *rest = text;
    return true;
}
