#include "support.h"

START_TEST(values_print_as_java_does_and_parse_back) {
    static const char *const rows[][3] = {
        {"IntWritable", "fffffffd", "-3\n"},
        {"LongWritable", "8000000000000000", "-9223372036854775808\n"},
        {"VIntWritable", "8770", "-113\n"},
        {"VLongWritable", "8e0100", "256\n"},
        {"ShortWritable", "8000", "-32768\n"},
        {"ByteWritable", "ff", "-1\n"},
        {"BooleanWritable", "01", "true\n"},
        {"NullWritable", "", ""},
        {"MD5Hash", "d41d8cd98f00b204e9800998ecf8427e", "d41d8cd98f00b204e9800998ecf8427e\n"},
        {"FloatWritable", "3dcccccd", "0.1\n"},
        {"FloatWritable", "4b18967f", "9999999.0\n"},
        {"FloatWritable", "4b189680", "1.0E7\n"},
        {"FloatWritable", "7f7fffff", "3.4028235E38\n"},
        {"FloatWritable", "00000001", "1.4E-45\n"},
        {"FloatWritable", "7fc00000", "NaN\n"},
        {"DoubleWritable", "3f50624dd2f1a9fc", "0.001\n"},
        {"DoubleWritable", "3f1a36e2eb1c432d", "1.0E-4\n"},
        {"DoubleWritable", "412e848000000000", "1000000.0\n"},
        {"DoubleWritable", "c05edd2f1a9fbe77", "-123.456\n"},
        {"DoubleWritable", "3fd3333333333334", "0.30000000000000004\n"},
        {"DoubleWritable", "44c52d02c7e14af6", "2.0E23\n"},
        {"DoubleWritable", "3d30000000000000", "5.684341886080802E-14\n"}, /* 2^-44: not the nearest 16 digits */
        {"DoubleWritable", "0000000000000001", "4.9E-324\n"},
        {"DoubleWritable", "8000000000000000", "-0.0\n"},
        {"DoubleWritable", "fff0000000000000", "-Infinity\n"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        AUTO(schema) *type = open_value(rows[i][0], NULL);
        AUTO_BUFFER out = {0};
        EXPECT_OK(value_print(type, hex(rows[i][1]), &out, &unit_error));
        expect_text(&out, rows[i][2]);
        buffer_clear(&out);
        EXPECT_OK(value_parse(type, bytes_of_string(rows[i][2]), &out, &unit_error));
        expect_bytes(buffer_bytes(&out), hex(rows[i][1]));
    }
}
END_TEST

START_TEST(usual_spellings_give_the_same_record) {
    static const char *const rows[][10] = {
        {"IntWritable", "00000009", "9", "9\r\n", " \t9 \n\n", "+9", "009", "\uFEFF9\r\n"},
        {"BooleanWritable", "01", "TRUE", "True\r\n"},
        {"MD5Hash", "d41d8cd98f00b204e9800998ecf8427e", " D41D8CD98F00B204E9800998ECF8427E"},
        {"DoubleWritable", "3fe0000000000000", ".5", "+0.50", "5e-1", "5.E-1\r\n"},
        {"FloatWritable", "7f800000", "inf", "+INFINITY"},
        {"FloatWritable", "3f800001", "1.00000005960464477539062500001"}, /* wrong if rounded to a double first */
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        AUTO(schema) *type = open_value(rows[i][0], NULL);
        for (const char *const *text = rows[i] + 2; *text; text++) {
            AUTO_BUFFER out = {0};
            EXPECT_OK(value_parse(type, bytes_of_string(*text), &out, &unit_error));
            expect_bytes(buffer_bytes(&out), hex(rows[i][1]));
        }
    }
}
END_TEST

START_TEST(text_that_is_no_value_is_refused_with_the_cause) {
    static const char *const rows[][3] = {
        {"IntWritable", " \n", "not a valid IntWritable: it is empty"},
        {"IntWritable", "1,234", "'1,234' is not a whole number"},
        {"IntWritable", "1.0", "not a whole number"},
        {"IntWritable", "1\n2", "'1\\x0a2' is not"},
        {"IntWritable", "-", "not a whole number"},
        {"IntWritable", "0x10", "not a whole number"},
        {"ByteWritable", "128", "holds -128 to 127"},
        {"VIntWritable", "-2147483649", "out of range"},
        {"LongWritable", "9223372036854775808", "out of range"},
        {"LongWritable", "18446744073709551617", "out of range"},
        {"FloatWritable", "1e39", "too large"},
        {"FloatWritable", "1e-50", "too close to zero"},
        {"DoubleWritable", "1,5", "not a number"},
        {"DoubleWritable", "0x1p3", "not a number"},
        {"DoubleWritable", "1e", "not a number"},
        {"BooleanWritable", "yes", "not true or false"},
        {"MD5Hash", "d41d8cd98f00b204e9800998ecf8427g", "32 hexadecimal digits"},
        {"MD5Hash", "d41d", "32 hexadecimal digits"},
        {"NullWritable", "\n", "can only be empty"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        AUTO(schema) *type = open_value(rows[i][0], NULL);
        AUTO_BUFFER out = {0};
        expect_failure(value_parse(type, bytes_of_string(rows[i][1]), &out, &unit_error), SEQFS_ERR_INVALID,
                       rows[i][2]);
        EXPECT(out.size == 0);
    }
}
END_TEST

START_TEST(random_floats_survive_printing) {
    uint64_t seed = 2;
    for (size_t width = 4; width <= 8; width += 4) {
        AUTO(schema) *type = open_value(width == 4 ? "FloatWritable" : "DoubleWritable", NULL);
        for (size_t i = 0; i < 5000; i++) {
            uint64_t bits = unit_random(&seed);
            AUTO_BUFFER text = {0};
            AUTO_BUFFER back = {0};
            EXPECT_OK(value_print(type, bytes_of(&bits, width), &text, &unit_error));
            EXPECT_OK(value_parse(type, buffer_bytes(&text), &back, &unit_error));
            if (!bytes_is(buffer_bytes(&text), "NaN\n"))
                expect_bytes(buffer_bytes(&back), bytes_of(&bits, width));
        }
    }
}
END_TEST

START_TEST(prefixes_agree_with_sizes) {
    const char *classes[] = {"Text", "BytesWritable", "UTF8"};
    const uint64_t sizes[] = {0, 127, 128, 255, 256, 65535, 65536, 1 << 24, INT32_MAX, 1U << 31};
    for (size_t i = 0; i < COUNT_OF(classes) * COUNT_OF(sizes); i++) {
        const char *class_name = classes[i / COUNT_OF(sizes)];
        uint64_t size = sizes[i % COUNT_OF(sizes)];
        AUTO(schema) *type = open_value(class_name, NULL);
        AUTO_BUFFER prefix = {0};
        bool fits = size <= (strcmp(class_name, "UTF8") == 0 ? 65535 : INT32_MAX);
        EXPECT_STATUS(value_put_prefix(type, size, &prefix, &unit_error), fits ? SEQFS_OK : SEQFS_ERR_INVALID);
        if (!fits)
            continue;
        size_t used;
        uint64_t got;
        EXPECT(value_read_prefix(type, buffer_bytes(&prefix), &used, &got) && used == prefix.size && got == size);
        EXPECT(value_payload_size(type, prefix.size + size, &got) && got == size);
        EXPECT(!value_read_prefix(type, bytes_of(prefix.data, prefix.size - 1), &used, &got));
    }
}
END_TEST

START_TEST(impossible_sizes_and_negative_prefixes_are_noticed) {
    AUTO(schema) *text = open_value("Text", NULL);
    AUTO(schema) *binary = open_value("BytesWritable", NULL);
    size_t used;
    uint64_t size;
    EXPECT(!value_payload_size(text, 0, &size) && !value_payload_size(text, 129, &size));
    EXPECT(!value_payload_size(binary, 3, &size));
    EXPECT(!value_read_prefix(text, hex("ff"), &used, &size));
    EXPECT(!value_read_prefix(binary, hex("80000000"), &used, &size));
}
END_TEST

START_TEST(raw_contents_are_checked_against_a_stock_class) {
    static const struct {
        const char *class_name;
        const char *head;
        uint64_t size;
        const char *problem;
    } rows[] = {
        {"Text", "8f80 0000000000000000000000000000", 130, NULL},
        {"Text", "05 6162", 3, "is 3 and should be 6"},
        {"Text", "", 0, "cut off"},
        {"IntWritable", "00000001", 4, NULL},
        {"IntWritable", "00000001 0a", 5, "should be 4"},
        {"VIntWritable", "8c80000000", 5, "out of range"},
        {"NullWritable", "00", 1, "should be 0"},
        {CUSTOM, "ff", 1, NULL},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        AUTO(schema) *type = NULL;
        EXPECT_OK(value_type_open(class_of(rows[i].class_name), &(decode_options){.schema = "ignored:long"}, true,
                                  &type, &unit_error));
        EXPECT(value_type_style(type) == VALUE_RAW);
        seqfs_status status = value_check(type, hex(rows[i].head), rows[i].size, &unit_error);
        if (rows[i].problem)
            expect_failure(status, SEQFS_ERR_INVALID, rows[i].problem);
        else
            EXPECT_OK(status);
    }
}
END_TEST

UNIT_TESTS("values", values_print_as_java_does_and_parse_back, usual_spellings_give_the_same_record,
           text_that_is_no_value_is_refused_with_the_cause, random_floats_survive_printing, prefixes_agree_with_sizes,
           impossible_sizes_and_negative_prefixes_are_noticed, raw_contents_are_checked_against_a_stock_class)
