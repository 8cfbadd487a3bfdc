#include "tree/component.h"

#include <inttypes.h>

static bool keys_are_printed(const tree *self) {
    return self->names == NAMES_FLAT && key_type_style(store_view(self->store)->keys) == KEY_PRINTED;
}

static seqfs_status put_hex_key(const schema *keys, bytes key, buffer *out, seqfs_error *error) {
    AUTO_BUFFER serialised = {0};
    TRY(key_from_sort(keys, key, &serialised, error));
    buffer_put_hex(out, buffer_bytes(&serialised));
    return buffer_check(&serialised, error);
}

seqfs_status component_of_id(const tree *self, bytes prefix, entry_id id, buffer *scratch, bytes *out,
                             seqfs_error *error) {
    *out = bytes_after(id.key, prefix.size);
    if (id.occurrence == OCCURRENCE_DIRECTORY && out->size)
        out->size--;
    if (id_is_unkeyed(id) || (self->names <= NAMES_FLAT && !keys_are_printed(self)))
        return SEQFS_OK;
    buffer_clear(scratch);
    if (self->names == NAMES_INDEX)
        buffer_printf(scratch, "%010" PRId64, id.occurrence - 1);
    else
        TRY(self->names == NAMES_HEX ? put_hex_key(store_view(self->store)->keys, id.key, scratch, error)
                                     : key_print(store_view(self->store)->keys, id.key, scratch, error));
    *out = buffer_bytes(scratch);
    return buffer_check(scratch, error);
}

static seqfs_status parse_hex(bytes text, buffer *out, seqfs_error *error) {
    for (size_t i = 0; i + 1 < text.size; i += 2) {
        int high = hex_digit_value(text.data[i]);
        int low = hex_digit_value(text.data[i + 1]);
        if (high < 0 || low < 0)
            return NOT_FOUND;
        buffer_put_u8(out, (uint8_t)(high << 4 | low));
    }
    return buffer_check(out, error);
}

static seqfs_status parse_hex_key(const schema *keys, bytes component, buffer *out, seqfs_error *error) {
    AUTO_BUFFER serialised = {0};
    AUTO_BUFFER scratch = {0};
    bytes key;
    TRY(parse_hex(component, &serialised, error));
    TRY(key_to_sort(keys, buffer_bytes(&serialised), &scratch, &key, error));
    TRY(buffer_set(out, key, error));
    buffer_clear(&scratch);
    TRY(put_hex_key(keys, buffer_bytes(out), &scratch, error));
    TRY(buffer_check(&scratch, error));
    return bytes_equal(buffer_bytes(&scratch), component) ? SEQFS_OK : NOT_FOUND;
}

seqfs_status name_to_key(const schema *keys, name_view names, bytes name, buffer *out, seqfs_error *error) {
    buffer_clear(out);
    if (names != NAMES_HEX && key_type_style(keys) != KEY_PRINTED)
        return buffer_set(out, name, error);
    seqfs_status status =
        names == NAMES_HEX ? parse_hex_key(keys, name, out, error) : key_parse(keys, name, out, error);
    TRY(status == SEQFS_ERR_INVALID || status == SEQFS_ERR_DAMAGED ? NOT_FOUND : status);
    TRY(buffer_check(out, error));
    return key_is_malformed(keys, buffer_bytes(out)) ? NOT_FOUND : SEQFS_OK;
}

seqfs_status component_to_malformed_key(const tree *self, bytes component, buffer *out, seqfs_error *error) {
    const view *seen = store_view(self->store);
    if (self->names != NAMES_HEX || !view_options_are_raw(&seen->options))
        return NOT_FOUND;
    seqfs_status status = parse_hex_key(seen->keys, component, out, error);
    return status == SEQFS_ERR_INVALID || status == SEQFS_ERR_DAMAGED ? NOT_FOUND : status;
}

seqfs_status component_to_key(const tree *self, bytes prefix, bytes component, buffer *out, seqfs_error *error) {
    buffer_clear(out);
    if (self->names == NAMES_HEX || keys_are_printed(self))
        return name_to_key(store_view(self->store)->keys, self->names, component, out, error);
    if (self->names == NAMES_PATH && bytes_find(component, bytes_of_string("/")) < component.size)
        return NOT_FOUND;
    buffer_put(out, prefix);
    buffer_put(out, component);
    return buffer_check(out, error);
}

seqfs_status component_to_key_prefix(const tree *self, bytes prefix, bytes start, buffer *out, seqfs_error *error) {
    buffer_clear(out);
    if (self->names == NAMES_HEX)
        return key_type_style(store_view(self->store)->keys) == KEY_OPAQUE ? parse_hex(start, out, error) : SEQFS_OK;
    return keys_are_printed(self) ? SEQFS_OK : component_to_key(self, prefix, start, out, error);
}

quoted component_describe(const tree *self, entry_id id) {
    AUTO_BUFFER scratch = {0};
    bytes text;
    bool known = component_of_id(self, bytes_of(NULL, 0), id, &scratch, &text, &(seqfs_error){0}) == SEQFS_OK;
    return quote(known ? text : id.key);
}
