#include "support.h"

#include "writable/printer.h"

static const struct {
    const char *class_name;
    const char *schema;
    const char *serialised;
    const char *text;
    const char *json;
    seqfs_status status;
} rows[] = {
    {"Text", NULL, "03 61090a", "a\t\n", "\"a\\t\\n\"", SEQFS_OK},
    {"Text", NULL, "04 e282 41 ff", "\uFFFDA\uFFFD", "{\"hex\":\"e28241ff\"}", SEQFS_OK},
    {"Text", NULL, "05 eda080 c080", "\uFFFD\uFFFD\uFFFD", "{\"hex\":\"eda080c080\"}", SEQFS_OK},
    {"UTF8", NULL, "0006 eda0bdedb880", "😀", "\"😀\"", SEQFS_OK},
    {"UTF8", NULL, "0004 eda0bd 41", "?A", "{\"hex\":\"eda0bd41\"}", SEQFS_OK},
    {"BytesWritable", NULL, "00000003 00ab41", "00 ab 41", "{\"hex\":\"00ab41\"}", SEQFS_OK},
    {"BytesWritable", NULL, "00000000", "", "\"\"", SEQFS_OK},
    {"NullWritable", NULL, "", "(null)", "null", SEQFS_OK},
    {"IntWritable", NULL, "ffffffff", "-1", "-1", SEQFS_OK},
    {"FloatWritable", NULL, "7f800000", "Infinity", "\"Infinity\"", SEQFS_OK},
    {CUSTOM, NULL, "6162", "61 62", "{\"hex\":\"6162\"}", SEQFS_OK},
    {CUSTOM, "a:short", "0007", "{\"a\":7}", "{\"a\":7}", SEQFS_OK},
    {CUSTOM, "a:byte,b:int", "0007", "00 07", "{\"serialised\":\"0007\"}", SEQFS_ERR_INVALID},
    {"Text", NULL, "0561", "05 61", "{\"serialised\":\"0561\"}", SEQFS_ERR_DAMAGED},
};

START_TEST(any_bytes_print_as_text_and_as_json) {
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        AUTO(schema) *shown = NULL;
        EXPECT_OK(schema_open(class_of(rows[i].class_name), &(decode_options){.schema = rows[i].schema}, &shown,
                              &unit_error));
        AUTO_BUFFER got = {0};
        AUTO_BUFFER wanted = {0};
        EXPECT_STATUS(printer_put_text(shown, hex(rows[i].serialised), &got, &unit_error), rows[i].status);
        EXPECT_STATUS(printer_put_json(shown, hex(rows[i].serialised), &got, &unit_error), rows[i].status);
        buffer_printf(&wanted, "%s%s", rows[i].text, rows[i].json);
        expect_bytes(buffer_bytes(&got), buffer_bytes(&wanted));
    }
}
END_TEST

START_TEST(printed_json_gives_the_bytes_back) {
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        AUTO(schema) *shown = NULL;
        EXPECT_OK(schema_open(class_of(rows[i].class_name), &(decode_options){.schema = rows[i].schema}, &shown,
                              &unit_error));
        AUTO_BUFFER json = {0};
        AUTO_BUFFER got = {0};
        buffer_printf(&json, " %s,1", rows[i].json);
        bytes rest = buffer_bytes(&json);
        EXPECT_OK(printer_parse_json(shown, &rest, &got, &unit_error));
        expect_bytes(buffer_bytes(&got), hex(rows[i].serialised));
        expect_bytes(rest, B(",1"));
    }
}
END_TEST

START_TEST(text_parses_or_says_why_not) {
    static const char *const texts[][4] = {
        {"Text", " a\xff\n", "04 2061ff0a"},
        {"UTF8", "😀", "0006 eda0bdedb880"},
        {"BytesWritable", "00 ab41", "00000003 00ab41"},
        {"BytesWritable", "", "00000000"},
        {"NullWritable", "(null)", ""},
        {"NullWritable", "", ""},
        {"IntWritable", "+007", "00000007"},
        {CUSTOM, "6162", "6162"},
        {CUSTOM, "6 1", NULL, "hexadecimal"},
        {"IntWritable", "x", NULL, "not a valid IntWritable"},
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        AUTO(schema) *shown = NULL;
        EXPECT_OK(schema_open(class_of(texts[i][0]), NULL, &shown, &unit_error));
        AUTO_BUFFER got = {0};
        seqfs_status status = printer_parse_text(shown, bytes_of_string(texts[i][1]), &got, &unit_error);
        if (texts[i][2])
            EXPECT_OK(status);
        else
            expect_failure(status, SEQFS_ERR_INVALID, texts[i][3]);
        expect_bytes(buffer_bytes(&got), hex(texts[i][2] ? texts[i][2] : ""));
    }
}
END_TEST

UNIT_TESTS("printing", any_bytes_print_as_text_and_as_json, printed_json_gives_the_bytes_back,
           text_parses_or_says_why_not)
