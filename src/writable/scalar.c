#include "writable/scalar.h"

#include "writable/decimal.h"
#include "writable/json_text.h"
#include "writable/words.h"

#include <inttypes.h>

static int64_t highest_integer(const writable *type) {
    return INT64_MAX >> (64 - 8 * writable_stored_width(type) - type->is_unsigned);
}

bool scalar_holds(const writable *type, int64_t value) {
    return value <= highest_integer(type) && value >= (type->is_unsigned ? 0 : -highest_integer(type) - 1);
}

uint64_t scalar_length_limit(const writable *type) {
    return type->width == 2 ? UINT16_MAX : INT32_MAX;
}

static void write_varint(uint64_t number, buffer *out) {
    for (; number >= 0x80; number >>= 7)
        buffer_put_u8(out, (uint8_t)(number | 0x80));
    buffer_put_u8(out, (uint8_t)number);
}

static uint64_t read_number(const writable *type, parser *input) {
    if (type->base128) {
        uint64_t stored = parser_varint(input);
        if (type->zigzag)
            return stored >> 1 ^ -(stored & 1);
        return type->width == 4 && stored <= UINT32_MAX ? sign_extend(stored, 4) : stored;
    }
    if (type->little_endian)
        return __builtin_bswap64(parser_be(input, type->width)) >> (64 - 8 * type->width);
    return type->vint ? (uint64_t)parser_vint(input) : parser_be(input, writable_stored_width(type));
}

static void write_number(const writable *type, uint64_t number, buffer *out) {
    if (type->base128)
        write_varint(type->zigzag ? number << 1 ^ -(number >> 63) : number & UINT64_MAX >> (64 - 8 * type->width), out);
    else if (type->vint)
        buffer_put_vint(out, (int64_t)number);
    else
        buffer_put_be(out, number, writable_stored_width(type));
}

bool scalar_read_length(const writable *type, parser *input, uint64_t *length) {
    *length = read_number(type, input);
    return !input->failed && *length <= scalar_length_limit(type);
}

seqfs_status scalar_write_length(const writable *type, uint64_t length, buffer *out, seqfs_error *error) {
    if (length > scalar_length_limit(type))
        return fail(error, SEQFS_ERR_INVALID, "%" PRIu64 " bytes are too many; %s holds at most %" PRIu64, length,
                    type->name, scalar_length_limit(type));
    write_number(type, length, out);
    return SEQFS_OK;
}

static RESULT read_payload(parser *input, scalar *out, seqfs_error *error) {
    uint64_t length;
    if (!scalar_read_length(out->type, input, &length))
        return fail(error, SEQFS_ERR_INVALID, "its length is cut off or out of range");
    if (length > input->rest.size)
        return fail(error, SEQFS_ERR_INVALID, "its length is %" PRIu64 ", with only %zu left", length,
                    input->rest.size);
    out->payload = parser_take(input, length);
    return SEQFS_OK;
}

static RESULT read_integer(parser *input, scalar *out, seqfs_error *error) {
    uint64_t stored = read_number(out->type, input);
    out->bits = out->type->vint ? stored : sign_extend(stored, out->type->width);
    int64_t value = (int64_t)out->bits;
    return scalar_holds(out->type, value) ? SEQFS_OK
                                          : fail(error, SEQFS_ERR_INVALID, "%" PRId64 " is out of range", value);
}

seqfs_status scalar_read(const writable *type, parser *input, scalar *out, seqfs_error *error) {
    *out = (scalar){.type = type};
    if (writable_has_length(type))
        return read_payload(input, out, error);
    if (type->kind == KIND_INTEGER)
        TRY(read_integer(input, out, error));
    else if (type->kind == KIND_FLOAT)
        out->bits = decimal_canonical(read_number(type, input), type->width);
    else if (type->kind == KIND_BOOLEAN)
        out->bits = read_number(type, input) != 0;
    else
        out->payload = parser_take(input, type->kind == KIND_OPAQUE ? input->rest.size : type->width);
    return input->failed ? fail(error, SEQFS_ERR_INVALID, "it is cut off") : SEQFS_OK;
}

seqfs_status scalar_blame(const writable *class, seqfs_status status, seqfs_error *error) {
    if (status == SEQFS_ERR_INVALID)
        error_prefix(error, "not a valid %s", class->name);
    return status;
}

seqfs_status scalar_read_all(const writable *class, bytes serialised, seqfs_status failure, scalar *out,
                             seqfs_error *error) {
    parser input = parser_of(serialised);
    seqfs_status status = scalar_read(class, &input, out, error);
    size_t spare = input.rest.size;
    if (status == SEQFS_OK && !spare)
        return SEQFS_OK;
    if (status == SEQFS_OK)
        return fail(error, failure, "not a valid %s: %zu %s left over after it", class->name, spare,
                    spare > 1 ? "bytes are" : "byte is");
    seqfs_error cause = *error;
    return fail(error, failure, "not a valid %s: %s", class->name, cause.message);
}

