#include "support.h"

/* Each list ascends in Hadoop's order. */
static const struct {
    const char *class_name;
    const char *schema;
    const char *names[10];
} ascending[] = {
    {"ByteWritable", NULL, {"-128", "-1", "0", "127"}},
    {"ShortWritable", NULL, {"-32768", "-1", "255", "256", "32767"}},
    {"IntWritable", NULL, {"-2147483648", "-3", "0", "9", "10", "2147483647"}},
    {"VIntWritable", NULL, {"-2147483648", "-113", "-112", "0", "127", "128", "2147483647"}},
    {"LongWritable", NULL, {"-9223372036854775808", "-1", "4294967296", "9223372036854775807"}},
    {"VLongWritable", NULL, {"-9223372036854775808", "-1", "4294967296", "9223372036854775807"}},
    {"BooleanWritable", NULL, {"false", "true"}},
    {"FloatWritable", NULL, {"-Infinity", "-2.0", "-1.0", "-0.0", "0.0", "1.4E-45", "1.0E7", "Infinity", "NaN"}},
    {"DoubleWritable", NULL, {"-Infinity", "-2.0", "-1.0", "-0.0", "0.0", "4.9E-324", "1.0E7", "Infinity", "NaN"}},
    {"MD5Hash", NULL, {"7fffffffffffffffffffffffffffffff", "80000000000000000000000000000000"}},
    {CUSTOM, "name:Text,age:int", {",5", "al,9", "al,10", "al%00,-1", "al%25%2C%2F,0", "alice,30", "é,0", "%FF,0"}},
    {CUSTOM, "s:UTF,n:NullWritable,c:char", {"a,,z", "a%C0%80,,z", "a%01,,%00%2C", "a%01,,é", "😀,,a", "\uffee,,a"}},
};

static void sort_key_of(const schema *type, bytes serialised, buffer *out) {
    AUTO_BUFFER scratch = {0};
    bytes sort;
    EXPECT_OK(key_to_sort(type, serialised, &scratch, &sort, &unit_error));
    EXPECT_OK(buffer_set(out, sort, &unit_error));
}

/* The sort key comes back from its name, and from its serialised form, which is `serialised` unless that is empty. */
static void expect_round_trips(const schema *type, bytes sort, bytes serialised) {
    AUTO_BUFFER form = {0};
    AUTO_BUFFER again = {0};
    EXPECT_OK(key_print(type, sort, &form, &unit_error));
    EXPECT(bytes_find(buffer_bytes(&form), B("/")) == form.size);
    EXPECT(bytes_find(buffer_bytes(&form), B("\0")) == form.size);
    EXPECT_OK(key_parse(type, buffer_bytes(&form), &again, &unit_error));
    expect_bytes(buffer_bytes(&again), sort);
    buffer_clear(&form);
    EXPECT_OK(key_from_sort(type, sort, &form, &unit_error));
    if (serialised.size)
        expect_bytes(buffer_bytes(&form), serialised);
    sort_key_of(type, buffer_bytes(&form), &again);
    expect_bytes(buffer_bytes(&again), sort);
}

START_TEST(names_sort_in_hadoops_order) {
    for (size_t i = 0; i < COUNT_OF(ascending); i++) {
        AUTO(schema) *type = open_key(ascending[i].class_name, ascending[i].schema);
        AUTO_BUFFER previous = {0};
        for (const char *const *name = ascending[i].names; *name; name++) {
            AUTO_BUFFER sort = {0};
            EXPECT_OK(key_parse(type, bytes_of_string(*name), &sort, &unit_error));
            ck_assert_msg(bytes_compare(buffer_bytes(&previous), buffer_bytes(&sort)) < 0, "%s", *name);
            expect_round_trips(type, buffer_bytes(&sort), B(""));
            EXPECT_OK(buffer_set(&previous, buffer_bytes(&sort), &unit_error));
        }
    }
}
END_TEST

