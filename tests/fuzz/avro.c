/* An input is a header's Avro schema, a NUL, and a datum. */
#include "decoders.h"
#include "writable/outline.h"

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {
    bytes all = bytes_of(input, size);
    size_t end = bytes_find(all, bytes_of("", 1));
    AUTO_BUFFER metadata = {0};
    buffer_put_str(&metadata, bytes_of_string("avro.value.schema"));
    buffer_put_str(&metadata, bytes_first(all, end));
    decode_options asked = {.decode = true, .metadata = buffer_bytes(&metadata)};
    AUTO(schema) *shown = NULL;
    seqfs_error error;
    if (!end || schema_open(bytes_of_string("org.apache.avro.mapred.AvroValue"), &asked, &shown, &error))
        return 0;
    AUTO(outline) *columns = NULL;
    AUTO_BUFFER text = {0};
    seqfs_status status = schema_print(shown, PRINTED_JSON, bytes_after(all, end + 1), &text, &error);
    if ((status != SEQFS_OK && status != SEQFS_ERR_DAMAGED) ||
        outline_open(shown, all, &columns, &(bool){false}, &error) != SEQFS_OK)
        abort();
    if (status == SEQFS_OK && text.size < 64 * KIB)
        require_json(&text);
    return 0;
}