/* For a digest, and for valid text that is not stored as UTF-8. */
static RESULT report_spelled(const scalar *self, value_sink to, seqfs_error *error) {
    AUTO_BUFFER text = {0};
    scalar_print(self, &text);
    TRY(buffer_check(&text, error));
    return to.take(to.context, &(value_event){VALUE_TEXT, .text = buffer_bytes(&text)}, error);
}

seqfs_status scalar_report(const writable *class, bytes serialised, value_sink to, seqfs_error *error) {
    static const value_kind kinds[] = {
        [KIND_OPAQUE] = VALUE_BYTES,    [KIND_NULL] = VALUE_NULL,    [KIND_BOOLEAN] = VALUE_BOOLEAN,
        [KIND_INTEGER] = VALUE_INTEGER, [KIND_FLOAT] = VALUE_DOUBLE, [KIND_TEXT] = VALUE_TEXT,
        [KIND_BINARY] = VALUE_BYTES};
    scalar value;
    TRY(scalar_read_all(class, serialised, SEQFS_ERR_DAMAGED, &value, error));
    value_event event = {kinds[class->kind], .text = value.payload};
    if (class->kind == KIND_TEXT && !charset_is_valid(class->charset, value.payload))
        event.kind = VALUE_MALFORMED;
    else if (class->kind == KIND_DIGEST || class->charset != CHARSET_UTF8)
        return report_spelled(&value, to, error);
    else if (event.kind < VALUE_TEXT)
        event.bits = value.bits;
    if (class->kind == KIND_FLOAT && class->width == 4)
        event.kind = VALUE_FLOAT;
    return to.take(to.context, &event, error);
}

seqfs_status scalar_write(const scalar *self, buffer *out, seqfs_error *error) {
    const writable *type = self->type;
    if (writable_has_length(type))
        TRY(scalar_write_length(type, self->payload.size, out, error));
    else if (type->kind == KIND_INTEGER || type->kind == KIND_FLOAT || type->kind == KIND_BOOLEAN)
        write_number(type, self->bits, out);
    else if (type->kind != KIND_OPAQUE && self->payload.size != type->width)
        return fail(error, SEQFS_ERR_INVALID, "%s holds exactly %d bytes%s, not %zu", type->name, type->width,
                    type->kind == KIND_CHAR ? " (one character up to U+FFFF)" : "", self->payload.size);
    buffer_put(out, self->payload);
    return SEQFS_OK;
}

seqfs_status scalar_write_text(const writable *type, bytes text, buffer *out, seqfs_error *error) {
    AUTO_BUFFER converted = {0};
    if (type->charset != CHARSET_UTF8 && charset_is_valid(CHARSET_UTF8, text)) {
        charset_convert(CHARSET_UTF8, text, type->charset, &converted);
        TRY(buffer_check(&converted, error));
        text = buffer_bytes(&converted);
    }
    TRY(scalar_write(&(scalar){type, .payload = text}, out, error));
    return buffer_check(out, error);
}

void scalar_print(const scalar *self, buffer *out) {
    switch (self->type->kind) {
    case KIND_NULL:
        buffer_put_string(out, "(null)");
        break;
    case KIND_BOOLEAN:
        buffer_put_string(out, self->bits ? "true" : "false");
        break;
    case KIND_INTEGER:
        decimal_print_integer((int64_t)self->bits, out);
        break;
    case KIND_FLOAT:
        decimal_print(self->bits, self->type->width, out);
        break;
    case KIND_DIGEST:
        buffer_put_hex(out, self->payload);
        break;
    case KIND_CHAR:
    case KIND_TEXT:
        charset_put_as_java_prints(self->type->charset, self->payload, out);
        break;
    case KIND_BINARY:
    case KIND_OPAQUE:
        for (size_t i = 0; i < self->payload.size; i++) {
            if (i)
                buffer_put_u8(out, ' ');
            buffer_put_hex(out, bytes_of(self->payload.data + i, 1));
        }
        break;
    }
}

bool payload_from_hex(bytes digits, buffer *out) {
    for (size_t i = 0; i + 1 < digits.size; i += 2) {
        int high = hex_digit_value(digits.data[i]);
        int low = hex_digit_value(digits.data[i + 1]);
        if (high < 0 || low < 0)
            return false;
        buffer_put_u8(out, (uint8_t)(high << 4 | low));
    }
    return digits.size % 2 == 0;
}

