#include "writable/key_forms.h"

#include "writable/words.h"

#define SEPARATOR ','

/* In a sort key, a payload of variable length has a mark after each zero byte, so that its end sorts first. */
enum {
    MARK_END,
    MARK_ZERO,
    MARK_MODIFIED_NUL, /* C0 80 from writeUTF, which String.compareTo puts before every other character */
};

#define MODIFIED_NUL bytes_of("\xc0\x80", 2)

static RESULT blame(const shape *field, seqfs_status status, seqfs_error *error) {
    if (status == SEQFS_ERR_INVALID)
        error_prefix(error, "field '%s' (%s)", quote(field->name).text, field->first->scalar->name);
    return status;
}

/* Has `put` add each field of a key. The schema says what is wrong with one that does not fit. */
static inline RESULT put_fields(const schema *self, bytes serialised, void (*put)(const scalar *, buffer *),
                                buffer *out, seqfs_error *error) {
    scalar value;
    if (!self->given.root) {
        TRY(scalar_read_all(self->class, serialised, SEQFS_ERR_DAMAGED, &value, error));
        put(&value, out);
        return SEQFS_OK;
    }
    parser input = parser_of(serialised);
    const shape *field = self->given.root->first;
    for (; field && scalar_read(field->first->scalar, &input, &value, error) == SEQFS_OK; field = field->next)
        put(&value, out);
    return field || input.rest.size ? schema_check(self, serialised, error) : SEQFS_OK;
}

static uint64_t sign_bit(const writable *type) {
    return (uint64_t)1 << (8 * MAX(type->width, 1) - 1);
}

static void put_marked(const scalar *value, buffer *out) {
    bool modified = value->type->charset == CHARSET_MODIFIED;
    bytes rest = value->payload;
    for (size_t at = 0; at < rest.size;) {
        bool is_nul = modified && bytes_start_with(bytes_after(rest, at), MODIFIED_NUL);
        if (!is_nul && rest.data[at]) {
            at++;
            continue;
        }
        buffer_put(out, bytes_first(rest, at));
        buffer_put_be(out, is_nul ? MARK_MODIFIED_NUL : MARK_ZERO, 2);
        rest = bytes_after(rest, at + 1 + is_nul);
        at = 0;
    }
    buffer_put(out, rest);
    buffer_put_be(out, MARK_END, 2);
}

static void take_marked(parser *input, buffer *payload) {
    for (;;) {
        buffer_put(payload, parser_take(input, bytes_find(input->rest, bytes_of("", 1))));
        uint64_t mark = parser_be(input, 2);
        if (mark == MARK_END)
            return;
        buffer_put(payload, mark == MARK_ZERO ? bytes_of("", 1) : MODIFIED_NUL);
    }
}

void fields_put_sortable(const scalar *value, buffer *out) {
    const writable *type = value->type;
    if (type->kind == KIND_FLOAT && value->bits & sign_bit(type))
        buffer_put_be(out, ~value->bits, type->width);
    else if (type->kind == KIND_FLOAT || type->kind == KIND_INTEGER)
        buffer_put_be(out, value->bits ^ sign_bit(type), type->width);
    else if (type->kind == KIND_BOOLEAN)
        buffer_put_be(out, value->bits, type->width);
    else if (writable_has_length(type))
        put_marked(value, out);
    else
        buffer_put(out, value->payload);
}

static RESULT serialise_sortable(const writable *type, parser *input, buffer *out, seqfs_error *error) {
    AUTO_BUFFER payload = {0};
    scalar value = {.type = type};
    if (type->kind == KIND_FLOAT) {
        uint64_t stored = parser_be(input, type->width);
        value.bits = stored & sign_bit(type) ? stored ^ sign_bit(type) : ~stored;
    } else if (type->kind == KIND_INTEGER) {
        value.bits = parser_be(input, type->width) - sign_bit(type);
    } else if (type->kind == KIND_BOOLEAN) {
        value.bits = parser_be(input, type->width);
    } else if (writable_has_length(type)) {
        take_marked(input, &payload);
        TRY(buffer_check(&payload, error));
        value.payload = buffer_bytes(&payload);
    } else {
        value.payload = parser_take(input, type->width);
    }
    return scalar_write(&value, out, error);
}

