#include "archive/view/contents.h"

#include "base/advice.h"

static seqfs_status wrong_prefix(seqfs_error *error) {
    return fail(error, SEQFS_ERR_DAMAGED, "the value's length prefix does not match its size");
}

/* Narrows a serialised value to its payload. Like Hadoop, it lets spare bytes pass if the first is 0.
 * NOT_FOUND when the prefix does not fit. */
static seqfs_status find_payload(const part *from, source *value, seqfs_error *error) {
    uint8_t head[VALUE_PREFIX_MAX];
    size_t head_size = (size_t)MIN(sizeof head, value->left);
    source probe = *value;
    TRY(source_read(&probe, head, head_size, error));
    size_t prefix;
    uint64_t size;
    if (!value_read_prefix(from->view->values, bytes_of(head, head_size), &prefix, &size) ||
        size > value->left - prefix)
        return NOT_FOUND;
    if (prefix + size < value->left) {
        TRY(value->read_at(value->context, value->offset + prefix + size, head, 1, error));
        if (head[0] != 0 || from->data.header.format.mode == SEQ_BLOCK)
            return NOT_FOUND;
    }
    value->offset += prefix;
    value->left = size;
    return SEQFS_OK;
}

static seqfs_status open_contents(const part *from, const seq_place *place, const source *stored, bool will_read,
                                  seq_value *out, seqfs_error *error) {
    value_style style = value_type_style(from->view->values);
    if (style == VALUE_PRINTED)
        return printed_open(from, place, stored, will_read, out, error);
    TRY(seq_value_open(&from->values, place, stored, out, error));
    seqfs_status status = style == VALUE_RAW ? SEQFS_OK : find_payload(from, &out->data, error);
    if (status == NOT_FOUND) {
        status = wrong_prefix(error);
        if (will_read)
            error_add(error, ADVISE_RAW_VIEW);
    }
    return seq_value_blame(status, &from->data, place, error);
}

seqfs_status contents_open(const part *from, const seq_place *place, const source *stored, uint64_t size,
                           seq_value *out, seqfs_error *error) {
    TRY(open_contents(from, place, stored, true, out, error));
    if (size != SIZE_UNKNOWN && size != out->data.left)
        return seq_value_blame(wrong_prefix(error), &from->data, place, error);
    return SEQFS_OK;
}

/* Most values are seen to be sound by their start and size. For the rest, it counts whether they open as a file. */
seqfs_status contents_check(const part *from, const seq_place *place, source value, seqfs_error *error) {
    const schema *type = from->view->values;
    uint64_t size = value.left;
    uint8_t head[VALUE_CHECKED_HEAD];
    size_t head_size = (size_t)MIN(sizeof head, size);
    TRY(source_read(&value, head, head_size, error));
    if (!*schema_identity(type) && value_check(type, bytes_of(head, head_size), size, error) == SEQFS_OK)
        return SEQFS_OK;
    AUTO_VALUE contents = {0};
    return open_contents(from, place, NULL, false, &contents, error);
}

bool contents_are_plain(const part *from, bytes value, buffer *scratch) {
    const schema *type = from->view->values;
    seqfs_error ignored;
    if (!*schema_identity(type))
        return value_check(type, bytes_first(value, VALUE_CHECKED_HEAD), value.size, &ignored) == SEQFS_OK;
    buffer_clear(scratch);
    return value_type_style(type) == VALUE_RAW || value_print(type, value, scratch, &ignored) == SEQFS_OK;
}

static seqfs_status peek_size(const part *from, source piece, uint64_t *size, seqfs_error *error) {
    uint8_t head[VALUE_PREFIX_MAX];
    size_t count = sizeof head;
    size_t prefix;
    TRY(codec_peek(from->data.header.format.codec, &piece, head, &count, error));
    bool found = value_read_prefix(from->view->values, bytes_of(head, count), &prefix, size);
    return found && *size <= INT32_MAX ? SEQFS_OK : wrong_prefix(error);
}

seqfs_status contents_size(const part *from, const seq_place *place, const source *stored, uint64_t *size,
                           seqfs_error *error) {
    const schema *type = from->view->values;
    value_style style = value_type_style(type);
    seq_mode mode = from->data.header.format.mode;
    TRY(part_check_place(from, place, error));
    *size = place->value_size;
    if (mode == SEQ_BLOCK && (style == VALUE_RAW || (style == VALUE_PAYLOAD && value_payload_size(type, *size, size))))
        return SEQFS_OK;
    if (mode == SEQ_RECORD && style == VALUE_PAYLOAD) {
        source piece = stored ? *stored : io_source(from->data.io, seq_place_stored(place), place->stored_size);
        TRY(seq_value_blame(peek_size(from, piece, size, error), &from->data, place, error));
        if (*size) /* an empty file is never read, so this is the only chance to notice that it is damaged */
            return SEQFS_OK;
    }
    AUTO_VALUE contents = {0};
    TRY(open_contents(from, place, stored, false, &contents, error));
    *size = contents.data.left;
    return SEQFS_OK;
}