START_TEST(keys_that_hadoop_holds_equal_share_a_sort_key) {
    static const char *const rows[][3] = {
        {"Text", "01 61", "8f01 61"},
        {"VIntWritable", "05", "8e0005"},
        {"BooleanWritable", "01", "02"},
        {"FloatWritable", "7fc00000", "ff800001"},
        {"DoubleWritable", "7ff8000000000000", "fff0000000000001"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        AUTO(schema) *type = open_key(rows[i][0], NULL);
        AUTO_BUFFER sort = {0};
        AUTO_BUFFER written = {0};
        sort_key_of(type, hex(rows[i][2]), &sort);
        EXPECT_OK(key_from_sort(type, buffer_bytes(&sort), &written, &unit_error));
        expect_bytes(buffer_bytes(&written), hex(rows[i][1]));
    }
}
END_TEST

START_TEST(payload_and_opaque_keys_are_not_copied) {
    static const struct {
        const char *class_name;
        bytes serialised;
    } rows[] = {{"Text", {(const uint8_t *)"\2ab", 3}},
                {"UTF8", {(const uint8_t *)"\0\2ab", 4}},
                {"BytesWritable", {(const uint8_t *)"\0\0\0\2ab", 6}},
                {CUSTOM, {(const uint8_t *)"ab", 2}}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        AUTO(schema) *type = open_key(rows[i].class_name, NULL);
        AUTO_BUFFER out = {0};
        bytes sort;
        EXPECT_OK(key_to_sort(type, rows[i].serialised, &out, &sort, &unit_error));
        EXPECT(!out.data && sort.size == 2 && sort.data == rows[i].serialised.data + rows[i].serialised.size - 2);
        EXPECT_OK(key_from_sort(type, sort, &out, &unit_error));
        expect_bytes(buffer_bytes(&out), rows[i].serialised);
    }
}
END_TEST

START_TEST(a_key_that_is_not_of_its_class_is_damage) {
    static const char *const rows[][2] = {
        {"Text", ""},
        {"Text", "0261"},
        {"Text", "016162"},
        {"Text", "ff"},
        {"BytesWritable", "ffffffff"},
        {"IntWritable", "0000"},
        {"VIntWritable", "8c80000000"},
        {"NullWritable", "00"},
        {"MD5Hash", "00"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        AUTO(schema) *type = open_key(rows[i][0], NULL);
        AUTO_BUFFER scratch = {0};
        bytes sort;
        expect_failure(key_to_sort(type, hex(rows[i][1]), &scratch, &sort, &unit_error), SEQFS_ERR_DAMAGED, rows[i][0]);
    }
}
END_TEST

START_TEST(only_the_printed_spelling_is_a_key) {
    static const char *const rows[][4] = {
        {"IntWritable", NULL, "007", "must be spelled '7'"},
        {"IntWritable", NULL, "-0", "must be spelled '0'"},
        {"IntWritable", NULL, "sedK1AtZL", "not a whole number"},
        {"IntWritable", NULL, "2147483648", "out of range"},
        {"DoubleWritable", NULL, "1", "must be spelled '1.0'"},
        {"BooleanWritable", NULL, "TRUE", "must be spelled 'true'"},
        {CUSTOM, "a:Text,b:int", "x", "a:Text,b:int"},
        {CUSTOM, "a:Text,b:int", "x,1,2", "a:Text,b:int"},
        {CUSTOM, "a:Text,b:int", "x,", "field 'b' (int): it is empty"},
        {CUSTOM, "a:Text,b:int", "%41,1", "must be spelled 'A,1'"},
        {CUSTOM, "a:Text,b:int", "5%,1", "%25"},
        {CUSTOM, "a:Text,b:int", "\xff,1", "%FF"},
        {CUSTOM, "a:char", "ab", "one character"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        AUTO(schema) *type = open_key(rows[i][0], rows[i][1]);
        AUTO_BUFFER out = {0};
        expect_failure(key_parse(type, bytes_of_string(rows[i][2]), &out, &unit_error), SEQFS_ERR_INVALID, rows[i][3]);
        EXPECT(out.size == 0);
    }
}
END_TEST

static seqfs_status serialise(const char *class_name, const char *spelled, bytes sort) {
    AUTO(schema) *type = open_key(class_name, spelled);
    AUTO_BUFFER out = {0};
    seqfs_status status = key_from_sort(type, sort, &out, &unit_error);
    EXPECT(status == SEQFS_OK || out.size == 0);
    return status;
}

START_TEST(long_keys_and_false_sort_keys_are_refused) {
    AUTO_FREE uint8_t *zeros = calloc(KEY_SIZE_LIMIT, 1);
    EXPECT_OK(serialise("UTF8", NULL, bytes_of(zeros, 65535)));
    expect_failure(serialise("UTF8", NULL, bytes_of(zeros, 65536)), SEQFS_ERR_INVALID, "at most 65535");
    EXPECT_OK(serialise("BytesWritable", NULL, bytes_of(zeros, KEY_SIZE_LIMIT - 5)));
    expect_failure(serialise("BytesWritable", NULL, bytes_of(zeros, KEY_SIZE_LIMIT - 4)), SEQFS_ERR_INVALID, "shorter");
    EXPECT_STATUS(serialise("NullWritable", NULL, B("a")), SEQFS_ERR_INVALID);
    EXPECT_STATUS(serialise("IntWritable", NULL, B("abc")), SEQFS_ERR_INVALID);
    EXPECT_STATUS(serialise("BooleanWritable", NULL, B("\2")), SEQFS_ERR_INVALID);
    EXPECT_STATUS(serialise("FloatWritable", NULL, hex("ffffffff")), SEQFS_ERR_INVALID);
    EXPECT_STATUS(serialise(CUSTOM, "a:Text", B("no end")), SEQFS_ERR_INVALID);
}
END_TEST

START_TEST(hashes_are_javas) {
    static const struct {
        const char *class_name;
        const char *serialised;
        int32_t hash;
    } rows[] = {
        {"Text", "02 61 ff", 31 * (31 + 'a') - 1},
        {"BytesWritable", "00000000", 1},
        {"ByteWritable", "ff", -1},
        {"LongWritable", "00000001 00000002", 2},
        {"BooleanWritable", "01", 0},
        {"BooleanWritable", "00", 1},
        {"FloatWritable", "3f800000", 0x3f800000},
        {"DoubleWritable", "3ff00000 00000007", 7},
        {"NullWritable", "", 0},
        {"MD5Hash", "fffffffe 00000000 00000000 00000000", -2},
    };
    int32_t hash;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        AUTO(schema) *type = open_key(rows[i].class_name, NULL);
        EXPECT_OK(key_hash(type, hex(rows[i].serialised), &hash, &unit_error));
        ck_assert_int_eq(hash, rows[i].hash);
    }
    AUTO(schema) *hive = open_key("HiveKey", NULL);
    EXPECT_STATUS(key_hash(hive, hex("00000000"), &hash, &unit_error), SEQFS_ERR_UNSUPPORTED);
    AUTO(schema) *custom = open_key(CUSTOM, "a:int");
    EXPECT_STATUS(key_hash(custom, hex("00000000"), &hash, &unit_error), SEQFS_ERR_UNSUPPORTED);
}
END_TEST

typedef struct random_key {
    buffer text;
    int64_t number;
    buffer sort;
} random_key;

static void make_key(const schema *type, uint64_t *seed, random_key *key) {
    AUTO_BUFFER serialised = {0};
    AUTO_BUFFER last = {0};
    buffer_clear(&key->text);
    put_awkward_bytes(seed, 2, &key->text);
    key->number = (int64_t)unit_random(seed) >> unit_random(seed) % 64;
    put_awkward_bytes(seed, 12, &last);
    buffer_put_str(&serialised, buffer_bytes(&key->text));
    buffer_put_vint(&serialised, key->number);
    buffer_put_be(&serialised, unit_random(seed), 2);
    buffer_put_be(&serialised, last.size, 2);
    buffer_put(&serialised, buffer_bytes(&last));
    sort_key_of(type, buffer_bytes(&serialised), &key->sort);
    expect_round_trips(type, buffer_bytes(&key->sort), buffer_bytes(&serialised));
}

START_TEST(random_keys_sort_field_by_field_and_round_trip) {
    AUTO(schema) *type = open_key(CUSTOM, "a:Text,b:vlong,c:char,d:UTF");
    uint64_t seed = 1;
    random_key keys[2] = {0};
    make_key(type, &seed, &keys[1]);
    for (size_t i = 0; i < 5000; i++) {
        make_key(type, &seed, &keys[i % 2]);
        int wanted = bytes_compare(buffer_bytes(&keys[0].text), buffer_bytes(&keys[1].text));
        wanted = wanted ? wanted : compare_i64(keys[0].number, keys[1].number);
        int got = bytes_compare(buffer_bytes(&keys[0].sort), buffer_bytes(&keys[1].sort));
        EXPECT(wanted == 0 || compare_i64(got, 0) == compare_i64(wanted, 0));
    }
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        buffer_free(&keys[i].text);
        buffer_free(&keys[i].sort);
    }
}
END_TEST

UNIT_TESTS("keys", names_sort_in_hadoops_order, keys_that_hadoop_holds_equal_share_a_sort_key,
           payload_and_opaque_keys_are_not_copied, a_key_that_is_not_of_its_class_is_damage,
           only_the_printed_spelling_is_a_key, long_keys_and_false_sort_keys_are_refused, hashes_are_javas,
           random_keys_sort_field_by_field_and_round_trip)
