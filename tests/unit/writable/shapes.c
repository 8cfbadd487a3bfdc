#include "support.h"

START_TEST(each_form_shows_as_json_and_parses_back) {
    static const char *const rows[][3] = {
        {"a:{b:byte,c:{d:byte}}", "01 02", "{\"a\":{\"b\":1,\"c\":{\"d\":2}}}\n"},
        {"array(vint,short)", "02 0001 ffff", "[1,-1]\n"},
        {"a:array(2,byte),b:array(rest,byte)", "0102 0304", "{\"a\":[1,2],\"b\":[3,4]}\n"},
        {"n:byte,a:array(n,Text),b:bytes(n)", "01 0161 ff", "{\"n\":1,\"a\":[\"a\"],\"b\":{\"hex\":\"ff\"}}\n"},
        {"h:{n:byte},a:array(h.n,byte)", "01 09", "{\"h\":{\"n\":1},\"a\":[9]}\n"},
        {"map(byte,Text,byte)", "02 0161 01 017d 02", "{\"a\":1,\"}\":2}\n"},
        {"map(byte,Text,byte)", "02 0161 01 0161 02", "[{\"key\":\"a\",\"value\":1},{\"key\":\"a\",\"value\":2}]\n"},
        {"map(byte,byte,byte)", "01 09 01", "[{\"key\":9,\"value\":1}]\n"},
        {"map(byte,byte,byte)", "00", "{}\n"},
        {"a:string(int?),b:array(short?,byte)", "ffffffff ffff", "{\"a\":null,\"b\":null}\n"},
        {"a:optional(byte),b:optional(byte)", "00 0107", "{\"a\":null,\"b\":7}\n"},
        {"a:BytesWritable({b:short}),c:rest", "00000002 0001 6869", "{\"a\":{\"b\":1},\"c\":\"hi\"}\n"},
        {"a:varint,b:zigzag,c:bytes(1)", "ac02 03 22", "{\"a\":300,\"b\":-2,\"c\":\"\\\"\"}\n"},
        {"f:byte,if f & 0x2 {a:byte},if not f & 1 {b:byte}", "02 01 02", "{\"f\":2,\"a\":1,\"b\":2}\n"},
        {"t:Text,if t == \"i\" {v:int} else if t == \"b\" {v:byte} else {w:byte}", "0162 05",
         "{\"t\":\"b\",\"v\":5}\n"},
        {"array(2,{on:boolean,if on {n:byte},if n > 0 {m:byte}})", "010101 00",
         "[{\"on\":true,\"n\":1,\"m\":1},{\"on\":false}]\n"},
        {"if:byte,rest:byte,check:{else:byte}", "01 02 03", "{\"if\":1,\"rest\":2,\"check\":{\"else\":3}}\n"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        AUTO(schema) *given = open_value(CUSTOM, rows[i][0]);
        AUTO(schema) *type = open_value(CUSTOM, schema_identity(given));
        ck_assert_str_eq(schema_identity(type), schema_identity(given));
        AUTO_BUFFER text = {0};
        AUTO_BUFFER back = {0};
        EXPECT_OK(value_print(type, hex(rows[i][1]), &text, &unit_error));
        expect_text(&text, rows[i][2]);
        EXPECT_OK(value_parse(type, buffer_bytes(&text), &back, &unit_error));
        expect_bytes(buffer_bytes(&back), hex(rows[i][1]));
    }
}
END_TEST

START_TEST(what_is_compressed_comes_back) {
    const char *json = "{\"a\":\"text\",\"b\":null,\"c\":[1]}\n";
    AUTO(schema) *type = open_value(CUSTOM, "a:CompressedString,b:CompressedBytes,c:zlib(vint,array(int,int))");
    AUTO_BUFFER stored = {0};
    AUTO_BUFFER text = {0};
    EXPECT_OK(value_parse(type, bytes_of_string(json), &stored, &unit_error));
    expect_bytes(bytes_of(stored.data + 4, 2), hex("1f8b"));
    EXPECT_OK(value_print(type, buffer_bytes(&stored), &text, &unit_error));
    expect_text(&text, json);
}
END_TEST

START_TEST(a_malformed_form_is_refused) {
    static const char *const rows[][2] = {
        {"a:{b:int", "expected a comma or a closing brace, but the schema ends"},
        {"a:int b:int", "expected a comma, not 'b:int'"},
        {"a:array(n,int),n:int", "'n' is not an earlier field"},
        {"n:Text,a:bytes(n)", "the count 'n' is not an integer"},
        {"a:float,if a {b:int}", "cannot test a float"},
        {"a:int,if a == x {b:int}", "expected a whole number, not 'x"},
        {"a:int,if a {a:int}", "'a' twice"},
        {"a:list(int)", "'list' takes no arguments"},
        {"a:{b:Strung}", "field 'a': field 'b': unknown type 'Strung'"},
        {"a:com.example.Other", "class com.example.Other is not known"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        schema *type = NULL;
        expect_failure(value_type_open(B(CUSTOM), &(decode_options){.schema = rows[i][0]}, false, &type, &unit_error),
                       SEQFS_ERR_INVALID, rows[i][1]);
    }
}
END_TEST

#define BASKET "v:byte,check v < 3,items:array(byte,{id:bytes(2),if v == 2 {n:short}})"

START_TEST(an_error_names_the_whole_path) {
    static const char *const texts[][2] = {
        {"{\"v\":2,\"items\":[{\"id\":\"ab\",\"n\":1},{\"id\":\"ab\"}]}", "field 'items.1.n': it is missing"},
        {"{\"v\":1,\"items\":[{\"id\":\"ab\",\"n\":1}]}", "field 'items.0.n': the schema has no such field"},
        {"{\"v\":1,\"items\":[{\"id\":\"abc\"}]}", "field 'items.0.id': its size is 3, not 2"},
        {"{\"v\":3,\"items\":[]}", "field 'v': the schema's check refuses"},
        {"{\"v\":1,\"v\":1}", "field 'v': it is given twice"},
        {"{\"v\":1 2,\"items\":[]}", "field 'v': something follows"},
        {"{\"v\":1,\"items\":[]} x", "nothing after the value"},
    };
    AUTO(schema) *type = open_value(CUSTOM, BASKET);
    AUTO_BUFFER out = {0};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        expect_failure(value_parse(type, bytes_of_string(texts[i][0]), &out, &unit_error), SEQFS_ERR_INVALID,
                       texts[i][1]);
    expect_failure(value_print(type, hex("02 02 6162 0001 6162 00"), &out, &unit_error), SEQFS_ERR_INVALID,
                   "field 'items.1.n' at offset 8: it is cut off");
    ck_assert_uint_eq(out.size, 0);
}
END_TEST

START_TEST(an_unsigned_count_cannot_say_null) {
    AUTO(schema) *type = open_value(CUSTOM, "a:string(ubyte?),b:rest");
    AUTO_BUFFER json = {0};
    AUTO_BUFFER out = {0};
    buffer_printf(&json, "{\"a\":null,\"b\":\"%300s\"}", "enough for a count of 255");
    expect_failure(value_parse(type, buffer_bytes(&json), &out, &unit_error), SEQFS_ERR_INVALID, "a ubyte has no -1");
}
END_TEST

UNIT_TESTS("shapes", an_unsigned_count_cannot_say_null, each_form_shows_as_json_and_parses_back,
           what_is_compressed_comes_back, a_malformed_form_is_refused, an_error_names_the_whole_path)
