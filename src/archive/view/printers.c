#include "archive/view/printers.h"

#include "archive/view/view.h"

#define UNKNOWN_CLASS "raw.Bytes" /* which is printed as it is serialised */

seqfs_status printers_open(const seq_format *format, const view_options *seen, printers *out, seqfs_error *error) {
    *out = (printers){0};
    decode_options for_keys = view_options_for_keys(seen, format);
    decode_options for_values = view_options_for_values(seen, format);
    TRY(schema_open(format->key_class, &for_keys, &out->keys, error));
    return seen->raw_values ? schema_open(bytes_of_string(UNKNOWN_CLASS), NULL, &out->values, error)
                            : schema_open(format->value_class, &for_values, &out->values, error);
}

void printers_close(printers *self) {
    schema_close(self->keys);
    schema_close(self->values);
    *self = (printers){0};
}
