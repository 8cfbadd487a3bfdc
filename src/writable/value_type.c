#include "writable/value_type.h"

#include "base/advice.h"
#include "writable/schema.h"

#include <inttypes.h>

seqfs_status value_type_open(bytes class_name, const decode_options *asked, bool raw, schema **out,
                             seqfs_error *error) {
    TRY(schema_open(class_name, asked, out, error));
    if (raw && (*out)->why_lossy) { /* no journal must record it */
        schema_close(STEAL(*out));
        TRY(schema_open(class_name, NULL, out, error));
    }
    (*out)->is_raw = raw;
    return SEQFS_OK;
}

value_style value_type_style(const schema *self) {
    if (self->is_raw || !schema_is_bare(self))
        return self->is_raw ? VALUE_RAW : VALUE_PRINTED;
    return self->class->kind == KIND_OPAQUE   ? VALUE_RAW
           : writable_has_length(self->class) ? VALUE_PAYLOAD
                                              : VALUE_PRINTED;
}

bool value_read_prefix(const schema *self, bytes head, size_t *prefix_size, uint64_t *payload_size) {
    parser input = parser_of(head);
    bool whole = scalar_read_length(self->class, &input, payload_size);
    *prefix_size = head.size - input.rest.size;
    return whole;
}

bool value_payload_size(const schema *self, uint64_t serialised_size, uint64_t *payload_size) {
    const writable *class = self->class;
    for (size_t prefix = 1; prefix <= MIN(serialised_size, VALUE_PREFIX_MAX); prefix++) {
        uint64_t size = serialised_size - prefix;
        if (size <= scalar_length_limit(class) && prefix == (class->vint ? vint_size((int64_t)size) : class->width)) {
            *payload_size = size;
            return true;
        }
    }
    return false;
}

seqfs_status value_put_prefix(const schema *self, uint64_t payload_size, buffer *out, seqfs_error *error) {
    TRY(scalar_write_length(self->class, payload_size, out, error));
    return buffer_check(out, error);
}

bool value_holds_any_bytes(const schema *self) {
    if (value_type_style(self) == VALUE_PAYLOAD)
        return scalar_length_limit(self->class) == INT32_MAX;
    return value_type_style(self) == VALUE_RAW && self->class->kind == KIND_OPAQUE;
}

static RESULT check_size(const schema *self, bytes head, uint64_t size, seqfs_error *error) {
    size_t used;
    uint64_t payload_size = 0;
    if (writable_has_length(self->class)) {
        if (!value_read_prefix(self, head, &used, &payload_size))
            return fail(error, SEQFS_ERR_INVALID, "its length is cut off or out of range");
    } else {
        parser input = parser_of(head);
        scalar value;
        TRY(scalar_read(self->class, &input, &value, error));
        used = head.size - input.rest.size;
    }
    if (used + payload_size != size)
        return fail(error, SEQFS_ERR_INVALID, "its size is %" PRIu64 " and should be %" PRIu64, size,
                    used + payload_size);
    return SEQFS_OK;
}

seqfs_status value_check(const schema *self, bytes head, uint64_t size, seqfs_error *error) {
    if (self->class->kind == KIND_OPAQUE)
        return SEQFS_OK;
    return scalar_blame(self->class, check_size(self, head, size, error), error);
}

static RESULT check_limit(size_t size, seqfs_error *error) {
    if (size > VALUE_PRINTED_LIMIT)
        return fail(error, SEQFS_ERR_INVALID, "a value shown as text is limited to %zu MiB" ADVISE_RAW_VALUES,
                    VALUE_PRINTED_LIMIT / MIB);
    return SEQFS_OK;
}

static RESULT print_contents(const schema *values, bytes serialised, buffer *out, seqfs_error *error) {
    if (!schema_is_bare(values))
        TRY(check_limit(serialised.size, error));
    RETURN_IF_FOUND(schema_print(values, PRINTED_CONTENTS, serialised, out, error));
    const writable *class = values->class;
    scalar value;
    TRY(scalar_read_all(class, serialised, SEQFS_ERR_DAMAGED, &value, error));
    if (values->guess || class->kind == KIND_NULL) {
        buffer_put(out, value.payload);
    } else {
        scalar_print(&value, out);
        buffer_put_u8(out, '\n');
    }
    return SEQFS_OK;
}

seqfs_status value_print(const schema *self, bytes serialised, buffer *out, seqfs_error *error) {
    size_t start = out->size;
    return output_finish(out, start, print_contents(self, serialised, out, error), error);
}

static RESULT parse_contents(const schema *values, bytes contents, buffer *out, seqfs_error *error) {
    TRY(check_limit(contents.size, error));
    bytes text = bytes_trim(bytes_after_order_mark(contents));
    if (!schema_is_bare(values))
        return schema_parse_all(values, text, out, error);
    const writable *class = values->class;
    return scalar_blame(class, scalar_parse(class, class->kind == KIND_NULL ? contents : text, out, error), error);
}

seqfs_status value_parse(const schema *self, bytes contents, buffer *out, seqfs_error *error) {
    size_t start = out->size;
    return output_finish(out, start, parse_contents(self, contents, out, error), error);
}
