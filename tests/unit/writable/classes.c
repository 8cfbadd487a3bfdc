#include "support.h"

#include "writable/writable.h"

START_TEST(options_name_stock_classes_in_any_case) {
    expect_bytes(class_of("text"), B("org.apache.hadoop.io.Text"));
    expect_bytes(class_of("INTWRITABLE"), B("org.apache.hadoop.io.IntWritable"));
    expect_bytes(class_of("org.apache.hadoop.io.mapwritable"), B("org.apache.hadoop.io.MapWritable"));
    expect_bytes(class_of("hivekey"), B("org.apache.hadoop.hive.ql.io.HiveKey"));
    expect_bytes(class_of("com.example.Outer$Inner_2"), B("com.example.Outer$Inner_2"));
}
END_TEST

START_TEST(an_option_that_is_no_class_lists_the_choices) {
    const char *wrong[] = {"", "Txt", "int", "a..B", ".B", "a.", "a.1b", "a.B C", "a/b.C", "a.\xff"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        const char *out;
        expect_failure(writable_class_for_option(wrong[i], &out, &unit_error), SEQFS_ERR_INVALID,
                       "Text, BytesWritable, IntWritable");
    }
}
END_TEST

START_TEST(headers_may_use_the_four_aliases) {
    expect_bytes(writable_full_name(B("long")), class_of("LongWritable"));
    expect_bytes(writable_full_name(B("null")), class_of("NullWritable"));
    expect_bytes(writable_full_name(B("UTF8")), class_of("UTF8"));
    expect_bytes(writable_full_name(B("MD5Hash")), class_of("MD5Hash"));
    expect_bytes(writable_full_name(B("Text")), B("Text"));
    expect_bytes(writable_full_name(B("int")), B("int"));
    AUTO(schema) *type = NULL;
    EXPECT_OK(schema_open(B("null"), NULL, &type, &unit_error));
    EXPECT(key_type_style(type) == KEY_NULL);
}
END_TEST

START_TEST(each_class_has_its_style) {
    static const struct {
        const char *class_name;
        const char *schema;
        key_style key;
        value_style value;
        bool any_bytes;
    } rows[] = {
        {"Text", NULL, KEY_BYTES, VALUE_PAYLOAD, true},
        {"BytesWritable", "", KEY_BYTES, VALUE_PAYLOAD, true},
        {"HiveKey", NULL, KEY_BYTES, VALUE_PAYLOAD, true},
        {"ImmutableBytesWritable", NULL, KEY_BYTES, VALUE_PAYLOAD, true},
        {"UTF8", NULL, KEY_BYTES, VALUE_PAYLOAD, false},
        {"MD5Hash", NULL, KEY_PRINTED, VALUE_PRINTED, false},
        {"NullWritable", NULL, KEY_NULL, VALUE_PRINTED, false},
        {"ArrayWritable", NULL, KEY_OPAQUE, VALUE_RAW, true},
        {"MapWritable", NULL, KEY_OPAQUE, VALUE_RAW, true},
        {"SortedMapWritable", NULL, KEY_OPAQUE, VALUE_RAW, true},
        {CUSTOM, NULL, KEY_OPAQUE, VALUE_RAW, true},
        {CUSTOM, "a:int", KEY_PRINTED, VALUE_PRINTED, false},
        {"Text", "a:Text", KEY_PRINTED, VALUE_PRINTED, false},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        AUTO(schema) *key = open_key(rows[i].class_name, rows[i].schema);
        AUTO(schema) *value = open_value(rows[i].class_name, rows[i].schema);
        ck_assert_int_eq(key_type_style(key), rows[i].key);
        ck_assert_int_eq(value_type_style(value), rows[i].value);
        ck_assert_int_eq(value_holds_any_bytes(value), rows[i].any_bytes);
    }
}
END_TEST

UNIT_TESTS("classes", options_name_stock_classes_in_any_case, an_option_that_is_no_class_lists_the_choices,
           headers_may_use_the_four_aliases, each_class_has_its_style)
