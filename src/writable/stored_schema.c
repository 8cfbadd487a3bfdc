#include "writable/stored_schema.h"

#include "base/parser.h"
#include "writable/words.h"

#define WRAPPER "sized(int,"

static bytes find_entry(bytes metadata, const char *wanted) {
    for (parser in = parser_of(metadata); in.rest.size && !in.failed;) {
        bytes name = parser_str(&in);
        bytes value = parser_str(&in);
        if (bytes_is(name, wanted))
            return value;
    }
    return bytes_of(NULL, 0);
}

bytes kept_schema_find(bytes metadata, bool of_keys) {
    return find_entry(metadata, kept_schema_name(of_keys));
}

bytes stored_schema_find(bytes class_name, bytes metadata, bool of_keys) {
    bytes kept = kept_schema_find(metadata, of_keys);
    if (!kept.size && bytes_is(class_name, "org.apache.avro.mapred.AvroKey"))
        return find_entry(metadata, "avro.key.schema");
    if (!kept.size && bytes_is(class_name, "org.apache.avro.mapred.AvroValue"))
        return find_entry(metadata, "avro.value.schema");
    return kept;
}

bool schema_text_is_wrapped(bytes text) {
    return bytes_start_with(text, bytes_of_string(WRAPPER));
}

void schema_text_wrap(bytes text, buffer *out) {
    bool has_fields = text_span_until(text, ":{") < text_span_until(text, "(");
    buffer_printf(out, has_fields ? WRAPPER "{%.*s})" : WRAPPER "%.*s)", (int)text.size, (const char *)text.data);
}