seqfs_status fields_to_sort(const schema *self, bytes serialised, buffer *out, seqfs_error *error) {
    return put_fields(self, serialised, fields_put_sortable, out, error);
}

seqfs_status fields_from_sort(const schema *self, bytes sort, buffer *out, seqfs_error *error) {
    parser input = parser_of(sort);
    if (!self->given.root)
        return scalar_blame(self->class, serialise_sortable(self->class, &input, out, error), error);
    for (const shape *field = self->given.root->first; field; field = field->next)
        TRY(blame(field, serialise_sortable(field->first->scalar, &input, out, error), error));
    return SEQFS_OK;
}

static bool needs_escape(uint32_t code) {
    bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    return control || code == SEPARATOR || code == '%' || code == '/';
}

/* A character shows in UTF-8. An escape stands for one byte as it is stored. */
static void put_escaped(const scalar *value, buffer *out) {
    charset set = value->type->charset;
    for (bytes rest = value->payload; rest.size;) {
        uint32_t code = 0;
        size_t size = charset_next(set, rest, &code);
        if (size && !needs_escape(code)) {
            charset_put(CHARSET_UTF8, code, out);
        } else {
            size = MAX(size, 1);
            for (size_t i = 0; i < size; i++)
                buffer_printf(out, "%%%02X", rest.data[i]);
        }
        rest = bytes_after(rest, size);
    }
}

static RESULT serialise_named(const writable *type, bytes text, buffer *out, seqfs_error *error) {
    if (!writable_has_characters(type))
        return scalar_parse(type, text, out, error);
    AUTO_BUFFER payload = {0};
    while (text.size) {
        uint32_t code;
        size_t size = charset_next(CHARSET_UTF8, text, &code);
        if (size == 0)
            return fail(error, SEQFS_ERR_INVALID, "a byte that is not UTF-8 must be written like %%FF");
        if (code != '%')
            charset_put(type->charset, code, &payload);
        else if (text.size >= 3 && payload_from_hex(bytes_of(text.data + 1, 2), &payload))
            size = 3;
        else
            return fail(error, SEQFS_ERR_INVALID, "a percent sign must be written as %%25");
        text = bytes_after(text, size);
    }
    TRY(buffer_check(&payload, error));
    return scalar_write(&(scalar){.type = type, .payload = buffer_bytes(&payload)}, out, error);
}

static void put_named(const scalar *value, buffer *out) {
    if (writable_has_characters(value->type))
        put_escaped(value, out);
    else if (value->type->kind != KIND_NULL)
        scalar_print(value, out);
    buffer_put_u8(out, SEPARATOR);
}

seqfs_status fields_to_name(const schema *self, bytes serialised, buffer *out, seqfs_error *error) {
    TRY(put_fields(self, serialised, put_named, out, error));
    TRY(buffer_check(out, error));
    out->size--; /* the last separator */
    return SEQFS_OK;
}

seqfs_status fields_from_name(const schema *self, bytes name, buffer *out, seqfs_error *error) {
    if (!self->given.root)
        return scalar_blame(self->class, serialise_named(self->class, name, out, error), error);
    for (const shape *field = self->given.root->first; field; field = field->next) {
        bytes text;
        if (text_split(&name, SEPARATOR, &text) != (field->next != NULL))
            return fail(error, SEQFS_ERR_INVALID, "a name must have these fields, with commas between them: %s",
                        self->given.text);
        TRY(blame(field, serialise_named(field->first->scalar, text, out, error), error));
    }
    return SEQFS_OK;
}
