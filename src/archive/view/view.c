#include "archive/view/view.h"

#include "base/advice.h"
#include "writable/stored_schema.h"
#include "writable/writable.h"

#define DECODED_LIMIT (4 * MIB) /* of a compressed value, for the sake of its first bytes */

static bool same_text(const char *a, const char *b) {
    return bytes_equal(bytes_of_string(a), bytes_of_string(b));
}

static name_view names_for_keys(const schema *keys, name_view names) {
    static const name_view by_style[] = {
        [KEY_BYTES] = NAMES_PATH, [KEY_PRINTED] = NAMES_FLAT, [KEY_OPAQUE] = NAMES_HEX, [KEY_NULL] = NAMES_INDEX};
    if (names != NAMES_DEFAULT)
        return names;
    return schema_why_lossy(keys) ? NAMES_FLAT : by_style[key_type_style(keys)];
}

name_view view_names(const view *self) {
    return names_for_keys(self->keys, self->options.names);
}

static seqfs_status fail_other_view(const char *path, const view_options *theirs, seqfs_error *error) {
    return fail(error, SEQFS_ERR_INVALID,
                "%s: has unsaved changes that were made with other view options:%s%s%s%s%s%s%s%s" ADVISE_SAME_VIEW,
                path, theirs->names ? " names " : "", name_view_text(theirs->names),
                theirs->raw_values ? " raw values" : "", theirs->key_schema ? " key schema " : "",
                quote(bytes_of_string(theirs->key_schema)).text, theirs->value_schema ? " value schema " : "",
                quote(bytes_of_string(theirs->value_schema)).text,
                theirs->names || theirs->raw_values || theirs->key_schema || theirs->value_schema ? "" : " none");
}

decode_options view_options_for_keys(const view_options *seen, const seq_format *format) {
    return (decode_options){.schema = seen->key_schema,
                            .class_schemas = seen->class_schemas,
                            .class_schema_count = seen->class_schema_count,
                            .jars = seen->jars,
                            .jar_count = seen->jar_count,
                            .decode = seen->decode || seen->field,
                            .uses_kept = seen->uses_kept,
                            .of_keys = true,
                            .metadata = format->metadata};
}

static bool may_be_spark(bytes key_class) {
    return bytes_is(writable_full_name(key_class), "org.apache.hadoop.io.NullWritable");
}

decode_options view_options_for_values(const view_options *seen, const seq_format *format) {
    if (seen->raw_values)
        return (decode_options){.schema = seen->value_schema};
    decode_options asked = view_options_for_keys(seen, format);
    asked.schema = seen->value_schema;
    asked.of_keys = false;
    asked.may_be_spark = may_be_spark(format->key_class);
    asked.field = seen->field;
    asked.field_is_optional = seen->field_is_optional;
    return asked;
}

/* A part that Hadoop has added to ours has no schema. */
bool formats_differ_in_schema(const seq_format *first, const seq_format *other, bool of_keys) {
    bytes class_name = of_keys ? first->key_class : first->value_class;
    bytes ours = stored_schema_find(class_name, first->metadata, of_keys);
    bytes theirs = stored_schema_find(class_name, other->metadata, of_keys);
    return ours.size && !bytes_equal(ours, theirs) && (theirs.size || !kept_schema_find(first->metadata, of_keys).size);
}

bool view_shares_schemas(const view *self, const seq_format *first, const seq_format *other) {
    return !(self->takes_key_schema && formats_differ_in_schema(first, other, true)) &&
           !(self->takes_value_schema && formats_differ_in_schema(first, other, false));
}

/* Names that are not made of what a key says need the key itself back. */
static seqfs_status open_keys(view *self, const seq_format *format, seqfs_error *error) {
    bytes key_class = format->key_class;
    decode_options asked = view_options_for_keys(&self->options, format);
    TRY(schema_open(key_class, &asked, &self->keys, error));
    if (!schema_why_lossy(self->keys) || (self->options.names != NAMES_HEX && !self->by_number))
        return SEQFS_OK;
    schema_close(STEAL(self->keys));
    return schema_open(key_class, NULL, &self->keys, error);
}

static bool shows_bare_class(const view *self, bool values) {
    return !self->options.decode && !self->options.field &&
           !*(values ? schema_identity(self->values) : schema_identity(self->keys));
}

