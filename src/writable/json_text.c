#include "writable/json_text.h"

#include "base/parser.h"
#include "writable/scalar.h"
#include "writable/words.h"

#include <json.h>
#include <stdio.h>

DEFINE_AUTO(json_object, json_object_put)
DEFINE_AUTO(json_tokener, json_tokener_free)

/* json-c counts in int. It escapes byte by byte, so a long text may be cut anywhere. */
#define PIECE_SIZE MIB

void json_put_escaped(bytes text, buffer *out) {
    buffer_put_u8(out, '"');
    for (; text.size && !out->failed; text = bytes_after(text, PIECE_SIZE)) {
        bytes piece = bytes_first(text, PIECE_SIZE);
        AUTO(json_object) *string = json_object_new_string_len((const char *)piece.data, (int)piece.size);
        size_t size = 0;
        const char *json =
            string ? json_object_to_json_string_length(string, JSON_C_TO_STRING_NOSLASHESCAPE, &size) : NULL;
        if (json && size >= piece.size + 2)
            buffer_put(out, bytes_of(json + 1, size - 2));
        else
            out->failed = true;
    }
    buffer_put_u8(out, '"');
}

void json_put_hex(const char *name, bytes from, buffer *out) {
    buffer_printf(out, "{\"%s\":\"", name);
    buffer_put_hex(out, from);
    buffer_put_string(out, "\"}");
}

bool json_sees(bytes rest, char mark) {
    return bytes_start_with(text_trim_start(rest), bytes_of(&mark, 1));
}

bool json_take(bytes *rest, char mark) {
    bool seen = json_sees(*rest, mark);
    *rest = bytes_after(text_trim_start(*rest), seen);
    return seen;
}

seqfs_status json_refuse(bytes rest, const char *wanted, seqfs_error *error) {
    return text_refuse(text_trim_start(rest), wanted, "text", error);
}

bytes json_take_word(bytes *rest) {
    *rest = text_trim_start(*rest);
    return text_take(rest, text_span_until(*rest, SPACES ",:\"{}[]"));
}

bytes json_take_unparsed(bytes *rest) {
    size_t size = 0;
    size_t depth = 0;
    for (bool in_string = false; size < rest->size; size++) {
        uint8_t byte = rest->data[size];
        if (in_string && byte == '\\')
            size++;
        else if (byte == '"')
            in_string = !in_string;
        else if (!in_string && (byte == '{' || byte == '['))
            depth++;
        else if (!in_string && depth == 0 && (byte == ',' || byte == '}' || byte == ']'))
            break;
        else if (!in_string && (byte == '}' || byte == ']'))
            depth--;
    }
    return text_take(rest, size);
}

#define UNICODE_ESCAPE_SIZE 6

/* Stores the UTF-16 unit of a \uXXXX escape that starts `text`. */
static bool read_unicode_escape(bytes text, uint8_t unit[2]) {
    if (text.size < UNICODE_ESCAPE_SIZE || !bytes_start_with(text, bytes_of_string("\\u")))
        return false;
    uint64_t value = 0;
    for (size_t i = 2; i < UNICODE_ESCAPE_SIZE; i++) {
        int digit = hex_digit_value(text.data[i]);
        if (digit < 0)
            return false;
        value = value << 4 | (uint64_t)digit;
    }
    store_be(unit, value, 2);
    return true;
}

/* Copies one escape, but spells out a surrogate pair: json-c silently puts U+FFFD for half a pair, and in version 0.16
 * for some whole ones. */
static RESULT copy_escape(bytes *rest, buffer *token, seqfs_error *error) {
    uint8_t units[4] = {0};
    uint32_t code;
    size_t size = 2;
    if (!read_unicode_escape(*rest, units) || charset_is_valid(CHARSET_UTF16, bytes_of(units, 2))) {
        buffer_put(token, bytes_first(*rest, size));
    } else if (read_unicode_escape(bytes_after(*rest, UNICODE_ESCAPE_SIZE), units + 2) &&
               charset_next(CHARSET_UTF16, bytes_of(units, 4), &code)) {
        charset_put(CHARSET_UTF8, code, token);
        size = (size_t)2 * UNICODE_ESCAPE_SIZE;
    } else {
        return fail(error, SEQFS_ERR_INVALID, "%s is half of a surrogate pair",
                    quote(bytes_first(*rest, UNICODE_ESCAPE_SIZE)).text);
    }
    *rest = bytes_after(*rest, size);
    return SEQFS_OK;
}

