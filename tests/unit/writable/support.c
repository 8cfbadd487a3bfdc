#include "support.h"

#include "base/parser.h"
#include "writable/writable.h"

bytes class_of(const char *class_name) {
    const char *full_name = NULL;
    EXPECT_OK(writable_class_for_option(class_name, &full_name, &unit_error));
    return bytes_of_string(full_name);
}

schema *open_key(const char *class_name, const char *spelled) {
    schema *type = NULL;
    EXPECT_OK(schema_open(class_of(class_name), &(decode_options){.schema = spelled}, &type, &unit_error));
    return type;
}

schema *open_value(const char *class_name, const char *spelled) {
    schema *type = NULL;
    EXPECT_OK(value_type_open(class_of(class_name), &(decode_options){.schema = spelled}, false, &type, &unit_error));
    return type;
}

bytes hex(const char *digits) {
    static uint8_t slots[4][128];
    static size_t turn;
    uint8_t *slot = slots[turn++ % COUNT_OF(slots)];
    size_t size = 0;
    for (; *(digits += strspn(digits, " ")); digits += 2) {
        EXPECT(size < sizeof slots[0] && digits[1]);
        slot[size++] = (uint8_t)(hex_digit_value((uint8_t)digits[0]) * 16 + hex_digit_value((uint8_t)digits[1]));
    }
    return bytes_of(slot, size);
}

void expect_bytes(bytes got, bytes wanted) {
    if (!bytes_equal(got, wanted))
        ck_abort_msg("got '%s', wanted '%s'", quote(got).text, quote(wanted).text);
}

void expect_text(const buffer *got, const char *wanted) {
    expect_bytes(buffer_bytes(got), bytes_of_string(wanted));
}

void expect_failure(seqfs_status got, seqfs_status wanted, const char *part) {
    if (got != wanted || !strstr(unit_error.message, part))
        ck_abort_msg("wanted status %d and \"%s\", got %d and \"%s\"", wanted, part, got, unit_error.message);
}

void put_awkward_bytes(uint64_t *seed, size_t longest, buffer *out) {
    static const char *const pieces[] = {
        "00", "01",   "2c",   "25",   "2f",     "22",     "5c",     "0a",           "61",
        "ff", "c080", "c3a9", "c285", "efbfbd", "eda0bd", "edb880", "eda0bdedb880", "f09f9880",
    };
    size_t end = out->size + unit_random(seed) % (longest + 1);
    while (out->size < end)
        buffer_put(out, bytes_first(hex(pieces[unit_random(seed) % COUNT_OF(pieces)]), end - out->size));
}
