#include "support.h"

#include "writable/flat.h"
#include "writable/items.h"
#include "writable/printer.h"
#include "writable/schema.h"

#include "base/charset.h"

#include <json.h>

#define PERSON "name:Text,age:IntWritable"

START_TEST(a_schema_has_one_canonical_spelling) {
    AUTO(schema) *type = open_value(CUSTOM, " name : text ,Age:org.apache.hadoop.io.INTWRITABLE,\ts:utf,n:LONG");
    ck_assert_str_eq(schema_identity(type), "name:Text,Age:IntWritable,s:UTF,n:long");
    AUTO(schema) *key = open_key(CUSTOM, schema_identity(type));
    ck_assert_str_eq(schema_identity(key), schema_identity(type));
    AUTO(schema) *plain = open_key("Text", NULL);
    ck_assert_str_eq(schema_identity(plain), "");
}
END_TEST

START_TEST(a_malformed_schema_is_refused) {
    AUTO_BUFFER many = {0};
    for (int i = 0; i <= 1000; i++)
        buffer_printf(&many, "%sf%d:int", i ? "," : "", i);
    const char *const rows[][2] = {
        {"Text", "field 1 of the schema is 'Text', not NAME:TYPE"},
        {"a:int,", "field 2"},
        {":int", "field 1"},
        {"a:int,a:long", "'a' twice"},
        {"a:String", "field 'a': unknown type 'String'\nchoose one of Text,"},
        {"a:ArrayWritable", "needs its element type"},
        {"a\"b:int", "cannot name a field"},
        {(const char *)many.data, "at most 1000"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        schema *type = NULL;
        expect_failure(value_type_open(B(CUSTOM), &(decode_options){.schema = rows[i][0]}, false, &type, &unit_error),
                       SEQFS_ERR_INVALID, rows[i][1]);
    }
}
END_TEST

static void expect_parsed(const char *spelled, const char *json, const char *serialised) {
    AUTO(schema) *type = open_value(CUSTOM, spelled);
    AUTO_BUFFER out = {0};
    EXPECT_OK(value_parse(type, bytes_of_string(json), &out, &unit_error));
    expect_bytes(buffer_bytes(&out), hex(serialised));
}

START_TEST(fields_show_as_json_and_parse_back) {
    static const char *const rows[][3] = {
        {PERSON, "02416c 0000001e", "{\"name\":\"Al\",\"age\":30}\n"},
        {"a:Text", "05 00220a2f5c", "{\"a\":\"\\u0000\\\"\\n/\\\\\"}\n"},
        {"a:Text,b:BytesWritable", "01ff 00000001 61", "{\"a\":{\"hex\":\"ff\"},\"b\":\"a\"}\n"},
        {"a:UTF", "0008 c080 eda0bdedb880", "{\"a\":\"\\u0000😀\"}\n"},
        {"a:UTF8", "0007 00 eda0bdedb880", "{\"a\":\"\\u0000😀\"}\n"},
        {"a:UTF", "0004 f09f9880", "{\"a\":{\"hex\":\"f09f9880\"}}\n"},
        {"a:char,b:char", "00e9 d800", "{\"a\":\"é\",\"b\":{\"hex\":\"d800\"}}\n"},
        {"a:float,b:float,c:float", "7fc00000 ff800000 80000000", "{\"a\":\"NaN\",\"b\":\"-Infinity\",\"c\":-0.0}\n"},
        {"a:boolean,b:NullWritable,c:byte,d:short", "00 ff fffe", "{\"a\":false,\"b\":null,\"c\":-1,\"d\":-2}\n"},
        {"a:long,b:vint", "7fffffffffffffff 8f80", "{\"a\":9223372036854775807,\"b\":128}\n"},
        {"a:MD5Hash", "000102030405060708090a0b0c0d0e0f", "{\"a\":\"000102030405060708090a0b0c0d0e0f\"}\n"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        AUTO(schema) *type = open_value(CUSTOM, rows[i][0]);
        AUTO_BUFFER out = {0};
        EXPECT_OK(value_print(type, hex(rows[i][1]), &out, &unit_error));
        expect_text(&out, rows[i][2]);
        expect_parsed(rows[i][0], rows[i][2], rows[i][1]);
    }
}
END_TEST

START_TEST(json_as_people_type_it_gives_the_same_record) {
    expect_parsed(PERSON, "\uFEFF{\r\n  \"age\" : +30,\r\n  \"name\": \"Al\"\r\n}\r\n", "02416c 0000001e");
    expect_parsed(PERSON, "{\"n\\u0061me\": { \"hex\": \"416C\" }, \"age\": 30}", "02416c 0000001e");
    expect_parsed("a:boolean,b:float,c:float", "{\"a\":TRUE,\"b\":-0,\"c\":NaN}", "01 80000000 7fc00000");
    expect_parsed("a:Text", "{\"a\":\"\\ud876\\udc00\"}", "04 f0ada080"); /* json-c 0.16 would lose U+2D800 */
    expect_parsed("a:Text", "{\"a\":\"\\ud83d\\ude00\\uFFFD\\\\ufffd\"}", "0d f09f9880 efbfbd 5c7566666664");
}
END_TEST

START_TEST(wrong_json_names_the_field_and_the_cause) {
    static const char *const rows[][3] = {
        {PERSON, "", "expected a JSON object, but the text ends"},
        {PERSON, "[1]", "expected a JSON object"},
        {PERSON, "{}", "field 'name': it is missing"},
        {PERSON, "{name:1}", "a name in double quotes"},
        {PERSON, "{\"age\" 1}", "a colon"},
        {PERSON, "{\"age\":1,\"age\":1}", "field 'age': it is given twice"},
        {PERSON, "{\"age\\u0000\":1}", "field 'age\\x00': the schema has no such field"},
        {PERSON, "{\"age\":1,234}", "field 'age': expected the next field"},
        {PERSON, "{\"age\":1", "the text ends"},
        {PERSON, "{\"name\":\"\",\"age\":1.5}", "field 'age': '1.5' is not a whole number"},
        {PERSON, "{\"name\":\"\",\"age\":\"1\"}", "field 'age': expected a number"},
        {PERSON, "{\"name\":\"\",\"age\":null}", "field 'age'"},
        {PERSON, "{\"name\":1}", "field 'name': expected a string"},
        {PERSON, "{\"name\":\"a\\", "no closing quote"},
        {PERSON, "{\"name\":\"a\nb\"}", "control character"},
        {PERSON, "{\"name\":\"\\q\"}", "an escape that JSON does not have"},
        {PERSON, "{\"name\":\"\\u12\"}", "an escape that JSON does not have"},
        {PERSON, "{\"name\":\"\\ud800\"}", "half of a surrogate pair"},
        {PERSON, "{\"name\":\"\xe9\"}", "not UTF-8"},
        {PERSON, "{\"name\":{\"hex\":\"abc\"}}", "pairs of hexadecimal digits"},
        {PERSON, "{\"name\":{\"base64\":\"\"}}", "expected \"hex\""},
        {"a:long", "{\"a\":9223372036854775808}", "out of range"},
        {"a:long", "{\"a\":1}\n{\"a\":2}", "nothing after the value"},
        {"a:double", "{\"a\":\"1.5\"}", "expected a number"},
        {"a:char", "{\"a\":\"😀\"}", "one character up to U+FFFF"},
        {"a:NullWritable", "{\"a\":0}", "expected null"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        AUTO(schema) *type = open_value(CUSTOM, rows[i][0]);
        AUTO_BUFFER out = {0};
        expect_failure(value_parse(type, bytes_of_string(rows[i][1]), &out, &unit_error), SEQFS_ERR_INVALID,
                       rows[i][2]);
        EXPECT(out.size == 0);
    }
}
END_TEST

/* Whether json-c's tree, at its strictest, accepts both texts and cannot tell them apart. */
static bool json_c_confuses(const char *one, const char *other) {
    const char *texts[] = {one, other};
    json_object *trees[COUNT_OF(texts)];
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        json_tokener *tokener = json_tokener_new();
        json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
        trees[i] = json_tokener_parse_ex(tokener, texts[i], -1);
        json_tokener_free(tokener);
    }
    /* Printing also compares the digits that the tree keeps of a double. */
    bool same =
        trees[0] && trees[1] && !strcmp(json_object_to_json_string(trees[0]), json_object_to_json_string(trees[1]));
    json_object_put(trees[0]);
    json_object_put(trees[1]);
    return same;
}

/* The reason for json_text.c: no check made after json-c has parsed could keep these from being stored wrongly. */
START_TEST(texts_that_json_c_confuses_are_told_apart) {
    static const struct {
        const char *schema, *sound, *serialised, *other, *refusal;
    } rows[] = {
        {"a:int", "{\"a\":2}", "00000002", "{\"a\":1,\"a\":2}", "given twice"},
        {"a:int", "{\"a\":2}", "00000002", "{\"a\\u0000b\":2}", "no such field"},
        {"a:Text", "{\"a\":\"\\ufffd\"}", "03 efbfbd", "{\"a\":\"\\ud800\"}", "half of a surrogate pair"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        ck_assert_msg(json_c_confuses(rows[i].sound, rows[i].other), "json-c now notices %s", rows[i].other);
        expect_parsed(rows[i].schema, rows[i].sound, rows[i].serialised);
        AUTO(schema) *type = open_value(CUSTOM, rows[i].schema);
        AUTO_BUFFER out = {0};
        expect_failure(value_parse(type, bytes_of_string(rows[i].other), &out, &unit_error), SEQFS_ERR_INVALID,
                       rows[i].refusal);
    }
    EXPECT(json_c_confuses("{\"a\":0}", "{\"a\":-0}"));
    expect_parsed("a:double", "{\"a\":0}", "0000000000000000");
    expect_parsed("a:double", "{\"a\":-0}", "8000000000000000");
}
END_TEST

/* json-c 0.16 clamps these to 64 bits, which would store another number. */
START_TEST(whole_numbers_beyond_64_bits_are_not_clamped) {
    expect_parsed("a:double", "{\"a\":100000000000000000000}", "4415af1d78b58c40");
    AUTO(schema) *type = open_value(CUSTOM, "a:long");
    AUTO_BUFFER out = {0};
    expect_failure(value_parse(type, B("{\"a\":-9223372036854775809}"), &out, &unit_error), SEQFS_ERR_INVALID,
                   "out of range");
}
END_TEST

START_TEST(bytes_that_do_not_fit_name_the_field) {
    static const char *const rows[][2] = {
        {"05 41", "field 'name' at offset 0: its length is 5, with only 1 left"},
        {"01 41 0000", "field 'age' at offset 2: it is cut off"},
        {"01 41 00000001 0000", "at offset 6: 2 bytes are left over after field 'age'"},
    };
    AUTO(schema) *value = open_value(CUSTOM, PERSON);
    AUTO(schema) *key = open_key(CUSTOM, PERSON);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        AUTO_BUFFER out = {0};
        bytes sort;
        expect_failure(value_print(value, hex(rows[i][0]), &out, &unit_error), SEQFS_ERR_INVALID, rows[i][1]);
        EXPECT(out.size == 0);
        expect_failure(key_to_sort(key, hex(rows[i][0]), &out, &sort, &unit_error), SEQFS_ERR_INVALID, rows[i][1]);
    }
}
END_TEST

START_TEST(a_schema_cannot_write_what_its_stock_class_cannot_read) {
    AUTO(schema) *value = open_value("BytesWritable", "size:int,x:short");
    AUTO(schema) *key = open_key("BytesWritable", "size:int,x:short");
    AUTO_BUFFER out = {0};
    const char *cause = "not a valid BytesWritable";
    expect_failure(value_parse(value, B("{\"size\":3,\"x\":1}"), &out, &unit_error), SEQFS_ERR_INVALID, cause);
    expect_failure(key_parse(key, B("3,1"), &out, &unit_error), SEQFS_ERR_INVALID, cause);
    EXPECT_OK(value_parse(value, B("{\"size\":2,\"x\":1}"), &out, &unit_error));
    expect_bytes(buffer_bytes(&out), hex("00000002 0001"));
    EXPECT_OK(key_parse(key, B("2,1"), &out, &unit_error));
}
END_TEST

static void expect_one_line_of_json(buffer *text) {
    EXPECT(charset_is_valid(CHARSET_UTF8, buffer_bytes(text)));
    EXPECT(bytes_find(buffer_bytes(text), B("\n")) == text->size - 1);
    json_tokener *tokener = json_tokener_new();
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
    json_object *object = json_tokener_parse_ex(tokener, (const char *)text->data, (int)text->size);
    EXPECT(json_object_is_type(object, json_type_object));
    json_object_put(object);
    json_tokener_free(tokener);
}

START_TEST(random_values_survive_json) {
    AUTO(schema) *type = open_value(CUSTOM, "a:Text,b:UTF,c:UTF8,d:BytesWritable,e:char,f:long");
    uint64_t seed = 3;
    for (size_t i = 0; i < 3000; i++) {
        AUTO_BUFFER serialised = {0};
        AUTO_BUFFER text = {0};
        static const size_t prefixes[] = {1, 2, 2, 4};
        for (size_t j = 0; j < COUNT_OF(prefixes); j++) {
            put_awkward_bytes(&seed, 8, &text);
            buffer_put_be(&serialised, text.size, prefixes[j]);
            buffer_put(&serialised, buffer_bytes(&text));
            buffer_clear(&text);
        }
        buffer_put_be(&serialised, unit_random(&seed), 2);
        buffer_put_be(&serialised, unit_random(&seed), 8);
        EXPECT_OK(value_print(type, buffer_bytes(&serialised), &text, &unit_error));
        expect_one_line_of_json(&text);
        AUTO_BUFFER back = {0};
        EXPECT_OK(value_parse(type, buffer_bytes(&text), &back, &unit_error));
        expect_bytes(buffer_bytes(&back), buffer_bytes(&serialised));
    }
}
END_TEST

START_TEST(a_text_of_megabytes_survives_json) {
    AUTO(schema) *type = open_value(CUSTOM, "a:Text");
    AUTO_BUFFER serialised = {0};
    AUTO_BUFFER text = {0};
    AUTO_BUFFER back = {0};
    buffer_put_vint(&serialised, 3 * MIB / 2);
    for (size_t i = 0; i < MIB / 2; i++)
        buffer_put(&serialised, B("é\""));
    EXPECT_OK(value_print(type, buffer_bytes(&serialised), &text, &unit_error));
    EXPECT_OK(value_parse(type, buffer_bytes(&text), &back, &unit_error));
    expect_bytes(buffer_bytes(&back), buffer_bytes(&serialised));
}
END_TEST

typedef struct kept_items {
    seqfs_item all[64];
    uint8_t texts[64][16];
    size_t count;
} kept_items;

static int keep_item(void *context, const seqfs_item *item) {
    kept_items *self = context;
    bytes_copy(self->texts[self->count], item->text);
    self->all[self->count] = *item;
    self->all[self->count].text.data = self->texts[self->count];
    return ++self->count == COUNT_OF(self->all);
}

/* `json` is what the schema itself shows. */
static bool shortcuts_agree(const schema *type, bytes serialised, bytes json) {
    AUTO_BUFFER shown = {0};
    AUTO_BUFFER wanted = {0};
    AUTO_BUFFER from_json = {0};
    AUTO_BUFFER from_items = {0};
    kept_items items = {0};
    bytes rest = json;
    return printer_put_json(type, serialised, &shown, &unit_error) == SEQFS_OK &&
           bytes_equal(buffer_bytes(&shown), json) && schema_parse_all(type, json, &wanted, &unit_error) == SEQFS_OK &&
           printer_parse_json(type, &rest, &from_json, &unit_error) == SEQFS_OK && !rest.size &&
           bytes_equal(buffer_bytes(&from_json), buffer_bytes(&wanted)) &&
           items_report(type, serialised, keep_item, &items, &unit_error) == SEQFS_OK &&
           items_serialise(type, items.all, &from_items, &unit_error) == SEQFS_OK &&
           bytes_equal(buffer_bytes(&from_items), buffer_bytes(&wanted));
}

START_TEST(shortcuts_read_and_write_what_the_schema_does) {
    static const char *const texts[] = {"a:vint,b:Text,c:boolean",
                                        "a:UTF,b:short",
                                        "a:float,b:byte,c:vlong",
                                        "a:BytesWritable",
                                        "a:double",
                                        "a:vint,b:double",
                                        "BytesWritable({a:Text})",
                                        "a:array(byte, optional(Text)),b:bytes(vint)",
                                        "a:map(vint, Text, {b:byte}),c:Text({d:vint})"};
    static const uint8_t likely[] = {0, 0, 0, 1, 1, 2, 'a', '"', 0x7f, 0x84, 0x8c, 0x8f, 0xc3, 0xa9, 0xf8, 0xff};
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        AUTO(schema) *type = NULL;
        EXPECT_OK(schema_open(B("a.Row"), &(decode_options){.schema = texts[i]}, &type, &unit_error));
        size_t taken = 0;
        for (size_t round = 0; round < 20000; round++) {
            uint8_t data[14];
            for (size_t at = 0; at < sizeof data; at++)
                data[at] = likely[(unit_random(&seed) >> 8) % sizeof likely];
            bytes serialised = bytes_of(data, round % (sizeof data + 1));
            if (type->flat.is_sized && round % 2)
                store_be(data, serialised.size - 4, 4);
            flat_value fields[FLAT_LIMIT];
            AUTO_BUFFER json = {0};
            bool fits = schema_print(type, PRINTED_JSON, serialised, &json, &unit_error) == SEQFS_OK;
            if (strstr(texts[i], "UTF") && bytes_find(buffer_bytes(&json), B("hex")) < json.size)
                continue; /* as an item, a stored NUL is text like any other */
            if (fits ? !shortcuts_agree(type, serialised, buffer_bytes(&json))
                     : flat_read(&type->flat, serialised, fields))
                ck_abort_msg("%s, round %zu: %.*s", texts[i], round, (int)json.size, (const char *)json.data);
            taken += fits;
        }
        EXPECT(taken > 0);
    }
}

START_TEST(imported_fields_get_the_size_that_their_schema_names) {
    static const char *const rows[][2] = {{"sized(ushort,{a:byte})", "0001 07"},
                                          {"sized(short,{a:byte})", "0001 07"},
                                          {"sized(varint32,{a:byte})", "01 07"},
                                          {"sized(int,{a:byte})", "00000001 07"}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        AUTO(schema) *type = NULL;
        AUTO_BUFFER out = {0};
        bytes rest = B("{\"a\":7}");
        EXPECT_OK(schema_open(B(CUSTOM), &(decode_options){.schema = rows[i][0]}, &type, &unit_error));
        EXPECT_OK(printer_parse_json(type, &rest, &out, &unit_error));
        expect_bytes(buffer_bytes(&out), hex(rows[i][1]));
    }
}
END_TEST

UNIT_TESTS("schemas", imported_fields_get_the_size_that_their_schema_names,
           shortcuts_read_and_write_what_the_schema_does, a_schema_has_one_canonical_spelling,
           a_malformed_schema_is_refused, fields_show_as_json_and_parse_back,
           json_as_people_type_it_gives_the_same_record, wrong_json_names_the_field_and_the_cause,
           texts_that_json_c_confuses_are_told_apart, whole_numbers_beyond_64_bits_are_not_clamped,
           bytes_that_do_not_fit_name_the_field, a_schema_cannot_write_what_its_stock_class_cannot_read,
           random_values_survive_json, a_text_of_megabytes_survives_json)
