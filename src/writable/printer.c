#include "writable/printer.h"

#include "writable/json_sink.h"
#include "writable/json_text.h"
#include "writable/schema.h"
#include "writable/words.h"

#define STAND_IN "serialised"

bool printer_text_is_flat(const schema *self) {
    return self->flat.is_object ||
           (schema_is_bare(self) && (self->class->kind == KIND_TEXT || self->class->kind == KIND_INTEGER));
}

static RESULT put_text(const schema *self, bytes serialised, buffer *out, seqfs_error *error) {
    flat_value fields[FLAT_LIMIT];
    if (printer_text_is_flat(self) && flat_read(&self->flat, serialised, fields)) {
        flat_put_text(&self->flat, fields, 1, out);
        return SEQFS_OK;
    }
    RETURN_IF_FOUND(
        schema_print(self, self->of_keys && self->why_lossy ? PRINTED_NAME : PRINTED_TEXT, serialised, out, error));
    scalar value;
    TRY(scalar_read_all(self->class, serialised, SEQFS_ERR_DAMAGED, &value, error));
    scalar_print(&value, out);
    return SEQFS_OK;
}

seqfs_status printer_put_text(const schema *self, bytes serialised, buffer *out, seqfs_error *error) {
    size_t start = out->size;
    seqfs_status status = put_text(self, serialised, out, error);
    if (status != SEQFS_OK) {
        out->size = start;
        scalar_print(&(scalar){.type = &(writable){.kind = KIND_OPAQUE}, .payload = serialised}, out);
    }
    return out->failed ? fail_memory(error) : status;
}

static RESULT put_json(const schema *self, bytes serialised, buffer *out, seqfs_error *error) {
    if (!schema_is_bare(self))
        RETURN_IF_FOUND(schema_print(self, PRINTED_JSON, serialised, out, error));
    if (self->class->kind != KIND_OPAQUE)
        return scalar_report(self->class, serialised, json_sink(out), error);
    json_put_hex("hex", serialised, out);
    return SEQFS_OK;
}

seqfs_status printer_put_json(const schema *self, bytes serialised, buffer *out, seqfs_error *error) {
    size_t start = out->size;
    flat_value fields[FLAT_LIMIT];
    seqfs_status status = SEQFS_OK;
    if (flat_read(&self->flat, serialised, fields))
        flat_put_json(&self->flat, fields, 1, out);
    else
        status = put_json(self, serialised, out, error);
    if (status != SEQFS_OK) {
        out->size = start;
        json_put_hex(STAND_IN, serialised, out);
    }
    return out->failed ? fail_memory(error) : status;
}

seqfs_status printer_report(const schema *self, bytes serialised, value_sink to, seqfs_error *error) {
    flat_value fields[FLAT_LIMIT];
    if (flat_read(&self->flat, serialised, fields))
        return flat_report(&self->flat, fields, to, error);
    if (!schema_is_bare(self))
        RETURN_IF_FOUND(schema_report(self, serialised, to, error));
    return printer_report_bare(self, serialised, to, error);
}

seqfs_status printer_report_bare(const schema *self, bytes serialised, value_sink to, seqfs_error *error) {
    return scalar_report(self->class, serialised, to, error);
}

static RESULT parse_spaced_hex(bytes text, buffer *out, seqfs_error *error) {
    for (bytes rest = bytes_trim(text); rest.size; rest = text_trim_start(bytes_after(rest, 2)))
        if (!payload_from_hex(bytes_first(rest, 2), out))
            return fail(error, SEQFS_ERR_INVALID, "'%s' is not pairs of hexadecimal digits", quote(text).text);
    return SEQFS_OK;
}

static RESULT parse_class_text(const writable *class, bytes text, buffer *out, seqfs_error *error) {
    if (class->kind == KIND_NULL && bytes_is(text, "(null)"))
        return SEQFS_OK;
    if (!writable_has_length(class))
        return scalar_parse(class, bytes_trim(text), out, error);
    if (class->kind == KIND_TEXT)
        return scalar_write_text(class, text, out, error);
    AUTO_BUFFER payload = {0};
    TRY(parse_spaced_hex(text, &payload, error));
    TRY(buffer_check(&payload, error));
    return scalar_write(&(scalar){.type = class, .payload = buffer_bytes(&payload)}, out, error);
}

static RESULT parse_text(const schema *self, bytes text, buffer *out, seqfs_error *error) {
    if (schema_decodes_all(self))
        return schema_parse_all(self, text, out, error);
    if (self->class->kind == KIND_OPAQUE)
        return parse_spaced_hex(text, out, error);
    return scalar_blame(self->class, parse_class_text(self->class, text, out, error), error);
}

seqfs_status printer_parse_text(const schema *self, bytes text, buffer *out, seqfs_error *error) {
    size_t start = out->size;
    return output_finish(out, start, parse_text(self, text, out, error), error);
}

/* A schema whose one field has the stand-in's name keeps the name. */
static bool hides_stand_in(const shape *root) {
    return root && root->kind == SHAPE_STRUCT && !root->first->next && bytes_is(root->first->name, STAND_IN);
}

static RESULT parse_json(const schema *self, bytes *rest, buffer *out, seqfs_error *error) {
    size_t start = out->size;
    if (!self->why_lossy && flat_take_json(&self->flat, rest, out))
        return out->failed ? fail_memory(error)
                           : schema_check_class(self, bytes_after(buffer_bytes(out), start), error);
    if (json_sees_hex(*rest, STAND_IN) && !hides_stand_in(self->given.root))
        return json_take_hex(rest, STAND_IN, out, error);
    if (schema_decodes_all(self))
        return schema_parse(self, rest, out, error);
    if (self->class->kind == KIND_OPAQUE)
        return json_take_hex(rest, "hex", out, error);
    return scalar_blame(self->class, scalar_take_json(self->class, rest, out, error), error);
}

seqfs_status printer_parse_json(const schema *self, bytes *rest, buffer *out, seqfs_error *error) {
    size_t start = out->size;
    return output_finish(out, start, parse_json(self, rest, out, error), error);
}
