/* Schemas in a header's metadata: the one that seqfs keeps when it makes an archive, and Avro's. A header is not
 * trusted, so its text goes straight to shape_parse, which opens no file. */
#pragma once

#include "base/buffer.h"

static inline const char *kept_schema_name(bool of_keys) {
    return of_keys ? "seqfs.key.schema" : "seqfs.value.schema";
}

/* Empty without one. */
bytes kept_schema_find(bytes metadata, bool of_keys);

/* That one, or else the JSON that Avro stores for the class. */
bytes stored_schema_find(bytes class_name, bytes metadata, bool of_keys);

/* The rest take canonical spellings. */

static inline bool schema_text_has_rows(bytes text) {
    return bytes_start_with(text, bytes_of_string("hive("));
}

/* Whether it is for what a BytesWritable holds. */
bool schema_text_is_wrapped(bytes text);

/* Adds a schema that is, as buffer_printf would. */
void schema_text_wrap(bytes text, buffer *out);
