/* What the targets of the decoders share. An input is a serialised value, and is tried as each class or encoding whose
 * name has the target's part in it. Whatever decodes must be one line of JSON. */
#pragma once

#include "writable/schema.h"

#include <json.h>
#include <stdio.h>

static void require_json(buffer *text) {
    bool is_line = !memchr(text->data, '\n', text->size) && charset_is_valid(CHARSET_UTF8, buffer_bytes(text));
    buffer_put_u8(text, 0);
    json_tokener *tokener = json_tokener_new_ex(4 * DATUM_DEPTH_LIMIT);
    json_object_put(json_tokener_parse_ex(tokener, (const char *)text->data, (int)text->size));
    if (!is_line || json_tokener_get_error(tokener) != json_tokener_success) {
        fprintf(stderr, "not one line of JSON: %.2000s\n", text->data);
        abort();
    }
    json_tokener_free(tokener);
}

static const schema *schema_of_row(size_t row) {
    static schema *opened[128];
    const char *name = decoder_at(row)->name;
    decode_options asked = {.decode = true, .schema = strchr(name, '.') ? NULL : name};
    if (row >= COUNT_OF(opened) ||
        (!opened[row] && schema_open(bytes_of_string(name), &asked, &opened[row], &(seqfs_error){0})))
        abort();
    return opened[row];
}

static inline void try_decoders(const char *part, bytes serialised) {
    for (size_t row = 0; decoder_at(row); row++) {
        if (!strstr(decoder_at(row)->name, part))
            continue;
        AUTO_BUFFER text = {0};
        seqfs_error error;
        seqfs_status status = schema_print(schema_of_row(row), PRINTED_JSON, serialised, &text, &error);
        if (status != SEQFS_OK && status != SEQFS_ERR_DAMAGED)
            abort();
        if (status == SEQFS_OK && text.size < 64 * KIB) /* json-c would take most of the time */
            require_json(&text);
    }
}

#define FUZZ_DECODERS(...)                                                                                             \
    int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size);                                                     \
    int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {                                                    \
        static const char *const parts[] = {__VA_ARGS__};                                                              \
        for (size_t i = 0; i < COUNT_OF(parts); i++)                                                                   \
            try_decoders(parts[i], bytes_of(input, size));                                                             \
        return 0;                                                                                                      \
    }
