#include "writable/encode.h"

static seqfs_status read_prefixed(const void *context, uint64_t offset, void *to, size_t count, seqfs_error *error) {
    const encoded_value *self = context;
    bytes head = bytes_first(bytes_after(buffer_bytes(&self->head), (size_t)offset), count);
    bytes_copy(to, head);
    if (head.size == count)
        return SEQFS_OK;
    source rest = *self->contents;
    rest.offset += offset + head.size - self->head.size;
    return source_read(&rest, (uint8_t *)to + head.size, count - head.size, error);
}

seqfs_status encode_contents(const schema *type, const source *contents, encoded_value *out, seqfs_error *error) {
    *out = (encoded_value){.data = *contents, .contents = contents};
    value_style style = value_type_style(type);
    if (style == VALUE_PAYLOAD) {
        TRY(value_put_prefix(type, contents->left, &out->head, error));
        out->data = (source){read_prefixed, out, 0, out->head.size + contents->left};
        return buffer_check(&out->head, error);
    }
    if (style == VALUE_PRINTED && contents->left > VALUE_PRINTED_LIMIT)
        return fail(error, SEQFS_ERR_INVALID, "it is over the limit of 64 MiB for a value that is written as text");
    source from = *contents;
    TRY(source_append(&from, (size_t)(style == VALUE_RAW ? MIN(from.left, VALUE_CHECKED_HEAD) : from.left), &out->text,
                      error));
    if (style == VALUE_RAW)
        return value_check(type, buffer_bytes(&out->text), contents->left, error);
    TRY(value_parse(type, buffer_bytes(&out->text), &out->head, error));
    out->data = source_of_bytes(buffer_bytes(&out->head));
    return buffer_check(&out->head, error);
}

void encoded_value_free(encoded_value *self) {
    buffer_free(&self->head);
    buffer_free(&self->text);
}
