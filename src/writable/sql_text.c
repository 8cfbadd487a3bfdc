#include "writable/sql_text.h"

#include "base/charset.h"
#include "writable/words.h"

#define HEADING "createtab_stmt"
#define NO_BREAK_SPACE "\xc2\xa0"

static bool starts_with(bytes text, const char *start) {
    return bytes_start_with(text, bytes_of_string(start));
}

/* 0 if it has no end. */
static size_t size_of_comment(bytes text) {
    size_t end = 2 + bytes_find(bytes_after(text, 2), bytes_of_string("*/"));
    return end < text.size ? end + 2 : 0;
}

bytes sql_skip_space(bytes rest) {
    for (size_t size = 1; size; rest = bytes_after(rest, size))
        size = starts_with(rest, "+-")                             ? text_span(rest, "+-")
               : starts_with(rest, "--") || starts_with(rest, "#") ? text_span_until(rest, "\r\n")
               : starts_with(rest, "/*")                           ? size_of_comment(rest)
               : starts_with(rest, NO_BREAK_SPACE)                 ? strlen(NO_BREAK_SPACE)
               : starts_with(rest, HEADING " ")                    ? strlen(HEADING) /* which a long table repeats */
                                                                   : text_span(rest, SPACES "|");
    return rest;
}

bytes sql_after_heading(bytes text) {
    bytes after = bytes_after(text, bytes_find(text, bytes_of_string(HEADING)) + strlen(HEADING));
    return sql_take(&(bytes){after.data, after.size}, "create") ? after : text;
}

bytes sql_take_word(bytes *rest) {
    bytes text = *rest = sql_skip_space(*rest);
    size_t size = 0;
    while (size < text.size && byte_is_of_identifier(text.data[size]) &&
           !starts_with(bytes_after(text, size), NO_BREAK_SPACE))
        size++;
    return text_take(rest, size);
}

static bool take_one(bytes *rest, bytes wanted) {
    bytes found = sql_take_word(rest);
    if (bytes_is(wanted, "#"))
        return found.size && text_span(found, DIGITS) == found.size;
    if (found.size == 0)
        found = text_take(rest, 1);
    for (size_t i = 0; i < MIN(found.size, wanted.size); i++)
        if (letter_lower(found.data[i]) != wanted.data[i])
            return false;
    return found.size == wanted.size;
}

bool sql_take(bytes *rest, const char *phrase) {
    bytes after = *rest;
    for (bytes wanted = bytes_of_string(phrase); wanted.size;)
        if (!take_one(&after, bytes_take_item(&wanted, ' ')))
            return false;
    *rest = after;
    return true;
}

bool sql_take_name(bytes *rest, buffer *out) {
    bytes after = *rest;
    buffer_clear(out);
    if (!sql_take(&after, "`")) {
        bytes word = sql_take_word(rest);
        buffer_put(out, word);
        return word.size;
    }
    for (bytes piece; text_split(&after, '`', &piece); after = bytes_after(after, 1)) {
        buffer_put(out, piece);
        if (!starts_with(after, "`")) {
            *rest = after;
            return true;
        }
        buffer_put_u8(out, '`');
    }
    return false;
}

/* Gives the size of what it took from the text after a backslash, which is not empty. */
static size_t put_escaped(bytes text, buffer *out) {
    static const char letters[] = "0bnrtfZ";
    static const char meanings[] = "\0\b\n\r\t\f\x1a";
    uint8_t first = text.data[0];
    bool is_unicode = first == 'u' && text_span(bytes_after(text, 1), "0123456789abcdefABCDEF") >= 4;
    if (is_unicode || (first <= '3' && text_span(text, "01234567") >= 3)) {
        char digits[5] = "";
        memcpy(digits, text.data + is_unicode, is_unicode ? 4 : 3);
        charset_put(CHARSET_UTF8, (uint32_t)strtoul(digits, NULL, is_unicode ? 16 : 8), out);
        return is_unicode ? 5 : 3;
    }
    buffer_put(out, bytes_of("\\", first == '%' || first == '_'));
    buffer_put_u8(out, byte_is_one_of(first, letters) ? (uint8_t)meanings[strchr(letters, first) - letters] : first);
    return 1;
}

bool sql_take_string(bytes *rest, buffer *out) {
    bytes text = sql_skip_space(*rest);
    buffer_clear(out);
    for (size_t at = 1; at < text.size && byte_is_one_of(text.data[0], "'\""); at++) {
        if (text.data[at] == text.data[0]) {
            *rest = bytes_after(text, at + 1);
            return true;
        }
        if (text.data[at] == '\\' && at + 1 < text.size)
            at += put_escaped(bytes_after(text, at + 1), out);
        else
            buffer_put_u8(out, text.data[at]);
    }
    return false;
}

bool sql_take_group(bytes *rest) {
    AUTO_BUFFER ignored = {0};
    for (size_t open = 1; open;) {
        *rest = sql_skip_space(*rest);
        if (sql_take_string(rest, &ignored) || sql_take_name(rest, &ignored))
            continue;
        if (rest->size == 0 || byte_is_one_of(rest->data[0], "'\"`"))
            return false;
        open += (size_t)(rest->data[0] == '(') - (rest->data[0] == ')');
        *rest = bytes_after(*rest, 1);
    }
    return true;
}

void sql_put_name(bytes name, buffer *out) {
    buffer_put_u8(out, '`');
    for (size_t i = 0; i < name.size; i++) {
        buffer_put(out, bytes_of("`", name.data[i] == '`'));
        buffer_put_u8(out, name.data[i]);
    }
    buffer_put_u8(out, '`');
}

void sql_put_string(bytes text, buffer *out) {
    buffer_put_u8(out, '\'');
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] < ' ' || byte_is_one_of(text.data[i], "'\\\x7f"))
            buffer_printf(out, "\\%03o", text.data[i]);
        else
            buffer_put_u8(out, text.data[i]);
    buffer_put_u8(out, '\'');
}

seqfs_status sql_refuse(bytes rest, const char *wanted, seqfs_error *error) {
    return text_refuse(sql_skip_space(rest), wanted, "schema", error);
}
