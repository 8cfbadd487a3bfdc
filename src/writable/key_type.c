#include "writable/key_type.h"

#include "writable/key_forms.h"

/* A malformed key's sort key is this, which catalogs hold, and then its bytes. A sound key whose sort key would start
 * so is treated as one. */
#define MALFORMED_MARK                                                                                                 \
    "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff"                                                 \
    "misfit"

key_style key_type_style(const schema *self) {
    if (!schema_is_bare(self))
        return self->why_lossy ? KEY_OPAQUE : KEY_PRINTED;
    if (writable_has_length(self->class))
        return KEY_BYTES;
    return self->class->kind == KIND_NULL ? KEY_NULL : self->class->kind == KIND_OPAQUE ? KEY_OPAQUE : KEY_PRINTED;
}

void key_type_allow_malformed(schema *self) {
    self->allows_malformed = schema_is_bare(self) && self->class->kind != KIND_OPAQUE;
}

bool key_is_malformed(const schema *self, bytes sort) {
    return self->allows_malformed && bytes_start_with(sort, bytes_of_string(MALFORMED_MARK));
}

/* Which of the two families in key_forms.h serves. */
static bool is_decoded(const schema *keys) {
    return !keys->given.is_flat && !schema_is_bare(keys);
}

static RESULT put_sort(const schema *keys, bytes serialised, buffer *out, seqfs_error *error) {
    return (is_decoded(keys) ? decoded_to_sort : fields_to_sort)(keys, serialised, out, error);
}

static RESULT put_name(const schema *keys, bytes serialised, buffer *out, seqfs_error *error) {
    return (is_decoded(keys) ? decoded_to_name : fields_to_name)(keys, serialised, out, error);
}

static RESULT sort_by_class(const schema *self, bytes serialised, buffer *scratch, bytes *sort, seqfs_error *error) {
    if (key_type_style(self) == KEY_PRINTED || self->why_lossy) {
        buffer_clear(scratch);
        TRY(put_sort(self, serialised, scratch, error));
        TRY(buffer_check(scratch, error));
        *sort = buffer_bytes(scratch);
    } else {
        scalar value;
        TRY(scalar_read_all(self->class, serialised, SEQFS_ERR_DAMAGED, &value, error));
        *sort = bytes_of(value.payload.data, value.payload.size);
    }
    return SEQFS_OK;
}

seqfs_status key_to_sort(const schema *self, bytes serialised, buffer *scratch, bytes *sort, seqfs_error *error) {
    seqfs_status status = sort_by_class(self, serialised, scratch, sort, error);
    if (status == SEQFS_OK ? !key_is_malformed(self, *sort) : status != SEQFS_ERR_DAMAGED || !self->allows_malformed)
        return status;
    buffer_clear(scratch);
    buffer_put_string(scratch, MALFORMED_MARK);
    buffer_put(scratch, serialised);
    *sort = buffer_bytes(scratch);
    return buffer_check(scratch, error);
}

/* A sort key is whatever comes back unchanged from its serialised form. */
static RESULT serialise_fields(const schema *self, bytes sort, buffer *out, seqfs_error *error) {
    size_t start = out->size;
    TRY((is_decoded(self) ? decoded_from_sort : fields_from_sort)(self, sort, out, error));
    TRY(buffer_check(out, error));
    AUTO_BUFFER scratch = {0};
    bytes again;
    TRY(key_to_sort(self, bytes_after(buffer_bytes(out), start), &scratch, &again, error));
    return bytes_equal(again, sort) ? SEQFS_OK : fail(error, SEQFS_ERR_INVALID, "no key of this type sorts so");
}

seqfs_status key_from_sort(const schema *self, bytes sort, buffer *out, seqfs_error *error) {
    if (key_is_malformed(self, sort)) {
        buffer_put(out, bytes_after(sort, strlen(MALFORMED_MARK)));
        return buffer_check(out, error);
    }
    size_t start = out->size;
    seqfs_status status = key_type_style(self) == KEY_PRINTED || self->why_lossy
                              ? serialise_fields(self, sort, out, error)
                              : scalar_write(&(scalar){.type = self->class, .payload = sort}, out, error);
    if (status == SEQFS_OK)
        status = schema_check_class(self, bytes_after(buffer_bytes(out), start), error);
    if (status == SEQFS_OK && out->size - start >= KEY_SIZE_LIMIT)
        status = fail(error, SEQFS_ERR_INVALID, "a key must be shorter than %zu bytes", KEY_SIZE_LIMIT);
    return output_finish(out, start, status, error);
}

seqfs_status key_print(const schema *self, bytes sort, buffer *out, seqfs_error *error) {
    AUTO_BUFFER serialised = {0};
    TRY(serialise_fields(self, sort, &serialised, error));
    size_t start = out->size;
    return output_finish(out, start, put_name(self, buffer_bytes(&serialised), out, error), error);
}

seqfs_status key_parse(const schema *self, bytes text, buffer *out, seqfs_error *error) {
    AUTO_BUFFER serialised = {0};
    TRY((is_decoded(self) ? schema_parse_all : fields_from_name)(self, text, &serialised, error));
    TRY(buffer_check(&serialised, error));
    TRY(schema_check_class(self, buffer_bytes(&serialised), error));
    AUTO_BUFFER name = {0};
    TRY(put_name(self, buffer_bytes(&serialised), &name, error));
    TRY(buffer_check(&name, error));
    if (!bytes_equal(buffer_bytes(&name), text))
        return fail(error, SEQFS_ERR_INVALID, "the key '%s' must be spelled '%s'", quote(text).text,
                    quote(buffer_bytes(&name)).text);
    size_t start = out->size;
    return output_finish(out, start, put_sort(self, buffer_bytes(&serialised), out, error), error);
}

static uint32_t hash_of(const scalar *value) {
    uint32_t hash = 1;
    switch (value->type->hash) {
    case HASH_PAYLOAD:
        for (size_t i = 0; i < value->payload.size; i++)
            hash = 31 * hash + (uint32_t)sign_extend(value->payload.data[i], 1);
        return hash;
    case HASH_FIRST_WORD:
        return (uint32_t)load_be(value->payload.data, 4);
    case HASH_NEGATION:
        return !value->bits;
    default:
        return (uint32_t)value->bits;
    }
}

seqfs_status key_hash(const schema *self, bytes serialised, int32_t *hash, seqfs_error *error) {
    if (self->class->hash == HASH_UNKNOWN)
        return fail(error, SEQFS_ERR_UNSUPPORTED, "the hash code of this key class cannot be worked out from a key");
    scalar value;
    TRY(scalar_read_all(self->class, serialised, SEQFS_ERR_DAMAGED, &value, error));
    *hash = (int32_t)hash_of(&value);
    return SEQFS_OK;
}