static RESULT parse_integer(const writable *type, bytes text, uint64_t *bits, seqfs_error *error) {
    bytes rest = text;
    bool negative = text_take_minus(&rest);
    bytes digits = text_take_digits(&rest);
    if (digits.size == 0 || rest.size)
        return fail(error, SEQFS_ERR_INVALID, "'%s' is not a whole number; write only digits, like 1234 or -5",
                    quote(text).text);
    int64_t highest = highest_integer(type);
    int64_t lowest = type->is_unsigned ? 0 : -highest - 1;
    uint64_t magnitude = digits_value(0, digits);
    if (magnitude > (negative ? -(uint64_t)lowest : (uint64_t)highest))
        return fail(error, SEQFS_ERR_INVALID, "%s is out of range: %s holds %" PRId64 " to %" PRId64, quote(text).text,
                    type->name, lowest, highest);
    *bits = negative ? -magnitude : magnitude;
    return SEQFS_OK;
}

static RESULT parse_boolean(bytes text, uint64_t *bits, seqfs_error *error) {
    *bits = text_is_word(text, "true");
    if (!*bits && !text_is_word(text, "false"))
        return fail(error, SEQFS_ERR_INVALID, "'%s' is not true or false", quote(text).text);
    return SEQFS_OK;
}

seqfs_status scalar_parse(const writable *type, bytes text, buffer *out, seqfs_error *error) {
    if (type->kind == KIND_NULL)
        return text.size ? fail(error, SEQFS_ERR_INVALID, "it can only be empty") : SEQFS_OK;
    if (text.size == 0)
        return fail(error, SEQFS_ERR_INVALID, "it is empty");
    if (type->kind == KIND_DIGEST) {
        if (text.size != (size_t)2 * type->width || !payload_from_hex(text, out))
            return fail(error, SEQFS_ERR_INVALID, "'%s' is not %d hexadecimal digits", quote(text).text,
                        2 * type->width);
        return SEQFS_OK;
    }
    uint64_t bits = 0;
    if (type->kind == KIND_INTEGER)
        TRY(parse_integer(type, text, &bits, error));
    else if (type->kind == KIND_FLOAT)
        TRY(decimal_parse(text, type->width, &bits, error));
    else
        TRY(parse_boolean(text, &bits, error));
    write_number(type, bits, out);
    return SEQFS_OK;
}

seqfs_status payload_take_json(charset set, bytes *rest, buffer *out, seqfs_error *error) {
    if (json_sees(*rest, '{'))
        return json_take_hex(rest, "hex", out, error);
    AUTO_BUFFER text = {0};
    TRY(json_take_text(rest, &text, error));
    charset_convert(CHARSET_UTF8, buffer_bytes(&text), set, out);
    return SEQFS_OK;
}

static RESULT take_payload(const writable *type, bytes *rest, buffer *out, seqfs_error *error) {
    bytes plain;
    if (type->charset == CHARSET_UTF8 && json_take_plain(rest, &plain))
        return scalar_write(&(scalar){.type = type, .payload = plain}, out, error);
    AUTO_BUFFER payload = {0};
    TRY(payload_take_json(type->charset, rest, &payload, error));
    TRY(buffer_check(&payload, error));
    return scalar_write(&(scalar){.type = type, .payload = buffer_bytes(&payload)}, out, error);
}

/* A digest, or a float that JSON has no number for. */
static RESULT take_quoted(const writable *type, bytes *rest, buffer *out, seqfs_error *error) {
    AUTO_BUFFER text = {0};
    bytes start = *rest;
    uint64_t bits;
    TRY(json_take_text(rest, &text, error));
    if (type->kind == KIND_FLOAT && !decimal_parse_word(buffer_bytes(&text), type->width, &bits))
        return json_refuse(start, "a number", error);
    return scalar_parse(type, buffer_bytes(&text), out, error);
}

seqfs_status scalar_take_json(const writable *type, bytes *rest, buffer *out, seqfs_error *error) {
    if (writable_has_characters(type))
        return take_payload(type, rest, out, error);
    if (type->kind == KIND_DIGEST || (type->kind == KIND_FLOAT && json_sees(*rest, '"')))
        return take_quoted(type, rest, out, error);
    bytes start = *rest;
    bytes word = json_take_word(rest);
    if (type->kind == KIND_NULL)
        return text_is_word(word, "null") ? SEQFS_OK : json_refuse(start, "null", error);
    if (word.size == 0)
        return json_refuse(start, type->kind == KIND_BOOLEAN ? "true or false" : "a number", error);
    return scalar_parse(type, word, out, error);
}