seqfs_status view_open(const seq_format *format, const view_options *asked, seqfs_context *context, view *out,
                       seqfs_error *error) {
    *out = (view){.options = *asked, .by_number = asked->names == NAMES_INDEX, .context = context_ref(context)};
    TRY(view_options_keep(&out->options, &out->texts, error));
    TRY(open_keys(out, format, error));
    decode_options for_values = view_options_for_values(asked, format);
    TRY(value_type_open(format->value_class, &for_values, asked->raw_values, &out->values, error));
    if (view_options_are_raw(asked))
        key_type_allow_malformed(out->keys);
    out->takes_key_schema = !asked->key_schema && schema_given_text(out->keys);
    out->takes_value_schema = !asked->value_schema && schema_given_text(out->values);
    out->options.key_schema = schema_given_text(out->keys);
    out->options.value_schema = schema_given_text(out->values);
    out->why_read_only = schema_why_lossy(out->values);
    if (!out->why_read_only && schema_why_lossy(out->keys))
        out->why_read_only = "decoded keys cannot be encoded again";
    out->could_decode =
        (shows_bare_class(out, false) && decoding_knows_class(format->key_class, format->metadata, true)) ||
        (shows_bare_class(out, true) && decoding_knows_class(format->value_class, format->metadata, false));
    return SEQFS_OK;
}

bool view_could_decode_file(const view *self, const value_reader *values) {
    const seq_format *format = &values->file->header.format;
    bool is_spark = may_be_spark(format->key_class);
    if (self->could_decode || !shows_bare_class(self, true) || !decoding_guesses_class(format->value_class, is_spark))
        return self->could_decode;
    AUTO_SCANNER scan = scanner_of_trial(values->file, seq_file_start(values->file));
    AUTO_VALUE value = {0};
    seq_record first;
    seqfs_error ignored;
    if (scanner_next(&scan, &first, &ignored) != SEQFS_OK ||
        (format->mode != SEQ_NONE && first.place.stored_size > DECODED_LIMIT) ||
        seq_value_open(values, &first.place, NULL, &value, &ignored) != SEQFS_OK)
        return false;
    uint8_t head[DECODING_HEAD_SIZE];
    size_t size = (size_t)MIN(sizeof head, value.data.left);
    return source_read(&value.data, head, size, &ignored) == SEQFS_OK &&
           decoding_knows_value(format->value_class, is_spark, bytes_of(head, size));
}

seqfs_status view_open_as(const seq_format *format, const view_options *asked, const view_options *journalled,
                          const char *path, seqfs_context *context, view *out, seqfs_error *error) {
    view_options filled = *asked;
    filled.names = asked->names ? asked->names : journalled->names;
    filled.raw_values = asked->raw_values || journalled->raw_values;
    filled.key_schema = asked->key_schema ? asked->key_schema : journalled->key_schema;
    filled.value_schema = asked->value_schema ? asked->value_schema : journalled->value_schema;
    filled.decode = filled.uses_kept = false;
    filled.field = asked->field_is_optional ? NULL : asked->field;
    TRY(view_open(format, &filled, context, out, error));
    const view_options *ours = &out->options;
    if (out->why_read_only || view_names(out) != names_for_keys(out->keys, journalled->names) ||
        ours->raw_values != journalled->raw_values || !same_text(ours->key_schema, journalled->key_schema) ||
        !same_text(ours->value_schema, journalled->value_schema))
        return fail_other_view(path, journalled, error);
    if ((asked->decode || asked->field) && out->could_decode)
        context_warn(context, SEQFS_OK, "%s: is not decoded until the changes in its journal are saved" ADVISE_COMMIT,
                     path);
    return SEQFS_OK;
}

void view_close(view *self) {
    schema_close(self->keys);
    schema_close(self->values);
    context_unref(self->context);
    buffer_free(&self->texts);
    *self = (view){0};
}

seqfs_status view_sort_given_key(const view *self, bytes serialised, buffer *scratch, bytes *sort, seqfs_error *error) {
    seqfs_status status = key_to_sort(self->keys, serialised, scratch, sort, error);
    if (status != SEQFS_ERR_DAMAGED && status != SEQFS_ERR_INVALID)
        return status;
    error->status = SEQFS_ERR_INVALID;
    error->errnum = EINVAL;
    return error_prefix(error, "the serialised key does not fit its class");
}
