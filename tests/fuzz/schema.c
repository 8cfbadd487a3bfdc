/* An input is a class name, a newline, a schema (which may be empty), a newline, and data. The data is tried as a
 * serialised key, a sort key, a name, a serialised value and a file's contents; what is accepted must round-trip. */
#include "base/charset.h"
#include "writable/key_type.h"
#include "writable/printer.h"
#include "writable/value_type.h"
#include "writable/words.h"

#include <stdio.h>

static seqfs_error error;

static void require(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "%s does not hold; the last error was: %s\n", what, error.message);
        abort();
    }
}

#define REQUIRE(condition) require(condition, #condition)

static void try_sort_key(const schema *type, bytes sort) {
    AUTO_BUFFER form = {0};
    AUTO_BUFFER back = {0};
    bytes again;
    if (key_from_sort(type, sort, &form, &error) != SEQFS_OK)
        return;
    REQUIRE(key_to_sort(type, buffer_bytes(&form), &back, &again, &error) == SEQFS_OK && bytes_equal(again, sort));
    if (key_type_style(type) != KEY_PRINTED)
        return;
    buffer_clear(&form);
    buffer_clear(&back);
    REQUIRE(key_print(type, sort, &form, &error) == SEQFS_OK);
    REQUIRE(key_parse(type, buffer_bytes(&form), &back, &error) == SEQFS_OK && bytes_equal(buffer_bytes(&back), sort));
}

static void try_key(const schema *type, bytes data) {
    AUTO_BUFFER scratch = {0};
    AUTO_BUFFER name = {0};
    bytes sort;
    int32_t hash;
    IGNORE(key_hash(type, data, &hash, &error));
    try_sort_key(type, data);
    if (key_to_sort(type, data, &scratch, &sort, &error) == SEQFS_OK)
        try_sort_key(type, sort);
    buffer_clear(&scratch);
    if (key_type_style(type) == KEY_PRINTED && key_parse(type, data, &scratch, &error) == SEQFS_OK)
        REQUIRE(key_print(type, buffer_bytes(&scratch), &name, &error) == SEQFS_OK &&
                bytes_equal(buffer_bytes(&name), data));
}

/* What value_parse gave is canonical, so it must come back byte for byte. */
static void require_stable(const schema *type, bytes serialised) {
    AUTO_BUFFER text = {0};
    AUTO_BUFFER back = {0};
    REQUIRE(value_check(type, bytes_first(serialised, 16), serialised.size, &error) == SEQFS_OK);
    REQUIRE(value_print(type, serialised, &text, &error) == SEQFS_OK);
    REQUIRE(value_parse(type, buffer_bytes(&text), &back, &error) == SEQFS_OK);
    REQUIRE(bytes_equal(buffer_bytes(&back), serialised));
}

static void try_value(const schema *type, bytes data) {
    AUTO_BUFFER text = {0};
    AUTO_BUFFER parsed = {0};
    IGNORE(value_check(type, bytes_first(data, 16), data.size, &error));
    if (value_type_style(type) != VALUE_PRINTED)
        return;
    if (value_parse(type, data, &parsed, &error) == SEQFS_OK)
        require_stable(type, buffer_bytes(&parsed));
    if (value_print(type, data, &text, &error) != SEQFS_OK || schema_why_lossy(type))
        return;
    buffer_clear(&parsed);
    if (value_parse(type, buffer_bytes(&text), &parsed, &error) == SEQFS_OK)
        require_stable(type, buffer_bytes(&parsed));
    else if (strncmp(schema_identity(type), "hive(", 5) != 0) /* which reads more than it can write */
        /* the fields fit, but the stock class cannot read them */
        REQUIRE(*schema_identity(type) && strncmp(error.message, "not a valid ", 12) == 0);
}

static void try_printer(const schema *shown, bytes data) {
    AUTO_BUFFER out = {0};
    IGNORE(printer_put_json(shown, data, &out, &error));
    REQUIRE(out.size && !memchr(out.data, '\n', out.size));
    IGNORE(printer_put_text(shown, data, &out, &error));
    REQUIRE(charset_is_valid(CHARSET_UTF8, buffer_bytes(&out)));
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {
    bytes data = bytes_of(input, size);
    bytes class_name;
    bytes line;
    if (!text_split(&data, '\n', &class_name) || !text_split(&data, '\n', &line))
        return 0;
    AUTO_FREE char *spelled = strndup((const char *)line.data, line.size);
    AUTO(schema) *key = NULL;
    AUTO(schema) *value = NULL;
    AUTO(schema) *shown = NULL;
    if (schema_open(class_name, &(decode_options){.schema = spelled}, &key, &error) != SEQFS_OK)
        return 0;
    REQUIRE(value_type_open(class_name, &(decode_options){.schema = schema_given_text(key)}, false, &value, &error) ==
            SEQFS_OK);
    REQUIRE(strcmp(schema_identity(value), schema_identity(key)) == 0);
    REQUIRE(schema_open(class_name, &(decode_options){.schema = spelled}, &shown, &error) == SEQFS_OK);
    try_key(key, data);
    try_value(value, data);
    try_printer(shown, data);
    return 0;
}