/* Of the start of a string's contents that stands for itself. */
static size_t plain_size(bytes text) {
    size_t size = 0;
    while (size < text.size && text.data[size] >= ' ' && text.data[size] != '"' && text.data[size] != '\\')
        size++;
    return size;
}

/* Copies a string whose opening quote has been taken, with both its quotes. */
static RESULT copy_string(bytes *rest, buffer *token, seqfs_error *error) {
    buffer_put_u8(token, '"');
    for (;;) {
        buffer_put(token, text_take(rest, plain_size(*rest)));
        if (rest->size == 0)
            return fail(error, SEQFS_ERR_INVALID, "a string has no closing quote");
        if (rest->data[0] != '\\')
            break;
        TRY(copy_escape(rest, token, error));
    }
    if (rest->data[0] != '"')
        return fail(error, SEQFS_ERR_INVALID,
                    "a string has no closing quote, or holds a control character that needs an escape such as \\n");
    *rest = bytes_after(*rest, 1);
    buffer_put_u8(token, '"');
    return buffer_check(token, error);
}

bool json_take_plain(bytes *rest, bytes *out) {
    bytes text = *rest;
    if (!json_take(&text, '"'))
        return false;
    *out = bytes_first(text, plain_size(text));
    if (out->size == text.size || text.data[out->size] != '"' || !charset_is_valid(CHARSET_UTF8, *out))
        return false;
    *rest = bytes_after(text, out->size + 1);
    return true;
}

seqfs_status json_take_text(bytes *rest, buffer *out, seqfs_error *error) {
    bytes plain;
    if (json_take_plain(rest, &plain))
        return buffer_set(out, plain, error);
    if (!json_take(rest, '"'))
        return json_refuse(*rest, "a string in double quotes", error);
    AUTO_BUFFER token = {0};
    TRY(copy_string(rest, &token, error));
    if (!charset_is_valid(CHARSET_UTF8, buffer_bytes(&token)))
        return fail(error, SEQFS_ERR_INVALID, "a string is not UTF-8; give other bytes as {\"hex\":\"00ff\"}");
    AUTO(json_tokener) *tokener = json_tokener_new();
    if (!tokener)
        return fail_memory(error);
    AUTO(json_object) *string = json_tokener_parse_ex(tokener, (const char *)token.data, (int)token.size);
    if (json_tokener_get_error(tokener) == json_tokener_error_parse_string)
        return fail(error, SEQFS_ERR_INVALID, "the string %s has an escape that JSON does not have",
                    quote(buffer_bytes(&token)).text);
    if (!string)
        return fail_memory(error);
    return buffer_set(out, bytes_of(json_object_get_string(string), (size_t)json_object_get_string_len(string)), error);
}

seqfs_status json_take_name(bytes *rest, buffer *name, seqfs_error *error) {
    if (!json_sees(*rest, '"'))
        return json_refuse(*rest, "a name in double quotes", error);
    TRY(json_take_text(rest, name, error));
    return json_take(rest, ':') ? SEQFS_OK : json_refuse(*rest, "a colon", error);
}

bool json_sees_hex(bytes rest, const char *name) {
    if (!json_take(&rest, '{') || !json_take(&rest, '"') || !bytes_is(json_take_word(&rest), name))
        return false;
    if (!json_take(&rest, '"') || !json_take(&rest, ':') || !json_take(&rest, '"'))
        return false;
    json_take_word(&rest);
    return json_take(&rest, '"') && json_take(&rest, '}');
}

seqfs_status json_take_hex(bytes *rest, const char *name, buffer *out, seqfs_error *error) {
    AUTO_BUFFER text = {0};
    if (!json_take(rest, '{'))
        return json_refuse(*rest, "an object like {\"hex\":\"00ff\"}", error);
    bytes start = *rest;
    TRY(json_take_name(rest, &text, error));
    if (!bytes_is(buffer_bytes(&text), name)) {
        char wanted[40];
        snprintf(wanted, sizeof wanted, "\"%s\"", name);
        return json_refuse(start, wanted, error);
    }
    TRY(json_take_text(rest, &text, error));
    if (!payload_from_hex(buffer_bytes(&text), out))
        return fail(error, SEQFS_ERR_INVALID, "'%s' is not pairs of hexadecimal digits",
                    quote(buffer_bytes(&text)).text);
    return json_take(rest, '}') ? SEQFS_OK : json_refuse(*rest, "a closing brace", error);
}
